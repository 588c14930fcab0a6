# What --openmp adds to short constructs, with threads that sleep when they wait and with ones that spin.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(openmp)

# A figure counts only if every call was counted.
measured_construct_ns() {
    local figure
    figure=$(REGIONSTAT_OPENMP=yes LD_PRELOAD=$SHIM ./constructs)
    [[ $(calls_counted main.omp0.wait) == 500 ]] && echo "$figure"
}

# compare_constructs COMPILER WAIT_POLICY
compare_constructs() {
    local round
    local -x OMP_WAIT_POLICY=$2 OMP_PROC_BIND=spread
    best=([plain]=- [shim]=-)
    for ((round = 0; round < rounds; round++)); do
        best_of plain ./constructs
        best_of shim measured_construct_ns
    done
    compare "--openmp, $1 $2" us "$(calc "${best[shim]} / 1000")" plain \
        "$(calc "${best[plain]} / 1000")" within 1.05
}

row_openmp() {
    local compiler
    for compiler in gcc clang; do
        if ! $compiler -O2 -D_GNU_SOURCE -fopenmp -o constructs "$ROOT/tests/bench/constructs.c" 2>/dev/null; then
            not_measured "--openmp, $compiler" 'it cannot build with -fopenmp here'
            continue
        fi
        compare_constructs $compiler passive
        compare_constructs $compiler active
    done
}
