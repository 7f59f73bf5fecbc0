"""What the methods take with little memory, and where many keys lie on a cluster."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import polars as pl

from cluster import start_node
from measure import BIN, DATA, OUT, process, race, ratio, reference, show
from methods import PARTITIONS, SPLITS

NODES = 4
MORE_SPLITS = [
    "--stratify ts",
    "--group ts --stratify label",
    "--time ts --group id",
    "--time ts --per label",
    "--labels note --label-sep ,",
    "--labels note --label-sep , --group user",
    "--similar note",
    "--balance user",
]
HEADS = ["Command", "`--memory`", "Peak", "Without it", "Time, against that"]


def long_keys(rows: int) -> Path:
    """Each row has a key of its own, of 64 bytes."""
    path = DATA / f"long-keys-{rows}.csv"
    if not path.exists():
        numbers = pl.int_range(rows, dtype=pl.UInt64)
        key = pl.concat_str([numbers.hash(seed).cast(pl.String).str.zfill(20) for seed in range(3)] + [pl.lit("-key")])
        pl.LazyFrame().select(key.alias("key")).sink_csv(path)
    return path


def compared(name: str, limit: str, *words: object, keep: bool = False) -> list[object]:
    command = partial(process, BIN / "cleave", *words, "--threads", 2, keep=keep)
    free, bound = race(command, partial(command, "--memory", limit, "--temp-dir", DATA))
    return [f"`{name}`", limit, f"{bound.mib:.0f} MiB", f"{free.mib:.0f} MiB", ratio(bound, free)]


def memory() -> None:
    table = reference() / "events.csv"

    def rows() -> Iterator[list[object]]:
        for verb, options in (
            [("split", f"--ratios 0.8 {split}") for split in SPLITS + MORE_SPLITS]
            + [("partition", partition) for partition in PARTITIONS]
            + [("dedupe", "--on user,ts")]
        ):
            name = f"{verb} {options.removeprefix('--ratios 0.8 ')}"
            yield compared(name, "128MiB", verb, table, *options.split(), "-o", OUT)
        process(BIN / "cleave", "split", table, "--ratios", 0.8, "--group", "user", "-o", OUT)
        yield compared("audit", "128MiB", "audit", OUT, keep=True)
        old = DATA / "old-split"
        process(BIN / "cleave", "split", table, "--ratios", 0.8, "--group", "ts", "-o", old, "--force")
        yield compared("split --extend", "128MiB", "split", table, "--extend", old, "-o", OUT)
        held = ["--ratios", 0.8, "--holdout", old / "test.csv", "--on", "id"]
        yield compared("split --holdout FILE --on id", "128MiB", "split", table, *held, "-o", OUT)
        shutil.rmtree(old)

    show(HEADS, rows())


def peaks_of_daemons() -> list[float]:
    """In MiB, of this process's children."""
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    statuses = [Path(f"/proc/{child}/status").read_text() for child in children]
    return [int(status.partition("VmHWM:")[2].split()[0]) / 1024 for status in statuses]


def keys(rows: int = 10_000_000) -> None:
    words = ["split", long_keys(rows), "--ratios", 0.8, "--group", "key", "-o", OUT]
    others = [
        ["split", "--ratios", "0.8", "--stratify", "key"],
        ["partition", "--parts", "8", "--range", "key"],
        ["dedupe"],
    ]
    rows_shown = [compared("split --group key", "256MiB", *words)]
    for verb, *options in others if rows <= 10_000_000 else []:
        name = " ".join([verb, *options[2:]])
        rows_shown.append(compared(name, "256MiB", verb, long_keys(rows), *options, "-o", OUT))
    show(HEADS, rows_shown)
    with ExitStack() as stack:
        address = start_node(stack)
        for _ in range(NODES - 1):
            start_node(stack, "--join", address)
        client = process(BIN / "cleave", *words, "--cluster", address, "--secret-file", DATA / "secret")
        nodes = peaks_of_daemons()
    show(
        ["Nodes", "Peak of the client", "Peak of each node"],
        [[NODES, f"{client.mib:.0f} MiB", f"{min(nodes):.0f} to {max(nodes):.0f} MiB"]],
    )
