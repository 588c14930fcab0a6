#!/usr/bin/env bats
# `regionstat list`.

# shellcheck disable=SC2016
load helpers

# The word after a name in $output.
mark_of() {
    awk -v name="$1" '$1 == name { print $2; exit }' <<<"$output"
}

@test "list: tells what counts here from what is only known, as perf finds" {
    need_perf
    run -0 "$REGIONSTAT" list
    assert_equal "$(mark_of minor-faults)" counts
    if perf stat -x, -e instructions:u true 2>&1 | grep -q '^[1-9]'; then
        assert_equal "$(mark_of instructions) $(mark_of PAPI_TOT_INS)" "counts counts"
    else
        assert_equal "$(mark_of instructions) $(mark_of PAPI_TOT_INS) $(mark_of @branch)" "no no no"
        assert_contains "$output" "] this machine has no hardware counters"
    fi
}

@test "list: --cpu gives that CPU's events and presets" {
    [[ $(uname -m) == x86_64 ]] || skip "needs libpfm4's x86 tables"
    run -0 "$REGIONSTAT" list --cpu nhm
    assert_equal "$(mark_of L2_RQSTS:LD_MISS) $(mark_of PAPI_TOT_IIS) $(mark_of @topdown)" "known known no"
    assert_equal "$(mark_of RS_UOPS_DISPATCHED)" ""
    run -0 "$REGIONSTAT" list --cpu skl
    assert_equal "$(mark_of L2_RQSTS:LD_MISS)/$(mark_of PAPI_TOT_IIS)/$(mark_of @topdown)" /no/known
}

@test "list: a vendor's name is found as the vendor writes it, for Arm from x86 too" {
    run -0 "$REGIONSTAT" list --cpu zen5 'ls_dispatch.*'
    assert_equal "$(mark_of LS_DISPATCH:LD_DISPATCH)" known
    run -0 "$REGIONSTAT" list --cpu arm_a64fx sve_
    assert_equal "$(mark_of SVE_INST_RETIRED)" known
}

@test "list: works for every model that --cpus names" {
    "$REGIONSTAT" list --cpus | awk '{ print $1 }' >models
    assert_between "$(wc -l <models)" 30 1000
    while read -r model; do
        "$REGIONSTAT" list --cpu "$model" >listed
        grep -Eq '^  PAPI_TOT_CYC +known ' listed
    done <models
}

@test "list: a pattern is a glob for names, or text in names and descriptions" {
    run -0 "$REGIONSTAT" list 'M??OR-*'
    assert_equal "$(awk '/^  [a-z]/ { print $1 }' <<<"$output" | xargs)" "minor-faults major-faults"
    run -0 "$REGIONSTAT" list preempted
    assert_equal "$(mark_of context-switches)/$(mark_of cycles)" counts/
    run -1 "$REGIONSTAT" list no-such-event
    assert_contains "$output" "nothing matches 'no-such-event'"
}

@test "list: usage mistakes and a full disk are errors" {
    run -2 "$REGIONSTAT" list --cpu pentium9
    assert_contains "$output" "unknown CPU model 'pentium9'"
    run -2 "$REGIONSTAT" list a b
    run -2 sh -c '"$0" list >/dev/full' "$REGIONSTAT"
    assert_contains "$output" "No space left"
}

@test "list: fits 100 columns in a pipe, and still finds words in what it cuts off" {
    assert_between "$("$REGIONSTAT" list --cpu skl | wc -L)" 60 100
    run -0 "$REGIONSTAT" list preempted
    assert_contains "$output" "Times that the thread left its CPU, to wait or bec..."
}
