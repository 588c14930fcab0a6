#!/usr/bin/env bats
# The commands and links in README.md and docs/*.md. docs/run-page says how to mark a block.
# shellcheck disable=SC2016

load helpers
load docs/manual

@test "manual: the commands on every page work" {
    local page failed=()
    for page in $(pages); do
        enter_readers_checkout "${page##*/}"
        as_reader timeout 300 "$RUN_PAGE" "$page" >../log 2>&1 3>&- || {
            failed+=("${page##*/}")
            tail -n 30 ../log
        }
        sed -n 's/^not run: /# &/p' ../log >&3
    done
    assert_equal "${failed[*]}" ''
}

anchors() {
    sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

@test "manual: every link leads to a file, and to a heading in it" {
    local page link file broken=()
    for page in $(pages); do
        while read -r link; do
            file=${link%#*}
            file=${page%/*}/${file:-${page##*/}}
            [[ -e $file ]] && { [[ $link != *'#'* ]] || anchors "$file" | grep -qxF "${link#*#}"; } ||
                broken+=("${page##*/}: $link")
        done < <(sed '/^```/,/^```/d' "$page" | grep -oP '\]\(\K[^):]+(?=\))')
    done
    assert_equal "${broken[*]}" ''
}

# run_page LINE...
run_page() {
    printf '%s\n' "$@" >page.md
    run as_reader "$RUN_PAGE" page.md
}

@test "run-page: blocks share a shell and files, and a failure names its block" {
    run_page '```c file=a.c' "it's \$x" '```' '<!-- test: word=hidden -->' '  ```sh' '  cat a.c' \
        '  echo $word' '  ```' '```' 'exit 9' '```' '```sh' false 'echo too far' '```'
    assert_equal "$status $output" $'1 it\'s $x\nhidden\nfailed: page.md:12'
}

@test "run-page: a console block must print what it shows" {
    run_page '```console' '$ seq 5' 1 ... 5 '$ true' "\$ echo '[*]'" '[*]' '```'
    assert_equal "$status $output" '0 '
    run_page '```console' '$ echo one' 'o*' '```'
    assert_equal "$status ${lines[-1]}" '1 failed: page.md:1'
}

@test "run-page: a block that is not run still has its syntax and options checked" {
    run_page '```sh needs=bash,person' 'touch ran; srun regionstat run -q -- ls --all' '```'
    assert_equal "$status $output" '0 not run: page.md:1 needs person'
    [[ ! -e ran ]]
    run_page '```sh needs=person' 'regionstat run --quite -- ls' '```'
    assert_contains "$status $output" 'has no option --quite'
    run_page '```sh needs=person' 'if true' '```'
    assert_equal "${lines[-1]}" 'failed: page.md:1'
}
