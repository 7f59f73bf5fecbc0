"""One table, and every way to split it as keywords and as the command's options."""

import random
from datetime import date, datetime, timedelta

import harness

ROWS = 600
METHODS = {
    "random": ({"ratios": [0.7, 0.15], "seed": 3}, "--ratios 70,15,15 --seed 3"),
    "in order": ({"sizes": [None, 20, 10], "in_order": True}, "--sizes rest,20,10 --in-order"),
    "strata": ({"test": 0.2, "valid": 50, "stratify": "label"}, "--test 0.2 --valid 50 --stratify label"),
    "bins": ({"folds": 3, "bins": {"score": 4}, "stratify": ["label"]}, "--folds 3 --bins score=4 --stratify label"),
    "groups": ({"ratios": 0.8, "group": ["user", "device"]}, "--ratios 0.8 --group user,device"),
    "mixed groups": ({"folds": 2, "group": "user", "stratify": "label"}, "--folds 2 --group user --stratify label"),
    "labels": ({"folds": 3, "labels": "tags", "label_sep": "/"}, "--folds 3 --labels tags --label-sep /"),
    "linked": ({"ratios": "1:1", "linked": ["user", "device"]}, "--ratios 1:1 --linked user,device"),
    "hash": ({"ratios": [0.8], "hash": ["user", "day"], "seed": 42}, "--ratios 0.8 --hash user,day --seed 42"),
    "time": ({"ratios": [0.8], "time": "at", "gap": timedelta(days=2)}, "--ratios 0.8 --time at --gap 2d"),
    "time and groups": ({"test": 0.9, "time": "at", "group": "user"}, "--test 0.9 --time at --group user"),
    "cuts": ({"time": "day", "cuts": [date(2025, 2, 1)]}, "--time day --cuts 2025-02-01"),
    "per key": ({"time": "at", "per": "user", "last": 1}, "--time at --per user --last 1"),
    "pairs": ({"folds": 2, "pairs": True, "time": "at", "window": 1}, "--folds 2 --pairs --time at --window 1"),
    "repeats": ({"test": 5, "repeats": 2, "names": ["a", "b"]}, "--test 5 --repeats 2 --names a,b"),
    "holdout": ({"test": 0.5, "holdout": [3, 5], "on": "user"}, "--test 0.5 --holdout held.csv --on user"),
    "only": ({"test": 9, "only": "test"}, "--test 9 --only test"),
}


def write_events():
    """Writes events.csv and held.csv. Labels and scores have nulls."""
    draw = random.Random(1)
    users = [draw.randrange(80) for _ in range(ROWS)]
    times = [datetime(2025, 1, 1) + timedelta(minutes=draw.randrange(100_000)) for _ in users]
    harness.write("held.csv", "user\n3\n5\n")
    return harness.write_table(
        "events.csv",
        user=users,
        device=[f"d{user // 2 if draw.random() < 0.1 else 100 + user}" for user in users],
        label=draw.choices(["red", "grün", "blue", None], [5, 3, 2, 1], k=ROWS),
        score=[draw.randrange(1000) / 8 if draw.random() < 0.9 else None for _ in users],
        at=times,
        day=[time.date() for time in times],
        tags=["/".join(draw.sample("abcdef", draw.randint(1, 3))) for _ in users],
    )


def rows_of_the_command(words, verb="split"):
    out = harness.fresh_name()
    manifest = harness.result(verb, write_events(), *words.split(), "-o", out)
    return {part["name"]: harness.row_numbers(out / part["file"]) for part in manifest["parts"] if part["file"]}
