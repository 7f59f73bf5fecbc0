"""--force removes a file that it does not replace only if the file is shown to be the old run's."""

import json
import os
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, write

SPLIT = ["split", FLOWERS, "--ratios", "0.8"]
OTHER = [*SPLIT, "--names", "a,b", "--force"]
STAGING = ".cleave-0123456789abcdef"


def test_a_manifest_of_another_folder():
    write("mine/train.csv", "my,own\n1,file\n")
    cleave(*SPLIT, "-o", "first", "--manifest", "m.json")
    assert "kept mine/train.csv" in cleave(*OTHER, "-o", "mine", "--manifest", "m.json").stderr
    assert sorted(os.listdir("mine")) == ["a.csv", "b.csv", "train.csv"]
    assert sorted(os.listdir("first")) == ["test.csv", "train.csv"]


@pytest.mark.parametrize(("options", "part"), [([], "test.csv"), (["--rows-per-file", 50], "train/part-1.csv")])
def test_a_part_that_was_edited_stays_and_the_others_go(options, part):
    cleave(*SPLIT, "-o", "out", *options)
    edited = Path("out", part).read_bytes().replace(b"1", b"2")
    write(f"out/{part}", edited)
    assert f"kept out/{part}" in cleave(*OTHER, "-o", "out").stderr
    assert sorted(files_in("out")) == sorted(["_manifest.json", "a.csv", "b.csv", part])
    assert files_in("out")[part] == edited


def test_a_link_in_a_parts_place_stays():
    cleave(*SPLIT, "-o", "out")
    os.rename("out/test.csv", "moved.csv")
    os.symlink("../moved.csv", "out/test.csv")
    cleave(*OTHER, "-o", "out")
    assert Path("out/test.csv").is_symlink()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("_manifest.json", {"format_version": 1, "parts": [{"file": "notes.txt"}]}),
        ("_manifest.json", {"parts": [{"shards": [{"file": "notes.txt", "bytes": 4, "checksum": "xxh3:0"}]}]}),
        ("_manifest.json", {"rejected": {"file": "notes.txt", "bytes": "4", "checksum": None}}),
        ("_pending.json", {"format_version": 1, "staging": STAGING, "files": ["notes.txt"]}),
    ],
)
def test_a_list_without_proof(name, content):
    write("out/notes.txt", "mine")
    write(f"out/{name}", json.dumps(content))
    assert "kept out/notes.txt" in cleave(*OTHER, "-o", "out").stderr
    assert sorted(os.listdir("out")) == ["_manifest.json", "a.csv", "b.csv", "notes.txt"]


def test_what_a_kill_left_among_the_parts_goes():
    cleave(*SPLIT, "-o", "out")
    parts = json.loads(Path("out/_manifest.json").read_text())["parts"]
    os.remove("out/_manifest.json")
    write("out/_pending.json", json.dumps({"format_version": 2, "staging": STAGING, "files": parts}))
    write(f"out/{STAGING}/0", "a draft")
    assert "was killed" in error(*OTHER[:-1], "-o", "out")
    cleave(*OTHER, "-o", "out")
    assert sorted(os.listdir("out")) == ["_manifest.json", "a.csv", "b.csv"]


@pytest.mark.parametrize("mine", [".cleave-notes/0", f"{STAGING}/notes.txt", f"{STAGING}/0/notes.txt"])
def test_only_drafts_go_from_a_staging_folder(mine):
    write(f"out/{mine}", "mine")
    write("out/_pending.json", json.dumps({"format_version": 1, "staging": mine.split("/")[0], "files": []}))
    cleave(*SPLIT, "-o", "out")
    assert Path("out", mine).exists()


def test_files_with_cleaves_names_that_are_not_cleaves():
    write("out/_manifest.json", "my list")
    cleave(*OTHER, "-o", "out", "--manifest", "m.json")
    write("out/_pending.json", '{"todo": []}')
    assert "in the way" in error(*OTHER, "-o", "out", "--manifest", "m.json")
    assert (files_in("out")["_manifest.json"], files_in("out")["_pending.json"]) == (b"my list", b'{"todo": []}')


def test_a_listed_file_in_the_place_of_a_folder_is_noticed_in_time():
    write("out/train", "mine")
    write("out/_manifest.json", json.dumps({"parts": [{"file": "train"}]}))
    assert "in the way" in error(*SPLIT, "-o", "out", "--force", "--rows-per-file", 50)


def test_a_checkpoint_removes_only_its_own_files():
    mine = ["checkpoint-2024-01", "checkpoint-new-ideas"]
    for name in mine:
        write(f"saved/{name}", "mine")
    edges = write("edges.csv", "a,b\n" + "".join(f"{i},{i + 1}\n" for i in range(30)))
    cleave("graph", "pagerank", edges, "-o", "ranks.csv", "--checkpoint", "saved", "--checkpoint-every", 2)
    assert {"checkpoint", *mine} <= set(os.listdir("saved"))
