#!/usr/bin/env bats
# What --interval records. The programs wait for intervals to pass, so no test rests on a time.
# shellcheck disable=SC2154

load helpers
load reports

setup() {
    enter_scratch
    export REGIONSTAT_INTERVAL=10ms REGIONSTAT_EVENTS=task-clock,page-faults
}

teardown() {
    touch first second
}

# recorded 'COLUMNS' 'CONDITION': from the lines of every series.
recorded() {
    local file imports=() skip=
    for file in regionstat.out/*/series/*.csv; do
        imports+=(".import --csv $skip $file lines")
        skip='--skip 1'
    done
    sqlite3 -init /dev/null :memory: "${imports[@]}" "SELECT $1 FROM lines WHERE $2" | paste -sd ' '
}

# has_intervals PATH COUNT: as a report has a checkpoint written.
has_intervals() {
    (($(summed 'count(*)' "path = '$1'" --series) >= $2))
}

# Each row of the results is the sum of its lines, in every column that adds up.
assert_series_add_up() {
    local sums='' column
    for column in calls time_ns time_ns.self overhead_ns task-clock task-clock.self page-faults \
        page-faults.self "$@"; do
        sums+=", total(\"$column\")"
    done
    local what="pid, process_index, program, thread_index, thread, path $sums" by='1 GROUP BY 1, 2, 3, 4, 5, 6'
    local lines
    lines=$(recorded "$what" "$by")
    [[ $lines ]]
    mkdir -p rows/regionstat.out/run/series
    cp regionstat.out/*/*.csv rows/regionstat.out/run/series
    assert_equal "$lines" "$(cd rows && recorded "$what" "$by")"
    assert_equal "$(recorded 'count(*)' "calls + 0 < 0 OR time_ns + 0 < 0 OR \"time_ns.self\" + 0 < 0 OR
        \"page-faults.self\" + 0 < 0 OR end_ns + 0 <= start_ns + 0")" 0
}

@test "interval: work falls in its own intervals, also in an open region, and a cut parts it exactly" {
    shimmed "$PROGRAMS/steps" +main +warm touch=300 -warm +a await_file=first -a \
        repeat=5 [ +step touch=40 -step ] touch=70 +b await_file=second -b -main 3>&- &
    wait_for has_intervals /main/a 3
    touch first
    wait_for has_intervals /main/b 3
    touch second
    wait $!
    local cut
    cut=$(recorded start_ns "path = '/main/a' LIMIT 1 OFFSET 1")ns
    local counted="region IN ('warm', 'step')"
    assert_equal "$(summed 'path, calls, "page-faults"' "$counted" --to "$cut")" '/main/warm|1|300'
    assert_equal "$(summed 'path, calls, "page-faults"' "$counted" --from "$cut")" '/main/step|5|200'
    # Waiting may fault in some of libc.
    assert_between "$(summed '"page-faults"' "path = '/main' AND calls = 1" --to "$cut")" 300 330
    assert_between "$(summed '"page-faults"' "path = '/main' AND calls = 0" --from "$cut")" 270 300
    assert_equal "$(recorded 'count(*)' "path = '/main/warm' AND start_ns + 0 >= ${cut%ns}")" 0
    assert_series_add_up
}

# Threads come and go, some of them folded, in three programs of two processes.
busy_steps() {
    shimmed "$PROGRAMS/steps" +all repeat=6 [ threads=3 [ name=pool +work +touch touch=20 -touch wait_ms=15 -work ] ] \
        fork [ +child touch=9 wait_ms=30 -child ] exec_rest="$PROGRAMS/steps" +again wait_ms=30 "$@"
}

@test "interval: the series add up, through threads that are folded, a fork and an exec" {
    REGIONSTAT_THREADS=2 busy_steps -again
    assert_equal "$(find regionstat.out/*/series -type f | wc -l)" 3
    assert_series_add_up
    assert_equal "$(summed 'threads, calls, "page-faults"' "path = '/work/touch'" --from 0)" '18|18|360'
    assert_equal "$(summed 'sum(calls), sum("page-faults")' "path = '/work/touch'" --series)" '18|360'
}

@test "interval: a host's processes share one series, which a kill leaves whole" {
    REGIONSTAT_LAYOUT=host run -137 busy_steps +last touch=11 -last raise=9
    settle
    assert_equal "$(find regionstat.out -type f | wc -l)" 3
    assert_series_add_up
    assert_equal "$(summed '"page-faults"' "path = '/again/last'" --from 0)" 11
}

# has_passed COLUMN VALUE: an interval with that value has ended.
has_passed() {
    (($(summed 'count(*)' "start_ns + 0 > (SELECT min(start_ns + 0) FROM rows WHERE \"$1\" = '$2')" --series) > 0))
}

@test "interval: a value that the program names late has its series too" {
    shimmed "$PROGRAMS/steps" +a add=late:0.25 await_file=first -a +b add=early:3 add=late:-2 \
        await_file=second add=early:4 -b 3>&- &
    wait_for has_passed value.late 0.25
    touch first
    wait_for has_passed value.early 3
    wait_for has_passed value.late -2
    touch second
    wait $!
    local values
    values=$(recorded '"value.early", "value.late"' "path = '/' AND \"value.early\" || \"value.late\" != '00'")
    assert_equal "${values%% *} ${values##* }" '0|0.25 4|0'
    assert_series_add_up value.early value.late value.late.self
}

@test "interval: repeats are averaged, each on its own clock" {
    "$REGIONSTAT" run -q --repeat 2 --interval 1h -- "$PROGRAMS/steps" +a touch=50 -a </dev/null
    assert_equal "$(summed 'start_ns, calls, "page-faults"' "path = '/a'" --series)" '0|1|50'
}

@test "interval: after the recorder's death the rows are whole, and the old series is not taken for theirs" {
    shimmed "$PROGRAMS/steps" +a await_file=first -a +b touch=5 -b 3>&- &
    wait_for has_intervals /a 2
    kill -KILL "$(recorders)"
    settle
    touch first
    wait $!
    assert_equal "$(summed '"page-faults"' "path = '/b'")" 5
    regionstat report --from 0
    assert_contains "$status $text" '1 regionstat: regionstat.out: it has no intervals'
}

@test "interval: a series that cannot be written leaves the rows, and the report says why" {
    mkdir -p regionstat.out/blocked
    touch regionstat.out/blocked/series
    REGIONSTAT_RUN=blocked shimmed "$PROGRAMS/steps" +a touch=5 -a
    assert_equal "$(summed '"page-faults"' "path = '/a'")" 5
    regionstat report --series
    assert_equal "$status" 1
    assert_contains "$text" 'its intervals could not be written to the folder series/: Not a directory'
}

@test "interval: a time past the limits, --exact and recorder = no are refused" {
    local time
    for time in 9ms 25h 100 0 -1s 1,5s 1e3ms ms 1sx; do
        regionstat run --interval "$time" -- touch ran
        assert_equal "$status $text" "125 regionstat: --interval: interval takes a time from 10ms to 24h, such as 100ms or 5s, not '$time' "
    done
    regionstat run --exact -- touch ran
    assert_contains "$status $text" '125 regionstat: --exact joins runs'
    REGIONSTAT_RECORDER=no regionstat run -- touch ran
    assert_contains "$status $text" '125 regionstat: REGIONSTAT_INTERVAL: intervals are kept by the recorder'
    [[ ! -e ran ]]
    for time in '0.5 S' 2min none; do
        "$REGIONSTAT" run -q --name "$time" --interval "$time" -- true
    done
    assert_equal "$(ini interval_ns | paste -sd ' ')" '500000000 120000000000'
}
