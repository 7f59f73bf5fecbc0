"""snapshot and restore, as docs/snapshots.md describes them."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, shell, write

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def table():
    """Its columns take every encoding."""
    lines = [
        f"{i},7,{'' if i % 90 else i},{i % 3 == 0},{i / 4},{1 / (i + 1)!r},{'ab'[i % 2]},text {i}\n"
        for i in range(3001)
    ]
    write("t.csv", "row,constant,sparse,bit,decimal,double,dictionary,plain\n" + "".join(lines))


def failure(script, *words, status=1):
    return error("shell", "-c", script, *words, status=status)


def nodes(count):
    return ["--local-nodes", count] if count else []


@pytest.mark.parametrize("before, after", [(0, 0), (0, 3), (3, 0), (2, 3)])
def test_frames_come_back_on_any_number_of_nodes(before, after):
    work = "save t {0}/t.csv; save t.test {0}/test.csv; split t --folds 3 --stratify dictionary -o {0}/folds"
    first = "load t t.csv --chunk-size 3000; split t --ratios 0.8 --shuffle; snapshot kept; "
    written = shell(first + work.format("before"), *nodes(before))[2]
    restored, layout = shell("restore kept; layout t; " + work.format("after"), *nodes(after))[:2]
    assert [frame["name"] for frame in restored["frames"]] == ["t", "t.test", "t.train"]
    assert restored["frames"] == written["frames"]
    assert written["bytes"] == sum(path.stat().st_size for path in Path("kept").glob("*.chunks"))
    assert files_in("after") == files_in("before")
    assert len({chunk["node"] for chunk in layout["chunks"]}) == max(after, 1)


def test_types_and_metadata_come_back():
    pa = pytest.importorskip("pyarrow")
    pq = pytest.importorskip("pyarrow.parquet")
    columns = {
        "list": [[1], None, []],
        "time": pa.array([1, 2, None], pa.timestamp("ms", "Europe/Oslo")),
        "small": pa.array([1, 2, 255], pa.uint8()),
        "class": pa.array(["b", "a", "b"]).dictionary_encode(),
        "none": pa.nulls(3),
        "no text": pa.nulls(3, pa.string()),
    }
    pq.write_table(pa.table(columns, metadata={b"key": b"\xff\x00"}), "t.parquet")
    shell("load t t.parquet; snapshot kept; save t before.parquet")
    shell("restore kept; save t after.parquet")
    assert pq.read_table("after.parquet").equals(pq.read_table("t.parquet"))
    assert Path("after.parquet").read_bytes() == Path("before.parquet").read_bytes()


def test_a_frame_without_rows_comes_back():
    shell("load t t.csv --where 'row < 0'; snapshot kept")
    shell("restore kept; save t back.csv")
    assert Path("back.csv").read_text() == Path("t.csv").read_text().partition("\n")[0] + "\n"


def test_equal_frames_give_equal_bytes():
    shell("load t t.csv; snapshot a")
    shell(f"load other {FLOWERS}; drop other; load t t.csv; snapshot b", "--threads", 1)
    (first,), (second,) = (Path(folder).glob("*.chunks") for folder in "ab")
    assert first.read_bytes() == second.read_bytes()


def test_frames_can_be_chosen_and_appear_together_or_not_at_all(cluster):
    cluster.start(1)
    shell(f"load a t.csv; load b {FLOWERS}; load c t.csv; snapshot kept a b")
    shell("restore kept b", *cluster.option)
    assert "already a frame 'b'" in failure("restore kept", *cluster.option)
    assert "kept has no frame 'c'" in failure("restore kept a c", *cluster.option)
    assert [frame["name"] for frame in shell("frames", *cluster.option)[0]["frames"]] == ["b"]
    assert [frame["rows"] for frame in shell("restore kept --force", *cluster.option)[0]["frames"]] == [3001, 150]


def test_restored_frames_get_the_clusters_copies():
    shell("load t t.csv --chunk-size 30000; snapshot kept")
    layout = shell("restore kept; layout t", *nodes(2), "--copies", 2)[1]
    assert {len(chunk["copies"]) for chunk in layout["chunks"]} == {1}


def test_a_client_can_write_and_read_the_files():
    shell("load t t.csv --chunk-size 3000; snapshot kept --download; save t before.csv", *nodes(2))
    layout = shell("restore kept --upload; layout t; save t after.csv", *nodes(2))[1]
    assert Path("after.csv").read_bytes() == Path("before.csv").read_bytes()
    assert len({chunk["node"] for chunk in layout["chunks"]}) == 2


def test_a_snapshot_can_be_kept_in_a_bucket(s3):
    shell(f"load t {FLOWERS}; snapshot {s3.url('kept')}")
    shell(f"load t t.csv --chunk-size 3000; snapshot {s3.url('kept')} --force; save t before.csv", *nodes(2))
    shell(f"restore {s3.url('kept')}; save t after.csv", *nodes(3))
    assert Path("after.csv").read_bytes() == Path("before.csv").read_bytes()
    stored = s3.files_in("kept")
    assert stored.keys() == {
        "_snapshot.json",
        *(part["file"] for part in json.loads(stored["_snapshot.json"])["parts"]),
    }


def test_a_snapshot_is_replaced_only_by_force_and_other_files_stay():
    shell("load t t.csv; snapshot kept")
    write("kept/notes.txt", "mine")
    assert "--force" in failure(f"load t {FLOWERS}; snapshot kept")
    shell(f"load t {FLOWERS}; snapshot kept --force")
    assert sorted(Path(name).suffix for name in os.listdir("kept")) == [".chunks", ".json", ".txt"]
    assert shell("restore kept")[0]["frames"][0]["rows"] == 150


def test_damage_is_found_and_names_its_file():
    write("small.csv", "n,text\n1,a\n2,b\n")
    shell("load t small.csv; snapshot kept")
    (data,) = Path("kept").glob("*.chunks")
    for path in (data, Path("kept/_snapshot.json")):
        whole = path.read_bytes()
        places = range(0, len(whole) - 1, len(whole) // 12)
        flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
        for damaged in [b"", whole[:-9], b"[" * 100_000 + b"]" * 100_000, *flipped]:
            path.write_bytes(damaged)
            assert f"{path} is damaged" in failure("restore kept")
        path.write_bytes(whole)
    data.unlink()
    assert f"cannot read {data}" in failure("restore kept")


def test_what_cannot_be_done_says_why():
    assert "there are no frames" in failure("snapshot kept")
    assert "there is no frame 'u'" in failure("load t t.csv; snapshot kept u")
    assert "t.csv is not a folder" in failure("load t t.csv; snapshot t.csv")
    assert "a snapshot is a folder" in failure("load t t.csv; snapshot -", status=2)
    assert "there is no snapshot in nowhere" in failure("restore nowhere")
    cleave("split", "t.csv", "--ratios", 0.8, "-o", "parts")
    assert "it has no _snapshot.json" in failure("restore parts")


def test_a_later_format_is_refused():
    shutil.copytree(STORED / "snapshot-1", "kept")
    index = json.loads(Path("kept/_snapshot.json").read_text())
    write("kept/_snapshot.json", json.dumps(index | {"format_version": 2}))
    assert "has format version 2" in failure("restore kept")


def test_a_snapshot_of_format_1_opens():
    shell(f"restore {STORED}/snapshot-1; save encodings encodings.csv; save typed typed.jsonl")
    for name in ("encodings.csv", "typed.jsonl"):
        assert Path(name).read_bytes() == (STORED / name).read_bytes()


def test_from_python():
    module = pytest.importorskip("cleave")
    pa = pytest.importorskip("pyarrow")
    with module.connect() as first, module.connect() as second:
        frame = first.load("t", "t.csv")
        first.load("flowers", FLOWERS)
        assert [each["name"] for each in first.snapshot(Path("kept"), frame)["frames"]] == ["t"]
        first.snapshot("kept", force=True)
        frames = second.restore("kept")
        assert list(frames) == ["flowers", "t"] and pa.table(frames["t"]).equals(pa.table(frame))
        with pytest.raises(module.Error, match="force=True"):
            second.restore("kept", "t")
