"""Every method beside the random split, how they scale, and how well groups and strata are balanced."""

import shutil
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from measure import BIN, DATA, OUT, Run, Side, cleave, process, race, ratio, reference, show

SPLITS = [
    "--in-order",
    "--stratify label",
    "--bins price=10",
    "--group user",
    "--linked user,ts",
    "--group user --stratify label",
    "--hash user",
    "--time ts",
    "--time ts --gap 7d",
    "--time ts --per user",
    "--shuffle",
    "--tag part",
]
PARTITIONS = [
    "--parts 100",
    "--by country",
    "--hash user --parts 100",
    "--range user --parts 100",
    "--range ts --parts 100 --weight price",
]


def methods() -> None:
    table = reference() / "events.csv"
    plain = cleave("split", table, "--ratios 0.8")
    held = DATA / "held.csv"
    pl.DataFrame({"user": np.arange(0, 500_000, 10)}).write_csv(held)

    def row(name: str, side: Side, copies: int = 1) -> list[object]:
        random, run = race(lambda: Run(copies * plain().seconds), side)
        return [f"`{name}`", ratio(run, random), f"{run.mib:.0f} MiB"]

    def rows() -> Iterator[list[object]]:
        for options in SPLITS:
            yield row(f"split {options}", cleave("split", table, f"--ratios 0.8 {options}"))
        yield row("split --holdout FILE --on user", cleave("split", table, f"--ratios 0.8 --holdout {held} --on user"))
        yield row("split --folds 100", cleave("split", table, "--folds 100"))
        yield row("split --folds 3 --pairs", cleave("split", table, "--folds 3 --pairs"), 3)
        for options in PARTITIONS:
            yield row(f"partition {options}", cleave("partition", table, options))
        cleave("split", table, "--ratios 0.8 --group user")()
        parts = OUT.rename(DATA / "audited")
        yield row("audit", partial(process, BIN / "cleave", "audit", parts))
        shutil.rmtree(parts)

    show(["Command", "Time, against the random split", "Peak"], rows())


def scaling() -> None:
    small, large = (reference(rows) / "events.csv" for rows in (2_000_000, 20_000_000))
    keys = DATA / "keys.csv"
    random = np.random.default_rng(1)
    pl.DataFrame(
        {f"k{count}": random.integers(0, count, 10_000_000) for count in (100, 1000, 100_000, 1_000_000)}
    ).write_csv(keys)
    cases = [
        (f"Rows: `{options or 'random'}`", (small, options), (large, options))
        for options in ("", "--stratify label", "--group user", "--time ts")
    ]
    cases += [
        ("Groups: a million", (keys, "--group k100000"), (keys, "--group k1000000")),
        ("Strata: a thousand", (keys, "--stratify k100"), (keys, "--stratify k1000")),
        ("Strata: a million", (keys, "--stratify k100000"), (keys, "--stratify k1000000")),
    ]
    cases = [(name, *((table, f"--ratios 0.8 {options}") for table, options in pair)) for name, *pair in cases]  # type: ignore[misc]
    cases += [
        (f"Parts: {parts:,}", (small, f"--folds {parts // 10}"), (small, f"--folds {parts}"))
        for parts in (1000, 100_000)
    ]

    def rows() -> Iterator[list[object]]:
        for name, fewer, more in cases:
            run, tenth = race(cleave("split", *more), cleave("split", *fewer))
            yield [name, ratio(run, tenth), f"{run.mib:.0f} MiB"]

    show(["Ten times the", "Time", "Peak"], rows())
    keys.unlink()


def mix_error(folds: NDArray[Any], labels: NDArray[Any], count: int) -> float:
    """The root mean square of each fold's share of each label, and of all rows, less its ratio."""
    classes = [labels == label for label in np.unique(labels)] + [np.ones(len(labels), bool)]
    return float(
        np.sqrt(
            np.mean([(np.bincount(folds[rows], minlength=count) / rows.sum() - 1 / count) ** 2 for rows in classes])
        )
    )


def balance() -> None:
    from cleave import assign

    warnings.simplefilter("ignore")
    errors = []
    for trial in range(600):
        random = np.random.default_rng(trial)
        count, kinds = int(random.choice([2, 3, 5, 10])), random.choice([2, 3, 8])
        sizes = np.ceil(random.lognormal(1.5, random.choice([0.3, 1, 1.5]), random.choice([12, 40, 150, 600]))).astype(
            int
        )
        mixes = random.dirichlet(random.dirichlet(np.ones(kinds) * 2) * random.choice([0.3, 3, 30]) + 0.01, len(sizes))
        labels = np.concatenate([random.choice(kinds, size, p=mix) for size, mix in zip(sizes, mixes)])
        groups = np.repeat(np.arange(len(sizes)), sizes)
        theirs = np.zeros(len(labels), int)
        for fold, (_, test) in enumerate(StratifiedGroupKFold(count).split(labels, labels, groups)):
            theirs[test] = fold
        ours = assign(pl.DataFrame({"y": labels, "g": groups}), folds=count, stratify="y", group="g")
        errors.append([mix_error(folds, labels, count) for folds in (ours, theirs)])
    own, peer = np.array(errors).T
    tied = np.isclose(own, peer)
    show(
        ["Against StratifiedGroupKFold", "Better", "Equal", "Worse", "Mean error", "Its mean error"],
        [
            [
                f"{len(own)} tables",
                sum(~tied & (own < peer)),
                sum(tied),
                sum(~tied & (own > peer)),
                f"{own.mean():.4f}",
                f"{peer.mean():.4f}",
            ]
        ],
    )
