#!/usr/bin/env bats
# Under a seccomp filter the program runs as without us, and every thread's counts survive.

load helpers

setup() {
    enter_scratch
    need_perf
    ulimit -c 0
}

# sandboxed STATUS ARGUMENT...: it ends alike without the shim and with it.
sandboxed() {
    rm -rf regionstat.out
    run "-$1" "$PROGRAMS/sandboxed" "${@:2}"
    run "-$1" shimmed "$PROGRAMS/sandboxed" "${@:2}"
    assert_equal "$output" ''
    settle
    assert_equal "$(ini state | sort -u)" final
}

assert_whole_threads() {
    assert_between "$(cell / page-faults 0)" 300 380
    assert_between "$(cell / page-faults 1)" 300 320
    assert_between "$(cell / task-clock 0)" 1e4 1e9
}

@test "a filter that allows nothing leaves every thread's counts, without markers too" {
    local how
    for how in prctl seccomp; do
        sandboxed 7 $how nothing
        assert_whole_threads
        assert_equal "$(ini ended)" 'exit 7'
    done
}

@test "regions before the filter are counted, and those inside are empty with the reason" {
    sandboxed 7 seccomp nothing markers
    assert_whole_threads
    assert_between "$(cell /before page-faults)" 100 102
    assert_equal "$(query "SELECT calls, \"page-faults\", \"task-clock\", notes FROM rows
        WHERE path = '/inside'")" '1|||sandbox'
    assert_between "$(cell /inside time_ns)" 1e4 1e10
    run -0 "$REGIONSTAT" report
    assert_contains "$output" seccomp
}

@test "a filter that allows getrusage keeps the regions' counts" {
    REGIONSTAT_EVENTS=page-faults sandboxed 7 prctl most markers
    assert_between "$(cell /inside page-faults)" 200 210
    assert_equal "$(cell /inside notes)" rusage
}

@test "strict mode, which forbids even the clock, leaves the thread's counts" {
    sandboxed 7 strict nothing markers
    assert_between "$(cell / page-faults)" 300 380
    assert_between "$(cell /before page-faults)" 100 102
    assert_contains "$(cell / notes)" sandbox
}

@test "a fatal signal inside a sandbox kills as it would" {
    sandboxed 143 seccomp nothing term
    assert_whole_threads
}

@test "a thread that starts inside has a row, and its faults are in the process's" {
    sandboxed 7 seccomp threads thread
    assert_equal "$(cell / page-faults 2) $(cell / notes 2)" ' sandbox'
    sandboxed 7 prctl no_rusage thread
    assert_equal "$(cell / page-faults 2)" ''
    assert_between "$(query "SELECT \"page-faults\" FROM rows WHERE notes = 'unseen'")" 700 730
}

@test "a child that cannot reach the recorder runs, and is named" {
    sandboxed 7 prctl threads markers child
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/child'")" 0
    run -0 "$REGIONSTAT" report
    assert_contains "$output" 'the processes that it forked in its sandbox'
}

@test "a filter that is installed without libc is noticed at exit" {
    sandboxed 7 inline most
    assert_whole_threads
}

@test "a program that is started under a filter makes no call that kills" {
    sandboxed 3 prctl most exec "$PROGRAMS/steps" +a touch=100 -a exit=3
    assert_equal "$(ini ended sandboxed)" exec
    rm -r regionstat.out
    local call
    for call in socket memfd_create sendmsg mremap pidfd_open ioctl; do
        run -0 "$PROGRAMS/forbid" $call env "LD_PRELOAD=$SHIM" "REGIONSTAT_RUN=$call" \
            "$PROGRAMS/steps" +a touch=100 -a
        assert_between "$(RESULTS=regionstat.out/$call cell /a page-faults)" 100 110
    done
}
