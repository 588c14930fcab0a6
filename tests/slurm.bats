#!/usr/bin/env bats
# A real Slurm cluster of one node, and the job scripts under scripts/jobs.
# shellcheck disable=SC2016,SC2030,SC2031

load helpers
load batch/node
load docs/manual

JOBS=$ROOT/scripts/jobs

setup_file() {
    start_node
    if ((EUID == 0)) && [[ $NODE_PID ]] && hash munged slurmctld slurmd; then start_slurm; fi
}

teardown_file() {
    stop_node
}

setup() {
    enter_scratch
    need_root
    need_node
    need_command munged
    need_command slurmctld
    need_command slurmd
    build_rank
}

teardown() {
    cat slurm-*.out 2>/dev/null || true
}

# Sets `job`.
submit() {
    job=$(on_node sbatch --parsable "$@")
}

queue_is_empty() {
    [[ ! $(on_node squeue --noheader) ]]
}

run_job() {
    submit "$@"
    wait_until queue_is_empty
}

@test "Slurm: the four tasks of an srun share a run, and the job script has its own" {
    run_job -n 4 "$JOBS/whole-job.sbatch" "$SHIM" ./rank
    assert_equal "$(runs_of_rank_program): $(ranks_by_run)" "slurm-$job.0: 0 1 2 3"
    assert_equal "$(ini_values id) $(ini_values ranks)" "$job 4"
    assert_equal "$(query "SELECT DISTINCT run, rank FROM rows WHERE program = 'srun'")" "slurm-$job|"
    assert_equal "$(<"slurm-$job.out")" ''
}

@test "Slurm: srun regionstat run, with the report in the job's output" {
    run_job -n 4 "$JOBS/one-step.sbatch" "$REGIONSTAT" ./rank
    assert_equal "$(RESULTS=regionstat.out/job-$job ranks_by_run)" '0 1 2 3'
    assert_contains "$(<"slurm-$job.out")" work
    refute_contains "$(<"slurm-$job.out")" missing
}

@test "Slurm: the steps of a job stay apart, whatever their PMI" {
    run_job -n 4 --wrap "export LD_PRELOAD=$SHIM
        srun -n 2 ./rank; srun -n 3 --mpi=pmi2 ./rank; srun --mpi=pmix ./rank"
    assert_equal "$(runs_of_rank_program)" "slurm-$job.0 slurm-$job.1 slurm-$job.2"
    assert_equal "$(ranks_by_run)" $'0 1\n0 1 2\n0 1 2 3'
    assert_equal "$(ini_values ranks)" '2 3 4'
}

@test "Slurm: mpirun in a job gives MPI's ranks, not those of its daemons" {
    build_rank mpich && mv rank mpich
    build_rank openmpi
    run_job -n 4 --wrap "export LD_PRELOAD=$SHIM
        mpirun.openmpi -n 2 ./rank; mpirun.mpich -n 3 ./mpich"
    assert_equal "$(ranks_by_run)" $'0 1\n0 1 2'
    assert_equal "$(query "SELECT DISTINCT run, rank FROM rows WHERE program NOT IN ('rank', 'mpich')")" \
        "slurm-$job|"
}

@test "Slurm: each task of an array job is a run, with its label" {
    run_job "$JOBS/sweep.sbatch" "$REGIONSTAT" ./rank
    assert_equal "$(query "SELECT rtrim(run, '0123456789'), \"label.threads\", rank FROM rows WHERE path = '/work' ORDER BY run" |
        xargs)" "slurm-${job}_1-job|1| slurm-${job}_2-job|2| slurm-${job}_4-job|4|"
}

@test "Slurm: jobs that a measured process submits do not join its run" {
    job=$(on_node env LD_PRELOAD="$SHIM" sh -c 'sbatch --parsable --array=1-2 --wrap ./rank')
    wait_until queue_is_empty
    assert_equal "$(runs_of_rank_program)" "slurm-${job}_1-job$((job + 1)) slurm-${job}_2-job$job"
}

@test "Slurm: a job that a step submits is no part of that step" {
    job=$(on_node srun env LD_PRELOAD="$SHIM" sbatch --parsable --wrap ./rank)
    wait_until queue_is_empty
    assert_equal "$(query "SELECT run, rank FROM rows WHERE path = '/work'")" "slurm-$job|"
}

@test "Slurm: scancel loses nothing, and the report works while the job runs" {
    submit -n 4 "$JOBS/whole-job.sbatch" "$SHIM" ./rank ready
    wait_until has_lines 4 ready
    run -0 "$REGIONSTAT" report "regionstat.out/slurm-$job.0"
    assert_contains "$output" checkpoint
    assert_contains "$output" work

    on_node scancel "$job"
    wait_until queue_is_empty
    assert_equal "$(ranks_by_run)" '0 1 2 3'
    assert_equal "$(ini_values ended)" 'signal 15 (SIGTERM)'
    assert_between "$(query "SELECT min(calls) FROM rows WHERE path = '/wait'")" 200 6000
}

@test "Slurm: a step killed by SIGKILL keeps its rows" {
    submit -n 2 "$JOBS/whole-job.sbatch" "$SHIM" ./rank ready
    wait_until has_lines 2 ready
    on_node scancel --signal=KILL "$job.0"
    wait_until queue_is_empty
    assert_equal "$(ranks_by_run)" '0 1'
    # Slurm may kill the recorder too, before it has seen the ranks die.
    [[ $(ini_values ended) == '' || $(ini_values ended) == 'signal 9 (SIGKILL)' ]]
    assert_between "$(query "SELECT min(calls) FROM rows WHERE path = '/wait'")" 100 6000
}

@test "Slurm: jobs that an array task submits stay apart" {
    run_job --array=5 --wrap "for job in 1 2; do sbatch --wrap 'LD_PRELOAD=$SHIM ./rank'; done"
    assert_equal "$(runs_of_rank_program | wc -w)" 2
}

is_pending() {
    [[ $(on_node squeue --noheader --format=%T) == PENDING ]]
}

@test "Slurm: a requeued job does not mix with its first attempt" {
    submit -n 2 --requeue --wrap "LD_PRELOAD=$SHIM srun ./rank
        [ \"\$SLURM_RESTART_COUNT\" ] || { scontrol requeue \$SLURM_JOB_ID; sleep 60; }"
    wait_until test -e "regionstat.out/slurm-$job.0"
    wait_until is_pending
    sleep 2 # any sooner, slurmd may take the new attempt for the one that it has just killed
    on_node scontrol update JobId="$job" StartTime=now
    wait_until queue_is_empty
    assert_equal "$(ranks_by_run)" $'0 1\n0 1'
    assert_contains "$(runs_of_rank_program)" "slurm-$job-restart1."
}

@test "Slurm: the manual's commands for a job script work in one" {
    local page
    pages | xargs grep -l needs=slurm >with-slurm
    while read -r page; do
        enter_readers_checkout "${page##*/}"
        as_reader run_job -n 2 --wrap "$RUN_PAGE $page && touch passed" </dev/null
        [[ -e passed ]]
        refute_contains "$(<"slurm-$job.out")" 'needs slurm'
    done <with-slurm
}

@test "Slurm: the manual's commands gather results from the nodes' own disks" {
    mkdir bin
    ln -s "$REGIONSTAT" bin
    ln -s rank app
    printf '#!/bin/sh -e\n' >gather
    sed -n '/^srun regionstat run -o/,/ cp -r /p' "$ROOT/docs/batch-jobs.md" |
        sed "s|/tmp/|$PWD/|" >>gather
    PATH=$PWD/bin:$PATH run_job -n 3 gather
    assert_equal "$(ranks_by_run)" '0 1 2'
}

@test "Slurm: regionstat run around srun, outside any job, reports on the tasks" {
    run -0 on_node "$REGIONSTAT" run -- srun -n 2 ./rank
    assert_contains "$output" work
    assert_equal "$(ranks_by_run)" '0 1'
}
