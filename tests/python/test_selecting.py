"""where=, balance= and samples, on the tables of pandas, Polars and pyarrow."""

import pytest

import harness
from harness import row_numbers, write_table

cleave = pytest.importorskip("cleave")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")
csv = pytest.importorskip("pyarrow.csv")

WHERE = "price >= 2.5 AND label <> 'c'"


@pytest.fixture(params=[pd.read_csv, pl.read_csv, csv.read_csv], ids=["pandas", "polars", "pyarrow"])
def table(request):
    prices = [row % 7 / 2 if row % 11 else "" for row in range(300)]
    return request.param(write_table("t.csv", label="aaabc" * 60, user=[row % 37 for row in range(300)], price=prices))


def rows_of(part):
    return pa.table(part)["row"].to_pylist()


def test_where(table):
    expected = harness.split("t.csv", "--test", 0.2, "--group", "user", "--where", WHERE)
    parts = cleave.split(table, test=0.2, group="user", where=WHERE, columns="row")
    assert dict(zip(parts.names, map(rows_of, parts))) == expected
    assert parts.manifest["where"] == {"condition": WHERE, "rows_left_out": 300 - sum(map(len, parts))}

    places = cleave.assign(table, test=0.2, group="user", where=WHERE)
    assert list(places) == [
        0 if row in expected["train"] else 1 if row in expected["test"] else -1 for row in range(300)
    ]
    tagged = pa.table(cleave.split(table, test=0.2, group="user", where=WHERE, tag="part")[0])
    assert dict(zip(rows_of(tagged), tagged["part"].to_pylist())) == {
        row: name for name, rows in expected.items() for row in rows
    }
    with pytest.raises(cleave.Error, match=r"where=, character 1 \(▶cost > 1\): there is no column 'cost'"):
        cleave.split(table, test=0.2, where="cost > 1")


@pytest.mark.parametrize("balance, option", [("label", "label"), ({"label": "up"}, "label=up")])
def test_balance(table, balance, option):
    parts = cleave.split(table, test=0.2, group="user", balance=balance)
    expected = harness.split("t.csv", "--test", 0.2, "--group", "user", "--balance", option)
    assert dict(zip(parts.names, map(rows_of, parts))) == expected
    assert cleave.audit(parts, group="user")["findings"] == []
    with pytest.raises(cleave.UsageError, match="cannot repeat rows"):
        cleave.assign(table, test=0.2, balance="label=up")


@pytest.mark.parametrize(
    "size, keywords",
    [(20, {}), (0.1, {"stratify": "label", "seed": 3}), (1.0, {"where": WHERE}), (0.3, {"hash": "user"})],
)
def test_sample(table, size, keywords):
    options = [word for name, value in keywords.items() for word in (f"--{name}", value)]
    harness.cleave("sample", "t.csv", "-n", size, *options, "-o", "command.csv")
    expected = row_numbers("command.csv")
    drawn = cleave.sample(table, size, **keywords)
    assert type(drawn) is type(table)
    assert rows_of(drawn) == rows_of(cleave.sample(table, size, columns=["row"], **keywords)) == expected
    assert cleave.sample_files("t.csv", "files.csv", size, **keywords)["rows"] == len(expected)
    assert row_numbers("files.csv") == expected
    with cleave.connect() as cluster:
        assert rows_of(cleave.sample(cluster.load("t", table), size, **keywords)) == expected
