"""What is refused, and how much memory a split takes."""

import gzip
import os
import random
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from formats import FORMATS, need_arrow, need_format
from harness import BIN, CLEAVE, FLOWERS, SANITIZED, cleave, error, result, write

MIB = 1 << 20
SPLIT = ["--ratios", "0.8", "-o", "out"]
measures_memory = pytest.mark.skipif(SANITIZED, reason="a sanitizer takes memory of its own")
# A child's peak starts at its parent's size, so a small process stands between.
MEASURE = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, timeout=120)
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


def measured(*words, status=0):
    """The peak in MiB, and the messages."""
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, CLEAVE, *map(str, words), "--threads", "2"], capture_output=True
    )
    assert done.stdout.split()[:1] == [b"%d" % status], done.stderr
    return int(done.stdout.split()[1]), done.stderr.decode()


@measures_memory
@pytest.mark.parametrize(
    ("name", "start", "filling"),
    [
        ("t.csv.gz", b"a,b\n1,2\n3,", b"x"),
        ("t.csv.gz", b'a,b\n1,2\n3,"', b"x\n"),
        ("t.csv.gz", b'a,b\n1,2\n3,"', b'""\n'),
        ("t.jsonl.gz", b'{"a":"', b"x"),
    ],
)
def test_a_small_file_that_unpacks_to_an_endless_record(name, start, filling):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * MIB, 1024 * MIB))

    write(name, gzip.compress(start) + gzip.compress(filling * (8 * MIB // len(filling))) * 500)
    message = error("split", name, *SPLIT, "--memory", "64MiB", "--temp-dir", ".", preexec_fn=small_disk)
    assert name in message and "256 MiB" in message


@measures_memory
def test_a_record_over_the_limit():
    with open("t.csv", "wb") as file:
        file.write(b"a,b\n" + b"1,2\n" * 100_000 + b"3,")
        file.truncate(2048 * MIB)
    peak, message = measured("split", "t.csv", *SPLIT, status=1)
    assert "t.csv, line 100002" in message and "256 MiB" in message and peak < 1200


def test_a_long_record_under_the_limit():
    record = b'1,"' + b"x\n" * 5 * MIB + b'"\n'
    cleave("split", write("t.csv", b"a,b\n" + record + b"2,y\n"), *SPLIT, "--in-order")
    assert Path("out/train.csv").read_bytes() == b"a,b\n" + record


@pytest.mark.parametrize("before", [0, 100_000])
@pytest.mark.parametrize("more", [[], ["--stratify", "a"], ["--to", "csv"]])
def test_json_that_is_nested_too_deeply(before, more):
    def nested(depth):
        return write("t.jsonl", '{"a":1}\n' * before + ('{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n") * 2)

    for depth in (1001, 1_000_000):
        message = error("split", nested(depth), *SPLIT, *more)
        assert f"t.jsonl, line {before + 1}" in message and "1,000" in message
    assert result("split", nested(1000), *SPLIT, *more)["rows"] == before + 2


def test_too_many_keys():
    write("t.jsonl", "".join(f'{{"k{key}":1}}\n' for key in range(100_001)))
    assert "100,000" in error("describe", "t.jsonl", "--memory", "64MiB")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("partition --by a", 1),
        ("partition --rows 1", 1),
        ("partition --parts 100001", 2),
        ("split --folds 100001", 2),
        ("split --ratios 0.5 --rows-per-file 1", 1),
    ],
)
def test_too_many_parts(words, status):
    write("t.csv", "a,b\n" + "".join(f"{row},1\n" for row in range(100_001)))
    assert "100,000" in error(*words.split(), "t.csv", "-o", "out", status=status)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """160 MB in 800,000 rows."""
    folder = tmp_path_factory.mktemp("large")
    rng = random.Random(1)
    with open(folder / "t.csv", "w") as file:
        file.write("row,label,text\n")
        file.writelines(f"{row},{row % 5},x{rng.randbytes(95).hex()}\n" for row in range(800_000))
    yield folder / "t.csv"
    shutil.rmtree(folder)


@measures_memory
@pytest.mark.parametrize(
    "more",
    [
        "",
        "--stratify label",
        "--hash text",
        "--shuffle",
        "--shuffle --to jsonl",
        "--group text",
        "--linked text,row",
        "--time row",
        "--stratify text",
        "--group text --stratify label",
        "--group text --time row",
    ],
)
def test_a_file_larger_than_memory(large, more):
    os.mkdir("temp")
    peak, _ = measured("split", large, *SPLIT, *more.split(), "--memory", "48MiB", "--temp-dir", "temp")
    # Printed rows wait for their turn to be written, and how many do depends on the threads' timing.
    assert peak < (200 if "jsonl" in more else 120) and os.listdir("temp") == []
    rows = result("describe", "out", "--columns", "row")["columns"][0]
    assert (rows["distinct"], rows["mean"]) == (pytest.approx(800_000, rel=0.02), pytest.approx(399_999.5, abs=1e-6))
    if more == "--shuffle":
        assert (
            cleave("split", large, *SPLIT[:-1], "-", more, "--only", "test").stdout == Path("out/test.csv").read_bytes()
        )
    shutil.rmtree("out")


@measures_memory
def test_a_row_group_larger_than_memory(large):
    need_arrow().parquet.write_table(
        pytest.importorskip("pyarrow.csv").read_csv(large), "t.parquet", compression="none"
    )
    peak, _ = measured("split", "t.parquet", *SPLIT, "--stratify", "label", "--memory", "48MiB", "--temp-dir", ".")
    assert peak < 200 and result("describe", "out", "--columns", "row")["rows"] == 800_000
    shutil.rmtree("out")
    os.remove("t.parquet")


@measures_memory
@pytest.mark.parametrize("codec", ["snappy", "zstd"])
def test_pages_larger_than_memory(codec):
    pa, rng = need_arrow(), random.Random(1)
    images = [{"bytes": rng.randbytes(250_000)} for _ in range(1000)]
    pa.parquet.write_table(pa.table({"image": images}), "t.parquet", compression=codec)
    peak, _ = measured("split", "t.parquet", *SPLIT, "--temp-dir", ".")
    assert peak < 220 and sum(pa.parquet.read_metadata(path).num_rows for path in Path("out").glob("*.parquet")) == 1000
    shutil.rmtree("out")
    os.remove("t.parquet")


@measures_memory
def test_a_frame_larger_than_memory(large):
    script = f"load t {large}; split t --ratios 0.8; save t.test test.csv"
    peak, _ = measured("shell", "-c", script, "--memory", "48MiB", "--temp-dir", ".")
    assert peak < 48 + 64
    assert Path("test.csv").read_bytes() == cleave("split", large, *SPLIT[:-1], "-", "--only", "test").stdout


@pytest.mark.parametrize("kind", FORMATS)
def test_a_full_disk_in_any_format(kind):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    need_format(kind)
    assert f"cannot write out/train.{kind}" in error("split", FLOWERS, *SPLIT, "--to", kind, preexec_fn=small_disk)


def test_a_build_without_arrow_says_how_to_get_it(tmp_path_factory):
    copy = tmp_path_factory.mktemp("build")
    shutil.copytree(BIN.parent / "lib", copy / "lib", symlinks=True, ignore=shutil.ignore_patterns("arrow.so"))
    (copy / "bin").mkdir()
    program = shutil.copy(CLEAVE, copy / "bin")
    write("t.parquet", b"PAR1\x15\0\0\0\0PAR1")
    for words in (["describe", "t.parquet"], ["split", FLOWERS, *SPLIT, "--to", "arrow"]):
        message = error(*words, executable=program)
        assert "no Parquet and Arrow" in message and "scripts/build" in message
    cleave("split", FLOWERS, *SPLIT, "--to", "jsonl.gz", executable=program)
