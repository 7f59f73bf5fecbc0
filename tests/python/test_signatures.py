"""The signatures of the calls, held to the options that the commands declare."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import harness

cleave = pytest.importorskip("cleave")

WRITING_FILES = {
    "output",
    "to",
    "link",
    "sync",
    "rows_per_file",
    "per_file",
    "manifest",
    "upload",
    "download",
    "chunk_size",
}
# The reading options that a table or a frame takes too.
SELECTING = {"columns", "where", "date_format"}
# For each call: its command, whether it takes tables and not files, and the other options that it has no use for.
CALLS = {
    "split": ("split", True, set()),
    "assign": ("split", True, {"pairs", "repeats", "tag", "only", "dry_run", "columns", "shuffle", "as_"}),
    "partition": ("partition", True, set()),
    "dedupe": ("dedupe", True, set()),
    "sample": ("sample", True, set()),
    "verify": ("verify", False, set()),
    "audit": ("audit", False, set()),
    "split_files": ("split", False, {"as_"}),
    "dedupe_files": ("dedupe", False, {"as_"}),
    "sample_files": ("sample", False, {"as_"}),
    "partition_files": ("partition", False, {"as_"}),
}


def keywords(function):
    parameters = inspect.signature(function).parameters
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())
    return set(parameters)


def declared(command):
    options = cleave._native.declared_options(command)
    return {"as_" if name == "as" else name.replace("-", "_"): heading for name, heading, _ in options}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_has_the_options_of_its_command(name):
    command, takes_tables, useless = CALLS[name]
    options = declared(command)
    if takes_tables:
        useless = useless | WRITING_FILES | {key for key in options if options[key] == "Reading"} - SELECTING
    function = getattr(cleave, name)
    operands = {"table", "inputs", "folder"} | ({"parts"} if name == "audit" else set())
    assert keywords(function) - operands == options.keys() - useless, "see python/cleave/_keywords.py"
    only_keywords = [
        each.name for each in inspect.signature(function).parameters.values() if each.kind == each.KEYWORD_ONLY
    ]
    assert re.findall(r"^    (\w+): \S", function.__doc__.partition("Keyword Args:")[2], re.MULTILINE) == only_keywords


def test_connect_and_load_have_their_options():
    options = declared("load")
    session = {key for key, heading in options.items() if heading in ("Running", "On a cluster")}
    assert keywords(cleave.connect) == session - {"cluster"} | {"address"}
    assert keywords(cleave.Cluster.load) == options.keys() - session | {"self", "name", "source"}


def test_no_call_is_forgotten():
    functions = {name for name in cleave.__all__ if inspect.isfunction(getattr(cleave, name))}
    assert functions == CALLS.keys() | {"connect", "train_test_split"}


def test_the_declared_options_are_those_of_the_help():
    shown = re.findall(r"^  (?:-\w, )?--([\w-]+)", harness.cleave("split", "--help").stdout.decode(), re.MULTILINE)
    assert {name.replace("-", "_") for name in shown} - {"json", "quiet", "verbose"} == declared("split").keys() - {
        "as_"
    }


def test_the_command_still_judges_keywords_at_run_time():
    with pytest.raises(cleave.UsageError, match="did you mean stratify="):
        cleave.split_files(harness.FLOWERS, "out", [0.8], stratfy="species")
    assert cleave.split_files(harness.FLOWERS, "out", [0.8], quiet=True, group=None)["rows"] == 150


def test_mypy_takes_right_calls_and_catches_wrong_ones():
    pytest.importorskip("mypy")
    harness.write(
        "calls.py",
        """
from datetime import date, timedelta
from pathlib import Path
import cleave
def use(table: bytes) -> bytes:
    cleave.split(table, sizes=[None, 20], bins={"price": 4}, group=["a", "b"], seed=1, threads=2, report=Path("r.md"))
    cleave.split(table, time="at", cuts=[date(2025, 5, 1)], gap=timedelta(days=7), holdout=[3], on="user", tag=None)
    cleave.split_files(["a.csv"], "out", "8:1:1", type={"zip": str}, header=False, memory="2GiB")
    cleave.audit("out", group="plot")["findings"]
    cleave.Folds(3, time="at", gap=timedelta(days=1))
    cleave.split(table, [0.8], stratfy="label")  # wrong
    cleave.split(table, [0.8], shuffle="yes")  # wrong
    cleave.split(table, [0.8], sep=";")  # wrong
    cleave.partition_files("a.csv", "out", folds=3)  # wrong
    cleave.connect(nodes=2)  # wrong
    return cleave.split(table, test=0.2)["test"]
""",
    )
    words = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--ignore-missing-imports",
        "--follow-imports=silent",
        "calls.py",
    ]
    environment = {**os.environ, "MYPYPATH": str(harness.ROOT / "python"), "PYTHONPATH": ""}
    said = subprocess.run(words, env=environment, capture_output=True, text=True).stdout
    wrong = [str(at) for at, line in enumerate(Path("calls.py").read_text().split("\n"), 1) if line.endswith("# wrong")]
    assert re.findall(r"^calls.py:(\d+): error", said, re.MULTILINE) == wrong, said
