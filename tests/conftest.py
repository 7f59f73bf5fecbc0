import os
import shutil
import subprocess

import pytest

from daemons import Cluster
from stores import Bucket, Minio, Proxy


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "NO_COLOR"):
        monkeypatch.delenv(variable, raising=False)
    # No test may reach a real store, a proxy or a cloud's metadata service. cleave refuses this endpoint.
    for variable in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("AWS_ENDPOINT_URL", "none")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def cluster():
    started = Cluster()
    yield started
    started.end()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    pytest.importorskip("boto3")
    if Minio.program() is None:
        pytest.skip("minio is not installed")
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def s3(minio, in_scratch_folder, monkeypatch):
    """A new bucket, which the programs that the test starts can reach."""
    for variable, value in minio.environment().items():
        monkeypatch.setenv(variable, value)
    return Bucket(minio)


@pytest.fixture
def proxy(s3, minio, monkeypatch):
    """Stands between those programs and the bucket."""
    with Proxy(minio.port) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server


@pytest.fixture
def namespaces():
    """The prefixes of commands in two network namespaces, which one cable joins."""
    names = [f"cleave-{os.getpid()}-{side}" for side in (1, 2)]
    steps = [f"netns add {name}" for name in names]
    steps.append(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
    for side, name in enumerate(names, 1):
        steps += [f"-n {name} address add 10.0.0.{side}/24 dev cable"]
        steps += [f"-n {name} link set {device} up" for device in ("cable", "lo")]
    if not shutil.which("ip"):
        pytest.skip("ip is not installed")
    made = all(subprocess.run(["ip", *step.split()], capture_output=True).returncode == 0 for step in steps)
    try:
        if not made:
            pytest.skip("this user cannot make network namespaces")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)
