#!/usr/bin/env bats
# The program must not notice the shim.
# shellcheck disable=SC2016 # scripts for other shells stand in single quotes

load helpers

# Some row of this path has about 100 faults.
counted() {
    assert_between "$(cell "$1" page-faults)" 100 110
}

@test "the shim exports only the markers, gprof's hook and names of libc's, and needs only libc" {
    names() { nm -D --defined-only "$1" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u; }
    run -0 comm -23 <(names "$SHIM") <(names "$(cc -print-file-name=libc.so.6)")
    assert_equal "$(grep -v -E '^(GOMP|__kmpc|ompt)_' <<<"$output" | paste -sd' ')" "__gmon_start__ region_add region_begin region_end regionstat_pop regionstat_push"
    LD_DEBUG=files run -0 shimmed "$PROGRAMS/steps"
    assert_equal "$(sed -n 's/.*file=\([^ ]*\) .*generating link map/\1/p' <<<"$output" |
        sed 's|.*/||' | grep -vE '^lib(dl|pthread)\.so' | sort | xargs)" "libc.so.6 libregionstat.so"
}

@test "a library's constructor and destructor, and a thread that it starts, are measured" {
    EARLY_THREAD=1 LD_PRELOAD="$SHIM $PROGRAMS/libearly.so" "$PROGRAMS/steps" +main -main
    counted /constructor
    counted "/early thread"
    counted /destructor
    assert_equal "$(query "SELECT count(*), max(notes) FROM rows WHERE path = '/'")" "2|"
}

@test "a library's constructor may enter a sandbox, or choose the settings" {
    EARLY_FILTER=1 EARLY_LABELS=by=library LD_PRELOAD="$SHIM $PROGRAMS/libearly.so" "$PROGRAMS/steps" +main -main
    assert_equal "$(cell /main calls) $(cell /main label.by)" "1 library"
}

@test "a config in a pipe is read once, so run refuses it" {
    run -125 "$REGIONSTAT" run -c <(printf '[labels]\nby = pipe\n') "$PROGRAMS/steps"
    assert_contains "$output" 'the config is a pipe'
    REGIONSTAT_CONFIG=<(printf '[labels]\nby = pipe\n') LD_PRELOAD="$SHIM $PROGRAMS/libearly.so" "$PROGRAMS/steps" +main -main
    assert_equal "$(cell /main label.by)" pipe
}

@test "after a marker that came too early for libpfm4, the main thread counts everything" {
    need_perf
    REGIONSTAT_EVENTS=page-faults,perf::PERF_COUNT_SW_PAGE_FAULTS_MIN \
        LD_PRELOAD="$SHIM $PROGRAMS/libearly.so" "$PROGRAMS/steps" +main touch=100 -main
    counted /constructor
    assert_equal "$(cell /constructor notes)" early
    assert_equal "$(cell /constructor minor-faults)" ""
    assert_between "$(cell /main minor-faults)" 100 110
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/'")" 1
}

@test "jemalloc with its background thread may be preloaded on either side" {
    local jemalloc preload
    jemalloc=$(cc -print-file-name=libjemalloc.so.2)
    [[ -f $jemalloc ]] || skip "jemalloc is not installed"
    for preload in "$SHIM $jemalloc" "$jemalloc $SHIM"; do
        rm -rf regionstat.out
        timeout 20 env MALLOC_CONF=background_thread:true "LD_PRELOAD=$preload" \
            REGIONSTAT_EVENTS=page-faults,perf::PERF_COUNT_SW_PAGE_FAULTS_MIN \
            "$PROGRAMS/steps" threads=2 [ +work touch=100 -work ] wait_ms=50
        counted /work
    done
}

@test "programs built with AddressSanitizer and ThreadSanitizer run under regionstat run" {
    need_perf
    local sanitizer
    for sanitizer in address thread; do
        cc -D_GNU_SOURCE -I"$ROOT/include" -fsanitize=$sanitizer -pthread -o sanitized \
            "$ROOT/tests/programs/steps.c" 2>/dev/null || skip "no runtime for -fsanitize=$sanitizer"
        setarch -R ./sanitized || skip "-fsanitize=$sanitizer does not run here"
        rm -rf regionstat.out
        TSAN_OPTIONS=report_thread_leaks=0:atexit_sleep_ms=0 run -0 setarch -R "$REGIONSTAT" run -q \
            -e page-faults,perf::PERF_COUNT_SW_PAGE_FAULTS_MIN -- ./sanitized +a threads=4 [ +work -work ] detach [ +left pause ] wait_ms=50 -a
        assert_equal "$output" ""
        assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/work'")" 4
    done
}

@test "threads from C11 and from libc itself have rows, and errno is untouched" {
    shimmed "$PROGRAMS/guest_threads" c11
    shimmed "$PROGRAMS/guest_threads" from_libc
    counted /c11
    counted /timer
}

@test "std::thread and OpenMP threads have rows" {
    need_command c++
    c++ -fopenmp -pthread -I"$ROOT/include" -x c++ -o threads - <<'CPP'
#include <regionstat.h>
#include <thread>
struct Static { ~Static() { REGION_SCOPE("static destructor"); } } object;
int main() {
    std::thread([] { REGION_SCOPE("std"); }).join();
#pragma omp parallel num_threads(3)
    { REGION_SCOPE("omp"); }
}
CPP
    shimmed ./threads
    assert_equal "$(query 'SELECT region, count(*) FROM rows GROUP BY region' | paste -sd' ')" \
        "(thread)|4 omp|3 static destructor|1 std|1"
}

@test "threads that end inside a region keep their values and rows; no marker cancels" {
    shimmed "$PROGRAMS/guest_threads" endings
    assert_equal "$(query "SELECT region FROM rows WHERE notes = 'unclosed'" | paste -sd' ')" \
        "returns exits cancelled"
}

@test "main may leave by pthread_exit, and exit handlers still count" {
    shimmed "$PROGRAMS/guest_threads" main_leaves_first
    counted /main
    counted /atexit
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/'")" 1
}

@test "the smallest stack is enough to mark, to be warned and to exit on" {
    run -0 shimmed "$PROGRAMS/guest_threads" small_stack
    counted /small
}

@test "markers work in a TLS destructor and in the program's malloc" {
    shimmed "$PROGRAMS/guest_threads" tls_destructor
    counted /destructor
    REGIONSTAT_EVENTS=perf::PERF_COUNT_SW_PAGE_FAULTS_MIN shimmed "$PROGRAMS/guest_malloc"
    assert_equal "$(query "SELECT sum(calls) FROM rows WHERE path = '/mine'")" 200
}

@test "markers in a signal handler leave the interrupted ones right" {
    run -0 shimmed "$PROGRAMS/guest_signals" marks_in_handler
    assert_equal "$(cell /loop calls)" "$output"
    assert_between "$(query "SELECT sum(calls) FROM rows WHERE region = 'handler'")" 1 1001
    assert_contains "$(query 'SELECT notes FROM rows')" dropped
    counted /after
}

@test "a handler that jumps out of a marker does not end the measuring" {
    run -0 shimmed "$PROGRAMS/guest_signals" jumps_out_of_markers
    assert_between "$(query "SELECT \"page-faults\" FROM rows WHERE region = 'after'")" 100 110
    assert_between "$(cell / time_ns)" 1e8 6e10
}

@test "the program finds SIG_DFL and no alternate stack" {
    shimmed "$PROGRAMS/guest_signals" finds_defaults
    need_command python3
    shimmed python3 -c 'import signal; assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL'
}

@test "when the program closes our descriptors, counts go on" {
    shimmed "$PROGRAMS/guest_descriptors" closes
    assert_between "$(cell /across page-faults)" 1000 1010
    counted /after
    assert_between "$(cell /after context-switches)" 98 130
}

@test "files that take our descriptors' numbers are never read, written or closed" {
    ulimit -Sn 2048 || skip "the descriptor limit is below 2048"
    shimmed "$PROGRAMS/guest_descriptors" replaces
    counted /after
    cmp data <(head -c 4096 /dev/zero)
}

@test "results are written when the program has used up its descriptors" {
    need_perf
    (ulimit -n 64 && shimmed "$PROGRAMS/guest_descriptors" fills_the_table)
    counted /after
}

@test "with 256 descriptors and 100 threads, the program opens 200 files, from the usual number" {
    export THREADS=100 FILES=200
    run -0 bash -c 'ulimit -n 256; "$0" alive; LD_PRELOAD=$1 "$0" alive' "$PROGRAMS/guest_threads" "$SHIM"
    assert_equal "${lines[1]}" "${lines[0]}"
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/alive'
        AND \"page-faults\" BETWEEN 100 AND 110")" 100
}

@test "under a low soft limit, every thread still gets its perf counters" {
    need_perf
    (($(ulimit -Hn) >= 1024)) || skip "the hard descriptor limit is low too"
    (ulimit -Sn 256 && THREADS=300 FILES=200 shimmed "$PROGRAMS/guest_threads" alive)
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/alive' AND notes IS NULL")" 300
}

@test "2,000 live threads are all counted without any locked memory" {
    (ulimit -l 0 && THREADS=2000 FILES=1 as_nobody shimmed "$PROGRAMS/guest_threads" alive)
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/alive'
        AND \"page-faults\" BETWEEN 100 AND 110")" 2000
}

@test "40,000 threads in turn keep no descriptor, and with threads = all their own rows" {
    REGIONSTAT_THREADS=all shimmed "$PROGRAMS/guest_threads" in_turn
    assert_equal "$(query "SELECT count(DISTINCT thread_index), max(calls) FROM rows WHERE depth = 1")" \
        "40000|1"
}

@test "bash and dash run pipelines and substitutions as usual" {
    local shell script='x=$(echo a b | tr " " "\n" | sort -r); echo $x; (exit 3) || exit $?'
    for shell in bash dash; do
        need_command $shell
        rm -rf regionstat.out
        run -3 shimmed $shell -c "$script"
        assert_equal "$output" "b a"
        assert_equal "$(query "SELECT count(DISTINCT run), sum(program = 'sort' AND thread_index = 0) FROM rows")" "1|1"
        run -1 grep -l 'state = started' regionstat.out/*/*.ini
    done
}

@test "a data file that took stderr's number is untouched" {
    run -0 shimmed "$PROGRAMS/guest_descriptors" reuses_stderr
    assert_equal "$output$(<data)" ""
}

@test "the shim's own writes raise no SIGPIPE and no SIGXFSZ" {
    mkfifo pipe
    exec 7<>pipe
    exec 8>pipe 7<&-
    shimmed "$PROGRAMS/steps" -stray 2>&8
    run -0 bash -c 'ulimit -f 0; LD_PRELOAD=$1 TMPDIR=$PWD "$0" +a -a' "$PROGRAMS/steps" "$SHIM"
    assert_contains "$output" "the results are lost"
}

@test "a set-user-id program reads and writes nothing that the environment names" {
    need_root
    cp "$SHIM" .
    cc -D_GNU_SOURCE -I"$ROOT/include" -pthread -o privileged "$ROOT/tests/programs/steps.c" \
        -Wl,--no-as-needed "$PWD/libregionstat.so"
    echo 'secret line' >secret.ini
    REGIONSTAT_CONFIG=secret.ini run -0 as_nobody ./privileged +a -a
    assert_contains "$output" secret.ini
    rm -r regionstat.out
    cp "$(command -v id)" . && chmod u+s privileged id
    [[ $(as_nobody ./id -u) == 0 ]] || skip "this file system ignores set-user-id"
    REGIONSTAT_CONFIG=secret.ini run -0 as_nobody ./privileged +a -a
    assert_equal "$output" ""
    [[ ! -e regionstat.out ]]
}

@test "a program that sandboxes itself lives, and keeps its results" {
    run -0 shimmed "$PROGRAMS/guest_sandbox" filters
    assert_equal "$output$(cell /after notes)" ""
    counted /after
    # As in a container, which has a filter already.
    "$PROGRAMS/refuse_perf" 1 env "LD_PRELOAD=$SHIM" "$PROGRAMS/guest_sandbox" filters
    rm -r regionstat.out
    run shimmed "$PROGRAMS/guest_sandbox" landlocks
    ((status != 77)) || skip "this kernel has no Landlock"
    assert_equal "$status$output" 0
    counted /after
    "$REGIONSTAT" report
}

@test "a program that disables its own perf events does not stop ours" {
    shimmed "$PROGRAMS/guest_sandbox" disables_perf
    counted /after
}

@test "abort() in a handler on a small alternate stack is still SIGABRT, and leaves rows" {
    ulimit -c 0
    run -134 "$PROGRAMS/guest_stacks" aborts_on_small_stack
    run -134 "$REGIONSTAT" run "$PROGRAMS/guest_stacks" aborts_on_small_stack
    assert_equal "$(ini ended)" 'signal 6 (SIGABRT)'
    assert_between "$(cell / page-faults)" 100 130
}

@test "under mlockall, a thread takes little memory, and all start within 8 MiB" {
    ulimit -l 8192 || skip "the limit on locked memory is lower"
    run -0 as_nobody shimmed "$PROGRAMS/guest_stacks" locks_memory
    assert_between "$output" 0 64
    assert_equal "$(query 'SELECT count(*) FROM rows')" 21
}

@test "a thread from a raw clone is in a row of its own, and only then is there one" {
    shimmed "$PROGRAMS/guest_stacks" clones_a_thread
    assert_equal "$(query "SELECT thread, time_ns FROM rows WHERE notes = 'unseen'")" '(unseen)|'
    assert_between "$(query "SELECT \"page-faults\" FROM rows WHERE notes = 'unseen'")" 5000 5020
    rm -r regionstat.out
    shimmed "$PROGRAMS/guest_stacks" clones_a_sleeper
    assert_equal "$(query "SELECT thread, \"page-faults\" / 10, tid != pid FROM rows WHERE notes = 'unseen'")" \
        'guest_stacks|500|1'
    rm -r regionstat.out
    shimmed "$PROGRAMS/steps" repeat=200 [ threads=4 [ touch=10 ] ] detach [ cpu_ms=100000 ] cpu_ms=20
    assert_equal "$(query "SELECT count(*) FROM rows WHERE notes = 'unseen'")" 0
}

@test "a child without thread-local storage may call _exit" {
    run_both_ways '' "$PROGRAMS/guest_stacks" clones_without_tls
}

@test "a later preload sees each call under its own name" {
    LD_PRELOAD="$SHIM $PROGRAMS/liblater.so" run -5 "$PROGRAMS/steps" +a exec_variants -a _Exit=5
    assert_equal "$output" 'execv execvp execl ssignal _Exit '
    assert_equal "$(results) $(ini ended) $(cell /a notes)" '1 exit 5 '
}

@test "under Valgrind, all rows are kept" {
    need_command valgrind
    run -0 shimmed valgrind -q --tool=none "$PROGRAMS/steps" repeat=3000 [ +r%d -r%d ]
    assert_equal "$output $(query 'SELECT count(*) FROM rows WHERE depth = 1')" ' 3000'
    run -0 "$PROGRAMS/forbid" flock "$REGIONSTAT" run -q -f malloc valgrind -q --tool=none true
    assert_equal "$output" ''
}

@test "a program that is built for gprof still writes its profile" {
    cc -pg -x c -o profiled - <<<'int step(int n) { return n + 1; } int main(void) { return step(step(-2)); }'
    "$REGIONSTAT" run -q -f main ./profiled
    assert_equal "$(cell /main calls)" 1
    assert_equal "$(gprof -b -p profiled | awk '$NF == "step" { print $4 }')" 2
}
