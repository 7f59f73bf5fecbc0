import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from everywhere import everywhere
from harness import cleave, divide, error, files_in, result, row_numbers, shell, write, write_table
from texts import equal_pairs, firsts_of, normalize, overlap, random_texts, similar, similar_pairs


def parts_for(removed):
    return {
        "kept": [row for row, gone in enumerate(removed) if not gone],
        "removed": [row for row, gone in enumerate(removed) if gone],
    }


def test_equal_rows_are_equal_by_value_and_the_first_is_kept():
    table = write("t.csv", 'a,b\n1.0,x\n2,\n1.00,"x"\n1,X\n2,\n,\n3,x\n')
    manifest = result("dedupe", table, "-o", "out", "--chunk-size", 16)
    assert (manifest["method"], [part["name"] for part in manifest["parts"]]) == ("dedupe", ["kept", "removed"])
    assert files_in("out")["kept.csv"] == b"a,b\n1.0,x\n2,\n1,X\n3,x\n"
    assert files_in("out")["removed.csv"] == b'a,b\n1.00,"x"\n2,\n'
    assert result("audit", "out")["findings"] == []
    assert cleave("dedupe", "-", "--normalize", "--only", "kept", "-o", "-", input=table.read_bytes()).stdout == (
        b"a,b\n1.0,x\n2,\n3,x\n"
    )


def test_equal_rows_take_in_nested_values_and_fields_that_come_late():
    lines = ['{"a": [1, 2]}'] * 30_000 + ['{"a": [1, 3]}', '{"a": [1, 2], "late": 1}']
    assert result("dedupe", write("t.jsonl", "\n".join(lines)), "--dry-run")["parts"][0]["rows"] == 3
    pq.write_table(pa.table({"a": [[1, 2], [1, 3], [1, 2], None]}), "t.parquet")
    cleave("dedupe", "t.parquet", "-o", "out")
    assert pq.read_table("out/kept.parquet")["a"].to_pylist() == [[1, 2], [1, 3], None]


@pytest.mark.parametrize("rows", ["", "1\n", "1\n2\n"])
def test_a_table_without_duplicates_has_an_empty_part(rows):
    cleave("dedupe", write("t.csv", "a\n" + rows), "--header", "--similar", "a", "-o", "out")
    assert (files_in("out")["kept.csv"].decode(), files_in("out")["removed.csv"]) == ("a\n" + rows, b"a\n")


@pytest.mark.parametrize("seed", range(3))
def test_duplicates_are_those_of_a_comparison_of_all_pairs(seed):
    rng = random.Random(seed)
    texts = random_texts(rng, 150)
    keys = [rng.randrange(400) for _ in texts]
    table = write_table("t.csv", text=texts, key=keys, odd=[key % 2 for key in keys])
    normalised = [text and normalize(text) for text in texts]
    for options, pairs in [
        ("--on text", equal_pairs(texts)),
        ("--on text,odd --normalize", equal_pairs(zip(normalised, (key % 2 for key in keys)))),
        ("--similar text", similar_pairs(texts)),
        ("--similar text=0.6 --shingle words=2 --on key", [*similar_pairs(texts, 0.6, words=2), *equal_pairs(keys)]),
    ]:
        firsts = firsts_of(len(texts), pairs)
        assert everywhere("dedupe", table, options) == parts_for([first != row for row, first in enumerate(firsts)])


@pytest.mark.parametrize("seed", range(3))
def test_against_removes_only_the_rows_that_match_the_file(seed):
    rng = random.Random(seed)
    texts = random_texts(rng, 160)
    rng.shuffle(texts)
    texts, questions, answers = texts[:100], texts[100:130], texts[130:]
    table = write_table("t.csv", text=texts)
    pq.write_table(pa.table({"question": questions, "answer": answers, "number": range(0, 90, 3)}), "b.parquet")

    def equal_once_normalised(a, b):
        return (a and normalize(a)) == (b and normalize(b))

    for options, others, match in [
        ("--on text --against-on question", questions, lambda a, b: a == b),
        ("--on text --normalize --against-on answer", answers, equal_once_normalised),
        ("--similar text=0.7 --against-on question", questions, lambda a, b: similar(a, b, "0.7")),
        ("--overlap text=4 --against-on question,answer", questions + answers, lambda a, b: overlap(a, b, 4)),
        ("--similar text --overlap text --against-on answer", answers, lambda a, b: similar(a, b) or overlap(a, b)),
    ]:
        removed = [any(match(text, other) for other in others) for text in texts]
        assert any(removed)
        assert everywhere("dedupe", table, f"--against b.parquet {options}") == parts_for(removed)
    removed = [
        row in range(0, 90, 3) or any(similar(text, other) for other in answers) for row, text in enumerate(texts)
    ]
    options = "--against b.parquet --on row --similar text --against-on number,answer"
    assert everywhere("dedupe", table, options) == parts_for(removed)


def test_against_takes_whole_rows_a_plain_list_and_a_frame():
    table = write_table("t.csv", text=["one", "two", "three", "two"])
    assert divide("dedupe", table, "--against", write("b.csv", "text,row\ntwo,1\none,5\n"))["removed"] == [1]
    assert divide("dedupe", table, "--against", write("b.txt", "Two\nfour\n"), "--similar", "text")["removed"] == [1, 3]
    made = shell("load t t.csv; load b b.csv; dedupe t --against b --on text")[-1]["parts"]
    assert [(part["frame"], part["rows"]) for part in made] == [("t.kept", 1), ("t.removed", 3)]


def test_rows_of_the_file_that_are_too_short_to_overlap_are_noted():
    table, benchmark = write_table("t.csv", text=["a b c"]), write("b.csv", "text,n\na b c,1\na b c d,2\n")
    done = cleave("dedupe", table, "--against", benchmark, "--overlap", "text=4", "--dry-run")
    assert "1 text of b.csv has fewer than 4 words" in done.stderr


def test_a_cluster_writes_the_same_bytes(cluster):
    texts = random_texts(random.Random(5), 400)
    table = write_table("t.csv", text=texts[:350])
    write_table("b.csv", text=texts[350:])
    cluster.start(3)
    against = "--against b.csv --on text --similar text --overlap text=5"
    for number, options in enumerate(["", "--on text --normalize", "--similar text", against]):
        cleave("dedupe", table, *options.split(), "-o", f"here{number}")
        cleave("dedupe", table, *options.split(), "-o", f"there{number}", "--chunk-size", 900, *cluster.option)
        assert files_in(f"there{number}") == files_in(f"here{number}")


@pytest.mark.parametrize(
    ("options", "status", "named"),
    [
        ("--overlap text", 2, "--against"),
        ("--against-on text", 2, "--against"),
        ("--against b.csv --similar text", 1, "--against-on"),
        ("--against b.csv --on row,text --against-on question", 2, "--against-on"),
        ("--against b.csv", 1, "--similar"),
        ("--on txet", 1, "'text'"),
    ],
)
def test_mistakes_are_explained(options, status, named):
    write_table("b.csv", question=["a"])
    assert named in error("dedupe", write_table("t.csv", text=["a"]), *options.split(), "-o", "out", status=status)


@pytest.mark.parametrize("options", ["--on text", "--similar text", "--against b.csv --overlap text=2"])
def test_a_condition_comes_first_and_the_result_can_be_verified(options):
    table = write_table("t.csv", text=["a b", "c d", "a b", "e f", "a b"])
    write("b.csv", "text,n\nA B,1\n")
    cleave("dedupe", table, *options.split(), "--where", "row > 0", "-o", "out", "--chunk-size", 16)
    assert row_numbers("out/removed.csv") == ([2, 4] if "--against" in options else [4])
    assert result("verify", "out", table)["findings"] == []
