"""The baseline for `split --labels`, in the tests and in bench/: the iterative method of Sechidis, Tsoumakas and
Vlahavas, "On the Stratification of Multi-label Data" (2011), and the measure of how even a split is.

A table is the label of each entry, and where each row's entries start, as in a CSR matrix or an Arrow list.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def iterative_stratification(
    starts: NDArray[Any], labels: NDArray[Any], ratios: NDArray[Any], seed: int
) -> NDArray[Any]:
    """Each row's part. The label with the fewest rows left goes next. Each of its rows joins the part that most wants
    that label, or among equals the one that most wants rows, or among those a random one."""
    random = np.random.default_rng(seed)
    rows = len(starts) - 1
    left = np.bincount(labels)
    wanted_rows = rows * ratios
    wanted = np.outer(left, ratios)
    rows_with = np.split(
        np.repeat(np.arange(rows), np.diff(starts))[np.argsort(labels, kind="stable")], np.cumsum(left)
    )
    parts = np.full(rows, -1)

    def choose(candidates: NDArray[Any]) -> int:
        if len(candidates) > 1:
            room = wanted_rows[candidates]
            candidates = candidates[room == room.max()]
        part = int(candidates[random.integers(len(candidates)) if len(candidates) > 1 else 0])
        wanted_rows[part] -= 1
        return part

    while left.any():
        label = random.choice(np.flatnonzero(left == left[left > 0].min()))
        desire = wanted[label]
        for row in random.permutation(rows_with[label][parts[rows_with[label]] < 0]).tolist():
            parts[row] = part = choose((desire == desire.max()).nonzero()[0])
            own = labels[starts[row] : starts[row + 1]]
            wanted[own, part] -= 1
            left[own] -= 1
    all_parts = np.arange(len(ratios))
    for row in np.flatnonzero(parts < 0).tolist():
        parts[row] = choose(all_parts)
    return parts


def distances(starts: NDArray[Any], labels: NDArray[Any], parts: NDArray[Any], shares: NDArray[Any]) -> NDArray[Any]:
    """For each label that has rows, and each part: how many rows the label is from having that share of its own."""
    counts = np.zeros((labels.max() + 1, len(shares)))
    np.add.at(counts, (labels, np.repeat(parts, np.diff(starts))), 1)
    counts = counts[counts.any(axis=1)]
    # Rounded, so that exactly one row does not pass for less.
    rounded: NDArray[Any] = np.abs(counts - np.outer(counts.sum(axis=1), shares)).round(9)
    return rounded


def random_labels(rows: int, count: int, mean: float, skew: float, seed: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """A table in which each row draws a Poisson number of labels, the k-th of them in proportion to 1 / k^skew."""
    random = np.random.default_rng(seed)
    weights = np.arange(1.0, count + 1) ** -skew
    row_of = np.repeat(np.arange(rows), random.poisson(mean, rows))
    row_of, labels = np.divmod(
        np.unique(row_of * count + random.choice(count, len(row_of), p=weights / weights.sum())), count
    )
    return np.searchsorted(row_of, np.arange(rows + 1)), labels
