# Instructions and cycles: on this machine's PMU, and on those that scripts/pmu-vm and pmu-x86 emulate.
# shellcheck shell=bash disable=SC2154

rows+=(pmu vm x86)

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

# known_cell RESULTS EXPRESSION: from the shim's row for the region `known`.
known_cell() {
    local results=("$1"/*/*.csv)
    [[ -f ${results[0]} ]] && sqlite3 :memory: ".import --csv ${results[0]} rows" \
        "SELECT $2 FROM rows WHERE path = '/known' AND instructions > ''" | grep . || echo -
}

# vm_count TOOL WORKLOAD: the instructions that TOOL reported for one call of the region `known`.
vm_count() {
    case $1 in
    shim) known_cell "vm/shim.$2" '1.0 * instructions / calls' ;;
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

# run_on_x86 CPU PART...: leaves the figures of in-x86 in x86/CPU.
run_on_x86() {
    mkdir -p "x86/$1"
    "$ROOT/scripts/pmu-x86" run "$1" "x86/$1" env SHIM="$SHIM" TOOLS="$scratch" \
        sh "$ROOT/tests/bench/in-x86" "${@:2}" >"x86/$1.log" 2>&1 || true
}

x86_figure() {
    grep -s . "x86/$1" || echo -
}

# x86_error CPU TOOL
x86_error() {
    local count
    if [[ $2 == shim ]]; then count=$(known_cell "x86/$1/known" '1.0 * instructions / calls'); else count=$(x86_figure "$1/$2.known"); fi
    calc "sqrt(( $count - 1000 ) ^ 2)"
}

row_x86() {
    local cpus cpu command worst=0 error
    if ! cpus=$("$ROOT/scripts/pmu-x86" cpus 2>&1); then
        not_measured 'emulated x86 PMU' "$cpus"
        return
    fi
    find_command shim
    find_command papi_low 2>/dev/null || true
    for cpu in $cpus; do
        case $cpu in
        skx | adl) run_on_x86 "$cpu" known pairs brief ;;
        spr) run_on_x86 "$cpu" known top-down ;;
        *) run_on_x86 "$cpu" known ;;
        esac &
        while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n; done
    done
    wait
    limit 'x86: a pair on Skylake' ins "$(x86_figure skx/shim.pairs)" 225 \
        'two PAPI_read' "$(x86_figure skx/papi_low.pairs)"
    limit 'x86: a pair on Alder Lake' ins "$(x86_figure adl/shim.pairs)" 450 \
        'two PAPI_read' "$(x86_figure adl/papi_low.pairs)"
    limit 'x86: @topdown, Sapphire R.' ins "$(x86_figure spr/shim.top-down)" 800
    for cpu in $cpus; do
        error=$(x86_error "$cpu" shim)
        if [[ $worst != - && ($error == - || $(calc "$error > $worst") == 1*) ]]; then worst=$error; fi
    done
    limit 'x86: error in 1,000, worst CPU' ins "$worst" 5 'PAPI, Skylake' "$(x86_error skx papi_low)"
    for cpu in skx adl; do
        limit "x86: 204 ns on $cpu" ns "$(known_cell "x86/$cpu/brief" min_ns)" 350
        limit '  with read()' ns "$(known_cell "x86/$cpu/brief-by-read" min_ns)" 350
    done
}
