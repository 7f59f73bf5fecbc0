import subprocess
import sys

import pytest

from harness import ROOT, write


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("frame/a.cpp", '#include "base/text.h"\n#include "cleave/error.h"', None),
        ("frame/a.cpp", '#include "io/table.h"', "may not include io/table.h"),
        ("net/a.h", '#include "frame/chunk.h"', "may not include frame/chunk.h"),
        ("ops/a.h", '#include "api/commands.h"', "may not include api/commands.h"),
        ("io/a.cpp", '#include "io/formats/toy/toy.h"', "may not include io/formats/toy/toy.h"),
        ("io/formats/other/a.cpp", '#include "io/formats/toy/toy.h"', "may not include io/formats/toy/toy.h"),
        ("ops/a.cpp", 'if (format->name == "toy2") return;', 'names the format "toy2"'),
        ("ops/a.cpp", 'fail("add --force");', "spells a flag"),
        ("tools/a.cpp", 'fail("add --force");', None),
        ("split/a.cpp", "return std::filesystem::exists(path);", "calls filesystem::exists"),
        ("split/a.cpp", '// Not "toy2", --force or File(path).', None),
    ],
)
def test_the_check_holds_each_seam(path, text, fault):
    write("io/formats/toy/toy.cpp", '#include "io/formats/toy/toy.h"\nToy toy({.name = "toy2"});')
    write(path, text)
    done = subprocess.run([sys.executable, ROOT / "scripts/check_layers.py", "."], capture_output=True, text=True)
    assert done.returncode == len(done.stderr.splitlines()) == (1 if fault else 0)
    assert fault is None or done.stderr.startswith(f"{path} {fault}")
