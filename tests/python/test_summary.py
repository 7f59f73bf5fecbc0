"""How parts and audits show themselves, and the keyword `report`."""

import copy
import json
import pickle
from pathlib import Path

import pytest

import harness
from harness import FLOWERS

cleave = pytest.importorskip("cleave")
pd = pytest.importorskip("pandas")


@pytest.fixture
def flowers():
    return pd.read_csv(FLOWERS, parse_dates=["picked"])


def test_parts_show_the_summary_and_stay_a_tuple(flowers):
    parts = cleave.split(flowers, test=0.2, stratify="species")
    assert repr(parts).splitlines() == [
        "part   rows  share  dawnbell  marsh star  nightcup",
        "train   120  80.0%     40.0%       33.3%     26.7%",
        "test     30  20.0%     40.0%       33.3%     26.7%",
    ]
    html = parts._repr_html_()
    assert "marsh star" in html and "<svg" in html and "<body" not in html and "body{" not in html
    assert isinstance(parts, tuple) and type(parts[:1]) is tuple
    parts.manifest.clear()
    assert repr(pickle.loads(pickle.dumps(parts))) == repr(copy.copy(parts)) == str(parts)
    assert repr(cleave.Parts([1, 2], ["a", "b"], {})) == "(1, 2)"


def test_an_audit_shows_what_the_command_does_and_stays_a_dict():
    cleave.split_files(FLOWERS, "out", [0.8], stratify="species")
    report = cleave.audit("out", group="plot")
    assert f"{report}\n" == harness.cleave("audit", "out", "--group", "plot", status=3).stdout.decode()
    assert report == json.loads(json.dumps(report)) == harness.result("audit", "out", "--group", "plot", status=3)
    assert "keys of plot stand in more than one part" in report._repr_html_()
    again = pickle.loads(pickle.dumps(report))
    assert again == report and repr(again) == repr(report)
    clean = cleave.audit("out")
    assert "group=COLS" in repr(clean) and "group=COLS" in clean._repr_html_()


def test_users_text_stays_text():
    table = pd.DataFrame({"<i>": ["<script>", "\x1b[31m"] * 4})
    parts = cleave.split(table, [0.5], stratify="<i>", names=["<u>", "b"])
    for shown in (parts, cleave.audit(parts, group="<i>")):
        assert "&lt;script&gt;" in shown._repr_html_() and "\x1b" not in repr(shown)
        assert not any(tag in shown._repr_html_() for tag in ("<script", "<i>", "<u>"))


def test_a_table_gets_the_report_that_its_file_gets(flowers):
    def checks(name):
        text = Path(name).read_text()
        return text[text.index("## Labels") : text.index("## Not checked")].replace(
            "- ✓ no file differs from the manifest\n", ""
        )

    keywords = {"test": 0.2, "group": "plot", "stratify": "species"}
    cleave.split_files(FLOWERS, "out", report="files.md", **keywords)
    parts = cleave.split(flowers, report=Path("table.md"), **keywords)
    assert checks("table.md") == checks("files.md") and "no key of plot" in checks("table.md")
    assert parts.manifest == cleave.split(flowers, **keywords).manifest
    with pytest.raises(cleave.Error, match="exists already; add force=True"):
        cleave.split(flowers, [0.5], report="table.md")
    cleave.audit(parts, time="picked", report="table.md", force=True)
    assert "cleave audit train test --time picked" in Path("table.md").read_text()
