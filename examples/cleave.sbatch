#!/bin/bash
# Runs one cleave command on a cluster that has a node on each machine of a Slurm job:
#
#   sbatch examples/cleave.sbatch split events.csv --ratios 0.8 --group user -o out
#
# The current folder, the files and your home folder must be on a file system that all machines share.
# This script is untested under Slurm itself.

#SBATCH --job-name=cleave
#SBATCH --nodes=3
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=01:00:00

set -euo pipefail
rendezvous="$PWD/cleave-$SLURM_JOB_ID.rendezvous"

# One node that fails should not make Slurm end the others.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 \
  cleaved --listen 0.0.0.0:0 --rendezvous "$rendezvous" --threads "$SLURM_CPUS_PER_TASK" &
nodes=$!
trap 'cleave cluster stop --rendezvous "$rendezvous" || kill "$nodes"; wait' EXIT

cleave "$@" --rendezvous "$rendezvous" --wait-nodes "$SLURM_JOB_NUM_NODES"
