#!/usr/bin/env bash
# Runs a batch as a Slurm job array, one shard a task. The arguments are those of `volmatch batch`:
#
#   sbatch --array=1-8 --gpus=1 batch.slurm pairs.csv -o results
#
# VOLMATCH names the program if it is not on the PATH. Submit it again to finish what a time limit cut short.
#SBATCH --job-name=volmatch
#SBATCH --output=volmatch-%A_%a.log
#SBATCH --requeue
set -euo pipefail

task=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
shard=$((task - SLURM_ARRAY_TASK_MIN + 1))
if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != SLURM_ARRAY_TASK_COUNT)); then
  echo 'batch.slurm: the array must have no gaps, as in --array=1-8' >&2
  exit 2
fi

threads=(--threads "$SLURM_CPUS_ON_NODE")
for argument; do
  [[ $argument != --threads && $argument != --threads=* ]] || threads=()
done

exec "${VOLMATCH:-volmatch}" batch --shard "$shard/$SLURM_ARRAY_TASK_COUNT" "${threads[@]}" "$@"
