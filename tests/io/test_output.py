"""The rules of docs/output.md."""

import json
import os
import resource
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import CLEAVE, FLOWERS, cleave, error, files_in, read_csv, result, wait_until, write

SPLIT = ["split", FLOWERS, "--ratios", "0.8", "-o", "out"]


def test_the_manifest():
    printed = result(*SPLIT, "--stratify", "species", "--seed", 7)
    assert printed == json.loads(Path("out/_manifest.json").read_text())
    assert (printed["format_version"], printed["rows"], printed["seed"], printed["method"]) == (1, 150, 7, "stratify")
    assert [(entry["file"], entry["rows"]) for entry in printed["inputs"]] == [("flowers.csv", 150)]
    assert [(p["name"], p["file"], p["rows"]) for p in printed["parts"]] == [
        ("train", "train.csv", 120),
        ("test", "test.csv", 30),
    ]
    assert [part["bytes"] for part in printed["parts"]] == [os.path.getsize(f"out/{n}.csv") for n in ("train", "test")]
    cleave(*SPLIT[:-1], "deep/other", "--stratify", "species", "--seed", 7, "--threads", 7, "--chunk-size", 50)
    assert files_in("deep/other") == files_in("out")


@pytest.mark.parametrize("parts", [2, 9])
@pytest.mark.parametrize("length", [1, 70_000])
def test_the_checksums_are_those_of_the_files(parts, length):
    write("t.csv", "\ufeffrow,text\r\n" + "".join(f"{row},{'x' * length}\r\n" for row in range(60)))
    cleave("split", "t.csv", "--folds", parts, "--chunk-size", 300 * length, "-o", "out")
    assert result("audit", "out")["findings"] == []


def test_a_library_in_the_current_folder_is_not_loaded():
    for name in ("libc.so.6", "libm.so.6", "libdl.so.2"):
        write(name, "no library")
    assert result(*SPLIT, "--local-nodes", 1)["rows"] == 150


def test_an_earlier_result_needs_force_and_other_files_stay():
    cleave("split", FLOWERS, "--folds", 3, "-o", "out")
    write("out/notes.txt", "mine")
    before = files_in("out")
    assert "--force" in error(*SPLIT)
    assert "no column" in error(*SPLIT, "--force", "--stratify", "x")
    assert "line 3" in error("split", write("bad.csv", "a,b\n1,2\n3\n"), *SPLIT[2:], "--force")
    assert files_in("out") == before
    cleave(*SPLIT, "--force")
    assert sorted(os.listdir("out")) == ["_manifest.json", "notes.txt", "test.csv", "train.csv"]


def test_a_file_in_a_parts_place_needs_force():
    write("out/test.csv", "mine")
    assert "out/test.csv exists" in error(*SPLIT)


def test_an_input_is_never_overwritten_or_removed():
    cleave(*SPLIT)
    for sizes in (["--ratios", "0.5"], ["--folds", "2"]):
        assert "is an input" in error("split", "out/train.csv", *sizes, "-o", "out", "--force")
    os.symlink("out/test.csv", "link.csv")
    assert "is an input" in error("convert", "link.csv", "-o", "out/test.csv", "--force")


def test_a_manifest_cannot_remove_files_outside_its_folder():
    write("precious/a.csv", "x")
    write("out/_manifest.json", json.dumps({"parts": [{"file": f} for f in ("../precious/a.csv", "link/a.csv")]}))
    os.symlink("../precious", "out/link")
    cleave(*SPLIT, "--force")
    assert Path("precious/a.csv").exists()


def test_only_and_standard_output():
    cleave(*SPLIT)
    assert cleave(*SPLIT[:-1], "-", "--only", "test").stdout == Path("out/test.csv").read_bytes()
    cleave(*SPLIT[:-1], "one", "--only", "test", "--manifest", "m.json")
    assert files_in("one") == {"test.csv": Path("out/test.csv").read_bytes()}
    assert [part["file"] for part in json.loads(Path("m.json").read_text())["parts"]] == [None, "test.csv"]


def test_a_dry_run_writes_nothing():
    assert b"120" in cleave(*SPLIT, "--dry-run").stdout
    assert os.listdir() == []


def test_a_full_disk():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert "cannot write out/train.csv" in error(*SPLIT, preexec_fn=limit)
    with open("/dev/full", "w") as full:
        assert "No space left" in error("convert", FLOWERS, "-o", "-", stdout=full)


@pytest.mark.parametrize("words", [["head", FLOWERS], [*SPLIT[:-1], "-", "--only", "test"]])
def test_a_closed_pipe(words):
    reader, writer = os.pipe()
    os.close(reader)
    assert cleave(*words, stdout=writer, status=128 + signal.SIGPIPE).stderr == ""
    os.close(writer)


def start_slow_split(*options):
    write("big.csv", "a,b\n" + "1,2\n" * 2_000_000)
    process = subprocess.Popen(
        [CLEAVE, "split", "big.csv", *SPLIT[2:], "--chunk-size", "64", *options], stderr=subprocess.PIPE
    )
    wait_until(lambda: list(Path("out").glob(".cleave-*")))
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_result_whole(number):
    cleave(*SPLIT)
    before = files_in("out")
    process = start_slow_split("--force")
    process.send_signal(number)
    assert (process.communicate()[1], process.returncode) == (b"cleave: interrupted\n", 130)
    assert files_in("out") == before and len(os.listdir("out")) == 3


def test_the_next_run_clears_what_a_kill_left():
    process = start_slow_split()
    assert "another run" in cleave(*SPLIT, "--force", status=1).stderr
    process.kill()
    process.communicate()
    assert Path("out/_pending.json").exists()
    cleave(*SPLIT)
    assert sorted(os.listdir("out")) == ["_manifest.json", "test.csv", "train.csv"]


def test_parts_that_a_run_was_putting_in_place_are_no_table():
    cleave("split", FLOWERS, "--ratios", 0.8, "-o", "out")
    for name in ("_manifest.json", "test.csv"):
        Path("out", name).unlink()
    write("out/_pending.json", json.dumps({"staging": ".cleave-1", "files": ["train.csv", "test.csv"]}))
    assert "out has no manifest, and may lack parts" in error("describe", "out")


def test_a_file_in_shared_memory_gets_the_format_of_its_name():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        cleave("convert", write("t.csv", "a\n1\n"), "-o", f"{folder}/t.jsonl")
        assert Path(folder, "t.jsonl").read_text() == '{"a":1}\n'


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"t.txt": "a\n1\n\n2\n3\n"}, ["--sep", " ", "--tag", "part"], "between spaces"),
        (
            {"k=1/t.txt": "a b\n1 2\n", "k=__HIVE_DEFAULT_PARTITION__/t.txt": "a b\n3 4\n"},
            ["--sep", " "],
            "between spaces",
        ),
        ({"1.txt": "a b\n1 2\n5 6\n", "2.txt": "a,b\n3,\n7,8\n"}, [], "between spaces"),
        ({"t.txt": "a::b\n1::x:\n2::y\n"}, ["--sep", "::", "--tag", "part"], "before the separator"),
        ({"t.txt": "a::b:\n1::x\n2::y\n"}, ["--sep", "::", "--tag", "part"], "before the separator"),
        ({"t.txt": "a::b\n1::x:\n2::y\n"}, ["--sep", "::", "--columns", "b,a"], "before the separator"),
        ({"t.txt": "a::b:\n1::x\n2::y\n"}, ["--sep", "::", "--columns", "b:,a"], "before the separator"),
        ({"k=1/t.txt": "a::b\n1::x:\n2::y\n"}, ["--sep", "::", "--no-quotes"], "before the separator"),
        ({"k=x,y/t.csv": "a,b\n1,2\n3,4\n"}, ["--no-quotes"], "would need quotes"),
    ],
)
def test_a_cell_that_the_dialect_cannot_hold_is_refused(files, options, cause):
    for name, text in files.items():
        write(f"in/{name}", text)
    words = ["split", "in", "--ratios", "0.5", *options, "-o", "out"]
    assert cause in error(*words)
    cleave(*words, "--to", "csv")
    for part in Path("out").glob("*.csv"):
        assert len({len(row) for row in read_csv(part)}) == 1


def test_a_null_before_a_new_cell_is_not_taken_for_half_of_the_separator():
    path = write("t.txt", "a::b\n1::\n2::y\n")
    cleave("split", path, "--sep", "::", "--ratios", "0.5", "--in-order", "--tag", "part", "-o", "out")
    assert Path("out/tagged.txt").read_text() == "a::b::part\n1::::train\n2::y::test\n"


def test_a_row_that_is_filtered_out_need_not_fit_the_dialect():
    write("in/1.txt", "a b\n1 2\n3 4\n")
    write("in/2.txt", "a,b\n5,\n7,8\n9,9\n")
    cleave("split", "in", "--ratios", "0.5", "--in-order", "--where", "b IS NOT NULL", "-o", "out")
    assert Path("out/test.txt").read_text() == "a b\n7 8\n9 9\n"
