"""Each Arrow type through Parquet and Arrow IPC files, as a key, and as text."""

import datetime as dt
import json
import uuid
from decimal import Decimal
from pathlib import Path

import pytest

from formats import need_arrow, read_arrow, write_arrow
from harness import cleave, error, loaded, result, shell, write

pa = need_arrow()

UUID = uuid.UUID("12345678-9abc-def0-1234-56789abcdef0")
POINT = pa.struct([("x", pa.int8()), ("tags", pa.list_(pa.string()))])
# For each column: the Arrow type, cleave's type, two values, and the first as text.
COLUMNS = {
    "bool": (pa.bool_(), "bool", [True, False], "true"),
    "int8": (pa.int8(), "int", [-128, 127], "-128"),
    "uint16": (pa.uint16(), "int", [65535, 0], "65535"),
    "uint32": (pa.uint32(), "int", [2**32 - 1, 0], "4294967295"),
    "int64": (pa.int64(), "int", [-(2**63), 2**63 - 1], "-9223372036854775808"),
    "uint64": (pa.uint64(), "int", [2**64 - 1, 1], "18446744073709551615"),
    "half": (pa.float16(), "float", [1.5, -2.0], "1.5"),
    "float": (pa.float32(), "float", [0.1, float("-inf")], "0.1"),
    "double": (pa.float64(), "float", [1e-7, 0.1], "1e-07"),
    "decimal32": (pa.decimal32(5, 2), "decimal", [Decimal("-0.05"), Decimal("999.99")], "-0.05"),
    "decimal64": (pa.decimal64(15, 0), "decimal", [Decimal(-7), Decimal(10**14)], "-7"),
    "decimal": (pa.decimal128(38, 10), "decimal", [Decimal(-(10**27)), Decimal(1)], f"-{10**27}.0000000000"),
    "decimal256": (pa.decimal256(60, 1), "decimal", [Decimal(10**55), Decimal("-0.1")], f"{10**55}.0"),
    "string": (pa.string(), "text", ["é", ""], "é"),
    "large_string": (pa.large_string(), "text", ["", "b"], '""'),
    "string_view": (pa.string_view(), "text", ["longer than twelve bytes", "b"], "longer than twelve bytes"),
    "dictionary": (pa.dictionary(pa.int8(), pa.string()), "text", ["b", "a"], "b"),
    "ordered": (pa.dictionary(pa.int32(), pa.string(), True), "text", ["low", "high"], "low"),
    "coded_ints": (pa.dictionary(pa.uint16(), pa.int64()), "int", [70, -1], "70"),
    "binary": (pa.binary(), "binary", [b"ab", b""], "ab"),
    "fixed": (pa.binary(3), "binary", [b"abc", b"\0\0\0"], "abc"),
    "uuid": (pa.uuid(), "uuid", [UUID.bytes, bytes(16)], str(UUID)),
    "json": (pa.json_(), "text", ["[1]", "{}"], "[1]"),
    "date32": (pa.date32(), "date", [dt.date(1, 1, 1), dt.date(9999, 12, 31)], "0001-01-01"),
    "date64": (pa.date64(), "date", [dt.date(1969, 12, 31), dt.date(2024, 3, 1)], "1969-12-31"),
    "seconds": (pa.timestamp("s"), "timestamp", [-1, 0], "1969-12-31 23:59:59"),
    "nanoseconds": (pa.timestamp("ns"), "timestamp", [-1, 1], "1969-12-31 23:59:59.999999999"),
    "zoned": (pa.timestamp("ms", "Asia/Tokyo"), "timestamp", [250, 0], "1970-01-01 00:00:00.25Z"),
    "duration": (pa.duration("us"), "int", [-5, 5], "-5"),
    "time": (pa.time64("us"), "opaque", [dt.time(12, 30), dt.time(0, 0, 1, 5)], "12:30:00"),
    "time32": (pa.time32("ms"), "opaque", [dt.time(1, 2, 3, 500000), dt.time()], "01:02:03.5"),
    "list": (pa.list_(pa.int32()), "opaque", [[1, None], []], '"[1,null]"'),
    "large_list": (pa.large_list(pa.list_(pa.bool_())), "opaque", [[[True]], [None, []]], "[[true]]"),
    "vector": (pa.list_(pa.float32(), 2), "opaque", [[0.5, 1.5], [0, None]], '"[0.5,1.5]"'),
    "struct": (POINT, "opaque", [{"x": 1, "tags": ["a"]}, {}], '"{""x"":1,""tags"":[""a""]}"'),
    "structs": (pa.list_(POINT), "opaque", [[], [None, {"x": 2}]], "[]"),
    "map": (pa.map_(pa.string(), pa.int64()), "opaque", [[("k", 1)], []], '"[{""key"":""k"",""value"":1}]"'),
    "coded_list": (pa.list_(pa.dictionary(pa.int32(), pa.string())), "opaque", [["a"], ["b", "a"]], '"[""a""]"'),
}
PATTERN = [0, 1, None, 1, 1, 0, None, 0, 0, 1] * 6


def table_of(names):
    columns = {"row": range(len(PATTERN))}
    for name in names:
        kind, _, values, _ = COLUMNS[name]
        # Parquet cannot hold a null among lists of a fixed size.
        columns[name] = pa.array(
            [values[at or 0] if at is not None or name == "vector" else None for at in PATTERN], kind
        )
    return pa.table(columns, metadata={"made by": "a test"})


def plain(table):
    """Nanoseconds and time zones have no Python values without further modules."""
    columns = [column.cast("int64") if pa.types.is_timestamp(column.type) else column for column in table.columns]
    return pa.table(columns, table.column_names).to_pylist()


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
@pytest.mark.parametrize("more", [[], ["--shuffle", "--chunk-size", 2000], ["--local-nodes", 2], ["frame"]], ids=str)
def test_every_type_survives_a_split(kind, more):
    table = table_of(COLUMNS).append_column("nothing", pa.nulls(len(PATTERN)))
    table = read_arrow(write_arrow(f"t.{kind}", table, **({"row_group_size": 13} if kind == "parquet" else {})))
    if more == ["frame"]:
        shell(f"load t t.{kind}; split t --ratios 0.6; save t.train train.{kind}; save t.test test.{kind}")
    else:
        cleave("split", f"t.{kind}", "--ratios", "0.6", *more, "-o", ".")
    parts = [read_arrow(f"{name}.{kind}") for name in ("train", "test")]
    for part in parts:
        assert part.schema.to_string() == table.schema.to_string()
        assert part.schema.equals(table.schema, check_metadata=True)
    assert sorted(plain(parts[0]) + plain(parts[1]), key=lambda row: row["row"]) == plain(table)


def test_between_parquet_and_arrow():
    table = read_arrow(write_arrow("t.parquet", table_of(COLUMNS)))
    cleave("convert", "t.parquet", "-o", "u.arrow")
    cleave("convert", "u.arrow", "-o", "v.parquet")
    for copy in (read_arrow("u.arrow"), read_arrow("v.parquet")):
        assert (copy.schema, plain(copy)) == (table.schema, plain(table))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_type_as_text_and_as_a_key(name):
    _, kind, _, text = COLUMNS[name]
    path = write_arrow("t.arrow", table_of([name]))
    assert loaded(path)[0][name] == kind
    assert cleave("convert", path, "--to", "csv", "-o", "-").stdout.decode().splitlines()[1] == f"0,{text}"
    lines = cleave("convert", path, "--to", "jsonl", "-o", "-").stdout.splitlines()
    assert [json.loads(line)["row"] for line in lines] == list(range(len(PATTERN)))
    options = ["--folds", 3, "--group", name, "-o", "out"]
    if kind == "opaque":
        assert f"'{name}'" in error("split", path, *options)
        return
    files = [f"out/{part['file']}" for part in result("split", path, *options)["parts"]]
    keys = [{PATTERN[row] for row in read_arrow(file)["row"].to_pylist()} for file in files]
    assert sorted(keys, key=str) == [{0}, {1}, {None}]
    cleave("audit", "out")


def test_text_loads_as_the_same_values_given_the_same_types():
    """--type has no floats of 32 bits and no decimals past 38 digits."""
    names = [name for name, column in COLUMNS.items() if column[1] != "opaque" and name not in ("decimal256", "float")]
    path = write_arrow("t.arrow", table_of(names))
    types = [word for name in names for word in ("--type", f"{name}={COLUMNS[name][1]}")]
    for kind in ("csv", "jsonl"):
        cleave("convert", path, "-o", f"t.{kind}")
        (own_types, rows), (expected_types, expected) = loaded(f"t.{kind}", *types), loaded(path)
        assert own_types == expected_types
        assert dict(zip(own_types, zip(*rows))) == dict(zip(own_types, zip(*expected)))


def test_text_gets_arrow_types():
    write("t.csv", f"i,f,b,d,s,z,t,m,u\n1,1.5,true,1 Mar 2024,2024-03-01 1:00,2024-03-01T01:00Z,007,1.10,{UUID}\n")
    cleave("convert", "t.csv", "--type", "m=decimal", "--type", "u=uuid", "-o", "t.parquet")
    times = [pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")]
    expected = [pa.int64(), pa.float64(), pa.bool_(), *times, pa.string(), pa.decimal128(38, 2), pa.uuid()]
    assert read_arrow("t.parquet").schema.types == expected


def test_nan_and_zeros_as_keys_keep_their_bits():
    path = write_arrow("t.parquet", pa.table({"x": [0.0, float("nan"), -0.0, None]}))
    cleave("split", path, "--folds", 2, "--group", "x", "-o", "out")
    parts = [str(read_arrow(f"out/fold-{fold}.parquet")["x"].to_pylist()) for fold in range(2)]
    assert sorted(parts) == ["[0.0, -0.0]", "[nan, None]"]


def test_bytes_that_are_not_text():
    path = write_arrow("t.parquet", pa.table({"x": [b"\xff,"], "y": [1]}))
    assert cleave("convert", path, "--to", "csv", "-o", "-").stdout == b'x,y\n"\xff,",1\n'
    assert "'x'" in error("convert", path, "-o", "t.jsonl")
    assert "--encoding" in error("convert", write("t.csv", b"a,b\n\xff,1\n"), "-o", "u.parquet")


@pytest.mark.parametrize(
    "column",
    [
        pa.UnionArray.from_sparse(pa.array([0], "int8"), [pa.array([1])]),
        pa.array([[1]], pa.list_view(pa.int8())),
        pa.RunEndEncodedArray.from_arrays([1], ["a"]),
    ],
    ids=["union", "list view", "run ends"],
)
def test_types_that_are_refused(column):
    assert "column 'x'" in error("describe", write_arrow("t.arrow", pa.table({"x": column})))


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_an_ipc_stream_whose_dictionary_changes(codec):
    batches = [pa.record_batch({"x": pa.array(list(letters)).dictionary_encode()}) for letters in ("aba", "cb", "dd")]
    with pa.ipc.new_stream("t.arrows", batches[0].schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        for batch in batches:
            writer.write_batch(batch)
    cleave("convert", "-", "-o", "u.arrow", input=Path("t.arrows").read_bytes())
    assert read_arrow("u.arrow")["x"].to_pylist() == list("abacbdd")
    cleave("split", "t.arrows", "--sizes", "4,3", "--in-order", "-o", "out")
    (part,) = Path("out").glob("test.*")
    reader = pa.ipc.open_stream if part.suffix == ".arrows" else pa.ipc.open_file
    assert reader(part.read_bytes()).read_all()["x"].to_pylist() == list("bdd")


def test_small_dictionary_indices_of_several_files():
    for number in range(3):
        column = pa.array([f"{number}-{row}" for row in range(100)], pa.dictionary(pa.int8(), pa.string()))
        write_arrow(f"in/{number}.parquet", pa.table({"x": column}))
    cleave("convert", "in", "-o", "t.parquet")
    assert read_arrow("t.parquet")["x"].to_pylist() == [f"{number}-{row}" for number in range(3) for row in range(100)]
