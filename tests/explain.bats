#!/usr/bin/env bats
# `regionstat explain`. The codes expected are those in Intel's and Arm's event lists.

load helpers

# explain STATUS MODEL NAME...: leaves the text in $output, with its wrapping undone.
explain() {
    [[ $2 == arm* || $(uname -m) == x86_64 ]] || skip "needs libpfm4's x86 tables"
    run "-$1" "$REGIONSTAT" explain --cpu "${@:2}"
    output=$(tr -s ' \n' ' ' <<<"$output")
}

@test "explain: a name, a raw code and the vendor's numbers encode alike" {
    for name in LLC_MISSES longest_lat_cache.miss r412e cpu/event=0x2e,umask=0x41/; do
        explain 0 ivb_ep "$name"
        assert_contains "$output" "config=0x412e user perf r412e:u same as "
        assert_contains "$output" "missed L3"
    done
    explain 0 ivb_ep L2_RQSTS.ALL_DEMAND_DATA_RD
    assert_contains "$output" "config=0x324 "
}

@test "explain: a preset shows its parts and what it leaves out" {
    explain 0 nhm PAPI_L2_DCM
    assert_contains "$output" "+ L2_RQSTS:LD_MISS L2 load misses type=4 config=0x224"
    assert_contains "$output" "+ L2_RQSTS:RFO_MISS L2 RFO misses type=4 config=0x824"
    assert_contains "$output" "leaves out the L2 prefetchers"
    explain 1 skl PAPI_TOT_IIS
    assert_contains "$output" "not defined for Intel Skylake"
}

@test "explain: an inverted hit event counts cycles, which are not misses" {
    explain 0 nhm MEM_LOAD_RETIRED:L1D_HIT:i:c=1
    assert_contains "$output" "config=0x18001cb"
    assert_contains "$output" "counts cycles in which the base event did not occur at all"
    assert_contains "$output" "cycles with no hit are not misses"
    assert_contains "$output" "These count L1 misses: PAPI_L1_DCM, L1D:REPL, L1D_CACHE_LD:I_STATE"
    explain 0 nhm r40001cb
    assert_contains "$output" "occurred at least 4 times"
}

@test "explain: an event from another CPU's manual gets its home and the nearest here" {
    explain 1 nhm RS_UOPS_DISPATCHED
    assert_contains "$output" "not on this CPU (Intel Nehalem); it exists on Intel Core 2 (core)"
    assert_contains "${output#*the nearest here:}" UOPS_EXECUTED
    explain 0 core RS_UOPS_DISPATCHED
    assert_contains "$output" "config=0xa0 "
}

@test "explain: portable names work on Westmere and Sandy Bridge, and a prefix points to them" {
    for model in wsm snb; do
        explain 0 $model UNHALTED_REFERENCE_CYCLES ref-cycles PAPI_REF_CYC
        assert_contains "$output" "config=0x300 "
    done
    explain 1 wsm ix86arch::UNHALTED_REFERENCE_CYCLES
    assert_contains "$output" "write UNHALTED_REFERENCE_CYCLES, which works on Intel Westmere"
}

@test "explain: @topdown has the four shares on each kind of core" {
    for case in skl/IDQ_UOPS_NOT_DELIVERED spr/UOP_DROPPING arm_v2/STALL_SLOT 'amd64_fam19h_zen4/6 * cycles' \
        'amd64_fam1ah_zen5/8 * cycles'; do
        explain 0 "${case%%/*}" @topdown
        assert_contains "$output" "${case#*/}"
        for share in retiring bad_speculation frontend_bound backend_bound; do
            assert_contains "$output" " $share meaning "
        done
    done
}

@test "explain: Arm's presets need no Arm machine" {
    explain 0 arm_ac57 PAPI_L2_DCM INST_RETIRED
    assert_contains "$output" "config=0x8 "
    assert_contains "$output" "config=0x17 "
}

@test "explain: a config's own names" {
    explain 0 nhm -c "$ROOT/config/native.ini" l2_loads l2_load_hit_ratio
    assert_contains "$output" "config=0x124 "
    assert_contains "$output" "formula l2_load_hits / l2_loads"
}

@test "explain: mistakes name the nearest valid word" {
    explain 2 nhm L2_RQST:LD_MISS L2_RQSTS:LD_MIS L2_RQSTS papi_l2_dmc
    assert_contains "$output" "did you mean 'L2_RQSTS:LD_MISS'?"
    assert_contains "$output" "no unit mask or modifier 'LD_MIS'; did you mean 'L2_RQSTS:LD_MISS'?"
    assert_contains "$output" "its unit masks are IFETCHES, "
    assert_contains "$output" "did you mean 'PAPI_L2_DCM'?"
    explain 2 zen5 ls_dispatch.ld_dispatc ls_dispatch ex_ret_brn:c=999
    assert_contains "$output" "did you mean 'LS_DISPATCH:LD_DISPATCH'?"
    assert_contains "$output" "LS_DISPATCH needs a unit mask; its unit masks are ALL, LD_DISPATCH"
    assert_contains "$output" "c=0 to c=255, not 'c=999'"
    explain 2 spr OCR.DEMAND_DATA_RD.L3_HT
    assert_contains "$output" "did you mean 'OCR:DEMAND_DATA_RD:L3_HIT'?"
    explain 2 sapphire cycles
    assert_contains "$output" "unknown CPU model 'sapphire'; did you mean 'spr'?"
}

@test "explain: the hint for a cache's event is about that cache, and for a set's bare name the set" {
    local pair
    for pair in l1d-loads=L1-dcache-loads l1i-load-misses=L1-icache-load-misses \
        L1-cache-misses=L1-dcache-load-misses L1-dcahce-stores=L1-dcache-stores L2-load-misses=PAPI_L2_LDM \
        L2-stores=PAPI_L2_DCW L3-misses=LLC-load-misses d-tlb-write-miss=dTLB-store-misses \
        mem-loads=PAPI_LD_INS topdown=@topdown; do
        explain 2 skx "${pair%=*}"
        assert_contains "$output" "did you mean '${pair#*=}'?"
        explain 0 skx "${pair#*=}"
        refute_contains "$output" absent
    done
    explain 2 skx iTLB-stores
    refute_contains "$output" 'did you mean'
    explain 2 spr topdown
    assert_contains "$output" "did you mean '@topdown'?"
}

@test "explain: says whether an event counts on this machine" {
    run -0 "$REGIONSTAT" explain faults
    assert_equal "${lines[0]}" page-faults
    assert_equal "${lines[-1]}" "  here      counts"
}

@test "explain: a vendor's bare numbers get the two ways to write a code" {
    for code in 0x412e 412e 2e:41 2EH.41H; do
        explain 2 ivb $code
        assert_contains "$output" "unknown event '$code'; write a code as r412e"
    done
}

@test "check: estimates a schedule for Arm and AMD" {
    run -0 "$REGIONSTAT" check --cpu arm_ac57 -e cycles,r01,r02,r03,r04,r05,r06
    assert_contains "$output" "6 general, 1 fixed"
    assert_contains "$output" "all fit at once"
    run -0 "$REGIONSTAT" check --cpu amd64_fam1ah_zen5 -e @topdown,instructions
    assert_contains "$output" "6 general, 0 fixed"
    assert_contains "$output" "2 multiplex sets"
    # Each count of flops takes two of the six counters.
    run -0 "$REGIONSTAT" check --cpu zen5 -e PAPI_DP_OPS,PAPI_SP_OPS
    assert_contains "$output" "2 multiplex sets"
}

@test "check: a formula that would just fit in a set does not part those that share its events" {
    sets_of() {
        printf '%s\n' '[counters]' 'events = task-clock' '[metrics]' 'first = r01 + r02 + r03 + r04' \
            'ratio = r05 / r06' "$@" >sets.ini
        "$REGIONSTAT" check --cpu arm_ac57 -c sets.ini | sed -n 's/^ *multiplex set . *//p' | paste -sd '|'
    }
    assert_equal "$(sets_of 'other = r07 / r06')" 'r01, r02, r03, r04|r05, r06, r07'
    # Where they do not all fit, the largest stays whole.
    assert_equal "$(sets_of 'large = r05 + r06 + r07 + r08 + r09' 'last = r09 + r0a + r0b')" \
        'r05, r06, r07, r08, r09|r01, r02, r03, r04, r0a, r0b'
}

@test "check: fixed top-down metrics in another mode than slots are refused" {
    run -1 "$REGIONSTAT" check --cpu spr -e slots,topdown-retiring:k
    assert_contains "$output" "'slots' and 'topdown-retiring:k' come from one counter"
    "$REGIONSTAT" check --cpu spr -e slots:k,topdown-retiring:k
}
