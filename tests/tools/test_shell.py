import os
import pty
import select
import subprocess
import time
from pathlib import Path

import pytest

from harness import BIN, CLEAVE, FLOWERS, ROOT, cleave, error, files_in, shell, write


def test_a_round_of_work():
    results = shell(
        f"""load f {FLOWERS}  # a comment; with a semicolon
        split f --ratios 70,15,15 --stratify species; rename f.valid dev; drop f; frames
        layout dev; save f.test 'my test.csv'; jobs; nodes; help"""
    )
    assert all("seconds" in result for result in results)
    assert [(f["name"], f["rows"]) for f in results[4]["frames"]] == [("dev", 22), ("f.test", 23), ("f.train", 105)]
    assert results[5]["layout"] == [0, 22]
    assert len(Path("my test.csv").read_text().splitlines()) == 24


def test_an_error_ends_a_script_with_its_line():
    write("script", f"load f {FLOWERS}\r\n\r\nhead g\r\nsave f f.csv\r\n")
    assert error("shell", "script") == "script, line 3: there is no frame 'g'; there is only 'f'"
    assert "did you mean split" in error("shell", "-c", "splt f", status=2)
    assert "not closed" in error("shell", input=b"load 'f", status=2)


def test_parts_enter_the_catalog_together_or_not_at_all():
    assert "--force" in error("shell", "-c", f"load f {FLOWERS}; load f.test {FLOWERS}; split f --ratios 0.5")
    frames = shell(f"load f {FLOWERS}; split f --ratios 0.5; split f --ratios 0.8 --force; frames")[-1]["frames"]
    assert [frame["rows"] for frame in frames] == [150, 30, 120]


def test_a_frame_can_be_split_into_files():
    write("t.csv", "a,b\n" + "".join(f"{i},x\n" for i in range(50)))
    shell("load t t.csv; split t --ratios 0.8 -o framed; split t.csv --ratios 0.8 -o direct")
    assert files_in("framed")["test.csv"] == files_in("direct")["test.csv"]


class Terminal:
    def __init__(self):
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            os.execve(CLEAVE, [CLEAVE, "shell"], {**os.environ, "TERM": "xterm", "NO_COLOR": "1"})
        self.expect("cleave> ")

    def expect(self, text):
        seen, deadline = b"", time.monotonic() + 60
        while text.encode() not in seen:
            assert select.select([self.descriptor], [], [], max(0, deadline - time.monotonic()))[0], seen
            seen += os.read(self.descriptor, 1)

    def type(self, keys, *expected):
        time.sleep(0.1)  # The editor sets the terminal's mode after it has shown the prompt.
        os.write(self.descriptor, keys.encode())
        for text in expected:
            self.expect(text)

    def leave(self):
        self.type("\x04")
        assert os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1]) == 0


def test_the_prompt_completes_remembers_and_survives():
    write("my data/flowers.csv", FLOWERS.read_bytes())
    terminal = Terminal()
    terminal.type("loa\tblooms my\tfl\t\n", "blooms: 150 rows", "cleave> ")
    terminal.type("split bl\t--rat\t0.8 --strat\tspe\t\n", "blooms.train", "cleave> ")
    terminal.type("head nothing\n", "there is no frame", "cleave> ")
    terminal.type("half a line", "half a line")
    terminal.type("\x03", "cleave> ")
    os.mkfifo("silent.csv")
    terminal.type("load never silent.csv\n", "\n")
    terminal.type("\x03", "interrupted", "cleave> ")
    terminal.type("frames\n", "blooms.test", "cleave> ")
    terminal.leave()
    again = Terminal()
    again.type("\x1b[A\n", "no frames", "cleave> ")
    again.leave()


def test_work_that_takes_a_while_shows_a_progress_bar():
    os.mkfifo("slow.csv")
    terminal = Terminal()
    terminal.type("load t slow.csv\n", "░", "0% opening")
    write("slow.csv", FLOWERS.read_bytes())
    terminal.expect("t: 150 rows")
    terminal.expect("cleave> ")
    terminal.leave()


def test_verbose_logs_each_stage():
    log = cleave("split", FLOWERS, "--ratios", "0.8", "-o", "out", "--verbose").stderr
    assert [line.split()[-1] for line in log.splitlines()] == ["opening", "reading", "writing"]


@pytest.mark.parametrize(
    ("typed", "offered"), [("spl", "split"), ("split --strat", "--stratify"), ("graph pa", "pagerank")]
)
def test_completion_in_bash(typed, offered):
    script = f"""source {ROOT}/tools/completion.bash; COMP_WORDS=(cleave {typed}); COMP_CWORD={len(typed.split())}
        _cleave {CLEAVE}; echo "${{COMPREPLY[@]}}" """
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split() == [offered]


def test_help_and_version():
    assert b"split" in cleave("--help").stdout
    assert b"--ratios" in cleave("help", "split").stdout
    assert cleave("--version").stdout.startswith(b"cleave 0.")
    assert "see cleave --help" in error(status=2)


def test_the_example():
    done = subprocess.run([BIN / "class_balance", FLOWERS, "species", "petal_length"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("120 rows\n  dawnbell: 48 rows, mean 1.")
