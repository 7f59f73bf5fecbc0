import json
import random
import shutil
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, result, shell, write

STORED = Path(__file__).with_name("stored")
LINES = FLOWERS.read_text().splitlines(keepends=True)


def findings(*words):
    """For each kind, the parts or else the files of its examples."""
    report = result("verify", *words, status=3)
    return {
        finding["kind"]: [each.get("part", each.get("file")) for each in finding["examples"]]
        for finding in report["findings"]
    }


def passes(*words, **options):
    return [check["kind"] for check in result("verify", *words, **options)["checked"]]


def forge(folder):
    """Makes the manifest agree with the files, as someone might who had mended a part."""
    xxhash = pytest.importorskip("xxhash")
    manifest = json.loads(Path(folder, "_manifest.json").read_text())
    for part in manifest["parts"]:
        data = Path(folder, part["file"]).read_bytes()
        part.update(bytes=len(data), checksum="xxh3:" + xxhash.xxh3_64_hexdigest(data))
    write(f"{folder}/_manifest.json", json.dumps(manifest))


@pytest.mark.parametrize(
    "command",
    [
        "split --ratios 70,15,15 --seed 5 --shuffle",
        "split --test 0.2 --stratify species --to jsonl.gz --rows-per-file 50",
        "split --test 0.2 --group plot --columns height,species --to tsv",
        "split --folds 3 --pairs --linked plot,id --repeats 2 --holdout held.csv --on plot",
        "split --folds 2 --pairs --time picked --gap 2d",
        "split --test 0.2 --time picked --per plot --tag part",
        "split --test 0.2 --hash id --only test --per-file",
        "split --sizes rest,0 --allow-empty --in-order",
        "split --test 0.2 --no-header --skip 1 --columns c3,c2,c1 --tag part",
        "split --test 0.2 --to parquet --type petal_length=decimal",
        "split --test 0.2 --labels species --label-sep , --group plot",
        "split --test 0.2 --time picked --group id",
        "split --test 0.2 --similar plot=0.9 --allow-empty",
        "split --test 0.2 --balance species=up --where id>9 --shuffle",
        "dedupe --on plot,species --normalize",
        "dedupe --against held.csv --on plot",
        "partition --by species --to parquet",
        "partition --by species,plot",
        "partition --range height --parts 3 --to arrow",
    ],
)
def test_a_true_result_passes_and_another_seed_or_row_does_not(command):
    if "parquet" in command or "arrow" in command:
        pytest.importorskip("pyarrow")
    write("held.csv", "plot-01\n")
    verb, *options = command.split()
    cleave(verb, FLOWERS, *options, "-o", "out")
    before = files_in(".")
    assert passes("out", FLOWERS) == ["altered_inputs", "other_rows"]
    assert passes("out", FLOWERS, "--local-nodes", 2, "--chunk-size", 900) == ["altered_inputs", "other_rows"]
    assert files_in(".") == before
    write("other.csv", "".join(LINES).replace("plot-1", "plot-7").replace("dawnbell", "duskbell"))
    assert findings("out", "other.csv").keys() == {"altered_inputs", "other_rows"}


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_parts_that_were_changed_are_named(seed):
    rng = random.Random(seed)
    cleave("split", FLOWERS, "--folds", 4, "--seed", seed, "-o", "out")
    a, b = sorted(rng.sample(range(4), 2))
    first, second = (Path(f"out/fold-{fold}.csv").read_text().splitlines(keepends=True) for fold in (a, b))
    i, j = rng.randrange(1, 30), rng.randrange(1, 30)
    changed = [f"fold-{a}", f"fold-{b}"]
    if seed % 4 == 0:
        first[i], second[j] = second[j], first[i]
    elif seed % 4 == 1:
        second.append(first.pop(i))
    elif seed % 4 == 2:
        first[i] = first[i + 1]
        changed.pop()
    else:
        # Two rows trade their ids, so every column keeps its values.
        (x, rest_x), (y, rest_y) = first[i].split(",", 1), first[i + 1].split(",", 1)
        first[i : i + 2] = [f"{y},{rest_x}", f"{x},{rest_y}"]
        changed.pop()
    write(f"out/fold-{a}.csv", "".join(first))
    write(f"out/fold-{b}.csv", "".join(second))
    assert findings("out", FLOWERS) == {"altered_files": [f"{name}.csv" for name in changed], "other_rows": changed}
    forge("out")
    assert findings("out", FLOWERS) == {"other_rows": changed}


def test_a_manifest_that_tells_another_seed():
    manifest = result("split", FLOWERS, "--test", 30, "-o", "out")
    write("out/_manifest.json", json.dumps(manifest | {"seed": 1}))
    assert findings("out", FLOWERS) == {"other_rows": ["train", "test"]}


def test_inputs_are_known_by_their_bytes_and_not_their_names():
    a, b = write("in/a.csv", "".join(LINES[:80])), write("in/b.csv", "".join(LINES[:1] + LINES[80:]))
    cleave("split", "in", "--test", 30, "-o", "out")
    assert passes("out", shutil.copy(a, "x.csv"), "-", input=b.read_bytes()) == ["altered_inputs", "other_rows"]
    assert findings("out", b, a) == {"altered_inputs": ["b.csv", "a.csv"], "other_rows": ["train", "test"]}
    assert findings("out", a)["altered_inputs"] == ["b.csv"]
    assert findings("out", FLOWERS) == {"altered_inputs": ["flowers.csv", "a.csv", "b.csv"]}
    write(b, b.read_text().replace("\n", "\r\n"))
    assert findings("out", "in") == {"altered_inputs": ["b.csv"]}


def test_what_cannot_be_split_or_read_any_more_is_still_a_finding():
    cleave("split", FLOWERS, "--test", 30, "--group", "plot", "-o", "out")
    for text in ["".join(LINES).replace("plot,", "spot,"), "".join(LINES) + "1,2\n", "".join(LINES[:9])]:
        report = result("verify", "out", write("t.csv", text), status=3)
        assert [finding["kind"] for finding in report["findings"]] == ["altered_inputs"]
        assert [check["kind"] for check in report["unchecked"]] == ["other_rows"]
    write("out/test.csv", 'a,b\n"')
    assert findings("out", FLOWERS) == {"altered_files": ["test.csv"]}
    Path("out/test.csv").unlink()
    assert findings("out", FLOWERS) == {"missing_files": ["test.csv"]}
    assert b"not checked that no part holds other rows" in cleave("verify", "out", FLOWERS, status=3).stdout


def test_a_stored_manifest_has_its_rows_checked():
    report = result("verify", STORED / "manifest-1", write("flowers.csv", "".join(LINES[:25])))
    assert report["checked"] == [{"kind": "other_rows"}]
    assert report["unchecked"] == [{"kind": "altered_inputs", "reason": "the manifest has no checksums of inputs"}]
    write("flowers.csv", "".join(LINES[:25]).replace("2025", "2026", 1))
    assert list(findings(STORED / "manifest-1", "flowers.csv")) == ["other_rows"]
    assert "altered_inputs" in findings(STORED / "manifest-1", FLOWERS)


def test_frames_and_clusters(cluster):
    reports = shell(f"load t {FLOWERS}; split t --test 30 --group plot -o out; verify out t; verify out {FLOWERS}")[2:]
    assert [report["checked"] for report in reports] == [[{"kind": "other_rows"}]] * 2
    cluster.start(2)
    cleave("split", FLOWERS, "--test", 30, "-o", "far", *cluster.option)
    for transfer in [[], ["--upload"]]:
        assert passes("far", FLOWERS, *cluster.option, *transfer) == ["altered_inputs", "other_rows"]


def test_wrong_usage():
    assert "verify takes DIR INPUT..." in error("verify", "out", status=2)
    assert "there is no manifest" in error("verify", FLOWERS, "out")
    cleave("split", FLOWERS, "--test", 30, "-o", "out", "--manifest", "m.json")
    assert passes("out", FLOWERS, "--manifest", "m.json") == ["altered_inputs", "other_rows"]
    assert "nothing.csv" in error("verify", "out", "nothing.csv", "--manifest", "m.json")
