#!/bin/bash
# Measures everything that a job starts, with LD_PRELOAD alone. Each srun is a run of its own.
#
#   sbatch --ntasks=4 whole-job.sbatch /path/to/libregionstat.so ./app ARGUMENTS...
#
#SBATCH --job-name=regionstat
#SBATCH --time=10
set -euo pipefail

LD_PRELOAD=$(realpath "$1")
export LD_PRELOAD
shift

srun "$@"
