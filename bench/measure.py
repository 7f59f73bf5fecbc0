"""Times processes, and prints tables."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("CLEAVE_BIN", ROOT / "build/bin"))
PEERS = Path(os.environ.get("CLEAVE_BENCH_PEERS", ROOT / "../shared/bench"))
DATA = Path(os.environ.get("CLEAVE_BENCH_DATA", "/dev/shm/cleave-bench"))
OUT = DATA / "out"
RUNS = int(os.environ.get("CLEAVE_BENCH_RUNS", "3"))


class Run(NamedTuple):
    seconds: float
    mib: float = 0


def best(run: Callable[[], Run], runs: int = RUNS) -> Run:
    return min(run() for _ in range(runs))


def race(first: Callable[[], Run], second: Callable[[], Run]) -> tuple[Run, Run]:
    """The best of each, for ratios near 1. They take turns, so that a slow spell of the machine hits both."""
    firsts, seconds = zip(*((first(), second()) for _ in range(RUNS)), strict=True)
    return min(firsts), min(seconds)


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


def cleave(verb: str, source: Path, options: str) -> Run:
    return best(lambda: process(BIN / "cleave", verb, source, *options.split(), "-o", OUT))


def cat(source: Path) -> Run:
    return best(lambda: process("sh", "-c", f"cat {source} > {OUT}/copy"))


def shell(script: str, *options: object) -> list[dict[str, Any]]:
    return [
        json.loads(line)
        for line in output_of(BIN / "cleave", "shell", "--json", "-q", "-c", script, *options).splitlines()
    ]


def in_memory(source: Path, command: str) -> Run:
    """The shell's own seconds for a command on the loaded frame `t`, the first time that it runs."""
    return best(lambda: Run(shell(f"load t {source}; {command}")[-1]["seconds"]))


def repeated(source: Path, command: str, *options: object) -> Callable[[], Run]:
    """The best of several runs in one shell, of a split or else of the load. The later ones get pages that were just
    freed, which a virtual machine need not fetch from its host first."""
    if not command:
        return lambda: min(Run(load["seconds"]) for load in shell(f"load t {source}; drop t;" * 3, *options)[::2])
    script = f"load t {source};" + f"{command}; drop t.train t.test;" * 12
    return lambda: min(Run(split["seconds"]) for split in shell(script, *options)[1::2])


def load(source: Path) -> Run:
    return best(lambda: process(BIN / "cleave", "shell", "-c", f"load t {source}"))


def peer(name: str, job: str, folder: Path, runs: int = RUNS) -> Run:
    return best(
        lambda: Run(*map(float, output_of(sys.executable, PEERS / "peers.py", name, job, folder).split())), runs
    )


def snippet(setup: str, timed: str, runs: int = RUNS) -> Run:
    """Python in a process of its own, without its imports and its setup."""
    code = f"import time\nimport numpy as np, polars as pl\n{setup}\nstart = time.perf_counter()\n{timed}\nprint(time.perf_counter() - start)"

    def once() -> Run:
        clear_output()
        return Run(float(output_of(sys.executable, "-c", code).split()[-1]))

    return best(once, runs)


def native(what: str, source: Path) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(output_of(BIN / "native_bench", what, source))
    return result


def reference(rows: int = 10_000_000) -> Path:
    """The folder that holds events.csv and events.parquet."""
    folder = DATA / f"events-{rows}"
    if not (folder / "events.parquet").exists():
        output_of(sys.executable, PEERS / "make_table.py", folder, rows)
    return folder


def ratio(slower: Run | float, faster: Run | float) -> str:
    above, below = (run.seconds if isinstance(run, Run) else run for run in (slower, faster))
    return f"{above / below:.{2 if above < 3 * below else 1}f}×"


def show(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(heads) + " |\n|" + " --- |" + " ---: |" * (len(heads) - 1), flush=True)
    for row in rows:
        print(
            "| " + " | ".join(f"{cell.seconds:.3g} s" if isinstance(cell, Run) else str(cell) for cell in row) + " |",
            flush=True,
        )
    print()
