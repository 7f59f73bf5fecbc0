from collections.abc import Iterable
from typing import Any, SupportsIndex, overload


class Parts[Table](list[Table]):
    """The parts of a split or a partition, in order. They can also be taken by name: `parts["test"]`."""

    names: list[str]
    manifest: dict[str, Any]
    """What the command prints with --json: the options, and each part's rows, labels, groups and times."""

    def __init__(self, parts: Iterable[Table], names: list[str], manifest: dict[str, Any]) -> None:
        super().__init__(parts)
        self.names = names
        self.manifest = manifest

    @overload
    def __getitem__(self, key: SupportsIndex | str, /) -> Table: ...
    @overload
    def __getitem__(self, key: slice, /) -> list[Table]: ...
    def __getitem__(self, key: SupportsIndex | str | slice, /) -> Table | list[Table]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self.names:
            raise KeyError(key)
        return super().__getitem__(self.names.index(key))
