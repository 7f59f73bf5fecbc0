"""Compressed input and output, and files of any format that are damaged."""

import io
import random
import subprocess
import zipfile
import zlib
from collections import Counter
from pathlib import Path

import pytest

from formats import PACK, UNPACK, need_arrow, write_arrow, zstd
from harness import CLEAVE, FLOWERS, cleave, error, files_in, loaded, result, shared, write

TEXT = FLOWERS.read_bytes()
SPLIT = ["--ratios", "0.8", "--stratify", "species", "--chunk-size", 1000]


def zip_of(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def pack(kind, data):
    return zip_of({"t.csv": data}) if kind == "zip" else PACK[kind](data)


@pytest.mark.parametrize("kind", PACK)
def test_parts_are_compressed_like_the_input(kind):
    cleave("split", FLOWERS, *SPLIT, "-o", "plain")
    members = b"".join(PACK[kind](piece) for piece in (TEXT[:1001], b"", TEXT[1001:]))
    cleave("split", write(f"t.csv.{kind}", members), *SPLIT, "-o", "out")
    cleave("split", FLOWERS, *SPLIT, "--to", f"csv.{kind}", "--threads", 3, "-o", "packed")
    cleave("split", f"t.csv.{kind}", *SPLIT, "--to", "csv", "-o", "unpacked")
    for name in ("train.csv", "test.csv"):
        expected = Path("plain", name).read_bytes()
        assert Path("unpacked", name).read_bytes() == expected
        assert [UNPACK[kind](files_in(folder)[f"{name}.{kind}"]) for folder in ("out", "packed")] == [expected] * 2


@pytest.mark.parametrize("kind", [*PACK, "zip"])
def test_the_bytes_tell_the_compression(kind):
    assert loaded(write("t.csv", pack(kind, TEXT))) == loaded(FLOWERS)
    assert result("describe", "-", input=pack(kind, TEXT))["rows"] == 150
    assert f"t.csv.{kind} is damaged, or is not compressed" in error("describe", write(f"t.csv.{kind}", TEXT))


def test_gzip_with_every_field_of_its_header_and_padding():
    packed = PACK["gz"](TEXT)
    header = packed[:3] + b"\x1e" + packed[4:10] + b"\3\0abc" + b"name.csv\0" + b"remark " * 30_000 + b"\0"
    header += (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little")
    assert loaded(write("t.csv.gz", header + packed[10:] + bytes(100))) == loaded(FLOWERS)


def test_zstd_with_a_long_window_and_a_skippable_frame():
    write("t.csv.zst", b"\x50\x2a\x4d\x18\x01\0\0\0x" + zstd(TEXT, "--long=28"))
    assert loaded("t.csv.zst") == loaded(FLOWERS)


def test_a_zip_is_a_folder():
    members = {"d/b.csv": "x,y\n3,4\n", "d/a.csv": "x,y\n1,2\n", "__MACOSX/d/._a.csv": "\0", "README.md": "#", "d/": ""}
    manifest = result("split", write("t.zip", zip_of(members)), "--ratios", "0.5", "--in-order", "-o", "out")
    assert [entry["file"] for entry in manifest["inputs"]] == ["t.zip/d/a.csv", "t.zip/d/b.csv"]
    assert Path("out/test.csv").read_text() == "x,y\n3,4\n"
    assert "save its table as CSV" in error("describe", write("t.xlsx", zip_of({"[Content_Types].xml": "<a/>"})))
    assert "zip is only read" in error("convert", FLOWERS, "-o", "u.csv.zip", status=2)


def test_a_tar_archive_is_not_taken_for_text():
    write("d/t.csv", TEXT)
    subprocess.run(["tar", "czf", "t.tar.gz", "d"], check=True)
    assert "unpack" in error("split", "t.tar.gz", "--ratios", "0.8", "-o", "out")


def test_a_real_gzip_file():
    path = shared("tables/adult.gz")
    manifest = result("split", path, "--ratios", "0.8", "--stratify", "c15", "-o", "out")
    assert [sum(rows) for rows in zip(*(part["label_rows"] for part in manifest["parts"]))] == [37155, 11687]
    lines = [UNPACK["gz"](Path("out", part["file"]).read_bytes()).splitlines() for part in manifest["parts"]]
    assert Counter(lines[0] + lines[1]) == Counter(filter(None, UNPACK["gz"](path.read_bytes()).splitlines()))
    cleave("audit", "out")


def test_a_real_zip_that_is_not_utf8():
    path = shared("tables/allyears2k_headers.zip")
    with zipfile.ZipFile(path) as archive:
        header, *records = archive.read(archive.namelist()[0]).splitlines()
    cleave("split", path, "--ratios", "0.8", "--group", "TailNum", "-o", "out")
    train, test = (Path(f"out/{name}.csv").read_bytes().splitlines() for name in ("train", "test"))
    assert train[0] == test[0] == header and Counter(train[1:] + test[1:]) == Counter(records)
    timed = result("split", path, "--cuts", "2008-01-01", "--time", "Year,Month,DayofMonth", "-o", "timed")
    assert [part["rows"] for part in timed["parts"]] == [41979, 1999]
    message = error("convert", path, "-o", "t.jsonl")
    assert "line 27988" in message and "--encoding" in message
    assert result("describe", path, "--encoding", "latin1")["rows"] == 43978


def outcomes(name, whole, trials):
    """What each of some damaged copies converts to, where it is not refused with one message that names it."""
    rng = random.Random(name)
    for trial in range(trials):
        data = bytearray(whole)
        at = rng.randrange(len(data))
        if trial % 4 == 0:
            del data[max(1, at) :]
        elif trial % 4 == 1:
            data[at : at + 8] = rng.choice([b"\0" * 8, b"\xff" * 8, rng.randbytes(8)])
        else:
            data[at] ^= 1 << rng.randrange(8)
        words = [CLEAVE, "convert", write(name, bytes(data)), "--to", "csv", "-o", "-", "--memory", "256MiB", "-q"]
        done = subprocess.run(words, capture_output=True, timeout=20)
        assert done.returncode in (0, 1), (trial, done.stderr)
        if done.returncode == 0:
            assert trial % 4 != 0, "a file that is cut off was read"
            yield done.stdout
        else:
            assert name.encode() in done.stderr and done.stderr.count(b"\n") == 1, (trial, done.stderr)


@pytest.mark.parametrize("kind", [*PACK, "zip"])
def test_damage_to_a_compressed_file_shows(kind):
    assert set(outcomes(f"t.csv.{kind}", pack(kind, TEXT), 40)) <= {TEXT}


@pytest.mark.parametrize("kind", PACK)
def test_a_later_member_that_is_damaged(kind):
    first, second = PACK[kind](TEXT), PACK[kind](TEXT[TEXT.index(b"\n") + 1 :])
    for rest in (second[:-1], second[:3], b"x" + second[1:]):
        assert f"t.csv.{kind}" in error("split", write(f"t.csv.{kind}", first + rest), *SPLIT, "-o", "out")


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow"])
def test_damage_to_a_columnar_file_is_no_crash(name):
    pa = need_arrow()
    words = pa.array(["ash", None, "elm", "oak"] * 25)
    lists = [[{"a": row}] * (row % 3) for row in range(100)]
    table = pa.table({"n": range(100), "word": words, "coded": words.dictionary_encode(), "lists": lists})
    options = {"compression": "none", "row_group_size": 60} if name == "t.parquet" else {}
    list(outcomes(name, write_arrow(name, table, **options).read_bytes(), 60))


def test_our_parquet_pages_have_checksums():
    need_arrow()
    cleave(
        "convert", write("t.csv", "x\n" + "".join(f"{row * 7919 % 10007}\n" for row in range(5000))), "-o", "t.parquet"
    )
    data = bytearray(Path("t.parquet").read_bytes())
    data[len(data) // 2] ^= 1
    assert "t.parquet" in error("describe", write("t.parquet", bytes(data)))


def large_text(kind, oddity=""):
    """About 8 MB that compress badly, with the oddity near the middle."""
    draw = random.Random(1)
    notes = [f"{draw.getrandbits(160):x}" for _ in range(150_000)]
    if kind == "csv":
        rows = [
            f'{row},"{note[:9]}\n""{note[9:]}"\r\n' + "\r\n" * (row % 40_000 == 9) for row, note in enumerate(notes)
        ]
        return "".join(["row,note\r\n", *rows[:70_000], oddity, *rows[70_000:]]).encode()
    rows = [f'{{"row":{row},"note":"{note}"}}' for row, note in enumerate(notes)]
    return ("\n".join(rows) if kind == "jsonl" else "[" + ",\n".join(rows) + "]").encode()


@pytest.mark.parametrize(
    ("kind", "oddity", "options"),
    [
        ("csv", "", ["--skip-first", 3]),
        ("csv", "", ["--skip-last", 3, "--chunk-size", "100KiB"]),
        ("csv", "1,2,3\n", ["--skip-bad-rows"]),
        pytest.param("csv", '1,"' + "a\n" * 1_500_000 + '"\n', [], id="long-record"),
        ("jsonl", "", []),
        ("json", "", []),
    ],
)
def test_rows_that_are_counted_during_unpacking_get_the_same_parts(kind, oddity, options):
    text = large_text(kind, oddity)
    notes = []
    for name, data in [(f"t.{kind}", text), (f"t.{kind}.bz2", PACK["bz2"](text))]:
        done = cleave(
            "split", write(name, data), "--ratios", 0.8, *options, "--threads", 2, "--to", kind, "-o", f"of-{name}"
        )
        notes.append([line for line in done.stderr.splitlines() if "skipped" in line])
    assert notes[0] == notes[1]
    for part in (f"train.{kind}", f"test.{kind}"):
        assert Path(f"of-t.{kind}", part).read_bytes() == Path(f"of-t.{kind}.bz2", part).read_bytes()


@pytest.mark.parametrize("oddity", ["1,2,3\n", '1,"open\n'])
def test_a_fault_that_is_met_during_unpacking_is_told_with_its_line(oddity):
    text = large_text("csv", oddity)
    split = ["--ratios", 0.8, "--threads", 2, "-o", "out"]
    expected = error("split", write("t.csv", text), *split).replace("t.csv", "t.csv.bz2")
    assert "line 140004" in expected
    assert error("split", write("t.csv.bz2", PACK["bz2"](text)), *split) == expected
