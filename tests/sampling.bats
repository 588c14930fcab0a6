#!/usr/bin/env bats
# Taking samples. Each function of the program runs in one region, so one stray sample fails a test.
# shellcheck disable=SC2016

load helpers
load sampling

setup() {
    need_perf
    (($(</proc/sys/kernel/perf_event_max_sample_rate) >= 10000)) ||
        skip 'kernel.perf_event_max_sample_rate is under 10,000'
    enter_scratch
}

has_samples_of() {
    [[ $(spinners) == *"$1"* ]]
}

@test "sampling: every sample has its region, though regions last a microsecond" {
    local events
    # With a tripwire of faults, of switches alone, and with no software event to need one.
    for events in page-faults task-clock cycles; do
        as_nobody "$REGIONSTAT" run -q "${FAST[@]}" -e $events "$SAMPLED" brief 2>log
        assert_equal "$(spinners)" 'in_first@/first in_none@/ in_second@/second'
    done
}

@test "sampling: counts stay exact, though faults and samples share a ring" {
    sample "$SAMPLED" faults
    assert_equal "$(cell /touch page-faults) $(cell /first page-faults)" '9000 0'
}

@test "sampling: the markers' own time and the kernel's are shown as such" {
    sample "$SAMPLED" markers
    assert_equal "$(hot "SELECT function FROM hot WHERE function != '(vdso)'
        ORDER BY samples + 0 DESC LIMIT 1")" '(regionstat)'
    # Where kernel mode may not be sampled, the clock's missing ticks give its time.
    "$REGIONSTAT" run -q --sample=cpu-clock:u "$SAMPLED" kernel
    assert_equal "$(hot 'SELECT function, path FROM hot LIMIT 1')" '(kernel)|'
    assert_contains "$("$REGIONSTAT" report --hot)" 'Kernel mode was not sampled'
    perf stat -e page-faults:k true &>/dev/null || return 0
    sample "$SAMPLED" kernel
    assert_equal "$(hot 'SELECT function, path FROM hot LIMIT 1')" '(kernel)|/zeros'
}

@test "sampling: an event other than the clock is sampled where it happens" {
    "$REGIONSTAT" run -q --sample=page-faults "$SAMPLED" faults
    assert_equal "$(hot 'SELECT path FROM hot LIMIT 1')" /touch
    assert_equal "$(hot "SELECT count(*) FROM hot WHERE path = '/first'")" 0
    perf stat -e page-faults:k true &>/dev/null || return 0
    # One that happens in the kernel is given the code that was waiting for it.
    "$REGIONSTAT" run -q --sample=context-switches "$PROGRAMS/steps" +nap sleep=200 -nap
    assert_contains "$(hot "SELECT object FROM hot WHERE path = '/nap'")" libc
}

@test "sampling: libraries that were unloaded keep their names, at one address and in other threads" {
    sample "$SAMPLED" plugins "$PROGRAMS"/plugin_{first,second}.so
    assert_equal "$(spinners)" 'in_first_plugin@/first in_second_plugin@/second'
}

@test "sampling: a library that is rebuilt and loaded again lends no names to the one before" {
    local first="cp '$PROGRAMS/plugin_first.so' plugin.so" second="cp '$PROGRAMS/plugin_second.so' plugin.so"
    local removal
    # Either way the inode may stay. The first is named only if its samples were read in time.
    for removal in : 'rm plugin.so'; do
        sample "$SAMPLED" rebuilt "$first" "$removal; $second"
        assert_equal "$(spinners | sed 's|in_first_plugin@/first ||')" in_second_plugin@/second
    done
    sample "$SAMPLED" rebuilt "$first" "'$REGIONSTAT' report >/dev/null; $second"
    assert_equal "$(spinners)" 'in_first_plugin@/first in_second_plugin@/second'
}

@test "sampling: a debug file that changes is read no more, as that could kill the recorder" {
    cp "$SAMPLED" app
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    sample ./app killed 3>&- &
    wait_for has_samples_of in_first@/first
    echo >>app.debug
    touch go
    wait $! || true
    settle
    assert_equal "$(hot "SELECT function FROM hot WHERE path = '/second' LIMIT 1")" \
        '(file deleted or replaced)'
}

@test "sampling: a recorder that is root opens no debug file that the process's user could not" {
    need_root
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip 'only root may use perf here'
    cp "$SAMPLED" app
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    chown 65534 app
    chmod 640 app.debug
    local own="SELECT kind FROM hot WHERE object GLOB '*/app' LIMIT 1"
    sample ./app dropped
    assert_equal "$(hot "$own")" unnamed
    sample ./app inlined
    assert_equal "$(hot "$own")" function
}

@test "sampling: the stubs of patched functions are regionstat's, in a forked child too" {
    sample -f in_first "$SAMPLED" calls
    assert_equal "$(hot "SELECT count(*) FROM hot WHERE function = '(code in no file)'")" 0
    assert_equal "$(hot "SELECT DISTINCT kind FROM hot WHERE function = '(regionstat)'")" regionstat
}

@test "sampling: a stripped program's functions go by their unwind tables, or by its debug file" {
    cp "$SAMPLED" app
    objcopy --only-keep-debug --compress-debug-sections app app.debug
    strip app
    sample ./app inlined
    local start
    start=$(nm "$SAMPLED" | sed -n 's/^0*\(.*\) t with_inlined$/\1/p')
    assert_equal "$(hot 'SELECT function, kind FROM hot LIMIT 1')" "app+0x$start|unnamed"
    assert_contains "$("$REGIONSTAT" report --hot)" 'app is stripped'
    objcopy --add-gnu-debuglink=app.debug app
    sample ./app inlined
    assert_equal "$(hot 'SELECT function, inlined FROM hot LIMIT 1' --lines)" \
        'with_inlined|/between/innermost'
}

@test "sampling: lines and inlined functions stay when the program is gone and the results move" {
    local hot_line calling_line
    hot_line=$(grep -n 'the hot line' "$ROOT/tests/sampling/sampled.c")
    calling_line=$(grep -n 'the calling line' "$ROOT/tests/sampling/sampled.c")
    cp "$SAMPLED" app
    sample --name run ./app inlined
    rm app
    mv regionstat.out/run moved
    assert_equal "$(hot 'SELECT file, line, inlined, call_line FROM hot LIMIT 1' --lines moved)" \
        "tests/sampling/sampled.c|${hot_line%%:*}|/between/innermost|${calling_line%%:*}"
    assert_contains "$("$REGIONSTAT" report --lines moved | tr -s ' ')" \
        " with_inlined:${calling_line%%:*} >> innermost "
}

@test "sampling: libdw is loaded by the recorder alone, only for a file with lines, and asks no server" {
    refute_contains "$(readelf -d "$SHIM" "$REGIONSTAT")" libdw
    objcopy --strip-debug "$SAMPLED" bare
    local program maps
    for program in ./bare "$SAMPLED"; do
        DEBUGINFOD_URLS=file://$PWD/server "$REGIONSTAT" run -q --sample=cpu-clock --rate 500 \
            "$program" killed 3>&- &
        wait_for has_samples_of in_first@/first
        refute_contains "$(<"/proc/$!/maps")" libdw
        maps+=$(grep -oE 'libdw|debuginfod' "/proc/$(recorders)/maps" | sort -u)/
        kill $!
        wait $! || true
        settle
        rm -r regionstat.out
    done
    assert_equal "$maps" /libdw/
}

@test "sampling: JIT code takes its names from the perf map" {
    local map
    map=$(sample "$SAMPLED" jit)
    rm "$map"
    assert_equal "$(hot "SELECT path, function FROM hot WHERE object = '' AND kind IN ('jit', 'unknown')
        ORDER BY 1")" '/first|JS:*count down, a.js:1 /second|(code in no file)'
}

@test "sampling: a running program has its samples, and SIGKILL loses none" {
    sample "$SAMPLED" killed 3>&- &
    wait_for has_samples_of in_first@/first
    touch go
    wait $! || true
    settle
    assert_equal "$(spinners)" 'in_first@/first in_second@/second'
}

@test "sampling: a ring that overflows loses samples, says how many, and no count" {
    "$REGIONSTAT" run -q --sample=cpu-clock --rate 4000 "$SAMPLED" crowded 3>&- &
    local program=$! recorder
    wait_for test -e ready
    wait_for has_samples_of in_first@/first
    recorder=$(recorders)
    kill -STOP "$recorder"
    touch go
    wait_for test -e full || true
    kill -CONT "$recorder"
    touch drained
    wait $program
    # Half a second has 2,000 samples, and the ring room for 512 at most, or 2,048 in 64 kB pages.
    (($(getconf PAGESIZE) > 4096)) ||
        assert_between "$(hot "SELECT samples FROM hot WHERE function = '(lost)'")" 100 1000000
    assert_equal "$(cell /touch page-faults) $(cell /second page-faults)" "$(cell /touch calls) 0"
    refute_contains "$(spinners)" in_second@/touch
}

@test "sampling: threads without locked memory are named as missing, and still counted" {
    need_root
    (($(</proc/sys/kernel/perf_event_paranoid) >= 0)) || skip 'the kernel sets no limit'
    local threads=$(($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) / 12 + 1))
    ((threads < 1000)) || skip 'the limit is too high to reach'
    as_nobody prlimit --memlock=0 "$REGIONSTAT" run -q --sample=cpu-clock "$PROGRAMS/steps" \
        threads=$threads [ +a -a write=x await_file=go ] >started 3>&- &
    all_have_started() { (($(wc -c <started) == threads)); }
    wait_for all_have_started
    touch go
    wait $!
    settle
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/a'")" $threads
    assert_contains "$("$REGIONSTAT" report --hot | tr -s ' \n' ' ')" \
        'Not measured: the samples of some threads (there was no locked memory'
}

@test "sampling: the samples of folded threads are folded with them" {
    sample --threads 3 "$SAMPLED" threads
    assert_equal "$(spinners)" in_first@/first
    local rows="thread_index, threads FROM hot WHERE function = 'in_first' ORDER BY 1"
    assert_equal "$(hot "SELECT $rows" --by thread)" \
        "$(query "SELECT thread_index, threads FROM rows WHERE path = '/first'
            ORDER BY coalesce(thread_index, '') || ''" | paste -sd ' ')"
}

@test "sampling: forks and execs have their own samples, with the bare shim and in either layout" {
    local layout
    for layout in process host; do
        REGIONSTAT_SAMPLE=cpu-clock REGIONSTAT_LAYOUT=$layout shimmed "$SAMPLED" family
        assert_equal "$(spinners)" "in_first@/first $NESTED in_second@/second"
        assert_equal "$(hot "SELECT count(DISTINCT pid) FROM hot WHERE function = 'in_second'" \
            --by process)" 2
    done
}

@test "sampling: a worker that has become another user is sampled all the same" {
    need_root
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip 'only root may use perf here'
    sample "$PROGRAMS/steps" user=65534 fork [ +a cpu_ms=100 -a ]
    assert_contains "$(hot "SELECT object FROM hot WHERE path = '/a'")" '[vdso]'
}

@test "sampling: samples follow a marker's row, which moves when it outlives its OpenMP construct" {
    cc -O2 -fopenmp -I"$ROOT/include" -I"$ROOT/tests/sampling" -o spanning -x c - <<'C'
#include <regionstat.h>
#include <unistd.h>
#include "spin.h"
static OWN_FUNCTION void in_marker(void) { SPIN(50000000); }
int main(void)
{
#pragma omp parallel num_threads(1)
    {
        REGION_BEGIN("spanning");
        REGION_BEGIN("inner");
        in_marker();
        REGION_END("inner");
        while (access("go", F_OK) != 0)
            usleep(1000);
    }
#pragma omp parallel num_threads(1)
    REGION_END("spanning");
}
C
    sample --openmp ./spanning 3>&- &
    wait_for has_samples_of /inner
    touch go
    wait $!
    assert_equal "$(spinners)" in_marker@/spanning/inner
}

@test "sampling: ranks and repeats are summed, and kept apart on request" {
    local rank cases=(inlined nested)
    for rank in 0 1; do
        OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=2 REGIONSTAT_RUN=job \
            REGIONSTAT_SAMPLE=cpu-clock shimmed "$SAMPLED" "${cases[rank]}"
    done
    assert_equal "$(spinners --rank 1)|$(spinners --rank 0)" "$NESTED|"
    sample --repeat 2 "$SAMPLED" nested </dev/null
    assert_equal "$(spinners)" "$NESTED"
    assert_contains "$("$REGIONSTAT" report --hot)" 'from 2 repeats together'
}

@test "sampling: the report ends with the -f list, which then counts those functions" {
    run -0 "$REGIONSTAT" run "${FAST[@]}" "$SAMPLED" nested
    assert_equal "$(tr , '\n' <<<"${lines[-1]#  -f }" | sort | xargs)" 'in_first in_none in_second'
    # shellcheck disable=SC2086
    sample -o exact ${lines[-1]} "$SAMPLED" nested
    assert_equal "$(RESULTS=exact cell /outer/in_first calls)" 1
    refute_contains "$("$REGIONSTAT" report --hot exact)" ' -f '
}

@test "sampling: what -f refuses by name or for its entry is a fragment, which the -f list leaves out" {
    sample "$SAMPLED" unpatchable
    local expected='Builtins_like_v8s|fragment in_first|function'
    [[ $(uname -m) != x86_64 ]] || expected+=' jumped_into|fragment'
    assert_equal "$(hot "SELECT function, kind FROM hot
        WHERE function IN ('Builtins_like_v8s', 'in_first', 'jumped_into') ORDER BY 1")" "$expected"
}

@test "sampling: what cannot be sampled is refused before the program starts" {
    refuses() {
        run -125 "$REGIONSTAT" run "${@:2}" touch started
        assert_contains "$output" "$1"
        [[ ! -e started ]]
    }
    local rate
    for rate in 0 100001 -5 1.5 fast 99999999999999999999; do
        refuses "--rate: rate takes a whole number of samples a second, from 1 to 100000, not '$rate'" \
            --sample --rate "$rate"
    done
    refuses '--rate: it needs --sample' --rate 100
    refuses 'as in --sample=page-faults' --sample page-faults --
    refuses "did you mean 'page-faults'" --sample=page-fault
    refuses "'@cache' cannot be sampled: it is a metric or a set" --sample=@cache
    refuses 'a run samples one event' --sample=cpu-clock,page-faults
    refuses 'cannot join samples' --sample --exact
    REGIONSTAT_RECORDER=no refuses 'the recorder takes the samples' --sample
    printf '[events]\nboth = minor-faults + major-faults\n' >both.ini
    refuses 'it is worked out from several events' -c both.ini --sample=both
    perf stat -x, -e instructions:u true 2>&1 | grep -q '^[1-9]' ||
        refuses 'cannot sample cycles: this machine has no hardware counters' --sample=cycles
    [[ ! -e /sys/bus/event_source/devices/msr/events/tsc ]] ||
        refuses 'cannot sample msr/tsc/: ' --sample=msr/tsc/
}

@test "sampling: check says what would be sampled" {
    run "$REGIONSTAT" check --sample=cpu-clock:u --rate 2k
    assert_contains "$output" 'cpu-clock at 2000 Hz (user)'
}

@test "sampling: the bare shim says why it takes no samples, and counts all the same" {
    REGIONSTAT_SAMPLE=yes run -0 "$PROGRAMS/refuse_perf" 1 env LD_PRELOAD="$SHIM" "$SAMPLED" inlined
    assert_contains "$output" 'cannot sample cpu-clock: '
    assert_equal "$(cell /first calls)" 1
}

@test "sampling: the hottest functions of xz and Python are those that perf finds" {
    need_command xz
    need_command python3
    head -c 700000 "$(command -v bash)" >input
    local python name theirs ours
    python=$(python3 -c 'import sys; print(sys.executable)')
    "$ROOT/tests/sampling/beside-perf" "$REGIONSTAT" 9000 xz -9e -c input >shares
    "$ROOT/tests/sampling/beside-perf" "$REGIONSTAT" 9000 "$python" -c \
        'sorted(str(i * i) for i in range(1000000))' >>shares
    assert_equal "$(wc -l <shares)" 10
    # Six standard deviations, with 1,000 samples on each side. `make bench` takes more.
    while read -r name theirs ours; do
        assert_between "$(awk "BEGIN { print $ours - $theirs }")" -14 14 || fail "for $name"
    done <shares
    assert_between "$(head -n 1 shares | cut -d ' ' -f 3)" 15 100
}
