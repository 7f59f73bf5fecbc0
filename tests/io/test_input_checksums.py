"""The `bytes` and `checksum` of a manifest's inputs, against their definition in docs/output.md."""

import gzip
import lzma
import random
import zipfile

import pytest

from avro_files import record, write_avro
from harness import FLOWERS, cleave, result, write

xxhash = pytest.importorskip("xxhash")
MIB = 2**20


def by_definition(data):
    blocks = [data[at : at + MIB] for at in range(0, len(data), MIB)] or [b""]
    total = sum((2 * i + 1) * xxhash.xxh3_64_intdigest(block) for i, block in enumerate(blocks))
    return len(data), f"{'xxh3' if len(blocks) == 1 else 'xxh3-1m'}:{total % 2**64:016x}"


def recorded(*words, **options):
    manifest = result("split", *words, "--ratios", "0.5", "--dry-run", **options)
    return [(entry["bytes"], entry["checksum"]) for entry in manifest["inputs"]]


def table_of(size, seed=0):
    """Exactly so many bytes, with line ends in quotes, so that some pieces guess their start wrong."""
    rng, text = random.Random(seed), "a,b\n"
    while len(text) < size - 9000:
        text += f'{rng.random()},"' + "1,x\n" * rng.randrange(2000) + '"\n'
    return (text + "1," + "y" * (size - len(text) - 2)).encode()


@pytest.mark.parametrize("size", [20_000, MIB - 1, MIB, MIB + 1, 3 * MIB, 3 * MIB + 77_777])
def test_it_is_the_same_however_the_file_is_read(size):
    data = write("t.csv", table_of(size)).read_bytes()
    for running in [
        [],
        ["--chunk-size", 70_001, "--threads", 3],
        ["--chunk-size", "2MiB", "--stratify", "a"],
        ["--chunk-size", 300_000, "--local-nodes", 2],
        ["--skip-last", 1, "--skip-first", 1],
        ["--encoding", "latin1"],
    ]:
        assert recorded("t.csv", *running) == [by_definition(data)], running
    assert recorded("-", input=data) == [by_definition(data)]


@pytest.mark.parametrize("codec", ["null", "deflate"])
@pytest.mark.parametrize("block_size", [5000, 700_000])
def test_avro_is_hashed_as_its_blocks_are_read(codec, block_size):
    rng = random.Random(block_size)
    rows = [{"a": rng.randbytes(1000)} for _ in range(2500)]
    data = write_avro("t.avro", record(a="bytes"), rows, codec=codec, sync_interval=block_size).read_bytes()
    for running in [[], ["--chunk-size", 70_001], ["--hash", "a"]]:
        assert recorded("t.avro", *running) == [by_definition(data)], running


def test_a_packed_file_counts_as_it_is_stored():
    data = table_of(MIB + 5)
    for name, packed in [("t.csv.gz", gzip.compress(data, 0)), ("t.csv.xz", lzma.compress(data))]:
        assert recorded(write(name, packed)) == [by_definition(packed)]
    with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", data)
        archive.writestr("b.csv", "a,b\n1,2\n")
    assert recorded("t.zip") == [by_definition(data), by_definition(b"a,b\n1,2\n")]


def test_files_without_rows_have_one_too():
    files = [write("in/a.csv", ""), write("in/b.csv", "x,y\n"), write("in/c.csv", "x,y\n1,2\n3,4")]
    assert recorded("in") == [by_definition(file.read_bytes()) for file in files]


@pytest.mark.parametrize("name", ["t.jsonl", "t.parquet", "t.arrow"])
def test_other_formats(name):
    if name != "t.jsonl":
        pytest.importorskip("pyarrow")
    rng = random.Random(1)
    source = write("t.csv", "a\n" + "".join(f"x{rng.randbytes(500).hex()}\n" for _ in range(3000)))
    cleave("convert", source, "-o", name)
    expected = by_definition(source.with_name(name).read_bytes())
    assert expected[0] > MIB
    assert recorded(name) == recorded(name, "--local-nodes", 2, "--chunk-size", 200_000) == [expected]


def test_a_small_part_has_the_same_checksum_as_an_input():
    part = result("split", FLOWERS, "--ratios", "0.8", "-o", "out")["parts"][0]
    assert recorded("out/train.csv") == [(part["bytes"], part["checksum"])]
