"""Checks what holds for every method, so that a method's own test need only say who goes where."""

import random

from harness import cleave, divide, divide_frame, read_csv


def everywhere(verb, table, options):
    """The parts' `row` numbers, which are in order, and the same with other threads and chunks and from a frame."""
    rows = len(read_csv(table)) - 1
    rng = random.Random(f"{options} {rows}")
    parts = divide(verb, table, *options.split())
    assert all(members == sorted(members) for members in parts.values())
    if "--pairs" not in options and "--repeats" not in options:
        assert sorted(row for members in parts.values() for row in members) == list(range(rows))
    running = ["--threads", rng.choice([1, 2, 7]), "--chunk-size", rng.choice([16, 100, 700])]
    assert divide(verb, table, *options.split(), *running) == parts
    assert divide_frame(verb, table, options, "--chunk-size", rng.choice([64, 2000])) == parts
    return parts


def rows_by_part(places, names=()):
    """From each row's part to each part's rows. The parts in `names` exist even without rows."""
    parts = {name: [] for name in names}
    for row, place in enumerate(places):
        parts.setdefault(place, []).append(row)
    return parts


def warnings_of(*words):
    return "\n".join(line for line in cleave(*words, "--dry-run").stderr.splitlines() if line.startswith("warning:"))
