# What other programs make of results and reports: jq, sqlite3, pandas, R and a browser.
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

# in_browser PAGE <SCRIPT: prints what the script passes to say(), and any error on the page.
in_browser() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --user-data-dir=browser
        '--window-size=1200,900')
    if ((EUID == 0)); then flags+=(--no-sandbox); fi
    {
        sed 's|<body>|&<pre id="said"></pre><script>onerror = (text) => said.append(text)</script>|' \
            "$1"
        echo '<script>const say = (...parts) => said.append(parts.join(" ") + ";");'
        echo 'const all = (selector) => [...document.querySelectorAll(selector)];'
        echo 'const texts = (selector) => all(selector).map((each) => each.textContent);'
        echo 'const named = (selector, text) => all(selector)[texts(selector).indexOf(text)];'
        cat
        echo '</script>'
    } >driven.html
    HOME=$PWD timeout 120 chromium "${flags[@]}" --dump-dom "file://$PWD/driven.html" 2>/dev/null |
        sed -n 's|.*<pre id="said">\([^<]*\)</pre>.*|\1|p'
}

@test "the page zooms, sorts, finds and shows the rank that lags" {
    need_command chromium
    for rank in 0 1 2; do
        result "a/$rank" "job.rank=$rank" <<<"0 / 1 $((1000 + rank)) 100 10 10
0 /big 1 $((600 + rank)) 300 2 10
0 /big/inner 1 $((300 + rank)) $((300 + rank)) 1 10
0 /small 4 300 300 8 10"
    done
    "$REGIONSTAT" report --format html out >report.html
    run in_browser report.html <<'JS'
const share = (name) => Math.round(parseFloat(named("#flame button", name).style.width));
const rows = () => texts("#regions td:first-child").map((text) => text.replace(/[^\w()]/g, ""));
say(share("big"), share("inner"));
named("#flame button", "big").click();
say(share("big"), share("inner"), texts("#flame button").includes("small"));
say(texts("#chosen-name"), texts("#heat-summary")[0].split(";")[0]);
named("#flame button", "(thread)").click();
Object.assign(all("#width")[0], {value: "hits"}).onchange();
say(share("small"));
named("#regions th button", "calls").click();
say(rows());
Object.assign(all("#search")[0], {value: "INN"}).oninput();
say(rows());
JS
    assert_equal "$output" "60 30;100 50 false;/big Mean of 3: 601 ns. Highest: rank 2 on \
elsewhere: 602 ns;80;(thread),small,big,inner;(thread),big,inner;"
}

@test "the page shows names as text, and top-down bars where they were measured" {
    need_command chromium
    shimmed "$PROGRAMS/reported" names "${NAMES[@]}"
    sed -i -E '1s/^/retiring,bad_speculation,frontend_bound,backend_bound,/
        1!s/^[0-9]{8}-/0.4,0.1,0.2,0.3,&/' regionstat.out/*/*.csv
    "$REGIONSTAT" report --format html >report.html
    run in_browser report.html <<'JS'
say(all("img").length, texts("#regions td").filter((text) => text.includes("script><img")).length);
say(texts("#chosen-topdown .key"));
JS
    assert_equal "$output" '0 1;retiring 40.0%,bad speculation 10.0%,front end 20.0%,back end 30.0%;'
}
