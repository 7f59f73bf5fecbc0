import itertools
import random
from datetime import UTC, date, datetime, timedelta, timezone
from fractions import Fraction

import pytest

from everywhere import everywhere, rows_by_part
from harness import error, result, split, write_table

NAMES = {2: ["train", "test"], 3: ["train", "valid", "test"], 4: [f"part-{i}" for i in range(4)]}


def day(tick):
    return date(1969, 12, 1) + timedelta(tick)


def zoned(tick, rng):
    moment = datetime(2024, 2, 28, tzinfo=UTC) + timedelta(hours=tick)
    return moment.astimezone(timezone(timedelta(minutes=rng.choice([0, -480, 330])))).isoformat()


# How to spell a time, and a gap, that the model counts in ticks.
CLOCKS = {
    "int": (lambda tick, rng: tick - 20, "{}".format),
    "huge": (lambda tick, rng: 2**63 - 1000 + tick, "{}".format),
    "float": (lambda tick, rng: (tick - 20) / 4, lambda ticks: ticks / 4),
    "date": (lambda tick, rng: day(tick), "{}d".format),
    "zoned": (zoned, lambda ticks: f"{ticks * 60}m"),
    "columns": (lambda tick, rng: day(tick), lambda ticks: f"{ticks * 24}h"),
}


def timed_table(trial, rng):
    """A table, its --time, its times in ticks, and the spellings of a time and of a gap."""
    clock = list(CLOCKS)[trial % len(CLOCKS)]
    spell, spell_gap = CLOCKS[clock]
    span = rng.choice([12, 60, 400])
    ticks = [None if rng.random() < 0.05 else int(rng.random() ** 2 * span) for _ in range(rng.choice([60, 500]))]
    if clock == "columns":
        columns = {
            unit: ["" if tick is None else getattr(day(tick), unit) for tick in ticks]
            for unit in ("year", "month", "day")
        }
    else:
        columns = {"t": ["" if tick is None else spell(tick, rng) for tick in ticks]}
    users = [rng.choice(["", *(f"u{i}" for i in range(len(ticks) // 6))]) for _ in ticks]
    table = write_table("t.csv", **columns, user=users)
    return table, f"--time {','.join(columns)}", ticks, users, lambda tick: spell(tick, rng), spell_gap


def nearest_cuts(ticks, sizes):
    """The first time of each part but the first. Each part keeps at least one time."""
    known = sorted(tick for tick in ticks if tick is not None)
    times = sorted(set(known))
    cuts = [times[0]]
    for part, target in enumerate(itertools.accumulate(sizes[:-1])):
        free = times[times.index(cuts[-1]) + 1 : len(times) - (len(sizes) - 2 - part)]
        cuts.append(min(free, key=lambda time: abs(known.index(time) - target)))
    return cuts[1:]


def place(tick, cuts, gap, names):
    if tick is None or any(cut - gap <= tick < cut for cut in cuts):
        return "unused"
    return names[sum(cut <= tick for cut in cuts)]


@pytest.mark.parametrize("trial", range(36))
def test_sizes_cut_at_the_nearest_boundaries(trial):
    rng = random.Random(trial)
    table, time, ticks, _, _, spell_gap = timed_table(trial, rng)
    weights = rng.choice([[4, 1], [14, 3, 3], [1, 1, 20], [1, 1, 1, 1], [20, 1, 1]])
    rows = len(ticks) - ticks.count(None)
    sizes = [rows * weight // sum(weights) for weight in weights]
    gap = rng.choice([0, 0, 1, 7])
    options = f"{time} --ratios {':'.join(map(str, weights))}"
    options += f" --gap {spell_gap(gap)} --allow-empty" if gap else ""
    cuts, names = nearest_cuts(ticks, sizes), NAMES[len(sizes)]
    assert everywhere("split", table, options) == rows_by_part((place(t, cuts, gap, names) for t in ticks), names)


@pytest.mark.parametrize("trial", range(24))
def test_given_cuts(trial):
    rng = random.Random(trial)
    table, time, ticks, _, spell, spell_gap = timed_table(trial, rng)
    cuts, gap = sorted(rng.sample(range(-2, 45), rng.randint(1, 3))), rng.choice([0, 1, 7])
    options = f"{time} --cuts={','.join(str(spell(cut)) for cut in cuts)} --allow-empty"
    options += f" --gap {spell_gap(gap)}" if gap else ""
    names = NAMES[len(cuts) + 1]
    assert everywhere("split", table, options) == rows_by_part((place(t, cuts, gap, names) for t in ticks), names)


@pytest.mark.parametrize("trial", range(18))
def test_pairs_train_on_the_past(trial):
    rng = random.Random(trial)
    table, time, ticks, _, _, spell_gap = timed_table(trial, rng)
    folds, window, gap = rng.choice([2, 3, 5]), rng.choice([None, 1, 2]), rng.choice([0, 1, 9])
    rows = len(ticks) - ticks.count(None)
    sizes = [rows // (folds + 1) + (block < rows % (folds + 1)) for block in range(folds + 1)]
    starts = [-1, *nearest_cuts(ticks, sizes), 10**9]
    expected = {}
    for fold in range(folds):
        first, cut, end = starts[max(0, fold + 1 - (window or folds))], starts[fold + 1], starts[fold + 2]
        sides = (
            "unused" if t is None else "train" if first <= t < cut - gap else "test" if cut <= t < end else "unused"
            for t in ticks
        )
        expected |= {f"fold-{fold}/{side}": rows for side, rows in rows_by_part(sides, NAMES[2]).items()}
    options = f"{time} --folds {folds} --pairs --allow-empty" + (f" --window {window}" if window else "")
    assert everywhere("split", table, options + (f" --gap {spell_gap(gap)}" if gap else "")) == expected


@pytest.mark.parametrize("trial", range(30))
def test_each_key_is_cut_by_itself(trial):
    rng = random.Random(trial)
    table, time, ticks, users, _, spell_gap = timed_table(trial, rng)
    sizes, later = rng.choice(
        [
            ("--test 0.3", [Fraction(3, 10)]),
            ("--ratios 0.5,0.25", [Fraction(1, 4), Fraction(1, 4)]),
            ("--last 1", [1]),
            ("--last 3,2", [3, 2]),
        ]
    )
    gap = rng.choice([0, 0, 2])
    names = NAMES[len(later) + 1]
    places = ["unused"] * len(ticks)
    for user in set(users):
        rows = sorted(
            (row for row, t in enumerate(ticks) if users[row] == user and t is not None), key=ticks.__getitem__
        )
        counts = [size if isinstance(size, int) else int(len(rows) * size) for size in later]
        counts = [len(rows) - sum(counts), *counts] if sum(counts) < len(rows) else [len(rows)]
        own = [name for name, count in zip(names, counts) for _ in range(count)]
        cuts = [ticks[rows[own.index(name)]] for name in names[1:] if name in own]
        for row, name in zip(rows, own):
            places[row] = "unused" if any(cut - gap <= ticks[row] < cut for cut in cuts) else name
    options = f"{time} --per user {sizes} --allow-empty" + (f" --gap {spell_gap(gap)}" if gap else "")
    assert everywhere("split", table, options) == rows_by_part(places, names)


def test_a_row_that_ties_with_one_cut_can_lie_in_the_gap_of_the_next():
    table = write_table("t.csv", user="aaaa", t=[1, 5, 5, 6])
    parts = split(table, "--time", "t", "--per", "user", "--last", "1,1", "--gap", 2, "--allow-empty")
    assert parts == {"train": [0], "valid": [], "test": [3], "unused": [1, 2]}


def test_no_day_stands_on_both_sides_and_a_tie_cuts_early():
    table = write_table("t.csv", t=[day(tick) for tick in (2, 1, 0, 1)])
    assert split(table, "--time", "t", "--ratios", 0.5) == {"train": [2], "test": [0, 1, 3]}
    parts = result("split", table, "--time", "t", "--ratios", 0.5, "--dry-run")["parts"]
    assert [(part["first_time"], part["last_time"]) for part in parts] == [
        ("1969-12-01", "1969-12-01"),
        ("1969-12-02", "1969-12-03"),
    ]


@pytest.mark.parametrize(
    ("times", "options", "expected"),
    [
        ([1, 2, 3], "--cuts 1.5", {"train": [0], "test": [1, 2]}),
        ([1, 2, 3, 4], "--cuts 3.5 --gap 1.5", {"train": [0], "test": [3], "unused": [1, 2]}),
        (["-0.0", "-1", "0.0", "NaN"], "--cuts 0", {"train": [1], "test": [0, 2], "unused": [3]}),
        ([-(2**63), 2**63 - 1], "--test 1 --gap 5", {"train": [0], "test": [1]}),
        ([-(2**63), 1 - 2**63], "--test 1 --gap 5 --allow-empty", {"train": [], "test": [1], "unused": [0]}),
        (["2024-03-01 23:59:59.999", "2024-03-02 00:00:00"], "--cuts 2024-03-02", {"train": [0], "test": [1]}),
        (["2024-03-01", "2024-03-02"], "--cuts 2024-03-01T12:00:00", {"train": [0], "test": [1]}),
        (["2024-03-01", "2024-03-02", "2024-03-09"], "--test 1 --gap 1w", {"train": [0], "test": [2], "unused": [1]}),
        (["01/02/2024", "02/01/2024"], "--test 1 --date-format %d/%m/%Y", {"train": [1], "test": [0]}),
        (["01/02/2024", "02/01/2024"], "--cuts 05/01/2024 --date-format %d/%m/%Y", {"train": [1], "test": [0]}),
    ],
)
def test_edges(times, options, expected):
    assert split(write_table("t.csv", t=times), "--time", "t", *options.split()) == expected


@pytest.mark.parametrize(
    ("times", "options", "advice"),
    [
        (["01/02/2024", "02/01/2024"], "--test 1", "--date-format"),
        (["soon", "later"], "--test 1", "'t'"),
        (["2024-03-01", "2024-03-02", "tomorrow"], "--test 1", "--type t=timestamp"),
        ([1, 2], "--test 1 --gap 1d", "--gap"),
        (["2024-03-01", "2024-03-02"], "--test 1 --gap 1", "7d"),
        ([1, 2], "--cuts 2024-03-01", "2024-03-01"),
        (["2024-03-01", "2024-03-02"], "--cuts 5", "5"),
        (["2024-03-01", "2024-03-02"], "--cuts 2025-01-01", "2024-03-02"),
        ([5, 5, 5], "--test 1", "1 distinct time"),
        ([1, 1, 2, 2], "--folds 3 --allow-empty", "3 folds"),
        (["", ""], "--test 0.5", "time"),
        ([1, 2], "--per row --last 1", "'test' would be empty"),
    ],
)
def test_times_that_cannot_be_cut(times, options, advice):
    assert advice in error("split", write_table("t.csv", t=times), "--time", "t", *options.split(), "-o", "out")


def test_columns_that_are_no_date():
    table = write_table("t.csv", y=[2023, 2023], m=[1, 2], d=[29, 29])
    assert "row 2 has no valid time" in error("split", table, "--time", "y,m,d", "--test", 1, "-o", "out")
