#!/usr/bin/env bats
# Real programs give the same output and status with the shim as without it, and leave results.
# `make stress` raises STRESS_ROUNDS, and each then runs once for every hundred.
# shellcheck disable=SC2016

load helpers

INPUTS=$BATS_TEST_DIRNAME/stress
RUNS=$(((${STRESS_ROUNDS:-1} + 99) / 100))

# outcome PRELOAD COMMAND...: stdout, status and stderr, from a run in a new directory.
outcome() {
    rm -rf work && mkdir work
    (cd work && timeout -k 5 120 env LD_PRELOAD="$1" "${@:2}" </dev/null 2>../stderr || echo "status $?")
    cat stderr
}

# assert_unchanged PART COMMAND...: PART of the output shows that the command did its work.
assert_unchanged() {
    local plain run
    export REGIONSTAT_OUTPUT=$PWD/regionstat.out
    plain=$(outcome '' "${@:2}")
    assert_contains "$plain" "$1"
    for ((run = 0; run < RUNS; run++)); do
        rm -rf regionstat.out
        assert_equal "$(outcome "$SHIM" "${@:2}")" "$plain"
    done
}

assert_all_final() {
    assert_equal "$(grep -rL --include='*.ini' '^state = final' regionstat.out)" ''
}

# assert_threads PROGRAM LEAST: so many threads of that program have a counted row.
assert_threads() {
    assert_between "$(query "SELECT count(*) FROM rows
        WHERE program LIKE '$1' AND path = '/' AND \"task-clock\" IS NOT NULL")" "$2" 1e9
}

@test "unchanged: bash and dash scripts" {
    local shell
    for shell in bash dash; do
        need_command $shell
        assert_unchanged $'absent: 127\nleaving\nstatus 5' $shell "$INPUTS/pipelines.sh"
        assert_all_final
        assert_threads sort 3
    done
}

@test "unchanged: make -j and gcc, building a part of regionstat" {
    assert_unchanged text.o sh -c 'make -s -j4 -C "$0" BUILD="$PWD" "$PWD"/obj/shim/base/text.o \
        "$PWD"/obj/shim/base/arena.o "$PWD"/obj/shim/base/file.o && cksum obj/shim/base/*.o' "$ROOT"
    assert_all_final
    assert_threads cc1 3
}

@test "unchanged: git" {
    need_command git
    export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@localhost,DATE='@1000000000 +0000'}
    export GIT_CONFIG_GLOBAL=/dev/null
    assert_unchanged 'arena.c' sh -ec 'git init -q -b main first; cd first; cp -r "$0/shim" .
        git add .; git commit -qm first; git -c pack.threads=2 gc -q; git clone -q --no-local . ../second
        cd ../second; git fsck; git rev-parse HEAD; git grep --threads=4 -c include' "$ROOT"
    assert_all_final
    assert_threads git 10
}

@test "unchanged: python3 with threads and multiprocessing" {
    need_command python3
    assert_unchanged interrupted python3 "$INPUTS/workers.py"
    assert_threads 'python%' 12
}

@test "unchanged: node" {
    need_command node
    assert_unchanged 'status 4' node "$INPUTS/workers.js"
    assert_all_final
    assert_threads 'node%' 8
}

@test "unchanged: java" {
    need_command javac
    javac -d classes "$INPUTS/Workers.java"
    assert_unchanged $'4 nulls, then an overflow\nstatus 6' java -Xcheck:jni -cp "$PWD/classes" Workers
    assert_all_final
    assert_threads java 8
}

@test "unchanged: sqlite3" {
    assert_unchanged $'100000|5000050000\nok' sqlite3 test.db 'PRAGMA threads = 2;
        CREATE TABLE t AS SELECT value FROM generate_series(1, 100000); CREATE INDEX i ON t (-value);
        SELECT count(*), sum(value) FROM t; PRAGMA integrity_check'
    assert_all_final
    assert_threads sqlite3 1
}

@test "unchanged: xz" {
    assert_unchanged 500000 sh -c 'seq 500000 | xz -0 -T2 | tee packed | xz -d | tail -n 1; cksum packed'
    assert_all_final
    assert_threads xz 4
}

# stress OPERATIONS STRESSOR...: stress-ng says nothing, and exits 0, if its own checks hold.
stress() {
    local stressor
    need_command stress-ng
    for stressor in "${@:2}"; do
        echo "$stressor"
        RUNS=1 assert_unchanged passed sh -c '"$@" && echo passed' sh stress-ng --quiet --verify \
            --timeout 60 "--$stressor" 2 "--$stressor-ops" $(($1 * RUNS))
        assert_threads 'stress-ng%' 3
    done
}

@test "unchanged: stress-ng's thread stressors" {
    stress 500 pthread
    assert_threads 'stress-ng%' 500
}

@test "unchanged: stress-ng's fork stressors" {
    stress 100 fork vfork
}

@test "unchanged: stress-ng's signal stressors" {
    stress 1000 signal sigsegv sigfpe sigq sigpending sigsuspend sigpipe
    stress 20 sigabrt signest bad-altstack
}
