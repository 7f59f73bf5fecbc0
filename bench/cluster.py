"""What nodes and their messages cost."""

import statistics
import subprocess
from contextlib import ExitStack
from functools import partial

from measure import BIN, DATA, ROOT, Run, native, race, ratio, reference, shell, show, versus, warm
from reference import COMMANDS

ONE_NODE = ("--threads", 2)
TWO_NODES = ("--local-nodes", 2, "--threads", 1)


def start_node(stack: ExitStack, *options: str) -> str:
    words = [str(BIN / "cleaved"), "--until-eof", "--threads", "1", "--secret-file", str(DATA / "secret"), *options]
    daemon = stack.enter_context(
        subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    )
    assert daemon.stdout is not None
    return daemon.stdout.readline().split()[1]


def seconds_per_byte_rebalanced(is_warm: bool) -> Run:
    """The bare stream touches no fresh memory. If `is_warm`, the new node gets pages that were just freed."""
    with ExitStack() as stack:
        address = start_node(stack)
        options = ["--cluster", address, "--secret-file", DATA / "secret"]
        shell(f"load t {reference()}/events.csv", *options)
        start_node(stack, "--join", address)
        if is_warm:
            shell(f"load t {reference()}/events.csv")
        moved, status = shell("rebalance t; nodes", *options)
    return Run(moved["seconds"] / status["nodes"][1]["memory_used"])


def cluster() -> None:
    table = reference() / "events.csv"
    rows = (
        [name, versus(*(warm(table, command, *nodes) for nodes in (ONE_NODE, TWO_NODES)))]
        for name, command in COMMANDS.items()
    )
    show(["Warm", "Speed of two nodes of one thread, against one of two"], rows)

    networks = []

    def seconds_per_byte_streamed() -> Run:
        networks.append(native("network", ROOT / "examples/flowers.csv"))
        return Run(1 / networks[-1]["bytes_per_second"])

    # Half of the rows must cross. The exchange keeps both cores busy, as the rest of a shuffle does, so their times add.
    crossing = shell(f"load t {table}; nodes")[1]["nodes"][0]["memory_used"] / 2
    alone, spread, exchange = race(
        *(warm(table, COMMANDS["mem-shuffle"], *nodes) for nodes in (ONE_NODE, TWO_NODES)),
        lambda: Run(crossing / native("exchange", table)["bytes_per_second"]),
    )
    limit = Run(0, turns=tuple(map(sum, zip(alone.turns, exchange.turns))))
    streamed, hot, cold = race(
        seconds_per_byte_streamed, *(partial(seconds_per_byte_rebalanced, each) for each in (True, False))
    )
    round_trips = statistics.median(network["task"] / network["round_trip"] for network in networks)
    show(
        ["Messages", "Measured"],
        [
            ["An empty task on three nodes, in bare encrypted ZeroMQ round trips", ratio(round_trips, 1)],
            ["Limit for mem-shuffle on two nodes: one node's speed, with a bare exchange added", ratio(alone, limit)],
            ["Speed of mem-shuffle on two nodes, against that limit", ratio(limit, spread)],
            ["Speed of `rebalance`, against a bare encrypted stream", ratio(streamed, hot)],
            ["The same, with no pages freed for it beforehand", ratio(streamed, cold)],
        ],
    )
