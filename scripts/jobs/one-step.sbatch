#!/bin/bash
# Measures one step, then puts its report in the job's output, even if the step failed.
#
#   sbatch --ntasks=4 one-step.sbatch /path/to/regionstat ./app ARGUMENTS...
#
#SBATCH --job-name=regionstat
#SBATCH --time=10
set -uo pipefail

regionstat=$1
shift
results=regionstat.out/job-$SLURM_JOB_ID

srun "$regionstat" run -o "$results" -- "$@"
status=$?
"$regionstat" report --by rank "$results"
exit $status
