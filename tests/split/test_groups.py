import itertools
import math
import random
from collections import Counter

import pytest

from everywhere import everywhere, warnings_of
from harness import error, result, split, write, write_table


def keys_of(sizes, rng=None):
    keys = [f"g{group}" for group, size in enumerate(sizes) for _ in range(size)]
    return rng.sample(keys, len(keys)) if rng else keys


def targets(table, sizes):
    return [part["rows"] for part in result("split", table, *sizes.split(), "--allow-empty", "--dry-run")["parts"]]


def whole_groups(parts, keys):
    """The sizes of each part's groups, none of which may stand in two parts."""
    held = [Counter(keys[row] for row in rows) for rows in parts.values()]
    assert sum(map(len, held)) == len(set(keys))
    assert all(held)
    return [list(groups.values()) for groups in held]


def assert_no_move_or_swap_helps(groups, wanted):
    excess = [sum(sizes) - target for sizes, target in zip(groups, wanted)]
    for a, b in itertools.permutations(range(len(groups)), 2):
        swaps = {given - taken for given in set(groups[a]) for taken in set(groups[b])}
        for shift in swaps | set(groups[a] if len(groups[a]) > 1 else []):
            assert (excess[a] - shift) ** 2 + (excess[b] + shift) ** 2 >= excess[a] ** 2 + excess[b] ** 2


@pytest.mark.parametrize("trial", range(40))
def test_groups_stay_whole_and_no_move_or_swap_gets_closer(trial):
    rng = random.Random(trial)
    size_of = rng.choice([lambda: rng.randint(1, 9), lambda: min(int(rng.paretovariate(0.8)), 150), lambda: 6])
    keys = keys_of([size_of() for _ in range(rng.choice([7, 12, 80]))], rng)
    keys = ["" if key == "g0" else "G1" if key == "g2" else key for key in keys]
    second = [rng.choice([1, 1, 1, 2]) for _ in keys]
    table = write_table("t.csv", a=keys, b=second)
    columns, keys = rng.choice([("a", keys), ("a,b", list(zip(keys, second)))])
    sizes = rng.choice(["--test 0.2", "--ratios 70,15,15", "--folds 2", "--folds 7", "--sizes 3,rest,2"])
    parts = everywhere("split", table, f"{sizes} --group {columns} --seed {trial}")
    assert_no_move_or_swap_helps(whole_groups(parts, keys), targets(table, sizes))


def components(*columns):
    """Each row's first linked row, by a flood fill."""
    rows_with = {}
    for at, column in enumerate(columns):
        for row, key in enumerate(column):
            if key != "":
                rows_with.setdefault((at, key), []).append(row)
    group = [None] * len(columns[0])
    for first in range(len(group)):
        reached = [first] * (group[first] is None)
        while reached:
            group[row := reached.pop()] = first
            for at, column in enumerate(columns):
                reached += rows_with.pop((at, column[row]), [])
    return group


@pytest.mark.parametrize("trial", range(20))
def test_linked_rows_are_split_as_their_components(trial):
    rng = random.Random(trial)
    rows = rng.choice([40, 250])
    # The columns share their values, which must not link one column to another.
    columns = {name: [rng.choice(["", rng.randrange(rows)]) for _ in range(rows)] for name in "abc"}
    used = rng.choice(["a", "ab", "abc"])
    groups = components(*(columns[name] for name in used))
    table = write_table("t.csv", **columns, component=groups, label=[rng.choice("xy") for _ in groups])
    options = f"{rng.choice(['--test 0.3', '--folds 4', '--folds 3 --stratify label'])} --seed {trial}"
    parts = everywhere("split", table, f"{options} --linked {','.join(used)}")
    whole_groups(parts, groups)
    assert parts == split(table, *options.split(), "--group", "component")


@pytest.mark.parametrize("used", ["user,time", "time,user", "sparse,time", "user,sparse,time,token", "time,token"])
def test_links_by_columns_that_hardly_repeat(used):
    rng, rows = random.Random(used), 240_000
    columns = {
        "user": [rng.randrange(60_000) for _ in range(rows)],
        "sparse": [rng.randrange(30_000) if rng.random() < 0.1 else "" for _ in range(rows)],
        "time": [rng.choice(["", 7]) if rng.random() < 0.001 else rng.randrange(20 * rows) for _ in range(rows)],
        "token": [f"t{rng.randrange(200 * rows)}" for _ in range(rows)],
    }
    table = write_table("t.csv", **columns, component=components(*(columns[name] for name in used.split(","))))
    expected = split(table, "--folds", 3, "--group", "component")
    for more in (["--threads", 2], ["--local-nodes", 2, "--threads", 1, "--chunk-size", 500_000]):
        assert split(table, "--folds", 3, "--linked", used, *more) == expected


def test_a_long_chain_is_one_group():
    order = random.Random(0).sample(range(3000), 3000)
    table = write_table("t.csv", user=[i // 2 for i in order] + [-1], device=[(i + 1) // 2 for i in order] + [-1])
    parts = split(table, "--test", 0.2, "--linked", "user,device", "--chunk-size", 500)
    assert parts == {"train": list(range(3000)), "test": [3000]}


@pytest.mark.parametrize("seed", range(10))
def test_cases_that_other_tools_get_wrong(seed):
    table = write_table("t.csv", key=keys_of([16, 1, 1, 1, 1]))
    assert split(table, "--test", 0.2, "--group", "key", "--seed", seed)["test"] == [16, 17, 18, 19]
    table = write_table("t.csv", key=keys_of([50, 3, 2, 1]), label=[row % 2 for row in range(56)])
    for strata in [], ["--stratify", "label"]:
        folds = split(table, "--folds", 4, "--group", "key", *strata, "--seed", seed)
        assert sorted(map(len, folds.values())) == [1, 2, 3, 50]


def test_large_groups_reach_the_test_part_as_often_as_small_ones():
    keys = keys_of([20] * 20 + [1] * 200)
    parts = split(write_table("t.csv", key=keys), "--test", 0.2, "--group", "key", "--repeats", 100)
    tests = [rows for name, rows in parts.items() if name.endswith("test")]
    assert {len(rows) for rows in tests} == {120}
    assert len(set(map(tuple, tests))) == 100
    assert sum(row < 400 for rows in tests for row in rows) / 100 == pytest.approx(80, abs=10)


def test_the_spelling_of_keys_moves_no_group():
    numbers = [row * row % 37 for row in range(200)]
    table = write_table(
        "t.csv",
        number=numbers,
        text=[f"user {99 - number}" for number in numbers],
        decimal=[
            f"{'-' * (row % 2 and not number)}{number}.{'0' * (1 + row % 3)}" for row, number in enumerate(numbers)
        ],
    )
    first, *others = (split(table, "--folds", 3, "--group", column) for column in ("number", "text", "decimal"))
    assert others == [first, first]


def test_null_the_empty_text_and_the_columns_of_a_key_stay_apart():
    table = write("t.csv", 'row,a,b\n0,a b,c\n1,a,b c\n2,,c\n3,"",c\n4,A,b c\n5,,c\n')
    assert sorted(everywhere("split", table, "--folds 5 --group a,b").values()) == [[0], [1], [2, 5], [3], [4]]


def mix_error(parts, labels, ratios):
    totals = Counter(labels)
    errors = []
    for rows, ratio in zip(parts, ratios):
        held = Counter(labels[row] for row in rows)
        errors += [held[label] / total - ratio for label, total in totals.items()] + [len(rows) / len(labels) - ratio]
    return math.sqrt(sum(error**2 for error in errors) / len(errors))


def labelled_groups(rng):
    keys = keys_of([rng.randint(1, 25) for _ in range(rng.choice([15, 40, 120]))], rng)
    kinds = rng.choice([2, 3, 6])
    usual = {key: int(rng.random() ** 2 * kinds) for key in keys}
    labels = [usual[key] if rng.random() < 0.7 else rng.randrange(kinds) for key in keys]
    return write_table("t.csv", key=keys, label=labels), keys, labels


@pytest.mark.parametrize("trial", range(12))
def test_strata_even_out_the_labels_of_whole_groups(trial):
    rng = random.Random(trial)
    table, keys, labels = labelled_groups(rng)
    sizes, ratios = rng.choice([("--folds 4", [0.25] * 4), ("--ratios 6:3:1", [0.6, 0.3, 0.1])])
    parts = everywhere("split", table, f"{sizes} --group key --stratify label --seed {trial}")
    whole_groups(parts, keys)
    plain = split(table, *sizes.split(), "--group", "key", "--seed", trial)
    assert mix_error(parts.values(), labels, ratios) <= mix_error(plain.values(), labels, ratios)


def test_a_perfect_mix_is_found_and_reported():
    table = write_table("t.csv", key=[row // 5 for row in range(200)], label=["a"] * 150 + ["b"] * 50)
    manifest = result("split", table, "--folds", 5, "--group", "key", "--stratify", "label", "--dry-run")
    assert (manifest["groups"], manifest["labels"]) == (40, ["a", "b"])
    assert [(part["groups"], part["label_rows"]) for part in manifest["parts"]] == [(8, [30, 10])] * 5


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_the_mix_is_no_worse_than_that_of_scikit_learn():
    selection = pytest.importorskip("sklearn.model_selection")
    ours, theirs = [], []
    for trial in range(70):
        rng = random.Random(trial)
        table, keys, labels = labelled_groups(rng)
        folds = rng.choice([2, 3, 5, 10])
        parts = split(table, "--folds", folds, "--group", "key", "--stratify", "label").values()
        ours.append(mix_error(parts, labels, [1 / folds] * folds))
        parts = [test for _, test in selection.StratifiedGroupKFold(folds).split(labels, labels, keys)]
        theirs.append(mix_error(parts, labels, [1 / folds] * folds))
    assert sum(own <= other + 1e-12 for own, other in zip(ours, theirs)) >= 0.97 * len(ours)
    assert sum(ours) < sum(theirs)


@pytest.mark.parametrize("method", ["--group key", "--linked key", "--group key --stratify key"])
def test_too_few_groups(method):
    table = write_table("t.csv", key=keys_of([5, 5]))
    assert "2" in error("split", table, "--folds", 3, *method.split(), "--allow-empty", "-o", "out")
    assert "would be empty" in error("split", table, "--ratios", "1:1:1", *method.split(), "-o", "out")
    assert sorted(map(len, split(table, "--ratios", "1:1:1", *method.split(), "--allow-empty").values())) == [0, 5, 5]


@pytest.mark.parametrize("method", ["--group", "--hash"])
def test_warnings(method):
    def warned(keys):
        return warnings_of("split", write_table("t.csv", key=keys), "--test", 0.2, method, "key", "--allow-empty")

    plain = [f"k{row}" for row in range(200)]
    assert warned(plain) == ""
    assert "outweighs" in warned(plain + ["heavy"] * 300)
    assert "null, or spells it (as NA does), in 3 rows" in warned(plain + ["", "NA", "NA"])
