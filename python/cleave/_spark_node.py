"""What runs in Spark's executors: a daemon for each task of the barrier stage, and the loading of partitions."""

import contextlib
import itertools
import json
import os
import select
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyspark import TaskContext

from cleave import _native
from cleave._errors import Error


@dataclass
class Node:
    """One daemon: its task of the barrier stage, where it listens, and the rows that have been loaded into it."""

    partition: int
    address: str
    _executor: tuple[str, str] = field(repr=False)
    rows: int = 0


def this_executor() -> tuple[str, str]:
    """Its host, and what tells it from others there."""
    return socket.gethostname(), os.environ.get("SPARK_LOCAL_DIRS", "")


def _partition() -> int:
    context = TaskContext.get()
    assert context is not None
    return int(context.partitionId())


@contextlib.contextmanager
def secret_pipe(secret: str) -> Iterator[int]:
    """A descriptor to read the secret from, so that it touches no disk and no command line."""
    reader, writer = os.pipe()
    os.write(writer, secret.encode())
    os.close(writer)
    try:
        yield reader
    finally:
        os.close(reader)


def open_session(address: str, secret: str) -> _native.Session:
    with secret_pipe(secret) as reader:
        return _native.Session([("cluster", address), ("secret-file", f"/dev/fd/{reader}"), ("threads", "1")], True)


class Line:
    """JSON lines over a socket."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection

    def send(self, value: Any) -> None:
        self.socket.sendall(json.dumps(value).encode() + b"\n")

    def receive(self) -> Any:
        # Neither side sends again before it has been answered.
        line = b""
        while not line.endswith(b"\n"):
            more = self.socket.recv(4096)
            if not more or len(line) > 1 << 16:
                raise ConnectionError("the other side has gone")
            line += more
        return json.loads(line)


def serve(driver: tuple[str, int], token: str, secret: str, timeout: float) -> list[None]:
    """Runs a daemon until the driver hangs up or dies. The daemon watches a pipe, so it cannot outlive this task."""
    with socket.create_connection(driver, timeout) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        line = Line(connection)
        line.send({"token": token, "partition": _partition(), "executor": this_executor()})
        host = connection.getsockname()[0]
        words = [
            _native.daemon_path(),
            "--until-eof",
            "--listen",
            f"[{host}]:0" if ":" in host else f"{host}:0",
            *line.receive(),
        ]
        with secret_pipe(secret) as reader:
            daemon = subprocess.Popen(
                [*words, "--secret-file", f"/dev/fd/{reader}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[reader],
                bufsize=0,
            )
        with daemon:
            assert daemon.stdout is not None
            said = ""
            while connection not in select.select([connection, daemon.stdout], [], [])[0]:
                text = daemon.stdout.readline().decode(errors="replace")
                if not text:
                    raise Error(f"cleaved ended with status {daemon.wait()}: {said}")
                said = text.strip()
                if said.startswith("ready "):
                    line.send(said.removeprefix("ready "))
                else:
                    print(said, file=sys.stderr, flush=True)
            # Leaving the block would close the daemon's output under its last words.
            sys.stderr.write(daemon.communicate()[0].decode(errors="replace"))
    return []


def load_partition(
    batches: Iterable[Any], names: list[str], nodes: list[Node], secret: str, prefix: str
) -> Iterator[Any]:
    """Streams the batches into the nearest node, as a frame of their own, and reports it."""
    batches = (batch.rename_columns(names) for batch in batches)
    first = next(batches, None)
    if first is None:
        return
    here, partition = this_executor(), _partition()
    near = (
        [node for node in nodes if node._executor == here]
        or [node for node in nodes if node._executor[0] == here[0]]
        or nodes
    )
    node = near[partition % len(near)]
    stream = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], batches))
    rows = (
        open_session(node.address, secret)
        .put(stream.__arrow_c_stream__(), f"{prefix}{partition}", True, node.address)
        .rows
    )
    yield pa.RecordBatch.from_pydict({"partition": [partition], "node": [node.partition], "rows": [rows]})
