"""The option --report, read back as a browser would read it."""

import os
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, result, shell, write, write_table

SPLIT = ["split", FLOWERS, "--test", "0.2", "--stratify", "species"]
OWN_TAGS = "html head meta title style body div h1 h2 p pre figure table tr th td span svg rect ul li b samp"
HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=a>',
    "[a](http://b.c) *d* _e_",
    "a|b`c\\ &amp; $x$",
    "line\n# two\x1b[31m",
]


class Page(HTMLParser):
    """For each heading: its text, the cells of its tables, and the bar of each row as (start, width) pairs."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.open, self.section = set(), set(), [], ""
        self.text, self.rows, self.bars = {"": ""}, {}, {}
        self.feed(Path(path).read_text())
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}
        values = dict(attributes)
        self.open += [tag] if tag != "meta" else []
        if tag == "tr":
            self.rows.setdefault(self.section, []).append([])
        elif tag in ("td", "th") and values.get("class") != "bar":
            self.rows[self.section][-1].append("")
        elif tag == "svg" and "td" in self.open:
            self.bars.setdefault(self.section, []).append([])
        elif tag == "rect" and "td" in self.open and len(values["fill"]) == 7:
            self.bars[self.section][-1].append((float(values["x"][:-1]), float(values["width"][:-1])))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        inside = self.open[-1] if self.open else "style"
        if inside == "h2":
            self.section = data
            self.text[data] = ""
        elif inside != "style":
            self.text[self.section] += data
        if inside in ("td", "th"):
            self.rows[self.section][-1][-1] += data


def test_a_split_has_its_sizes_labels_drift_checks_and_files():
    manifest = result(*SPLIT, "-o", "out", "--report", "out/report.html")
    assert manifest == result(*SPLIT, "-o", "plain")
    page = Page("out/report.html")
    assert list(page.text) == ["", "Command", "Sizes", "Labels", "Drift", "Checks", "Not checked", "Files"]
    assert "150 rows in 2 parts. No finding; 2 checks passed" in page.text[""]
    assert page.rows["Sizes"][1:] == [
        ["train", "120", "80.0%", "out/train.csv"],
        ["test", "30", "20.0%", "out/test.csv"],
    ]
    assert page.bars["Sizes"] == [[(0, 80)], [(0, 20)]]
    assert page.rows["Labels"][0] == ["part", "dawnbell", "marsh star", "nightcup"]
    assert page.bars["Labels"] == [[(0, 40), (40, 33.3), (73.3, 26.7)]] * 2
    drift = result("audit", "out")["splits"][0]["drift"]
    assert [row[0] for row in page.rows["Drift"][1:]] == [column["column"] for column in drift]
    assert [bar[0][1] for bar in page.bars["Drift"]] == [round(100 * column["distance"], 1) for column in drift]
    assert "--group COLS" in page.text["Not checked"]
    assert all(part["checksum"] in page.text["Files"] for part in manifest["parts"])
    # The report is no part of the table in its folder.
    assert result("describe", "out")["rows"] == 150


def test_times_lie_on_one_axis():
    write_table("days.csv", day=range(101))
    cleave("split", "days.csv", "--time", "day", "--cuts", "50,80", "-o", "out", "--report", "r.html")
    assert Page("r.html").bars["Times"] == [[(0, 49)], [(50, 29)], [(80, 20)]]


@pytest.mark.parametrize("name", ["r.html", "r.MD"])
def test_an_audit_says_what_the_terminal_says(name):
    cleave(*SPLIT, "-o", "out")
    words = ["audit", "out/train.csv", "out/test.csv", "--group", "plot", "--time", "picked"]
    said = cleave(*words, "--report", name, status=3).stdout.decode()
    assert said == cleave(*words, status=3).stdout.decode()
    lines = [line.lstrip("✓✗ ") for line in said.splitlines() if line.startswith(("✓", "✗", "    "))]
    text = "".join(Page(name).text.values()) if name == "r.html" else Path(name).read_text()
    assert len(lines) == 7 and [line for line in lines if line not in text] == []
    # Unlike the terminal, it lists these even beside findings.
    assert "2 findings; 1 check passed" in text and "--linked COLS" in text


def test_its_command_repeats_the_split_and_the_report():
    name = write("it's\there.csv", FLOWERS.read_bytes())
    words = ["--null", "", "--seed", 4, "--names", "a b,c$", "--test", 9, "--threads", 1, "-o", "out"]
    cleave("split", name, *words, "--report", "r.html")
    before, report = files_in("out"), Path("r.html").read_bytes()
    command = Page("r.html").text["Command"].split("\n")[1]
    assert "threads" not in command
    again = shlex.quote(cleave("--version").args[0]) + command.removeprefix("cleave")
    assert os.system(shlex.join(["bash", "-c", again + " -q --force --report r.html"])) == 0
    assert (files_in("out"), Path("r.html").read_bytes()) == (before, report)


def hostile_report(name):
    for part in ("<b>train.csv", "1. test.csv"):
        write_table(part, **{"<i>": HOSTILE})
    cleave("audit", "<b>train.csv", "1. test.csv", "--group", "<i>", "--stratify", "<i>", "--report", name, status=3)


def test_users_text_stays_text_in_html():
    hostile_report("r.html")
    page = Page("r.html")
    assert page.tags <= set(OWN_TAGS.split()) and not page.attributes & {"src", "href", "onerror", "style"}
    assert not re.search(r"url\(|@import|\x1b", Path("r.html").read_text())
    assert all(text in page.text["Checks"] for text in HOSTILE[:3])
    assert "a|b`c\\ &amp; $x$" in page.rows["Labels"][0] and page.rows["Sizes"][1][0] == "<b>train.csv"


def test_users_text_stays_text_in_markdown():
    hostile_report("r.md")
    text = re.sub(r"(?s)```sh\n[^\n]*\n```|`[█▒▓░▚·]+`|\*\*10 rows[\w .,;]+\*\*", "", Path("r.md").read_text())
    bare = re.sub(r"\\.", "", text)
    assert not re.search(r"[<>\[\]*`$\x1b]|://|\b_|_\b|^# two|&(?!lt;|gt;|amp;)", bare, re.MULTILINE)
    for table in re.findall(r"(?m)(?:^\|.*\n)+", bare):
        assert len({row.count("|") for row in table.splitlines()}) == 1
    assert r"\[a\](http\://b.c) \*d\* \_e\_" in text and r"| 1\. test.csv |" in text


@pytest.mark.parametrize("command", [[*SPLIT, "-o", "out"], ["audit", FLOWERS, "broken.csv"]], ids=["split", "audit"])
def test_a_report_that_cannot_be_written_is_refused_before_the_work(command):
    write("broken.csv", 'a\n"')
    write("file", "")
    write("old.html", "mine")
    Path("folder.md").mkdir()
    os.mkfifo("pipe.md")
    assert "ends in .html or .md" in error(*command, "--report", "r.pdf", status=2)
    assert "exists already; add --force" in error(*command, "--report", "old.html")
    assert "file" in error(*command, "--report", "file/r.html")
    assert "is a folder" in error(*command, "--report", "folder.md", "--force")
    assert "is a pipe" in error(*command, "--report", "pipe.md", "--force")
    assert Path("old.html").read_text() == "mine"


def test_force_replaces_a_report_but_a_failure_does_not():
    write("r.md", "mine")
    error("split", FLOWERS, "--test", 9, "--group", "absent", "-o", "out", "--report", "r.md", "--force")
    error("split", FLOWERS, "--test", 9, "--group", "absent", "-o", "out", "--report", "out/new/r.md")
    assert Path("r.md").read_text() == "mine"
    cleave(*SPLIT, "-o", "out", "--report", "r.md", "--force")
    assert Path("r.md").read_text().startswith("# cleave split report")
    cleave("audit", "out", "--report", "r.md", "--force")
    assert Path("r.md").read_text().startswith("# cleave audit report")


def test_it_replaces_no_input_part_or_manifest():
    data = write("in/data.csv", FLOWERS.read_bytes())
    os.link(data, "link.md")
    write("held.md", "plot\nplot-01\n")
    split = ["split", "in", "--test", 9, "-o", "out", "--force"]
    assert "is an input" in error(*split, "--report", "link.md")
    assert "same file" in error(*split, "--holdout", "held.md", "--on", "plot", "--report", "./held.md", status=2)
    assert "same file" in error(*split, "--manifest", "m.md", "--report", "m.md", status=2)
    cleave(*split)
    os.link("out/test.csv", "part.md")
    before = files_in(".")
    for parts in (["out"], ["out/train.csv", "out/test.csv"], ["out/tr*.csv", "out/te*.csv"]):
        assert "is an input" in error("audit", *parts, "--report", "part.md", "--force")
    assert files_in(".") == before
    write("table.md", FLOWERS.read_bytes())
    cleave("split", "table.md", "--format", "csv", "--test", 9, "-o", "odd")
    assert "is an input" in error("audit", "odd", "--report", "odd/test.md", "--force")
    again = ["split", "table.md", "--format", "csv", "--test", 9, "-o", "new", "--report", "new/test.md", "--force"]
    cleave(*again, status=1)
    assert Path("new/test.md").read_bytes() == Path("odd/test.md").read_bytes()


@pytest.mark.parametrize("words", [["--dry-run"], ["--only", "test", "-o", "out"], ["--only", "test", "-o", "-"]])
def test_without_parts_to_compare_it_claims_no_check(words):
    cleave(*SPLIT, *words, "--report", "r.html")
    page = Page("r.html")
    assert "The parts were not checked" in page.text[""] and words[0] in page.text["Not checked"]
    assert "Checks" not in page.text and len(page.bars["Labels"]) == 2


@pytest.mark.parametrize(
    "words",
    [
        "split --folds 7 --pairs --group plot --stratify species",
        "split --folds 2 --pairs --time picked --gap 2d",
        "split --test 0.2 --tag part --stratify species",
        "split --sizes 150,0 --allow-empty --stratify plot",
        "split --test 9 --holdout held.csv --on plot",
        "partition --by species",
        "partition --parts 40",
    ],
)
@pytest.mark.parametrize("nodes", [[], ["--local-nodes", 2]], ids=["here", "cluster"])
def test_frames_get_the_report_of_files(words, nodes):
    write("held.csv", "plot\nplot-01\n")
    verb, options = words.split(" ", 1)
    cleave(verb, FLOWERS, *options.split(), "-o", "out", "--report", "files.html", *nodes)
    shell(f"load t {FLOWERS}; {verb} t {options} --report frames.html", *nodes)
    files, frames = Page("files.html"), Page("frames.html")
    assert files.bars == frames.bars and files.text["Not checked"].split() == frames.text["Not checked"].split()
    assert files.text["Checks"].replace("✓no file differs from the manifest\n\n", "") == frames.text["Checks"]
    assert f"cleave {verb} t --" in frames.text["Command"]


def test_it_keeps_the_warnings_and_says_what_it_leaves_out():
    write_table("many.csv", label=[row % 9 for row in range(900)])
    cleave("split", "many.csv", "--folds", 40, "--stratify", "label", "-o", "out", "--report", "r.html")
    page = Page("r.html")
    assert len(page.bars["Sizes"]) == 30 and "40 parts in all" in page.text["Sizes"]
    assert page.rows["Labels"][0][-1] == "2 more" and "the first 30 of 41 files" in page.text["Files"]
    said = cleave("split", "many.csv", "--ratios", "0.5,0.49", "-o", "thin", "--report", "thin.html").stderr
    assert said.removeprefix("warning: ").strip() in Page("thin.html").text["Command"]


def test_verify_reports_what_it_proved_or_found():
    data = write("data.csv", FLOWERS.read_bytes())
    cleave("split", data, "--test", 30, "--stratify", "species", "-o", "out")
    cleave("verify", "out", data, "--report", "r.html")
    page = Page("r.html")
    assert "cleave verify out data.csv" in page.text["Command"] and "No finding; 4 checks passed" in page.text[""]
    assert "✓no input differs from the manifest" in page.text["Checks"] and len(page.bars["Labels"]) == 2
    os.link(data, "link.md")
    assert "is an input" in error("verify", "out", data, "--report", "link.md", "--force")
    write(data, FLOWERS.read_text().replace("plot-01", "plot-99"))
    cleave("verify", "out", data, "--report", "r.html", "--force", status=3)
    assert "✗1 input differs from the manifest" in Page("r.html").text["Checks"]


def test_a_dedupe_shows_examples_of_its_duplicates_and_no_finding():
    texts = ["the quick brown fox jumps over the dog", "something else", "The quick brown fox jumps over the dogs"]
    write_table("texts.csv", text=texts, key=[1, 2, 2])
    assert "warning" not in cleave("dedupe", "texts.csv", "--similar", "text", "-o", "a", "--report", "a.html").stderr
    page = Page("a.html")
    assert "3 rows in 2 parts. No finding and 1 remark" in page.text[""]
    assert texts[0] in page.text["Checks"] and texts[2] in page.text["Checks"]
    assert "--against" in page.text["Not checked"] and "--group" not in page.text["Not checked"]
    cleave("dedupe", "texts.csv", "--on", "key", "-o", "b", "--report", "b.html")
    assert "'2' in kept, removed" in Page("b.html").text["Checks"] and "--similar" in Page("b.html").text["Not checked"]
    write("exam.csv", "text\nsomething else\n")
    cleave("dedupe", "texts.csv", "--against", "exam.csv", "--on", "text", "-o", "c", "--report", "c.html")
    assert "duplicates within the table" in Page("c.html").text["Not checked"]
