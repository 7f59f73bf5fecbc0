import json
import shutil
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, result, shell, write

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    ("first", "given", "meant"),
    [
        ("--test 30 --seed 7 --stratify species --shuffle", "", None),
        ("--folds 3 --pairs --group plot --names a,b,c --type id=text --columns id,plot", "", None),
        ("--ratios 0.8 --seed 7", "--seed 0", "--ratios 0.8"),
        ("--test 0.2 --valid 0.1 --seed 3", "--test 40", "--test 40 --valid 0.1 --seed 3"),
        ("--test 0.2 --valid 0.1 --seed 3", "--ratios 0.5", "--ratios 0.5 --seed 3"),
        ("--folds 3 --pairs --time picked --window 1", "--test 0.2", "--test 0.2 --time picked"),
        ("--test 0.2 --stratify species", "--group plot", "--test 0.2 --stratify species --group plot"),
        ("--test 0.2 --group plot --bins height=2", "--hash id", "--test 0.2 --hash id"),
        ("--test 0.2 --time picked --gap 3d", "--stratify species", "--test 0.2 --stratify species"),
        ("--test 0.2 --time picked", "--gap 3d", "--test 0.2 --time picked --gap 3d"),
        ("--test 0.2 --time picked", "--cuts 2025-06-01", "--cuts 2025-06-01 --time picked"),
        ("--test 0.2 --header --shuffle", "--no-header --tag t", "--test 0.2 --no-header --tag t"),
    ],
)
def test_it_is_the_split_that_the_options_spell(first, given, meant):
    cleave("split", FLOWERS, *first.split(), "-o", "old")
    cleave("split", FLOWERS, "--like", "old", *given.split(), "-o", "new")
    cleave("split", FLOWERS, *(meant or first).split(), "-o", "meant")
    assert files_in("new") == files_in("meant")


def test_a_stored_manifest_serves():
    cleave("split", FLOWERS, "--like", STORED / "manifest-1/_manifest.json", "-o", "new")
    cleave("split", FLOWERS, "--ratios", "2:1:1", "--stratify", "species", "--group", "plot", "-o", "meant")
    assert files_in("new") == files_in("meant")


def test_a_frame_ignores_how_the_files_were_read():
    made = result("split", FLOWERS, "--test", 30, "--group", "plot", "--sep", ",", "-o", "old")
    again = shell(f"load t {FLOWERS}; split t --like old")[1]
    assert [part["groups"] for part in again["parts"]] == [part["groups"] for part in made["parts"]]


def test_the_file_of_a_holdout_is_found_again_or_asked_for():
    write("lists/held.csv", "plot-01\n")
    cleave("split", FLOWERS, "--test", 30, "--holdout", "lists/held.csv", "--on", "plot", "-o", "old")
    assert "say where it is with --holdout FILE" in error("split", FLOWERS, "--like", "old", "-o", "new", status=2)
    cleave("split", FLOWERS, "--like", "old", "--holdout", "lists/held.csv", "-o", "new")
    shutil.copy("lists/held.csv", ".")
    assert "took --holdout held.csv" in cleave("split", FLOWERS, "--like", "old", "-o", "found").stderr
    assert files_in("new") == files_in("found") == files_in("old")


def test_every_file_of_a_holdout_is_recorded():
    files = [write("a.csv", "plot-01\n"), write("b.csv", "plot-02\n")]
    old = result(
        "split", FLOWERS, "--test", 30, "--holdout", files[0], "--holdout", files[1], "--on", "plot", "-o", "old"
    )
    assert old["options"]["holdout"] == ["a.csv", "b.csv"]
    assert result("split", FLOWERS, "--like", "old", "-o", "new")["parts"] == old["parts"]
    cleave("verify", "old", FLOWERS)


def test_what_is_no_split_is_refused():
    like = ["split", FLOWERS, "--like", "old", "-o", "new"]
    assert "there is no manifest old/_manifest.json" in error(*like)
    manifest = result("partition", FLOWERS, "--parts", 2, "-o", "old")
    assert "old is no split" in error(*like)
    for damaged in ["", "[]", json.dumps(manifest | {"options": {"parts": 2}}), json.dumps(manifest | {"parts": [1]})]:
        write("old/_manifest.json", damaged)
        assert "the manifest of old is damaged" in error(*like)
