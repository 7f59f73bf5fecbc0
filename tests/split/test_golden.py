"""Freezes each method. A digest here may never change: people rebuild their splits from a seed, years later."""

import hashlib
import json

import pytest

from harness import divide, divide_frame, write, write_table

GOLDEN = {
    "split --ratios 70,15,15": "60413c4697ebec65",
    "split --test 0.2 --seed 18446744073709551615": "73ce9c408c332983",
    "split --ratios 70,15,15 --in-order": "867e64e4d1f63505",
    "split --ratios 70,15,15 --shuffle --seed 1": "f10264e83524a5b1",
    "split --ratios 70,15,15 --stratify label --seed 1": "8cf3072d93a5d7fb",
    "split --folds 7 --stratify label,user": "f65c15d9002917aa",
    "split --test 0.2 --bins price=8 --seed 1": "699d5a7a7c2f900c",
    "split --ratios 70,15,15 --group user --seed 1": "f6909380ffa26a92",
    "split --folds 5 --group device": "93482ebe70d5e352",
    "split --folds 4 --linked account,device --seed 1": "d13718b6d2547de4",
    "split --folds 5 --group user --stratify label --seed 1": "83bc96eb817967fa",
    "split --ratios 70,15,15 --group device --stratify label --bins price=3": "d8276e748c5262ab",
    "split --test 0.2 --linked account,device --stratify label": "b566b5f98b4f4f3b",
    "split --ratios 70,15,15 --hash user,price --seed 1": "244819ca6556452b",
    "split --ratios 70,15,15 --time day --gap 3d": "ed27fee8f2b0483b",
    "split --time day --cuts 2024-06-01,2024-10-15": "254622e37194bc05",
    "split --ratios 70,15,15 --time day --per user": "5bd02d6d9b721f4a",
    "split --time day --per user --last 2,1": "0d20c3d1616de304",
    "split --folds 3 --pairs --seed 1": "713ef10ac01f92b9",
    "split --folds 3 --pairs --time day --window 2 --gap 1w": "019eeacb8e34bd4e",
    "split --test 0.2 --repeats 2 --group user --shuffle": "f6dd7377dce03867",
    "split --test 0.2 --stratify label --holdout held.csv --on user --shuffle": "06b0909fbe73bf83",
    "split --folds 5 --labels tags --label-sep /": "c370c23a5c18eea1",
    "split --ratios 70,15,15 --labels tags --label-sep / --seed 1": "85310cf19549b73d",
    "split --folds 4 --labels tags --label-sep / --group user --seed 1": "a9e40d869c672655",
    "split --test 0.2 --labels tags --label-sep / --linked account,device": "ca0847ba4af8fe42",
    "split --ratios 70,15,15 --time day --group device --gap 3d": "5f77fa6cab57976e",
    "split --folds 3 --pairs --time day --linked account,device --window 1": "daf46987972ff3e1",
    "partition --parts 7": "ef149d6f2dfc0f2c",
    "partition --rows 700": "bc4d9af16cae8ed8",
    "partition --hash user --parts 7 --seed 1": "eb3f8aafd6672473",
    "partition --by label": "b0db05fb71de9ff2",
    "partition --range device --parts 7": "cc05d822691cf9b1",
    "partition --range user --parts 7 --weight price": "9d1aca0b28bb117d",
    "partition --range account --parts 7 --max-width 1.5": "5ff818ee3355e5ed",
}


def columns(rows):
    state = 1

    def below(limit):
        nonlocal state
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (state >> 33) % limit

    def column(cell):
        return ["" if below(50) == 0 else cell() for _ in range(rows)]

    return {
        "user": column(lambda: f"u{below(1 + below(200))}"),
        "account": column(lambda: below(1 + below(30_000))),
        "device": column(lambda: below(5000) - 2500),
        "label": column(lambda: "aaaaaabbbcd"[below(11)]),
        "price": column(lambda: f"{below(300)}.{below(100):02}"),
        "day": column(lambda: f"2024-{1 + below(12):02}-{1 + below(28):02}"),
        "tags": column(lambda: "/".join(f"t{below(1 + below(90))}" for _ in range(1 + below(6)))),
    }


COLUMNS = columns(3001)


def digest(parts):
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@pytest.fixture
def table():
    write("held.csv", "user\nu3\nu77\n")
    return write_table("t.csv", **COLUMNS)


@pytest.mark.parametrize("command", GOLDEN)
def test_the_same_rows_forever(command, table):
    verb, *options = command.split()
    assert digest(divide(verb, table, *options)) == GOLDEN[command]


@pytest.mark.parametrize("command", GOLDEN)
def test_the_same_rows_everywhere(command, table):
    verb, options = command.split(" ", 1)
    small = ["--chunk-size", 5000, "--threads", 1]
    assert digest(divide(verb, table, *options.split(), *small, "--local-nodes", 3)) == GOLDEN[command]
    assert digest(divide_frame(verb, table, options, *small, "--local-nodes", 2)) == GOLDEN[command]
    # More threads than the machine may have, so that each node merges the keys of several.
    many = ["--chunk-size", 2000, "--threads", 7]
    assert digest(divide(verb, table, *options.split(), *many)) == GOLDEN[command]
    assert digest(divide_frame(verb, table, options, *many, "--local-nodes", 2)) == GOLDEN[command]
