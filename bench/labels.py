"""`split --labels` against the iterative method in NumPy: its speed, how even it is, and how it scales."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from measure import BIN, DATA, OUT, ROOT, Run, clear_output, process, race, ratio, show

sys.path.append(str(ROOT / "tests/support"))
from iterative_stratification import distances, iterative_stratification, random_labels  # noqa: E402

FIFTHS = np.full(5, 0.2)


def table_of(starts: NDArray[Any], labels: NDArray[Any]) -> pl.DataFrame:
    return pl.DataFrame(
        {"id": np.arange(len(starts) - 1), "tags": pl.Series(pa.LargeListArray.from_arrays(starts, labels))}
    )


def baseline(lists: pl.Series) -> NDArray[Any]:
    array = lists.rechunk().to_arrow()
    parts: NDArray[Any] = iterative_stratification(array.offsets.to_numpy(), array.values.to_numpy(), FIFTHS, 0)
    return parts


def timed(work: Callable[[], object]) -> Run:
    clear_output()
    start = time.perf_counter()
    work()
    return Run(time.perf_counter() - start)


def speed() -> None:
    from cleave import assign

    table = table_of(*random_labels(1_000_000, 200, 3, 1, 0))
    csv, parquet = DATA / "labels.csv", DATA / "labels.parquet"
    table.with_columns(pl.col("tags").cast(pl.List(pl.String)).list.join("|")).write_csv(csv)
    table.write_parquet(parquet)

    def baseline_on_csv() -> None:
        read = pl.read_csv(csv)
        lists = read["tags"].replace("", None).str.split("|").cast(pl.List(pl.Int64)).fill_null([])
        parts = baseline(lists)
        for part in range(5):
            read.filter(parts == part).write_csv(OUT / f"{part}.csv")

    def baseline_on_parquet() -> None:
        read = pl.read_parquet(parquet)
        parts = baseline(read["tags"])
        for part in range(5):
            read.filter(parts == part).write_parquet(OUT / f"{part}.parquet")

    def on_file(*words: object) -> Callable[[], Run]:
        return lambda: process(BIN / "cleave", "split", *words, "--folds", 5, "--labels", "tags", "-o", OUT)

    jobs: list[tuple[str, Callable[[], Run], Callable[[], object]]] = [
        (
            "Each row's fold, from Polars",
            lambda: timed(lambda: assign(table, folds=5, labels="tags")),
            lambda: baseline(table["tags"]),
        ),
        ("CSV file to files", on_file(csv, "--label-sep", "|"), baseline_on_csv),
        ("Parquet file to files", on_file(parquet), baseline_on_parquet),
    ]

    def row(name: str, own: Callable[[], Run], peer: Callable[[], object]) -> list[object]:
        ours, theirs = race(own, lambda: timed(peer))
        return [name, ours, f"{ours.mib:.0f} MiB" if ours.mib else "", theirs, ratio(theirs, ours)]

    show(["A million rows, 200 labels", "cleave", "Peak", "NumPy", "Times as fast"], (row(*job) for job in jobs))


def evenness() -> None:
    from cleave import assign

    warnings.simplefilter("ignore")
    found = []
    for trial in range(300):
        random = np.random.default_rng(trial)
        rows, count = random.choice([200, 1000, 4000]), random.choice([5, 20, 80, 300])
        starts, labels = random_labels(rows, count, random.choice([1.5, 3, 6]), random.choice([0, 0.7, 1.3]), trial)
        ratios = np.array([[1] * 5, [1] * 10, [1, 1], [4, 1], [14, 3, 3]][trial % 5])
        shares = ratios / ratios.sum()
        ours = assign(table_of(starts, labels), ":".join(map(str, ratios)), labels="tags", seed=trial)
        theirs = iterative_stratification(starts, labels, shares, trial)
        errors = [distances(starts, labels, parts, shares) for parts in (ours, theirs)]
        found.append([[(each.max(axis=1) < 1).mean(), each.max(), (each**2).sum()] for each in errors])
    own, peer = np.array(found).transpose(1, 2, 0)
    show(
        [
            f"{len(found)} random tables",
            "Tables with all labels within one row",
            "Labels within one row",
            "Furthest label",
            "Tables with the smaller error",
        ],
        (
            [
                name,
                sum(each[0] == 1),
                f"{each[0].mean():.1%}",
                f"{each[1].max():.1f} rows",
                sum(each[2] < other[2] - 1e-6),
            ]
            for name, each, other in [("cleave", own, peer), ("NumPy", peer, own)]
        ),
    )


def scaling() -> None:
    from cleave import assign

    def rows() -> Iterator[list[object]]:
        for count, labels, mean, folds in [
            (1_000_000, 200, 3, 5),
            (10_000_000, 200, 3, 5),
            (1_000_000, 100_000, 3, 5),
            (1_000_000, 200, 3, 1000),
            (1_000_000, 200, 20, 5),
        ]:
            table = table_of(*random_labels(count, labels, mean, 1, 0))
            run = min(timed(lambda: assign(table, folds=folds, labels="tags")) for _ in range(3))  # noqa: B023
            yield [f"{count:,}", f"{labels:,}", mean, f"{folds:,}", run]

    show(["Rows", "Labels", "Drawn for a row", "Folds", "Time"], rows())


def labels() -> None:
    speed()
    evenness()
    scaling()
