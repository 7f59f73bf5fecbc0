"""JSON Lines, and LIBSVM, the other format whose records are plain lines."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from formats import read_rows
from harness import CLEAVE, cleave, error, files_in, loaded, result, shared, write

HALVES = ["--ratios", "0.5", "--in-order", "-o", "out"]
CLEAN = '{"id":1,"name":"ash"}\n{"id":2,"name":null}\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n \n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(":", " : ").replace("{", "\t{ ").replace("}", " } "),
        '{"id":1,"name":"ash"}\n{"id":2}\n',
        '{"id":1,"name":"\\u0061sh"}\n{"name":null,"\\u0069d":2}\n',
    ],
)
@pytest.mark.parametrize("name", ["t.jsonl", "t.txt"])
def test_a_file_as_people_save_it(content, name):
    assert loaded(write(name, content), "--chunk-size", 5) == ({"id": "int", "name": "text"}, [[1, "ash"], [2, None]])


def test_records_are_copied_byte_for_byte():
    first, second = '{ "k" : 1.50e0, "t": "\\u00e9\\"\u2028", "k2": [ {} ] }\r\n'.encode(), b'{"t":"\xff","k":1}'
    cleave("split", write("t.ndjson", first + second), "--ratios", "0.5", "--time", "k", "-o", "out")
    assert (Path("out/test.ndjson").read_bytes(), Path("out/train.ndjson").read_bytes()) == (first, second + b"\r\n")


def test_a_tag_and_columns_keep_the_spelling_of_values():
    write("t.jsonl", '{"a": 1.50, "b": "\\u00e9" } \n{ }\n')
    cleave("split", "t.jsonl", *HALVES, "--tag", 'p"')
    assert read_rows("out/tagged.jsonl") == [{"a": 1.5, "b": "é", 'p"': "train"}, {'p"': "test"}]
    cleave("split", "t.jsonl", *HALVES, "--force", "--columns", "b,a")
    assert Path("out/train.jsonl").read_text() == '{"b":"\\u00e9","a":1.50}\n'


@pytest.mark.parametrize(
    ("spelled", "kind", "values"),
    [
        (["9007199254740993", "null"], "int", [2**53 + 1, None]),
        (["1", "2.5e0", "NaN", "-Infinity"], "float", [1, 2.5, None, "-inf"]),
        (["1", "18446744073709551616"], "text", ["1", "18446744073709551616"]),
        (["true", "false"], "bool", [True, False]),
        (['"12"', '"13"'], "text", ["12", "13"]),
        (['"true"'], "text", ["true"]),
        (["12", '"13"'], "text", ["12", "13"]),
        (['"2024-03-01"', '"12"'], "text", ["2024-03-01", "12"]),
        (['"NA"', '""', "null", '"null"'], "text", ["NA", "", None, "null"]),
        (['"2024-03-01"', '"NA"'], "date", ["2024-03-01", None]),
        (['"\\ud83d\\ude00\\n\\u0000\\/"'], "text", ["😀\n\0/"]),
        (['[1, {"a": "]"}]', "{}"], "text", ['[1, {"a": "]"}]', "{}"]),
    ],
)
@pytest.mark.parametrize("size", [1, 4096])
def test_types(spelled, kind, values, size):
    write("t.jsonl", "".join(f'{{"x":{value}}}\n' for value in spelled))
    assert loaded("t.jsonl", "--chunk-size", size) == ({"x": kind}, [[value] for value in values])


def test_a_key_may_be_a_dotted_path():
    sites = [{"meta": {"url": {"site": f"s{row % 2}"}}} for row in range(6)]
    records = [*sites, {"meta.url.site": "s0"}, {"meta": None}, {"meta": {"url": [1]}}]
    write("t.jsonl", "".join(json.dumps({"row": row} | record) + "\n" for row, record in enumerate(records)))
    parts = result("partition", "t.jsonl", "--by", "meta.url.site", "-o", "out")["parts"]
    rows = [[row["row"] for row in read_rows(f"out/{part['file']}")] for part in parts]
    assert sorted(rows) == [[0, 2, 4, 6], [1, 3, 5], [7, 8]]
    assert "no column 'meta.url.sight'" in error("partition", "t.jsonl", "--by", "meta.url.sight", "-o", "other")


def test_a_key_that_only_a_late_record_has():
    write("t.jsonl", '{"a":1}\n' * 200_000 + '{"late":2}\n')
    parts = result("partition", "t.jsonl", "--by", "late", "-o", "by")["parts"]
    assert sorted(part["rows"] for part in parts) == [1, 200_000]
    assert cleave("convert", "t.jsonl", "--to", "csv", "-o", "-").stdout == b"a,late\n" + b"1,\n" * 200_000 + b",2\n"
    assert "already a column 'late'" in error("split", "t.jsonl", *HALVES, "--tag", "late")


def test_a_corpus_of_long_records():
    lines = [json.dumps({"text": f'{row} "x",\n' * 700 * (row % 9), "site": row % 7}) + "\n" for row in range(200)]
    write("t.jsonl", "".join(lines))
    cleave("split", "t.jsonl", "--ratios", "0.7", "--group", "site", "--chunk-size", "16KiB", "-o", "out")
    train, test = (Path(f"out/{name}.jsonl").read_text().splitlines(keepends=True) for name in ("train", "test"))
    assert sorted(train + test) == sorted(lines)
    assert not {json.loads(line)["site"] for line in train} & {json.loads(line)["site"] for line in test}


@pytest.mark.parametrize("bad", ['{"id":', "[1]", "7", '{"id":1}{"id":2}', '{"id":1,}', '{"id":tru}', '{"id":"\\x"}'])
@pytest.mark.parametrize("before", [1, 50_000])
def test_a_bad_record_is_named_or_set_aside(bad, before):
    write("t.jsonl", CLEAN * before + bad + "\n" + CLEAN)
    options = ["--ratios", "0.5", "--stratify", "id", "-o", "out"]
    assert f"t.jsonl, line {2 * before + 1}:" in error("split", "t.jsonl", *options)
    assert result("split", "t.jsonl", *options, "--skip-bad-rows")["rows"] == 2 * before + 2
    assert files_in("out")["_rejected.txt"] == f"{bad}\n".encode()


def test_a_random_split_notices_a_record_that_is_cut_off():
    assert "line 100001:" in error("split", write("t.jsonl", CLEAN * 50_000 + '{"id":3,"na'), *HALVES)


def test_typed_values_as_json():
    write("t.csv", 'i,f,"t""",b,d\n1,2,"\x01\\é\n",true,1 Mar 2024\n,inf,"",,\n3,0.5,,false,\n')
    assert cleave("convert", "t.csv", "--to", "jsonl", "-o", "-").stdout.decode().splitlines() == [
        r'{"i":1,"f":2.0,"t\"":"\u0001\\é\n","b":true,"d":"2024-03-01"}',
        r'{"i":null,"f":Infinity,"t\"":"","b":null,"d":null}',
        r'{"i":3,"f":0.5,"t\"":null,"b":false,"d":null}',
    ]


def test_encodings():
    write("t.jsonl", '{"a":"café"}\n'.encode("latin1"))
    assert "--encoding" in error("describe", "t.jsonl")
    assert loaded("t.jsonl", "--encoding", "latin1")[1] == [["café"]]
    write("t.jsonl", CLEAN.encode("utf-16"))
    assert "--encoding" in error("split", "t.jsonl", *HALVES)
    assert loaded("t.jsonl", "--encoding", "utf-16")[1] == [[1, "ash"], [2, None]]


def test_libsvm():
    write("t.libsvm", "+1 1:0.50 7:1 # note\n-1\n")
    assert loaded("t.libsvm") == ({"label": "int", "features": "text"}, [[1, "1:0.50 7:1 # note"], [-1, ""]])
    cleave("split", write("t.txt", "+1 1:0.50 7:1 \n-1\n"), "--format", "libsvm", *HALVES)
    assert (Path("out/train.txt").read_text(), Path("out/test.txt").read_text()) == ("+1 1:0.50 7:1 \n", "-1\n")
    cleave("audit", "out")
    assert "only be copied" in error("convert", write("t.csv", "label,x\n1,2\n"), "-o", "u.libsvm")
    assert "only be copied" in error("split", "t.libsvm", *HALVES, "--force", "--tag", "part")


@pytest.mark.parametrize("name", ["a9a", "a9a.txt"])
def test_libsvm_without_its_extension(name):
    write(name, "+1 1:1 7:1\n-1 2:1 3:0.5\n-1 4:1 5:1\n+1 1:1 2:1 3:1\n")
    done = subprocess.run([CLEAVE, "split", name, *HALVES], capture_output=True, text=True)
    assert done.returncode == 0 or "--format libsvm" in done.stderr


def test_a_real_libsvm_file():
    path = shared("learn/a9a_123d_train.libsvm")
    cleave("split", path, "--ratios", "0.75", "--stratify", "label", "--shuffle", "-o", "out")
    train, test = (Path(f"out/{name}.libsvm").read_bytes().splitlines(keepends=True) for name in ("train", "test"))
    assert Counter(train + test) == Counter((path.read_bytes() + b"\r\n").splitlines(keepends=True))
    assert len(train) == 24420 and sum(line.startswith(b"+1") for line in train) in (5880, 5881)
