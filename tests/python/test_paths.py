"""Dotted paths into the structs of tables, and nested values from files."""

import json

import pytest

from formats import need_arrow, read_rows, write_rows

pa = need_arrow()
cleave = pytest.importorskip("cleave")
ROWS = [{"row": row, "meta": {"site": f"s{row * 7 % 13}", "n": row % 5}} for row in range(60)]


def table_of(library):
    if library == "pyarrow":
        return pa.Table.from_pylist(ROWS)
    if library == "datasets":
        return pytest.importorskip(library).Dataset.from_list(ROWS)
    return pytest.importorskip(library).DataFrame(ROWS)


@pytest.mark.parametrize("library", ["pyarrow", "pandas", "polars", "datasets"])
def test_a_table_is_split_as_its_file_is(library):
    options = {"group": "meta.site", "where": "meta.n > 0"}
    cleave.split_files(write_rows("t.jsonl", ROWS), "out", [0.7], **options)
    expected = read_rows("out/test.jsonl")
    _, test = cleave.split(table_of(library), [0.7], **options)
    assert cleave.assign(table_of(library), [0.7], **options).tolist().count(1) == len(expected)
    assert (
        pa.table(test.with_format("arrow")[:] if library == "datasets" else test).select(["row", "meta"]).to_pylist()
        == expected
    )
    with pytest.raises(cleave.Error, match="no column 'meta.sight'"):
        cleave.split(table_of(library), [0.7], group="meta.sight")


@pytest.mark.parametrize("library", ["pyarrow", "pandas", "polars", "datasets"])
def test_a_path_can_be_kept_as_a_column(library):
    train, _ = cleave.split(table_of(library), [0.5], in_order=True, columns=["meta.site", "row"])
    assert list(getattr(train, "column_names", None) or train.columns) == ["meta.site", "row"]
    assert [str(site) for site in train["meta.site"]] == [row["meta"]["site"] for row in ROWS[:30]]


def test_nested_files_and_frames():
    with open("t.json", "w") as file:
        json.dump(ROWS, file, indent=2)
    cleave.split_files("t.json", "out", [0.5], in_order=True, nested=True, to="parquet")
    assert read_rows("out/test.parquet") == ROWS[30:]
    with cleave.connect() as cluster:
        assert pa.table(cluster.load("t", "t.json", nested=True)).to_pylist() == ROWS
