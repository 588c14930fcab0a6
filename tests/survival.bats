#!/usr/bin/env bats
# Results survive however the program ends, and whatever processes it starts.
# shellcheck disable=SC2016 # scripts for other shells stand in single quotes

load helpers

setup() {
    enter_scratch
    ulimit -c 0
}

# ends STATUS ENDED STEP...
ends() {
    rm -rf regionstat.out
    run "-$1" env --default-signal "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" \
        +done touch=100 -done +last touch=200 "${@:3}"
    [[ ! ${UNASKED:-} ]] || settle
    assert_equal "$(ini ended steps)" "$2"
    assert_between "$(cell /done page-faults)" 100 103
    assert_between "$(cell /last page-faults)" 200 2500
    [[ ${UNASKED:-} ]] || assert_equal "$(cell /last notes)" open
    assert_equal "$(find regionstat.out -name '.*')" ""
}

@test "every kind of exit writes the results and keeps the status" {
    ends 0 'exit 0'
    ends 3 'exit 3' exit=3
    ends 4 'exit 4' _exit=4
    ends 5 'exit 5' _Exit=5
    ends 6 'exit 6' quick_exit=6
    ends 7 'exit 7' threads=1 [ exit=7 ]
    ends 0 exec exec=true
}

@test "every fatal signal writes the results and still kills" {
    local name number
    for name in HUP INT TERM PIPE XCPU USR1 ALRM; do
        number=$(kill -l $name)
        ends $((128 + number)) "signal $number (SIG$name)" "raise=$number"
    done
    ends 162 'signal 34 (real-time)' raise=34
    ends 134 'signal 6 (SIGABRT)' abort
    ends 139 'signal 11 (SIGSEGV)' segfault
}

@test "a stack overflow writes the results, in any thread" {
    ulimit -s 1024
    UNASKED=yes ends 139 'signal 11 (SIGSEGV)' overflow
    UNASKED=yes ends 139 'signal 11 (SIGSEGV)' threads=1 [ overflow ]
}

@test "an ignored signal stays ignored" {
    env --ignore-signal=HUP "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" raise=1
    assert_equal "$(ini ended)" "exit 0"
}

@test "results survive the program's own fatal handlers" {
    local case
    for case in restores:143 resets:143 suspends:143 returns_from_abort:134; do
        rm -rf regionstat.out
        run "-${case#*:}" shimmed "$PROGRAMS/guest_signals" "${case%:*}"
        assert_between "$(cell /before page-faults)" 100 103
    done
}

@test "a failed exec keeps measuring" {
    touch not-executable
    shimmed "$PROGRAMS/steps" +a exec=./not-executable exec=no-such-program touch=100 -a
    assert_between "$(cell /a page-faults)" 100 110
    assert_equal "$(results) $(ini ended) $(cell /a notes)" "1 exit 0 "
}

@test "an image that execs the same program keeps its own result" {
    shimmed "$PROGRAMS/steps" +first -first "exec=$PROGRAMS/steps"
    assert_equal "$(results) $(query 'SELECT count(DISTINCT pid) FROM rows')" "2 1"
}

@test "both sides of daemon() leave a result" {
    run -0 shimmed "$PROGRAMS/steps" +before -before daemon +after -after
    assert_equal "$(query 'SELECT path FROM rows WHERE depth = 1 ORDER BY 1' | paste -sd' ')" \
        "/after /before"
}

@test "threads that are still running at exit are noted open, with what they have counted" {
    shimmed "$PROGRAMS/steps" detach [ name=sleeper +asleep touch=500 sleep=20 write=x pause ] \
        detach [ +looping repeat=1000000000 [ +a -a ] ] 'system=until [ -s out ]; do sleep 0.1; done' \
        wait_ms=200 >out
    assert_equal "$(query "SELECT thread, notes FROM rows WHERE path = '/asleep'")" "sleeper|open"
    assert_between "$(cell /asleep page-faults)" 500 505
    assert_between "$(cell /asleep context-switches)" 19 40
    assert_between "$(cell /asleep task-clock)" 100000 100000000
    assert_between "$(cell /looping/a time_ns)" 1 "$(cell /looping time_ns)"
}

@test "forked children count only their own work, inside the regions that were open" {
    run -0 shimmed "$PROGRAMS/steps" +closed -closed +work touch=1000 \
        repeat=3 [ fork [ touch=1000 touch_times_number=1000 -work ] ] -work
    assert_equal "$output$(results)" 4
    assert_equal "$(query "SELECT \"page-faults\" / 100, notes FROM rows WHERE path = '/work' ORDER BY 1" |
        paste -sd' ')" "10| 20|inherited 30|inherited 40|inherited"
    assert_equal "$(query "SELECT count(*) FROM rows WHERE path = '/closed'")" 1
}

@test "a forked child keeps none of the parent's descriptors" {
    need_perf
    local count='system=ls -l /proc/$PPID/fd | grep -c perf_event || true'
    run -0 shimmed "$PROGRAMS/steps" "$count" detach=5 [ pause ] wait_ms=100 fork [ "$count" ]
    assert_between "${lines[0]}" 1 99
    assert_equal "${lines[1]}" "${lines[0]}"
}

@test "children that run no fork handlers get results of their own" {
    local kind
    for kind in _Fork clone; do
        rm -rf regionstat.out
        run -0 shimmed "$PROGRAMS/guest_children" $kind
        assert_equal "$output$(results)" 2
        assert_between "$(cell /child page-faults)" 2000 2010
        assert_between "$(cell /after page-faults)" 1000 1010
    done
}

@test "vfork and posix_spawn leave the parent's result alone" {
    local kind
    for kind in vfork posix_spawn; do
        rm -rf regionstat.out
        shimmed "$PROGRAMS/guest_children" $kind
        assert_equal "$(results) $(ini ended guest)" "2 exit 0"
        assert_between "$(cell /after page-faults)" 1000 1010
    done
}

@test "after chdir, a child uses the same config and run directory, and mistakes are told once" {
    mkdir elsewhere
    printf '[labels]\nfrom = config\n[output]\ndir = out\nchekpoint = no\n' >job.ini
    REGIONSTAT_CONFIG=job.ini run -0 shimmed "$PROGRAMS/steps" chdir=elsewhere 'system=ls; ls'
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" job.ini:5
    assert_equal "$(RESULTS=out query "SELECT count(DISTINCT run), sum(program = 'ls'),
        count(*) - count(\"label.from\") FROM rows")" "1|2|0"
    assert_equal "$(ls elsewhere)" ""
}

@test "programs = picks the executables, and their unmeasured parent still gives them one run" {
    REGIONSTAT_PROGRAMS='st*' shimmed bash -c '"$0" +a -a; ls; "$0" +a -a; true' "$PROGRAMS/steps"
    assert_equal "$(query 'SELECT DISTINCT program FROM rows') $(results)" "steps 2"
    assert_equal "$(find regionstat.out -mindepth 1 | wc -l)" 5
}

@test "64 processes that start at once into a new directory leave 64 results" {
    for _ in {1..64}; do
        REGIONSTAT_OUTPUT=a/b/c REGIONSTAT_RUN=together LD_PRELOAD=$SHIM "$PROGRAMS/steps" &
    done
    wait
    assert_equal "$(results a/b/c/together)" 64
}

@test "equal pids in different containers do not collide" {
    unshare --pid --fork true 2>/dev/null || skip "cannot make a pid namespace"
    # The recorder is in one of them, and ends with it while the others go on.
    local round
    for ((round = 0; round < ${STRESS_ROUNDS:-10}; round++)); do
        rm -rf regionstat.out
        for _ in {1..16}; do
            REGIONSTAT_RUN=together unshare --pid --fork env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" &
        done
        wait
        assert_equal "$(results) $(query 'SELECT DISTINCT pid FROM rows')" "16 1"
        assert_equal "$(find regionstat.out -name '.*')" ''
    done
}

@test "a read-only directory is named at start-up, and results go to the temporary one" {
    mkdir -m 555 closed
    mkdir -m 777 temporary
    TMPDIR=$PWD/temporary REGIONSTAT_OUTPUT=closed run -0 as_nobody shimmed "$PROGRAMS/steps" \
        write=started +a -a system=true
    assert_equal "${#lines[@]} ${lines[1]}" "2 started"
    assert_contains "${lines[0]}" "(Permission denied); results go to $PWD/temporary/regionstat-"
    assert_equal "$(RESULTS=temporary cell /a calls)" 1
}

@test "when the disk fills, results go to the temporary directory" {
    unshare --mount true 2>/dev/null || skip "cannot make a mount namespace"
    mkdir small temporary
    TMPDIR=$PWD/temporary REGIONSTAT_OUTPUT=small run -0 unshare --mount bash -c \
        'mount -t tmpfs -o size=16k none small && LD_PRELOAD=$0 "$@" && find small -type f' \
        "$SHIM" "$PROGRAMS/steps" repeat=1000 [ +r%d -r%d ]
    assert_contains "$output" "(No space left on device); results go to $PWD/temporary/"
    refute_contains "$output" .csv
    assert_equal "$(RESULTS=temporary query 'SELECT count(*) FROM rows')" 1001
}

@test "results survive the program removing their directory" {
    shimmed "$PROGRAMS/steps" +a -a 'system=rm -r regionstat.out'
    assert_equal "$(cell /a calls)" 1
}

@test "the .ini describes the process, and its row count is the CSV's" {
    REGIONSTAT_ARGUMENTS=yes shimmed "$PROGRAMS/steps" '+a;b' '-a;b'
    assert_equal "$(ini format) $(ini state) $(ini rows) $(ini host)" "2 final 2 $(uname -n)"
    assert_equal "$(ini command)" "$PROGRAMS/steps +a\\x3bb -a\\x3bb"
    assert_equal "$(ini affinity)" "$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)"
    assert_between "$(($(date +%s) - $(date -d "$(ini start)" +%s)))" 0 60
}

@test "strict = yes stops the program before main unless everything can be counted" {
    export REGIONSTAT_STRICT=yes
    REGIONSTAT_EVENTS=page-fualts run -125 shimmed "$PROGRAMS/steps" write=started
    assert_equal "${lines[-1]}" "regionstat: strict = yes, so steps was not started"
    REGIONSTAT_EVENTS=page-faults run -0 shimmed "$PROGRAMS/steps" write=started
    assert_equal "$output" started
}

@test "measuring goes on after a SIGABRT that the program survives" {
    run -137 shimmed "$PROGRAMS/guest_signals" outlives_abort
    settle
    assert_equal "$(ini ended)" 'signal 9 (SIGKILL)'
    assert_between "$(cell /later calls)" 1 200
}

@test "the child of a container's first process keeps its results at SIGTERM" {
    unshare --pid --fork true 2>/dev/null || skip "cannot make a pid namespace"
    run unshare --pid --fork env "LD_PRELOAD=$SHIM" "$PROGRAMS/steps" raise=15 fork [ +child raise=15 ]
    assert_equal "$(cell /child notes)" open
}

@test "a relative LD_PRELOAD still works for a child in another directory" {
    cp "$SHIM" .
    LD_PRELOAD=./libregionstat.so run -0 "$PROGRAMS/steps" chdir=/ "exec=$PROGRAMS/steps"
    assert_equal "$output$(results)" 2
}
