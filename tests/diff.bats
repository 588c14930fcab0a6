# regionstat diff: changes, noise and gates.
# shellcheck disable=SC2030,SC2031,SC2154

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
    gate 2 'no program has the path /never' --fail-above time@/never=50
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
    gate 1 'from 200 to 300' --fail-above hits=2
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
