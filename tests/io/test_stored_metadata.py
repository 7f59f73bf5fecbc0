"""What other programs store beside the columns must still be true of the parts, as their own readers show."""

import datetime as dt
import functools
import json
import os
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from formats import need_arrow, read_arrow, write_arrow
from harness import cleave, error, read_csv, result, shell

pa = need_arrow()
pq = pa.parquet
need = pytest.importorskip

HALVES = ["--ratios", "0.5", "--allow-empty", "-o", "out"]
SPARK_KEY = "org.apache.spark.sql.parquet.row.metadata"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("peers")
    settings = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": folder / "hf"}
    settings |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_DIRS": folder}
    settings["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    if Path(sys.prefix, "lib/jvm/bin/java").exists():
        settings["JAVA_HOME"] = f"{sys.prefix}/lib/jvm"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, str(value))
        yield folder


@pytest.fixture(scope="module")
def datasets(home):
    return need("datasets")


@pytest.fixture(scope="module")
def spark(home):
    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    settings |= {"spark.sql.warehouse.dir": str(home / "warehouse"), "spark.sql.session.timeZone": "UTC"}
    settings |= {"spark.sql.codegen.wholeStage": "false", "spark.ui.showConsoleProgress": "false"}
    context = need("pyspark").SparkContext
    session = need("pyspark.sql").SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()
    # Other tests need a JVM with their own settings. This one ends when its input does.
    context._gateway.shutdown()
    context._gateway.proc.stdin.close()
    context._gateway.proc.wait()
    context._gateway = context._jvm = None


@pytest.fixture(scope="module")
def pandas():
    return need("pandas")


@pytest.fixture(scope="module")
def polars():
    return need("polars")


@pytest.fixture(scope="module")
def duckdb():
    return need("duckdb")


@pytest.fixture(scope="module")
def pyarrow():
    return pa


# Each writer makes a file with the columns `row`, `key` and `value`, and others that only it would write so.


def write_pandas(pandas, path, rows):
    columns = plain_columns(rows) | {
        "value": pandas.array([row if row % 3 else None for row in rows], "Int16"),
        "level": pandas.Categorical(["low", "high"] * 4, ["low", "unused", "high"], ordered=True),
        "at": pandas.date_range("2024-03-30", periods=8, tz="Europe/Berlin", unit="us"),
    }
    frame = pandas.DataFrame(columns, index=pandas.RangeIndex(900 - 3 * rows.start, 900 - 3 * rows.stop, -3, name="id"))
    frame.to_parquet(path, row_group_size=3)


def write_polars(polars, path, rows):
    columns = plain_columns(rows) | {
        "value": polars.Series(["low", "high"] * 4, dtype=polars.Enum(["low", "unused", "high"])),
        "word": polars.Series([f"w{row // 2}" for row in rows], dtype=polars.Categorical),
        "at": polars.Series(rows, dtype=polars.Datetime("ms", "Asia/Tokyo")),
        "vector": polars.Series([[row, 0.5] for row in map(float, rows)], dtype=polars.Array(polars.Float32, 2)),
    }
    polars.DataFrame(columns).write_parquet(path, row_group_size=3)


def write_pyarrow(_, path, rows):
    table = pa.table(plain_columns(rows), metadata={"made by": "a test"})
    table = table.append_column(pa.field("value", pa.int32(), False, {"unit": "kg"}), pa.array(rows, "int32"))
    table = table.append_column("price", [[Decimal(row) / 4 + Decimal("10.00") for row in rows]])
    table = table.append_column("point", [[{"x": row, "tags": ["a"] * (row % 3)} for row in rows]])
    pq.write_table(table, path, sorting_columns=[pq.SortingColumn(0)])


def write_duckdb(duckdb, path, rows):
    query = f"""select range as row, 'k' || range % 2 as key, range::utinyint as value, [range, null] as list,
                date '2024-01-01' + range::int as day from range({rows.start}, {rows.stop})"""
    duckdb.sql(f"copy ({query}) to '{path}'")


def write_spark(spark, path, rows):
    frame = spark.range(rows.start, rows.stop, numPartitions=1).selectExpr(
        "id as row",
        "concat('k', id % 2) as key",
        "timestamp_micros((id - 3) * 100000000000001) as value",
        "timestamp_ntz '2024-03-01 12:30:00.000005' as local",
        "array(named_struct('at', timestamp_micros(id - 3))) as events",
        "make_dt_interval(id) as span",
    )
    frame.withMetadata("row", {"comment": "from 0"}).write.parquet(f"{path}.folder")
    next(Path(f"{path}.folder").glob("*.parquet")).rename(path)


def write_datasets(datasets, path, rows):
    columns = plain_columns(rows) | {"value": [row % 2 for row in rows], "tags": [[row % 3] for row in rows]}
    data = datasets.Dataset.from_dict(columns).cast_column("value", datasets.ClassLabel(names=["dog", "cat"]))
    data.cast_column("tags", datasets.Sequence(datasets.ClassLabel(names=["O", "B", "I"]))).to_parquet(path)


def plain_columns(rows):
    return {"row": list(rows), "key": [f"k{row % 2}" for row in rows]}


# Each reader gives the types by column, and the rows. Only pandas sees its index in the input, so the others pass over
# the column `id` that holds it in the parts.


def read_pandas(pandas, path):
    frame = pandas.read_feather(path) if path.suffix == ".arrow" else pandas.read_parquet(path)
    if frame.index.name is not None or not frame.index.equals(pandas.RangeIndex(len(frame))):
        frame[f"[index {frame.index.name}]"] = frame.index
    types = {name: repr(kind) if getattr(kind, "ordered", 0) else str(kind) for name, kind in frame.dtypes.items()}
    return types, frame.to_dict("records")


def read_polars(polars, path):
    frame = polars.read_ipc(path) if path.suffix == ".arrow" else polars.read_parquet(path)
    frame = frame.drop("id", strict=False)
    return dict(frame.schema), frame.to_dicts()


def read_pyarrow(_, path):
    table = read_arrow(path)
    if table.schema.pandas_metadata and "id" in table.column_names:
        table = table.drop_columns("id")
    return {field.name: (field.type, field.nullable, field.metadata) for field in table.schema}, table.to_pylist()


def read_duckdb(duckdb, path):
    rows = duckdb.sql(f"select columns(name -> name != 'id') from read_parquet('{path}', hive_partitioning=false)")
    return dict(zip(rows.columns, map(str, rows.types))), rows.to_arrow_table().to_pylist()


def read_spark(spark, path):
    frame = spark.read.parquet(str(path)).drop("id")
    return {field.name: (field.dataType, field.metadata) for field in frame.schema}, [
        r.asDict() for r in frame.collect()
    ]


def read_datasets(datasets, path):
    """load_dataset() would add only a cache, and take ten times as long."""
    table = read_arrow(path)
    features = datasets.Features.from_arrow_schema(table.schema)
    features.pop("id", None)
    return dict(features), datasets.Dataset(table.select(list(features)).cast(features.arrow_schema)).to_list()


PEERS = ["pandas", "polars", "pyarrow", "duckdb", "spark", "datasets"]
# The command, the input files, and the columns that the parts have, given those of the input.
STEPS = {
    "split": ("split {a} --ratios 0.5 --shuffle -o {out}", "a", list),
    "tag": ("split {a} --ratios 0.5 --tag part -o {out}", "a", lambda names: [*names, "part"]),
    "columns": ("split {a} --ratios 0.5 --columns value,row -o {out}", "a", lambda _: ["value", "row"]),
    "partition": ("partition {a} --by key -o {out}", "a", lambda names: [name for name in names if name != "key"]),
    "files": ("split {a} {b} --ratios 0.5 --chunk-size 100 -o {out}", "ab", list),
    "arrow": ("split {a} {b} --ratios 0.5 --to arrow -o {out}", "ab", list),
    "frames": (
        "load t {a} {b}; split t --ratios 0.5; save t.train {out}/0.parquet; save t.test {out}/1.parquet",
        "ab",
        list,
    ),
}


@functools.cache
def input_file(writer, peer, path):
    globals()[f"write_{writer}"](peer, path, range(8) if path.stem.endswith("a") else range(8, 16))
    return path


@functools.cache
def parts_after(step, out, a, b):
    command = STEPS[step][0].format(a=a, b=b, out=out)
    out.mkdir(exist_ok=True)
    shell(command) if step == "frames" else cleave(*command.split())
    return [path for path in out.rglob("*.*") if path.suffix != ".json"]


@functools.cache
def read(reader, peer, path):
    return globals()[f"read_{reader}"](peer, path)


@pytest.mark.parametrize(
    ("writer", "step", "reader"),
    [(w, s, r) for w in PEERS for s in STEPS for r in PEERS if s != "arrow" or r not in ("duckdb", "spark")],
)
def test_a_reader_finds_in_the_parts_what_it_finds_in_the_input(writer, step, reader, home, request):
    writing, reading = request.getfixturevalue(writer), request.getfixturevalue(reader)
    inputs = {name: input_file(writer, writing, home / f"{writer}-{name}.parquet") for name in "ab"}
    _, used, columns_after = STEPS[step]
    types = read(reader, reading, inputs["a"])[0]
    index = [name for name in types if name.startswith("[")]
    names = columns_after([name for name in types if name not in index]) + index
    kept = [name for name in names if name in types]

    found = []
    for part in parts_after(step, home / f"{writer}-{step}", **inputs):
        own_types, rows = read(reader, reading, part)
        assert list(own_types) == names
        assert [own_types[name] for name in kept] == [types[name] for name in kept]
        found += rows
    assert {row.get("part") for row in found} == ({"train", "test"} if step == "tag" else {None})
    expected = [row for name in used for row in read(reader, reading, inputs[name])[1]]
    found.sort(key=lambda row: row["row"])
    assert [[repr(row[name]) for name in kept] for row in found] == [[repr(row[n]) for n in kept] for row in expected]


def parts(extension="parquet"):
    return [os.path.abspath(f"out/{name}.{extension}") for name in ("train", "test")]


def write_frames(*frames, extension="parquet"):
    Path("in").mkdir()
    for name, frame in zip("abc", frames):
        table = pa.Table.from_pandas(frame)
        if extension == "parquet":
            pq.write_table(table, f"in/{name}.parquet", row_group_size=4)
            continue
        with (pa.ipc.new_file if extension == "arrow" else pa.ipc.new_stream)(
            f"in/{name}.{extension}", table.schema
        ) as out:
            out.write_table(table, max_chunksize=4)


def frame_of_parts(pandas, extension="parquet"):
    return pandas.concat(map(pandas.read_parquet if extension == "parquet" else pandas.read_feather, parts(extension)))


INDEXES = {
    "named": lambda pd: [pd.RangeIndex(100, 110, name="id"), pd.RangeIndex(200, 210, name="id")],
    "named from 0": lambda pd: [pd.RangeIndex(10, name="id")],
    "named like a column": lambda pd: [pd.RangeIndex(5, 15, name="row")],
    "named by a number": lambda pd: [pd.RangeIndex(5, 15, name=7)],
    "steps": lambda pd: [pd.RangeIndex(0, 29, 3), pd.RangeIndex(9, -10, -2)],
    "slices of one frame": lambda pd: [pd.RangeIndex(10), pd.RangeIndex(10, 20)],
    "ranges and values": lambda pd: [pd.RangeIndex(10), pd.Index([30, 12, 25]), pd.RangeIndex(40, 50)],
    "levels": lambda pd: [pd.MultiIndex.from_product([["x", "y"], range(3)], names=["site", None])],
    "times": lambda pd: [pd.date_range("2024-01-01", periods=6, tz="Asia/Tokyo")],
}


@pytest.mark.parametrize("extension", ["parquet", "arrow", "arrows"])
@pytest.mark.parametrize("name", INDEXES)
def test_each_row_keeps_its_index(pandas, name, extension):
    indexes = enumerate(INDEXES[name](pandas))
    frames = [pandas.DataFrame({"row": range(100 * n, 100 * n + len(each)), "x": 1}, each) for n, each in indexes]
    write_frames(*frames, extension=extension)
    cleave("split", "in", *HALVES, "--columns", "row")
    found = frame_of_parts(pandas, extension.removesuffix("s"))
    pandas.testing.assert_frame_equal(
        found.iloc[found["row"].argsort()], pandas.concat(frames)[["row"]], check_freq=False
    )


def test_a_restored_index_is_a_column_like_any_other(pandas):
    write_frames(*[pandas.DataFrame({"x": [x] * 4}, pandas.RangeIndex(5, 9, name="id")) for x in "ab"])
    cleave("convert", "in", "-o", "t.csv")
    assert read_csv("t.csv") == [["x", "id"], *([x, str(row)] for x in "ab" for row in range(5, 9))]
    cleave("convert", "in", "--columns", "x", "-o", "x.csv")
    assert read_csv("x.csv")[0] == ["x"]
    assert result("split", "in", *HALVES, "--group", "id", "--local-nodes", 2)["groups"] == 4
    train, test = (set(pandas.read_parquet(part).index) for part in parts())
    assert sorted([*train, *test]) == [5, 6, 7, 8]
    cleave("audit", "out")
    cleave("convert", "in", "--type", "id=text", "-o", "t.parquet")
    assert pandas.read_parquet("t.parquet").index.tolist() == list("56785678")


def test_only_a_file_without_rows_may_lack_the_named_range(pandas):
    frame = pandas.DataFrame({"x": [1, 2]}, pandas.RangeIndex(5, 7, name="id"))
    write_frames(frame.reset_index(drop=True)[:0], frame, frame.reset_index(drop=True))
    cleave("convert", "in/a.parquet", "in/b.parquet", "-o", "t.parquet")
    pandas.testing.assert_frame_equal(pandas.read_parquet("t.parquet"), frame)
    assert "c.parquet has no column 'id'" in error("split", "in", *HALVES)


def test_the_default_index_and_a_stale_range_add_no_column(pandas):
    write_frames(pandas.DataFrame({"x": range(4)}), pandas.DataFrame({"x": range(4)}))
    stale = pa.Table.from_pandas(pandas.DataFrame({"x": range(2)}, pandas.RangeIndex(7, 9)))
    write_arrow("stale.parquet", pa.concat_tables([stale, stale]))
    for source in ("in", "stale.parquet"):
        cleave("split", source, *HALVES, "--force")
        assert read_arrow(parts()[0]).column_names == ["x"]
        assert pandas.read_parquet(parts()[0]).index[0] == 0


def test_row_numbers_hide_no_leak_and_are_no_feature(pandas):
    frame = pandas.DataFrame({"x": [1, 2, 3, 3, 4, 5], "y": list("abaaab")})
    write_frames(frame[:3], frame[3:])
    cleave("split", "in", *HALVES, "--in-order")
    assert "__index_level_0__" in read_arrow(parts()[0]).column_names
    assert result("audit", *parts(), status=3)["findings"][0]["count"] == 1
    assert result("learn", "linear", "in", "--label", "y", "-o", "model")["features"] == 1


@pytest.mark.parametrize("labels", [[0, 1], [("a", 1), ("a", 2)], ["a", float("nan")]], ids=str)
def test_a_new_column_among_labels_that_are_not_texts(pandas, labels):
    frame = pandas.DataFrame([[1, 2], [3, 4]], pandas.RangeIndex(5, 7), pandas.Index(labels))
    write_frames(frame)
    cleave("split", "in", *HALVES, "--in-order", "--tag", "part")
    found = pandas.read_parquet("out/tagged.parquet")
    assert (found.index.tolist(), found.values.tolist()) == ([5, 6], [[1, 2, "train"], [3, 4, "test"]])


@pytest.mark.parametrize(
    ("first", "second", "wide"),
    [
        (([1, None], "Int8"), ([2000, 2**53 + 1], "Int64"), "Int64"),
        (([1, 2], "int64"), ([None, 2**53 + 1], "Int64"), "Int64"),
        (([-1, 2], "Int8"), ([255, 3], "UInt8"), "int16"),
        (([1, 2], "Int8"), ([0.5, 1.5], "float32"), "float64"),
        (([None, None], "object"), ([True, None], "boolean"), "boolean"),
    ],
)
def test_pandas_reads_all_values_of_a_widened_column(pandas, first, second, wide):
    write_frames(*(pandas.DataFrame({"v": pandas.Series(values, dtype=kind)}) for values, kind in (first, second)))
    cleave("convert", "in", "-o", "t.parquet")
    expected = pandas.Series(first[0] + second[0], dtype=wide, name="v")
    pandas.testing.assert_series_equal(pandas.read_parquet("t.parquet")["v"], expected)


def test_pandas_reads_a_column_of_a_new_type(pandas):
    write_frames(pandas.DataFrame({"v": pandas.array([1, 2], "Int8"), "w": pandas.array(["3", "4"], "string")}))
    cleave("convert", "in", "--type", "v=text", "--type", "w=int", "-o", "t.parquet")
    assert pandas.read_parquet("t.parquet").to_dict("list") == {"v": ["1", "2"], "w": [3, 4]}


def test_periods_of_two_lengths_are_refused(pandas):
    write_frames(*(pandas.DataFrame({"p": pandas.period_range("2024", periods=2, freq=unit)}) for unit in "DM"))
    assert "b.parquet: column 'p'" in error("split", "in", *HALVES)


@pytest.mark.parametrize(("second", "ordered"), [("ac", True), ("abcd", True), ("ca", False)])
def test_categories_stay_ordered_only_if_the_files_agree(pandas, second, ordered):
    write_frames(
        *(pandas.DataFrame({"c": pandas.Categorical(["a", "c"], list(each), True)}) for each in ("abc", second))
    )
    cleave("convert", "in", "-o", "t.parquet")
    found = pandas.read_parquet("t.parquet")["c"]
    assert (found.tolist(), found.cat.ordered) == (list("acac"), ordered)


def test_polars_reads_enums_that_differ(polars):
    for name, values in {"a": ["x", "y"], "b": ["z", "x"]}.items():
        polars.DataFrame({"e": values}, {"e": polars.Enum(values)}).write_parquet(f"{name}.parquet")
    cleave("convert", "a.parquet", "b.parquet", "-o", "t.parquet")
    assert polars.read_parquet("t.parquet")["e"].to_list() == list("xyzx")


@pytest.mark.parametrize("sizes", ["850000,rest", "900000,rest"])
def test_polars_reads_an_arrow_file_whose_dictionaries_grew(polars, sizes):
    kind = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema({"k": kind, "inner": pa.struct({"k": kind})})
    values = [None] * 300_000 + ["a"] * 300_000 + ["b"] * 300_000
    with pa.ipc.new_stream("t.arrows", schema) as writer:
        for start in range(0, len(values), 300_000):
            column = pa.array(values[start : start + 300_000], kind)
            writer.write_batch(pa.record_batch([column, pa.StructArray.from_arrays([column], ["k"])], schema))
    cleave("split", "t.arrows", "--sizes", sizes, "--in-order", "--allow-empty", "--to", "arrow", "-o", "out")
    found = polars.concat(map(polars.read_ipc, parts("arrow")))
    assert found["k"].to_list() == found["inner"].struct.field("k").to_list() == values
    assert pa.concat_tables(map(read_arrow, parts("arrow")))["k"].cast("string").to_pylist() == values


def write_with(path, key, stored, **columns):
    return write_arrow(path, pa.table(columns, metadata={key: json.dumps(stored)}))


@pytest.mark.parametrize("nested", [False, True])
def test_classes_that_are_numbered_differently_are_refused(nested):
    for name, classes in {"a": ["cat", "dog"], "b": ["cat", "dog"], "c": ["dog", "cat"]}.items():
        feature = {"_type": "ClassLabel", "names": classes}
        features = {"label": {"_type": "List", "feature": feature} if nested else feature}
        labels = [[0], [1]] if nested else [0, 1]
        write_with(f"in/{name}.parquet", "huggingface", {"info": {"features": features}}, label=labels, x=[1, 2])
    message = error("split", "in", *HALVES)
    assert "a.parquet" in message and "c.parquet" in message and "'label'" in message
    assert "'label'" in error("split", "in", *HALVES, "--columns", "x,label")
    cleave("split", "in", *HALVES, "--columns", "x")


def test_parts_do_not_share_a_fingerprint(datasets):
    features = {"label": {"_type": "ClassLabel", "names": ["cat", "dog"]}}
    write_with("t.parquet", "huggingface", {"info": {"features": features}, "fingerprint": "1234"}, label=[0, 1])
    cleave("split", "t.parquet", *HALVES, "--in-order")
    train, test = (datasets.Dataset(read_arrow(part)) for part in parts())
    assert train._fingerprint != test._fingerprint
    loaded = datasets.Dataset.from_parquet(parts()[1])
    assert loaded.features["label"].int2str(loaded[0]["label"]) == "dog"


def test_spark_sees_added_and_changed_columns(spark):
    for year, kind, value in [(2023, "integer", 1), (2024, "long", 2**40)]:
        fields = [("id", kind), ("span", "interval day"), ("price", "string")]
        fields = [{"name": name, "type": own, "nullable": True, "metadata": {}} for name, own in fields]
        columns = {
            "id": pa.array([value], "int32" if value == 1 else "int64"),
            "span": [86400 * 10**6],
            "price": ["1.5"],
        }
        write_with(
            f"in/year={year}/day=2024-03-01/a.parquet", SPARK_KEY, {"type": "struct", "fields": fields}, **columns
        )
    cleave("split", "in", *HALVES, "--type", "price=decimal")
    rest = {"span": dt.timedelta(1), "price": Decimal("1.5"), "day": dt.date(2024, 3, 1)}
    found = [row.asDict() for row in sorted(spark.read.parquet(*parts()).collect())]
    assert found == [{"id": 1, "year": 2023} | rest, {"id": 2**40, "year": 2024} | rest]


def test_spark_reads_its_own_types_and_far_times(spark):
    folder = os.path.abspath("in")
    others = "parse_json('{\"a\": 1}') as v, 'a' collate utf8_lcase as c, interval 2 months as m"
    for row, time in enumerate(["1969-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999"]):
        query = f"select {row} as row, timestamp '{time}' as t, array(timestamp '{time}') as ts, {others}"
        spark.sql(query).write.mode("append").parquet(folder)
    cleave("split", "in", *HALVES)
    expected, found = spark.read.parquet(folder), spark.read.parquet(*parts())
    assert found.schema == expected.schema
    assert sorted(found.toJSON().collect()) == sorted(expected.toJSON().collect())


def test_spark_reads_int96_without_a_stored_schema(spark):
    table = pa.table({"t": [dt.datetime(2024, 1, 1, 8, 0, 0, 5), dt.datetime(1950, 1, 1, 8, 0, 0, 5)]})
    write_arrow("t.parquet", table, use_deprecated_int96_timestamps=True, store_schema=False)
    cleave("split", "t.parquet", *HALVES)
    expected, found = spark.read.parquet(os.path.abspath("t.parquet")), spark.read.parquet(*parts())
    assert (found.schema, sorted(found.collect())) == (expected.schema, sorted(expected.collect()))


def test_files_of_two_calendars_get_a_note():
    for name, version in {"a": "3.5.0", "b": "2.4.8"}.items():
        write_arrow(f"in/{name}.parquet", pa.table({"x": [1]}, metadata={"org.apache.spark.version": version}))
    assert "b.parquet: the calendar" in cleave("split", "in", *HALVES).stderr


def test_the_folder_of_the_empty_text_gets_a_warning():
    write_arrow("t.parquet", pa.table({"k": ["", "a"], "x": ["b", None]}))
    assert "warning: column 'k'" in cleave("partition", "t.parquet", "--by", "k", "-o", "out").stderr
    assert "warning" not in cleave("partition", "t.parquet", "--by", "x", "-o", "other").stderr


def test_duckdb_reads_types_that_arrow_lacks(duckdb):
    query = "select interval 3 days i, [interval 1 month] l, timetz '12:00:00+00' z, time '12:00:00' t, uuid() u"
    duckdb.sql(f"copy ({query}, json '[1]' j) to 't.parquet'")
    cleave("convert", "t.parquet", "-o", "u.parquet")
    expected, found = duckdb.sql("from 't.parquet'"), duckdb.sql("from 'u.parquet'")
    assert (found.types, found.fetchall()) == (expected.types, expected.fetchall())


def test_geoparquet():
    def write_place(name, kind, **more):
        entry = {"encoding": "WKB", "geometry_types": [kind], "bbox": [0, 0, 1, 1]} | more
        entry["covering"] = {"bbox": {"xmin": ["box", "xmin"]}}
        stored = {"version": "1.1.0", "primary_column": "shape", "columns": {"shape": entry, "centre": entry}}
        write_with(f"in/{name}.parquet", "geo", stored, shape=[b""], centre=[b""], box=[{"xmin": 0.0}])

    def stored_after(*options):
        cleave("split", "in", *HALVES, "--force", *options)
        return json.loads(pq.read_metadata(parts()[0]).metadata.get(b"geo", "null"))

    write_place("a", "Point")
    expected = {"encoding": "WKB", "geometry_types": ["Point"], "covering": {"bbox": {"xmin": ["box", "xmin"]}}}
    assert stored_after()["columns"]["shape"] == expected
    write_place("b", "Polygon", crs={"id": {"authority": "EPSG", "code": 4326}})
    columns = {"centre": {"encoding": "WKB", "geometry_types": []}}
    assert stored_after("--columns", "centre") == {"version": "1.1.0", "primary_column": "centre", "columns": columns}
    assert stored_after("--columns", "box") is None
    write_place("c", "Point", crs={"id": {"authority": "EPSG", "code": 3857}})
    assert "coordinate system of column 'shape'" in error("split", "in", *HALVES, "--force")


def test_only_what_the_files_agree_on_is_kept():
    for name in "ab":
        pairs = {"same": "1", "own": name}
        table = pa.table([range(9)], pa.schema([pa.field("x", pa.int64(), metadata=pairs)], pairs))
        write_arrow(f"in/{name}.parquet", table, sorting_columns=[pq.SortingColumn(0)])
    cleave("convert", "in", "-o", "t.parquet")
    schema = pq.read_schema("t.parquet")
    assert schema.metadata == schema.field("x").metadata == {b"same": b"1"}
    assert not pq.read_metadata("t.parquet").row_group(0).sorting_columns


@pytest.mark.parametrize("key", ["pandas", "huggingface", "geo", SPARK_KEY])
@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"columns": 1, "index_columns": [{}], "info": 1, "fields": [1]}',
        '{"a":' * 99_999 + "1" + "}" * 99_999,
    ],
    ids=["cut off", "a list", "other members", "deep"],
)
def test_a_damaged_stored_schema_is_left_out(key, text):
    for name in "ab":
        write_arrow(f"in/{name}.parquet", pa.table({"x": [1]}, metadata={key: text}))
    cleave("split", "in", *HALVES)
    part = read_arrow(parts()[0])
    assert (part.to_pydict(), part.schema.metadata or {}) == ({"x": [1]}, {})
