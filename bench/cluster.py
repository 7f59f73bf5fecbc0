"""What nodes and their messages cost."""

import statistics
import subprocess
from contextlib import ExitStack

from measure import BIN, DATA, ROOT, Run, best, native, race, ratio, reference, repeated, shell, show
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


def seconds_per_byte_rebalanced(warm: bool) -> Run:
    """The bare stream touches no fresh memory. With `warm`, the new node gets pages that were just freed."""
    with ExitStack() as stack:
        address = start_node(stack)
        options = ["--cluster", address, "--secret-file", DATA / "secret"]
        shell(f"load t {reference()}/events.csv", *options)
        start_node(stack, "--join", address)
        if warm:
            shell(f"load t {reference()}/events.csv")
        moved, status = shell("rebalance t; nodes", *options)
    return Run(moved["seconds"] / status["nodes"][1]["memory_used"])


def cluster() -> None:
    table = reference() / "events.csv"
    times = {
        name: race(*(repeated(table, command, *nodes) for nodes in (ONE_NODE, TWO_NODES)))
        for name, command in COMMANDS.items()
    }
    load_on_one, load_on_two = times["load"]
    show(
        ["Speed of two nodes of one thread, against one of two", "Load and split", "Alone"],
        (
            [
                name,
                f"{(load_on_one.seconds + one.seconds) / (load_on_two.seconds + two.seconds):.0%}"
                if name != "load"
                else "",
                f"{one.seconds / two.seconds:.0%}",
            ]
            for name, (one, two) in times.items()
        ),
    )

    networks = []

    def seconds_per_byte_streamed() -> Run:
        networks.append(native("network", ROOT / "examples/flowers.csv"))
        return Run(1 / networks[-1]["bytes_per_second"])

    streamed, warm = race(seconds_per_byte_streamed, lambda: seconds_per_byte_rebalanced(warm=True))
    cold = best(lambda: seconds_per_byte_rebalanced(warm=False))
    round_trips = statistics.median(network["task"] / network["round_trip"] for network in networks)
    show(
        ["Messages", "Measured"],
        [
            ["An empty task on three nodes, in bare encrypted ZeroMQ round trips", ratio(round_trips, 1)],
            ["Speed of `rebalance`, against a bare encrypted stream", f"{streamed.seconds / warm.seconds:.0%}"],
            ["The same, with no pages freed for it beforehand", f"{streamed.seconds / cold.seconds:.0%}"],
        ],
    )
