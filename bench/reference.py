"""The ten jobs on the reference table, and what the runtime itself costs."""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import (
    BIN,
    OUT,
    PEERS,
    ROOT,
    Run,
    best,
    cat,
    cleave,
    in_memory,
    load,
    native,
    output_of,
    peer,
    process,
    race,
    ratio,
    reference,
    repeated,
    shell,
    show,
    snippet,
)

METHODS = {"random": "", "stratify": "--stratify label", "group": "--group user", "shuffle": "--shuffle"}
JOBS = [*(f"csv-{method}" for method in METHODS), "parquet-random", "load", *(f"mem-{method}" for method in METHODS)]
COMMANDS = {"load": "", **{f"mem-{name}": f"split t --ratios 0.8 {method}" for name, method in METHODS.items()}}
POLARS_LOAD = "t = pl.read_csv('{}').with_columns(pl.col('ts').str.to_datetime('%Y-%m-%d %H:%M:%S'))"


def ours(job: str, folder: Path) -> Run:
    source, _, method = job.partition("-")
    if source == "load":
        return load(folder / "events.csv")
    if source == "mem":
        return in_memory(folder / "events.csv", COMMANDS[job])
    return cleave("split", folder / f"events.{source}", f"--ratios 0.8 {METHODS[method]}")


def against_peers() -> None:
    folder = reference()
    offered = output_of(sys.executable, PEERS / "peers.py").splitlines()
    copy = cat(folder / "events.csv")
    pairs = {}

    def rows() -> Iterator[list[object]]:
        for job in JOBS:
            own, polars = pairs[job] = ours(job, folder), peer("polars", job, folder)
            others = [
                ratio(peer(name, job, folder, 1), own) if f"{name} {job}" in offered else ""
                for name in ("duckdb", "sklearn")
            ]
            yield [
                job,
                own,
                f"{own.mib:.0f} MiB" if own.mib else "",
                ratio(polars, own),
                *others,
                ratio(copy, own) if job.startswith("csv") else "",
            ]

    show(["Job", "cleave", "Peak", "Polars", "DuckDB", "pandas, scikit-learn", "`cat`"], rows())
    draw(pairs, ROOT / "docs/speed.svg")


def draw(pairs: dict[str, tuple[Run, Run]], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cleave", "font.family": "sans-serif"})
    figure, axes = pyplot.subplots(figsize=(7, 3.4), layout="constrained")
    speeds = [polars.seconds / own.seconds for own, polars in pairs.values()]
    axes.bar_label(axes.barh(list(pairs), speeds, color="#2a7f62"), fmt="%.1f×", padding=3)
    axes.axvline(1, color="#444444", linewidth=1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("times as fast as Polars, on 10 million rows (the line is Polars)")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def costs() -> None:
    folder = reference()
    table = folder / "events.csv"
    before, _, after = shell(f"load t {table}; nodes; split t --ratios 0.8 --in-order; nodes")[1:]
    used = [status["nodes"][0]["memory_used"] for status in (before, after)]
    summed = {name: statistics.median(turns) for name, turns in native("task", table).items()}
    described = snippet(POLARS_LOAD.format(table), "t.describe()")
    tiny = best(
        lambda: process(BIN / "cleave", "split", ROOT / "examples/flowers.csv", "--ratios", "0.8", "-o", OUT), 20
    )
    importing = best(lambda: process(sys.executable, "-c", "import polars"), 10)
    rows: list[list[object]] = [
        ["Size of the loaded frame", f"{used[0] / 2**20:.0f} MiB"],
        ["Memory that a split of it in order adds", f"{used[1] / used[0] - 1:.2%}"],
        [
            "That split is faster than a random one",
            ratio(ours("mem-random", folder), in_memory(table, "split t --ratios 0.8 --in-order")),
        ],
        ["A task that sums a column takes, of a plain threaded loop's time", ratio(summed["task"], summed["loop"])],
        ["`describe` is faster than Polars'", ratio(described, in_memory(table, "describe t"))],
        ["A split of 150 rows is faster than importing Polars", ratio(importing, tiny)],
    ]
    for job, command in COMMANDS.items():
        one, two = race(*(repeated(table, command, "--threads", threads) for threads in (1, 2)))
        rows.append([f"Two threads against one: {job}", ratio(one, two)])
    (best_name, fastest), *others = native("targets", table).items()
    for name, seconds in others:
        rows += [
            [f"Speed of {name} against {best_name}: {job}", f"{min(fastest[job]) / min(seconds[job]):.0%}"]
            for job in fastest
        ]
    show(["Cost", "Measured"], rows)
