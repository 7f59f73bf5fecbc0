"""Input that could pass for other rows than it holds is refused, or warned of."""

import gzip
import os
import random
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import pytest

from harness import BIN, FLOWERS, cleave, error, loaded, result, shared, write

HALVES = ["--ratios", "0.5", "-o", "out"]
LOGS = {"Delta Lake": "_delta_log/0.json", "Iceberg": "metadata/v1.metadata.json", "Hudi": ".hoodie/hoodie.properties"}


def rows_of(*words):
    return cleave("convert", *words, "-o", "-").stdout.decode().splitlines()[1:]


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("argument", ["lake/t", "lake/t/", "lake", "lake/**/*.parquet", "lake/t/data/*", "lake/t/data"])
def test_a_table_with_a_log_is_refused(kind, argument):
    write(f"lake/t/{LOGS[kind]}", "{}")
    write("lake/t/data/a.parquet", "")
    assert f"{kind} table" in error("split", argument, *HALVES)


@pytest.mark.parametrize("kind", LOGS)
def test_a_table_with_a_log_in_a_zip(kind):
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr(f"t/{LOGS[kind]}", "{}")
    assert f"{kind} table" in error("split", "t.zip", *HALVES)


def test_a_real_delta_table():
    deltalake, pa = pytest.importorskip("deltalake"), pytest.importorskip("pyarrow")
    deltalake.write_deltalake("lake/t", pa.table({"id": [1, 2, 3, 4]}))
    deltalake.DeltaTable("lake/t").delete("id = 4")
    assert "Delta Lake" in error("split", "lake/t/*.parquet", *HALVES)
    current = deltalake.DeltaTable("lake/t").file_uris()
    assert "Delta Lake" in cleave("split", *current, *HALVES).stderr
    assert sorted(rows_of(*current)) == ["1", "2", "3"]


def test_files_beside_such_a_table_are_read():
    write("lake/t/_delta_log/0.json", "{}")
    write("lake/t/a.parquet", "")
    write("lake/metadata/a.csv", "n\n1\n")
    assert rows_of("lake/**/*.csv") == rows_of("lake/metadata") == ["1"]


def test_patterns_match_as_in_bash():
    generator = random.Random(1)
    folders = ["d", "d/x", "d/x/train_old", "d/x/x", "d/.hidden", "d/é", "e", "e/x"]
    for folder in folders:
        for name in ("train.csv", "test.csv", "t1.csv", ".train.csv"):
            write(f"{folder}/{name}", f"file\n{folder}/{name}\n")
    os.symlink("../e", "d/link")
    steps = ["**", "**", "**", "*", "x", "d", "?", "t*", "**x", "[d-x]*", ".h*", "link", "."]
    names = ["train*.csv", "*.csv", "t?.csv", "**.csv", "test.csv", "[!.]e*", "t*", "**", ".t*", "x/", r"\t1*"]
    patterns = ["d/**/train*.csv", "**/t1.csv", "./**/t1.csv", "d/**", "d/**/"]
    patterns += [
        "/".join([*generator.choices(steps, k=generator.randint(1, 3)), generator.choice(names)]) for _ in range(150)
    ]
    patterns = [pattern for pattern in patterns if set(pattern) & set("*?[")]
    for pattern in patterns:
        script = f'for name in {pattern}; do [ -e "$name" ] && echo "$name"; done; true'
        found = subprocess.check_output(["bash", "-O", "globstar", "-c", script], env={"LC_ALL": "C.UTF-8"}, text=True)
        expected = set()
        for name in found.splitlines():
            below = os.walk(name, followlinks=True) if os.path.isdir(name) else []
            expected |= {
                f"{top}/{own}"
                for top, _, files in below
                for own in files
                if "/." not in f"{top}/{own}"[len(name) - 1 :]
            }
            expected |= {name} if os.path.isfile(name) else set()
        expected = sorted(Path(name).read_text().split()[1] for name in {os.path.normpath(name) for name in expected})
        if expected:
            assert sorted(rows_of(pattern)) == expected, pattern
        else:
            assert "no file matches" in error("head", pattern), pattern


@pytest.mark.parametrize(
    "url", ["gs://bucket/out.csv", "gs:/bucket/out.csv", "abfss://key@host/a.csv", "file:///a.csv"]
)
def test_a_url_is_never_a_local_path(url):
    edges = write("edges.csv", "a,b\n1,2\n")
    for words in (
        ["split", url, *HALVES],
        ["split", FLOWERS, "--ratios", "0.5", "-o", url],
        ["split", FLOWERS, *HALVES, "--manifest", url],
        ["convert", FLOWERS, "-o", url],
        ["audit", url],
        ["learn", "predict", url, FLOWERS, "-o", "p.csv"],
        ["graph", "pagerank", edges, "-o", "ranks.csv", "--checkpoint", url],
    ):
        message = error(*words, status=2)
        assert "URLs are not supported" in message and "key@" not in message, words


def test_a_daemon_makes_no_folder_of_a_url():
    words = [BIN / "cleaved", "--secret-file", "s3://bucket/secret", "--until-eof"]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    assert (done.returncode, os.listdir()) == (2, []) and "URLs are not supported" in done.stderr


def test_a_local_name_with_a_colon():
    write("s3:/a.csv", "n\n1\n")
    assert rows_of("./s3:/a.csv") == rows_of(write("a:b.csv", "n\n1\n")) == ["1"]


BODY = "1,2.5,10\n2,3.5,20\n3,1,30\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", ["Total,7,60", '"Grand Total:",,"$1,200"\n,,\n', ",7,60\n", ",Summe,60\n"])
def test_a_row_of_totals(last, end):
    write("t.csv", f"id,height,price\n{BODY}\n{last}".replace("\n", end))
    warnings = [line for line in cleave("split", "t.csv", *HALVES).stderr.splitlines() if "totals" in line]
    assert len(warnings) == 1 and warnings[0].startswith("warning: t.csv, line 6") and "--skip-last 1" in warnings[0]
    assert len(rows_of("t.csv")) == 4
    assert loaded("t.csv", "--skip-last", 1)[0] == {"id": "int", "height": "float", "price": "int"}
    assert rows_of("t.csv", "--skip-last", 1) == BODY.split()
    assert "warning" not in cleave("convert", "t.csv", "-o", "-", "--skip-last", 0).stderr


@pytest.mark.parametrize("units", ["no.,m,EUR", ",[m],[€]", "-,m,"])
def test_a_row_of_units(units):
    for name in "ab":
        write(f"in/{name}.csv", f"id,height,price\n{units}\n{BODY}")
    messages = cleave("split", "in", *HALVES).stderr
    assert "warning: in/a.csv, line 2 and 1 more file: this looks like a row of units" in messages
    assert "--skip-first 1" in messages
    assert rows_of("in", "--skip-first", 1) == 2 * BODY.split()


def test_totals_far_down_in_a_compressed_file():
    write("t.csv.gz", gzip.compress(b"a,b\n" + b"x,1\n" * 400_000 + b"TOTAL,400000\n"))
    assert "line 400002" in cleave("split", "t.csv.gz", *HALVES).stderr
    assert result("split", "t.csv.gz", *HALVES, "--force", "--skip-last", 1, "--skip-first", 2)["rows"] == 399_998


@pytest.mark.parametrize(
    "text", ["a,b\nTotal,1\nmen,2\nTotal,3\n", "a,b\nUp,2009\nTotal Recall,1990\n", "a,b,c\nx,NA,NA\ny,1,2\n,3,4\n"]
)
def test_rows_that_only_resemble_them(text):
    assert "warning" not in cleave("split", write("t.csv", text), *HALVES).stderr


def test_no_alarm_on_real_files():
    paths = [*shared("tables").rglob("*"), *shared("text").glob("*.csv"), *shared("csv-spectrum").rglob("*.csv")]
    paths += [*shared("graphalytics").rglob("*.e"), shared("learn/sample_movielens_ratings.txt")]
    for path in filter(lambda path: path.is_file() and path.stat().st_size > 200, paths):
        assert "looks like" not in cleave("convert", path, "-o", "-").stderr, path


@pytest.mark.parametrize("size", [1, 7, 4096])
def test_rows_are_left_out_as_records_and_not_as_lines(size):
    generator = random.Random(size)
    rows = [f'{i},"' + "".join(generator.choices(["a", "\n", '""', ",", "\n9,"], k=4)) + '"\n' for i in range(12)]
    write("t.csv", "id,text\n" + "".join(rows))
    for first, last in [(0, 1), (1, 0), (3, 4), (6, 6), (20, 0), (0, 20)]:
        done = cleave("convert", "t.csv", "-o", "-", "--skip-first", first, "--skip-last", last, "--chunk-size", size)
        assert done.stdout.decode() == "id,text\n" + "".join(rows[first : max(12 - last, 0)])
    write("t.jsonl", '{"a":1}\n\n{"a":2}\n{"a":3}')
    assert rows_of("t.jsonl", "--skip-first", 1, "--skip-last", 1) == ["2"]


def test_a_repeated_name():
    write("t.csv", "a,a,b\n1,2,3\n4,5,6\n")
    for name in ("a", "A", "b,a"):
        messages = cleave("split", "t.csv", *HALVES, "--force", "--group", name).stderr
        assert "warning: t.csv has more than one column 'a'" in messages and "'a_2'" in messages
    assert "warning" not in cleave("split", "t.csv", *HALVES, "--force", "--group", "a_2").stderr


def test_only_a_frame_that_was_read_as_libsvm_is_sparse():
    write("t.libsvm", "1 1:1\n0 2:1\n" * 10)
    cleave("shell", "-c", "load t t.libsvm; split t --ratios 0.8; learn linear t.train -o m.json; save t t.csv")
    assert "--label" in cleave("shell", "-c", "load t t.csv; learn linear t -o n.json", status=2).stderr


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a PNG image"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG image"),
        (b"%PDF-1.7\n1 0 obj\n", "a PDF document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an old Excel workbook"),
        (b"<!DOCTYPE html>\n<title>Sign in</title>\n", "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "a Git LFS pointer"),
    ],
)
def test_a_file_that_is_something_else_is_named(content, kind):
    for name in ("t", "t.csv", "t.json", "t.parquet"):
        assert f"{name} is {kind}" in error("split", write(name, content), *HALVES, "--skip-bad-rows")
    assert f"is {kind}" in error("split", "-", *HALVES, input=gzip.compress(content))


def test_other_json_and_a_database():
    assert "JSON array is no object" in error("head", write("t.json", "[1, 2]\n"))
    assert "is indented JSON" in error("head", write("t.json", '{\n  "a": 1\n}\n'))
    database = sqlite3.connect("t.db")
    database.execute("create table t (a)")
    database.close()
    assert "is an SQLite database" in error("head", "t.db")
