# For the recorder's suites; load it after helpers.
# shellcheck shell=bash

setup() {
    enter_scratch
    ulimit -c 0
}

teardown() {
    if [[ ${background:-} ]]; then kill -KILL "$background" 2>/dev/null || true; fi
}

# start STEP...: in the background, until it has written "ready".
start() {
    rm -f out # an earlier one would end the wait
    LD_PRELOAD=$SHIM "$PROGRAMS/steps" "$@" >out 3>&- &
    background=$!
    wait_for grep -q ready out
}
