"""Folders of small files: against a Python loop and `cp -r`, and the memory that millions take."""

import os
import random
import shutil
import sys
from functools import partial
from pathlib import Path

from measure import BIN, DATA, OUT, Run, clear_output, process, race, ratio, show

# What people write: list, shuffle, and copy each file to its part.
LOOP = """
import os, random, shutil, sys
source, out = sys.argv[1:]
for label in sorted(os.listdir(source)):
    names = sorted(os.listdir(os.path.join(source, label)))
    random.Random(0).shuffle(names)
    cut = len(names) * 8 // 10
    for part, chosen in ("train", names[:cut]), ("test", names[cut:]):
        folder = os.path.join(out, part, label)
        os.makedirs(folder)
        for name in chosen:
            shutil.copy2(os.path.join(source, label, name), os.path.join(folder, name))
"""


def made_folder(count: int, classes: int, sizes: range) -> Path:
    folder = DATA / f"files-{count}"
    if folder.exists():
        return folder
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    rng = random.Random(0)
    for label in range(classes):
        (draft / f"class_{label:04}").mkdir(parents=True)
        for number in range(label, count, classes):
            with open(f"{draft}/class_{label:04}/patient_{number // 7:06}_image_{number:07}.jpg", "wb", 0) as file:
                file.write(rng.randbytes(rng.choice(sizes)))
    return draft.rename(folder)


def split(source: Path, options: str) -> list[object]:
    return [BIN / "cleave", "split", source, "--files", "--test", "0.2", *options.split(), "-o", OUT]


def settled(*words: object) -> Run:
    """Nobody pays for writing out what the run before left."""
    clear_output()
    os.sync()
    return process(*words, keep=True)


def small_files() -> None:
    source = made_folder(100_000, 100, range(1000, 8000))
    jobs = {
        "a loop of `shutil.copy2`": partial(settled, sys.executable, "-c", LOOP, source, OUT),
        "`cp -r`": partial(settled, "cp", "-r", source, OUT),
        **{
            f"`{options}`": partial(settled, *split(source, options))
            for options in ["--stratify folder", "--group content", "--link hard"]
        },
    }
    loop, copy, *own = race(*jobs.values())
    rows = ([name, run, ratio(loop, run), ratio(copy, run)] for name, run in zip(list(jobs)[2:], own, strict=True))
    show(["100,000 files", "Time", "As fast as the loop", "As `cp -r`"], rows)
    clear_output()


def many_files() -> None:
    source = made_folder(2_000_000, 1000, range(8, 9))
    # A RAM disk may lack the inodes for a second copy of all.
    cases = ["--stratify folder --only test", "--group content --to csv", "--together stem --to csv"]
    rows = ([f"`{options}`", f"{process(*split(source, options)).mib:.0f} MiB"] for options in cases)
    show(["2,000,000 files", "Peak"], rows)
    clear_output()
