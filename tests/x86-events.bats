#!/usr/bin/env bats
# Names and presets, counted by Linux's own Intel and AMD drivers on an emulated PMU. The counts
# expected follow from the table in scripts/pmu-x86.d/pmu.c.
# shellcheck disable=SC2317 # boot calls the guests' functions

load helpers
load pmu_x86

# Each emulated CPU, and the name that regionstat must find for it.
declare -gA MODELS=([nhm]=nhm [wsm]=wsm_dp [snb]=snb_ep [ivb]=ivb [hsw]=hsw_ep [skx]=skx [icx]=icx
    [spr]=spr [emr]=emr [gnr]=gnr [srf]=srf [adl]=adl [zen2]=zen2 [zen3]=zen3 [zen4]=zen4 [zen5]=zen5)
SEVEN=PAPI_BR_INS,PAPI_BR_MSP,PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_RES_STL,PAPI_TOT_IIS,PAPI_L2_DCM

papi_presets() {
    "$REGIONSTAT" list --cpu "$1" 'PAPI_*' | awk '$2 == "known" { print $1 }'
}

# in_guest CPU PRESETS SEVEN
in_guest() {
    local work=(taskset 1 "$PROGRAMS/instructions" stalls) name
    export REGIONSTAT_PROGRAMS=instructions
    "$REGIONSTAT" check -e "$3" &>check.log
    measure presets -q --exact -e "$2" "${work[@]}"
    measure sets -q --exact -e @cache,@branch,@tlb,@flops "${work[@]}"
    measure topdown -q -e @topdown "${work[@]}"
    measure topdown2 -q --exact -e @topdown,@topdown2 "${work[@]}"
    case $1 in
    nhm)
        measure seven -e "$3" "$PROGRAMS/instructions" large
        measure seven-exact --exact -e "$3" "$PROGRAMS/instructions" large
        measure example --exact -e l2_hit_ratio,MEM_LOAD_RETIRED:L1D_HIT:i:c=1,RS_UOPS_DISPATCHED "${work[@]}"
        ;;
    ivb) measure example -e cpu/event=0x2e,umask=0x41/,LLC_MISSES "${work[@]}" ;;
    wsm | snb)
        measure example --exact -e ref-cycles,PAPI_REF_CYC,UNHALTED_REFERENCE_CYCLES "${work[@]}"
        ;;
    skx | zen3)
        [[ $1 == skx ]] && name=l2_rqsts.rfo_miss || name=ls_dispatch.store_dispatch
        measure named -e "$name" "$PROGRAMS/instructions" large
        perf stat -x, -o perf.log -e "$name:u" "$PROGRAMS/instructions" large
        ;;
    spr)
        measure named -e "ocr.demand_data_rd.l3_hit,L2_RQSTS.MISS,cpu/slots/,cpu/event=0xc0,name='mine'/" "${work[@]}"
        measure fixed -e slots:uk,topdown-retiring:uk "${work[@]}"
        ;;
    adl)
        measure e-core -e @topdown,PAPI_BR_CN,cpu_atom/branches/ taskset 2 "${work[@]:2}"
        measure e-core2 --exact -e @topdown2 taskset 2 "${work[@]:2}"
        measure named -e cpu_core/cycles/,cpu_core/r1a8/,INST_RETIRED:ANY,PAPI_BR_CN "${work[@]}"
        ;;
    esac
}

few_sets() {
    "$REGIONSTAT" check &>check.log
    measure defaults "$PROGRAMS/instructions" stalls
    measure topdown --exact -e @topdown,PAPI_DP_OPS "$PROGRAMS/instructions" stalls
}

setup_file() {
    have_pmu_x86 || return 0
    local cpu
    for cpu in "${!MODELS[@]}"; do
        boot "$cpu" "$cpu" in_guest "$cpu" "$(papi_presets "${MODELS[$cpu]}" | paste -sd,)" "$SEVEN"
    done
    PMU_X86_KERNEL=6.1 PMU_X86_SMP=1 boot no-e-cores adl few_sets
    PMU_X86_SMP=2,threads=2 boot smt skx few_sets
    wait_for_guests
}

setup() {
    enter_pmu_x86_results
}

# What the emulated PMU counts for each instruction: per_instruction CPU TYPE CONFIG
per_instruction() {
    local code=$(($3)) generic=(0 0 0x4f2e 0x412e 0xc4 0xc5)
    if (($2 == 0)); then
        case $((code &= 0xff)) in
        0) echo 2 && return ;;
        1) echo 1 && return ;;
        9) echo 3 && return ;;
        esac
        [[ $1 != zen* ]] || generic=(0 0 0 0 0xc2 0xc3)
        [[ $1 != nhm ]] || generic[5]=0x7f89 # Linux works round an erratum
        code=${generic[code]}
    fi
    echo $((1 + ((code & 255) + (code >> 8 & 255)) % 16))
}

# Prints "PRESET COUNT" for a million instructions on CPU 0, from the encodings that another machine
# works out for the model.
expected_counts() {
    local line name='' factor total presets
    mapfile -t presets < <(papi_presets "${MODELS[$1]}")
    while IFS= read -r line; do
        if [[ $line != ' '* ]]; then
            [[ ! $name ]] || echo "$name $((total * 1000000))"
            name=$line total=0 factor=1
        elif [[ $line =~ ^(  parts)?\ +([-+])\ (([0-9]+)\ \*)? && $line != *'  defined '* ]]; then
            factor=${BASH_REMATCH[2]}${BASH_REMATCH[4]:-1}
        elif [[ $line =~ type=([04])\ config=(0x[0-9a-f]+) && $line != *config=0xa000000* ]]; then
            total=$((total + factor * $(per_instruction "$1" "${BASH_REMATCH[@]:1}")))
        fi
    done < <(COLUMNS=1000 "$REGIONSTAT" explain --cpu "${MODELS[$1]}" "${presets[@]}" && echo)
}

# report MACHINE/CASE PATH: leaves the report's row, metrics included, in $ROW.
report() {
    declare -gA ROW=()
    local column value
    "$REGIONSTAT" report --format csv "$1" 2>/dev/null >"$BATS_TEST_TMPDIR/report.csv"
    while IFS='|' read -r column value; do ROW[$column]=$value; done < <(sqlite3 -batch -line :memory: \
        ".import --csv $BATS_TEST_TMPDIR/report.csv rows" "SELECT * FROM rows WHERE path = '$2'" |
        sed 's/^ *//; s/ = /|/')
    echo "$1 $2"
}

# millions MACHINE/CASE COLUMN N: the region of a million instructions counted N for each.
millions() {
    counted "$1" /flowing "$2" $(($3 * 1000000)) $(($3 * 1000))
}

# shares COLUMN THOUSANDTHS...
shares() {
    while (($#)); do
        assert_between "${ROW[$1]}" "$(($2 - 2))e-3" "$(($2 + 2))e-3" || fail "for $1"
        shift 2
    done
}

level_1() {
    report "$1" /flowing
    shares retiring 500 bad_speculation 125 frontend_bound 125 backend_bound 250
    # Two instructions of 2 cycles, and one that stalls for 10.
    report "$1" /stalled
    shares retiring 143 bad_speculation 36 frontend_bound 36 backend_bound 786
}

@test "check names each CPU, its kinds of core and its sets" {
    local cpu
    for cpu in "${!MODELS[@]}"; do
        assert_contains "$(<"$cpu/check.log")" "(${MODELS[$cpu]}), id "
        refute_contains "$(<"$cpu/check.log")" WRONG
    done
    assert_contains "$(<zen5/check.log)" "AMD Zen 5 (zen5), id amd/1a/2/4"
    assert_contains "$(<gnr/check.log)" "@cache, @branch, @tlb, @flops, @topdown, @topdown2, @energy"
    assert_contains "$(tr -s ' \n' ' ' <hsw/check.log)" "not @flops"
    assert_contains "$(<adl/check.log)" "cpu_core           Intel Golden Cove, on CPUs 0: 8 general"
    assert_contains "$(<adl/check.log)" "cpu_atom           Intel Gracemont, on CPUs 1: 6 general"
}

@test "every one of PAPI's presets that a CPU has is counted from its parts" {
    local cpu preset expected checked
    for cpu in "${!MODELS[@]}"; do
        report "$cpu/presets" /flowing
        checked=0
        # Bats traces every command, which is slow over a thousand presets.
        while read -r preset expected; do
            # The emulated counts are arbitrary, so there can be more misses than accesses.
            ((expected > 0)) || continue
            ((${ROW[$preset]:-0} > expected - expected / 1000 && ${ROW[$preset]:-0} < expected + expected / 1000)) ||
                fail "$preset on $cpu is '${ROW[$preset]}', not $expected"
            ((++checked))
        done < <(trap - DEBUG && expected_counts "$cpu")
        assert_between "$checked" 30 80
    done
}

@test "the sets give their ratios on every CPU, and flops where it has the events" {
    local cpu column
    for cpu in "${!MODELS[@]}"; do
        report "$cpu/sets" /flowing
        for column in l1_hit_ratio l2_hit_ratio branch_miss_ratio dtlb_mpki itlb_mpki; do
            assert_between "${ROW[$column]}" -100 1e5
        done
        [[ $cpu =~ nhm|wsm|hsw ]] || assert_between "${ROW[gflops]}" 1 2000
    done
    # 0xc7 with the masks 01, 04, 10 and 40 counts 9, 12, 8 and 8, for 1, 2, 4 and 8 operations.
    millions emr/sets PAPI_DP_OPS 129
    millions adl/sets PAPI_DP_OPS 65
    millions zen5/sets PAPI_FP_OPS 3
    millions srf/sets PAPI_FP_OPS 21
}

@test "@topdown gives the true shares, on each kind of core" {
    local machine
    for machine in {icx,spr,emr,gnr,srf,adl,no-e-cores}/topdown adl/e-core; do
        level_1 "$machine"
    done
    # Beside the watchdog these have too few counters for one multiplex set, so they took exact passes.
    for machine in {snb,ivb,hsw,skx,zen4,zen5}/topdown2; do
        level_1 "$machine"
    done
}

@test "with two threads on a core, top-down counts how long the sibling ran" {
    level_1 smt/topdown
    millions smt/topdown CPU_CLK_UNHALTED:ONE_THREAD_ACTIVE 3
    refute_contains "$(cat skx/topdown/*/*.csv)" ONE_THREAD_ACTIVE
}

@test "@topdown2 splits each share" {
    local cpu
    for cpu in spr emr gnr adl; do
        report $cpu/topdown2 /flowing
        shares fetch_latency 62 fetch_bandwidth 62 branch_mispredicts 62
        shares machine_clears 62 memory_bound 125 core_bound 125
        shares heavy_operations 250 light_operations 250
    done
    for cpu in snb ivb hsw skx icx; do
        report $cpu/topdown2 /flowing
        shares fetch_latency 62 fetch_bandwidth 62
        assert_between "${ROW[memory_bound]}" 0.001 1
    done
    for cpu in srf/topdown2 adl/e-core2; do
        report $cpu /flowing
        shares ifetch_latency 62 branch_mispredicts 62 machine_clears 62
        shares resource_bound 125
    done
    report zen4/topdown2 /flowing
    shares frontend_bound_latency 62 frontend_bound_bandwidth 62 retiring_fastpath 250
    report zen5/topdown2 /flowing
    shares frontend_bound_by_latency 62 retiring_from_microcode 250
}

@test "a name from perf list counts what perf stat counts" {
    local case
    for case in skx/L2_RQSTS:RFO_MISS zen3/LS_DISPATCH:STORE_DISPATCH; do
        # perf also counts the program's start.
        counted "${case%/*}/named" /large "${case#*/}" \
            "$(awk -F, '/:u/ { print $1 }' "${case%/*}/perf.log")" 3000000
    done
}

@test "off-core events, and perf's ways to write an event" {
    millions spr/named OCR:DEMAND_DATA_RD:L3_HIT 12
    millions spr/named L2_RQSTS:MISS 4
    millions spr/named cpu/slots/ 8
    millions spr/named mine 1
    counted spr/fixed /flowing topdown-retiring:uk 4000000 100000
    millions adl/named cpu_core/cycles/ 2
    millions adl/named cpu_core/r1a8/ 10
    millions adl/named INST_RETIRED:ANY 1
    millions adl/e-core cpu_atom/branches/ 5
}

@test "a preset on a hybrid CPU is the event of whichever core ran" {
    millions adl/named PAPI_BR_CN 6 # 0x11c4
    millions adl/e-core PAPI_BR_CN 3 # 0x7ec4
}

@test "Alder Lake without E-cores counts on Linux 6.1" {
    millions no-e-cores/defaults instructions 1
    millions no-e-cores/defaults cycles 2
    millions no-e-cores/topdown PAPI_DP_OPS 65
}

@test "the manual's examples count on the CPUs that they name" {
    millions ivb/example cpu/event=0x2e,umask=0x41/ 16
    millions ivb/example LLC_MISSES 16

    # (7 + 13) misses in (8 + 1) accesses: the emulated counts owe nothing to a cache.
    millions nhm/example PAPI_L2_DCM 20
    millions nhm/example PAPI_L2_DCA 9
    report nhm/example /flowing
    shares l2_hit_ratio -1222
    millions nhm/example MEM_LOAD_RETIRED:L1D_HIT:i:c=1 13
    assert_equal "${ROW[RS_UOPS_DISPATCHED]}" ""
    assert_contains "$(<nhm/example.log)" "Intel Core 2"

    local cpu event
    for cpu in wsm snb; do
        for event in ref-cycles PAPI_REF_CYC UNHALTED_REFERENCE_CYCLES; do
            millions $cpu/example $event 3
        done
    done
}

@test "seven events on Nehalem take two multiplex sets, or two exact passes" {
    assert_contains "$(<nhm/check.log)" "2 multiplex sets"
    local pair
    for pair in PAPI_TOT_INS=1 PAPI_TOT_CYC=2 PAPI_RES_STL=4 PAPI_TOT_IIS=2 PAPI_BR_INS=5 PAPI_L2_DCM=20; do
        counted nhm/seven /large "${pair%=*}" $((${pair#*=} * 100000000)) $((${pair#*=} * 1000000))
        counted nhm/seven-exact /large "${pair%=*}" $((${pair#*=} * 100000000)) 200
    done
    assert_contains "$(<nhm/seven-exact.log)" "pass 2 of 2"
}
