from collections.abc import Iterable
from typing import Any, Self, SupportsIndex, overload


class Parts[Table](tuple[Table, ...]):
    """The parts of a split or a partition, in order. They can also be taken by name: `parts["test"]`."""

    names: list[str]
    manifest: dict[str, Any]
    """What the command prints with --json: the options, and each part's rows, labels, groups and times."""

    def __new__(cls, parts: Iterable[Table], names: list[str], manifest: dict[str, Any]) -> Self:
        self = super().__new__(cls, parts)
        self.names = names
        self.manifest = manifest
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Parts, (tuple(self), self.names, self.manifest)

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
