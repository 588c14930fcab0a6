#!/usr/bin/env bats
# Whole threads of real programs, against `perf stat` watching the very same run. perf also sees
# what comes before the constructor and after the results, so it may count a little more.

load helpers

setup() {
    enter_scratch
    need_perf
}

# count_both EVENTS COMMAND...: perf starts counting at the exec of a shimmed COMMAND.
count_both() {
    local events=$1
    shift
    # perf must not itself be measured, and `env` before the command adds to perf's counts alone.
    LC_ALL=C REGIONSTAT_EVENTS=$events perf stat -x, -o perf.csv -e "${events//,/:u,}:u" \
        env LD_PRELOAD="$SHIM" "$@" >/dev/null
}

perf_count() {
    awk -F, -v event="$1" '$3 ~ "(^|/)" event "(:u|/u|$)" { total += $1 * ($2 == "msec" ? 1e6 : 1) }
        END { printf "%.0f", total }' perf.csv
}

# assert_agrees EVENT OUTSIDE [PERCENT]: OUTSIDE is the most that perf alone may have seen.
assert_agrees() {
    local theirs ours slack
    theirs=$(perf_count "$1")
    ours=$(query "SELECT sum(\"$1\") FROM rows WHERE path = '/'")
    slack=$((theirs * ${3:-0} / 100))
    echo "$1: perf stat $theirs, regionstat $ours"
    assert_between "$theirs" $((5 * $2)) 1e18
    assert_between "$ours" $((theirs - $2 - slack)) $((theirs + slack))
}

# check_software_counts THREADS COMMAND...
check_software_counts() {
    count_both page-faults,task-clock "${@:2}"
    assert_equal "$(query "SELECT count(*) >= $1 FROM rows WHERE path = '/'")" 1
    assert_agrees page-faults 1000
    assert_agrees task-clock 20000000 3
}

@test "perf stat agrees on xz -T2" {
    seq 1000000 >numbers
    check_software_counts 3 xz -3 -T2 --block-size=2MiB --stdout numbers
}

@test "perf stat agrees on sort --parallel=2" {
    seq 1500000 | rev >numbers
    check_software_counts 2 sort --parallel=2 --buffer-size=400M numbers
}

@test "perf stat agrees on python3" {
    need_command python3
    check_software_counts 3 "$(python3 -c 'import sys; print(sys.executable)')" -c '
import threading
threads = [threading.Thread(target=lambda: [str(n) for n in range(2000000)]) for _ in range(2)]
for thread in threads: thread.start()
for thread in threads: thread.join()'
}

@test "perf stat agrees on instructions, branches and cycles, on a real PMU" {
    local event
    need_real_pmu
    # One CPU, since perf scales each kind of core in a hybrid CPU as if it had run throughout.
    taskset -pc "$(awk '{ print $39 }' /proc/self/stat)" $BASHPID
    seq 1000000 >numbers
    # One event at a time, so that the two tools together need no multiplexing.
    for event in instructions branches cycles; do
        rm -rf regionstat.out
        count_both $event xz -3 -T2 --block-size=2MiB --stdout numbers
        assert_agrees $event 20000000 1
    done
}
