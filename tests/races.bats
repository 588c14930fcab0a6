#!/usr/bin/env bats
# Races between markers and all that can interrupt them. `make stress` raises STRESS_ROUNDS.

load helpers

ROUNDS=${STRESS_ROUNDS:-180}

# race PROGRAM [signals]: a hang fails by the time limit, and the shim must have nothing to say.
race() {
    ulimit -c 0
    timeout -s KILL $((60 + ROUNDS / 2)) env LD_PRELOAD="$SHIM" "$PROGRAMS/$1" "$ROUNDS" "${@:2}" \
        >stdout 2>stderr || fail "status $?" "$(<stderr)"
    assert_equal "$(<stderr)" ''
    assert_equal "$(grep -rL --include='*.ini' '^state = final' regionstat.out)" ''
    assert_equal "$(query 'SELECT * FROM rows WHERE "time_ns.self" NOT BETWEEN 0 AND time_ns
        OR "page-faults.self" NOT BETWEEN 0 AND "page-faults" OR min_ns > max_ns
        OR time_ns > 1e12 OR "task-clock" > 1e12 OR "context-switches" > 1e8 LIMIT 5')" ''
}

# Every marking thread has its rows, with a number of calls that was true at some moment of the end.
assert_tallies_hold() {
    assert_equal "$(wc -l <stdout)" $((3 * ROUNDS))
    assert_equal "$(query "CREATE TABLE tally (round INTEGER, tid INTEGER, least INTEGER, most INTEGER);
.import --csv stdout tally
        CREATE TABLE seen AS SELECT \"label.round\" AS round, tid, sum(calls * (path = '/outer')) AS outer_calls,
            sum(calls * (region LIKE 'new %')) AS inner_calls FROM rows GROUP BY 1, 2;
        SELECT * FROM tally LEFT JOIN seen USING (round, tid) WHERE outer_calls IS NULL
            OR outer_calls NOT BETWEEN least AND most OR inner_calls NOT BETWEEN least AND most
            LIMIT 10")" ''
}

# Faults in a child's region are its 20 pages, and the few that map in its code and stack.
assert_forks_kept_apart() {
    assert_equal "$(query "
        SELECT count(*) FROM rows WHERE path = '/child' AND \"page-faults\" BETWEEN 20 AND 30;
        SELECT count(DISTINCT pid), count(*), sum(calls) FROM rows WHERE path LIKE '/new %' AND depth = 1;
        SELECT calls FROM rows WHERE path = '/spawn';
        SELECT count(*) FROM rows WHERE program = 'sh' OR program = 'dash' OR program = 'bash'" | xargs)" \
        "$ROUNDS 1|$((40 * ROUNDS))|$((40 * ROUNDS)) $ROUNDS $ROUNDS"
}

assert_handler_ran() {
    assert_between "$(query "SELECT sum(calls) FROM rows WHERE region = 'handler'")" 10 1e9
}

@test "race: every way of ending, against markers and new threads" {
    race race_ending
    assert_tallies_hold
}

@test "race: every way of ending, under a storm of signals whose handler has markers" {
    race race_ending signals
    assert_tallies_hold
    assert_handler_ran
}

@test "race: fork, _Fork, vfork and posix_spawn, against new regions" {
    race race_fork
    assert_forks_kept_apart
}

@test "race: the same forks under a storm of signals" {
    race race_fork signals
    assert_forks_kept_apart
    assert_handler_ran
}

@test "race: ThreadSanitizer finds none between the trees and the writer" {
    local tsan=$BUILD/tsan rounds=$((20 + ROUNDS / 20))
    [[ -e $tsan/libregionstat.so ]] || skip "needs make thread-sanitized"
    # ThreadSanitizer has a fixed memory layout, and cannot run the shim's sigaltstack while it starts.
    # Without a recorder, it sees the writer too.
    setarch -R true || skip "address randomisation cannot be turned off here"
    TSAN_OPTIONS=use_sigaltstack=0 REGIONSTAT_RECORDER=no run timeout -s KILL 300 setarch -R \
        env REGIONSTAT_PERCENTILES=yes LD_PRELOAD="$tsan/libregionstat.so" "$tsan/tests/programs/race_writer" $rounds
    refute_contains "$output" ThreadSanitizer
    assert_equal "$status" 0
    assert_between "$(query "SELECT count(DISTINCT thread_index) FROM rows WHERE path = '/left open'")" \
        $((rounds - 3)) $((rounds + 3))
}
