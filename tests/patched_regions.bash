# Checks on the rows of patched functions and OpenMP constructs.
# shellcheck shell=bash

# calls REGION EXPECTED [REGION EXPECTED...]: over all paths and threads.
calls() {
    while (($#)); do
        assert_equal "$1 $(query "SELECT sum(calls) FROM rows WHERE region = '$1'")" "$1 $2"
        shift 2
    done
}

# The run said nothing in $LOG, and ended every region.
is_clean() {
    assert_equal "$LOG" ''
    assert_equal "$(query "SELECT path FROM rows WHERE notes LIKE '%unclosed%'")" ''
}
