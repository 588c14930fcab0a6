#!/usr/bin/env bats
# Hardware counting on the arm64 PMU that QEMU emulates: 6 counters, and one for cycles.
# Each instruction takes two cycles there. One boot runs every case, with user access off and on.
# shellcheck disable=SC2317 # both_ways calls each test's `check`

load helpers
load sampling

# Twelve spellings of "instructions retired": the PMU ignores the bits above the sixteenth.
TWELVE=$(printf 'r%x0008,' {1..12})
TWELVE=${TWELVE%,}

setup_file() {
    [[ -x $BUILD/arm64/tests/programs/instructions ]] && "$ROOT/scripts/pmu-vm" sysroot &>/dev/null ||
        return 0
    cd "$BATS_FILE_TMPDIR" || return
    cp "$BUILD"/arm64/{regionstat,libregionstat.so} \
        "$BUILD"/arm64/tests/programs/{instructions,hold_counter,steps,sampled} .
    cat >cases <<SCRIPT
measure() {
    name=\$1 && shift
    \$HOLD ./regionstat run -o \$access/\$name "\$@" </dev/null >\$access/\$name.log 2>&1
}
for access in 0 1; do
    mkdir \$access
    echo \$access >/proc/sys/kernel/perf_user_access
    for case in once nested threads closes killed execs; do measure \$case ./instructions \$case; done
    REGIONSTAT_COMPENSATE=no measure raw ./instructions once
    measure percentiles --percentiles ./instructions nested
    measure twelve -e $TWELVE ./instructions large
    measure exact --exact -e $TWELVE ./instructions large
    measure many -e $(printf 'r%x0008,' {1..63})cycles ./instructions large
    HOLD=./hold_counter measure held -e ${TWELVE%,r70008*} ./instructions large
    HOLD='./hold_counter -u' measure beside -e ${TWELVE%,r70008*} ./instructions large
    HOLD='./hold_counter -u' measure exact-beside --exact -e ${TWELVE%,r70008*},cycles ./instructions family
    REGIONSTAT_CONFIG=derived.ini measure derived ./instructions large
    measure running ./steps detach [ +spinning cpu_ms=100000 ] fork [ +child -child ] wait_ms=20
    ./regionstat check >\$access/check.log 2>&1
    ./hold_counter ./regionstat check -e $TWELVE >\$access/check-held.log 2>&1
done
./hold_counter -u ./regionstat check -e ${TWELVE%,r70008*} >1/check-beside.log 2>&1
measure wraps ./instructions wraps
HOLD='$(printf './hold_counter %.0s' {1..6})' measure crowded --sample=instructions -e page-faults true
echo 0 >/proc/sys/kernel/perf_user_access
measure sampled --sample --rate 5000 ./sampled few
measure sampled-nested --sample ./instructions nested
echo 1 >/proc/sys/kernel/perf_user_access
echo text | ./regionstat run --exact -e $TWELVE true >1/pipe.log 2>&1
perf stat -x, -o 1/perf.log -e instructions:u ./instructions large
SCRIPT
    cat >derived.ini <<INI
[counters]
events = ${TWELVE%,r60008*}, both, cache-misses
[events]
both = ra0008 + rb0008
[metrics]
same = ra0008 / rb0008
absent = cache-misses / both
INI
    PMU_VM_ICOUNT=shift=1,sleep=off "$ROOT/scripts/pmu-vm" run . sh cases
}

setup() {
    [[ -e $BATS_FILE_TMPDIR/cases ]] || skip "needs scripts/pmu-vm and make arm64-test-programs"
    enter_scratch
    cd "$BATS_FILE_TMPDIR" || return
}

# both_ways CASE CHECK...
both_ways() {
    local access
    for access in 0 1; do
        echo "$1, with user access $access"
        RESULTS=$access/$1 LOG=$(<"$access/$1.log") "${@:2}"
    done
}

# near PATH COLUMN EXPECTED TOLERANCE [THREAD]
near() {
    assert_between "$(cell "$1" "$2" "${5:-}")" $(($3 - $4)) $(($3 + $4))
}

logged() {
    assert_contains "$LOG" "$1"
}

@test "cycles and instructions are counted by default, to within 20 instructions" {
    both_ways once near /thousand instructions 1000 20
    both_ways once near /million instructions 1000000 20
    both_ways once near /million cycles 2000000 40
    both_ways once near /empty instructions 10 10
    both_ways once near /million instructions.coverage 1 0
}

@test "compensate = no leaves the markers' cost in" {
    both_ways raw near /thousand instructions 1400 370
}

@test "nested pairs add at most 20 instructions each to the region around them" {
    both_ways nested near /outer/inner instructions 10000000 200000
    both_ways nested near /outer instructions 10000000 200000
    both_ways nested near '/long names' instructions 10000000 200000
    both_ways nested near /shuffled instructions 10000000 300000 # the choosing is in it too
}

@test "with --percentiles, the histogram's instructions are subtracted too" {
    both_ways percentiles near /outer instructions 10000000 200000
    both_ways percentiles near /outer/inner instructions 10000000 200000
    assert_between "$(RESULTS=1/percentiles cell /outer/inner p50_ns)" 1950 3000
}

@test "each thread counts its own instructions" {
    local thread
    for thread in 1 2 3 4; do
        both_ways threads near /share instructions $((thread * 10000000)) 5000 $thread
    done
}

@test "a thread's whole count agrees with perf stat" {
    RESULTS=1/exact near / r10008 "$(awk -F, '/instructions/ { print $1 }' 1/perf.log)" 200000
}

@test "a counter that wraps at its width does not jump" {
    RESULTS=1/wraps near /wraps instructions 5000000000 2000
}

@test "twelve events on six counters are each within 1%, with their coverage" {
    check() {
        local event
        for event in ${TWELVE//,/ }; do
            near /large "$event" 100000000 1000000
            assert_between "$(cell /large "$event.coverage")" 0.4 0.6
        done
    }
    both_ways twelve check
}

@test "what never ran in a short region is empty, and the rest is exact" {
    check() {
        local row
        row=$(query "SELECT coalesce(r10008, rc0008), coalesce(r10008, 'none') || coalesce(rc0008, 'none'),
            \"r10008.coverage\" + \"rc0008.coverage\" FROM rows WHERE path = '/small'")
        assert_between "${row%%|*}" 940 1060
        assert_contains "$row" none
        assert_equal "${row##*|}" 1
    }
    both_ways twelve check
}

@test "64 events are accepted" {
    both_ways many near /large r3f0008 100000000 2000000
    both_ways many near /large cycles 200000000 4000000
}

@test "--exact gives each of the twelve to within 20 instructions, unscaled" {
    check() {
        local event
        for event in ${TWELVE//,/ }; do
            near /large "$event" 100000000 20
            near /small "$event" 1000 20
        done
        near /large rc0008.coverage 1 0
        logged "pass 3 of 3"
    }
    both_ways exact check
}

@test "--exact refuses a pipe" {
    assert_contains "$(<1/pipe.log)" "cannot be replayed"
}

@test "groups still run when a watchdog holds a counter" {
    both_ways held near /large r10008 100000000 1000000
    both_ways held near /large r60008 100000000 1000000
}

@test "six events count beside a system-wide counter that is not pinned, and check sees it" {
    check() {
        local event
        for event in r{1..6}0008; do near "$1" "$event" "$2" "$3"; done
    }
    both_ways beside check /large 100000000 1000000
    both_ways exact-beside check /parent/child 40000000 400
    assert_contains "$(<1/check-beside.log)" "5 general"
}

@test "counts survive SIGKILL and an exec" {
    both_ways killed near /open instructions 2000000 1000
    both_ways execs near /open instructions 2000000 5000
    both_ways execs near /million instructions 1000000 20
}

@test "a formula's parts are multiplexed together, and one with a missing part is empty" {
    check() {
        near /large both 200000000 2000000
        assert_equal "$(cell /large ra0008.coverage)" "$(cell /large rb0008.coverage)"
        assert_between "$(cell /large same)" 0.99999 1.00001
        assert_equal "$(cell /large cache-misses)$(cell /large absent)" ""
        logged "cannot count cache-misses"
    }
    both_ways derived check
}

@test "when the program closes our descriptors, that region is empty and the next is counted" {
    check() {
        assert_equal "$(cell /across instructions)" ""
        assert_contains "$(cell /across notes)" lost
        near /after instructions 1000 20
    }
    both_ways closes check
}

@test "a thread that is running at exit, and a forked child, are counted" {
    both_ways running near /spinning instructions 10000000 9900000
    both_ways running near /child instructions 500 490
}

@test "samples of cycles have their regions, and the markers' read() is regionstat's" {
    assert_equal "$(spinners 1/sampled)" 'in_first@/first in_none@/ in_second@/second'
    assert_equal "$(hot "SELECT count(*) FROM hot WHERE function = 'syscall' AND samples + 0 > 5" \
        1/sampled)" 0
    assert_contains "$("$REGIONSTAT" report --hot 1/sampled)" 'samples of cycles at 5,000 Hz'
    RESULTS=1/sampled-nested near /outer/inner instructions 10000000 200000
    assert_contains "$(<1/crowded.log)" 'cannot sample instructions: other programs hold every counter'
}

@test "check finds the counters by trying, and shows the multiplex sets" {
    both_ways check logged "6 general, 1 fixed"
    both_ways check-held logged "5 general"
    both_ways check-held logged "3 multiplex sets"
    assert_contains "$(<0/check.log)" "with read()"
    assert_contains "$(<1/check.log)" "in user space"
    refute_contains "$(cat ./?/check.log)" WRONG
}
