#!/usr/bin/env bats
# A recorder that is killed, stopped, or short of descriptors, memory or disk loses no result.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own
# shellcheck disable=SC2016 # scripts for other shells stand in single quotes

load helpers
load recorder

is_between_writes() {
    wait_for grep -q '^State:.T' "/proc/$1/status"
    if ! cat "/proc/$1/syscall" &>/dev/null; then
        kill -CONT "$1"
        skip "cannot see the recorder's system call (Yama's ptrace_scope)"
    fi
    [[ $(cut -d' ' -f1 "/proc/$1/syscall") =~ ^(232|281|22)$ ]] # the variants of epoll_wait
}

# Sets $recorder. Not in the middle of a checkpoint, whose end the process would wait for.
stop_recorder() {
    wait_for grep -rq checkpoint regionstat.out
    recorder=$(recorders)
    until kill -STOP "$recorder" && is_between_writes "$recorder"; do kill -CONT "$recorder"; done
}

@test "if the recorder is killed or stopped, the program's exit still writes" {
    local signal end
    for signal in KILL STOP; do
        for end in exit=0 raise=15; do
            rm -rf regionstat.out out stop
            start +a write=ready await_file=stop threads=4 [ touch=1 ] fork [ +child ] touch=100 $end
            local recorder
            stop_recorder
            kill "-$signal" "$recorder"
            touch stop
            wait "$background" || true
            assert_equal "$(ini state | xargs)" 'final final'
            assert_between "$(query "SELECT max(\"page-faults\") FROM rows WHERE path = '/a'")" 100 400
            kill -KILL "$recorder" 2>/dev/null || true
        done
    done
}

@test "a process that has given up waiting for its recorder ends when it did, not when that writes" {
    local ending recorder before after
    for ending in exit=0 exec=true; do
        rm -rf regionstat.out go
        before=$(date +%s%N)
        REGIONSTAT_LAYOUT=host start detach [ +other write=ready pause ] +last await_file=go preload= $ending
        stop_recorder
        touch go
        wait "$background"
        after=$(date +%s%N)
        sleep 0.5
        kill -CONT "$recorder"
        settle
        # Its 2 s of waiting belong to no row of the thread that waited.
        assert_between "$(cell /last time_ns)" 1 $((after - before - 2000000000))
        assert_between "$(cell /other time_ns)" 2000000000 $((after - before))
        assert_between "$(date -d "$(ini end)" +%s%N)" "$before" $((after + 10000000))
        refute_contains "$(ini reason)" 'too long a time'
    done
}

@test "a kill that the recorder finds late is said to have no exact time" {
    local recorder interval
    # With short intervals, the stop often comes just as a wait has timed out.
    for interval in 1h 10ms 10ms 10ms 10ms; do
        rm -rf regionstat.out
        REGIONSTAT_INTERVAL=$interval start +a write=ready pause
        stop_recorder
        kill -KILL "$background"
        wait "$background" || true
        sleep 0.2
        kill -CONT "$recorder"
        settle
        assert_contains "$(ini reason)" 'too long a time'
    done
}

@test "a recorder that is busy holds up no exec, and misses no child that is killed meanwhile" {
    need_perf
    start write=ready await_file=go repeat=150 [ spawn [ +child touch=10 -child await_file=stop raise=9 ] ] \
        +before touch=100 -before "exec_rest=$PROGRAMS/steps" touch=5000 write=execed wait_children
    local recorder
    stop_recorder
    touch go
    wait_for grep -q execed out
    kill -CONT "$recorder"
    touch stop
    settle
    assert_equal "$(query "SELECT sum(calls), sum(\"page-faults\" >= 10) FROM rows WHERE path = '/child'")" '150|150'
    assert_between "$(query "SELECT \"page-faults\" FROM rows WHERE path = '/' AND pid = $background ORDER BY 1 LIMIT 1")" 100 4999
}

@test "an exit waits for room in a socket that its threads have filled" {
    need_perf
    REGIONSTAT_LAYOUT=host start write=ready await_file=go repeat=1000 [ threads=1 [ +a -a ] ] write=ending
    local recorder
    wait_for grep -rq checkpoint regionstat.out
    recorder=$(recorders)
    kill -STOP "$recorder"
    touch go
    wait_for grep -q ending out
    (sleep 0.3 && kill -CONT "$recorder") 3>&- &
    wait "$background"
    assert_equal "$(cat regionstat.out/*/*.csv | grep -c ',/a,')" 1000
}

@test "a recorder that is short of descriptors loses no process" {
    ulimit -n 128
    REGIONSTAT_LAYOUT=host run -0 shimmed "$PROGRAMS/steps" repeat=200 [ spawn [ +a -a await_file=stop ] ] \
        'system=touch stop' wait_children
    settle
    assert_equal "$output$(query "SELECT count(*) FROM rows WHERE path = '/a' AND coalesce(notes, '') NOT LIKE '%checkpoint%'")" 200
}

@test "a recorder that is short of address space loses no process" {
    REGIONSTAT_LAYOUT=host run -0 prlimit --as=16000000 env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" \
        repeat=300 [ spawn [ +a -a await_file=stop ] ] 'system=touch stop' wait_children
    settle
    assert_equal "$output$(query "SELECT count(*) FROM rows WHERE path = '/a' AND coalesce(notes, '') NOT LIKE '%checkpoint%'")" 300
}

@test "rows that the recorder has no address space to copy are absent with that reason, not a full disk's" {
    local case
    # A checkpoint that fails can leave a superseded section in a host's files.
    for case in process:yes host:no; do
        rm -rf regionstat.out
        REGIONSTAT_LAYOUT=${case%:*} REGIONSTAT_CHECKPOINT=${case#*:} REGIONSTAT_EVENTS=task-clock,page-faults \
            prlimit --as=32000000 env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" \
            spawn [ repeat=30000 [ +r%d -r%d ] raise=9 ] \
            spawn [ repeat=30000 [ +r%d -r%d ] wait_ms=300 raise=9 ] wait_children
        settle
        run -0 "$REGIONSTAT" report
        assert_contains "$(tr -s ' \n' ' ' <<<"$output")" 'its rows (the recorder had no address space'
        assert_equal "$(ini state | xargs) $(ini rows | sort | xargs)" 'final final final 0 0 1'
    done
}

@test "ulimit -v need hold only one process's rows, and not those of all" {
    # Hardware events would make the rows larger.
    REGIONSTAT_EVENTS=task-clock,page-faults prlimit --as=80000000 env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" \
        repeat=12 [ spawn [ repeat=30000 [ +r%d -r%d ] write=x await_file=stop raise=9 ] ] wait_children >out 3>&- &
    background=$!
    wait_for grep -Eq 'x{12}' out
    "$REGIONSTAT" report --top 1 >/dev/null
    touch stop
    wait "$background"
    settle
    assert_equal "$(ini state | sort -u) $(ini rows | grep -cx 30001)" 'final 12'
}

@test "layout = host loses nothing when the recorder is killed and the program closes its descriptors" {
    REGIONSTAT_LAYOUT=host start write=ready await_file=stop close_all +a touch=100 -a
    wait_for grep -rq checkpoint regionstat.out
    kill -KILL "$(recorders)"
    wait_for no_recorder_runs
    touch stop
    wait "$background"
    assert_equal "$(cat regionstat.out/*/*.csv | grep -c ',/a,')" 1
}

@test "layout = host turns to the temporary directory when its files cannot be replaced" {
    unshare --mount true 2>/dev/null || skip "cannot make a mount namespace"
    mkdir small temporary
    export REGIONSTAT_OUTPUT=small REGIONSTAT_LAYOUT=host TMPDIR=$PWD/temporary
    run -0 unshare --mount bash -c 'mount -t tmpfs -o size=64k none small
        LD_PRELOAD=$0 "$1" await_file=stop +late -late 2>/dev/null &
        until grep -rq checkpoint small; do sleep 0.02; done
        until [[ $(stat -f -c %a small) == 0 ]]; do cat /dev/zero >>small/filler; sleep 0.1; done 2>/dev/null
        touch stop; wait; "$2" report' "$SHIM" "$PROGRAMS/steps" "$REGIONSTAT"
    assert_contains "$output" late
    refute_contains "$output" '2 processes'
}

@test "on a full disk, every process is found or named" {
    unshare --mount true 2>/dev/null || skip "cannot make a mount namespace"
    mkdir small temporary
    export REGIONSTAT_OUTPUT=small
    local script='mount -t tmpfs -o size=40k none small
        LD_PRELOAD=$0 "$1" repeat=19 [ fork [ +a -a ] ] 2>/dev/null; "$2" report'
    TMPDIR=$PWD/temporary run -0 unshare --mount bash -c "$script" "$SHIM" "$PROGRAMS/steps" "$REGIONSTAT"
    assert_contains "$output" '20 processes'
    TMPDIR=$PWD/small run unshare --mount bash -c "$script" "$SHIM" "$PROGRAMS/steps" "$REGIONSTAT"
    refute_contains "$output" '20 processes'
    assert_contains "$output" full
}
