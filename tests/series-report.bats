#!/usr/bin/env bats
# report --series, --from, --to and --format trace, on series with known values.
# shellcheck disable=SC2154

load helpers
load reports
load series

@test "series: the table draws each region, and names the one that gets slower and where" {
    slowing_run
    LC_ALL=C.UTF-8 regionstat report --series --width 90 out
    assert_contains "$text" 'step ▃▃▃▃▃▃▃▃▅▅▅▅▅▅▅▅████████ 6.00 ms 2.00 ms 6.00 ms +200%'
    assert_contains "$text" 'output ████████████████████████ 500 us 500 us 500 us (+0%)'
    assert_contains "$text" 'init █ 300 ms'
    assert_contains "$text" '- /step gets slower: 2.00 ms a call in the first third, and 6.00 ms in the last (+200%). Most of that is in /step/solve.'
    refute_contains "$text" 'off the CPU'
    LC_ALL=C regionstat report --series --width 90 out
    assert_contains "$text" 'step 333333335555555588888888 6.00 ms'
    regionstat report --series --value bytes --region step out
    assert_contains "$text" '10.0 M 10.0 M 10.0 M (+0%)'
    refute_contains "$text" 'time per'
    regionstat report --series --value gbs --region step out
    assert_equal "$(grep -o '5.000 5.000 1.667' <<<"$text")" '5.000 5.000 1.667'
    series_result a/2 <<<'0 / 0 100 1 100 100 0'
    sed -i 's/\bapp\b/sh/' out/a/2.* out/a/series/2.csv
    regionstat report --series out
    assert_contains "$text" 'Not drawn: 1 program with no regions'
}

@test "series: a slow start, a stall, noise and calls longer than an interval are no trend" {
    series_result a/1 < <(
        course 0 / 48 'i == 0' 100
        course 0 /warms 48 10 'i < 3 ? 60 : 10'
        course 0 /stalls 48 10 'i == 40 ? 90 : 10'
        course 0 /noisy 48 10 '10 + (i * 7) % 11'
        course 0 /long 48 'i % 3 == 0' 100
    )
    regionstat report --series out
    assert_contains "$text" 'No region gets steadily slower or faster'
    assert_contains "$text" '300 ms 300 ms 300 ms (+0%)'
    regionstat report --series --to 500ms out
    assert_contains "$text" 'No region is entered in enough intervals'
}

@test "series: a region that waits longer is told from one that works longer or gets faster" {
    series_result a/1 < <(
        course 0 / 24 'i == 0' 100
        course 0 /waits 24 10 '10 + i' 5
        course 0 /learns 24 10 '40 - i'
    )
    regionstat report --series out
    assert_contains "$text" '/waits gets slower: 1.35 ms a call in the first third, and 2.95 ms in the last (+119%). Most of the change is time off the CPU'
    assert_contains "$text" '/learns gets faster: 3.65 ms a call in the first third, and 2.05 ms in the last (-44%).'
    assert_equal "$(grep -c 'Most of the change' <<<"${text//. /$'\n'}")" 1
}

@test "series: a window has no sum of a count that one of its intervals lacks, and says why" {
    series_result a/1 < <(course 0 / 4 'i == 0' 100 100 1000)
    sed -i '3s/,1000,1000,$/,,,unshared/' out/a/series/1.csv
    bytes_from() {
        "$REGIONSTAT" report --format csv --from "$1" out >cut.csv
        sqlite3 -init /dev/null :memory: '.import --csv cut.csv cut' 'SELECT bytes, notes FROM cut'
    }
    assert_equal "$(bytes_from 100ms) $(bytes_from 200ms)" '|unshared 2000|'
}

@test "series: the CSV and JSON have each interval and path, with elapsed time and metrics" {
    series_result a/1 < <(
        course 0 / 3 'i == 0' 100
        course 0 /copy 3 2 40 40 '8e7 * (i + 1)'
        course 1 / 3 'i == 0' 100
        course 1 /copy 2 1 80 80 8e7
    )
    assert_equal "$(summed 'start_ns / 1e6, end_ns / 1e6, threads, calls, time_ns / 1e6, elapsed_ns / 1e6, gbs' \
        "path = '/copy'" --series out)" \
        '0.0|100.0|2|3|120.0|80.0|2 100.0|200.0|2|3|120.0|80.0|3 200.0|300.0|1|2|40.0|40.0|6'
    assert_equal "$(summed 'thread_index, sum(calls)' "path = '/copy' GROUP BY 1" --series --by thread out)" '0|6 1|2'
    need_command jq
    assert_equal "$("$REGIONSTAT" report --series --format json out | jq -c '.groups[0].regions[1] |
        [.values.calls.total, (.series | .end_ns[2], .values.calls.total, .values.gbs.total)]')" \
        '[8,300000000,[3,3,2],[2,3,6]]'
}

@test "series: ranks that merged other intervals, or began later, share the longer ones" {
    series_result a/1 0 < <(course 0 / 14 'i == 0' 100 100 1)
    series_result a/2 1 <<<'0 / 0 400 1 400 400 10
0 / 400 501 0 101 101 100'
    series_result a/3 2 01 <<<'0 / 0 200 1 200 200 1000'
    assert_equal "$(summed 'start_ns / 1000000, bytes' 'bytes + 0 > 1' --series out)" '0|14 400|101 1000|1002'
    assert_equal "$(summed bytes 1 --from 1s --rank 2 out)" 1000
    assert_equal "$(summed 'elapsed_ns / 1e6, bytes' 1 --from 1.1s --to 1.3s out)" '200.0|1002'
}

@test "series: a rate does not fall where one repeat has ended" {
    series_result r.1/1 < <(course 0 / 10 'i == 0' 100; course 0 /step 10 10 90)
    series_result r.2/1 < <(course 0 / 30 'i == 0' 100; course 0 /step 30 10 90)
    sed -i 's/^state/repeat_of = r\nstate/' out/r.?/1.ini
    regionstat report --series --value time out/r.?
    assert_contains "$text" '900 ms 900 ms 900 ms (+0%)'
    need_command jq
    assert_equal "$("$REGIONSTAT" report --series --format json out/r.? |
        jq -c '.groups[0].regions[1].series.running[9:11]')" '[1,0.5]'
}

@test "series: --from and --to cut every view, and leave out what cannot be cut" {
    slowing_run
    assert_equal "$(summed 'path, calls, time_ns / 1e6, min_ns' 'depth + 0 < 2' --from 0.8s --to 1600ms out)" \
        '/|0|800.0| /step|80|320.0|'
    assert_equal "$(summed 'calls, time_ns / 1e6' "region = 'solve'" --flat --from=1.6s out)" '80|400.0'
    regionstat report --to 100ms --format folded out
    assert_contains "$text" 'init 30000000'
    regionstat report --from 1.62s out
    assert_contains "$text" 'regionstat: run a, from 1.60 s to 2.40 s'
    assert_contains "$text" 'Absent, as they are not kept by interval: the shortest and the longest call'
    refute_contains "$text" 'init'
    refute_contains "$text" 'can be cut only'
    regionstat report --from 40ms --to 130ms --format csv out
    assert_contains "$text" 'A run can be cut only where an interval ends, so this is from 0 ns to 100 ms.'
}

@test "series: folded threads take no longer than the part that is shown" {
    series_result a/1 < <(course 0 / 8 'i == 0' 100; course 9 / 8 20 400; course 9 /task 8 20 400)
    sed -i -E '/,9,10,worker,1,0,/ s/,9,10,worker,1,0,(.*)/,,,worker,20,,\1folded/' out/a/series/1.csv
    assert_equal "$(summed 'threads, elapsed_ns / 1e6' "path = '/task'" --from 500ms out)" '60|300.0'
}

@test "series: diff gates on what is left after the warm-up" {
    slowing_run old
    series_result new/1 < <(course 0 / 24 'i == 0' 100; course 0 /step 24 10 'i < 16 ? 90 : 60')
    regionstat diff --fail-above elapsed@/step=5 out/old out/new
    assert_equal "$status" 1
    regionstat diff --from 1.6s --fail-above elapsed@/step=5 out/old out/new
    assert_equal "$status" 0
    assert_contains "$text" 'step 480 ms 480 ms 0%'
}

@test "series: --scaling warns that a window holds different work in each run" {
    series_result one/1 0 < <(course 0 / 10 'i == 0' 100)
    for rank in 0 1; do series_result two/1$rank $rank < <(course 0 / 5 'i == 0' 100); done
    regionstat report --scaling ranks out
    refute_contains "$text" 'are cut'
    regionstat report --scaling ranks --to 300ms out
    assert_contains "$text" 'The runs are cut at the same time, not after the same work'
}

@test "series: a CSV that was saved with a window says so, and passes no gate" {
    slowing_run
    "$REGIONSTAT" report --from 1.6s --format csv out/a >late.csv
    regionstat diff --fail-above bytes=5 out/a late.csv
    assert_contains "$text" 'in the new results, the CSV holds only the time from 1.60 s to 2.40 s'
    assert_equal "$status" 2
    regionstat report late.csv
    assert_contains "$text" ', from 1.60 s to 2.40 s region'
}

@test "series: a gate is undecided where the window, and not the program, would decide it" {
    series_result old/1 < <(course 0 / 20 'i == 0' 100; course 0 /step 20 10 90 90 9e7)
    series_result slow/1 < <(course 0 / 40 'i == 0' 100; course 0 /step 40 5 90 90 4.5e7)
    printf '[metric.1]\nname = bits\nformula = 8 * bytes\n' | tee -a out/{old,slow}/1.ini
    regionstat diff --to 1.5s --fail-above elapsed@/step=5 out/old out/slow
    assert_equal "$status" 2
    assert_contains "$text" 'different work, 150 calls and 75: the sum changes by 0%, and each call by +100.00%'
    local case
    for case in '2 --to 1.5s --fail-above elapsed=5' '1 --to 1min --fail-above elapsed=5' \
        '1 --to 1.5s --fail-below gbs@/step=5' '1 --to 1.5s --fail-below calls@/step=5' \
        '1 --from 1s --fail-above elapsed@/step=5' '2 --from 1s --fail-above bytes@/step=5' \
        '2 --from 1s --fail-above bits@/step=5'; do
        # shellcheck disable=SC2086
        regionstat diff ${case#* } out/old out/slow
        assert_equal "$status ${case#* }" "$case"
    done
    # It lasts a quarter longer, but it can be cut only at 1.5 s.
    series_result coarse/1 <<<$'0 / 0 1500 1 1500 1500 0\n0 / 1500 2500 0 1000 1000 0'
    regionstat diff --from 1s --fail-above elapsed=5 out/old out/coarse
    assert_contains "$status $text" 'intervals end at different times'
    sed -i 's/^state/repeat_of = both\nstate/' out/{old,slow}/1.ini
    mkdir both
    cp -r out/{old,slow} both
    regionstat diff --from 3s --fail-above elapsed=5 both out/slow
    assert_contains "$text" 'in the old results, a repeat has nothing in the window'
    for format in table csv; do
        regionstat diff --from 3s --format $format both out/slow
        assert_contains "$text" '(old) app has no rows in the window in 1 of the 2 repeats'
    done
    regionstat diff --from 1s both out/slow
    refute_contains "$text" 'has no rows'
    regionstat report --from 3s both/old both/slow
    assert_contains "$text" 'Nothing is in the window in 1 of the 2 repeats, which the means take as 0.'
}

@test "series: a trace nests each interval's regions in their thread, and has counters" {
    need_command jq
    slowing_run
    "$REGIONSTAT" report --format trace out >trace.json
    assert_equal "$(jq -c '[.traceEvents[] | select(.ph == "X" and .ts >= 1e5 and .ts < 2e5) | [.name, .ts, .dur]]' trace.json)" \
        '[["(thread)",100000,100000],["step",100000,20000],["solve",100000,10000],["output",110000,5000]]'
    assert_equal "$(jq '[.traceEvents[] | select(.args.path == "/step").args.calls] | add' trace.json)" 240
    assert_equal "$(jq -c '[.traceEvents[] | select(.name == "thread 0 (worker): /step time_ns").args["per call"]] |
        [.[0], .[23], .[24]]' trace.json)" '[2000000,6000000,0]'
    assert_equal "$(jq -c '[.traceEvents[] | select(.ph == "M").args.name]' trace.json)" \
        '["app, pid 1 on elsewhere","thread 0 (worker)"]'
}

@test "series: one that an earlier build wrote still opens" {
    assert_equal "$(summed 'calls, "page-faults"' "path = '/step'" --series "$ROOT/tests/fixtures/format-2/intervals")" \
        '2|23 1|10 0|0'
}

@test "series: a run without intervals, and a time that is none, are refused" {
    local option
    one a/1 5
    for option in --series '--from 1s' '--to 1s' '--format trace' '--series --format html'; do
        # shellcheck disable=SC2086
        regionstat report $option out
        assert_equal "$status" 1
        assert_contains "$text" 'out: it has no intervals, which'
        assert_contains "$text" 'regionstat run --interval 100ms'
    done
    slowing_run b
    regionstat diff --from 1s out/a out/b
    assert_equal "$status" 2
    regionstat report --from 1s out/a out/b
    assert_equal "$status" 1
    assert_contains "$text" 'out/a/1.csv is left out: it has no intervals'
    regionstat report --from 1min out/b
    assert_equal "$status ${text##*; }" '1 the run lasted 2.40 s '
    for option in '--from 2' '--from -1s' '--to 1e3s' '--to 0' '--from 2s --to 1s' '--to 1s --from 1s' \
        '--from 99999999d' '--series --format pprof' '--series --scaling ranks' '--format trace --flat'; do
        # shellcheck disable=SC2086
        regionstat report $option out/b
        assert_equal "$option $status" "$option 2"
    done
}

@test "series: one that is cut short or damaged is left out, and none is summed with its rows" {
    slowing_run
    assert_equal "$(summed calls "path = '/step'" out/a/*)" 240
    regionstat report out/a/series/1.csv
    assert_contains "$text" 'it is a series; name the run'
    sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' out/a/series/1.csv
    assert_equal "$(summed calls "path = '/step'" --from 0 out)" 240
    sed -i '$d' out/a/series/1.csv
    regionstat report --series out
    assert_equal "$status" 1
    assert_contains "$text" 'it has 96 of the 97 rows'
    sed -i '3s/^[0-9]*,/,/' out/a/series/1.csv
    regionstat report --from 0 out
    assert_contains "$text" 'row 2 has no start_ns before its end_ns'
    rm -r out/a/series
    regionstat report --from 0 out
    assert_contains "$text" 'series/1.csv: No such file'
    regionstat report --format html out
    assert_contains "$text" 'Over time, out/a/1.csv is left out: in its series'
    assert_equal "$(summed calls "path = '/step'" out)" 240
}

@test "series: no number in a line or in the .ini can crash a report" {
    local round format numbers=('' 0 -1 0.5 7 1e17 9e18 1e300 x)
    slowing_run whole
    RANDOM=1
    for ((round = 0; round < 16; round++)); do
        rm -rf out/a && cp -r out/whole out/a
        awk -F , -v OFS=, -v seed=$round -v numbers="${numbers[*]:1}" 'BEGIN { srand(seed); n = split(numbers, odd, " ") }
            NR > 1 && rand() < 0.1 { $(seed % 4 ? 12 + int(rand() * 12) : 1 + int(rand() * 2)) = odd[int(rand() * n)] } 1' \
            out/whole/series/1.csv >out/a/series/1.csv
        ((round % 3)) || sed -i "s/^interval_ns = .*/interval_ns = ${numbers[RANDOM % 9]}/" out/a/1.ini
        for format in table html trace; do
            timeout 60 "$REGIONSTAT" report --series --format $format out/a &>log || assert_equal $? 1
        done
    done
}
