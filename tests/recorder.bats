#!/usr/bin/env bats
# The recorder writes what the process cannot, and neither the program nor a stranger can tell.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own
# shellcheck disable=SC2016 # scripts for other shells stand in single quotes

load helpers
load recorder

finish_off() {
    kill -KILL "$background"
    wait "$background" || true
    settle
}

# The kernel tells others than the parent how a process ended only from 6.15 on.
assert_ended() {
    [[ $(ini ended "${2:-}") == "$1" ]] ||
        { [[ $(uname -r | sort -V - <(echo 6.15) | head -1) != 6.15 && $(ini ended "${2:-}") == unknown ]]; } ||
        fail "expected: $1" "     got: $(ini ended "${2:-}")"
}

@test "after SIGKILL every thread has its counts, also without markers" {
    need_perf
    start touch=200 detach [ name=worker touch=500 sleep=30 write=ready pause ] pause
    "$REGIONSTAT" report >/dev/null
    finish_off
    assert_ended 'signal 9 (SIGKILL)'
    assert_between "$(cell / page-faults 0)" 200 240
    assert_between "$(cell / page-faults 1)" 500 520
    assert_between "$(cell / context-switches 1)" 30 90
    assert_equal "$(cell / thread 1) $(cell / notes 1)" 'worker open'
    assert_equal "$(find regionstat.out -name '.*')" ''
}

@test "counts, switches and calls since the last checkpoint survive SIGKILL and a raw exit" {
    need_perf
    local end
    for end in raise=9 exit_group=3; do
        rm -rf regionstat.out out go
        REGIONSTAT_CHECKPOINT=no start write=ready await_file=go repeat=100000 [ +step -step ] \
            +last touch=300 sleep=50 $end
        wait_for eval 'grep -q perf_event "/proc/$(recorders)/maps"'
        touch go
        wait "$background" || true
        settle
        assert_equal "$(cell /step calls) $(cell /last notes)" '100000 open'
        assert_between "$(cell /last page-faults)" 300 303
        assert_between "$(cell /last context-switches)" 49 90
    done
    assert_ended 'exit 3'
}

@test "without perf, a killed process has the counts of its last checkpoint, noted stale" {
    "$PROGRAMS/refuse_perf" 1 env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" touch=400 write=ready pause >out 3>&- &
    background=$!
    wait_for grep -q ready out
    "$REGIONSTAT" report >/dev/null
    # Until the process is reaped, /proc still has its true counts.
    local recorder
    recorder=$(recorders)
    kill -STOP "$recorder"
    wait_for grep -q '^State:.T' "/proc/$recorder/status"
    kill -KILL "$background"
    wait "$background" || true
    kill -CONT "$recorder"
    settle
    assert_between "$(cell / page-faults)" 400 440
    assert_contains "$(cell / notes)" stale
}

@test "under regionstat run, any kernel tells how the command ended" {
    run -137 "$REGIONSTAT" run "$PROGRAMS/steps" +a touch=100 raise=9
    assert_equal "$(ini ended)" 'signal 9 (SIGKILL)'
    assert_contains "$output" 'signal 9 (SIGKILL)'
}

@test "a report of a program that is idle is current, even without checkpoints" {
    REGIONSTAT_CHECKPOINT=no start repeat=70000 [ +request -request ] +idle touch=100 write=ready pause
    assert_equal "$(results)" 0
    run -0 "$REGIONSTAT" report
    assert_contains "$output" 70,000
    assert_between "$(cell /idle page-faults)" 100 103
    assert_equal "$(cell /idle notes)" 'open checkpoint'
}

@test "a job that is killed with its recorder keeps its checkpoint, with 100,000 paths too" {
    start repeat=100000 [ +r%d -r%d ] +idle write=ready pause
    wait_for grep -rqx 'rows = 100002' regionstat.out
    # shellcheck disable=SC2046
    kill -KILL $(recorders) "$background"
    assert_equal "$(ini state) $(cat regionstat.out/*/*.csv | wc -l)" 'checkpoint 100003'
}

@test "a process that becomes another user writes into the run, with its true ending" {
    need_root
    share_with_nobody "$BATS_RUN_TMPDIR/nobody"
    chmod 755 .
    local copy=$BATS_RUN_TMPDIR/nobody
    run -3 env "LD_PRELOAD=$copy/libregionstat.so" "$PROGRAMS/steps" user=65534 fork [ +child touch=100 -child ] \
        close_all "system=$copy/tests/programs/steps +execed touch=200 -execed" +own touch=300 -own exit=3
    assert_equal "$output" ''
    assert_between "$(cell /child page-faults)" 100 103
    assert_between "$(cell /execed page-faults)" 200 203
    assert_between "$(cell /own page-faults)" 300 303
    assert_equal "$(ini ended steps | sort | xargs)" 'exit 0 exit 0 exit 3'
}

@test "a process that changes its root directory writes into the run, and nothing into its root" {
    need_root
    mkdir jail
    run -0 shimmed "$PROGRAMS/steps" chroot=jail fork [ +child touch=100 -child ] +own -own
    assert_equal "$output$(results)$(ls -A jail)" 2
    assert_between "$(cell /child page-faults)" 100 103
}

@test "a sanitizer's own exit status is the one that is stored" {
    cc -fsanitize=thread -pthread -x c -o racy - 2>/dev/null <<'C' || skip "no runtime for -fsanitize=thread"
#include <pthread.h>
/* The sanitizer can miss two writes at the same moment. A relaxed flag parts them, and orders nothing. */
long shared, is_done;
void *add(void *unused) { shared++; __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED); return unused; }
int main(void) {
    pthread_t t;
    pthread_create(&t, 0, add, 0);
    while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED)) sched_yield();
    add(0);
    pthread_join(t, 0);
}
C
    run setarch -R ./racy
    ((status == 66)) || skip "-fsanitize=thread does not run here"
    run -66 setarch -R "$REGIONSTAT" run ./racy
    # The sanitizer's own thread may add a row, noted unseen.
    assert_equal "$(ini ended) $(query "SELECT count(*) FROM rows WHERE thread_index != ''")" 'exit 66 2'
}

@test "no wait, signal, pipe, terminal or directory shows the recorder" {
    mkdir here
    run -0 timeout 20 bash -c 'cd here; LD_PRELOAD=$0 "$1" no_children fork [ daemon close_all wait_ms=1 ] | cat' \
        "$SHIM" "$PROGRAMS/steps"
    start no_children write=ready pause
    local recorder
    wait_for grep -rq checkpoint regionstat.out
    recorder=$(recorders)
    assert_equal "$(readlink "/proc/$recorder/cwd") $(ps -o sid=,tty= -p "$recorder" | xargs)" "/ $recorder ?"
    refute_contains "$(readlink "/proc/$recorder"/fd/*)" "$PWD"
    refute_contains "$(readlink "/proc/$recorder"/fd/*)" pipe:
    refute_contains "$(tr '\0' ' ' <"/proc/$recorder/cmdline")" steps
    kill -TERM "$recorder" && kill -HUP "$recorder" && kill -INT "$recorder"
    finish_off
    assert_equal "$(ini state)" final
}

@test "a subreaper and a container's first process have no child to wait for" {
    run -0 "$PROGRAMS/steps" subreaper "preload=$SHIM" "exec_rest=$PROGRAMS/steps" no_children +a _exit=0
    assert_equal "$(cell /a calls)" 1
    unshare --pid --fork true 2>/dev/null || skip "cannot make a pid namespace"
    rm -r regionstat.out
    unshare --pid --fork env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" no_children \
        spawn [ +left touch=100 write=ready pause ] 'system=until [ -s out ]; do sleep 0.02; done' >out
    assert_equal "$(ini ended steps | sort | xargs)" 'exit 0 signal 9 (SIGKILL)'
    assert_between "$(cell /left page-faults)" 100 110 # a forked child faults its code in anew
}

@test "those that end with a container are not said to be found late, however long the writing takes" {
    unshare --pid --fork true 2>/dev/null || skip "cannot make a pid namespace"
    REGIONSTAT_CHECKPOINT=no unshare --pid --fork env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" \
        repeat=8 [ spawn [ repeat=30000 [ +r%d -r%d ] write=x pause ] ] await_file=stop >out 3>&- &
    background=$!
    wait_for grep -Eq 'x{8}' out
    touch stop
    wait "$background"
    assert_contains "$(ini ended)" SIGKILL
    refute_contains "$(ini reason)" 'too long a time'
}

@test "a run has one recorder, which ends with it" {
    start repeat=3 [ spawn [ await_file=stop ] ] 'system=true' write=ready await_file=stop
    assert_equal "$(recorders | wc -l)" 1
    touch stop
    settle
    assert_equal "$(ini state | sort -u) $(results)" 'final 5'
}

@test "the recorder awaits a daemon whose parent closed all descriptors, forked and left at once" {
    # Its handler comes before the shim's, and holds the child back as a busy scheduler might.
    cc -shared -fPIC -pthread -x c -o slow.so - <<'C'
#include <pthread.h>
#include <unistd.h>
static void hold_back(void) { while (access("go", F_OK) != 0) usleep(1000); }
__attribute__((constructor)) static void start(void) { pthread_atfork(0, 0, hold_back); }
C
    # With perf, the parent would connect again anyway, to hand over its new counters.
    "$PROGRAMS/refuse_perf" 1 env "LD_PRELOAD=$SHIM $PWD/slow.so" "$PROGRAMS/steps" close_all \
        spawn [ +daemon write=ready raise=9 ] >out
    sleep 0.2
    touch go
    wait_for grep -q ready out
    settle
    assert_equal "$(cell /daemon calls)" 1
}

@test "a library that is copied alone does the whole job, and recorder = no starts no process" {
    cp "$SHIM" alone.so
    LD_PRELOAD=$PWD/alone.so run -137 "$PROGRAMS/steps" +a raise=9
    settle
    assert_equal "$(cell /a calls)" 1
    rm -r regionstat.out
    REGIONSTAT_RECORDER=no start +a touch=100 write=ready pause
    assert_equal "$(recorders)$(ini state)" started
    kill -TERM "$background"
    wait "$background" || true
    assert_equal "$(ini ended)" 'signal 15 (SIGTERM)'
    assert_between "$(cell /a page-faults)" 100 103
}

@test "another user's process is turned away, unless it descends from the run" {
    need_root
    start 'system=echo "$REGIONSTAT_TICKET" >ticket' write=ready pause
    local secret name
    read -r secret _ _ name <ticket
    run -1 as_nobody "$PROGRAMS/intruder" "$name" 12345
    run -1 as_nobody "$PROGRAMS/intruder" "$name" 0
    assert_equal "$(find regionstat.out -name 'unknown*')" ''
    run -0 as_nobody "$PROGRAMS/intruder" "$name" "$secret"
    assert_contains "$(ini reason unknown)" overwritten
}

@test "a store that the program overwrites costs only its own rows, with a note" {
    run shimmed "$PROGRAMS/steps" +kept spawn [ +lost scribble raise=9 ] wait_children -kept
    settle
    assert_equal "$(query 'SELECT group_concat(path) FROM rows')" /,/kept
    run "$REGIONSTAT" report
    assert_contains "$(xargs -0 <<<"$output" | tr -s ' \n' ' ')" 'overwritten the memory'
    run "$REGIONSTAT" run "$PROGRAMS/steps" +lost scribble _exit=0
    assert_contains "$(xargs -0 <<<"$output" | tr -s ' \n' ' ')" 'overwritten the memory'
}

@test "arguments are stored only on request" {
    shimmed "$PROGRAMS/steps" +a name=SECRET name=steps -a raise=15 || true
    "$REGIONSTAT" report --format html >page.html
    "$REGIONSTAT" report --format json >report.json
    run -1 grep -r SECRET .
    assert_equal "$(ini command)" "$PROGRAMS/steps"
    rm -r regionstat.out
    "$REGIONSTAT" run -q --arguments "$PROGRAMS/steps" name=SECRET
    assert_equal "$(ini command)" "$PROGRAMS/steps name=SECRET"
}

@test "the recorder writes names and labels exactly as the process does" {
    cp "$PROGRAMS/steps" ' odd;name '
    export REGIONSTAT_LABELS=$'a="  x ; y ",b=no\xc2\xa0break,c=' REGIONSTAT_RUN='run #1 '
    shimmed './ odd;name ' exit=0
    shimmed './ odd;name ' _exit=0
    assert_equal "$(query 'SELECT count(*) FROM rows GROUP BY run, program, "label.a", "label.b", "label.c"')" 2
}
