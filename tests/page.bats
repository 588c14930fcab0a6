#!/usr/bin/env bats
# The HTML report's numbers and notices, as a reader finds them in Chromium.
# shellcheck disable=SC2016

load page

@test "page: it opens on the heaviest function, with its totals, callers and callees" {
    solver a/1
    open_report out
    shows '#figures div' 'elapsed 1.00 µs|thread 1|functions 5|call paths 7'
    shows '#regions th' 'region|elapsed|calls|self|self%|hits|loads|hit_ratio|paths'
    shows "$NAMES" 'copy|fill|solve|check|(thread)|pack'
    shows "$CHOSEN_ROW" 'copy overhead 550 ns 45 450 ns 45.0% 30 300 0.100 3'
    shows "$(list Callers)" 'solve 30 300 ns 54.5%|pack 10 150 ns 27.3%|fill 5 100 ns 18.2%'
    shows "$(list Callees)" 'check 30 100 ns 18.2%'
    shows '#flame .chosen' 'copy|copy|copy'

    click '#relatives button' pack
    shows '#chosen-name' pack
    shows "$(list Callees)" 'copy 10 150 ns 75.0%'
    click '#width option' hits
    shows "$(list Callees)" 'copy 10 5 55.6%'
    assert_equal "$(frame_widths solve fill)" '20 80'
    back
    shows '#chosen-name' copy
}

@test "page: a function's elapsed time is its slowest thread's, over all of its paths" {
    result a/1 <<<'0 / 1 1000 100 1 1
0 /a 1 700 100 1 1
0 /a/copy 1 600 600 1 1
0 /copy 1 200 200 1 1
1 / 1 1000 100 1 1
1 /a 1 400 100 1 1
1 /a/copy 1 300 300 1 1
1 /copy 1 500 500 1 1'
    open_report out
    shows '#chosen-figures div' \
        'elapsed 800 ns|summed time 1.60 µs|summed self 1.60 µs|self% 80.0%'
    shows '#heat-summary' 'Mean of 2 threads: 800 ns, max/mean 1.00. Highest: thread 0: 800 ns.'
    assert_equal "$(in_page 'named("#width option:checked").text')" 'summed time'

    # A pipe can be read only once: what adds up is there, and the rest is absent.
    "$REGIONSTAT" report --format html - < <(cat out/a/1.csv) >piped.html
    visit piped.html
    shows '#chosen-figures div' 'elapsed –|summed time 1.60 µs|summed self 1.60 µs|self% 80.0%'
    assert_contains "$(texts '#findings')" 'could not be read a second time'
}

@test "page: scaled, partial and missing counts are marked, and explained at the top" {
    solver a/1
    result a/2 event.1.reason='no counter was free' <<<'0 / 1 1000 300 - 50
0 /fill 1 700 700 50 50 0.25'
    sed -i -E '1s/$/,cycles,cycles.self/; 1!s/$/,,/' out/a/*.csv
    open_report out
    shows '#chosen-counts tbody tr' \
        'hits coverage 50.0% ~130 ~130|loads 350 350|hit_ratio ~0.371'
    click "$NAMES" '(thread)'
    shows '#chosen-counts tbody tr' 'hits >100 >100|loads 1,050 1,050|hit_ratio –'
    assert_contains "$(texts "$CHOSEN_ROW")" ' >100 1,050'
    assert_contains "$(texts '#findings .warning')" 'hits: partial (>)'
    assert_contains "$(texts '#findings .remark')" 'hits, hit_ratio: scaled (~)'
    assert_contains "$(texts '#findings .remark')" 'cycles: not counted'
    assert_between "$(in_page 'named("#findings").getBoundingClientRect().bottom')" 0 250
}

@test "page: filters are said at the top, and leave a function's totals whole" {
    solver a/1
    open_report --top 3 --region solve out
    assert_contains "$(texts '#findings')" \
        'Made with --region solve --top 3, which leaves out 4 of 7 regions.'
    shows "$CHOSEN_ROW" 'copy overhead 550 ns 45 450 ns 45.0% 30 300 0.100'
    shows '#chosen-kind' 'Function, over all of its call paths. The page has only 1 of them.'
    shows "$(list Callers)" 'solve 30 300 ns 54.5%'
}

@test "page: a flat report's tooltips say what its widths show" {
    solver a/1
    open_report --flat out
    assert_equal "$(frame_widths copy fill solve)" '45 25 10'
    hover '#flame div' solve
    shows '#tip' "solve self: 100 ns (10.0%) function's self share: 10.0%"
    shows '#tables, #relatives *' ''
}

@test "page: folded threads count one by one, and unseen ones as none" {
    host_result a
    printf 'a,node,,100,0,app,%s\n' \
        0,1,app,1,/,1,9000,5000,9000,9000,9000,5000,5,1,1,1, \
        0,1,app,1,/work,1,4000,4000,4000,4000,4000,4000,4,4,0,0, \
        ,,pool,9,/,9,9900,900,1100,1100,9900,900,90,0,0,0,folded \
        ,,pool,9,/work,9,9000,9000,1000,1000,9000,9000,90,90,0,0,folded \
        ,,,,/,,,,,,700,700,500,500,,,unseen >>out/a/node.csv
    printf '%s\n' '[process.0]' 'state = final' 'ended = exit 0' 'rows = 5' 'program = app' \
        'pid = 100' >>out/a/node.ini
    open_report out
    assert_contains "$(texts '#figures div')" '|summed time 18.9 µs|threads 10|'
    shows '#heat-summary' 'Mean of 10 threads: 1.30 µs, max/mean 3.08. Highest: thread 0: 4.00 µs.'
    click '#heat'
    press End
    shows '#heat-cell' 'a folded thread: 1.00 µs on average'
    assert_contains "$(texts '#findings')" 'Every region is noted folded'
    click "$NAMES" '(thread)'
    assert_contains "$(texts '#chosen-notes')" 'raw clone'
    assert_contains "$(texts '#chosen-counts')" 'page-faults 595 501'

    open_report --by thread out
    click '#group option' 'app, pid 100 on node, unseen threads'
    assert_contains "$(texts "$CHOSEN_ROW")" '(thread) – – – – 700 ns 500'
}

@test "page: the table by function of a real program agrees with its rows" {
    need_command sqlite3
    "$REGIONSTAT" run -q -f '*@libsqlite3' -- sqlite3 -init /dev/null :memory: \
        'CREATE TABLE t(a); INSERT INTO t VALUES (1), (2); CREATE INDEX i ON t(a); VACUUM' 2>/dev/null
    local paths
    paths=$(query "SELECT count(*) FROM rows WHERE region = 'sqlite3Malloc'")
    ((paths > 0)) || skip 'sqlite3 is linked statically, or hides its functions'
    ((paths > 100))
    open_report
    press / 'sqlite3Mallo[c]' Enter
    shows '#chosen-kind' "Function, over $paths call paths"
    assert_equal "$(texts '#chosen-calls' | tr -d , | cut -d' ' -f1)" \
        "$(query "SELECT sum(calls) FROM rows WHERE region = 'sqlite3Malloc'")"
    click '#by-path'
    press / Enter End
    shows "$CHOSEN_ROW .name" sqlite3Malloc
}

@test "page: its modules import what they use, and pass TypeScript's checks" {
    need_command tsc
    tsc --allowJs --checkJs --noEmit --noUnusedLocals --skipLibCheck --typeRoots none \
        --target es2022 --moduleResolution node "$ROOT"/shim/cli/render/page/*.js
}
