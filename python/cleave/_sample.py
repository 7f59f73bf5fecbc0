"""Samples of tables, frames and files."""

import json
from collections.abc import Sequence
from typing import Any, cast

from typing_extensions import Unpack

from cleave import _keywords, _native
from cleave._cluster import Frame, Path, paths_of
from cleave._columns import find_columns
from cleave._divide import start_session
from cleave._errors import UsageError
from cleave._keywords import Kind, Size, keywords_of
from cleave._options import options_of
from cleave._tables import table_of, take


@keywords_of("sample")
def sample(table: Kind, size: Size, **options: Unpack[_keywords.Sample]) -> Kind:
    """Draws rows without replacement from a table of pandas, Polars or Arrow, or from a cluster's frame.

    An int `size` counts rows, and a float is a share, rounded up. The draw is random, or by `stratify=`, `group=`,
    `linked=` or `hash=`. With one `seed`, a smaller random sample lies within a larger one. Rows keep their order,
    unless `shuffle=True`.
    """
    keywords: dict[str, Any] = {**options}
    if "output" in keywords:
        raise UsageError("sample returns a table; sample_files writes a file")
    if isinstance(table, Frame):
        _, (handle,) = table._session.divide("sample", table._handle, options_of({"size": size, **keywords}))
        return cast(Kind, Frame(table._session, handle))
    source = table_of(table)
    kept, wanted = source.data, keywords.pop("columns", None)
    if wanted is not None:
        names = [wanted] if isinstance(wanted, str) else list(map(str, wanted))
        wider, places = find_columns(source, names)
        kept = wider.select(places)
    session = start_session(keywords)
    given = options_of({"size": size, **keywords})
    columns = _native.key_columns("sample", source.names(), given)
    keys = session.put(source.keys(columns).__arrow_c_stream__(), "", False, "") if columns else None
    _, (numbers,) = session.divide_row_numbers("sample", keys, len(source.data), given)
    return cast(Kind, take(kept, session.integers(numbers)))


@keywords_of("sample")
def sample_files(
    inputs: Path | Sequence[Path], output: Path, size: Size, **options: Unpack[_keywords.SampleFiles]
) -> dict[str, Any]:
    """Writes a sample of files, folders or patterns as the file `output`, and returns its rows, bytes and checksum."""
    keywords: dict[str, Any] = {**options}
    session = start_session(keywords, has_frames=False)
    given = options_of({"output": output, "size": size, **keywords})
    result: dict[str, Any] = json.loads(session.run("sample", paths_of(inputs), given))
    return result
