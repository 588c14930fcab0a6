#!/usr/bin/env bats
# regionstat run and regionstat check.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr and $stderr_lines

load helpers

@test "the report goes to stderr, and stdout and the status are the command's" {
    run -3 --separate-stderr "$REGIONSTAT" run -- "$PROGRAMS/steps" +solve touch=1234 -solve write=hello exit=3
    assert_equal "$output" hello
    assert_contains "$stderr" solve
    assert_contains "$stderr" 1,23
}

@test "flags win over the environment, which wins over the file" {
    printf '[counters]\nevents = task-clock\n[labels]\na = file\nb = file\nc = file\n' >job.ini
    REGIONSTAT_EVENTS=context-switches REGIONSTAT_LABELS=b=variable,c=variable \
        "$REGIONSTAT" run -q -c job.ini -e page-faults -e cpu-clock -o out --name mine \
        --label c=flag --label sizes=1,2 "$PROGRAMS/steps"
    assert_equal "$(RESULTS=out/mine query 'SELECT run, "label.a", "label.b", "label.c", "label.sizes" FROM rows')" \
        "mine|file|variable|flag|1,2"
    assert_contains "$(head -n 1 out/mine/*.csv)" overhead_ns,page-faults,page-faults.self,cpu-clock,cpu-clock.self,notes
}

@test "a mistake stops the command from starting" {
    run -125 "$REGIONSTAT" run -e page-fualts -- touch started
    assert_contains "$output" page-faults
    [[ ! -e started && ! -e regionstat.out ]]
    run -125 "$REGIONSTAT" run --no-such-option true
    run -125 "$REGIONSTAT" run
}

@test "an event that cannot be counted is told once, and stops nothing" {
    run -0 "$PROGRAMS/refuse_perf" 1 "$REGIONSTAT" run -q -e cycles -- sh -c 'ls -d .; ls -d .'
    assert_equal "${#lines[@]}" 3
    assert_contains "${lines[0]}" "cannot count cycles"
}

@test "a command that cannot be run gives a shell's status" {
    touch plain
    run -127 "$REGIONSTAT" run no-such-command
    assert_equal "$output" "regionstat: cannot run no-such-command: No such file or directory"
    run -126 "$REGIONSTAT" run ./plain
}

@test "a static binary runs, and run says why it is not measured" {
    cc -static -D_GNU_SOURCE -I"$ROOT/include" -o static "$ROOT/tests/programs/steps.c" 2>/dev/null ||
        skip "no static libc"
    run -0 "$REGIONSTAT" run ./static +a -a write=ran
    assert_contains "$output" "./static cannot be measured: it is statically linked"
    assert_contains "$output" ran
}

@test "a signal is passed on, and run dies of it as the command did" {
    need_command python3
    run -0 python3 - "$REGIONSTAT" run "$PROGRAMS/steps" +waiting write=x pause <<'PYTHON'
import subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE)
child.stdout.read(1)
child.terminate()
print("status", child.wait())
PYTHON
    assert_contains "$output" waiting
    assert_contains "$output" "status -15"
}

@test "a signal to the whole process group reaches the command once" {
    need_command python3
    run -0 python3 - "$REGIONSTAT" run "$PROGRAMS/guest_signals" counts_signals <<'PYTHON'
import os, signal, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, start_new_session=True)
child.stdout.readline()
os.killpg(child.pid, signal.SIGTERM)
print(child.stdout.read().decode())
PYTHON
    assert_contains "$output" "handled 1"
}

@test "the command starts with the signal mask and dispositions that run was given" {
    local launcher=(env --ignore-signal=CHLD --block-signal=USR1)
    assert_equal "$("${launcher[@]}" "$REGIONSTAT" run -- grep -E '^Sig(Blk|Ign)' /proc/self/status 2>/dev/null)" \
        "$("${launcher[@]}" grep -E '^Sig(Blk|Ign)' /proc/self/status)"
}

@test "the command itself is never measured" {
    shimmed "$REGIONSTAT" run -q "$PROGRAMS/steps"
    shimmed "$REGIONSTAT" report
    assert_equal "$(query 'SELECT program FROM rows')" steps
}

@test "two commands in one named run each report their own results" {
    "$REGIONSTAT" run --name shared "$PROGRAMS/steps" +former -former
    run -0 "$REGIONSTAT" run --name shared "$PROGRAMS/steps" +later -later
    assert_contains "$output" later
    refute_contains "$output" former
}

@test "a rank of a parallel job prints no report" {
    SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=2 run -0 "$REGIONSTAT" run "$PROGRAMS/steps"
    assert_equal "$output$(cell / rank)" 1
    SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=2 run -125 "$REGIONSTAT" run --repeat 2 true
    assert_contains "$output" "put regionstat first"
}

@test "it works from a directory with a space in its name" {
    mkdir 'my tools'
    cp "$REGIONSTAT" "$SHIM" 'my tools'
    run -0 'my tools/regionstat' run -q "$PROGRAMS/steps" +a -a
    assert_equal "$output$(cell /a calls)" 1
}

@test "the report finds results that had to go to the temporary directory" {
    mkdir -m 555 closed
    mkdir -m 777 temporary
    TMPDIR=$PWD/temporary run -0 as_nobody "$REGIONSTAT" run -o closed "$PROGRAMS/steps" +found -found
    assert_equal "$(grep -c 'results go to' <<<"$output")" 1
    assert_contains "$output" found
}

@test "--repeat replays a file on stdin, and refuses a pipe" {
    echo text >input
    run -0 "$REGIONSTAT" run -q --name trial --repeat 3 cat <input
    assert_equal "${lines[*]}" "text text text"
    assert_equal "$(query 'SELECT run FROM rows ORDER BY 1' | paste -sd' ')" "trial.1 trial.2 trial.3"
    run -125 "$REGIONSTAT" run --repeat 2 cat < <(echo text)
    assert_contains "$output" "cannot be replayed"
}

@test "check passes its self-test, and fails on a mistake" {
    run -0 "$REGIONSTAT" check
    assert_contains "$output" "1000 fresh pages"
    refute_contains "$output" WRONG
    run -1 "$REGIONSTAT" check -e page-fualts
    assert_contains "$output" page-faults
}

@test "check points out two names that encode alike, for another CPU too" {
    run -0 "$REGIONSTAT" check --cpu ivb_ep -e LLC_MISSES,r412e
    assert_contains "$output" "LLC_MISSES and r412e encode alike"
}

@test "check knows that six events need two turns on Nehalem" {
    run -0 "$REGIONSTAT" check --cpu nhm \
        -e PAPI_BR_INS,PAPI_BR_MSP,PAPI_RES_STL,PAPI_TOT_IIS,PAPI_L2_DCM
    assert_contains "$output" "4 general, 3 fixed"
    assert_contains "$output" "2 multiplex sets"
}
