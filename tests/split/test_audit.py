import json
import random
from collections import Counter
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, result, shell, write, write_table


def findings(*words):
    """What an audit that finds something finds, by kind."""
    return {finding["kind"]: finding for finding in result("audit", *words, status=3)["findings"]}


def counts(*words):
    return {kind: (finding["count"], finding["rows"]) for kind, finding in findings(*words).items()}


def csv_of(name, header, rows):
    return write(name, "\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))


def test_planted_leaks_among_a_million_rows():
    def rows(numbers):
        return "id,user,t\n" + "".join(f"{i},u{i // 10},{i}\n" for i in numbers)

    write("train.csv", rows(range(800_000)))
    test = rows(range(800_000, 1_000_000))
    words = ["train.csv", write("test.csv", test), "--group", "user", "--time", "t"]
    assert result("audit", *words)["findings"] == []

    write("test.csv", test + "123456,u12345,123456\n")
    (found,) = findings("train.csv", "test.csv").values()
    assert (found["kind"], found["count"], found["rows"]) == ("shared_rows", 1, 2)
    values = {"id": 123456, "user": "u12345", "t": 123456}
    assert found["examples"] == [{"values": values, "parts": ["train.csv", "test.csv"]}]

    write("test.csv", test + "-1,u777,900000\n-2,new,799999\n")
    found = findings(*words)
    assert {kind: (each["count"], each["rows"]) for kind, each in found.items()} == {
        "shared_groups": (1, 11),
        "time_overlap": (1, 2),
    }
    assert found["shared_groups"]["examples"][0]["values"] == {"user": "u777"}
    assert found["time_overlap"]["examples"] == [{"from": 799999, "to": 799999, "parts": ["train.csv", "test.csv"]}]


def shared(parts, key):
    """How many keys stand in several parts, and in how many rows."""
    homes = Counter(value for rows in parts for value in {key(row) for row in rows})
    rows = [key(row) for rows in parts for row in rows if homes[key(row)] > 1 and key(row) != ""]
    return len(set(rows)), len(rows)


@pytest.mark.parametrize("trial", range(20))
def test_counts_follow_the_model(trial):
    rng = random.Random(trial)
    parts = [
        [
            (rng.choice(["", f"u{rng.randrange(60)}"]), rng.randrange(9), rng.randrange(20) + 15 * part)
            for _ in range(99)
        ]
        for part in range(rng.choice([2, 3, 5]))
    ]
    files = [csv_of(f"p{part}.csv", "user,kind,t", rows) for part, rows in enumerate(parts)]
    words = [*files, "--group", "user,kind", "--linked", "user", "--time", "t", "--per", "user"]
    late = {
        user
        for part, rows in enumerate(parts)
        for user, _, time in rows
        if any(other == user and then > time for earlier in parts[:part] for other, _, then in earlier)
    }
    expected = {
        ("shared_rows",): shared(parts, tuple),
        ("shared_groups", "user", "kind"): shared(parts, lambda row: row[:2]),
        ("shared_groups", "user"): shared(parts, lambda row: row[0]),
        ("time_order", "user"): (len(late), sum(row[0] in late for rows in parts for row in rows)),
    }
    report = result("audit", *words, status=3)
    found = {(each["kind"], *each.get("columns", [])): (each["count"], each["rows"]) for each in report["findings"]}
    assert found == {check: numbers for check, numbers in expected.items() if numbers[0]}
    running = ["--local-nodes", 3] if trial < 2 else ["--threads", rng.choice([1, 7])]
    assert result("audit", *words, *running, "--chunk-size", 64, status=3) == report


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("a,b\n1,x\n2,y\n", 'b;a\r\n"x";1\r\nz;3\r\n', 1),
        ("a,b\n1,x\n0,y\n", "a,b\n1.0,x\n-0.0,y\n2.5,y\n", 2),
        ("a,b\n1,x\n", "a,b\n1,x\nnone,x\n", 1),
        ("a,b\n1e3,x\n", "a,b\n1e3,x\nnone,x\n", 1),
        ("a,b\nTrue,x\n", "a,b\nTrue,x\nmaybe,x\n", 1),
        ("a,b\n01/02/2024,x\n25/02/2024,x\n", "a,b\n01/02/2024,x\n", 1),
        ("a,label\n1,x\n2,y\n", "a\n1\n3\n", 1),
        ("a,b\n1,\n", "a,b\n1,\n2,x\n", 1),
        ("a,b\n1,\n", "a,b\n1,\n2,2024-01-01\n", 1),
        ("a,b\n1,x\n1,x\n", "a,b\n1,X\n", 0),
        ("a,b\na b,c\n", "a,b\na,b c\n", 0),
        ("a,b\n1,2\n", "a,b\n2,1\n", 0),
        ("a,b\n1,\n2,x\n", 'a,b\n1,""\n3,x\n', 0),
        ("a,b\n7,x\n", "a,b\n007,x\n", 0),
        ("a\n9007199254740993\n", "a\n9007199254740992\n0.5\n", 0),
        ("a,b\n-9223372036854775808,1\n", "a,b\n,1\n", 0),
        ("a,b\n", "a,b\n1,x\n", 0),
    ],
)
def test_rows_are_compared_as_values(first, second, count):
    files = [write("a.csv", first), write("b.csv", second)]
    for order in files, files[::-1]:
        report = result("audit", *order, status=3 if count else 0)
        assert [finding["count"] for finding in report["findings"]] == [count] * bool(count)


@pytest.mark.parametrize(("first", "second"), [("0.0", "-0.0"), ("", "NaN"), ("1e3", "1000")])
@pytest.mark.parametrize("threads", [1, 7])
def test_one_shared_group_is_found_however_it_is_spelled(first, second, threads):
    files = [
        csv_of(name, "row,user", [(f"{name}{row}", key if row == 150 else start + row % 20) for row in range(300)])
        for name, key, start in [("a.csv", first, 0.5), ("b.csv", second, 20.5)]
    ]
    assert counts(*files, "--group", "user", "--threads", threads, "--chunk-size", 500) == {"shared_groups": (1, 2)}


def test_time_ranges():
    early, inside, late = (
        csv_of(f"{t[0]}.csv", "t,x", [(each, t[0]) for each in t]) for t in ([1, 9, ""], [4, 5], [10])
    )
    assert result("audit", early, late, "--time", "t")["findings"] == []
    assert counts(early, inside, late, "--time", "t") == {"time_overlap": (1, 2)}
    parts = result("audit", early, late, "--time", "t")["splits"][0]["parts"]
    assert [(part["first_time"], part["last_time"]) for part in parts] == [(1, 9), (10, 10)]


MADE = [
    "split --test 0.2",
    "split --folds 3 --in-order --shuffle",
    "split --test 0.2 --stratify label --bins t=3",
    "split --folds 3 --group user,label",
    "split --folds 3 --linked user,device --stratify label",
    "split --folds 3 --hash user",
    "split --folds 3 --hash code",
    "split --folds 3 --group code",
    "split --folds 3 --hash number",
    "split --ratios 2:1:1 --time t --gap 3",
    "split --time t --cuts 50,500 --allow-empty",
    "split --time t --per user --last 1,1",
    "split --folds 3 --pairs --group user --repeats 2",
    "split --folds 3 --pairs --time t --window 1 --gap 2",
    "split --folds 3 --pairs --time t --per user",
    "split --folds 3 --pairs --group label --holdout held.csv --on user",
    "split --test 0.2 --time t --holdout held.csv --on user --repeats 2",
    "split --test 0.2 --time t --gap 2 --tag part",
    "split --folds 2 --group user --tag part --names 1,01 --repeats 2",
    "split --test 0.2 --group user --only test",
    "split --test 0.2 --group user --rows-per-file 50",
    "split --test 0.2 --group user --columns label,t",
    "partition --rows 90",
    "partition --parts 4 --hash user",
    "partition --by label,code",
    "partition --parts 4 --range user",
    "partition --parts 9 --range t --max-width 1",
]


@pytest.mark.parametrize("command", MADE)
def test_nothing_is_found_in_what_cleave_made(command):
    rng = random.Random(0)
    rows = [
        (
            rng.choice(["", "NA", *(f"u{i}" for i in range(50))]),
            rng.choice(["", rng.randrange(5000)]),
            rng.choice("abcd"),
            rng.choice(["", *range(100)]),
            # Text in the whole table, though a part may see only numbers.
            rng.choice(["1", "1.0", "1e0", "2", "x"]),
            # One number, which --hash takes by its spelling.
            rng.choice(["1000", "1e3", "1E3", "10e2", "5", "NA", ""]),
        )
        for _ in range(300)
    ]
    table = csv_of("t.csv", "user,device,label,t,code,number", rows + rows[:40])
    write("held.csv", "user\nu1\nu2\n")
    cleave(*command.split(), table, "-o", "out")
    assert result("audit", "out")["findings"] == []


def test_identical_rows_of_the_input_are_only_reported():
    cleave("split", csv_of("t.csv", "a,b", [(1, "x"), (2, "y"), (1, "x")]), "--test", 1, "--in-order", "-o", "out")
    (remark,) = result("audit", "out")["splits"][0]["remarks"]
    assert (remark["kind"], remark["count"], remark["rows"]) == ("shared_rows", 1, 2)
    assert counts("out/train.csv", "out/test.csv") == {"shared_rows": (1, 2)}


def test_missing_and_altered_parts():
    cleave("split", FLOWERS, "--folds", 3, "-o", "out")
    assert result("audit", "out")["files"] == 3
    Path("out/fold-0.csv").unlink()
    write("out/fold-2.csv", Path("out/fold-2.csv").read_text().replace("plot-1", "plot-9", 1))
    assert {kind: finding["examples"] for kind, finding in findings("out").items()} == {
        "missing_files": [{"file": "fold-0.csv"}],
        "altered_files": [{"file": "fold-2.csv"}],
    }
    write("out/fold-2.csv", b'\0"no table')
    assert set(findings("out")) == {"missing_files", "altered_files"}


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        ("--group plot", "shared_groups"),
        ("--linked plot", "shared_groups"),
        ("--hash plot", "shared_groups"),
        ("--time picked", "time_overlap"),
    ],
)
def test_the_manifest_chooses_the_checks_pair_by_pair(method, kind):
    cleave("split", FLOWERS, "--folds", 3, "--pairs", *method.split(), "-o", "out")
    leaked = Path("out/fold-1/train.csv").read_text().splitlines()[1]
    with open("out/fold-1/test.csv", "a") as file:
        print(f"999{leaked}", file=file)
    found = findings("out")
    assert (set(found), found[kind]["split"], found[kind]["count"]) == ({"altered_files", kind}, "fold-1", 1)


def test_checks_can_be_added_and_the_manifest_can_lie_elsewhere():
    cleave("split", FLOWERS, "--test", 0.2, "-o", "out", "--manifest", "kept.json")
    assert result("audit", "out", "--manifest", "kept.json")["files"] == 2
    assert counts("out", "--manifest", "kept.json", "--group", "species") == {"shared_groups": (3, 150)}


def test_a_folder_without_a_manifest_and_frames():
    for name, times in {"test.csv": [9], "train/a.csv": [1, 2], "train/b.csv": [2, 3], "valid.csv": [5]}.items():
        csv_of(f"data/{name}", "t", zip(times))
    parts = result("audit", "data", "--time", "t")["splits"][0]["parts"]
    assert [(part["name"], part["rows"]) for part in parts] == [
        ("data/train", 4),
        ("data/valid.csv", 1),
        ("data/test.csv", 1),
    ]
    report = shell(f"load t {FLOWERS}; split t --test 0.2 --group plot; audit t.train t.test --group plot")[-1]
    assert report["findings"] == []
    assert [check["kind"] for check in report["splits"][0]["checked"]] == ["shared_rows", "shared_groups"]


def test_label_mix_and_drift():
    train = csv_of("train.csv", "label,same,shifted", [("aaab"[i % 4], i % 10, i) for i in range(100)])
    test = csv_of("test.csv", "label,same,shifted", [("ac"[i % 2], i % 10, i + 1000) for i in range(20)])
    (split,) = result("audit", train, test, "--stratify", "label")["splits"]
    mix = [(dict(zip(split["labels"], part["label_rows"])), part["lacks"]) for part in split["parts"]]
    assert mix == [({"a": 75, "b": 25, "c": 0}, ["c"]), ({"a": 10, "b": 0, "c": 10}, ["b"])]
    assert [(each["column"], each["distance"]) for each in split["drift"]][:2] == [("shifted", 1), ("label", 0.5)]


def test_the_report_shows_what_leaks():
    train = write_table("train.csv", user=["ann", "b\x1b[31mob"], day=["2024-01-01", "2024-03-01"])
    test = write_table("test.csv", user=["b\x1b[31mob", "cy"], day=["2024-02-01", "2024-04-01"])
    text = cleave("audit", train, test, "--group", "user", "--time", "day", "--stratify", "user", status=3).stdout
    assert b"\x1b" not in text
    assert [line[0] for line in text.decode().splitlines() if line.startswith(("✓", "✗"))] == ["✓", "✗", "✗"]


def test_time_bars_share_a_column_only_if_the_times_overlap():
    cleave("split", FLOWERS, "--time", "picked", "--cuts", "2025-06-01", "-o", "out")
    bars = [line for line in cleave("audit", "out").stdout.decode().splitlines() if "█" in line]
    assert bars[0].rindex("█") < bars[1].index("█")


def test_bad_input():
    cleave("split", FLOWERS, "--test", 0.2, "-o", "out")
    assert "two or more" in error("audit", "out/train.csv", status=2)
    assert "--time" in error("audit", "out", "--per", "plot", status=2)
    assert "absent" in error("audit", "absent")
    assert "absent.csv" in error("audit", "out/train.csv", "absent.csv")
    assert "'plot'" in error("audit", "out", "--group", "plod")
    assert "'species'" in error("audit", "out", "--time", "species")
    assert "no column in common" in error("audit", "out/train.csv", write("other.csv", "x\n1\n"))
    manifest = json.loads(Path("out/_manifest.json").read_text())
    for text, advice in [
        ("{", "damaged"),
        ("[]", "damaged"),
        (json.dumps(manifest | {"format_version": 2}), "upgrade"),
    ]:
        write("out/_manifest.json", text)
        assert advice in error("audit", "out")


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("train.csv", "test.csv"),
        ("X_train.csv", "X_val.csv"),
        ("dev/a.csv", "testSet/a.csv"),
        ("train_test_split/training.csv", "train_test_split/test.csv"),
    ],
)
def test_parts_whose_names_give_an_order_must_keep_it(earlier, later):
    csv_of(earlier, "id,day", [(1, "2024-03-01"), (2, "2024-03-02")])
    csv_of(later, "id,day", [(3, "2024-01-01"), (4, "2024-01-02"), (5, "2024-01-02")])
    for parts in [(earlier, later), (later, earlier)]:
        (finding,) = findings(*parts, "--time", "day").values()
        assert (finding["kind"], finding["count"], finding["rows"]) == ("time_order", 1, 5)
        assert finding["examples"] == [{"from": "2024-03-01", "to": "2024-03-02", "parts": [earlier, later]}]
    csv_of(later, "id,day", [(3, "2024-04-01")])
    checked = result("audit", later, earlier, "--time", "day")["splits"][0]["checked"]
    assert [check["kind"] for check in checked] == ["shared_rows", "time_overlap", "time_order"]


def test_names_that_give_no_order_leave_it_unchecked():
    parts = [csv_of("constraint.csv", "t", [[9]]), csv_of("latest.csv", "t", [[1]])]
    assert {"kind": "time_order", "option": None} in result("audit", *parts, "--time", "t")["splits"][0]["unchecked"]


def test_the_manifest_of_a_split_by_time_gives_the_order():
    cleave("split", FLOWERS, "--time", "picked", "--ratios", "1:1:1", "--names", "c,b,a", "-o", "out")
    assert result("audit", "out")["findings"] == []
    Path("out/a.csv").rename("swapped")
    Path("out/b.csv").rename("out/a.csv")
    Path("swapped").rename("out/b.csv")
    assert findings("out")["time_order"]["examples"][0]["parts"] == ["b", "a"]


def test_each_key_is_checked_in_the_order_of_the_names():
    parts = [csv_of("test.csv", "user,t", [("a", 1), ("b", 9)]), csv_of("train.csv", "user,t", [("a", 2), ("b", 3)])]
    (example,) = findings(*parts, "--time", "t", "--per", "user")["time_order"]["examples"]
    assert example["values"] == {"user": "a"}


def test_a_clean_audit_says_what_it_did_not_check():
    cleave("split", FLOWERS, "--test", 0.2, "--group", "plot", "-o", "out")
    unchecked = cleave("audit", "out").stdout.decode().partition("Not checked:")[2]
    assert ["--group" in unchecked, "--linked COLS" in unchecked, "--time COL" in unchecked] == [False, True, True]
    loose = result("audit", "out/train.csv", "out/test.csv")["splits"][0]["unchecked"]
    assert {"group", "linked", "time"} <= {check["option"] for check in loose}


@pytest.mark.parametrize("damage", ['id,x\n7,"open\n', "id,x\n7,a\n8,b,c\n", b"\x1f\x8b\x08 cut off", ""])
def test_a_damaged_file_is_a_finding_and_the_others_are_checked(damage):
    csv_of("data/train/a.csv", "id,x", [(1, "a"), (2, "b")])
    csv_of("data/test.csv", "id,x", [(2, "b"), (3, "c")])
    damaged = ["data/train/b.csv", "data/valid.csv"] if damage else ["data/valid.csv"]
    for name in damaged:
        write(name, damage)
    for parts in [["data"], ["data/train", "data/valid.csv", "data/test.csv"]]:
        found = findings(*parts)
        assert [example["file"] for example in found["damaged_files"]["examples"]] == damaged
        assert found["shared_rows"]["examples"][0]["values"] == {"id": 2, "x": "b"}


@pytest.mark.parametrize("damage", ['"open\n', "other,columns\n1,2\n"])
def test_a_damaged_part_of_a_manifest_does_not_hide_a_leak(damage):
    cleave("split", FLOWERS, "--folds", 3, "-o", "out")
    write("out/fold-1.csv", damage)
    found = findings("out", "--group", "species")
    assert found["altered_files"]["examples"] == [{"file": "fold-1.csv"}]
    assert (found["shared_groups"]["count"], found["shared_groups"]["rows"]) == (3, 100)


def test_groups_that_differ_in_spelling_do_not_hide_rows_that_do():
    train = csv_of("train.csv", "user,text", [("Ann", "Hello"), ("Bob", "Bye")])
    test = csv_of("test.csv", "user,text", [("ann", "hello"), ("Cy", "Hi")])
    report = result("audit", train, test, "--group", "user")
    assert [remark["kind"] for remark in report["splits"][0]["remarks"]] == ["normalized_rows"]
