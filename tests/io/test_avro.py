"""Avro files against fastavro and Polars. test_same_rows.py runs the methods on them."""

import datetime
import json
import random
import uuid
from decimal import Decimal
from pathlib import Path

import pytest

from avro_files import (
    SYNC,
    array,
    block,
    header,
    metadata_of,
    number,
    read_avro,
    record,
    schema_of,
    sized,
    write_avro,
)
from formats import need_arrow, read_arrow, read_rows, write_arrow
from harness import cleave, error, files_in, fresh_name, loaded, result, shell, write

pytest.importorskip("fastavro")

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
UTC = datetime.UTC
PLAIN = record(row="long", label=["null", "string"], score="double")


def plain_rows(count, start=0):
    return [
        {"row": row, "label": [None, "ash", "é" * (row % 90)][row % 3], "score": row / 4}
        for row in range(start, start + count)
    ]


def logical(kind, name, /, **more):
    return {"type": kind, "logicalType": name, **more}


def split_of(*words):
    out = fresh_name()
    cleave("split", *words, "--ratios", "0.7", "-o", out)
    return out / "train.avro", out / "test.avro"


def rows_in(parts):
    return sorted((row for part in parts for row in read_avro(part)), key=lambda row: row["row"])


def as_json(*words):
    return [json.loads(line) for line in cleave("convert", *words, "--to", "jsonl", "-o", "-").stdout.splitlines()]


@pytest.mark.parametrize("codec", CODECS)
def test_parts_keep_the_schema_the_codec_and_the_metadata(codec):
    schema = {**PLAIN, "namespace": "shop.events", "doc": "Sales é", "aliases": ["Old"], "owner": {"team": 7}}
    rows = plain_rows(3000)
    path = write_avro("t.avro", schema, rows, codec=codec, metadata={"made.by": "a test"}, sync_interval=900)
    parts = split_of(path, "--stratify", "label", "--chunk-size", 5000, "--allow-empty")
    assert rows_in(parts) == rows
    assert [metadata_of(part) for part in parts] == [metadata_of(path)] * 2
    assert as_json(path) == rows


def test_records_are_copied_byte_for_byte():
    """A number in more bytes than it needs, and an array in runs of which one has a size."""
    records = [b"\x82\x80\x00" + number(-2) + sized(number(5) + number(6)) + number(1) + number(7) + b"\0", b"\x04\0"]
    path = write("t.avro", header(record(row="int", items=array("long"))) + block(2, b"".join(records)))
    assert as_json(path) == [{"row": 1, "items": [5, 6, 7]}, {"row": 2, "items": []}]
    cleave("split", path, "--sizes", "1,1", "--in-order", "-o", "out")
    assert [
        Path(f"out/{part}.avro").read_bytes()[:-16].endswith(sized(own))
        for part, own in zip(["train", "test"], records)
    ] == [True] * 2


def test_equal_runs_write_equal_files():
    path = write_avro("t.avro", PLAIN, plain_rows(5000), codec="deflate")
    first, second = (split_of(path, "--threads", threads)[0].parent for threads in (1, 3))
    assert files_in(first) == files_in(second)


# An Avro type, cleave's type, and values as fastavro and pyarrow both give them.
TYPES = [
    ("null", "text", [None]),
    ("boolean", "bool", [True, False]),
    ("int", "int", [-(2**31), 2**31 - 1, 0]),
    ("long", "int", [-(2**63), 2**63 - 1, 2**55, -(2**55) - 1, 2**62, 63, 64]),
    ("float", "float", [0.5, float("-inf")]),
    ("double", "float", [0.1, -1e300]),
    ("bytes", "binary", [b"", b"\xff\x00"]),
    ("string", "text", ["", "é\n" * 100]),
    ({"type": "fixed", "name": "Three", "size": 3}, "binary", [b"\x00\x01\xfe"]),
    ({"type": "enum", "name": "Suit", "symbols": ["hearts", "clubs", "spades"]}, "text", ["spades", "hearts"]),
    (logical("int", "date"), "date", [datetime.date(1, 1, 1), datetime.date(2024, 2, 29)]),
    (logical("int", "time-millis"), "opaque", [datetime.time(23, 59, 59, 999000)]),
    (logical("long", "time-micros"), "opaque", [datetime.time(0, 0, 1, 7)]),
    (logical("long", "timestamp-millis"), "timestamp", [datetime.datetime(1969, 1, 2, 3, 4, 5, 6000, UTC)]),
    (logical("long", "timestamp-micros"), "timestamp", [datetime.datetime(2024, 1, 2, 3, 4, 5, 6, UTC)]),
    (logical("long", "local-timestamp-millis"), "timestamp", [datetime.datetime(2024, 1, 2, 3, 4, 5, 6000)]),
    (logical("long", "local-timestamp-micros"), "timestamp", [datetime.datetime(2024, 1, 2, 3, 4, 5, 6)]),
    (logical("bytes", "decimal", precision=9, scale=2), "decimal", [Decimal(n) / 100 for n in (-128, 128, 0, -129)]),
    (logical("bytes", "decimal", precision=50, scale=1), "decimal", [Decimal("-" + "9" * 49 + ".9")]),
    (logical("fixed", "decimal", name="Money", size=20, precision=20, scale=3), "decimal", [Decimal(-7), Decimal(7)]),
    (logical("string", "uuid"), "uuid", [uuid.UUID(int=2**127 + 5)]),
    (logical("long", "unheard-of"), "int", [5]),
    (record("Point", x="int", y=["string", "null"]), "opaque", [{"x": 1, "y": None}, {"x": 2, "y": "b"}]),
    (array(array("boolean")), "opaque", [[], [[], [True]]]),
]  # fmt: skip


@pytest.mark.parametrize("kind, name, values", TYPES, ids=lambda value: json.dumps(value, default=str)[:50])
@pytest.mark.parametrize("place", ["alone", "nullable", "in_array"])
def test_a_type_reaches_arrow_and_comes_back(kind, name, values, place):
    need_arrow()
    if place == "nullable" and kind != "null":
        kind, values = [kind, "null"], [*values, None]
    if place == "in_array":
        kind, name, values = array(kind), "opaque", [values, []]
    rows = [{"row": row, "v": value} for row, value in enumerate(values)]
    path = write_avro("t.avro", record(row="int", v=kind), rows)
    made = shell(f"load t {path}; describe t; save t t.arrow; save t kept.avro; convert t.arrow -o derived.avro")
    assert made[1]["columns"][1]["type"] == name
    assert read_rows("t.arrow") == read_avro("kept.avro") == read_avro("derived.avro") == rows
    assert schema_of("kept.avro") == schema_of(path)


def test_types_that_fastavro_leaves_alone():
    schema = record(
        at=logical("long", "timestamp-nanos"),
        local=logical("long", "local-timestamp-nanos"),
        span=logical("fixed", "duration", name="Span", size=12),
        key=logical("fixed", "uuid", name="Key", size=16),
        invalid=logical("bytes", "decimal", precision=2, scale=3),
    )
    data = number(10**9 + 1) * 2 + b"\1\0\0\0\2\0\0\0\xff\xff\xff\xff" + bytes(range(16)) + sized(b"ab")
    path = write("t.avro", header(schema) + block(1, data))
    assert as_json(path) == [
        {
            "at": "1970-01-01 00:00:01.000000001Z",
            "local": "1970-01-01 00:00:01.000000001",
            "span": {"months": 1, "days": 2, "milliseconds": 2**32 - 1},
            "key": str(uuid.UUID(bytes=bytes(range(16)))),
            "invalid": "ab",
        }
    ]
    shell(f"load t {path}; save t u.avro")
    assert as_json("u.avro") == as_json(path)
    assert data in Path("u.avro").read_bytes()


class RandomSchema:
    """A type with a maker of values, each as fastavro takes it and as JSON shows it."""

    def __init__(self, rng):
        self.rng, self.named, self.count = rng, [], 0

    def name(self):
        self.count += 1
        return f"{self.rng.choice(['a', 'a.b'])}.T{self.count}"

    def make(self, depth, in_union=False):
        rng = self.rng
        choice = rng.choice(
            ["leaf", "enum", "again", *["record", "array", "map", "record" if in_union else "union"] * (depth > 0)]
        )
        if choice == "again" and self.named and not in_union:
            return rng.choice(self.named)
        if choice in ("leaf", "again"):
            kind, draw = rng.choice(
                [
                    ("long", lambda: rng.randrange(-(2**63), 2**63) >> rng.randrange(64)),
                    ("string", lambda: 'é"x'[: rng.randrange(4)] * rng.randrange(30)),
                    ("double", lambda: rng.randrange(99) + 0.5),
                    ("boolean", lambda: rng.random() < 0.5),
                ]
            )
            return kind, lambda: (draw(),) * 2
        return getattr(self, choice)(depth - 1)

    def define(self, kind, draw):
        self.named.append((kind["name"], draw))
        return kind, draw

    def enum(self, _):
        symbols = [f"s{n}" for n in range(self.rng.choice([1, 3, 200]))]
        return self.define(
            {"type": "enum", "name": self.name(), "symbols": symbols}, lambda: (self.rng.choice(symbols),) * 2
        )

    def record(self, depth, count=None):
        fields = {f"f{n}": self.make(depth) for n in range(count or self.rng.randrange(1, 4))}

        def draw():
            values = {name: own() for name, (_, own) in fields.items()}
            return tuple({name: pair[side] for name, pair in values.items()} for side in (0, 1))

        return self.define(record(self.name(), **{name: kind for name, (kind, _) in fields.items()}), draw)

    def array(self, depth):
        kind, item = self.make(depth)

        def draw():
            items = [item() for _ in range(self.rng.randrange(3))]
            return [given for given, _ in items], [shown for _, shown in items]

        return array(kind), draw

    def map(self, depth):
        kind, item = self.make(depth)

        def draw():
            items = {f"k{n}": item() for n in range(self.rng.randrange(3))}
            return {key: pair[0] for key, pair in items.items()}, [
                {"key": key, "value": pair[1]} for key, pair in items.items()
            ]

        return {"type": "map", "values": kind}, draw

    def union(self, depth):
        kind, own = self.make(depth, in_union=True)
        branches = self.rng.sample([kind, "null", *["bytes"] * self.rng.randrange(2)], 2)
        branches += [kind] * (kind not in branches)
        name = kind if isinstance(kind, str) else kind.get("name", kind["type"]).split(".")[-1]

        def draw():
            branch = self.rng.choice(branches)
            if branch == "null":
                return None, None
            given, shown = (b"raw", "raw") if branch == "bytes" else own()
            if "bytes" not in branches:
                return given, shown
            return given, {"bytes": None, name: None, "bytes" if branch == "bytes" else name: shown}

        return branches, draw


@pytest.mark.parametrize("seed", range(25))
def test_random_schemas(seed):
    rng = random.Random(seed)
    schema, draw = RandomSchema(rng).record(4, count=6)
    given, shown = zip(*(draw() for _ in range(150)))
    path = write_avro("t.avro", schema, given, codec=rng.choice(CODECS[:3]), sync_interval=rng.choice([1, 500, 10**6]))
    chunks = ["--chunk-size", rng.choice([16, 300, 10**6])]
    assert as_json(path, *chunks) == list(shown)
    cleave("split", path, "--sizes", "100,50", "--in-order", *chunks, "-o", "out")
    assert read_avro("out/train.avro") + read_avro("out/test.avro") == list(given)
    # In this order, types are used before the columns that defined them.
    cleave("convert", path, "--columns", "f5,f3,f4,f0", *chunks, "-o", "some.avro")
    assert read_avro("some.avro") == [{name: row[name] for name in ("f5", "f3", "f4", "f0")} for row in given]
    assert as_json("some.avro") == as_json(path, "--columns", "f5,f3,f4,f0")


def test_names_and_namespaces():
    def fixed(name, size, **more):
        return {"type": "fixed", "name": name, "size": size, **more}

    inner = {
        **record("x.y.Inner", a=fixed("Id", 3), b="Id", c="top.Id", d=fixed("Free", 4, namespace="")),
        "namespace": "ignored",
    }
    schema = {
        **record(a=fixed("Id", 1), b=fixed("Id", 2, namespace="other"), c="Id", d="other.Id", e=inner, f="x.y.Id"),
        "namespace": "top",
    }
    row = {
        "a": b"1",
        "b": b"22",
        "c": b"1",
        "d": b"22",
        "e": {"a": b"333", "b": b"333", "c": b"1", "d": b"4444"},
        "f": b"333",
    }
    path = write("t.avro", header(schema) + block(1, b"12212233333314444333"))
    assert read_avro(path) == [row]
    cleave("convert", path, "--columns", "f,e,d,c,b,a", "-o", "u.avro")
    assert read_avro("u.avro") == [row]


def test_a_recursive_type_is_json_where_it_recurs():
    schema = record("Node", row="int", next=["null", "Node", "string"], children={"type": "map", "values": "Node"})
    leaf = {"row": 9, "next": None, "children": {}}
    rows = [
        {"row": 0, "next": {"row": 8, "next": leaf, "children": {"k": leaf}}, "children": {}},
        {"row": 1, "next": "end", "children": {"c": leaf}},
    ]
    path = write_avro("t.avro", schema, rows)
    assert rows_in(split_of(path)) == rows
    shown = {**leaf, "children": []}
    inner = {"row": 8, "next": {"Node": shown}, "children": [{"key": "k", "value": shown}]}
    assert as_json(path) == [
        {"row": 0, "next": {"Node": inner, "string": None}, "children": []},
        {"row": 1, "next": {"Node": None, "string": "end"}, "children": [{"key": "c", "value": shown}]},
    ]
    # A new field would belong to every node.
    cleave("split", path, "--sizes", "1,1", "--in-order", "--tag", "part", "-o", "out")
    assert [
        (row["part"], row["next"]["Node"] and json.loads(row["next"]["Node"])) for row in read_avro("out/tagged.avro")
    ] == [("train", inner), ("test", None)]


def test_values_that_are_no_records_are_one_column():
    path = write_avro("t.avro", ["null", "long"], [3, None, 5])
    assert as_json(path) == [{"value": 3}, {"value": None}, {"value": 5}]
    cleave("split", path, "--sizes", "2,1", "--in-order", "-o", "out")
    assert read_avro("out/train.avro") == [3, None]
    cleave("split", path, "--sizes", "2,1", "--in-order", "--tag", "part", "-o", "tagged")
    assert read_avro("tagged/tagged.avro")[2] == {"value": 5, "part": "test"}


def test_dotted_paths():
    schema = record(row="long", meta=["null", record("Meta", user="long", tags={"type": "map", "values": "string"})])
    rows = [
        {"row": row, "meta": {"user": row % 17, "tags": {"lang": "ab"[row % 2]}} if row % 10 else None}
        for row in range(200)
    ]
    path = write_avro("t.avro", schema, rows)
    flat = write(
        "t.csv",
        "row,user,lang\n"
        + "".join(f"{row},{row % 17},{'ab'[row % 2]}\n" if row % 10 else f"{row},,\n" for row in range(200)),
    )
    nested = split_of(path, "--group", "meta.user", "--where", "meta.tags.lang = 'a'")
    expected = split_of(flat, "--group", "user", "--where", "lang = 'a'", "--to", "avro")
    assert [read_avro(part) for part in nested] == [[rows[row["row"]] for row in read_avro(part)] for part in expected]
    cleave("convert", path, "--columns", "meta.user", "-o", "users.avro")
    assert read_avro("users.avro")[:2] == [{"meta_user": None}, {"meta_user": 1}]


def test_names_that_avro_forbids():
    path = write("t.csv", "sepal length,sepal_length,1st,größe,a.b\n" + "".join(f"{n},1,2,3,4\n" for n in range(10)))
    done = cleave("split", path, "--ratios", "0.5", "--hash", "sepal length", "--to", "avro", "-o", "out")
    assert "will see 'sepal length' as 'sepal_length_2', and 3 more columns renamed" in done.stderr
    assert list(read_avro("out/train.avro")[0]) == ["sepal_length_2", "sepal_length", "_1st", "gr_xf6_xdfe", "a_b"]
    assert list(loaded("out/train.avro")[0]) == ["sepal length", "sepal_length", "1st", "größe", "a.b"]
    assert result("audit", "out")["findings"] == []
    cleave("split", "out/train.avro", "--ratios", "0.5", "--tag", "the part", "-o", "tagged")
    assert list(read_avro("tagged/tagged.avro")[0])[-2:] == ["a_b", "the_part"]
    assert list(loaded("tagged/tagged.avro")[0])[-2:] == ["a.b", "the part"]


def test_arrow_types_that_avro_lacks():
    pa = need_arrow()
    numpy = pytest.importorskip("numpy")
    moment = datetime.datetime(2024, 1, 2, 3, 4, 5)
    # The Arrow type, a value, and what fastavro reads.
    cases = [
        (pa.uint64(), 2**64 - 1, Decimal(2**64 - 1)),
        (pa.uint32(), 2**32 - 1, 2**32 - 1),
        (pa.int8(), -128, -128),
        (pa.float16(), numpy.float16(1.5), 1.5),
        (pa.date64(), datetime.date(1960, 1, 2), datetime.date(1960, 1, 2)),
        (pa.timestamp("s"), moment, moment),
        (pa.timestamp("us", "Asia/Tokyo"), moment.replace(tzinfo=UTC), moment.replace(tzinfo=UTC)),
        (pa.time32("s"), moment.time(), moment.time()),
        (pa.time64("ns"), moment.time(), moment.time()),
        (pa.duration("ms"), datetime.timedelta(seconds=-2), -2000),
        (pa.month_day_nano_interval(), (1, 2, 3 * 10**6), b"\1\0\0\0\2\0\0\0\3\0\0\0"),
        (pa.large_string(), "x", "x"),
        (pa.string_view(), "long enough to lie elsewhere", "long enough to lie elsewhere"),
        (pa.dictionary(pa.int8(), pa.string()), "no symbol", "no symbol"),
        (pa.list_(pa.float32(), 2), [1, None], [1, None]),
        (pa.map_(pa.string(), pa.int16()), [("a", 1)], {"a": 1}),
        (pa.map_(pa.int32(), pa.bool_()), [(1, True)], [{"key": 1, "value": True}]),
        (
            pa.struct({"a b": pa.binary(2), "int": pa.binary(1)}),
            {"a b": b"xy", "int": b"z"},
            {"a_b": b"xy", "int": b"z"},
        ),
    ]
    columns = {f"c{n}": pa.array([value, None], kind) for n, (kind, value, _) in enumerate(cases)}
    columns |= {f"l{name}": pa.ListArray.from_arrays([0, 2, 2], column) for name, column in columns.items()}
    cleave("convert", write_arrow("t.arrow", pa.table(columns)), "-o", "t.avro")
    expected = [read for _, _, read in cases]
    first, second = read_avro("t.avro")
    assert list(first.values()) == expected + [[read, None] for read in expected]
    assert list(second.values()) == [None] * len(cases) + [[]] * len(cases)


def test_values_that_avro_cannot_hold():
    pa = need_arrow()
    for column, words in [
        (pa.array([1], pa.time64("ns")), "finer than a microsecond"),
        (pa.array([2**62], pa.timestamp("s")), "too far off"),
        (pa.array([(0, -1, 0)], pa.month_day_nano_interval()), "negative"),
        (pa.array([Decimal(100)], pa.decimal128(5, -2)), "negative scale"),
    ]:
        message = error("convert", write_arrow("t.arrow", pa.table({"odd": column})), "-o", "t.avro")
        assert "'odd'" in message and words in message


def test_chat_data_goes_to_parquet_and_back():
    pa = need_arrow()
    rows = [{"row": row, "messages": [{"role": "user", "content": "hi" * row}] * (row % 3)} for row in range(50)]
    parts = split_of(write_arrow("t.parquet", pa.Table.from_pylist(rows)), "--to", "avro")
    assert rows_in(parts) == rows
    cleave("convert", parts[0], "-o", "train.parquet")
    assert read_arrow("train.parquet").to_pylist() == read_avro(parts[0])
    lines = write("t.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert rows_in(split_of(lines, "--nested", "--to", "avro")) == rows


@pytest.mark.parametrize("codec", ["uncompressed", "deflate", "snappy"])
@pytest.mark.parametrize("chunks", [[], ["--chunk-size", 100_000]])
def test_polars_files_whose_one_block_is_the_table(codec, chunks):
    pl = pytest.importorskip("polars")
    table = pl.DataFrame(plain_rows(20_000)).with_columns(
        pl.when(pl.col("row") == 77).then(pl.lit("long" * 100_000)).otherwise("label").alias("a text"),
        day=pl.col("row").cast(pl.Date),
        pair=pl.struct("row", "score"),
        both=pl.concat_list("row", "row"),
    )
    table.write_avro("t.avro", codec)
    parts = split_of("t.avro", "--group", "score", *chunks)
    assert pl.concat(map(pl.read_avro, parts)).sort("row").equals(table)
    cleave("convert", "t.avro", "--columns", "both,pair,day", *chunks, "-o", "some.avro")
    assert pl.read_avro("some.avro").equals(table.select("both", "pair", "day"))
    assert [row[0] for row in result("head", "t.avro", "-n", 3, *chunks)["rows"]] == [0, 1, 2]


@pytest.mark.parametrize("codec", ["uncompressed", "snappy"])
@pytest.mark.parametrize("chunk_size", [100, 5000, 10**6])
def test_polars_repeats_the_header_for_each_chunk(codec, chunk_size):
    pl = pytest.importorskip("polars")
    for size in (100, 3000):
        chunks = [pl.DataFrame(plain_rows(size, start)) for start in range(0, 3 * size, size)]
        pl.concat(chunks, rechunk=False).write_avro("t.avro", codec)
        assert rows_in(split_of("t.avro", "--chunk-size", chunk_size)) == plain_rows(3 * size)


@pytest.mark.parametrize("codec", ["null", "snappy"])
def test_large_blocks_on_two_nodes(codec):
    rows = plain_rows(9000)
    write_avro("t/a.avro", PLAIN, rows[:8000], codec=codec, sync_interval=150_000)
    write_avro("t/b.avro", PLAIN, rows[8000:], sync_interval=500)
    assert rows_in(split_of("t", "--shuffle", "--chunk-size", 9000, "--local-nodes", 2)) == rows


@pytest.mark.parametrize("chunk_size", [16, 50, 333])
def test_the_sync_marker_inside_a_value(chunk_size):
    values = [(SYNC + block(1, number(-1) + sized(b"")) * 2) * (row % 4) for row in range(60)]
    rows = [{"row": row, "data": data} for row, data in enumerate(values)]
    path = write_avro("t.avro", record(row="long", data="bytes"), rows, sync_marker=SYNC, sync_interval=200)
    assert rows_in(split_of(path, "--chunk-size", chunk_size)) == rows


def test_empty_files_and_blocks():
    write("t/a.avro", "")
    write_avro("t/b.avro", PLAIN, [], codec="snappy")
    write(
        "t/c.avro",
        header(record(row="long", label="string", score="null")) + block(0, b"") + block(1, b"\2\2x") + block(0, b""),
    )
    assert as_json("t") == [{"row": 1, "label": "x", "score": None}]
    cleave("convert", "t/b.avro", "-o", "none.avro")
    assert read_avro("none.avro") == []


def test_files_with_other_schemas_are_never_copied():
    def suit(*symbols):
        return {"type": "enum", "name": "Suit", "symbols": symbols}

    rows = [{"row": row, "suit": "ab"[row % 2], "x": row, "y": -row} for row in range(40)]
    schemas = [
        record(row="int", suit=suit("a", "b"), x="long", y="long"),
        record(row="int", suit=suit("b", "a"), x="long", y="long"),
        record(row="int", suit=suit("a", "b"), y="long", x="long"),
        record(row="long", suit="string", x=["null", "float"], y=["long", "null"]),
    ]
    write_avro("t/0.avro", schemas[0], rows[:20], metadata={"both": "1", "day": "1"})
    for schema in schemas[1:]:
        write_avro("t/1.avro", schema, rows[20:], codec="xz", metadata={"both": "1", "day": "2"})
        parts = split_of("t")
        assert rows_in(parts) == rows
        assert metadata_of(parts[0]).keys() == {"avro.schema", "avro.codec", "both"}

    write_avro("t/1.avro", record(row="int", suit="long", x="long", y="long"), [])
    assert "t/1.avro: column 'suit' is of type int" in error("split", "t", "--ratios", "0.5", "-o", "bad")
    write_avro("t/1.avro", record(row="int", suit="string", x="long"), rows[20:])
    assert "t/1.avro has no column 'y'" in error("split", "t", "--ratios", "0.5", "-o", "bad")
    assert rows_in(split_of("t", "--columns", "row")) == [{"row": row} for row in range(40)]


def test_enums_inside_lists():
    """Their symbols differ from file to file, and pyarrow must read several row groups of them."""
    pa = need_arrow()
    rows = [{"row": row, "tags": ["ab"[row // 70_000]]} for row in range(140_000)]
    for half, symbol in enumerate("ab"):
        schema = record(row="int", tags=array({"type": "enum", "name": "Tag", "symbols": [symbol]}))
        write_avro(f"t/{symbol}.avro", schema, rows[70_000 * half : 70_000 * (half + 1)])
    shell("convert t -o t.parquet; convert t --where 'row >= 69999 and row <= 70000' -o both.avro")
    assert pa.parquet.ParquetFile("t.parquet").num_row_groups > 1
    assert pa.parquet.read_table("t.parquet").to_pylist() == rows
    assert read_avro("both.avro") == rows[69_999:70_001]


def test_a_default_of_nan_as_python_writes_it():
    field = {"name": "NaN", "type": "double", "default": float("nan"), "doc": 'a " NaN'}
    path = write_avro("t.avro", {**record(), "fields": [field]}, [{"NaN": 1.5}])
    shell(f"load t {path}; save t u.avro")
    assert as_json(path) == [{"NaN": 1.5}]
    assert schema_of("u.avro")["fields"] == [{**field, "default": "NaN"}]


def test_polars_reads_what_came_from_csv():
    pl = pytest.importorskip("polars")
    write("t.csv", "id,ok,x,name,day,at\n1,true,0.5,ash,2024-02-29,2024-01-02 03:04:05.5\n2,,,,,\n")
    cleave("convert", "t.csv", "-o", "t.avro")
    assert pl.read_avro("t.avro").equals(pl.read_csv("t.csv", try_parse_dates=True))


@pytest.mark.parametrize("block_size", [3000, 500_000])
def test_from_a_store_to_a_store(s3, block_size):
    path = write_avro("t.avro", PLAIN, plain_rows(30_000), sync_interval=block_size)
    options = ["--ratios", "0.7", "--stratify", "label", "--chunk-size", 100_000]
    cleave("split", path, *options, "-o", "out")
    cleave("split", s3.put("in/t.avro", path.read_bytes()), *options, "-o", s3.url("out"))
    assert s3.files_in("out") == files_in("out")


def test_a_snapshot_keeps_the_schema():
    path = write_avro("t.avro", {**PLAIN, "doc": "kept"}, plain_rows(9), codec="xz")
    shell(f"load t {path}; snapshot kept")
    shell("restore kept; save t u.avro")
    assert (read_avro("u.avro"), schema_of("u.avro")) == (plain_rows(9), schema_of(path))


def test_json_values_of_mixed_kinds_come_back():
    rows = [{"row": row, "args": {"x": value}} for row, value in enumerate([12, "12", {"a": [1]}])]
    cleave("convert", write("t.jsonl", "".join(json.dumps(row) + "\n" for row in rows)), "--nested", "-o", "t.avro")
    assert as_json("t.avro") == rows


def test_python_tables():
    pa = need_arrow()
    package = pytest.importorskip("cleave")
    table = pa.table({"row": [0, 1], "turns": [[{"role": "user", "ids": [1, 2]}], None]})
    with package.connect() as cluster:
        cluster.run("save", cluster.load("made", table), "t.avro")
        assert pa.table(cluster.load("read", "t.avro")).equals(table)
    assert read_avro("t.avro") == table.to_pylist()


def test_columns_from_folders_and_other_types():
    for year in (2023, 2024):
        write_avro(f"t/year={year}/part.avro", PLAIN, plain_rows(10, year * 10))
    assert [row["year"] for row in rows_in(split_of("t"))] == [2023] * 10 + [2024] * 10
    assert read_avro(split_of("t/year=2023/part.avro", "--type", "row=text", "--in-order")[0])[0]["row"] == "20230"


def test_an_extension_knows_rows_by_their_values():
    """The last bytes of these records are a line feed and a carriage return."""
    rows = [{"row": row // 2, "last": [5, -7][row % 2]} for row in range(100)]
    old = split_of(write_avro("old.avro", record(row="long", last="long"), rows[:80]))
    grown = write_avro("grown.avro", record(row="long", last="long"), rows[::-1])
    cleave("split", grown, "--extend", old[0].parent, "-o", "new")
    for part in old:
        assert [row for row in read_avro(part) if row not in read_avro(f"new/{part.name}")] == []
    cleave("verify", old[0].parent, "old.avro")
