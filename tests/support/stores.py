"""An S3 server on loopback, a bucket in it, and a proxy that injects faults."""

import contextlib
import functools
import http.client
import http.server
import itertools
import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, unquote

KEY_ID = "TESTKEYID0123"
SECRET_KEY = "test/secret+key:0123"
REGION = "eu-north-1"


@functools.cache
def big_table():
    """20 MB of CSV, which takes several ranges to read and several parts to upload."""
    rng = random.Random(1)
    return b"row,text\n" + "".join(f"{row},{rng.randbytes(500).hex()}\n" for row in range(20_000)).encode()


class Minio:
    @staticmethod
    def program():
        return shutil.which("minio", path=str(Path(sys.executable).parent)) or shutil.which("minio")

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"ROOT_USER": KEY_ID, "ROOT_PASSWORD": SECRET_KEY, "SITE_REGION": REGION, "CI_CD": "on"}
        settings |= dict.fromkeys(["BROWSER", "UPDATE", "CALLHOME_ENABLE"], "off")
        self.process = subprocess.Popen(
            [self.program(), "server", "--quiet", "--address", f"127.0.0.1:{self.port}", Path(folder) / "data"],
            env={"HOME": str(folder), **{f"MINIO_{name}": value for name, value in settings.items()}},
            stdout=subprocess.DEVNULL,
        )

    def __enter__(self):
        deadline = time.monotonic() + 60
        while not self._is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError("minio did not start")
            time.sleep(0.05)
        self.client = self.connect("s3")
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()

    def _is_ready(self):
        with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as to:
            to.request("GET", "/minio/health/cluster")
            return to.getresponse().status == 200
        return False

    def connect(self, service):
        import boto3
        from botocore.config import Config

        session = boto3.Session(KEY_ID, SECRET_KEY, region_name=REGION)
        config = Config(proxies={}, max_pool_connections=16, signature_version="s3v4" if service == "s3" else "v4")
        return session.client(service, endpoint_url=self.url, config=config)

    def temporary_keys(self):
        keys = self.connect("sts").assume_role(RoleArn="arn:minio:iam:::role/any", RoleSessionName="test")[
            "Credentials"
        ]
        return {
            "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
            "AWS_SESSION_TOKEN": keys["SessionToken"],
        }

    def environment(self):
        return {
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


class Bucket:
    """Reached through boto3, and never through the proxy."""

    _numbers = itertools.count()

    def __init__(self, minio):
        self.client = minio.client
        self.name = f"bucket{next(self._numbers)}"
        self.client.create_bucket(Bucket=self.name)

    def url(self, key=""):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return self.url(key)

    def put_folder(self, key, folder):
        for path in Path(folder).rglob("*"):
            if path.is_file():
                self.put(f"{key}/{path.relative_to(folder)}", path.read_bytes())
        return self.url(key)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def files_in(self, folder):
        return {key.removeprefix(f"{folder}/"): self.get(key) for key in self.keys(f"{folder}/")}

    def uploads(self):
        """The keys of the multipart uploads that were neither completed nor aborted."""
        listed = self.client.list_multipart_uploads(Bucket=self.name).get("Uploads", [])
        return [upload["Key"] for upload in listed if self._has_upload(upload)]

    def _has_upload(self, upload):
        """minio lists those of all buckets."""
        with contextlib.suppress(self.client.exceptions.NoSuchUpload):
            return self.client.list_parts(Bucket=self.name, Key=upload["Key"], UploadId=upload["UploadId"])


class Server(http.server.ThreadingHTTPServer):
    """Serves on loopback for the length of a `with` block."""

    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *words):
        pass

    def answer(self, status, headers, body=b"", length=None):
        """With a `length` beyond the body's, the answer is cut short. Returns true."""
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body) if length is None else length, **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
            self.close_connection |= length not in (None, len(body)) or headers.get("Content-Length", 0) is None
        return True


@dataclass
class Request:
    method: str
    key: str
    query: dict
    headers: dict


def is_range(request, key):
    return (request.method, request.key) == ("GET", key) and "range" in request.headers


def range_size(headers):
    first, last = headers["range"].removeprefix("bytes=").split("-")
    return int(last) - int(first) + 1


def refusal(status, code, message="Injected."):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


class Proxy(Server):
    """`rule(request)` may wait, and says what becomes of a request. None passes it on, and a status with a body
    answers in the store's place. "drop" hangs up at once, "lose" after the store has acted, and "cut" half way
    through the body."""

    def __init__(self, port):
        super().__init__(self.Relay)
        self.store_port = port
        self.requests = []
        self.rule = lambda request: None

    class Relay(Handler):
        def relay(self):
            path, _, query = self.path.partition("?")
            fields = {name: values[0] for name, values in parse_qs(query, keep_blank_values=True).items()}
            headers = {name.lower(): value for name, value in self.headers.items() if name != "Expect"}
            request = Request(self.command, unquote(path[1:].partition("/")[2]), fields, headers)
            body = self.rfile.read(size := int(headers.get("content-length", 0)))
            self.server.requests.append(request)
            fate = "drop" if len(body) < size else self.server.rule(request)
            self.close_connection = isinstance(fate, str)
            if isinstance(fate, tuple):
                return self.answer(fate[0], {"Content-Type": "application/xml"}, fate[1])
            if fate == "drop":
                return
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.store_port)) as store:
                store.request(self.command, self.path, body, headers)
                response = store.getresponse()
                content = response.read()
            passed = {name: value for name, value in response.getheaders() if name != "Transfer-Encoding"}
            if fate != "lose":
                self.answer(
                    response.status, passed, content[: len(content) // 2 if fate == "cut" else None], len(content)
                )

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
