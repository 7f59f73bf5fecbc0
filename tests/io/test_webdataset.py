"""Tar shards as tables, against the `webdataset` package, Python's tarfile and GNU tar."""

import gzip
import json
import random
import subprocess
import tarfile
from pathlib import Path

import pytest
from shards import members_of, read_samples, write_shard

from harness import cleave, error, files_in, fresh_name, loaded, result, split, write, write_table


def make_samples(count, seed=0, first=0):
    rng = random.Random(seed)
    return [
        {
            "key": f"photos/{row:05}",
            "jpg": rng.randbytes(rng.choice([0, 1, 511, 512, 513, 9000])),
            "cls": f"{row % 3}\n".encode(),
            "txt": f"caption {row}".encode(),
            "json": json.dumps({"row": row, "who": {"id": row // 4}}, indent=row % 2 or None).encode(),
        }
        for row in range(first, first + count)
    ]


def parts_of(verb, *words):
    out = fresh_name()
    manifest = result(verb, *words, "-o", out)
    parts = {}
    for part in manifest["parts"]:
        files = [shard["file"] for shard in part.get("shards", [part])]
        parts[part["name"]] = read_samples(*(out / file for file in files))
        assert len(parts[part["name"]]) == part["rows"]
    return parts


def special(name, kind, **fields):
    info = tarfile.TarInfo(name)
    info.type = kind
    for field, value in fields.items():
        setattr(info, field, value)
    return info


@pytest.mark.parametrize(
    "options",
    [
        "--test 0.25",
        "--ratios 2:1:1 --stratify cls --shuffle",
        "--folds 3 --pairs --group json.who.id --chunk-size 3000",
        "--test 0.3 --hash key --threads 1",
        "--test 0.3 --time json.row --chunk-size 1",
        "--test 0.5 --where cls>0 --shuffle --chunk-size 20000",
        "--test 0.5 --similar txt=0.95",
    ],
)
def test_samples_go_where_the_rows_of_a_table_would(options):
    samples = make_samples(60)
    for shard, form in enumerate([tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]):
        write_shard(f"in/{shard}.tar", members_of(samples[20 * shard :][:20]), form)
    columns = {name: [sample[name].decode().strip() for sample in samples] for name in ("cls", "txt")}
    paths = {"json.who.id": [row // 4 for row in range(60)], "json.row": range(60)}
    write_table("t.csv", key=[sample["key"] for sample in samples], **columns, **paths)
    expected = {name: [samples[row] for row in rows] for name, rows in split("t.csv", *options.split()).items()}
    assert parts_of("split", "in", *options.split()) == expected


def test_members_keep_their_headers_too_and_gnu_tar_unpacks_them():
    samples = make_samples(30) + [{"key": "ü/" * 70 + "long", "cls": b"1"}]
    for form in tarfile.GNU_FORMAT, tarfile.PAX_FORMAT:
        shard = write_shard("a.tar", members_of(samples), form).read_bytes()
        cleave("split", "a.tar", "--test", "0.5", "--in-order", "-o", "out", "--force")
        train, test = (Path(f"out/{part}.tar").read_bytes() for part in ("train", "test"))
        assert train.endswith(bytes(1024)) and (train[:-1024] + test).rstrip(b"\0") == shard.rstrip(b"\0")
    Path("unpacked").mkdir()
    for part in "train", "test":
        assert subprocess.run(["tar", "xf", f"out/{part}.tar", "-C", "unpacked"], capture_output=True).returncode == 0
    assert files_in("unpacked") == dict(members_of(samples))


@pytest.mark.parametrize("seed", range(6))
def test_keys_and_extensions_follow_the_package(seed):
    rng = random.Random(seed)
    pieces = ["a", "b", "B", "é", ".", ".", "/", "./", "__", "\n", " ", "key", "x" * 60]
    names = sorted({"".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(300)})
    # The package refuses two members of one sample whose extensions differ only in case.
    names = list({name.lower(): name for name in names if not name.endswith("/")}.values())
    form = [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT][seed % 2]
    write_shard("a.tar", [(name, f"member {number}") for number, name in enumerate(names)], form)
    expected = read_samples("a.tar", raw=True)
    assert len(expected) > 30
    types, rows = loaded("a.tar", "--chunk-size", rng.choice([1, 4000]))
    found = [
        {
            "__key__" if name == "key" else name.removeprefix("."): cell
            for name, cell in zip(types, row)
            if cell is not None
        }
        for row in rows
    ]
    assert found == [
        {name: cell if name == "__key__" else cell.decode() for name, cell in sample.items()} for sample in expected
    ]
    cleave("convert", "a.tar", "-o", "b.tar")
    assert read_samples("b.tar", raw=True) == expected


def test_columns_are_those_of_all_shards_and_missing_members_are_null():
    write_shard("in/0.tar", [("a.CLS", "1\n"), ("a.jpg", "no"), ("b.txt", "007\n"), ("b.extra", "1"), ("c.txt", "")])
    write_shard("in/1.tar", [("d.seg.png", "x"), ("d.score", "0.5"), ("d.extra", b"\0\1"), ("d.kind", "cat\r\n")])
    write_shard("in/2.tar", [])
    cleave("convert", "in", "-o", "t.parquet")
    table = pytest.importorskip("pyarrow.parquet").read_table("t.parquet")
    assert table.to_pydict() == {
        "key": ["a", "b", "c", "d"],
        "jpg": [b"no", None, None, None],
        "txt": [None, "007\n", "", None],
        "extra": [None, b"1", None, b"\0\1"],
        "seg.png": [None, None, None, b"x"],
        "cls": [1, None, None, None],
        "score": [None, None, None, 0.5],
        "kind": [None, None, None, "cat"],
    }


@pytest.mark.parametrize(
    "name, mode, part",
    [
        ("a.tar.gz", "w:gz", "tar.gz"),
        ("a.tgz", "w:gz", "tar.gz"),
        ("a.tar.xz", "w:xz", "tar"),
        ("a.tar.bz2", "w:bz2", "tar"),
    ],
)
def test_compressed_shards(name, mode, part):
    samples = make_samples(150)
    write_shard(name, members_of(samples), mode=mode)
    cleave("split", name, "--sizes", "rest,10", "--in-order", "-o", "out")
    # The package's stream mode reads one gzip member alone, so the parts must have no more.
    assert read_samples(f"out/train.{part}", f"out/test.{part}") == samples
    cleave("verify", "out", name)
    assert "only read" in error("convert", name, "-o", "b.tar.xz", status=2)


def test_pipes_and_other_names():
    samples = make_samples(20)
    shard = write_shard("shard.data", members_of(samples)).read_bytes()
    assert parts_of("split", "shard.data", "--test", "0.5") == parts_of(
        "split", "shard.data", "--test", "0.5", "--to", "tar"
    )
    piped = cleave(
        "split", "-", "--sizes", "5,rest", "--in-order", "--only", "train", "-o", "-", input=gzip.compress(shard)
    )
    assert read_samples(write("piped.tar.gz", piped.stdout)) == samples[:5]


def test_sharding_partitioning_sampling_and_empty_parts():
    samples = make_samples(40)
    for shard in range(2):
        write_shard(f"in/s{shard}.tar", members_of(samples[20 * shard :][:20]))
    whole = parts_of("split", "in", "--test", "0.25")
    assert parts_of("split", "in", "--test", "0.25", "--per-file") == whole
    assert parts_of("split", "in", "--test", "0.25", "--rows-per-file", "7") == whole
    assert parts_of("partition", "in", "--by", "cls") == {f"cls={label}": samples[label::3] for label in range(3)}
    cleave("sample", "in", "-n", "6", "-o", "few.tar")
    assert len(few := read_samples("few.tar")) == 6 and all(sample in samples for sample in few)
    assert parts_of("split", "in", "--sizes", "rest,0", "--allow-empty")["test"] == []


def test_tags_chosen_columns_and_folders_become_members():
    samples = make_samples(8)
    write_shard("in/site=a/0.tar", members_of(samples))
    [tagged] = parts_of("split", "in", "--test", "0.25", "--in-order", "--tag", "part").values()
    assert tagged == [
        {**sample, "site": b"a", "part": b"test" if row >= 6 else b"train"} for row, sample in enumerate(samples)
    ]
    cleave("split", "in", "--test", "0.25", "--tag", "Part", "-o", "old")
    cleave("split", "in", "--extend", "old", "-o", "new")
    assert Path("new/tagged.tar").read_bytes() == Path("old/tagged.tar").read_bytes()
    cleave("convert", "in", "--columns", "key,cls,json.row", "-o", "b.tar")
    assert read_samples("b.tar") == [
        {"key": sample["key"], "cls": sample["cls"].strip(), "json.row": b"%d" % row}
        for row, sample in enumerate(samples)
    ]
    write_shard("gap.tar", [("a.cls", "1"), ("b.txt", "x")])
    assert "'b' has no member among --columns" in error("convert", "gap.tar", "--columns", "cls", "-o", "c.tar")
    cleave("convert", "gap.tar", "--columns", "cls", "--where", "cls is not null", "-o", "c.tar")
    assert read_samples("c.tar") == [{"key": "a", "cls": b"1"}]


def test_a_table_becomes_a_shard():
    write("t.csv", f"key,cls,txt\na/1,3,one\n{'d' * 120},,two\n")
    cleave("convert", "t.csv", "-o", "t.tar")
    assert read_samples("t.tar") == [{"key": "a/1", "cls": b"3", "txt": b"one"}, {"key": "d" * 120, "txt": b"two"}]
    for text, problem in [
        ("id,cls\na,1\n", "column 'key'"),
        ("key,cls\na.b,1\n", "first dot"),
        ("key,cls\n../a,1\n", "outside"),
        ("key,cls\n/a,1\n", "outside"),
        ("key,x/../../y\na,1\n", "no slash"),
        ("key,cls\na,\nb,1\n", "no other value"),
    ]:
        write("bad.csv", text)
        assert problem in error("convert", "bad.csv", "--header", "-o", "bad.tar")


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_neighbours_with_one_key_stay_apart(form):
    rng = random.Random(form)
    keys = ["a", "./a", "././a", "b", "d" * 60 + "/" + "e" * 60]
    samples = [{"key": rng.choice(keys), rng.choice(["x", "y"]): b"%d" % row} for row in range(40)]
    for row, sample in enumerate(samples):
        write_shard(f"in/{row:02}.tar", members_of([sample]), form)

    def without_dots(some):
        return [{**sample, "key": sample["key"].lstrip("./")} for sample in some]

    cleave("convert", "in", "-o", "all.tar")
    assert without_dots(read_samples("all.tar")) == without_dots(samples)
    assert loaded("all.tar") == loaded("in")
    assert len(subprocess.run(["tar", "tf", "all.tar"], capture_output=True, check=True).stdout.splitlines()) == 40

    made = []
    for source, chunk in ("in", 1), ("all.tar", 1), ("all.tar", 5000), ("all.tar", 10**6):
        out = fresh_name()
        cleave("split", source, "--test", "0.5", "--shuffle", "--chunk-size", chunk, "-o", out)
        assert len(read_samples(out / "train.tar", out / "test.tar")) == 40
        cleave("verify", out, source)
        made.append([(out / f"{part}.tar").read_bytes() for part in ("train", "test")])
    assert made[1] == made[2] == made[3]


def test_repeated_samples_stay_apart():
    write_shard("a.tar", members_of({"key": f"k{row}", "cls": int(row < 4)} for row in range(40)))
    train = parts_of("split", "a.tar", "--test", "0.25", "--stratify", "cls", "--balance", "cls=up")["train"]
    assert sorted(sample["cls"] for sample in train) == [b"0"] * 27 + [b"1"] * 27


def test_what_is_no_sample_is_told_of_and_never_copied():
    members = [
        special("d", tarfile.DIRTYPE),
        ("README", "hello"),
        ("d/a.cls", "1"),
        special("d/a.jpg", tarfile.SYMTYPE, linkname="/etc/passwd" * 20),
        ("__meta__/x.json", "{}"),
        ("d/a.txt", "one"),
        special("d/b.jpg", tarfile.LNKTYPE, linkname="d/a.txt"),
        special("d/c.pipe", tarfile.FIFOTYPE),
        ("../up.cls", "2"),
        ("d/a.late", "3"),
    ]
    write_shard("a.tar", members, tarfile.GNU_FORMAT)
    told = cleave("convert", "a.tar", "-o", "b.tar").stderr
    for words in "3 members (such as 'README')", "2 links", "('../up.cls') lead out", "a key comes again":
        assert words in told
    with tarfile.open("b.tar") as archive:
        assert archive.getnames() == ["d/a.cls", "d/a.txt", "../up.cls", "d/a.late"]
    assert sorted(files_in(".")) == ["a.tar", "b.tar"] and not Path("../up.cls").exists()


def test_archives_that_were_joined_are_read_whole():
    samples = make_samples(6)
    halves = [write_shard("half.tar", members_of(half)).read_bytes() for half in (samples[:3], samples[3:])]
    assert "follow the end" in cleave("convert", write("a.tar", b"".join(halves)), "-o", "b.tar").stderr
    assert read_samples("b.tar") == samples


def test_old_headers_binary_sizes_and_global_headers():
    write("d/a.cls", "1")
    subprocess.run(["tar", "cf", "v7.tar", "--format=v7", "d"], check=True)
    shard = bytearray(write_shard("a.tar", [("d/a.cls", "1")], tarfile.GNU_FORMAT).read_bytes())
    shard[124:136] = b"\x80" + (1).to_bytes(11, "big")
    shard[148:156] = b"%06o\0 " % (sum(shard[:148]) + 256 + sum(shard[156:512]))
    write("binary.tar", bytes(shard))
    write("global.tar", tarfile.TarInfo.create_pax_global_header({"comment": "abc"}) + shard)
    for name in "v7.tar", "binary.tar", "global.tar":
        assert loaded(name)[1] == [["d/a", 1]]


def test_damage_is_named():
    whole = write_shard("a.tar", members_of(make_samples(3, seed=1))).read_bytes()
    with tarfile.open("a.tar") as archive:
        members = archive.getmembers()
    end = members[-1].offset_data + 512

    def problem(content):
        return error("split", write("bad.tar", content), "--test", "0.5", "-o", "out")

    for size in [100, 512, *random.Random(0).sample(range(513, end), 12), members[4].offset, end]:
        assert "bad.tar is cut off" in problem(whole[:size])
    for member in members[1::3]:
        at = member.offset_data - 510
        assert f"bad.tar is damaged at byte {at - 2:,}" in problem(whole[:at] + b"#" + whole[at + 1 :])
    assert "pax header is malformed" in problem(whole.replace(b" mtime=", b" mtime:"))
    assert "other bytes follow" in problem(whole + b"garbage" * 100)
    assert "does not start with a tar header" in problem(b"a,b\n" * 200)
    assert "cut off" in error("split", write("bad.tar.gz", gzip.compress(whole)[:-30]), "--test", "0.5", "-o", "out")


def test_archives_that_are_no_shards_are_refused():
    def problem(members):
        return error("split", write_shard("a.tar", members), "--test", "0.5", "-o", "out")

    assert "'a.JPG' twice in one sample" in problem([("a.jpg", "1"), ("a.JPG", "2")])
    assert "has no sample" in problem([("a", "1"), ("b", "2")])
    assert "sparse member" in problem([special("a.bin", tarfile.REGTYPE, pax_headers={"GNU.sparse.size": "9"})])
    assert "unpack it first" in problem([("README.md", "hi"), ("a.csv", "x\n1\n"), ("b.csv", "x\n2\n")])
    assert result("split", "a.tar", "--format", "tar", "--test", "0.5", "--dry-run")["rows"] == 3
    write_shard("latin.tar", [("a.txt", b"caf\xe9")])
    assert "the txt of the sample 'a' is not UTF-8" in error("convert", "latin.tar", "-o", "t.jsonl")


def test_audit_dedupe_and_extension():
    samples = make_samples(40)
    write_shard("in/0.tar", members_of(samples))
    cleave("split", "in", "--test", "0.25", "--group", "json.who.id", "-o", "old")
    assert result("audit", "old")["findings"] == []
    write_shard("in/1.tar", members_of(make_samples(20, first=40)))
    grown = parts_of("split", "in", "--extend", "old")
    for name, part in grown.items():
        assert [sample for sample in part if sample in samples] == read_samples(f"old/{name}.tar")
    assert sum(map(len, grown.values())) == 60

    write_shard("leak.tar", members_of(samples[:3]))
    [finding] = result("audit", "in/0.tar", "leak.tar", status=3)["findings"]
    assert (finding["kind"], finding["count"]) == ("shared_rows", 3)
    assert parts_of("dedupe", "in/0.tar", "leak.tar") == {"kept": samples, "removed": samples[:3]}


def test_a_cluster_writes_the_same_bytes(cluster):
    for shard in range(3):
        write_shard(f"in/{shard}.tar", members_of(make_samples(30, shard)))
    words = ["split", "in", "--test", "0.3", "--stratify", "cls", "--shuffle", "--chunk-size", "30000"]
    cleave(*words, "-o", "alone")
    cluster.start(3)
    cleave(*words, "-o", "together", *cluster.option)
    assert files_in("together") == files_in("alone")
