"""--balance, against a naive model that is written from docs/splitting.md."""

import random
from collections import Counter
from pathlib import Path

import pytest
from test_golden import COLUMNS, digest

import model
from harness import (
    FLOWERS,
    cleave,
    divide_frame,
    error,
    files_in,
    read_csv,
    result,
    row_numbers,
    split,
    write,
    write_table,
)

BALANCE = 9


def balanced(train, labels, way, seed):
    """The rows of the training part after balancing, in order."""
    classes = {}
    for row in train:
        classes.setdefault(labels[row], []).append(row)
    rows = classes.pop("", [])
    target = (max if way == "up" else min)(map(len, classes.values()))
    for number, members in enumerate(classes.values()):
        places = model.keyed_places(len(members), model.draw(model.draw(model.mix(seed), BALANCE), number))
        each, more = divmod(target, len(members))
        rows += [row for row, place in zip(members, places) for _ in range(each + (place < more))]
    return sorted(rows)


def expected_parts(plain, labels, way, seed):
    parts = dict(plain)
    for name in [name for name in plain if name.endswith("train")]:
        repeat = int(name.split("/")[0].removeprefix("repeat-")) if name.startswith("repeat-") else 0
        parts[name] = balanced(plain[name], labels, way, seed + repeat)
        if surplus := set(plain[name]) - set(parts[name]):
            unused = name.removesuffix("train") + "unused"
            parts[unused] = sorted(surplus | set(plain.get(unused, [])))
    return parts


def write_events(rng, rows=400):
    labels = rng.choices(["a", "b", "c", ""], [70, 20, 6, 4], k=rows)
    write("held.csv", "user\n3\n4\n")
    users, days = rng.choices(range(60), k=rows), rng.choices(range(90), k=rows)
    return write_table("t.csv", label=labels, user=users, day=days), labels


SPLITS = [
    "--test 0.2",
    "--ratios 70,15,15 --stratify label",
    "--ratios 0.7 --in-order",
    "--test 0.2 --group user",
    "--test 0.3 --hash user",
    "--ratios 70,15,15 --time day --gap 3",
    "--time day --per user --last 1",
    "--folds 3 --pairs --group user --stratify label",
    "--folds 2 --pairs --time day",
    "--test 0.3 --time day --group user --allow-empty",
    "--test 0.2 --repeats 2",
    "--folds 2 --pairs --repeats 2 --holdout held.csv --on user",
    "--ratios 0.3 --names test,train",
]


@pytest.mark.parametrize("way", ["down", "up"])
@pytest.mark.parametrize("options", SPLITS)
def test_only_the_training_parts_change_and_the_audit_is_clean(options, way):
    rng = random.Random(options + way)
    table, labels = write_events(rng)
    seed = rng.randrange(100)
    options = f"{options} --seed {seed}"
    expected = expected_parts(split(table, *options.split()), labels, way, seed)
    options += f" --balance label={way}"
    running = ["--chunk-size", rng.choice([40, 500]), "--threads", rng.choice([1, 3])]
    manifest = result("split", table, *options.split(), *running, "-o", "out")
    assert {part["name"]: row_numbers(f"out/{part['file']}") for part in manifest["parts"]} == expected
    assert divide_frame("split", table, options, "--chunk-size", 700) == expected
    assert result("audit", "out")["findings"] == []

    for part in manifest["parts"]:
        counts = Counter(labels[row] or "(null)" for row in expected[part["name"]])
        assert part["rows"] == counts.total()
        assert ("balance" in part) == part["name"].endswith("train")
        if "balance" in part:
            assert part["balance"]["class_rows"] == [counts[label] for label in manifest["balance"]["labels"]]
            assert part["balance"]["rows_per_class"] == counts["a"] == counts["b"] == counts["c"]
        if "labels" in manifest:
            assert part["label_rows"] == [counts[label] for label in manifest["labels"]]


@pytest.mark.parametrize("way", ["down", "up"])
def test_a_shuffle_mixes_the_copies_and_leaves_other_parts_alone(way):
    table, labels = write_events(random.Random(1))
    options = [table, *["--test", "0.2", "--shuffle", "--seed", "4", "--holdout", "held.csv", "--on", "user"]]
    plain, parts = split(*options), split(*options, "--balance", f"label={way}", "--chunk-size", 300)
    assert (parts["test"], parts["holdout"]) == (plain["test"], plain["holdout"])
    train = balanced(sorted(plain["train"]), labels, way, 4)
    if way == "up":
        assert parts["train"] == [train[at] for at in model.shuffled([range(len(train))], 4)[0]]
    else:
        assert parts["train"] == [row for row in plain["train"] if row in train]


def test_one_row_is_repeated_far_past_its_chunk():
    labels = ["rare" if row == 7 else "common" for row in range(3000)]
    table = write_table("t.csv", label=labels)
    options = [table, *["--test", "100", "--in-order", "--balance", "label=up", "--chunk-size", "200"]]
    train = balanced(range(2900), labels, "up", 0)
    assert split(*options)["train"] == train
    for number, more in enumerate([["--rows-per-file", 1000], ["--per-file"], ["--where", "row < 9999", "--per-file"]]):
        shards = result("split", *options, *more, "--only", "train", "-o", f"shards{number}")["parts"][0]["shards"]
        assert [row for shard in shards for row in row_numbers(f"shards{number}/{shard['file']}")] == train
    done = cleave("split", *options, "--dry-run")
    assert "class 'rare' has only 1 row" in done.stderr
    assert b"train is balanced to 2 classes of 2,899 rows: it gained 2,898 copies" in done.stdout


def test_typed_files_and_tags():
    parquet = pytest.importorskip("pyarrow.parquet")
    table, _ = write_events(random.Random(2))
    cleave("convert", table, "-o", "t.parquet")
    cleave("split", "t.parquet", "--test", 0.2, "--balance", "label=up", "-o", "up")
    expected = split(table, "--test", 0.2, "--balance", "label=up")["train"]
    assert parquet.read_table("up/train.parquet")["row"].to_pylist() == expected

    options = [table, "--test", 0.2, "--group", "user", "--balance", "label"]
    cleave("split", *options, "--tag", "part", "-o", "tagged")
    tags = [cells[-1] for cells in read_csv("tagged/tagged.csv")[1:]]
    assert {tag: [row for row, own in enumerate(tags) if own == tag] for tag in set(tags)} == split(*options)
    assert result("audit", "tagged")["findings"] == []


def test_the_audit_still_finds_a_leak_between_train_and_test():
    cleave("split", FLOWERS, "--test", 0.2, "--group", "plot", "--balance", "species", "-o", "out")
    with Path("out/test.csv").open("a") as test:
        test.write(Path("out/train.csv").read_text().splitlines(keepends=True)[1])
    assert "shared_groups" in [found["kind"] for found in result("audit", "out", status=3)["findings"]]


def test_the_counts_of_several_labels_are_those_from_before():
    options = [FLOWERS, "--test", 0.2, "--labels", "plot", "--label-sep", ";", "--balance", "species"]
    train = result("split", *options, "-o", "out")["parts"][0]
    assert "label_rows" not in train and sum(train["balance"]["before"]["label_rows"]) == 120
    assert result("audit", "out")["findings"] == []
    assert b"from its share" not in cleave("split", *options, "--dry-run").stdout


@pytest.mark.parametrize("way", ["down", "up"])
def test_it_is_verified_and_repeated_but_not_extended(way):
    table, _ = write_events(random.Random(3))
    options = [table, "--test", 0.2, "--group", "user", "--shuffle", "--chunk-size", 500]
    cleave("split", *options, "--balance", f"label={way}", "-o", "old")
    assert result("verify", "old", table)["findings"] == []
    cleave("split", table, "--like", "old", "-o", "again")
    assert Path("again/train.csv").read_bytes() == Path("old/train.csv").read_bytes()
    assert "cannot be extended" in error("split", table, "--extend", "old", "-o", "new")
    cleave("split", *options, "-o", "plain")
    assert "cannot change how" in error(
        "split", table, "--extend", "plain", "--balance", "label", "-o", "new", status=2
    )


def test_even_classes_stay_as_they_are():
    table = write_table("t.csv", label="ab" * 20 + "c" * 10)
    options = [table, "--test", 10, "--in-order"]
    done = cleave("split", *options, "--balance", "label", "-o", "even")
    cleave("split", *options, "-o", "plain")
    assert files_in("even") | {"_manifest.json": b""} == files_in("plain") | {"_manifest.json": b""}
    assert "has no row of 1 class, such as 'c'" in done.stderr


@pytest.mark.parametrize(
    "options, status, words",
    [
        ("--folds 3 --balance species", 2, "add --pairs"),
        ("--ratios 1:1:1:1 --balance species", 2, "call just one part train"),
        ("--test 0.2 --names a,b --balance species", 2, "call just one part train"),
        ("--test 0.2 --names train,unused --balance species", 2, "set aside"),
        ("--test 0.2 --balance species=up --tag part", 2, "each row once"),
        ("--test 0.2 --balance species=more", 2, "COL=up"),
        ("--test 0.2 --balance kind", 1, "no column 'kind'"),
    ],
)
def test_refusals(options, status, words):
    assert words in error("split", FLOWERS, *options.split(), "-o", "out", status=status)


def test_limits():
    table = write_table("t.csv", id=[0] * 500 + list(range(500)), none=[""] * 1000)
    assert "limit of 100 times" in error("split", table, "--test", 1, "--balance", "id=up", "-o", "out")
    assert "nothing but nulls" in error("split", table, "--test", 1, "--balance", "none", "-o", "out")


GOLDEN = {
    "--test 0.2 --balance label --seed 1": "6d91da7da4a8a3e0",
    "--test 0.2 --balance label=up --shuffle --seed 1": "c7edcc13b9a5e3e8",
    "--folds 3 --pairs --group user --balance label=up": "a2214c2c075192b9",
    "--ratios 70,15,15 --time day --repeats 2 --balance label": "a460c12c59943ca4",
}


@pytest.mark.parametrize("options", GOLDEN)
def test_the_same_rows_forever_and_everywhere(options):
    table = write_table("t.csv", **COLUMNS)
    assert digest(split(table, *options.split())) == GOLDEN[options]
    running = ["--chunk-size", 3000, "--threads", 3, "--local-nodes", 2]
    assert digest(split(table, *options.split(), *running)) == GOLDEN[options]
    assert digest(divide_frame("split", table, options, *running)) == GOLDEN[options]


def test_copies_are_no_share_of_the_table():
    table = write("t.csv", "label\n" + "a\n" * 90 + "b\n" * 10)
    shown = cleave("split", table, "--test", "0.2", "--stratify", "label", "--balance", "label=up", "-o", "out")
    assert shown.stdout.decode().splitlines()[1].split()[:3] == ["train", "144", "80.0%"]
