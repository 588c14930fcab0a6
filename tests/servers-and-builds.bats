#!/usr/bin/env bats
# Many threads and many processes leave few rows and few files.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own
# shellcheck disable=SC2016 # scripts for other shells stand in single quotes

load helpers

teardown() {
    if [[ ${background:-} ]]; then kill -KILL "$background" 2>/dev/null || true; fi
}

files() {
    find regionstat.out -type f -printf '%f\n' | sort | xargs
}

PAIR="$(uname -n).csv $(uname -n).ini"

@test "ended threads past the limit are summed by name, and nothing is lost" {
    REGIONSTAT_THREADS=10 shimmed "$PROGRAMS/steps" \
        repeat=25 [ threads=4 [ name=a +work touch=10 +inner -inner -work ] ] \
        repeat=30 [ threads=1 [ name=b +other -other ] ]
    assert_equal "$(query "SELECT thread, threads, calls, thread_index, tid FROM rows
        WHERE notes = 'folded' AND depth = 1 ORDER BY 1" | xargs)" 'a|90|90|| b|30|30||'
    assert_equal "$(query "SELECT count(*), sum(threads), sum(calls) FROM rows WHERE path = '/work/inner'")" \
        '11|100|100'
    assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE path = '/work'")" 1000 1030
    assert_equal "$(query 'SELECT count(*) FROM rows WHERE min_ns > max_ns OR max_ns > time_ns')" 0
    run -0 "$REGIONSTAT" report
    assert_contains "$(tr -s ' ' <<<"${output#*time per thread}")" ' work 100 '
}

@test "threads that are numbered in their names fold too, and survive SIGKILL" {
    REGIONSTAT_THREADS=0 run -137 shimmed "$PROGRAMS/steps" repeat=300 [ threads=1 [ name_each +a -a ] ] raise=9
    settle
    assert_equal "$(query "SELECT count(*), sum(calls), max(threads) FROM rows WHERE path = '/a'")" '101|300|200'
    assert_equal "$(query "SELECT thread FROM rows WHERE path = '/a' AND threads > 1")" '(other names)'
}

@test "threads that run one after another add up in the elapsed time, and those side by side do not" {
    shimmed "$PROGRAMS/steps" repeat=4 [ threads=2 [ +nap wait_ms=50 -nap ] ]
    assert_between "$(query "SELECT count(*) FROM rows AS one, rows AS other
        WHERE one.path = '/' AND other.path = '/' AND one.thread_index > 0
        AND other.thread_start_ns > one.thread_start_ns + one.time_ns")" 24 28
    mkdir merged
    "$REGIONSTAT" report --format csv >merged/report.csv
    local elapsed summed
    IFS='|' read -r elapsed summed < <(RESULTS=merged query "SELECT elapsed_ns, time_ns FROM rows WHERE path = '/nap'")
    assert_between "$elapsed" 2e8 $((summed * 9 / 10))
}

@test "memory is flat in the program and in the recorder" {
    local peak='system=awk "/VmHWM/ { print \$2 }" /proc/$PPID/status /proc/$(cat recorder)/status >>peaks'
    local batch=(repeat=1000 '[' threads=4 '[' +request -request ']' ']')
    REGIONSTAT_THREADS=100 LD_PRELOAD=$SHIM "$PROGRAMS/steps" write=ready await_file=recorder \
        "${batch[@]}" "$peak" "${batch[@]}" "${batch[@]}" "$peak" >out 3>&- &
    background=$!
    wait_for grep -rq checkpoint regionstat.out
    recorders >found && mv found recorder
    wait "$background"
    local peaks
    mapfile -t peaks <peaks
    assert_between $((peaks[2] - peaks[0])) -300 300
    assert_between $((peaks[3] - peaks[1])) -1500 1500
    assert_equal "$(query "SELECT sum(calls) FROM rows WHERE path = '/request'")" 12000
}

@test "layout = host gives a process tree one pair of files, whole when its parent has waited" {
    export REGIONSTAT_LAYOUT=host
    run -0 shimmed "$PROGRAMS/steps" +all repeat=50 [ fork [ +child touch=10 -child ] ] \
        'system=grep -c /all/child regionstat.out/*/*.csv' exec=./absent "exec=$PROGRAMS/steps"
    assert_equal "$output $(files)" "50 $PAIR"
    assert_equal "$(query "SELECT count(DISTINCT process_index), count(DISTINCT pid) FROM rows
        WHERE program = 'steps'")" '52|51'
    assert_equal "$(ini state | sort -u) $(ini ended | grep -c 'exit 0')" "final $(ini ended | grep -vc exec)"
    assert_equal "$(($(ini rows | paste -sd+)))" "$(query 'SELECT count(*) FROM rows')"
    assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE path = '/all/child'")" 500 600
}

@test "in a host's files, a process's final rows replace its checkpoint" {
    REGIONSTAT_LAYOUT=host LD_PRELOAD=$SHIM "$PROGRAMS/steps" +parent \
        spawn [ +first await_file=one touch=100 ] spawn [ +second await_file=two raise=9 ] \
        fork [ +brief ] write=ready wait_children >out 3>&- &
    background=$!
    wait_for grep -q ready out
    wait_for eval '"$REGIONSTAT" report >report && grep -q first report && grep -q second report'
    assert_equal "$(ini state | sort | xargs)" 'checkpoint checkpoint checkpoint final'
    touch one two
    wait "$background"
    settle
    assert_equal "$(files) $(ini state | xargs)" "$PAIR final final final final"
    assert_equal "$(query "SELECT count(*), count(DISTINCT path), sum(notes LIKE '%checkpoint%') FROM rows
        WHERE depth = 2")" '3|3|0'
    assert_between "$(cell /parent/first page-faults)" 100 130
}

@test "a failed exec leaves one result in a host's files" {
    touch not-executable
    REGIONSTAT_LAYOUT=host shimmed "$PROGRAMS/steps" +a exec=./not-executable touch=100 -a
    assert_equal "$(ini ended) $(query 'SELECT count(*) FROM rows')" 'exit 0 2'
}

@test "commands that follow one another in a run share the pair, unless their events differ" {
    export REGIONSTAT_LAYOUT=host REGIONSTAT_RUN=job
    for _ in 1 2 3; do
        shimmed "$PROGRAMS/steps" +a -a
        settle
    done
    assert_equal "$(files)" "$PAIR"
    assert_equal "$(query "SELECT group_concat(process_index) FROM rows WHERE path = '/a'")" 0,1,2
    REGIONSTAT_EVENTS=page-faults shimmed "$PROGRAMS/steps" +a -a
    assert_equal "$(results)" 2
}

# Without REGIONSTAT_CHECKPOINT=no, the kill may cut a later one short and leave its hidden draft.
kill_recorder_after_checkpoint() {
    "$REGIONSTAT" report >/dev/null 2>&1
    kill -KILL "$(recorders)"
    wait_for no_recorder_runs
}

@test "if its recorder is killed, a process stands once in the files: in its own" {
    REGIONSTAT_CHECKPOINT=no REGIONSTAT_LAYOUT=host LD_PRELOAD=$SHIM "$PROGRAMS/steps" \
        repeat=777 [ +a -a ] write=ready await_file=stop >out 3>&- &
    background=$!
    wait_for grep -q ready out
    kill_recorder_after_checkpoint
    touch stop
    wait "$background"
    assert_equal "$(files)" "steps.$(uname -n).$background.csv steps.$(uname -n).$background.ini"
    assert_equal "$(query "SELECT sum(calls) FROM rows WHERE path = '/a'")" 777
    run -0 "$REGIONSTAT" report
    assert_contains "$output" ' 777 '
    refute_contains "$output" Killed
}

# With an ended child's 3,000 rows, it awaits the file `stop`.
outlive_recorder_of_large_files() {
    REGIONSTAT_CHECKPOINT=no REGIONSTAT_LAYOUT=host LD_PRELOAD=$SHIM "$PROGRAMS/steps" \
        fork [ repeat=3000 [ +r%d -r%d ] ] repeat=777 [ +a -a ] write=ready await_file=stop >out 3>&- &
    background=$!
    wait_for grep -q ready out
    kill_recorder_after_checkpoint
}

assert_counted_once() {
    run -0 "$REGIONSTAT" report
    assert_contains "$output" '2 processes'
    refute_contains "$output" Counted
    run -0 query_report "SELECT sum(calls * (path = '/a')), sum(path LIKE '/r%') FROM rows"
    assert_equal "${lines[-1]}" '777|3000'
}

@test "a process that has no room to rewrite the host's CSV is still counted once" {
    need_command prlimit
    outlive_recorder_of_large_files
    prlimit --pid "$background" --fsize=65536
    touch stop
    wait "$background"
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/a'") $(find regionstat.out -name '.*')" '2 '
    assert_counted_once
}

@test "so is one that is killed between taking out its rows and its section" {
    REGIONSTAT_INTERVAL=1h outlive_recorder_of_large_files
    local ini state
    ini=$(echo regionstat.out/*/"$(uname -n).ini")
    cp "$ini" before
    touch stop
    wait "$background"
    # A recorder may also die between writing a process's end and telling it so.
    for state in checkpoint final; do
        sed "s/^state = checkpoint/state = $state/" before >"$ini"
        assert_counted_once
        run -0 query_report "SELECT sum(path LIKE '/r%') FROM rows" --from 0
        assert_equal "${lines[-1]}" 3000
    done
}

@test "a recorder that inherited a filter against flock still writes the host's files" {
    "$PROGRAMS/forbid" flock env REGIONSTAT_LAYOUT=host "LD_PRELOAD=$SHIM" \
        "$PROGRAMS/steps" repeat=3 [ fork [ +a -a ] ]
    settle
    assert_equal "$(find regionstat.out -type f | wc -l)" 2
    assert_equal "$(query "SELECT sum(calls) FROM rows WHERE path = '/a'")" 3
}

@test "a process that inherited a filter against flock outlives its recorder too" {
    REGIONSTAT_LAYOUT=host LD_PRELOAD=$SHIM sh -c 'LD_PRELOAD= "$@"; echo "status $?"' sh "$PROGRAMS/forbid" flock \
        env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" +a -a write=ready await_file=stop >out 3>&- &
    background=$!
    wait_for grep -q ready out
    kill_recorder_after_checkpoint
    touch stop
    wait "$background"
    assert_equal "$(<out)" 'readystatus 0'
    run -0 query_report "SELECT calls FROM rows WHERE path = '/a'"
    assert_equal "${lines[-1]}" 1
}

@test "processes that leave a host's files all at once take only their own rows and series along" {
    local odd=$'+two\n0,0,0,0,1,1,1,1,"lines' end
    for end in exit=0 raise=15; do
        rm -rf regionstat.out stop out
        REGIONSTAT_CHECKPOINT=no REGIONSTAT_LAYOUT=host REGIONSTAT_INTERVAL=1h \
            REGIONSTAT_LABELS='process_index=1' LD_PRELOAD=$SHIM \
            "$PROGRAMS/steps" fork [ "$odd" ] spawn [ +killed write=. await_file=stop raise=9 ] \
            repeat=12 [ spawn [ +a -a "$odd" write=. await_file=stop $end ] ] wait_children >out 3>&- &
        background=$!
        wait_for grep -qF ............. out
        kill_recorder_after_checkpoint
        touch stop
        wait "$background"
        mv regionstat.out/*/series series
        assert_equal "$(query "SELECT sum(path = '/a'), sum(region LIKE 'two%'), sum(depth = 0 AND tid = pid),
            group_concat(iif(depth = 1 AND notes LIKE '%checkpoint%', path, NULL)) FROM rows")" '12|13|15|/killed'
        assert_equal "$(RESULTS=series query "SELECT count(DISTINCT pid), sum(depth = 1) FROM rows")" '2|2'
        assert_equal "$(grep -c '^\[process\.' regionstat.out/*/"$(uname -n).ini") $(find regionstat.out -name '.*')" '2 '
        mv series "$(echo regionstat.out/*)"
        run -0 query_report "SELECT calls FROM rows WHERE path = '/a'"
        assert_equal "${lines[-1]}" 12
    done
}

@test "a process that cannot reach its living recorder stands once in the files too" {
    unshare --net true 2>/dev/null || skip "cannot make a network namespace"
    REGIONSTAT_LAYOUT=host LD_PRELOAD=$SHIM "$PROGRAMS/steps" fork [ +child ] +a -a write=ready await_file=stop \
        own_network close_all >out 3>&- &
    background=$!
    wait_for grep -q ready out
    "$REGIONSTAT" report >/dev/null 2>&1
    touch stop
    wait "$background"
    settle
    assert_equal "$(query "SELECT sum(path = '/a'), sum(path = '/child') FROM rows") $(ini state | xargs)" '1|1 final final'
}

@test "patterns leave no hidden files, and one that a child matches is no mistake" {
    run -0 "$REGIONSTAT" run -q -f 'touch_pages,main,absent_1,absent_2' -- sh -c '"$0" touch=1; true' "$PROGRAMS/steps"
    assert_equal "$(grep -c absent_ <<<"$output") $(grep -c main <<<"$output")" '2 0'
    assert_equal "$(find regionstat.out -name '.*')" ''
}

@test "a layout or a number of threads that is none is refused" {
    run -125 "$REGIONSTAT" run --layout hots true
    assert_contains "$output" "did you mean 'host'?"
    run -125 "$REGIONSTAT" run --threads -3 true
    assert_contains "$output" 'threads takes a whole number or all'
    "$REGIONSTAT" run -q --layout Host --threads ALL true
    assert_equal "$(files)" "$PAIR"
}
