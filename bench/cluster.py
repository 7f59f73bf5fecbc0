"""What nodes and their messages cost."""

import subprocess
from contextlib import ExitStack

from measure import BIN, DATA, ROOT, Run, best, native, ratio, reference, shell, show
from reference import METHODS


def start_node(stack: ExitStack, *options: str) -> str:
    words = [str(BIN / "cleaved"), "--until-eof", "--threads", "1", "--secret-file", str(DATA / "secret"), *options]
    daemon = stack.enter_context(
        subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    )
    assert daemon.stdout is not None
    return daemon.stdout.readline().split()[1]


def seconds_per_byte_rebalanced() -> Run:
    with ExitStack() as stack:
        address = start_node(stack)
        options = ["--cluster", address, "--secret-file", DATA / "secret"]
        shell(f"load t {reference()}/events.csv", *options)
        start_node(stack, "--join", address)
        moved, status = shell("rebalance t; nodes", *options)
    return Run(moved["seconds"] / status["nodes"][1]["memory_used"])


def cluster() -> None:
    table = reference() / "events.csv"

    def seconds(command: str, *options: object) -> Run:
        return best(lambda: Run(shell(f"load t {table}; {command}", *options)[-1]["seconds"]))

    rows = []
    for name, command in [
        ("load", ""),
        *((f"mem-{name}", f"split t --ratios 0.8 {method}") for name, method in METHODS.items()),
    ]:
        speed = seconds(command, "--threads", 2).seconds / seconds(command, "--local-nodes", 2, "--threads", 1).seconds
        rows.append([f"Speed of two nodes of one thread, against one of two: {name}", f"{speed:.0%}"])
    network = native("network", ROOT / "examples/flowers.csv")
    rows.append(
        [
            "An empty task on three nodes, in bare encrypted ZeroMQ round trips",
            ratio(network["task"], network["round_trip"]),
        ]
    )
    rows.append(
        [
            "Speed of `rebalance`, against a bare encrypted stream",
            f"{1 / best(seconds_per_byte_rebalanced).seconds / network['bytes_per_second']:.0%}",
        ]
    )
    show(["Cluster", "Measured"], rows)
