# regionstat report --watch, in a terminal of tmux's.
# shellcheck disable=SC2154

load helpers
load reports

terminal() {
    tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-
}

teardown() {
    terminal kill-server 2>/dev/null || true
}

watching() {
    need_command tmux
    terminal new-session -d -x 100 -y 20 "before=\$(stty -g); trap : INT
        '$REGIONSTAT' report --watch=0.1 out; echo status \$?
        [ \$before = \$(stty -g) ] && echo restored; sleep 60"
}

# shows PART: waits for it, and leaves the screen in $screen.
shows() {
    for _ in {1..200}; do
        screen=$(terminal capture-pane -p | tr -s ' ')
        if [[ $screen == *"$1"* ]]; then break; fi
        sleep 0.05
    done
    assert_contains "$screen" "$1"
}

# regions STATE CALLS: puts a run with 50 regions in place all at once.
regions() {
    mkdir -p staging out/a
    { echo '0 / 1 99000 10 1 1' && seq -f "0 /r%g $2 900 900 1 1" 50; } |
        (cd staging && result a/1 "result.state=$1")
    mv staging/out/a/1.{csv,ini} out/a
}

@test "it waits for a result, follows it and the window, and ends with the run" {
    watching
    shows 'Waiting for a result in out'
    regions checkpoint 7
    shows ' r1 900 ns 7 '
    assert_contains "$screen" 'smaller regions do not fit'
    assert_contains "$screen" 'Still running'
    regions checkpoint 8
    shows ' r1 900 ns 8 '
    terminal resize-window -x 100 -y 70
    shows ' r50 900 ns 8 '
    regions final 9
    shows $'status 0\nrestored'
    assert_contains "$screen" ' r50 900 ns 9 '
}

@test "q and Ctrl-C leave the terminal as it was" {
    regions checkpoint 7
    for key in q C-c; do
        watching
        shows ' r1 900 ns 7 '
        terminal send-keys "$key"
        shows $'status 0\nrestored'
        refute_contains "$screen" r1
        terminal kill-server
        rm -f tmux
    done
}

@test "it refuses other formats, a pipe and a period that is none" {
    one a/1 1
    for case in '--watch --format csv:takes no other --format' '--watch:standard output is none' \
        '--watch=0:from 0.1 to 86400 seconds' '--watch 5:as in --watch=5'; do
        read -ra arguments <<<"${case%%:*}"
        regionstat report out "${arguments[@]}"
        assert_equal "$status" 2
        assert_contains "$text" "${case#*:}"
    done
}
