#!/usr/bin/env bats
# The HTML report, as a reader uses it in Chromium.
# shellcheck disable=SC2016

load helpers
load reports
load browser

setup_file() {
    start_browser
}

teardown_file() {
    stop_browser
}

setup() {
    enter_scratch
    resize 1400 900
}

teardown() {
    assert_clean_console
}

NAMES='#regions .name'
CHOSEN_ROW='#regions [aria-selected=true]'

# list TITLE: the selector of the rows of Callers, Callees or Call paths.
list() {
    echo "[data-list='$1'] tbody tr"
}

# frame_widths NAME...: in percent of the graph.
frame_widths() {
    in_page '[...arguments].map((name) =>
        Math.round(parseFloat(named("#flame div", name)?.style.width))).join(" ")' "$@"
}

focused() {
    in_page 'document.activeElement.id || document.activeElement.innerText.replace(/\s+/g, " ")'
}

# solver STEM [SCALE [SETTING...]]: `copy` is the heaviest function, and `fill` the heaviest path.
solver() {
    local k=${2:-1}
    result "$1" "${@:3}" <<<"0 / 1 $((1000 * k)) $((50 * k)) 100 1000
0 /solve 1 $((600 * k)) $((100 * k)) 20 600
0 /solve/copy 30 $((300 * k)) $((200 * k)) 10 100
0 /solve/copy/check 30 $((100 * k)) $((100 * k)) 1 10
0 /solve/pack 2 $((200 * k)) $((50 * k)) 9 100
0 /solve/pack/copy 10 $((150 * k)) $((150 * k)) 5 100
0 /fill 4 $((350 * k)) $((250 * k)) 80 300
0 /fill/copy 5 $((100 * k)) $((100 * k)) 15 100"
}

# 300 steps of 1 us, each of which spends 600 ns in `lock`.
many_paths() {
    awk 'BEGIN { print "0 / 1 400000 100000 0 1"
        for (i = 1; i <= 300; i++) {
            print "0 /step" i, 1, 1000, 400, 0, 1
            print "0 /step" i "/lock", 2, 600, 600, 0, 1
        } }' | (trap - DEBUG && result a/1)
}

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

@test "page: the view is in the address, outlasts a change of run, and Back zooms out" {
    solver small/1 1 label.size=100
    solver large/1 16 label.size=1600
    open_report --by run out
    click '#group option' 'app, run small, size=100'
    click '#width option' loads
    click '#flame div' solve
    click '#flame div' pack
    assert_equal "$(address)" \
        '#of=app,+run+small,+size=100&width=loads&path=/solve/pack&zoom=/solve/pack'
    shows '#flame div' '(thread)|solve|pack|copy'

    click '#group option' 'app, run large, size=1600'
    local state='[named("#group").value, named("#width").value, named("#chosen-name").innerText,
        named("#chosen-figures dd").innerText, all("#flame div").length].join("|")'
    assert_equal "$(in_page "$state")" 'app, run large, size=1600|loads|pack|3.20 µs|4'
    echo '<p>Elsewhere' >other.html
    visit other.html
    back
    assert_equal "$(in_page "$state")" 'app, run large, size=1600|loads|pack|3.20 µs|4'
    back
    reload
    assert_equal "$(in_page "$state")" 'app, run small, size=100|loads|pack|200 ns|4'
    back
    assert_equal "$(frame_widths solve fill)" '100 NaN'
    back
    assert_equal "$(frame_widths solve fill)" '60 30'
}

@test "page: an address restores the table, and one that names what is not there says so" {
    solver a/1
    open_report out
    visit 'report.html#table=paths&sort=-calls&counts=self&search=p'
    shows "$NAMES" '(thread)|solve|pack|copy|copy|fill|copy'
    shows '#regions th[aria-sort=ascending], #regions th:nth-child(6)' 'calls|hits.self'
    visit 'report.html#function=gone&of=x&sort=__proto__&width=%&colour=1&columns=2&heat=3&zoom=/'
    shows '#missing, #chosen-name' 'app has no gone.|copy'
}

@test "page: a search gives a total, takes globs and paths, and says when nothing matches" {
    many_paths
    open_report out
    press / LOC
    shows '#found' '1 function in 300 call paths: 180 µs of self time, 45.0% of the whole'
    shows "$NAMES" lock
    click '#relatives button' '296 more'
    assert_equal "$(in_page 'all(arguments[0]).length' "$(list Callers)")" 300
    press / 'step?[05]'
    assert_contains "$(texts '#found')" '18 functions in 18 call paths: 7.20 µs'
    press Escape '/step29*/lock'
    assert_contains "$(texts '#found')" '1 function in 11 call paths'
    press Escape 'none[z-a]('
    shows "$NAMES" ''
    assert_contains "$(texts '#found')" 'No region matches “none[z-a](”.'
    press Enter Down End Enter / Escape
    shows "#found, $CHOSEN_ROW .name" lock
}

@test "page: random searches find what the shell's globs do" {
    local names=({a,b}{a,b,.}{,a,+,b.}) pieces=(a b . + '?' '*' '*' '[ab]' '[!a]')
    local patterns=() expected=() pattern name count
    { echo '0 / 1 1000 1 1 1' && printf '0 /%s 1 10 10 1 1\n' "${names[@]}"; } | result a/1
    trap - DEBUG
    RANDOM=11
    for _ in {1..60}; do
        pattern='' count=0
        for ((i = RANDOM % 4; i >= 0; i--)); do pattern+=${pieces[RANDOM % ${#pieces[@]}]}; done
        for name in "${names[@]}" '(thread)'; do
            # shellcheck disable=SC2053
            if [[ $name == $pattern || $name == *"$pattern"* ]]; then ((++count)); fi
        done
        patterns+=("$pattern") expected+=("$pattern=$count")
    done
    open_report out
    assert_equal "$(in_page '[...arguments].map((value) => {
        Object.assign(named("#search"), {value}).oninput();
        return `${value}=${parseInt(named("#found").textContent) || 0}`; }).join(" ")' "${patterns[@]}")" \
        "${expected[*]}"
}

@test "page: a rank of several threads takes as long as its slowest" {
    for rank in 0 1; do
        result "a/$rank" "job.rank=$rank" <<<"0 / 1 1000 $((900 - 400 * rank)) 1 1
0 /work 1 $((100 + 400 * rank)) $((100 + 400 * rank)) 1 1
1 / 1 1000 700 1 1
1 /work 1 300 300 1 1"
    done
    open_report out
    shows '#heat-summary' 'Mean of 2 ranks: 400 ns, max/mean 1.25. Highest: rank 1 on elsewhere: 500 ns.'
    assert_contains "$(texts "$CHOSEN_ROW")" 'work 500 ns 4 1.20 µs 1.20 µs 30.0% 1.25 '
    click '#heat-measure option' 'summed time'
    assert_contains "$(texts '#heat-summary')" 'Mean of 2 ranks: 600 ns'
}

@test "page: a row far down shows its details on the screen" {
    many_paths
    resize 1024 700
    open_report out
    in_page 'void (named("#table-scroller").scrollTop = 1e6)'
    in_page 'new Promise((done) => requestAnimationFrame(() => done()))'
    click "$NAMES" step300
    shows '#chosen-name' step300
    local in_sight='[...arguments].map((selector) => named(selector).getBoundingClientRect())
        .map(({top, bottom}) => top >= 0 && bottom <= innerHeight).join()'
    assert_equal "$(in_page "$in_sight" "$CHOSEN_ROW" '#chosen-name' '#chosen-figures')" true,true,true
    reload
    shows "$CHOSEN_ROW .name" step300
}

@test "page: the graph, the table and the callers work by keyboard, and keep the focus" {
    solver a/1
    open_report out
    press Tab Tab Tab
    assert_equal "$(focused)" flame
    press Home Down Right
    shows '#chosen-kind' 'Call path /fill'
    press Left Down Right Enter
    assert_equal "$(focused) $(frame_widths pack)" 'flame 100'
    press Up Escape
    assert_equal "$(focused) $(frame_widths solve) $(address)" 'flame 60 #path=/solve'

    press Tab Tab Tab Tab Tab
    assert_equal "$(focused)" regions
    press Down
    shows "$CHOSEN_ROW .name, #chosen-name" 'check|check'
    press Home Enter
    assert_equal "$(focused) $(address)" 'regions #function=copy&zoom=/solve/copy'
    press Escape Tab Tab Tab Enter
    assert_equal "$(focused) $(texts "$NAMES")" 'calls copy|check|fill|pack|(thread)|solve'
    press Tab Tab Tab Tab Tab Tab Tab Enter
    assert_equal "$(texts '#chosen-name') $(focused)" 'solve (thread)'

    click '#by-path'
    press Tab Tab Tab Home Down Down Down Down Left Left
    shows "$CHOSEN_ROW .name" solve
    press Left
    shows "$NAMES" '(thread)|fill|copy|solve'
    press Right Right
    assert_equal "$(focused) $(texts '#chosen-kind')" 'regions Call path /solve/copy'
}

# cell_colours COUNT: "red - blue" of the heat map's first cells.
cell_colours() {
    in_page 'Array.from({length: arguments[0]}, (_, i) =>
        named("#heat").getContext("2d").getImageData(28 * i + 4, 4, 1, 1).data)
        .map(([red, , blue]) => red - blue).join("\n")' "$1"
}

@test "page: threads that took alike look alike, and one that lags does not" {
    for thread in 0 1 2 3; do
        echo "$thread / 1 900000000 1000 1 1"
        echo "$thread /even 1 $((210000000 + 100000 * thread)) $((210000000 + 100000 * thread)) 1 1"
        echo "$thread /uneven 1 $((thread == 2 ? 200 : 100))000000 1000 1 1"
    done | result a/1
    open_report out
    mapfile -t colours < <(cell_colours 4 | sort -n)
    assert_between $((colours[3] - colours[0])) 0 3
    click "$NAMES" uneven
    mapfile -t colours < <(cell_colours 4)
    ((colours[2] > 100 && colours[0] < 0 && colours[0] == colours[3]))
    shows '#heat-summary' 'Mean of 4 threads: 125 ms, max/mean 1.60. Highest: thread 2: 200 ms.'
}

@test "page: the heat map names each rank's host, and each repeat's run" {
    for repeat in 1 2; do
        for rank in 0 1 2 3; do
            solver "a.$repeat/$rank" $((repeat + (rank == 2 ? 2 : 0))) "job.rank=$rank" job.ranks=4 \
                "process.host=node$((rank / 2))" result.repeat_of=a "result.repeat=$repeat"
        done
    done
    open_report out/a
    shows '#figures div' \
        'elapsed 3.50 µs|summed time 8.00 µs|hosts 2|ranks 4|threads 4|functions 5|call paths 7'
    shows '#chosen-calls' '180 calls. Elapsed in 2 repeats: 1.65 µs to 2.20 µs.'
    shows '#heat-summary' "Mean of 4 ranks in 2 repeats: 1.10 µs, max/mean 2.00. Highest: \
rank 2 on node1 in run a.2: 2.20 µs."
    click '#heat'
    press Home
    shows '#heat-cell' 'rank 0 on node0 in run a.1: 550 ns'
    press Right Down
    shows '#heat-cell' 'rank 3 on node1 in run a.1: 550 ns'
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

@test "page: top-down bars are drawn from the summed counts" {
    solver a/1
    printf '[metric.%s]\nname = %s\nformula = %s\n' 1 retiring 'hits / loads' \
        2 bad_speculation '2 * hits / loads' 3 frontend_bound '3 * hits / loads' \
        4 backend_bound '1 - 6 * hits / loads' >>out/a/1.ini
    open_report out
    shows '#chosen-topdown .key' 'retiring 10.0%|bad speculation 20.0%|front end 30.0%|back end 40.0%'
    assert_equal "$(in_page 'all(arguments[0]).map((part) =>
        Math.round(10 * part.offsetWidth / part.parentNode.offsetWidth)).join()' "$CHOSEN_ROW .topdown i")" \
        1,2,3,4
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

@test "page: at 1,024 px no number is cut, and a long C++ name keeps its method" {
    local vector='std::vector<std::basic_string<char>>'
    local class="outer::inner::Container<std::allocator<std::list<std::unique_ptr<$vector>>>>"
    result a/1 <<<"0 / 1 9000 1000 123456789012345 987654321098765 0.5
0 /$class::insert($vector) 1234567890 5000 5000 123456789012 987654321098
0 /$class::operator<<($vector) 1 3000 3000 1 1
1 / 1 9000 9000 1 1"
    resize 1024 768
    open_report out
    assert_contains "$(texts "$NAMES")" '::insert(…)|'
    assert_contains "$(texts "$NAMES")" '::operator<<(…)'
    assert_contains "$(texts '#flame div')" '::insert(…)'
    assert_contains "$(texts '#chosen-name')" '::insert('
    assert_contains "$(texts '#chosen-counts')" 'hits 123.5 G 123.5 G loads 987.7 G'
    click summary 'Full name'
    shows '#full-name' "$class::insert($vector)"
    local headings='' cut='all("#regions :is(th, td, .name), #chosen td, #chosen, html").filter((each) =>
        each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right >
        (each.closest("#table-scroller")?.getBoundingClientRect().right ?? innerWidth))
        .map((each) => each.textContent).join()'
    for _ in 1 2 3; do
        assert_equal "$(in_page "$cut")" ''
        headings+="$(texts '#regions th:not(:first-child)')|"
        click '#more-columns'
    done
    assert_contains "$headings" 'elapsed|calls|summed time|summed self|self%|max/mean|hits|loads|hit_ratio|'
}

@test "page: the scaling chart draws each region's speed-up, and leads to its runs" {
    for n in 1 2 4; do
        result "n$n/1" "label.size=$n" <<<"0 / 1 $((8000 / n + 2000)) 0 1 1
0 /solve 1 $((8000 / n)) $((8000 / n)) 1 1
0 /serial 1 2000 2000 1 1"
    done
    open_report --scaling size out
    shows '#scaling-legend tbody tr' \
        '(thread) 10.0 µs 4.00 µs 2.50 63%|serial 2.00 µs 2.00 µs 1.00 25%|solve 8.00 µs 2.00 µs 4.00 100%'
    shows '#figures div:first-child' 'elapsed 4.00 µs'
    # Each line's dots, read off against the first two rules of the axis.
    local heights='all("#scaling .line").map((line) => [...line.querySelectorAll("circle")].map((dot) => {
        const [zero, next] = all("#scaling line").map((rule) => rule.y1.baseVal.value);
        return +((dot.cy.baseVal.value - zero) / (next - zero) *
            parseFloat(all("#scaling text")[1].textContent)).toFixed(1); })).join("|")'
    assert_equal "$(in_page "$heights")" '1,1.7,2.5|1,1,1|1,2,4'
    click '#figure option' efficiency
    assert_equal "$(in_page "$heights")" '100,83.3,62.5|100,50,25|100,100,100'
    hover '#scaling .line:nth-last-child(3) circle:last-child'
    shows '#tip' '/serial size=4: speed-up 1.00, efficiency 25%, elapsed 2.00 µs'

    click '#scaling-legend button' serial
    shows '#scaling-points button' 'size=1 100%|size=2 50%|size=4 25%'
    press Tab Tab Tab Enter
    assert_equal "$(focused) $(address)" \
        'size=2 50% #figure=efficiency&path=/serial&of=app,+run+n2,+size=2'
    shows '#figures div:first-child, #chosen-name' 'elapsed 6.00 µs|serial'
}

@test "page: names are text, in the page and in its address" {
    local names=('</script><img src=x onerror="document.title=1">' '<!--<script>' 'a&b=#%2F+\/é;語' __proto__)
    shimmed "$PROGRAMS/reported" names "${names[@]}"
    open_report
    for name in "${names[@]}"; do
        in_page 'all("#regions td").find((cell) => cell.title === arguments[0]).click()' "$name"
        press / Escape Enter Enter
        reload
        shows '#missing, #chosen-name, #flame div:last-child' "$name|$name"
    done
    assert_equal "$(in_page 'all("img").length + " " + performance.getEntriesByType("resource").length')" '0 0'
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

@test "page: the rank that the others wait for is named at the top" {
    printf '%s\n' host,rank,pid,program,region,path,calls,time_ns,time_ns.self,mpi_bytes_sent,mpi_bytes_sent.self \
        a,0,1,app,,/,1,900,200,0,0 a,0,1,app,MPI_Wait,/MPI_Wait,1,700,700,0,0 \
        b,1,2,app,,/,1,900,800,0,0 b,1,2,app,MPI_Wait,/MPI_Wait,1,100,100,0,0 >rows.csv
    open_report rows.csv
    shows '#mpi-verdict' 'The others wait for rank 1 on b, about 600 ns each.'
    shows '#mpi-ranks tbody tr' 'rank 0 on a 200 ns 700 ns 77.8%|rank 1 on b 800 ns 100 ns 11.1%'
    assert_equal "$(in_page 'named("#mpi .awaited").getBBox().height.toFixed(2)')" 0.89

    # Of many ranks, those at either end are listed; and each run has its own.
    sed -n '1s/^/run,/p' rows.csv >runs.csv
    for rank in {0..8}; do
        echo "many,a,$rank,1$rank,app,,/,1,900,$((100 + 10 * rank)),0,0"
        echo "many,a,$rank,1$rank,app,MPI_Wait,/MPI_Wait,1,$((800 - 10 * rank)),$((800 - 10 * rank)),0,0"
    done >>runs.csv
    printf 'one,b,0,1,app,%s,0,0\n' ,/,1,900,600 MPI_Wait,/MPI_Wait,1,300,300 >>runs.csv
    open_report --by run runs.csv
    assert_equal "$(texts '#mpi-ranks td:first-child' | tr -dc 0-9)" 876210
    hover '#mpi-chart'
    shows '#tip' 'rank 4 on a: compute 140 ns, MPI 760 ns (84.4%)'
    click '#group option' 'app, run one'
    shows '#mpi-ranks tbody tr' 'rank 0 on b 600 ns 300 ns 33.3%'
}

@test "page: its modules import what they use, and pass TypeScript's checks" {
    need_command tsc
    tsc --allowJs --checkJs --noEmit --noUnusedLocals --skipLibCheck --typeRoots none \
        --target es2022 --moduleResolution node "$ROOT"/shim/cli/render/page/*.js
}
