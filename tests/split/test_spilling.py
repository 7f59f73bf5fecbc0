"""With little memory, keys stay on the nodes and spill, and frames are evicted. No result may show it."""

import random
from pathlib import Path

import pytest

from harness import cleave, files_in, fresh_name, result, shell, write, write_table

TIGHT = ["--memory", "2MiB", "--temp-dir", "."]


def table(rng, rows, giants=0):
    """Most users have a row or a few. A giant is a user with a tenth of the rows."""

    def user():
        if rng.random() < giants / 10:
            return f"giant{rng.randrange(giants)}"
        return rng.choice([f"user{rng.randrange(rows)}", f"u{int(rng.paretovariate(0.7))}"])

    return write_table(
        f"{fresh_name('table')}.csv",
        user=[user() for _ in range(rows)],
        device=[rng.choice(["", "NA"]) if rng.random() < 0.01 else f"d{rng.randrange(8 * rows)}" for _ in range(rows)],
        time=[rng.randrange(10**9) * 10**6 for _ in range(rows)],
        label=[rng.choice("aab") for _ in range(rows)],
    )


def outcome(verb, *words):
    out = fresh_name()
    return cleave(verb, *words, "-o", out).stderr, files_in(out)


@pytest.mark.parametrize(
    "options",
    [
        "--ratios 70,15,15 --group user",
        "--folds 7 --group device,label --seed 3",
        "--test 0.2 --group time --repeats 2",
        "--test 0.2 --group device --stratify label",
        "--ratios 70,15,15 --linked user,device",
        "--test 0.3 --linked label,device,time --allow-empty",
        "--test 0.3 --linked device,time",
        "--test 0.2 --time time --group user",
        "--time time --per user --last 1",
        "--ratios 70,15,15 --stratify user",
        "--folds 4 --stratify device,label --seed 5",
        "--test 0.2 --stratify time --repeats 2",
        "--test 0.2 --group user --stratify device",
        "--test 0.2 --time time --group device --gap 1000000000000",
        "--test 0.2 --linked user,device --stratify label",
        "--ratios 70,15,15 --time time --per label --gap 50000000000000",
        "--folds 6 --pairs --time row --per user --gap 900",
        "--test 0.2 --group user --labels label --label-sep ,",
    ],
)
def test_many_keys_give_the_same_files_and_warnings(options):
    rng = random.Random(options)
    path = table(rng, 40_000, giants=rng.choice([0, 2]))
    words = [path, *options.split(), "--chunk-size", "64KiB"]
    expected = outcome("split", *words)
    assert outcome("split", *words, *TIGHT) == expected
    assert outcome("split", *words, *TIGHT, "--local-nodes", 3, "--threads", 1) == expected


@pytest.mark.parametrize(
    "command", ["dedupe --on user", "dedupe --on device,label", "partition --range user --parts 7"]
)
def test_other_commands_on_many_keys(command):
    verb, *options = command.split()
    words = [table(random.Random(command), 40_000), *options, "--chunk-size", "64KiB"]
    expected = outcome(verb, *words)
    assert outcome(verb, *words, *TIGHT) == expected
    assert outcome(verb, *words, *TIGHT, "--local-nodes", 3, "--threads", 1) == expected


@pytest.mark.parametrize("sizes", ["--ratios 60,20,20 --gap 1", "--last 9,4000", "--folds 9 --pairs --gap 2"])
def test_giant_keys_with_ties_and_missing_times(sizes):
    rng = random.Random(sizes)
    keys = [rng.choice(["a", "a", "b", f"k{rng.randrange(50)}"]) for _ in range(90_000)]
    path = write_table("t.csv", key=keys, time=[rng.choice(["", *range(6)]) for _ in keys])
    words = [path, "--time", "time", "--per", "key", *sizes.split(), "--allow-empty", "--chunk-size", "32KiB"]
    expected = outcome("split", *words)
    assert outcome("split", *words, *TIGHT) == expected
    assert outcome("split", *words, *TIGHT, "--local-nodes", 2) == expected


@pytest.mark.parametrize("method", ["--group user", "--group device --stratify label", "--linked user,device"])
@pytest.mark.parametrize("first_kept", [1, 500])
def test_an_extension_by_many_groups(method, first_kept):
    lines = table(random.Random(method), 70_000).read_text().splitlines(keepends=True)
    cleave("split", write("old.csv", "".join(lines[:20_000])), "--ratios", "70,15,15", *method.split(), "-o", "old")
    words = [write("new.csv", "".join(lines[:1] + lines[first_kept:])), "--extend", "old", "--chunk-size", "64KiB"]
    expected = outcome("split", *words)
    assert outcome("split", *words, *TIGHT) == expected
    assert outcome("split", *words, *TIGHT, "--local-nodes", 2) == expected


def test_many_keys_to_hold_out():
    rng = random.Random(5)
    held = write_table("held.csv", user=[f"user{rng.randrange(90_000)}" for _ in range(60_000)])
    words = [table(rng, 40_000), "--test", 0.2, "--holdout", held, "--on", "user", "--chunk-size", "64KiB"]
    assert outcome("split", *words, *TIGHT) == outcome("split", *words)


def test_an_audit_of_many_strata():
    cleave("split", table(random.Random(3), 40_000), "--test", 0.2, "--stratify", "user", "-o", "out")
    assert result("audit", "out", *TIGHT) == result("audit", "out")


def test_shards_are_shared_among_the_nodes():
    words = [table(random.Random(4), 30_000), "--test", 0.2, "--rows-per-file", 1700, "--chunk-size", "16KiB"]
    for more in ([], ["--stratify", "label"], ["--time", "time"], ["--shuffle"]):
        assert outcome("split", *words, *more, "--local-nodes", 3) == outcome("split", *words, *more)


@pytest.mark.parametrize(("giants", "sizes"), [(0, "--folds 5"), (4, "--folds 40"), (9, "--ratios 98,1,1")])
def test_groups_on_several_arcs_of_the_circle(giants, sizes):
    rng = random.Random(giants)
    users = [
        *range(280_000),
        *(rng.randrange(999) for _ in range(20_000)),
        *[-1 - giant for giant in range(giants)] * 60_000,
    ]
    rng.shuffle(users)
    words = [write_table("t.csv", user=[user * 7919 for user in users]), *sizes.split(), "--group", "user"]
    assert outcome("split", *words, *TIGHT) == outcome("split", *words)


def test_times_and_ranges_over_several_pages_and_receivers():
    rng = random.Random(1)
    times = [rng.choice([rng.randrange(10**6), rng.randrange(10**6), 500_000]) for _ in range(300_000)]
    path, ordered = write_table("t.csv", time=times), sorted(times)
    train, valid, test = result("split", path, "--ratios", "20,60,20", "--time", "time", "--dry-run", *TIGHT)["parts"]
    assert abs(train["rows"] - 60_000) <= 3 and abs(test["rows"] - 60_000) <= 3
    assert [train["last_time"], valid["first_time"]] == ordered[train["rows"] - 1 : train["rows"] + 1]
    assert [valid["last_time"], test["first_time"]] == ordered[-test["rows"] - 1 : -test["rows"] + 1]

    ranges = result("partition", path, "--range", "time", "--parts", 9, "--dry-run", *TIGHT)["parts"]
    for part in ranges:
        own = [time for time in ordered if (part["low"] or 0) <= time < (part["high"] or 10**6)]
        assert (part["rows"], part["distinct"]) == (len(own), len(set(own)))
    *light, heaviest = sorted(part["rows"] for part in ranges)
    assert heaviest == times.count(500_000) and max(light) < 25_500


def test_cold_chunks_go_to_disk_and_come_back():
    rng = random.Random(2)
    small, large = table(rng, 4000), table(rng, 120_000)
    script = (
        f"load a {small}; load b {large} --chunk-size 64KiB; nodes; save b b.csv; drop b; nodes; save a a.csv; nodes"
    )
    full, freed, used = (answer["nodes"][0] for answer in shell(script, *TIGHT) if "nodes" in answer)
    assert full["memory_used"] <= 2 << 20 and full["spilled"] > freed["spilled"] > 0
    assert (freed["memory_used"], used["spilled"]) == (0, 0)
    assert [Path(name).read_text() for name in ("a.csv", "b.csv")] == [small.read_text(), large.read_text()]
