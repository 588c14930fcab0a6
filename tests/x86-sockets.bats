#!/usr/bin/env bats
# Energy and memory traffic, under Linux's own drivers for an emulated Zen 4. Then, in the same guest,
# a made-up sysfs gives it two sockets of 100 W, and two memory controllers that count page faults.
# shellcheck disable=SC2317 # boot calls the guest's function

load helpers
load pmu_x86

READS=uncore_imc/cas_count_read/

in_guest() {
    # The guest's clock jumps while it waits for the host's files.
    local results=$PWD instructions=../bin/instructions steps=../bin/steps reads=$1
    mkdir -m 777 /dev/shm/results /dev/shm/bin
    cd /dev/shm/results || return
    install -m 755 -t ../bin "$REGIONSTAT" "$SHIM" "$PROGRAMS"/{instructions,steps}
    REGIONSTAT=/dev/shm/bin/regionstat
    # `launch ONE TWO` runs two commands as a job's ranks, each on a CPU of its own.
    cat >launch <<'END'
export PMIX_NAMESPACE=job$$ OMPI_COMM_WORLD_SIZE=2
OMPI_COMM_WORLD_RANK=0 taskset 1 $1 &
OMPI_COMM_WORLD_RANK=1 taskset 2 $2
wait
END
    beside_perf() {
        perf stat -a -x, -o "$1.perf" -e power/energy-pkg/,amd_umc/event=0x0a/ \
            "$REGIONSTAT" run -q -o "$1" -e @energy,@memory "${@:2}" &>"$1.log"
    }
    beside_perf one -e "@flops$(printf ,amd_l3/event=%d/ {1..8})" "$instructions" phases
    beside_perf two dash launch "$instructions phases" "$instructions phases"
    setpriv --reuid=65534 "$REGIONSTAT" run -q -o nobody -e @energy,@memory "$instructions" once &>nobody.log

    put() { mkdir -p "${1%/*}" && echo "$2" >"$1"; }
    # put_box PMU EVENT SOFTWARE_EVENT SCALE UNIT
    put_box() {
        local box=/sys/bus/event_source/devices/$1
        put "$box/type" 1
        put "$box/cpumask" 0,1
        put "$box/format/event" config:0-7
        put "$box/events/$2" "event=$3"
        put "$box/events/$2.scale" "$4"
        put "$box/events/$2.unit" "$5"
    }
    mount -t tmpfs none /sys/bus/event_source/devices
    put_box power energy-pkg 0 1e-7 Joules
    put_box uncore_imc_0 cas_count_read 2 0.25 MiB
    put_box uncore_imc_1 cas_count_read 2 0.25 MiB
    for cpu in 0 1; do
        mount -t tmpfs none "/sys/devices/system/cpu/cpu$cpu/topology"
        put "/sys/devices/system/cpu/cpu$cpu/topology/core_siblings_list" "$cpu"
    done

    export REGIONSTAT_EVENTS=package_joules,watts,$reads REGIONSTAT_PROGRAMS=steps
    local tries=0 alone=(-q taskset 1 "$steps") wait=(+wait wait_ms=200 -wait)
    measure sockets -q --layout host dash launch "$steps +work wait_ms=600 -work" \
        "$steps +work wait_ms=300 touch=2000 wait_ms=300 -work"
    measure threads --interval 50ms "${alone[@]}" threads=4 [ "${wait[@]}" ]
    measure folded --threads 1 "${alone[@]}" repeat=4 [ threads=1 [ +touch wait_ms=25 touch=500 wait_ms=25 -touch ] ]
    measure family "${alone[@]}" fork [ "${wait[@]}" ] exec_rest="$steps" +last wait_ms=200 raise=9
    measure blended "${alone[@]}" repeat=15 [ +a wait_ms=2 -a +b wait_ms=2 -b ] +once wait_ms=2 -once "${wait[@]}"
    measure passing "${alone[@]}" repeat=20 [ fork [ ] wait_ms=5 ]
    # A wait for the host's files can stretch any one of them.
    until grep -qs short brief/*/*.csv || ((++tries > 20)); do measure brief "${alone[@]}"; done
    measure series --interval 50ms "${alone[@]}" repeat=2 [ "${wait[@]}" ]
    measure exact --exact -e "$REGIONSTAT_EVENTS" "${alone[@]}" +wait wait_ms=400 -wait
    REGIONSTAT_RECORDER=no measure alone "${alone[@]}" +wait wait_ms=50 -wait
    measure disturbed "${alone[@]}" system="taskset 2 $instructions phases"
    cp -r . "$results"
}

setup_file() {
    have_pmu_x86 || return 0
    PMU_X86_SMP=2 boot zen4 zen4 in_guest "$READS"
    wait_for_guests
}

setup() {
    enter_pmu_x86_results
    cd zen4 || return
}

# sum CASE PATH COLUMN [CONDITION]
sum() {
    RESULTS=$1 query "SELECT sum(\"$3\") FROM rows WHERE path = '$2' AND ${4:-1}"
}

# reported CASE PATH COLUMN [OPTION...]: the cell of the report's CSV, in each row of that path.
reported() {
    "$REGIONSTAT" report --format csv "${@:4}" "$1" >"$BATS_TEST_TMPDIR/report.csv"
    RESULTS=$BATS_TEST_TMPDIR query "SELECT \"$3\" FROM rows WHERE path = '$2'"
}

said_of() {
    "$REGIONSTAT" report "$1" 2>&1 | tr -s ' \n' ' '
}

calculate() {
    LC_ALL=C awk "BEGIN { printf \"%.6f\", $1 }"
}

# From the table in scripts/pmu-x86.d/pmu.c.
joules_of() { calculate "$1 / 1024 / 65536"; }
bytes_of() { calculate "$1 * 11 * 64"; }

@test "sockets: a run's sum lies between its known work and perf's count of the host, for one rank and two" {
    # The work is 120 million instructions a rank, of which the first reading may miss a few.
    for case in one:110e6 two:225e6; do
        name=${case%:*}
        assert_between "$(sum "$name" / package_joules)" "$(joules_of "${case#*:}")" \
            "$(grep energy-pkg "$name.perf" | cut -d, -f1)"
        assert_between "$(sum "$name" / dram_bytes)" "$(bytes_of "${case#*:}")" \
            "$(calculate "64 * $(grep amd_umc "$name.perf" | cut -d, -f1)")"
    done
    # The ranks' recorder is not their launcher's, and that one must leave them the socket.
    assert_between "$(sum two /long package_joules)" "$(joules_of 160e6)" "$(joules_of 240e6)"
}

@test "sockets: regions get what their work took, and one that is too short gets nothing" {
    assert_between "$(sum one /long package_joules)" "$(joules_of 80e6)" "$(joules_of 102e6)"
    assert_between "$(sum one "/a third" dram_bytes)" "$(bytes_of 24e6)" "$(bytes_of 37e6)"
    assert_between "$(reported one /long flops_per_byte)" "$(calculate "3 / 704 / 1.14")" "$(calculate "3 / 704 / 0.88")"
    assert_equal "$(RESULTS=one query "SELECT package_joules, dram_gbs, notes FROM rows WHERE path = '/small'")" "||shared short"
    assert_equal "$(RESULTS=one cell /long notes)" shared
    assert_contains "$(said_of one)" "dram_joules: not counted: this machine has no power/energy-ram/"
    assert_equal "$(RESULTS=brief query "SELECT package_joules, notes FROM rows WHERE notes LIKE '%short'")" "|shared short"
}

@test "sockets: eight events on the L3's six counters take turns, and are scaled" {
    # Event 1 counts 2 for each instruction, and a joule is 2^26 instructions.
    assert_between "$(RESULTS=one query "SELECT \"amd_l3/event=1/\" / package_joules / (1 << 26) FROM rows
        WHERE path = '/a third'")" 1.9 2.1
    assert_between "$(RESULTS=one cell / amd_l3/event=1/.coverage)" 0.5 0.95
    assert_contains "$(said_of one)" "scaled (~), as events took turns"
}

@test "sockets: without the privilege, the setting is named and the core's fills stand in" {
    local said
    said=$(<nobody.log)$(said_of nobody)
    assert_contains "$said" "cannot count package_joules: kernel.perf_event_paranoid = 2 forbids"
    assert_contains "$said" "sysctl kernel.perf_event_paranoid=0"
    assert_contains "$said" "dram_bytes: taken from dram_fill_bytes, which leaves out write-backs"
    assert_equal "$(RESULTS=nobody cell /million package_joules)" ""
    counted nobody /million dram_bytes $((64 * 13 * 1000000)) 100000
    run -2 "$REGIONSTAT" diff nobody one --fail-above dram_bytes=1000000
    assert_contains "$output" "different source"
}

@test "sockets: each rank has its own socket's count, summed over boxes and scaled, and the job has both" {
    assert_between "$(sum sockets /work "$READS" "rank = 1")" 980 1500
    assert_between "$(sum sockets /work "$READS" "rank = 0")" 0 500
    for watts in $(reported sockets /work watts --by rank); do assert_between "$watts" 90 105; done
    assert_between "$(reported sockets /work watts)" 175 210
    assert_contains "$(said_of sockets)" "$READS: in MiB"
}

@test "sockets: a socket's power is shared by its threads, and whole again in their process" {
    assert_between "$(reported threads / watts)" 95 108
    assert_between "$(reported threads /wait watts --by thread | sed -n 2p)" 5 50
}

@test "sockets: each interval has its own power" {
    assert_between "$(reported threads / watts --series | sed -n 2p)" 90 110
    assert_between "$(reported threads / watts --from 100ms)" 90 110
}

@test "sockets: a process that lives for a moment shows its socket's power, and not that of the whole reading" {
    assert_between "$(RESULTS=passing query "SELECT avg(watts) FROM rows WHERE time_ns < 5e6")" 50 130
    assert_between "$(reported passing / watts)" 95 105
}

@test "sockets: shares survive folding, fork, exec, SIGKILL and --exact" {
    assert_between "$(sum folded /touch "$READS")" 970 1050
    assert_between "$(RESULTS=family cell /wait watts)" 25 75 # its parent waits too
    assert_between "$(RESULTS=family cell /last watts)" 85 105
    assert_between "$(RESULTS=exact cell /wait package_joules)" 36 50
    assert_between "$(RESULTS=exact cell /wait watts)" 90 105
}

@test "sockets: a region whose calls are shorter than a reading says so" {
    assert_equal "$(RESULTS=blended query "SELECT region, notes FROM rows WHERE depth = 1")" \
        $'a|shared blended\nb|shared blended\nonce|shared short\nwait|shared'
}

@test "sockets: each interval has its own energy, and they add up" {
    reported series /wait watts --series >/dev/null
    assert_equal "$(RESULTS=$BATS_TEST_TMPDIR query "SELECT count(*) > 3, total(watts NOT BETWEEN 70 AND 130)
        FROM rows WHERE path = '/wait' AND time_ns > 40e6 AND notes NOT LIKE '%unshared%'")" '1|0.0'
    assert_between "$(calculate "$(reported series / package_joules --from 0) / $(reported series / package_joules)")" \
        0.999999 1.000001
}

@test "sockets: gates take them, and do not decide on a region that is too short" {
    run -1 "$REGIONSTAT" diff blended exact --fail-above package_joules@wait=50
    run -0 "$REGIONSTAT" diff blended exact --fail-above package_joules@wait=170 --fail-above watts@wait=15
    run -2 "$REGIONSTAT" diff blended blended --fail-above watts@once=5
    assert_contains "$output" "too short"
}

@test "sockets: the report says how busy the rest of the machine was" {
    assert_between "$(RESULTS=disturbed ini other_cpus)" 0.2 2
    assert_between "$(RESULTS=exact ini other_cpus)" 0 0.19
    assert_contains "$(said_of disturbed)" "The rest of the machine kept"
}

@test "sockets: without the recorder they are empty, with that reason" {
    assert_equal "$(RESULTS=alone cell /wait package_joules)" ""
    assert_contains "$(<alone.log)" "recorder = no"
}
