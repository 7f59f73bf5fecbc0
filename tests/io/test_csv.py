"""The rules of docs/input.md that concern one delimited file."""

import csv
import io
import random
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, loaded, read_csv, result, write

TYPES = {"id": "int", "name": "text", "price": "float"}
ROWS = [[1, "ash", 1.5], [2, "elm", 2.0], [3, "oak", None]]
CLEAN = "id,name,price\n1,ash,1.5\n2,elm,2\n3,oak,\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip("\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ", ").replace(" elm", '"elm"'),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        " id  name price \n1 ash   1.5\n2 elm 2\n3 oak NA\n",
        '"id","name","price"\n"1","ash","1.5"\n"2","elm","2"\n"3","oak",""\n',
        "Trees of 2024\n\n" + CLEAN,
        "Trees of 2024,,\nExported,today,\n,,\n" + CLEAN,
        "# a comment, with, commas\n#another\n" + CLEAN,
        "\n\n" + CLEAN.replace("\n2", "\n\n,,\n  \n2") + ",,\n\n\x1a",
    ],
)
@pytest.mark.parametrize("size", [3, 4096])
def test_a_file_as_people_save_it(content, size):
    assert loaded(write("t.csv", content), "--chunk-size", size) == (TYPES, ROWS)


@pytest.mark.parametrize(("separator", "typed"), [("::", "::"), ("\x01", "\\x01"), ("\t", "\\t"), ("→", "→")])
def test_any_separator(separator, typed):
    assert loaded(write("t.txt", CLEAN.replace(",", separator)), "--sep", typed, "--chunk-size", 5) == (TYPES, ROWS)


def test_parts_keep_the_dialect_and_every_byte():
    head = '\ufeffsep=;\r\n"a";;a\r\n'
    write("t.csv", head.replace("\r\n", "\r\nTitle\r\n\r\n", 1) + '1,50;" x";\r\n\r\n007;5" disk;"\n"')
    notes = cleave("split", "t.csv", "--ratios", "0.5", "--in-order", "-o", "out").stderr
    assert Path("out/train.csv").read_bytes().decode() == head + '1,50;" x";\r\n'
    assert Path("out/test.csv").read_bytes().decode() == head + '007;5" disk;"\n"\r\n'
    assert "skipped 2 lines above" in notes and "skipped 1 empty line" in notes
    assert list(loaded("t.csv")[0]) == ["a", "c2", "a_2"]


@pytest.mark.parametrize("trial", range(25))
def test_quotes_on_any_chunk_boundary(trial):
    rng = random.Random(trial)
    pieces = ["x", "yy", ",", '"', "\n", "\r\n", "\r", " ", "x,x\nx,x\n", "z" * 70]
    width = rng.choice([1, 2, 5])
    rows = [["v" + "".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(width)] for _ in range(60)]
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    csv.writer(text, quoting=quoting).writerows([[f"h{i}" for i in range(width)], *rows])
    write("t.csv", text.getvalue())
    for size in (1, 7, 64, 500, 100000):
        assert loaded("t.csv", "--chunk-size", size)[1] == rows
    cleave("split", "t.csv", "--ratios", "0.5", "--in-order", "--chunk-size", 16, "-o", "out")
    assert read_csv("out/train.csv")[1:] + read_csv("out/test.csv")[1:] == rows


def test_quotes_that_are_plain_characters():
    write("t.csv", 'a,b\n5" disk,1\n"Weird Al" Y,2\n3" x 4",3\n"ok" ,4\n')
    for size in (4, 4096):
        assert [row[0] for row in loaded("t.csv", "--chunk-size", size)[1]] == [
            '5" disk',
            '"Weird Al" Y',
            '3" x 4"',
            "ok",
        ]
    assert loaded(write("t.tsv", 'a\tb\n"x\t1\n'), "--no-quotes")[1] == [['"x', 1]]


@pytest.mark.parametrize("size", [5, 4096])
@pytest.mark.parametrize("rest", ["4,x\n", '4,"x"\n5,y\n'])
def test_an_open_quote_names_its_line(size, rest):
    write("t.csv", 'a,b\n1,"two\nlines"\n3,"open\n' + rest)
    message = error("split", "t.csv", "--ratios", "0.5", "-o", "out", "--chunk-size", size, "--skip-bad-rows")
    assert "t.csv, line 4: a quote opens here" in message


@pytest.mark.parametrize("size", [5, 4096])
def test_ragged_rows(size):
    write("t.csv", "a,b\r\n1,2\r\n3,4\r\n5,6,7\r\n8\r\n9,10\r\n")
    options = ["--ratios", "0.5", "-o", "out", "--chunk-size", size]
    assert "t.csv, line 4: the row has 3 fields, but the table has 2" in error("split", "t.csv", *options)
    assert result("split", "t.csv", *options, "--skip-bad-rows")["rows"] == 3
    assert Path("out/_rejected.txt").read_bytes() == b"5,6,7\r\n8\r\n"


def test_a_short_header_is_no_title():
    assert "line 2: the row has 3 fields" in error("describe", write("t.csv", "a,b\nx,1,2\ny,3,4\nz,5,6\n"))


def test_one_column():
    assert loaded(write("t.csv", "x\n1\n\n3\n\n"))[1] == [[1], [None], [3], [None]]
    assert loaded(write("t.csv", "full name\nAda King\nBo\n"))[1] == [["Ada King"], ["Bo"]]
    assert loaded(write("t.csv", "tags\na|b\nc|d\n"))[1] == [["a|b"], ["c|d"]]
    assert loaded(write("t.csv", "when\n1 Mar 2024\n2 Mar 2024\n"))[0] == {"when": "date"}
    assert "--sep" in error("describe", write("t.csv", "price\n1,5\n2,5\n"))


@pytest.mark.parametrize("seed", range(12))
def test_empty_records_survive_among_mixed_line_ends(seed):
    rng = random.Random(seed)
    cells = [rng.choice(["", "", "a", '"b\rc"']) for _ in range(300)]
    other = rng.choice(["", ",y"])
    for number in range(3):
        ends = rng.choice([["\r"], ["\n"], ["\r", "\n", "\r\n"]])
        text = "x" + other + rng.choice(ends)
        for cell in cells[100 * number : 100 * number + 100]:
            end = rng.choice(ends)
            text += cell + other + ("\r" if text[-1] + cell + other + end == "\r\n" else end)
        write(f"t{number}.csv", text)
    inputs = ["t0.csv", "t1.csv", "t2.csv"]
    cleave("split", *inputs, "--header", "--columns", "x", "--sizes", "200,100", "--shuffle", "-o", "out")
    parts = [read_csv(f"out/{name}.csv")[1:] for name in ("train", "test")]
    assert [len(part) for part in parts] == [200, 100]
    assert sorted("".join(row) for part in parts for row in part) == sorted(cell.strip('"') for cell in cells)
    cleave("verify", "out", *inputs)


@pytest.mark.parametrize("blanks", [1, 2, 3, 1500])
@pytest.mark.parametrize(("filled", "blank"), [("1\n", "\n"), ("1\r", "\r"), ("1,2\r\n", ",\r\n")])
def test_a_part_without_a_header_may_start_with_nulls(filled, blank, blanks):
    write("t.csv", filled * 3 + blank * 2 * blanks + filled)
    sizes = [3, blanks, blanks + 1]
    options = ["--no-header", "--keep-blank-rows"]
    cleave("split", "t.csv", *options, "--sizes", ",".join(map(str, sizes)), "--in-order", "-o", "out")
    cleave("verify", "out", "t.csv")
    assert [len(loaded(f"out/{name}.csv", *options, "--skip", 0)[1]) for name in ("train", "valid", "test")] == sizes


@pytest.mark.parametrize("blank", ["\n", ",\n"])
def test_a_table_below_very_many_blank_lines_is_not_taken_for_empty(blank):
    write("a.csv", CLEAN)
    write("b.csv", blank * 1500 + CLEAN)
    message = error("describe", "a.csv", "b.csv")
    assert "b.csv, line 1501" in message and "--skip" in message
    assert loaded("b.csv", "--skip", 1500) == (TYPES, ROWS)
    assert loaded("a.csv", write("c.csv", blank * 1500)) == (TYPES, ROWS)


@pytest.mark.parametrize(("columns", "train"), [("c1", "c1\n0\n"), ("c1,c3", "c1,c3\n0,5\n"), ("c1,a", ",a\n0,x\n")])
def test_unnamed_columns_alone_still_have_a_header(columns, train):
    write("t.csv", ",a,\n0,x,5\n1,y,6\n")
    cleave("split", "t.csv", "--header", "--columns", columns, "--sizes", "1,1", "--in-order", "-o", "out")
    assert Path("out/train.csv").read_text() == train
    cleave("verify", "out", "t.csv")


def test_blank_rows_can_be_kept():
    write("t.csv", "a,b\n1,2\n,\n3,4\n")
    assert loaded("t.csv", "--keep-blank-rows")[1] == [[1, 2], [None, None], [3, 4]]
    assert "--keep-blank-rows" in cleave("shell", "-c", "load t t.csv --keep-blank-rows; save t u.csv").stderr


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1,a\n2,b\n", ["c1", "c2"]),
        ("1,NA,a\n2,3,b\n", ["c1", "c2", "c3"]),
        ("2020,5\n2021,6\n2022,7\n", ["c1", "c2"]),
        ("a,b\nc,d\n", ["a", "b"]),
        ("country,2020,2021\nPeru,1.5,7\nChad,2,8\n", ["country", "2020", "2021"]),
        (",0,1\n0,5,6\n1,7,8\n", ["c1", "0", "1"]),
        ("#,name\n1,a\n", ["#", "name"]),
        ("a,,\n1,2,3\n4,5,6\n", ["a", "c2", "c3"]),
    ],
)
def test_headers(content, names):
    assert list(loaded(write("t.csv", content))[0]) == names


def test_parts_of_a_file_without_a_header_get_none():
    done = cleave("split", write("t.csv", "1,a\n2,b\n"), "--ratios", "0.5", "--in-order", "-o", "out")
    assert "no header" in done.stderr
    assert Path("out/test.csv").read_text() == "2,b\n"
    assert list(loaded("t.csv", "--header")[0]) == ["1", "a"]


def test_column_names_are_matched_loosely():
    write("t.csv", 'id, Label ,"a,b",x,X\n1,2,3,4,5\n')
    assert list(loaded("t.csv", "--columns", "LABEL,ID", "--columns", "a,b")[0]) == [" Label ", "id", "a,b"]
    assert "did you mean ' Label '" in error("describe", "t.csv", "--columns", "lable")
    assert "no column" in error("describe", "t.csv", "--columns", " x")


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "-2", " 3 "], "int", [1, -2, 3]),
        (["1", "2", "1.5"], "float", [1, 2, 1.5]),
        (["1", "2", "n/a?"], "text", None),
        (["1", "00501"], "text", None),
        (["1", "+4915112345"], "text", None),
        (["1", "18446744073709551616"], "text", None),
        (["-1", "18446744073709551615"], "text", None),
        (["1", "18446744073709551615"], "int", [1, 2**64 - 1]),
        (["9007199254740993", "1.5"], "text", None),
        (["9007199254740993", "", "-9223372036854775808"], "int", [2**53 + 1, None, -(2**63)]),
        (["1e3", ".5", "-inf", "0.1234567890123456789"], "float", [1000, 0.5, "-inf", 0.1234567890123456789]),
        (["1", "12E345"], "text", None),
        (["NA", "NaN", "null", "N/A", "#N/A", "\\N", "?", '""', "1"], "int", [None] * 8 + [1]),
        (["NA", "", '""', "DE"], "text", ["NA", None, "", "DE"]),
        (["true", "FALSE", "NA"], "bool", [True, False, None]),
        (["true", "1"], "text", None),
        (["1,5", "2"], "float", [1.5, 2]),
        (["1,5", "2.5"], "text", None),
        (["2024-03-01", "2024-3-1", "2024/03/01", "1 Mar 2024", "01.03.2024"], "date", ["2024-03-01"] * 5),
        (["2024-02-30"], "text", None),
        (["01/02/2024", "03/04/2024"], "text", None),
        (["01/02/2024", "25/04/2024"], "date", ["2024-02-01", "2024-04-25"]),
        (["01/02/2024", "04/25/2024"], "date", ["2024-01-02", "2024-04-25"]),
        (["25/04/2024", "04/25/2024"], "text", None),
        (["2024-03-01", "25.03.2024 1:05 PM"], "timestamp", ["2024-03-01 00:00:00", "2024-03-25 13:05:00"]),
        (["2024-03-01T00:30:00+01:00"], "timestamp", ["2024-02-29 23:30:00Z"]),
        (["1969-12-31 23:59:59.5", "2024-03-01 12:30:00.123456789"], "timestamp", None),
        (["2024-03-01 12:00:00Z", "2024-03-01 12:00:00"], "text", None),
    ],
)
@pytest.mark.parametrize("size", [1, 4096])
def test_types_come_from_all_rows(cells, kind, values, size):
    write("t.csv", "row;x\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells)))
    types, rows = loaded("t.csv", "--chunk-size", size)
    assert (types["x"], [row[1] for row in rows]) == (kind, values or cells)


@pytest.mark.parametrize("trial", range(6))
def test_long_columns_of_short_numbers_and_labels_with_a_few_odd_cells(trial):
    rng = random.Random(trial)

    def column(usual, odd):
        odd_from = rng.choice([0, 7000, 11_900])
        return [rng.choice(odd) if row >= odd_from and rng.random() < 0.03 else usual(row) for row in range(12_000)]

    many_from = rng.choice([300, 9000, 12_000])
    columns = [
        column(lambda _: rng.randrange(10**8), [None, -5, 2**31, -(2**31) - 1, 10**15]),
        column(lambda _: rng.choice(["a", "é", "late, again", f"{'x' * 32}1", f"{'x' * 32}2"]), [None, 'say "hi"']),
        column(lambda _: rng.randrange(-999, 999) / 8, [None, 1e300, 0.1234567891]),
        column(lambda row: f"k{rng.randrange(9) if row < many_from else row}", [None]),
    ]
    rows = [list(row) for row in zip(range(12_000), *columns)]
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["row", "count", "label", "price", "key"], *rows])
    assert loaded("t.csv")[1] == rows


@pytest.mark.parametrize("labels", [3, 124, 200, 400])
@pytest.mark.parametrize("separator", [",", ", "])
def test_a_label_is_the_same_in_any_spelling(labels, separator):
    rng = random.Random(labels)
    meanings = {"": None, '""': "", '"say ""hi"""': 'say "hi"'}
    meanings |= {spelling: f"k{i}" for i in range(labels) for spelling in (f"k{i}", f'"k{i}"')}
    cells = [rng.choice(["k0", "k1"] if row < 6000 else list(meanings)) for row in range(12_000)]
    lines = [("row", "label", "n"), *((str(row), cell, "1") for row, cell in enumerate(cells))]
    write("t.csv", "".join(separator.join(line) + "\n" for line in lines))
    assert [row[1] for row in loaded("t.csv")[1]] == [meanings[cell] for cell in cells]


def test_a_label_that_is_not_utf8_is_found_among_many():
    write("t.csv", b"row,label\n" + b"1,yes\n2,no\n" * 5000 + b"3,caf\xe9\n4,no\n")
    assert "line 10002" in error("describe", "t.csv")


def test_a_late_row_changes_the_type():
    write("t.csv", "a,b\n" + "7,7\n" * 1_000_000 + "1.5,n/a?\n")
    a, b = result("describe", "t.csv")["columns"]
    assert (a["type"], a["min"], a["max"], b["type"], b["min"], b["distinct"]) == ("float", 1.5, 7, "text", "7", 2)


def test_options_that_settle_types():
    write("t.csv", "zip,day,n,cost\n00501,01/02/2024,-,1.10\n2,03/04/2024,5,-0.005\n")
    options = ["--type", "zip=int", "--date-format", "%d/%m/%Y", "--null", "-", "--type", "cost=decimal"]
    assert loaded("t.csv", *options)[1] == [[501, "2024-02-01", None, "1.100"], [2, "2024-04-03", 5, "-0.005"]]
    assert "line 2: '-' in column 'n' does not fit --type int" in error("describe", "t.csv", "--type", "n=int")
    assert "--date-format" in error("describe", "t.csv", "--type", "day=date")


def test_encodings():
    write("t.csv", "a,b\ncafé,1\ncafè,2\n".encode("latin1"))
    cleave("split", "t.csv", "--ratios", "0.5", "--stratify", "a", "-o", "raw")
    assert b"caf\xe9,1\n" in Path("raw/train.csv").read_bytes() + Path("raw/test.csv").read_bytes()
    assert "line 2" in error("describe", "t.csv") and "--encoding" in error("describe", "t.csv")
    cleave("split", "t.csv", "--ratios", "0.5", "--in-order", "--encoding", "latin1", "-o", "out")
    assert Path("out/train.csv").read_bytes() == "a,b\ncafé,1\n".encode()
    write("wide.csv", CLEAN.encode("utf-16"))
    assert "--encoding utf-16" in error("split", "wide.csv", "--ratios", "0.5", "-o", "other")
    assert loaded("wide.csv", "--encoding", "utf-16") == (TYPES, ROWS)


def test_what_is_written_loads_as_the_same_values():
    text = (
        'i,f,t,b,d,s\n-1,0.1,"",true,2024-03-01,2024-03-01 12:30:00.25Z\n'
        ',1e+22,"a,""b""\n",,0001-01-01,1969-12-31 23:59:59Z\n9007199254740993,-0," x",false,,\n2,100000,,true,,\n'
    )
    cleave("shell", "-c", f"load t {write('t.csv', text)}; save t u.csv; save t u.tsv")
    assert Path("u.csv").read_text() == text
    assert loaded("u.tsv") == loaded("t.csv")


def test_convert_gives_the_usual_dialect():
    cleave("convert", write("t.csv", "\ufeffa;b\r\n1,50;x,y\r\n"), "-o", "u.csv")
    assert Path("u.csv").read_bytes() == b'a,b\n1.5,"x,y"\n'
    assert cleave("convert", write("v.csv", "1.50,NA\r\n2,3\r\n"), "-o", "-").stdout == b"c1,c2\n1.50,NA\n2,3\n"


def test_columns_are_dropped_and_reordered_with_their_bytes():
    write("t.csv", 'a;"b";c\r\n1,50;"x";k\r\n007;y;k\r\n')
    cleave("split", "t.csv", "--ratios", "0.5", "--in-order", "--columns", "b,a", "-o", "out")
    assert Path("out/train.csv").read_bytes() == b'"b";a\r\n"x";1,50\r\n'


def test_describe():
    import statistics

    heights = [int(row[6]) for row in read_csv(FLOWERS)[1:] if row[6]]
    for size in (100, 100000):
        height = result("describe", FLOWERS, "--chunk-size", size)["columns"][6]
        assert (height["nulls"], height["distinct"]) == (150 - len(heights), len(set(heights)))
        assert (height["min"], height["max"], sum(height["histogram"])) == (min(heights), max(heights), len(heights))
        assert (height["mean"], height["std"]) == pytest.approx((statistics.mean(heights), statistics.stdev(heights)))


def test_control_characters_do_not_reach_the_terminal():
    write("t.csv", "a\x1b[2J,b\n\x1b]0;x\x07,1\n")
    for verb in ("head", "describe"):
        assert b"\x1b" not in cleave(verb, "t.csv").stdout
    assert "\x1b" not in error("describe", "t.csv", "--columns", "a")


def test_files_without_a_table():
    assert "absent.csv: No such file" in error("split", "absent.csv", "--ratios", "0.5", "-o", "out")
    assert "is empty" in error("describe", write("t.csv", "\n"))
    assert result("describe", write("t.csv", "a,b"))["rows"] == 0
    assert "100,000" in error("describe", write("t.csv", "a" + ",a" * 100_000 + "\n"))
