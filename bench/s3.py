"""The reference table from S3 to S3, with minio on this machine, and again with a delay on every request."""

import contextlib
import fcntl
import os
import shutil
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from measure import BIN, DATA, OUT, ROOT, Run, Side, peer, process, race, ratio, reference, show, snippet

DELAY = 0.030
PIPE_SIZE = 1 << 20

POLARS = """
import os
os.environ["POLARS_TEMP_DIR"] = "{out}"  # It keeps a copy of a text file there, which must not outlast the run.
store = dict(storage_options={{"aws_allow_http": "true"}}, credential_provider=None)
def train_mask(rows):
    mask = np.ones(rows, dtype=bool)
    mask[np.random.default_rng(1).choice(rows, rows // 5, replace=False, shuffle=False)] = False
    return pl.Series("train", mask)
def split(table):
    tagged = pl.concat([table, train_mask(table.select(pl.len()).collect().item()).to_frame().lazy()], how="horizontal_extend")
    sides = [tagged.filter(pl.col("train") == side).drop("train") for side in (True, False)]
    pl.collect_all([side.sink_{format}(f"{to}/{{i}}.{format}", lazy=True, **store) for i, side in enumerate(sides)], engine="streaming")
"""
POLARS_WAYS = [
    "split(pl.scan_{format}('{source}', **store))",
    "split(pl.scan_{format}('{source}', **store).collect().lazy())",
]


def relay(source: socket.socket, target: socket.socket, before_bytes: Callable[[int], None]) -> None:
    """By way of a pipe, so that the bytes stay in the kernel and the delay costs little CPU."""
    out_of_pipe, into_pipe = os.pipe()
    fcntl.fcntl(into_pipe, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
    with contextlib.suppress(OSError):
        while count := os.splice(source.fileno(), into_pipe, PIPE_SIZE):
            before_bytes(count)
            while count:
                count -= os.splice(out_of_pipe, target.fileno(), count)
        target.shutdown(socket.SHUT_WR)
    os.close(out_of_pipe)
    os.close(into_pipe)


def delay_requests(client: socket.socket, port: int) -> None:
    """The first bytes after an answer start a new request, unless the answer was only "100 Continue"."""
    is_answered = threading.Event()
    is_answered.set()

    def before_request(_: int) -> None:
        if is_answered.is_set():
            is_answered.clear()
            time.sleep(DELAY)

    def before_answer(count: int) -> None:
        if count != len(b"HTTP/1.1 100 Continue\r\n\r\n"):
            is_answered.set()

    with client, socket.create_connection(("127.0.0.1", port)) as server:
        for each in (client, server):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=relay, args=(server, client, before_answer), daemon=True)
        answers.start()
        relay(client, server, before_request)
        answers.join()


def start_delay(port: int) -> str:
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)

    def accept() -> None:
        while True:
            threading.Thread(target=delay_requests, args=(listener.accept()[0], port), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def against_polars(bucket: Any, trash: Path, format: str) -> tuple[Run, Run]:
    """cleave, and the faster of Polars' two ways."""
    source, to = bucket.url(f"events.{format}"), bucket.url("out")
    words = {"source": source, "to": to, "format": format, "out": OUT}

    def cleared(side: Side) -> Run:
        run, written = side(), bucket.keys("out/")
        assert sum(key.endswith(format) for key in written) == 2, written
        for key in written:
            bucket.client.delete_object(Bucket=bucket.name, Key=key)
        # minio would keep them for minutes, and fill the RAM disk.
        for deleted in trash.iterdir():
            shutil.rmtree(deleted, ignore_errors=True)
        return run

    sides: list[Side] = [partial(process, BIN / "cleave", "split", source, "--ratios", "0.8", "-o", to)]
    sides += [snippet(POLARS.format(**words), way.format(**words)) for way in POLARS_WAYS]
    own, *theirs = race(*(partial(cleared, side) for side in sides))
    return own, min(theirs)


def s3(formats: Sequence[str] = ("csv", "parquet")) -> None:
    sys.path.append(str(ROOT / "tests/support"))
    from stores import Bucket, Minio

    print("DuckDB needs its extension httpfs for S3, which it would download. Here it splits local files instead.\n")
    with tempfile.TemporaryDirectory(dir=DATA) as folder, Minio(Path(folder)) as minio:
        bucket = Bucket(minio)
        endpoints = {"": minio.url, f", {DELAY * 1000:.0f} ms a request": start_delay(minio.port)}

        def rows() -> Iterator[list[object]]:
            for format in formats:
                job = f"{format}-random"
                duckdb = peer("duckdb", "random", reference() / f"events.{format}")()
                bucket.client.upload_file(str(reference() / f"events.{format}"), bucket.name, f"events.{format}")
                for delay, endpoint in endpoints.items():
                    os.environ.update(minio.environment(), AWS_ENDPOINT_URL=endpoint, no_proxy="127.0.0.1")
                    own, polars = against_polars(bucket, Path(folder, "data/.minio.sys/tmp/.trash"), format)
                    yield [job + delay, own, f"{own.mib:.0f} MiB", ratio(polars, own), ratio(duckdb, own)]

        show(["S3 to S3", "cleave", "Peak", "Polars", "DuckDB, local files"], rows())
