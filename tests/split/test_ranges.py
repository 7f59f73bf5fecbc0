import bisect
import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import pytest

from everywhere import everywhere
from harness import cleave, error, fresh_name, result, row_numbers, write_table


def ranges(keys, options, **columns):
    """The parts of the manifest, once it is clear that they cover all keys and hold what they say."""
    out = fresh_name()
    table = write_table("t.csv", key=keys, **columns)
    parts = result("partition", table, "--range", "key", *options.split(), "-o", out)["parts"]
    bounds = [part["low"] for part in parts[1:]]
    assert [(part["low"], part["high"]) for part in parts] == list(itertools.pairwise([None, *bounds, None]))
    assert bounds == sorted(set(bounds))
    expected = [[] for _ in parts]
    for row, key in enumerate(keys):
        expected[0 if key == "" else bisect.bisect_right(bounds, key)].append(row)
    for part, rows in zip(parts, expected):
        assert row_numbers(out / part["file"]) == rows
        assert (part["rows"], part["distinct"]) == (len(rows), len({keys[row] for row in rows} - {""}))
    return parts


def all_cuts(weights, count, widest=math.inf):
    """The weights of the ranges, for each way to cut `weights` into `count` runs."""
    for inner in itertools.combinations(range(1, len(weights)), count - 1):
        runs = list(itertools.pairwise([0, *inner, len(weights)]))
        if all(end - begin <= widest for begin, end in runs):
            yield [sum(weights[begin:end]) for begin, end in runs]


def badness(weights):
    return max(weights), sum(weight**2 for weight in weights)


def lightest_heaviest(weights, count):
    def fits(limit):
        used, load = 1, 0
        for weight in weights:
            used, load = (used, load + weight) if load + weight <= limit else (used + 1, weight)
        return used <= count

    return bisect.bisect_left(range(sum(weights) + 1), True, lo=max(weights), key=fits)


KEYS = [
    lambda rng: rng.randint(-30, 30),
    lambda rng: rng.randint(-99, 99) / 8 + 1 / 16,
    lambda rng: "".join(rng.choices("aBzé", k=rng.randint(1, 3))),
    lambda rng: f"{rng.randint(1960, 1980)}-01-{rng.randint(10, 31)}",
]


@pytest.mark.parametrize("trial", range(60))
def test_no_other_ranges_are_lighter_or_more_even(trial):
    rng = random.Random(trial)
    distinct = sorted({KEYS[trial % 4](rng) for _ in range(rng.randint(1, 12))})
    keys = [key for key in distinct for _ in range(rng.choice([1, 2, 3, 5, 20]))] + [""] * rng.choice([0, 0, 4])
    rng.shuffle(keys)
    weighted = trial % 3 == 0
    weights = [rng.choice([0, 0.25, 1, 40]) if weighted else 1 for _ in keys]
    count = rng.randint(1, 6)
    options = f"--parts {count}" + (" --weight w" if weighted else "")
    found = [part["weight" if weighted else "rows"] for part in ranges(keys, options, w=weights)]
    totals = Counter()
    for key, weight in zip(keys, weights):
        totals[distinct[0] if key == "" else key] += weight
    assert len(found) == min(count, len(distinct))
    assert sum(found) == sum(weights)
    assert badness(found) == min(map(badness, all_cuts([totals[key] for key in distinct], len(found))))
    if trial < 12:
        everywhere("partition", "t.csv", f"--range key {options}")


@pytest.mark.parametrize("trial", range(30))
def test_no_range_is_wider_than_allowed(trial):
    rng = random.Random(trial)
    span, count, factor = rng.randint(5, 16), rng.randint(2, 5), rng.choice(["1", "1.2", "1.5", "3"])
    low = rng.choice([-7, -(2**63), 2**63 - span])
    keys = [low, low + span - 1] + [low + int(rng.random() ** 4 * span) for _ in range(rng.choice([1, 40]))]
    parts = ranges(keys, f"--parts {count} --max-width {factor}")
    widest = math.ceil(Fraction(factor) * span / count)
    edges = [low, *(part["low"] for part in parts[1:]), low + span]
    assert len(parts) == count
    assert max(end - begin for begin, end in itertools.pairwise(edges)) <= widest
    best = min(map(max, all_cuts([keys.count(low + i) for i in range(span)], count, widest)))
    assert max(part["rows"] for part in parts) == best


@pytest.mark.parametrize("keys", [[5], [2**63 - 1], [-(2**63), 2**63 - 1], [0, 1, ""]])
def test_a_width_gives_all_ranges_even_if_empty(keys):
    assert len(ranges(keys, "--parts 4 --max-width 1")) == 4


@pytest.mark.parametrize("count", [8, 64])
@pytest.mark.parametrize(
    "key",
    [
        pytest.param(lambda rng: rng.randrange(10**6), id="uniform"),
        pytest.param(lambda rng: int(10 ** (6 * rng.random())), id="zipf"),
        pytest.param(lambda rng: rng.choice([0, 10**9, 10**15]) + rng.randrange(300), id="clustered"),
        pytest.param(lambda rng: rng.choice([-(2**63) + rng.randrange(99), 2**63 - 1 - rng.randrange(99)]), id="ends"),
    ],
)
def test_exactly_as_many_ranges_as_asked_for(key, count):
    rng = random.Random(count)
    keys = [key(rng) for _ in range(20_000)]
    parts = ranges(keys, f"--parts {count} --chunk-size 32KiB")
    assert len(parts) == count
    weights = [rows for _, rows in sorted(Counter(keys).items())]
    assert max(part["rows"] for part in parts) == lightest_heaviest(weights, count)


@pytest.mark.parametrize(
    ("keys", "count", "expected"),
    [
        ([0] * 100 + list(range(1, 61)), 4, [100, 20, 20, 20]),
        ([99] * 100 + list(range(60)), 4, [20, 20, 20, 100]),
        ([30] * 100 + list(range(30)) + list(range(31, 91)), 4, [30, 100, 30, 30]),
        ([20] * 100 + list(range(20)) + list(range(21, 101)), 6, [20, 100, 20, 20, 20, 20]),
    ],
)
def test_the_other_ranges_are_even_beside_a_heavy_key(keys, count, expected):
    assert [part["rows"] for part in ranges(keys, f"--parts {count}")] == expected


def test_too_few_keys_are_noted():
    assert len(ranges(["", ""], "--parts 3")) == 1
    table = write_table("t.csv", key=[1, 2, 2])
    assert "only 2 ranges" in cleave("partition", table, "--range", "key", "--parts", 3, "--dry-run").stderr


def test_columns_of_the_wrong_type():
    table = write_table("t.csv", key=[1, 2], text=["a", "b"], signed=[1, -1], endless=[1, "inf"])
    words = ["partition", table, "--parts", 2, "-o", "out", "--range"]
    assert "integers" in error(*words, "text", "--max-width", 2)
    assert "one column" in error(*words, "key,text", status=2)
    for column in ("text", "signed", "endless"):
        assert f"'{column}'" in error(*words, "key", "--weight", column)
