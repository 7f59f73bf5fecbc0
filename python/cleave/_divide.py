"""Splits, partitions, deduplication and audits of tables, frames and files."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from typing_extensions import Unpack

from cleave import _keywords, _native
from cleave._cluster import Frame, Path, paths_of
from cleave._columns import find_columns
from cleave._errors import UsageError, warn
from cleave._keywords import Kind, keywords_of
from cleave._keywords import Ratios as Ratios
from cleave._options import Options, options_of
from cleave._parts import Parts
from cleave._summary import Report, report_of
from cleave._tables import Rows, Table, arrow_table, is_table, table_of, take, take_each

_SESSION_KEYWORDS = [name.replace("-", "_") for name in _native.session_options()]


def start_session(keywords: dict[str, Any], has_frames: bool = True) -> _native.Session:
    """Takes the keywords that say where to run out of the others."""
    return _native.Session(options_of({key: keywords.pop(key, None) for key in _SESSION_KEYWORDS}), has_frames)


def _table_keyword(keywords: dict[str, Any]) -> str | None:
    """The keyword that gives a second table by its values, and not as files."""
    for keyword, files in ("holdout", str | os.PathLike), ("against", str | os.PathLike | list | tuple):
        if not isinstance(keywords.get(keyword), files | None):
            return keyword
    return None


class Request:
    """The options of one call. A second table that is not in a file becomes a frame, for as long as it is entered."""

    def __init__(self, session: _native.Session, keywords: dict[str, Any]) -> None:
        self._session = session
        self._keywords = keywords
        self._borrowed = ""

    def __enter__(self) -> Options:
        keyword = _table_keyword(self._keywords)
        if keyword is None:
            return options_of(self._keywords)
        # A manifest records only what follows the slash, so it is the same on every run.
        name = f"{keyword}-{os.urandom(8).hex()}/keys"
        options = options_of({**self._keywords, keyword: name})
        given = self._keywords[keyword]
        keys = table_of(given).whole() if is_table(given) else arrow_table([dict(options).get("on", "")], [given])
        self._session.put(keys.__arrow_c_stream__(), name, False, "")
        self._borrowed = name
        return options

    def __exit__(self, *_: object) -> None:
        if self._borrowed:
            self._session.run("drop", [self._borrowed], [])


def _parts_of(session: _native.Session, manifest_text: str, handles: list[_native.Handle]) -> Parts[Frame]:
    manifest = json.loads(manifest_text)
    names = [part["name"] for part in manifest["parts"] if "frame" in part]
    return Parts([Frame(session, handle) for handle in handles], names[: len(handles)], manifest)


def divide_numbers(
    session: _native.Session, command: str, keys: _native.Handle | None, rows: int, options: Options
) -> Parts[Frame]:
    """A frame of row numbers for each part, given the key columns if the method has any."""
    parts = _parts_of(session, *session.divide_row_numbers(command, keys, rows, options))
    # These describe the frames of row numbers, which users never see.
    parts.manifest.pop("reading", None)
    for part in parts.manifest["parts"]:
        part.pop("frame", None)
    return parts


def _put(session: _native.Session, keys: Any) -> _native.Handle | None:
    return None if keys is None else session.put(keys.__arrow_c_stream__(), "", False, "")


def _rows_in(numbers: Frame) -> Rows:
    return numbers._session.integers(numbers._handle)


def split_rows(keys: Any, rows: int, keywords: dict[str, Any], ending: str | tuple[str, ...] = "") -> list[Rows]:
    """The row numbers of each part whose name ends so, given an Arrow table of the key columns or None."""
    session = start_session({})
    parts = divide_numbers(session, "split", _put(session, keys), rows, options_of(keywords))
    return [_rows_in(part) for name, part in zip(parts.names, parts) if name.endswith(ending)]


def _numbers_of_table(command: str, table: Table, keywords: dict[str, Any]) -> Parts[Frame]:
    if "output" in keywords:
        raise UsageError(f"{command} returns tables; {command}_files writes files")
    reporting = {key: keywords.pop(key, None) for key in ("report", "force")} if keywords.get("report") else {}
    for keyword in ["force", "as_", "keep_key", "upload", "download"]:
        if keywords.get(keyword):
            warn(f"{keyword}= has no effect, since the parts are tables")
    session = start_session(keywords)
    with Request(session, keywords) as options:
        if reporting:
            # Its audit needs whole rows. They fall into the same parts as their keys do.
            whole = session.put(table.whole().__arrow_c_stream__(), "", False, "")
            session.divide(command, whole, options + options_of(reporting))
        columns = _native.key_columns(command, table.names(), options)
        if keywords.get("extend") and not keywords.get("id"):
            columns = list(range(len(table.names())))
        keys = _put(session, table.keys(columns) if columns else None)
        return divide_numbers(session, command, keys, len(table.data), options)


def _divide(command: str, data: Any, keywords: dict[str, Any]) -> Parts[Any]:
    if isinstance(data, Frame):
        with Request(data._session, keywords) as options:
            return _parts_of(data._session, *data._session.divide(command, data._handle, options))._summarized()
    table = kept = table_of(data)
    tag, wanted = keywords.get("tag"), keywords.pop("columns", None)
    if tag in table.names():
        raise UsageError(f"tag= takes the name of a new column, but the table has {tag!r}")
    if wanted is not None:
        names = [wanted] if isinstance(wanted, str) else list(map(str, wanted))
        wider, columns = find_columns(table, names)
        kept = table_of(wider.select(columns))
    numbers = _numbers_of_table(command, table, keywords)
    # An earlier split may have given it.
    tag = numbers.manifest["options"].get("tag")
    if tag is not None:
        tags = [pa.table(frame)[tag].combine_chunks() for frame in numbers]
        if "where" in numbers.manifest and numbers:
            kept = table_of(take(kept.data, _rows_in(numbers[0])))
        return Parts([kept.with_column(tag, values) for values in tags], numbers.names, numbers.manifest)._summarized()
    parts = take_each(kept.data, list(map(_rows_in, numbers)))
    return Parts(parts, numbers.names, numbers.manifest)._summarized()


@keywords_of("split")
def split(table: Kind, ratios: Ratios = None, **options: Unpack[_keywords.Split]) -> Parts[Kind]:
    """Cuts a table of pandas, Polars, Arrow or Hugging Face, or a cluster's frame, into parts of the same kind.

    The sizes are `ratios`, or `sizes=`, `test=` or `folds=`. A float means the simplest fraction that rounds to it.
    The method is random, or `in_order=True`, or `stratify=`, `labels=`, `group=`, `linked=`, `similar=`, `hash=` or
    `time=` with the name of a column or a list of names. Rows keep their order, unless `shuffle=True`. `seed` is 0 by
    default.
    """
    return _divide("split", table, {"ratios": ratios, **options})


@keywords_of("partition")
def partition(table: Kind, **options: Unpack[_keywords.Partition]) -> Parts[Kind]:
    """Cuts a table by count (`parts=`, `rows=`), by value (`by=`), or into `parts=` by `hash=` or `range=`."""
    return _divide("partition", table, {**options})


@keywords_of("dedupe")
def dedupe(table: Kind, **options: Unpack[_keywords.Dedupe]) -> Parts[Kind]:
    """The rows that are kept and those that are removed: all but the first of each set of duplicates.

    Duplicates are equal rows, or equal in `on=`, or joined by `similar=`. With `against=`, a table or files, only the
    rows that match it are removed, by `on=`, `similar=` or `overlap=`.
    """
    return _divide("dedupe", table, {**options})


def repeats_rows(parts: Parts[Frame]) -> bool:
    return bool(parts.manifest.get("balance", {}).get("way") == "up")


@keywords_of("split")
def assign(table: Any, ratios: Ratios = None, **options: Unpack[_keywords.Assign]) -> NDArray[np.int32]:
    """Each row's place among the parts that `split` would return, or -1 if `where=` leaves it out. It copies no row."""
    keywords: dict[str, Any] = {"ratios": ratios, **options}
    for keyword in ["pairs", "repeats", "tag", "only", "dry_run", "columns"]:
        if keywords.get(keyword):
            raise UsageError(f"assign gives each row one part, so it has no {keyword}=; use split")
    if keywords.pop("shuffle", False):
        warn("shuffle= has no effect, since assign moves no row")
    table = table_of(table)
    places = np.full(len(table.data), -1, np.int32)
    parts = _numbers_of_table("split", table, keywords)
    if inherited := parts.manifest["options"].keys() & {"pairs", "repeats", "tag"}:
        raise UsageError(f"assign gives each row one part, but the earlier split has {min(inherited)}=; use split")
    if repeats_rows(parts):
        raise UsageError("assign gives each row one part, so it cannot repeat rows for balance=; use split")
    for place, numbers in enumerate(parts):
        places[_rows_in(numbers)] = place
    return places


def _run_on_files(command: str, paths: Path | Sequence[Path], keywords: dict[str, Any]) -> dict[str, Any]:
    session = start_session(keywords, has_frames=_table_keyword(keywords) is not None)
    with Request(session, keywords) as options:
        result: dict[str, Any] = json.loads(session.run(command, paths_of(paths), options))
    return result


@keywords_of("split")
def split_files(
    inputs: Path | Sequence[Path], output: Path, ratios: Ratios = None, **options: Unpack[_keywords.SplitFiles]
) -> dict[str, Any]:
    """Splits files, folders or patterns into the folder `output`, as `cleave split` does, and returns the manifest."""
    return _run_on_files("split", inputs, {"output": output, "ratios": ratios, **options})


@keywords_of("partition")
def partition_files(
    inputs: Path | Sequence[Path], output: Path, **options: Unpack[_keywords.PartitionFiles]
) -> dict[str, Any]:
    """Partitions files into the folder `output`, as `cleave partition` does, and returns the manifest."""
    return _run_on_files("partition", inputs, {"output": output, **options})


@keywords_of("dedupe")
def dedupe_files(
    inputs: Path | Sequence[Path], output: Path, **options: Unpack[_keywords.DedupeFiles]
) -> dict[str, Any]:
    """Writes `kept` and `removed` into the folder `output`, as `cleave dedupe` does, and returns the manifest."""
    return _run_on_files("dedupe", inputs, {"output": output, **options})


@keywords_of("verify")
def verify(folder: Path, inputs: Path | Sequence[Path], **options: Unpack[_keywords.Verify]) -> Report:
    """Checks that the parts in `folder` are these files, divided as their manifest says.

    Returns what `cleave verify --json` prints. Its list "findings" is empty if they are.
    """
    return report_of(_run_on_files("verify", [folder, *paths_of(inputs)], {**options}))


@keywords_of("audit")
def audit(parts: Path | Sequence[Any] | Mapping[str, Any], **options: Unpack[_keywords.Audit]) -> Report:
    """Checks parts for shared rows, and by `group=`, `linked=`, `time=`, `similar=` or `overlap=`.

    They are a folder, a list of files, tables or frames, or a dict of tables by name. Returns what
    `cleave audit --json` prints. Its list "findings" is empty if nothing leaks.
    """
    keywords: dict[str, Any] = {**options}
    if isinstance(parts, Mapping):
        parts = Parts(parts.values(), list(parts), {})
    elif not isinstance(parts, Sequence | os.PathLike):
        raise TypeError(f"audit compares parts, so it takes a list of them and not a {type(parts).__name__}")
    if isinstance(parts, str | os.PathLike) or all(isinstance(part, str | os.PathLike) for part in parts):
        return report_of(_run_on_files("audit", parts, keywords))
    names = parts.names if isinstance(parts, Parts) else [f"part-{number}" for number in range(len(parts))]
    named: dict[str, Any] = dict(zip(names, parts))
    if isinstance(parts, Parts):
        if parts.manifest.get("options", {}).keys() & {"pairs", "repeats"}:
            raise UsageError("pairs and repeats share rows by design; audit one at a time, such as parts[:2]")
        if "time" in parts.manifest.get("options", {}):
            # Their times lie between and within those of the other parts.
            named = {name: part for name, part in named.items() if name not in ("unused", "holdout")}
        if "balance" in parts.manifest.get("options", {}):
            # The surplus shares its groups with the training part.
            named.pop("unused", None)
    if isinstance(parts[0], Frame) and all(
        isinstance(part, Frame) and part._session is parts[0]._session for part in parts
    ):
        session, names = parts[0]._session, [part._current_name() for part in named.values()]
    else:
        # Always in this process: on a cluster, the frames would stay behind under their names.
        session = start_session({key: keywords.pop(key, None) for key in ["threads", "memory", "temp_dir"]})
        names = list(named)
        for name, part in named.items():
            session.put(table_of(part).whole().__arrow_c_stream__(), name, False, "")
    return report_of(json.loads(session.run("audit", names, options_of(keywords))))
