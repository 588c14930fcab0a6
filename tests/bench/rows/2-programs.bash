# What a process, a thread and a program with few markers pay.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(start cold thread scaling heavy)

# added_ms TOOL: over the same program with no tool.
added_ms() {
    calc "( ${best[$1]} - ${best[none]} ) / 1e6"
}

row_start() {
    local ours
    measure 'none shim papi_low papi_high' 'wall_ns warm 31'
    ours=$(added_ms shim)
    compare 'start and exit, added' ms "$ours" 'PAPI low-level' "$(added_ms papi_low)" under 10
    compare '' ms "$ours" 'PAPI high-level' "$(added_ms papi_high)"
    command -v perf >/dev/null || return 0
    best[perf]=$(best_wall_ns 11 perf stat -o /dev/null -e "$REGIONSTAT_EVENTS" ./markers) ||
        best[perf]=-
    compare '' ms "$ours" 'perf stat' "$(added_ms perf)"
}

row_cold() {
    local rounds=1
    measure 'none shim papi_low' 'wall_ns cold 3'
    compare 'the same, first event open' ms "$(added_ms shim)" 'PAPI low-level' "$(added_ms papi_low)"
}

# Whole processes are timed, so that writing a thread's rows is part of its cost.
row_thread() {
    local tools='none shim papi_low papi_high' threads=2000 tool
    local -A empty us
    measure "$tools" 'wall_ns warm 5' threads 0
    for tool in $tools; do empty[$tool]=${best[$tool]}; done
    measure "$tools" 'wall_ns warm 1' threads $threads
    for tool in $tools; do
        us[$tool]=$(calc "( ${best[$tool]} - ${empty[$tool]} - ${best[none]} + ${empty[none]} )" \
            "/ $threads / 1000")
    done
    compare 'thread with a pair, added' us "${us[shim]}" 'PAPI low-level' "${us[papi_low]}" under 5
    compare '' us "${us[shim]}" 'PAPI high-level' "${us[papi_high]}"

    local rounds=1
    measure 'shim papi_high' env thread-bytes $threads
    limit 'memory kept per thread' B "${best[shim]}" 1000 'PAPI high-level' "${best[papi_high]}"
    measure 'shim papi_high' env thread-descriptors $threads
    limit 'descriptors kept per thread' '' "${best[shim]}" 0 'PAPI high-level' "${best[papi_high]}"
}

row_scaling() {
    local rounds=2 time bytes
    local -x REGIONSTAT_THREADS=all
    measure shim 'wall_ns warm 1' threads 10000
    time=$(calc "${best[shim]} / 1e7")
    measure shim 'wall_ns warm 1' threads 100000
    compare 'time per thread, of 100,000' us "$(calc "${best[shim]} / 1e8")" 'of 10,000' "$time" within 1.2
    rounds=1
    measure shim env thread-bytes 10000
    bytes=${best[shim]}
    measure shim env thread-bytes 100000
    compare 'memory per thread, of 100,000' B "${best[shim]}" 'of 10,000' "$bytes" within 1.2
}

# beside_plain_counting WORK WORKLOAD...
beside_plain_counting() {
    measure 'shim group_read' env "${@:2}"
    compare "$1" ns "${best[shim]}" 'plain counting' "${best[group_read]}" within 1.02
}

row_heavy() {
    beside_plain_counting 'a fault, few markers' faults
    beside_plain_counting 'a fault, after 100,000 pairs' faults 100000
    beside_plain_counting 'a switch, few markers' switches
}
