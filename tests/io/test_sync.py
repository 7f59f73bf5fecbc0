"""The system calls of --sync on a real disk. power_cut_test.cpp tries what they are good for."""

import os
from pathlib import Path

import pytest

from harness import FLOWERS, SANITIZED, SHIM, cleave

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizer must be the first library to be loaded")


def calls_of(*words):
    traced = cleave(*words, "-q", env={**os.environ, "LD_PRELOAD": str(SHIM), "SHIM_TRACE": "1"}).stderr
    return [line.replace(str(Path.cwd()), ".").split() for line in traced.splitlines()]


@pytest.mark.parametrize(
    "words, last",
    [
        (["split", FLOWERS, "--folds", 2, "--pairs", "-o", "a/b", "--sync"], "./a/b/_manifest.json"),
        (["partition", FLOWERS, "--parts", 3, "--to", "csv.gz", "-o", "a/b", "--sync"], "./a/b/_manifest.json"),
        (["sample", FLOWERS, "-n", 5, "-o", "a/b/few.csv", "--sync"], "./a/b/few.csv"),
        (["shell", "-c", f"load t {FLOWERS}; snapshot a/b"], "./a/b/_snapshot.json"),
    ],
    ids=["split", "partition", "sample", "snapshot"],
)
def test_each_file_is_synced_before_it_gets_its_name_and_each_folder_after(words, last):
    calls = calls_of(*words)
    renames = {call[2]: at for at, call in enumerate(calls) if call[0] == "rename"}
    for path in Path("a").rglob("*.*"):
        at = renames[f"./{path}"]
        assert ["sync", calls[at][1]] in calls[:at]
        until = len(calls) if f"./{path}" == last else renames[last]
        assert ["sync", f"./{path.parent}"] in calls[at:until]
    assert max(renames, key=renames.get) == last and ["sync", "."] in calls and ["sync", "./a"] in calls


def test_nothing_is_synced_unless_it_is_asked_for():
    assert {call[0] for call in calls_of("split", FLOWERS, "--ratios", 0.8, "-o", "out")} == {"rename"}
