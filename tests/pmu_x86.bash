# For suites that count on scripts/pmu-x86; load it after helpers. A boot takes seconds, so
# setup_file boots once for each machine and runs every case, and the tests read the results.
# shellcheck shell=bash disable=SC2034

PMU_X86=$ROOT/scripts/pmu-x86

have_pmu_x86() {
    "$PMU_X86" cpus &>/dev/null
}

# For `setup`. It ends in the directory that has a folder for each machine.
enter_pmu_x86_results() {
    have_pmu_x86 || skip "needs the emulated x86 PMU, which scripts/test --all builds"
    enter_scratch
    cd "$BATS_FILE_TMPDIR" || return
}

# In a guest: `measure CASE ARGUMENTS...` is `regionstat run`, with results in CASE/ and its output
# in CASE.log.
measure() {
    "$REGIONSTAT" run -o "$1" "${@:2}" </dev/null &>"$1.log"
}

# boot MACHINE CPU FUNCTION [ARGUMENTS...]: calls one of the suite's functions in a guest, in the
# folder MACHINE. It has `measure` and this file's paths, and PMU_X86_* variables choose the kernel.
# As many guests run at once as there are CPUs; wait_for_guests must follow.
boot() {
    local folder=$BATS_FILE_TMPDIR/$1
    mkdir -p "$folder"
    {
        declare -p ROOT BUILD SHIM REGIONSTAT PROGRAMS
        declare -f measure "$3"
        printf '%q ' "${@:3}"
    } >"$folder/guest.sh"
    if ((${#GUESTS[@]} >= $(nproc))); then
        wait "${GUESTS[0]}"
        GUESTS=("${GUESTS[@]:1}")
    fi
    # A case that fails is for its test to find; a guest that fails is not.
    {
        "$PMU_X86" run "$2" "$folder" bash -c 'bash guest.sh; true' &>"$folder/guest.log" ||
            fail "the guest $1 failed:" "$(<"$folder/guest.log")"
    } 3>&- &
    GUESTS+=($!)
}

wait_for_guests() {
    local guest
    for guest in "${GUESTS[@]}"; do wait "$guest"; done
    GUESTS=()
}

# counted MACHINE/CASE PATH COLUMN EXPECTED TOLERANCE [THREAD_INDEX]
counted() {
    assert_between "$(RESULTS=$1 cell "$2" "$3" "${6:-}")" $(($4 - $5)) $(($4 + $5)) ||
        fail "for $3 of $2 in $1, whose output was:" "$(<"$1.log")"
}
