import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (
    BIN,
    CLEAVE,
    FLOWERS,
    SANITIZED,
    cleave,
    divide_frame,
    error,
    files_in,
    result,
    shell,
    wait_until,
    write,
)

METHODS = ["", "--in-order", "--stratify label", "--stratify text,label --shuffle"]


def table(name="t.csv", rows=3000):
    return write(name, "row,label,text\n" + "".join(f'{i},{i * i % 7},"a\n{i % 50}"\n' for i in range(rows)))


@pytest.mark.parametrize("nodes", [1, 2, 3])
def test_splits_give_the_embedded_bytes(cluster, nodes):
    cluster.start(nodes)
    for i, method in enumerate(METHODS):
        options = f"--ratios 70,20,10 {method} --chunk-size 2000"
        cleave("split", table(), *options.split(), "-o", f"embedded{i}")
        cleave("split", "t.csv", *options.split(), "-o", f"spread{i}", *cluster.option)
        assert files_in(f"spread{i}") == files_in(f"embedded{i}")
        on_cluster = divide_frame("split", "t.csv", options, "--chunk-size", 2000, *cluster.option)
        assert on_cluster == divide_frame("split", "t.csv", options)


def test_local_nodes_leave_no_secret_and_give_the_same_bytes():
    options = ["--folds", 3, "--shuffle", "--chunk-size", 999]
    cleave("split", table(), *options, "-o", "a")
    cleave("split", "-", *options, "--only", "fold-1", "-o", "b", "--local-nodes", 3, input=table().read_bytes())
    assert files_in("b")["fold-1.csv"] == files_in("a")["fold-1.csv"]
    assert not list(Path.home().rglob("secret"))


def test_frames_outlive_their_client_and_spread_to_a_new_node(cluster):
    cluster.start(2)
    shell(f"load t {table()} --chunk-size 1000", *cluster.option)
    cluster.start(1)
    assert [node["chunks"] > 0 for node in cluster.status()["nodes"]] == [True, True, False]
    shell("rebalance t; save t back.csv", "--cluster", cluster.nodes[2].address)
    chunks = [node["chunks"] for node in cluster.status()["nodes"]]
    assert max(chunks) - min(chunks) <= 2
    assert Path("back.csv").read_bytes() == Path("t.csv").read_bytes()


def test_a_split_in_order_moves_no_chunk(cluster):
    cluster.start(3)
    script = f"load t {table()}; layout t; split t --ratios 0.5 --in-order; layout t.train; layout t.test"
    _, whole, _, train, test = shell(script, "--chunk-size", 1000, *cluster.option)

    def homes(layout):
        return [chunk["node"] for chunk in layout["chunks"] for _ in range(chunk["rows"])]

    assert homes(train) + homes(test) == homes(whole)


def test_clients_work_at_once(cluster):
    cluster.start(2)
    cleave("split", table(), "--ratios", "0.8", "--shuffle", "-o", "expected")
    script = "load t{0} t.csv --chunk-size 500; split t{0} --ratios 0.8 --shuffle; save t{0}.test {0}.csv"
    for i, client in enumerate([cluster.client("shell", "-c", script.format(i)) for i in range(4)]):
        assert client.communicate()[1] == ""
        assert Path(f"{i}.csv").read_bytes() == Path("expected/test.csv").read_bytes()


def test_nodes_that_share_no_file_system(cluster):
    hidden = Path("hidden").absolute()
    table("hidden/t.csv")
    hiding = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'mount -t tmpfs none {hidden} && exec "$@"', "-"]
    if not shutil.which("unshare") or subprocess.run([*hiding, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make mount namespaces")
    cluster.start(1)
    cluster.spawn("--join", cluster.nodes[0].address, prefix=hiding).ready()
    assert "load --upload" in error("shell", "-c", "load t hidden/t.csv --chunk-size 999", *cluster.option)
    shell("load t hidden/t.csv --upload --chunk-size 999", *cluster.option)
    assert all(node["chunks"] > 0 for node in cluster.status()["nodes"])
    assert "--download" in error("shell", "-c", "split t --folds 2 -o hidden/out", *cluster.option)
    shell("save t hidden/back.csv --download", *cluster.option)
    assert Path("hidden/back.csv").read_bytes() == Path("hidden/t.csv").read_bytes()


def test_nodes_in_separate_network_namespaces(namespaces, cluster):
    first = cluster.spawn("--listen", "10.0.0.1:0", prefix=namespaces[0]).ready()
    hidden = cluster.spawn("--join", first.address, prefix=namespaces[1])
    assert hidden.process.wait(10) == 2 and "listens on loopback" in hidden.log()
    cluster.spawn(
        "--listen", "0.0.0.0:0", "--advertise", "10.0.0.2", "--join", first.address, prefix=namespaces[1]
    ).ready()
    words = ["split", str(table()), "--ratios", "0.8", "--shuffle", "--chunk-size", "999", "-o"]
    cleave(*words, "embedded")
    subprocess.run([*namespaces[1], CLEAVE, *words, "spread", *cluster.option], check=True, timeout=60)
    assert files_in("spread") == files_in("embedded")


def test_a_rendezvous_file_even_one_that_a_dead_cluster_left(cluster):
    for _ in range(2):
        nodes = [cluster.spawn("--rendezvous", "meet") for _ in range(3)]
        assert len(result("cluster", "status", "--rendezvous", "meet", "--wait-nodes", 3)["nodes"]) == 3
        assert Path("meet").read_text().strip() in [node.ready().address for node in nodes]
        for node in nodes:
            node.kill()
    assert (Path.home() / ".config/cleave/secret").stat().st_mode & 0o777 == 0o600


def test_another_file_is_not_taken_for_a_rendezvous_file(cluster):
    node = cluster.spawn("--rendezvous", write("notes", "keep me\n"))
    assert node.process.wait(10) == 1 and "not a rendezvous file" in node.log()
    assert Path("notes").read_text() == "keep me\n"


def test_a_result_of_uploaded_rows_becomes_a_frame():
    write("t.csv", "x,y\n" + "".join(f"{row},{row // 50}\n" for row in range(100)))
    script = "learn linear t.csv --label y -o model.json; learn predict model.json t.csv --upload --as p; describe p"
    assert shell(script, "--local-nodes", 2)[-1]["rows"] == 100


def test_cluster_stop(cluster):
    nodes = cluster.start(3)
    cleave("cluster", "stop", *cluster.option)
    assert [node.process.wait(10) for node in nodes] == [0, 0, 0]
    assert "no cluster answers" in error("cluster", "status", *cluster.option)


def test_a_wrong_secret_and_garbage_are_refused(cluster):
    (node,) = cluster.start(1)
    assert "another secret" in error("cluster", "status", *cluster.option, "--secret-file", write("other", "x"))
    intruder = cluster.spawn("--join", node.address, "--secret-file", "other")
    assert intruder.process.wait(10) == 1 and "another secret" in intruder.log()
    host, port = node.address.split(":")
    for garbage in (b"GET / HTTP/1.0\r\n\r\n", b"\xff" * 1000):
        with socket.create_connection((host, int(port))) as connection:
            connection.sendall(garbage)
    assert len(cluster.status()["nodes"]) == 1


def test_the_plugin_example(cluster):
    cluster.start(2, "--plugin", BIN / "../lib/libcount_above_plugin.so")
    shell(f"load flowers {FLOWERS} --chunk-size 1000", *cluster.option)
    words = [BIN / "count_above", cluster.nodes[0].address, "flowers", "id", "100"]
    assert subprocess.run(words, capture_output=True, text=True).stdout == "50\n"


def test_a_load_that_fits_neither_in_memory_nor_on_disk_frees_what_it_took(cluster):
    Path("temp").mkdir()
    cluster.start(2, "--memory", "8KiB", "--temp-dir", "temp")
    Path("temp").rmdir()
    assert "--temp-dir" in error("shell", "-c", f"load t {table(rows=30000)} --chunk-size 999", *cluster.option)
    assert [(node["memory_used"], node["chunks"]) for node in cluster.status()["nodes"]] == [(0, 0)] * 2


def test_a_thousand_rounds_end_at_the_memory_that_they_began_with(cluster):
    def resident():
        return sum(int(Path(f"/proc/{node.process.pid}/statm").read_text().split()[1]) for node in cluster.nodes)

    cluster.start(2)
    one_round = f"load t {FLOWERS} --chunk-size 2000; split t --ratios 0.8 --shuffle; drop t t.train t.test\n"
    cleave("shell", "-q", *cluster.option, input=one_round.encode() * 200)
    before = resident()
    cleave("shell", "-q", *cluster.option, input=one_round.encode() * 1000)
    wait_until(lambda: [(node["memory_used"], node["chunks"]) for node in cluster.status()["nodes"]] == [(0, 0)] * 2)
    assert SANITIZED or resident() <= before + 256
