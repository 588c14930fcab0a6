#!/usr/bin/env bats
# REGION_ADD: the program's own quantities, from the marker to the gate.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

steps() {
    run -0 --separate-stderr shimmed "$PROGRAMS/steps" "$@"
}

# sums NAME: each row's path, total and self value.
sums() {
    query "SELECT path || ':' || ifnull(\"value.$1\", '') || ':' || ifnull(\"value.$1.self\", '')
        FROM rows" | paste -sd' '
}

said() {
    "$REGIONSTAT" "$@" | tr -s ' \n' ' '
}

@test "an amount goes to the innermost region, with no config, and may be a fraction or negative" {
    steps add=n:1 +a add=n:10 repeat=3 [ +b add=n:0.25 add=m:-2 -b ] -a +c -c
    assert_equal "$output$stderr" ''
    assert_equal "$(sums n)" '/:11.75:1 /a:10.75:10 /a/b:0.75:0.75 /c:0:0'
    assert_equal "$(sums m)" '/:-6:0 /a:-6:0 /a/b:-6:-6 /c:0:0'
    assert_equal "$(query_report "SELECT \"value.n\", \"value.m\", notes LIKE '%negative%' IS 1 FROM rows WHERE path = '/a'")" '10.75|-6|0'
    assert_contains "$(said report --columns 'value.*')" ' -6 0.750 '
    refute_contains "$(said report)" 'below 0'
}

@test "whole sums have every digit, and tiny and huge ones have nine" {
    steps +a add=n:9007199254740990 add=n:1 -a +b add=n:1.25e-30 -b +c add=n:3e100 -c
    assert_equal "$(cell /a value.n) $(cell /b value.n) $(cell /c value.n)" '9007199254740991 1.25e-30 3.0e+100'
}

@test "NaN and infinities empty that value, in that row and those around it" {
    local amount
    for amount in nan inf -inf 1e300; do
        rm -rf regionstat.out
        steps +a add=n:1 +b add=n:$amount add=n:2 add=m:5 -b -a +c add=n:3 -c
        assert_equal "$(sums n)" '/::0 /a::1 /a/b:: /c:3:3'
        assert_equal "$(cell / value.m) $(cell /a notes) $(cell /c notes)" '5 lost '
    done
    assert_contains "$(said report)" 'value.n: empty (-) where an amount is not known'
}

@test "a program that traps on invalid arithmetic may add infinities" {
    gcc -D_GNU_SOURCE -I"$ROOT/include" -x c - -lm <<'C'
#include <fenv.h>
#include <math.h>
#include <regionstat.h>
int main(void)
{
    feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
    REGION_ADD("n", INFINITY), REGION_ADD("n", -INFINITY), REGION_ADD("n", NAN);
    REGION_ADD("m", 1.7e308), REGION_ADD("m", 1.7e308), REGION_ADD("k", 0.5);
}
C
    printf '%s\n' '[metrics]' 'twice = 2 * value.n' 'third = value.k / 3' >m.ini
    REGIONSTAT_CONFIG=m.ini run -0 shimmed ./a.out
    assert_equal "$(query 'SELECT "value.n", "value.m", "value.k", twice FROM rows')" '||0.5|'
}

@test "odd names stay apart, and come back from a report's CSV" {
    local names=('a,"b"' 'a b' 'a ' a a.self '' '(others)' $'line\nend' $'\xff' '\xff' '=1+1' max größe)
    local arguments=() i
    for i in "${!names[@]}"; do arguments+=("add=${names[i]}:$((i + 1))"); done
    steps "${arguments[@]}"
    "$REGIONSTAT" report --format csv >saved.csv
    for source in regionstat.out saved.csv; do
        "$REGIONSTAT" report --format json "$source" >report.json
        assert_equal "$(sqlite3 :memory: "SELECT group_concat(name, '|') FROM (SELECT substr(key, 7) AS name
            FROM json_each(readfile('report.json'), '\$.groups[0].regions[0].values')
            WHERE key LIKE 'value.%' ORDER BY value ->> 'total')")" \
            'a,"b"|a b|a\x20|a|a\x2eself|(unnamed)|\x28others\x29|line\x0aend|\xff|\x5cxff|=1+1|max|größe'
    done
}

@test "names that differ in letter case alone are one column, and the shim says so" {
    steps repeat=3 [ add=Bytes:1 add=bytes:10 ]
    assert_equal "$(sums Bytes)" '/:33:33'
    assert_equal "$stderr" 'regionstat: value.Bytes and value.bytes are summed in one column, as letter case is ignored'
}

@test "past 256 names or 200 bytes amounts are left out, and no other process's sum looks whole" {
    local long
    long=$(printf '%0200d' 0)
    printf '%s\n' '[metrics]' 'twice = 2 * value.planned' >m.ini
    REGIONSTAT_CONFIG=m.ini steps "add=$long:1" +long "add=${long}0:1" -long \
        +many repeat=300 [ add=n%d:2 ] -many +fine add=n1:5 add=planned:4 -fine \
        fork [ +many add=n300:7 -many +fine add=n300:1 -fine ]
    assert_contains "$stderr" 'more than 256 names'
    assert_contains "$stderr" 'a name of over 200 bytes'
    assert_equal "$(query_report "SELECT path, \"value.n255\", \"value.n300\", twice, notes LIKE '%partial=value.n300%' IS 1
        FROM rows WHERE path IN ('/many', '/fine') ORDER BY path" | xargs)" '/fine|0|1|8|0 /many|2|7|0|1'
    assert_equal "$(query "SELECT sum(\"value.n255\"), sum(\"value.$long\") FROM rows WHERE depth = 0")" '2|1'
}

@test "threads and processes that never use a name count as 0, with or without the .ini files" {
    steps +a add=n:1 fork [ add=m:5 ] threads=3 [ +a add=t:2 -a ] fork [ add=n:100 add=z:1 ] -a
    local sql="SELECT \"value.n\", \"value.m\", \"value.t\", \"value.z\", notes LIKE '%partial%' IS 1,
        \"value.m.min\", \"value.m.mean\" FROM rows WHERE path = '/a'"
    assert_equal "$(query_report "$sql" --value value.m)" '101|5|6|1|0|0|0.833333333'
    rm regionstat.out/*/*.ini
    assert_equal "$(query_report "$sql" --value value.m regionstat.out/*/*.csv)" '101|5|6|1|0|0|0.833333333'
}

@test "folded threads keep their sums" {
    REGIONSTAT_THREADS=2 steps repeat=10 [ threads=2 [ +a add=n:1.5 +b add=m:1 -b -a ] ] \
        threads=1 [ +c add=m:nan -c ]
    assert_equal "$(query "SELECT sum(threads), sum(\"value.n\"), sum(\"value.m\") FROM rows WHERE path = '/a'")" '20|30.0|20'
    assert_equal "$(query "SELECT \"value.m\", notes FROM rows WHERE path = '/c'")" '|lost folded'
}

@test "a region that overlaps has the amounts up to its own end, and recursion adds once" {
    steps repeat=2 [ +a +b add=n:1 -a add=n:10 +c add=n:100 -c -b add=n:1000 ] +r +r add=n:3 -r -r
    assert_equal "$(sums n)" '/:2225:2020 /a:2:0 /a/b:222:2 /c:200:200 /r:3:3'
}

@test "a signal handler's amounts are all there, whatever it interrupts" {
    run -0 shimmed "$PROGRAMS/interrupted_adds"
    assert_equal "$(query "SELECT \"value.both\", \"value.handled\" FROM rows WHERE path = '/outer'")" "$output"
}

@test "amounts survive SIGKILL, and need no recorder" {
    run -137 shimmed "$PROGRAMS/steps" +a add=n:2.5 raise=9
    settle
    assert_equal "$(cell /a value.n)" 2.5
    rm -r regionstat.out
    REGIONSTAT_RECORDER=no steps +a add=n:2.5 -a
    assert_equal "$(cell /a value.n)" 2.5
}

@test "with layout = host, a process that names a value after a checkpoint takes its rows along" {
    has_rows() { [[ $(query "SELECT count(*) FROM rows WHERE path = '/a'") == "$1" ]]; }
    export REGIONSTAT_LAYOUT=host
    shimmed "$PROGRAMS/steps" +a add=n:1 await_file=go add=m:2 -a &
    wait_for has_rows 1
    touch go
    wait $!
    settle
    assert_equal "$(results) $(query "SELECT \"value.n\", \"value.m\", notes FROM rows WHERE path = '/a'")" '1 1|2|'

    rm -r regionstat.out go
    shimmed "$PROGRAMS/steps" fork [ +a -a ] +a await_file=go add=m:2 fork [ add=m:3 ] -a &
    wait_for has_rows 2
    touch go
    wait $!
    settle
    assert_equal "$(query_report "SELECT threads, \"value.m\", notes LIKE '%checkpoint%' OR notes LIKE '%incomplete%' IS 1
        FROM rows WHERE path = '/a'" | sed 's/|0\?$//')" '3|5'
}

@test "with layout = host, processes with many sets of names share files by set, with few descriptors" {
    ulimit -n 128
    # Waiting for each earlier file's lock would take four minutes.
    # shellcheck disable=SC2016
    timeout -s KILL 120 "$REGIONSTAT" run -q --layout host -- bash -c \
        'for i in {1..70} {1..70}; do "$0" +a add=n:1 "add=k$i:1" -a; done' "$PROGRAMS/steps"
    assert_equal "$(results) $(query_report "SELECT calls, \"value.n\", \"value.k1\", \"value.k70\"
        FROM rows WHERE path = '/a'")" '71 140|140|2|2'
}

@test "formulas and derived events take values, and a name that is never used is pointed out" {
    printf '%s\n' '[counters]' 'events = task-clock, moved' '[events]' 'moved = value.in + value.out' \
        '[metrics]' 'per_call = value.IN / calls' 'gap = value.in-value.out-1' \
        'dashed = value.bytes-read * 2' 'typo = value.inn' >m.ini
    "$REGIONSTAT" run -q -c m.ini "$PROGRAMS/steps" threads=2 [ repeat=4 [ +a add=in:1.5 add=out:1 add=bytes-read:3 -a ] ]
    local sql="SELECT DISTINCT moved, per_call, gap, dashed, typo FROM rows WHERE path = '/a'"
    assert_equal "$(query "$sql")" '10|1.5|1|24|0'
    assert_equal "$(query_report "$sql")" '20|1.5|3|48|0'
    assert_contains "$(said report)" 'value.inn: 0 in every region'
}

@test "--exact keeps the first pass's values" {
    "$REGIONSTAT" run -q --exact "$PROGRAMS/steps" +a add=n:-1.5 add=k:1e30 add=bad:nan -a fork [ add=m:2 ]
    assert_equal "$(query_report 'SELECT "value.n", "value.k", "value.m" FROM rows WHERE depth = 0')" '-1.5|1.0e+30|2'
    assert_equal "$(cell /a value.bad)" ''
}

@test "values sort, compare and gate, also as the mean of repeats" {
    "$REGIONSTAT" run -q --name old --repeat 2 "$PROGRAMS/steps" +a add=n:1 -a +b add=n:10 -b
    "$REGIONSTAT" run -q --name new -e value.n "$PROGRAMS/steps" +a add=n:1 -a +b add=n:12 -b
    "$REGIONSTAT" run -q --name none "$PROGRAMS/steps" +b -b
    assert_equal "$(query_report 'SELECT path, "value.n" FROM rows' --sort value.n regionstat.out/old | xargs)" '/|11 /b|10 /a|1'
    run -0 "$REGIONSTAT" diff --fail-above value.n@/b=21 regionstat.out/{old,new}
    run -1 "$REGIONSTAT" diff --fail-above value.n@/b=19 regionstat.out/{old,new}
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" 'from 10 to 12 (+20.00%)'
    run -2 "$REGIONSTAT" diff --fail-above value.n@/b=19 regionstat.out/{old,none}
}

@test "a value with an @ in its name is gated by its whole path" {
    "$REGIONSTAT" run -q --name old "$PROGRAMS/steps" +b@c add=n@0:10 -b@c
    "$REGIONSTAT" run -q --name new "$PROGRAMS/steps" +b@c add=n@0:12 -b@c
    run -0 "$REGIONSTAT" diff --fail-above value.n@0@/b@c=21 regionstat.out/{old,new}
    run -1 "$REGIONSTAT" diff --fail-above value.n@0@/=19 regionstat.out/{old,new}
}
