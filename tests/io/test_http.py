"""http:// and https:// as input, from servers on loopback that each have one oddity."""

import base64
import gzip
import itertools
import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from harness import CLEAVE, FLOWERS, cleave, error, files_in, fresh_name, read_csv, result, wait_until, write
from stores import Handler, Server, big_table

HALVES = ["--ratios", "1:1"]
TABLE = FLOWERS.read_bytes()
SPECIES = read_csv(FLOWERS)[1][read_csv(FLOWERS)[0].index("species")].encode()
PAGE = b"\n\n  <!doctype html>\n<html><body><form>Log in, please</form></body></html>\n"


class Web(Server):
    """Serves `files`. `rule(handler)` returns true if it has answered a request itself."""

    def __init__(self):
        super().__init__(self.Files)
        self.files = {"/flowers.csv": TABLE}
        self.headers = {"ETag": '"1"', "Accept-Ranges": "bytes"}
        self.has_ranges = True
        self.requests = []
        self.rule = lambda handler: False

    def gets(self):
        return [headers for method, _, headers in self.requests if method == "GET"]

    class Files(Handler):
        def do_GET(self):
            self.server.requests.append((self.command, self.path, self.headers))
            if not self.server.rule(self):
                self.send_file()

        do_HEAD = do_GET

        def send_file(self, share=1):
            content, headers = self.server.files.get(self.path.partition("?")[0]), dict(self.server.headers)
            if content is None:
                return self.answer(404, {}, PAGE)
            status = 200
            if self.server.has_ranges and "Range" in self.headers:
                first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
                if first >= len(content):
                    return self.answer(416, headers)
                headers["Content-Range"] = f"bytes {first}-{min(last, len(content) - 1)}/{len(content)}"
                status, content = 206, content[first : last + 1]
            return self.answer(status, headers, content[: int(len(content) * share)], len(content))


@pytest.fixture
def web():
    with Web() as server:
        yield server


def without_ranges(web):
    web.has_ranges, web.headers = False, {}


def redirect(path, target):
    return lambda handler: handler.path == path and handler.answer(302, {"Location": target}, PAGE)


def same_as_local(url, local=FLOWERS, *options):
    theirs, ours = fresh_name(), fresh_name()
    cleave("split", local, *HALVES, "-o", theirs)
    cleave("split", url, *HALVES, "-o", ours, *options)
    assert files_in(ours) == files_in(theirs)


def test_ranges_are_used_and_resumed(web):
    web.files["/big.csv"] = big_table()
    numbers = itertools.count()
    web.rule = lambda handler: next(numbers) % 3 == 2 and handler.send_file(share=0.5)
    same_as_local(f"{web.url}/big.csv", write("big.csv", big_table()))
    assert len(web.gets()) > 10 and all("Range" in headers for headers in web.gets())


def test_a_server_without_ranges_sends_the_file_once(web):
    without_ranges(web)
    same_as_local(f"{web.url}/flowers.csv")
    assert len(web.gets()) == 1


@pytest.mark.parametrize(
    "oddity", ["claims ranges", "no validator", "weak tag", "no HEAD", "no length", "calls it HTML", "busy"]
)
def test_odd_servers(web, oddity):
    numbers = itertools.count()
    if oddity == "claims ranges":
        web.has_ranges = False
    elif oddity == "no validator":
        del web.headers["ETag"]
    elif oddity == "weak tag":
        web.headers |= {"ETag": 'W/"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    elif oddity == "no HEAD":
        web.rule = lambda handler: handler.command == "HEAD" and handler.answer(403, {})
    elif oddity == "no length":
        web.has_ranges, web.headers = False, {"Content-Length": None}
    elif oddity == "calls it HTML":
        web.headers["Content-Type"] = "text/html"
    else:
        web.rule = lambda handler: next(numbers) in (1, 3) and handler.answer(429, {"Retry-After": 0})
    same_as_local(f"{web.url}/flowers.csv")


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize("name", ["flowers.csv", "flowers.csv.gz"])
def test_an_encoding_is_undone_unless_it_is_the_files_own(web, name, has_ranges):
    packed = web.files[f"/{name}"] = gzip.compress(TABLE)
    web.has_ranges = has_ranges
    web.headers["Content-Encoding"] = "gzip"
    same_as_local(f"{web.url}/{name}", write(name, packed if name.endswith(".gz") else TABLE))
    web.files[f"/{name}"] = packed[:-20]
    assert name in error("split", f"{web.url}/{name}", *HALVES, "-o", "never")
    web.headers["Content-Encoding"] = "br"
    assert "the encoding 'br'" in error("head", f"{web.url}/{name}")


@pytest.mark.parametrize("framing", ["length", "chunks", "length in the HEAD only"])
def test_a_download_that_is_cut_short(web, framing):
    without_ranges(web)
    half = TABLE[: TABLE.index(b"\n", 2000) + 1]
    headers, body, length = {
        "length": ({}, half, len(TABLE)),
        "chunks": ({"Content-Length": None, "Transfer-Encoding": "chunked"}, b"%x\r\n%b\r\n" % (len(half), half), None),
        "length in the HEAD only": ({"Content-Length": None}, half, None),
    }[framing]
    web.rule = lambda handler: handler.command == "GET" and handler.answer(200, headers, body, length)
    assert "cut short" in error("split", f"{web.url}/flowers.csv", *HALVES, "-o", "out")


@pytest.mark.parametrize("change", ["tag", "size"])
def test_a_file_that_changes_between_the_passes(web, change):
    def rule(handler):
        if len(web.gets()) == 3 and change == "tag":
            web.headers["ETag"] = '"2"'
        elif len(web.gets()) == 3:
            web.files["/flowers.csv"] += TABLE

    web.rule = rule
    assert "flowers.csv changed while it was being read" in error("split", f"{web.url}/flowers.csv", *HALVES, "-o", "o")


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_login_page_and_other_refusals(web, has_ranges):
    if not has_ranges:
        without_ranges(web)
    web.files |= {"/login": PAGE, "/empty.csv": b""}
    web.rule = redirect("/t.csv", "/login")
    for options in ([], ["--format", "csv"]):
        assert "perhaps a login page" in error("head", f"{web.url}/t.csv", *options)
    assert "404, so there is no such file" in error("head", f"{web.url}/none*.csv")
    assert "empty" in error("split", f"{web.url}/empty.csv", *HALVES, "-o", "out")
    web.rule = lambda handler: handler.answer(401, {}, b"n\n1\n")
    assert "401, so it wants a login" in error("head", f"{web.url}/t.csv")


def test_redirects(web):
    with Web() as mirror:
        url = f"{web.url.replace('//', '//me:hunter2@')}/flowers.csv"
        web.rule = redirect("/flowers.csv", f"{mirror.url}/flowers.csv?until=noon")
        same_as_local(url)
        assert web.gets()[0]["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2").decode()
        assert len(web.gets()) == 1 and not any("Authorization" in headers for headers in mirror.gets())

        def expire(handler):
            if len(mirror.gets()) > 1 and "noon" in handler.path:
                web.rule = redirect("/flowers.csv", f"{mirror.url}/flowers.csv?until=night")
                return handler.answer(403, {})

        mirror.requests.clear()
        mirror.rule = expire
        same_as_local(url)
    web.rule = redirect("/flowers.csv", "/flowers.csv")
    assert "redirects without end" in error("head", url)
    web.rule = redirect("/flowers.csv", f"file://{write('mine.csv', TABLE).absolute()}")
    assert "a redirect leads to a scheme" in error("head", url)


def test_certificates_are_checked_and_https_is_never_left(web, monkeypatch):
    openssl = shutil.which("openssl", path=str(Path(sys.executable).parent)) or shutil.which("openssl")
    if openssl is None:
        pytest.skip("openssl is not installed")

    def secure(name):
        words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert"
        subprocess.run([openssl, *words.split(), "-addext", f"subjectAltName={name}"], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("cert", "key")
        server = Web()
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = server.url.replace("http", "https")
        return server

    with secure("IP:127.0.0.1") as server:
        assert "certificate is not trusted" in error("head", f"{server.url}/flowers.csv")
        monkeypatch.setenv("CURL_CA_BUNDLE", "cert")
        same_as_local(f"{server.url}/flowers.csv")
        server.rule = redirect("/flowers.csv", f"{web.url}/flowers.csv")
        assert "a redirect leads to a scheme that is less safe" in error("head", f"{server.url}/flowers.csv")
        assert web.requests == []
    with secure("DNS:other.invalid") as server:
        assert "certificate is not trusted" in error("head", f"{server.url}/flowers.csv")


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_query_names_nothing_and_no_secret_is_shown(web, has_ranges):
    if not has_ranges:
        without_ranges(web)
    query = "?a=[*]/k=hunter2/x.parquet&sig=hunter2.gz"

    def url(name):
        return f"{web.url.replace('//', '//me:hunter2@')}/{name}{query}#hunter2"

    same_as_local(url("flowers.csv"))
    assert {path for _, path, _ in web.requests} == {f"/flowers.csv{query}"}

    cleave("split", FLOWERS, *HALVES, "-o", "old")
    web.files |= {f"/old/{name}": content for name, content in files_in("old").items()}
    web.files |= {"/bad.csv": b"a,b\n" + b"1,2\n" * 2000 + b"3\n", "/list.txt": b"species\n" + SPECIES}
    table, shown = url("flowers.csv"), []
    for status, *words in [
        (0, "split", table, *HALVES, "--per-file", "-o", "a", "--report", "a.html"),
        (0, "split", table, "--like", url("old/_manifest.json"), "-o", "b", "--report", "b.md"),
        (0, "split", table, *HALVES, "--on", "species", "--holdout", url("list.txt"), "-o", "c"),
        (0, "dedupe", table, "--against", url("old/test.csv"), "--on", "species", "-o", "d"),
        (0, "audit", url("old/train.csv"), url("old/test.csv"), "--report", "e.html"),
        (0, "audit", url("old/train.csv"), url("old/test.csv"), "--json"),
        (3 if has_ranges else 1, "audit", url("old/train.csv"), url("bad.csv"), "--json"),
        (0, "verify", "old", table, "--json"),
        (0, "describe", table, "--json"),
        (0, "shell", "-c", f"load t '{table}'; frames"),
        (2, "audit", table),
        (1, "split", url("bad.csv"), *HALVES, "-o", "f"),
        (1, "split", table, "--like", url("none"), "-o", "f"),
        (1, "learn", "predict", table, table, "-o", "f.csv"),
        (2, "split", FLOWERS, *HALVES, "-o", url("out")),
        (2, "convert", FLOWERS, "-o", url("out.csv")),
        (2, "split", FLOWERS, "--ratios", table, "-o", "f"),
        (1, "head", f"{web.url.replace('//', '//me:hunter2/hunter2@')}/flowers.csv"),
    ]:
        done = subprocess.run([CLEAVE, *map(str, words)], capture_output=True, timeout=120)
        if done.returncode != status or b"hunter2" in done.stdout + done.stderr:
            shown.append((words[0], done.returncode, done.stdout[:600], done.stderr))
    assert shown == [], json.dumps(shown, default=bytes.decode, indent=1)
    assert [name for name, content in files_in(".").items() if b"hunter2" in name.encode() + content] == []


def test_several_urls_are_one_table_and_a_result_can_be_audited(web, cluster):
    cleave("split", FLOWERS, *HALVES, "-o", "old")
    web.files |= {f"/old/{name}": content for name, content in files_in("old").items()}
    cluster.start(2)
    manifest = result(
        "split", f"{web.url}/old/train.csv", f"{web.url}/old/test.csv", *HALVES, "--dry-run", *cluster.option
    )
    assert [(each["file"], each["rows"]) for each in manifest["inputs"]] == [("train.csv", 75), ("test.csv", 75)]
    assert result("audit", f"{web.url}/old/_manifest.json") == result("audit", "old")


def test_a_signed_link_to_a_store(s3):
    s3.put("flowers.csv", TABLE)
    link = s3.client.generate_presigned_url("get_object", {"Bucket": s3.name, "Key": "flowers.csv"})
    same_as_local(link)
    assert error("head", link + "0").endswith(
        "flowers.csv: the server answered 403, so it wants a login, or the link has expired"
    )


@pytest.mark.parametrize("options", [[], ["--like"]], ids=["input", "manifest"])
def test_an_interrupt_ends_the_wait_for_a_silent_server(web, options):
    release = threading.Event()
    web.rule = lambda handler: release.wait(120)
    words = [FLOWERS, "--like", f"{web.url}/m.json"] if options else [f"{web.url}/flowers.csv", *HALVES]
    with subprocess.Popen([CLEAVE, "split", *words, "-o", "out"], stderr=subprocess.DEVNULL) as run:
        try:
            wait_until(lambda: web.requests)
            run.send_signal(signal.SIGINT)
            assert (run.wait(20), os.listdir()) == (130, [])
        finally:
            run.kill()
            release.set()
