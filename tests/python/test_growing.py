import pandas as pd
import polars as pl
import pytest

import cleave
from harness import FLOWERS, row_numbers, write

LINES = FLOWERS.read_text().splitlines(keepends=True)


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, lambda path: pl.read_csv(path, try_parse_dates=True)])
@pytest.mark.parametrize("known_by", [{}, {"id": "id"}])
def test_a_table_is_extended_like_its_file(read, known_by):
    cleave.split_files(write("t.csv", "".join(LINES[:41])), "old", test=0.2, group="plot", sep=",")
    manifest = cleave.split_files(FLOWERS, "new", extend="old")
    parts = cleave.split(read(FLOWERS), extend="old", **known_by)
    assert [list(part["id"]) for part in parts] == [row_numbers("new/train.csv"), row_numbers("new/test.csv")]
    assert parts.manifest["extended"]["kept"] == manifest["extended"]["kept"] == 40
    assert cleave.verify("new", FLOWERS)["findings"] == []
    assert [found["kind"] for found in cleave.verify("old", [FLOWERS])["findings"]] == ["altered_inputs", "other_rows"]


def test_like_brings_a_tag_along():
    cleave.split_files(FLOWERS, "old", test=0.2, seed=4, tag="part")
    (tagged,) = cleave.split(pd.read_csv(FLOWERS), like="old")
    assert list(tagged["part"]) == list(pd.read_csv("old/tagged.csv")["part"])
    with pytest.raises(cleave.UsageError, match="the earlier split has tag="):
        cleave.assign(pd.read_csv(FLOWERS), like="old")
