"""Damaged Avro files, and those past a limit, get one clear error that names them."""

import bz2
import json
import lzma
import random
import subprocess
import zlib

import pytest

from avro_files import SYNC, array, block, deflate, header, number, record, sized, write_avro
from formats import zstd
from harness import CLEAVE, error, write

ONE = record(v="long")
GOOD = block(2, b"\2\4")
LIST = record("Link", next=["null", "Link"])


def one(kind, data, count=1):
    return header(record(v=kind)) + block(count, data)


def nested(depth):
    return b'{"type":"array","items":' * depth + b'"int"' + b"}" * depth


def doubling(levels):
    schema = record("T0", a="null")
    for level in range(1, levels):
        schema = record(f"T{level}", a=schema, b=f"T{level - 1}")
    return schema


# What is wrong with the structure, which every command finds.
STRUCTURE = {
    "does not start as an Avro": b"a,b\n1,2\n",
    "ends inside its header": header(ONE)[:-3],
    "has no schema": b"Obj\x01\0" + SYNC,
    "a value has the length -4": b"Obj\x01\2" + number(-4),
    "its codec is 'lz4'": header(ONE, "lz4"),
    "is not valid JSON": header(b'{"type": '),
    "uses the type 'Other' without defining it": header(record(v="Other")),
    "lacks a valid 'fields'": header({"type": "record", "name": "R"}),
    "lacks a valid 'size'": header({"type": "fixed", "name": "F", "size": -1}),
    "has a fixed type of 1 TiB": header({"type": "fixed", "name": "F", "size": 2**40}),
    "repeated symbol": header({"type": "enum", "name": "E", "symbols": ["a", "a"]}),
    "union directly inside a union": header(record(v=["null", ["int"]])),
    "records have no fields": header(record()),
    "schema is nested more than 100 deep": header(nested(101)),
    "nested more than 100 deep, which": header(nested(100_000)),
    "more than 1,000,000 types": header(doubling(60)),
    "the file ends inside it": header(ONE) + GOOD + GOOD[:-1],
    "starts here: the file ends inside it": header(ONE) + GOOD + number(1) + number(2**62),
    "here: the file ends": header(ONE) + GOOD + b"\x80",
    "sync marker": header(ONE) + GOOD + GOOD[:-1] + b"x" + GOOD * 9,
    "header of another file": header(ONE) + GOOD + header(record(w="long")) + GOOD,
    "claims -1 records": header(ONE) + GOOD + block(-1, b"\2"),
    "claims 4,611,686,018,427,387,904 records in 2 bytes": header(ONE) + block(2**62, b"\2\4"),
    "records that take no bytes": one("null", b"", 2**62),
    "more bytes after its 1 record": header(ONE) + block(1, b"\2\4"),
    "runs past the end of its block": header(ONE) + block(2, b"\2\x84") + GOOD,
    "a record runs past the end": one("string", number(2**40) + b"abc"),
    "record runs past": one(array("long"), number(2**62) + b"\2\2"),
    "runs past the end of": one(array("double"), number(2**61) + b"\0"),
    "more than 64 bits": one("long", b"\xff" * 11 + b"\0"),
    "a union has no branch 2": one(["null", "long"], b"\4"),
    "a union has no branch -1": one(["null", "long", "string"], b"\1"),
    "an enum has no symbol 1": one({"type": "enum", "name": "E", "symbols": ["a"]}, b"\2"),
    "value is nested more than 2,000 deep": header(LIST) + block(1, b"\2" * 10**6 + b"\0"),
    "nested more than 2,000 deep": header(record("Loop", again="Loop")) + block(1, b""),
    "deflate data is cut off": header(ONE, "deflate") + block(200, deflate(bytes(range(100)) * 2)[:-9]),
    "deflate data is damaged": header(ONE, "deflate") + block(1, b"\x07abc"),
    "checksum does not match": header(ONE, "snappy") + block(1, b"\1\0\2" + zlib.crc32(b"\4").to_bytes(4)),
    "snappy data is damaged": header(ONE, "snappy") + block(1, b"\xff\xff\xff\xff\x0f\0\2abcd"),
    "its snappy data": header(ONE, "snappy") + block(1, b"\1"),
    "its content is damaged": header(ONE, "zstandard") + block(1, b"no frame at all"),
    "content is damaged or cut off": header(ONE, "bzip2") + block(1, bz2.compress(b"\2")[:-4]),
    "is damaged or cut off": header(ONE, "xz") + block(1, lzma.compress(b"\2")[:-4]),
}
# What only the decoding of a column finds.
VALUES = {
    "the int 2147483648 has more than 32 bits": one("int", number(2**31)),
    "neither 0 nor 1": one("boolean", b"\2"),
    "a string of column 'v' is not UTF-8": one("string", sized(b"\xc3") + sized(b"\xa9"), 2),
    "a string is not UTF-8": one(array("string"), b"\2" + sized(b"\xff") + b"\0"),
    "'nope' is no UUID": one({"type": "string", "logicalType": "uuid"}, sized(b"nope")),
    "more than its 4 digits": one({"type": "bytes", "logicalType": "decimal", "precision": 4}, sized(b"\1" * 17)),
    "values that take no bytes": one(array("null"), number(2**62) + b"\0"),
}


@pytest.mark.parametrize("words", STRUCTURE)
def test_damaged_structure(words):
    write("bad.avro", STRUCTURE[words])
    for command in (["split", "--ratios", "0.5", "-o", "out", "--chunk-size", 20], ["describe"]):
        message = error(*command, "bad.avro")
        assert "bad.avro" in message and words in message


@pytest.mark.parametrize("words", VALUES)
def test_damaged_values(words):
    message = error("convert", write("bad.avro", VALUES[words]), "-o", "out.csv")
    assert "bad.avro" in message and words in message


def test_the_error_tells_the_first_damaged_block():
    start = header(ONE) + GOOD * 500
    write("bad.avro", start + block(1, b"\2\4") + GOOD * 500 + block(3, b"\2\4"))
    assert f"bad.avro, byte {len(start):,}: " in error("describe", "bad.avro", "--chunk-size", 64)


@pytest.mark.parametrize(
    "is_first, count, words", [(True, 1, "more bytes after"), (False, 2**40, "unpack to more than 256")]
)
def test_a_block_that_unpacks_without_end(is_first, count, words):
    endless = zstd(bytes(2**26)) * 1000
    write("bomb.avro", header(ONE, "zstandard") + (b"" if is_first else block(1, zstd(b"\2"))) + block(count, endless))
    message = error("split", "bomb.avro", "--ratios", "0.5", "-o", "out")
    assert "bomb.avro" in message and words in message


@pytest.mark.parametrize("count, words", [(99_999, "more bytes after"), (100_001, "runs past the end")])
def test_a_large_block_with_a_wrong_count(count, words):
    write("bad.avro", header(ONE) + block(count, b"\2" * 100_000))
    assert words in error("describe", "bad.avro", "--chunk-size", 1000)


@pytest.mark.parametrize("codec", ["null", "snappy", "deflate"])
def test_random_damage_never_crashes_or_loses_rows(codec):
    rng = random.Random(codec)
    schema = record(row="long", tags={"type": "map", "values": ["null", "string", array("int")]})
    rows = [{"row": row, "tags": {"a": None, "b": "text", "c": [row] * 3}} for row in range(60)]
    good = write_avro("t.avro", schema, rows, codec=codec, sync_interval=200, sync_marker=SYNC).read_bytes()
    for _ in range(40):
        data = bytearray(good)
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(3)] = rng.randbytes(rng.randrange(3))
        words = ["convert", write("bad.avro", data), "--to", "jsonl", "-o", "-", "--chunk-size", "150"]
        done = subprocess.run([CLEAVE, *words], capture_output=True, timeout=60)
        if done.returncode != 0:
            assert done.returncode == 1 and b"bad.avro" in done.stderr
        else:
            assert len([json.loads(line) for line in done.stdout.splitlines()]) == len(rows)
