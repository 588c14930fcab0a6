#!/usr/bin/env bats
# Open MPI's and MPICH's own launchers, on one node.

load helpers
load batch/node

setup_file() {
    start_node
}

teardown_file() {
    stop_node
}

setup() {
    enter_scratch
    need_node
}

# check_two_launches MPI OPTION...: OPTION is how that mpirun preloads the shim in its ranks.
check_two_launches() {
    build_rank "$1"
    run -0 on_node "mpirun.$1" -n 3 "${@:2}" ./rank
    refute_contains "$output" regionstat
    assert_equal "$(ini_values ranks)" 3
    on_node "mpirun.$1" -n 2 "${@:2}" ./rank
    assert_equal "$(ranks_by_run)" $'0 1\n0 1 2'
}

check_run_as_rank() {
    build_rank "$1"
    run -0 on_node "mpirun.$1" -n 3 "$REGIONSTAT" run -- ./rank
    assert_equal "$output" ''
    assert_equal "$(ranks_by_run)" '0 1 2'

    rm regionstat.out/*/rank.*."$(query "SELECT pid FROM rows WHERE rank = 1 LIMIT 1")".*
    run "$REGIONSTAT" report --by rank regionstat.out
    assert_contains "$(grep -i missing <<<"$output")" 1
}

# The launcher is measured too, and the ranks start from scripts that change directory.
check_exported_preload() {
    build_rank "$1"
    mkdir elsewhere
    on_node env LD_PRELOAD="$SHIM" bash -ec "for ranks in 2 3; do
        mpirun.$1 -n \$ranks sh -c 'cd elsewhere && ../rank && true'; done"
    assert_equal "$(ranks_by_run)" $'0 1\n0 1 2'
    assert_equal "$(query "SELECT count(DISTINCT run), count(rank) FROM rows
        WHERE program LIKE 'mpi%' OR program LIKE 'orte%' OR program LIKE 'hydra%'")" '1|0'
    assert_equal "$(ls elsewhere)" ''
}

check_interrupted() {
    build_rank "$1"
    on_node "mpirun.$1" -n 2 "${@:2}" ./rank ready &
    wait_until has_lines 2 ready
    on_node pkill -TERM --full "^mpirun.$1"
    wait $! || true
    assert_equal "$(ranks_by_run)" '0 1'
    assert_between "$(query "SELECT min(calls) FROM rows WHERE path = '/wait'")" 30 6000
}

@test "Open MPI: the ranks of a launch share a run, and two launches do not" {
    check_two_launches openmpi -x LD_PRELOAD="$SHIM"
}

@test "MPICH: the ranks of a launch share a run, and two launches do not" {
    check_two_launches mpich -genv LD_PRELOAD "$SHIM"
}

@test "Open MPI: regionstat run is quiet as a rank, and the report names a missing one" {
    check_run_as_rank openmpi
}

@test "MPICH: regionstat run is quiet as a rank, and the report names a missing one" {
    check_run_as_rank mpich
}

@test "Open MPI: a script that exports LD_PRELOAD" {
    check_exported_preload openmpi
}

@test "MPICH: a script that exports LD_PRELOAD" {
    check_exported_preload mpich
}

@test "Open MPI: ranks keep their regions when mpirun is terminated" {
    check_interrupted openmpi -x LD_PRELOAD="$SHIM"
}

@test "MPICH: ranks keep their regions when mpirun is terminated" {
    check_interrupted mpich -genv LD_PRELOAD "$SHIM"
}

@test "MPICH: ranks under different proxies, as on several nodes, share a run" {
    build_rank mpich
    on_node mpirun.mpich -launcher fork -hosts 127.0.0.1,127.0.0.2 -n 4 -genv LD_PRELOAD "$SHIM" ./rank
    assert_equal "$(ranks_by_run)" '0 1 2 3'
}

@test "MPICH: port mode, and two launches that get the same control port" {
    build_rank mpich
    export MPIEXEC_PORT_RANGE=20000:20010
    on_node mpirun.mpich -pmi-port -n 2 -genv LD_PRELOAD "$SHIM" ./rank
    export MPIEXEC_PORT_RANGE=20020:20030
    on_node mpirun.mpich -n 3 -genv LD_PRELOAD "$SHIM" ./rank
    on_node mpirun.mpich -n 3 -genv LD_PRELOAD "$SHIM" ./rank
    assert_equal "$(ranks_by_run)" $'0 1\n0 1 2\n0 1 2'
}

@test "Open MPI: a name from the user joins the ranks of several programs" {
    build_rank openmpi
    cp rank other
    REGIONSTAT_RUN=named on_node mpirun.openmpi -n 1 "$REGIONSTAT" run ./rank : -n 2 "$REGIONSTAT" run ./other
    assert_equal "$(runs_of_rank_program): $(ranks_by_run)" 'named: 0 1 2'
}

@test "regionstat run around mpirun reports on the ranks" {
    local mpi
    for mpi in openmpi mpich; do
        build_rank $mpi
        run -0 on_node "$REGIONSTAT" run -- "mpirun.$mpi" -n 2 ./rank
        assert_contains "$output" work
    done
    assert_equal "$(ranks_by_run)" $'0 1\n0 1'
}

@test "a mistake in the config is told once for a launch" {
    build_rank openmpi
    REGIONSTAT_EVENTS=page-faults,task-clok run -0 on_node mpirun.openmpi -n 3 -x LD_PRELOAD="$SHIM" ./rank
    assert_equal "$(grep -c task-clok <<<"$output")" 1
    assert_equal "$(ranks_by_run)" '0 1 2'
}
