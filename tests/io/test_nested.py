"""JSON objects and lists as structs and lists, and dotted paths into structs, maps and JSON text."""

import datetime
import json
import random
from pathlib import Path

import pytest

from formats import need_arrow, read_arrow, read_rows, rows_of_parts, write_arrow, write_rows
from harness import cleave, error, fresh_name, loaded, result, shared, shell, write

pa = need_arrow()
JSON = pa.json_()
rng = random.Random(8)
ROWS = [
    {
        "row": row,
        "messages": [{"role": rng.choice(["user", "bot"]), "content": f'é"{row}\n'} for _ in range(row % 4)],
        "meta": {
            "url": {"site": rng.choice([None, *"abcdefghij"])},
            "user": rng.randrange(2**53, 2**53 + 30),
            "score": rng.randrange(40) + 0.5,
            "tags": rng.sample("wxyz", rng.randrange(3)),
        }
        if row % 11
        else None,
    }
    for row in range(120)
]


def nested_column(spelled, *options):
    write("t.jsonl", "".join(f'{{"row":{row},"x":{value}}}\n' for row, value in enumerate(spelled)))
    out = fresh_name().with_suffix(".parquet")
    notes = cleave("convert", "t.jsonl", "--nested", "-o", out, *options).stderr
    return read_arrow(out)["x"], notes


def row_numbers(command, *words):
    out = fresh_name()
    cleave(*command.split(), *words, "-o", out)
    return {name: [int(row["row"]) for row in rows] for name, rows in rows_of_parts(out).items()}


@pytest.mark.parametrize("to", ["parquet", "arrow"])
@pytest.mark.parametrize("name", ["t.jsonl", "t.json"])
def test_chat_data_has_the_schema_that_pyarrow_gives_it(name, to):
    write_rows(name, ROWS) if name == "t.jsonl" else write(name, json.dumps(ROWS, indent=2))
    cleave("split", name, "--sizes", "1,rest", "--in-order", "--nested", "--to", to, "--chunk-size", 500, "-o", "out")
    train, test = (read_arrow(f"out/{part}.{to}") for part in ("train", "test"))
    assert train.schema == test.schema == pa.Table.from_pylist(ROWS).schema
    assert train.to_pylist() + test.to_pylist() == ROWS
    cleave("convert", f"out/test.{to}", "-o", "back.jsonl")
    assert read_rows("back.jsonl") == ROWS[1:]


def test_without_the_option_they_stay_text():
    cleave("convert", write_rows("t.jsonl", ROWS), "-o", "t.parquet")
    assert read_arrow("t.parquet")["messages"][1].as_py() == json.dumps(ROWS[1]["messages"])
    assert loaded("t.jsonl", "--nested", "--type", "meta=text")[0] == {
        "row": "int",
        "messages": "opaque",
        "meta": "text",
    }
    assert "--nested has no effect" in cleave("split", "t.jsonl", "--ratios", 0.5, "--nested", "-o", "out").stderr


@pytest.mark.parametrize(
    ("spelled", "kind", "values"),
    [
        (["[]", "null", "[null]"], pa.list_(pa.null()), [[], None, [None]]),
        (["[]", "[true]"], pa.list_(pa.bool_()), [[], [True]]),
        (["[1]", "[-2.5e0, Infinity]"], pa.list_(pa.float64()), [[1], [-2.5, float("inf")]]),
        (["[9007199254740993]", "[-9223372036854775808]"], pa.list_(pa.int64()), [[2**53 + 1], [-(2**63)]]),
        (["[1]", "[18446744073709551615]"], pa.list_(pa.uint64()), [[1], [2**64 - 1]]),
        (['["2024-03-01", "12", "NA", ""]'], pa.list_(pa.string()), [["2024-03-01", "12", "NA", ""]]),
        (['["\\ud83d\\ude00\\u0000\\""]'], pa.list_(pa.string()), [['😀\0"']]),
        (
            ["{}", '{"b":1}', '{"\\u0061":null,"b":2}'],
            pa.struct({"b": pa.int64(), "a": pa.null()}),
            [{"b": None, "a": None}, {"b": 1, "a": None}, {"b": 2, "a": None}],
        ),
        (['{"":[[1],[]],"a.b":"x"}'], None, [{"": [[1], []], "a.b": "x"}]),
    ],
)
def test_the_type_holds_all_rows(spelled, kind, values):
    for size in (1, 4096):
        column, notes = nested_column(spelled, "--chunk-size", size)
        assert (column.type, column.to_pylist()) == (kind or pa.array(values).type, values)
        assert "note" not in notes


@pytest.mark.parametrize(
    ("spelled", "reason"),
    [
        (["12", '"12"'], "several types"),
        (['"a"', '[{"type": "text"}]', '{"a": 1}'], "several types"),
        (["1", "true"], "several types"),
        (["1", "18446744073709551616"], "numbers"),
        (["-1", "18446744073709551615"], "numbers"),
        (["0.5", "9007199254740993"], "numbers"),
        (["1e400", "1e-400"], "numbers"),
        (["{}", "{ }"], "all empty"),
        (['{"a":1,"a":2}'], "keys"),
        (['{"a\\u0000b":1}'], "keys"),
        ([json.dumps({f"k{row}{key}": 1 for key in range(600)}) for row in "ab"], "keys"),
        ([f'{{"k{row}":1}}' for row in range(70)], "few keys in common"),
    ],
    ids=range(12),
)
def test_what_no_type_holds_stays_json_text(spelled, reason):
    for size in (1, 100_000):
        column, notes = nested_column([f'{{"v":{value},"n":1}}' for value in [*spelled, "null"]], "--chunk-size", size)
        assert column.type == pa.struct({"v": JSON, "n": pa.int64()})
        assert [row["v"] for row in column.to_pylist()] == [*spelled, None]
        assert "'x.v' stays JSON text" in notes and reason in notes
    cleave("convert", "t.jsonl", "--nested", "-o", "t.parquet")
    assert cleave("convert", "t.parquet", "--to", "jsonl", "-o", "-").stdout == Path("t.jsonl").read_bytes()


def test_a_column_that_mixes_lists_with_strings():
    column, _ = nested_column(["[1]", '"[1]"', '"NA"'], "--null", "NA")
    assert (column.type, column.to_pylist()) == (JSON, ["[1]", '"[1]"', None])


@pytest.mark.parametrize("to", ["parquet", "arrow"])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_values_are_text_from_the_32nd_level(opening, closing, to):
    write("t.jsonl", f'{{"x":{opening * 900}1{closing * 900}}}\n')
    cleave("convert", "t.jsonl", "--nested", "-o", f"t.{to}")
    value = read_arrow(f"t.{to}")["x"][0].as_py()
    for _ in range(32):
        value = value[0 if opening == "[" else "a"]
    assert value == f"{opening * 868}1{closing * 868}"
    assert cleave("convert", f"t.{to}", "--to", "jsonl", "-o", "-").stdout == Path("t.jsonl").read_bytes()


def test_rows_that_a_condition_leaves_out_have_no_say():
    column, _ = nested_column(["[1]", '"none"', "[2]"], "--where", "row != 1")
    assert (column.type, column.to_pylist()) == (pa.list_(pa.int64()), [[1], [2]])


@pytest.mark.parametrize(
    ("value", "problem"),
    [(b"[1 2]", "not valid JSON"), (b'[{"a"}]', "not valid JSON"), (b'["\\x"]', "escape"), (b'["\xff"]', "--encoding")],
)
def test_a_bad_value_inside_is_named(value, problem):
    write("t.jsonl", b'{"x":[]}\n{"x":' + value + b"}\n")
    message = error("convert", "t.jsonl", "--nested", "-o", "t.parquet")
    assert "t.jsonl, line 2:" in message and problem in message


def test_the_option_changes_no_split():
    write_rows("t.jsonl", ROWS)
    for command in ("split --ratios 0.8 --group meta t.jsonl", "dedupe --on meta t.jsonl"):
        assert row_numbers(command, "--nested", "--to", "parquet") == row_numbers(command)


def test_parts_can_be_audited_verified_and_extended():
    old = [{"row": row, "meta": {"site": row % 9, "n": 1}, "v": [[1], "a"][row % 2]} for row in range(60)]
    new = [{"row": 60 + row, "meta": {"late": [], "n": 0.5, "site": 9 + row}} for row in range(20)]
    options = ["--ratios", "0.8", "--group", "meta.site", "--nested", "--to", "parquet"]
    cleave("split", write_rows("old.jsonl", old), *options, "-o", "out")
    assert "not checked" not in cleave("audit", "out").stderr
    cleave("verify", "out", "old.jsonl")
    done = cleave("split", write_rows("new.jsonl", new + old), "--extend", "out", "--to", "parquet", "-o", "grown")
    assert "lacks" not in done.stderr
    before, after = ([row["row"] for row in read_rows(f"{folder}/test.parquet")] for folder in ("out", "grown"))
    assert [row for row in after if row < 60] == before
    assert read_arrow("grown/test.parquet").schema.field("meta").type.names == ["late", "n", "site"]


def test_other_libraries_read_the_parts(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets, polars = pytest.importorskip("datasets"), pytest.importorskip("polars")
    cleave("convert", write_rows("t.jsonl", ROWS), "--nested", "-o", "t.parquet")
    assert polars.read_parquet("t.parquet").to_dicts() == ROWS
    assert datasets.Dataset.from_parquet("t.parquet", cache_dir="cache").to_list() == ROWS


def test_real_records():
    folder = shared("multilabel/nlupp-banking")
    records = [record for path in sorted(folder.glob("*.json")) for record in json.loads(path.read_text())]
    cleave("convert", folder / "*.json", "--nested", "-o", "t.parquet")
    cleave("convert", "t.parquet", "-o", "back.jsonl")

    def without_nulls(value):
        if isinstance(value, dict):
            return {key: without_nulls(each) for key, each in value.items() if each is not None}
        return value

    assert list(map(without_nulls, read_rows("back.jsonl"))) == list(map(without_nulls, records))


PATH_COMMANDS = [
    "split --ratios 0.8 --group meta.url.site",
    "split --ratios 0.8 --hash meta.user,meta.url.site",
    "split --ratios 0.8 --stratify meta.score --bins meta.score=3",
    "split --ratios 0.8 --labels meta.tags",
    "split --ratios 0.8 --time meta.score --where meta.score>3",
    "split --ratios 0.8 --holdout held.csv --on meta.url.site",
    "partition --by meta.url.site",
    "dedupe --on meta.user",
]


@pytest.mark.parametrize("command", PATH_COMMANDS)
def test_a_path_gives_the_same_parts_in_every_format(command):
    write("held.csv", "meta.url.site\nc\n")
    expected = row_numbers(command, write_rows("t.jsonl", ROWS))
    for name in ("text.csv", "text.parquet"):
        cleave("convert", "t.jsonl", "-o", name)
    for path in (write_rows("t.parquet", ROWS), write_rows("t.arrow", ROWS), "text.csv", "text.parquet"):
        assert row_numbers(command, path, "--chunk-size", 2000) == expected, path
    verb, options = command.split(" ", 1)
    for source in ("t.parquet", "t.jsonl"):
        out = fresh_name()
        shell(f"load t {source} --chunk-size 2000; {verb} t {options} -o {out} --to jsonl")
        parts = rows_of_parts(out)
        assert {name: [row["row"] for row in rows] for name, rows in parts.items()} == expected
        assert all(list(row) == ["row", "messages", "meta"] for rows in parts.values() for row in rows)


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_an_audit_follows_a_path(kind):
    parts = [write_rows(f"{name}.{kind}", rows) for name, rows in (("train", ROWS[:60]), ("test", ROWS[60:]))]
    leak = cleave("audit", *parts, "--group", "meta.user", status=3).stdout
    assert b"meta.user" in leak
    script = f"load a {parts[0]}; load b {parts[1]}; audit a b --group meta.user"
    assert b"meta.user" in cleave("shell", "-c", script, status=3).stdout
    cleave("split", *parts, "--ratios", 0.5, "--group", "meta.user", "-o", "out")
    assert "not checked" not in cleave("audit", "out").stderr
    Path(f"out/test.{kind}").write_bytes(parts[1].read_bytes())
    assert b"meta.user" in cleave("audit", "out", status=3).stdout
    script = f"load t {parts[0]}; split t --ratios 0.5 --group meta.user --report r.md"
    assert "not checked" not in cleave("shell", "-c", script).stderr


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_learning_follows_a_path(kind):
    path = write_rows(f"t.{kind}", [{"x": row % 2, "meta": {"id": row, "y": row % 2, "z": 1}} for row in range(40)])
    assert result("learn", "linear", path, "--label", "meta.y", "--test", path)["features"] == 1
    cleave("learn", "linear", path, "--label", "x", "--columns", "x,meta.y", "-o", "model.json")
    cleave("learn", "predict", "model.json", path, "--keep", "meta.id", "-o", "p.jsonl")
    assert [(row["meta.id"], int(row["prediction"])) for row in read_rows("p.jsonl")] == [(n, n % 2) for n in range(40)]
    write("known.csv", "meta.id\n1\n3\n5\n")
    cleave("lookalike", path, "--id", "meta.id", "--audience", "known.csv", "-o", "scores.jsonl")
    assert [row["meta.id"] for row in read_rows("scores.jsonl")] == list(range(40))


def test_a_member_keeps_its_type():
    members = {
        "day": pa.array([datetime.date(2024, 3, 1), None, datetime.date(2024, 3, 2)]),
        "small": pa.array([1, 2, 3], pa.int8()),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "a.b": pa.array([[1], [], None]),
        "ok": pa.array([True, False, True]),
    }
    fields = [pa.field(name, array.type, nullable=name != "small") for name, array in members.items()]
    meta = pa.StructArray.from_arrays(members.values(), fields=fields, mask=pa.array([False, False, True]))
    write_arrow("t.arrow", pa.table({"meta": meta}))
    columns = ",".join(f"meta.{name}" for name in members)
    cleave("convert", "t.arrow", "--columns", columns, "-o", "files.arrow")
    shell(f"load t t.arrow; save t frame.arrow --columns {columns}")
    for table in map(read_arrow, ("files.arrow", "frame.arrow")):
        for name, array in members.items():
            assert table[f"meta.{name}"].type == array.type
            assert table[f"meta.{name}"].to_pylist() == [*array.to_pylist()[:2], None]
    assert loaded("t.arrow", "--columns", "meta.small", "--type", "meta.small=text")[1] == [["1"], ["2"], [None]]


def test_paths_into_maps_and_into_json_in_a_struct():
    tags = pa.array(
        [[("k", 1), ("a.b", 2)], None, [("z", 3)]] * 700 + [[("late", 4)]], pa.map_(pa.string(), pa.int32())
    )
    meta = pa.array([{"raw": '{\n "id": "007"}'}, {"raw": "no JSON"}, None] * 700 + [{"raw": '{"id": "8"}'}])
    write_arrow("t.parquet", pa.table({"tags": tags, "meta": meta}), row_group_size=1000)
    types, rows = loaded("t.parquet", "--columns", "tags.k,tags.a.b,tags.late,meta.raw.id")
    assert list(types.values()) == ["int", "int", "int", "text"]
    assert rows[:2] + rows[-1:] == [[1, 2, None, "007"], [None] * 4, [None, None, 4, "8"]]
    for path in ("tags.none", "meta.none", "meta.raw.none"):
        assert f"no column '{path}'" in error("describe", "t.parquet", "--columns", path)
        assert f"no column '{path}'" in error("shell", "-c", f"load t t.parquet; describe t --columns {path}")


def test_a_path_into_text_that_is_not_json():
    write("t.csv", "meta,n\n{'a': 1},1\n")
    assert "t.csv: 'meta.a' leads into text that is not valid JSON" in error("head", "t.csv", "--columns", "meta.a")
    assert "no column 'n.a'" in error("head", "t.csv", "--columns", "n.a")


def test_a_path_among_the_columns_of_copied_records():
    write("t.csv", 'meta,n\n"{""a"": 5}",1\n')
    write("t.jsonl", '{"meta": "{\\"a\\": 5}", "n": 1}\n')
    for kind in ("csv", "jsonl"):
        cleave("convert", f"t.{kind}", "--columns", "n,meta.a", "-o", f"u.{kind}")
        assert loaded(f"u.{kind}") == ({"n": "int", "meta.a": "int"}, [[1, 5]])


def test_a_path_leaves_copied_records_as_they_are():
    write("t.txt", 'n   meta\n1   {"a":5}\n2   {"a":6}\n')
    cleave("partition", "t.txt", "--by", "meta.a", "--no-quotes", "-o", "out")
    assert [path.read_text() for path in Path("out/meta.a=6").iterdir()] == ['n   meta\n2   {"a":6}\n']


def test_files_with_their_columns_in_another_order():
    write_rows("t/0.parquet", ROWS[:60])
    write_rows("t/1.parquet", [dict(reversed(row.items())) for row in ROWS[60:]])
    command = PATH_COMMANDS[0]
    assert row_numbers(command, "t") == row_numbers(command, write_rows("t.jsonl", ROWS))


def test_on_a_cluster(cluster):
    cluster.start(2)
    write("t.json", json.dumps(ROWS))
    command = "split t.json --ratios 0.8 --group meta.user --nested --to parquet --chunk-size 900"
    cleave(*command.split(), "-o", "here")
    cleave(*command.split(), "-o", "there", *cluster.option)
    assert rows_of_parts("there") == rows_of_parts("here")
    script = "load t t.json --nested --chunk-size 900; split t --ratios 0.8 --group meta.user; save t.test f.parquet"
    shell(script, *cluster.option)
    assert read_rows("f.parquet") == rows_of_parts("here")["test"]
