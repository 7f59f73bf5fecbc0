"""--where: which rows a condition takes, and that every command then sees just those."""

import gzip
import json
import operator
import random
import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

from harness import FLOWERS, cleave, error, files_in, fresh_name, result, shell, write, write_table

SIGNS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def in_shell(condition):
    return '"' + condition.replace("\\", "\\\\").replace('"', '\\"') + '"'


def taken(path, conditions, *reading, as_frame=False):
    """The `row` numbers that each condition takes."""
    options = " ".join(map(str, reading))
    source = "t" if as_frame else f"{path} {options}"
    lines = [f"head {source} -n 1000000 --columns row --where {in_shell(each)}" for each in conditions]
    done = cleave("shell", "--json", input="\n".join([f"load t {path} {options}", *lines]).encode())
    return [[int(row[0]) for row in json.loads(line)["rows"]] for line in done.stdout.splitlines()[1:]]


def sql_text(value):
    return "'" + str(value).replace("'", "''") + "'"


WORDS = ["", "a", "A", "ab", "abc", "b", "ba", "a%", "a_b", "it's", "é", "éa", "日本", "a b", 'q"', "aab", "z\\"]
DAYS = [date(2024, 2, 27) + timedelta(days) for days in range(6)] + [date(1969, 12, 31)]
TIMES = [datetime(2024, 2, 28) + timedelta(hours=12 * step, microseconds=step % 3 // 2) for step in range(8)]
TENTHS = [Decimal(tenths) / 10 for tenths in (-25, -10, -1, 0, 1, 3, 10, 15, 20, 30)]
# For each column: its values, and the family of those that it can be compared with.
COLUMNS = {
    "i": (range(-3, 4), "number"),
    "j": (range(4), "number"),
    "x": ([float(each) for each in TENTHS], "number"),
    "price": (TENTHS, "number"),
    "s": (WORDS, "text"),
    "two words": (WORDS[1:6], "text"),
    "day": (DAYS, "time"),
    "at": (TIMES, "time"),
    "ok": ([True, False], "bool"),
}


class Conditions:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def literal(self, family, column):
        pick = self.rng.choice
        if self.rng.random() < 0.06:
            return "NULL"
        if family == "number":
            return str(pick([*TENTHS, *range(-4, 5), "0.25", "1e0", "-15e-1", ".3", "2."]))
        if family == "time":
            # Against a date, DuckDB cuts the clock off a plain text.
            plain = pick(DAYS if column == "day" else DAYS + TIMES)
            return pick([sql_text(plain), f"DATE '{pick(DAYS)}'", f"TIMESTAMP '{pick(TIMES)}'"])
        return sql_text(pick(WORDS)) if family == "text" else pick(["TRUE", "false"])

    def operand(self, family, column):
        if self.rng.random() < 0.8:
            return self.literal(family, column)
        return '"' + self.rng.choice([name for name, (_, own) in COLUMNS.items() if own == family]) + '"'

    def predicate(self):
        pick = self.rng.choice
        column = pick(list(COLUMNS))
        family = COLUMNS[column][1]
        name = f'"{column}"' if column in ("two words", "at") else pick([column, column.upper(), f'"{column}"'])
        negation = pick(["", "NOT "])
        values = [self.operand(family, column) for _ in range(3)]
        pattern = "".join(pick(["%", "%", "_", "a", "b", "é", "本", "!%", "!_"]) for _ in range(self.rng.randrange(5)))
        like = f"{name} {negation}LIKE '{pattern}'" + pick(["", " ESCAPE '!'"])
        sign = pick([*SIGNS, "!=", "=="])
        return pick(
            [
                f"{name} {sign} {values[0]}",
                f"{values[0]} {sign} {name}",
                f"{name} {negation}IN ({', '.join(values[: pick([1, 2, 3])])})",
                f"{name} {negation}between {values[0]} and {values[1]}",
                f"{name} IS {negation}NULL",
                *[like] * (3 if family == "text" else 0),
                *[name] * (3 if family == "bool" else 0),
            ]
        )

    def condition(self, depth=3):
        if depth == 0 or self.rng.random() < 0.25:
            return self.predicate()
        left, right = self.condition(depth - 1), self.condition(depth - 1)
        test = self.rng.choice(["TRUE", "FALSE", "NULL", "NOT TRUE", "NOT FALSE", "NOT NULL"])
        forms = [f"{left} AND {right}", f"{left} or {right}", f"({left} OR {right})", f"NOT {left}", f"not ({left})"]
        return self.rng.choice([*forms, f"({left}) IS {test}"])


@pytest.mark.parametrize("seed, extension", [(0, "csv"), (1, "jsonl"), (2, "parquet"), (3, "parquet")])
def test_random_conditions_take_the_rows_that_duckdb_takes(seed, extension):
    duckdb, pa = pytest.importorskip("duckdb"), pytest.importorskip("pyarrow")
    rng = random.Random(seed)
    columns = {
        name: [None if rng.random() < 0.15 else rng.choice(values) for _ in range(200)]
        for name, (values, _) in COLUMNS.items()
    }
    database = duckdb.connect()
    database.register("t", pa.table({"row": range(200), **columns}))
    database.execute(f"COPY t TO 't.{extension}'")
    conditions = [Conditions(f"{seed} {number}").condition() for number in range(250)]
    expected = [
        [row for (row,) in database.execute(f'SELECT "row" FROM t WHERE {each}').fetchall()] for each in conditions
    ]
    assert sum(0 < len(rows) < 200 for rows in expected) > 150
    reading = ["--chunk-size", 1500] + (["--type", "price=decimal"] if extension == "csv" else [])
    for as_frame in (False, True):
        got = taken(f"t.{extension}", conditions, *reading, as_frame=as_frame)
        assert dict(zip(conditions, got)) == dict(zip(conditions, expected))


EDGES = [0, 1, -1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), 10**18 + 1]
NUMBERS = {
    "i": EDGES,
    "u": [0, 1, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1],
    "d": [
        "0",
        "0.000000000000000001",
        "-0.000000000000000001",
        "0.1",
        "-1",
        "9007199254740993",
        "18446744073709551615",
    ],
    "x": [0.0, -0.0, 1.0, -1.0, 0.5, 2.0**53, 2.0**53 + 2, 2.0**63, -(2.0**63), 2.0**64],
}


def test_numbers_are_compared_exactly():
    rng = random.Random(1)
    columns = {name: [rng.choice(values) for _ in range(150)] for name, values in NUMBERS.items()}
    table = write_table("t.csv", **columns)
    wholes = [*EDGES, 2**63, 2**64 - 1, 2**64, -(2**63) - 1]
    fractions = ["0.5", "-0.5", "1e-30", "-1e-30", "1e-400", "1e60", "-1e60", "1e400", "-1e400"]
    finer = ["9007199254740992.5", "0.0999999999999999999999", "0.1000000000000000000001", "9223372036854775806.9"]
    cases = {}
    for name, values in columns.items():
        for sign, holds in SIGNS.items():
            for literal in wholes + fractions + (finer if name != "x" else []):
                rows = [row for row, value in enumerate(values) if holds(Fraction(value), Fraction(literal))]
                cases[f"{name} {sign} {literal}"] = rows
                if sign == "=":
                    cases[f"{name} IN ({literal}, 77)"] = rows
            for other in {"i", "u", "d", "x"} - ({"d", "x"} if name in "dx" else set()):
                pairs = enumerate(zip(values, columns[other]))
                cases[f"{name} {sign} {other}"] = [row for row, (a, b) in pairs if holds(Fraction(a), Fraction(b))]
    assert dict(zip(cases, taken(table, cases, "--type d=decimal --type x=float", as_frame=True))) == cases


def test_typed_columns():
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    big = "1" + "0" * 60
    columns = {
        "row": range(3),
        "f": pa.array([0.1, float("nan"), float("inf")], pa.float32()),
        "wide": pa.array([Decimal(big), Decimal(f"-{big}.5"), None], pa.decimal256(70, 1)),
        "ns": pa.array([-1, 0, 1], pa.timestamp("ns", "Europe/Berlin")),
        "ms": pa.array([-1, 0, 1], pa.timestamp("ms")),
        "items": [[1], None, []],
        "raw": [b"\xff", b"a", None],
        "kind": pa.array(["b", None, "a"]).dictionary_encode(),
    }
    parquet.write_table(pa.table(columns), "t.parquet")
    cases = {
        "f = 0.1": [0],
        "f IS NULL": [1],
        "f > 1e300": [2],
        "f < 'inf'": [0],
        "wide = 1e60": [0],
        "wide < -1e60": [1],
        "wide < 1e99 AND wide > -1e99": [0, 1],
        "ns > '1970-01-01'": [2],
        "ns = '1970-01-01 01:00:00.000000001+01:00'": [2],
        "ns < '9999-01-01' AND ns > '0001-01-01'": [0, 1, 2],
        "ms > '1969-12-31 23:59:59.9995'": [1, 2],
        "ms <= '1970-01-01 00:00:00.0005'": [0, 1],
        "ms > ns": [2],
        "items IS NOT NULL": [0, 2],
        "raw > 'b'": [0],
        "kind < 'b'": [2],
        "1 = 1.0 AND 'a' < 'b' AND DATE '2024-01-01' < '2024-01-01 00:01'": [0, 1, 2],
        "NULL OR FALSE": [],
    }
    assert dict(zip(cases, taken("t.parquet", cases))) == cases
    assert "only be tested with IS NULL" in error("head", "t.parquet", "--where", "items = 'a'")
    assert "have no zone" in error("head", "t.parquet", "--where", "ms > '2024-01-01 00:00Z'")


def test_like_matches_as_a_regular_expression_does():
    rng = random.Random(2)
    texts = ["".join(rng.choices("aab€", k=rng.choice([1, 2, 3, 5, 8, 90, 150]))) for _ in range(300)]
    patterns = ["".join(rng.choices("aab€%%__", k=rng.randrange(7))) for _ in range(300)]
    # These need several words of bits.
    for text in [text for text in texts if len(text) == 150][:20]:
        patterns.append("%" + "".join(rng.choice([letter, "_"]) for letter in text[10:140]) + "%")
    expressions = [re.compile(pattern.replace("%", ".*").replace("_", ".")) for pattern in patterns]
    got = taken(write_table("t.csv", s=texts), [f"s LIKE '{pattern}'" for pattern in patterns], as_frame=True)
    assert got == [[row for row, text in enumerate(texts) if each.fullmatch(text)] for each in expressions]


def test_patterns_that_would_backtrack_for_ever():
    table = write_table("t.csv", s=["a" * 300_000, "a" * 300_000 + "bc"])
    patterns = ["%a" * 400 + "%b%", "%" + "a_" * 400 + "b%", "%" + "a" * 900 + "b%"]
    assert taken(table, [f"s LIKE '{pattern}'" for pattern in patterns]) == [[1]] * 3


def records(rows=400):
    """Where `site` is 'old', the cells would give other columns other types. Whole chunks hold only such rows."""
    rng = random.Random(3)
    for row in range(rows):
        is_old = 100 <= row < 250 or row < 10 or rng.random() < 0.3
        price = rng.choice(["unknown", "n/k"] if is_old else ["1.5", "1.50", "2", "7.25", "10"])
        day = "soon" if is_old else f"2024-03-{rng.randrange(1, 29):02}"
        yield row, rng.randrange(40), price, day, rng.choice("ab"), "old" if is_old else "new", f'line\n{row}, "q"'


def spell(cell):
    return cell if re.fullmatch(r"[\d.]+", str(cell)) else json.dumps(cell)


def write_records(name, chosen):
    names = ["row", "user", "price", "day", "label", "site", "note"]
    if "jsonl" in name:
        text = "".join("{" + ", ".join(f'"{k}": {spell(v)}' for k, v in zip(names, row)) + "}\n" for row in chosen)
    else:
        lines = [",".join(map(str, row[:-1])) + ',"' + row[-1].replace('"', '""') + '"' for row in chosen]
        text = "".join(line + "\r\n" * (1 + (at % 50 == 7)) for at, line in enumerate([",".join(names), *lines]))
    return write(name, gzip.compress(text.encode()) if name.endswith(".gz") else text)


COMMANDS = [
    "split --ratios 70,15,15 --seed 2",
    "split --test 0.2 --in-order --to jsonl",
    "split --folds 3 --stratify price --shuffle",
    "split --folds 3 --pairs --time day --columns row,note",
    "split --test 0.2 --group user --tag part",
    "split --test 0.2 --hash price --rows-per-file 30",
    "split --test 0.2 --holdout held.csv --on user --to tsv",
    "partition --by price",
    "partition --range price --parts 2",
]


def divided(command, table, *options):
    out = fresh_name()
    verb, *words = command.split()
    manifest = result(verb, table, *words, *options, "-o", out)
    files = {name: data for name, data in files_in(out).items() if name != "_manifest.json"}
    return manifest, {name: gzip.decompress(data) if name.endswith(".gz") else data for name, data in files.items()}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("extension", ["csv", "jsonl", "csv.gz"])
def test_the_result_is_that_of_the_filtered_table(command, extension):
    write("held.csv", "user\n3\n4\n")
    new = [row for row in records() if row[5] == "new"]
    whole, filtered = write_records(f"all.{extension}", records()), write_records(f"new.{extension}", new)
    expected, files = divided(command, filtered)
    running = {"csv": ["--chunk-size", 700, "--local-nodes", 2], "jsonl": ["--chunk-size", 300], "csv.gz": []}
    manifest, got = divided(command, whole, "--where", "site <> 'old'", *running[extension])
    assert got == files
    assert manifest["where"] == {"condition": "site <> 'old'", "rows_left_out": 400 - len(new)}
    assert (manifest["rows"], manifest["inputs"][0]["rows"]) == (len(new), 400)
    assert manifest["read_parts_with"] == expected["read_parts_with"]


def summary(description):
    return [(each["name"], each["type"], each["min"], each["nulls"]) for each in description["columns"]]


@pytest.mark.parametrize("extension", ["csv", "parquet", "arrow"])
def test_other_commands_and_frames(extension):
    new = [row for row in records() if row[5] == "new"]
    whole, filtered = write_records("all.csv", records()), write_records("new.csv", new)
    if extension != "csv":
        pytest.importorskip("pyarrow")
        for path in whole, filtered:
            cleave(
                "convert", path, "--type", "price=text", "--type", "day=text", "-o", path.with_suffix(f".{extension}")
            )
        whole, filtered = whole.with_suffix(f".{extension}"), filtered.with_suffix(f".{extension}")
    where = ["--where", "site = 'new'", "--chunk-size", 900]
    assert summary(result("describe", whole, *where)) == summary(result("describe", filtered))
    assert result("head", whole, *where, "-n", 90) == result("head", filtered, "-n", 90)
    typed = ["--type", "price=decimal", "--to", "jsonl", "-o", "-"]
    assert cleave("convert", whole, *where, *typed).stdout == cleave("convert", filtered, *typed).stdout
    graph = ["graph", "components", "--columns", "user,price", "-o", "-"]
    assert cleave(*graph, whole, *where).stdout == cleave(*graph, filtered).stdout
    assert result("learn", "linear", "--label", "label", "--columns", "user,label", whole, *where)["rows"] == len(new)

    condition = in_shell("site = 'new'")
    _, made, _, _, described, loaded = shell(
        f"load t {whole}; split t --test 0.2 --group user --where {condition}; save t.test a.csv --columns row;"
        f"save t b.csv --columns row --where {condition}; describe t --where {condition};"
        f"load u {whole} --where {condition}",
        *["--chunk-size", 900, "--local-nodes", 2],
    )
    assert made["where"]["rows_left_out"] == 400 - len(new)
    assert described["rows"] == loaded["rows"] == len(new)
    assert Path("b.csv").read_text().split()[1:] == [str(row[0]) for row in new]
    only_test = ["--columns", "row", "--only", "test", "--to", "csv", "-o", "-"]
    test = cleave("split", filtered, "--test", 0.2, "--group", "user", *only_test)
    assert Path("a.csv").read_bytes() == test.stdout


def test_the_audit_of_such_a_manifest():
    where = ["--where", "height > 30 AND species <> 'nightcup'"]
    cleave("split", FLOWERS, "--test", 0.2, "--group", "plot", *where, "--columns", "id,plot", "-o", "out")
    report = result("audit", "out")
    manifest = json.loads(Path("out/_manifest.json").read_text())
    assert report["findings"] == []
    assert [part["rows"] for part in report["splits"][0]["parts"]] == [part["rows"] for part in manifest["parts"]]

    write("a.csv", "id,kind\n1,x\n2,y\n")
    write("b.csv", "id,kind\n3,x\n2,y\n")
    assert result("audit", "a.csv", "b.csv", status=3)["findings"]
    assert result("audit", "a.csv", "b.csv", "--where", "kind = 'x'")["findings"] == []


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_such_a_split_is_verified_and_extended(extension):
    old, grown = write_records(f"old.{extension}", records(300)), write_records(f"grown.{extension}", records())
    options = ["--test", 0.2, "--columns", "row,price", "--chunk-size", 700]
    first = result("split", old, *options, "--where", "site = 'new'", "-o", "first")
    assert first["inputs"] == result("split", old, *options, "-o", "unfiltered")["inputs"]
    assert result("verify", "first", old)["findings"] == []
    second = result("split", grown, "--extend", "first", "-o", "second")
    assert second["rows"] == sum(row[5] == "new" for row in records())
    assert [part["kept"] for part in second["parts"]] == [part["rows"] for part in first["parts"]]
    assert result("verify", "second", grown)["findings"] == []


def test_folders_paths_pipes_and_bad_rows():
    write("sales/year=2023/a.csv", "row,v\n0,1\n1,2\n")
    write("sales/year=2024/a.csv", "row,v\n2,1\n3,2\n")
    assert taken("sales", ["year = 2024 AND v > 1", "year > 2030"]) == [[3], []]
    manifest = result("split", "sales", "--where", "year = 2024", "--folds", 2, "--per-file", "-o", "out")
    assert [[shard["rows"] for shard in part["shards"]] for part in manifest["parts"]] == [[0, 1], [0, 1]]
    write("t.jsonl", '{"row": 0, "meta": {"site": "a"}}\n{"row": 1, "meta": {"site": "b"}}\n{"row": 2}\n')
    assert taken("t.jsonl", ["meta.site = 'b'", "meta.site IS NULL"]) == [[1], [2]]
    sparse = b"1 1:1 2:1 3:1\n-1 1:2 2:2 3:2\n"
    assert (
        cleave("convert", "-", "--where", "label < 0", "--to", "libsvm", "-o", "-", input=sparse).stdout == sparse[14:]
    )
    write("bad.csv", "a,b\n1,2\n3\n4,5\n6,7\n8,9\n")
    done = cleave(
        "split", "bad.csv", "--skip-bad-rows", "--where", "a > 1", "--test", 1, "--stratify", "b", "-o", "rest"
    )
    assert Path("rest/_rejected.txt").read_text() == "3\n"
    assert done.stderr.count("skipped 1 row") == 1 and "--where keeps 3 of 4 rows" in done.stderr


def test_tables_and_columns_without_values():
    table = write("t.csv", "row,v,none\n0,1,\n1,2,\n")
    assert taken(table, ["none > 5", "none > v OR v = 2", "none IN (1, 2) IS NULL", "FALSE"]) == [[], [1], [0, 1], []]
    assert cleave("convert", table, "--where", "v > 9", "-o", "-").stdout == b"row,v,none\n"
    assert cleave("convert", write("empty.csv", "a,b\n"), "--where", "a > 9", "-o", "-").stdout == b"a,b\n"
    assert "would be empty" in error("split", table, "--where", "v > 9", "--test", 0.5, "-o", "out")


def test_text_of_another_encoding_is_not_silently_unequal():
    table = write("t.csv", "row,city\n0,Köln\n1,Bonn\n".encode("latin-1"))
    assert "--encoding" in error("convert", table, "--where", "city = 'Köln'", "-o", "out.csv")
    assert taken(table, ["city = 'Köln'"], "--encoding latin1") == [[0]]


@pytest.mark.parametrize(
    "marked, status, words",
    [
        ("▶", 2, "expected a column or a value"),
        ("height > ▶AND id = 1", 2, "expected a column or a value"),
        ("height > 1 ▶id = 1", 2, "AND, OR or the end"),
        ("species = ▶'dawnbell", 2, "never closed"),
        ("id > 1 AND ▶(id < 5 OR id = 9", 2, "never closed"),
        ("species = 'é' ▶&& id = 1", 2, "as words"),
        ("picked > 2025▶-05-01", 2, "single quotes"),
        ("height ▶* 2 > 5", 2, "no arithmetic"),
        ("lower▶(species) = 'a'", 2, "no functions"),
        ("petal ▶length > 5", 2, "double quotes"),
        ("id IN (1, 2 ▶3)", 2, "a comma"),
        ("id BETWEEN 1 ▶OR 2", 2, "upper bound"),
        ("id IS ▶5", 2, "NULL, TRUE or FALSE"),
        ("id = ▶1x", 2, "no number"),
        ("species LIKE ▶'a!' ESCAPE '!'", 2, "ends in its escape"),
        ("species = ▶‘a’", 2, "straight quotes"),
        ("id > 1 AND ▶hieght > 1", 1, "did you mean 'height'"),
        ('species = ▶"dawnbell"', 1, "single quotes"),
        ("species > ▶5", 1, "is of type text"),
        ("height IN (1, ▶'tall')", 1, "'tall' is no number"),
        ("picked > ▶2025", 1, "is no time"),
        ("picked > ▶'01/02/2025'", 1, "day from month"),
        ("picked = ▶'2025-02-30'", 1, "is no time"),
        ("height > ▶picked", 1, "cannot be compared"),
        ("▶'height' > 5", 1, "double quotes"),
        ("▶id LIKE '1%'", 1, "--type id=text"),
        ("id = 1 OR ▶height", 1, "no condition"),
    ],
)
def test_an_error_points_at_the_place(marked, status, words):
    message = error("split", FLOWERS, "--test", 0.2, "-o", "out", "--where", marked.replace("▶", ""), status=status)
    assert f"--where, character {marked.index('▶') + 1} ({marked}): " in message
    assert words in message


def test_limits():
    deep = ["(" * 100 + "row = 1" + ")" * 100, "NOT " * 100 + "row = 1"]
    long = [" OR ".join(["row = 1"] * 5000), f"row IN ({', '.join(map(str, range(1, 40_000, 2)))})"]
    assert taken(write_table("t.csv", v=[5, 6]), deep + long) == [[1]] * 4
    for condition in ["(" * 101 + "id = 1" + ")" * 101, "(" * 100_000, "NOT " * 30_000]:
        assert "at most 100 deep" in error("head", FLOWERS, "--where", condition, status=2)
    assert "at most 1,000 bytes" in error("head", FLOWERS, "--where", f"plot LIKE '{'a' * 1001}'", status=2)
