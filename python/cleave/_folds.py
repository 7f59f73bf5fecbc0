"""A cross-validator for scikit-learn."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metadata_routing import MetadataRequest

from cleave._divide import split_rows
from cleave._errors import UsageError, warn
from cleave._tables import Rows, key_table, length_of, two_at_a_time


class Folds(BaseCrossValidator):  # type: ignore[misc]
    """The folds of `cleave split --folds`, wherever scikit-learn takes `cv=`.

    With `stratify`, each fold gets the same mix of `y`. With `labels`, `y` has several labels to a row, as a dense
    matrix of 0 and 1 or a series of lists. With `group`, rows with equal `groups` stay together, and a call without
    groups is an error. The folds depend on the data and on `seed` alone.
    """

    def __init__(
        self, n_splits: int = 5, *, stratify: bool = False, labels: bool = False, group: bool = False, seed: int = 0
    ) -> None:
        self.n_splits = n_splits
        self.stratify = stratify
        self.labels = labels
        self.group = group
        self.seed = seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds, whatever the data."""
        return self.n_splits

    def get_metadata_routing(self) -> Any:
        """Asks for `groups` only if it uses them, so that scikit-learn reports those passed in vain."""
        request = MetadataRequest(owner=type(self).__name__)
        if self.group:
            request.split.add_request(param="groups", alias=True)
        return request

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Rows, Rows]]:
        """The train and the test row numbers of each fold."""
        if groups is not None and not self.group:
            warn("Folds ignores the groups, so they may leak across folds; use Folds(group=True)")
        rows = length_of(X)
        options: dict[str, Any] = {"folds": self.n_splits, "seed": self.seed}
        columns: dict[str, Any] = {}
        for option, wanted, name, values in [
            ("stratify", self.stratify, "y", y),
            ("labels", self.labels, "y", y),
            ("group", self.group, "groups", groups),
        ]:
            if not wanted:
                continue
            if values is None or length_of(values) != rows:
                raise UsageError(f"Folds({option}=True) needs {name}, with one value for each of the {rows} rows")
            table = key_table(name, values)
            options[option] = table.column_names
            columns.update(zip(table.column_names, table.columns))
        tests = split_rows(pa.table(columns) if columns else None, rows, options)
        batches = (two_at_a_time(lambda test: (_others(test, rows), test), two) for two in itertools.batched(tests, 2))
        return itertools.chain.from_iterable(batches)


def _others(members: Rows, rows: int) -> Rows:
    is_other = np.ones(rows, bool)
    is_other[members] = False
    return np.flatnonzero(is_other)
