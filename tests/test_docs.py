"""Runs what the README and the docs show.

The `sh`, `console` and `python` blocks of a page run in order, in one scratch folder that has `examples/`. In a
`console` block, lines after `$ ` are commands and the rest is their output. A block that follows the comment
`<!-- run by: WHAT -->` is left to that test or script, and one that follows `<!-- needs: NAME... -->` is left out
where such a Python module or program is missing. A `cpp` block is compiled.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BIN, ROOT, SANITIZED

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- (run by|needs): (.*?) -->\n)?```(\w*)\n((?s:.*?))```")

CPP_AROUND = """
#include <numeric>
#include "item_bias.h"
#include "largest_reachable.h"
{}
void shown(cleave::Frame edges, cleave::Frame ratings) {{ {} }}
"""


def is_there(name):
    return shutil.which(name) or importlib.util.find_spec(name)


def run(words):
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300)
    assert done.returncode == 0, f"{words[-1]}\n{done.stdout}"
    return done.stdout


def compile_cpp(text):
    """What stands up to the registration of a task is declarations, and the rest statements."""
    Path("shown.cpp").write_text(CPP_AROUND.format(*re.fullmatch(r"(?s)(.*CLEAVE_TASK.*?\n|)(.*)", text).groups()))
    run([os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", f"-I{ROOT}/include", "-Iexamples", "shown.cpp"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page(page, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([str(BIN), str(Path(sys.executable).parent), os.environ["PATH"]]))
    Path("examples").symlink_to(ROOT / "examples")
    Path("build").symlink_to(BIN.parent)
    missing = set()
    for mark, names, kind, text in BLOCK.findall(page.read_text()):
        if mark == "run by":
            assert (ROOT / names).exists()
        elif absent := {name for name in names.split() if not is_there(name)}:
            missing |= absent
        elif kind == "sh":
            run(["bash", "-euo", "pipefail", "-c", text])
        elif kind == "python" and not SANITIZED:
            run([sys.executable, "-c", text])
        elif kind == "cpp":
            compile_cpp(text)
        elif kind == "console":
            for command, output in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                assert run(["bash", "-c", f"{command}\ntrue"]) == output
    if missing:
        pytest.skip(f"some blocks need {', '.join(sorted(missing))}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
