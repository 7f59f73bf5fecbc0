"""Samples, against the naive model of the random split."""

import gzip
import hashlib
import json
import math
import random
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest
from test_golden import COLUMNS, digest

import model
from harness import FLOWERS, cleave, error, result, row_numbers, shell, split, write, write_table


def sample(table, *options):
    lines = cleave("sample", table, *options, "--columns", "row").stdout.split()
    return list(map(int, lines[1:]))


@pytest.mark.parametrize("seed", range(12))
def test_a_random_sample_is_the_rows_with_the_first_places(seed):
    rng = random.Random(seed)
    rows = rng.choice([1, 2, 31, 33, 100, 1000])
    table = write_table("t.csv", v=["a"] * rows)
    places = model.places(rows, seed, model.ROWS)
    share = Fraction(rng.randrange(1, 8), 7)
    count = rng.randrange(rows + 1)
    running = ["--seed", seed, "--chunk-size", rng.choice([16, 300, 10_000])]
    # One order serves all sizes, so a smaller sample lies within a larger one.
    for size, wanted in (count, count), (f"{share.numerator}/{share.denominator}", math.ceil(share * rows)):
        assert sample(table, "-n", size, *running) == [row for row in range(rows) if places[row] < wanted]
    order = model.places(rows, seed, model.SHUFFLE)
    for wanted in count, rows:
        expected = sorted((row for row in range(rows) if places[row] < wanted), key=order.__getitem__)
        assert sample(table, "-n", wanted, "--shuffle", *running) == expected


@pytest.mark.parametrize(
    "size, rows", [("0.29", 29), ("7%", 7), ("1/3", 34), ("1", 1), ("1.0", 100), ("0", 0), ("1e-9", 1)]
)
def test_sizes(size, rows):
    assert len(sample(write_table("t.csv", v=["a"] * 100), "-n", size)) == rows


@pytest.mark.parametrize("seed", range(4))
def test_methods(seed):
    rng = random.Random(seed)
    labels, users = rng.choices("aaaabbc", k=700), rng.choices(range(150), k=700)
    table = write_table("t.csv", label=labels, user=users)
    size = rng.randrange(30, 600)

    rows = sample(table, "-n", size, "--stratify", "label", "--seed", seed)
    drawn = Counter(labels[row] for row in rows)
    assert len(rows) == size
    assert all(abs(drawn[label] - Fraction(count * size, 700)) < 1 for label, count in Counter(labels).items())

    rows = sample(table, "-n", size, "--group", "user", "--seed", seed)
    chosen = {users[row] for row in rows}
    assert rows == [row for row in range(700) if users[row] in chosen]
    assert rows == split(table, "--sizes", f"{size},rest", "--group", "user", "--seed", seed)["train"]

    for percent in 10, 35, 100:
        hashed = [int(hashlib.md5(f"{seed}\x1f{user}".encode()).hexdigest()[:15], 16) for user in users]
        expected = [row for row in range(700) if hashed[row] < 2**60 * percent // 100]
        assert sample(table, "-n", f"{percent}%", "--hash", "user", "--seed", seed) == expected


def test_where_comes_first():
    table = write_table("t.csv", v=range(200))
    places = model.places(50, 0, model.ROWS)
    assert sample(table, "-n", "10%", "--where", "v >= 150") == [150 + row for row in range(50) if places[row] < 5]


def test_records_keep_their_bytes_unless_another_format_is_named():
    text = b'\xef\xbb\xbfa;b\r\n1,50;"x"\r\n2;NA\r\n'
    table = write("t.csv.gz", gzip.compress(text))
    assert cleave("sample", table, "-n", 2).stdout == text
    assert cleave("sample", "-", "-n", 2, "-o", "-", input=text).stdout == text
    assert result("sample", table, "-n", 2, "-o", "s.csv")["rows"] == 2
    assert Path("s.csv").read_bytes() == text
    cleave("sample", "s.csv", "-n", 2, "-o", "s.csv.gz")
    assert gzip.decompress(Path("s.csv.gz").read_bytes()) == text
    cleave("sample", write("t.data", text), "-n", 2, "-o", "s.data")
    assert Path("s.data").read_bytes() == text
    cleave("sample", table, "-n", 2, "-o", "s.jsonl")
    assert [json.loads(line)["a"] for line in Path("s.jsonl").read_text().splitlines()] == [1.5, 2]
    assert cleave("sample", "s.jsonl", "-n", 2).stdout == Path("s.jsonl").read_bytes()
    assert cleave("sample", table, "-n", 2, "--to", "csv").stdout == b"a,b\n1.5,x\n2,NA\n"


def test_typed_files():
    parquet = pytest.importorskip("pyarrow.parquet")
    table = write_table("t.csv", v=range(100))
    cleave("convert", table, "-o", "t.parquet")
    cleave("sample", "t.parquet", "-n", 10, "-o", "s.parquet")
    assert (
        parquet.read_table("s.parquet")["row"].to_pylist() == sample("t.parquet", "-n", 10) == sample(table, "-n", 10)
    )


def test_frames():
    table = write_table("t.csv", v=range(100))
    script = f"load t {table}; sample t -n 10; sample t -n 5% --as few; save few a.csv; sample t -n 5 -o b.csv"
    _, ten, few, _, _ = shell(script, "--chunk-size", 64)
    assert (ten["name"], ten["rows"], few["name"]) == ("t.sample", 10, "few")
    assert row_numbers("a.csv") == row_numbers("b.csv") == sample(table, "-n", 5)


@pytest.mark.parametrize(
    "options, status, words",
    [
        ("", 2, "say how large"),
        ("-n 1.5", 2, "a share up to 1"),
        ("-n 151 -o s.csv", 1, "the table has 150"),
        ("-n 5 --hash id", 2, "give a share"),
        ("-n 5% --hash id --group plot", 2, "do not combine"),
        ("-n 5% --hash id --stratify species", 2, "do not combine"),
        ("-n 5 --json", 2, "standard output"),
        ("-n 5 -o s.ods", 2, "does not tell a format"),
        ("-n 5 -o s.xlsx", 2, "xlsx is only read"),
        ("-n 5 --stratify kind -o s.csv", 1, "no column 'kind'"),
        ("-n 5 -o taken.csv", 1, "--force"),
    ],
)
def test_refusals(options, status, words):
    write("taken.csv", "mine")
    assert words in error("sample", FLOWERS, *options.split(), status=status)


GOLDEN = {
    "-n 100": "71aba57e216e3a4f",
    "-n 7% --seed 1 --shuffle": "0ee80666df7838d2",
    "-n 100 --stratify label --seed 1": "38a4e0121c4a816d",
    "-n 10% --group user --seed 1": "f065cb1eccb7945e",
    "-n 10% --group user --stratify label": "d813b30739856578",
    "-n 10% --hash user --seed 1": "ca564c4dc4e4300c",
}


@pytest.mark.parametrize("options", GOLDEN)
def test_the_same_rows_forever_and_everywhere(options):
    table = write_table("t.csv", **COLUMNS)
    assert digest(sample(table, *options.split())) == GOLDEN[options]
    running = ["--chunk-size", 3000, "--local-nodes", 2]
    cleave("sample", table, *options.split(), *running, "-o", "a.csv")
    shell(f"load t {table}; sample t {options}; save t.sample b.csv", *running)
    assert digest(row_numbers("a.csv")) == digest(row_numbers("b.csv")) == GOLDEN[options]
