import csv
import random
import sys
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from scipy import sparse

from everywhere import everywhere, warnings_of
from harness import cleave, error, read_csv, result, shared, split, write, write_table
from texts import equal_pairs, firsts_of, normalize, overlap, random_texts, shingles, similar_pairs

SHINGLES = [{"chars": 5}, {"chars": 2}, {"chars": 11}, {"words": 1}, {"words": 3}]


def shingle_option(shingle):
    return "--shingle {}={}".format(*next(iter(shingle.items())))


def findings(*words, status=3):
    return {finding["kind"]: finding for finding in result("audit", *words, status=status)["findings"]}


def matches_in(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_text_is_normalised_as_python_does_it():
    rng = random.Random(1)
    known = [
        chr(code) for code in range(1, sys.maxunicode) if unicodedata.category(chr(code)) not in ("Cn", "Cs", "Co")
    ]
    changing = [char for char in known if unicodedata.decomposition(char) or unicodedata.combining(char)]
    pieces = [unicodedata.normalize("NFD", char) for char in changing] + list(map(chr, range(0x1100, 0x1200)))
    texts = known + ["".join(rng.choices(pieces, k=3)) for _ in range(50_000)]
    texts = [f"{row}x{text}x" for row, text in enumerate(texts)]
    # A hash shows the very bytes that a key became.
    for name, column in ("given", texts), ("expected", list(map(normalize, texts))):
        pq.write_table(pa.table({"text": column}), f"{name}.parquet")
    options = ["--folds", 64, "--hash", "text", "--tag", "fold"]
    cleave("split", "given.parquet", *options, "--normalize", "-o", "a")
    cleave("split", "expected.parquet", *options, "-o", "b")
    ours, theirs = (pq.read_table(f"{out}/tagged.parquet")["fold"].to_pylist() for out in "ab")
    assert [text for text, a, b in zip(texts, ours, theirs) if a != b] == []


@pytest.mark.parametrize("method", ["--group text", "--group text,number", "--linked text,other", "--hash text"])
def test_normalised_keys_split_as_if_the_table_held_them(method):
    rng = random.Random(method)
    texts = [text and text + "x" for text in random_texts(rng, 200)]
    others = [rng.choice(["K", "k ", "Ｋ"]) + str(rng.randrange(900)) for _ in texts]
    numbers = [rng.choice([1.5, -1.5]) for _ in texts]
    given = write_table("given.csv", text=texts, other=others, number=numbers)
    plain = write_table("plain.csv", text=map(normalize, texts), other=map(normalize, others), number=numbers)
    parts = everywhere("split", given, f"--folds 3 {method} --normalize")
    assert parts == split(plain, "--folds", 3, *method.split())
    assert parts != split(given, "--folds", 3, *method.split())


def test_a_normalised_split_writes_the_rows_as_they_were_and_passes_its_audit():
    table = write_table("t.csv", text=["A b", "a, B!", "c", "C.", "d", "e"])
    held = write("held.csv", "text\n(D)\n")
    options = ["--folds", 2, "--group", "text", "--holdout", held, "--on", "text", "--normalize"]
    manifest = result("split", table, *options, "-o", "out")
    assert manifest["groups"] == 3 and manifest["unicode_version"].count(".") == 2
    assert read_csv("out/holdout.csv")[1:] == [["4", "d"]]
    assert (
        sorted(row for part in manifest["parts"] for row in read_csv(f"out/{part['file']}")[1:]) == read_csv(table)[1:]
    )
    assert findings("out", status=0) == {}
    write("out/fold-0.csv", "row,text\n0,Z\n")
    write("out/fold-1.csv", "row,text\n1,z!\n")
    assert findings("out")["shared_groups"]["count"] == 1


@pytest.mark.parametrize("seed", range(10))
def test_a_similar_split_is_the_split_by_the_groups_of_all_pairs(seed):
    rng = random.Random(seed)
    texts, shingle, threshold = random_texts(rng, 150), SHINGLES[seed % 5], rng.choice([0.7, 0.8, 0.9, 1])
    users, devices = ([rng.randrange(1500) for _ in texts] for _ in range(2))
    others, pairs = rng.choice(
        [
            ("", []),
            ("--group user", equal_pairs(users)),
            ("--linked user,device", equal_pairs(users) + equal_pairs(devices)),
        ]
    )
    firsts = firsts_of(len(texts), [*similar_pairs(texts, threshold, **shingle), *pairs])
    table = write_table(
        "t.csv", text=texts, user=users, device=devices, label=[row % 3 for row in firsts], first=firsts
    )
    common = f"--folds 3 --seed {seed} {rng.choice(['', '--stratify label', '--time user'])}"
    options = f"{common} --similar text={threshold} {shingle_option(shingle)} {others}"
    assert everywhere("split", table, options) == split(table, *common.split(), "--group", "first")
    assert result("split", table, *options.split(), "-o", "out")["groups"] == len(set(firsts))
    assert "similar_rows" in [check["kind"] for check in result("audit", "out")["splits"][0]["checked"]]


def test_each_similar_column_joins_rows():
    table = write_table("t.csv", a=["one text", "One text!", "two", "three"], b=["p", "q", "Q", "r"])
    assert result("split", table, "--folds", 2, "--similar", "a", "--similar", "b=0.5", "--dry-run")["groups"] == 2


def test_every_format_and_a_cluster_give_the_same_groups_and_findings(cluster):
    table = write_table("t.csv", text=random_texts(random.Random(3), 400))
    options = ["--folds", 3, "--similar", "text=0.7"]
    expected = split(table, *options)
    for name in "t.parquet", "t.jsonl", "t.arrow", "t.tsv.gz":
        cleave("convert", table, "-o", name)
        assert split(name, *options, "--to", "csv") == expected
    cluster.start(3)
    spread = [*cluster.option, "--chunk-size", 900]
    assert split(table, *options, *spread) == expected
    cleave("split", table, "--folds", 3, "-o", "random")
    checks = ["random", "--similar", "text", "--overlap", "text=6", "--matches"]
    assert findings(*checks, "here.csv") == findings(*checks, "there.csv", *spread)
    assert matches_in("here.csv") == matches_in("there.csv") != []


def test_a_giant_group_is_warned_of():
    texts = [f"the same long sentence stands in all of these rows {row}" for row in range(120)]
    table = write_table("t.csv", text=texts + [f"{row * 7919:x}" for row in range(600)])
    assert "120 rows" in warnings_of("split", table, "--ratios", "1:1", "--similar", "text")
    assert warnings_of("split", table, "--ratios", "1:1", "--similar", "text=1") == ""


@pytest.mark.parametrize("seed", range(6))
def test_the_audit_counts_the_rows_that_match_an_earlier_part(seed):
    rng = random.Random(seed)
    texts, shingle, words = random_texts(rng, 120), SHINGLES[seed % 5], rng.choice([3, 6, 13])
    names = ["a.csv", "b.csv", "c.csv"]
    for part, name in enumerate(names):
        write_table(name, text=texts[40 * part : 40 * part + 40], part=[part] * 40)
    across = [(a, b) for a in range(120) for b in range(a // 40 * 40)]
    scores = similar_pairs(texts, 0.7, **shingle)
    expected = {
        "similar_rows": {pair for pair in across if pair in scores},
        "overlapping_rows": {(a, b) for a, b in across if overlap(texts[a], texts[b], words)},
    }
    options = f"--similar text=0.7 {shingle_option(shingle)} --overlap text={words} --chunk-size 500".split()
    found = findings(*names, *options, "--matches", "m.csv")

    for kind, pairs in expected.items():
        listed = {
            tuple(40 * names.index(match[f"{side}part"]) + int(match[f"{side}row"]) for side in ("", "match_")): match
            for match in matches_in("m.csv")
            if match["kind"] == kind
        }
        assert listed.keys() <= pairs
        assert [row for row, _ in listed] == sorted({row for row, _ in pairs})
        assert found[kind]["count"] == len(listed)
        for (a, b), match in listed.items():
            score = float(match["score"])
            assert score == scores[a, b] if kind == "similar_rows" else overlap(texts[a], texts[b], int(score))
    for example in found["similar_rows"]["examples"]:
        b, a = (40 * names.index(part) + row for part, row in zip(example["parts"], example["rows"]))
        assert (example["texts"], example["similarity"]) == ([texts[b], texts[a]], scores[a, b])
    for example in found["overlapping_rows"]["examples"]:
        assert len(example["shared_words"].split()) >= words
        for part, row in zip(example["parts"], example["rows"]):
            assert example["shared_words"] in normalize(texts[40 * names.index(part) + row])


def test_matches_name_the_rows_of_pairs_and_of_a_tagged_table():
    table = write_table("t.csv", text=["alpha", "beta", "gamma", "ALPHA"])
    for out, option, expected in [
        ("tagged", "--tag=part", [["fold-1", "3", "fold-0", "0"]]),
        ("pairs", "--pairs", [["fold-0/test", "0", "fold-0/train", "1"], ["fold-1/test", "1", "fold-1/train", "0"]]),
    ]:
        cleave("split", table, "--folds", 2, "--in-order", option, "-o", out)
        findings(out, "--similar", "text", "--matches", "m.csv", "--force")
        assert [row[:4] for row in read_csv("m.csv")[1:]] == expected


def test_matches_replace_nothing_unasked_and_may_be_empty():
    parts = [write("a.csv", "text\nalpha\n"), write("b.csv", "text\nbeta\n")]
    assert findings(*parts, "--similar", "text", "--matches", "m.parquet", status=0) == {}
    assert pq.read_table("m.parquet").num_rows == 0
    assert "--force" in error("audit", *parts, "--similar", "text", "--matches", "m.parquet")
    assert "input" in error("audit", *parts, "--similar", "text", "--matches", "a.csv", "--force")
    assert "--similar" in error("audit", *parts, "--matches", "n.csv", status=2)


def test_rows_that_are_equal_once_normalised_are_a_remark():
    write("a.csv", "text,label\nHello there,1\nsame,2\n")
    write("b.csv", 'text,label\n"hello, there!",1\nSAME,3\n')
    (remark,) = result("audit", "a.csv", "b.csv")["splits"][0]["remarks"]
    assert (remark["kind"], remark["count"]) == ("normalized_rows", 1)
    assert findings("a.csv", "b.csv", "--normalize")["shared_rows"]["count"] == 1
    assert findings("a.csv", "b.csv", "--normalize", "--group", "text")["shared_groups"]["count"] == 2
    assert result("audit", "a.csv", write("c.csv", "text,label\nsame,2\n"), status=3)["splits"][0]["remarks"] == []


def test_bytes_that_are_not_utf8_are_read_as_latin1():
    write("a.csv", "text\nUn café très serré\n")
    write("b.csv", "text\nUN CAFÉ TRÈS SERRÉ\n".encode("latin-1"))
    assert findings("a.csv", "b.csv", "--similar", "text=1")["similar_rows"]["count"] == 1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--similar text=0", "threshold"),
        ("--similar text=80", "threshold"),
        ("--similar text --shingle 5", "chars=N"),
        ("--similar text --shingle words=0", "words=N"),
        ("--shingle words=2", "--similar"),
        ("--similar text --hash text", "do not combine"),
        ("--normalize", "--group"),
    ],
)
def test_wrong_usage_is_explained(options, named):
    assert named in error("split", write_table("t.csv", text="ab"), "--folds", 2, *options.split(), "-o", "x", status=2)


def most_similar(texts, others):
    """For each text, its greatest similarity to any of the others, from all pairs."""
    numbers = {}
    sets = [[numbers.setdefault(shingle, len(numbers)) for shingle in shingles(text)] for text in texts + others]
    sizes = np.array(list(map(len, sets)))
    table = sparse.csr_array((np.ones(sizes.sum(), np.int32), np.concatenate(sets), np.r_[0, np.cumsum(sizes)]))
    both = (table[: len(texts)] @ table[len(texts) :].T).toarray()
    return (both / (sizes[: len(texts), None] + sizes[len(texts) :] - both)).max(axis=1)


def test_the_leaks_of_banking77():
    files = [shared("text/banking77-train.csv"), shared("text/banking77-test.csv")]
    assert findings(*files, "--group", "text", status=0) == {}
    found = findings(*files, "--group", "text", "--normalize", "--similar", "text", "--overlap", "text")
    assert [found[kind]["count"] for kind in ("shared_groups", "similar_rows", "overlapping_rows")] == [25, 151, 23]
    for options, count in ("--on text --normalize", 25), ("--similar text", 151), ("--overlap text", 23):
        manifest = result("dedupe", files[1], "--against", files[0], *options.split(), "--dry-run")
        assert manifest["parts"][1]["rows"] == count
    assert result("dedupe", *files, "--similar", "text", "--dry-run")["parts"][0]["rows"] == 12_714

    manifest = result("split", *files, "--test", 0.2, "--similar", "text", "--stratify", "category", "-o", "out")
    assert manifest["groups"] == 12_714
    assert findings("out", status=0) == {}
    train, test = ([row[0] for row in read_csv(f"out/{part}.csv")[1:]] for part in ("train", "test"))
    assert most_similar(test, train).max() < 0.8


@pytest.mark.parametrize("threshold", [0.2, 0.35, 0.5, 0.65, 0.9])
def test_recall_on_banking77(threshold):
    files = [shared("text/banking77-train.csv"), shared("text/banking77-test.csv")]
    train, test = ([row[0] for row in read_csv(file)[1:]] for file in files)
    expected = set(np.flatnonzero(most_similar(test, train) >= threshold))
    findings(*files, "--similar", f"text={threshold}", "--matches", "m.csv")
    found = {int(match["row"]) for match in matches_in("m.csv")}
    assert found <= expected and len(found) >= 0.995 * len(expected)


@pytest.mark.parametrize("method", ["--similar text", "--group text --normalize", "--linked text --normalize"])
def test_an_extension_sends_new_copies_to_the_parts_of_their_originals(method):
    texts = [f"{row * 7919:x} of {row}" for row in range(40)]
    cleave("split", write_table("old.csv", text=texts), "--folds", 4, *method.split(), "-o", "old")
    parts = split(write_table("new.csv", text=texts + [text.upper() + "!" for text in texts]), "--extend", "old")
    for rows in parts.values():
        assert rows[10:] == [row + 40 for row in rows[:10]]
