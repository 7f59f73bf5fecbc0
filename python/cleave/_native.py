"""The calls of module.cpp, with their types. Sessions and frames come from it as capsules."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

_calls = import_module("cleave._calls")
_Options = Sequence[tuple[str, str]]

version: str = _calls.version()
daemon_path: Callable[[], str] = _calls.daemon_path
new_secret: Callable[[], str] = _calls.new_secret
session_options: Callable[[], list[str]] = _calls.session_options
key_columns: Callable[[str, Sequence[str], _Options], list[int]] = _calls.key_columns
summary: Callable[[str], tuple[str, str]] = _calls.summary
declared_options: Callable[[str], list[list[str]]] = _calls.declared_options
find_paths: Callable[[Sequence[str], Sequence[str]], list[tuple[str, int]]] = _calls.find_paths
find_columns: Callable[[Sequence[str], Sequence[str]], list[int]] = _calls.find_columns


class Handle:
    def __init__(self, capsule: object) -> None:
        self.capsule = capsule
        self.id: int = _calls.id(capsule)
        self.name: str = _calls.name(capsule)
        self.rows: int = _calls.rows(capsule)

    @property
    def columns(self) -> list[tuple[str, str]]:
        return list(_calls.columns(self.capsule))

    def stream(self) -> object:
        return _calls.stream(self.capsule)


class _Integers:
    """Lends NumPy the memory that `owner` holds."""

    def __init__(self, owner: object, place: tuple[int, int]) -> None:
        self._owner = owner
        self.__array_interface__ = {"version": 3, "typestr": "<i8", "data": (place[0], False), "shape": (place[1],)}


def _array(owner: object, place: tuple[int, int]) -> NDArray[np.int64]:
    return np.asarray(_Integers(owner, place)) if place[1] else np.empty(0, np.int64)


def _division(manifest: str, capsules: list[Any]) -> tuple[str, list[Handle]]:
    return manifest, [Handle(capsule) for capsule in capsules]


class Session:
    def __init__(self, options: _Options, has_frames: bool) -> None:
        self._capsule = _calls.start(options, has_frames)

    def run(self, command: str, operands: Sequence[str], options: _Options) -> str:
        return str(_calls.run(self._capsule, command, operands, options))

    def open(self, name: str) -> Handle:
        return Handle(_calls.open(self._capsule, name))

    def put(self, stream: object, name: str, force: bool, address: str) -> Handle:
        return Handle(_calls.put(self._capsule, stream, name, force, address))

    def concatenate(self, frames: Sequence[Handle], name: str) -> Handle:
        return Handle(_calls.concatenate(self._capsule, [frame.capsule for frame in frames], name))

    def divide(self, command: str, frame: Handle, options: _Options) -> tuple[str, list[Handle]]:
        return _division(*_calls.divide(self._capsule, command, frame.capsule, options))

    def divide_row_numbers(
        self, command: str, keys: Handle | None, rows: int, options: _Options
    ) -> tuple[str, list[Handle]]:
        return _division(*_calls.divide_row_numbers(self._capsule, command, keys and keys.capsule, rows, options))

    def integers(self, frame: Handle) -> NDArray[np.int64]:
        return _array(*_calls.integers(self._capsule, frame.capsule))

    def integers_between(self, frame: Handle, begin: int, end: int) -> NDArray[np.int64]:
        return _array(*_calls.integers_between(self._capsule, frame.capsule, begin, end))
