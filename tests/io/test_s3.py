"""s3:// against a real server on loopback. A result must be the one that the same files give on a disk."""

from harness import FLOWERS, cleave, files_in

HALVES = ["--ratios", "1:1"]


def test_a_split_gives_the_bytes_of_a_local_one(s3):
    cleave("split", FLOWERS, *HALVES, "-o", "out")
    cleave("split", s3.put("in/flowers.csv", FLOWERS.read_bytes()), *HALVES, "-o", s3.url("out"))
    assert s3.files_in("out") == files_in("out")
