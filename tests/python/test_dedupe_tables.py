import random

import pytest

from harness import divide, result, write_table
from texts import random_texts

cleave = pytest.importorskip("cleave")
pd, pl, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])

TEXTS = random_texts(random.Random(1), 200)


def rows_of(parts):
    return {name: pa.table(part)["row"].to_pylist() for name, part in zip(parts.names, parts)}


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_get_the_rows_that_the_command_gives(kind):
    table, file = kind({"row": range(150), "text": TEXTS[:150]}), write_table("t.csv", text=TEXTS[:150])
    parts = cleave.split(table, folds=3, similar={"text": 0.7}, shingle={"words": 2})
    assert rows_of(parts) == divide("split", file, "--folds", 3, "--similar", "text=0.7", "--shingle", "words=2")
    assert cleave.audit(parts, similar={"text": 0.7}, shingle="words=2")["findings"] == []

    parts = cleave.dedupe(table, similar="text")
    assert type(parts["kept"]) is type(table)
    assert rows_of(parts) == divide("dedupe", file, "--similar", "text")

    other = write_table("b.csv", question=TEXTS[150:])
    expected = divide("dedupe", file, "--against", other, "--overlap", "text=3", "--against-on", "question")
    assert expected["removed"]
    for against in other, [str(other)], kind({"question": TEXTS[150:]}), pd.Series(TEXTS[150:]):
        assert rows_of(cleave.dedupe(table, against=against, overlap={"text": 3}, against_on="question")) == expected


def test_equal_rows_are_those_that_pandas_finds_and_keep_their_index():
    rng = random.Random(2)
    cells = [(rng.choice([1.5, None, 2]), rng.choice(["a", "A", None])) for _ in range(40)]
    table = pd.DataFrame(cells, columns=["x", "y"], index=range(100, 180, 2))
    kept, removed = cleave.dedupe(table)
    pd.testing.assert_frame_equal(kept, table.drop_duplicates())
    pd.testing.assert_frame_equal(removed, table[table.duplicated()])


def test_files_and_matches():
    file, other = write_table("t.csv", text=TEXTS), pd.DataFrame({"text": TEXTS[:5]})
    options = ["--on", "text", "--normalize"]
    assert cleave.dedupe_files(file, "a", on="text", normalize=True) == result("dedupe", file, *options, "-o", "b")
    assert cleave.dedupe_files(file, "c", against=other, on="text")["parts"][1]["rows"] == sum(
        text in TEXTS[:5] for text in TEXTS
    )
    parts = {"train": pd.DataFrame({"text": ["one", "two"]}), "test": pd.DataFrame({"text": ["Two!"]})}
    assert cleave.audit(parts, similar="text", matches="m.parquet")["findings"][0]["count"] == 1
    assert pd.read_parquet("m.parquet").values.tolist() == [["test", 0, "train", 1, 1.0, "similar_rows", "text"]]
