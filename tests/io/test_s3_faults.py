"""s3:// behind a proxy that throttles, hangs up, stalls and lies."""

import collections
import itertools
import random
import signal
import subprocess
import threading
import time

import pytest

from harness import CLEAVE, FLOWERS, cleave, error, files_in, wait_until, write
from stores import big_table, is_range, refusal

HALVES = ["--ratios", "1:1"]
DENIED = refusal(403, "AccessDenied")


def start(*words):
    return subprocess.Popen([CLEAVE, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def visible(files):
    return {name: content for name, content in files.items() if not name.startswith((".cleave-", "_pending"))}


@pytest.mark.parametrize("fate", ["drop", "lose", "cut", refusal(503, "SlowDown")], ids=str)
def test_every_request_may_fail_once(s3, proxy, fate):
    table = write("big.csv", big_table())
    cleave("split", table, "--ratios", "0.9", "-o", "out")
    counts = collections.defaultdict(itertools.count)

    def rule(request):
        # A range that is resumed has the same end.
        same = request.method, request.key, str(request.query), request.headers.get("range", "").partition("-")[2]
        return fate if next(counts[same]) == 0 else None

    proxy.rule = rule
    cleave("split", s3.put("big.csv", big_table()), "--ratios", "0.9", "-o", s3.url("out"))
    assert (s3.files_in("out"), s3.uploads()) == (files_in("out"), [])


@pytest.mark.parametrize("code", ["InternalError", "AccessDenied"])
def test_an_error_inside_a_success(s3, proxy, code):
    """Completing an upload and copying answer 200 before they know."""
    seen = set()

    def rule(request):
        is_commit = "x-amz-copy-source" in request.headers or (request.method == "POST" and "uploadId" in request.query)
        if is_commit and request.key not in seen and not seen.add(request.key):
            return 200, b'  \n<?xml version="1.0"?>' + refusal(200, code)[1]

    proxy.rule = rule
    words = ["split", write("big.csv", big_table()), "--ratios", "0.9", "-o", s3.url("out")]
    if code == "InternalError":
        cleave(*words)
        assert s3.keys() == ["out/_manifest.json", "out/test.csv", "out/train.csv"]
    else:
        assert code in error(*words)
        assert (s3.keys(), s3.uploads()) == (["out/_pending.json"], [])


def test_a_store_that_stays_busy_or_away(s3, proxy, monkeypatch):
    url = s3.put("t.csv", FLOWERS.read_bytes())
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    proxy.rule = lambda request: refusal(503, "SlowDown", "Reduce your rate.") if is_range(request, "t.csv") else None
    assert error("head", url) == f"cleave: cannot read {url}: Reduce your rate (SlowDown) (tried 2 times)"
    proxy.rule = lambda request: (200, b"<html><body>Welcome</body></html>")
    assert "is not one of S3" in error("head", url)
    proxy.rule = lambda request: (200, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>")
    assert "lists only some of its keys" in error("head", s3.url())


@pytest.mark.parametrize("change", ["replaced", "deleted"])
def test_an_object_that_changes_between_the_passes(s3, proxy, change):
    url = s3.put("t.csv", FLOWERS.read_bytes())
    starts = itertools.count()

    def rule(request):
        if is_range(request, "t.csv") and next(starts) == 1:
            if change == "replaced":
                s3.put("t.csv", FLOWERS.read_bytes().replace(b"1", b"2"))
            else:
                s3.client.delete_object(Bucket=s3.name, Key="t.csv")

    proxy.rule = rule
    assert error("split", url, *HALVES, "-o", s3.url("out")) == f"cleave: {url} changed while it was being read"
    assert s3.keys("out") == []


def test_a_refused_part_aborts_all_uploads_and_keeps_the_old_result(s3, proxy):
    cleave("split", FLOWERS, *HALVES, "-o", s3.url("out"))
    old = s3.files_in("out")
    proxy.rule = lambda request: DENIED if request.query.get("partNumber") == "2" and "test" in request.key else None
    message = error("split", write("big.csv", big_table()), *HALVES, "-o", s3.url("out"), "--force")
    assert message == f"cleave: cannot write {s3.url('out/test.csv')}: Injected (AccessDenied)"
    assert (s3.files_in("out"), s3.uploads()) == (old, [])


def test_a_refusal_from_any_request_on_leaves_the_old_result_or_no_manifest(s3, proxy):
    old_run = ["split", FLOWERS, *HALVES, "-o", s3.url("out"), "--force"]
    new_run = [*old_run, "--names", "train,valid", "--seed", 1]
    cleave(*old_run)
    old = s3.files_in("out")
    proxy.requests.clear()
    cleave(*new_run)
    new, total = s3.files_in("out"), len(proxy.requests)

    outcomes = set()
    for first_refused in [*random.Random(1).sample(range(total), 5), 9, total - 12]:
        cleave(*old_run)
        assert s3.files_in("out") == old
        numbers = itertools.count()
        proxy.rule = lambda request, numbers=numbers, first=first_refused: DENIED if next(numbers) >= first else None
        with start(*new_run) as run:
            succeeded = run.wait(120) == 0
        proxy.rule = lambda request: None
        left = visible(s3.files_in("out"))
        assert left == new if succeeded else left in (old, new) or "_manifest.json" not in left, first_refused
        outcomes.add("_manifest.json" in left)
    assert outcomes == {True, False}


@pytest.fixture
def stalled(s3, proxy):
    """Starts a command, and returns once the proxy holds back a second part of an upload."""
    release = threading.Event()
    runs = []

    def rule(request):
        if request.query.get("partNumber") == "2":
            release.wait(120)
            return "drop"

    def begin(verb, *words):
        proxy.rule = rule
        runs.append(start(verb, write("big.csv", big_table()), *words))
        wait_until(lambda: any(request.query.get("partNumber") == "2" for request in proxy.requests), 60)
        assert s3.uploads() != []
        proxy.rule = lambda request: None
        return runs[-1], release

    yield begin
    release.set()
    for run in runs:
        run.kill()
        run.communicate()


def test_an_interrupt_aborts_the_uploads_though_the_store_is_silent(s3, stalled):
    run, _ = stalled("split", *HALVES, "-o", s3.url("out"))
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 130
    assert (s3.keys(), s3.uploads()) == ([], [])


@pytest.mark.parametrize("words", [["split", *HALVES, "-o", "out"], ["convert", "-o", "out.csv"]], ids=" ".join)
def test_the_next_run_aborts_what_a_kill_left(s3, stalled, words):
    verb, *options = [*words[:-1], s3.url(words[-1])]
    run, _ = stalled(verb, *options)
    run.kill()
    run.wait()
    cleave(verb, FLOWERS, *options)
    assert s3.uploads() == [] and not any("cleave-" in key or "_pending" in key for key in s3.keys(""))


def test_of_two_runs_into_one_folder_the_later_wins(s3, stalled):
    earlier, release = stalled("split", *HALVES, "-o", s3.url("out"), "--force")
    cleave("split", FLOWERS, *HALVES, "-o", s3.url("out"))
    release.set()
    assert earlier.wait(60) == 1
    cleave("split", FLOWERS, *HALVES, "-o", "out")
    assert (s3.files_in("out"), s3.uploads()) == (files_in("out"), [])


def test_one_thread_keeps_several_requests_in_flight(s3, proxy):
    for number in range(12):
        s3.put(f"in/k={number}/t.csv", b"n\n1\n2\n")
    lock, waiting, most = threading.Lock(), collections.Counter(), collections.Counter()

    def rule(request):
        kind = "list" if request.query.get("prefix", "").startswith("in/k") else f"{request.method} {request.key[:3]}"
        with lock:
            waiting[kind] += 1
            most[kind] = max(most[kind], waiting[kind])
        # Only the first few of a kind wait for company.
        deadline = time.monotonic() + 5
        while kind in ("list", "GET in/") and most[kind] < 4 and waiting[kind] > 1 and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.05)
        with lock:
            waiting[kind] -= 1

    proxy.rule = rule
    cleave("partition", s3.url("in"), "--by", "k", "-o", s3.url("out"), "--threads", 1)
    assert min(most[kind] for kind in ("list", "GET in/", "PUT out")) >= 4, most
