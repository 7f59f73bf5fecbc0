"""cleave.spark, with two executors in processes of their own. The tests that kill executors come last."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import harness
from methods import METHODS, ROWS, rows_of_the_command, write_events

cleave = pytest.importorskip("cleave")
pa = pytest.importorskip("pyarrow")
psutil = pytest.importorskip("psutil")
pyspark = pytest.importorskip("pyspark")
sql = pytest.importorskip("pyspark.sql.functions")

SCHEMA = "row long, user long, device string, label string, score double, at timestamp_ntz, day date, tags string"
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Spark's home, under which the executors write their logs."""
    folder = tmp_path_factory.mktemp("spark")
    for name in ["bin", "jars", "python"]:
        (folder / name).symlink_to(Path(pyspark.__file__).parent / name)
    (folder / "RELEASE").touch()
    (folder / "examples").symlink_to(harness.ROOT / "examples")
    with pytest.MonkeyPatch.context() as patch:
        if Path(sys.prefix, "lib/jvm/bin/java").exists():
            patch.setenv("JAVA_HOME", f"{sys.prefix}/lib/jvm")
        patch.setenv("SPARK_HOME", str(folder))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_DIRS", str(folder))
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # The JVMs are short-lived, and start sooner without the optimising compiler.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        patch.chdir(folder)
        yield folder


@pytest.fixture(scope="module")
def spark(home):
    settings = {
        "spark.master": "local-cluster[2,2,1024]",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": str(home),
        "spark.locality.wait": "0",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "5000",
        "spark.ui.showConsoleProgress": "false",
    }
    session = pyspark.sql.SparkSession.builder.config(map=LOOPBACK | settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(autouse=True)
def nothing_is_left(spark):
    jobs = spark.sparkContext.statusTracker()
    yield
    harness.wait_until(lambda: not daemons() and not jobs.getActiveJobsIds(), 10)


def daemons(ancestor=None):
    found = []
    for process in psutil.Process(ancestor).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] if process.name() == "cleaved" and process.status() != "zombie" else []
    return found


def is_gone(process):
    try:
        return not process.is_running() or process.status() == "zombie"
    except psutil.NoSuchProcess:
        return True


def daemon_of(node):
    port = int(node.address.rpartition(":")[2])
    (found,) = [each for each in daemons() if any(own.laddr.port == port for own in each.net_connections())]
    return found


def executor_of(node):
    return next(parent for parent in daemon_of(node).parents() if parent.name() == "java")


def events_in(spark, *cuts):
    """The same rows in the same order, in partitions that start at these rows."""
    rows = spark.read.csv(str(write_events().absolute()), SCHEMA, header=True).collect()
    pieces = [rows[start:end] for start, end in zip([0, *cuts], [*cuts, ROWS])]
    rdd = spark.sparkContext.parallelize(pieces, len(pieces)).flatMap(lambda piece: piece)
    return spark.createDataFrame(rdd, SCHEMA).cache()


def rows_of(part, column="row"):
    return [row[column] for row in part.collect()]


def test_the_manual(spark):
    page = (harness.ROOT / "docs/spark.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})


def test_every_method_gives_the_parts_of_the_command_however_the_rows_are_partitioned(spark):
    layouts = [events_in(spark, 300), events_in(spark, 0, 1, 450)]
    with cleave.spark.cluster(spark, nodes=2) as cluster:
        results = {method: [cleave.spark.split(data, **METHODS[method][0]) for data in layouts] for method in METHODS}
        assert cluster.frames() == []
    for method, splits in results.items():
        expected = rows_of_the_command(METHODS[method][1])
        for parts in splits:
            assert parts.names == list(expected) and parts[0].schema == layouts[0].schema
            assert list(map(rows_of, parts)) == list(expected.values()), method
        assert rows_of(splits[1][-1]) == expected[splits[1].names[-1]]


def test_parts_of_rows_that_change_with_each_evaluation_stay_the_same(spark):
    # Several batches and several blocks of bits in each partition, and no cluster running.
    data = spark.range(0, 50_000, 1, 3).selectExpr("id", "id % 7 as `a.b`", "reflect('java.lang.Math', 'random') as x")
    train, test = cleave.spark.split(data, test=100, stratify="a.b")
    rows = test.collect()
    places = cleave.assign(pa.table({"a.b": [row % 7 for row in range(50_000)]}), test=100, stratify="a.b")
    assert [row.id for row in rows] == places.nonzero()[0].tolist() and test.collect() == rows
    assert train.union(test).coalesce(1).agg(sql.count("*"), sql.count_distinct("id")).first() == (50_000, 50_000)
    assert test.where("id >= 20000").collect() == [row for row in rows if row.id >= 20_000]


def test_past_the_broadcast_limit_the_parts_go_from_the_nodes_to_the_executors(spark, monkeypatch):
    data = spark.range(0, 300_000, 1, 3).where("id not between 100000 and 199999").selectExpr("id", "id % 7 as label")
    table = data.toArrow()
    monkeypatch.setattr(cleave.Frame, "__arrow_c_stream__", None)
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", 1000)
    with cleave.spark.cluster(spark, nodes=2) as cluster:
        train, test = cleave.spark.split(data.cache(), test=500, stratify="label")
        pairs = cleave.spark.split(data, folds=33, pairs=True)
        assert cluster.frames() == []
    spark.conf.unset("spark.sql.autoBroadcastJoinThreshold")
    monkeypatch.undo()
    assert "Broadcast" not in test._jdf.queryExecution().executedPlan().toString()
    assert (train.count(), train.schema) == (199_500, data.schema)
    assert rows_of(test, "id") == cleave.split(table, test=500, stratify="label")[1]["id"].to_pylist()
    assert rows_of(pairs[-1], "id") == cleave.split(table, folds=33, pairs=True)[-1]["id"].to_pylist()


def test_odd_frames_and_errors(spark):
    data = spark.range(0, 10, 1, 2).cache()
    with cleave.spark.cluster(spark) as cluster:
        parts = cleave.spark.split(data, 0.5, holdout=data.where("id < 2"), on="id")
        assert rows_of(parts["holdout"], "id") == [0, 1]
        assert [part.count() for part in cleave.spark.split(parts["train"], test=1)] == [3, 1]
        empty = data.where("id < 0")
        assert [part.count() for part in cleave.spark.split(empty, 0.5, group="id", allow_empty=True)] == [0, 0]
        frame = cluster.load("empty", empty)
        assert (len(frame), frame.columns) == (0, {"id": "int"})
        with pytest.raises(cleave.Error, match="already a frame 'empty'"):
            cluster.load("empty", data)
        with pytest.raises(cleave.Error, match="there is no column 'di'; did you mean 'id'"):
            cleave.spark.split(data, 0.5, group="di")
        with pytest.raises(cleave.UsageError, match="orderBy"):
            cleave.spark.split(data, 0.5, shuffle=True)
        nodes = cluster.nodes
        with pytest.raises(Exception, match="a bad row"):
            cluster.load("bad", data.selectExpr("if(id = 7, raise_error('a bad row'), id) as id"))
        assert cluster.nodes is nodes and cluster.frames() == ["empty"]


def test_partitions_go_to_the_node_beside_them(spark):
    # An executor's current folder is its own, and its daemon's too.
    data = spark.range(0, 800, 1, 8).selectExpr("id", "reflect('java.lang.System', 'getProperty', 'user.dir') as home")
    with cleave.spark.cluster(spark, nodes=2) as cluster:
        homes = {node.address: daemon_of(node).cwd() for node in cluster.nodes}
        assert len(set(homes.values())) == 2 and [node.partition for node in cluster.nodes] == [0, 1]
        wanted = {"train": range(100, 500), "eval": range(500, 750)}
        for name, ids in wanted.items():
            cluster.load(name, data.where(data.id.between(ids[0], ids[-1])))
        held = dict.fromkeys(homes, 0)
        for name, ids in wanted.items():
            table = pa.table(cluster.frame(name)).to_pydict()
            owners = [chunk["node"] for chunk in cluster.run("layout", name)["chunks"] for _ in range(chunk["rows"])]
            assert table == {"id": list(ids), "home": [homes[owner] for owner in owners]}
            held = {address: rows + owners.count(address) for address, rows in held.items()}
        assert {node.address: node.rows for node in cluster.nodes} == held and all(held.values())
        assert [len(part) for part in cleave.split(cluster.frame("eval"), 0.8)] == [200, 50]
        limits = [(node["threads"], node["memory_limit"]) for node in cluster.run("nodes")["nodes"]]
        assert limits == [(2, 2**30)] * 2


def test_the_secret_opens_the_cluster_and_shows_nowhere(spark, home, capfd):
    spark.sparkContext.setLogLevel("DEBUG")
    with cleave.spark.cluster(spark, nodes=2, threads=1, memory="64MiB") as cluster:
        cluster.load("t", spark.range(0, 10, 1, 2))
        cluster.write_secret("secret")
        secret = Path("secret").read_text().strip()
        assert len(secret) >= 32 and Path("secret").stat().st_mode & 0o777 == 0o600
        status = harness.result("cluster", "status", "--cluster", cluster.nodes[1].address, "--secret-file", "secret")
        assert [(node["threads"], node["memory_limit"]) for node in status["nodes"]] == [(1, 2**26)] * 2
        for daemon in daemons():
            for process in [daemon, *daemon.parents()[:4]]:
                assert secret not in str([process.cmdline(), process.environ()])
        assert secret not in repr(cluster.nodes)
    spark.sparkContext.setLogLevel("WARN")
    files = [Path(folder, name) for folder, _, names in os.walk(home) for name in names]
    logs = b"".join(file.read_bytes() for file in files if file.name.startswith(("std", "events")))
    assert b"coordinating at" in logs and b"SparkListenerJobStart" in logs
    assert secret.encode() not in logs and secret not in str(capfd.readouterr())


def test_too_few_slots_fail_at_once(spark):
    harness.wait_until(lambda: time.time() > spark.sparkContext.startTime / 1000 + 20)
    start = time.monotonic()
    with pytest.raises(cleave.Error, match="nodes=4 needs 5 task slots.* but Spark has 4"):
        cleave.spark.cluster(spark, nodes=4)
    assert time.monotonic() - start < 2


def test_busy_slots_meet_the_time_limit_and_an_exception_ends_the_block(spark):
    with pytest.raises(ZeroDivisionError), cleave.spark.cluster(spark, nodes=3) as cluster:
        start = time.monotonic()
        with pytest.raises(cleave.Error, match="only 0 of 2 nodes started within 1 seconds"):
            cleave.spark.cluster(spark, nodes=2, timeout=1)
        assert time.monotonic() - start < 10 and len(spark.sparkContext.statusTracker().getActiveJobsIds()) == 1
        threads = sorted(node["threads"] for node in cluster.run("nodes")["nodes"])
        assert threads == [1, 1, 2]
        raise ZeroDivisionError
    assert daemons() == []
    with pytest.raises(cleave.UsageError, match="closed"):
        cluster.frames()


def test_a_node_that_cannot_start_says_why(spark):
    with pytest.raises(cleave.Error, match=r"^node 0 did not start: .*cannot load the plugin.*missing\.so[^\n]*$"):
        cleave.spark.cluster(spark, nodes=2, plugin="missing.so")


def test_a_killed_executor_restarts_the_gang_up_to_the_limit(spark, caplog):
    data = spark.range(0, 100, 1, 4)
    with cleave.spark.cluster(spark, nodes=2, max_failures=2) as cluster:
        for name in ["dropped", "replaced", "old"]:
            cluster.load(name, data)
        cluster.run("drop", "dropped")
        cluster.load("replaced", pa.table({"a": [1]}), force=True)
        cluster.run("rename", "old", "t")
        before = daemons()
        executor_of(cluster.nodes[1]).kill()
        # Until Spark has noticed, the other node may still answer.
        harness.wait_until(lambda: all(map(is_gone, before)))
        assert cluster.run("describe", "t")["rows"] == 100
        assert cluster.frames() == ["t"] and pa.table(cluster.frame("t"))["id"].to_pylist() == list(range(100))
        assert len(daemons()) == 2

        coordinator = daemon_of(cluster.nodes[0]).pid

        def kill_during_the_call(batches):
            with contextlib.suppress(ProcessLookupError):
                os.kill(coordinator, signal.SIGKILL)
            yield from batches

        parts = cleave.spark.split(data.mapInArrow(kill_during_the_call, data.schema), 0.8, group="id")
        assert [part.count() for part in parts] == [80, 20]
        assert caplog.messages.count("a node was lost, so all start again") == 2

        daemon_of(cluster.nodes[1]).kill()
        with pytest.raises(cleave.Error, match="more than max_failures=2 times"):
            cluster.run("describe", "t")


def test_a_dead_driver_leaves_nothing(spark):
    spark.stop()  # A small machine has room for one Spark at a time.
    code = f"""
import cleave, pyspark.sql, sys
spark = pyspark.sql.SparkSession.builder.master("local-cluster[1,3,1024]").config(map={LOOPBACK}).getOrCreate()
with cleave.spark.cluster(spark, nodes=2):
    print("started", flush=True)
    sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        assert driver.stdout.readline() == b"started\n" and len(daemons(driver.pid)) == 2
        descendants = psutil.Process(driver.pid).children(recursive=True)
        driver.kill()
        harness.wait_until(lambda: all(map(is_gone, descendants)))
