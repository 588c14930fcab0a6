# Instructions and cycles: on this machine's PMU, and on the one that scripts/pmu-vm emulates.
# shellcheck shell=bash disable=SC2154

rows+=(pmu vm)

row_pmu() {
    local -x BENCH_HARDWARE=1 REGIONSTAT_EVENTS=instructions,cycles
    local -x PAPI_EVENTS=perf::INSTRUCTIONS,perf::CYCLES
    local work='pair on a real PMU' command floor
    find_command group_read
    if ! "${command[@]}" 2>/dev/null; then
        not_measured "$work" 'this machine has no hardware counters'
        return
    fi
    measure 'shim rdpmc group_read clock papi_low papi_high' env pairs
    compare "$work" ns "${best[shim]}" 'PAPI high-level' "${best[papi_high]}" under 2
    # A hypervisor traps rdpmc, and a read() may then be the quicker.
    best[floor]=${best[rdpmc]}
    keep_best floor "$(calc "${best[group_read]} + ${best[clock]}")"
    floor=${best[floor]}
    compare '' ns "${best[shim]}" 'bare reads' "$floor" within 1.25
    compare '' ns "${best[shim]}" 'two PAPI_read' "${best[papi_low]}"
}

run_in_vm() {
    local vm=$ROOT/scripts/pmu-vm sysroot tool
    sysroot=$("$vm" sysroot) && make -s -C "$ROOT" BUILD="$BUILD" arm64 && mkdir -p vm || return
    for tool in markers papi_low papi_high; do
        compile_workloads vm $tool aarch64-linux-gnu-gcc --sysroot="$sysroot" \
            -L"$sysroot/usr/lib/aarch64-linux-gnu" || return
    done
    cp "$BUILD/arm64/libregionstat.so" "$ROOT/tests/bench/in-vm" vm && "$vm" run vm sh in-vm
}

# vm_count TOOL WORKLOAD: the instructions that TOOL reported for one call of the region `known`.
vm_count() {
    case $1 in
    shim)
        sqlite3 :memory: ".import --csv $(echo "vm/shim.$2"/*/*.csv) rows" \
            "SELECT 1.0 * instructions / calls FROM rows WHERE path = '/known' AND instructions > ''"
        ;;
    papi_low) cat "vm/papi_low.$2" ;;
    papi_high)
        awk -F'"' '$2 == "name" { known = $4 == "known" }
            known && $2 == "PAPI_TOT_INS" { total += $4; calls++ }
            END { if (calls) print total / calls }' "vm/papi_high.$2"/*/*.json
        ;;
    esac | grep . || echo -
}

vm_pair() {
    grep . "vm/$1.pairs" || echo -
}

vm_error() {
    calc "sqrt(( $(vm_count "$1" known) - 1000 ) ^ 2)"
}

# The loop around the nested pairs is counted as error too, for every tool alike.
vm_nested_error() {
    calc "$(vm_count "$1" nested) / 1000"
}

# vm_line WORK FIGURE MOST
vm_line() {
    local ours
    ours=$($2 shim)
    limit "$1" ins "$ours" "$3" 'two PAPI_read' "$($2 papi_low)"
    compare '' ins "$ours" 'PAPI high-level' "$($2 papi_high)"
}

row_vm() {
    if ! run_in_vm >vm.log 2>&1; then
        not_measured 'emulated PMU' "$(tail -n 1 vm.log)"
        return
    fi
    vm_line 'emulated: a pair executes' vm_pair 350
    vm_line 'emulated: error in 1,000' vm_error 20
    vm_line 'emulated: error a nested pair' vm_nested_error 20
}
