"""Iterative jobs that are interrupted, lose a node, or resume from a checkpoint."""

import os
import random
import signal
import subprocess
from pathlib import Path

import pytest

from harness import CLEAVE, cleave, error, files_in, wait_until, write

# At this damping the ranks of a long ring still change in the last superstep, so a lost one would show.
PAGERANK = ["graph", "pagerank", "e.csv", "--damping", "0.999", "--iterations", "1500"]
SAVING = ["--checkpoint", "saved", "--checkpoint-every", "100"]
SHORT = ["graph", "pagerank", "e.csv", "--checkpoint", "saved", "-o", "out.csv"]


@pytest.fixture(autouse=True)
def ring():
    rng = random.Random(1)
    edges = [(i, (i + 1) % 5000) for i in range(5000)] + [rng.sample(range(5000), 2) for _ in range(9)]
    write("e.csv", "a,b,c\n" + "".join(f"{a},{b},{rng.randrange(2)}\n" for a, b in edges))


def is_right():
    return Path("out.csv").read_bytes() == cleave(*PAGERANK, "-o", "-").stdout


def wait_for_stage(cluster, stage):
    run = cluster.converse()
    wait_until(lambda: any(job["stage"] == stage for job in run("jobs")["jobs"]))
    return run


@pytest.mark.parametrize("saving", [[], SAVING], ids=["afresh", "checkpoint"])
def test_a_worker_dies_during_pagerank(cluster, saving):
    nodes = cluster.start(3)
    client = cluster.client(*PAGERANK, *saving, "-o", "out.csv")
    wait_until(Path("saved/checkpoint").exists) if saving else wait_for_stage(cluster, "supersteps")
    nodes[1].kill()
    notes = client.communicate(timeout=120)[1]
    assert client.returncode == 0 and "starting again" in notes and ("resuming" in notes) == bool(saving), notes
    assert is_right()


def test_the_whole_cluster_dies_and_one_process_resumes(cluster):
    cluster.start(3)
    cluster.client(*PAGERANK, *SAVING, "-o", "out.csv")
    wait_until(Path("saved/checkpoint").exists)
    cluster.end()
    assert not Path("out.csv").exists()
    assert "resuming" in cleave(*PAGERANK, *SAVING, "-o", "out.csv", "--chunk-size", 999).stderr
    assert is_right() and sorted(os.listdir("saved")) == ["checkpoint", *(f"checkpoint-1500-{i}" for i in range(4))]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_process_is_ended_and_a_cluster_resumes(number):
    words = [CLEAVE, *PAGERANK, "--checkpoint", "saved", "--checkpoint-every", "1", "-o", "out.csv"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        wait_until(Path("saved/checkpoint").exists)
        process.send_signal(number)
        ending = (process.communicate()[1], process.returncode)
    assert ending == (("cleave: interrupted\n", 130) if number == signal.SIGINT else ("", -9))
    assert not Path("out.csv").exists()
    assert "resuming" in cleave(*PAGERANK, *SAVING, "-o", "out.csv", "--local-nodes", 2).stderr
    assert is_right() and sorted(os.listdir()) == ["e.csv", "out.csv", "saved"]


@pytest.mark.parametrize("algorithm", ["bfs --source v0", "sssp --source v0", "components", "labels"])
def test_every_algorithm_resumes(algorithm):
    write("e.csv", "a,b,w\n" + "".join(f"v{i},v{i * step % 97 + 1},{step / 4}\n" for i in range(97) for step in (1, 5)))
    words = ["graph", *algorithm.split(), "e.csv", "-o", "-"]
    first = cleave(*words, "--checkpoint", "saved", "--checkpoint-every", 4)
    again = cleave(*words, "--checkpoint", "saved", "--chunk-size", 100)
    assert "resuming" in again.stderr and first.stdout == again.stdout == cleave(*words).stdout


@pytest.mark.parametrize("change", ["--damping 0.5", "--iterations 30", "--shards 2", "--undirected", "--columns b,a"])
def test_the_checkpoint_of_another_job_is_refused_and_kept(change):
    cleave(*SHORT)
    before = files_in("saved")
    assert "another graph, program or options" in error(*SHORT, "--force", *change.split())
    assert files_in("saved") == before


@pytest.mark.parametrize("name", ["checkpoint", "checkpoint-20-2"])
def test_a_damaged_checkpoint(name):
    cleave(*SHORT)
    whole = Path("saved", name).read_bytes()
    for content in (b"", b"notes\n", whole[:-1], whole[:40] + bytes([whole[40] ^ 1]) + whole[41:]):
        write(f"saved/{name}", content)
        assert f"{name} is damaged" in error(*SHORT, "--force")
    write(f"saved/{name}", whole[:18] + b"\2" + whole[19:])
    assert "format version 2" in error(*SHORT, "--force")


def test_a_shard_that_is_missing_or_is_another():
    cleave(*SHORT)
    os.replace("saved/checkpoint-20-1", "saved/checkpoint-20-2")
    assert "checkpoint-20-" in error(*SHORT, "--force")
    write("saved/checkpoint-20-1", Path("saved/checkpoint-20-0").read_bytes())
    assert "is damaged" in error(*SHORT, "--force")


def test_other_files_in_the_folder_stay():
    write("saved/checkpoint-notes.txt", "mine")
    cleave(*SHORT)
    assert Path("saved/checkpoint-notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "stage"),
    [
        ("graph pagerank e.csv --iterations 1000000000 -o out.csv", "supersteps"),
        ("learn linear e.csv --label c --epochs 1000000 -o out.json", "training"),
    ],
)
def test_ctrl_c_on_a_cluster_leaves_nothing(cluster, command, stage):
    cluster.start(2)
    before = sorted(os.listdir())
    client = cluster.client(*command.split())
    run = wait_for_stage(cluster, stage)
    client.send_signal(signal.SIGINT)
    assert (client.communicate(timeout=20)[1], client.returncode) == ("cleave: interrupted\n", 130)
    wait_until(lambda: [(node["memory_used"], node["chunks"]) for node in run("nodes")["nodes"]] == [(0, 0)] * 2, 10)
    wait_until(lambda: sorted(os.listdir()) == before, 10)


def test_a_worker_dies_during_training(cluster):
    nodes = cluster.start(3)
    words = ["learn", "linear", "e.csv", "--label", "c", "--epochs", 10]
    client = cluster.client(*words, "-o", "out.json")
    wait_for_stage(cluster, "training")
    nodes[2].kill()
    assert "starting again" in client.communicate(timeout=120)[1] and client.returncode == 0
    cleave(*words, "-o", "expected.json")
    assert Path("out.json").read_bytes() == Path("expected.json").read_bytes()
