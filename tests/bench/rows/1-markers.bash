# What a marker pair costs, counting task-clock, page-faults and context-switches.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(pair names depth cores fault switch unshimmed memory stall)

row_pair() {
    measure 'shim clock papi_low papi_high' env pairs
    compare 'marker pair' ns "${best[shim]}" 'two PAPI_read' "${best[papi_low]}" under 55
    compare '' ns "${best[shim]}" 'two clock reads' "${best[clock]}" within 1.5
    compare '' ns "${best[shim]}" 'PAPI high-level' "${best[papi_high]}"
}

# beside_plain_pair WORK PAIRS_PER_ROUND BOUND PEERS WORKLOAD...
beside_plain_pair() {
    local work=$1 pairs=$2 bound=$3 peers=$4 plain ours
    shift 4
    measure shim env pairs
    plain=${best[shim]}
    measure "shim $peers" env "$@"
    ours=$(calc "${best[shim]} / $pairs")
    compare "$work" ns "$ours" 'a plain pair' "$plain" within "$bound"
    [[ ! $peers ]] || compare '' ns "$ours" 'PAPI high-level' "$(calc "${best[papi_high]} / $pairs")"
}

row_names() {
    beside_plain_pair 'pair, 1,000 names in turn' 1000 2 papi_high names
}

# PAPI's high-level regions do not nest this deep.
row_depth() {
    beside_plain_pair 'pair at depth 50' 1 2 '' pairs 50
}

row_cores() {
    beside_plain_pair 'pair on every CPU at once' 1 1.1 papi_high cores
    # CPUs that share a core, or are busy, slow the bare clock too.
    local ours=${best[shim]}
    measure clock env cores
    compare '' ns "$ours" 'two clock reads' "${best[clock]}"
}

# added_to_disturbance WORK WORKLOAD
added_to_disturbance() {
    local ours
    measure 'none shim group_read papi_low' env "$2"
    ours=$(calc "${best[shim]} - ${best[none]}")
    compare "$1" ns "$ours" 'two group read()' "$(calc "${best[group_read]} - ${best[none]}")" within 1
    compare '' ns "$ours" 'two PAPI_read' "$(calc "${best[papi_low]} - ${best[none]}")"
}

row_fault() {
    added_to_disturbance 'pair around a fault, added' fault-pairs
}

row_switch() {
    added_to_disturbance 'pair around a switch, added' switch-pairs
}

row_unshimmed() {
    measure none env pairs
    limit 'pair without the shim' ns "${best[none]}" 1
}

# PAPI's growth is even, and 10 million of its pairs would take gigabytes: it is scaled up.
row_memory() {
    local rounds=1 ours
    measure shim env pair-bytes 10000000
    measure papi_high env pair-bytes 100000
    ours=$(calc "${best[shim]} * 10000")
    limit 'growth over 10 million pairs' kB "$ours" 0 \
        'PAPI high-level' "$(calc "${best[papi_high]} * 10000")"
}

row_stall() {
    local rounds=3
    measure shim env longest-pair 100000
    limit 'longest pair, 100,000 paths' ms "$(calc "${best[shim]} / 1e6")" 0.5
}
