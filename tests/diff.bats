# regionstat diff: changes, noise and gates.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load helpers
load reports

# gate STATUS PART ARGUMENT...: compares the runs `old` and `new`.
gate() {
    regionstat diff "${@:3}" out/old out/new
    assert_contains "$text" "$2"
    assert_equal "$status" "$1"
}

# repeats RUN HITS...
repeats() {
    local k=0 hits
    for hits in "${@:2}"; do one "$1.$((++k))/1" "$hits" "result.repeat_of=$1"; done
}

@test "real runs: 10% more page faults fail a gate of 9% and pass one of 10%" {
    "$REGIONSTAT" run -q -o out --name old -- "$PROGRAMS/reported" 1 1000
    "$REGIONSTAT" run -q -o out --name new --repeat 2 -- "$PROGRAMS/reported" 1 1100 </dev/null
    gate 1 'from 1,000 to 1,100 (+10.00%)' --fail-above page-faults@/solve/touch=9
    gate 0 passed --fail-above page-faults@/solve/touch=10%
}

@test "regions are matched by path, with those added and removed" {
    result old/1 <<<'0 / 1 100 10 1 1
0 /kept 1 200 200 1 1
0 /gone 1 70 70 1 1'
    result new/1 process.program=app2 <<<'0 / 1 100 10 1 1
0 /fresh 1 90 90 1 1
0 /kept 1 150 150 1 1'
    gate 0 'app -> app2'
    assert_contains "$text" 'kept 200 ns 150 ns -25.00% fresh - 90 ns - added gone 70 ns - - removed'
    gate 0 'app2,kept,/kept,time_ns,200,150,,,-25,changed' --format csv
    gate 2 'in the new results, there is no such region' --fail-above time@/gone=50
    gate 2 'no program has the path /never.' --fail-above time@/never=50
}

@test "a gate on a path that is not there names the nearest" {
    for run in old new; do
        result $run/1 <<<'0 / 1 100 10 1 1
0 /solve 1 90 10 1 1
0 /solve/md::Pair::compute 1 80 80 1 1'
    done
    local path
    for path in md::Pair::compute Pair::compute /solve/md::Pair::compute/ /solve/md::pair::compote; do
        gate 2 'the nearest is /solve/md::Pair::compute.' --fail-above "hits@$path=5"
    done
    gate 2 'the nearest is /.' --fail-above 'hits@(thread)=5'
}

@test "gates apply to / unless they name a path, in either direction, and to metrics" {
    one old/1 1000
    one new/1 950
    gate 0 passed --fail-above hits=0
    gate 1 'failed for app: from 1,000 to 950 (-5.00%)' --fail-below hits=4.9
    gate 0 passed --fail-below hits.self@/solve=5
    gate 1 failed --fail-above hits=1 --fail-below hit_ratio=1
    gate 2 "no column 'hist'" --fail-below hits=1 --fail-above hist=1
    gate 2 'a gate is NAME=PERCENT' --fail-above hits
    one old/1 0
    gate 1 'from 0' --fail-above hits=1000
}

# The limit is t(0.975, 4) * 10 * sqrt(2 / 3) = 22.7.
@test "repeats tell change from noise" {
    repeats old 990 1000 1010
    repeats new 1012 1022 1032
    gate 0 'solve 1,000 1.0% 1,022 1.0% +2.20% noise'
    repeats new 1013 1023 1033
    gate 0 'solve 1,000 1.0% 1,023 1.0% +2.30% higher'
}

@test "a report's CSV stands for its run, and with --by run for its repeats" {
    repeats old 990 1000 1010
    repeats new 1013 1023 1033
    "$REGIONSTAT" report --format csv out/old >mean.csv
    "$REGIONSTAT" report --format csv --by run out/old >each.csv
    regionstat diff --fail-above hits=2 mean.csv out/new
    assert_equal "$status" 1
    regionstat diff each.csv out/new
    assert_contains "$text" 'solve 1,000 1.0% 1,023 1.0% +2.30% higher'
    regionstat diff --fail-above hit_ratio=0 --fail-below hit_ratio=0 <(cat mean.csv) out/old
    assert_equal "$status" 0
}

# undecided PART: on either side, and also by way of the report's CSV.
undecided() {
    gate 2 "$1" --fail-above hits=1000
    "$REGIONSTAT" report --format csv out/new >new.csv 2>/dev/null || true
    regionstat diff --fail-above hits=1000 new.csv out/old
    assert_equal "$status" 2
    rm -r out/new
}

@test "a gate never passes on a value that is missing or partial" {
    one old/1 100
    one new/1 - 'event.0.reason=no PMU'
    undecided 'in the new results, it was not measured: no PMU'
    one new/1 1 && one new/2 -
    undecided 'the value is partial'
    one new/1 1 result.state=checkpoint
    undecided 'left only a checkpoint'
    one new/1 1 'result.ended=signal 11 (SIGSEGV)'
    undecided 'did not run to its end'
    one new/1 1 job.rank=0 job.ranks=2
    undecided 'ranks are missing: 1'
    one new/1 1 && one new/2 1 result.state=started && rm out/new/2.csv
    undecided 'left no rows'
    one new/1 1 && one new/2 1 result.state=started process.program=helper && rm out/new/2.csv
    undecided 'left no rows'
    one new/1 1 && one new/2 1 && truncate -s -20 out/new/2.csv
    undecided 'cut short'
}

@test "a gate never passes on values from different sources" {
    one old/1 100 event.0.encoding=config=0x1
    one new/1 100 event.0.encoding=config=0x2
    gate 2 'different source' --fail-above hits=1
    gate 2 'different source' --fail-above hit_ratio=1
    gate 0 passed --fail-above loads=1

    header=program,path,calls,time_ns,page-faults,page-faults.self,notes
    printf '%s\n' "$header" app,/,1,1,5,5, >perf.csv
    printf '%s\n' "$header" app,/,1,1,5,5,rusage >rusage.csv
    regionstat diff --fail-above page-faults=1 perf.csv rusage.csv
    assert_equal "$status" 2
}

@test "a gate does not pass against a baseline that was run twice under one name" {
    one old/1 100 result.invocation=a && one old/2 100 result.invocation=b
    one new/1 150 result.invocation=c
    gate 2 "run old is the sum of more than one 'regionstat run'" --fail-above hits=2
    one new/2 150 result.invocation=d
    gate 2 'more than one' --fail-above hits=60
}

@test "a gate does not pass on a hardware event that reads 0 for a whole busy run" {
    result old/1 <<<'0 / 1 500000000 500000000 0 7'
    result new/1 <<<'0 / 1 500000000 500000000 0 7'
    gate 2 'a hardware event reads 0 for the whole of a busy run' --fail-above hits=2
    gate 2 'a hardware event reads 0' --fail-above hit_ratio=2
    gate 0 passed --fail-above loads=2
    result new/1 <<<'0 / 1 500000000 500000000 5 7'
    gate 1 'from 0' --fail-above hits=2
}

# touching NAME PAGES [OPTION...]: a real run.
touching() {
    "$REGIONSTAT" run -q -o out --name "$1" "${@:3}" -- "$PROGRAMS/steps" "touch=$2" </dev/null
}

# on_faults STATUS PART OLD NEW
on_faults() {
    regionstat diff --fail-above page-faults=10 "$3" "$4"
    assert_contains "$text" "$2"
    assert_equal "$status" "$1"
}

@test "runs v1 and v1.1, each with repeats, are told apart" {
    touching v1 2000 --repeat 2
    touching v1.1 3000 --repeat 2
    on_faults 1 'new: the repeats of run v1.1' out/v1 out/v1.1/
    on_faults 0 'new: run v1.1 ' out/v1 out/v1.1/.
}

@test "of a single run and repeats under one name, the newer is meant" {
    one old/1 100
    one new/1 100 result.start=2027-01-02T09:00:00Z
    repeats new 150 150
    gate 1 'not the single run in out/new' --fail-above hits=10
    one new/1 100 result.start=2027-01-02T11:00:00Z
    gate 0 'not the older repeats of out/new' --fail-above hits=10
}

@test "a baseline that sums two launches passes no gate, bare or saved" {
    for _ in 1 2; do
        REGIONSTAT_OUTPUT=out REGIONSTAT_RUN=old shimmed sh -c '"$0" touch=2000; true' "$PROGRAMS/steps"
    done
    REGIONSTAT_OUTPUT=out REGIONSTAT_RUN=new shimmed sh -c '"$0" touch=3000; true' "$PROGRAMS/steps"
    on_faults 2 'run old is the sum of more than one launch' out/old out/new
    for by in program run process thread rank host; do
        "$REGIONSTAT" report --format csv --by $by out/old >saved.csv
        on_faults 2 'the report sums more than one launch' saved.csv out/new
    done
    on_faults 0 passed out/new out/new
    cat out/old/steps.*.csv >joined.csv
    regionstat diff --program steps --fail-above page-faults=10 joined.csv out/new
    assert_contains "$status $text" 'at least twice as many threads'
}

@test "runs that are not the repeats of one pass no gate" {
    one v1.1/1 100 && one v1.2/1 200 && one new/1 150
    "$REGIONSTAT" report --format csv out/v1.? >summed.csv
    "$REGIONSTAT" report --format csv --by run out/v1.? >sweep.csv
    for case in 'summed:sums more than one launch' 'sweep:v1.1 and v1.2 are not repeats of one run'; do
        regionstat diff --fail-above hits=10 "${case%%:*}.csv" out/new
        assert_contains "$text" "${case#*:}"
        assert_equal "$status" 2
    done
    one old.1/1 100 result.repeat_of=old result.invocation=a
    one old.2/1 200 result.repeat_of=old result.invocation=b
    gate 2 "run old is the sum of more than one 'regionstat run'" --fail-above hits=10
}

@test "a run that failed early passes no gate, but a helper may fail on both sides" {
    one old/1 100
    one new/1 10 'result.ended=exit 1'
    undecided 'app (pid 1 on elsewhere, exit 1) failed'
    one new/1 10 process.parent_pid=2 && one new/2 1 process.program=sh 'result.ended=exit 3'
    gate 2 'sh (pid 2 on elsewhere, exit 3) failed' --program app --fail-above hits=1
    one new/1 10 process.parent_pid=2 'result.ended=exit 1' && one new/2 1 process.program=sh
    gate 2 'a process ended with a failure status' --program app --fail-above hits=1
    "$REGIONSTAT" report --format csv out/new >new.csv
    regionstat diff --program app --fail-above hits=1 out/old new.csv
    assert_equal "$status" 2
    regionstat diff --fail-above hits=1 out/new new.csv
    assert_equal "$status" 0
}

@test "a saved baseline knows its encodings and formulas" {
    one old/1 100 'event.0.encoding=a|b\x3b 1'
    "$REGIONSTAT" report --format csv out/old >saved.csv
    for case in '0 hit_ratio' '2 hits event.0.encoding=2' '2 hit_ratio event.0.encoding=2' \
        '2 hit_ratio metric.0.formula=hits/loads/2' '0 hits metric.0.formula=hits' '2 hits event.0.source=software'; do
        read -r expected column setting <<<"$case"
        one new/1 100 'event.0.encoding=a|b\x3b 1' ${setting:+"$setting"}
        regionstat diff --fail-above "$column=1" saved.csv out/new
        assert_equal "$case: $status" "$case: $expected"
    done
}

@test "a gate does not pass because the new run is missing, and the newest is the old one" {
    one old/1 1000
    regionstat diff --fail-above hits=5 out/old out
    assert_contains "$text" 'the newest run in the output directory is the one on the other side'
    assert_equal "$status" 2
    one new/1 1000 result.start=2027-01-02T10:16:00.000000Z
    regionstat diff --fail-above hits=5 out/old out
    assert_equal "$status" 0
}

@test "a CSV of some ranks or hosts passes a gate only against the same ones" {
    for rank in 0 1; do
        one old/$rank 1000 job.rank=$rank job.ranks=2 process.host=node$rank
        one new/$rank 1500 job.rank=$rank job.ranks=2 process.host=node$rank
    done
    for choice in '--rank 0' '--host node0'; do
        read -ra options <<<"$choice"
        for side in old new; do
            "$REGIONSTAT" report "${options[@]}" --by process --format csv out/$side >$side.csv
        done
        "$REGIONSTAT" report --format csv new.csv >again.csv
        for saved in new.csv again.csv; do
            regionstat diff --fail-above hits=5 out/old $saved
            assert_contains "$text" "in the new results, the CSV holds only the rows of $choice,"
            assert_contains "$text" ", only $choice "
            assert_equal "$status" 2
        done
        regionstat diff --fail-above hits=50 old.csv new.csv
        assert_equal "$status" 0
        regionstat diff --fail-above hits=49 "${options[@]}" old.csv out/new
        assert_equal "$status" 1
    done
}

@test "a run under a taken name replaces the earlier one, which is kept aside" {
    touching old 2000
    local aside before after
    for options in ':--repeat 3' '--repeat 3:--repeat 2' '--repeat 2:' ':'; do
        read -ra before <<<"${options%:*}"
        read -ra after <<<"${options#*:}"
        touching new 2000 "${before[@]}" 2>/dev/null
        aside=$(touching new 3000 "${after[@]}" 2>&1)
        on_faults 1 failed out/old out/new
        on_faults 1 failed out/old out
        on_faults 0 passed out/old "${aside##* is now }"
    done
}

@test "a name is refused if another run has its directory, or if its run still runs" {
    touching v1 2000 --repeat 2
    touching v2.2 2000
    run -125 touching v1.1 2000
    assert_contains "$output" 'v1.1 is taken by a repeat of run v1; choose another name'
    run -125 touching v2 2000 --repeat 2
    assert_contains "$output" 'v2.2 is taken by run v2.2'
    touching v2 2000
    run -125 "$REGIONSTAT" run -q -o out --name live -- sh -c \
        'env -u LD_PRELOAD -u REGIONSTAT_PARENT_RUN "$0" run -q true; exit' "$REGIONSTAT"
    assert_contains "$output" 'a run named live is still running'
    [[ ! -e out/.replaced ]]
}

@test "the ranks of a launch under a taken name move the earlier launch aside, once" {
    launch() {
        for ((rank = 0; rank < $2; rank++)); do
            SLURM_JOB_ID=7 SLURM_STEP_ID=$1 SLURM_PROCID=$rank SLURM_NTASKS=$2 touching job 1 &
        done 2>&1
        wait
    }
    for step in {0..9}; do
        assert_equal "$(launch "$step" $((16 - step)) | grep -c 'is now')" $((step > 0))
        assert_equal "$(summed 'ranks, threads, notes' "path = '/'" out/job)" "$((16 - step))|$((16 - step))|"
    done
}

@test "a program that only some repeats ran is named" {
    one r.1/1 10 result.repeat_of=r
    one r.2/1 10 result.repeat_of=r
    one r.2/2 10 result.repeat_of=r process.program=helper
    regionstat diff out/r out/r.2
    assert_contains "$text" '(old) helper has no rows in 1 of the 2 repeats, which its means leave out.'
    regionstat diff --program app out/r out/r.2
    refute_contains "$text" 'has no rows'
}

@test "a change of summed time that comes from idle threads is explained" {
    printf '%s\n' pid,program,thread_index,path,calls,time_ns,time_ns.self,task-clock,task-clock.self \
        1,app,0,/,1,1000,1000,1,1 1,app,1,/,1,1000,0,1000,0 1,app,1,/solve,1,1000,1000,1000,1000 >new.csv
    # The same run, as version 0.1 summed it.
    printf '%s\n' program,path,threads,calls,time_ns,time_ns.self,task-clock,task-clock.self \
        app,/,2,2,2000,1000,1001,1 app,/solve,1,1,1000,1000,1000,1000 >old.csv
    regionstat diff old.csv new.csv
    assert_contains "$text" 'idle threads, of which app has 0 in the old results and 1 in the new. A CSV'
    regionstat diff new.csv new.csv
    refute_contains "$text" idle
}
