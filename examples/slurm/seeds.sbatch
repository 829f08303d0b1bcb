#!/bin/bash
# Solves a problem once for each task of a job array, with the task's number as the seed.
#
#   sbatch --array=0-19 seeds.sbatch PROBLEM.toml DIR [options of pinn solve]
#   pinn stats DIR --seeds 20
#
#SBATCH --job-name=pinn
#SBATCH --array=0-9
#SBATCH --cpus-per-task=1
#SBATCH --time=10
#SBATCH --output=pinn-%A-%a.out

usage="usage: sbatch seeds.sbatch PROBLEM.toml DIR [options of pinn solve]"
problem=${1:?$usage} folder=${2:?$usage}

pinn solve "$problem" --seed "$SLURM_ARRAY_TASK_ID" --out "$folder" \
    --threads "$SLURM_CPUS_PER_TASK" "${@:3}"
status=$?

# A doubtful or wrong verdict is a result, not a failed job.
exit $((status == 3 ? 0 : status))
