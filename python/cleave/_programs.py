"""The commands `cleave` and `cleaved` of the wheel."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _run(name: str) -> NoReturn:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / name, [name, *sys.argv[1:]])


def cleave() -> NoReturn:
    _run("cleave")


def cleaved() -> NoReturn:
    _run("cleaved")
