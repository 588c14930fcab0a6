#!/usr/bin/env bats
# Hardware counting under Linux's own Intel and AMD drivers, on an emulated PMU. An instruction there
# takes two cycles and a nanosecond, and the event rNe0 counts N + 1 for each.

load helpers
load pmu_x86
load sampling

CPUS=(nhm wsm snb ivb hsw skx icx spr emr gnr srf adl zen2 zen3 zen4 zen5)
# Those that run every case, and of them the hybrid ones. `old` is Linux 6.1.
THOROUGH=(skx zen4-old adl adl-old)
# These have two CPUs on one emulated clock, so whatever runs on the other adds to a thread's time.
HYBRID=(adl adl-old)

count_in_guest() {
    local work=$PROGRAMS/instructions nine=r1e0,r2e0,r3e0,r4e0,r5e0,r6e0,r7e0,r8e0,r9e0 case
    local kinds=instructions,cpu_core/instructions/,cpu_atom/instructions/,L1-dcache-load-misses
    measure brief "$work" brief
    if [[ $1 == top-down ]]; then
        measure metrics -e slots,topdown-retiring,r1e0,r2e0 "$work" brief
    fi
    if [[ $1 == sampling ]]; then
        measure sampled --sample "$work" brief
        measure beside-samples --sample=r1e0 --rate 4000 -e "${nine#*,}" "$work" family
        local limit=/proc/sys/kernel/perf_event_max_sample_rate event
        for event in cycles cpu-clock; do
            echo 100000 >$limit
            measure throttled-$event --sample=$event --rate 4000 "$PROGRAMS/steps" \
                write=x await_file=go-$event +work cpu_ms=100 -work &
            until [[ -s throttled-$event.log ]]; do sleep 0.001; done
            echo 1000 >$limit
            touch go-$event
            wait
        done
    fi
    [[ $1 == thorough || $1 == hybrid ]] || return

    for case in nested sleeps threads forks closes killed execs fails-to-exec; do
        measure $case "$work" $case
    done
    measure calls -f known_function "$work" calls
    # On the other CPU, the recorder would slow the work for one multiplex set and not for the next.
    local recorder=yes
    [[ $1 != hybrid ]] || recorder=no
    REGIONSTAT_RECORDER=$recorder measure nine -e $nine "$work" family
    measure exact --exact --layout host -f known_function -e $nine sh -c "$work calls; $work forks"
    "$PROGRAMS/hold_counter" -u "$REGIONSTAT" run -o beside -e ${nine%,r7*} "$work" family &>beside.log

    cp "$REGIONSTAT" "$SHIM" "$work" /dev/shm
    (cd /dev/shm && setpriv --reuid=65534 --regid=65534 --clear-groups \
        ./regionstat run -o user ./instructions killed) &>user.log
    cp -r /dev/shm/user .

    if [[ $1 == hybrid ]]; then
        measure kinds -e $kinds "$work" migrates
        measure p-only -e cpu_core/instructions/ "$work" migrates
        REGIONSTAT_RECORDER=no measure crowded -e "$(printf 'cpu_core/event=0xe0,umask=%d/,' {1..12})r1e0" \
            "$work" migrates
        measure exact-kinds --exact -e "$kinds,@topdown,$nine" "$work" migrates
        # P-cores have eight counters, and an E-core faults at a read of the last two.
        measure hounded -e "$(printf 'cpu_core/event=0xe0,umask=%d/,' {1..8})instructions" "$work" hounded
        GLIBC_TUNABLES=glibc.pthread.rseq=0 measure no-rseq -e $kinds "$work" migrates
    else
        measure series --interval 20ms -e task-clock,$nine "$work" family
        "$REGIONSTAT" check >watchdog-on.log 2>&1
        echo 0 >/proc/sys/kernel/nmi_watchdog
        "$REGIONSTAT" check >watchdog-off.log 2>&1
        measure unwatched -e cycles,${nine%,r5*} "$work" brief
        # Ours get no counter unless they are pinned.
        perf stat -a -o /dev/null -e "{${nine%,r"$2"*}}" "$REGIONSTAT" run -o outranked -e r1e0,r2e0 \
            "$work" family &>outranked.log
        local clocks=/sys/devices/system/clocksource/clocksource0/available_clocksource
        for case in tsc-early hyperv_clocksource_tsc_page; do
            echo "$case acpi_pm " >/dev/shm/clocks
            mount --bind /dev/shm/clocks $clocks
            measure $case "$work" brief
            umount $clocks
        done
    fi

    echo 0 | tee /sys/bus/event_source/devices/cpu*/rdpmc >/dev/null
    for case in brief sleeps killed; do measure $case-by-read "$work" $case; done
    REGIONSTAT_RECORDER=$recorder measure nine-by-read -e $nine "$work" family
}

setup_file() {
    have_pmu_x86 || return 0
    local cpu
    boot adl adl count_in_guest hybrid
    PMU_X86_KERNEL=6.1 boot adl-old adl count_in_guest hybrid
    boot skx skx count_in_guest thorough 5
    PMU_X86_KERNEL=6.1 boot zen4-old zen4 count_in_guest thorough 7
    boot spr spr count_in_guest top-down
    PMU_X86_INTERRUPTS=1 boot icx icx count_in_guest sampling
    for cpu in "${CPUS[@]}"; do
        [[ -d $BATS_FILE_TMPDIR/$cpu ]] || boot "$cpu" "$cpu" count_in_guest briefly
    done
    wait_for_guests
}

setup() {
    enter_pmu_x86_results
}

# on_each 'MACHINE...' CASE PATH COLUMN EXPECTED TOLERANCE [THREAD_INDEX]
on_each() {
    local machine
    for machine in $1; do counted "$machine/$2" "${@:3}"; done
}

everywhere() {
    on_each "${THOROUGH[*]}" "$@"
}

on_hybrids() {
    on_each "${HYBRID[*]}" "$@"
}

# Beside the known instructions, a region holds the program's own four that lead to its end marker.
@test "each CPU counts a region to within five instructions, on its first call and later" {
    on_each "${CPUS[*]} ${THOROUGH[*]}" brief /brief instructions 204000 5000
    on_each "${CPUS[*]}" brief /first instructions 204 5
    on_each "${CPUS[*]}" brief /brief cycles 408000 10000
    everywhere brief-by-read /brief instructions 204000 5000
    everywhere brief-by-read /first instructions 204 5
}

@test "a region's time leaves out the reading of the counters" {
    local case
    for case in brief brief-by-read; do
        everywhere $case /brief min_ns 277 73
        on_each 'skx zen4-old' $case /first time_ns 352 148
    done
    counted spr/metrics /brief min_ns 277 73
}

@test "the TSC is the clock from the first second after boot, and counts are exact without it" {
    counted skx/tsc-early /brief min_ns 277 73
    counted skx/hyperv_clocksource_tsc_page /brief min_ns 700 300
    counted skx/hyperv_clocksource_tsc_page /brief instructions 204000 5000
}

@test "counters are read in user space, on hybrid CPUs too, where that is allowed" {
    # For a thousand pairs.
    on_each "${CPUS[*]} ${THOROUGH[*]}" brief / overhead_ns 0 800000
    everywhere brief-by-read / overhead_ns 12000000 10000000
    on_hybrids no-rseq '/on 1' instructions 100000 500
}

@test "nested pairs add next to nothing to the region around them" {
    everywhere nested /outer instructions 10000000 70000
    everywhere nested '/long names' instructions 10000000 70000
    everywhere nested /shuffled instructions 10000000 250000 # the choosing is in it too
}

@test "a marker that follows a context switch is as exact as any" {
    everywhere sleeps /sleeps instructions 102500 2000 # with libc's syscall()
    everywhere sleeps-by-read /sleeps instructions 102500 2000
    everywhere sleeps /sleeps instructions.coverage 1 0
}

@test "each thread and each forked process counts its own instructions" {
    local thread
    for thread in 1 2 3 4; do
        everywhere threads /share instructions $((thread * 10000000)) 2000 $thread
    done
    everywhere forks /before instructions 1000000 5
    everywhere forks /child instructions 2000000 5
    everywhere forks /after instructions 3000000 5
}

@test "a function region is counted like a marked one" {
    everywhere calls /caller/known_function instructions 1000000 5000
    everywhere calls /caller instructions 1000000 8000
}

@test "counts survive SIGKILL, also an unprivileged user's" {
    local case
    for case in killed killed-by-read user; do
        everywhere $case /closed instructions 1000000 5
        everywhere $case /open instructions 2000000 1000
    done
}

@test "counts survive an exec, and the new program's start afresh" {
    everywhere execs /closed instructions 1000000 5
    everywhere execs /open instructions 2000000 5000
    everywhere execs /million instructions 1000000 5
    everywhere execs /million instructions.coverage 1 0
}

@test "counting goes on after an exec that fails" {
    everywhere fails-to-exec /open instructions 5000000 5000
    everywhere fails-to-exec /later instructions 1000 5
}

@test "counting starts anew once the program has closed our descriptors" {
    everywhere closes /after instructions 1000 5
}

@test "multiplexed events are each within 1%, and a parent holds its children" {
    local machine case event percent
    for machine in "${THOROUGH[@]}"; do
        [[ $machine == adl* ]] && percent=10 || percent=1
        for case in nine nine-by-read; do
            for event in 1 5 9; do
                counted "$machine/$case" /parent/child r${event}e0 $((40000000 * (event + 1))) $((400000 * percent * (event + 1)))
                assert_equal "$(RESULTS=$machine/$case query "SELECT count(*) FROM rows AS parent
                    WHERE r${event}e0 < coalesce(\"r${event}e0.self\", 0) + (SELECT total(r${event}e0) FROM rows
                    WHERE depth = parent.depth + 1 AND path LIKE parent.path || '%')")" 0
            done
            assert_between "$(RESULTS=$machine/$case cell /parent r1e0.coverage)" 0.2 0.7
        done
    done
}

@test "a hardware event is sampled beside the counters, and leaves their counts as they were" {
    assert_equal "$(RESULTS=icx/sampled ini event)" cycles
    counted icx/sampled /brief instructions 204000 5000
    # Eight events would fill the counters, but for the one that is sampled.
    local event
    for event in 2 9; do
        counted icx/beside-samples /parent/child r${event}e0 $((40000000 * (event + 1))) $((1200000 * (event + 1)))
    done
    assert_between "$(hot "SELECT sum(period) FROM hot WHERE path = '/parent/child' AND kind != 'regionstat'" \
        icx/beside-samples)" 76000000 84000000
}

@test "samples that the kernel throttles are reported, and with the rest they make up the rate" {
    local run
    for run in icx/throttled-{cycles,cpu-clock}; do
        # A tenth of a second has 400, of which the limit lets about a quarter through.
        assert_between "$(hot "SELECT samples FROM hot WHERE function = '(throttled)'" "$run")" 240 380
        assert_between "$(hot "SELECT sum(samples) FROM hot WHERE path IN ('/work', '')" "$run")" 340 500
        assert_contains "$("$REGIONSTAT" report --hot "$run" | tr -s ' \n' ' ')" 'the kernel throttled sampling'
    done
    assert_equal "$(hot "SELECT count(*) FROM hot WHERE kind = 'throttled'" icx/beside-samples)" 0
}

@test "a multiplexed event is estimated in each interval, and those add up to its total" {
    local machine
    for machine in skx zen4-old; do
        mkdir "$machine/merged"
        "$REGIONSTAT" report --series --format csv "$machine/series" >"$machine/merged/series.csv"
        "$REGIONSTAT" report --format csv "$machine/series" >"$machine/merged/whole.csv"
        assert_equal "$(RESULTS=$machine/merged query "SELECT sum(iif(end_ns, r9e0, -r9e0)), count(end_ns) > 0,
            total(end_ns AND \"task-clock\" > 15e6 AND abs(0.1 * r9e0 / \"task-clock\" - 1) > 0.25)
            FROM rows WHERE path = '/parent/child'")" '0|1|0.0'
    done
}

@test "--exact scales nothing, with function regions, forks and one file for the host" {
    local event
    for event in 1 9; do
        everywhere exact /caller/known_function r${event}e0 $((1000000 * (event + 1))) $((5000 * (event + 1)))
        everywhere exact /child r${event}e0 $((2000000 * (event + 1))) $((5 * (event + 1)))
        everywhere exact /child r${event}e0.coverage 1 0
    done
}

@test "the watchdog's counter is left to it, and used once it is off" {
    assert_contains "$(<zen4-old/watchdog-on.log)" "5 general"
    assert_contains "$(<zen4-old/watchdog-off.log)" "6 general"
    refute_contains "$(cat ./*/watchdog-*.log)" WRONG
    on_each 'skx zen4-old' unwatched /brief r4e0 1020000 25000
    on_each 'skx zen4-old' unwatched /brief cycles.coverage 1 0
}

@test "events count beside a system-wide counter, and beside as many as the CPU has" {
    everywhere beside /parent/child r1e0 80000000 800000
    everywhere beside /parent/child r6e0 280000000 2800000
    on_each 'skx zen4-old' outranked /parent/child r2e0 120000000 300
}

@test "an event of one kind of core counts what ran there, unscaled" {
    local case region
    for case in kinds p-only no-rseq exact-kinds; do
        on_hybrids $case '/on 0' cpu_core/instructions/ 100000 500
        on_hybrids $case '/on 1' cpu_core/instructions/ 0 0
        for region in '/from 0 to 1' '/from 1 to 0'; do
            on_hybrids $case "$region" cpu_core/instructions/ 10000000 1000
            on_hybrids $case "$region" cpu_core/instructions/.coverage 1 0
        done
    done
    # A sum of one event for each kind: 4 slots a cycle on P-cores, and 5 on E-cores.
    on_hybrids exact-kinds '/from 0 to 1' pipeline_slots 180000000 10000
    on_hybrids kinds '/on 0' cpu_atom/instructions/ 0 0
    on_hybrids kinds '/on 1' cpu_atom/instructions/ 100000 500
    on_hybrids kinds '/from 1 to 0' instructions 20000000 1000
    on_hybrids kinds '/from 1 to 0' instructions.coverage 1 0
}

@test "multiplexed on one kind of core, it is scaled to the time there" {
    on_hybrids crowded '/from 0 to 1' cpu_core/event=0xe0,umask=1/ 20000000 2000000
    on_hybrids crowded '/from 0 to 1' cpu_core/event=0xe0,umask=12/ 130000000 13000000
    on_hybrids crowded '/from 0 to 1' r1e0 40000000 4000000
    on_hybrids crowded '/on 1' cpu_core/event=0xe0,umask=12/ 0 0
}

@test "an event that E-cores lack is counted on P-cores, and is not made up elsewhere" {
    local machine
    on_hybrids kinds '/on 0' L1-dcache-load-misses 600000 3000 # 0xe124: six an instruction
    for machine in "${HYBRID[@]}"; do
        assert_equal "$(RESULTS=$machine/kinds cell '/on 1' L1-dcache-load-misses)" ""
        assert_between "$(RESULTS=$machine/kinds cell '/from 0 to 1' L1-dcache-load-misses.coverage)" 0.4 0.6
        assert_contains "$(<"$machine/kinds.log")" "a kind of core that lacks it"
    done
}

@test "a thread may be moved to an E-core at any point of a marker" {
    on_hybrids hounded /hounded calls 40000 0
    # Some 250 moves, each of which may charge the region for part of a slow marker.
    on_hybrids hounded /hounded instructions 800000 400000
    on_hybrids hounded /hounded instructions.coverage 1 0
    # The same instructions, twice each, but only those that ran on a P-core.
    on_hybrids hounded /hounded cpu_core/event=0xe0,umask=1/ 1000000 950000
}

@test "the fixed top-down metrics, which need read(), count beside other events" {
    counted spr/metrics /brief slots 1632000 40000
    counted spr/metrics /brief topdown-retiring 816000 30000
    counted spr/metrics /brief r2e0 612000 15000
}
