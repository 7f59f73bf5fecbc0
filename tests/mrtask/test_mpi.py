"""Clusters that Open MPI starts, by the commands of docs/mpi-and-slurm.md."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BIN, FLOWERS, ROOT, cleave, files_in, write

WITH_MPIRUN, WITH_SLURM = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/mpi-and-slurm.md").read_text(), re.DOTALL)
# mpirun listens on all interfaces whatever it is told, so it gets a network that has only loopback. Whatever a script
# leaves running ends with its namespace of processes.
APART = ["unshare", "--map-root-user", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
APART += ["sh", "-c", 'ip link set lo up && hostname localhost && "$@"', "-"]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{BIN}:{sys.prefix}/bin:{os.environ['PATH']}:/usr/sbin")
    if not shutil.which("mpirun") or b"Open MPI" not in subprocess.check_output(["mpirun", "--version"]):
        pytest.skip("Open MPI is not installed")
    if not shutil.which("unshare") or subprocess.run([*APART, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make namespaces")
    for variable in ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"]:
        monkeypatch.setenv(variable, "1")
    monkeypatch.setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
    monkeypatch.setenv("TMPDIR", os.environ["HOME"])
    Path("examples").symlink_to(ROOT / "examples")


def run(script, status=0):
    done = subprocess.run(
        [*APART, "bash", "-ec", script], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == status, done.stderr
    return done.stdout


def split_alone():
    cleave("split", FLOWERS, "--ratios=0.8", "--stratify=species", "-o", "alone")
    return files_in("alone")


def test_mpirun_forms_a_cluster_that_splits_and_stops():
    assert len(set(re.findall(r"ready (\S+)", run(WITH_MPIRUN)))) == 3
    assert files_in("out") == split_alone() and not Path("meet").exists()


def test_every_rank_holds_rows_and_ends_with_mpirun():
    run("""
        mpirun -n 3 cleaved --rendezvous meet --threads 1 &
        cleave shell --rendezvous meet --wait-nodes 3 -c 'load t examples/flowers.csv --chunk-size 512'
        cleave cluster status --rendezvous meet --json > status.json
        kill $! && { wait || true; }
        while grep -qsx cleaved /proc/[0-9]*/comm; do sleep 0.1; done
    """)
    assert [node["chunks"] > 0 for node in json.loads(Path("status.json").read_text())["nodes"]] == [True] * 3


def test_the_batch_script_with_stand_ins_for_slurm():
    variables = "SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=3 SLURM_CPUS_PER_TASK=1"
    write("sbatch", f'#!/bin/sh\n{variables} exec bash "$@"\n').chmod(0o755)
    write("srun", '#!/bin/bash\nwhile [[ $1 == --* ]]; do shift; done\nexec mpirun -n 3 "$@"\n').chmod(0o755)
    assert run(WITH_SLURM).count("ready localhost:") == 3
    assert files_in("out") == split_alone()
    run("sbatch examples/cleave.sbatch audit out --group plot", status=3)
    assert list(Path().glob("*.rendezvous")) == []
