import pytest

from harness import cleave, error, result, write_table


def sizes(rows, options):
    manifest = result("split", write_table("t.csv", x=range(rows)), *options.split(), "--dry-run")
    return {part["name"]: part["rows"] for part in manifest["parts"]}


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (100, "--ratios 0.29", [29, 71]),
        (101, "--ratios 80%", [80, 21]),
        (101, "--ratios 0.8,0.2", [80, 21]),
        (101, "--ratios 0.7,0.15", [70, 15, 16]),
        (101, "--ratios 70,15,15", [70, 15, 16]),
        (101, "--ratios 70%,15%,15%", [70, 15, 16]),
        (10, "--ratios 1/3,1/3", [3, 3, 4]),
        (25, "--ratios 8:1:1", [20, 2, 3]),
        (200, "--ratios 99.5,0.5", [199, 1]),
        (100, "--ratios 5e-2", [5, 95]),
        (50, "--sizes 5,rest,7", [5, 38, 7]),
        (12, "--sizes 5,7", [5, 7]),
        (101, "--test 0.2", [80, 21]),
        (100, "--test 0.07", [93, 7]),
        (101, "--test 0.2 --valid 0.1", [69, 11, 21]),
        (101, "--test 10 --valid 5%", [85, 6, 10]),
        (11, "--folds 4", [3, 3, 3, 2]),
        (3, "--ratios 0.1 --allow-empty", [0, 3]),
        (0, "--ratios 0.5 --allow-empty --stratify x --shuffle", [0, 0]),
    ],
)
def test_sizes(rows, options, expected):
    assert list(sizes(rows, options).values()) == expected


def test_names():
    assert list(sizes(20, "--ratios 0.5")) == ["train", "test"]
    assert list(sizes(20, "--ratios 1:1:1")) == ["train", "valid", "test"]
    assert list(sizes(20, "--ratios 1:1:1:1")) == ["part-0", "part-1", "part-2", "part-3"]
    assert list(sizes(20, "--folds 2")) == ["fold-0", "fold-1"]
    assert list(sizes(20, "--folds 11"))[::10] == ["fold-00", "fold-10"]
    assert list(sizes(20, "--ratios 0.5 --names a,b")) == ["a", "b"]


@pytest.mark.parametrize(
    "ratios", ["1", "0", "0.5,0", "-0.2", "x", "80", "100", "70,15", "0.6,0.6", "nan", "1/0", "0.5,"]
)
def test_wrong_ratios_show_the_forms(ratios):
    assert "8:1:1" in error("split", "absent.csv", "--ratios", ratios, "-o", "out", status=2)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--folds 1",
        "--folds 100001",
        "--sizes rest,rest",
        "--sizes 5",
        "--test 1.5",
        "--test 0",
        "--valid 0.1",
        "--test 0.6 --valid 0.4",
        "--ratios 0.5 --folds 2",
        "--ratios 0.5 --names a",
        "--ratios 0.5 --names a,A",
        "--ratios 0.5 --names a,../b",
        "--ratios 0.5 --seed -1",
        "--ratios 0.5 --seed 18446744073709551616",
        "--ratios 0.5 --in-order --stratify x",
        "--ratios 0.5 --only nothing",
        "--ratios 0.5 --threads 0",
        "--ratios 0.5 --stratfy x",
    ],
)
def test_wrong_usage_is_told_without_reading(options):
    assert "absent" not in error("split", "absent.csv", *options.split(), "-o", "out", status=2)


def test_sizes_that_the_data_cannot_fill():
    table = write_table("t.csv", x=range(3))
    assert "'train' would be empty" in error("split", table, "--ratios", "0.1", "-o", "out")
    assert "4 folds" in error("split", table, "--folds", 4, "--allow-empty", "-o", "out")
    assert "the table has 3" in error("split", table, "--sizes", "1,1", "-o", "out")
    assert "the table has 3" in error("split", table, "--sizes", "rest,4", "-o", "out")


def test_a_tiny_rest_earns_a_warning():
    table = write_table("t.csv", x=range(100))
    assert "warning" in cleave("split", table, "--ratios", "0.33,0.33,0.33", "--dry-run").stderr
    assert cleave("split", table, "--ratios", "0.98", "--dry-run").stderr == ""
