"""Parquet files of other programs, and ours as other programs read them."""

import csv
import datetime
import math
import random
from decimal import Decimal
from pathlib import Path

import pytest

from formats import need_arrow, read_arrow, write_arrow
from harness import FLOWERS, cleave, error, loaded, read_csv, result, shared, write

pa = need_arrow()
pq = pa.parquet

FILES = """alltypes_dictionary alltypes_plain alltypes_plain.snappy alltypes_tiny_pages column_chunk_key_value_metadata
datapage_v2.snappy delta_binary_packed delta_byte_array delta_encoding_optional_column delta_length_byte_array
fixed_length_decimal int32_decimal int32_with_null_pages list_columns lz4_raw_compressed nan_in_stats
nulls.snappy rle_boolean_encoding sort_columns"""
HALVES = ["--ratios", "0.5", "--in-order", "--allow-empty", "-o", "out"]


def halves():
    return pa.concat_tables(read_arrow(f"out/{name}.parquet") for name in ("train", "test"))


def codecs(path):
    metadata = pq.read_metadata(path)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    return {group.column(leaf).compression for group in groups if group.num_rows for leaf in range(group.num_columns)}


def original(name):
    path = shared(f"parquet/{name}.parquet")
    return path, pq.ParquetFile(path).read()


@pytest.mark.parametrize("name", FILES.split())
def test_parts_put_together_are_the_original(name):
    path, table = original(name)
    cleave("split", path, *HALVES)
    assert halves().schema.equals(table.schema, check_metadata=True)
    assert halves().equals(table) or str(halves().to_pydict()) == str(table.to_pydict())  # NaN differs from itself.
    assert codecs("out/test.parquet") == codecs(path)


@pytest.mark.parametrize("name", FILES.split())
def test_loaded_values_are_those_that_pyarrow_reads(name):
    path, table = original(name)
    types, rows = loaded(path)
    assert (list(types), len(rows)) == (table.column_names, table.num_rows)
    for kind, values, column in zip(types.values(), zip(*rows), table.columns):
        assert (kind == "opaque") == pa.types.is_nested(column.type)
        parse = {"decimal": Decimal, "timestamp": datetime.datetime.fromisoformat, "binary": str.encode}.get(kind)
        if kind == "float":
            expected = [None if value is None or math.isnan(value) else value for value in column.to_pylist()]
            assert pa.array(values, column.type).to_pylist() == expected
        elif kind != "opaque":
            assert [parse(value) if parse and value is not None else value for value in values] == column.to_pylist()


@pytest.mark.parametrize("name", ["delta_binary_packed", "delta_byte_array", "delta_encoding_optional_column"])
def test_the_expected_csv_files(name):
    cleave("convert", shared(f"parquet/{name}.parquet"), "-o", "t.csv")
    assert read_csv("t.csv")[1:] == read_csv(shared(f"parquet/{name}_expect.csv"))[1:]


def test_int96_past_nanoseconds_keeps_its_microseconds():
    """pyarrow misreads this file, so the values are those that its makers give."""
    cleave("split", shared("parquet/int96_from_spark.parquet"), *HALVES)
    assert halves().schema.types == [pa.timestamp("us")]
    expected = [1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000, None, 9089380393200000000]
    assert halves()[0].cast("int64").to_pylist() == expected


def test_int96_keeps_nanoseconds_or_is_refused():
    fine, far = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")), pa.array([datetime.datetime(9999, 1, 1)])
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    assert loaded(write_arrow("t.parquet", pa.table({"a": fine}), **options))[1] == [["2023-11-14 22:13:20.123456789"]]
    write_arrow("t.parquet", pa.table({"a": fine, "b": far}), **options)
    assert "t.parquet: column 'b' has INT96" in error("describe", "t.parquet")


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_the_codec_and_the_metadata_stay(codec):
    schema = pa.schema([pa.field("x", pa.int32(), False, {"unit": "kg", "PARQUET:field_id": "7"})], {"by": "me"})
    write_arrow("t.parquet", pa.table([range(100)], schema), compression=codec)
    cleave("split", "t.parquet", *HALVES)
    assert halves().schema.equals(read_arrow("t.parquet").schema, check_metadata=True)
    assert codecs("out/train.parquet") == codecs("t.parquet")


def test_large_and_empty_row_groups():
    rng = random.Random(1)
    rows = 400_000
    words = pa.array(rng.choices(["ash", "elm", None], k=rows))
    table = pa.table({"row": range(rows), "word": words, "coded": words.dictionary_encode()})
    with pq.ParquetWriter("t.parquet", table.schema) as writer:
        for start, count in [(0, 0), (0, 10), (10, 0), (10, 300_000), (300_010, 90), (300_100, rows), (rows, 0)]:
            writer.write_table(table.slice(start, count))
    cleave("split", "t.parquet", "--ratios", "0.8", "--stratify", "word", "-o", "out")
    assert halves().to_pydict() == table.take(halves()["row"]).to_pydict()
    assert sorted(halves()["row"].to_pylist()) == list(range(rows))
    # A filter trusts each row group's statistics and offsets.
    wanted = [row for row in read_arrow("out/train.parquet")["row"].to_pylist() if row >= 300_005]
    assert pq.read_table("out/train.parquet", filters=[("row", ">=", 300_005)])["row"].to_pylist() == wanted
    query = "select row from 'out/train.parquet' where row >= 300005"
    assert [row for (row,) in pytest.importorskip("duckdb").sql(query).fetchall()] == wanted
    frame = (
        pytest.importorskip("polars").scan_parquet("out/train.parquet").sql("select * from self where row >= 300005")
    )
    assert frame.collect()["row"].to_list() == wanted


@pytest.mark.parametrize(
    ("first", "second", "wide"),
    [
        (pa.array([1], "int32"), pa.array([2**53 + 1]), pa.int64()),
        (pa.array([-1], "int8"), pa.array([255], "uint8"), pa.int16()),
        (pa.array([1], "uint8"), pa.array([2**64 - 1], "uint64"), pa.uint64()),
        (pa.array([0.1], "float32"), pa.array([0.1]), pa.float64()),
        (pa.array([1], "int32"), pa.array([0.5]), pa.float64()),
        (pa.array([Decimal("-12.5")]), pa.array([Decimal("0.125")]), pa.decimal128(38, 3)),
        (pa.array([1], pa.timestamp("ms")), pa.array([1], pa.timestamp("us")), pa.timestamp("us")),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string()), pa.string()),
        (pa.nulls(1), pa.array([[1]]), pa.list_(pa.int64())),
        (pa.array([[]]), pa.array([[5]]), pa.list_(pa.int64())),
        (pa.array([[["a"]]]), pa.array([[[None], []]]), pa.list_(pa.list_(pa.string()))),
        (
            pa.array([{"a": None, "b": [1]}]),
            pa.array([{"a": "x", "b": []}]),
            pa.struct({"a": pa.string(), "b": pa.list_(pa.int64())}),
        ),
        (pa.array([["a"]]), pa.array([["b"]], pa.large_list(pa.large_string())), pa.list_(pa.string())),
        (pa.array([[1]], pa.list_(pa.field("item", pa.int64(), False))), pa.array([[None, 2]]), pa.list_(pa.int64())),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_files_of_two_types_give_the_wider(first, second, wide):
    for name, column in {"a": first, "b": second}.items():
        write_arrow(f"in/{name}.parquet", pa.table({"x": column}))
    cleave("split", "in", *HALVES)
    assert (halves()["x"].type, halves()["x"].to_pylist()) == (wide, first.to_pylist() + second.to_pylist())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1]), pa.array(["a"])),
        (pa.array([-1]), pa.array([2**64 - 1], "uint64")),
        (pa.array([2**53 + 1]), pa.array([0.5])),
        (pa.array([datetime.datetime(9999, 1, 1)]), pa.array([1], pa.timestamp("ns"))),
        (pa.array([1], pa.timestamp("us", "UTC")), pa.array([1], pa.timestamp("us"))),
        (pa.array([[1]]), pa.array([["a"]])),
        (pa.array([[1]]), pa.array([[1]], pa.list_(pa.int32()))),
        (pa.array([{"a": 1}]), pa.array([{"b": 1}])),
        (pa.array([1], pa.duration("s")), pa.array([1], pa.duration("ms"))),
    ],
    ids=lambda value: str(value.type),
)
def test_types_that_no_column_holds_exactly(first, second):
    for name, column in {"a": first, "b": second}.items():
        write_arrow(f"in/{name}.parquet", pa.table({"x": column}))
    message = error("split", "in", *HALVES)
    assert ".parquet" in message and "'x'" in message


def test_a_pandas_frame_keeps_its_index_and_types():
    pandas = pytest.importorskip("pandas")
    columns = {"n": pandas.array([1, None, 3, 4], "Int16"), "c": pandas.Categorical(list("xzxz"), list("zyx"), True)}
    frame = pandas.DataFrame(columns, index=pandas.Index([9, 3, 7, 1], name="key"))
    frame.to_parquet("t.parquet")
    cleave("split", "t.parquet", *HALVES)
    pandas.testing.assert_frame_equal(pandas.read_parquet("out/test.parquet"), frame.iloc[2:])
    cleave("split", "t.parquet", *HALVES, "--force", "--columns", "n")
    assert pandas.read_parquet("out/test.parquet")["n"].tolist() == [3, 4]


def read_with(reader, path):
    """The rows of a file or a Hive folder."""
    module = pytest.importorskip(reader)
    kind = next(Path(path).rglob("part-*"), Path(path)).name.split(".")[1]
    files = f"{path}/**/part-*" if Path(path).is_dir() else path
    if reader == "duckdb":
        kind = kind.replace("jsonl", "json").replace("tsv", "csv")
        return module.sql(f"from read_{kind}('{files}')").to_arrow_table().to_pylist()
    if reader == "polars":
        options = {"tsv": {"separator": "\t"}, "parquet": {"hive_partitioning": True}}.get(kind, {})
        scan = {"jsonl": "ndjson", "tsv": "csv", "arrow": "ipc"}.get(kind, kind)
        return getattr(module, f"scan_{scan}")(files, **options).collect().to_dicts()
    if kind == "jsonl":
        return pytest.importorskip("pyarrow.json").read_json(path).to_pylist()
    if kind == "tsv":
        kind = module.CsvFileFormat(pytest.importorskip("pyarrow.csv").ParseOptions(delimiter="\t"))
    return module.dataset(path, format=kind, partitioning="hive").to_table().to_pylist()


READERS = ["pyarrow.dataset", "polars", "duckdb"]
WRITTEN = ["csv", "tsv", "jsonl", "parquet", "arrow", "csv.gz", "jsonl.zst"]


@pytest.mark.parametrize(
    ("reader", "kind"), [(r, k) for r in READERS for k in WRITTEN if (r, k) != ("duckdb", "arrow")]
)
def test_other_programs_read_our_parts(reader, kind):
    cleave("split", FLOWERS, "--sizes", "140,rest", "--in-order", "--to", kind, "--chunk-size", 500, "-o", "out")
    with open(FLOWERS, newline="") as file:
        expected = list(csv.DictReader(file))[:140]
    parse = {"id": int, "height": int, "petal_length": float, "petal_width": float}
    rows = [row | {"picked": str(row["picked"])[:10]} for row in read_with(reader, f"out/train.{kind}")]
    assert [{name: value or None for name, value in row.items()} for row in rows] == [
        {name: parse.get(name, str)(cell) if cell else None for name, cell in row.items()} for row in expected
    ]


@pytest.mark.parametrize("reader", READERS)
def test_other_programs_read_our_hive_folders(reader):
    keys = ["plain", "a b", "a/b", "../up", "k=v", "50%", "%41", "é", "a+b", "Plain", "a:b*?", None]
    table = pa.table({"row": range(24), "key": keys * 2, "year": [2023] * 12 + [2024] * 12})
    cleave("partition", write_arrow("t.parquet", table), "--by", "year,key", "-o", "out")
    assert read_arrow("out/year=2023/key=plain/part-0.parquet").column_names == ["row"]
    assert sorted(read_with(reader, "out"), key=lambda row: row["row"]) == table.to_pylist()
    assert sorted(loaded("out", "--columns", "row,key,year")[1]) == [list(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize("writer", ["polars", "duckdb"])
def test_files_of_other_programs(writer):
    module = pytest.importorskip(writer)
    if writer == "polars":
        module.read_csv(FLOWERS, try_parse_dates=True).write_parquet("in", partition_by="species")
    else:
        module.sql(f"copy (from '{FLOWERS}') to 'in' (format parquet, partition_by species)")
    types, rows = loaded("in", "--columns", ",".join(read_csv(FLOWERS)[0]))
    assert (types, sorted(rows)) == loaded(FLOWERS)
    assert result("split", "in", "--ratios", "0.8", "--stratify", "species", "-o", "out")["strata"] == 3
    assert sorted(halves()["id"].to_pylist()) == list(range(1, 151)) and "species" in halves().column_names


def test_a_name_that_misleads():
    write_arrow("t.parquet", pa.table({"x": [1]})).rename("000000_0")
    assert loaded("000000_0") == ({"x": "int"}, [[1]])
    assert "t.parquet" in error("describe", write("t.parquet", "a,b\n1,2\n"))
    pointer = write("t.parquet", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    assert "t.parquet" in error("describe", pointer)
    assert "--format parquet" in error("split", Path("000000_0").rename("t.csv"), *HALVES)


def flat_column(generator, kind, rows):
    """Values that are all alike, few, in runs or many, with no nulls, some, or long runs of them."""
    if pa.types.is_boolean(kind):
        pool = [False, True]
    elif pa.types.is_floating(kind):
        pool = [0.0, -0.0, math.nan, math.inf, *(generator.randrange(-(2**20), 2**20) / 8 for _ in range(rows))]
    elif pa.types.is_integer(kind):
        least = 0 if pa.types.is_unsigned_integer(kind) else -(2 ** (kind.bit_width - 1))
        pool = [least + generator.getrandbits(generator.choice([3, kind.bit_width])) for _ in range(rows)]
    elif pa.types.is_temporal(kind):
        pool = [generator.randrange(-20_000, 20_000) * (1 if kind == pa.date32() else 10**6) for _ in range(rows)]
    else:
        pool = ["", *(f"{'aéz'[n % 3] * (n % 40)}{generator.getrandbits(30)}" for n in range(rows))]
    pool = generator.sample(pool, min(len(pool), generator.choice([1, 3, 300, 5000, rows])))
    run = generator.choice([1, 1, 100])
    nulls = generator.choice([0, 0, 0.1, 0.9, 1])
    values = []
    while len(values) < rows:
        values += [None if generator.random() < nulls else generator.choice(pool)] * run
    return pa.array(values[:rows], kind)


@pytest.mark.parametrize(("seed", "rows"), [(0, 140_000), (1, 70_000), (2, 9), (3, 1000), (4, 20_000), (5, 1)])
def test_flat_columns_have_the_values_and_statistics_that_arrow_would_write(seed, rows):
    generator = random.Random(seed)
    names = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 date32 string large_string binary"
    kinds = [*map(pa.type_for_alias, names.split()), pa.timestamp("ms"), pa.timestamp("ns", "UTC")] * 2
    columns = [flat_column(generator, kind, rows) for kind in kinds]
    columns.insert(5, pa.array([{"a": n, "b": [n]} for n in range(rows)]))
    columns.insert(9, pa.array([Decimal(n) for n in range(rows)], pa.decimal128(9, 2)))
    fields = [pa.field(f"c.{i}", each.type, each.null_count > 0 or i % 3 > 0) for i, each in enumerate(columns)]
    codec = ["zstd", "snappy", "gzip", "brotli", "lz4", "none"][seed]
    table = pa.table(columns, pa.schema(fields))
    pq.write_table(table, "t.parquet", compression=codec, use_dictionary=seed != 1)
    cleave("convert", "t.parquet", "-o", "ours.parquet", "--chunk-size", "200MiB")

    def spelled(part):
        floats = [pa.types.is_floating(column.type) for column in part.columns]
        return [column.cast(pa.string()) if is_float else column for column, is_float in zip(part.columns, floats)]

    ours = pq.ParquetFile("ours.parquet", page_checksum_verification=True)
    assert spelled(ours.read()) == spelled(table)
    assert codecs("ours.parquet") == codecs("t.parquet")
    for number in range(ours.num_row_groups):
        pq.write_table(ours.read_row_group(number), "theirs.parquet")
        groups = ours.metadata.row_group(number), pq.read_metadata("theirs.parquet").row_group(0)
        for leaf in range(groups[0].num_columns):
            found, expected = (group.column(leaf).to_dict() for group in groups)
            for key in ("path_in_schema", "physical_type", "num_values", "statistics"):
                assert str(found[key]) == str(expected[key])

    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    assert polars.read_parquet("ours.parquet").equals(polars.read_parquet("t.parquet"))
    assert not duckdb.sql("FROM 'ours.parquet' EXCEPT ALL FROM 't.parquet'").fetchall()


def test_a_part_holds_no_text_of_another():
    texts = ["common"] * 5000 + ["held out"] * 5000
    pq.write_table(pa.table({"text": texts}), "t.parquet", compression="none", store_schema=False)
    cleave("split", "t.parquet", *HALVES)
    assert b"common" in Path("out/train.parquet").read_bytes()
    assert b"held out" not in Path("out/train.parquet").read_bytes()
