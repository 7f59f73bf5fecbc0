"""s3:// against a real server on loopback. A result must be the one that the same files give on a disk."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import BIN, CLEAVE, FLOWERS, ROOT, SANITIZED, cleave, error, files_in, result, shell, write
from stores import KEY_ID, SECRET_KEY, big_table, is_range, range_size

HALVES = ["--ratios", "1:1"]


def same_as_local(s3, verb, local, remote, *options):
    shutil.rmtree("out", ignore_errors=True)
    cleave(verb, local, *options, "-o", "out")
    cleave(verb, remote, *options, "-o", s3.url("out"), "--force")
    assert s3.files_in("out") == files_in("out")
    assert s3.uploads() == []


@pytest.fixture
def flowers(s3):
    return s3.put("in/flowers.csv", FLOWERS.read_bytes())


@pytest.mark.parametrize(
    "command",
    [
        "split --ratios 0.8 --stratify species",
        "split --folds 3 --pairs --shuffle --to jsonl.gz",
        "split --ratios 0.5 --rows-per-file 4",
        "partition --by species",
    ],
)
def test_parts_are_those_of_a_local_run(s3, flowers, command):
    verb, *options = command.split()
    same_as_local(s3, verb, FLOWERS, flowers, *options)


def test_large_files_go_in_ranges_and_parts(s3, proxy):
    table = write("big.csv", big_table())
    same_as_local(s3, "split", table, s3.put("big.csv", table.read_bytes()), "--ratios", "0.9")
    reads = [request for request in proxy.requests if is_range(request, "big.csv")]
    assert all("if-match" in request.headers for request in reads)
    fetched = sum(range_size(request.headers) for request in reads)
    assert 2 * len(big_table()) <= fetched < 2.1 * len(big_table()) and len(reads) < 30
    parts = [request for request in proxy.requests if "partNumber" in request.query]
    assert sorted((part.key, part.query["partNumber"]) for part in parts) == [("out/train.csv", n) for n in "123"]
    made = [request.key for request in proxy.requests if request.method in ("PUT", "POST")]
    assert made[-1] == "out/_manifest.json"


def test_parts_that_outgrow_the_memory_wait_in_the_spill(s3):
    """30 files of 4 MiB fill at the same time, which is more than all uploads may hold on a small machine."""
    table = write("big.csv", big_table() + big_table().partition(b"\n")[2] * 5)
    parts = result("split", table, "--folds", 30, "-o", "out")["parts"]
    two_cores = sorted(os.sched_getaffinity(0))[:2]
    cleave("split", table, "--folds", 30, "-o", s3.url("out"), preexec_fn=lambda: os.sched_setaffinity(0, two_cores))
    assert all(s3.get(f"out/{part['file']}") == Path("out", part["file"]).read_bytes() for part in parts)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.parquet", "t.arrow", "t.jsonl", "no_extension"])
def test_formats_and_compression(s3, name):
    if name == "t.zip":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(FLOWERS, "flowers.csv")
    elif name == "t.csv.gz":
        write(name, gzip.compress(FLOWERS.read_bytes()))
    elif name == "no_extension":
        write(name, FLOWERS.read_bytes())
    elif subprocess.run([CLEAVE, "convert", FLOWERS, "-o", name], capture_output=True).returncode != 0:
        pytest.skip(f"this build cannot write {name}")
    same_as_local(s3, "split", name, s3.put(name, Path(name).read_bytes()), *HALVES, "--stratify", "species")


def test_folders_and_patterns_pick_the_files_that_they_pick_on_a_disk(s3):
    rng = random.Random(1)
    odd = ["a b", "a+b", "ü%41", "x&y", "q?r#s", "year=1", "<t>", "_hidden", "a", "a-1", "a.b"]
    for number in range(30):
        folders = rng.sample(odd, rng.randrange(3))
        write(Path("in", *folders, f"{rng.choice(odd)}{number}.csv"), f"n\n{number}\n")
    write("in/README.md", "About")
    write("in/empty.csv", "")
    s3.put_folder("in", "in")
    s3.put("in/a/", b"")
    s3.put("in/only a mark/", b"")
    s3.put("in/a_$folder$", b"")
    for argument in ["in", "in/", "in/*.csv", "in/**/*1.csv", "in/a*/*.csv", "in/*/*/*", "in/./a b/../[ax]*"]:
        local, remote = (result("split", place, *HALVES, "--dry-run") for place in (argument, s3.url(argument)))
        assert remote == local, argument


def test_a_listing_of_many_pages(s3, proxy):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: s3.put(f"in/{n:04}.txt", b""), range(1003)))
    s3.put("in/0000.csv", b"n\n1\n")
    s3.put("in/last.csv", b"n\n2\n")
    assert cleave("convert", s3.url("in/*.csv"), "-o", "-").stdout == b"n\n1\n2\n"
    assert sum("continuation-token" in request.query for request in proxy.requests) == 1


def test_the_commands_that_read_a_result(s3, flowers):
    out = s3.url("out")
    cleave("split", flowers, *HALVES, "--stratify", "species", "-o", out, "--report", s3.url("report.html"))
    assert b"cleave split" in s3.get("report.html")
    cleave("audit", out)
    cleave("audit", f"{out}/train.csv", f"{out}/test.csv")
    cleave("verify", out, flowers)
    cleave("split", flowers, "--like", out, "-o", s3.url("again"), "--manifest", s3.url("again.json"))
    assert s3.get("again/test.csv") == s3.get("out/test.csv")
    assert json.loads(s3.get("again.json"))["parts"] == json.loads(s3.get("out/_manifest.json"))["parts"]

    before = s3.get("out/test.csv")
    grown = s3.put("in/grown.csv", FLOWERS.read_bytes() + FLOWERS.read_bytes().splitlines(True)[1].replace(b".", b"1."))
    assert result("split", grown, "--extend", out, "-o", out, "--force")["rows"] == 151
    assert s3.get("out/test.csv").startswith(before)

    s3.put("out/test.csv", before.replace(b"1", b"2"))
    assert "test.csv" in cleave("audit", out, status=3).stdout.decode()


def test_single_files_and_frames(s3, flowers):
    cleave("convert", flowers, "-o", s3.url("copy.csv"))
    assert "exists already" in error("convert", flowers, "-o", s3.url("copy.csv"))
    cleave("sample", flowers, "-n", 5, "-o", s3.url("five.csv"))
    shell(f"load t {flowers}; save t {s3.url('saved.jsonl')}")
    assert s3.keys() == ["copy.csv", "five.csv", "in/flowers.csv", "saved.jsonl"]
    assert [s3.get(key).count(b"\n") for key in s3.keys("")] == [151, 6, 151, 150]
    assert result("describe", flowers) == result("describe", FLOWERS)


def test_an_old_result_is_replaced_only_by_force_and_other_objects_stay(s3, flowers):
    out = s3.url("out/")
    s3.put("out/notes.txt", b"mine")
    cleave("split", flowers, "--ratios", "1:1:1", "--rows-per-file", 20, "-o", out)
    assert "exists already; add --force" in error("split", flowers, *HALVES, "-o", out)
    s3.put(edited := s3.keys("out/valid/")[0], b"edited")
    assert "kept" in cleave("split", flowers, *HALVES, "-o", out, "--force").stderr
    assert s3.keys("out/") == ["out/_manifest.json", "out/notes.txt", "out/test.csv", "out/train.csv", edited]
    for spelling in (s3.url("out/train.csv"), s3.url("out/./train.csv").replace("//", "/")):
        assert "is an input" in error("split", spelling, *HALVES, "-o", out, "--force")
    assert "is not a folder" in error("split", flowers, *HALVES, "-o", s3.url("out/notes.txt"))


def test_what_is_not_there(s3):
    assert error("head", s3.url("a.csv")) == f"cleave: cannot read {s3.url('a.csv')}: No such file or directory"
    assert "no file matches" in error("head", s3.url("*.csv"))
    assert "there is no data file" in error("head", s3.url())
    assert "there is no such bucket" in error("head", "s3://not-there/*.csv")
    assert "there is no such bucket" in error("split", FLOWERS, *HALVES, "-o", "s3://not-there/out")
    assert "no bucket's name" in error("head", "s3://a?b/c.csv")
    assert "hunter2" not in error("head", "s3://me:hunter2@bucket/c.csv", status=2)


def test_each_node_works_with_its_own_keys(s3, minio, proxy, cluster, monkeypatch):
    table = write("big.csv", big_table())
    cleave("split", table, *HALVES, "-o", "out")
    url = s3.put("big.csv", big_table())
    borrowed = minio.temporary_keys()
    first = cluster.spawn().ready()
    cluster.spawn("--join", first.address, env=os.environ | borrowed).ready()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "none")
    cleave("split", url, *HALVES, "-o", s3.url("out"), *cluster.option)
    assert s3.files_in("out") == files_in("out")

    def work_of(key_id):
        own = [request for request in proxy.requests if key_id in request.headers["authorization"]]
        return any(is_range(each, "big.csv") for each in own), {each.key for each in own if "partNumber" in each.query}

    assert work_of(KEY_ID) == (True, {"out/train.csv"})
    assert work_of(borrowed["AWS_ACCESS_KEY_ID"]) == (True, {"out/test.csv"})
    for secret in (SECRET_KEY, *borrowed.values()):
        assert all(secret not in node.log() for node in cluster.nodes)


def test_python_sees_variables_that_change_and_may_fork(s3, flowers):
    pytest.importorskip("pyarrow")
    if SANITIZED:
        pytest.skip("the sanitized build has no Python package")
    program = f"""
import os, cleave
split = lambda out: cleave.split_files({flowers!r}, {s3.url()!r} + out, [0.8])["rows"]
secret, os.environ["AWS_SECRET_ACCESS_KEY"] = os.environ["AWS_SECRET_ACCESS_KEY"], "wrong"
try:
    split("never")
except cleave.Error as error:
    print("SignatureDoesNotMatch" in str(error))
os.environ["AWS_SECRET_ACCESS_KEY"] = secret
print(split("first"), flush=True)
if os.fork() == 0:
    os._exit(split("child"))
print(split("parent"), os.waitstatus_to_exitcode(os.wait()[1]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["True", "150", "150", "150"], done.stderr


def test_the_commands_of_the_manual(s3, monkeypatch):
    s3.put("events/flowers.csv", FLOWERS.read_bytes())
    commands = (ROOT / "docs/urls.md").read_text().split("```")[1].removeprefix("sh")
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)
    subprocess.run(["bash", "-ec", commands.replace("my-bucket", s3.name)], check=True, capture_output=True)
    assert len(s3.keys("split/")) == 3 and Path("events.jsonl").read_text().count("\n") == 150
