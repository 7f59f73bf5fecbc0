"""`split --extend`, against naive models of what docs/growing.md promises."""

import itertools
import random
from collections import Counter
from fractions import Fraction
from math import ceil, floor
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, fresh_name, read_csv, result, row_numbers, shell, write

STORED = Path(__file__).with_name("stored")
LINES = FLOWERS.read_text().splitlines(keepends=True)
COLUMNS = ["row", "label", "user", "device", "day"]


def made_up(rng, numbers, users=40, labels="aaaabbc"):
    def key(stem, count):
        return f"{stem}{rng.randrange(count)}"

    return {
        row: [row, rng.choice(labels), key("u", users), key("d", 9 * users), f"2024-03-{rng.randint(1, 28):02}"]
        for row in numbers
    }


def saved(rows, rng=None):
    lines = [",".join(map(str, cells)) + "\n" for cells in rows.values()]
    if rng:
        rng.shuffle(lines)
    return write(f"{fresh_name('table')}.csv", ",".join(COLUMNS) + "\n" + "".join(lines))


class Split:
    def __init__(self, *words):
        self.folder = fresh_name()
        self.manifest = result("split", *words, "-o", self.folder)
        self.parts = {part["name"]: row_numbers(self.folder / part["file"]) for part in self.manifest["parts"]}
        self.part_of = {row: name for name, rows in self.parts.items() for row in rows}

    def extend(self, table, *words):
        """Checks what holds for every extension."""
        new = Split(table, "--extend", self.folder, *words)
        present = set(row_numbers(table))
        assert set(new.part_of) == present
        for part in new.manifest["parts"]:
            before, now = set(self.parts.get(part["name"], [])), new.parts[part["name"]]
            assert set(now) & set(self.part_of) == before & present
            kept = len(before & present)
            assert [part[count] for count in ("rows", "kept", "added", "dropped")] == [
                len(now),
                kept,
                len(now) - kept,
                len(before) - kept,
            ]
        return new


def sizes_for(table, *sizes):
    return [part["rows"] for part in result("split", table, *sizes, "--dry-run")["parts"]]


def shares(total, parts):
    """All ways to write a total as a sum of so many counts."""
    return [
        (*some, total - sum(some))
        for some in itertools.product(range(total + 1), repeat=parts - 1)
        if sum(some) <= total
    ]


def squared_misses(counts, targets):
    return sum((count - target) ** 2 for count, target in zip(counts, targets))


@pytest.mark.parametrize("seed", range(30))
def test_sizes_and_strata_are_the_best_that_any_placement_gives(seed):
    rng = random.Random(seed)
    sizes = rng.choice([["--ratios", "70,15,15"], ["--folds", 3], ["--test", "0.3"], ["--sizes", "rest,4,6"]])
    rows = made_up(rng, range(rng.randint(30, 60)))
    old = Split(saved(rows), *sizes, "--stratify", "label", "--seed", seed)
    for row in rng.sample(sorted(rows), rng.choice([0, 0, 3, 9])):
        del rows[row]
    added = made_up(rng, range(100, 100 + rng.randint(1, 9)), labels=rng.choice(["abc", "cd", "aab"]))
    table = saved(rows | added, rng)
    new = old.extend(table, "--allow-empty")

    names, targets, labels = list(old.parts), sizes_for(table, *sizes), Counter(c[1] for c in (rows | added).values())
    kept = Counter((cells[1], old.part_of[row]) for row, cells in rows.items())
    fair = {
        (label, name): Fraction(count * size, sum(targets))
        for label, count in labels.items()
        for name, size in zip(names, targets)
    }

    def judged(counts):
        sums = tuple(sum(counts[label, name] for label in labels) for name in names)
        beyond = sum(max(0, floor(share) - counts[cell], counts[cell] - ceil(share)) for cell, share in fair.items())
        return sums, beyond, sum((counts[cell] - share) ** 2 for cell, share in fair.items())

    fresh = Counter(cells[1] for cells in added.values())
    choices = [
        judged(kept + Counter({(label, name): n for label, own in zip(fresh, choice) for name, n in zip(names, own)}))
        for choice in itertools.product(*(shares(count, len(names)) for count in fresh.values()))
    ]
    got = Counter(((rows | added)[row][1], name) for row, name in new.part_of.items())
    sums, beyond, misses = judged(got)
    assert squared_misses(sums, targets) == min(squared_misses(choice[0], targets) for choice in choices)
    best = min(choice[1:] for choice in choices if choice[0] == sums)
    assert beyond == best[0] and misses <= best[1] + Fraction(1, 20)
    for part in new.manifest["parts"]:
        assert part["label_rows"] == [got[label, part["name"]] for label in new.manifest["labels"]]


@pytest.mark.parametrize(
    "options",
    [
        "--ratios 70,15,15",
        "--folds 4 --stratify label,day --shuffle",
        "--test 0.2 --group user",
        "--ratios 70,15,15 --group user --stratify label",
        "--test 0.2 --hash user --seed 3",
        "--folds 3 --pairs --group user --holdout held.csv --on user",
        "--test 0.2 --repeats 2 --stratify label --holdout held.csv --on user",
        "--ratios 70,15,15 --time day --gap 1d",
        "--folds 3 --time day",
        "--time day --cuts 2024-03-20 --group row",
    ],
)
def test_three_generations_are_the_same_everywhere_and_pass_verify(options):
    rng = random.Random(options)
    write("held.csv", "u3\nu44\n")
    rows = made_up(rng, range(400))
    split = Split(saved(rows), *options.split())
    for generation in (1, 2, 3):
        rows |= made_up(rng, range(generation * 1000, generation * 1000 + 150), users=40 + 30 * generation)
        for row in rng.sample(sorted(rows), 20 * (generation == 2)):
            del rows[row]
        table = saved(rows, rng if generation > 1 else None)
        old, split = split, split.extend(table)
        running = [["--chunk-size", 700, "--threads", 5], ["--chunk-size", 2000, "--local-nodes", 3], ["--id", "row"]]
        assert old.extend(table, *running[generation - 1]).parts == split.parts
        alone = result("verify", split.folder, table)
        assert alone["checked"] == [{"kind": "altered_inputs"}, {"kind": "other_rows"}]
        assert [check["kind"] for check in alone["unchecked"]] == ["moved_rows"]
        assert result("verify", split.folder, table, "--extend", old.folder)["checked"][2] == {"kind": "moved_rows"}
        if options.endswith("15,15") or "label,day" in options:
            assert list(map(len, split.parts.values())) == sizes_for(table, *options.split()[:2])
    assert split.extend(table).parts == split.parts


@pytest.mark.parametrize("seed", range(12))
def test_no_move_of_a_new_group_would_bring_the_sizes_nearer(seed):
    rng = random.Random(seed)
    rows = made_up(rng, range(200), users=30)
    old = Split(saved(rows), "--ratios", "60,20,20", "--group", "user", "--seed", seed)
    known = {cells[2]: old.part_of[row] for row, cells in rows.items()}
    # Some users lose all their old rows, and are known all the same.
    rows = {row: cells for row, cells in rows.items() if seed % 2 or cells[2] not in ("u1", "u2", "u3")}
    rows |= made_up(rng, range(1000, 1000 + rng.choice([3, 30, 200])), users=rng.choice([33, 60]))
    table = saved(rows, rng)
    new = old.extend(table)
    places = {(cells[2], new.part_of[row]) for row, cells in rows.items()}
    assert len(places) == len(dict(places)) == new.manifest["groups"]
    assert all(known.get(user, part) == part for user, part in places)
    assert [part["groups"] for part in new.manifest["parts"]] == [
        sum(own == name for _, own in places) for name in new.parts
    ]
    miss = {
        name: len(own) - size for (name, own), size in zip(new.parts.items(), sizes_for(table, "--ratios", "60,20,20"))
    }
    weights = Counter(cells[2] for cells in rows.values())
    for user, part in places:
        assert user in known or miss[part] - min(miss.values()) <= weights[user]


def test_new_groups_mend_the_mix_of_labels():
    rng = random.Random(1)
    rows = made_up(rng, range(100), users=6)
    old = Split(saved(rows), "--test", "0.25", "--group", "user", "--stratify", "label")
    new = old.extend(saved(rows | made_up(rng, range(1000, 1500), users=400, labels="abcc")))
    train, test = (part["label_rows"] for part in new.manifest["parts"])
    assert all(abs(own - (own + rest) / 4) <= 1 for own, rest in zip(test, train))


@pytest.mark.parametrize("seed", range(10))
def test_a_row_that_would_join_two_parts_is_set_aside(seed):
    rng = random.Random(seed)
    rows = made_up(rng, range(60), users=50)
    split = Split(saved(rows), "--ratios", "0.5", "--linked", "user,device")
    for generation in (1, 2):
        added = made_up(rng, range(generation * 1000, generation * 1000 + 60), users=70)
        for cells in added.values():
            cells[3] = rng.choice([cells[3], cells[3], "", rng.choice([*rows.values(), *added.values()])[3]])
        old, split = split, split.extend(table := saved(rows | added))

        # Each cluster is a set of keys, with the parts that they belong to.
        clusters, aside = [], list(old.parts.get("unused", []))
        for row, cells in (rows | added).items():
            own = {cell for cell in cells[2:4] if cell} | ({old.part_of[row]} if row in rows else set())
            touched = [cluster for cluster in clusters if cluster & own - {"train", "test"}]
            joined = own.union(*touched)
            if {"train", "test"} <= joined and row in added:
                aside.append(row)
            elif "unused" not in own:
                clusters = [cluster for cluster in clusters if cluster not in touched] + [joined]
        rows |= added
        assert split.parts.get("unused", []) == aside
        for cluster in clusters:
            parts = {split.part_of[row] for row, cells in rows.items() if cells[2] in cluster and row not in aside}
            assert len(parts | cluster & {"train", "test"}) == 1
        cleave("verify", split.folder, table)


def test_the_warning_counts_the_rows_that_are_set_aside():
    cleave("split", write("t.csv", "u,d\na,1\nb,2\n"), "--ratios", "0.5", "--linked", "u,d", "-o", "old")
    done = cleave("split", write("t.csv", "u,d\na,1\nb,2\na,2\na,3\n"), "--extend", "old", "-o", "new")
    assert "warning: 1 new row would join groups of two parts, and goes to unused" in done.stderr
    assert read_csv("new/unused.csv")[1:] == [["a", "2"]]


def test_normalised_keys_link_and_are_known():
    cleave("split", write("t.csv", "u,d\na,x\nb,y\n"), "--ratios", "0.5", "--linked", "u,d", "--normalize", "-o", "old")
    cleave("split", write("t.csv", "u,d\na,x\nb,y\nA,Y\nA,z\nB,\n"), "--extend", "old", "-o", "new")
    parts = [sorted(cells[0] for cells in read_csv(f"new/{name}.csv")[1:]) for name in ("train", "test")]
    assert sorted(parts) == [["A", "a"], ["B", "b"]]
    assert read_csv("new/unused.csv")[1:] == [["A", "Y"]]


def test_a_similar_text_follows_and_one_between_two_parts_is_set_aside():
    rng = random.Random(6)
    words = [[f"w{rng.randrange(10**9)}" for _ in range(60)] for _ in range(10)]

    def table():
        return write("t.csv", "row,text\n" + "".join(f"{row},{' '.join(own)}\n" for row, own in enumerate(words)))

    old = Split(table(), "--ratios", "0.5", "--similar", "text=0.4")
    (a, *_), (b, c, *_) = old.parts.values()
    words += [words[a] + words[b], [*words[c], "more"]]
    new = old.extend(table())
    assert (new.part_of[10], new.part_of[11]) == ("unused", "test")
    cleave("verify", new.folder, "t.csv")


@pytest.mark.parametrize("seed", range(6))
def test_only_the_texts_that_would_join_two_parts_are_set_aside(seed):
    """A text is one topic or two, and those that share a topic are similar."""
    rng = random.Random(seed)
    topics = [" ".join(f"w{rng.randrange(10**9)}" for _ in range(40)) for _ in range(30)]
    method = ["--similar", "text=0.25", "--shingle", "words=1", *["--group", "user"] * (seed % 2)]
    rows = {row: ({row % 20}, f"u{row}") for row in range(30)}

    def table():
        lines = [f"{row},{user},{' '.join(topics[topic] for topic in own)}\n" for row, (own, user) in rows.items()]
        return write(f"{fresh_name('table')}.csv", "row,user,text\n" + "".join(lines))

    split = Split(table(), "--ratios", "0.5", *method)
    for generation in (1, 2):
        for row in range(generation * 100, generation * 100 + 40):
            user = f"u{rng.choice([row, row, row, rng.choice(list(rows))])}"
            rows[row] = (set(rng.sample(range(30), rng.choice([1, 1, 2]))), user)
        old, split = split, split.extend(table(), "--chunk-size", 3000)

        clusters, aside = [], []
        for row in sorted(rows, key=lambda row: row not in old.part_of):
            own = rows[row][0] | {rows[row][1]} if seed % 2 else rows[row][0]
            touched = [cluster for cluster in clusters if cluster & own]
            joined = own.union(*touched, [old.part_of[row]] if row in old.part_of else [])
            if {"train", "test"} <= joined or "unused" in joined:
                aside.append(row)
            else:
                clusters = [cluster for cluster in clusters if cluster not in touched] + [joined]
        assert split.parts["unused"] == sorted(aside)
        for cluster in clusters:
            parts = {split.part_of[row] for row, (own, _) in rows.items() if own & cluster and row not in aside}
            assert len(parts | cluster & {"train", "test"}) == 1


def test_old_texts_that_were_edited_to_be_alike_are_warned_of():
    texts = [f"{row * 7919:x} of {row * 104729:x}" for row in range(10)]

    def table():
        return write("t.csv", "row,text\n" + "".join(f"{row},{text}\n" for row, text in enumerate(texts)))

    old = Split(table(), "--ratios", "0.5", "--similar", "text")
    texts[old.parts["test"][0]] = texts[old.parts["train"][0]]
    assert (
        "now share groups across parts"
        in cleave("split", table(), "--extend", old.folder, "--id", "row", "-o", "x").stderr
    )


@pytest.mark.parametrize("seed", range(8))
def test_rows_that_are_spelled_anew_are_found_among_those_that_are_not(seed):
    rng = random.Random(seed)
    rows = made_up(rng, range(300))
    where = ["--where", "label <> 'c'"] * (seed % 2)
    old = Split(saved(rows), "--ratios", "70,15,15", *where)
    rows |= made_up(rng, range(1000, 1050))
    for row in rng.sample(range(300), 20):
        del rows[row]
    plain = Split(saved(rows), "--extend", old.folder)
    for row in rng.sample(sorted(rows), rng.choice([1, 30, len(rows)])):
        rows[row][2] = f'"{rows[row][2]}"'
    for running in (["--chunk-size", 500], ["--chunk-size", 900, "--local-nodes", 2], []):
        quoted = Split(saved(rows), "--extend", old.folder, *running)
        assert (quoted.parts, quoted.manifest["extended"]) == (plain.parts, plain.manifest["extended"])
    assert plain.manifest["extended"]["kept"] == len(rows.keys() & old.part_of.keys())


def test_verify_finds_rows_that_an_extension_moved():
    rng = random.Random(7)
    rows = made_up(rng, range(100))
    old, other = (Split(saved(rows), "--test", "0.2", "--seed", seed) for seed in (1, 2))
    new = other.extend(table := saved(rows | made_up(rng, range(100, 150))))
    report = result("verify", new.folder, table, "--extend", old.folder, status=3)
    assert [(each["kind"], each["count"]) for each in report["findings"]] == [("other_rows", 2)]
    assert "is no extension" in error("verify", old.folder, table, "--extend", other.folder)


def test_a_condition_is_kept():
    rng = random.Random(7)
    rows = made_up(rng, range(100))
    old = Split(saved(rows), "--test", "0.2", "--where", "label <> 'b'")
    rows |= made_up(rng, range(100, 200))
    for order in (None, rng):
        new = Split(table := saved(rows, order), "--extend", old.folder, "--chunk-size", 100)
        assert set(new.part_of) == {row for row, cells in rows.items() if cells[1] != "b"}
        assert old.part_of.items() <= new.part_of.items()
        cleave("verify", new.folder, table)


def test_a_split_by_time_keeps_its_cuts():
    rng = random.Random(2)
    rows = made_up(rng, range(100))
    old = Split(saved(rows), "--ratios", "70,15,15", "--time", "day")
    cuts = [part["first_time"] for part in old.manifest["parts"][1:]]
    rows |= made_up(rng, range(100, 200)) | {row: [row, "a", "u", "d", "2024-05-01"] for row in range(200, 400)}
    new = old.extend(table := saved(rows))
    assert new.manifest["options"]["cuts"] == ",".join(cuts)
    assert new.part_of == {row: list(old.parts)[sum(cells[4] >= cut for cut in cuts)] for row, cells in rows.items()}
    assert "keeps its cuts" in error("split", table, "--extend", old.folder, "--ratios", "0.5", "-o", "x", status=2)
    rows[old.parts["train"][0]][4] = "2024-06-01"
    assert "would now give 1 row of" in error("split", saved(rows), "--extend", old.folder, "--id", "row", "-o", "x")


@pytest.mark.parametrize("options", ["--test 0.3", "--folds 3 --stratify b --shuffle", "--test 0.3 --tag part"])
def test_identical_rows_are_counted_off(options):
    rng = random.Random(3)
    lines = [f"{rng.randrange(5)},{rng.randrange(3)}\n" for _ in range(140)]
    old = result("split", write("t.csv", "a,b\n" + "".join(lines[:100])), *options.split(), "-o", "old")
    cleave("split", "t.csv", "--extend", "old", "-o", "same")
    assert files_in("same") | {"_manifest.json": 0} == files_in("old") | {"_manifest.json": 0}
    new = result("split", write("t.csv", "a,b\n" + "".join(lines)), "--extend", "old", "-o", "new")
    assert new["extended"] == {"kept": 100, "added": 40, "dropped": 0}
    for part in old["parts"]:
        before, after = (Counter(map(tuple, read_csv(f"{folder}/{part['file']}"))) for folder in ("old", "new"))
        assert before <= after
    for tag, before in zip(new["parts"][0].get("tags", []), old["parts"][0].get("tags", [])):
        assert (tag["kept"], tag["added"], tag["dropped"]) == (before["rows"], tag["rows"] - before["rows"], 0)
    cleave("verify", "new", "t.csv")


@pytest.mark.parametrize("before", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("now", ["tsv.gz", "jsonl", "parquet"])
def test_rows_are_known_in_any_format_order_and_type(before, now):
    if "parquet" in (before, now):
        pytest.importorskip("pyarrow")
    cleave("split", write("old.csv", "".join(LINES[:101])), "--test", "0.2", "--to", before, "-o", "old")
    # The new row turns integers into text and into floats, and dates into timestamps.
    write("all.csv", "".join([LINES[0], "x,dawnbell,plot-01,2025-06-14 10:30:00,1,1,20.5,\n", *LINES[:0:-1]]))
    cleave("convert", "all.csv", "--columns", ",".join(LINES[0].strip().split(",")[::-1]), "-o", f"all.{now}")
    new = result("split", f"all.{now}", "--extend", "old", "--to", "csv", "--columns", "id", "-o", "new")
    assert [(part["rows"], part["kept"], part["dropped"]) for part in new["parts"]] == [(120, 80, 0), (31, 20, 0)]
    cleave("convert", f"old/test.{before}", "--columns", "id", "-o", "ids.csv")
    assert {cells[0] for cells in read_csv("ids.csv")} < {cells[0] for cells in read_csv("new/test.csv")}


def test_an_id_finds_edited_rows_and_is_remembered():
    rng = random.Random(4)
    old = Split(saved(made_up(rng, range(100))), "--test", "0.2")
    edited = saved(made_up(rng, range(5, 130)), rng)
    assert "name the columns that identify them with --id" in error("split", edited, "--extend", old.folder, "-o", "x")
    assert "does not tell the rows apart" in error("split", edited, "--extend", old.folder, "--id", "label", "-o", "x")
    new = old.extend(edited, "--id", "row").extend(table := saved(made_up(rng, range(150))))
    assert new.manifest["extended"] == {"kept": 125, "added": 25, "dropped": 0, "id": ["row"]}
    cleave("verify", new.folder, table)


@pytest.mark.parametrize("method", ["--group", "--linked"])
def test_old_rows_that_have_come_to_share_a_group_are_refused(method):
    rows = made_up(random.Random(5), range(100))
    old = Split(saved(rows), "--test", "0.2", method, "user")
    rows[old.parts["test"][0]][2] = rows[old.parts["train"][0]][2]
    assert "now share a group" in error("split", saved(rows), "--extend", old.folder, "--id", "row", "-o", "x")


def test_verify_finds_a_foreign_row_in_an_extension():
    cleave("split", write("t.csv", "".join(LINES[:99])), "--test", "0.2", "-o", "old")
    cleave("split", FLOWERS, "--extend", "old", "-o", "new")
    write("new/test.csv", Path("new/test.csv").read_text().replace("2025", "2026", 1))
    found = result("verify", "new", FLOWERS, status=3)["findings"]
    assert [(each["kind"], each["examples"][0]["file"]) for each in found] == [
        ("altered_files", "test.csv"),
        ("other_rows", "test.csv"),
    ]


def test_the_old_split_is_replaced_only_on_demand_and_only_by_a_whole_one():
    cleave("split", write("t.csv", "".join(LINES[:99])), "--test", "0.2", "-o", "old")
    before = files_in("old")
    cleave("split", FLOWERS, "--extend", "old", "-o", "new")
    extend = ["--extend", "old", "-o", "old"]
    assert "add --force" in error("split", FLOWERS, *extend)
    assert "line 152" in error("split", write("bad.csv", "".join(LINES) + "1,2\n"), *extend, "--force")
    elsewhere = ["--extend", "old", "-o", "x", "--manifest", "old/_manifest.json", "--force"]
    assert "never overwritten" in error("split", FLOWERS, *elsewhere)
    assert files_in("old") == before
    cleave("split", FLOWERS, *extend, "--force")
    assert files_in("old") == files_in("new")


@pytest.mark.parametrize(
    ("first", "given", "message"),
    [
        ("--in-order", "", "its method, in-order, cannot place new rows"),
        ("--time picked --per plot", "", "push its old ones into earlier parts"),
        ("--labels species --label-sep ,", "", "its method, labels, cannot place new rows"),
        ("--time picked --group id", "", "make it with --cuts"),
        ("--time picked --pairs", "", "pairs in time"),
        ("--only fold-0", "", "'fold-1' of old was not written"),
        ("", "--group plot", "--group cannot change how old is extended"),
        ("", "--ratios 0.5", "old has no part 'train'"),
        ("", "--like old", "do not combine"),
        ("--columns species,plot", "--id id", "which the parts of old lack"),
        ("--holdout held.csv --on plot", "--holdout more.csv", "into or out of its holdout"),
    ],
)
def test_what_cannot_be_extended_says_why(first, given, message):
    write("held.csv", "plot-01\n")
    write("more.csv", "plot-01\nplot-02\n")
    cleave("split", FLOWERS, "--folds", 2, *first.split(), "-o", "old")
    status = 2 if given.split()[:1] in (["--group"], ["--ratios"], ["--like"]) else 1
    assert message in error("split", FLOWERS, "--extend", "old", *given.split(), "-o", "new", status=status)


def test_an_altered_part_is_refused():
    cleave("split", FLOWERS, "--test", 30, "-o", "old")
    write("old/test.csv", LINES[0])
    assert "old/test.csv differs from its manifest" in error("split", FLOWERS, "--extend", "old", "-o", "new")


def test_a_stored_split_is_extended_from_files_pipes_and_frames(cluster):
    old = STORED / "manifest-1"
    new = Split(FLOWERS, "--extend", old)
    assert all(set(row_numbers(old / f"{name}.csv")) < set(rows) for name, rows in new.parts.items())
    cleave("audit", new.folder)
    cleave("split", "-", "--extend", old, "-o", "piped", input=FLOWERS.read_bytes())
    shell(f"load t {FLOWERS}; split t --extend {old}; save t.test framed.csv")
    assert row_numbers("piped/test.csv") == row_numbers("framed.csv") == new.parts["test"]
    cluster.start(2)
    for transfer in [[], ["--upload"]]:
        assert Split(FLOWERS, "--extend", old, *cluster.option, *transfer).parts == new.parts


def test_many_rows_in_little_memory():
    write("t.csv", "row\n" + "".join(f"{row}\n" for row in range(600_000)))
    old = Split("t.csv", "--test", "0.2")
    table = write("t.csv", "row\n" + "".join(f"{row}\n" for row in range(700_000, 9, -1)))
    assert len(old.extend(table, "--memory", "8MiB").parts["test"]) == 139_999
