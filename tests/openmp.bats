#!/usr/bin/env bats
# OpenMP's constructs as regions. Most tests look at GCC's build and at Clang's.
# shellcheck disable=SC2317 # the checks are called by with_each_compiler

load helpers

SOURCES=$BATS_TEST_DIRNAME/functions

setup_file() {
    local cc
    for cc in gcc clang; do
        command -v $cc >/dev/null || continue
        $cc -O2 -D_GNU_SOURCE -I"$ROOT/include" -fopenmp -o "$BATS_FILE_TMPDIR/teams-$cc" "$SOURCES/teams.c"
    done
}

setup() {
    enter_scratch
    export OMP_WAIT_POLICY=passive REGIONSTAT_OPENMP=yes
}

# with_each_compiler CASE CHECK...: the output is as without the shim, and CHECK holds of the results.
with_each_compiler() {
    local program
    for program in "$BATS_FILE_TMPDIR"/teams-*; do
        echo "$program $1"
        rm -rf regionstat.out
        "$program" "$1" >plain
        shimmed "$program" "$1" >measured 2>log
        cmp plain measured
        LOG=$(<log) "${@:2}"
    done
}

# calls REGION EXPECTED [REGION EXPECTED...]: over all paths and threads.
calls() {
    while (($#)); do
        assert_equal "$1 $(query "SELECT sum(calls) FROM rows WHERE region = '$1'")" "$1 $2"
        shift 2
    done
}

# faults PATH_ENDING EXPECTED: a few more come from first touching code and stack.
faults() {
    assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE path GLOB '*$1'")" \
        "$2" $(($2 + 50))
}

is_clean() {
    assert_equal "$LOG" ''
    assert_equal "$(query "SELECT path FROM rows WHERE notes LIKE '%unclosed%'")" ''
}

@test "each member has the region, under the starter's path, and waits apart" {
    check() {
        assert_equal "$(query "SELECT group_concat(\"page-faults\" / 100) FROM (SELECT * FROM rows
            WHERE path = '/solve/step.omp0' AND calls = 3 ORDER BY \"page-faults\")")" 3,6,9,12
        calls solve 1 step.omp1 12 step.omp1.wait 12
        assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE path = '/solve'")" 3000 3300
        assert_contains "$(cell /solve notes 1)" team
        # One member sleeps for 150 ms in all, and the other three wait for it.
        assert_equal "$(query "SELECT group_concat(region) FROM (SELECT * FROM rows
            WHERE region LIKE 'step.omp1%' AND time_ns > 1e8 ORDER BY region)")" \
            step.omp1,step.omp1.wait,step.omp1.wait,step.omp1.wait
        is_clean
    }
    with_each_compiler step check
}

@test "loops, sections, reductions, many shared variables and nested teams" {
    check() {
        calls forms.omp0 12 forms.omp1 12 forms.omp2 12 forms.omp3 12 '(task)' 12
        assert_equal "$(query "SELECT sum(calls) FROM rows
            WHERE path GLOB '/solve/forms.omp?/*omp*' AND path NOT GLOB '*.wait'")" 12
        is_clean
    }
    with_each_compiler forms check
}

@test "tasks that run at the barrier are not waiting" {
    check() {
        calls '(task)' 60
        faults '/(task)' 6000
    }
    with_each_compiler tasks check
}

@test "a cancelled team ends" {
    OMP_CANCELLATION=true with_each_compiler cancels calls cancels.omp0 12
}

@test "functions nest inside and around a team" {
    check() {
        calls step 3 touch 12
        faults /solve/step/step.omp0/touch 3000
    }
    REGIONSTAT_FUNCTIONS=touch,step with_each_compiler step check
}

@test "the wait does not cross the runtime's own functions" {
    check() {
        calls step.omp1 12 step.omp1.wait 12
        refute_contains "$LOG" 'still open'
    }
    REGIONSTAT_FUNCTIONS='*@libomp,*@libgomp' with_each_compiler step check
}

@test "a stripped OpenMP program's regions are named by address" {
    cc -O2 -s -fopenmp -I"$ROOT/include" -o teams "$SOURCES/teams.c"
    REGIONSTAT_OPENMP=yes shimmed ./teams step
    assert_equal "$(query "SELECT count(DISTINCT region) FROM rows WHERE region GLOB 'teams+0x*.omp'")" 2
}

@test "--openmp says so where it can see no teams: no runtime, or an old GCC's calls" {
    unset REGIONSTAT_OPENMP
    run -0 "$REGIONSTAT" run -q --openmp sh -c '/bin/true; true'
    assert_contains "$output" 'cannot measure OpenMP regions: no libgomp or libomp was found'
    run -0 "$REGIONSTAT" run -q --openmp --strict sh -c "/bin/true; $BATS_FILE_TMPDIR/teams-gcc tasks; true"
    assert_equal "$output" ''
    cat >old.c <<'C'
void GOMP_parallel_start(void (*)(void *), void *, unsigned), GOMP_parallel_end(void);
static void body(void *data) { (void)data; }
int main(void) { GOMP_parallel_start(body, 0, 2); body(0); GOMP_parallel_end(); }
C
    cc -o old old.c -lgomp
    run -0 "$REGIONSTAT" run -q --openmp ./old
    assert_equal "$output" \
        'regionstat: cannot measure the OpenMP regions of old: it starts teams as GCC did before 4.9'
}
