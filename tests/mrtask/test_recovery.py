"""Processes that are paused and come back, and a coordinator that is started again, as docs/failures.md has them."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import CLEAVE, SANITIZED, SHIM, cleave, error, files_in, shell, wait_until, write

SPLIT = ["--ratios", "0.8", "--shuffle"]
# Small chunks make a job long enough to be caught in its middle.
SLOWLY = ["--chunk-size", "400"]


@pytest.fixture(autouse=True)
def tables():
    write("t.csv", "row\n" + "".join(f"{i}\n" for i in range(5000)))
    write("big.csv", "row\n" + "".join(f"{i}\n" for i in range(60_000)))
    cleave("split", "big.csv", *SPLIT, "-o", "expected")


@contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    yield
    process.send_signal(signal.SIGCONT)


def start_split(cluster, *words):
    """A client whose job has begun to write, and a function that runs commands in another."""
    run = cluster.converse()
    client = cluster.client(*words or ["split", "big.csv", *SPLIT, *SLOWLY, "-o", "out"])
    wait_until(lambda: any(job["stage"] == "writing" for job in run("jobs")["jobs"]))
    return client, run


def notes_of_success(client):
    notes = client.communicate(timeout=120)[1]
    assert client.returncode == 0, notes
    assert sorted(os.listdir("out")) == ["_manifest.json", "test.csv", "train.csv"]
    assert all(files_in("out")[name] == files_in("expected")[name] for name in ("train.csv", "test.csv"))
    return notes


def is_whole(cluster, name="t"):
    shell(f"save {name} back.csv --force", *cluster.option)
    return Path("back.csv").read_bytes() == Path("t.csv").read_bytes()


def wait_for_nodes(cluster, count):
    wait_until(lambda: len((status := cluster.status())["nodes"]) == count and status["frames_short_of_copies"] == 0)


def start_lasting(cluster, workers, *options):
    first = cluster.spawn("--state", "state", *options).ready()
    return [first, *(cluster.spawn("--join", first.address).ready() for _ in range(workers))]


def start_again(cluster, *options):
    """The new coordinator becomes the cluster's first node."""
    successor = cluster.spawn("--state", "state", *options).ready()
    cluster.nodes.insert(0, cluster.nodes.pop())
    return successor


def test_a_pause_within_the_timeout_costs_only_its_time(cluster):
    first, second, _ = cluster.start(3)
    shell(f"load big big.csv {' '.join(SLOWLY)}", *cluster.option)
    client, _ = start_split(cluster, "shell", "-c", f"split big {' '.join(SPLIT)} -o out")
    with paused(first.process), paused(second.process):
        time.sleep(4.5)
    assert "starting again" not in notes_of_success(client) and cluster.status()["epoch"] == 3


def test_a_stopped_client_keeps_its_job_past_the_timeout(cluster):
    cluster.start(2, "--timeout", 2)
    client, run = start_split(cluster, "split", "big.csv", *SPLIT, *SLOWLY, "--only", "train", "-o", "-")
    with paused(client):
        time.sleep(3)
        assert len(run("jobs")["jobs"]) == 1
    assert client.communicate(timeout=60) == (Path("expected/train.csv").read_text(), "")


def test_the_job_of_a_stopped_client_can_be_cancelled(cluster):
    cluster.start(2)
    client, run = start_split(cluster)
    with paused(client):
        time.sleep(1.2)
        run(f"cancel {run('jobs')['jobs'][0]['id']}")
        wait_until(lambda: not Path("out").exists())
    assert client.communicate(timeout=60)[1] == "cleave: the job was cancelled\n" and not Path("out").exists()


def test_a_worker_that_was_given_up_does_no_harm_and_rejoins_with_its_chunks(cluster):
    nodes = cluster.start(3, "--timeout", 2)
    shell("load t t.csv --chunk-size 500; load gone t.csv --chunk-size 500", *cluster.option)
    chunks = sum(node["chunks"] for node in cluster.status()["nodes"])
    client, _ = start_split(cluster)
    with paused(nodes[1].process):
        assert "starting again" in notes_of_success(client)
        assert cluster.status()["frames_out_of_reach"] == ["gone", "t"]
        assert f"{nodes[1].address} stopped answering" in error("shell", "-c", "head t", *cluster.option)
        shell("drop gone", *cluster.option)
    wait_for_nodes(cluster, 3)
    assert is_whole(cluster) and files_in("out") == files_in("expected")
    wait_until(lambda: sum(node["chunks"] for node in cluster.status()["nodes"]) == chunks / 2)


def test_a_coordinator_that_was_given_up_is_rejoined(cluster):
    first, *workers = cluster.start(3, "--timeout", 2)
    shell(f"load big big.csv {' '.join(SLOWLY)}", *cluster.option)
    client, run = start_split(cluster, "shell", "-c", f"split big {' '.join(SPLIT)} -o out")
    with paused(first.process):
        wait_until(lambda: all("waiting to rejoin" in worker.log() for worker in workers))
    notes_of_success(client)
    assert len(run("nodes")["nodes"]) == 3


@pytest.mark.skipif(SANITIZED, reason="the sanitizer must be the first library to be loaded")
def test_a_slow_name_lookup_delays_no_heartbeat(cluster):
    first = cluster.spawn("--timeout", 2).ready()
    slow = {**os.environ, "LD_PRELOAD": str(SHIM)}
    for _ in range(2):
        cluster.spawn("--join", first.address, "--advertise", "slow.test", env=slow).ready()
    done = cleave("split", "t.csv", *SPLIT, *SLOWLY, "-o", "out", *cluster.option, env=slow)
    assert done.stderr == "" and "stopped answering" not in first.log()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
def test_a_coordinator_that_is_started_again_has_every_frame(cluster, how):
    first, *_ = start_lasting(cluster, 2)
    run = cluster.converse()
    for command in ["load a t.csv --chunk-size 500", "load b t.csv", "load c big.csv", "rename a t", "drop c"]:
        run(command)
    for _ in range(2):
        first.process.send_signal(how)
        assert first.process.wait(20) == (0 if how == signal.SIGTERM else -how)
        first = start_again(cluster, "--listen", first.address)
        assert [frame["name"] for frame in run("frames")["frames"]] == ["b", "t"]
        assert is_whole(cluster) and is_whole(cluster, "b") and len(run("nodes")["nodes"]) == 3
        run("rebalance")
    assert len(os.listdir("state")) == 2


def test_a_job_under_way_runs_again_under_a_successor_at_another_address(cluster):
    first, *_ = start_lasting(cluster, 2)
    shell(f"load big big.csv {' '.join(SLOWLY)}", *cluster.option)
    client, _ = start_split(cluster, "shell", "-c", f"split big {' '.join(SPLIT)} -o out")
    first.kill()
    start_again(cluster)
    assert "starting again" in notes_of_success(client)


def test_without_a_successor_the_job_fails_and_the_workers_wait(cluster):
    first, worker = start_lasting(cluster, 1, "--timeout", 2)
    shell("load t t.csv --chunk-size 500", *cluster.option)
    client, _ = start_split(cluster)
    first.kill()
    message = client.communicate(timeout=60)[1].splitlines()[-1]
    assert message.endswith(f"{first.address}, stopped answering, and has not come back within 2 seconds")
    assert client.returncode == 1 and worker.process.poll() is None
    start_again(cluster)
    assert is_whole(cluster)


def test_an_old_coordinator_that_wakes_does_no_harm(cluster):
    old, *_ = start_lasting(cluster, 2)
    shell("load t t.csv --chunk-size 500", *cluster.option)
    run = cluster.converse()
    run("frames")
    with paused(old.process):
        print("drop t", file=cluster.clients[0].stdin, flush=True)
        start_again(cluster)
        assert is_whole(cluster)
    assert old.process.wait(20) == 1 and "another coordinator has taken over state" in old.log()
    assert "may have made or not" in cluster.clients[0].communicate(timeout=20)[1]
    assert is_whole(cluster) and len(cluster.status()["nodes"]) == 3


def test_a_coordinator_that_serves_is_not_replaced(cluster):
    first, _ = start_lasting(cluster, 1)
    second = cluster.spawn("--state", "state")
    assert second.process.wait(20) == 1 and f"is still running, at {first.address}" in second.log()
    shell("load t t.csv", *cluster.option)


def test_a_cluster_that_was_stopped_starts_empty(cluster):
    nodes = start_lasting(cluster, 1)
    shell("load t t.csv", *cluster.option)
    cleave("cluster", "stop", *cluster.option)
    assert [node.process.wait(20) for node in nodes] == [0, 0]
    start_again(cluster)
    assert cluster.status()["frames_out_of_reach"] == [] and shell("frames", *cluster.option)[0]["frames"] == []


def test_a_coordinator_that_cannot_save_confirms_nothing_and_exits(cluster):
    first, _ = start_lasting(cluster, 1)
    shell("load t t.csv", *cluster.option)
    (saved,) = Path("state").glob("*.json")
    saved.with_suffix(".draft").mkdir()
    client = cluster.client("shell", "-c", "load u t.csv")
    assert first.process.wait(20) == 1 and "cannot write state/" in first.log() and client.poll() is None
    start_again(cluster, "--listen", first.address)
    assert client.wait(30) == 0 and is_whole(cluster) and is_whole(cluster, "u")


def test_a_frame_that_only_the_coordinator_held_is_lost_and_a_damaged_state_is_refused(cluster):
    (first,) = start_lasting(cluster, 0)
    shell("load flowers t.csv", *cluster.option)
    first.kill()
    start_again(cluster, "--listen", first.address)
    assert "this frame is lost: 'flowers'" in error("shell", "-c", "head flowers", *cluster.option)
    cluster.nodes[0].kill()
    (saved,) = Path("state").glob("*.json")
    saved.write_text(saved.read_text().replace("flowers", "flowerz"))
    refused = cluster.spawn("--state", "state")
    assert refused.process.wait(20) == 1 and f"{saved} is damaged" in refused.log()


def test_a_client_whose_machine_is_cut_off_loses_its_job_and_runs_it_again(namespaces, cluster):
    cluster.spawn("--listen", "10.0.0.1:0", "--timeout", 2, prefix=namespaces[0]).ready()
    words = [CLEAVE, "split", "big.csv", *SPLIT, "--chunk-size", "100", "-o", "out", *cluster.option]
    cluster.clients.append(client := subprocess.Popen([*namespaces[1], *words], stderr=subprocess.PIPE, text=True))
    wait_until(Path("out").exists)
    with paused(client):
        subprocess.run([*namespaces[1], "ip", "address", "flush", "dev", "cable"], check=True)
        wait_until(lambda: not Path("out").exists())
        subprocess.run([*namespaces[1], "ip", "address", "add", "10.0.0.2/24", "dev", "cable"], check=True)
    assert "starting again" in notes_of_success(client)
