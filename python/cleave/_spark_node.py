"""What runs in Spark's executors: a daemon for each task of the barrier stage, and the loading of partitions."""

import contextlib
import itertools
import json
import os
import select
import socket
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
    executor: tuple[str, str]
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
                pass_fds=[reader],
                text=True,
            )
        with daemon:
            assert daemon.stdout is not None
            ready = daemon.stdout.readline().split()
            line.send(ready[1] if ready else None)
            if not ready or connection not in select.select([connection, daemon.stdout], [], [])[0]:
                raise Error(f"cleaved ended with status {daemon.wait()}; the executor's log says why")
    return []


def load_partition(batches: Iterable[Any], nodes: list[Node], secret: str, prefix: str) -> Iterator[Any]:
    """Streams the batches into the nearest node, as a frame of their own, and reports it."""
    batches = iter(batches)
    first = next(batches, None)
    if first is None:
        return
    here, partition = this_executor(), _partition()
    near = (
        [node for node in nodes if node.executor == here]
        or [node for node in nodes if node.executor[0] == here[0]]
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
