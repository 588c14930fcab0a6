#!/usr/bin/env bats
# OpenMP's constructs as regions. Most tests look at GCC's build and at Clang's.
# shellcheck disable=SC2030,SC2031,SC2317 # the checks are called by with_each_compiler

load helpers
load patched_regions

SOURCES=$BATS_TEST_DIRNAME/functions

compilers() {
    echo gcc
    if command -v clang >/dev/null; then echo clang; fi
}

# build COMPILER OUTPUT FLAG...
build() {
    $1 -O2 -D_GNU_SOURCE -I"$ROOT/include" -fopenmp -o "$2" "${@:3}" "$SOURCES/teams.c"
}

setup_file() {
    local cc
    for cc in $(compilers); do build "$cc" "$BATS_FILE_TMPDIR/teams-$cc"; done
}

setup() {
    enter_scratch
    unset "${!OMP_@}" "${!GOMP_@}" "${!KMP_@}"
    export OMP_WAIT_POLICY=passive KMP_TEAMS_THREAD_LIMIT=4 REGIONSTAT_OPENMP=yes
}

measure() {
    rm -rf regionstat.out
    shimmed "$@" >measured 2>log
    LOG=$(<log)
}

# with_each_compiler CASE CHECK...: CHECK holds of the results.
with_each_compiler() {
    local cc
    for cc in $(compilers); do
        echo "$cc: $1"
        measure "$BATS_FILE_TMPDIR/teams-$cc" "$1"
        "${@:2}"
    done
}

# paths [GLOB]: each with its calls over all threads, but for the waits.
paths() {
    query "SELECT path || '=' || sum(calls) FROM rows
        WHERE path GLOB '${1:-*.omp*}' AND path NOT GLOB '*.wait' GROUP BY path" | paste -sd' '
}

# line_in FUNCTION [NTH]: of a parallel directive in teams.c.
line_in() {
    awk -v start="void $1[(]" -v nth="${2:-1}" '$0 ~ start { inside = 1 }
        inside && /^#pragma omp parallel/ && --nth == 0 { print NR; exit }' "$SOURCES/teams.c"
}

need_libdw() {
    PATH=$PATH:/sbin ldconfig -p | grep -qF libdw.so.1 || skip "libdw is not installed"
}

# faults PATH EXPECTED: a few more come from first touching code and stack.
faults() {
    assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE path GLOB '$1'")" \
        "$2" $(($2 + 99))
}

@test "each member has the region and a wait, under the starter's path" {
    check() {
        assert_equal "$(query "SELECT group_concat(\"page-faults\" / 100) FROM (SELECT * FROM rows
            WHERE path = '/solve/step.omp0' AND calls = 3 ORDER BY \"page-faults\")")" 3,6,9,12
        calls solve 1 step.omp0.wait 12
        faults /solve 3000
        assert_contains "$(cell /solve notes 1)" team
        is_clean
    }
    with_each_compiler step check
}

# Three times, the worker waits 100 ms for the starter, and then 100 ms for the next team.
check_wait() {
    local waited
    waited=$(cell /solve/team/waits.omp0.wait time_ns 1)
    assert_between "$waited" 1.5e8 $(($(cell /solve/team time_ns 0) + 150000000))
    assert_between "$(cell /solve/team time_ns 1)" "$waited" "$(cell / time_ns 1)"
    calls waits.omp0.wait 6
}

@test "a sleeping worker's wait ends with the team, takes no CPU time, and needs no barrier of ours" {
    check() {
        check_wait
        assert_between "$(cell /solve/team/waits.omp0.wait task-clock 1)" 0 7e7
        assert_between "$(cell / task-clock 1)" 0 7e7
    }
    with_each_compiler waits check
    check() {
        calls step.omp0.wait 12 GOMP_barrier '' __kmpc_barrier ''
    }
    REGIONSTAT_FUNCTIONS=GOMP_barrier,__kmpc_barrier with_each_compiler step check
    OMP_WAIT_POLICY=active GOMP_SPINCOUNT=0 KMP_BLOCKTIME=0 \
        REGIONSTAT_FUNCTIONS=GOMP_barrier,__kmpc_barrier with_each_compiler step check
}

@test "a spinning worker's CPU time is in its wait" {
    (($(nproc) > 1)) || skip "libgomp does not spin on one CPU"
    check() {
        check_wait
        assert_equal "$(cell /solve/team/waits.omp0.wait notes 1)" ''
        assert_between "$(cell /solve/team/waits.omp0.wait task-clock 1)" 1e4 1e12
    }
    OMP_WAIT_POLICY=active with_each_compiler waits check
}

@test "loops, sections, reductions, many shared variables and nested teams" {
    check() {
        assert_equal "$(<measured)" "$("$BATS_FILE_TMPDIR/teams-$cc" forms)"
        assert_equal "$(paths | sed 's,/solve/forms.,,g')" \
            'omp0=12 omp1=12 omp2=12 omp3=12 omp3/(task)=12 omp5=6 omp5/forms.omp6=12'
        is_clean
    }
    with_each_compiler forms check
}

@test "tasks are their construct's work at any barrier, and count once if untied or undeferred" {
    check() {
        assert_equal "$(paths | sed 's,/solve/tasks.,,g')" 'omp0=12 omp0/(task)=60 omp2=12 omp2/(task)=90'
        calls tasks.omp0.wait 12 tasks.omp2.wait 12
        faults '/solve/tasks.omp0/(task)' 6000
        faults '/solve/tasks.omp2/(task)' 6000
        is_clean
    }
    with_each_compiler tasks check
    OMP_WAIT_POLICY=active KMP_BLOCKTIME=1 OMP_THREAD_LIMIT=4 with_each_compiler tasks check
    OMP_WAIT_POLICY=active KMP_BLOCKTIME=1 OMP_CANCELLATION=true with_each_compiler tasks \
        calls '(task)' 150
}

@test "a construct is one region in an unrolled loop, in a league, and with a false if clause" {
    with_each_compiler unrolled calls unrolled.omp0 24
    REGIONSTAT_FUNCTIONS=league with_each_compiler league faults /solve/league/league.omp1 1200
    with_each_compiler alone calls alone.omp0 5 alone.omp0.wait 5
}

@test "a cancelled team ends" {
    OMP_CANCELLATION=true with_each_compiler cancels calls cancels.omp0 12 cancels.omp0.wait 12
    OMP_CANCELLATION=true OMP_WAIT_POLICY=active KMP_BLOCKTIME=1 with_each_compiler cancels \
        calls cancels.omp0 12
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
        calls step.omp0 12 step.omp0.wait 12
        refute_contains "$LOG" 'still open'
    }
    REGIONSTAT_FUNCTIONS='*@libomp,*@libgomp' with_each_compiler step check
}

@test "a marker that begins in one construct and ends in a later one is one region" {
    check() {
        assert_equal "$(paths '*[rtd]')" '/solve/outer=12 /solve/outer/first=12 /solve/outer/second=12'
        assert_equal "$(paths '*step*')" '/solve/outer/first/step.omp0=60 /solve/outer/second/step.omp0=12'
        calls spans.omp0 12 spans.omp0.wait 12 spans.omp1 12 spans.omp1.wait 12
        faults /solve/outer/first $((15000 + 240))
        faults /solve/outer/second 3000
        faults /solve/outer $((18000 + 360))
        faults /solve/spans.omp1 120
        assert_equal "$(query "SELECT path FROM rows WHERE notes GLOB '*overlap*'")" ''
        is_clean
    }
    with_each_compiler spans check
    OMP_WAIT_POLICY=active KMP_BLOCKTIME=1 with_each_compiler spans check
}

@test "such a marker may have another name in each thread" {
    check() {
        assert_equal "$(paths '*step*')" "$(echo /solve/t{0..3}/step.omp0=6)"
        faults /solve/t3 2400
        is_clean
    }
    with_each_compiler spans_by_thread check
}

@test "a name that spanned constructs earlier still holds the team's work when the starter alone marks it" {
    check() {
        assert_equal "$(paths '*step*')" /solve/outer/both/step.omp0=12
        faults /solve/outer/both 3000
        is_clean
    }
    with_each_compiler spans_then_not check
}

@test "where two such markers overlap, no construct is cut short" {
    check() {
        assert_equal "$LOG" \
            'regionstat: region "late" was still open when "early" ended: it is unclosed, or the two overlap'
        assert_equal "$(query "SELECT path FROM rows WHERE notes LIKE '%unclosed%'")" ''
        faults '/solve/*.omp?' 240
    }
    with_each_compiler spans_cross check
}

@test "the threads that libomp keeps for target tasks are in no construct" {
    check() {
        assert_equal "$(paths) $(tail -n1 measured)" ' 3'
        is_clean
    }
    with_each_compiler offloads check
}

@test "with -g, constructs go by their lines, and have the same paths under both compilers" {
    need_libdw
    local cc
    for cc in $(compilers); do
        build "$cc" teams -g
        measure ./teams step forms tasks unrolled league alone spans
        calls "step.omp@teams.c:$(line_in step)" 84 "tasks.omp@teams.c:$(line_in tasks 2).wait" 12
        query "SELECT path, sum(calls) FROM rows WHERE depth > 0 GROUP BY path" >"$cc.paths"
        diff gcc.paths "$cc.paths"
        is_clean
    done
}

@test "diff matches constructs that an edit has moved, or that one side only numbers" {
    need_libdw
    local run
    build gcc before -g
    build gcc numbered
    { seq 7 | sed 's,^,//,' && cat "$SOURCES/teams.c"; } >teams.c
    gcc -O2 -g -D_GNU_SOURCE -I"$ROOT/include" -I"$SOURCES" -fopenmp -o after teams.c
    for run in before numbered after; do "$REGIONSTAT" run -q -o $run.out -e page-faults ./$run tasks spans; done
    for run in before numbered; do
        run -0 "$REGIONSTAT" diff --format csv $run.out after.out
        refute_contains "$output" added
        refute_contains "$output" removed
        assert_contains "$output" "/solve/tasks.omp@teams.c:$(($(line_in tasks 2) + 7))/(task),"
    done
    run -0 "$REGIONSTAT" diff --fail-above "calls@/solve/tasks.omp@teams.c:$(($(line_in tasks) + 7))=0" before.out after.out
    assert_contains "$output" '6 of the OpenMP constructs had another name in the old run'
}

# in_library COMPILER FLAG...
in_library() {
    $1 -O2 -fopenmp -fno-exceptions -fPIC -shared "${@:2}" -o libkernels.so "$ROOT/tests/openmp/kernels.cc"
    cc -x c -o user -Wl,-rpath,"$PWD" - -L. -lkernels <<<'void run(), last_call();
        int main(void) { run(); last_call(); }'
    measure ./user
}

@test "a library's templates, lambdas and last calls have the same names under both compilers" {
    need_libdw
    local cc
    for cc in $(compilers); do
        in_library "$cc" -g
        assert_equal "$(paths | sed 's/.omp@kernels.cc//g')" \
            '/last_call:35=2 /solver::Grid::step:25=2 /solver::scale<double>:9=2 /solver::scale<float>:9=2'
        in_library "$cc"
        calls last_call.omp0 2
        in_library "$cc" -s
        calls last_call.omp0 2
    done
}

@test "without -g, a function that is also inlined keeps its constructs, and its caller's numbers" {
    cat >inlined.c <<'C'
#include <unistd.h>
void inner(void)
{
#pragma omp parallel num_threads(2)
    usleep(1);
}
int main(void)
{
    inner();
#pragma omp parallel num_threads(3)
    usleep(2);
}
C
    local cc
    for cc in $(compilers); do
        $cc -O2 -fopenmp -o inlined inlined.c
        measure ./inlined
        assert_equal "$(paths)" '/inner.omp0=2 /main.omp0=3'
    done
}

@test "gfortran's constructs go by their lines, also from a debug file" {
    need_libdw
    need_command gfortran
    printf '%s\n' 'module heat' contains 'subroutine diffuse' "!\$omp parallel num_threads(2)" \
        'call sleep(0)' "!\$omp end parallel" 'end subroutine' 'end module' \
        'use heat' 'call diffuse' end >heat.f90
    gfortran -O2 -g -fopenmp -o heat heat.f90
    objcopy --only-keep-debug --compress-debug-sections heat heat.debug
    objcopy --strip-all --add-gnu-debuglink=heat.debug heat
    measure ./heat
    assert_equal "$(paths)" /heat::diffuse.omp@heat.f90:4=2
}

@test "the program sees nothing of the search for lines, and without libdw there are numbers" {
    need_libdw
    cat >watchful.c <<'C'
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
int main(void)
{
    signal(SIGCHLD, _Exit);
#pragma omp parallel num_threads(2)
    rand();
    return dlopen("libdw.so.1", RTLD_LAZY | RTLD_NOLOAD) || waitpid(-1, NULL, WNOHANG) != -1;
}
C
    gcc -g -fopenmp -o watchful watchful.c
    measure ./watchful
    assert_equal "$(paths)" /main.omp@watchful.c:8=2
    gcc -shared -o libdw.so.1 -x c /dev/null
    LD_LIBRARY_PATH=$PWD measure ./watchful
    assert_equal "$(paths)" /main.omp0=2
}

@test "code that is not position-independent has the same names, and a stripped program has addresses" {
    local cc
    for cc in $(compilers); do
        build "$cc" teams -O0 -fno-pic -no-pie
        measure ./teams unrolled tasks
        calls unrolled.omp0 24 tasks.omp2 12
        strip teams
        measure ./teams unrolled
        [[ $(paths) =~ ^/solve/teams\+0x[0-9a-f]+\.omp=24$ ]] || fail "$(paths)"
    done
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
