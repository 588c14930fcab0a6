#!/usr/bin/env bats
# The HTML report of a run with intervals, in Chromium.
# shellcheck disable=SC2016

load helpers
load reports
load series
load browser

setup_file() {
    start_browser
}

teardown_file() {
    stop_browser
}

teardown() {
    assert_clean_console
}

# tip N: of the chart's Nth interval.
tip() {
    in_page 'all("#time-chart rect").at(arguments[0]).dataset.tip.replace("\n", "; ")' "$1"
}

@test "page: a run with intervals has each region over time, and those that slow down first" {
    slowing_run
    "$REGIONSTAT" report --format html out >report.html
    resize 1400 900
    visit 'report.html#path=/step'
    shows '#time-list tbody tr' 'step 2.00 ms 6.00 ms +200%|solve 1.00 ms 5.00 ms +400%|output 500 µs 500 µs no trend'
    assert_contains "$(texts '#findings li')" '/step gets slower'
    assert_equal "$(tip 0) and $(tip -1)" '0 ns to 100 ms; time per call: 2.00 ms and 2.30 s to 2.40 s; time per call: 6.00 ms'
    click '#time-list .link' solve
    shows '#time-region' /step/solve
    click '#time-figure option' 'calls per second'
    assert_equal "$(tip 3)" '300 ms to 400 ms; calls per second: 100'
    assert_equal "$(address)" '#path=/step/solve&over=calls/second'
    visit 'report.html#path=/init'
    assert_equal "$(tip 0)" '0 ns to 100 ms; time per second: 300 ms'

    "$REGIONSTAT" report --format html --from 1.6s out >late.html
    visit 'late.html#path=/step'
    assert_equal "$(tip 0)" '1.60 s to 1.70 s; time per call: 6.00 ms'
    series_result r.1/1 < <(course 0 / 2 'i == 0' 100)
    series_result r.2/1 < <(course 0 / 4 'i == 0' 100)
    sed -i 's/^state/repeat_of = r\nstate/' out/r.?/1.ini
    "$REGIONSTAT" report --format html out/r.? >repeats.html
    visit repeats.html
    assert_equal "$(tip -1)" '300 ms to 400 ms; time per second: 1.00 s'
    one plain/1 5
    "$REGIONSTAT" report --format html out/plain >plain.html
    visit plain.html
    shows '#over-time' ''
}
