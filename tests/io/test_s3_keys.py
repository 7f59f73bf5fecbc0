"""Where the keys, the region and the endpoint for s3:// come from."""

import json
import os
import sys
from pathlib import Path

import pytest

from harness import BIN, FLOWERS, cleave, error, write
from stores import KEY_ID, REGION, SECRET_KEY, Handler, Server, refusal

needs_sdk = pytest.mark.skipif(not (BIN / "../lib/cleave/aws.so").exists(), reason="this build lacks the AWS SDK")


@pytest.fixture
def url(s3, monkeypatch):
    """An object, and no keys."""
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    return s3.put("t.csv", b"n\n1\n")


def aws_file(name, text):
    return write(Path(os.environ["HOME"], ".aws", name), text)


def is_read(url):
    return cleave("convert", url, "-o", "-").stdout == b"n\n1\n"


def test_profiles(url, minio, monkeypatch):
    keys = f"aws_access_key_id={KEY_ID}\r\nAWS_SECRET_ACCESS_KEY = {SECRET_KEY} \r\n"
    aws_file("credentials", f"\ufeff[default]\r\n{keys}; old\r\n[wrong]\r\n{keys.replace('test/', 'x')}")
    assert is_read(url)
    monkeypatch.setenv("AWS_PROFILE", "wrong")
    assert "SignatureDoesNotMatch" in error("head", url)
    monkeypatch.setenv("AWS_PROFILE", "other")
    assert "there is no AWS profile 'other'" in error("head", url)

    # Were the file's endpoint missed, the request would go to Amazon. This proxy would get it, and is no proxy.
    with Server(Handler) as dead_end:
        monkeypatch.setenv("https_proxy", dead_end.url)
        monkeypatch.delenv("AWS_ENDPOINT_URL")
        monkeypatch.delenv("AWS_REGION")
        monkeypatch.setenv("AWS_CONFIG_FILE", "config")
        for endpoint in [
            f"endpoint_url = {minio.url}/\ns3 =\n  region = ignored\n  addressing_style = path\n",
            f"services = mine\n[services mine]\nsts =\n  endpoint_url = none\ns3 =\n  endpoint_url = {minio.url}\n",
        ]:
            write(
                "config", f"[default]\nendpoint_url = none\n[profile  other] # mine\nregion={REGION}\n{keys}{endpoint}"
            )
            assert is_read(url)


def test_variables_come_before_a_profile_and_may_hold_a_token(url, minio, monkeypatch):
    aws_file("credentials", "[default]\naws_access_key_id=a\naws_secret_access_key=b\n")
    for name, value in minio.temporary_keys().items():
        monkeypatch.setenv(name, value + "\n")
    assert is_read(url)
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" in error("head", url)


def test_a_bucket_in_another_region_is_found(s3, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "ap-south-1")
    assert is_read(s3.put("t.csv", b"n\n1\n"))


def test_a_public_object_needs_no_keys_and_no_listing(url, s3):
    assert "no AWS keys were found" in error("head", url)
    statement = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{s3.name}/*"}
    s3.client.put_bucket_policy(Bucket=s3.name, Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}))
    assert is_read(url)
    assert is_read(s3.put("deep/in/no_extension", b"n\n1\n"))
    assert "no AWS keys were found" in error("split", FLOWERS, "--ratios", "0.5", "-o", s3.url("out"))


@needs_sdk
def test_keys_from_a_program(url):
    keys = json.dumps({"Version": 1, "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET_KEY})
    aws_file("config", f"[default]\ncredential_process = {sys.executable} {write('keys.py', f'print({keys!r})')}\n")
    assert is_read(url)
    write("keys.py", "exit(1)")
    assert "gets no keys from credential_process" in error("head", url)


@needs_sdk
def test_keys_from_a_container(url, minio, monkeypatch):
    keys = dict(zip(["AccessKeyId", "SecretAccessKey", "Token"], minio.temporary_keys().values()))

    class Agent(Handler):
        def do_GET(self):
            self.answer(200, {}, json.dumps({**keys, "Expiration": "2099-01-01T00:00:00Z"}).encode())

    with Server(Agent) as agent:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{agent.url}/keys")
        assert is_read(url)


def test_no_message_holds_a_key(s3, minio, proxy, monkeypatch):
    keys = minio.temporary_keys()
    for name, value in keys.items():
        monkeypatch.setenv(name, value)
    proxy.rule = lambda request: refusal(400, "InvalidToken", f"Bad \x7f{' '.join(keys.values())}")
    assert error("head", s3.url("t.csv")).endswith(r"Bad \x7f*** *** *** (InvalidToken)")
    monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url.replace("//", "//me:hunter2@"))
    message = error("head", s3.url("t.csv"))
    assert "AWS_ENDPOINT_URL" in message and "hunter2" not in message
