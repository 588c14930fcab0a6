#!/usr/bin/env bats
# --percentiles, against the times that a program takes of its own calls.

load helpers

# A region's call lies between the two times in `own.txt`, so each percentile does.
assert_percentiles() {
    local row bounds per_mille i=0
    IFS='|' read -ra row <<<"$1"
    for per_mille in 500 900 990 999; do
        read -ra bounds < <(sqlite3 -separator ' ' :memory: 'CREATE TABLE own (inside INT, outside INT)' \
            '.import --csv own.txt own' "CREATE VIEW place AS SELECT (count(*) * $per_mille + 999) / 1000 - 1 FROM own" \
            "SELECT 0.95 * (SELECT inside FROM own ORDER BY 1 LIMIT 1 OFFSET (SELECT * FROM place)),
                1.05 * (SELECT outside FROM own ORDER BY 1 LIMIT 1 OFFSET (SELECT * FROM place))" | tr , ' ')
        assert_between "${row[i++]}" "${bounds[@]}" || return
    done
}

of() {
    echo "SELECT p50_ns, p90_ns, p99_ns, p999_ns FROM rows WHERE region = '$1'"
}

# calls_in CELL
calls_in() {
    tr ' ' '\n' <<<"$1" | awk -F= '{ sum += $2 } END { print sum + 0 }'
}

# result RUN PATH:HISTOGRAM...: a process's rows, of which a report needs no more.
result() {
    local row calls
    echo run,pid,program,thread_index,path,calls,time_ns,p50_ns,p90_ns,p99_ns,p999_ns,histogram_ns
    for row in /:1000000=1 "${@:2}"; do
        calls=$(calls_in "${row#*:}")
        echo "$1,1,app,0,${row%%:*},$calls,1000000,,,,,${row#*:}"
    done
}

@test "a marked region's and a function's percentiles are those of their calls" {
    "$REGIONSTAT" run -q --percentiles -f spin "$PROGRAMS/timed_calls" 2000 10 >own.txt
    assert_percentiles "$(query "$(of work)")"
    assert_percentiles "$(query "$(of spin)")"
    assert_equal "$(calls_in "$(cell /work histogram_ns)") $(calls_in "$(cell /work/spin histogram_ns)")" '2000 2000'
    assert_equal "$(ini percentiles)" yes
}

@test "threads that differ are merged by their calls, also when folded or in a host's file" {
    local settings
    for settings in REGIONSTAT_THREADS=all REGIONSTAT_THREADS=1 REGIONSTAT_LAYOUT=host REGIONSTAT_RECORDER=no; do
        rm -rf regionstat.out
        shimmed env REGIONSTAT_PERCENTILES=yes $settings "$PROGRAMS/timed_calls" 400 5 5 5 80 >own.txt
        assert_percentiles "$(query_report "$(of work)" --program timed_calls)"
    done
    assert_percentiles "$(query_report "$(of work)" --program timed_calls --flat)"
}

@test "ranks and repeats are merged by their calls, in a report, in its CSV and in a diff" {
    local rank
    for rank in 0 1 2; do
        SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=$rank SLURM_NTASKS=3 "$REGIONSTAT" run -q --percentiles --name job \
            "$PROGRAMS/timed_calls" 400 $((5 + 30 * rank * rank)) >>own.txt
    done
    assert_percentiles "$(query_report "$(of work)" regionstat.out/job)"
    "$REGIONSTAT" report --format csv --by rank regionstat.out/job >saved.csv
    assert_percentiles "$(query_report "$(of work)" saved.csv)"

    # shellcheck disable=SC2016
    "$REGIONSTAT" run -q --percentiles --name thrice --repeat 3 \
        sh -c 'n=5; [ -e first ] || n=100; : >first; exec "$0" 400 $n' "$PROGRAMS/timed_calls" >own.txt
    assert_percentiles "$(query_report "$(of work)" regionstat.out/thrice)"
    assert_percentiles "$("$REGIONSTAT" diff --format csv regionstat.out/thrice regionstat.out/thrice |
        awk -F, '$2 == "work" && $4 ~ /^p[0-9]/ { print $5 }' | paste -sd'|')"
}

@test "percentiles survive --exact and SIGKILL, where an open call counts up to then" {
    "$REGIONSTAT" run -q --percentiles --exact -e task-clock "$PROGRAMS/timed_calls" 400 10 >own.txt
    sed -i '401,$d' own.txt
    assert_percentiles "$(query "$(of work)")"
    rm -r regionstat.out
    run -137 "$REGIONSTAT" run -q --percentiles "$PROGRAMS/steps" repeat=9 [ +a -a ] +a wait_ms=20 raise=9
    settle
    assert_equal "$(calls_in "$(cell /a histogram_ns)")" 10
    assert_between "$(cell /a p99_ns)" 19000000 "$(cell /a max_ns)"
}

@test "one call's percentiles are its time, also if it overlaps, recurses or was open at a fork" {
    REGIONSTAT_PERCENTILES=yes shimmed "$PROGRAMS/steps" +a +b -a wait_ms=5 -b +r +r -r -r +f fork [ -f ] -f
    assert_equal "$(query "SELECT count(*) FROM rows WHERE depth > 0 AND abs(p50_ns - time_ns) <= 2
        AND p999_ns = p50_ns AND histogram_ns = p50_ns || '=1'")" 5
}

@test "without the option there are no such columns, and their names are free" {
    printf '%s\n' '[metrics]' 'p99_ns = 2 * calls' >own.ini
    "$REGIONSTAT" run -q -c own.ini "$PROGRAMS/steps" threads=2 [ +a -a ]
    refute_contains "$(head -n 1 regionstat.out/*/*.csv)" histogram
    assert_equal "$(query_report "SELECT p99_ns FROM rows WHERE path = '/a'")" 4
    run ! "$REGIONSTAT" report --sort p50
    assert_contains "$output" 'run --percentiles'
    run ! "$REGIONSTAT" run -c own.ini --percentiles true
    assert_contains "$output" collide
}

@test "they sort, compare and gate" {
    result old '/steady:100=1000' '/spiky:50=980 9000=20' >old.csv
    result new '/steady:100=1000' '/spiky:50=980 10800=20' >new.csv
    assert_equal "$(query_report 'SELECT path FROM rows' --sort p50 old.csv | xargs)" '/ /steady /spiky'
    assert_equal "$(query_report 'SELECT path FROM rows' --sort p99_ns old.csv | xargs)" '/ /spiky /steady'
    run -0 "$REGIONSTAT" diff --fail-above p90@/spiky=1 --fail-above p99@/spiky=21 old.csv new.csv
    run -1 "$REGIONSTAT" diff --fail-above p99@/spiky=19 old.csv new.csv
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" 'from 9.00 us to 10.8 us (+20.00%)'
}

@test "calls that are in no histogram leave the percentiles empty, and a damaged one is refused" {
    result run '/a:100=10' '/b:7=1' >with.csv
    printf '%s\n' run,pid,program,thread_index,path,calls,time_ns run,2,app,0,/,1,900 run,2,app,0,/a,5,500 >without.csv
    assert_equal "$(query_report "SELECT path, p50_ns FROM rows WHERE depth > 0 ORDER BY path" with.csv without.csv | xargs)" '/a| /b|7'
    assert_contains "$("$REGIONSTAT" report with.csv without.csv | tr -s ' \n' ' ')" 'some calls were not timed one by one'
    "$REGIONSTAT" report --format csv with.csv without.csv >both.csv
    run -2 "$REGIONSTAT" diff --fail-above p50@/a=10 with.csv both.csv
    sed -i 's/100=10/100=x/' with.csv
    run ! "$REGIONSTAT" report with.csv
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" 'no list of NS=CALLS'
}

@test "an OpenMP worker's stays in a region are no calls of it" {
    gcc -fopenmp -I"$ROOT/include" -x c - <<'C'
#include <regionstat.h>
int main(void)
{
    for (int i = 0; i < 5; i++) {
        REGION_SCOPE("around");
#pragma omp parallel num_threads(3)
        REGION_ADD("members", 1);
    }
}
C
    OMP_WAIT_POLICY=passive "$REGIONSTAT" run -q --percentiles --openmp ./a.out
    assert_equal "$(calls_in "$(query_report "SELECT histogram_ns FROM rows WHERE path = '/around'")")" 5
    assert_equal "$(query_report "SELECT \"value.members\" FROM rows WHERE path = '/around'")" 15
}
