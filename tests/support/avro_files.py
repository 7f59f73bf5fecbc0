"""Avro files by fastavro, and by hand where it would not write them."""

import datetime
import json
import zlib
from pathlib import Path

import pytest

from harness import write

SYNC = bytes(range(200, 216))


def record(name="Row", /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def array(items):
    return {"type": "array", "items": items}


def schema_for(rows):
    kinds = {int: "long", float: "double", str: "string", datetime.date: {"type": "int", "logicalType": "date"}}
    values = {name: next((row[name] for row in rows if row[name] is not None), "") for name in rows[0]}
    return record(**{name: ["null", kinds[type(value)]] for name, value in values.items()})


def write_avro(name, schema, rows, **options):
    if library := {"snappy": "cramjam", "zstandard": "zstandard"}.get(options.get("codec")):
        pytest.importorskip(library)
    with write(name, "").open("wb") as file:
        pytest.importorskip("fastavro").writer(file, schema, rows, **options)
    return Path(name)


def read_avro(path):
    with open(path, "rb") as file:
        return list(pytest.importorskip("fastavro").reader(file))


def metadata_of(path):
    with open(path, "rb") as file:
        return pytest.importorskip("fastavro").reader(file).metadata


def schema_of(path):
    return json.loads(metadata_of(path)["avro.schema"])


def number(value):
    bits, out = (value << 1) ^ (value >> 63), b""
    while bits >= 0x80:
        bits, out = bits >> 7, out + bytes([bits & 0x7F | 0x80])
    return out + bytes([bits])


def sized(data):
    return number(len(data)) + data


def header(schema, codec="null"):
    text = schema if isinstance(schema, bytes) else json.dumps(schema).encode()
    entries = [b"avro.schema", text, b"avro.codec", codec.encode()]
    return b"Obj\x01" + number(2) + b"".join(map(sized, entries)) + number(0) + SYNC


def block(count, data):
    return number(count) + sized(data) + SYNC


def deflate(data):
    return zlib.compress(data, 1, wbits=-15)
