#!/usr/bin/env bats
# --markers: LIKWID, PAPI, Kokkos and ITT against their own libraries, and Caliper against a
# stand-in. ITT_DIR and CALIPER_DIR name the prefixes of others.
# shellcheck disable=SC2154 # Bats sets $stderr

load helpers

SOURCES=$ROOT/tests/annotations
COMPAT=$ROOT/include/regionstat-compat
ITT_DIR=${ITT_DIR:-$BUILD/ittapi}

setup() {
    enter_scratch
    unset "${!KOKKOS_@}" "${!INTEL_@}" "${!CALI_@}" "${!LIKWID_@}" "${!PAPI_@}"
    PATH=$BATS_FILE_TMPDIR:$PATH
}

need_header() {
    cc -E -x c++ "${@:2}" -imacros "$1" /dev/null &>/dev/null || skip "$1 is not installed"
}

# build PROGRAM COMPILER ARGUMENT...: once for the suite.
build() {
    [[ -e $BATS_FILE_TMPDIR/$1 ]] || "$2" -o "$BATS_FILE_TMPDIR/$1" "${@:3}"
}

build_likwid() {
    need_header likwid.h
    build likwid cc -O2 -DLIKWID_PERFMON "$SOURCES/likwid.c" -llikwid -pthread
}

build_papi() {
    need_header papi.h
    build papi cc -O2 "$SOURCES/papi.c" -lpapi
}

build_kokkos() {
    [[ -e /usr/include/trilinos/Kokkos_Core.hpp ]] || skip "Trilinos's Kokkos is not installed"
    build kokkos c++ -I/usr/include/trilinos "$SOURCES/kokkos.cc" -ltrilinos_kokkoscore
}

# Stripped, and with ittnotify hidden, as programs and libraries are shipped.
build_itt() {
    [[ -e $ITT_DIR/include/ittnotify.h ]] || skip "ittapi is not in $ITT_DIR; scripts/test --all fetches it"
    local flags=(-I"$ITT_DIR/include" "$SOURCES/itt.cc" "$ITT_DIR/lib/libittnotify.a" -pthread -ldl)
    build libsteps.so c++ -s -shared -fPIC -DLIBRARY -Wl,--exclude-libs,ALL "${flags[@]}"
    build itt-with-symbols c++ "${flags[@]}" "$BATS_FILE_TMPDIR/libsteps.so"
    build itt strip "$BATS_FILE_TMPDIR/itt-with-symbols"
}

build_caliper() {
    if [[ ${CALIPER_DIR:-} ]]; then
        build caliper c++ -I"$CALIPER_DIR/include" "$SOURCES/caliper.cc" -L"$CALIPER_DIR/lib" -lcaliper \
            -Wl,-rpath,"$CALIPER_DIR/lib"
    else
        build libcaliper.so c++ -shared -fPIC "$SOURCES/caliper/stand_in.cc"
        build caliper c++ -I"$SOURCES" "$SOURCES/caliper.cc" "$BATS_FILE_TMPDIR/libcaliper.so"
    fi
}

# measure TOOLS [OPTION...] COMMAND...: it must succeed.
measure() {
    rm -rf regionstat.out
    run -0 --separate-stderr "$REGIONSTAT" run -q -e page-faults --markers "$@"
}

regions() {
    query "SELECT path || '=' || sum(calls) || coalesce(':' || max(notes), '') FROM rows
        WHERE depth > 0 GROUP BY path ORDER BY path" | paste -sd' '
}

# The steps touch 100 pages each, and the first also the pages of its code.
assert_three_steps() {
    assert_between "$(cell "${1:-/solve/step}" page-faults)" 300 320
}

@test "LIKWID: regions on each thread, with no launcher, and the program reads their time and calls" {
    build_likwid
    measure likwid likwid
    assert_equal "$stderr$(regions)" '/solve=1 /solve/step=3 /step=3'
    assert_three_steps
    assert_equal "$(cell /step calls 1)" 2
    assert_equal "${lines[0]% *}; ${lines[1]}" 'step 0 4; unused 0 0 0'
    local ns
    ns=$(query "SELECT sum(time_ns) FROM rows WHERE region = 'step' AND thread_index = 0")
    assert_between "${lines[0]##* }" $((ns * 9 / 10)) $((ns * 11 / 10))
}

@test "LIKWID: a reset holds for the program, and the results say that they keep every call" {
    build_likwid
    measure likwid likwid reset
    assert_equal "${lines[2]% *}" 'step 0 1'
    assert_contains "$stderr" 'resets region "step"; the results keep'
    assert_equal "$(cell /step calls 0)" 2
}

@test "LIKWID: Fortran, with padded and long names" {
    need_header likwid.h
    need_command gfortran
    gfortran -I/usr/include -o marked "$SOURCES/likwid.f90" -llikwid
    measure likwid ./marked
    assert_equal "$stderr$output $(regions | tr -s x)" '0 3 /solve=1 /solve/step=3 /solve/x=1'
    assert_equal "$(query 'SELECT max(length(region)) FROM rows')" 300
}

@test "PAPI: high-level regions from C and Fortran, and PAPI writes nothing" {
    build_papi
    measure papi papi
    assert_equal "$stderr$output$(regions)" '/solve=1 /solve/step=3'
    assert_three_steps
    [[ ! -e papi_hl_output ]]
    need_command gfortran
    gfortran -o marked "$SOURCES/papi.f90" -lpapi
    measure papi ./marked
    assert_equal "$stderr$output$(regions)" /solve=1
}

@test "PAPI: the first region initializes the library, as programs expect" {
    need_header papi.h
    cc -o mixed "$SOURCES/papi_mixed.c" -lpapi -pthread
    ./mixed >/dev/null || skip "PAPI cannot be initialized here"
    measure papi ./mixed
    assert_equal "$stderr$(regions)" /solve=4
}

@test "LIKWID and PAPI open no counters, even where their variables ask for some" {
    need_command strace
    build_likwid
    build_papi
    opened() {
        strace -f -qq -o calls -e perf_event_open,openat -E "LD_PRELOAD=$SHIM" -E REGIONSTAT_MARKERS=all \
            -E REGIONSTAT_RECORDER=no "$1" >/dev/null
        grep -cE 'perf_event_open\(|/msr|likwid.out' calls
    }
    export PAPI_EVENTS=perf::PAGE-FAULTS LIKWID_MODE=-1 LIKWID_THREADS=0 LIKWID_FILEPATH=likwid.out \
        LIKWID_EVENTS=INSTR_RETIRED_ANY:FIXC0 REGIONSTAT_EVENTS=task-clock
    # PAPI tries a few events as it is initialized.
    cc -o without-papi -include papi.h -x c - -lpapi <<<'int main(void) { PAPI_library_init(PAPI_VER_CURRENT); }'
    cc -o without-likwid -I"$COMPAT" -DLIKWID_PERFMON "$SOURCES/likwid.c" -pthread
    assert_equal "$(opened papi)" "$(opened ./without-papi)"
    assert_equal "$(opened likwid)" "$(opened ./without-likwid)"
}

@test "a tool that is linked in, or loaded later, is taken over too" {
    build_papi
    cc -o linked "$SOURCES/papi.c" -l:libpapi.a -lpfm -ldl
    measure papi ./linked
    assert_equal "$stderr$(regions)" '/solve=1 /solve/step=3'
    need_command python3
    measure papi python3 -c 'import ctypes
papi = ctypes.CDLL("libpapi.so")
exit(papi.PAPI_hl_region_begin(b"late") | papi.PAPI_hl_region_end(b"late"))'
    assert_equal "$stderr$(regions)" /late=1
}

@test "markers nest with function regions, and are none themselves" {
    build_papi
    measure papi -f 'main,PAPI_hl_region_begin' papi
    assert_equal "$(regions)" '/main=1 /main/solve=1 /main/solve/step=3'
    assert_contains "$stderr" 'PAPI_hl_region_begin (it is a marker, which --markers takes over)'
}

@test "Kokkos: regions and kernels, by flag or by variable, and in place of another tool" {
    build_kokkos
    local expected='/solve=1 /solve/scan=1 /solve/step=3 /solve/sum=1'
    measure kokkos kokkos
    assert_equal "$stderr$output$(regions)" "$expected"
    assert_three_steps
    rm -r regionstat.out
    KOKKOS_PROFILE_LIBRARY=absent.so REGIONSTAT_MARKERS=kokkos run -0 shimmed kokkos
    assert_equal "$output$(regions)" "$expected"
}

@test "ITT: each kind of task, in a stripped program, by flag or by variable" {
    build_itt
    local expected='/solve=1 /solve/(unnamed)=1 /solve/step=3 /solve/timed=1 /step=1'
    measure itt itt kinds
    assert_equal "$stderr$output$(regions)" "$expected"
    assert_three_steps
    rm -r regionstat.out
    REGIONSTAT_MARKERS=itt run -0 shimmed itt kinds
    assert_equal "$output$(regions)" "$expected"
}

@test "ITT: a library whose constructor makes its domain" {
    build_itt
    measure itt itt library
    assert_equal "$stderr$(regions)" /step=3
    assert_three_steps /step
}

@test "ends without names: overlap, recursion, limits, fork and threads that follow one another" {
    build_itt
    measure itt itt crossed
    assert_equal "$(regions)" '/first=1 /first/second=1:overlap'
    assert_between "$(cell /first/second page-faults)" 100 199
    measure itt itt deep
    assert_equal "$(regions)" '/outer=1 /outer/recursive=10000:limit /outer/step=1'
    measure itt itt forked
    assert_equal "$stderr$(regions)" '/outer=2:inherited /step=3'
    measure itt --threads 5 itt threads
    assert_equal "$stderr$(regions | sed 's/:[a-z ]*//g; s/ //g')" /outer=50/outer/step=50
}

@test "Caliper: nested attributes are regions, and the others stay its own" {
    build_caliper
    CALI_CONFIG=runtime-report measure caliper caliper
    assert_equal "$output $(regions)" 'large /first=1 /second=1 /solve=1 /solve/step=3'
    assert_equal "$stderr" 'regionstat: the end of region "stray" matches no open region in its thread; ignored'
    assert_three_steps
}

@test "without the option a tool behaves as ever, and so does one that the option leaves out" {
    build_likwid
    run likwid
    local alone="$status $output"
    assert_contains "$alone" 'Running without Marker API'
    run "$REGIONSTAT" run -q likwid
    assert_equal "$status $output$(regions)" "$alone"
    run "$REGIONSTAT" run -q --markers papi likwid
    assert_equal "$status $(grep -v ^regionstat: <<<"$output")$(regions)" "$alone"
    run -0 "$REGIONSTAT" run -q env
    refute_contains "$output" connector
}

# hint_for ARGUMENT...
hint_for() {
    "$REGIONSTAT" run "$@" 2>&1 | sed -n "s/^regionstat: .* has another tool's markers; \(.*\) makes.*/\1/p"
}

@test "run mentions the option: for a program, its libraries and a wrapper's argument" {
    build_papi
    assert_equal "$(hint_for papi)" '--markers papi'
    assert_equal "$(hint_for env A=b "$BATS_FILE_TMPDIR/papi")" '--markers papi'
    assert_equal "$(hint_for --markers itt papi)" '--markers papi,itt'
    assert_equal "$(hint_for --markers papi papi)$(hint_for -q papi)$(hint_for true)" ''
    cc -shared -fPIC -o 'lib marked.so' "$SOURCES/papi.c" -lpapi
    cc -o indirect "$PWD/lib marked.so"
    assert_equal "$(hint_for ./indirect)" '--markers papi'
    echo 'int main(void) {}' | cc -o low-level -x c - -Wl,--no-as-needed -lpapi
    assert_equal "$(hint_for ./low-level)" ''
}

@test "run knows each tool's markers" {
    build_caliper
    assert_equal "$(hint_for caliper)" '--markers caliper'
    build_likwid
    assert_equal "$(hint_for likwid)" '--markers likwid'
    build_kokkos
    assert_equal "$(hint_for kokkos)" '--markers kokkos'
    build_itt
    assert_equal "$(hint_for itt-with-symbols kinds)" '--markers itt'
}

@test "a misspelt tool, a program with no markers and a missing connector are each reported" {
    run -125 "$REGIONSTAT" run --markers papi,likwd true
    assert_contains "$output" "--markers: markers takes all or some of likwid,papi,caliper,itt,kokkos, not 'likwd'; did you mean 'likwid'?"
    measure 'LIKWID, itt' --markers papi true
    assert_contains "$stderr" 'cannot measure the markers of likwid,papi,itt: none were found'
    run -125 "$REGIONSTAT" run -q -e task-clock --strict --markers all true
    assert_contains "$output" 'none were found'
    cp "$SHIM" .
    REGIONSTAT_MARKERS=kokkos LD_PRELOAD=./libregionstat.so run -0 env true
    assert_equal "$output" \
        'regionstat: cannot measure the markers of kokkos: libregionstat-connector.so is not beside libregionstat.so'
}

@test "with the compatibility headers, source builds with neither tool and needs no option" {
    local compiler flags=(-Wall -Wextra -Werror -D_GNU_SOURCE -I"$COMPAT")
    for compiler in 'cc -std=c99' 'c++ -x c++'; do
        $compiler "${flags[@]}" -o papi "$SOURCES/papi.c"
        $compiler "${flags[@]}" -o likwid -DLIKWID_PERFMON "$SOURCES/likwid.c" -pthread
        ./papi
        ./likwid reset
        rm -rf regionstat.out
        run -0 --separate-stderr "$REGIONSTAT" run -q sh -c './papi && ./likwid'
        assert_equal "$stderr$(regions)" '/solve=2 /solve/step=6 /step=3'
    done
    measure likwid ./likwid
    assert_equal "$stderr$(hint_for ./likwid)$(hint_for ./papi)" ''
    need_command gfortran
    gfortran -Wall -Werror -o marked "$ROOT/include/regionstat.f90" "$COMPAT/likwid.f90" "$SOURCES/likwid.f90"
    measure none ./marked
    assert_equal "$stderr$output $(regions | tr -s x)" '0 0 /solve=1 /solve/step=3 /solve/x=1'
}

@test "LIKWID's event names and groups get a hint" {
    run -125 "$REGIONSTAT" run -e CYCLES:FIXC1 true
    assert_contains "$output" "'CYCLES:FIXC1' names a counter, as LIKWID does; regionstat picks counters itself, so write 'cycles'"
    run -125 "$REGIONSTAT" run -e CPU_CLK_UNHALTED_REF:FIXC2,INSTR_RETIRED_ANY:FIXC0,FLOPS_DP,NO_SUCH:PMC0 true
    assert_contains "$output" "write 'ref-cycles'"
    assert_contains "$output" "write 'instructions'"
    assert_contains "$output" "'FLOPS_DP' is a group of LIKWID's; the nearest here is '@flops'"
    assert_contains "$output" "drop ':PMC0'"
    run "$REGIONSTAT" explain --cpu skl L2_RQSTS_ALL_DEMAND_DATA_RD:PMC1:EDGEDETECT
    assert_contains "$output" "write 'L2_RQSTS:ALL_DEMAND_DATA_RD'"
}
