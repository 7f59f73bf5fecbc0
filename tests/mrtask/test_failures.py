"""What each failure does, as docs/failures.md lists it."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from harness import CLEAVE, cleave, error, files_in, shell, wait_until, write

SLOW_SPLIT = ["split", "big.csv", "--ratios", "0.8", "--shuffle", "--chunk-size", "400"]


@pytest.fixture(autouse=True)
def tables():
    write("t.csv", "row\n" + "".join(f"{i}\n" for i in range(5000)))
    write("big.csv", "row\n" + "".join(f"{i}\n" for i in range(100_000)))


def wait_for_job(cluster, stage):
    run = cluster.converse()
    wait_until(lambda: any(job["stage"] == stage for job in run("jobs")["jobs"]))
    return run


def is_whole(cluster):
    shell("save t back.csv --force", *cluster.option)
    return Path("back.csv").read_bytes() == Path("t.csv").read_bytes()


def wait_for_copies(cluster, nodes):
    wait_until(lambda: len((status := cluster.status())["nodes"]) == nodes and status["frames_short_of_copies"] == 0)


def test_with_two_copies_workers_can_die_one_after_another(cluster):
    nodes = cluster.start(4, "--copies", 2)
    shell("load t t.csv --chunk-size 500", *cluster.option)
    for left in (3, 2):
        nodes[left].kill()
        assert is_whole(cluster)
        wait_for_copies(cluster, left)
    assert is_whole(cluster)


@pytest.mark.parametrize("subject", ["file", "frame"])
def test_a_split_finishes_although_a_worker_dies_in_its_middle(cluster, subject):
    nodes = cluster.start(3, "--copies", 2)
    cleave(*SLOW_SPLIT[:-2], "-o", "expected")
    shell("load big big.csv --chunk-size 400", *cluster.option)
    command = [*SLOW_SPLIT, "-o", "out"] if subject == "file" else ["split", "big", *SLOW_SPLIT[2:], "-o", "out"]
    client = cluster.client("shell", "-c", " ".join(command))
    wait_for_job(cluster, "writing")
    nodes[1].kill()
    assert "starting again" in client.communicate(timeout=120)[1] and client.returncode == 0
    assert sorted(os.listdir("out")) == ["_manifest.json", "test.csv", "train.csv"]
    assert all(files_in("out")[name] == files_in("expected")[name] for name in ("train.csv", "test.csv"))


def test_with_one_copy_the_command_names_the_node_and_the_frames(cluster):
    nodes = cluster.start(3)
    shell("load big big.csv --chunk-size 400; load t t.csv --chunk-size 500", *cluster.option)
    client = cluster.client("shell", "-c", "split big --ratios 0.8 --shuffle")
    wait_for_job(cluster, "splitting")
    nodes[2].kill()
    message = client.communicate(timeout=10)[1]
    assert client.returncode == 1 and f"{nodes[2].address} stopped answering" in message and "'big', 't'" in message
    assert nodes[2].address in error("shell", "-c", "head t", *cluster.option)
    shell("load t t.csv --chunk-size 500", *cluster.option)
    assert is_whole(cluster)


def test_sigterm_hands_the_chunks_over(cluster):
    nodes = cluster.start(3)
    shell("load t t.csv --chunk-size 500", *cluster.option)
    for node in nodes[1:]:
        node.process.terminate()
    assert [node.process.wait(20) for node in nodes[1:]] == [0, 0]
    assert is_whole(cluster)


@pytest.mark.parametrize("how", ["kill", "cancel"])
def test_a_job_that_is_ended_leaves_nothing(cluster, how):
    cluster.start(2)
    client = cluster.client(*SLOW_SPLIT, "-o", "out")
    run = wait_for_job(cluster, "writing")
    if how == "kill":
        client.kill()
    else:
        run(f"cancel {run('jobs')['jobs'][0]['id']}")
        assert client.communicate()[1] == "cleave: the job was cancelled\n"
    wait_until(lambda: not run("jobs")["jobs"] and not Path("out").exists(), 10)
    wait_until(lambda: [(node["memory_used"], node["chunks"]) for node in run("nodes")["nodes"]] == [(0, 0)] * 2, 10)


def test_all_end_with_the_coordinator(cluster):
    first, worker = cluster.start(2)
    busy = cluster.client(*SLOW_SPLIT, "-o", "out")
    wait_for_job(cluster, "writing")
    first.kill()
    deadline = time.monotonic() + 10
    for process in (busy, cluster.clients[-1], worker.process):
        assert process.wait(deadline - time.monotonic()) == 1
    for message in (busy.stderr.read(), cluster.clients[-1].stderr.read(), worker.log()):
        assert f"the coordinator, {first.address}, stopped answering" in message


def test_no_local_node_outlives_its_command():
    words = [CLEAVE, "shell", "--json", "--local-nodes", "2"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        print("nodes", file=client.stdin, flush=True)
        assert len(json.loads(client.stdout.readline())["nodes"]) == 2
        statuses = [path for path in Path("/proc").glob("[0-9]*/status") if f"PPid:\t{client.pid}\n" in text_of(path)]
        client.kill()
    assert len(statuses) == 2
    wait_until(lambda: all(text_of(path) == "" or "zombie" in text_of(path) for path in statuses), 10)


def text_of(path):
    try:
        return path.read_text()
    except OSError:
        return ""
