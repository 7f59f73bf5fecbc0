"""One face for the tables of pandas, Polars and pyarrow. Only key columns leave them."""

import contextlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cleave._errors import Error

Rows = NDArray[np.int64]


class Table(ABC):
    def __init__(self, data: Any) -> None:
        self.data = data

    @abstractmethod
    def names(self) -> list[str]:
        """Of all that can be a key."""

    @abstractmethod
    def keys(self, columns: Sequence[int]) -> Any:
        """Something with `__arrow_c_stream__`."""

    @abstractmethod
    def select(self, columns: Sequence[int]) -> Any: ...

    @abstractmethod
    def with_column(self, name: str, values: Any) -> Any:
        """Appends an Arrow array."""

    def whole(self) -> Any:
        return self.data


class _Pandas(Table):
    def _levels(self) -> list[Any]:
        return [name for name in self.data.index.names if name is not None and name not in self.data.columns]

    def names(self) -> list[str]:
        return [str(name) for name in [*self.data.columns, *self._levels()]]

    def keys(self, columns: Sequence[int]) -> Any:
        own = len(self.data.columns)
        values = [
            self.data.iloc[:, at] if at < own else self.data.index.get_level_values(self._levels()[at - own])
            for at in columns
        ]
        names = self.names()
        return arrow_table([names[at] for at in columns], values)

    def whole(self) -> Any:
        return self.keys(range(len(self.names())))

    def select(self, columns: Sequence[int]) -> Any:
        return self.data.iloc[:, [at for at in columns if at < len(self.data.columns)]]

    def with_column(self, name: str, values: Any) -> Any:
        return self.data.assign(**{name: values.to_pandas().array})


class _Polars(Table):
    def names(self) -> list[str]:
        return list(self.data.columns)

    def select(self, columns: Sequence[int]) -> Any:
        return self.data[:, list(columns)]

    def keys(self, columns: Sequence[int]) -> Any:
        return self.select(columns)

    def with_column(self, name: str, values: Any) -> Any:
        return self.data.with_columns(sys.modules["polars"].Series(name, values))


class _Arrow(Table):
    def names(self) -> list[str]:
        return list(self.data.schema.names)

    def select(self, columns: Sequence[int]) -> Any:
        return self.data.select(list(columns))

    def keys(self, columns: Sequence[int]) -> Any:
        return self.select(columns)

    def with_column(self, name: str, values: Any) -> Any:
        return self.data.append_column(name, values)


def _is(data: Any, module: str, *classes: str) -> bool:
    """Imports nothing: an object's library has been imported already."""
    return module in sys.modules and isinstance(data, tuple(getattr(sys.modules[module], name) for name in classes))


def table_of(data: Any) -> Table:
    if _is(data, "pandas", "DataFrame"):
        return _Pandas(data)
    if _is(data, "polars", "DataFrame"):
        return _Polars(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return _Arrow(data)
    if hasattr(data, "__arrow_c_stream__") and not _is(data, "pandas", "Series") and not _is(data, "polars", "Series"):
        return _Arrow(pa.table(data))
    raise TypeError(
        f"cleave takes a table of pandas, Polars or Arrow here, not {type(data).__name__}; "
        "see split_files for paths, train_test_split for arrays, and cleave.spark for Spark"
    )


def _arrow_array(name: str, column: Any) -> Any:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if _is(column, "polars", "Series"):
        return pa.chunked_array(column)
    categories = getattr(getattr(column, "dtype", None), "categories", None)
    if _is(categories, "pandas", "IntervalIndex"):
        # The bins of pandas.cut would be structs in Arrow, which cannot be keys.
        column = sys.modules["pandas"].Categorical(column).rename_categories(str)
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise Error(f"the values of {name!r} have no one type that cleave can read: {error}") from error


def arrow_table(names: Sequence[str], columns: Sequence[Any]) -> Any:
    return pa.Table.from_arrays(list(map(_arrow_array, names, columns)), names=list(names))


def key_table(name: str, values: Any) -> Any:
    """A table of the labels or groups that scikit-learn passes: one array, or several columns."""
    if _is(values, "pandas", "DataFrame") or _is(values, "polars", "DataFrame"):
        columns = [values[column] for column in values.columns]
    elif np.ndim(values) == 2:
        columns = list(np.asarray(values).T)
    else:
        columns = [values]
    return arrow_table([f"{name}{at or ''}" for at in range(len(columns))], columns)


def length_of(data: Any) -> int:
    return int(data.shape[0]) if hasattr(data, "shape") else len(data)


def _take_from_arrow(table: Any, rows: Rows) -> Any:
    """pyarrow takes no rows from string views, nor from strings whose chunks come to over 2 GiB. Large strings work."""
    with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return table.take(rows)
    texts, bytes_ = ["string", "string_view"], ["binary", "binary_view"]
    large = dict.fromkeys(texts, pa.large_string()) | dict.fromkeys(bytes_, pa.large_binary())
    wide = table.cast(pa.schema(field.with_type(large.get(str(field.type), field.type)) for field in table.schema))
    if isinstance(table, pa.RecordBatch):
        return wide.take(rows).cast(table.schema)
    wide = wide.combine_chunks()
    pieces = np.array_split(rows, 1 + wide.nbytes // 2**28)
    return pa.concat_tables(wide.take(piece).cast(table.schema) for piece in pieces)


def take(data: Any, rows: Rows) -> Any:
    """Some rows of a table, an array, a sparse matrix or a list, as the same kind of thing."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        return _take_from_arrow(data, rows)
    if _is(data, "pandas", "DataFrame", "Series", "Index") or isinstance(data, pa.Array | pa.ChunkedArray):
        return data.take(rows)
    if isinstance(data, np.ndarray):
        return data.take(rows, axis=0)
    if hasattr(data, "tocsr"):
        return data.tocsr()[rows]
    return data[rows] if hasattr(data, "shape") else [data[row] for row in rows.tolist()]


def two_at_a_time[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For copying, during which the libraries let go of the GIL."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))
