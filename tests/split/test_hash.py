import hashlib
import itertools
import random
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from everywhere import everywhere, rows_by_part, warnings_of
from harness import FLOWERS, ROOT, cleave, divide_frame, read_csv, split, write, write_table


def key_text(cell):
    if re.fullmatch(r"-?(0|[1-9][0-9]*)\.[0-9]*", cell):
        cell = cell.rstrip("0").rstrip(".")
    return "0" if cell == "-0" else cell


def hashed(keys, ratios, seed):
    ends = [int(2**60 * total) for total in itertools.accumulate(ratios)]
    places = []
    for key in keys:
        text = "\x1f".join([str(seed), *(key_text(str(cell)) for cell in key)])
        u = int(hashlib.md5(text.encode()).hexdigest()[:15], 16)
        places.append(next(part for part, end in enumerate(ends) if u < end))
    return list(rows_by_part(places, range(len(ratios))).values())


def random_table(rng):
    cells = [
        lambda: rng.randint(-50, 50),
        lambda: rng.getrandbits(64) - 2**63,
        lambda: f"{rng.randint(-999, 999) / 8:.{rng.randint(3, 5)}f}",
        lambda: "".join(rng.choices('aB é,"\n語', k=rng.randint(1, 9))) + "x",
        # MD5 works in blocks of 64 bytes.
        lambda: "k" * rng.randint(1, 200),
        lambda: f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
    ]
    rows = rng.choice([9, 400])
    chosen = rng.sample(cells, rng.randint(1, 3))
    columns = {name: [cell() if rng.random() < 0.95 else "" for _ in range(rows)] for name, cell in zip("cab", chosen)}
    return write_table("t.csv", **dict(sorted(columns.items()))), ",".join(columns), list(zip(*columns.values()))


@pytest.mark.parametrize("trial", range(24))
def test_the_split_follows_the_formula(trial):
    rng = random.Random(trial)
    table, columns, keys = random_table(rng)
    seed = rng.choice([0, 7, 2**64 - 1])
    sizes, weights = rng.choice(
        [("--ratios 0.29", [29, 71]), ("--folds 7", [1] * 7), ("--test 0.2 --valid 0.1", [7, 1, 2])]
    )
    parts = everywhere("split", table, f"{sizes} --hash {columns} --seed {seed} --allow-empty")
    assert list(parts.values()) == hashed(keys, [Fraction(weight, sum(weights)) for weight in weights], seed)


def test_short_keys_that_repeat_and_differ_only_at_their_ends():
    rng = random.Random(1)
    keys = [
        f"{rng.randrange(3000):0{rng.choice([1, 7, 8, 9])}}{rng.choice(['', '', '.0', ' '])}" for _ in range(40_000)
    ]
    table = write_table("t.csv", key=[*keys, "", "NA"], more=[1] * 40_002, other=[2] * 40_002)
    parts = split(table, "--folds", 5, "--hash", "key", "--seed", 3, "--chunk-size", 60_000)
    assert list(parts.values()) == hashed([[key] for key in [*keys, "", "NA"]], [Fraction(1, 5)] * 5, 3)


@pytest.mark.parametrize("trial", range(8))
def test_the_partition_follows_the_formula(trial):
    rng = random.Random(trial)
    table, columns, keys = random_table(rng)
    count = rng.choice([1, 3, 16, 30])
    parts = everywhere("partition", table, f"--hash {columns} --parts {count} --seed {trial}")
    assert list(parts.values()) == hashed(keys, [Fraction(1, count)] * count, f"p{trial}")


def test_keys_of_every_length():
    keys = [["x" * length] for length in range(1, 300)]
    parts = split(write_table("t.csv", key=[key for (key,) in keys]), "--folds", 7, "--hash", "key", "--seed", 1)
    assert list(parts.values()) == hashed(keys, [Fraction(1, 7)] * 7, 1)


@pytest.mark.parametrize("odd", ["-0", "12.50", "NA"])
def test_one_odd_key_among_distinct_ids(odd):
    keys = [[odd if row == 700 else row + 1] for row in range(1000)]
    table = write_table("t.csv", key=[key for (key,) in keys])
    parts = split(table, "--folds", 50, "--hash", "key", "--seed", 1)
    assert list(parts.values()) == hashed(keys, [Fraction(1, 50)] * 50, 1)


def test_a_cell_is_hashed_as_the_file_spells_it():
    cells = ["7", "7.0", "7.00", "7.", "007", "07.0", "70", "70.0", "-0", "-0.0", "0.0", "0", "+7", "7e0", ".50"]
    cells += ["0.50", "-1.250", "NA", "25.03.2024", "1.0.0", "true", "", " 7", "7.0 "]
    table = write_table("t.csv", key=cells)
    for seed in range(3):
        parts = split(table, "--folds", 20, "--hash", "key", "--allow-empty", "--seed", seed)
        assert list(parts.values()) == hashed(zip(cells), [Fraction(1, 20)] * 20, seed)
    quoted = write("quoted.csv", "row,key\n" + "".join(f'{row},"{cell}"\n' for row, cell in enumerate(cells)))
    assert split(quoted, "--folds", 20, "--hash", "key", "--allow-empty", "--seed", 2) == parts


@pytest.mark.parametrize(
    "spellings",
    [
        {"NA": "", "1e3": "1000", "1e21": "1" + "0" * 21, "2.5e-7": "0.00000025", "-0.0": "0"},
        {"25.03.2024": "2024-03-25", "01.04.2024": "2024-04-01"},
        {"2024-03-01T12:30:00+01:00": "2024-03-01 11:30:00Z", "2024-03-01T00:00:00.250Z": "2024-03-01 00:00:00.25Z"},
    ],
)
def test_a_loaded_value_is_hashed_as_it_prints(spellings):
    table = write_table("t.csv", key=list(spellings) * 10)
    parts = divide_frame("split", table, "--folds 20 --hash key --allow-empty")
    assert list(parts.values()) == hashed(zip(list(spellings.values()) * 10), [Fraction(1, 20)] * 20, 0)


def test_splitting_a_part_again_with_the_same_seed_earns_a_warning():
    table = write_table("t.csv", key=range(5000))
    assert cleave("split", table, "--ratios", 0.8, "--hash", "key", "-o", "out").stderr == ""
    again = ["split", "out/train.csv", "--ratios", 0.7, "--hash", "key"]
    assert "--seed" in warnings_of(*again)
    assert warnings_of(*again, "--seed", 1) == ""


def test_chance_earns_no_warning():
    table = write_table("t.csv", key=[row // 20 for row in range(2000)])
    assert [warnings_of("split", table, "--ratios", 0.5, "--hash", "key", "--seed", seed) for seed in range(20)] == [
        ""
    ] * 20


def recipe(language):
    """The manual's recipe, and the ids that cleave sends to train by the command that it stands for."""
    page = (ROOT / "docs/splitting.md").read_text()
    (text,) = re.findall(rf"<!-- run by: tests/split/test_hash.py -->\n```{language}\n(.*?)```", page, re.DOTALL)
    Path("examples").symlink_to(ROOT / "examples")
    cleave("split", FLOWERS, "--ratios", 0.8, "--hash", "id", "--seed", 42, "-o", "out")
    return text, [int(cells[0]) for cells in read_csv("out/train.csv")[1:]]


def test_the_python_of_the_manual():
    text, train = recipe("python")
    program = f"{text}\nprint([id for id in range(1, 151) if in_train(id)])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{train}\n"


def test_the_sql_of_the_manual():
    duckdb = pytest.importorskip("duckdb")
    text, train = recipe("sql")
    assert [row[0] for row in duckdb.connect().sql(text).fetchall()] == train
