import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any, Generic, SupportsIndex, TypeVar, overload

from typing_extensions import Self

from cleave._errors import UsageError
from cleave._summary import Summarized, summary_of
from cleave._tables import dataset_of

Table = TypeVar("Table", covariant=True)


class Parts(Summarized, tuple[Table, ...], Generic[Table]):
    """The parts of a split, a partition or a dedupe, in order. They can also be taken by name: `parts["test"]`."""

    names: list[str]
    manifest: dict[str, Any]
    """What the command prints with --json: the options, and each part's rows, labels, groups and times."""

    def __new__(cls, parts: Iterable[Table], names: list[str], manifest: dict[str, Any]) -> Self:
        self = super().__new__(cls, parts)
        self.names = names
        self.manifest = manifest
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Parts, (tuple(self), self.names, self.manifest), {"_summary": self._summary}

    def _summarized(self) -> Self:
        self._summary = summary_of(self.manifest)
        return self

    def to_dataset_dict(self) -> Any:
        """The parts by name, as Hugging Face's `DatasetDict`. Its names are words, so `fold-0` becomes `fold_0`."""
        names = [re.sub(r"\W", "_", name) for name in self.names]
        if len(set(names)) < len(names):
            raise UsageError("some parts' names differ only in characters that a DatasetDict forbids")
        return import_module("datasets").DatasetDict(zip(names, map(dataset_of, self)))

    @overload
    def __getitem__(self, key: SupportsIndex | str, /) -> Table: ...
    @overload
    def __getitem__(self, key: slice, /) -> tuple[Table, ...]: ...
    def __getitem__(self, key: SupportsIndex | str | slice, /) -> Table | tuple[Table, ...]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self.names:
            raise KeyError(key)
        return super().__getitem__(self.names.index(key))


# Pickles should not name a private module.
Parts.__module__ = "cleave"
