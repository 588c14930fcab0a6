# A function region beside uftrace, which patches the same binary, and the time that patching takes.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(function patching)

# best_of NAME COMMAND...: keeps the least figure that COMMAND prints as best[NAME].
best_of() {
    keep_best "$1" "$("${@:2}" 2>/dev/null || true)"
    rm -rf uftrace.data*
}

# calls_counted PATTERN: the calls of the regions that match, in the one result there is.
calls_counted() {
    sqlite3 :memory: ".import --csv $(find regionstat.out -name '*.csv' -print -quit) rows" \
        "SELECT sum(calls) FROM rows WHERE region GLOB '$1' AND \"page-faults\" > ''"
    rm -rf regionstat.out
}

# A figure counts only if every call was counted.
function_region_ns() {
    local figure
    figure=$(REGIONSTAT_FUNCTIONS=measured LD_PRELOAD=$SHIM ./function_calls 20000)
    [[ $(calls_counted measured) == 400000 ]] && echo "$figure"
}

uftrace_ns() {
    local figure
    figure=$(uftrace record --no-libcall --no-event -P '^measured$' "${@:2}" ./function_calls "$1")
    uftrace report | grep -Eq " $((20 * $1)) +measured" && echo "$figure"
}

row_function() {
    local round
    ${CC:-cc} -O2 -o function_calls "$ROOT/tests/bench/function_calls.c"
    best=([shim]=- [time]=- [faults]=-)
    for ((round = 0; round < rounds; round++)); do
        best_of shim function_region_ns
        best_of time uftrace_ns 20000
        best_of faults uftrace_ns 2000 -T measured@read=page-fault
    done
    compare 'function region' ns "${best[shim]}" 'uftrace, time' "${best[time]}" under 3
    compare '' ns "${best[shim]}" 'uftrace, faults' "${best[faults]}"
}

row_patching() {
    local plain patched
    {
        echo 'volatile int sink; void other(void);'
        seq -f '%.0f' 10000 | sed 's/.*/int f&(int n) { if (n > &) other(); return sink + n; }/'
        echo 'void other(void) { sink = 1; } int main(void) { return f10000(0); }'
    } >many.c
    ${CC:-cc} -O1 -fno-inline -o many many.c
    plain=$(best_wall_ns 5 "LD_PRELOAD=$SHIM" ./many)
    rm -rf regionstat.out
    patched=$(best_wall_ns 5 'REGIONSTAT_FUNCTIONS=*' "LD_PRELOAD=$SHIM" ./many)
    if [[ $(calls_counted f10000) != 1 ]]; then patched=-; fi
    limit 'patching 10,000 functions' ms "$(calc "( $patched - $plain ) / 1000000")" 100
}
