#!/usr/bin/env bats
# Patched functions compute what they did before, and are counted. Every test looks at each build:
# gcc, clang and gcc -Os here, and arm64 with SVE and signed return addresses in pmu-vm.
# shellcheck disable=SC2317 # the checks are called by in_each_build

load helpers
load patched_regions

SOURCES=$BATS_TEST_DIRNAME/functions

# build DIRECTORY C_COMPILER CXX_COMPILER FLAGS...
build() {
    local cc=$2 cxx=$3 link
    mkdir -p "$1/private" && cd "$1" || return
    local flags=(-D_GNU_SOURCE -I"$ROOT/include" -pthread "${@:4}")
    $cc "${flags[@]}" -o conventions "$SOURCES/conventions.c" -lm
    $cc "${flags[@]}" -fno-builtin -o control "$SOURCES/control.c"
    $cc "${flags[@]}" -U_FORTIFY_SOURCE -o coroutines "$SOURCES/coroutines.c"
    $cc "${flags[@]}" -o callers "$SOURCES/callers.c"
    $cc "${flags[@]}" -o taken_over "$SOURCES/taken_over.c"
    $cxx "${flags[@]}" -o objects "$SOURCES/objects.cc"
    $cc "${flags[@]}" -o entries "$SOURCES"/entries{.c,_"$($cc -dumpmachine | cut -d- -f1)".S}
    $cc "${flags[@]}" -fopenmp -o teams "$SOURCES/teams.c"
    $cc "${flags[@]/-no-pie/-O2}" -fPIC -shared -o private/liblibrary.so "$SOURCES/library.c" \
        -Wl,--version-script="$SOURCES/library.map"
    # shellcheck disable=SC2016
    flags+=('-Wl,--enable-new-dtags,-rpath,$ORIGIN/private' "$SOURCES/user.c")
    $cc "${flags[@]}" -o user-loads -DLOADS
    for link in -Wl,-z,lazy -Wl,-z,now -fno-plt; do
        $cc "${flags[@]}" -s -o "user$link" $link -Lprivate -llibrary
    done
}

run_here() {
    build "$@" && sh "$SOURCES/cases.sh" "$SHIM"
}

run_in_vm() {
    local sysroot
    sysroot=--sysroot=$("$ROOT/scripts/pmu-vm" sysroot 2>/dev/null) || return 0
    [[ -e $BUILD/arm64/libregionstat.so ]] && command -v aarch64-linux-gnu-g++ >/dev/null || return 0
    build arm64 aarch64-linux-gnu-{gcc,g++} "$sysroot" -O2 -march=armv8.5-a+sve \
        -mbranch-protection=standard
    aarch64-linux-gnu-gcc "$sysroot" -O2 -o counted "$SOURCES/counted_aarch64.c"
    cp "$BUILD/arm64/libregionstat.so" "$SOURCES/cases.sh" .
    PMU_VM_CPU=max,pauth-impdef=on "$ROOT/scripts/pmu-vm" run . sh cases.sh /job/libregionstat.so
    mkdir neon && cp libregionstat.so neon
    aarch64-linux-gnu-gcc "$sysroot" -O2 -o neon/conventions "$SOURCES/conventions.c" -lm
    "$ROOT/scripts/pmu-vm" run neon sh -c './conventions >plain
        REGIONSTAT_FUNCTIONS="*" LD_PRELOAD=./libregionstat.so ./conventions >measured'
}

setup_file() {
    BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR enter_scratch
    local hardened=-fcf-protection
    [[ $(uname -m) == x86_64 ]] || hardened=-mbranch-protection=standard
    (run_in_vm) &
    local vm=$!
    (run_here gcc gcc g++ -O2 -march=native)
    (run_here small gcc g++ -Os -fno-pic -no-pie -fexceptions $hardened)
    if command -v clang >/dev/null; then (run_here clang clang clang++ -O2 -march=native); fi
    wait $vm
}

# in_each_build CASE CHECK: the case's output is as without the shim, and CHECK holds of its results.
in_each_build() {
    local results
    for results in "$BATS_FILE_TMPDIR"/*/results; do
        echo "$1, in $results"
        cd "$results" || return
        assert_equal "$(tail -n 1 "$1.plain")" 'status 0'
        diff "$1.plain" "$1.measured" | head -n 20
        cmp "$1.plain" "$1.measured"
        RESULTS=$1 LOG=$(<"$1.log") "${@:2}"
    done
}

# faults PATH_ENDING EXPECTED: a few more come from first touching code and stack.
faults() {
    assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE path GLOB '*$1'")" \
        "$2" $(($2 + 8))
}

@test "arm64 is among the builds, and keeps its vectors without SVE too" {
    [[ -d $BATS_FILE_TMPDIR/arm64 ]] || skip "needs scripts/pmu-vm, its g++ and make arm64"
    [[ -d $BATS_FILE_TMPDIR/arm64/results ]]
    grep -q ',scalable,' "$BATS_FILE_TMPDIR"/arm64/results/conventions/*/*.csv
    cd "$BATS_FILE_TMPDIR/arm64/neon"
    calls vectors 300
    cmp plain measured
}

@test "every class of argument and result, errno and -fipa-ra's registers survive" {
    check() {
        calls integers 300 reals 300 on_stack 300 in_pair 300 variadic 300 extended 300 \
            vectors 300 sets_errno 300 frugal 601
        faults /vectors 300
    }
    in_each_build conventions check
}

@test "functions nest with markers and with each other" {
    in_each_build nesting faults /outer/marked/inner/touch 300
}

@test "recursion adds calls to one row" {
    check() {
        assert_equal "$(query "SELECT calls FROM rows WHERE region = 'descend'")" 50000
        is_clean
    }
    in_each_build recursion check
}

@test "400,000 tail calls in a ring are counted, and take no memory" {
    check() {
        calls ping 200001 pong 200000
        faults /ping 0
    }
    in_each_build tail_calls check
}

@test "a function that is named alone counts the tail calls that lead back to it" {
    in_each_build interpreted calls add_one 1000
}

@test "a loop at a function's entry is no call, a tail call of itself is, and a doubt is noted" {
    check() {
        calls repeat_by_loop 10 repeat_by_tail_call 55 repeat_by_either 10
        assert_equal "$(query "SELECT region FROM rows WHERE notes LIKE '%missed%'")" repeat_by_either
    }
    in_each_build loops check
}

@test "calls from 4,096 places are counted and unwound, and no region pays for their stubs" {
    check() {
        calls callee 4096 depth 1
        assert_between "$(cell /main/caller page-faults.self)" 0 8
        faults /callee 0
        is_clean
    }
    in_each_build callers check
}

@test "longjmp ends the regions that it leaves, there and then" {
    check() {
        calls jumped_over 1000 jumper 1000
        faults /jumped_over 0
        faults /touch 500
        is_clean
    }
    in_each_build jumps check
}

@test "exceptions pass through, and end the regions that they leave" {
    check() {
        calls numeric::Solver::step 101 'relay<numeric::Solver, int>' 100 'Guard::~Guard' 200
        assert_between "$(cell /main page-faults.self)" 5000 5100
        assert_equal "$(query "SELECT path FROM rows WHERE notes LIKE '%unclosed%'")" ''
    }
    in_each_build objects check
}

@test "coroutines switch stacks and threads inside patched functions" {
    in_each_build contexts calls resume 200 yield 200 coroutine 2
}

@test "a coroutine's calls and markers hold its own work alone, in whichever thread resumes it" {
    check() {
        calls handle 100 yield 100 waiting 100 resume 102
        assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE path = '/resume/handle'")" 1000 1100
        assert_between "$(query "SELECT sum(\"page-faults\") FROM rows WHERE region = 'waiting'")" 600 700
        assert_equal "$(query "SELECT DISTINCT notes LIKE '%suspended%', max_ns FROM rows WHERE region = 'handle'")" '1|'
        is_clean
    }
    in_each_build scheduled check
}

@test "coroutines switch straight to one another, and a context is resumed twice" {
    check() {
        calls pass_on 100
        faults /pass_on 1000
        is_clean
    }
    in_each_build symmetric check
    in_each_build resumed_twice calls replay 1 resume 2
}

@test "a change of stack that is not followed is noted" {
    check() { grep -q 'changes stacks by longjmp' by_longjmp/*/*.ini; }
    in_each_build by_longjmp check
    assert_equal "$(cat jumps/*/*.ini signals/*/*.ini | grep -c 'changes stacks')" 0
    check() { assert_contains "$(cell /resume/hand_over notes)" unclosed; }
    in_each_build by_setcontext check
}

@test "backtrace gives the same frames" {
    in_each_build backtraces calls traced 305
}

@test "cancellation and pthread_exit run the cleanup handlers" {
    in_each_build cancellation calls cancelled 2 blocked 2
}

@test "a forked child leaves the function that forked; a vfork child adds nothing" {
    check() {
        faults /forker/touch 200
        assert_equal "$(query "SELECT count(*) FROM rows WHERE path GLOB '*/forker/*'")" 1
        calls run_true '' touch 3
        assert_equal "$LOG" ''
    }
    in_each_build children check
}

@test "signal handlers unwind from and jump out of any instruction" {
    check() {
        assert_equal "$(query "SELECT count(*) FROM rows WHERE path GLOB '*/busy/touch'")" 0
        faults /touch 400
        assert_equal "$LOG" ''
    }
    in_each_build signals check
}

@test "malloc, memcpy and read count the program's calls and not the shim's" {
    check() {
        assert_equal "$(query "SELECT group_concat(region || ' ' || calls) FROM
            (SELECT * FROM rows WHERE path GLOB '/case/*' ORDER BY region)")" \
            'free 1000,malloc 1000,memcpy 1000,memmove 100,read 250'
        assert_equal "$(query "SELECT path FROM rows WHERE path = '/read'")" ''
        is_clean
    }
    in_each_build libc_calls check
}

@test "all of libc and libstdc++ can be patched at once" {
    in_each_build all_libc_contexts calls pthread_create 29 yield 200
    in_each_build all_libc_cancellation calls pthread_cancel 1
    in_each_build all_libc_children calls fork 2
    refute_contains "$(<all_libc_children.log)" 'still open'
    in_each_build all_libc_jumps calls jumper 1000
    assert_equal "$(RESULTS=all_libc_jumps query "SELECT path FROM rows WHERE notes LIKE '%unclosed%'")" ''
    in_each_build all_libc_backtraces calls traced 305
    in_each_build all_libraries calls __cxa_throw 50
}

@test "hard entries are moved; those that cannot be are left alone and named" {
    check() {
        local name
        for name in $(nm ../entries | awk '$3 ~ /^can(not)?_/ { print $3 }'); do
            if [[ $name == can_* ]]; then
                assert_equal "$name $(cell "/main/$name" calls)" "$name 10"
            else
                calls "$name" ''
                grep -q "^name = $name@entries" entries/*/*.ini
            fi
        done
        assert_contains "$LOG" 'regionstat: left alone in entries: cannot_'
    }
    in_each_build entries check
}

@test "a stripped program's imports: lazy, -z now, -fno-plt, an ifunc and versions" {
    local link
    for link in -Wl,-z,lazy -Wl,-z,now -fno-plt; do
        in_each_build "user$link" calls library_plain 10 library_indirect 10 library_versioned 10 \
            library_local 11 library_start 1
    done
}

@test "a library from dlopen is found where it was, and patched before its constructor, each time" {
    in_each_build user-loads calls library_plain 10 library_indirect 10 library_versioned 10 \
        library_local 20 library_start 10
}

@test "OpenMP's entries are patched, and its teams compute what they did" {
    in_each_build teams calls forms.omp0 12 forms.omp1 12 forms.omp2 12 forms.omp3 12 '(task)' 12
}

@test "another tool's entries lead straight to the markers" {
    in_each_build taken_over calls step 3
    in_each_build taken_over faults /step 300
}

@test "emulated PMU: a function's instructions are its own, within 20 a call" {
    local results=$BATS_FILE_TMPDIR/arm64/results access
    [[ -d $results ]] || skip "needs scripts/pmu-vm, its g++ and make arm64"
    cd "$results"
    for access in 0 1; do
        export RESULTS=counted$access
        assert_between "$(cell /main/caller/thousand instructions)" 9800000 10200000
        assert_between "$(cell /main/caller instructions.self)" 830000 1230000
        assert_between "$(cell /main/recursive instructions)" 860000 1260000
    done
    diff conventions_from_registers.{plain,measured}
}
