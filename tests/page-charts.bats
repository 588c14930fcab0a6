#!/usr/bin/env bats
# The HTML report's charts: the heat map, top-down bars, scaling, MPI, percentiles and series.
# shellcheck disable=SC2016

load page
load series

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

@test "page: the heat map has the ranks of a host's result in order" {
    host_result a 3
    host_process a 0 app 'exit 0' 1 2 && host_process a 1 app 'exit 0' 1 0 && host_process a 2 app 'exit 0' 1 1
    open_report out/a
    click '#heat'
    press Home
    shows '#heat-cell' 'rank 0 on node: 1.00 µs'
    press Right
    shows '#heat-cell' 'rank 1 on node: 1.00 µs'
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

    # So has each launch of a job script, and the page opens on that of its program.
    sed -n 's/^a,0,1,app/a,0,3,aid/p' rows.csv | sed s/700/100/g >aid.csv
    cat aid.csv >>rows.csv
    open_report rows.csv
    shows '#mpi-verdict' 'The others wait for rank 1 on b, about 600 ns each.'
    click '#launch option' aid
    shows '#mpi-ranks tbody tr' 'rank 0 on a 800 ns 100 ns 11.1%'
}

bars() {
    in_page 'all("#distribution .calls").map((bar) => bar.dataset.tip.split(": ")[1]).join("|")'
}

@test "page: the chosen region has its percentiles and a bar for its calls of each length" {
    printf '%s\n' pid,program,region,path,calls,time_ns,time_ns.self,p50_ns,p90_ns,p99_ns,p999_ns,histogram_ns \
        1,app,,/,1,90000000,1000,,,,,90000000=1 \
        '1,app,get,/get,1000,9000000,8000000,,,,,1000=900 30000=98 2000000=2' \
        '1,app,copy,/get/copy,10,5000,5000,,,,,500=10' \
        '1,app,copy,/copy,30,150000,150000,,,,,5000=30' \
        '1,app,other,/other,30,150000,150000,,,,,' >rows.csv
    open_report rows.csv
    click '#regions .name' get
    shows '#distribution-figures div' 'p50 1.00 µs|p90 1.00 µs|p99 30.0 µs|p99.9 2.00 ms'
    assert_equal "$(bars)" '900 calls, 90.0%|98 calls, 9.8%|2 calls, 0.2%'
    shows '#distribution text' 'p50|p99|p99.9|1 µs|10 µs|100 µs|1 ms'
    # Each line goes through the bar that holds its percentile.
    assert_equal "$(in_page 'all("#distribution .percentile").map((line) => all("#distribution .calls")
        .map((bar) => bar.getBBox()).findIndex(({x, width}) =>
            x <= line.x1.baseVal.value && line.x1.baseVal.value <= x + width + 0.5)).join()')" 0,0,1,2
    hover '#distribution .calls'
    assert_contains "$(texts '#tip')" '900 calls'

    # A function has the calls of all its paths.
    click '#regions .name' copy
    assert_equal "$(bars)" '10 calls, 25.0%|30 calls, 75.0%'
    click '#regions .name' other
    shows '#distribution h3' ''
}

@test "page: a run has the chart only with --percentiles" {
    "$REGIONSTAT" run -q --percentiles "$PROGRAMS/steps" +once add=n:0.5 -once
    open_report
    click '#regions .name' once
    assert_equal "$(bars)" '1 call, 100.0%'
    assert_contains "$(texts '#chosen-counts tr')" 'value.n 0.500 0.500'
    "$REGIONSTAT" run -q "$PROGRAMS/steps" +once -once
    open_report
    click '#regions .name' once
    shows '#distribution h3' ''
}

@test "page: a run too short for a verdict has its change in brackets, as in the terminal" {
    series_result a/1 < <(course 0 / 6 'i == 0' 100 && course 0 /step 6 10 '10 + 20 * int(i / 2)')
    assert_contains "$("$REGIONSTAT" report --series out)" '(+400%)'
    open_report out
    shows '#time-list tbody tr' 'step 1.00 ms 5.00 ms (+400%)'
}

@test "page: the lists beside the charts keep their names at any width" {
    for n in 1 2; do
        series_result "n$n/1" < <(course 0 / 6 'i == 0' 100 && course 0 /assemble_rows 6 10 10)
        sed -i "1s/^/label.size,/; 2,\$s/^/$n,/" "out/n$n/1.csv"
    done
    "$REGIONSTAT" report --format html out/n1 >over-time.html
    "$REGIONSTAT" report --format html --scaling size out >scaling.html
    for width in 380 500 900; do
        resize "$width" 900
        visit over-time.html
        shows '#time-list .link' assemble_rows
        assert_equal "$(in_page 'document.documentElement.scrollWidth <= innerWidth')" true
        visit scaling.html
        shows '#scaling-legend .link' '(thread)|assemble_rows'
    done
}

# tip N: of the chart's Nth interval.
tip() {
    in_page 'all("#time-chart rect").at(arguments[0]).dataset.tip.replace("\n", "; ")' "$1"
}

@test "page: a run with intervals has each region over time, and those that slow down first" {
    slowing_run
    "$REGIONSTAT" report --format html out >report.html
    visit 'report.html#path=/step'
    shows '#time-list tbody tr' 'step 2.00 ms 6.00 ms +200%|solve 1.00 ms 5.00 ms +400%|output 500 µs 500 µs (0%)'
    assert_contains "$(texts '#findings li')" '/step gets slower'
    assert_equal "$(tip 0) and $(tip -1)" '0 ns to 100 ms; time per call: 2.00 ms and 2.30 s to 2.40 s; time per call: 6.00 ms'
    click '#time-list .link' solve
    shows '#time-region' /step/solve
    click '#time-figure option' 'calls per second'
    assert_equal "$(tip 3)" '300 ms to 400 ms; calls per second: 100'
    assert_equal "$(address)" '#path=/step/solve&over=calls/second'
    visit 'report.html#path=/init'
    assert_equal "$(tip 0)" '0 ns to 100 ms; time per second: 300 ms'

    "$REGIONSTAT" report --format html --from 1.6s out >late.html
    visit 'late.html#path=/step'
    assert_equal "$(tip 0)" '1.60 s to 1.70 s; time per call: 6.00 ms'
    series_result r.1/1 < <(course 0 / 2 'i == 0' 100)
    series_result r.2/1 < <(course 0 / 4 'i == 0' 100)
    sed -i 's/^state/repeat_of = r\nstate/' out/r.?/1.ini
    "$REGIONSTAT" report --format html out/r.? >repeats.html
    visit repeats.html
    assert_equal "$(tip -1)" '300 ms to 400 ms; time per second: 1.00 s'
    one plain/1 5
    "$REGIONSTAT" report --format html out/plain >plain.html
    visit plain.html
    shows '#over-time' ''
}
