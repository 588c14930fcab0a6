#!/usr/bin/env bats
# Each kind of event name, counted through the shim.

load helpers

result_info() {
    cat regionstat.out/*/*.ini
}

loaded_libraries() {
    LD_DEBUG=files shimmed /bin/true 2>&1
}

@test "events: libpfm4 is loaded only for a name that needs it" {
    refute_contains "$(loaded_libraries)" libpfm
    refute_contains "$(REGIONSTAT_EVENTS='cs,LLC-loads:k,r412e,cpu/event=0x2e/,PAPI_TOT_INS,@branch,@cache,@topdown' loaded_libraries)" libpfm
    assert_contains "$(REGIONSTAT_EVENTS=LLC_MISSES loaded_libraries)" libpfm
}

@test "events: the user's LIBPFM_ variables neither make noise nor change" {
    LIBPFM_VERBOSE=1 LIBPFM_DEBUG=1 LIBPFM_DEBUG_STDOUT=1 REGIONSTAT_EVENTS=PERF_COUNT_SW_TASK_CLOCK \
        run shimmed printenv LIBPFM_VERBOSE
    assert_equal "$output" 1
    assert_between "$(cell / task-clock)" 1 1e9
}

@test "events: without libpfm4, a native name is empty with the remedy" {
    : >libpfm.so.4
    LD_LIBRARY_PATH=$PWD REGIONSTAT_EVENTS=LLC_MISSES,task-clock run -0 shimmed /bin/true
    assert_contains "$output" "install libpfm4"
    assert_equal "$(cell / LLC_MISSES)" ""
    assert_between "$(cell / task-clock)" 1 1e9
}

@test "events: without libpfm4, the vendors' names and the presets work, and a slip gets a hint" {
    : >libpfm.so.4
    export LD_LIBRARY_PATH=$PWD
    run -0 "$REGIONSTAT" explain --cpu gnr ocr.demand_data_rd.l3_hit @flops
    assert_contains "$output" "config=0x12a config1=0x3f803c0001"
    run -1 "$REGIONSTAT" explain --cpu zen5 ex_ret_brm
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" "install libpfm4 (or libpfm); did you mean 'EX_RET_BRN'?"
    run -0 "$REGIONSTAT" check --cpu adl
    assert_contains "$output" "Intel Alder Lake"
    assert_contains "$output" "cpu_atom           Intel Gracemont"
}

@test "events: on a newer CPU, the message says what still works" {
    run -1 "$REGIONSTAT" explain --cpu intel/6/dd PAPI_L2_DCM
    assert_contains "$(tr -s ' \n' ' ' <<<"$output")" \
        "no event list for a newer Intel CPU, so it gets the architectural events and presets"
    "$REGIONSTAT" explain --cpu intel/6/dd cycles r412e cpu/event=0x2e/ l3_hit_ratio INST_RETIRED.ANY
}

@test "events: a result records a preset's caveat" {
    REGIONSTAT_EVENTS=PAPI_BR_MSP shimmed /bin/true
    assert_contains "$(result_info)" "name = PAPI_BR_MSP"
    assert_contains "$(result_info)" "caveat = counts "
}

@test "events: another CPU's event is empty with a reason, and so is a metric of it" {
    [[ $(uname -m) == x86_64 ]] || skip "needs libpfm4's x86 tables"
    printf '[metrics]\nper_call = RS_UOPS_DISPATCHED / calls\n' >job.ini
    run -0 "$REGIONSTAT" run -c job.ini -- true
    assert_contains "$(result_info)" "Intel Core 2"
    assert_equal "$(cell / RS_UOPS_DISPATCHED)$(cell / per_call)" ""
}

@test "events: a socket event that the machine lacks is empty with a reason" {
    run -0 "$REGIONSTAT" run -e uncore_none/event=1/,@energy,@memory -- true
    assert_contains "$output" "there is no PMU 'uncore_none' here"
    assert_equal "$(cell / uncore_none/event=1/)" ""
    run -0 "$REGIONSTAT" check --cpu icx -e @energy,@memory
    assert_contains "$output" "shared from socket package_joules, dram_joules, dram_bytes"
    run -0 "$REGIONSTAT" explain --cpu spr dram_bytes
    assert_contains "$output" "uncore_imc/event=0x05,umask=0xcf/"
    run -125 "$REGIONSTAT" run -e UNC_M_CAS_COUNT.RD -- true
    assert_contains "$output" "as PMU/TERMS/"
    run -2 "$REGIONSTAT" explain --cpu zen4 l3_lookup_state.l3_miss
    assert_contains "$output" "as PMU/TERMS/"
}

@test "events: perf's breakpoints are empty with that reason, and not taken for tracepoints" {
    run -0 "$REGIONSTAT" run -e mem:0x1000:rw -- true
    assert_contains "$output" "regionstat counts no breakpoints"
    assert_equal "$(cell / mem:0x1000:rw)" ""
}

@test "events: msr/tsc/ ticks while the thread runs, and not while it sleeps" {
    need_perf
    perf stat -e msr/tsc/ true &>/dev/null || skip "msr/tsc/ cannot be counted here"
    REGIONSTAT_EVENTS=msr/tsc/,task-clock shimmed bash -c 'for ((i = 0; i < 50000; i++)); do :; done; read -rt 0.3 <> <(:); :'
    # Between 0.8 and 6 GHz.
    assert_between "$(query 'SELECT 1.0 * max("msr/tsc/") / max("task-clock") FROM rows')" 0.8 6
}

@test "events: a tracepoint counts each system call" {
    need_perf
    [[ -r /sys/kernel/tracing/events/syscalls/sys_enter_write/id ]] ||
        skip "tracefs is not mounted, or not readable; the emulated PMU's test covers this"
    REGIONSTAT_EVENTS=syscalls:sys_enter_write shimmed dd if=/dev/zero of=/dev/null bs=1 count=500 status=none
    assert_equal "$(cell / syscalls:sys_enter_write)" 500
}

@test "events: presets, native names and tracepoints on the emulated arm64 PMU" {
    [[ -x $BUILD/arm64/regionstat ]] && "$ROOT/scripts/pmu-vm" sysroot &>/dev/null ||
        skip "needs scripts/pmu-vm and make arm64"
    cp "$BUILD"/arm64/{regionstat,libregionstat.so} .
    PMU_VM_ICOUNT=shift=1,sleep=off "$ROOT/scripts/pmu-vm" run . sh -c '
        mount -t tracefs nodev /sys/kernel/tracing
        ./regionstat list >listed
        ./regionstat run -e PAPI_TOT_INS,INST_RETIRED,cpu/inst_retired/,ipc,PAPI_L1_DCM,L1D_CACHE_REFILL \
            -e syscalls:sys_enter_getppid -- perf bench syscall basic -l 100000'
    local instructions
    instructions=$(cell / PAPI_TOT_INS)
    assert_between "$instructions" 1e6 1e9
    assert_between "$(cell / INST_RETIRED)" $((instructions - 1000)) $((instructions + 1000))
    assert_equal "$(cell / cpu/inst_retired/)" "$(cell / INST_RETIRED)"
    assert_between "$(cell / ipc)" 0.499 0.501
    assert_equal "$(cell / syscalls:sys_enter_getppid)" 100000
    # QEMU would take these codes, and read 0.
    assert_equal "$(cell / PAPI_L1_DCM)$(cell / L1D_CACHE_REFILL)" ""
    assert_contains "$(result_info)" "this Arm core does not implement the event"
    grep -Eq '^  INST_RETIRED +counts ' listed
    grep -Eq '^  L1D_CACHE_REFILL +no ' listed
}
