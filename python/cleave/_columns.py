"""Finds a table's columns by the names that options take."""

from collections.abc import Sequence

import pyarrow as pa

from cleave import _native
from cleave._cluster import Frame
from cleave._tables import Table, table_of


def find_columns(table: Table, names: Sequence[str]) -> tuple[Table, list[int]]:
    """The table with one more column for each dotted path among the names, and where the named columns are in it."""
    own = table
    for path, parent in _native.find_paths(own.names(), names):
        session = _native.Session([], True)
        parents = session.put(own.keys([parent]).__arrow_c_stream__(), "", False, "")
        _, (members,) = session.divide("partition", parents, [("parts", "1"), ("columns", path)])
        table = table_of(table.with_column(path, pa.table(Frame(session, members))[path].combine_chunks()))
    return table, _native.find_columns(table.names(), names)
