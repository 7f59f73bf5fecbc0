import subprocess
import sys

from harness import ROOT, write


def test_the_check_finds_an_include_from_a_later_folder():
    write("frame/a.cpp", '#include "base/text.h"\n#include "cleave/error.h"\n#include "io/table/table.h"\n')
    write("net/b.h", '#include "frame/chunk.h"\n')
    done = subprocess.run([sys.executable, ROOT / "scripts/check_layers.py", "."], capture_output=True, text=True)
    assert done.stderr == "frame/a.cpp may not include io/table/table.h\nnet/b.h may not include frame/chunk.h\n"
