"""Splits, partitions and audits of tables, frames and files."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleave import _native
from cleave._cluster import Frame, Path, paths_of
from cleave._errors import UsageError
from cleave._options import Options, options_of
from cleave._parts import Parts
from cleave._tables import Rows, arrow_table, table_of, take

Ratios = float | str | Fraction | Sequence[float | str | Fraction] | None

_SESSION_KEYWORDS = [
    "threads",
    "memory",
    "temp_dir",
    "cluster",
    "rendezvous",
    "wait_nodes",
    "wait_seconds",
    "secret_file",
    "local_nodes",
    "copies",
]


def start_session(keywords: dict[str, Any], has_frames: bool = True) -> _native.Session:
    """Takes the keywords that say where to run out of the others."""
    return _native.Session(options_of({key: keywords.pop(key, None) for key in _SESSION_KEYWORDS}), has_frames)


class Request:
    """The options of one call. Keys to hold out that are not in a file become a frame, for as long as it is entered."""

    def __init__(self, session: _native.Session, keywords: dict[str, Any]) -> None:
        self._session = session
        self._keywords = keywords
        self._borrowed = ""

    def __enter__(self) -> Options:
        held = self._keywords.get("holdout")
        if held is None or isinstance(held, str | os.PathLike):
            return options_of(self._keywords)
        name = f"holdout-{os.urandom(8).hex()}"
        options = options_of({**self._keywords, "holdout": name})
        is_table = hasattr(held, "columns")
        keys = table_of(held).whole() if is_table else arrow_table([dict(options).get("on", "")], [held])
        self._session.put(keys.__arrow_c_stream__(), name, False, "")
        self._borrowed = name
        return options

    def __exit__(self, *_: object) -> None:
        if self._borrowed:
            self._session.run("drop", [self._borrowed], [])


def parts_of[Part](manifest_text: str, made: list[Part]) -> Parts[Part]:
    manifest = json.loads(manifest_text)
    names = [part["name"] for part in manifest["parts"] if "frame" in part]
    return Parts(made, names[: len(made)], manifest)


def divide_rows(session: _native.Session, verb: str, keys: Any, rows: int, options: Options) -> Parts[Rows]:
    """The row numbers of each part, given a table of the key columns or, where there is none, None."""
    handle = None if keys is None else session.put(keys.__arrow_c_stream__(), "", False, "")
    manifest, frames = session.divide_row_numbers(verb, handle, rows, options)
    return parts_of(manifest, [session.integers(frame) for frame in frames])


def _rows_of_table(verb: str, data: Any, keywords: dict[str, Any]) -> Parts[Rows]:
    table = table_of(data)
    if "output" in keywords:
        raise UsageError(f"{verb} returns tables; {verb}_files writes files")
    session = start_session(keywords)
    with Request(session, keywords) as options:
        columns = session.key_columns(verb, table.names(), options)
        return divide_rows(session, verb, table.keys(columns) if columns else None, len(table.data), options)


def _numbers_of(parts: Parts[Rows], rows: int) -> NDArray[np.int32]:
    if sum(map(len, parts)) > rows:
        raise UsageError("with pairs or repeats a row stands in several parts; use split")
    numbers = np.full(rows, -1, np.int32)
    for number, members in enumerate(parts):
        numbers[members] = number
    return numbers


def _divide(verb: str, data: Any, keywords: dict[str, Any]) -> Parts[Any]:
    if isinstance(data, Frame):
        with Request(data._session, keywords) as options:
            manifest, handles = data._session.divide(verb, data._handle, options)
        return parts_of(manifest, [Frame(data._session, handle) for handle in handles])
    table = table_of(data)
    tag, wanted = keywords.pop("tag", None), keywords.pop("columns", None)
    if tag is not None and (tag in table.names() or keywords.get("shuffle")):
        raise UsageError("tag= takes the name of a new column, and does not combine with shuffle")
    rows = _rows_of_table(verb, table.data, keywords)
    if wanted is not None:
        names = [wanted] if isinstance(wanted, str) else list(map(str, wanted))
        table = table_of(table.select(_native.find_columns(table.names(), names)))
    if tag is not None:
        return Parts([table.with_texts(tag, rows.names, _numbers_of(rows, len(table.data)))], ["tagged"], rows.manifest)
    # The libraries let go of the GIL while they copy.
    with ThreadPoolExecutor(2) as pool:
        return Parts(pool.map(lambda members: take(table.data, members), rows), rows.names, rows.manifest)


def split[Table](table: Table, ratios: Ratios = None, **options: Any) -> Parts[Table]:
    """Cuts a table of pandas, Polars or Arrow, or a cluster's frame, into parts of the same kind.

    The sizes are `ratios`, or `sizes=`, `test=` or `folds=`. A float means the simplest fraction that rounds to it.
    The method is random, or `in_order=True`, or `stratify=`, `group=`, `linked=`, `hash=` or `time=` with the name of
    a column or a list of names. Rows keep their order, unless `shuffle=True`. `seed` is 0 by default.
    """
    return _divide("split", table, {"ratios": ratios, **options})


def partition[Table](table: Table, **options: Any) -> Parts[Table]:
    """Cuts a table by count (`parts=`, `rows=`), by value (`by=`), or into `parts=` by `hash=` or `range=`."""
    return _divide("partition", table, options)


def assign(table: Any, ratios: Ratios = None, **options: Any) -> NDArray[np.int32]:
    """Each row's place among the parts that `split` would return, without copying any row."""
    data = table_of(table).data
    return _numbers_of(_rows_of_table("split", data, {"ratios": ratios, **options}), len(data))


def _run_on_files(verb: str, paths: Path | Sequence[Path], keywords: dict[str, Any]) -> dict[str, Any]:
    session = start_session(keywords, has_frames=not isinstance(keywords.get("holdout", ""), str | os.PathLike | None))
    with Request(session, keywords) as options:
        result: dict[str, Any] = json.loads(session.run(verb, paths_of(paths), options))
    return result


def split_files(inputs: Path | Sequence[Path], output: Path, ratios: Ratios = None, **options: Any) -> dict[str, Any]:
    """Splits files, folders or patterns into the folder `output`, as `cleave split` does, and returns the manifest."""
    return _run_on_files("split", inputs, {"output": output, "ratios": ratios, **options})


def partition_files(inputs: Path | Sequence[Path], output: Path, **options: Any) -> dict[str, Any]:
    """Likewise for `cleave partition`."""
    return _run_on_files("partition", inputs, {"output": output, **options})


def audit(parts: Path | Sequence[Any], **options: Any) -> dict[str, Any]:
    """Checks parts for shared rows, and by `group=`, `linked=` or `time=`. They are a folder, files, tables or frames.

    Returns what `cleave audit --json` prints. Its list "findings" is empty if nothing leaks.
    """
    if isinstance(parts, str | os.PathLike) or all(isinstance(part, str | os.PathLike) for part in parts):
        return _run_on_files("audit", parts, options)
    if isinstance(parts[0], Frame):
        session, names = parts[0]._session, [part.name for part in parts]
    else:
        session = start_session(options)
        names = parts.names if isinstance(parts, Parts) else [f"part-{number}" for number in range(len(parts))]
        for name, part in zip(names, parts):
            session.put(table_of(part).whole().__arrow_c_stream__(), name, False, "")
    report: dict[str, Any] = json.loads(session.run("audit", names, options_of(options)))
    return report
