#!/usr/bin/env bats
# Names and presets, counted by Linux's own Intel and AMD drivers on an emulated PMU.

load helpers
load pmu_x86

count_defaults() {
    measure once "$PROGRAMS/instructions" once
}

setup_file() {
    have_pmu_x86 || return 0
    boot skx skx count_defaults
    PMU_X86_KERNEL=6.1 boot zen3 zen3 count_defaults
    wait_for_guests
}

setup() {
    enter_pmu_x86_results
}

@test "cycles and instructions are counted by default" {
    local machine
    for machine in skx zen3; do
        counted $machine/once /million instructions 1000000 5
        counted $machine/once /million cycles 2000000 10
    done
}
