"""Times processes by turns, and prints tables."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("CLEAVE_BIN", ROOT / "build/bin"))
DATA = Path(os.environ.get("CLEAVE_BENCH_DATA", "/dev/shm/cleave-bench"))
OUT = DATA / "out"
RUNS = int(os.environ.get("CLEAVE_BENCH_RUNS", "3"))


class Run(NamedTuple):
    seconds: float
    mib: float = 0
    # Of a race: the seconds of each turn.
    turns: tuple[float, ...] = ()


Side = Callable[[], Run]


def race(*sides: Side, runs: int = RUNS) -> list[Run]:
    """Each side's median time and highest peak. They take turns, so that a slow spell of the machine hits all."""
    rounds = [[side() for side in sides] for _ in range(runs)]
    times = [tuple(run.seconds for run in own) for own in zip(*rounds)]
    peaks = [max(run.mib for run in own) for own in zip(*rounds)]
    return [Run(statistics.median(turns), peak, turns) for turns, peak in zip(times, peaks)]


def ratios(above: Run, below: Run) -> list[float]:
    if above.turns and len(above.turns) == len(below.turns):
        return [a / b for a, b in zip(above.turns, below.turns)]
    return [above.seconds / below.seconds]


def ratio(above: Run | float, below: Run | float) -> str:
    """The median over the turns, with the range."""
    each = ratios(*(run if isinstance(run, Run) else Run(run) for run in (above, below)))
    middle = statistics.median(each)
    digits = 2 if middle < 3 else 1
    spread = f" ({min(each):.{digits}f}–{max(each):.{digits}f})" if len(each) > 1 else ""
    return f"{middle:.{digits}f}×{spread}"


def versus(above: Side, below: Side) -> str:
    return ratio(*race(above, below))


def output_of(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True).stdout


def clear_output() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)


def process(*words: object, keep: bool = False) -> Run:
    """A whole process, with the output folder emptied first. GNU time tells its peak, without this one's."""
    if not keep:
        clear_output()
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{words}: {done.stderr}")
    return Run(seconds, int(done.stderr.split()[-1]) / 1024)


def cleave(verb: str, source: Path, options: str) -> Side:
    return partial(process, BIN / "cleave", verb, source, *options.split(), "-o", OUT)


def cat(source: Path) -> Side:
    return partial(process, "sh", "-c", f"cat {source} > {OUT}/copy")


def load(source: Path) -> Side:
    return partial(process, BIN / "cleave", "shell", "-c", f"load t {source}")


def shell(script: str, *options: object) -> list[dict[str, Any]]:
    return [
        json.loads(line)
        for line in output_of(BIN / "cleave", "shell", "--json", "-q", "-c", script, *options).splitlines()
    ]


def cold_and_warm(source: Path, command: str, *options: object) -> tuple[Run, Run]:
    """The shell's own seconds for a split of the loaded frame `t`: the first, and the best of three repeats."""
    answers = shell(f"load t {source};" + f"{command}; drop t.train t.test;" * 4, *options)
    first, *repeats = (Run(split["seconds"]) for split in answers[1::2])
    return first, min(repeats)


def warm(source: Path, command: str, *options: object) -> Side:
    """Of a split, or else of the load."""
    if command:
        return lambda: cold_and_warm(source, command, *options)[1]
    return lambda: min(Run(load["seconds"]) for load in shell(f"load t {source}; drop t;" * 4, *options)[2::2])


def peer_runs(name: str, job: str, source: Path) -> list[Run]:
    """The cold time and, for a job on a frame, the warm one."""
    clear_output()
    return [
        Run(float(word)) for word in output_of(sys.executable, ROOT / "bench/peers.py", name, job, source, OUT).split()
    ]


def peer(name: str, job: str, source: Path) -> Side:
    return lambda: peer_runs(name, job, source)[0]


def snippet(setup: str, timed: str) -> Side:
    """Python in a process of its own, without its imports and its setup."""
    code = f"import time\nimport numpy as np, polars as pl\n{setup}\nstart = time.perf_counter()\n{timed}\nprint(time.perf_counter() - start)"

    def once() -> Run:
        clear_output()
        return Run(float(output_of(sys.executable, "-c", code).split()[-1]))

    return once


def native(what: str, source: Path, *more: object) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(output_of(BIN / "native_bench", what, source, *more))
    return result


def reference(rows: int = 10_000_000) -> Path:
    """The folder that holds events.csv and events.parquet."""
    folder = DATA / f"events-{rows}"
    if not (folder / "events.parquet").exists():
        output_of(sys.executable, ROOT / "bench/events.py", folder, rows)
    return folder


def show(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(heads) + " |\n|" + " --- |" + " ---: |" * (len(heads) - 1), flush=True)
    for row in rows:
        print(
            "| " + " | ".join(f"{cell.seconds:.3g} s" if isinstance(cell, Run) else str(cell) for cell in row) + " |",
            flush=True,
        )
    print()
