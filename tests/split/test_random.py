import random
from collections import Counter

import pytest

import model
from harness import divide_frame, split, write_table


@pytest.mark.parametrize("trial", range(40))
def test_random_and_shuffled_splits_follow_the_model(trial):
    rng = random.Random(trial)
    sizes = [rng.randint(1, rng.choice([3, 12, 400])) for _ in range(rng.choice([2, 3, 5, 12]))]
    seed = rng.choice([0, 1, 2**64 - 1, rng.getrandbits(64)])
    table = write_table("t.csv", text=[rng.choice(["a", "b\nc", 'd,"e"']) for _ in range(sum(sizes))])
    options = ["--sizes", ",".join(map(str, sizes)), "--seed", seed]
    running = ["--threads", rng.choice([1, 2, 7]), "--chunk-size", rng.choice([16, 100, 1000, 100000])]
    expected = model.random_split(sizes, seed)
    assert list(split(table, *options, *running).values()) == expected
    assert list(split(table, *options, *running, "--shuffle").values()) == model.shuffled(expected, seed)
    framed = divide_frame("split", table, " ".join(map(str, options)) + " --shuffle", *running)
    assert list(framed.values()) == model.shuffled(expected, seed)


def test_in_order():
    table = write_table("t.csv", x=range(10))
    expected = {"train": [0, 1, 2, 3, 4], "valid": [5, 6], "test": [7, 8, 9]}
    for size in (1, 9, 1000):
        assert split(table, "--ratios", "0.5,0.2", "--in-order", "--chunk-size", size) == expected


@pytest.mark.parametrize("trial", range(30))
def test_strata_get_their_shares_everywhere(trial):
    rng = random.Random(trial)
    rows = rng.choice([12, 90, 2500])
    kinds = rng.choice([1, 3, 30, 1000])
    first = [rng.choice(["", f"k{int(rng.random() ** 2 * kinds)}", "K0"]) for _ in range(rows)]
    second = [rng.choice([1, 2.5, ""]) for _ in range(rows)]
    table = write_table("t.csv", a=first, b=second)
    columns, labels = rng.choice([("a", first), ("a,b", list(zip(first, second))), ("b", second)])
    options = f"{rng.choice(['--ratios 0.7,0.2', '--folds 7', '--test 0.25'])} --stratify {columns} --seed {trial}"
    parts = split(table, *options.split())
    assert sorted(sum(parts.values(), [])) == list(range(rows))
    for members in parts.values():
        assert members == sorted(members)
        held = Counter(labels[row] for row in members)
        for label, size in Counter(labels).items():
            assert size * len(members) // rows <= held[label] <= -(-size * len(members) // rows)
    for threads, size in [(1, 16), (7, 300)]:
        assert split(table, *options.split(), "--threads", threads, "--chunk-size", size) == parts
    assert divide_frame("split", table, options, "--chunk-size", 2000) == parts


def test_keys_are_values():
    table = write_table("t.csv", a=["a b", "a"] * 2, b=["c", "b c"] * 2, zero=["0.0", "-0.0", "1", "1.00"])
    for seed in range(8):
        by_two = split(table, "--ratios", "0.5", "--stratify", "a", "--stratify", "b", "--seed", seed)
        assert sorted(row % 2 for row in by_two["train"]) == [0, 1]
        by_zero = split(table, "--ratios", "0.5", "--stratify", "zero", "--seed", seed)
        assert [row // 2 for row in by_zero["train"]] == [0, 1]


def test_fifty_labels_of_three_rows_are_halved():
    table = write_table("t.csv", label=[row // 3 for row in range(150)])
    assert [len(rows) for rows in split(table, "--ratios", "0.5", "--stratify", "label").values()] == [75, 75]
