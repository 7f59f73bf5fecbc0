"""Standard input, named pipes, and files that change while they are read."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from formats import FORMATS, as_text, read_rows, write_rows
from harness import CLEAVE, FLOWERS, cleave, error, files_in, result, wait_until, write

SPLIT = ["--ratios", "0.8", "--stratify", "species", "--shuffle"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_named_pipe_and_a_filter(kind):
    data = write_rows(f"t.{kind}", read_rows(FLOWERS)).read_bytes()
    cleave("split", f"t.{kind}", *SPLIT, "-o", "file")
    os.mkfifo(f"pipe.{kind}")
    threading.Thread(target=write, args=(f"pipe.{kind}", data), daemon=True).start()
    cleave("split", f"pipe.{kind}", *SPLIT, "-o", "out")
    write(f"test.{kind}", cleave("split", "-", *SPLIT, "--only", "test", "-o", "-", input=data).stdout)
    expected = as_text(read_rows(f"file/test.{kind}"))
    assert as_text(read_rows(f"out/test.{kind}")) == as_text(read_rows(f"test.{kind}")) == expected


@pytest.mark.parametrize("more", ["", "--local-nodes 2"])
def test_process_substitution_beside_other_inputs(more):
    script = f"'{CLEAVE}' split <(cat '{FLOWERS}') - '{FLOWERS}' --ratios 1/3,1/3 --in-order {more} -o out"
    with open(FLOWERS) as file:
        subprocess.run(["bash", "-c", script], stdin=file, check=True, capture_output=True, timeout=60)
    assert [files_in("out")[f"{name}.csv"] for name in ("train", "valid", "test")] == [FLOWERS.read_bytes()] * 3


def test_pipes_that_one_program_fills_in_turn():
    text = b"a,b\n" + b"1,2\n" * 50_000
    names = [f"pipe{number}" for number in range(40)]
    for name in names:
        os.mkfifo(name)
    threading.Thread(target=lambda: [write(name, text) for name in names], daemon=True).start()
    assert result("describe", *names, "--threads", 2)["rows"] == 2_000_000


def test_head_of_an_endless_pipe():
    with subprocess.Popen(["yes", "1,2"], stdout=subprocess.PIPE) as endless:
        assert result("head", "-", "-n", 2, stdin=endless.stdout)["rows"] == [["1", "2"]] * 2


def test_errors_about_standard_input():
    assert "standard input is empty" in error("describe", "-")
    assert "standard input, line 4" in error("split", "-", "--ratios", "0.5", "-o", "out", input=b"a,b\n1,2\n3,4\n5\n")
    assert "only once" in error("describe", "-", "-", status=2)


def test_an_interrupt_while_a_pipe_is_silent():
    os.mkfifo("pipe")
    os.mkdir("temp")
    words = [CLEAVE, "split", "pipe", "--ratios", "0.5", "--temp-dir", "temp", "-o", "out"]
    with subprocess.Popen(words, stderr=subprocess.PIPE) as process, open("pipe", "wb") as pipe:
        pipe.write(b"1,2\n" * 2_000_000)
        pipe.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert sorted(map(str, Path().rglob("*"))) == ["pipe", "temp"]


def test_a_temporary_folder_that_is_missing():
    assert "absent" in error("describe", "-", "--temp-dir", "absent", input=b"1,2\n" * 2_000_000)


@pytest.mark.parametrize("change", ["append", "cut", "overwrite", "replace"])
def test_a_file_that_changes_between_two_passes(change):
    text = b"a,b\n" + b"1,2\n" * 1_000_000
    path = write("t.csv", text)
    words = [CLEAVE, "split", path, "--ratios", "0.9", "--only", "train", "--chunk-size", "4096", "-o", "-"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # The second pass has begun, and waits for its output to be read.
        wait_until(lambda: process.stdout.peek(1))
        if change == "replace":
            write("new.csv", text.replace(b"1", b"7")).replace(path)
        with open(path, "r+b") as file:
            file.seek(len(text) - (0 if change == "append" else 4))
            file.truncate() if change == "cut" else file.write(b"7,2\n")
        output, message = process.communicate(timeout=60)
    if change == "replace" and process.returncode == 0:
        assert b"7" not in output  # An open file stays what it was.
    else:
        assert process.returncode == 1 and b"t.csv" in message and b"changed" in message
