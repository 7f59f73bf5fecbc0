import random
import resource
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

import model
from everywhere import everywhere, rows_by_part
from harness import SANITIZED, cleave, divide, error, files_in, result, row_numbers, write, write_table

NULL = "__HIVE_DEFAULT_PARTITION__"


@pytest.mark.parametrize(("rows", "count"), [(1, 1), (10, 1), (3, 5), (12, 4), (103, 10), (500, 11)])
def test_runs_of_rows(rows, count):
    table = write_table("t.csv", x=range(rows))
    parts = everywhere("partition", table, f"--parts {count}")
    assert list(parts) == [f"part-{part:0{len(str(count - 1))}}" for part in range(count)]
    assert list(map(len, parts.values())) == [rows // count + (part < rows % count) for part in range(count)]
    assert sum(parts.values(), []) == list(range(rows))
    runs = list(everywhere("partition", table, f"--rows {count}").values())
    assert runs == [list(range(start, min(start + count, rows))) for start in range(0, rows, count)]


def test_names_and_shuffle():
    parts = divide("partition", write_table("t.csv", x=range(99)), "--parts", 2, "--names", "a,b", "--shuffle")
    assert parts == dict(zip("ab", model.shuffled([range(50), range(50, 99)], 0)))


@pytest.mark.parametrize("trial", range(10))
def test_a_folder_for_each_value(trial):
    rng = random.Random(trial)
    rows = rng.choice([5, 300])
    columns = {
        "text": [rng.choice(["", "x", "y", "é"]) for _ in range(rows)],
        "number": [rng.choice(["", -1, 2, 10]) for _ in range(rows)],
        "day": [rng.choice(["2024-02-29", "1969-12-31"]) for _ in range(rows)],
    }
    by = rng.sample(list(columns), rng.randint(1, 3))
    table = write_table("t.csv", **columns)
    names = ["/".join(f"{column}={columns[column][row] or NULL}" for column in by) for row in range(rows)]
    assert everywhere("partition", table, f"--by {','.join(by)}") == rows_by_part(names)
    cleave("partition", table, "--by", ",".join(by), "-o", "hive")
    assert set(files_in("hive")) == {"_manifest.json", *(f"{name}/part-0.csv" for name in names)}
    assert Path("hive", names[0], "part-0.csv").read_text().splitlines()[:2] == table.read_text().splitlines()[:2]


def test_equal_numbers_share_a_folder():
    table = write_table("t.csv", x=["0.0", "-0.0", "1.50", "1.5", "NaN", ""])
    assert sorted(everywhere("partition", table, "--by x").values()) == [[0, 1], [2, 3], [4, 5]]


def test_awkward_keys_each_get_a_file_inside_the_folder():
    keys = ["red", "Red", "RED", "é", "É", "a/b", "a%2Fb", "a%2fb", "..", ".", "../../up", "/abs", "a\\b", "a=b"]
    keys += ["a\nb", "\x1b[0m", " ", "", NULL, NULL.lower(), "x" * 300, "x" * 299 + "y", "X" * 300, "語" * 300, None]
    cells = ["" if key is None else f'"{key}"' for key in keys]
    table = write("t.csv", "row,k\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells)))
    parts = result("partition", table, "--by", "k", "-o", "deep/out")["parts"]
    assert set(files_in(".")) == {"t.csv", "deep/out/_manifest.json", *(f"deep/out/{part['file']}" for part in parts)}
    assert len({part["file"].casefold() for part in parts}) == len(keys)
    for part in parts:
        key = part["key"]["k"]
        folder, file = part["file"].split("/")
        assert (row_numbers(f"deep/out/{part['file']}"), file) == ([keys.index(key)], "part-0.csv")
        assert len(folder.encode()) <= 255 and folder.isprintable()
        assert (folder == f"k={NULL}") == (key is None)
        if key is not None and len(key) < 100:
            assert unquote(folder) == f"k={key}"
    assert result("audit", "deep/out")["findings"] == []
    assert "\x1b" not in cleave("partition", table, "--by", "k", "--dry-run").stdout.decode()


def few_open_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


@pytest.mark.parametrize(
    ("count", "options"),
    [
        *((count, method) for count in (128, 129, 257) for method in ("--by key", "--range key --parts {}")),
        (32_768, "--range key --parts {}"),
        (32_769, "--range key --parts {}"),
        (100_000, "--range key --parts {}"),
    ],
)
def test_many_parts_lose_no_row_with_few_open_files(count, options):
    if SANITIZED and count > 40_000:
        pytest.skip("too slow with sanitizers")
    table = write("t.csv", "row,key\n" + "".join(f"{row},{row % count}\n" for row in range(2 * count)))
    words = [*options.format(count).split(), "--chunk-size", "64KiB", "-o", "out"]
    parts = result("partition", table, *words, preexec_fn=few_open_files)["parts"]
    assert len(parts) == count
    for key, part in enumerate(parts):
        with open(f"out/{part['file']}", "rb") as file:
            assert file.read() == b"row,key\n%d,%d\n%d,%d\n" % (key, key, key + count, key)
    shutil.rmtree("out")


def test_more_parts_than_the_limit_are_refused():
    table = write_table("t.csv", x=range(100_001))
    assert "100,000" in error("partition", "absent.csv", "--parts", 100_001, "-o", "out", status=2)
    assert "100,000" in error("partition", table, "--rows", 1, "-o", "out")
    assert "100,000" in error("partition", table, "--by", "x", "-o", "out")


@pytest.mark.parametrize(
    "options", ["--parts 2", "--rows 5", "--by x", "--hash x --parts 2", "--range x --parts 2 --weight x"]
)
def test_a_table_without_rows(options):
    manifest = result("partition", write_table("t.csv", x=[]), *options.split(), "-o", "out")
    assert manifest["rows"] == sum(part["rows"] for part in manifest["parts"]) == 0
    assert result("audit", "out")["findings"] == []


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--parts 0",
        "--rows 0",
        "--parts 2 --rows 2",
        "--by a --parts 2",
        "--hash a",
        "--range a",
        "--range a --hash a --parts 2",
        "--parts 2 --weight a",
        "--parts 2 --max-width 2",
        "--range a --parts 2 --max-width 0.9",
        "--parts 2 --keep-key",
        "--parts 2 --names a",
        "--ratios 0.5",
    ],
)
def test_wrong_usage_is_told_without_reading(options):
    assert "absent" not in error("partition", "absent.csv", *options.split(), "-o", "out", status=2)
