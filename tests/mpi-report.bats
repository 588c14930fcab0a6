#!/usr/bin/env bats
# The report's section on ranks, from rows that are written out here.
# shellcheck disable=SC2154

load helpers
load reports

setup() {
    enter_scratch
    echo run,host,rank,pid,program,thread_index,region,path,calls,time_ns,time_ns.self,mpi_bytes_sent,mpi_bytes_sent.self >rows.csv
}

# rank RUN RANK [THREAD] PATH=MILLISECONDS...
rank() {
    local row path thread=0
    for row in "${@:3}"; do
        [[ $row == *=* ]] || { thread=$row && continue; }
        path=${row%=*}
        echo "$1,node$(($2 / 2)),$2,$((100 + $2)),app,$thread,${path##*/},$path,1,${row#*=}000000,0,0,0"
    done >>rows.csv
}

section() {
    "$REGIONSTAT" report --format json "${@:2}" rows.csv | jq -c ".mpi | $1"
}

@test "compute and MPI time leave out MPI_Init and MPI_Finalize, and the awaited rank is named" {
    rank a 0 /=1500 /MPI_Init=400 /step=990 /step/MPI_Send=700 /step/MPI_Wtime=5 /MPI_Finalize=100
    rank a 1 /=1300 /MPI_Init_thread=200 /step=990 /step/MPI_Halo=600 /step/MPI_Halo/MPI_Irecv=500 /MPI_Finalize=100
    rank a 2 /=1200 /MPI_Init=100 /step=990 /step/MPI_Send_halo=800 /step/MPI_Send_halo/MPI_Wait=100 /MPI_Finalize=100
    regionstat report rows.csv
    assert_contains "$text" 'rank 0 300 ms 700 ms 70.0% node0 rank 1 500 ms 500 ms 50.0% node0'
    assert_contains "$text" 'rank 2 900 ms 100 ms 10.0% node1 The others wait for rank 2 on node1, about 500 ms each.'
    assert_equal "$(section '.[0].waits_for')" '{"rank":2,"host":"node1","wait_ns":500000000}'
    assert_equal "$(section '.[0].ranks[0]')" \
        '{"rank":0,"host":"node0","compute_ns":300000000,"mpi_ns":700000000,"mpi_share":0.7,"init_ns":400000000,"finalize_ns":100000000}'
    assert_equal "$(section '.[0].waits_for.rank' --flat --by thread)" 2
    assert_equal "$(section '[.[0].ranks[].rank]' --rank 0-1)" '[0,1]'
}

@test "only MPI's own functions are MPI time" {
    rank a 0 /=1000 /MPI_{Send_halo,exchange,Init_grid,Waitall2,Sen,send,'Wait Waitall'}=10 /MPIX_Comm_agree=3 /MPI_Abort=4
    assert_equal "$(section '.[0].ranks[0] | [.mpi_ns, .init_ns]')" '[7000000,0]'
}

@test "every function of the installed MPI libraries is MPI time" {
    local libraries=(/usr/lib/*/libmpi{,ch}.so.??) calls
    mapfile -t calls < <(nm -D --defined-only "${libraries[@]}" 2>/dev/null |
        sed -nE 's|.* P(MPI_[A-Z][a-z_0-9]+)$|/\1=1|p' | sort -u |
        grep -vE '_(c|f08|.*2.*|.*int|fn|fn_null)=|_(Wti|Aint_|Pcontrol|Init=|Init_|Finalize=|Session_(init|fin))')
    ((${#calls[@]} > 0)) || skip 'no MPI library is installed'
    (trap - DEBUG && rank b 0 /=1000 "${calls[@]}")
    assert_equal "$(section '.[0].ranks[0].mpi_ns')" "${#calls[@]}000000"
}

@test "waiting in MPI_Finalize names a rank; work after it, and small differences, do not" {
    rank late 0 /=1000 /MPI_Barrier=1 /MPI_Finalize=800
    rank late 1 /=1000 /MPI_Barrier=1 /MPI_Finalize=10
    rank output 0 /=3000 /MPI_Barrier=100 /MPI_Finalize=10
    rank output 1 /=1000 /MPI_Barrier=100 /MPI_Finalize=10
    rank small 0 /=1000 /MPI_Barrier=500
    rank small 1 /=1000 /MPI_Barrier=470
    assert_equal "$(section 'map([.run, .waits_for.rank])')" '[["late",1],["output",null],["small",null]]'
    regionstat report rows.csv
    assert_contains "$text" 'No rank holds the others up for long.'
}

# launch RUN PROGRAM SIZE RANK MPI_MILLISECONDS [REPEAT_OF]: a process that lives for a second.
launch() {
    local stem=out/$1/$2.$3.$4
    mkdir -p "out/$1"
    printf '%s\n' "$(head -n 1 rows.csv)" "$1,node,$4,$((100 * $3 + $4)),$2,0,,/,1,1000000000,0,0,0" \
        "$1,node,$4,$((100 * $3 + $4)),$2,0,MPI_Wait,/MPI_Wait,1,${5}000000,0,0,0" >"$stem.csv"
    printf '%s\n' '[result]' 'format = 1' 'state = final' 'ended = exit 0' "run = $1" "${6:+repeat_of = $6}" \
        '[process]' "program = $2" '[job]' "rank = $4" "ranks = $3" >"$stem.ini"
}

@test "a job script's launches have a table each, and the programs of one launch share theirs" {
    verdicts() {
        "$REGIONSTAT" report --format json "out/$1" | jq -c '.mpi | map([.launch, .waits_for.rank])'
    }
    launch sizes solve 1 0 1 && launch sizes solve 2 0 900 && launch sizes solve 2 1 1
    assert_equal "$(verdicts sizes)" '[["solve, 1 rank",null],["solve, 2 ranks",1]]'
    for run in both.1 both.2; do
        launch $run mesh 2 0 1 both && launch $run mesh 2 1 900 both
        launch $run solve 2 0 900 both && launch $run solve 2 1 1 both
    done
    assert_equal "$(verdicts both)" '[["mesh",0],["solve",1]]'
    regionstat report out/both
    assert_contains "$text" 'host solve rank 0 100 ms 900 ms 90.0% node rank 1 999 ms 1.00 ms 0.1% node The others wait for rank 1'
    launch coupled ocean 2 0 900 && launch coupled air 2 1 1
    assert_equal "$(verdicts coupled)" '[[null,1]]'
    launch coupled mesh 1 0 1
    assert_equal "$(verdicts coupled)" '[["mesh, 1 rank",null],["ocean, 2 ranks",1]]'
}

@test "a rank's times are those of the thread that calls MPI" {
    rank a 0 /=1000 /MPI_Init=100 1 /=800 /MPI_Recv=600 2 /=900
    assert_equal "$(section '.[0].ranks | map([.compute_ns, .mpi_ns, .several_threads])')" \
        '[[200000000,600000000,true]]'
}

@test "of many ranks the table has both ends, and JSON all" {
    local number
    for number in {0..99}; do rank a "$number" /=1000 "/MPI_Wait=$((number == 57 ? 10 : 500 + number))"; done
    regionstat report rows.csv
    assert_equal "$(grep -c '^rank [0-9]' <<<"$output")" 16
    assert_contains "$text" 'The others wait for rank 57 on node28'
    assert_equal "$(section '.[0].ranks | length')" 100
}

@test "results that were made without --mpi have no such section, and point to it" {
    rank a 0 /=1000 /MPI_Wait=500
    rank a 1 /=1000 /MPI_Wait=100
    sed -i 1s/mpi_bytes_sent/other/g rows.csv
    assert_equal "$(section .)" null
    regionstat report rows.csv
    assert_contains "$text" "is usually waiting. Results of 'regionstat run --mpi' name"
}
