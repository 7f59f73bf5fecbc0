"""The format of a table, and how it is spread over files, changes no row's part."""

import datetime
import random
from pathlib import Path

import pytest

from formats import FORMATS, as_text, kind_of, need_format, read_rows, rows_of_parts, write_rows
from harness import cleave, files_in, fresh_name, result, write

rng = random.Random(5)
ROWS = [
    {
        "row": row,
        "label": rng.choice(["ash", "elm", 'a "b", c', "é\nf", None]),
        "user": rng.choice([None, *range(2**53, 2**53 + 40)]),
        "device": f"d{rng.randrange(900)}",
        "day": datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(90)),
        "score": rng.randrange(400) / 4 + 0.125,
    }
    for row in range(280)
]
METHODS = [
    "split --ratios 70,15,15 --seed 3",
    "split --ratios 0.8 --in-order",
    "split --ratios 0.8 --stratify label --shuffle",
    "split --ratios 0.8 --stratify score --bins score=4",
    "split --folds 3 --group user --pairs",
    "split --ratios 0.7 --linked user,device",
    "split --ratios 0.7 --group user --stratify label",
    "split --ratios 0.7 --hash label,user,day,score",
    "split --ratios 0.7 --time day --gap 3d",
    "split --last 1 --time day --per user",
    "split --test 30 --repeats 2 --holdout held.csv --on user",
    "partition --rows 100",
    "partition --hash device --parts 3",
    "partition --by label --keep-key",
    "partition --range score --parts 3",
]


def parts(method, *words, **options):
    write("held.csv", f"user\n{2**53 + 1}\n")
    out = fresh_name()
    cleave(*method.split(), *words, "-o", out, **options)
    return {name: as_text(rows) for name, rows in rows_of_parts(out).items()}


def seven_files(kind):
    for number in range(7):
        write_rows(f"seven/{number}.{kind}", ROWS[40 * number : 40 * number + 40])
    return "seven"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "avro", "csv.gz"])
def test_a_file_a_pipe_and_seven_files(method, kind):
    expected = parts(method, write_rows("reference.csv", ROWS))
    path = write_rows(f"t.{kind}", ROWS)
    assert parts(method, path, "--chunk-size", 700) == expected
    assert parts(method, "-", input=path.read_bytes()) == expected
    assert parts(method, seven_files(kind)) == expected


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "arrow", "avro", "csv.gz"])
def test_on_two_nodes(kind, cluster):
    reference, path, folder = write_rows("reference.csv", ROWS), write_rows(f"t.{kind}", ROWS), seven_files(kind)
    assert parts(METHODS[2], folder, "--local-nodes", 2) == parts(METHODS[2], reference)
    cluster.start(2)
    for method in METHODS:
        expected = parts(method, reference)
        assert parts(method, folder, *cluster.option) == expected, method
        assert parts(method, "-", "--chunk-size", 700, *cluster.option, input=path.read_bytes()) == expected, method


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_from_any_format_to_any_other(source, target):
    need_format(target)
    path = write_rows(f"t.{source}", ROWS)
    cleave("convert", path, "-o", f"u.{target}")
    assert as_text(read_rows(f"u.{target}")) == as_text(ROWS)
    write(f"v.{target}", cleave("convert", path, "--to", target, "-o", "-", "--chunk-size", 900).stdout)
    assert as_text(read_rows(f"v.{target}")) == as_text(ROWS)
    assert parts(METHODS[2], path, "--to", target) == parts(METHODS[2], write_rows("reference.csv", ROWS))


@pytest.mark.parametrize("kind", FORMATS)
def test_tag_and_columns(kind):
    path = write_rows(f"t.{kind}", ROWS)
    method = "split --ratios 0.8 --stratify label"
    plain = parts(method, path)
    tagged = sorted(([*row, ("in", name)] for name in plain for row in plain[name]), key=lambda row: int(row[0][1]))
    assert parts(method, path, "--tag", "in") == {"tagged": tagged}
    narrow = {name: [[row[4], row[0]] for row in rows] for name, rows in plain.items()}
    assert parts(method, path, "--columns", "day,row") == narrow
    both = parts(method, path, "--columns", "day,row", "--tag", "in")
    assert both == {"tagged": [[row[4], row[0], row[-1]] for row in tagged]}


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("more", [[], ["--shuffle"]])
def test_shards_by_count(kind, more):
    path = write_rows(f"t.{kind}", ROWS)
    options = ["--ratios", "0.75", "--chunk-size", 1500, *more]
    train, test = result("split", path, *options, "--rows-per-file", 70, "-o", "out")["parts"]
    assert [shard["file"] for shard in train["shards"]] == [f"train/part-{number}.{kind}" for number in range(3)]
    assert [len(read_rows(f"out/{shard['file']}")) for shard in train["shards"] + test["shards"]] == [70] * 4
    assert {name: as_text(rows) for name, rows in rows_of_parts("out").items()} == parts("split", path, *options)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_shard_for_each_input(kind):
    cleave("split", seven_files(kind), "--ratios", "0.5", "--per-file", "-o", "out")
    assert {name: as_text(rows) for name, rows in rows_of_parts("out").items()} == parts("split --ratios 0.5", "seven")
    for number in range(7):
        rows = [int(row["row"]) for name in ("train", "test") for row in read_rows(f"out/{name}/{number}.{kind}")]
        assert sorted(rows) == list(range(40 * number, 40 * number + 40))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("more", [[], ["--shuffle"], ["--rows-per-file", 50]])
def test_an_empty_part_is_a_valid_file(kind, more):
    path = write_rows(f"t.{kind}", ROWS)
    cleave("split", path, "--sizes", "rest,0", "--allow-empty", *more, "-o", "out")
    assert rows_of_parts("out")["test"] == []
    cleave("audit", "out")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("method", [METHODS[6] + " --rows-per-file 50", METHODS[8], "partition --by label"])
def test_the_audit_passes_parts_and_notices_a_change(kind, method):
    cleave(*method.split(), write_rows(f"t.{kind}", ROWS), "-o", "out")
    assert result("audit", "out")["findings"] == []
    file = min(name for name in files_in("out") if kind_of(name)[0] != "json")
    write_rows(Path("out", file), read_rows(Path("out", file))[1:])
    assert file.encode() in cleave("audit", "out", status=3).stdout


@pytest.mark.parametrize("kind", FORMATS)
def test_the_audit_finds_rows_that_two_formats_share(kind):
    train, test = write_rows("train.csv", ROWS[:200]), write_rows(f"test.{kind}", ROWS[193:])
    (found,) = result("audit", train, test, status=3)["findings"]
    assert (found["kind"], found["count"]) == ("shared_rows", 7)
