#!/usr/bin/env bats
# The page's chart of how long the chosen region's calls took, in Chromium.

load helpers
load browser

setup_file() {
    start_browser
}

teardown_file() {
    stop_browser
}

setup() {
    enter_scratch
    resize 1400 900
}

teardown() {
    assert_clean_console
}

bars() {
    in_page 'all("#distribution .calls").map((bar) => bar.dataset.tip.split(": ")[1]).join("|")'
}

@test "page: the chosen region has its percentiles and a bar for its calls of each length" {
    printf '%s\n' pid,program,region,path,calls,time_ns,time_ns.self,p50_ns,p90_ns,p99_ns,p999_ns,histogram_ns \
        1,app,,/,1,90000000,1000,,,,,90000000=1 \
        '1,app,get,/get,1000,9000000,8000000,,,,,1000=900 30000=98 2000000=2' \
        '1,app,copy,/get/copy,10,5000,5000,,,,,500=10' \
        '1,app,copy,/copy,30,150000,150000,,,,,5000=30' \
        '1,app,other,/other,30,150000,150000,,,,,' >rows.csv
    open_report rows.csv
    click '#regions .name' get
    shows '#distribution-figures div' 'p50 1.00 µs|p90 1.00 µs|p99 30.0 µs|p99.9 2.00 ms'
    assert_equal "$(bars)" '900 calls, 90.0%|98 calls, 9.8%|2 calls, 0.2%'
    shows '#distribution text' 'p50|p99|p99.9|1 µs|10 µs|100 µs|1 ms'
    # Each line goes through the bar that holds its percentile.
    assert_equal "$(in_page 'all("#distribution .percentile").map((line) => all("#distribution .calls")
        .map((bar) => bar.getBBox()).findIndex(({x, width}) =>
            x <= line.x1.baseVal.value && line.x1.baseVal.value <= x + width + 0.5)).join()')" 0,0,1,2
    hover '#distribution .calls'
    assert_contains "$(texts '#tip')" '900 calls'

    # A function has the calls of all its paths.
    click '#regions .name' copy
    assert_equal "$(bars)" '10 calls, 25.0%|30 calls, 75.0%'
    click '#regions .name' other
    shows '#distribution h3' ''
}

@test "page: a run has the chart only with --percentiles" {
    "$REGIONSTAT" run -q --percentiles "$PROGRAMS/steps" +once add=n:0.5 -once
    open_report
    click '#regions .name' once
    assert_equal "$(bars)" '1 call, 100.0%'
    assert_contains "$(texts '#chosen-counts tr')" 'value.n 0.500 0.500'
    "$REGIONSTAT" run -q "$PROGRAMS/steps" +once -once
    open_report
    click '#regions .name' once
    shows '#distribution h3' ''
}
