"""The options that go with any method."""

import random
from pathlib import Path

import pytest

import model
from everywhere import everywhere, rows_by_part
from harness import cleave, divide_frame, error, files_in, read_csv, result, split, write, write_table

TIMELESS = [
    "",
    "--in-order",
    "--stratify label",
    "--bins t=4",
    "--group user",
    "--linked user,device",
    "--group user --stratify label",
    "--hash user",
]
METHODS = [*TIMELESS, "--time t --gap 2", "--time t --per user"]
ROWS = 240


def events(name="t.csv", rows=range(ROWS)):
    rng = random.Random(0)
    columns = {
        "user": [f"u{rng.randrange(40)}" for _ in range(ROWS)],
        "device": [rng.randrange(3000) for _ in range(ROWS)],
        "label": [rng.choice(["a", "a", 'b,"\n']) for _ in range(ROWS)],
        "t": [rng.randrange(100) for _ in range(ROWS)],
    }
    return write_table(name, **{column: [cells[row] for row in rows] for column, cells in columns.items()})


@pytest.mark.parametrize("method", TIMELESS)
def test_each_pair_tests_on_one_fold(method):
    expected = {}
    for fold, rows in split(events(), "--folds", 3, *method.split()).items():
        expected |= {f"{fold}/train": sorted(set(range(ROWS)) - set(rows)), f"{fold}/test": rows}
    assert everywhere("split", "t.csv", f"--folds 3 --pairs {method}") == expected


@pytest.mark.parametrize("method", METHODS)
def test_repeats_count_the_seed_up(method):
    expected = {
        f"repeat-{repeat}/{name}": rows
        for repeat, seed in enumerate([2**64 - 2, 2**64 - 1, 0])
        for name, rows in split(events(), "--test", 0.3, "--seed", seed, *method.split()).items()
    }
    assert everywhere("split", "t.csv", f"--test 0.3 --repeats 3 --seed {2**64 - 2} {method}") == expected


@pytest.mark.parametrize("method", [*METHODS, "--pairs", "--pairs --time t"])
def test_a_shuffle_moves_no_row_to_another_part(method):
    options = f"--folds 3 --seed 5 {method}"
    place = model.places(ROWS, 5, model.SHUFFLE)
    expected = {name: sorted(rows, key=place.__getitem__) for name, rows in split(events(), *options.split()).items()}
    assert split("t.csv", *options.split(), "--shuffle", "--chunk-size", 300) == expected
    assert divide_frame("split", "t.csv", f"{options} --shuffle", "--chunk-size", 500) == expected


@pytest.mark.parametrize("method", [*METHODS, "--pairs", "--pairs --time t --window 1"])
def test_the_others_are_split_as_if_the_holdout_were_not_there(method):
    keys = {f"u{user}" for user in range(0, 60, 3)}
    write("held.csv", "why;user\n" + "".join(f"x;{key}\n" for key in sorted(keys) * 2))
    sides = rows_by_part(cells[1] in keys for cells in read_csv(events())[1:])
    options = f"--folds 3 --seed 9 {method}"
    others = split(events("others.csv", sides[False]), *options.split())
    expected = {name: [sides[False][row] for row in rows] for name, rows in others.items()} | {"holdout": sides[True]}
    assert everywhere("split", "t.csv", f"{options} --holdout held.csv --on user") == expected


@pytest.mark.parametrize(
    ("held", "on", "rows"),
    [
        ("id\n7\n9\n", "id", [0, 2]),
        ("7\n9\n", "id", [0, 2]),
        ("id\n7.0\n8.5\n", "id", [0]),
        ("id\n7\nunknown\n", "id", [0]),
        ("ann\nBOB\n", "who", [0, 3]),
        ("code\n7\n", "code", [1]),
        ("code\n007\n", "code", [0]),
        ("code\n1e3\n7\n", "code", [1, 2]),
        ("who,id\nann,10\nbob,7\n", "id,who", [3]),
    ],
)
def test_held_keys_are_values(held, on, rows):
    table = write_table("t.csv", id=[7, 8, 9, 10], who=["ann", "bob", "cy", "ann"], code=["007", "7", "1e3", "b"])
    assert split(table, "--test", 1, "--holdout", write("held.csv", held), "--on", on)["holdout"] == rows


def test_a_holdout_that_cannot_work():
    words = ["split", events(), "--test", 0.2, "--on", "user", "-o", "out", "--holdout"]
    assert "absent.csv" in error(*words, "absent.csv")
    assert "held.csv" in error(*words, write("held.csv", "a,b\nx,1\n"))
    assert "--on" in error(*words, write("held.csv", "user\nnobody\n"))
    assert result(*words, "held.csv", "--allow-empty")["parts"][-1]["rows"] == 0


@pytest.mark.parametrize("method", [*METHODS, "--holdout held.csv --on user --names a,b,c"])
def test_a_tag_names_each_rows_part(method):
    write("held.csv", "user\nu1\n")
    options = ["--ratios", "2:1:1", *method.split()]
    part_of = {row: name for name, rows in split(events(), *options).items() for row in rows}
    header, *rows = read_csv("t.csv")
    expected = [[*header, "part"]] + [[*cells, part_of[row]] for row, cells in enumerate(rows)]
    cleave("split", "t.csv", *options, "--tag", "part", "-o", "out", "--chunk-size", 200)
    assert sorted(files_in("out")) == ["_manifest.json", "tagged.csv"]
    assert read_csv("out/tagged.csv") == expected
    cleave("shell", "-c", f"load t t.csv; split t {' '.join(options)} --tag part; save t.tagged saved.csv")
    assert read_csv("saved.csv") == expected


def test_a_tag_keeps_the_bytes_of_the_cells():
    table = write("t.csv", 'a;b\r\n"x";1,50\r\n y ;""')
    cleave("split", table, "--test", 1, "--in-order", "--names", "a;b,c", "--tag", "my part", "-o", "out")
    assert Path("out/tagged.csv").read_bytes() == b'a;b;my part\r\n"x";1,50;"a;b"\r\n y ;"";c\r\n'
    assert "'b'" in error("split", table, "--test", 1, "--tag", "b", "-o", "other")


@pytest.mark.parametrize("method", METHODS)
def test_only_dry_run_and_several_files_change_no_row(method):
    words = ["--test", 0.3, *method.split()]
    whole = result("split", events(), *words, "-o", "all")
    dry = result("split", "t.csv", *words, "-o", "dry", "--dry-run")
    assert [part["rows"] for part in dry["parts"]] == [part["rows"] for part in whole["parts"]]
    assert not Path("dry").exists()
    test = Path("all/test.csv").read_bytes()
    assert cleave("split", "-", *words, "--only", "test", "-o", "-", input=Path("t.csv").read_bytes()).stdout == test
    cleave("partition", "t.csv", "--rows", 70, "-o", "pieces")
    cleave("split", "pieces", *words, "--only", "test", "-o", "one")
    assert {name: text for name, text in files_in("one").items() if name != "_manifest.json"} == {"test.csv": test}


@pytest.mark.parametrize(
    "options",
    [
        "--test 0.2 --group a --hash a",
        "--test 0.2 --group a --linked a",
        "--test 0.2 --group a --time t --per a",
        "--test 0.2 --group a --in-order",
        "--test 0.2 --hash a --stratify b",
        "--test 0.2 --time t --stratify b",
        "--test 0.2 --time t --bins b=2",
        "--test 0.2 --bins b",
        "--test 0.2 --bins b=0",
        "--hash a --test 10",
        "--hash a --sizes rest,10",
        "--test 0.2 --gap 1d",
        "--test 0.2 --per a",
        "--cuts 5",
        "--time t --cuts 5 --test 0.2",
        "--time t --cuts 5,5",
        "--time t --cuts soon",
        "--time t --per a --cuts 5",
        "--time t --last 1",
        "--time t --per a --last 0",
        "--time t --per a --test 10",
        "--time t --test 0.2 --gap 7y",
        "--time t --test 0.2 --gap -1d",
        "--time t --test 0.2 --names a,unused",
        "--time t --folds 3 --window 2",
        "--folds 3 --pairs --window 2",
        "--test 0.2 --pairs",
        "--test 0.2 --repeats 0",
        "--folds 1000 --pairs --repeats 51",
        "--test 0.2 --holdout h.csv",
        "--test 0.2 --on a",
        "--folds 3 --pairs --tag part",
        "--folds 3 --shuffle --tag part",
    ],
)
def test_options_that_do_not_combine_are_told_without_reading(options):
    assert "absent" not in error("split", "absent.csv", *options.split(), "-o", "out", status=2)


@pytest.mark.parametrize("option", ["--group", "--linked", "--hash", "--time", "--stratify", "--time t --per"])
def test_an_unknown_column_suggests_the_nearest(option):
    assert "'device'" in error("split", events(), "--test", 0.2, *option.split(), "devise", "-o", "out")


@pytest.mark.parametrize("method", METHODS)
def test_a_table_without_rows(method):
    words = [events(rows=[]), "--test", 0.2, *method.split()]
    assert "empty" in error("split", *words, "-o", "out")
    assert split(*words, "--allow-empty") == {"train": [], "test": []}
