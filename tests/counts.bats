#!/usr/bin/env bats
# Software counts against known work, on the fast path and off it.
# shellcheck disable=SC2016 # scripts for other shells stand in single quotes

load helpers

setup() {
    enter_scratch
    STOLEN_BEFORE_NS=$(stolen_ns)
}

stolen_ns() {
    awk '$1 == "cpu" { printf "%.0f", $9 * 1e7 }' /proc/stat
}

# Like perf's, task-clock includes what a hypervisor steals, and the program's own clock does not.
plus_stolen() {
    echo $(($1 + $(stolen_ns) - STOLEN_BEFORE_NS))
}

# Enough markers for the thread to stop making system calls.
OFTEN=(repeat=100000 '[' +often -often ']')
KNOWN=(+faults touch=1000 -faults +sleeps sleep=100 -sleeps +busy cpu_ms=50 -busy)

assert_known_counts() {
    assert_between "$(cell /faults page-faults)" 1000 1002
    assert_between "$(cell /sleeps page-faults)" 0 2
    assert_between "$(cell /sleeps context-switches)" 98 130
    assert_between "$(cell /sleeps task-clock)" 0 "$(plus_stolen $(($(cell /sleeps time_ns) / 2)))"
    assert_between "$(cell /busy task-clock)" 49000000 "$(plus_stolen 75000000)"
}

@test "counts are exact when markers are rare" {
    shimmed "$PROGRAMS/steps" "${KNOWN[@]}"
    assert_known_counts
}

@test "counts are exact when markers are frequent" {
    shimmed "$PROGRAMS/steps" "${OFTEN[@]}" "${KNOWN[@]}"
    assert_known_counts
    assert_between "$(cell /often page-faults)" 0 2
}

@test "an unprivileged user gets the same counts, context switches included" {
    as_nobody shimmed "$PROGRAMS/steps" "${OFTEN[@]}" "${KNOWN[@]}"
    assert_known_counts
}

@test "single faults among a million markers go to the right region" {
    shimmed "$PROGRAMS/steps" repeat=10000 [ +one touch=1 -one repeat=50 [ +none -none ] ]
    assert_between "$(cell /one page-faults)" 10000 10002
    assert_equal "$(cell /none page-faults)" 0
}

@test "a long run of faults after many markers is counted whole" {
    shimmed "$PROGRAMS/steps" repeat=2 [ "${OFTEN[@]}" +faults touch=20000 -faults ]
    assert_between "$(cell /faults page-faults)" 40000 40002
}

@test "a million pairs read the counters only now and then" {
    need_perf
    [[ -r /proc/self/io ]] || skip "this kernel does not count a process's reads"
    # A PMU that is closed to user space takes a read at every marker.
    REGIONSTAT_EVENTS=task-clock,page-faults,context-switches run -0 shimmed "$PROGRAMS/steps" \
        repeat=1000000 [ +a -a ] 'system=grep syscr /proc/$PPID/io'
    assert_between "${output#* }" 1 2000
}

@test "eight threads on one CPU each get their own counts" {
    shimmed taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" \
        "$PROGRAMS/steps" threads=8 [ "${OFTEN[@]}" +work touch_times_number=1000 -work +busy cpu_ms=30 -busy ]
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/work'
        AND \"page-faults\" - 1000 * thread_index BETWEEN 0 AND 2")" 8
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/busy' AND \"task-clock\" > 25e6")" 8
    assert_between "$(query "SELECT sum(\"task-clock\") FROM rows WHERE path = '/busy'")" \
        230000000 "$(plus_stolen 320000000)"
}

@test "time off the CPU is not in task-clock, even when it falls inside a marker" {
    local TIMEFORMAT='%U %S' LC_ALL=C cpu
    cpu=$({ time shimmed taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" \
        "$PROGRAMS/steps" threads=4 [ repeat=1000000 [ +a -a ] ]; } 2>&1 | awk '{ printf "%.0f", ($1 + $2) * 1e9 }')
    assert_between "$(query 'SELECT sum("task-clock.self") FROM rows')" $((cpu * 8 / 10)) \
        "$(plus_stolen $((cpu * 13 / 10)))"
}

@test "an unmodified program gets a row for each thread, under its last name" {
    shimmed "$PROGRAMS/steps" threads=1 [ name=first touch=500 ] threads=1 [ name=second ]
    assert_equal "$(query 'SELECT thread_index, thread, region, path, depth, calls, notes FROM rows' |
        paste -sd' ')" "0|steps|(thread)|/|0|1| 1|first|(thread)|/|0|1| 2|second|(thread)|/|0|1|"
    assert_between "$(cell / page-faults 1)" 500 520
}

@test "other software events are counted beside the usual ones" {
    need_perf
    REGIONSTAT_EVENTS=minor-faults,major-faults shimmed "$PROGRAMS/steps" "${OFTEN[@]}" "${KNOWN[@]}"
    assert_between "$(cell /faults minor-faults)" 1000 1002
    assert_equal "$(cell /faults major-faults)" 0
}

@test "a tracepoint counts the program's system calls, and not the markers'" {
    need_root
    unshare --mount true 2>/dev/null || skip "cannot make a mount namespace"
    need_perf
    REGIONSTAT_EVENTS=syscalls:sys_enter_write,syscalls:sys_enter_read run unshare --mount bash -c '
        mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing || exit 77
        [[ -d /sys/kernel/tracing/events/syscalls ]] || exit 77
        LD_PRELOAD=$0 exec "$@"' "$SHIM" "$PROGRAMS/steps" \
        +outer repeat=100 [ +inner write=x -inner write=y ] -outer
    ((status != 77)) || skip "this kernel has no system call tracepoints"
    assert_equal "$status" 0
    assert_equal "$(cell /outer/inner syscalls:sys_enter_write)" 100
    assert_equal "$(cell /outer syscalls:sys_enter_write)" 200
    assert_equal "$(cell /outer syscalls:sys_enter_read)" 0
}

@test "a kernel-only event is empty for an unprivileged user, with the reason" {
    [[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "perf_event_paranoid is not 2"
    need_perf
    REGIONSTAT_EVENTS=cpu-migrations,page-faults run -0 as_nobody shimmed "$PROGRAMS/steps"
    assert_equal "$(cell / cpu-migrations)" ""
    assert_contains "$output" "cannot count cpu-migrations: it counts in kernel mode"
    grep -q '^reason = .*perf_event_paranoid' regionstat.out/*/*.ini
}

@test "without a PMU, cycles are no default, and are empty when asked for" {
    need_perf
    if perf stat -x, -e cycles:u true 2>&1 | grep -q '^[1-9]'; then skip "this machine has a PMU"; fi
    run -0 shimmed "$PROGRAMS/steps"
    refute_contains "$output$(cat regionstat.out/*/*)" cycles
    rm -r regionstat.out
    REGIONSTAT_EVENTS=cycles,instructions run -0 shimmed "$PROGRAMS/steps"
    assert_contains "$output" "cannot count cycles, instructions: this machine has no hardware counters"
    assert_equal "$(query 'SELECT cycles, "cycles.self", "cycles.coverage" FROM rows')" "||"
}

@test "where perf_event_open is refused, counts come from getrusage and say so" {
    local verdict
    for verdict in 1 13 38 kill; do
        rm -rf regionstat.out
        run -0 "$PROGRAMS/refuse_perf" "$verdict" env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" "${KNOWN[@]}"
        assert_equal "$output" ""
        assert_known_counts
        assert_equal "$(ALL_NOTES=1 cell /faults notes)" rusage
        grep -q '^source = rusage' regionstat.out/*/*.ini
    done
}

@test "run, list and check agree on why perf is refused, and name the remedy" {
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "perf_event_paranoid refuses first"
    local command cause='a seccomp filter refuses perf_event_open (Operation not permitted); allow'
    for command in 'run -q -e cycles true' 'list cycles' 'check -e cycles'; do
        # shellcheck disable=SC2086
        run "$PROGRAMS/refuse_perf" 1 "$REGIONSTAT" $command
        assert_contains "$(tr -s ' \n' ' ' <<<"$output")" "$cause"
    done
}

@test "a program that sandboxes itself later lives, and its threads are counted" {
    REGIONSTAT_EVENTS=page-faults shimmed "$PROGRAMS/refuse_perf" kill
    assert_between "$(cell / page-faults 1)" 1000 1020
    assert_equal "$(ALL_NOTES=1 cell / notes 1)" rusage
}

@test "metrics and labels are columns, the same under a decimal comma" {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 2>/dev/null || skip "locale sources are not installed"
    printf '[metrics]\nper_call = page-faults / calls\nnothing = 1 / (calls - calls)\n' >job.ini
    LOCPATH=$PWD REGIONSTAT_CONFIG=job.ini REGIONSTAT_LABELS=size=4096 shimmed "$PROGRAMS/steps" \
        locale=de_DE.UTF-8 "${OFTEN[@]}" +a touch=5 -a +a -a
    assert_equal "$(query "SELECT per_call, \"nothing\", \"label.size\" FROM rows WHERE path = '/a'")" \
        "2.5||4096"
}

@test "the time of a region's last cache misses is not given to the next region" {
    # Medians, as one stall can outweigh all the calls. Reading a PMU would wait for the loads too.
    REGIONSTAT_EVENTS=task-clock REGIONSTAT_PERCENTILES=yes shimmed "$PROGRAMS/late_loads"
    assert_between "$(cell /empty p50_ns)" 0 $(($(cell /chase p50_ns) / 2))
}

@test "switches are recorded only for a recorder that is to count them, as that slows each one" {
    need_perf
    need_command strace
    local case events recorder expected
    for case in 'context-switches yes 1' 'context-switches no 0' 'page-faults yes 0'; do
        read -r events recorder expected <<<"$case"
        strace -v -o calls -e perf_event_open -E "LD_PRELOAD=$SHIM" -E "REGIONSTAT_EVENTS=$events" \
            -E "REGIONSTAT_RECORDER=$recorder" true
        assert_equal "$(grep -c context_switch=1 calls)" "$expected"
    done
}
