"""cleave on Spark: nodes inside the executors, and splits of DataFrames with exact sizes. For example:

with cleave.spark.cluster(spark, nodes=2):
    train, test = cleave.spark.split(df, [0.8], stratify="label")
"""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_schema
from typing_extensions import Unpack

from cleave import _cluster, _keywords, _native
from cleave._cluster import Frame, Path, only_force
from cleave._divide import Ratios, Request, divide_numbers, repeats_rows
from cleave._errors import Error, UsageError, note
from cleave._keywords import keywords_of
from cleave._options import options_of
from cleave._parts import Parts
from cleave._spark_gang import Gang, require_slots
from cleave._spark_node import Node, load_partition, open_session
from cleave._spark_parts import parts_of

__all__ = ["Cluster", "cluster", "split"]

Result = TypeVar("Result")
_running: list["Cluster"] = []


class Cluster(_cluster.Cluster):
    """The nodes that `cluster` has started. It belongs to one thread at a time.

    If an executor is lost, the next call starts all nodes again and loads the DataFrames anew. Frames that were made
    from them are gone then, and so are objects of `Frame` from before.
    """

    def __init__(self, spark: SparkSession, start: Callable[[float], Gang], max_failures: int, timeout: float) -> None:
        self._context = spark.sparkContext
        self._start = start
        self._failures_left = self._max_failures = max_failures
        self._timeout = timeout
        self._loaded: dict[str, DataFrame] = {}
        self._is_guarded = False
        self._gang = start(0)
        try:
            super().__init__(open_session(self.nodes[0].address, self._gang.secret))
        except BaseException:
            self._gang.stop()
            raise
        _running.append(self)

    @property
    def nodes(self) -> list[Node]:
        """Each one's `partition` of the barrier stage, its `address`, and the `rows` that were loaded into it."""
        return self._gang.nodes

    def write_secret(self, path: Path) -> None:
        """Writes the file with which `cleave --cluster` or a C++ program can connect to any of the nodes."""
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(self._gang.secret)

    def run(self, verb: str, *operands: Path | Frame, **options: Any) -> dict[str, Any]:
        result = self._guarded(functools.partial(super().run, verb, *operands, **options))
        # A restart must not bring back what is gone.
        if verb == "drop":
            self._loaded = {name: source for name, source in self._loaded.items() if name not in result["dropped"]}
        elif verb in ("load", "rename"):
            first = operands[0].name if isinstance(operands[0], Frame) else os.fspath(operands[0])
            source = self._loaded.pop(first, None)
            self._loaded.pop(result["name"], None)
            if verb == "rename" and source is not None:
                self._loaded[result["name"]] = source
        return result

    def frame(self, name: str) -> Frame:
        return self._guarded(functools.partial(super().frame, name))

    @keywords_of("load")
    def load(self, name: str, source: Any, **options: Unpack[_keywords.Load]) -> Frame:
        """Also takes a DataFrame, whose partitions stream into the nodes beside them. Its rows keep their order."""
        if not isinstance(source, DataFrame):
            frame = self._guarded(functools.partial(super().load, name, source, **options))
            self._loaded.pop(name, None)
            return frame
        if not only_force(options) and name in self.frames():
            raise Error(f"there is already a frame {name!r}; drop it, or add force=True to replace it")
        handle, _ = self._guarded(lambda: self._stream_in(source, name))
        self._loaded[name] = source
        return Frame(self._session, handle)

    def close(self) -> None:
        """Ends the daemons and their Spark job."""
        if self in _running:
            _running.remove(self)
            super().close()
            self._gang.stop()

    def _guarded(self, call: Callable[[], Result]) -> Result:
        """Tries the call again after each loss of a node, up to the limit."""
        if self._is_guarded or self not in _running:
            return call()
        self._is_guarded = True
        try:
            must_restart = not self._gang.is_alive()
            while True:
                if must_restart:
                    self._restart()
                try:
                    for name, source in self._loaded.items() if must_restart else []:
                        self._stream_in(source, name)
                    return call()
                except Exception as error:
                    if isinstance(error, UsageError) or self._is_whole():
                        raise
                    must_restart = True
        finally:
            self._is_guarded = False

    def _is_whole(self) -> bool:
        with contextlib.suppress(Error):
            return self._gang.is_alive() and len(self.run("nodes")["nodes"]) == len(self.nodes)
        return False

    def _restart(self) -> None:
        self._gang.stop()
        if self._failures_left <= 0:
            self.close()
            raise Error(f"nodes were lost more than max_failures={self._max_failures} times") from self._gang.failure
        self._failures_left -= 1
        note("a node was lost, so all start again")
        self._gang = self._start(self._timeout)
        self._open = open_session(self.nodes[0].address, self._gang.secret)

    def _stream_in(self, source: DataFrame, name: str) -> tuple[_native.Handle, dict[int, int]]:
        """The frame, and the rows of each partition that has any."""
        prefix = f"partition-{os.urandom(8).hex()}-"
        task = functools.partial(
            load_partition, names=source.columns, nodes=self.nodes, secret=self._gang.secret, prefix=prefix
        )
        # mapInArrow cannot take names that have a dot or occur twice.
        plain = source.toDF(*(f"c{at}" for at in range(len(source.columns))))
        try:
            reports = sorted(
                plain.mapInArrow(lambda rows: task(rows), "partition long, node long, rows long").collect()
            )
            pieces = [self._session.open(f"{prefix}{partition}") for partition, _, _ in reports]
        finally:
            with contextlib.suppress(Error):
                self.run("drop", *(frame for frame in self.frames() if frame.startswith(prefix)))
        for _, node, rows in reports if name else []:
            self.nodes[node].rows += rows
        pieces = pieces or [
            self._session.put(to_arrow_schema(source.schema).empty_table().__arrow_c_stream__(), "", False, "")
        ]
        return self._session.concatenate(pieces, name), {partition: rows for partition, _, rows in reports}

    def _split(self, data: DataFrame, keywords: dict[str, Any]) -> Parts[DataFrame]:
        with Request(self._session, keywords) as options:
            found = _native.key_columns("split", data.columns, options)
            # Unless its partitions stay as they are, a row's place would not name that row.
            if not (data.storageLevel.useMemory or data.storageLevel.useDisk):
                data = data.localCheckpoint()
            columns = [f"`{data.columns[at].replace('`', '``')}`" for at in found]
            keys, counts = self._stream_in(data.select(columns), "") if columns else (None, _count_rows(data))
            prefix = f"parts-{os.urandom(8).hex()}"
            numbers = divide_numbers(self._session, "split", keys, sum(counts.values()), [*options, ("as", prefix)])
        try:
            if repeats_rows(numbers):
                raise UsageError("balance= cannot repeat a DataFrame's rows; balance it down, or weigh the classes")
            parts = parts_of(data, counts, numbers, self.nodes[0].address, self._gang.secret)
        finally:
            with contextlib.suppress(Error):
                self.run("drop", *(frame.name for frame in numbers))
        return Parts(parts, numbers.names, numbers.manifest)._summarized()


def _count_rows(data: DataFrame) -> dict[int, int]:
    return dict(sorted(data.select(sql.spark_partition_id().alias("partition")).groupBy("partition").count().collect()))


def cluster(
    spark: SparkSession,
    nodes: int = 1,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    temp_dir: Path | None = None,
    plugin: Path | Sequence[Path] = (),
    timeout: float = 60,
    max_failures: int = 3,
) -> Cluster:
    """Starts one `cleaved` in each task of a barrier stage. Use it in a `with` block, whose end ends them.

    Each node holds a task slot, and loading needs one more. It takes its share of its executor's cores and memory,
    unless `threads` and `memory` say otherwise. `temp_dir` and `plugin` are paths as the executors see them.
    Starting may take `timeout` seconds, and is repeated for up to `max_failures` losses of a node.
    """
    if nodes < 1:
        raise UsageError("a cluster needs at least one node")
    options = options_of({"threads": threads, "memory": memory, "temp_dir": temp_dir, "plugin": plugin})

    def start(patience: float) -> Gang:
        require_slots(spark.sparkContext, nodes, patience)
        return Gang(spark.sparkContext, nodes, options, timeout)

    return Cluster(spark, start, max_failures, timeout)


@keywords_of("split")
def split(data: DataFrame, ratios: Ratios = None, **options: Unpack[_keywords.SparkSplit]) -> Parts[DataFrame]:
    """Like `cleave.split`, for a DataFrame. Only its key columns go to the nodes.

    It uses the cluster that was started last or, if none is running, one node for this call. The parts depend on the
    order of the rows, and not on their partitions. They can be evaluated again and again, also without the cluster.
    A DataFrame that is not cached is first pinned with `localCheckpoint`.
    """
    for name, advice in [("shuffle", "orderBy"), ("tag", "withColumn and union"), ("columns", "select")]:
        if options.get(name):
            raise UsageError(f"{name}= does not apply to a DataFrame; use {advice} on the parts")
    if options.get("report"):
        raise UsageError("report= needs whole rows; split a frame that the cluster has loaded, with cleave.split")
    if "output" in options:
        raise UsageError("split returns DataFrames; write them with Spark")
    if isinstance(options.get("holdout"), DataFrame):
        options["holdout"] = options["holdout"].toArrow()
    # A cluster that was never closed may be left from a Spark session that has since stopped.
    usable = [each for each in _running if each._context is data.sparkSession.sparkContext]
    with contextlib.nullcontext(usable[-1]) if usable else cluster(data.sparkSession) as nodes:
        return nodes._guarded(lambda: nodes._split(data, {"ratios": ratios, **options}))
