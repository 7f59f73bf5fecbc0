"""The keywords of the calls, which are the options of the commands. A test holds them to what the commands declare.

Type checkers and editors read them here. At run time the commands check them, so that the messages are the same.
"""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from fractions import Fraction
from typing import Any, TypeAlias, TypedDict, TypeVar, get_args

import numpy as np

from cleave import _native

Kind = TypeVar("Kind")
Path: TypeAlias = str | os.PathLike[str]
Flag: TypeAlias = bool | np.bool_ | None
Count: TypeAlias = int | np.integer[Any] | str | None
Size: TypeAlias = float | Fraction | np.number[Any] | str
Ratios: TypeAlias = Size | Iterable[Size] | None
Columns: TypeAlias = str | Sequence[str] | None
Bins: TypeAlias = Mapping[str, int] | Columns
Texts: TypeAlias = Mapping[str, float | str] | Columns
Time: TypeAlias = date | np.datetime64 | float | str
Types: TypeAlias = Mapping[str, type | str] | Columns


class Running(TypedDict, total=False):
    threads: Count
    memory: Count
    temp_dir: Path | None


class Connect(Running, total=False):
    rendezvous: Path | None
    wait_nodes: Count
    wait_seconds: Count
    secret_file: Path | None
    local_nodes: Count
    copies: Count
    plugin: Path | Sequence[Path] | None


class Anywhere(Connect, total=False):
    cluster: str | None


class Selecting(TypedDict, total=False):
    """The reading options that also apply to a table."""

    columns: Columns
    where: str | None
    date_format: str | None


class Reading(Selecting, total=False):
    format: str | None
    sep: str | None
    header: Flag
    no_header: Flag
    no_quotes: Flag
    skip: Count
    skip_first: Count
    skip_last: Count
    null: str | Sequence[str] | None
    type: Types
    decimal_comma: Flag
    encoding: str | None
    skip_bad_rows: Flag
    keep_blank_rows: Flag
    nested: Flag
    sheet: str | None
    table_version: Count
    files: Flag
    fields: str | None
    together: str | None
    join: Path | None
    join_on: str | None
    per_folder: Flag
    upload: Flag
    chunk_size: Count


class Load(Reading, total=False):
    force: Flag


class Reporting(TypedDict, total=False):
    report: Path | None
    force: Flag


class Dividing(Anywhere, Reporting, total=False):
    only: str | None
    dry_run: Flag


class ToFrames(Selecting, total=False):
    as_: str | None


class ToFile(Reading, total=False):
    to: str | None
    link: str | None
    sync: Flag
    download: Flag


class ToFiles(ToFile, total=False):
    rows_per_file: Count
    per_file: Flag
    manifest: Path | None


class Naming(TypedDict, total=False):
    seed: Count
    names: str | Iterable[str] | None


class Strata(TypedDict, total=False):
    stratify: Columns
    bins: Bins


class Similarity(TypedDict, total=False):
    similar: Texts
    allow_bad_images: bool
    shingle: str | Mapping[str, int] | None
    normalize: Flag


class SplitMethod(Naming, Strata, Similarity, total=False):
    sizes: str | Iterable[Count] | None
    test: Size | None
    valid: Size | None
    folds: Count
    allow_empty: Flag
    in_order: Flag
    labels: Columns
    label_sep: str | None
    group: Columns
    linked: Columns
    hash: Columns
    time: Columns
    cuts: Time | Iterable[Time] | None
    gap: timedelta | np.timedelta64 | float | str | None
    per: Columns
    last: Count | Iterable[int]
    window: Count
    holdout: Any
    on: Columns
    balance: Mapping[str, str] | Columns
    like: Path | None
    extend: Path | None
    id: Columns


class Splitting(SplitMethod, Dividing, total=False):
    pairs: Flag
    repeats: Count
    tag: str | None
    shuffle: Flag


class Partitioning(Naming, Dividing, total=False):
    parts: Count
    rows: Count
    hash: Columns
    by: Columns
    keep_key: Flag
    range: Columns
    weight: str | None
    max_width: Size | None
    shuffle: Flag


class Deduping(Similarity, Dividing, total=False):
    on: Columns
    against: Any
    overlap: Texts
    against_on: Columns


class Sampling(Strata, Anywhere, total=False):
    group: Columns
    linked: Columns
    hash: Columns
    seed: Count
    shuffle: Flag
    force: Flag


class Split(Splitting, ToFrames): ...


class SplitFiles(Splitting, ToFiles): ...


class Assign(SplitMethod, Anywhere, Reporting, total=False):
    where: str | None
    date_format: str | None


class SparkSplit(SplitMethod, total=False):
    pairs: Flag
    repeats: Count
    only: str | None
    dry_run: Flag
    where: str | None
    date_format: str | None


class Partition(Partitioning, ToFrames): ...


class PartitionFiles(Partitioning, ToFiles): ...


class Dedupe(Deduping, ToFrames): ...


class DedupeFiles(Deduping, ToFiles): ...


class Sample(Sampling, ToFrames): ...


class SampleFiles(Sampling, ToFile): ...


class Verify(Reporting, Reading, Anywhere, total=False):
    manifest: Path | None
    extend: Path | None
    holdout: Path | Sequence[Path] | None
    against: Path | Sequence[Path] | None


class Audit(Strata, Similarity, Reporting, Reading, Anywhere, total=False):
    group: Columns
    linked: Columns
    time: Columns
    per: Columns
    overlap: Texts
    manifest: Path | None
    matches: Path | None


def options_by_keyword(command: str) -> dict[str, tuple[str, str]]:
    """The heading and the help of each option, in the order of `--help`."""
    declared = _native.declared_options(command)
    return {"as_" if name == "as" else name.replace("-", "_"): (heading, text) for name, heading, text in declared}


Call = TypeVar("Call", bound=Callable[..., Any])


def keywords_of(command: str) -> Callable[[Call], Call]:
    """Spells out `**options: Unpack[...]` for `inspect.signature`, and adds their help to the docstring."""

    def describe(function: Any) -> Any:
        signature = inspect.signature(function)
        *own, options = signature.parameters.values()
        types = get_args(options.annotation)[0].__annotations__
        declared = options_by_keyword(command)
        keywords = [*(key for key in declared if key in types), *(key for key in types if key not in declared)]
        added = [inspect.Parameter(key, options.KEYWORD_ONLY, default=None, annotation=types[key]) for key in keywords]
        function.__signature__ = signature.replace(parameters=[*own, *added])
        lines = [f"    {key}: {declared[key][1]}" for key in keywords if key in declared]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Keyword Args:", *lines])
        return function

    return describe
