"""Every release must read the results in stored/, which `cleave` made from made-up data. Add to them; change none."""

import shutil
from pathlib import Path

from harness import FLOWERS, cleave, files_in, result

STORED = Path(__file__).with_name("stored")


def test_a_manifest_of_version_1_is_audited_and_replaced():
    out = Path(shutil.copytree(STORED / "manifest-1", "out"))
    assert result("audit", out)["findings"] == []
    (out / "valid.csv").write_bytes((out / "train.csv").read_bytes())
    kinds = {finding["kind"] for finding in result("audit", out, status=3)["findings"]}
    assert kinds == {"altered_files", "shared_groups"}
    assert "kept out/valid.csv" in cleave("split", FLOWERS, "--ratios", "0.8", "-o", out, "--force").stderr
    shutil.copytree(STORED / "manifest-1", out, dirs_exist_ok=True)
    cleave("split", FLOWERS, "--ratios", "0.8", "-o", out, "--force")
    assert sorted(files_in(out)) == ["_manifest.json", "test.csv", "train.csv"]
