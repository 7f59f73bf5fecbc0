"""What cleave says where the user probably means something else."""

import re
import subprocess

import pytest

from harness import CLEAVE, FLOWERS, ROOT, cleave, error, write_table


def warnings(*words):
    return [line for line in cleave(*words).stderr.splitlines() if line.startswith("warning:")]


def test_an_output_folder_that_is_named_like_a_file():
    (warning,) = warnings("split", FLOWERS, "--test", 0.2, "--only", "train", "-o", "train.csv")
    assert "--only train -o -" in warning
    assert warnings("partition", FLOWERS, "--by", "species", "-o", "table.csv") == []


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["splti"], "split"),
        (["desc"], "describe"),
        (["dedupify"], None),
        (["split", FLOWERS, "--stratfy", "species"], "--stratify"),
        (["split", FLOWERS, "--ratio", "0.8"], "--ratios"),
        (["split", FLOWERS, "--simulate", "species"], None),
        (["split", FLOWERS, "--test", 0.2, "-o", "out", "--only", "tset"], "'test'"),
        (["split", FLOWERS, "--test", 0.2, "-o", "out", "--only", "dev"], None),
    ],
)
def test_a_name_is_suggested_only_when_it_is_near(words, meant):
    assert re.findall(r"did you mean (\S+)\?", error(*words, status=2)) == ([meant] if meant else [])


def test_an_unknown_column_far_from_all_gets_their_names():
    message = error("head", write_table("t.csv", label=[1]), "--columns", "weight")
    assert message.endswith("there is no column 'weight'; there are 'row', 'label'")


@pytest.mark.parametrize(
    ("words", "idle"),
    [
        ("split --test 0.2 --in-order --seed 1", "--seed"),
        ("split --test 0.2 --time picked --seed 1", "--seed"),
        ("split --test 0.2 --in-order --seed 1 --shuffle", None),
        ("partition --parts 2 --seed 1", "--seed"),
        ("partition --parts 2 --hash id --seed 1", None),
    ],
)
def test_an_option_without_effect(words, idle):
    found = warnings(*words.split(), FLOWERS, "-o", "out")
    assert [line.split()[1] for line in found if "no effect" in line] == ([idle] if idle else [])


def test_a_reading_option_that_the_format_has_no_use_for():
    cleave("convert", FLOWERS, "-o", "t.jsonl")
    assert warnings("head", "t.jsonl", "--sep", ";") == ["warning: --sep has no effect on jsonl files"]


def test_a_key_that_makes_its_range_heavy():
    table = write_table("t.csv", key=[7] * 60 + list(range(100, 140)), even=range(100))
    (warning,) = warnings("partition", table, "--range", "key", "--parts", 4, "-o", "heavy")
    assert "the key 7 makes up 60%" in warning
    assert warnings("partition", table, "--range", "even", "--parts", 4, "-o", "light") == []


@pytest.mark.parametrize("command", ["split --test 0.2 --only train -o -", "convert -o -", "head -n 100000"])
def test_a_reader_that_stops_early_gets_no_message(command):
    table = write_table("t.csv", x=range(300_000))
    with subprocess.Popen([CLEAVE, *command.split(), table], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"row" in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_every_option_that_a_message_names_exists():
    commands = re.findall(r"^  ([a-z]+) ", cleave("shell", "-c", "help").stdout.decode(), re.MULTILINE)
    script = "; ".join(f"help {command}" for command in commands if command not in ("help", "exit"))
    known = re.findall(r"^  (?:-., )?--([a-z-]+) (\S?)", cleave("shell", "-c", script).stdout.decode(), re.MULTILINE)
    options = {name for name, _ in known} | {"at-limit"}
    flags = {name for name, placeholder in known if not placeholder}
    sources = "".join(path.read_text() for folder in ROOT.glob("[!bt.]*") for path in folder.rglob("*.cpp"))
    assert len(mentions := re.findall(r'[ (](option|flag)\("([a-z-]+)"', sources)) > 100
    assert {name for kind, name in mentions if name not in (flags if kind == "flag" else options - flags)} == set()
