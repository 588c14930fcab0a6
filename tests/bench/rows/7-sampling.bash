# What --sample costs, how soon its table comes, and whether that agrees with perf.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(sample hot-table hot-shares all-options)

# with_samples COMMAND...: a runner for `measure`, whose figure counts only if there were samples.
with_samples() {
    local figure
    figure=$(env "$@")
    [[ $1 != LD_PRELOAD=* ]] || grep -qs ',regionstat,' regionstat.out/*/samples/*.csv && echo "$figure"
}

compile_steady_job() {
    [[ -e steady_job ]] || ${CC:-cc} -O2 -g -o steady_job "$ROOT/tests/bench/steady_job.c"
}

# By CPU time, the recorder's included.
row_sample() {
    local round cpu_ns tool preload
    compile_steady_job
    best[none]=- best[shim]=-
    for ((round = 0; round < rounds; round++)); do
        for tool in none shim; do
            preload=
            [[ $tool == none ]] || preload=$SHIM
            read -r cpu_ns _ < <(./whole_run "LD_PRELOAD=$preload" REGIONSTAT_SAMPLE=yes ./steady_job 1000)
            keep_best $tool "$cpu_ns"
        done
    done
    "$REGIONSTAT" report --hot | grep -q ' mix ' || best[shim]=-
    rm -rf regionstat.out
    limit '--sample at 1 kHz, added' % "$(calc "100 * ${best[shim]} / ${best[none]} - 100")" 1.5
}

row_hot-table() {
    local rounds=3 plain ours theirs=-
    compile_steady_job
    plain=$(best_wall_ns 1 sh -c './steady_job 300')
    ours=$(best_wall_ns 1 sh -c "'$REGIONSTAT' run --sample ./steady_job 300 2>ours.txt")
    grep -q ' mix ' ours.txt || ours=-
    if command -v perf >/dev/null; then
        theirs=$(best_wall_ns 1 DEBUGINFOD_URLS= sh -c 'perf record -q --no-bpf-event -F 1000 -o perf.data \
            ./steady_job 300 && perf report -i perf.data --stdio >theirs.txt 2>&1') || theirs=-
    fi
    rm -rf regionstat.out perf.data*
    compare 'hot-function table, added' ms "$(calc "( $ours - $plain ) / 1e6")" \
        'perf record+report' "$(calc "( $theirs - $plain ) / 1e6")" under 3
}

# largest_difference WORK COMMAND...: among perf's five hottest functions, in points.
largest_difference() {
    limit "$1" '' "$("$ROOT/tests/sampling/beside-perf" "$REGIONSTAT" 5000 "${@:2}" |
        awk '{ gap = $2 > $3 ? $2 - $3 : $3 - $2; if (gap > most) most = gap }
            END { print NR == 5 ? most + 0 : "-" }')" 3
}

row_hot-shares() {
    if ! hash perf xz python3 2>/dev/null; then
        not_measured 'hot functions beside perf' 'it needs perf, xz and python3'
        return
    fi
    head -c 5000000 "$(realpath "$(command -v perf)")" >input
    largest_difference 'xz: points from perf' xz -c input
    largest_difference 'python3: points from perf' "$(python3 -c 'import sys; print(sys.executable)')" \
        -c 'for _ in range(8): sorted({str(i * i): i for i in range(500000)})'
}

row_all-options() {
    local plain
    measure shim env pairs
    plain=${best[shim]}
    REGIONSTAT_PERCENTILES=yes REGIONSTAT_SAMPLE=yes REGIONSTAT_INTERVAL=100ms \
        measure 'shim papi_low' with_samples pairs
    compare 'pair, sampled and all kept' ns "${best[shim]}" 'two PAPI_read' "${best[papi_low]}" under 40
    compare '' ns "${best[shim]}" 'a plain pair' "$plain"
}
