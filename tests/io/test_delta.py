"""Tables that deltalake wrote, and logs written here for what it cannot write. Its own reader is the oracle."""

import json
import random
import shutil
import struct
import uuid
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from harness import cleave, error, files_in, fresh_name, result, write

deltalake = pytest.importorskip("deltalake")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

HALVES = ["--ratios", "0.5", "-o", "out"]
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def append(table, path="t", **options):
    deltalake.write_deltalake(path, pa.table(table), mode="append", **options)


def read(*words):
    out = fresh_name().with_suffix(".parquet")
    cleave("convert", *words, "-o", out)
    return pq.read_table(out)


def ids(*words):
    return read(*words)["id"].to_pylist()


def by_the_peer(path="t", version=None):
    """By its query engine, which knows column mapping."""
    query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path, version=version))
    return pa.table(query.execute("SELECT * FROM t ORDER BY id").read_all())


def assert_like_the_peer(path="t", version=None):
    own = read(path, *([] if version is None else ["--table-version", version]))
    assert own.column_names == [field.name for field in deltalake.DeltaTable(path, version=version).schema().fields]
    assert sorted(own.to_pylist(), key=lambda row: row["id"]) == by_the_peer(path, version).to_pylist()
    return own


def log_file(version, rest="json"):
    return Path(f"t/_delta_log/{version:020}.{rest}")


def commit(version, *actions):
    write(log_file(version), "".join(json.dumps(action) + "\n" for action in actions))


def field(name, kind, **metadata):
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


def record(*fields):
    return {"type": "struct", "fields": list(fields)}


def protocol(*features):
    return {
        "protocol": {"minReaderVersion": 3, "minWriterVersion": 7}
        | dict.fromkeys(["readerFeatures", "writerFeatures"], list(features))
    }


def metadata(*fields, partitions=(), configuration=None):
    return {
        "metaData": {
            "id": "4f6d",
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps(record(*fields)),
            "partitionColumns": list(partitions),
            "configuration": configuration or {},
        }
    }


def add(name, table, options=None, **more):
    path = Path("t", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(table), path, **options or {})
    action = {"path": name, "partitionValues": {}, "size": path.stat().st_size, "modificationTime": 1}
    return {"add": action | {"dataChange": True, "stats": json.dumps({"numRecords": pa.table(table).num_rows})} | more}


ID = field("id", "long")


@pytest.mark.parametrize("seed", range(3))
def test_every_version_of_a_random_history(seed):
    draw = random.Random(seed)
    partitions = [None, ["kind"], ["kind", "day"]][seed]
    rows = 0
    for step in range(9):
        what = draw.choice(["append", "append", "delete", "update", "overwrite", "compact"]) if step > 1 else "append"
        if what in ("append", "overwrite"):
            new = {
                "kind": pa.array(draw.choices(["a", "b c", "50%", "x/y=é", None], k=12), pa.string()),
                "id": range(rows, rows + 12),
                "day": pa.array(draw.choices([date(2024, 2, 29), None], k=12), pa.date32()),
                "score": [draw.random() for _ in range(12)],
            }
            deltalake.write_deltalake("t", pa.table(new), mode=what, partition_by=partitions)
            rows += 12
        elif what == "delete":
            deltalake.DeltaTable("t").delete(f"id % 5 = {draw.randrange(5)}")
        elif what == "update":
            deltalake.DeltaTable("t").update({"score": "score + 1"}, predicate="id % 3 = 0")
        else:
            deltalake.DeltaTable("t").optimize.compact()
        if draw.random() < 0.3:
            deltalake.DeltaTable("t").create_checkpoint()
    for version in range(deltalake.DeltaTable("t").version()):
        assert_like_the_peer("t", version)
    assert_like_the_peer()


def test_the_same_parts_as_from_csv():
    for start in range(0, 60, 10):
        append({"id": range(start, start + 10), "user": [f"u{n % 7}" for n in range(start, start + 10)]})
    write("t.csv", "id,user\n" + "".join(f"{n},u{n % 7}\n" for n in range(60)))
    for method in ([], ["--group", "user"], ["--stratify", "user"], ["--shuffle"], ["--where", "id > 20"]):
        parts = []
        for source in ("t", "t.csv"):
            cleave("split", source, "--ratios", "0.7", *method, "--to", "csv", "-o", out := fresh_name())
            parts.append([(out / name).read_bytes() for name in ("train.csv", "test.csv")])
        assert parts[0] == parts[1]
    assert [part["file"] for part in result("split", "t/", *HALVES)["parts"]] == ["train.parquet", "test.parquet"]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.string(), ["007", "NA", "a+b %20", "__HIVE"]),
        (pa.int8(), [-128, 127]),
        (pa.int64(), [-(2**63), 2**63 - 1]),
        (pa.float32(), [0.1, -1e20]),
        (pa.float64(), [0.1, 1e-30, float("inf")]),
        (pa.bool_(), [True, False]),
        (pa.date32(), [date(1969, 12, 31), date(2024, 2, 3)]),
        (pa.timestamp("us"), [datetime(2024, 2, 3, 4, 5, 6, 789012)]),
        (pa.timestamp("us", "UTC"), [datetime(1960, 2, 3, 4, 5, 6, tzinfo=UTC)]),
        (pa.decimal128(10, 2), [Decimal("12.50"), Decimal("0.01")]),
        (pa.binary(), [b"\x01\x02a"]),
    ],
    ids=str,
)
def test_partition_values_have_their_types(kind, values):
    table = pa.table({"key": pa.array([*values, None], kind), "id": range(len(values) + 1)})
    append(table, partition_by=["key"])
    assert read("t").sort_by("id") == table
    deltalake.DeltaTable("t").create_checkpoint()
    assert read("t").sort_by("id") == table


def test_partition_values_come_from_the_log_as_spark_spells_them():
    fields = [field("small", "decimal(12,9)"), field("at", "timestamp"), field("ratio", "double"), field("s", "string")]
    values = {"small": "1.5E-7", "at": "2024-02-03T04:05:06.000007Z", "ratio": "1.0E10", "s": ""}
    names = [each["name"] for each in fields]
    commit(0, protocol(), metadata(ID, *fields, partitions=names), add("s=no/a", {"id": [1]}, partitionValues=values))
    at = datetime(2024, 2, 3, 4, 5, 6, 7, tzinfo=UTC)
    assert read("t").to_pylist() == [{"id": 1, "small": Decimal("1.5E-7"), "at": at, "ratio": 1e10, "s": None}]
    commit(1, add("b", {"id": [2]}, partitionValues=values | {"ratio": "high"}))
    assert 't/b: the partition value "high" does not fit column "ratio"' in error("describe", "t").replace("'", '"')


def test_a_partition_column_is_a_key():
    append({"id": range(40), "site": [n % 4 for n in range(40)]}, partition_by=["site"])
    cleave("split", "t", "--group", "site", "--where", "site > 1", "--per-file", *HALVES)
    sites = [pq.read_table(path, partitioning=None)["site"].to_pylist() for path in Path("out").rglob("*.parquet")]
    assert sorted(filter(None, sites)) == [[2] * 10, [3] * 10]


def test_columns_and_members_that_came_later_are_null_in_old_files():
    append({"id": [1], "meta": [{"a": 1}], "turns": [[{"role": "user"}]]})
    later = {"new": ["x"], "id": [2], "meta": [{"b": "y", "a": 2}], "turns": [[{"text": "hi", "role": "bot"}, None]]}
    append(later, schema_mode="merge")
    assert read("t").to_pylist()[1] == {name: values[0] for name, values in later.items()}
    assert read("t").to_pylist()[0] == {
        "id": 1,
        "meta": {"a": 1, "b": None},
        "turns": [{"role": "user", "text": None}],
        "new": None,
    }
    assert read("t", "--table-version", 0).column_names == ["id", "meta", "turns"]
    assert read("t", "--chunk-size", 1) == read("t")
    assert ids("t", "--where", "meta.b IS NULL") == [1]


def test_all_types_come_back():
    table = pa.table(
        {
            "id": pa.array([1, 2], pa.int16()),
            "text": pa.array(["é", None], pa.large_string()),
            "kind": pa.array(["a", "a"]).dictionary_encode(),
            "price": pa.array([Decimal("-1.25"), None], pa.decimal128(5, 2)),
            "tags": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int32())),
            "vector": pa.array([[0.5, None], None], pa.list_(pa.float32())),
            "at": pa.array([datetime(2024, 1, 1, tzinfo=UTC), None], pa.timestamp("us", "UTC")),
        }
    )
    append(table)
    assert assert_like_the_peer().schema.types == pa.schema(deltalake.DeltaTable("t").schema().to_arrow()).types


def test_the_times_of_spark():
    times = [datetime(1969, 12, 31, 23, 59, 59, 999999, tzinfo=UTC), None, datetime(2024, 1, 1, tzinfo=UTC)]
    table = {"id": [1, 2, 3], "at": times, "inside": [{"at": time} for time in times]}
    schema = metadata(ID, field("at", "timestamp"), field("inside", record(field("at", "timestamp"))))
    commit(0, protocol(), schema, add("a", table, {"use_deprecated_int96_timestamps": True, "store_schema": False}))
    assert read("t") == pa.table(table)


@pytest.mark.parametrize(
    ("stored", "name", "wider", "values"),
    [
        (pa.int8(), "long", pa.int64(), [-128, 127]),
        (pa.int32(), "double", pa.float64(), [-(2**31), 5]),
        (pa.int32(), "decimal(12,2)", pa.decimal128(12, 2), [-(2**31), 5]),
        (pa.float32(), "double", pa.float64(), [0.1]),
        (pa.decimal128(5, 2), "decimal(30,12)", pa.decimal128(30, 12), [Decimal("-999.99")]),
        (pa.date32(), "timestamp_ntz", pa.timestamp("us"), [date(1969, 12, 31)]),
    ],
    ids=str,
)
def test_widened_types(stored, name, wider, values):
    values = pa.array([*values, None], stored)
    table = pa.table({"flat": values, "listed": pa.array([[value] for value in values.to_pylist()], pa.list_(stored))})
    listed = {"type": "array", "elementType": name, "containsNull": True}
    commit(0, protocol("typeWidening"), metadata(field("flat", name), field("listed", listed)), add("a", table))
    assert read("t") == table.cast(pa.schema({"flat": wider, "listed": pa.list_(pa.field("element", wider))}))


@pytest.mark.parametrize(("values", "problem"), [(["x"], "does not go with"), ([1, 2**40], "does not fit")])
def test_a_file_that_does_not_fit_the_schema(values, problem):
    commit(0, protocol(), metadata(field("id", "integer")), add("a", {"id": values}))
    message = error("split", "t", *HALVES)
    assert "t/a" in message and "id" in message and problem in message


@pytest.mark.parametrize("mode", ["name", "id"])
def test_column_mapping_outlasts_renaming_and_dropping(mode):
    def mapped(name, kind, number):
        return field(name, kind, **{"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"c{number}"})

    def stored(kind, number):
        return pa.field(
            f"c{number}" if mode == "name" else f"x{number}", kind, metadata={"PARQUET:field_id": str(number)}
        )

    def schema(*fields):
        settings = {"delta.columnMapping.mode": mode, "delta.columnMapping.maxColumnId": "7"}
        return metadata(
            mapped("id", "long", 1), *fields, mapped("k", "long", 6), partitions=["k"], configuration=settings
        )

    inner = pa.struct([stored(pa.int64(), 4), stored(pa.int64(), 5)])
    columns = [stored(pa.int64(), 1), stored(pa.string(), 2), stored(inner, 3)]
    table = pa.table([[1], ["old"], pa.array([(4, 5)], inner)], schema=pa.schema(columns))
    first = schema(mapped("note", "string", 2), mapped("s", record(mapped("a", "long", 4), mapped("b", "long", 5)), 3))
    commit(0, protocol("columnMapping"), first, add("Ab/f", table, partitionValues={"c6": "9"}))
    commit(1, schema(mapped("note", "string", 7), mapped("new name", record(mapped("a", "long", 5)), 3)))
    assert read("t", "--table-version", 0).to_pylist() == [{"id": 1, "note": "old", "s": {"a": 4, "b": 5}, "k": 9}]
    assert read("t").to_pylist() == [{"id": 1, "note": None, "new name": {"a": 5}, "k": 9}]
    if mode == "name":
        assert_like_the_peer()


def z85(data):
    data += bytes(-len(data) % 4)
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(Z85[word // 85**place % 85] for word in words for place in range(4, -1, -1))


def roaring(rows, with_runs):
    """Every other container is of runs, if any is."""
    containers = {}
    for row in sorted(rows):
        containers.setdefault(row >> 16, []).append(row & 0xFFFF)
    bodies = []
    for number, values in enumerate(containers.values()):
        if with_runs and number % 2 == 0:
            members = set(values)
            starts, ends = [v for v in values if v - 1 not in members], [v for v in values if v + 1 not in members]
            runs = b"".join(struct.pack("<HH", start, end - start) for start, end in zip(starts, ends))
            bodies.append(struct.pack("<H", len(starts)) + runs)
        elif len(values) <= 4096:
            bodies.append(struct.pack(f"<{len(values)}H", *values))
        else:
            bodies.append(sum(1 << value for value in values).to_bytes(8192, "little"))
    count = len(bodies)
    head = struct.pack("<HHB", 12347, count - 1, 0x55 % 2**count) if with_runs else struct.pack("<II", 12346, count)
    head += b"".join(struct.pack("<HH", key, len(values) - 1) for key, values in containers.items())
    if not with_runs or count >= 4:
        head += b"".join(struct.pack("<I", len(head) + 4 * count + sum(map(len, bodies[:n]))) for n in range(count))
    return struct.pack("<IQI", 1681511377, 1, 0) + head + b"".join(bodies)


def deletion_vector(rows, storage, with_runs=False):
    bitmap = roaring(rows, with_runs)
    vector = {"storageType": storage, "sizeInBytes": len(bitmap), "cardinality": len(rows)}
    if storage == "i":
        return vector | {"pathOrInlineDv": z85(bitmap)}
    name = uuid.uuid4()
    framed = struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    path = write(f"t/ab/deletion_vector_{name}.bin", b"\x01" + framed)
    return vector | {
        "offset": 1,
        "pathOrInlineDv": "ab" + z85(name.bytes) if storage == "u" else path.absolute().as_uri(),
    }


@pytest.mark.parametrize(("storage", "with_runs", "rows"), [("u", 0, 200_000), ("p", 1, 200_000), ("i", 1, 140_000)])
def test_deletion_vectors(storage, with_runs, rows):
    draw = random.Random(storage)
    gone = {*draw.sample(range(rows), 300), *range(49_990, 100_010), rows - 1}
    file = add("a.parquet", {"id": range(rows)}, {"row_group_size": 50_000})["add"]
    first, second = ({"deletionVector": deletion_vector(each, storage, with_runs)} for each in ({3}, gone))
    commit(0, protocol("deletionVectors"), metadata(ID), {"add": file | first})
    commit(1, {"add": file | second}, {"remove": {"path": "a.parquet", "dataChange": True} | first})
    kept = [row for row in range(rows) if row not in gone]
    # On these files the peer's query engine disagrees with its own mask, so only the mask is asked for.
    (mask,) = pa.table(deltalake.DeltaTable("t").deletion_vectors().read_all())["selection_vector"].to_pylist()
    assert [row for row, is_kept in enumerate(mask) if is_kept] == kept
    assert ids("t") == ids("t", "--chunk-size", "100KiB") == kept
    assert ids("t", "--where", "id < 5", "--table-version", 0) == [0, 1, 2, 4]
    assert result("split", "t", *HALVES)["rows"] == len(kept)
    deltalake.DeltaTable("t").create_checkpoint()
    log_file(0).unlink()
    assert ids("t") == kept


@pytest.mark.parametrize("damage", ["flip", "cut", "remove", "count"])
def test_a_damaged_deletion_vector(damage):
    vector = deletion_vector({1, 2}, "u") | ({"cardinality": 3} if damage == "count" else {})
    commit(0, protocol("deletionVectors"), metadata(ID), add("a", {"id": range(5)}, deletionVector=vector))
    (path,) = Path("t/ab").iterdir()
    data = path.read_bytes()
    path.write_bytes({"flip": data[:-6] + b"\x03" + data[-5:], "cut": data[:-1]}.get(damage, data))
    if damage == "remove":
        path.unlink()
    assert path.name in error("split", "t", *HALVES)


def history():
    """Version 3 has a checkpoint, and version 4 is the latest. Returns its ids."""
    for start in (0, 3, 6):
        append({"id": range(start, start + 3)})
    deltalake.DeltaTable("t").delete("id = 1")
    append({"id": [9]})
    before = ids("t")
    deltalake.DeltaTable("t", version=3).create_checkpoint()
    assert sorted(before) == [0, *range(2, 10)]
    return before


def clean_up():
    for version in range(4):
        log_file(version).unlink()
    Path("t/_delta_log/_last_checkpoint").unlink()


def test_a_checkpoint_keeps_the_order_of_the_files():
    before = history()
    assert ids("t") == before
    clean_up()
    assert ids("t") == before
    assert "no longer has version 2" in error("describe", "t", "--table-version", 2)
    assert "its latest is 4" in error("describe", "t", "--table-version", 5)


def test_a_checkpoint_in_parts_counts_only_when_it_is_whole():
    before = history()
    actions = pq.read_table(log_file(3, "checkpoint.parquet"))
    log_file(3, "checkpoint.parquet").unlink()
    pq.write_table(actions[:2], log_file(3, "checkpoint.0000000001.0000000002.parquet"))
    assert ids("t") == before
    pq.write_table(actions[2:], log_file(3, "checkpoint.0000000002.0000000002.parquet"), row_group_size=2)
    clean_up()
    assert ids("t") == before


@pytest.mark.parametrize("spelling", ["json", "parquet"])
def test_a_checkpoint_with_sidecars(spelling):
    before = history()
    actions = pq.read_table(log_file(3, "checkpoint.parquet"))
    log_file(3, "checkpoint.parquet").unlink()
    clean_up()
    sidecar = write("t/_delta_log/_sidecars/s 1.parquet", "")
    pq.write_table(actions.select(["add", "remove"]), sidecar)
    top = [protocol("v2Checkpoint"), metadata(ID), {"checkpointMetadata": {"version": 3}}]
    top.append({"sidecar": {"path": "s%201.parquet", "sizeInBytes": sidecar.stat().st_size, "modificationTime": 1}})
    path = log_file(3, f"checkpoint.{uuid.uuid4()}.{spelling}")
    if spelling == "json":
        write(path, "\n".join(map(json.dumps, top)))
    else:
        top[1]["metaData"] |= {"format": None, "configuration": None}
        pq.write_table(pa.Table.from_struct_array(pa.array(top)), path)
    assert ids("t") == before
    sidecar.unlink()
    assert "s 1.parquet is missing" in error("describe", "t")


def test_a_log_with_a_gap():
    history()
    log_file(1).unlink()
    assert len(ids("t")) == 9
    assert ids("t", "--table-version", 0) == [0, 1, 2]
    assert f"has a gap: version 2 needs the commit {log_file(1).name}" in error("describe", "t", "--table-version", 2)
    log_file(3, "checkpoint.parquet").unlink()
    assert "log of t has a gap" in error("split", "t", *HALVES)


@pytest.mark.parametrize("damage", [b"", b'{"add": {"pa', b'{"add": {"path": 1}}', b"[" * 1_000_000], ids=len)
def test_a_damaged_commit(damage):
    append({"id": [1]})
    write(log_file(1), damage)
    assert f"{log_file(1)} is damaged" in error("split", "t", *HALVES)


def test_damaged_and_missing_files():
    history()
    path = Path(deltalake.DeltaTable("t").file_uris()[0])
    path.write_bytes(path.read_bytes()[:-1])
    assert f"{path.name} is damaged or cut off" in error("split", "t", *HALVES)
    path.unlink()
    assert f"{path.name} is missing" in error("split", "t", *HALVES)
    write(log_file(3, "checkpoint.parquet"), "PAR1")
    assert log_file(3, "checkpoint.parquet").name in error("split", "t", *HALVES)


@pytest.mark.parametrize(
    ("action", "named"),
    [
        (protocol("timestampNtz", "catalogManaged"), "catalogManaged"),
        ({"protocol": {"minReaderVersion": 4, "minWriterVersion": 8}}, "reader of version 4"),
        (metadata(field("v", "variant")), "variant"),
        (metadata(ID, partitions=["day"]), "day"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cleave_cannot_read_is_refused_by_name(action, named):
    append({"id": [1, 2]})
    commit(1, action)
    assert named in error("split", "t", *HALVES)
    assert ids("t", "--table-version", 0) == [1, 2]


def test_a_shallow_clone_names_files_elsewhere():
    file = add("../old table/a.parquet", {"id": [1, 2]})["add"]
    commit(0, protocol(), metadata(ID), {"add": file | {"path": Path("old table/a.parquet").absolute().as_uri()}})
    assert ids("t") == [1, 2]
    assert result("split", "t", "--per-file", *HALVES)["parts"][0]["shards"][0]["file"] == "train/a.parquet"
    commit(1, {"add": file | {"path": "http://127.0.0.1:1/a.parquet"}})
    assert "not on the table's own file system" in error("describe", "t")


def test_a_table_without_rows_has_its_columns():
    schema = pa.schema({"id": pa.int64(), "day": pa.date32()})
    deltalake.DeltaTable.create("t", schema, partition_by=["day"])
    assert read("t") == schema.empty_table()
    append({"id": [1], "day": [date(2024, 1, 1)]})
    deltalake.DeltaTable("t").delete()
    assert cleave("convert", "t", "-o", "-").stdout == b"id,day\n"


def test_verify_reads_the_recorded_version_and_later_splits_the_latest():
    append({"id": range(20)})
    append({"id": range(20, 40)})
    assert result("split", "t", *HALVES)["reading"] == {"table_version": "1"}
    cleave("split", "t", "--table-version", 0, "--ratios", "0.5", "-o", "first")
    append({"id": range(40, 60)})
    for old in ("out", "first"):
        assert result("verify", old, "t")["findings"] == []
        assert result("split", "t", "--like", old, "-o", fresh_name())["rows"] == 60
        grown = result("split", "t", "--extend", old, "-o", new := fresh_name())
        assert (grown["rows"], grown["reading"]) == (60, {"table_version": "2"})
        assert set(ids(f"{old}/test.parquet")) < set(ids(new / "test.parquet"))
    assert result("split", "t", "--extend", "first", "--table-version", 1, "-o", "second")["rows"] == 40
    assert cleave("verify", "out", "t", "--table-version", 2, status=3)


@pytest.mark.parametrize("output", ["t", "t/parts", "t/a/b", "link/parts"])
def test_nothing_is_written_into_a_table(output):
    append({"id": [1, 2]})
    Path("link").symlink_to("t")
    before = files_in("t")
    assert "Delta Lake table" in error("split", "t", "--ratios", "0.5", "-o", output, "--force")
    assert "Delta Lake table" in error("convert", "t", "-o", f"{output}/all.csv")
    assert files_in("t") == before


def test_a_table_is_read_alone_and_whole():
    append({"id": [1, 2]})
    append({"id": [3]})
    shutil.copytree("t", "lake/u")
    assert "together with other inputs" in error("split", "t", "lake/u", *HALVES, status=2)
    assert "name its folder" in error("split", "lake", *HALVES)
    assert "neither a folder with a manifest" in error("audit", "t")
    assert result("audit", "t", "lake/u", status=3)["findings"][0]["kind"] == "shared_rows"
    assert "only read" in error("split", "t", "--to", "delta", *HALVES, status=2)
    assert "takes a whole number" in error("describe", "t", "--table-version", "last", status=2)
    assert "--table-version has no effect" in cleave("describe", write("a.csv", "a\n1\n"), "--table-version", 1).stderr


def test_from_python():
    package = pytest.importorskip("cleave")
    append({"id": [1, 2]})
    append({"id": [3]})
    with package.connect() as session:
        assert len(session.load("old", "t", table_version=0)) == 2


def test_on_a_cluster(cluster):
    file = add("a", {"id": range(100)}, {"row_group_size": 10}, partitionValues={"k": "x"})
    file["add"]["deletionVector"] = deletion_vector({5, 95}, "u")
    commit(0, protocol("deletionVectors"), metadata(ID, field("k", "string"), partitions=["k"]), file)
    cluster.start(2)
    assert result("split", "t", *HALVES)["rows"] == 98
    cleave("split", "t", "--ratios", "0.5", "-o", "far", *cluster.option)
    assert files_in("far") == files_in("out")


def test_on_s3(s3):
    append({"id": range(6), "kind": ["a b", "50%", "é+"] * 2}, partition_by=["kind"])
    deltalake.DeltaTable("t").create_checkpoint()
    deltalake.DeltaTable("t").delete("id = 2")
    url = s3.put_folder("lake/t", "t")
    assert read(url) == read(url + "/") == assert_like_the_peer()
    assert len(ids(url, "--table-version", 0)) == 6
    assert "Delta Lake table" in error("split", url, "--ratios", "0.5", "-o", url + "/parts")
