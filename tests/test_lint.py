import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT, write

TIDY = Path(sys.executable).with_name("clang-tidy")
COUNTER = """
#include "base/mutex.h"
struct Counter {
  cleave::core::Mutex mutex;
  int count GUARDED_BY(mutex) = 0;
  void add_locked() REQUIRES(mutex) { ++count; }
  void add() { BODY }
};
"""


@pytest.mark.skipif(not TIDY.exists(), reason="clang-tidy is not installed")
@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("const cleave::core::Lock lock(mutex); ++count; add_locked();", None),
        ("++count;", "writing variable 'count' requires holding mutex 'mutex'"),
        ("cleave::core::Lock lock(mutex); lock.unlock(); add_locked();", "'add_locked' requires holding mutex 'mutex'"),
    ],
)
def test_the_lint_fails_on_an_unguarded_access(body, complaint):
    source = Path("counter.cpp").resolve()
    write("counter.cpp", COUNTER.replace("BODY", body))
    command = f"{os.environ.get('CXX', 'c++')} -std=c++20 -I{ROOT} -c {source}"
    write("build/compile_commands.json", json.dumps([{"file": str(source), "command": command}]))
    done = subprocess.run(
        [sys.executable, ROOT / "scripts/tidy.py", TIDY, "build", source], capture_output=True, text=True
    )
    assert done.returncode == (1 if complaint else 0), done.stdout + done.stderr
    assert (complaint or "1 of 1 files are clean") in done.stdout
