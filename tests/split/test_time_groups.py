import random

import pytest

from everywhere import everywhere
from harness import cleave, error, fresh_name, result, split, write, write_table

VISITS = {"day": [1, 2, 3, 4, 5, 6, 7, 8, "", 9], "user": ["a", "b", "a", "c", "a", "d", "c", "d", "e", "e"]}


def visits(trial):
    """Users come and go, on devices that some of them share."""
    rng = random.Random(trial)
    users = [rng.randrange(120) for _ in range(rng.choice([80, 500]))]
    days = ["" if rng.random() < 0.05 else user // 2 + int(rng.expovariate(0.15)) for user in users]
    devices = ["" if rng.random() < 0.5 else user + rng.choice([0] * 20 + [1]) for user in users]
    return {"day": days, "user": [f"u{user}" if user % 40 else "" for user in users], "device": devices}


def linked(*columns):
    groups = list(range(len(columns[0])))
    for column in columns:
        for row, key in enumerate(column):
            if key != "":
                old, new = groups[row], groups[column.index(key)]
                groups = [new if group == old else group for group in groups]
    return groups


def without_returns(by_time, groups):
    """The definition: the split by time alone, less the rows whose group has a row in an earlier part of it."""
    parts, seen, lost = {}, {}, {}
    for name, rows in by_time.items():
        folder, own = name[: name.rfind("/") + 1], name.split("/")[-1]
        earlier = seen.setdefault(folder, set())
        parts[name] = [row for row in rows if own == "unused" or groups[row] not in earlier]
        lost[name] = len(rows) - len(parts[name])
        if lost[name]:
            lost.setdefault(folder, []).extend(set(rows) - set(parts[name]))
        earlier.update(groups[row] for row in rows)
    for folder in seen.keys() & lost.keys():
        parts[f"{folder}unused"] = sorted(parts.get(f"{folder}unused", []) + lost.pop(folder))
    return parts, lost


CUTS = [
    "--ratios 0.7",
    "--ratios 60,20,20 --gap 3",
    "--cuts 20,24,50 --gap 6",
    "--folds 5",
    "--folds 3 --pairs",
    "--folds 4 --pairs --gap 15",
    "--folds 6 --pairs --window 1",
    "--folds 6 --pairs --window 2 --gap 2",
]


@pytest.mark.parametrize("trial", range(3 * len(CUTS)))
def test_a_group_stays_in_the_first_part_that_has_a_row_of_it(trial):
    columns = visits(trial)
    table, by_time = write_table("t.csv", **columns), f"--time day {CUTS[trial % len(CUTS)]} --allow-empty"
    key, groups = [
        ("--group user", columns["user"]),
        ("--group user,device", list(zip(columns["user"], columns["device"]))),
        ("--linked user,device", linked(columns["user"], columns["device"])),
    ][trial % 3]
    expected, lost = without_returns(split(table, *by_time.split()), groups)
    assert everywhere("split", table, f"{by_time} {key}") == expected

    out = fresh_name()
    manifest = result("split", table, *by_time.split(), *key.split(), "-o", out)
    assert (manifest["method"], manifest["groups"]) == ("time", len(set(groups)))
    for part in manifest["parts"]:
        rows = expected[part["name"]]
        days = [columns["day"][row] for row in rows if columns["day"][row] != ""]
        assert (part.get("first_time"), part.get("last_time")) == (min(days, default=None), max(days, default=None))
        assert part.get("rows_lost", 0) == lost.get(part["name"], 0)
        assert part["groups"] == len({groups[row] for row in rows})
    report = result("audit", out)
    assert report["findings"] == []
    assert {"shared_groups", "time_overlap"} <= {check["kind"] for check in report["splits"][-1]["checked"]}


def test_the_summary_says_what_it_cost():
    words = [write_table("t.csv", **VISITS), "--time", "day", "--cuts", 5, "--group", "user"]
    assert split(*words) == {"train": [0, 1, 2, 3], "test": [5, 7, 9], "unused": [4, 6, 8]}
    summary = cleave("split", *words, "--dry-run").stdout.decode()
    assert "test lost 2 of its 5 rows (40.0%) to unused" in summary


def test_held_rows_do_not_start_a_group():
    write("held.csv", "row\n3\n")
    words = ["--time", "day", "--cuts", 5, "--group", "user", "--holdout", "held.csv", "--on", "row"]
    parts = split(write_table("t.csv", **VISITS), *words)
    assert parts == {"train": [0, 1, 2], "test": [5, 6, 7, 9], "unused": [4, 8], "holdout": [3]}


def test_a_part_in_which_no_group_is_new_is_an_error_that_says_so():
    table = write_table("t.csv", day=range(10), user=["a", "b"] * 5)
    assert "group" in error("split", table, "--time", "day", "--group", "user", "--test", 0.3, "-o", "out")


@pytest.mark.parametrize("other", ["--per user", "--stratify user", "--linked day", "--labels user"])
def test_what_has_no_meaning_is_refused(other):
    words = ["--time", "day", "--group", "user", "--test", 0.3, *other.split()]
    assert other.split()[0] in error("split", write_table("t.csv", **VISITS), *words, "-o", "out", status=2)
