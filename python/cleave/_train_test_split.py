"""scikit-learn's function of that name."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from cleave._divide import split_rows
from cleave._errors import UsageError, warn
from cleave._options import simplest_fraction
from cleave._tables import key_table, length_of, take_each, two_at_a_time


def _seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int.from_bytes((np.random if random_state is None else random_state).bytes(8), "big")


def _count(name: str, size: Any, rows: int, rounded: Any) -> int | None:
    if size is None:
        return None
    if not 0 < size < (rows if isinstance(size, Integral) else 1):
        raise UsageError(f"{name}={size} is neither a ratio between 0 and 1 nor a count below the {rows} rows")
    return int(size if isinstance(size, Integral) else rounded(simplest_fraction(size) * rows))


def train_test_split(
    *arrays: Any,
    test_size: float | None = None,
    train_size: float | None = None,
    random_state: Any = None,
    shuffle: bool = True,
    stratify: Any = None,
) -> list[Any]:
    """Takes the arguments of scikit-learn's, and returns the train and the test rows of each array in turn.

    The rows are those of `cleave split --shuffle` with `random_state` as its seed, and not those that scikit-learn
    would draw. A label with a single row is no error.
    """
    if all(array is None for array in arrays):
        raise UsageError("give at least one array to split")
    lengths = [length_of(array) for array in (*arrays, stratify) if array is not None]
    if len(set(lengths)) > 1:
        raise UsageError(f"the arrays have different numbers of rows: {lengths}")
    rows = lengths[0]
    test = _count("test_size", 0.25 if test_size is None and train_size is None else test_size, rows, math.ceil)
    train = _count("train_size", train_size, rows, math.floor)
    sizes = [rows - (test or 0) if train is None else train, rows - (train or 0) if test is None else test]
    # Scripts expect scikit-learn's ValueError here.
    if sum(sizes) > rows or 0 in sizes:
        raise UsageError(f"{rows} rows cannot give {sizes[0]} to train on and {sizes[1]} to test on")
    if random_state is not None and not shuffle:
        warn("random_state= has no effect with shuffle=False")
    keys = None if stratify is None else key_table("stratify", stratify)
    options = {
        "sizes": sizes + [None] * (sum(sizes) < rows),
        "shuffle" if shuffle else "in_order": True,
        "seed": _seed_of(random_state) if shuffle else 0,
        "stratify": None if keys is None else keys.column_names,
    }
    parts = split_rows(keys, rows, options)
    pairs = two_at_a_time(lambda array: [None, None] if array is None else take_each(array, parts[:2]), arrays)
    return [part for pair in pairs for part in pair]
