"""The package among threads, signals and forks."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harness
from methods import METHODS, rows_of_the_command, write_events

cleave = pytest.importorskip("cleave")
pa = pytest.importorskip("pyarrow")
csv = pytest.importorskip("pyarrow.csv")


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=50)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_leaves_the_optional_libraries_alone():
    assert python("import cleave, sys; print({'pandas', 'polars', 'pyspark', 'sklearn'} & set(sys.modules))") == "set()"


def test_python_runs_during_a_call():
    # With the GIL held, the call would wait for ever for rows that only Python can write.
    os.mkfifo("pipe.csv")
    code = """
import threading, time, cleave
def feed():
    with open("pipe.csv", "w", buffering=1) as pipe:
        for line in ["a", *range(10)]:
            time.sleep(0.01)
            print(line, file=pipe)
threading.Thread(target=feed).start()
print(cleave.split_files("pipe.csv", "out", 0.8)["rows"])
"""
    assert python(code) == "10"


def test_calls_from_many_threads():
    table = csv.read_csv(write_events(), convert_options=csv.ConvertOptions(strings_can_be_null=True))
    client = cleave.connect()
    frame = client.load("t", table)

    def rows(job):
        source, (keywords, _) = job
        naming = {"as_": f"t{threading.get_ident()}", "force": True} if source is frame else {}
        return [pa.table(part)["row"].to_pylist() for part in cleave.split(source, **keywords, **naming)]

    expected = [list(rows_of_the_command(words).values()) for _, words in METHODS.values()]
    with ThreadPoolExecutor(6) as pool:
        jobs = [(source, method) for source in [table, frame] * 3 for method in METHODS.values()]
        assert list(pool.map(rows, jobs)) == expected * 6


@pytest.mark.parametrize(
    "call",
    [
        "cleave.split_files('pipe.csv', 'out', 0.8)",
        "cleave.split(table, folds=50, group='a', stratify='b', repeats=2000, dry_run=True)",
        "cleave.connect(rendezvous='nowhere', wait_nodes=2)",
    ],
    ids=["reading", "computing", "connecting"],
)
def test_ctrl_c_cancels_and_python_goes_on(call):
    os.mkfifo("pipe.csv")
    writer = os.open("pipe.csv", os.O_RDWR)
    code = f"""
import signal, cleave, numpy, pyarrow
signal.signal(signal.SIGINT, signal.default_int_handler)
table = pyarrow.table({{"a": numpy.arange(10**6) // 3, "b": numpy.arange(10**6) % 7}})
cleave.assign(table, test=3)
try:
    print("calling", flush=True)
    {call}
except KeyboardInterrupt:
    print("interrupted", cleave.assign(table, test=3).sum())
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "calling\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=10)[0] == "interrupted 3\n"
        finally:
            child.kill()
            os.close(writer)
    assert not Path("out").exists()


FORK = """
import multiprocessing, cleave, numpy, pyarrow
table = pyarrow.table({"a": numpy.arange(500_000) % 7})
def work(seed):
    try:
        return cleave.assign(table, test=5, stratify="a", seed=seed).nonzero()[0].tolist()
    except cleave.Error as error:
        return str(error)
"""


def test_forked_children_after_the_parent_has_split():
    code = """
before = list(map(work, range(4)))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(len(before[0]), pool.map(work, range(4)) == before == list(map(work, range(4))))
"""
    assert python(FORK + code) == "5 True"


def test_a_child_that_was_forked_with_a_connection_open_says_so():
    code = f"""
frame = cleave.connect().load("t", {str(harness.FLOWERS)!r})
def use_frame():
    try:
        cleave.split(frame, 0.5)
    except cleave.Error as error:
        return str(error)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(work, [0]), pool.apply_async(use_frame).get(10), sep="\\n")
print(len(cleave.split(frame, 0.5)))
"""
    new_call, inherited_frame, in_parent = python(FORK + code).splitlines()
    assert "forked" in new_call and "forked" in inherited_frame and in_parent == "2"


def test_python_exits_with_frames_and_streams_alive():
    code = f"""
import cleave, pyarrow
frame = cleave.connect(local_nodes=1).load("t", {str(harness.FLOWERS)!r})
reader, unread = pyarrow.RecordBatchReader.from_stream(frame), frame.__arrow_c_stream__()
print(len(reader.read_next_batch()))
"""
    assert python(code) == "150"


def test_python_exits_during_a_call_in_a_daemon_thread():
    code = """
import threading, time, cleave
threading.Thread(target=lambda: cleave.connect(rendezvous="nowhere", wait_nodes=2), daemon=True).start()
time.sleep(0.2)
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
slow = Slow()
"""
    assert python(code) == ""
