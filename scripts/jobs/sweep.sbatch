#!/bin/bash
# A sweep over thread counts as an array job. Each task is a run, with a column `label.threads`.
#
#   sbatch sweep.sbatch /path/to/regionstat ./app ARGUMENTS...
#   regionstat report --scaling threads regionstat.out/sweep-JOB
#
#SBATCH --job-name=regionstat
#SBATCH --time=10
#SBATCH --array=1,2,4
#SBATCH --cpus-per-task=4
set -euo pipefail

regionstat=$1
shift
export OMP_NUM_THREADS=$SLURM_ARRAY_TASK_ID

"$regionstat" run -o "regionstat.out/sweep-$SLURM_ARRAY_JOB_ID" --label "threads=$OMP_NUM_THREADS" -- "$@"
