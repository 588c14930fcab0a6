#!/usr/bin/env bats
# The demo and the benchmark keep working. No figure is judged here.

load helpers

@test "scripts/demo prints both reports, from any directory" {
    BUILD=$BUILD run -0 "$ROOT/scripts/demo"
    assert_contains "$output" 'by columns'
    assert_contains "$output" 'thread 2 (xz)'
    assert_equal "$(RESULTS=$BUILD/demo/matrix.out query "SELECT count(*), sum(calls) FROM rows
        WHERE path = '/step/by rows'")" '2|10'
}

@test "the benchmark measures the rows named, and says when it has no PAPI" {
    need_perf
    mkdir -p broken/include
    echo '#error this PAPI is broken' >broken/include/papi.h
    BUILD=$BUILD ROUNDS=1 PAPI_DIR=$PWD/broken run -0 "$ROOT/tests/bench/bench" pair
    assert_contains "$output" 'PAPI: none that works'
    assert_contains "$(grep PAPI_read <<<"$output")" 'no figure'
    [[ $(grep 'two clock reads' <<<"$output") =~ [0-9]\ ns.*[0-9]\ ns.*(met|MISSED)$ ]]
    refute_contains "$output" thread
}

@test "the benchmark refuses a row that it does not have" {
    run -2 "$ROOT/tests/bench/bench" pears
    assert_contains "$output" 'there are: pair'
}
