#!/usr/bin/env bats
# --mpi on Debian's LAMMPS, against its own timers. They are wall times, so only `make stress` runs it.

load helpers
load batch/node
load mpi/launch

setup_file() {
    start_node
}

teardown_file() {
    stop_node
}

setup() {
    [[ ${STRESS_ROUNDS:-} ]] || skip 'only in make stress'
    need_command lmp
    enter_scratch
    need_node
}

# lammps RANKS sync|nosync: the crystal leaves most of rank 0's half of the box empty.
lammps() {
    launch openmpi "$1" --mpi -f 'Verlet::run,PairLJCut::compute,CommBrick::*_comm' \
        -f CommBrick::exchange,CommBrick::borders \
        lmp -in "$ROOT/tests/mpi/slab.lammps" -var from 10 -var sync "$2" -log none >log
}

# assert_as_timer SECTION min|max PATHS: that timer, and the rank with the same end of those rows.
assert_as_timer() {
    local theirs ours
    theirs=$(awk -F '|' -v column="$([[ $2 == min ]] && echo 2 || echo 4)" \
        "/^$1 +\\|/ { print \$column + 0 }" log)
    ours=$(query "SELECT $2(seconds) FROM (SELECT sum(time_ns) / 1e9 AS seconds FROM rows
        WHERE path GLOB '/*Verlet::run/$3' AND path NOT GLOB '/*Verlet::run/$3/*' GROUP BY rank)")
    echo "# $1, $2: LAMMPS $theirs s, $3 $ours s" >&3
    assert_between "$(awk "BEGIN { print 100 * $ours / $theirs }")" 95 105
}

mpi_section() {
    "$REGIONSTAT" report --format json | jq -r ".mpi[0] | $1"
}

@test "LAMMPS, 1 rank: Pair and Comm are as its timers say, and MPI takes next to nothing" {
    lammps 1 nosync
    assert_as_timer Pair max '*PairLJCut::compute'
    assert_as_timer Comm max '*CommBrick::*'
    assert_between "$(mpi_section '.ranks[0].mpi_share')" 0 0.01
}

@test "LAMMPS, 2 ranks: Pair and the time in MPI are as its timers say, and the full rank is named" {
    lammps 2 nosync
    assert_as_timer Pair min '*PairLJCut::compute'
    assert_as_timer Pair max '*PairLJCut::compute'
    assert_as_timer Comm max '*CommBrick::*/MPI_*'
    assert_equal "$(mpi_section '.waits_for | "\(.rank) \(.host)"')" "1 $(hostname)"
    assert_equal "$(mpi_section '.ranks[0].mpi_ns')" "$(query "SELECT sum(time_ns) FROM rows
        WHERE rank = 0 AND region GLOB 'MPI_*' AND region NOT IN ('MPI_Init', 'MPI_Finalize')")"
}

@test "LAMMPS, 2 ranks: the bytes from rank to rank are those that Open MPI's own monitor counts" {
    OMPI_MCA_pml_monitoring_enable=2 OMPI_MCA_pml_monitoring_enable_output=3 \
        OMPI_MCA_pml_monitoring_filename=monitor lammps 2 nosync
    local theirs messages="FROM rows WHERE region IN ('MPI_Send', 'MPI_Sendrecv', 'MPI_Wait') GROUP BY rank"
    theirs=$(awk '$1 == "E" { print $4 }' monitor.[01].prof)
    assert_between "${theirs%%$'\n'*}" 1e6 1e12
    assert_equal "$(query "SELECT sum(mpi_bytes_sent) $messages ORDER BY rank")" "$theirs"
    assert_equal "$(query "SELECT sum(mpi_bytes_received) $messages ORDER BY rank DESC")" "$theirs"
}

@test "LAMMPS, 2 ranks: MPI_Barrier takes as long as its Sync timer says" {
    lammps 2 sync
    assert_as_timer Sync max MPI_Barrier
}
