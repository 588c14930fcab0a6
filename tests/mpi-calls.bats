#!/usr/bin/env bats
# --mpi under Open MPI and MPICH: calls and bytes, from C and Fortran.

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
    enter_scratch
    need_node
}

# check_cases MPI PROGRAM: each of its regions has the bytes that it printed.
check_cases() {
    build_with "$1" "$2.c"
    launch "$1" 3 --mpi "./$2" 2>errors
    refute_contains "$(cat errors)" regionstat
    assert_between "$(wc -l <expected)" 100 500
    query "SELECT rank, path, mpi_bytes_sent, mpi_bytes_received FROM rows
        WHERE depth = 1 AND region NOT GLOB 'MPI_*'" | sort | diff <(sort expected) -
    assert_equal "$(query "SELECT path FROM rows WHERE path GLOB '*/MPI_*/*'")" ''
}

# rows_under PATH: rank 1's MPI calls there.
rows_under() {
    query "SELECT region, calls, \"mpi_bytes_sent.self\", \"mpi_bytes_received.self\" FROM rows
        WHERE rank = 1 AND path = '$1/' || region ORDER BY region" | xargs
}

check_messages() {
    check_cases "$1" messages
    assert_equal "$(rows_under /recv)" 'MPI_Bsend|1|44|0 MPI_Recv|1|0|40'
    assert_equal "$(rows_under /way2.3.1)" 'MPI_Irecv|3|0|0 MPI_Issend|3|24|0 MPI_Waitall|1|0|24'
    assert_equal "$(rows_under /replace)" 'MPI_Sendrecv_replace|1|20|20'
    assert_contains "$(rows_under /persistent2)" 'MPI_Start|2|44|0 MPI_Startall|1|44|0 MPI_Waitall|4|0|80'
    assert_equal "$(query "SELECT DISTINCT notes FROM rows WHERE path = '/abandoned'")" lost
}

check_collectives() {
    check_cases "$1" collectives
    assert_equal "$(rows_under /igather)" 'MPI_Igather|1|8|24 MPI_Wait|1|0|0'
    assert_equal "$(rows_under /file)" \
        'MPI_File_close|1|0|0 MPI_File_open|1|0|0 MPI_File_write_at_all|1|0|0'
}

check_fortran() {
    local binding
    for binding in 77 90 2008; do
        build_with "$1" exchange.F90 -DBINDING=$binding
        launch "$1" 2 --mpi ./exchange
        assert_equal "$binding $(rows_under '')" "$binding MPI_Allgatherv|1|16|24 MPI_Comm_rank|1|0|0 \
MPI_Finalize|1|0|0 MPI_Init|1|0|0 MPI_Irecv|10|0|0 MPI_Isend|10|400|0 MPI_Waitall|10|0|400"
        assert_equal "$(query 'SELECT max(depth) FROM rows')" 1
        rm -r regionstat.out

        launch "$1" 2 -f 'MPI_*' ./exchange
        assert_equal "$(query "SELECT path, calls FROM rows WHERE rank = 1 AND region LIKE '%waitall%'")" \
            '/MPI_Waitall|10'
        rm -r regionstat.out
    done
}

@test "Open MPI: the bytes that arrive, however a message is received" {
    check_messages openmpi
}

@test "MPICH: the bytes that arrive, however a message is received" {
    check_messages mpich
}

@test "Open MPI: a collective's bytes are those of the rank's buffers" {
    check_collectives openmpi
}

@test "MPICH: a collective's bytes are those of the rank's buffers" {
    check_collectives mpich
}

@test "Open MPI: a Fortran call counts once, under its C name" {
    check_fortran openmpi
}

@test "MPICH: a Fortran call counts once, under its C name" {
    check_fortran mpich
}

# The calls and bytes of rank 1 of uneven.c.
UNEVEN='MPI_Barrier|1|0|0 MPI_Bcast|1|0|4 MPI_Comm_rank|1|0|0 MPI_Finalize|1|0|0 MPI_Init|1|0|0'

@test "regionstat run --mpi around mpirun names the rank that the others wait for, and nothing amiss" {
    local mpi
    for mpi in openmpi mpich; do
        build_with $mpi uneven.c
        run -0 on_node "$REGIONSTAT" run --mpi -f main -- sh -c "mpirun.$mpi -n 2 ./uneven; true"
        assert_contains "$output" "The others wait for rank 1 on $(hostname), about"
        refute_contains "$output" 'cannot measure'
        assert_equal "$(rows_under /main)" "$UNEVEN"
        rm -r regionstat.out
    done
    run -0 on_node "$REGIONSTAT" run -q -f mian -- mpirun.mpich -n 2 ./uneven
    assert_equal "$(grep -c "cannot measure 'mian': it matches no function of uneven" <<<"$output")" 1
}

@test "a library that is loaded later, as Python loads it, is measured" {
    build_with openmpi uneven.c -shared -fPIC
    need_command python3
    REGIONSTAT_MPI=yes launch openmpi 2 python3 -c 'import ctypes; ctypes.CDLL("./uneven", ctypes.RTLD_GLOBAL).main()'
    assert_equal "$(rows_under '')" "$UNEVEN"
}

@test "a profiling layer of the program's own adds no call" {
    echo '#include <mpi.h>
        int MPI_Barrier(MPI_Comm comm) { return PMPI_Barrier(comm); }' >layer.c
    build_with mpich uneven.c layer.c
    launch mpich 2 --mpi ./uneven
    assert_equal "$(rows_under '')" "$UNEVEN"
}

@test "bytes feed formulas, survive --exact and SIGKILL, and are absent without --mpi" {
    build_with mpich uneven.c
    printf '%s\n' '[metrics]' 'per_call = mpi_bytes_received / calls' >bytes.ini
    launch mpich 2 -c bytes.ini --mpi ./uneven
    assert_equal "$(query "SELECT per_call FROM rows WHERE region = 'MPI_Bcast' ORDER BY rank" | xargs)" '0 4'
    rm -r regionstat.out

    on_node "$REGIONSTAT" run -q --exact --mpi ./uneven
    assert_equal "$(query "SELECT sum(mpi_bytes_sent) FROM rows WHERE path = '/'")" 4
    rm -r regionstat.out

    build_with mpich uneven.c '-DMPI_Finalize=killed' -include signal.h -x c - \
        <<<'int killed(void) { return raise(SIGKILL); }'
    run -137 on_node "$REGIONSTAT" run -q --mpi ./uneven
    settle
    assert_equal "$(query "SELECT sum(mpi_bytes_sent) FROM rows WHERE path = '/'")" 4
    rm -r regionstat.out

    run -0 "$REGIONSTAT" run -c bytes.ini true
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" 'it needs --mpi'
    assert_equal "$(query 'SELECT count(*), count(mpi_bytes_received) FROM rows')" '1|0'
}

@test "another kind of library has its calls counted and its bytes left empty" {
    echo 'volatile int sink; int PMPI_Send(void) { sink++; sink++; return 0; }' >other.c
    cc -shared -fPIC -o libother.so other.c
    cc -x c -o user - -L. -lother -Wl,-rpath,"$PWD" <<<'int PMPI_Send(void); int main() { return PMPI_Send(); }'
    run -0 "$REGIONSTAT" run -q --mpi ./user
    assert_contains "$output" "cannot measure MPI's bytes in libother.so: its binary interface is neither"
    assert_equal "$(query "SELECT calls, mpi_bytes_sent, notes FROM rows WHERE path = '/MPI_Send'")" '1||lost'
}

@test "a program without MPI is told of, and the shim has no MPI name" {
    run -0 "$REGIONSTAT" run -q --mpi true
    assert_contains "$output" 'cannot measure MPI calls: no MPI library was found'
    run -125 "$REGIONSTAT" run -q --mpi --strict true
    assert_equal "$({ nm -D "$SHIM" && readelf -d "$SHIM"; } | grep -ci mpi)" 0
}
