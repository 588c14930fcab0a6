# What the suites of the HTML report share. Each suite has one Chromium, so there are few of them.
# shellcheck shell=bash disable=SC2016,SC2034

load helpers
load reports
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

NAMES='#regions .name'
CHOSEN_ROW='#regions [aria-selected=true]'

# list TITLE: the selector of the rows of Callers, Callees or Call paths.
list() {
    echo "[data-list='$1'] tbody tr"
}

# frame_widths NAME...: in percent of the graph.
frame_widths() {
    in_page '[...arguments].map((name) =>
        Math.round(parseFloat(named("#flame div", name)?.style.width))).join(" ")' "$@"
}

focused() {
    in_page 'document.activeElement.id || document.activeElement.innerText.replace(/\s+/g, " ")'
}

# solver STEM [SCALE [SETTING...]]: `copy` is the heaviest function, and `fill` the heaviest path.
solver() {
    local k=${2:-1}
    result "$1" "${@:3}" <<<"0 / 1 $((1000 * k)) $((50 * k)) 100 1000
0 /solve 1 $((600 * k)) $((100 * k)) 20 600
0 /solve/copy 30 $((300 * k)) $((200 * k)) 10 100
0 /solve/copy/check 30 $((100 * k)) $((100 * k)) 1 10
0 /solve/pack 2 $((200 * k)) $((50 * k)) 9 100
0 /solve/pack/copy 10 $((150 * k)) $((150 * k)) 5 100
0 /fill 4 $((350 * k)) $((250 * k)) 80 300
0 /fill/copy 5 $((100 * k)) $((100 * k)) 15 100"
}

# 300 steps of 1 us, each of which spends 600 ns in `lock`.
many_paths() {
    awk 'BEGIN { print "0 / 1 400000 100000 0 1"
        for (i = 1; i <= 300; i++) {
            print "0 /step" i, 1, 1000, 400, 0, 1
            print "0 /step" i "/lock", 2, 600, 600, 0, 1
        } }' | (trap - DEBUG && result a/1)
}
