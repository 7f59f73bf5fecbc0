"""Runs the programs as a user does."""

import csv
import itertools
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CLEAVE_BIN", ROOT / "build/bin"))
CLEAVE = str(BIN / "cleave")
SHIM = BIN.parent / "lib/libtest_shim.so"
FLOWERS = ROOT / "examples/flowers.csv"
SANITIZED = os.environ.get("CLEAVE_SANITIZED") == "1"
_numbers = itertools.count()


def shared(name):
    path = Path(os.environ.get("CLEAVE_TEST_DATA", ROOT / "../shared/data")) / name
    if not path.exists():
        pytest.skip(f"{name} is not in CLEAVE_TEST_DATA")
    return path


def cleave(*words, status=0, **options):
    options.setdefault("stdout", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([CLEAVE, *map(str, words)], stderr=subprocess.PIPE, timeout=300, **options)
    done.stderr = done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def result(*words, **options):
    return json.loads(cleave(*words, "--json", **options).stdout)


def error(*words, status=1, **options):
    """The one message of a command that fails and leaves nothing new."""
    before = sorted(Path().rglob("*"))
    lines = cleave(*words, status=status, **options).stderr.splitlines()
    lines = [line for line in lines if not line.startswith(("note:", "warning:"))]
    assert len(lines) == 1, lines
    assert sorted(Path().rglob("*")) == before
    return lines[0]


def shell(script, *words):
    return [json.loads(line) for line in cleave("shell", "--json", "-c", script, *words).stdout.splitlines()]


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_table(name, **columns):
    """A CSV file whose first column, `row`, numbers the rows."""
    with open(name, "w", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(["row", *columns])
        out.writerows([row, *cells] for row, cells in enumerate(zip(*columns.values())))
    return Path(name)


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def fresh_name(stem="out"):
    return Path(f"{stem}{next(_numbers)}")


def row_numbers(path):
    return [int(cells[0]) for cells in read_csv(path)[1:]]


def divide(verb, *words):
    """For each part's name, the `row` numbers in its file."""
    out = fresh_name()
    manifest = result(verb, *words, "-o", out)
    parts = {part["name"]: row_numbers(out / part["file"]) for part in manifest["parts"]}
    assert [len(rows) for rows in parts.values()] == [part["rows"] for part in manifest["parts"]]
    return parts


def split(*words):
    return divide("split", *words)


def divide_frame(verb, path, options, *shell_words):
    """Like divide(), but by way of frames."""
    made = shell(f"load t {path} --force; {verb} t {options} --force", *shell_words)[1]["parts"]
    files = [fresh_name("saved").with_suffix(".csv") for _ in made]
    saves = "; ".join(f"save '{part['frame']}' {file}" for part, file in zip(made, files))
    shell(f"load t {path} --force; {verb} t {options} --force; {saves}", *shell_words)
    return {part["name"]: row_numbers(file) for part, file in zip(made, files)}


def loaded(path, *options):
    """The types of a file's columns by name, and its rows, as a frame holds them."""
    quoted = " ".join(f"'{option}'" for option in options)
    _, description, head = shell(f"load t '{path}' {quoted}; describe t; head t -n 100000000")
    return {column["name"]: column["type"] for column in description["columns"]}, head["rows"]


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
