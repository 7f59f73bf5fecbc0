"""`cleave lookalike`."""

import bisect
import gzip
import random
from pathlib import Path

import pytest

from harness import cleave, error, read_csv, result, shared, shell, write

LOOKALIKE = ["lookalike", "people.csv", "--id", "id", "-o", "out.csv", "--epochs", 5]
COUNT = 1000


@pytest.fixture(autouse=True)
def people():
    """The age grows with the id, and every fourth person lives in the north."""
    rng = random.Random(0)
    regions = ["north", "east", "south", "west"]
    rows = [f"{i},p{i}@x.test,{18 + i / 20},{regions[i % 4]},{rng.random()}\n" for i in range(COUNT)]
    write("people.csv", "id,mail,age,region,noise\n" + "".join(rows))
    listed("old.csv", "id", range(800, COUNT, 3))
    listed("north.csv", "id", range(0, COUNT, 12))


def listed(name, *lines):
    write(name, "".join(f"{line}\n" for line in [*lines[:-1], *lines[-1]]))


def scores(name):
    header, *rows = read_csv("out.csv")
    return [int(row[header.index(name)]) for row in rows]


def auc(positives, negatives):
    negatives = sorted(negatives)
    below = sum(bisect.bisect_left(negatives, x) + bisect.bisect_right(negatives, x) for x in positives)
    return below / 2 / len(positives) / len(negatives)


def counts(summary):
    return [(own["name"], own["members"], own["not_found"], own["non_members"]) for own in summary["audiences"]]


def test_half_of_the_rich_find_the_other_half():
    rows = [line.split() for line in gzip.decompress(shared("tables/adult.gz").read_bytes()).decode().splitlines()]
    header = ",".join(["id", *(f"c{i}" for i in range(14))])
    listed("people.csv", header, [",".join([str(i), *row[:-1]]) for i, row in enumerate(rows)])
    rich = [i for i, row in enumerate(rows) if row[-1] == ">50K"]
    listed("rich.csv", "id", rich[::2])
    (report,) = result(*LOOKALIKE[:-2], "--audience", "rich.csv")["audiences"]
    got = scores("rich")
    found = auc([got[i] for i in rich[1::2]], [score for score, row in zip(got, rows) if row[-1] != ">50K"])
    top = [row[-1] == ">50K" for score, row in zip(got, rows) if score >= 900]
    assert found >= 0.86 and (report["members"], report["not_found"]) == (5844, 0) and 0.8 < report["auc"] < found
    assert (min(got), max(got)) == (0, 1000)
    assert len(top) == pytest.approx(len(rows) / 10, abs=5) and sum(top) / len(top) > 0.7


def test_several_audiences_score_as_each_does_alone():
    summary = result(*LOOKALIKE, "--audience", "old.csv", "north.csv")
    assert counts(summary) == [("old", 67, 0, 933), ("north", 84, 0, 916)]
    assert read_csv("out.csv")[0] == ["id", "old", "north"] and scores("id") == list(range(COUNT))
    old, north = scores("old"), scores("north")
    assert auc(old[800:], old[:800]) > 0.98 and min(north[::4]) == 750
    assert sum(score >= 900 for score in old) == 100
    cleave(*LOOKALIKE, "--audience", "north.csv", "--force")
    assert scores("north") == north


def test_the_same_bytes_on_any_threads_chunks_and_nodes():
    def scored(*options):
        summary = result(*LOOKALIKE, "--audience", "old.csv", "--audience", "north.csv", "--force", *options)
        return summary, Path("out.csv").read_text()

    expected = scored("--threads", 1)
    assert scored("--threads", 5, "--chunk-size", 900) == scored("--local-nodes", 3, "--chunk-size", 5000) == expected
    assert scored("--seed", 1) != expected


def test_people_are_named_by_any_of_several_ids():
    members = range(800, COUNT, 3)
    listed("mails.csv", "mail", [f"p{i}@x.test" for i in members])
    listed("mixed.csv", "mail,id", ["no@x.test,5000", *(f",{i}" if i % 2 else f"p{i}@x.test," for i in members)])
    summary = result(*LOOKALIKE, "--id", "mail", "--audience", "old.csv", "mails.csv", "mixed.csv")
    assert counts(summary) == [("old", 67, 0, 933), ("mails", 67, 0, 933), ("mixed", 67, 1, 933)]
    assert read_csv("out.csv")[0][:2] == ["id", "mail"] and scores("old") == scores("mails") == scores("mixed")


def test_labels_give_the_non_members():
    listed("a.csv", "id,label", [*(f"{i},{int(i >= 500)}" for i in range(0, COUNT, 5)), "5000,1", "5001,0"])
    summary = result(*LOOKALIKE, "--audience", "a.csv")
    assert counts(summary) == [("a", 100, 1, 100)] and summary["audiences"][0]["auc"] > 0.95
    assert auc(scores("a")[500:], scores("a")[:500]) > 0.98


def test_non_members_are_a_sample_of_a_large_table():
    listed("people.csv", "id,age", [f"{i},{i}" for i in range(30_000)])
    assert counts(result(*LOOKALIKE, "--audience", "old.csv"))[0][3] == pytest.approx(10_000, abs=400)


@pytest.mark.parametrize(("column", "form"), [("id", "{}"), ("mail", "p{}@x.test")])
def test_a_plain_list_with_repeats_and_strangers(column, form):
    listed("a.txt", map(form.format, [*range(900, 1010), 950]))
    done = result("lookalike", "people.csv", "--id", column, "--audience", "a.txt", "-o", "out.csv", "--epochs", 1)
    assert counts(done) == [("a", 100, 10, 900)]


def test_a_plain_list_from_a_pipe():
    words = ["lookalike", "people.csv", "--id", "mail", "--audience", "-", "-o", "out.csv", "--epochs", 1]
    assert counts(result(*words, input=b"p1@x.test\np2@x.test\np3@x.test\n"))[0][1:] == (3, 0, 997)


def test_a_tiny_audience_gets_no_auc():
    listed("a.csv", "id", [996])
    assert result(*LOOKALIKE, "--audience", "a.csv")["audiences"][0]["auc"] is None
    assert scores("a")[996] >= 900


def test_frames_in_the_shell():
    cleave(*LOOKALIKE, "--audience", "old.csv")
    shell("load p people.csv; load old old.csv; lookalike p --id id --audience old --epochs 5 --as s; save s s.csv")
    assert read_csv("s.csv") == read_csv("out.csv")


@pytest.mark.parametrize(
    ("audience", "words", "status", "message"),
    [
        ("id\n5000\n5001\n", "a.csv", 1, "'a' matches no one: none of its 2 members"),
        ("id\n5000\n", "old.csv a.csv", 1, "'a' matches no one"),
        ("id\n", "a.csv", 1, "'a' matches no one"),
        ("id,label\n1,0\n", "a.csv", 1, "'a' matches no one"),
        ("id\n" + "\n".join(map(str, range(COUNT))), "a.csv", 1, "holds everyone"),
        ("key,name\n1,x\n", "a.csv", 1, "has no column 'id'"),
        ("id,label\n1,maybe\n", "a.csv", 1, "the label 'maybe'"),
        ("id\n1\n", "a.csv a.csv", 2, "two audiences would be called 'a'"),
        ("id\n1\n", "old.csv --rate 1e9", 1, "diverged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input(audience, words, status, message):
    write("a.csv", audience)
    assert message in error(*LOOKALIKE, "--audience", *words.split(), status=status)
