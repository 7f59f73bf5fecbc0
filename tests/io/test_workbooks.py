"""Workbooks that openpyxl and XlsxWriter wrote, and XML written here for what other programs store."""

import csv
import io
import json
import random
import re
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, fresh_name, loaded, read_csv, result, write

openpyxl = pytest.importorskip("openpyxl")
xlsxwriter = pytest.importorskip("xlsxwriter")

HALVES = ["--ratios", "0.5", "-o", "out"]
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def book(rows, name="b.xlsx", edit=None, **options):
    made = openpyxl.Workbook(**options)
    for row in rows:
        made.active.append(row)
    if edit:
        edit(made)
    made.save(name)
    return name


def rewritten(name, change):
    """`change` takes the parts by their names, and edits them."""
    with zipfile.ZipFile(name) as old:
        parts = {part: old.read(part).decode() for part in old.namelist()}
    change(parts)
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as new:
        for part, content in parts.items():
            new.writestr(part, content)
    return name


def raw_book(rows, before="", strings=None):
    def change(parts):
        parts["xl/worksheets/sheet1.xml"] = (
            f'{before}<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>'
        )
        if strings:
            parts["xl/sharedStrings.xml"] = f'<sst xmlns="{MAIN}">{strings}</sst>'

    with xlsxwriter.Workbook("b.xlsx") as made:
        made.add_worksheet().write(0, 0, "x")
    return rewritten("b.xlsx", change)


def converted(*words):
    """The cells as a split copies them, and the notes."""
    out = fresh_name()
    notes = cleave("partition", *words, "--parts", 1, "-o", out).stderr
    (part,) = out.glob("*.csv")
    return read_csv(part), notes


def cells(*words):
    return converted(*words)[0]


def one_cell(xml, **options):
    header = '<row><c t="inlineStr"><is><t>a</t></is></c></row>'
    return cells(raw_book(f"{header}<row>{xml}</row>", **options), "--header")[1][0]


def random_table(draw, rows):
    makers = {
        "whole": lambda: draw.randrange(-(10**15), 10**15),
        "fraction": lambda: float(f"{draw.gauss(0, 1) * 10 ** draw.randrange(-9, 9):.15g}"),
        "flag": lambda: draw.random() < 0.5,
        "day": lambda: date(1904, 1, 2) + timedelta(draw.randrange(60_000)),
        "moment": lambda: datetime(1950, 1, 1) + timedelta(milliseconds=draw.randrange(3 * 10**12)),
        "words": lambda: "".join(draw.choices(["a", " ", ",", ";", '"', "\n", "<", "&", "é", "𝄞", "\t"], k=5)) + "z",
        "code": lambda: f"{draw.randrange(1000):05}",
    }
    table = [{name: make() if draw.random() < 0.8 else None for name, make in makers.items()} for _ in range(rows)]
    return [{"row": number, **row} for number, row in enumerate(table)]


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("writer", ["openpyxl", "openpyxl with ISO dates", "shared strings", "inline strings"])
def test_random_tables_come_back(writer, from_1904):
    pq = pytest.importorskip("pyarrow.parquet")
    table = random_table(random.Random(f"{writer} {from_1904}"), 300)
    rows = [list(table[0]), *(list(row.values()) for row in table)]
    if writer.startswith("openpyxl"):
        made = openpyxl.Workbook(iso_dates="ISO" in writer)
        made.epoch = datetime(1904, 1, 1) if from_1904 else made.epoch
        for row in rows:
            made.active.append(row)
        made.save("b.xlsx")
    else:
        with xlsxwriter.Workbook("b.xlsx", {"constant_memory": "inline" in writer, "date_1904": from_1904}) as made:
            sheet = made.add_worksheet()
            formats = {date: made.add_format({"num_format": 14}), datetime: made.add_format({"num_format": 22})}
            for number, row in enumerate(rows):
                for column, value in enumerate(row):
                    sheet.write(number, column, value, formats.get(type(value)))
    cleave("convert", "b.xlsx", "-o", "b.parquet")
    assert pq.read_table("b.parquet").to_pylist() == table


@pytest.mark.parametrize("method", ["", "--group plot", "--stratify species", "--time picked", "--shuffle"])
def test_the_same_parts_as_from_csv(method):
    def typed(cell):
        if re.fullmatch(r"\d+-\d+-\d+", cell):
            return date.fromisoformat(cell)
        return json.loads(cell) if re.fullmatch(r"[\d.]+", cell) else cell or None

    book([list(map(typed, row)) for row in read_csv(FLOWERS)])
    manifest = result("split", "b.xlsx", *method.split(), *HALVES)
    cleave("split", FLOWERS, *method.split(), "--ratios", "0.5", "-o", "plain")
    assert [part["file"] for part in manifest["parts"]] == ["train.csv", "test.csv"]
    assert loaded("out/test.csv") == loaded("plain/test.csv")
    assert manifest["inputs"][0]["bytes"] == Path("b.xlsx").stat().st_size
    assert result("verify", "out", "b.xlsx")["findings"] == []


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ("<c><v>1.1000000000000001</v></c>", "1.1"),
        ("<c><v>1.2E-2</v></c>", "0.012"),
        ("<c><v>3.0</v></c>", "3"),
        ("<c><v>1.23456789012345E+15</v></c>", "1234567890123450"),
        ("<c><v>1E+300</v></c>", "1e+300"),
        ("<c><v>-1234567890123456789</v></c>", "-1234567890123456789"),
        ("<c><v>0.12345678901234568</v></c>", "0.12345678901234568"),
        ("<c><v>0.7999999999999999</v></c>", "0.7999999999999999"),
        ("<c><f>0.1+0.2</f><v>0.30000000000000004</v></c>", "0.3"),
        ("<c><f>1/3</f><v>0.33333333333333331</v></c>", "0.3333333333333333"),
        ('<c t="str"><f>A1&amp;"b"</f><v> a_x0009_b</v></c>', " a\tb"),
        ('<c t="b"><f>TRUE()</f><v>1</v></c>', "true"),
        ('<c t="d"><v>2024-03-01T10:30:00Z</v></c>', "2024-03-01 10:30:00"),
        ('<c t="inlineStr"><is><r><t>a </t></r>\n<r><rPr><b/></rPr><t><![CDATA[<b>]]></t></r></is></c>', "a <b>"),
        ('<c t="inlineStr"><is><t>a_x000D_\n_x005F_x000D_ _x12_ _xD834__xDD1E_</t></is></c>', "a\r\n_x000D_ _x12_ 𝄞"),
    ],
)
def test_what_excel_stores(xml, text):
    assert one_cell(xml) == text


def test_a_shared_string_leaves_out_its_pronunciation():
    strings = "<si><t/></si><si><r><t>東</t></r><r><t>京</t></r><rPh sb='0' eb='2'><t>トウキョウ</t></rPh></si>"
    assert one_cell('<c t="s"><v>1</v></c>', strings=strings) == "東京"


def test_number_formats_tell_what_a_number_is():
    cases = [
        (45352, "dd/mm/yyyy", "2024-03-01"),
        (45352, "[$-407]d\\. mmmm", "2024-03-01"),
        (45352, 'yyyy"年"m"月"', "2024-03-01"),
        (45352, 58, "2024-03-01"),
        (45352.75, "mmm-yy", "2024-03-01 18:00:00"),
        (45352, "yyyy-mm-dd hh:mm", "2024-03-01 00:00:00"),
        (45352.999999999, 22, "2024-03-02 00:00:00"),
        (1, 14, "1900-01-01"),
        (59, 14, "1900-02-28"),
        (61, 14, "1900-03-01"),
        (-1, 14, "1899-12-29"),
        (3e6, 14, "3000000"),
        (0.5625, "h:mm AM/PM", "13:30:00"),
        (1.25 / 86400, "mm:ss.00", "00:00:01.25"),
        (1.5, "[h]:mm", "36:00:00"),
        (1.5, '0.0 "days"', "1.5"),
        (1.5, "0.0 m", "1.5"),
        (1.5, "[Red]General", "1.5"),
        (1.5, "#,##0.00 [$USD-409]", "1.5"),
        (0.256, "0%", "0.256"),
        (501, "00000", "00501"),
    ]
    with xlsxwriter.Workbook("b.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.write(0, 0, "a")
        for row, (number, code, _) in enumerate(cases, 1):
            sheet.write(row, 0, number, made.add_format({"num_format": code}))
    assert [row[0] for row in cells("b.xlsx")[1:]] == [text for _, _, text in cases]
    assert cells(book([["a", "b"], [time(7, 5), timedelta(days=2, seconds=1)]]))[1] == ["07:05:00", "48:00:01"]


def test_text_stays_text():
    book([["zip", "release", "mixed", "day"], ["00501", "1.10", "1", "2024-01-02"], ["12345", "1.2", 2, "2024-01-03"]])
    types, rows = loaded("b.xlsx")
    assert types == {"zip": "text", "release": "text", "mixed": "int", "day": "date"}
    assert rows[0][:2] == ["00501", "1.10"]
    assert loaded("b.xlsx", "--type", "release=float")[0]["release"] == "float"
    cleave("split", "b.xlsx", "--group", "release", *HALVES)
    assert result("verify", "out", "b.xlsx")["findings"] == []
    assert result("split", "b.xlsx", "--extend", "out", "--to", "jsonl", "-o", "new")["extended"]["kept"] == 2


@pytest.mark.parametrize("to", ["csv", "jsonl"])
def test_an_extension_knows_rows_whose_text_looks_like_numbers(to):
    rows = [[n, f"1.{n}0", date(2024, 1, n), n / 4] for n in range(1, 12)]
    cleave("split", book([["id", "release", "day", "x"], *rows[:10]]), "--to", to, *HALVES)
    grown = result("split", book([["id", "release", "day", "x"], *rows[1:]]), "--extend", "out", "-o", "new")
    assert (grown["extended"]["kept"], grown["extended"]["dropped"]) == (9, 1)


def test_errors_and_formulas_without_a_value_are_null_with_a_warning():
    rows, notes = converted(book([["id", "x"], [1, 5], [2, "#DIV/0!"], [3, "=B2*2"], [4, "#N/A"]]))
    assert rows[1:] == [["1", "5"], ["2", ""], ["3", ""], ["4", ""]]
    assert re.search(r"warning: b.xlsx, line 3: null stands for 2 errors from B3 on.*#DIV/0!", notes)
    assert "warning: b.xlsx, line 4: null stands for the formula in B4, for which no value is stored" in notes


@pytest.mark.parametrize("value", [0, 10])
def test_the_stored_value_of_a_formula(value):
    with xlsxwriter.Workbook("b.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.write_row(0, 0, ["x", "twice"])
        sheet.write(1, 0, 5)
        sheet.write_formula(1, 1, "=A2*2", None, value)
    rows, notes = converted("b.xlsx")
    assert rows[1] == ["5", str(value)]
    assert ("may never have been computed" in notes) == (value == 0)


NUMBERS = [["id", "name", "x"], [1, "a", 2], [2, "b", None], [3, "c", 4]]
WORDS = [["q", "a"], ["hi", "ho"], ["x", "y"]]


def as_text(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("above", "indent", "table"),
    [
        ([["Sales, 2024"]], 0, NUMBERS),
        ([[], ["Sales"], ["Made on", date(2024, 1, 1)], []], 0, NUMBERS),
        ([["Sales"]], 2, NUMBERS),
        ([[None, "Sales"]], 0, NUMBERS),
        ([[], []], 3, NUMBERS),
        ([["Dialogues"], []], 0, WORDS),
        ([["Dialogues"]], 0, [[*row, "z"] for row in WORDS]),
        ([["Prices"]], 0, [["item", "price"], ["tea", 3], ["cake", 4]]),
        ([["People"]], 0, [["country", 2020, 2021], ["a", 5, 6], ["b", 7, 8]]),
        ([], 0, [[None, "x"], [0, 1.5], [1, 2.5]]),
        ([], 0, [[None, "x"], ["a", "b"], ["c", 1]]),
        ([], 0, [["q", None], ["hi", "ho"], ["x", "y"]]),
        ([], 0, [["id", "0", "1"], [1, 2, 3], [4, 5, 6]]),
        ([], 0, [["name"], ["Smith; John"], ["Doe; Jane"]]),
    ],
)
def test_a_title_above_the_header(above, indent, table):
    rows, notes = converted(book(above + [[None] * indent + row for row in table]))
    assert rows == as_text(table)
    assert (f"skipped {len(above)} row" in notes) == any(above)


def test_options_say_where_the_table_is():
    book([["Dialogues"], ["q", "a"], ["unit", "unit"], *WORDS[1:], ["Total", 2]])
    assert cells("b.xlsx", "--skip", 1, "--skip-first", 1, "--skip-last", 1) == WORDS
    assert cells("b.xlsx", "--skip", 0)[0] == ["Dialogues", ""]
    assert "line 6: this looks like a row of totals" in converted("b.xlsx", "--skip", 1)[1]
    assert "b.xlsx, line 3" in error("describe", "b.xlsx", "--skip", 1, "--type", "a=int")
    assert list(loaded(book([[1, 2], [3, 4]]))[0]) == ["c1", "c2"]


def test_gaps():
    def edit(made):
        made.active["XFD3"] = "aside"
        made.active["F900"].number_format = "0.00"

    book([["a", None, "b", "c"], [1, None, None, 2], [None, None, 3], [], [], [4]], edit=edit)
    table = [["a", "b", "c", ""], ["1", "", "2", ""], ["", "3", "", "aside"], ["4", "", "", ""]]
    assert cells("b.xlsx") == table
    assert len(cells("b.xlsx", "--keep-blank-rows")) == 6


def test_merged_cells():
    def edit(made):
        for corners in ("A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A6", "C5:D5"):
            made.active.merge_cells(corners)

    rows = [["Study"], ["patient", "visit", "Scores"], [None, None, "x", "y"]]
    rows += [["p1", 1, 5, 6], [None, 2, 7], [None, 3, 8, 9], [None, 4, 1, 2]]
    found, notes = converted(book(rows, edit=edit))
    expected = [["patient", "visit", "x", "y"], ["p1", 1, 5, 6], ["p1", 2, 7, None], ["p1", 3, 8, 9], [None, 4, 1, 2]]
    assert found == as_text(expected)
    assert "each row of merged cells has their value" in notes


def test_sheets():
    def add_sheets(made):
        made.create_sheet("Empty", 0)["B2"].number_format = "0.00"
        made.create_sheet("Lists", 0).append(["secret"])
        made["Lists"].sheet_state = "hidden"
        made.active = 2

    rows, notes = converted(book(NUMBERS, edit=add_sheets))
    assert rows == as_text(NUMBERS) and "passed over the hidden sheet" in notes
    made = openpyxl.load_workbook("b.xlsx")
    made.create_sheet("R&D 2").append(["x"])
    made["R&D 2"].append([1])
    made["R&D 2"].append([2])
    made.save("b.xlsx")
    assert re.search("b.xlsx has data in the sheets .Sheet., .R&D 2.; .* --sheet", error("split", "b.xlsx", *HALVES))
    assert re.search("no sheet .Shet.*Sheet", error("describe", "b.xlsx", "--sheet", "Shet"))
    assert "is empty" in error("describe", "b.xlsx", "--sheet", "Empty")
    assert list(loaded("b.xlsx", "--sheet", "lists")[0]) == ["secret"]
    assert result("split", "b.xlsx", "--sheet", "R&D 2", *HALVES)["reading"] == {"sheet": "R&D 2"}
    assert result("verify", "out", "b.xlsx")["findings"] == []
    assert "--sheet has no effect" in cleave("describe", FLOWERS, "--sheet", "a").stderr


def test_a_great_many_sheets_are_not_searched():
    book(NUMBERS, edit=lambda made: [made.create_sheet() for _ in range(200)])
    assert "and 191 more; choose one with --sheet" in error("describe", "b.xlsx")
    assert cells("b.xlsx", "--sheet", "Sheet") == as_text(NUMBERS)


def test_strict_names_prefixes_and_other_paths():
    def change(parts):
        for name, text in list(parts.items()):
            text = text.replace("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument")
            if MAIN in text:
                text = re.sub(r"<(/?)(?=\w+[ />])", r"<\1x:", text).replace(f'xmlns="{MAIN}"', 'xmlns:x="urn:strict"')
            parts[name] = text.replace("xmlns:r=", "xmlns:rel=").replace(" r:id=", " rel:id=")
        links = "xl/_rels/workbook.xml.rels"
        parts[links] = re.sub(r'"[^"]*sheet1.xml"', '"../Data/my%20sheet.xml"', parts[links])
        parts["data/My Sheet.xml"] = parts.pop("xl/worksheets/sheet1.xml").encode("utf-16")

    table = [["a", "b"], ["x", date(2024, 1, 2)]]
    assert cells(rewritten(book(table), change)) == as_text(table)


def test_a_workbook_in_a_pipe_a_zip_a_folder_or_under_another_name():
    content = Path(book(NUMBERS)).read_bytes()
    with zipfile.ZipFile("download.zip", "w") as archive:
        archive.writestr("b.xlsx", content)
    assert (
        cells("download.zip") == cells(write("b.xlsm", content)) == cells(write("b.bin", content)) == as_text(NUMBERS)
    )
    piped = cleave("convert", "-", "-o", "-", input=content).stdout.decode()
    assert list(csv.reader(io.StringIO(piped))) == as_text(NUMBERS)
    write("all/a.xlsx", content)
    write("all/~$a.xlsx", "a lock file")
    book([["Title"], [], *(row[::-1] for row in NUMBERS)], "all/b.xlsx")
    assert cells("all") == as_text(NUMBERS + NUMBERS[1:])


def zip_of(name, **parts):
    with zipfile.ZipFile(name, "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return name


def test_other_kinds_of_spreadsheet():
    compound = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
    assert "an old Excel workbook (.xls)" in error("split", write("a.xls", compound), *HALVES)
    assert "password" in error("split", write("locked.xlsx", compound), *HALVES)
    assert "OpenDocument" in error("split", zip_of("a.ods", mimetype="", **{"content.xml": ""}), *HALVES)
    link = '<Relationships><Relationship Type="x/officeDocument" Target="xl/workbook.bin"/></Relationships>'
    assert ".xlsb" in error("split", zip_of("a.xlsb", **{"_rels/.rels": link}), *HALVES)
    assert "--format" in error("split", write("text.xlsx", "a,b\n1,2\n"), *HALVES)
    assert "only read" in error("convert", FLOWERS, "-o", "new.xlsx", status=2)


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("<row><c><v>1</c></row>", "mismatched tag"),
        ('<row><c t="s"><v>7</v></c></row>', "does not fit the cell A1"),
        ('<row><c r="C1"><v>x</v></c></row>', "does not fit the cell C1"),
        ('<row r="2"/><row r="1"/>', "out of order"),
        ('<row><c r="B1"/><c r="A1"/></row>', "out of place"),
        ('<row><c r="XFE1"/></row>', "out of place"),
        ('<row r="1048577"/>', "more than 1,048,576 rows"),
        ("<a>" * 200, "levels deep"),
        ("<row><c><v>&nbsp;</v></c></row>", "undefined entity"),
    ],
)
def test_a_damaged_sheet(rows, problem):
    message = error("split", raw_book(rows), *HALVES)
    assert "b.xlsx" in message and problem in message


@pytest.mark.parametrize("trap", ["", "comment", "cdata", "unnumbered", "prefix", "disorder"])
def test_a_large_sheet_reads_alike_on_any_number_of_threads(trap):
    decoys = '<row r="7">' * 30
    extra = {"comment": f"<!--{decoys}-->", "cdata": f"<extLst><![CDATA[{decoys}]]></extLst>"}.get(trap, "")
    numbers = [*range(1, 12_001), *([5] if trap == "disorder" else [])]
    row = '<row r="{0}"><c><v>{0}</v></c><c t="str"><v>{1}</v></c><c t="{2}"><v>0</v></c></row>' + extra
    rows = "".join(row.format(n, "w" * 99, "n" if n % 5000 else "e") for n in numbers)
    raw_book(re.sub(r' r="\d+"', "", rows) if trap == "unnumbered" else rows)
    if trap == "prefix":
        sheet = "xl/worksheets/sheet1.xml"
        rewritten("b.xlsx", lambda parts: parts.update({sheet: re.sub("<(/?)", r"<\1x:", parts[sheet])}))
    if trap == "disorder":
        assert "out of order" in error("split", "b.xlsx", "--threads", 3, *HALVES)
        return
    for threads in (1, 3):
        found, notes = converted("b.xlsx", "--threads", threads)
        assert found == [[str(n), "w" * 99, "0" if n % 5000 else ""] for n in numbers]
        assert "2 errors from C5000 on" in notes


def test_no_damage_to_the_zip_goes_unnoticed():
    content = Path(book([["id", "x"], *([n, f"v{n}"] for n in range(300))])).read_bytes()
    whole = cleave("convert", "b.xlsx", "-o", "-").stdout
    draw = random.Random(0)
    assert "b.xlsx" in error("split", write("b.xlsx", content[: len(content) // 2]), *HALVES)
    for place in draw.sample(range(len(content)), 40):
        write("b.xlsx", content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            found = cleave("convert", "b.xlsx", "-o", "-").stdout
        except AssertionError:
            assert "b.xlsx" in error("convert", "b.xlsx", "-o", "-")
        else:
            assert found == whole


def test_entities_are_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    name = raw_book('<row><c t="str"><v>&e10;</v></c></row>', f'<!DOCTYPE worksheet [<!ENTITY e0 "ha">{entities}]>')
    assert "DOCTYPE" in error("split", name, *HALVES)


def test_a_workbook_that_grows_without_end():
    assert "a text or a tag of more than 16" in error("split", raw_book(" " * (17 << 20)), *HALVES)
    rows = ("<row>" + '<c t="s"><v>0</v></c>' * 20 + "</row>") * 100
    assert "of text, which is the limit" in error(
        "split", raw_book(rows, strings=f"<si><t>{'a' * 2**20}</t></si>"), *HALVES
    )

    rewritten(raw_book(""), lambda parts: parts.pop("xl/sharedStrings.xml"))
    with (
        zipfile.ZipFile("b.xlsx", "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.write(b"<sst>")
        for _ in range(200):
            part.write(b"<si/>" * 200_000)
    assert "would unpack to more than" in error("split", "b.xlsx", *HALVES)


def test_on_a_cluster(cluster):
    book([["id", "code"], *([n, str(n % 9)] for n in range(200))])
    cluster.start(2)
    cleave("split", "b.xlsx", "--group", "code", *HALVES)
    cleave("split", "b.xlsx", "--group", "code", "--ratios", "0.5", "-o", "far", *cluster.option)
    assert files_in("far") == files_in("out")


def test_on_s3(s3):
    assert cells(s3.put("b.xlsx", Path(book(NUMBERS)).read_bytes())) == as_text(NUMBERS)
