#!/usr/bin/env bats
# Bash completion, through a real readline.

load helpers

FRAMEWORK=/usr/share/bash-completion/bash_completion

setup() {
    enter_scratch
    [[ -e $FRAMEWORK ]] || skip "bash-completion is not installed"
}

# after_key KEY LINE: the line as the key leaves it.
after_key() {
    printf '%s\n' ". $FRAMEWORK; . $ROOT/scripts/packaging/completion/regionstat" "$2$1"$'\001echo ' |
        PATH=$BUILD:$PATH HISTFILE='' INPUTRC=/dev/null TERM=dumb bash --norc -i 2>/dev/null
}

# completes LINE EXPECTED, both without the leading `regionstat `.
completes() {
    assert_equal "$(after_key $'\t' "regionstat $1")" "regionstat $2"
}

# All that is offered for an empty word.
offered() {
    local line
    line=$(after_key $'\e*' "regionstat $1 ")
    echo "${line#"regionstat $1"}"
}

@test "completion: commands and options" {
    completes rep report
    completes --v --version
    completes 'run -q --rep' 'run -q --repeat'
    completes 'diff --fail-a' 'diff --fail-above'
    completes 'report --fail-a' 'report --fail-a'
    completes 'report --format=h' 'report --format=html'
    completes 'report --by ra' 'report --by rank'
}

@test "completion: events, also within a list and in another letter case" {
    completes 'run -e context-s' 'run -e context-switches'
    completes 'run --label a=b --events=cycles:u,papi_tot_c' 'run --label a=b --events=cycles:u,PAPI_TOT_CYC'
    completes 'check -e cycles,@topd' 'check -e cycles,@topdown'
    completes 'explain @cac' 'explain @cache'
    completes "run -e 'cycles,minor" 'run -e cycles,minor-faults'
    assert_contains "$(offered explain)" ' page-faults '
    refute_contains "$(offered explain)" ' machine '
}

@test "completion: CPU models, and their native events" {
    [[ $(uname -m) == x86_64 ]] || skip "needs libpfm4's x86 tables"
    completes 'list --cpu ivb_' 'list --cpu ivb_ep'
    completes 'explain --cpu nhm L2_RQSTS:LD_M' 'explain --cpu nhm L2_RQSTS:LD_MISS'
}

@test "completion: files, and the program to run with its own arguments" {
    mkdir results
    touch job.ini result.txt
    completes 'run -c j' 'run -c job.ini'
    completes 'report res' 'report results/'
    completes 'run -e cycles:u --label k=v -q sha512s' 'run -e cycles:u --label k=v -q sha512sum'
    completes 'run -- sha512s' 'run -- sha512sum'
    completes 'run -- ls --almost' 'run -- ls --almost-all'
    completes 'run ./app -e j' 'run ./app -e job.ini'
}

@test "completion: the command accepts every value that is offered" {
    local option value values results=$ROOT/tests/fixtures/format-2/intervals
    for option in 'report --'{by,over,color,format,sort} 'diff --'{format,sort}; do
        read -ra values <<<"$(offered "$option")"
        assert_between "${#values[@]}" 2 9
        for value in "${values[@]}"; do
            echo "$option $value"
            set -- "$results"
            if [[ $option == diff* ]]; then set -- "$@" "$@"; fi
            "$REGIONSTAT" "${option% *}" "${option#* }" "$value" "$@" >/dev/null
        done
    done
}
