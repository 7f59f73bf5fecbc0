import json
import random
import shlex

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from iterative_stratification import distances, iterative_stratification, random_labels

from everywhere import everywhere, warnings_of
from harness import cleave, error, fresh_name, result, shared, split, write, write_table


def lists_of(starts, labels, name="l{}".format):
    return [[name(label) for label in labels[begin:end].tolist()] for begin, end in zip(starts, starts[1:])]


def tagged_table(lists, **columns):
    return write_table("t.csv", tags=[json.dumps(own) for own in lists], **columns)


def places_of(parts):
    places = np.empty(sum(map(len, parts.values())), int)
    for place, rows in enumerate(parts.values()):
        places[rows] = place
    return places


def distances_of(starts, labels, places):
    return distances(starts, labels, places, np.bincount(places) / len(places))


def sizes_of(parts):
    return [len(rows) for rows in parts.values()]


def test_real_intents_are_within_one_row_in_five_folds():
    files = sorted(shared("multilabel/nlupp-banking").glob("*.json"))
    records = [record for file in files for record in json.loads(file.read_text())]
    write("t.jsonl", "".join(json.dumps({"row": row, **record}) + "\n" for row, record in enumerate(records)))
    lists = [sorted(set(record.get("intents", []))) for record in records]
    names, labels = np.unique([name for own in lists for name in own], return_inverse=True)
    starts = np.cumsum([0, *map(len, lists)])
    assert (len(records), len(names)) == (2071, 48)
    for seed in range(10):
        parts = split("t.jsonl", "--folds", 5, "--labels", "intents", "--seed", seed, "--to", "csv")
        assert sizes_of(parts) == [415, 414, 414, 414, 414]
        assert distances_of(starts, labels, places_of(parts)).max() < 1
        assert distances(starts, labels, places_of(parts), np.full(5, 0.2)).max() < 1


@pytest.mark.parametrize("trial", range(30))
def test_at_least_as_even_as_the_iterative_method(trial):
    rng = random.Random(trial)
    rows, count = rng.choice([100, 600, 3000]), rng.choice([5, 20, 80, 300])
    starts, labels = random_labels(rows, count, rng.choice([1.5, 3, 6]), rng.choice([0, 0.7, 1.3]), trial)
    ratios = np.array(rng.choice([[1] * 5, [1] * 10, [1, 1], [4, 1], [14, 3, 3]]))
    table, sizes = tagged_table(lists_of(starts, labels)), ["--ratios", ":".join(map(str, ratios))]
    parts = split(table, *sizes, "--labels", "tags", "--seed", trial)
    assert sizes_of(parts) == sizes_of(split(table, *sizes))

    # Both are measured against the ratios, which these rows divide into exactly.
    shares = ratios / ratios.sum()
    own = distances(starts, labels, places_of(parts), shares)
    baseline = distances(starts, labels, iterative_stratification(starts, labels, shares, trial), shares)
    assert own.max() <= baseline.max()
    assert (own >= 1).sum() <= (baseline >= 1).sum()
    assert (own**2).sum() <= (baseline**2).sum() + 1e-6


STARTS, LABELS = random_labels(400, 12, 2.5, 1, 0)
LISTS = lists_of(STARTS, LABELS, lambda label: f"größe {label}'s")
NUMBERS = lists_of(STARTS, LABELS, int)


def write_ipc(table, name):
    with pa.ipc.new_file(name, table.schema) as file:
        file.write_table(table)


def as_arrow(name, write_file, values, kind):
    write_file(pa.table({"row": range(len(values)), "tags": pa.array(values, kind)}), name)
    return [name, "--labels", "tags"]


def as_json_lines(lists):
    records = [{"row": row, "tags": own} if own or row % 2 else {"row": row} for row, own in enumerate(lists)]
    return [write("t.jsonl", "".join(json.dumps(record) + "\n" for record in records)), "--labels", "tags"]


def as_text(cells, *options):
    return [write_table("t.csv", tags=cells), "--labels", "tags", *options]


def as_columns(no, yes):
    columns = {f"c{label}": [yes if label in own else no for own in NUMBERS] for label in reversed(range(12))}
    return [write_table("t.csv", **columns, never=[no] * len(NUMBERS)), "--labels", ",".join([*columns, "never"])]


def bits(no, yes):
    return [[yes if label in own else no for label in range(12)] for own in NUMBERS]


SPELLINGS = {
    "parquet": lambda: as_arrow("t.parquet", pq.write_table, [own or None for own in LISTS], pa.list_(pa.string())),
    "parquet numbers": lambda: as_arrow(
        "t.parquet", pq.write_table, [[*own, None] for own in NUMBERS], pa.list_(pa.int16())
    ),
    "large lists": lambda: as_arrow("t.arrow", write_ipc, LISTS, pa.large_list(pa.large_string())),
    "dictionaries": lambda: as_arrow("t.arrow", write_ipc, LISTS, pa.list_(pa.dictionary(pa.int8(), pa.string()))),
    "vectors": lambda: as_arrow("t.arrow", write_ipc, bits(0, 1), pa.list_(pa.float32(), 12)),
    "json lines": lambda: as_json_lines(LISTS),
    "json repeats": lambda: as_json_lines([[*own[::-1], None, "", *map(float, own)] for own in NUMBERS]),
    "json vectors": lambda: as_json_lines(bits(False, True)),
    "python": lambda: as_text([repr(own) if own else "NA" for own in LISTS]),
    "numpy": lambda: as_text([str(np.array(own)) for own in LISTS]),
    "numpy numbers": lambda: as_text([str(np.array(own)) for own in NUMBERS]),
    "bars": lambda: as_text(["|".join(own[::-1]) for own in LISTS], "--label-sep", "|"),
    "commas": lambda: as_text(["".join(f"{name}, " for name in own) for own in LISTS], "--label-sep", ","),
    "spaces": lambda: as_text(["  ".join(map(str, own)) for own in NUMBERS], "--label-sep", " "),
    "long separator": lambda: as_text(
        ["::".join(f"a:{label}" for label in own) for own in NUMBERS], "--label-sep", "::"
    ),
    "0 and 1": lambda: as_columns(0, 1),
    "null and 1.0": lambda: as_columns("", 1.0),
    "booleans": lambda: as_columns(False, True),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_labels_give_the_same_rows_in_any_spelling(spelling):
    expected = split(tagged_table(LISTS), "--labels", "tags", "--ratios", "70,15,15")
    assert distances_of(STARTS, LABELS, places_of(expected)).max() < 1
    words = [*SPELLINGS[spelling](), "--ratios", "70,15,15"]
    assert split(*words, "--to", "csv") == expected
    assert split(*words, "--to", "csv", "--chunk-size", 700, "--local-nodes", 2) == expected
    out = fresh_name()
    assert result("split", *words, "-o", out)["label_count"] == 12
    assert result("audit", out)["findings"] == []


@pytest.mark.parametrize(
    "options", ["--folds 4", "--test 0.2 --valid 31", "--folds 3 --group user", "--test 0.3 --linked user,shop"]
)
def test_sizes_are_exact_and_labels_even_everywhere(options):
    rng = random.Random(1)
    users, shops = ([rng.randrange(count) for _ in LISTS] for count in (500, 3000))
    table = tagged_table(LISTS, user=users, shop=shops)
    parts = everywhere("split", table, f"{options} --labels tags")
    places = places_of(parts)
    assert sizes_of(parts) == sizes_of(split(table, *options.split()))
    assert distances_of(STARTS, LABELS, places).max() < 1
    for name, keys in [("user", users), ("shop", shops)]:
        assert (len(set(zip(keys, places))) == len(set(keys))) == (name in options)


def test_seeds_vary_the_rows_as_much_as_chance_does():
    table = tagged_table(LISTS)
    tests = [set(split(table, "--test", 0.25, "--labels", "tags", "--seed", seed)["test"]) for seed in range(8)]
    assert 20 < np.mean([len(a & b) for a, b in zip(tests, tests[1:])]) < 30


def test_pairs_repeats_and_holdout_are_made_of_the_plain_split():
    table, options = tagged_table(LISTS), ["--folds", 3, "--labels", "tags"]
    parts = split(table, *options, "--pairs", "--repeats", 2, "--seed", 5)
    for repeat in range(2):
        for fold, rows in split(table, *options, "--seed", 5 + repeat).items():
            assert parts[f"repeat-{repeat}/{fold}/test"] == rows
            assert parts[f"repeat-{repeat}/{fold}/train"] == sorted(set(range(400)) - set(rows))

    write("held.csv", "row\n" + "".join(f"{row}\n" for row in range(50)))
    held = split(table, *options, "--holdout", "held.csv", "--on", "row")
    others = split(tagged_table(LISTS[50:]), *options)
    assert held == {**{name: [row + 50 for row in rows] for name, rows in others.items()}, "holdout": list(range(50))}


def test_the_manifest_counts_the_commonest_labels():
    starts, labels = random_labels(900, 40, 3, 1, 2)
    lists = lists_of(starts, labels)
    table, options = tagged_table(lists), ["--folds", 3, "--pairs", "--labels", "tags"]
    manifest = result("split", table, *options, "--dry-run")
    totals = {name: sum(name in own for own in lists) for own in lists for name in own}
    assert (manifest["method"], manifest["label_count"], len(manifest["labels"])) == ("labels", 40, 24)
    assert min(totals[name] for name in manifest["labels"]) == sorted(totals.values())[-24]
    for part, rows in zip(manifest["parts"], split(table, *options).values()):
        assert part["label_rows"] == [sum(name in lists[row] for row in rows) for name in manifest["labels"]]
        off = max(
            abs(sum(name in lists[row] for row in rows) - total * len(rows) / 900) for name, total in totals.items()
        )
        assert (part["uneven_labels"], part["rows_off"]) == (0, pytest.approx(off, abs=0.01))
    assert b"40 labels, each less than one row from its share" in cleave("split", table, *options, "--dry-run").stdout


def test_it_says_how_far_off_a_label_is_that_cannot_be_even():
    # Of three rows that share a label pairwise, two must be in one half.
    table = tagged_table([["a", "b"], ["b", "c"], ["a", "c"], []])
    words = ["split", table, "--folds", 2, "--labels", "tags"]
    manifest = result(*words, "--dry-run")
    assert [(part["uneven_labels"], part["rows_off"]) for part in manifest["parts"]] == [(1, 1), (1, 1)]
    assert "1 of 3 labels is a row or more from its share" in warnings_of(*words)


def test_large_groups_are_more_even_than_without_labels_and_it_says_how_far_off():
    starts, labels = random_labels(3000, 30, 2, 1, 3)
    users = np.random.default_rng(3).geometric(0.02, 3000)
    table, options = tagged_table(lists_of(starts, labels), user=users), ["--folds", 5, "--group", "user"]
    parts = split(table, *options, "--labels", "tags")
    own, plain = (distances_of(starts, labels, places_of(each)) for each in (parts, split(table, *options)))
    assert max(abs(size - 600) for size in sizes_of(parts)) <= 3
    assert (own**2).sum() < (plain**2).sum() / 3
    manifest = result("split", table, *options, "--labels", "tags", "-o", "out")
    assert own.max() > 1
    assert [part["uneven_labels"] for part in manifest["parts"]] == (own >= 1).sum(axis=0).tolist()
    assert [part["rows_off"] for part in manifest["parts"]] == pytest.approx(own.max(axis=0).tolist(), abs=0.01)
    assert manifest["groups"] == sum(part["groups"] for part in manifest["parts"]) == len(set(users))
    assert result("audit", "out")["splits"][0]["checked"][-1] == {"kind": "shared_groups", "columns": ["user"]}


def test_each_part_gets_a_group_and_an_empty_part_gets_no_row():
    table = tagged_table(LISTS, user=[min(row, 2) for row in range(400)])
    assert sorted(sizes_of(split(table, "--folds", 3, "--group", "user", "--labels", "tags"))) == [1, 1, 398]
    assert sizes_of(split(table, "--ratios", "1:999:999", "--labels", "tags", "--allow-empty")) == [0, 199, 201]


def test_tables_without_several_labels_are_split_with_a_warning():
    for cells, options, warning in [
        ([""] * 20, [], "no row has a label"),
        (["a|b", "c"] * 10, ["--label-sep", ","], "no row has more than one label"),
        ([3, 7] * 10, ["--label-sep", ","], "no row has more than one label"),
    ]:
        words = [*as_text(cells, *options), "--folds", 2]
        assert sizes_of(split(*words)) == [10, 10]
        assert warning in warnings_of("split", *words)


REFUSALS = {
    "--label-sep SEP to cut it into labels at '|'": lambda: as_text(["a|b", "c"]),
    "--stratify": lambda: as_text([0, 1, 2]),
    "no flat list": lambda: as_json_lines([[{"name": "a"}], ["b"]]),
    "no flat lists": lambda: as_arrow("t.parquet", pq.write_table, [[["a"]], [["b"]]], None),
    "lists already": lambda: [*as_json_lines(LISTS), "--label-sep", ","],
    "tags=text": lambda: as_text(["1.2", "3.10"], "--label-sep", "."),
    "holds '-1'": lambda: as_columns(-1, 1),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_cells_that_spell_no_labels_are_refused(message):
    assert message in error("split", *REFUSALS[message](), "--folds", 2, "-o", "out")


@pytest.mark.parametrize(
    "options",
    ["--label-sep ,", "--labels tags --label-sep ''", "--labels tags,row --label-sep ,"]
    + [
        f"--labels tags {other}"
        for other in ["--stratify row", "--bins row=2", "--time row", "--hash row", "--in-order"]
    ],
)
def test_options_that_do_not_go_together(options):
    assert "--label" in error("split", tagged_table(LISTS), "--folds", 2, *shlex.split(options), "-o", "out", status=2)


def test_too_many_labels_for_the_parts_are_refused():
    table = tagged_table([[row, -row] for row in range(6000)])
    assert "30,000,000" in error("split", table, "--folds", 3000, "--labels", "tags", "-o", "out")
