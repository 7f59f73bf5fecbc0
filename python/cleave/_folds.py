"""A cross-validator for scikit-learn."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metadata_routing import MetadataRequest

from cleave._columns import find_columns
from cleave._divide import split_rows
from cleave._errors import UsageError, warn
from cleave._tables import Rows, is_table, key_table, label_table, length_of, table_of, two_at_a_time


class Folds(BaseCrossValidator):  # type: ignore[misc]
    """The folds of `cleave split --folds`, wherever scikit-learn takes `cv=`.

    The folds depend on the data and on `seed` alone.

    Args:
        n_splits: The number of pairs of train and test rows.
        stratify: Each fold gets the same mix of `y`.
        group: Rows with equal `groups` stay together. A call without groups is an error.
        seed: Another seed gives other folds.
        time: Each pair tests on later rows than it trains on. It is the name of a column of `X`, or a time for each
            row, or True if the rows are in the order of time.
        gap: With `time`, the span before a test's first time that is not trained on. With `time=True` it counts rows.
        window: With `time`, a pair trains on only its last so many blocks.
        labels: `y` has several labels to a row, and each fold gets its share of each. `y` is then a matrix of 0 and 1,
            dense or sparse, or a list of labels for each row.
        repeats: All of it so many times, with the seed counted up.
        test: In place of folds, `n_splits` independent splits that each test on this ratio or count of rows.
        in_order: Each fold is a run of consecutive rows.
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        stratify: bool = False,
        group: bool = False,
        seed: int = 0,
        time: bool | str | Sequence[str] | ArrayLike | None = None,
        gap: float | str | timedelta | np.timedelta64 | None = None,
        window: int | None = None,
        labels: bool = False,
        repeats: int = 1,
        test: float | str | None = None,
        in_order: bool = False,
    ) -> None:
        self.n_splits = n_splits
        self.stratify = stratify
        self.group = group
        self.seed = seed
        self.time = time
        self.gap = gap
        self.window = window
        self.labels = labels
        self.repeats = repeats
        self.test = test
        self.in_order = in_order

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of a search may be older than some of the parameters.
        self.__dict__.update(Folds().__dict__ | state)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of pairs, whatever the data."""
        return self.n_splits * self.repeats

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
        is_timed = self.time is not None and self.time is not False
        options: dict[str, Any] = {"seed": self.seed, "gap": self.gap, "window": self.window, "in_order": self.in_order}
        if self.test is None:
            options |= {"folds": self.n_splits, "pairs": is_timed, "repeats": self.repeats}
        else:
            options |= {"test": self.test, "repeats": self.get_n_splits()}
        if options["repeats"] == 1:
            del options["repeats"]
        columns: dict[str, Any] = {}
        for option, wanted, name, values, table_of_keys in [
            ("stratify", self.stratify, "y", y, key_table),
            ("labels", self.labels, "y", y, label_table),
            ("group", self.group, "groups", groups, key_table),
            ("time", is_timed, "time", self._times(X) if is_timed else None, key_table),
        ]:
            if not wanted:
                continue
            if values is None or length_of(values) != rows:
                call = "Folds" if option == "time" else f"Folds({option}=True)"
                raise UsageError(f"{call} needs {name}, with one value for each of the {rows} rows")
            table = table_of_keys(name, values)
            options[option] = table.column_names
            columns.update(zip(table.column_names, table.columns))
        keys = pa.table(columns) if columns else None
        if is_timed:
            # Rows after a test, or in a gap, are in neither part.
            parts = split_rows(keys, rows, options, ("train", "test"))
            return zip(parts[::2], parts[1::2])
        tests = split_rows(keys, rows, options, "" if self.test is None else "test")
        pairs = (tests[first : first + 2] for first in range(0, len(tests), 2))
        batches = (two_at_a_time(lambda test: (_others(test, rows), test), two) for two in pairs)
        return itertools.chain.from_iterable(batches)

    def _times(self, X: Any) -> Any:
        if self.time is True:
            return np.arange(length_of(X))
        names: Any = [self.time] if isinstance(self.time, str) else self.time
        # A list as long as the table holds times, even if they are text.
        is_list = isinstance(names, list | tuple) and len(names) != length_of(X)
        if not isinstance(self.time, str) and not (is_list and all(isinstance(name, str) for name in names)):
            return self.time
        if not is_table(X):
            raise UsageError(f"time={self.time!r} names a column, but X has no names; give the times themselves")
        table, columns = find_columns(table_of(X), names)
        return pa.table(table.keys(columns))


def _others(members: Rows, rows: int) -> Rows:
    is_other = np.ones(rows, bool)
    is_other[members] = False
    return np.flatnonzero(is_other)
