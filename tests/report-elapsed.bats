# Elapsed time, and the shares and rates that rest on it.
# shellcheck disable=SC2016,SC2154

load helpers
load reports

MS=1000000

# lives STEM [SETTING...] <ROWS, each: THREAD START LIFE CPU [WORK], in ms. WORK is the time in /work,
# which moves 1,000 bytes a nanosecond. A START of - is unknown.
lives() {
    result "$1" 'metric.0.name=rate' 'metric.0.formula=bytes / elapsed_ns' metric.0.ratio= \
        event.0.name=bytes event.0.source=software event.1.name=task-clock event.1.source=clock "${@:2}" </dev/null
    awk -v run="${1%/*}" -v pid="${1##*/}" -v ms=$MS -v rank="$(sed -n 's/^rank = //p' "out/$1.ini")" '
    BEGIN { print "run,rank,pid,program,thread_index,thread_start_ns,path,calls,time_ns," \
        "time_ns.self,task-clock,task-clock.self,bytes,bytes.self" }
    function row(path, time, self, cpu) {
        printf "%s,%s,%s,app,%d,%s,%s,1,%.0f,%.0f,%.0f,0,%.0f,0\n", run, rank, pid, $1,
            $2 == "-" ? "" : sprintf("%.0f", $2 * ms), path, time * ms, self * ms, cpu * ms, 1000 * ms * $5
    }
    { row("/", $3, $3 - $5, $4) }
    $5 { row("/work", $5, $5, $5) }' >"out/$1.csv"
}

elapsed() {
    summed "elapsed_ns / $MS, notes" "path = '/work'" "$@"
}

@test "real threads count once side by side, and add up one after another" {
    for case in '1 4' '4 1' '2 3'; do
        read -r waves threads <<<"$case"
        REGIONSTAT_RUN=$waves shimmed "$PROGRAMS/scheduled" "$waves" "$threads"
        life=$(summed elapsed_ns "path = '/'" "regionstat.out/$waves")
        assert_between "$(summed elapsed_ns "path = '/work'" "regionstat.out/$waves")" \
            $((waves * 100 * MS)) "$life"
    done
}

@test "folded threads take no longer than their process, whose own time is no estimate" {
    "$REGIONSTAT" run -q --threads 5 -- sh -c '"$0" 5 4; "$0" 2 2; true' "$PROGRAMS/scheduled"
    life=$(query "SELECT sum(time_ns) FROM rows WHERE program = 'scheduled' AND thread_index = 0")
    assert_equal "$(summed notes "path = '/'" --program scheduled)" folded
    assert_between "$(summed elapsed_ns "path = '/'" --program scheduled)" $((600 * MS)) "$life"
    assert_between "$(summed elapsed_ns "path = '/work'")" $((500 * MS)) "$life"
}

@test "folded threads run from the start of the first, though a later thread has a row of its own" {
    lives late/1 <<<$'0 0 1000 0\n1 0 100 90 90\n7 100 800 720 720\n10 900 100 90 90'
    sed -i '1s/$/,threads,notes/; 2,$s/$/,1,/; /,app,7,/{s/,app,7,/,app,,/; s/,1,$/,8,folded/}' out/late/1.csv
    assert_equal "$(elapsed out/late)" '900|folded estimated'

    "$REGIONSTAT" run -q --threads 2 -- "$PROGRAMS/steps" repeat=5 [ threads=1 [ +a -a ] ]
    assert_equal "$(query "SELECT thread_start_ns + 0 > (SELECT max(thread_start_ns + time_ns) FROM rows
        WHERE thread_index + 0 > 0 AND path = '/') FROM rows WHERE notes = 'folded' AND path = '/'")" 1
}

@test "a real program's sleeping threads dilute no share, and a rate is that of all threads" {
    printf '%s\n' '[metrics]' 'faults_per_s = 1e9 * page-faults / elapsed_ns' >rate.ini
    regionstat run -c rate.ini -- "$PROGRAMS/scheduled" 1 2 6
    assert_contains "$text" 'scheduled: 2 threads; not in the summed times: 7 idle threads'
    [[ $text =~ \ work\ [^%]*\ (9[0-9]|100)\.[0-9]% ]] || fail "work has not nearly all: $text"
    assert_between "$(summed 'CAST(faults_per_s * elapsed_ns / 1e9 + 0.5 AS INT)' "path = '/work'")" 2000 2004
    assert_between "$(query "SELECT CAST(max(faults_per_s * time_ns / 1e9) + 0.5 AS INT) FROM rows
        WHERE path = '/work'")" 1000 1002
}

@test "the starts of threads decide what adds up" {
    lives together/1 <<<$'0 0 1000 0\n1 10 100 90 90\n2 11 100 80 80\n3 12 100 70 70'
    lives in-turn/1 <<<$'0 0 1000 1000\n1 10 100 90 90\n2 109 100 80 80\n3 300 100 70 70'
    lives waves/1 <<<$'0 0 1000 0\n3 200 100 5 5\n1 0 100 90 90\n2 0 50 40 40\n4 200 100 60 60'
    assert_equal "$(elapsed out/together) $(elapsed out/in-turn) $(elapsed out/waves)" '90| 239| 150|'
    assert_equal "$(summed "elapsed_ns / $MS" "path = '/'" out/in-turn)" 1000
}

@test "threads whose lives overlap in part cover them all" {
    lives relay/1 <<<$'0 0 1000 0\n1 0 100 100 100\n2 80 100 100 100\n3 160 100 100 100\n4 240 100 100 100'
    assert_equal "$(summed "elapsed_ns / $MS, \"elapsed_ns.upper\" / $MS" "path = '/work'" out)" '340|340'
    regionstat report out
    refute_contains "$text" 'lower bound'
}

@test "a region that threads may have entered in turn is said to be a lower bound, and fools no gate" {
    need_command jq
    local thread
    for thread in 1 2 3 4; do echo "$thread 0 100 100 100"; done | lives free/1
    for thread in 1 2 3 4; do echo "$thread 0 400 100 100"; done | lives locked/1
    for thread in 1 2 3 4; do echo "$thread 0 600 150 150"; done | lives slower/1
    regionstat report out/locked
    assert_contains "$text" '/work took 100 ms if its threads were in it together, and up to 400 ms if'
    assert_equal "$("$REGIONSTAT" report --format json out/locked |
        jq -c '[.groups[0].regions[].values.elapsed_ns.upper]')" "[null,$((400 * MS))]"
    regionstat report out/free
    refute_contains "$text" 'lower bound'
    regionstat report --depth 0 out/locked
    refute_contains "$text" 'lower bound'
    "$REGIONSTAT" report --format csv out/locked >out/saved.csv
    for case in '2 above elapsed@/work free locked' '2 below rate@/work free locked' \
        '2 above elapsed@/work free saved.csv' '1 above elapsed free locked' \
        '0 above elapsed@/work locked free' '0 above elapsed@/work saved.csv locked' \
        '1 above elapsed@/work locked slower' '0 above bytes@/work free locked'; do
        read -r _ direction gate old new <<<"$case"
        regionstat diff "--fail-$direction" "$gate=10" "out/$old" "out/$new"
        assert_equal "$status ${case#* }" "$case"
    done
}

@test "only OpenMP's own names are taken for constructs, which threads enter together" {
    local case thread
    for case in f.omp0=50 f.omp@a.c:6=50 app+0x1a.omp=50 f.omp12.wait=50 my.omp_lock=200 a.omp2x=200; do
        for thread in 1 2 3 4; do echo "$thread 0 400 100 50"; done | lives named/1
        sed -i "s|,/work,|,/${case%=*},|" out/named/1.csv
        assert_equal "$(summed "max(elapsed_ns + 0, \"elapsed_ns.upper\" + 0) / $MS" "path != '/'" out)" "${case#*=}"
    done
}

@test "a region that outlives its parent is not bounded by it" {
    local thread
    for thread in 1 2 3 4; do echo "$thread 0 400 100 5"; done | lives late/1
    sed -i '1s/$/,notes/; 2,$s/$/,/' out/late/1.csv
    for thread in 1 2 3 4; do
        sed -i "/,app,$thread,0,\/work,/a late,,1,app,$thread,0,/work/late,1,$((50 * MS)),$((5 * MS)),0,0,0,0,overlap" out/late/1.csv
    done
    assert_equal "$(summed "elapsed_ns / $MS, \"elapsed_ns.upper\" / $MS" "path = '/work/late'" out)" '50|200'
}

@test "without their starts, short threads give an estimate that is marked and passes no gate" {
    lives joined/1 <<<$'0 - 1000 900\n1 - 100 90 90\n2 - 100 80 80\n3 - 100 70 70'
    lives in-turn/1 <<<$'0 - 1000 700\n1 - 100 90 90\n2 - 100 80 80\n3 - 100 70 70'
    lives long/1 <<<$'0 - 1000 0\n1 - 600 90 90\n2 - 600 80 80'
    assert_equal "$(elapsed out/joined) $(elapsed out/in-turn) $(elapsed out/long)" \
        '90|estimated 240|estimated 90|'
    regionstat report out/joined
    assert_contains "$text" 'work [1] ~90.0 ms'
    refute_contains "$text" 'took turns'
    regionstat diff --fail-above elapsed@/work=5 out/joined out/joined
    assert_contains "$text" 'rests on a guess'
    assert_equal "$status" 2
}

@test "ranks count by the slowest, whatever their clocks say, and idle threads count for nothing" {
    lives a/1 job.rank=0 <<<$'0 0 750 700 300\n1 0 750 0\n2 0 750 1'
    lives a/2 job.rank=1 result.start=2027-01-02T11:00:00Z <<<$'0 0 750 700 100\n1 0 750 0\n2 0 750 1'
    "$REGIONSTAT" report --format csv --by rank out/a >ranks.csv
    for path in out/a ranks.csv; do
        regionstat report $path
        assert_contains "$text" 'app: 2 ranks, 2 threads; not in the summed times: 4 idle threads for 3.00 s'
        assert_contains "$text" '(thread) 750 ms 2 1.50 s 1.10 s 73.3%'
        assert_contains "$text" 'work 300 ms 2 400 ms 400 ms 26.7%'
        assert_contains "$text" 'elapsed per rank ranks min mean max max/mean max in (thread) 2 750 ms'
        assert_contains "$text" 'work 2 100 ms 200 ms 300 ms 1.50 rank 0'
    done
    assert_equal "$(summed 'threads, time_ns, "threads.idle", "time_ns.idle"' "path = '/'" out/a)" \
        '6|4500000000|4|3000000000'
    regionstat diff --format csv out/a ranks.csv
    assert_contains "$text" 'app,(thread),/,time_ns,1500000000,1500000000,'
    assert_equal "$("$REGIONSTAT" report --format folded out/a)" $'app 1100000000\napp;work 400000000'
}

@test "a thread pool that works outside any region is pointed out" {
    lives pool/1 <<<$'0 0 300 237 237\n1 0 300 240'
    regionstat report out/pool
    assert_contains "$text" 'Outside any region, 1 other thread worked meanwhile for 240 ms, 50% of all CPU time'
    # A second thread of the pool spends 20 ms in a region, and all of its CPU time outside.
    printf 'pool,,1,app,2,0,%s,0,0\n' /,1,300000000,280000000,260000000,260000000 \
        /work,1,20000000,20000000,0,0 >>out/pool/1.csv
    regionstat report out/pool
    assert_contains "$text" 'Outside any region, 2 other threads worked meanwhile for 500 ms'
    lives set-up/1 <<<$'0 0 300 240\n1 0 300 237 237'
    regionstat report out/set-up
    refute_contains "$text" meanwhile
}

@test "a program that only sleeps has no idle thread" {
    lives a/1 <<<$'0 0 750 0\n1 0 750 0'
    assert_equal "$(summed '"threads.idle"' 1 out/a)" 0
}

@test "processes and launches add up if they ran in turn, and repeats give their mean" {
    lives a/1 <<<'0 0 900 900 500'
    lives a/2 result.start=2027-01-02T10:15:00.1Z <<<'0 0 900 900 400'
    lives a/3 result.start=2027-01-02T10:15:01Z <<<'0 0 900 900 70'
    lives step/4 result.start=2027-01-02T10:15:02Z result.parent_run=a job.rank=0 <<<'0 0 900 900 3'
    assert_equal "$(elapsed out/a)" '573|'
    for k in 1 2; do
        lives "r.$k/1" result.repeat_of=r <<<"0 0 900 900 $((100 * k))"$'\n1 0 900 900 50'
    done
    assert_equal "$(elapsed out/r)" '150|'
}

@test "a rate over elapsed time is right for a thread, a process and a job" {
    for rank in 0 1; do lives "a/$rank" "job.rank=$rank" <<<$'0 0 100 100 80\n1 0 100 100 80'; done
    assert_equal "$(summed 'DISTINCT rate' "path = '/work'" --by thread out)" 1000
    assert_equal "$(summed 'DISTINCT rate' "path = '/work'" --by process out)" 2000
    assert_equal "$(summed rate "path = '/work'" out)" 4000
    sed -i 's/elapsed_ns/time_ns/' out/a/*.ini
    regionstat report out
    assert_contains "$text" 'rate: taken over summed time, so it is that of a mean thread'
}

@test "diff leads with elapsed time, and no gate compares the summed time of unlike runs" {
    lives old/1 job.rank=0 <<<'0 0 400 400 337'
    for rank in 0 1 2 3; do lives "new/$rank" "job.rank=$rank" <<<'0 0 120 120 95'; done
    regionstat diff --fail-above elapsed@/work=0 out/old out/new
    assert_equal "$status" 0
    assert_contains "$text" 'new elapsed old new change (thread) 400 ms 120 ms -70.00% work 337 ms 95.0 ms -71.81% summed time old'
    regionstat diff --fail-above time@/work=50 out/old out/new
    assert_equal "$status" 2
    assert_contains "$text" 'summed over 1 thread in the old results and 4 in the new'
}

@test "--by host, --rank and --host" {
    for rank in 0 1 2 3; do
        one "a/$rank" $((10 ** rank)) "job.rank=$rank" job.ranks=4 "process.host=node$((rank % 2))"
    done
    assert_equal "$(summed 'host, ranks, hits' "path = '/'" --by host out)" 'node0|2|101 node1|2|1010'
    assert_equal "$(summed 'hits, notes' "path = '/'" --rank 0,2-3 out)" '1101|'
    assert_equal "$(summed 'hits, notes' "path = '/'" --host '*1' --rank 1-2 out)" '10|'
    "$REGIONSTAT" report --format csv --by process out/a >saved.csv
    assert_equal "$(summed hits "path = '/'" --host node1 saved.csv)" 1010
    regionstat report --rank 9 out
    assert_equal "$status $output" '1 regionstat: out: no row is of the ranks or hosts that were asked for'
    regionstat report --rank 3-1 out
    assert_equal "$status" 2
}
