# regionstat report: the sums, the table and what is said under it.
# shellcheck disable=SC2154

load helpers
load reports

teardown() {
    if [[ ${background:-} ]]; then kill -KILL "$background" 2>/dev/null || true; fi
}

@test "a real run: known page faults are summed over threads, and told apart by thread" {
    shimmed "$PROGRAMS/reported" 4 500
    assert_equal "$(summed 'threads, calls, "page-faults"' "path = '/solve/touch'")" '4|4|5000'
    assert_equal "$(summed 'thread_index, "page-faults"' "region = 'touch'" --by thread)" \
        '0|500 1|1000 2|1500 3|2000'
    regionstat report --value page-faults
    assert_contains "$text" 'touch 4 500 1,250 2,000 1.60 thread 3'
}

@test "time summed over twelve threads is told from time per thread" {
    for thread in {0..11}; do echo "$thread /wait 1 10000000 10000000 1 1"; done | result a/1
    regionstat report out
    assert_contains "$text" 'region elapsed calls summed time self'
    assert_contains "$text" 'wait 10.0 ms 12 120 ms'
    assert_contains "$text" 'time per thread threads min mean max'
    assert_contains "$text" 'wait 12 10.0 ms 10.0 ms 10.0 ms'
}

@test "a result kept from format 1 gives its known counts" {
    assert_equal "$(summed 'calls, "page-faults", faults_per_call' "path = '/solve/touch'" \
        "$FIXTURE")" '2|300|150'
    # The loop is a million rounds of two instructions, in each of two threads.
    assert_between "$(summed instructions "path = '/solve/spin'" "$FIXTURE")" 4000000 4000040
    regionstat report "$FIXTURE"
    assert_equal "$status" 0
    assert_contains "$text" 'stalled-cycles-backend: not counted: this CPU cannot count it'
    for name in 'a,b "c"' 'x/y\z' ' =1+1' 'größe' 'two\x0alines'; do
        assert_contains "$text" "$name"
    done
}

@test "in format 1, an event may have a name that later became a column of regionstat's" {
    for name in histogram_ns ranks thread_start_ns process_index start_ns end_ns repeat_of definitions; do
        mkdir "$name"
        for file in "$FIXTURE"/*; do sed "s/page-faults/$name/g" "$file" >"$name/${file##*/}"; done
        assert_equal "$("$REGIONSTAT" report --format json "$name" | sed "s/$name/page-faults/g" | jq -c .groups)" \
            "$("$REGIONSTAT" report --format json "$FIXTURE" | sed "s/$name/page-faults/g" | jq -c .groups)"
    done
}

@test "in format 1, a metric with such a name is shown beside regionstat's column" {
    for name in elapsed_ns ranks; do
        mkdir "$name"
        for file in "$FIXTURE"/*; do sed "s/\bipc\b/$name/g" "$file" >"$name/${file##*/}"; done
        assert_equal "$("$REGIONSTAT" report --format csv "$name" | sed "s/own_$name/ipc/g")" \
            "$("$REGIONSTAT" report --format csv "$FIXTURE")"
    done
}

@test "a metric is recomputed from the sums, not averaged" {
    result a/1 <<<'0 / 1 10 10 9 10
1 / 1 10 10 1 990'
    assert_equal "$(summed hit_ratio 1 out)" 0.01
}

@test "a sum that lacks some rows says so, and its metric is empty" {
    result a/1 <<<'0 / 1 100 100 40 50
1 / 1 100 100 - 50 0'
    regionstat report out
    assert_contains "$text" '>40 100'
    assert_contains "$text" 'hits: never given a counter in some regions'
    assert_contains "$text" 'hits: partial (>)'
    assert_equal "$(summed 'hits, "hits.coverage", hit_ratio, notes' 1 out)" \
        '40|0.5||partial=hits partial=hit_ratio'
}

@test "scaled values, caveats and impossible ratios are flagged" {
    result a/1 'event.0.caveat=leaves out prefetches' <<<'0 / 1 100 100 75 50 0.25'
    regionstat report out
    assert_contains "$text" '~75 50 ~1.500'
    assert_contains "$text" "as little as 25% of a region's running time"
    assert_contains "$text" 'hits: leaves out prefetches.'
    assert_contains "$text" 'hit_ratio: outside 0 to 1 in 1 of 1 regions (1.5 in /)'
}

@test "a hardware event that reads 0 is doubted only if the run was busy" {
    result busy/1 <<<'0 / 1 500000000 500000000 0 7'
    result brief/1 <<<'0 / 1 5000 5000 0 7'
    regionstat report out/busy
    assert_contains "$text" '- hits: reads 0 for the whole of a busy run'
    regionstat report out/brief
    refute_contains "$text" 'reads 0'
}

@test "open regions and those that are mostly marker cost are marked" {
    result a/1 <<<'0 / 1 90000 1000 1 1
0 /tiny 1000 30000 30000 1 1
0 /last 1 59000 59000 1 1 1 open'
    regionstat report out
    assert_contains "$text" 'last [1] 59.0 us 1'
    assert_contains "$text" 'tiny [2] 30.0 us 1,000 30.0 us 33.3%'
    assert_contains "$text" '[1] open: still running'
    assert_contains "$text" "[2] overhead: most of its time is the markers' own cost"
}

@test "the rank that lags is named, and so are those that are missing" {
    for rank in 0 2 3 7; do
        result "a/$rank" "job.rank=$rank" job.ranks=10 <<<"0 / 1 $((rank == 3 ? 500 : 100)) 1 1 1"
    done
    one a/8 1 job.rank=8 job.ranks=10 result.state=started result.ended=
    rm out/a/8.csv
    regionstat report out
    assert_contains "$text" '(thread) 4 100 ns 200 ns 500 ns 2.50 rank 3'
    assert_contains "$text" 'Missing from run a, 6 of 10 ranks: 1, 4-6, 8-9.'
    assert_contains "$text" 'with only an .ini, so not in the totals: app (rank 8, pid 8 on elsewhere)'
    assert_equal "$(summed 'rank, time_ns' 1 --by rank out)" '0|100 2|100 3|500 7|100'
}

@test "a job is reported from its checkpoint while it runs, and once it is killed with its recorder" {
    LD_PRELOAD=$SHIM "$PROGRAMS/reported" forever 3>&- &
    background=$!
    for _ in {1..200}; do
        if grep -qs 'state = checkpoint' regionstat.out/*/*.ini; then break; fi
        sleep 0.05
    done
    regionstat report
    assert_contains "$text" "Still running, and counted so far: reported (pid $!"
    assert_contains "$text" ' step '
    # shellcheck disable=SC2046
    kill -KILL $(recorders) "$background"
    wait "$background" || true
    regionstat report
    assert_contains "$text" "Killed, and shown as of the last checkpoint: reported (pid $background"
}

@test "a process that left only an .ini is named" {
    REGIONSTAT_RECORDER=no run shimmed sh -c 'kill -KILL $$'
    regionstat report
    assert_equal "$status" 1
    assert_contains "$text" 'Killed with no recorder (as with recorder = no, version 0.1, Valgrind or a low ulimit -f)'
}

@test "an output directory means its newest run, and with --by run all of them" {
    one b/1 1 result.start=2027-01-02T10:00:00.5Z label.size=small
    one a/1 2 result.start=2027-01-02T10:00:00.6Z label.size=large
    touch out/b
    regionstat report out
    assert_contains "$text" 'regionstat: run a (the newest in out) region elapsed'
    assert_equal "$(summed 'run, "label.size", hits' "path = '/'" --by run out)" \
        'a|large|2 b|small|1'
    assert_equal "$(summed hits "path = '/'" out/a out/b/ out/b/1.csv out/../out/a/1.ini)" 3
}

@test "a run includes the launches that it started, and no others" {
    one job/1 1 process.program=mpirun
    one step/1 20 result.parent_run=job
    one inner/1 300 result.parent_run=step
    one other/1 4000 result.parent_run=another
    assert_equal "$(summed 'program, hits' "path = '/'" out/job)" 'app|320 mpirun|1'
}

@test "repeats are averaged, with their launches" {
    for k in 1 2 3; do
        one "r.$k/1" 1 result.repeat_of=r "result.repeat=$k" process.program=mpirun
        one "launch$k/1" $((100 * k)) "result.parent_run=r.$k"
    done
    assert_equal "$(summed 'calls, hits' "program = 'app' AND path = '/'" out/r)" '1|200'
    regionstat report --value hits out
    assert_contains "$text" 'run r, mean of 3 repeats'
    assert_contains "$text" 'solve 3 100 200 300 1.50 repeat 3'
}

@test "run prints only its own processes, and report warns of a shared run" {
    export SLURM_JOB_ID=7
    "$REGIONSTAT" run -- "$PROGRAMS/reported" names first 2>/dev/null
    regionstat run -- "$PROGRAMS/reported" names second
    assert_contains "$text" ' second '
    refute_contains "$text" ' first '
    regionstat report
    assert_contains "$text" "more than one 'regionstat run'"
    regionstat run --name same --repeat 2 -- "$PROGRAMS/reported" names third </dev/null
    assert_contains "$text" 'run same, mean of 2 repeats'
}

@test "sorting, filters and --flat" {
    result a/1 <<<'0 / 1 1000 100 1 1
0 /b 5 300 100 7 1
0 /b/dot 2 200 200 3 1
0 /a 1 600 590 2 1
0 /a/dot 4 10 10 1 1'
    assert_equal "$(summed path 1 out)" '/ /a /a/dot /b /b/dot'
    assert_equal "$(summed path 1 out --sort HITS --depth 1)" '/ /b /a'
    assert_equal "$(summed path 1 out --sort order)" '/ /b /b/dot /a /a/dot'
    assert_equal "$(summed path 1 out --sort name --region 'd*')" '/ /a /a/dot /b /b/dot'
    assert_equal "$(summed path 1 out --region /b)" '/ /b /b/dot'
    assert_equal "$(summed path 1 out --min 25%)" '/ /a /b'
    assert_equal "$(summed path 1 out --top 1 --sort hits.self)" '/ /b'
    assert_equal "$(summed 'region, calls, threads' 1 out --flat)" \
        '(thread)|1|1 a|1|1 dot|6|1 b|5|1'
    regionstat report out --columns 'lo*'
    assert_contains "$text" 'self% loads app'
}

@test "the table fits 100 columns with 64 long events, long names and depth 300" {
    local events='' counts='' path='' name
    printf -v name 'std::vector<%0400d>::push_back' 0
    for i in {1..64}; do
        events+=",E${i}_WITH_A_VERY_LONG_NAME:AND_A_LONGER_UNIT_MASK:c=1"
        events+=",E${i}_WITH_A_VERY_LONG_NAME:AND_A_LONGER_UNIT_MASK:c=1.self"
        counts+=',9223372036854775807,1'
    done
    {
        echo "program,path,calls,time_ns$events"
        echo "$name,/$name,1,1$counts"
        for i in {1..300}; do echo "$name,${path:=/top}/r$i,1,1$counts" && path+=/r$i; done
    } >wide.csv
    "$REGIONSTAT" report wide.csv >table
    assert_between "$(wc -L <table)" 60 100
    assert_equal "$(grep -o '9,223,372,036,854,775,807' table | wc -l)" $((64 * 301))
    grep -q '301: r300' table
}

@test "colour only on a terminal, and not with NO_COLOR" {
    need_command script
    one a/1 1
    on_terminal() { env TERM=xterm "$@" script -qec "'$REGIONSTAT' report out" /dev/null; }
    assert_contains "$(on_terminal NO_COLOR=)" $'\033[1m'
    refute_contains "$(on_terminal NO_COLOR=1)" $'\033'
    refute_contains "$("$REGIONSTAT" report out)" $'\033'
}

@test "a slow merge draws a progress bar, on a terminal only" {
    need_command script
    one a/1 1 && one a/2 1
    mkfifo 0.csv
    slowly() {
        { sleep 0.7 && cat out/a/1.csv; } >0.csv 3>&- &
        "$@"
    }
    assert_contains "$(slowly script -qec "'$REGIONSTAT' report 0.csv out/a/2.csv" /dev/null)" \
        'merging [###############               ] 1/2'
    refute_contains "$(slowly "$REGIONSTAT" report 0.csv out/a/2.csv 2>&1)" merging
}

@test "a result gives the same totals however it was saved" {
    one a/1 1234
    expected=$(summed 'path, calls, time_ns, hits' 1 out)
    rm out/a/1.ini
    # shellcheck disable=SC2016
    for change in cat 'head -c -1'  'sed 1s/^/\xef\xbb\xbf/' 'sed s/$/\r/' 'sed G' 'sed s/,/,\x20/g' \
        'sed 1s/.*/\U&/' 'sed s/1234/1.234e3/g' 'sed -E s/^(.*),([^,]*,[^,]*)$/\2,\1/'; do
        $change <out/a/1.csv >saved.csv
        assert_equal "$(summed 'path, calls, time_ns, hits' 1 saved.csv)" "$expected"
    done
    cat out/a/1.csv out/a/1.csv >joined.csv
    assert_equal "$(summed hits "path = '/'" joined.csv)" 2468
}

@test "a faulty file is named with the cause, and none of it is counted" {
    one a/1 7
    refused() {
        one a/2 1000
        "${@:2}" <out/a/2.csv >changed
        mv changed out/a/2.csv
        regionstat report out
        assert_equal "$status" 1
        assert_contains "$text" "out/a/2.csv is left out: $1"
        assert_contains "$text" 'solve 1.00 us 1 1.00 us 50.0% 7 '
    }
    refused 'its cells are separated by semicolons' tr , ';'
    refused 'it is in UTF-16' iconv -t UTF-16
    refused 'it is cut short: row 2 has no line end' head -c -9
    refused 'it is cut short: it has 1 of the 2 rows' head -n 2
    refused 'it is empty' true
    refused 'it is not a regionstat result' echo 'name,price'
    refused 'it is not a regionstat result' seq -f '%g,price' 3000
    refused "row 2 has '1,000' under hits" sed '3s/,25,1000,/,25,"1,000",/'
    refused 'row 2 has 23 cells, but the header has 22' sed '3s/$/,/'
    one a/2 1000 result.format=3
    regionstat report out
    assert_contains "$text" 'it is in format 3, which needs a newer regionstat'
}

@test "a report saved among the results is not counted again" {
    one a/1 7
    "$REGIONSTAT" report --format csv out/a >report.csv
    cp report.csv out/a/
    cp report.csv out/
    assert_equal "$(summed hits "path = '/'" out)" 7
}

@test "the title names each run of a saved CSV once, or else the file" {
    for run in a b; do one $run/1 1 && one $run/2 1 process.program=helper; done
    "$REGIONSTAT" report --by run --format csv out >both.csv
    "$REGIONSTAT" report --format csv out/a >saved.csv
    for case in 'both.csv:runs a, b' 'saved.csv:saved.csv' 'out/b saved.csv:runs saved.csv, b'; do
        read -ra arguments <<<"${case%%:*}"
        regionstat report "${arguments[@]}"
        assert_equal "${lines[0]}" "regionstat: ${case#*:}"
    done
}

@test "a filter that leaves nothing is named, with what is there" {
    one a/1 1 && one a/2 1 process.program=helper && one a/3 1
    for case in '--program ap:--program matches none of the programs: app, helper' \
        "--region Solve:no region matches 'Solve'; the nearest is 'solve'" \
        "--region /outer/solve:no region matches '/outer/solve'; the nearest is /solve" \
        "--region other:no region matches 'other'" '--region solve --depth 0:no region passes the filters'; do
        read -ra arguments <<<"${case%%:*}"
        regionstat report out "${arguments[@]}"
        assert_equal "$status $output" "1 regionstat: ${case#*:}"
    done
}

@test "mistakes in the command are explained" {
    one a/1 1
    for case in '--by cpu:program, thread, process, rank, host or run' '--sort hit:no column' \
        '--depth -1:a whole number' '--frobnicate:unknown option' '--top:needs a value' \
        "--flat=yes:'--flat=yes' takes no value" "--help=all:'--help=all' takes no value" \
        "--top=1 -xy:unknown option '-x'" "--top=1 -x:unknown option '-x'"; do
        read -ra arguments <<<"${case%%:*}"
        regionstat report out "${arguments[@]}"
        assert_equal "$status" 2
        assert_contains "$text" "${case#*:}"
    done
    regionstat report nowhere
    assert_equal "$status $output" '1 regionstat: nowhere: No such file or directory'
    run sh -c '"$0" report out >/dev/full' "$REGIONSTAT"
    assert_equal "$status $output" '1 regionstat: cannot write the report: No space left on device'
}

@test "without regions, the table does not repeat the threads as calls or the time as self" {
    result a/1 <<<'0 / 1 100 100 1 2
1 / 1 300 300 3 6'
    regionstat report out
    assert_contains "$text" 'region elapsed summed time hits loads hit_ratio app: 2 threads (thread) 300 ns 400 ns 4 8'
    assert_contains "$text" '(thread) 2 100 ns 200 ns 300 ns 1.50 thread 1'
}

@test "columns are found among 2,000 events in any letter case, and one named twice is refused" {
    wide() {
        echo "program,path,calls,time_ns$(seq -f ",$1%g" -s '' 2000)$(seq -f ",$1%g.self" -s '' 2000)$2"
        echo "app,/,1,1$(seq -f ,%g -s '' 2000)$(seq -f ,%g -s '' 2000)${2:+,1}"
    }
    wide event >lower.csv
    wide EVENT >upper.csv
    assert_equal "$(summed 'event7, "event1999.self"' 1 --columns event7,event1999 ./*er.csv)" '14|3998'
    wide event ,Event7 >twice.csv
    regionstat report twice.csv
    assert_contains "$text" "it has two columns named 'Event7'"
}

@test "a difference below 0 is summed with its sign, and marked where the sum stays so" {
    result a/1 <<<'0 / 1 100 100 -5 9
0 /a 1 50 50 -7 9
1 / 1 100 100 20 9
1 /a 1 50 50 3 9'
    assert_equal "$(summed 'path, hits, notes' 1 out)" '/|15| /a|-4|negative'
    regionstat report out
    assert_contains "$text" 'a [1] 50 ns 2 100 ns'
    assert_contains "$text" '[1] negative: a difference of events is below 0'
}

@test "--by thread takes under 600 bytes a row, and under 750 as a table" {
    awk 'BEGIN {
        print "program,thread_index,path,calls,time_ns,a,a.self,b,b.self,c,c.self"
        for (i = 0; i < 300000; i++) printf "app,%d,/r%d,1,1,1,1,1,1,1,1\n", i / 1000, i % 1000
    }' >many.csv
    (ulimit -v 175000 && "$REGIONSTAT" report --by thread --format csv many.csv >rows)
    assert_equal "$(wc -l <rows)" 300001
    (ulimit -v 215000 && "$REGIONSTAT" report --by thread many.csv >table)
    assert_equal "$(grep -c '^  r' table)" 300000
}

@test "a table that is too long to keep has each row, with its own cells, in each block" {
    awk 'BEGIN {
        print "program,path,calls,time_ns,a,a.self,b,b.self,c,c.self,d,d.self"
        for (i = 1; i <= 40000; i++) print "app,/r" i ",1,1,1e12,1,2e12,1,3e12,1," i % 999 ",1"
    }' >long.csv
    "$REGIONSTAT" report --width 60 --sort order long.csv >table
    assert_between "$(wc -L <table)" 40 60
    assert_equal "$(grep -c ' 2,000,000,000,000' table)" 40000
    assert_equal "$(awk '$1 ~ /^r[0-9]/ && $NF == substr($1, 2) % 999' table | wc -l)" 40000
}

@test "without regions, --by thread names each process once and gives each thread a row" {
    printf '%s\n' '0 / 1 100 100 1 2' '1 / 1 300 300 3 6' | result a/1
    result a/2 <<<'0 / 1 700 700 7 7'
    regionstat report --by thread --columns hits out
    assert_contains "$text" 'thread elapsed hits app, pid 1 on elsewhere thread 0 (worker) 100 ns 1 thread 1 (worker) 300 ns 3 app, pid 2 on elsewhere thread 0 (worker) 700 ns 7'
}

@test "in a sweep, only the run that lost something is marked incomplete" {
    one a/1 1
    one b/1 1 job.rank=0 job.ranks=2
    one c/1 1 && one c/2 1 result.state=started && rm out/c/2.csv
    one d/1 1
    assert_equal "$(summed 'run, notes' "path = '/'" --by run out)" \
        'a| b|incomplete c|incomplete d|'
}

@test "the rank that lags is named without the .ini files too" {
    for rank in 0 1; do
        result "a/$rank" "job.rank=$rank" <<<"0 / 1 $((100 + 200 * rank)) 1 1 1
1 / 1 100 1 1 1"
    done
    "$REGIONSTAT" report --by rank --format csv out/a >ranks.csv
    rm out/a/*.ini
    for path in out/a ranks.csv; do
        regionstat report $path
        assert_contains "$text" '(thread) 2 100 ns 200 ns 300 ns 1.50 rank 1'
        regionstat report --value time $path
        assert_contains "$text" '(thread) 2 200 ns 300 ns 400 ns 1.33 rank 1'
    done
}
