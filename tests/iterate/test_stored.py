"""Every release must read the files in stored/, which `cleave` made from made-up data. Add to them; change none."""

import shutil
from pathlib import Path

import pytest

from harness import cleave

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    ("model", "form", "rows", "expected"),
    [
        (
            "linear-1.json",
            "csv",
            "size,colour\n4,red\n1,green\n,pink\n",
            [["yes", 3.031341, 0.953970], ["no", -2.837487, 0.055332], ["yes", 0.021370, 0.505342]],
        ),
        ("sparse-1.json", "libsvm", "0 1:2 5:1\n0 2:1 9:4\n", [["1", 1.788751], ["-1", -1.429298]]),
        (
            "factors-1.json",
            "csv",
            "user,item\nann,1\nbo,2\ncy,1\n",
            [["ann", 1, 4.989249], ["bo", 2, 3.992692], ["cy", 1, 3.617716]],
        ),
    ],
    ids=["linear", "sparse", "factors"],
)
def test_models_of_version_1(model, form, rows, expected):
    done = cleave("learn", "predict", STORED / model, "-", "--format", form, "-o", "-", input=rows.encode())
    lines = [line.split(",") for line in done.stdout.decode().splitlines()[1:]]
    assert [[first, *map(float, rest)] for first, *rest in lines] == [pytest.approx(row, abs=1e-5) for row in expected]


def test_a_checkpoint_of_version_1():
    """The same command made it, with --checkpoint-every 3."""
    shutil.copytree(STORED / "checkpoint-1", "saved")
    words = ["graph", "pagerank", STORED / "edges.csv", "--iterations", 5, "--shards", 2, "--checkpoint", "saved"]
    done = cleave(*words, "-o", "-")
    assert "resuming from the checkpoint before superstep 3" in done.stderr
    ranks = [float(line.split(b",")[1]) for line in done.stdout.splitlines()[1:]]
    assert ranks == pytest.approx([0.2224179188275, 0.27449716829, 0.265948512165, 0.1731678482525, 0.063968552465])


@pytest.mark.parametrize("algorithm", ["labels --iterations 5", "sssp --source ash"])
def test_a_checkpoint_of_version_1_with_text_ids(algorithm):
    """The same command made it, with --checkpoint-every 2."""
    name, *options = algorithm.split()
    shutil.copytree(STORED / f"checkpoint-1-{name}", "saved")
    words = ["graph", name, STORED / "roads.csv", *options, "-o", "-"]
    done = cleave(*words, "--checkpoint", "saved")
    assert "resuming from the checkpoint" in done.stderr and done.stdout == cleave(*words).stdout
