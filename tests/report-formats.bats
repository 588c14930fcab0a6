# What other programs make of results and reports: jq, sqlite3, pandas and R.
# shellcheck disable=SC2154

load helpers
load reports

NAMES=('</script><img src=x onerror="document.title=1">' '=1+1' 'a,"b"' $'two\nlines' 'é;語/x')

@test "JSON keeps every name, and has null for what was not counted" {
    need_command jq
    shimmed "$PROGRAMS/reported" names "${NAMES[@]}" $'bad\xff'
    "$REGIONSTAT" report --format json --sort order >names.json
    assert_equal "$(jq -j '.groups[0].regions[1:][] | .region + "|"' names.json)" \
        "$(printf '%s|' "${NAMES[@]}" 'bad\xff')"
    "$REGIONSTAT" report --format json "$FIXTURE" >fixture.json
    assert_equal "$(jq -c '.groups[0].regions[] | select(.path == "/solve/touch") | .values |
        [."stalled-cycles-backend".total, ."page-faults".threads]' fixture.json)" \
        '[null,{"count":2,"min":100,"mean":150,"max":200,"max_at":"thread 1 of pid 99"}]'
    assert_equal "$(jq -r '.provenance[0] | .labels.size + " " + .process.command' fixture.json)" \
        '100 ./reported 2 100'
}

@test "a report's CSV keeps names from running in a spreadsheet" {
    shimmed "$PROGRAMS/reported" names "${NAMES[@]}"
    assert_equal "$(summed region "path = '/=1+1'")" "'=1+1"
    assert_equal "$(summed 'count(*)' 1)" 6
}

@test "folded stacks hold self values, and what a filter hides goes to its parent" {
    result a/1 <<<'0 / 1 1000 100 1 1
0 /a;b 1 900 600 1 1
0 /a;b/c 7 300 300 1 1'
    assert_equal "$("$REGIONSTAT" report --format folded out/a)" \
        $'app 100\napp;a\\x3bb 600\napp;a\\x3bb;c 300'
    assert_equal "$("$REGIONSTAT" report --format folded --depth 1 out/a)" \
        $'app 100\napp;a\\x3bb 900'
    "$REGIONSTAT" report --format folded --value page-faults "$FIXTURE" >stacks
    grep -qx 'reported;solve;touch 300' stacks
}

@test "pprof reads its format, with the known counts" {
    need_command go
    pprof() { HOME=$PWD GOFLAGS='' go tool pprof -symbolize=none "$@" | tr -s ' '; }
    "$REGIONSTAT" report --format pprof "$FIXTURE" >fixture.pb
    run -0 pprof -top -sample_index=page-faults fixture.pb
    assert_contains "$output" ' 300 99.34% 99.34% 300 99.34% touch'
    assert_contains "$output" 'stalled-cycles-backend: not counted'
    result a/1 <<<'0 / 1 1000 100 1 1
0 /a 1 900 600 1 1
0 /a/c 7 300 300 1 1'
    "$REGIONSTAT" report --format pprof out/a >a.pb
    run -0 pprof -top a.pb
    assert_contains "$output" $'Type: time\nDuration: 1us'
    assert_contains "$output" $' 600ns 60.00% 60.00% 900ns 90.00% a\n 300ns 30.00% 90.00% 300ns 30.00% c'
    "$REGIONSTAT" report --format pprof --value calls --depth 1 out/a >calls.pb
    assert_contains "$(pprof -top calls.pb)" 'Type: calls'
}

@test "results and reports load in pandas with no options" {
    for python in python3 /usr/bin/python3 ''; do
        [[ $python ]] || skip 'pandas is not installed'
        if "$python" -c 'import pandas' 2>/dev/null; then break; fi
    done
    "$REGIONSTAT" report --format csv "$FIXTURE" >report.csv
    run "$python" -c 'import pandas, sys
for path in sys.argv[1:]:
    rows = pandas.read_csv(path)
    print(len(rows), rows["page-faults.self"].sum(), rows["stalled-cycles-backend"].count())
' "$FIXTURE"/*.csv report.csv
    assert_equal "$output" $'6 0 0\n10 302 0\n10 302 0'
}

@test "results and reports load in R with no options" {
    need_command Rscript
    "$REGIONSTAT" report --format csv "$FIXTURE" >report.csv
    # shellcheck disable=SC2016
    LC_ALL=C.UTF-8 run Rscript -e 'for (path in commandArgs(TRUE)) { rows <- read.csv(path)
        cat(nrow(rows), sum(rows$page.faults.self), all(is.na(rows$stalled.cycles.backend)), "") }' \
        "$FIXTURE"/*.csv report.csv
    assert_equal "$output" '6 0 TRUE 10 302 TRUE 10 302 TRUE '
}
