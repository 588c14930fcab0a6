# regionstat report and diff on what only format 2 can hold, and on results that did not fit.
# shellcheck disable=SC2030,SC2031,SC2154

load helpers
load reports

# threads <ROWS: out/a/app.csv, with each row from thread_index on.
threads() {
    mkdir -p out/a
    { echo "$FORMAT_2_HEADER" && sed 's/^/a,node,,7,0,app,/'; } >out/a/app.csv
}

@test "folded threads count as many, and leave the least, the mean and the most true" {
    threads <<'ROWS'
0,7,app,1,/,1,5000,5000,5000,5000,5000,5000,10,10,1,1,
,,worker,997,/,997,997000,997000,400,9000,997000,997000,1994,1994,0,0,folded
,,helper,2,/,2,2000,2000,900,1100,2000,2000,6,6,0,0,folded
ROWS
    assert_equal "$(summed 'threads, "time_ns.min", "time_ns.mean", "time_ns.max"' 1 out/a)" \
        '1000|400|1004|9000'
    assert_equal "$(summed '"page-faults.min", "page-faults.max", "page-faults.max_at"' 1 out/a \
        --value page-faults)" '2|10|thread 0'
    assert_equal "$(summed 'thread_index, thread, threads' 1 out/a --by thread)" \
        '0|app|1 |worker|997 |helper|2'
    regionstat report --by thread out/a
    assert_contains "$text" '997 folded threads (worker)'
    assert_contains "$text" 'folded: ended threads past the limit'
}

@test "unseen threads add to the totals, and make nothing look incomplete" {
    threads <<'ROWS'
0,7,app,1,/,1,5000,5000,5000,5000,4000,4000,10,10,3,3,
,,(unseen),,/,,,,,,2000000,2000000,5000,5000,,,unseen
ROWS
    assert_equal "$(summed 'threads, calls, "task-clock", "page-faults", notes' 1 out/a)" \
        '1|1|2004000|5010|unseen'
    for by in program thread; do
        regionstat report --by $by out/a
        assert_contains "$text" 'Threads that have no rows used 2.00 ms of CPU time'
        refute_contains "$text" partial
        refute_contains "$text" 'empty (-)'
        "$REGIONSTAT" report --format csv --by $by out/a >saved.csv
        assert_equal "$(summed 'threads, "page-faults", notes' 1 saved.csv)" '1|5010|unseen'
    done
}

@test "sandbox and stale are explained" {
    threads <<'ROWS'
0,7,app,1,/,1,5000,5000,5000,5000,,,,,,,sandbox
1,8,app,1,/,1,5000,5000,5000,5000,1,1,1,1,1,1,stale
ROWS
    regionstat report out/a
    assert_contains "$text" 'a seccomp filter forbade'
    assert_contains "$text" 'a thread was gone before it could be read'
}

@test "a host's processes keep their own endings, and the lists of them stay short" {
    host_result a
    awk 'BEGIN { for (i = 2999; i >= 0; i--) {
        print "a,node,,7," i ",cc,0,7,cc,1,/,1,10,10,10,10,9,9,2,2,0,0," >>"out/a/node.csv"
        printf "[process.%d]\nstate = final\nended = %s\nrows = 1\nprogram = cc\npid = 7\n" \
            "start = 2027-01-02T10:15:00Z\n", i,
            i % 3 ? "exit " (i % 3 - 1) : "signal 9 (SIGKILL)" >>"out/a/node.ini"
    } }'
    host_process a 3000 make 'exit 0' 5
    regionstat report out
    assert_equal "$status" 0
    assert_contains "$text" 'cc: 3,000 processes, 3,000 threads'
    assert_contains "$text" 'signal 9 (SIGKILL)) and 992 more.'
    assert_contains "$text" 'exit 1) and 992 more.'
    assert_equal "$(summed 'program, "page-faults", notes' 1 out)" 'cc|6000|incomplete failed make|5|'
    assert_equal "$(summed 'count(*)' 1 out --by process)" 3001
}

@test "a running job's rows without a section, and half a line, are no error" {
    host_result a 3
    host_process a 2 app 'exit 0' 5 2
    host_process a 0 app - 7 0
    printf 'a,node,1,101,1,app,0,1,"app' >>out/a/node.csv
    regionstat report out
    assert_equal "$status" 0
    assert_contains "$text" 'does not yet say how they ended: 1 process.'
    assert_equal "$(summed '"page-faults", notes' 1 out)" '12|incomplete'
    head -n 1 out/a/node.csv >cut.csv
    mv cut.csv out/a/node.csv
    regionstat report out
    assert_contains "$text" 'node.csv is left out: it is cut short'
}

@test "a host's ranks are told apart, and the missing ones named" {
    host_result a 4
    host_process a 0 app 'exit 0' 30 3
    host_process a 1 app 'exit 0' 10 0
    regionstat report --value page-faults out
    assert_contains "$text" '(thread) 2 10 20 30 1.50 rank 3'
    assert_contains "$text" '2 of 4 ranks: 1-2.'
}

@test "a process whose ending is unknown passes no gate" {
    one old/1 100
    one new/1 100 result.ended=unknown
    regionstat diff --fail-above hits=5 out/old out/new
    assert_equal "$status" 2
    assert_contains "$text" 'is not known to have ended well'
}

# set_aside STEM HITS MEANT_FOR: a result in this user's stand-in.
set_aside() {
    one "$1" "$2" "result.meant_for=$3"
    mkdir -p "$TMPDIR/regionstat-$EUID/${1%/*}"
    mv "out/$1".{csv,ini} "$TMPDIR/regionstat-$EUID/${1%/*}"
}

@test "a result that did not fit on the disk is found in the stand-in, or named" {
    export TMPDIR=$PWD/tmp
    one a/1 1
    set_aside a/2 20 "$PWD/out/a"
    set_aside a/3 300 /another/a
    touch out/a/2.ini out/a/app.node.4.ini
    regionstat report out
    assert_contains "$text" 'as the disk was full'
    assert_contains "$text" ': app.node.4.'
    assert_contains "$text" "could not be written: 1 result."
    assert_equal "$(summed 'hits, notes' "path = '/'" out)" '21|incomplete'
    rm out/a/app.node.4.ini
    one a/2 7 result.state=checkpoint
    assert_equal "$(summed 'hits, notes' "path = '/'" out/a)" '21|'
    rm -r out/a
    assert_equal "$(summed hits "path = '/'" out/a) $(summed hits "path = '/'" out)" '20 20'
}

@test "a stand-in that is older than the run's directory is another run's" {
    export TMPDIR=$PWD/tmp
    set_aside a/2 20 "$PWD/out/a"
    touch -d '1 hour ago' tmp/*/a/*
    one a/1 1
    [[ $(stat -c %W out/a) != 0 ]] || skip 'this file system keeps no birth times'
    assert_equal "$(summed hits "path = '/'" out/a)" 1
}

@test "a rank's processes count as one rank, wherever they stand in the host's file" {
    host_result a 2
    host_process a 0 app 'exit 0' 1 1
    host_process a 1 app 'exit 0' 20 0
    host_process a 2 '"a,pp"' 'exit 0' 5 0
    host_process a 3 app 'exit 0' 300 1
    host_process a 4 app 'exit 0' 4000 0
    printf 'a,node,1,105,5,ap' >>out/a/node.csv
    assert_equal "$(summed 'ranks, "page-faults.min", "page-faults.max"' "program = 'app'" \
        --value page-faults out)" '2|301|4020'
}

@test "a host's run that has several pairs of files reads as it does with a pair for each process" {
    local layout rank view
    for layout in process host; do
        for rank in 2 0 1; do
            OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=3 REGIONSTAT_RUN=$layout REGIONSTAT_INTERVAL=1s \
                REGIONSTAT_LAYOUT=$layout shimmed "$PROGRAMS/steps" +a "add=v$((rank % 2)):$((rank + 1))" -a \
                fork [ +a add=child:10 add=v0:100 -a ]
        done
        settle
    done
    (($(find regionstat.out/host -maxdepth 1 -name '*.csv' | wc -l) > 1))
    local sums='sum(threads), sum(ranks), sum(calls), sum("value.v0"), sum("value.v1"), sum("value.child")'
    assert_equal "$(summed "$sums"', "value.v0.min", "value.v0.max"' "path = '/a'" --value value.v0 regionstat.out/host)" \
        '6|3|6|304|2|30|100|103'
    for view in '--by rank' '--by host' '--by process' '--by thread' '--rank 1' --flat '--from 0s'; do
        # shellcheck disable=SC2086
        assert_equal "$(summed "$sums" "region = 'a'" $view regionstat.out/host)" \
            "$(summed "$sums" "region = 'a'" $view regionstat.out/process)"
    done
    assert_equal "$("$REGIONSTAT" report --format folded --value value.child regionstat.out/host)" 'steps;a 30'
    regionstat diff --format csv regionstat.out/{process,host}
    assert_contains "$text" 'steps,a,/a,value.v0,304,304,'
}

@test "the samples in the fixtures open whole" {
    regionstat report --lines "$ROOT/tests/fixtures/format-2/sampled"
    assert_contains "$text" '>> innermost'
    assert_contains "$text" 'samples of cpu-clock at 5,000 Hz.'
}

@test "the results of format 2 in the fixtures open whole, in both layouts" {
    local fixtures=$ROOT/tests/fixtures/format-2
    mkdir merged
    "$REGIONSTAT" report --format csv "$fixtures/process" >merged/process.csv
    assert_equal "$(RESULTS=merged query "SELECT threads, calls, \"page-faults\", faults_per_call FROM rows
        WHERE path = '/task'")" '4|4|40|10'
    regionstat report "$fixtures/process"
    assert_contains "$text" 'signal 9 (SIGKILL)'
    rm merged/*
    "$REGIONSTAT" report --format csv "$fixtures/host" >merged/host.csv
    assert_equal "$(RESULTS=merged query "SELECT program, \"page-faults\" FROM rows WHERE path = '/' ORDER BY 1" |
        xargs)" 'guest_stacks|5005 steps|147'
    assert_equal "$(RESULTS=merged query "SELECT \"page-faults\" FROM rows WHERE region = 'child'")" 22
    assert_equal "$(query_report "SELECT calls, \"value.bytes\", p50_ns < 5e6, p99_ns > 19e6 FROM rows WHERE path = '/task'" \
        "$fixtures/values")" '10|4.5|1|1'
    assert_equal "$(query_report "SELECT round(watts / 10) * 10, notes FROM rows WHERE region IN ('(thread)', 'brief')" \
        "$fixtures/sockets" | xargs)" '100.0|shared |shared short'
}

@test "a process that goes on as an unmeasured program is named, and passes no gate" {
    local name
    for name in old new; do
        "$REGIONSTAT" run -q --name $name sh -c 'exec env true'
        "$REGIONSTAT" run -q --name lost-$name sh -c 'exec env -i true'
    done
    regionstat report regionstat.out/old
    refute_contains "$text" 'not measured'
    regionstat report regionstat.out/lost-old
    assert_contains "$text" "is left out by 'programs'): env (pid"
    regionstat diff --fail-above calls=0 regionstat.out/{old,new}
    assert_equal "$status" 0
    regionstat diff --fail-above calls=0 regionstat.out/lost-{old,new}
    assert_equal "$status" 2
    assert_contains "$text" 'went on as a program that was not measured'
    "$REGIONSTAT" run -q --name own env "$REGIONSTAT" --version
    regionstat report regionstat.out/own
    assert_contains "$text" 'or regionstat, '
}
