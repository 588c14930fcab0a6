#!/usr/bin/env bats
# The config file and its variables, through the shim and `regionstat run`.

# shellcheck disable=SC2016
load helpers

# The result's columns between the fixed ones, less the self values.
columns() {
    head -qn 1 "${1:-regionstat.out}"/*/*.csv | sed -E 's/.*overhead_ns,//; s/,notes$//; s/,[^,]*\.self//g'
}

write_clean_config() {
    cat >clean.ini <<'INI'
[counters]
events = page-faults, task-clock, both
[events]
both = page-faults + context-switches
[metrics]
twice = 2 * page-faults / calls
[labels]
size = 4096
INI
}

@test "config: events, definitions, metrics and labels become columns" {
    write_clean_config
    REGIONSTAT_CONFIG=clean.ini run shimmed sh -c 'i=0; while [ $i -lt 2000 ]; do eval "v$i=$i"; i=$((i + 1)); done'
    assert_equal "$output" ""
    assert_equal "$(columns)" page-faults,task-clock,both,twice
    assert_between "$(cell / page-faults)" 10 1000
    assert_equal "$(cell / twice)" $((2 * $(cell / page-faults)))
    assert_equal "$(cell / label.size)" 4096
}

@test "config: a file as people type and save it reads like a clean one" {
    printf '%s\r\n' $'\xef\xbb\xbf[Counters]  # what to count' \
        "  EVENTS = \"Page-Faults\", ; $(printf 'a long: comment= %.0s' {1..40})" '' \
        "      $(printf 'TASK-CLOCK, %.0s' {1..40}) Both" '[ events ]' \
        "  both = 'faults + cs'  # two" '[METRICS]' '  twice: 2 * page-faults' '     / Calls' \
        '[labels]' $'\tsize\t=\t"4096"' >typed.ini
    REGIONSTAT_CONFIG=typed.ini run shimmed /bin/true
    assert_equal "$output" ""
    assert_equal "$(columns)" page-faults,task-clock,both,twice
    assert_equal "$(cell / label.size)" 4096
}

@test "config: a flag beats a variable, which beats the file" {
    printf '[counters]\nevents = task-clock\n[output]\ndir = file\nrun = named\n' >job.ini
    REGIONSTAT_EVENTS=cs REGIONSTAT_OUTPUT=variable "$REGIONSTAT" run -c job.ini -o flag -- true
    assert_equal "$(columns flag)" context-switches
    assert_equal "$(echo ./*/*)" ./flag/named
}

@test "config: no file is picked up from the working directory" {
    echo nonsense | tee regionstat.ini >.regionstat.ini
    run shimmed /bin/true
    assert_equal "$output" ""
}

@test "config: the bare shim names each mistake once, and measures the rest" {
    printf '[counters]\nevents = task-clock, page-fualts\nstrcit = no\n' >job.ini
    REGIONSTAT_CONFIG=job.ini run -3 shimmed sh -c '/bin/true; /bin/true; exit 3'
    assert_equal "${#lines[@]}" 2
    assert_contains "$output" "job.ini:2: unknown event 'page-fualts'; did you mean 'page-faults'?"
    assert_contains "$output" "job.ini:3: unknown key 'strcit' in [counters]; did you mean 'strict'?"
    assert_equal "$(columns | sort -u)" task-clock
}

@test "config: run refuses a mistake without starting the program" {
    run -125 "$REGIONSTAT" run -e cylces -- touch started
    assert_contains "$output" "regionstat: -e: unknown event 'cylces'; did you mean 'cycles'?"
    REGIONSTAT_EVENT=cs run -125 "$REGIONSTAT" run -- touch started
    assert_contains "$output" "did you mean 'REGIONSTAT_EVENTS'?"
    [[ ! -e started ]]
}

@test "config: a file that cannot be read is named with the cause" {
    run -125 "$REGIONSTAT" run -c missing.ini -- true
    assert_contains "$output" "missing.ini: cannot read the config: No such file"
    run -125 "$REGIONSTAT" run -c "$PWD" -- true
    assert_contains "$output" "Is a directory"
    run -125 "$REGIONSTAT" run -c /dev/zero -- true
    assert_contains "$output" "at most 1048576 bytes"
    echo '[counters]' | iconv -t UTF-16 >wide.ini
    run -125 "$REGIONSTAT" run -c wide.ini -- true
    assert_contains "$output" "wide.ini:1: this is UTF-16"
}

@test "config: a mistake's control characters do not reach the terminal" {
    run -125 "$REGIONSTAT" run -e $'\e[31mred' -- true
    assert_contains "$output" '\x1b[31mred'
}

@test "config: programs picks the executables that are measured" {
    REGIONSTAT_PROGRAMS='tru?, /no/such/*' shimmed sh -c '/bin/true; /bin/false; :'
    assert_equal "$(query 'SELECT group_concat(program) FROM rows')" true
}

@test "config: every example runs, and default.ini is the default" {
    for config in "$ROOT"/config/*.ini; do
        "$REGIONSTAT" run -c "$config" -o "${config##*/}" -- true
    done
    "$REGIONSTAT" run -- true
    assert_equal "$(columns default.ini)" "$(columns)"
}

@test "config: 'time', as the report heads it, points to time_ns in a formula" {
    printf '[metrics]\nrate = page-faults / time\n' >rate.ini
    run -125 "$REGIONSTAT" run -c rate.ini -- true
    assert_contains "$output" "rate.ini:2: unknown event 'time'; did you mean 'time_ns'?"
}
