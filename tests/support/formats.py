"""Writes and reads each format without cleave."""

import bz2
import csv
import gzip
import io
import json
import lzma
import shutil
import subprocess
from pathlib import Path

import pytest

from avro_files import read_avro, schema_for, write_avro
from harness import BIN, write

HAS_ARROW = (BIN.parent / "lib/cleave/arrow.so").exists()
FORMATS = ["csv", "tsv", "jsonl", "parquet", "arrow", "avro", "csv.gz", "jsonl.zst"]


def need_arrow():
    """pyarrow, for a test that is skipped unless both it and cleave's Arrow module are there."""
    if not HAS_ARROW:
        pytest.skip("this build has no Arrow module", allow_module_level=True)
    pytest.importorskip("pyarrow.parquet")
    return pytest.importorskip("pyarrow")


def need_format(kind):
    if kind in ("parquet", "arrow"):
        need_arrow()


def zstd(data, *options):
    if not shutil.which("zstd"):
        pytest.skip("there is no zstd program")
    return subprocess.run(["zstd", "-qc", *options], input=data, stdout=subprocess.PIPE, check=True).stdout


PACK = {"gz": lambda data: gzip.compress(data, mtime=0), "zst": zstd, "bz2": bz2.compress, "xz": lzma.compress}
UNPACK = {"gz": gzip.decompress, "zst": lambda data: zstd(data, "-d"), "bz2": bz2.decompress, "xz": lzma.decompress}


def kind_of(path):
    """The format and the compression that a name shows."""
    *_, inner, last = Path(path).name.split(".")
    return (inner, last) if last in PACK else (last, None)


def write_arrow(name, table, **options):
    pa = need_arrow()
    write(name, "")
    if kind_of(name)[0] == "parquet":
        pa.parquet.write_table(table, name, **options)
    else:
        with pa.ipc.new_file(str(name), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
            writer.write_table(table)
    return Path(name)


def read_arrow(path):
    pa = need_arrow()
    if kind_of(path)[0] == "parquet":
        # pyarrow reads lists of dictionaries only one row group at a time.
        file = pa.parquet.ParquetFile(path, page_checksum_verification=True)
        table = pa.concat_tables([file.read_row_group(n) for n in range(file.num_row_groups)] or [file.read()])
    else:
        table = pa.ipc.open_file(Path(path).read_bytes()).read_all()
    table.validate(full=True)
    return table


def write_rows(name, rows):
    kind, packing = kind_of(name)
    if kind in ("parquet", "arrow"):
        return write_arrow(name, need_arrow().Table.from_pylist(rows))
    if kind == "avro":
        return write_avro(name, schema_for(rows), rows, codec="deflate", sync_interval=500)
    text = io.StringIO()
    if kind == "jsonl":
        text.writelines(json.dumps(row, default=str) + "\n" for row in rows)
    else:
        out = csv.DictWriter(text, rows[0], delimiter="\t" if kind == "tsv" else ",", lineterminator="\n")
        out.writeheader()
        out.writerows(rows)
    return write(name, PACK.get(packing, bytes)(text.getvalue().encode()))


def as_text(rows):
    """Rows in a form that is the same for every format, and that compares the order of columns too."""
    return [[(name, "" if value is None else str(value)) for name, value in row.items()] for row in rows]


def read_rows(path):
    kind, packing = kind_of(path)
    if kind in ("parquet", "arrow"):
        return read_arrow(path).to_pylist()
    if kind == "avro":
        return read_avro(path)
    text = io.StringIO(UNPACK.get(packing, bytes)(Path(path).read_bytes()).decode(), newline="")
    if kind == "jsonl":
        return [json.loads(line) for line in text]
    return list(csv.DictReader(text, delimiter="\t" if kind == "tsv" else ","))


def files_of(part):
    return [entry["file"] for entry in part.get("shards", [part])]


def rows_of_parts(folder):
    """For each part's name, its rows, whose counts must be those of the manifest."""
    parts = json.loads(Path(folder, "_manifest.json").read_text())["parts"]
    rows = {part["name"]: [row for file in files_of(part) for row in read_rows(Path(folder, file))] for part in parts}
    assert [len(own) for own in rows.values()] == [part["rows"] for part in parts]
    return rows
