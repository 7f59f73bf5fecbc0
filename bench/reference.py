"""The ten jobs on the reference table, and what the runtime itself costs."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import (
    BIN,
    OUT,
    ROOT,
    Run,
    Side,
    cat,
    cleave,
    cold_and_warm,
    load,
    native,
    peer,
    peer_runs,
    process,
    race,
    ratio,
    ratios,
    reference,
    shell,
    show,
    snippet,
    versus,
    warm,
)

METHODS = {"random": "", "stratify": "--stratify label", "group": "--group user", "shuffle": "--shuffle"}
FILE_JOBS = [*(f"csv-{method}" for method in METHODS), "parquet-random", "load"]
COMMANDS = {"load": "", **{f"mem-{name}": f"split t --ratios 0.8 {method}" for name, method in METHODS.items()}}
POLARS_LOAD = "t = pl.read_csv('{}').with_columns(pl.col('ts').str.to_datetime('%Y-%m-%d %H:%M:%S'))"


def sides_of(job: str, library: str) -> tuple[Side, Side]:
    kind, _, method = job.partition("-")
    source = reference() / ("events.parquet" if kind == "parquet" else "events.csv")
    own = cleave("split", source, f"--ratios 0.8 {METHODS[method]}") if method else load(source)
    return own, peer(library, method or "load", source)


def cold_then_warm(run: Callable[[], list[Run] | tuple[Run, Run]]) -> list[Side]:
    """Two sides of a race, which one process serves."""
    runs: list[Run] = []

    def cold() -> Run:
        runs[:] = run()
        return runs[0]

    return [cold, lambda: runs[1]]


def against_polars() -> None:
    table = reference() / "events.csv"
    speeds = {}

    def files() -> Iterator[list[object]]:
        for job in FILE_JOBS:
            own, polars, *copy = race(*sides_of(job, "polars"), *[cat(table)] * job.startswith("csv"))
            speeds[job] = statistics.median(ratios(polars, own))
            yield [job, own, f"{own.mib:.0f} MiB", ratio(polars, own), ratio(own, *copy) if copy else ""]

    def frames() -> Iterator[list[object]]:
        for job in (f"mem-{method}" for method in METHODS):
            cold, hot, polars_cold, polars_hot = race(
                *cold_then_warm(partial(cold_and_warm, table, COMMANDS[job])),
                *cold_then_warm(partial(peer_runs, "polars", job, table)),
            )
            speeds[f"{job}, warm"] = statistics.median(ratios(polars_hot, hot))
            yield [job, cold, hot, ratio(polars_cold, cold), ratio(polars_hot, hot)]

    show(["Job", "cleave", "Peak", "Times as fast as Polars", "Of the time of `cat`"], files())
    show(["Job", "Cold", "Warm", "Times as fast as Polars, cold", "Warm"], frames())
    draw(speeds, ROOT / "docs/speed.svg")


def cold_costs() -> None:
    """What a first job takes longer than a repeat, against faulting in as many bytes as its parts have."""
    table = reference() / "events.csv"

    def after_pause(side: Side) -> Run:
        """By then, a virtual machine has handed its free pages back to the host."""
        time.sleep(8)
        return side()

    def row(job: str) -> list[object]:
        _, before, _, after = shell(f"load t {table}; nodes; {COMMANDS[job]}; nodes")
        size = after["nodes"][0]["memory_used"] - before["nodes"][0]["memory_used"]

        def extra() -> Run:
            cold, hot = cold_and_warm(table, COMMANDS[job])
            return Run(cold.seconds - hot.seconds)

        def bare() -> Run:
            return Run(native("faults", table, size)["seconds"])

        own, least = race(partial(after_pause, extra), partial(after_pause, bare))
        return [job, f"{size / 2**20:.0f} MiB", own, least, ratio(own, least)]

    show(["Job", "Parts", "Cold less warm", "Bare faults", "Ratio"], (row(f"mem-{method}") for method in METHODS))


def against_others() -> None:
    cases = [("duckdb", job) for job in ("csv-random", "csv-stratify", "parquet-random", "load")]
    cases += [("sklearn", job) for job in ("csv-stratify", "load")]
    rows = ([job, library, ratio(*race(*reversed(sides_of(job, library)), runs=1))] for library, job in cases)
    show(["Job", "Peer", "Times as fast, in one turn"], rows)


def draw(speeds: dict[str, float], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cleave", "font.family": "sans-serif"})
    figure, axes = pyplot.subplots(figsize=(7, 3.4), layout="constrained")
    axes.bar_label(axes.barh(list(speeds), list(speeds.values()), color="#2a7f62"), fmt="%.1f×", padding=3)
    axes.axvline(1, color="#444444", linewidth=1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("times as fast as Polars, on 10 million rows (the line is Polars)")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def costs() -> None:
    table = reference() / "events.csv"
    before, _, after = shell(f"load t {table}; nodes; split t --ratios 0.8 --in-order; nodes")[1:]
    used = [status["nodes"][0]["memory_used"] for status in (before, after)]
    task, loop = (Run(0, turns=tuple(turns)) for turns in native("task", table).values())
    in_order = warm(table, "split t --ratios 0.8 --in-order")
    describing = snippet(POLARS_LOAD.format(table), "t.describe()")
    tiny = partial(process, BIN / "cleave", "split", ROOT / "examples/flowers.csv", "--ratios", "0.8", "-o", OUT)
    importing = partial(process, sys.executable, "-c", "import polars")
    rows: list[list[object]] = [
        ["Size of the loaded frame", f"{used[0] / 2**20:.0f} MiB"],
        ["Memory that a split of it in order adds", f"{used[1] / used[0] - 1:.2%}"],
        ["That split is faster than a random one", versus(warm(table, COMMANDS["mem-random"]), in_order)],
        ["A task that sums a column takes, of a plain threaded loop's time", ratio(task, loop)],
        [
            "`describe` is faster than Polars', both cold",
            versus(describing, lambda: Run(shell(f"load t {table}; describe t")[-1]["seconds"])),
        ],
        ["A split of 150 rows is faster than importing Polars", ratio(*race(importing, tiny, runs=9))],
    ]
    for job, command in COMMANDS.items():
        rows.append(
            [f"Two threads against one: {job}", versus(*(warm(table, command, "--threads", n) for n in (1, 2)))]
        )
    (best_name, fastest), *others = native("targets", table).items()
    for name, seconds in others:
        for job in fastest:
            speed = ratio(*(Run(0, turns=tuple(each[job])) for each in (fastest, seconds)))
            rows.append([f"Speed of {name} against {best_name}: {job}", speed])
    show(["Cost", "Measured"], rows)
