"""Parquet to Parquet carries pages' values without decoding them into columns. pyarrow writes and judges the files."""

import random
import subprocess
from pathlib import Path

import pytest

from formats import need_arrow, read_arrow
from harness import CLEAVE, cleave, files_in, fresh_name

pa = need_arrow()
pq = pa.parquet
np = pytest.importorskip("numpy")


def random_type(rng, depth=0):
    if depth >= 3 or rng.random() < 0.45:
        flat = [pa.bool_(), pa.int8(), pa.uint32(), pa.int64(), pa.float32(), pa.float64(), pa.string(), pa.binary(3)]
        return rng.choice([*flat, pa.large_binary(), pa.date32(), pa.timestamp("us")])
    inner = [random_type(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    members = [pa.field(f"m{number}", kind) for number, kind in enumerate(inner)]
    return rng.choice([pa.list_(inner[0]), pa.large_list(inner[0]), pa.struct(members), pa.map_(pa.string(), inner[0])])


def random_value(rng, kind, nulls, variety):
    def inner(own):
        return random_value(rng, own, nulls, variety)

    if rng.random() < nulls:
        return None
    if pa.types.is_map(kind):
        return [(f"k{number}", inner(kind.item_type)) for number in range(rng.randrange(3))]
    if pa.types.is_struct(kind):
        return {member.name: inner(member.type) for member in kind}
    if pa.types.is_nested(kind):
        return [inner(kind.value_type) for _ in range(rng.choice([0, 1, 2, 5]))]
    number = rng.randrange(variety)
    spelled = {
        pa.bool_(): number % 2 == 0,
        pa.int8(): number % 256 - 128,
        pa.string(): "é" * (number % 4) + str(number),
    }
    spelled |= {pa.binary(3): (number % 2**24).to_bytes(3), pa.large_binary(): b"\xff" * (number % 9)}
    return spelled.get(kind, number)


def check_parts(table, folder):
    parts = [read_arrow(folder / f"{name}.parquet") for name in ("train", "test")]
    assert sorted(row for part in parts for row in part["row"].to_pylist()) == list(range(len(table)))
    for part in parts:
        assert part.equals(table.take(part["row"]))


@pytest.mark.parametrize("seed", range(40))
def test_any_nesting_in_any_pages(seed):
    rng = random.Random(seed)
    rows = rng.choice([5, 300, 3000])
    columns = {"row": pa.array(range(rows))}
    for name in "abcd":
        kind, nulls, variety = random_type(rng), rng.choice([0, 0, 0.1, 0.9, 1]), rng.choice([1, 7, 10**6])
        columns[name] = pa.array([random_value(rng, kind, nulls, variety) for _ in range(rows)], kind)
    pq.write_table(
        pa.table(columns),
        "t.parquet",
        compression=rng.choice(["none", "snappy", "zstd", "gzip", "lz4", "brotli"]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        data_page_size=rng.choice([1, 500, None]),
        write_batch_size=rng.choice([7, 1024]),
        use_dictionary=rng.random() < 0.7,
        dictionary_pagesize_limit=rng.choice([50, None]),
        row_group_size=rng.choice([None, 128]),
    )
    for more in ([], ["--shuffle"], ["--in-order"]):
        cleave("split", "t.parquet", "--ratios", 0.7, *more, "-o", out := fresh_name())
        check_parts(read_arrow("t.parquet"), out)


@pytest.mark.parametrize("repeats", [False, True])
def test_a_giant_dictionary_needs_a_temporary_file_only_for_values_that_repeat(repeats):
    rng = np.random.default_rng(2)
    images = [rng.bytes(30_000) for _ in range(900)]
    if repeats:
        images[500], images[899] = images[3], images[600]
    pq.write_table(pa.table({"row": range(900), "image": images}), "t.parquet", write_page_checksum=True)
    words = ["split", "t.parquet", "--ratios", 0.8, "--threads", 1, "-o"]
    cleave(*words, out := fresh_name())
    check_parts(read_arrow("t.parquet"), out)
    cleave(*words, fresh_name(), "--temp-dir", "/proc", status=1 if repeats else 0)

    damaged = bytearray(Path("t.parquet").read_bytes())
    damaged[damaged.index(images[7][100:120])] ^= 1
    Path("t.parquet").write_bytes(damaged)
    for more in ([], ["--chunk-size", "1MiB", "--where", "row < 100"]):
        assert "checksum" in cleave(*words, fresh_name(), *more, status=1).stderr


@pytest.mark.parametrize("codec", ["snappy", "zstd", "none"])
def test_a_large_row_group_with_giant_pages(codec):
    rng = np.random.default_rng(1)
    rows = 1500
    images = [None if row % 50 == 7 else {"bytes": rng.bytes(9000) * 3, "path": f"{row}.jpg"} for row in range(rows)]
    vectors = [rng.random(size, np.float32) for size in rng.integers(0, 3000, rows)]
    table = pa.table({"row": range(rows), "image": images, "vector": vectors, "label": rng.integers(0, 3, rows)})
    pq.write_table(table, "t.parquet", compression=codec)
    words = ["split", "t.parquet", "--ratios", 0.8, "--stratify", "label", "-o"]
    cleave(*words, out := fresh_name())
    check_parts(read_arrow("t.parquet"), out)
    for more in (["--memory", "16MiB", "--temp-dir", ".", "--threads", 3], ["--local-nodes", 2]):
        cleave(*words, again := fresh_name(), *more)
        assert files_in(again) == files_in(out)
    cleave(*words, other := fresh_name(), "--to", "arrow")
    assert read_arrow(other / "test.arrow").equals(read_arrow(out / "test.parquet"))


@pytest.mark.parametrize("codec", ["zstd", "snappy"])
def test_every_reader_takes_the_pages_of_numbers(codec):
    pl, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    rng, rows = np.random.default_rng(1), 200_000
    table = pa.table(
        {
            "row": np.arange(rows),
            "small_id": np.arange(rows, dtype=np.int32),
            "time": pa.array(1_700_000_000_000 + rng.integers(0, 10**10, rows), mask=rng.random(rows) < 0.001),
            "signed": rng.integers(-(10**6), 10**6, rows),
            "price": rng.lognormal(3, 1, rows).round(2),
            "few": rng.choice(np.array([0.0, -0.0, np.inf, 1.5], np.float32), rows),
            "noise": rng.random(rows),
            "calm_then_wild": np.where(
                np.arange(rows) % 50_000 < 30_000, np.arange(rows), rng.integers(0, 2**62, rows)
            ),
            "zeros_then_noise": np.where(np.arange(rows) < 150_000, 0, rng.random(rows)),
        }
    )
    pq.write_table(table, "t.parquet", compression=codec, use_dictionary=False)
    cleave("split", "t.parquet", "--ratios", 0.8, "-o", out := fresh_name())
    check_parts(table, out)
    train = read_arrow(out / "train.parquet")
    assert np.array_equal(np.signbit(train["few"]), np.signbit(table["few"].take(train["row"])))
    assert pl.read_parquet(out / "train.parquet").to_arrow().equals(train)
    assert pa.table(duckdb.read_parquet(str(out / "train.parquet")).arrow()).equals(train)
    pq.write_table(train, "theirs.parquet", compression=codec, use_dictionary=False)
    assert (out / "train.parquet").stat().st_size < 1.05 * Path("theirs.parquet").stat().st_size


@pytest.mark.parametrize("codec", ["zstd", "snappy"])
def test_cells_are_compressed_once_some_of_them_shrink(codec):
    pl, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    rng, rows = random.Random(1), 600
    noise = [rng.randbytes(rng.randrange(20_000)) if row % 50 else None for row in range(rows)]
    calm = [rng.randbytes(10_000) if row < 40 else bytes(40_000) for row in range(rows)]
    pq.write_table(pa.table({"noise": noise, "calm": calm}), "t.parquet", compression=codec, use_dictionary=False)
    cleave("split", "t.parquet", "--ratios", 0.9, "--in-order", "-o", out := fresh_name())
    expected = {"noise": noise[:540], "calm": calm[:540]}
    assert read_arrow(out / "train.parquet").to_pydict() == expected
    assert pl.read_parquet(out / "train.parquet").to_dict(as_series=False) == expected
    assert pa.table(duckdb.read_parquet(str(out / "train.parquet")).arrow()).to_pydict() == expected
    footer = pq.read_metadata(out / "train.parquet")
    stored = sum(footer.row_group(group).column(1).total_compressed_size for group in range(footer.num_row_groups))
    assert stored < sum(map(len, expected["calm"])) / (30 if codec == "zstd" else 12)


def test_large_cells_that_repeat_share_a_page():
    rng = random.Random(1)
    images = [rng.randbytes(30_000) for _ in range(10)]
    table = pa.table({"image": rng.choices(images, k=800)})
    pq.write_table(table, "t.parquet", compression="zstd", use_dictionary=False)
    cleave("split", "t.parquet", "--ratios", 0.5, "--in-order", "-o", out := fresh_name())
    assert read_arrow(out / "train.parquet").equals(table[:400])
    pq.write_table(table[:400], "theirs.parquet", compression="zstd", use_dictionary=False)
    assert (out / "train.parquet").stat().st_size < 1.4 * Path("theirs.parquet").stat().st_size


def test_files_with_one_schema_keep_their_own_groups_codecs_and_categories():
    tables = []
    for number in range(12):
        rows = range(100 * number, 100 * number + 10 + number)
        kinds = pa.array([f"k{number}-{row % 2}" for row in rows])
        tables.append(pa.table({"row": rows, "kind": kinds.dictionary_encode(), "x": [row / 2 for row in rows]}))
    for names in (["row", "x"], ["row", "kind", "x"]):
        Path(folder := fresh_name()).mkdir()
        for number, table in enumerate(tables):
            encodings = {"row": "DELTA_BINARY_PACKED"} if number == 7 else None
            options = {"compression": ["zstd", "none", "snappy"][number % 3], "row_group_size": 4 + number}
            path = folder / f"{number:02}.parquet"
            pq.write_table(
                table.select(names), path, use_dictionary=not encodings, column_encoding=encodings, **options
            )
        cleave("split", folder, "--ratios", 0.5, "--threads", 1, "-o", out := fresh_name())
        found = [row for name in ("train", "test") for row in read_arrow(out / f"{name}.parquet").to_pylist()]
        expected = [row for table in tables for row in table.select(names).to_pylist()]
        assert sorted(found, key=lambda row: row["row"]) == expected


def test_damage_to_the_row_groups_of_a_later_footer_is_refused_or_read_as_pyarrow_reads_it():
    pq.write_table(pa.table({"row": [0, 1, 2]}), "a.parquet", store_schema=False, write_statistics=False)
    whole = Path("a.parquet").read_bytes()
    schema_end = whole.index(b"row", len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")) + 3
    outcomes = set()
    for at in range(schema_end, whole.index(b"parquet-cpp")):
        Path("b.parquet").write_bytes(whole[:at] + bytes([whole[at] ^ 0x09]) + whole[at + 1 :])
        words = ["split", "a.parquet", "b.parquet", "--ratios", "1:1", "--threads", "1", "-o", out := fresh_name()]
        outcomes.add(status := subprocess.run([CLEAVE, *words], capture_output=True).returncode)
        if status == 0:
            found = sorted(
                row for name in ("train", "test") for row in read_arrow(out / f"{name}.parquet")["row"].to_pylist()
            )
            assert found == [0, 0, 1, 1, 2, 2] or found == sorted(
                [0, 1, 2, *read_arrow("b.parquet")["row"].to_pylist()]
            )
    assert outcomes == {0, 1}
