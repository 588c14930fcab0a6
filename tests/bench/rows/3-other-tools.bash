# A pair of another tool's markers under --markers, beside a call that uftrace times.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(other_tools)

# A figure counts only if every pair was counted.
taken_over_ns() {
    local figure
    figure=$(REGIONSTAT_MARKERS=all LD_PRELOAD=$SHIM "taken-over/$1" 20000)
    [[ $(calls_counted measured) == 400000 ]] && echo "$figure"
}

row_other_tools() {
    local round tool itt=${ITT_DIR:-$BUILD/ittapi}
    local -A titles=([likwid]=LIKWID [papi_high]=PAPI [itt]=ITT)
    local -A libraries=([likwid]=-llikwid [papi_high]=-lpapi [itt]="-I$itt/include -L$itt/lib -littnotify -ldl")
    mkdir -p taken-over
    ${CC:-cc} -O2 -o function_calls "$ROOT/tests/bench/function_calls.c"
    best=([time]=-)
    for tool in "${!titles[@]}"; do
        best+=(["$tool"]=-)
        # shellcheck disable=SC2086
        ${CC:-cc} -O2 -D_GNU_SOURCE -DTOOL="\"tools/$tool.h\"" -o "taken-over/$tool" \
            "$ROOT/tests/bench/function_calls.c" -pthread ${libraries[$tool]} 2>/dev/null || true
    done
    for ((round = 0; round < rounds; round++)); do
        for tool in "${!titles[@]}"; do best_of "$tool" taken_over_ns "$tool"; done
        best_of time uftrace_ns 20000
    done
    for tool in likwid papi_high itt; do
        compare "${titles[$tool]}'s markers, a pair" ns "${best[$tool]}" 'uftrace, time' "${best[time]}" under 3
    done
}
