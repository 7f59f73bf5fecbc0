"""Folders, patterns and Hive folders as one table."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from formats import FORMATS, PACK, as_text, need_format, read_rows, rows_of_parts, write_rows
from harness import CLEAVE, cleave, error, files_in, loaded, read_csv, result, shared, write

HALVES = ["--ratios", "0.5", "--in-order", "-o", "out"]


def inputs(*words):
    return [entry["file"] for entry in result("partition", *words, "--parts", 2, "--dry-run")["inputs"]]


def test_which_files_are_read_and_in_what_order():
    data = ["B.csv", "a.csv", "a/10.csv", "a/9.csv", "a/deep/x[1].csv"]
    for name in data:
        write(f"in/{name}", "x,y\n1,2\n")
    for name in ["_SUCCESS", ".a.csv.crc", "_temporary/t.csv", ".git/config", "README.md", "LICENSE"]:
        write(f"in/{name}", "no table")
    assert inputs("in") == inputs("in/") == inputs("in/**/*.csv") == inputs(Path("in").absolute()) == data
    assert "left out in/README.md" in cleave("describe", "in").stderr
    assert inputs("in/*.csv") == data[:2]
    assert inputs("in/[aB]*") == data
    assert inputs("in/a.csv", "in/B.csv", "in/a/deep/x[1].csv") == ["a.csv", "B.csv", "a/deep/x[1].csv"]
    assert "no file matches in/*.tsv" in error("describe", "in/*.tsv")
    os.mkdir("empty")
    assert "no data file in empty" in error("describe", "empty")


def test_a_link_that_leads_in_a_circle():
    write("in/a.csv", "x,y\n1,2\n")
    os.symlink(".", "in/again")
    done = subprocess.run([CLEAVE, "convert", "in", "--to", "csv", "-o", "-"], capture_output=True, text=True)
    assert done.stdout == "x,y\n1,2\n" if done.returncode == 0 else "in/again" in done.stderr and len(done.stderr) < 200


def test_files_that_differ_in_everything_but_their_columns():
    write("in/0.csv", "")
    write("in/1.csv", "id;name;price\r\n1;ash;1,5\r\n")
    write("in/2.csv", "2;elm;2,50\r\n")
    write("in/3.csv", 'price;ID;name\n3;3;"o;k"\n')
    write("in/4.csv", "id;name;price\r\n")
    write("in/5.csv.gz", PACK["gz"]("\ufeffid,name,price\n4,a;b,4\n".encode()))
    rows = [[1, "ash", 1.5], [2, "elm", 2.5], [3, "o;k", 3], [4, "a;b", 4]]
    assert loaded("in") == ({"id": "int", "name": "text", "price": "float"}, rows)
    assert [entry["rows"] for entry in result("split", "in", *HALVES)["inputs"]] == [0, 1, 1, 1, 0, 1]
    assert Path("out/train.csv").read_bytes() == b"id;name;price\r\n1;ash;1,5\r\n2;elm;2,50\r\n"
    assert loaded("out/test.csv")[1] == rows[2:]


def test_decimal_marks_of_two_dialects():
    write("in/1.csv", "id,price\n1,1.5\n")
    write("in/2.csv", "id;price\n2;2,5\n")
    cleave("split", "in", *HALVES)
    assert read_csv("out/test.csv") == [["id", "price"], ["2", "2,5"]]


def test_text_files_without_a_header_lose_no_row():
    write("in/1.csv", "name,kind\nash,tree\n")
    write("in/2.csv", "rose,shrub\nelm,tree\n")
    assert loaded("in")[1] == [["ash", "tree"], ["rose", "shrub"], ["elm", "tree"]]


@pytest.mark.parametrize("kind", FORMATS)
def test_columns_are_matched_by_name(kind):
    write_rows(f"in/1.{kind}", [{"a": 1, "b": "x"}])
    write_rows(f"in/2.{kind}", [{"b": "y", "a": 2}])
    write(f"in/3.{kind}", "")
    assert loaded("in") == ({"a": "int", "b": "text"}, [[1, "x"], [2, "y"]])
    cleave("split", "in", *HALVES)
    assert [dict(row) for row in as_text(rows_of_parts("out")["test"])] == [{"a": "2", "b": "y"}]
    write_rows(f"in/3.{kind}", [{"c": 0, "a": 3}])
    if not kind.startswith("jsonl"):
        assert f"in/3.{kind} has no column 'b'" in error("split", "in", *HALVES, "--force")
    assert loaded("in", "--columns", "a")[1] == [[1], [2], [3]]


def test_errors_name_the_file_and_its_own_line():
    write("in/1.csv", "a,b\n1,2\n")
    write("in/2.csv", "a,b\n1,2\n3,4\n5\n")
    assert "in/2.csv, line 4" in error("split", "in", *HALVES)
    write("in/2.csv", "a,b,c\n1,2,3\n")
    assert "in/1.csv has no column 'c', which in/2.csv has" in error("split", "in", *HALVES)
    write("in/2.csv", "")
    write("in/3.jsonl", '{"a":1,"b":2}\n')
    assert "one table has one format" in error("split", "in", *HALVES)


def test_a_real_folder():
    folder = shared("tables/parse_folder_test")
    expected = read_csv(shared("tables/prostate.csv"))
    for row in expected[1:]:
        row[3] = f"R{int(row[3]) + 1}"
    cleave("split", folder, *HALVES)
    assert read_csv("out/train.csv") + read_csv("out/test.csv")[1:] == expected
    cleave("split", folder, "--ratios", "0.8", "--stratify", "RACE", "--per-file", "-o", "shards")
    assert result("describe", "shards")["rows"] == 380
    cleave("audit", "shards")


@pytest.mark.parametrize("kind", FORMATS)
def test_hive_folders_become_columns(kind):
    write_rows(f"x=1/in/year=2023/site=a%2Fb%2C/0.{kind}", [{"n": 1, "m": 1}])
    write_rows(f"x=1/in/year=2024/site=__HIVE_DEFAULT_PARTITION__/0.{kind}", [{"n": 2, "m": 2}])
    types = {"n": "int", "m": "int", "year": "int", "site": "text"}
    assert loaded("x=1/in") == (types, [[1, 1, 2023, "a/b,"], [2, 2, 2024, None]])
    assert list(loaded("x=1/in/year=2023")[0]) == ["n", "m", "site"]
    cleave("split", "x=1/in", "--ratios", "0.5", "--time", "year", "-o", "out")
    assert loaded("out") == (types, loaded("x=1/in")[1][::-1])
    cleave("split", "x=1/in", *HALVES[:-1], "shards", "--per-file")
    assert loaded("shards/train")[1] == loaded("x=1/in")[1][:1]
    cleave("audit", "shards")


def test_a_column_of_the_files_wins_over_the_folder():
    write("in/year=2024/t.csv", "Year,n\n1999,1\n")
    assert loaded("in") == ({"Year": "int", "n": "int"}, [[1999, 1]])


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "arrow"])
@pytest.mark.parametrize("keys", [["../../up", "", None, "__HIVE_DEFAULT_PARTITION__", ".", "a\nb"], ["x" * 300, "y"]])
def test_our_hive_folders_read_back(kind, keys):
    path = write_rows("t.jsonl", [{"row": row, "key": key} for row, key in enumerate(keys)])
    need_format(kind)
    cleave("partition", path, "--by", "key", "--to", kind, "-o", "deep/er/out")
    assert all(name.startswith("er/out/") for name in files_in("deep"))
    assert sorted(loaded("deep/er/out")[1]) == loaded(path)[1]


def test_shards_of_inputs_with_one_name():
    write("a/t.csv", "x,y\n1,2\n3,4\n")
    write("b/t.csv", "x,y\n5,6\n7,8\n")
    cleave("split", "a/t.csv", "b/t.csv", "a/t.csv", "--sizes", "5,1", *HALVES[2:], "--per-file", "--to", "tsv")
    assert [row["x"] for row in rows_of_parts("out")["train"]] == ["1", "3", "5", "7", "1"]
    assert "--rows-per-file" in error("split", "a", *HALVES, "--per-file", "--shuffle", status=2)


def test_shards_sort_in_the_order_of_their_rows_and_force_clears_them():
    write("t.csv", "row,y\n" + "".join(f"{row},0\n" for row in range(24)))
    cleave("split", "t.csv", *HALVES, "--rows-per-file", 1)
    assert [row[0] for row in loaded("out/train")[1]] == list(range(12))
    cleave("split", "t.csv", *HALVES, "--force")
    assert sorted(os.listdir("out")) == ["_manifest.json", "test.csv", "train.csv"]


@pytest.mark.parametrize("kind", ["csv", "jsonl.zst", "parquet", "arrow"])
def test_more_files_than_may_be_open(kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    path = write_rows(f"t.{kind}", [{"row": row, "key": row % 300} for row in range(900)])
    cleave("partition", path, "--by", "key", "--chunk-size", 2000, "-o", "by", preexec_fn=limit)
    cleave("convert", "by", "-o", "u.jsonl", preexec_fn=limit)
    assert sorted((row["row"], row["key"]) for row in read_rows("u.jsonl")) == [(row, row % 300) for row in range(900)]


@pytest.mark.parametrize("moment", ["no manifest", "a new shard"])
def test_a_kill_while_shards_are_replaced(moment):
    def words(name):
        path = write(f"{name}.csv", "run,row\n" + "".join(f"{name},{row}\n" for row in range(2000)))
        return ["split", path, *HALVES, "--names", f"{name},test", "--rows-per-file", 1, "--force"]

    cleave(*words("old"))
    with subprocess.Popen([CLEAVE, *map(str, words("new")), "-q"]) as process:
        while process.poll() is None:
            if os.path.exists("out/new") if moment == "a new shard" else not os.path.exists("out/_manifest.json"):
                process.kill()
    shards = list(Path("out").glob("*/part-*.csv"))
    assert len({read_csv(shard)[1][0] for shard in shards}) <= 1
    assert len(shards) == 2000 or not os.path.exists("out/_manifest.json")
    cleave("split", "new.csv", *HALVES, "--force")
    assert sorted(files_in("out")) == ["_manifest.json", "test.csv", "train.csv"]
