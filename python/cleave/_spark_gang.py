"""The driver's side of the barrier stage whose tasks run the daemons."""

import contextlib
import functools
import hmac
import re
import secrets
import socket
import time
from typing import Any

from pyspark import InheritableThread

from cleave import _native
from cleave._errors import Error
from cleave._options import Options
from cleave._spark_node import Line, Node, serve

# Executors register one by one in an application's first seconds.
_SETTLING_SECONDS = 20


def count_slots(context: Any) -> int:
    scala = context._jsc.sc()
    return int(scala.maxNumConcurrentTasks(scala.resourceProfileManager().resourceProfileFromId(0)))


def require_slots(context: Any, nodes: int, patience: float = 0) -> None:
    deadline = max(
        time.time() + patience, context.startTime / 1000 + _SETTLING_SECONDS * (not context.master.startswith("local["))
    )
    while (slots := count_slots(context)) <= nodes:
        if time.time() >= deadline:
            raise Error(
                f"nodes={nodes} needs {nodes + 1} task slots, one a node and one to load with, but Spark has {slots}"
            )
        time.sleep(0.1)


class Gang:
    """One try at running all daemons. Spark starts the tasks together, and ends them all if one fails."""

    def __init__(self, context: Any, count: int, options: Options, timeout: float) -> None:
        self.secret = _native.new_secret()
        self.nodes: list[Node] = []
        self.failure: Exception | None = None
        self._context = context
        self._tag = f"cleave-{secrets.token_hex(8)}"
        self._lines: list[Line] = []
        self._deadline = time.monotonic() + timeout
        self._timeout = timeout
        host, token = context.getConf().get("spark.driver.host"), secrets.token_hex(16)
        with socket.create_server((context.getConf().get("spark.driver.bindAddress", host), 0)) as server:
            task = functools.partial(serve, (host, server.getsockname()[1]), token, self.secret, timeout)
            self._thread = InheritableThread(functools.partial(self._run_stage, count, task), daemon=True)
            self._thread.start()
            try:
                self._start_daemons(self._gather(server, count, token), options)
            except BaseException:
                self.stop()
                raise

    def is_alive(self) -> bool:
        return bool(self._thread.is_alive())

    def stop(self) -> None:
        for line in self._lines:
            line.socket.close()
        self._thread.join(5 if self.nodes else 0)
        for _ in range(60):
            if not self._thread.is_alive():
                break
            self._context.cancelJobsWithTag(self._tag)
            self._thread.join(0.5)

    def _reason(self) -> str:
        """A task's own message, if there is one, without the tracebacks that Spark wraps it in."""
        text = str(self.failure or "")
        found = re.search(r"^cleave\.Error: (.*)", text, re.MULTILINE)
        return found[1] if found else text

    def _run_stage(self, count: int, task: Any) -> None:
        try:
            self._context.addJobTag(self._tag)
            self._context.setJobDescription("cleave nodes")
            self._context.parallelize(range(count), count).barrier().mapPartitions(lambda _: task()).collect()
        except Exception as error:
            self.failure = error

    def _gather(self, server: socket.socket, count: int, token: str) -> list[tuple[Line, Any]]:
        tasks: dict[int, tuple[Line, Any]] = {}
        server.settimeout(0.1)
        while len(tasks) < count:
            if not self.is_alive():
                raise Error(f"the nodes did not start: {self._reason()}") from self.failure
            if time.monotonic() > self._deadline:
                raise Error(
                    f"only {len(tasks)} of {count} nodes started within {self._timeout:g} seconds; are the slots busy?"
                )
            # Whatever else connects is no task of ours.
            with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
                self._lines.append(line := Line(server.accept()[0]))
                line.socket.settimeout(5)
                hello = line.receive()
                if hmac.compare_digest(hello["token"], token):
                    tasks[hello["partition"]] = line, tuple(hello["executor"])
        return [tasks[partition] for partition in range(count)]

    def _start_daemons(self, tasks: list[tuple[Line, Any]], options: Options) -> None:
        settings = self._context.getConf()
        cores = int(settings.get("spark.executor.cores", "0")) or count_slots(self._context) // len(
            {executor for _, executor in tasks}
        )
        size = settings.get("spark.executor.pyspark.memory") or settings.get("spark.executor.memory", "1g")
        size = self._context._jvm.org.apache.spark.network.util.JavaUtils.byteStringAsBytes(size + "m" * size.isdigit())
        nodes: list[Node] = []
        for partition, (line, executor) in enumerate(tasks):
            sharing = sum(other == executor for _, other in tasks)
            defaults = {"threads": max(1, cores // sharing), "memory": size // sharing}
            own = [(name, str(value)) for name, value in defaults.items() if name not in dict(options)]
            own += [("join", nodes[0].address)] if nodes else []
            try:
                line.socket.settimeout(max(0.1, self._deadline - time.monotonic()))
                line.send([word for name, value in options + own for word in (f"--{name}", value)])
                address = line.receive()
            except TimeoutError as error:
                raise Error(f"node {partition} did not start within {self._timeout:g} seconds") from error
            except OSError as error:
                self._thread.join(max(0, self._deadline - time.monotonic()))
                raise Error(f"node {partition} did not start: {self._reason() or error}") from self.failure
            nodes.append(Node(partition, address, executor))
        self.nodes = nodes
