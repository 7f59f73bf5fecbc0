import random
from collections import Counter

import pytest

from everywhere import everywhere, warnings_of
from harness import error, result, split, write_table


def bins_of(values, count):
    ranked = sorted(value for value in values if value != "")
    starts = {ranked[i * len(ranked) // count] for i in range(count)}
    return [None if value == "" else max(start for start in starts if start <= value) for value in values]


@pytest.mark.parametrize("trial", range(24))
def test_bins_are_strata(trial):
    rng = random.Random(trial)
    rows, count = rng.choice([15, 100, 900]), rng.choice([1, 2, 7, 20])
    value = rng.choice([lambda: rng.randint(-3, 3), lambda: rng.gauss(0, 1e6), lambda: rng.getrandbits(64) - 2**63])
    values = ["" if rng.random() < 0.1 else value() for _ in range(rows)]
    labels = [rng.choice("ab") for _ in values]
    table = write_table("t.csv", x=values, label=labels)
    also, strata = rng.choice(
        [("", bins_of(values, count)), ("--stratify label", [*zip(bins_of(values, count), labels)])]
    )
    options = f"{rng.choice(['--test 0.3', '--folds 5'])} --bins x={count} {also} --seed {trial}"
    for members in everywhere("split", table, options).values():
        held = Counter(strata[row] for row in members)
        for stratum, size in Counter(strata).items():
            assert size * len(members) // rows <= held[stratum] <= -(-size * len(members) // rows)
    assert result("split", table, *options.split(), "--dry-run")["strata"] == len(set(strata))


def test_bins_are_listed_in_order():
    table = write_table("t.csv", x=[30, 10, 20, 20, 20, 10, 30, 30, 30, 0])
    labels = ["from 0", "from 10", "from 20", "from 30"]
    assert result("split", table, "--test", 0.5, "--bins", "x=10", "-o", "out")["labels"] == labels
    assert result("audit", "out")["splits"][0]["labels"] == labels


def test_several_columns_of_bins():
    table = write_table("t.csv", x=range(40), y=[row % 4 for row in range(40)])
    for bins in ["--bins", "x=2,y=4"], ["--bins", "x=2", "--bins", "y=4"]:
        assert result("split", table, "--folds", 5, *bins, "--dry-run")["strata"] == 8


def test_strata_of_one_row_suggest_bins():
    table = write_table("t.csv", x=[row / 7 for row in range(50)])
    assert "--bins" in warnings_of("split", table, "--test", 0.2, "--stratify", "x")
    assert warnings_of("split", table, "--test", 0.2, "--bins", "x=5") == ""


def test_rare_strata_reach_every_part():
    parts = split(write_table("t.csv", x=range(100)), "--test", 0.2, "--stratify", "x", "--repeats", 100)
    tested = Counter(row for name, rows in parts.items() if name.endswith("test") for row in rows)
    assert all(5 <= tested[row] <= 40 for row in range(100))


def test_text_has_no_bins():
    message = error("split", write_table("t.csv", x="abcd"), "--test", 0.5, "--bins", "x=2", "-o", "out")
    assert "'x'" in message and "--stratify" in message
