"""Files that are one JSON array of objects."""

import gzip
import json
import random
import zipfile
from pathlib import Path

import pytest

from formats import PACK, UNPACK, files_of, kind_of, read_rows, write_rows
from harness import cleave, error, files_in, fresh_name, loaded, result, shared, shell, write

HALVES = ["--ratios", "0.5", "--in-order", "-o", "out"]
CLEAN = '[{"id":1,"name":"ash"},{"id":2,"name":null}]\n'
rng = random.Random(3)


def chat(row):
    """Its messages, and their texts, look like records of the array."""
    texts = ['},{"row": 0}, {', '"', "\\", "]", "é\n", ":", "x" * 300]
    messages = [{"role": "user", "content": rng.choice(texts) * rng.randrange(3)} for _ in range(rng.randrange(6))]
    return {"row": row, "messages": messages, "meta": {"site": f"s{rng.randrange(20)}"}, "label": rng.choice("abc")}


CHATS = [chat(row) for row in range(150)]
LAYOUTS = {
    "tight": json.dumps(CHATS, separators=(",", ":")),
    "one line": json.dumps(CHATS),
    "indented": json.dumps(CHATS, indent=2, ensure_ascii=False),
    "windows": "\ufeff" + json.dumps(CHATS, indent="\t").replace("\n", "\r\n"),
    "commas first": "[ " + "\n, ".join(map(json.dumps, CHATS)) + "\n]\n\n",
}


def read_array(path):
    return json.loads(UNPACK.get(kind_of(path)[1], bytes)(Path(path).read_bytes()).decode())


def parts(command, *words, **options):
    out = fresh_name()
    manifest = result(*command.split(), *words, "-o", out, **options)
    read = read_rows if manifest["read_parts_with"]["format"] == "jsonl" else read_array
    return {part["name"]: [row for file in files_of(part) for row in read(out / file)] for part in manifest["parts"]}


@pytest.mark.parametrize(
    "command",
    [
        "split --ratios 70,15,15 --seed 3",
        "split --ratios 0.8 --stratify label --shuffle",
        "split --ratios 0.8 --tag part",
        "split --folds 3 --group meta.site --rows-per-file 7",
        "split --ratios 0.8 --hash row --columns label,messages --skip-first 2 --skip-last 3",
        "partition --by label --where row>40",
        "dedupe --on meta.site",
    ],
)
def test_an_array_gives_the_parts_of_json_lines(command):
    expected = parts(command, write_rows("t.jsonl", CHATS))
    for name, text in LAYOUTS.items():
        size = rng.choice([23, 200, 1500])
        assert parts(command, write("t.json", text), "--chunk-size", size) == expected, (name, size)


@pytest.mark.parametrize("size", [7, 90, 100_000])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_its_columns_are_those_of_json_lines(layout, size):
    lines = cleave("convert", write("t.json", LAYOUTS[layout]), "--to", "jsonl", "-o", "-").stdout
    assert list(map(json.loads, lines.splitlines())) == CHATS
    assert loaded("t.json", "--chunk-size", size) == loaded(write("t.jsonl", lines))


def test_strings_that_hide_which_quotes_open():
    records = [{":": rng.choice([",", ":", "},{", "[{"]), ",": [{":": ","}]} for _ in range(200)]
    write("t.json", json.dumps(records, separators=(",", ":")))
    for size in (11, 64):
        assert parts("split --ratios 0.5 --in-order t.json --chunk-size", size)["test"] == records[100:]
    assert list(loaded("t.json", "--chunk-size", 11)[0]) == [":", ","]


def test_flat_records_among_others():
    records = [{"row": row, "x": rng.choice([*"abcdefghi", 1, "}", "[", {}, []])} for row in range(500)]
    found = parts("split --ratios 0.5 --in-order --chunk-size 70", write("t.json", json.dumps(records, indent=1)))
    assert found["train"] + found["test"] == records


@pytest.mark.parametrize("indent", [None, 0, 2, "\t"])
def test_parts_are_laid_out_as_their_input(indent):
    cleave("split", write("t.json", json.dumps(CHATS, indent=indent)), *HALVES)
    assert Path("out/test.json").read_text() == json.dumps(CHATS[75:], indent=indent) + "\n"


def test_records_keep_their_bytes():
    first, second = b'{ "k" : 1.50e0,\r\n "t": "\\u00e9\\"", "k2": [ {} ] }', b'{"t":"\xff","k":NaN}'
    cleave("split", write("t.json", b"[" + first + b" ,\n" + second + b" ]"), *HALVES)
    assert files_in("out")["train.json"] == b"[" + first + b"]\n"
    assert files_in("out")["test.json"] == b"[" + second + b"]\n"


def test_a_tag_leaves_an_indented_record_its_last_line():
    cleave("split", write("t.json", '[\n {\n  "a": 1\n },\n {\n }\n]'), *HALVES, "--tag", "p")
    assert Path("out/tagged.json").read_text() == '[\n {\n  "a": 1,"p":"train"\n },\n {"p":"test"\n }\n]\n'


@pytest.mark.parametrize("to", ["json", "json.gz"])
def test_a_part_without_rows_is_an_empty_array(to):
    write("t.json", json.dumps([{"k": 1}] * 3))
    assert sorted(map(len, parts("partition t.json --hash k --parts 3 --to", to).values())) == [0, 0, 3]
    cleave("partition", "t.json", "--hash", "k", "--parts", 3, "--to", to, "-o", "out")
    cleave("verify", "out", "t.json")
    assert result("describe", "out")["rows"] == 3


@pytest.mark.parametrize("packing", PACK)
def test_compressed_arrays(packing):
    records = [{"row": row, "text": "word " * 200} for row in range(600)]
    path = write(f"t.json.{packing}", PACK[packing](json.dumps(records).encode()))
    # Large batches are compressed apart, and small ones together.
    found = parts("split --ratios 0.9 --in-order --chunk-size 200KiB", path)
    assert found == {"train": records[:540], "test": records[540:]}


def test_pipes_zips_and_other_names():
    expected = parts("split --ratios 0.8", write("t.json", LAYOUTS["indented"]))
    content = LAYOUTS["one line"].encode()
    assert parts("split --ratios 0.8 -", input=content) == expected
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("t.json", content)
    for path in ("t.zip", write("t", content), write("t.jsonl", content)):
        assert parts("split --ratios 0.8", path) == expected
    assert parts("split --ratios 0.8 --encoding utf-16", write("u.json", content.decode().encode("utf-16"))) == expected
    assert parts("split --ratios 0.8 --skip 1", write("s.json", b"// exported\n" + content)) == expected
    assert "s.json, line 2: a JSON array starts here, below other text; remove that, or add --skip 1" in error(
        "head", "s.json"
    )
    assert "--format json" in error("split", write("t.csv", content), *HALVES)
    assert parts("split --ratios 0.8 t.csv --format json") == expected


def test_one_table_of_arrays_and_lines():
    write("t/0.json", "[ ]")
    write("t/1.json", json.dumps(CHATS[:50], indent=1))
    write("t/2.json", "".join(json.dumps(row) + "\r\n" for row in CHATS[50:100]))
    write("t/3.json", json.dumps(CHATS[100:]))
    expected = {"train": CHATS[:75], "test": CHATS[75:]}
    assert parts("split --ratios 0.5 --in-order t") == parts("split --ratios 0.5 --in-order t --to jsonl") == expected
    write("folders/year=1/t.json", json.dumps([{"a": 1}, {}], indent=1))
    assert parts("split --ratios 0.5 --in-order folders") == {"train": [{"a": 1, "year": 1}], "test": [{"year": 1}]}


def test_an_array_is_written_when_it_is_asked_for():
    write("t.csv", "a,b\n1,x\n2,\n")
    array = b'[\n{"a":1,"b":"x"},\n{"a":2,"b":null}\n]\n'
    assert cleave("convert", "t.csv", "--to", "json", "-o", "-").stdout == array
    shell("load t t.csv; save t saved.json --to json")
    assert Path("saved.json").read_bytes() == array
    write("t.jsonl", '{"a": 1.50} \r\n{"b": [1]}')
    assert cleave("convert", "t.jsonl", "--to", "json", "-o", "-").stdout == b'[\n{"a": 1.50},\n{"b": [1]}\n]\n'
    cleave("convert", "saved.json", "-o", "copy.json")
    cleave("sample", "saved.json", "--size", 2, "-o", "sample.json")
    assert Path("copy.json").read_bytes() == Path("sample.json").read_bytes() == array


def test_json_lines_under_the_name_json_stay_lines():
    lines = '{"a":1}\n{"a":2}\n'
    cleave("convert", write("t.csv", "a\n1\n2\n"), "-o", "t.json")
    assert Path("t.json").read_text() == lines
    cleave("split", "t.json", *HALVES)
    assert Path("out/test.json").read_text() == '{"a":2}\n'
    cleave("split", "-", "--format", "json", *HALVES, "--force", input=lines.encode())
    assert Path("out/test.jsonl").read_text() == '{"a":2}\n'
    assert result("describe", write("u.json", '[{"a":0}]\n' + lines), "--skip-bad-rows")["rows"] == 2


def test_an_array_that_is_cut_off_anywhere_is_an_error():
    text = '[{"a": "x]", "b": [{"c": 1}]}, {"a": "\\\\"} ]'
    for end in range(1, len(text)):
        assert "cut off" in error("split", write("t.json", text[:end]), *HALVES, "--skip-bad-rows")


@pytest.mark.parametrize(
    ("ending", "problem"),
    [
        ('{"id":3}', "cut off"),
        ('{"id":3},\n', "cut off"),
        ('{"id":3,"na', "cut off"),
        ('{"id":3},]', "no record follows this comma"),
        ('{"id":3} {"id":4}]', "a comma is missing"),
        ('{"id":[3}, {"id":4}]', "a bracket closes that is not open"),
        ('{"id":"3},\n{"id":4}]', "a string is still open"),
        ('{"id":3}][{"id":4}]', "text follows the end"),
        ('null, {"id":4}]', "is no object"),
        ('{"id":' + "[" * 1001 + "]" * 1001 + "}]", "nested deeper than the limit"),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("before", [1, 30_000])
def test_a_fault_is_named_with_its_place(ending, problem, before):
    write("t.json", "[" + '{"id":1},\n' * before + ending)
    message = error("split", "t.json", *HALVES, "--chunk-size", "20KiB")
    assert f"t.json, line {before + 1}, byte " in message and problem in message


@pytest.mark.parametrize("bad", ["null", '"}, {"', '[{"id":1}]', '{"id":1,}', '{"id":tru}', '{"id":"\\x"}'])
@pytest.mark.parametrize("before", [0, 20_000])
def test_a_bad_record_is_named_or_set_aside(bad, before):
    write("t.json", "[" + '{"id":1},' * before + bad + ', {"id":2},{"id":1},' + bad + "]")
    command = "split t.json --ratios 0.5 --stratify id --chunk-size 9KiB"
    assert f"t.json, line 1, byte {9 * before + 2}:" in error(*command.split(), "-o", "out")
    cleave(*command.split(), "-o", "out", "--skip-bad-rows")
    assert len(read_array("out/train.json") + read_array("out/test.json")) == before + 2
    assert files_in("out")["_rejected.txt"] == f"{bad}\n".encode() * 2


def test_late_keys_and_records_longer_than_a_piece():
    records = [{"a": 1}] * 20_000 + [{"a": 2, "inner": [{"key": "x" * 50}] * 5000}] * 3 + [{"late": 3}]
    write("t.json", json.dumps(records))
    assert list(loaded("t.json", "--chunk-size", "16KiB")[0]) == ["a", "inner", "late"]
    assert parts("partition t.json --by late --chunk-size 16KiB")["late=3"] == [{"late": 3}]


def test_the_head_of_a_compressed_array_needs_only_its_top():
    content = gzip.compress(("[" + '{"a":1,"text":"some words"},' * 400_000).encode(), 1)
    assert result("head", write("t.json.gz", content), "-n", 2)["rows"] == [[1, "some words"]] * 2
    assert "cut off" in error("describe", "t.json.gz")


def test_audit_verify_and_extend():
    write("old.json", json.dumps(CHATS[:100], indent=2))
    cleave("split", "old.json", "--ratios", "0.8", "--group", "meta.site", "-o", "out")
    cleave("audit", "out")
    cleave("verify", "out", "old.json")
    for layout in ("indented", "tight"):
        grown = parts("split --extend out", write("new.json", LAYOUTS[layout]))
        assert [row for row in grown["test"] if row["row"] < 100] == read_array("out/test.json")


def test_on_a_cluster(cluster):
    cluster.start(2)
    command = "split t.json --ratios 0.8 --stratify label --shuffle --chunk-size 2KiB"
    write("t.json", LAYOUTS["indented"])
    assert parts(command, *cluster.option) == parts(command)


def test_real_arrays():
    folder = shared("multilabel/nlupp-banking")
    records = [record for path in sorted(folder.glob("*.json")) for record in json.loads(path.read_text())]
    found = parts("split --ratios 0.8 --labels intents --chunk-size 3KiB", folder / "*.json")
    assert sorted(map(json.dumps, found["train"] + found["test"])) == sorted(map(json.dumps, records))


def test_records_under_a_key_earn_a_warning():
    write("t.json", '{"version": 1, "data": [{"a": 1}, {"a": 2}]}\n')
    assert "the file is one object" in cleave("describe", "t.json").stderr
