"""Clusters of `cleaved` nodes, and the frames that they hold."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import Self, Unpack

from cleave import _keywords, _native
from cleave._errors import Error, UsageError
from cleave._keywords import Path as Path
from cleave._keywords import keywords_of
from cleave._options import options_of
from cleave._tables import table_of


def paths_of(paths: Path | Sequence[Path]) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def only_force(options: Mapping[str, Any]) -> bool:
    """The one option of `load` that applies to a table."""
    for keyword in options.keys() - {"force"}:
        raise UsageError(f"{keyword}= says how to read files, but this is a table")
    return bool(options.get("force"))


class Frame:
    """An immutable table that a cluster holds. It stays there while it has a name, or this object lives.

    `cleave.split` and its like take it as a table. `pyarrow.table(frame)` and `polars.DataFrame(frame)` fetch it.
    """

    def __init__(self, session: _native.Session, handle: _native.Handle) -> None:
        self._session = session
        self._handle = handle

    @property
    def name(self) -> str:
        """By which commands and other clients find it."""
        return self._handle.name

    @property
    def columns(self) -> dict[str, str]:
        """Each column's type, as `describe` names it."""
        return dict(self._handle.columns)

    def _current_name(self) -> str:
        if self._session.open(self.name).id != self._handle.id:
            raise Error(f"another frame has taken the name {self.name!r}; get it with cluster.frame")
        return self.name

    def __len__(self) -> int:
        return self._handle.rows

    def __repr__(self) -> str:
        return f"<cleave.Frame {self.name!r}: {len(self):,} rows, {len(self.columns)} columns>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._handle.stream()


class Cluster:
    """A connection, as `connect` makes it. It ends once it is closed and its frames' objects are gone."""

    def __init__(self, session: _native.Session) -> None:
        self._open: _native.Session | None = session

    @property
    def _session(self) -> _native.Session:
        if self._open is None:
            raise UsageError("the connection has been closed")
        return self._open

    def run(self, verb: str, *operands: Path | Frame, **options: Any) -> dict[str, Any]:
        """Runs any command of the shell, and returns what it prints with --json."""
        words = [operand._current_name() if isinstance(operand, Frame) else os.fspath(operand) for operand in operands]
        options = {key: value._current_name() if isinstance(value, Frame) else value for key, value in options.items()}
        result: dict[str, Any] = json.loads(self._session.run(verb, words, options_of(options)))
        return result

    @keywords_of("load")
    def load(self, name: str, source: Any, **options: Unpack[_keywords.Load]) -> Frame:
        """Makes a frame of files, which the nodes read, or of a table of pandas, Polars or Arrow."""
        if isinstance(source, str | os.PathLike | list | tuple):
            self.run("load", name, *paths_of(source), **options)
            return self.frame(name)
        force = only_force(options)
        stream = table_of(source).whole().__arrow_c_stream__()
        return Frame(self._session, self._session.put(stream, name, force, ""))

    def frame(self, name: str) -> Frame:
        """The frame of that name, whichever client made it."""
        return Frame(self._session, self._session.open(name))

    def frames(self) -> list[str]:
        """The names of all frames."""
        return [frame["name"] for frame in self.run("frames")["frames"]]

    def snapshot(
        self, folder: Path, *frames: str | Frame, force: bool = False, download: bool = False
    ) -> dict[str, Any]:
        """Writes these frames, or else all, to a folder, and returns once they are on the disk."""
        return self.run("snapshot", folder, *frames, force=force, download=download)

    def restore(self, folder: Path, *names: str, force: bool = False, upload: bool = False) -> dict[str, Frame]:
        """Brings back these frames of a snapshot, or else all."""
        restored = self.run("restore", folder, *names, force=force, upload=upload)["frames"]
        return {frame["name"]: self.frame(frame["name"]) for frame in restored}

    def close(self) -> None:
        """Lets go of the connection. A cluster that was running before keeps its frames."""
        self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@keywords_of("load")
def connect(address: str | None = None, **options: Unpack[_keywords.Connect]) -> Cluster:
    """Connects to the cluster at `address` (HOST:PORT), or to that of `rendezvous=FILE`.

    `local_nodes=N` starts daemons on this machine instead, and with none of these the frames are held in this process.
    """
    return Cluster(_native.Session(options_of({"cluster": address, **options}), True))
