"""One face for the tables of pandas, Polars, pyarrow and Hugging Face. Only key columns leave them."""

import contextlib
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cleave._errors import Error

Rows = NDArray[np.int64]
Item = TypeVar("Item")
Result = TypeVar("Result")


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


class _HuggingFace(Table):
    def names(self) -> list[str]:
        return list(self.data.column_names)

    def select(self, columns: Sequence[int]) -> Any:
        return self.data.select_columns([self.names()[at] for at in columns])

    def keys(self, columns: Sequence[int]) -> Any:
        # Its own table would ignore an indices mapping. This format replaces the caller's, and any transform.
        return self.data.with_format("arrow").select_columns([self.names()[at] for at in columns])[:]

    def whole(self) -> Any:
        return self.keys(range(len(self.names())))

    def with_column(self, name: str, values: Any) -> Any:
        return self.data.add_column(name, values)


def _is(data: Any, module: str, *classes: str) -> bool:
    """Imports nothing: an object's library has been imported already."""
    # Many projects have a module `datasets` of their own.
    found = (getattr(sys.modules.get(module), name, None) for name in classes)
    return any(isinstance(kind, type) and isinstance(data, kind) for kind in found)


def is_table(data: Any) -> bool:
    """Whether it has named columns, and is not just one column's values."""
    return hasattr(data, "columns") or hasattr(data, "column_names")


def table_of(data: Any) -> Table:
    if _is(data, "pandas", "DataFrame"):
        return _Pandas(data)
    if _is(data, "polars", "DataFrame"):
        return _Polars(data)
    if _is(data, "datasets", "Dataset"):
        return _HuggingFace(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return _Arrow(data)
    if hasattr(data, "__arrow_c_stream__") and not _is(data, "pandas", "Series") and not _is(data, "polars", "Series"):
        return _Arrow(pa.table(data))
    if _is(data, "datasets", "DatasetDict"):
        raise TypeError(f"a DatasetDict is several tables; give one of {list(data)}")
    raise TypeError(
        f"cleave takes a table of pandas, Polars, Arrow or Hugging Face here, not {type(data).__name__}; "
        "see split_files for paths, train_test_split for arrays, and cleave.spark for Spark"
    )


def dataset_of(data: Any) -> Any:
    """Any table as a `Dataset` of Hugging Face."""
    if _is(data, "datasets", "Dataset"):
        return data
    return import_module("datasets").Dataset(pa.table(table_of(data).whole()))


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
    elif isinstance(values, pa.Table):
        columns = values.columns
    elif np.ndim(values) == 2:
        columns = list(np.asarray(values).T)
    else:
        columns = [values]
    return arrow_table([f"{name}{at or ''}" for at in range(len(columns))], columns)


def label_table(name: str, values: Any) -> Any:
    """Likewise for several labels to a row: a matrix of 0 and 1, or a collection of labels for each row."""
    if hasattr(values, "tocsc"):
        matrix = values.tocsc()
        columns = [matrix[:, [at]].toarray().ravel() != 0 for at in range(matrix.shape[1])]
        return arrow_table([f"{name}{at or ''}" for at in range(len(columns))], columns)
    if is_table(values) or len(getattr(values, "shape", ())) == 2:
        return key_table(name, values)
    if not isinstance(values, pa.Array | pa.ChunkedArray) and not _is(values, "polars", "Series"):
        values = [sorted(row) if isinstance(row, set | frozenset) else row for row in values]
        if all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(values[0]) for row in values):
            cells = np.asarray(values)
            if cells.size > 0 and cells.dtype.kind in "biuf" and np.isin(cells, (0, 1)).all():
                return key_table(name, cells)
    return arrow_table([name], [values])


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
    if _is(data, "datasets", "Dataset"):
        return data.select(rows, keep_in_memory=True)
    if isinstance(data, np.ndarray):
        return data.take(rows, axis=0)
    if hasattr(data, "tocsr"):
        return data.tocsr()[rows]
    return data[rows] if hasattr(data, "shape") else [data[row] for row in rows.tolist()]


def _take_scattered_texts(texts: Any, selections: Sequence[Rows]) -> list[Any] | None:
    """Texts that repeat are looked up in a dictionary, which stays in the cache while the rows jump about."""
    sample = texts[:4096]
    are_scattered = any((np.diff(rows[:64]) < 0).any() for rows in selections)
    if not are_scattered or not pa.types.is_large_string(texts.type) or len(sample.unique()) > len(sample) // 4:
        return None
    coded = texts.dictionary_encode().combine_chunks()
    return [coded.dictionary.take(coded.indices.take(rows)) for rows in selections]


def _take_from_column(column: Any, selections: Sequence[Rows]) -> list[Any]:
    pandas, values = sys.modules["pandas"], column.array
    is_text = isinstance(values, pandas.arrays.ArrowStringArray)
    texts = _take_scattered_texts(values.__arrow_array__(), selections) if is_text else None
    taken = map(column.dtype.__from_arrow__, texts) if texts else map(values.take, selections)
    return [pandas.Series(each, dtype=column.dtype, copy=False) for each in taken]


def _take_by_columns(frame: Any, selections: Sequence[Rows]) -> list[Any]:
    """pandas itself takes one column after another."""
    columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # Texts take longest, so they start first.
        order = sorted(range(len(columns)), key=lambda at: columns[at].dtype.kind != "O")
        futures = {at: pool.submit(_take_from_column, columns[at], selections) for at in order}
    parts = []
    for number, rows in enumerate(selections):
        part = type(frame)({at: futures[at].result()[number] for at in range(len(columns))}, copy=False)
        part.index, part.columns = frame.index.take(rows), frame.columns
        parts.append(part.__finalize__(frame, method="take"))
    return parts


def take_each(data: Any, selections: Sequence[Rows]) -> list[Any]:
    """One `take` for each selection, on several threads."""
    is_plain_frame = type(data) is getattr(sys.modules.get("pandas"), "DataFrame", None)
    # Hundreds of separate columns would slow down what the caller does next.
    if is_plain_frame and 1 < data.shape[1] <= 64 and sum(map(len, selections)) >= 50_000 * len(selections):
        return _take_by_columns(data, selections)
    return two_at_a_time(lambda rows: take(data, rows), selections)


def two_at_a_time(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For copying, during which the libraries let go of the GIL."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))
