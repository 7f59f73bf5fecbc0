import csv
import json
from collections import Counter

import pytest

from harness import cleave, loaded, read_csv, result, shared

SPECTRUM = "comma_in_quotes empty empty_crlf escaped_quotes json newlines newlines_crlf"
SPECTRUM += " quotes_and_newlines simple simple_crlf utf8"
TABLES = {
    "cars": (406, "cylinders"),
    "iris_wheader": (150, "class"),
    "penguins": (344, "sex"),
    "penguins_raw": (344, "Species"),
    "prostate": (380, "RACE"),
    "titanicalt": (1309, "embarked"),
    "weather": (355, "PressureChange"),
}


@pytest.mark.parametrize("name", SPECTRUM.split())
@pytest.mark.parametrize("size", [1, 4096])
def test_csv_spectrum(name, size):
    expected = json.loads(shared(f"csv-spectrum/json/{name}.json").read_text())
    path = shared(f"csv-spectrum/{'csvs-crlf' if name.endswith('crlf') else 'csvs'}/{name}.csv")
    as_text = [word for column in expected[0] for word in ("--type", f"{column}=text")]
    types, rows = loaded(path, "--chunk-size", size, *as_text)
    assert [dict(zip(types, row)) for row in rows] == expected


@pytest.mark.parametrize("name", TABLES)
def test_parts_hold_exactly_the_records(name, tmp_path):
    path = shared(f"tables/{name}.csv")
    rows, label = TABLES[name]
    header, *records = [line for line in path.read_bytes().splitlines(keepends=True) if line.strip()]
    cleave("split", path, "--ratios", "70,15,15", "--stratify", label, "--chunk-size", 1000, "-o", "out")
    parts = [part.read_bytes().splitlines(keepends=True) for part in tmp_path.glob("out/*.csv")]
    assert [part[0] for part in parts] == [header] * 3
    ending = header[len(header.rstrip()) :]
    assert Counter(line for part in parts for line in part[1:]) == Counter(r.rstrip(b"\r\n") + ending for r in records)
    assert len(records) == rows == result("describe", path)["rows"]


@pytest.mark.parametrize("name", TABLES)
def test_loaded_values_are_those_that_python_reads(name):
    csv.field_size_limit(1 << 20)
    path = shared(f"tables/{name}.csv")
    header, *records = filter(None, read_csv(path))
    types, rows = loaded(path)
    assert list(types) == header
    for kind, values, cells in zip(types.values(), zip(*rows), zip(*records)):
        if kind == "text":
            assert [value or "" for value in values] == list(cells)
            continue
        present = [None if cell in ("", "NA") else cell for cell in cells]
        if kind == "date":
            present = [cell and "-".join(part.zfill(2) for part in cell.split("-")) for cell in present]
        assert list(values) == [cell if cell is None or kind == "date" else float(cell) for cell in present]
