"""A folder as a table with one row for each file, and parts that are folders."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import CLEAVE, cleave, error, files_in, read_csv, result, shell, wait_until, write

HALVES = ["--files", "--ratios", "1:1"]


def make(folder, *paths):
    for path in paths:
        write(Path(folder) / path, os.fsencode(f"bytes of {path}"))
    return Path(folder)


def photos(count=30, folder="photos"):
    return make(folder, *(f"{('cat', 'dog', 'owl')[i % 3]}/p{i // 4}_{i}.jpg" for i in range(count)))


def parts_of(out):
    manifest = json.loads((Path(out) / "_manifest.json").read_text())
    return {part["name"]: files_in(Path(out) / part["file"]) for part in manifest["parts"]}


def rows(*words):
    table = result("head", *words, "--files", "-n", 10**6)
    return [dict(zip(table["columns"], cells)) for cells in table["rows"]]


def paths(*words):
    return [row["path"] for row in rows(*words)]


def remarks(*words):
    return cleave("head", *words, "--files").stderr


def test_columns_and_order():
    make("d", "b/x.tar.gz", "a.b/plain", "a/_DSC1.JPG", "top.png")
    assert rows("d") == [
        {"path": "a.b/plain", "folder": "a.b", "name": "plain", "stem": "plain", "ext": "", "bytes": 18},
        {"path": "a/_DSC1.JPG", "folder": "a", "name": "_DSC1.JPG", "stem": "_DSC1", "ext": "JPG", "bytes": 20},
        {"path": "b/x.tar.gz", "folder": "b", "name": "x.tar.gz", "stem": "x.tar", "ext": "gz", "bytes": 19},
        {"path": "top.png", "folder": "", "name": "top.png", "stem": "top", "ext": "png", "bytes": 16},
    ]


def test_paths_start_at_the_folder_that_holds_all_arguments():
    make("d", "a/1.jpg", "a/2.png", "b/_3.jpg", "c/4.jpg")
    assert paths("d/") == paths("./d/../d") == paths(Path("d").absolute())
    assert paths("d/a", "d/b", "d/a/1.jpg") == ["a/1.jpg", "a/2.png", "b/_3.jpg"]
    assert paths("d/**/*.jpg") == ["a/1.jpg", "b/_3.jpg", "c/4.jpg"]
    assert paths("d/a", "d/b", "--per-folder") == ["1.jpg", "2.png", "_3.jpg"]


def test_litter_is_passed_over_with_a_note():
    make("d", "a/1.jpg", "a/.DS_Store", "a/Thumbs.db", "__MACOSX/a/1.jpg", ".git/config", "README.md", "a/README.md")
    assert paths("d") == ["a/1.jpg", "a/README.md"]
    assert "note: passed over 5 hidden files or pieces of litter, such as d/.git" in remarks("d")


@pytest.mark.parametrize("start", [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0", b"fLaC\0\0\0\x22", b"RIFF0000WAVEfmt "])
def test_a_folder_of_media_asks_for_the_option(start):
    write("d/a/1.bin", start + bytes(40))
    assert "add --files" in error("split", "d", "--test", "0.5", "-o", "out")


METHODS = ["", "--stratify folder", "--group patient", "--hash path", "--in-order", "--time number", "--group content"]


@pytest.mark.parametrize("method", METHODS)
def test_files_fall_as_the_rows_of_their_list_do(method):
    rng = random.Random(method)
    for i in range(rng.randrange(60, 120)):
        write(f"d/{rng.choice('abc')}/p{rng.randrange(20)}_{i}.bin", rng.randbytes(1) * rng.choice([0, 3, 3, 300_000]))
    source = files_in("d")
    fields = ["--files", "--fields", r"(?<patient>p\d+)_(?P<number>\d+)"]
    recipe = ["--ratios", "6:2:2", "--seed", 3, *method.split()]
    cleave("split", "d", *fields, *recipe, "-o", "out", "--chunk-size", rng.choice([1, 10**6]))
    listed = ["row,path,folder,patient,number,content"]
    for row, path in enumerate(sorted(source)):
        patient, number = Path(path).stem.split("_")
        listed.append(f"{row},{path},{path[0]},{patient},{number},x{source[path][:1].hex()}{len(source[path])}")
    cleave("split", write("list.csv", "\n".join(listed)), *recipe, "-o", "model")
    cleave("split", "d", *fields, *recipe, "--to", "csv", "-o", "lists", "--threads", 1)
    for name, files in parts_of("out").items():
        expected = [cells[1] for cells in read_csv(f"model/{name}.csv")[1:]]
        assert files == {path: source[path] for path in expected}
        assert [cells[0] for cells in read_csv(f"lists/{name}.csv")[1:]] == expected
    assert read_csv("lists/train.csv")[0] == ["path", "folder", "name", "stem", "ext", "bytes", "patient", "number"]
    assert files_in("d") == source
    assert Path("out/_manifest.json").stat().st_size < 3000
    cleave("verify", "out", "d")
    cleave("verify", "lists", "d")


def test_the_checksum_of_a_part_is_as_documented():
    xxhash = pytest.importorskip("xxhash")
    part = result("split", photos(), *HALVES, "-o", "out")["parts"][0]
    files = files_in("out/train")
    lines = [f"{path}\0{xxhash.xxh3_64_hexdigest(content)}" for path, content in files.items()]
    assert part["checksum"] == f"xxh3:{sum(map(xxhash.xxh3_64_intdigest, lines)) % 2**64:016x}"
    assert (part["file"], part["bytes"]) == ("train/", sum(map(len, files.values())))


def test_content_is_read_only_if_it_is_used():
    with open(make("d", "a.bin", "b.bin") / "huge.bin", "wb") as sparse:
        sparse.truncate(2**40)
    assert result("split", "d", *HALVES, "--to", "csv", "-o", "lists")["rows"] == 3
    assert result("split", "d", *HALVES, "--link", "hard", "-o", "links")["rows"] == 3
    assert result("split", "d", *HALVES, "--group", "content", "--where", "bytes < 99", "-o", "out")["rows"] == 2
    assert "d/huge.bin has 1" in error("convert", "d", "--files", "--columns", "content", "-o", "all.jsonl")
    shutil.rmtree("links")
    os.remove("d/huge.bin")


def test_content_goes_into_a_table_by_name():
    parquet = pytest.importorskip("pyarrow.parquet")
    source = files_in(photos())
    cleave("split", "photos", *HALVES, "--columns", "path,content", "--to", "parquet", "-o", "out")
    table = parquet.read_table("out").to_pydict()
    assert dict(zip(table["path"], table["content"])) == source
    cleave("verify", "out", "photos")


def test_fields():
    make("d", "p1_2021.dcm", "p2_2022_left.dcm", "notes.txt")
    fields = ["--fields", r"(?<patient>p\d+)_(?<year>\d+)(_(?<side>[a-z]+))?"]
    assert "--fields does not match 'notes.txt'" in error("head", "d", "--files", *fields)
    assert "'notes.txt'" in error("split", "d", *HALVES, *fields, "--where", "bytes > 0", "-o", "out")
    found = rows("d", *fields, "--where", "ext = 'dcm'", "--columns", "patient,year,side")
    assert found == [{"patient": "p1", "year": 2021, "side": None}, {"patient": "p2", "year": 2022, "side": "left"}]
    for pattern, words in [
        ("(p", "RE2"),
        ("(p)", "named group"),
        ("(?<name>p)", "already a column"),
        (r"(?<a>.)\1", "RE2"),
    ]:
        assert words in error("head", "d", "--files", "--fields", pattern, status=2)


def test_a_pattern_that_would_backtrack_for_ever():
    make("d", "a" * 200 + "!")
    assert "does not match" in error("head", "d", "--files", "--fields", "^(?<x>(a+)+)$")


LAYOUTS = {
    "side by side": [["a.jpg", "a.txt"], ["b.jpg", "b.txt"]],
    "yolo": [["images/train/a.jpg", "labels/train/a.txt"], ["images/val/a.jpg", "labels/val/a.txt"]],
    "masks": [["scans/a.png", "masks/a.png"], ["scans/b.png", "masks/b.png"]],
    "voc": [["JPEGImages/a.jpg", "SegmentationClass/a.png", "Annotations/a.xml"]],
    "prefixed": [["train_images/a.png", "train_masks/a.png"]],
    "unknown sisters": [["speech/a.wav", "said/a.lab"]],
    "nnU-Net": [["imagesTr/c1.nii.gz", "labelsTr/c1.nii.gz"]],
    "sidecars": [["1.jpg", "1.jpg.json"], ["2.v1.jpg"], ["2.v2.jpg"]],
    "classes with gaps": [
        ["images/cat/1.jpg", "labels/cat/1.txt"],
        ["images/cat/2.jpg"],
        ["images/dog/3.jpg"],
        ["labels/dog/2.txt"],
    ],
    "classes with a stray": [["cat/1.jpg"], ["dog/1.pdf"], ["dog/2.jpg"]],
    "classes": [["cat/1.jpg"], ["dog/1.png"]],
    "classes with labels": [["cat/1.jpg", "cat/1.txt"], ["dog/1.jpg", "dog/1.txt"]],
    "classes in sisters": [["images/cat/1.png", "masks/cat/1.png"], ["images/dog/1.png", "masks/dog/1.png"]],
    "classes named mask": [["mask/1.jpg"], ["no_mask/1.jpg"]],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_of_one_stem(layout):
    make("d", *(path for row in LAYOUTS[layout] for path in row))
    found = [[row["path"], *filter(None, row["partners"].split("|"))] for row in rows("d", "--together", "stem")]
    assert found == LAYOUTS[layout]
    is_repeated = layout.startswith(("classes", "yolo"))
    assert ("repeated among folders" in remarks("d", "--together", "stem")) == is_repeated


def test_partners_go_to_one_part():
    make("d", *(f"images/{i}.jpg" for i in range(23)), *(f"labels/{i}.txt" for i in range(20)))
    done = cleave("split", "d", *HALVES, "--together", "stem", "-o", "out")
    assert "3 rows without a partner, such as images/20.jpg" in done.stderr
    train, test = ({Path(path).stem for path in files} for files in parts_of("out").values())
    assert not train & test and {len(train), len(test)} == {11, 12}
    assert files_in("out/train") | files_in("out/test") == files_in("d")
    cleave("verify", "out", "d")


KEYS = {
    "path": str,
    "name": lambda path: Path(path).name,
    "stem": lambda path: Path(path).stem,
    "dotted": lambda path: f"./{path}",
    "from elsewhere": lambda path: f"/data/photos/{path}",
    "windows": lambda path: "photos\\" + path.replace("/", "\\"),
}


@pytest.mark.parametrize("naming", KEYS)
def test_a_joined_table_gives_columns_and_shares(naming):
    source = sorted(files_in(photos(24)))
    lines = {path: f'{KEYS[naming](path)};"{"ab"[i % 2]}";0{i}.50\r\n' for i, path in enumerate(source[:-2])}
    write("meta/labels.csv", "file;label;score\r\n" + "".join(lines.values()) + "gone.jpg;a;1\r\n")
    joining = ["--join", "meta/labels.csv", "--join-on", "file"]
    done = cleave("split", "photos", *HALVES, *joining, "--stratify", "label", "-o", "out")
    assert "2 files without a row in meta/labels.csv" in done.stderr
    assert "1 row of meta/labels.csv without a file: 'gone.jpg'" in done.stderr
    for files in parts_of("out").values():
        share = files.pop("labels.csv").decode()
        assert share == "file;label;score\r\n" + "".join(lines.get(path, "") for path in sorted(files))
        assert share.count('"a"') in (5, 6)
    assert len(result("audit", "out")["splits"][0]["labels"]) == 3
    cleave("verify", "out", "photos", "--files", *joining)


def test_a_typed_table_inside_the_folder():
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    make("d", *(f"{i}.wav" for i in range(10)))
    table = pyarrow.table(
        {"id": range(10), "name": list("abcdefghij"), "tags": [[i] for i in range(10)], "x": [None, 0.5] * 5}
    )
    parquet.write_table(table, "d/metadata.parquet")
    done = cleave("split", "d", *HALVES, "--join", "d/metadata.parquet", "--join-on", "id", "-o", "out")
    assert "is called 'name_2'" in done.stderr
    for name, files in parts_of("out").items():
        own = sorted(int(Path(path).stem) for path in files if path.endswith(".wav"))
        assert len(own) == 5 and parquet.read_table(f"out/{name}/metadata.parquet").equals(table.take(own))
    cleave("verify", "out", "d")


def test_a_join_that_is_ambiguous_or_empty():
    make("d", "cat/1.jpg", "dog/1.jpg", "dog/2.jpg")
    for keys, words in [
        ("1.jpg", "fits both d/cat/1.jpg and d/dog/1.jpg"),
        ("2.jpg,a\n2.jpg", "more than one row for d/dog/2.jpg"),
        ("other/dog/2.jpg", "no row of t.csv fits"),
    ]:
        assert words in error(
            "head", "d", "--files", "--join", write("t.csv", f"file,label\n{keys},b\n"), "--join-on", "file"
        )
    assert "--join-on must name" in error("head", "d", "--files", "--join", "t.csv", status=2)


@pytest.mark.parametrize("how", ["hard", "symbolic"])
def test_links(how):
    source = files_in(photos())
    for seed in (1, 2):
        cleave("split", "photos", *HALVES, "--link", how, "-o", "out", "--seed", seed, "--force")
    linked = [path for path in Path("out").glob("*/*/*")]
    assert len(linked) == 30 and files_in("photos") == source
    for path in linked:
        assert path.samefile(Path("photos", *path.parts[2:])) and path.is_symlink() == (how == "symbolic")
    cleave("verify", "out", "photos")


def test_odd_names():
    names = [
        "a b/-rf",
        "new\nline",
        "q\"u,o'te",
        "é/💥.jpg",
        "*?[x]",
        "back\\slash",
        "x" * 255,
        os.fsdecode(b"\xff\xfe.jpg"),
    ]
    source = files_in(make("d", *names))
    cleave("split", "d", *HALVES, "--group", "stem", "-o", "out")
    assert files_in("out/train") | files_in("out/test") == source
    cleave("verify", "out", "d")
    assert "\\xff" in cleave("audit", "d", "d", "--files", "--where", "bytes = 15", status=3).stdout.decode()
    assert "is not UTF-8" in error("split", "d", *HALVES, "--to", "csv", "-o", "lists")
    os.remove(f"d/{names[-1]}")
    cleave("convert", "d", "--files", "-o", "list.csv")
    assert [cells[0] for cells in read_csv("list.csv")[1:]] == sorted(names[:-1], key=str.encode)


def test_links_loops_and_pipes_in_the_source():
    make("top", "d/b/1.jpg", "elsewhere/2.jpg", "secret.txt")
    for link, target in {
        "a": "b",
        "b/up": "../..",
        "b/self": "self",
        "b/gone": "no",
        "c": "../elsewhere",
        "3.jpg": "b/1.jpg",
    }.items():
        os.symlink(target, f"top/d/{link}")
    os.mkfifo("top/d/pipe")
    assert paths("top/d") == ["3.jpg", "b/1.jpg", "c/2.jpg"]
    told = remarks("top/d")
    assert "2 links that loop" in told and "2 links that lead nowhere" in told and "device: top/d/pipe" in told
    cleave("split", "top/d", *HALVES, "-o", "out")
    assert not any(path.is_symlink() for path in Path("out").rglob("*"))


@pytest.mark.parametrize("closed", ["photos/dog/p0_1.jpg", "photos/dog"])
def test_what_cannot_be_read_is_named_and_nothing_is_left(closed):
    photos()
    os.chmod(closed, 0)
    # Root reads everything, unless it gives up that right.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    done = subprocess.run([*as_user, CLEAVE, "split", "photos", *HALVES, "-o", "out"], capture_output=True, text=True)
    assert done.returncode == 1 and f"cannot read {closed}" in done.stderr and not Path("out").exists()
    os.chmod(closed, 0o700)


def test_force_replaces_only_what_cleave_wrote():
    photos()
    again = ["split", "photos", *HALVES, "-o", "out", "--seed", 1]
    cleave("split", "photos", "--files", "--folds", 3, "--pairs", "-o", "out")
    assert "--force" in error(*again)
    write("out/notes.txt", "mine")
    cleave(*again, "--force")
    assert sorted(os.listdir("out")) == ["_manifest.json", "notes.txt", "test", "train"]

    write("out/train/cat/.DS_Store", "litter")
    cleave(*again[:-1], 2, "--force")
    assert files_in("out/train").pop("cat/.DS_Store") == b"litter" and len(files_in("out")) == 33

    edited = next(Path("out/test").rglob("*.jpg"))
    original = edited.read_bytes()
    for changed, content in [(edited, original.upper()), (Path("out/train/mine.jpg"), b"")]:
        write(changed, content)
        os.utime(changed, (time.time() + 1,) * 2)
        assert f"not as cleave wrote it (see {changed})" in error(*again, "--force")
        assert f"{changed.relative_to('out')} is newer" in cleave("audit", "out", status=3).stdout.decode()
        write(edited, original)
    done = cleave("split", "photos", *HALVES, "--to", "csv", "-o", "out", "--force")
    assert "kept out/train/" in done.stderr and Path("out/train/mine.jpg").exists() and not Path("out/test").exists()


def test_what_is_in_the_way():
    photos()
    make("out", "train/mine.jpg")
    assert "out/train/ is in the way" in error("split", "photos", *HALVES, "-o", "out", "--force")
    os.makedirs("linked")
    os.symlink("../out/train", "linked/test")
    assert "it is a link" in error("split", "photos", *HALVES, "-o", "linked", "--force")
    os.makedirs("empty/train")
    cleave("split", "photos", *HALVES, "-o", "empty")
    assert "holds an input" in error("split", "empty/train/cat", *HALVES, "--names", "a,b", "-o", "empty", "--force")


@pytest.mark.parametrize("old", [[], ["--link", "symbolic"]])
@pytest.mark.parametrize("new", [[], ["--link", "symbolic"], ["--names", "a,b"], ["--to", "csv"]])
def test_force_spares_what_the_input_links_to(old, new):
    cleave("split", photos(), *HALVES, *old, "-o", "out")
    before = files_in("out")
    cleave("split", "out/train", *HALVES, "--link", "symbolic", "-o", "links")
    cleave("split", "links/train", *HALVES, "--link", "symbolic", "-o", "twice")
    os.mkdir("folders")
    os.symlink("../out/train/cat", "folders/cat")
    for source in ["links/train", "twice/train", "twice/train/*/*", "folders", "out/train/*/*"]:
        assert "holds an input" in error("split", source, *HALVES, *new, "-o", "out", "--force")
    assert files_in("out") == before


def test_a_manifest_cannot_steer_a_removal():
    manifest = result("split", photos(), *HALVES, "-o", "other")
    for name in ["../other/train/", f"{Path.cwd()}/other/train/", "link/", "via/train/"]:
        shutil.rmtree("out", ignore_errors=True)
        manifest["parts"][0]["file"] = name
        write("out/_manifest.json", json.dumps(manifest))
        os.symlink("../other/train", "out/link")
        os.symlink("../other", "out/via")
        cleave("split", "photos", *HALVES, "-o", "out", "--force")
        assert len(files_in("other/train")) == 15


def test_an_output_inside_the_input():
    source = files_in(photos())
    for _ in range(2):
        assert result("split", "photos", *HALVES, "-o", "photos/splits", "--force")["rows"] == 30
    assert files_in("photos/splits/train") | files_in("photos/splits/test") == source
    assert "among the input's files" in error("split", "photos", *HALVES, "-o", "photos")
    assert "among the input's files" in error("sample", "photos", "--files", "-n", 3, "-o", "photos/few")


def test_a_killed_run_leaves_no_part_and_the_next_clears_up():
    with open(photos() / "huge.bin", "wb") as sparse:
        sparse.truncate(2**33)
    running = subprocess.Popen([CLEAVE, "split", "photos", *HALVES, "-o", "out"], stderr=subprocess.DEVNULL)
    wait_until(lambda: any(Path("out").glob(".cleave-*/*/huge.bin")))
    running.send_signal(signal.SIGKILL)
    running.wait()
    assert not any(Path("out").glob("t*"))
    os.remove("photos/huge.bin")
    cleave("split", "photos", *HALVES, "-o", "out", "--sync")
    assert sorted(os.listdir("out")) == ["_manifest.json", "test", "train"]


@pytest.mark.parametrize(
    "words", ["--tag fold", "--columns path", "--rows-per-file 5", "--stratify folder --balance folder=up"]
)
def test_what_only_lists_can_hold(words):
    make(photos(), *(f"cat/more{i}.jpg" for i in range(10)))
    assert "--to FORMAT" in error("split", "photos", *HALVES, *words.split(), "-o", "out", status=2)
    cleave("split", "photos", *HALVES, *words.split(), "-o", "out", "--to", "csv")


def test_a_class_that_a_part_lacks_is_warned_of():
    make(photos(), "rare/1.jpg")
    assert "lacks 1 of the 4 folders, such as 'rare'" in cleave("split", "photos", *HALVES, "-o", "out").stderr
    assert "lacks" not in cleave("split", "photos", *HALVES, "--group", "folder", "-o", "groups").stderr


def test_the_audit_finds_one_content_under_two_names():
    make("data/train", "cat/1.jpg", "cat/2.jpg", "dog/p7_1.jpg")
    write("data/test/cat/1.jpg", "other bytes under the same name")
    assert result("audit", "data/train", "data/test", "--files")["findings"] == []
    shutil.copy("data/train/cat/2.jpg", "data/test/cat/copy.png")
    for operands in (["data/train", "data/test"], ["data"]):
        [finding] = result("audit", *operands, "--files", status=3)["findings"]
        assert (finding["kind"], finding["count"]) == ("shared_rows", 1)
        assert finding["examples"][0]["paths"] == ["cat/2.jpg", "cat/copy.png"]
    findings = result("audit", "data", "--files", "--group", "stem", status=3)["findings"]
    assert [finding["kind"] for finding in findings] == ["shared_rows", "shared_groups"]


def test_dedupe():
    photos(6)
    shutil.copy("photos/cat/p0_0.jpg", "photos/owl/copy.jpg")
    cleave("dedupe", "photos", "--files", "-o", "out")
    assert list(files_in("out/removed")) == ["owl/copy.jpg"] and len(files_in("out/kept")) == 6
    cleave("verify", "out", "photos")
    write("benchmark/x.jpg", Path("photos/dog/p0_1.jpg").read_bytes())
    cleave("dedupe", "photos", "--files", "--against", "benchmark", "-o", "clean")
    assert list(files_in("clean/removed")) == ["dog/p0_1.jpg"]
    listed = ["dedupe", "photos", "--files", "--against", write("bad.csv", "path\nowl/copy.jpg\n"), "-o", "listed"]
    assert "--on path" in error(*listed, status=2)
    cleave(*listed, "--on", "path")
    assert list(files_in("listed/removed")) == ["owl/copy.jpg"]


def test_files_of_text():
    passage = " ".join(map(str, range(20)))
    write("d/a.txt", f"before {passage}")
    write("d/b.txt", "spam")
    write("other/c.txt", f"{passage} after")
    write("other/d.txt", "spam")
    as_text = ["--type", "content=text"]
    assert (
        paths("d", "--where", "content = 'spam'") == paths("d", *as_text, "--where", "content LIKE 's%'") == ["b.txt"]
    )
    deduping = ["dedupe", "d", "--against", "other", "--files", "--force", "-o", "out"]
    for words in (deduping, ["audit", "d", "other", "--files"]):
        assert "--type content=text" in error(*words, "--overlap", "content", status=2)
    findings = result("audit", "d", "other", "--files", "--overlap", "content", *as_text, status=3)["findings"]
    assert [finding["kind"] for finding in findings] == ["shared_rows", "overlapping_rows"]
    cleave(*deduping, "--overlap", "content", *as_text)
    assert list(files_in("out/removed")) == ["a.txt"]
    cleave(*deduping, "--columns", "path,content", "--to", "csv")
    assert [cells[0] for cells in read_csv("out/removed.csv")] == ["path", "b.txt"]


def test_sample_and_partition():
    source = files_in(photos())
    drawing = ["sample", "photos", "--files", "-n", 6, "--stratify", "folder"]
    listed = [line.split(",")[0] for line in cleave(*drawing).stdout.decode().splitlines()[1:]]
    cleave(*drawing, "-o", "few")
    assert len(listed) == 6 and files_in("few") == {path: source[path] for path in listed}
    assert "few/ is in the way" in error(*drawing, "-o", "few/", "--force")
    cleave("partition", "photos", "--files", "--by", "folder", "-o", "out")
    assert {path.partition("/")[2] for path in files_in("out/folder=cat")} == set(files_in("photos/cat"))
    assert result("partition", "photos", "--files", "--parts", 200, "-o", "many")["rows"] == 30
    assert len(files_in("many")) == 31
    cleave("verify", "many", "photos")


def test_verify_sees_an_edit_that_keeps_the_size():
    cleave("split", photos(), *HALVES, "-o", "out")
    edited = Path("photos/cat/p0_0.jpg")
    edited.write_bytes(edited.read_bytes().upper())
    assert [finding["kind"] for finding in result("verify", "out", "photos", status=3)["findings"]] == ["other_rows"]
    make("photos", "cat/new.jpg")
    assert result("verify", "out", "photos", status=3)["findings"][0]["kind"] == "altered_inputs"


@pytest.mark.parametrize("words", ["", "--group patient", "--group content", "--to csv"])
def test_an_extension_moves_no_file(words):
    recipe = [*HALVES, "--fields", r"(?<patient>p\d+)_", *words.split()]
    cleave("split", photos(40), *recipe, "-o", "old")
    cleave("split", "photos", "--like", "old", "-o", "same", *(["--to", "csv"] * ("csv" in words)))
    assert files_in("same") == files_in("old")
    photos(80)
    write("photos/cat/p0_0.jpg", "edited")
    manifest = result("split", "photos", "--extend", "old", "-o", "new")
    assert manifest["extended"] == {"kept": 40, "added": 40, "dropped": 0}
    for name, files in parts_of("new").items():
        old = [cells[0] for cells in read_csv(f"old/{name}.csv")[1:]] if "csv" in words else files_in(f"old/{name}")
        assert len(old) == 20 and set(old) < set(files)
    cleave("verify", "new", "photos")
    assert result("split", "photos", "--extend", "new", "-o", "new", "--force")["extended"]["kept"] == 80


@pytest.mark.parametrize("to", [[], ["--to", "csv"]])
def test_an_extension_moves_no_file_whose_partner_comes_or_goes(to):
    make("d", *(f"masks/{i}.png" for i in range(20)), *(f"images/{i}.jpg" for i in range(10)))
    cleave("split", "d", *HALVES, "--together", "stem", *to, "-o", "old")
    make("d", *(f"images/{i}.jpg" for i in range(10, 24)))
    os.remove("d/images/0.jpg")
    assert result("split", "d", "--extend", "old", "-o", "new")["extended"] == {"kept": 20, "added": 4, "dropped": 0}
    for name, files in parts_of("new").items():
        old = [cells[0] for cells in read_csv(f"old/{name}.csv")[1:]] if to else files_in(f"old/{name}")
        assert len(files) > 10 and {Path(path).stem for path in old} <= {Path(path).stem for path in files}
    cleave("verify", "new", "d", "--extend", "old")


def test_an_extension_cannot_pair_files_of_two_parts():
    make("d", "cat/1.jpg", "cat/1.txt", "dog/1.jpg", "dog/1.txt")
    cleave("split", "d", *HALVES, "--together", "stem", "-o", "old")
    os.remove("d/cat/1.txt")
    os.remove("d/dog/1.jpg")
    assert "another old part" in error("split", "d", "--extend", "old", "-o", "new")


def test_what_lies_among_the_files_and_is_no_sample_is_warned_of():
    write(photos() / "metadata.csv", "file_name,label\n")
    told = cleave("split", "photos", *HALVES, "-o", "out", "-q", "--report", "photos/cat/r.html").stderr
    assert "warning: photos/metadata.csv is a row" in told and "warning: photos/cat/r.html lies among" in told


def test_in_the_shell_and_on_a_cluster():
    photos()
    write(
        "labels.csv",
        "name,label\n" + "".join(f"{path.name},{i % 2}\n" for i, path in enumerate(Path("photos").glob("*/*"))),
    )
    command = "split photos --files --join labels.csv --join-on name --test 0.3 --stratify label --group content -o"
    cleave(*command.split(), "alone")
    script = f"{command} spread; {command} client --upload; verify spread photos; load t photos --files"
    assert shell(script, "--local-nodes", 2)[-1]["rows"] == 30
    assert parts_of("spread") == parts_of("client") == parts_of("alone")


def test_from_python():
    library = pytest.importorskip("cleave")
    photos()
    library.split_files("photos", "out", "1:1", files=True, fields=r"(?P<p>p\d+)_", group="p", link="symbolic")
    assert files_in("out/train") | files_in("out/test") == files_in("photos")
    assert library.audit("out")["findings"] == []


def test_hugging_face_loads_the_parts_with_their_shares(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    datasets, image = pytest.importorskip("datasets"), pytest.importorskip("PIL.Image")
    os.makedirs("d/all")
    for i in range(10):
        image.new("L", (i + 1, 1)).save(f"d/all/{i}.png")
    write("d/metadata.csv", "file_name,width\n" + "".join(f"all/{i}.png,{i + 1}\n" for i in range(10)))
    cleave("split", "d", "--files", "--join", "d/metadata.csv", "--join-on", "file_name", "--test", 0.3, "-o", "out")
    loaded = datasets.load_dataset("imagefolder", data_dir="out", cache_dir="cache")
    assert {name: len(part) for name, part in loaded.items()} == {"train": 7, "test": 3}
    assert all(row["image"].width == row["width"] for part in loaded.values() for row in part)


def test_files_in_a_store(s3):
    source = files_in(photos())
    url = s3.put_folder("set/photos", "photos")
    s3.put("set/photos/cat/", b"")
    cleave("split", url, *HALVES, "--group", "content", "-o", "out")
    cleave("split", "photos", *HALVES, "--group", "content", "-o", "local")
    assert parts_of("out") == parts_of("local")
    assert paths(f"{url}/cat", f"{url}/d*") == sorted(path for path in source if not path.startswith("owl"))
    assert "only to a disk" in error("split", "photos", *HALVES, "-o", s3.url("out"), status=2)
    assert s3.keys("out") == []
