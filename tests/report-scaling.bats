# regionstat report --scaling.
# shellcheck disable=SC2154

load helpers
load reports

# at RUN SIZE SOLVE [SETTING...]: a run whose /solve takes SOLVE ns, beside a serial and a tiny region.
at() {
    result "$1/1" "label.size=$2" "${@:4}" <<<"0 / 1 $(($3 + 2000 + $2)) 0 1 1
0 /solve 1 $3 $3 1 1
0 /serial 1 2000 2000 1 1
0 /tiny 1 $2 $2 1 1"
}

@test "runs are ordered by the label's number, and the region that scales worst comes first" {
    at b 2 40000 && at a 16 10000 && at c 4 20000
    regionstat report --scaling size out
    assert_equal "$status" 0
    assert_contains "$text" 'elapsed size=2 size=4 size=16 app serial 2.00 us 2.00 us 2.00 us solve 40.0 us 20.0 us 10.0 us tiny'
    assert_contains "$text" 'speed-up size=2 size=4 size=16 app serial 1.00 1.00 1.00 solve 1.00 2.00 4.00'
    assert_contains "$text" 'solve 100% 100% 50% tiny 100% 25% 2% (thread) 100% 95% 44%'
    assert_equal "$(summed '"label.size", elapsed_ns, speedup, efficiency' "path = '/solve'" --scaling size out)" \
        '2|40000|1|1 4|20000|2|1 16|10000|4|0.5'
    assert_equal "$(summed 'DISTINCT path' 1 --scaling size --top 1 out)" '/solve /'
    need_command jq
    assert_equal "$("$REGIONSTAT" report --scaling size --format json out |
        jq -c '.scaling.series[0] | [.points[].value, .regions[1].speedup]')" '[2,4,16,[1,2,4]]'
}

@test "a region that only the larger runs have comes first, unless it is small" {
    result a/1 label.size=1 <<<'0 / 1 1000 0 1 1
0 /solve 1 900 900 1 1
0 /gone 1 100 100 1 1'
    result b/1 label.size=2 <<<'0 / 1 4000 0 1 1
0 /solve 1 800 800 1 1
0 /probe 1 10 10 1 1
0 /receive 1 190 190 1 1
0 /send 1 3000 3000 1 1'
    assert_equal "$(summed 'DISTINCT path' 1 --scaling size out)" \
        '/send /receive /solve /gone /probe /'
}

@test "runs at one value are averaged, and those that would mislead are left out and named" {
    at a 1 40000 && at b.1 2 10000 result.repeat_of=b && at b.2 2 30000 result.repeat_of=b
    at crashed 4 10 'result.ended=exit 1' && at unlabelled 0 10
    "$REGIONSTAT" report --by run --format csv out >saved.csv
    for path in out saved.csv; do
        assert_equal "$(summed 'runs, speedup' "path = '/solve'" --scaling size $path)" '1|1 2|2'
        regionstat report --scaling size $path
        assert_contains "$text" 'Not compared: app in run crashed, as'
        assert_contains "$text" 'in run unlabelled, as its label size is no number above 0'
    done
}

@test "a grid of two labels gives a series for each, and ranks need no label" {
    for pages in 1 2; do
        for threads in 1 2; do
            "$REGIONSTAT" run -q -o out --label "n=$threads" --label "pages=$pages" -- \
                "$PROGRAMS/scheduled" 1 "$threads"
        done
    done
    assert_equal "$(summed 'series, "label.n", calls' "path = '/work' ORDER BY 1, 2" --scaling n out)" \
        "$(printf 'scheduled, pages=%s ' '1|1|1' '1|2|2' '2|1|1')scheduled, pages=2|2|2"
    rm -r out
    one a/0 1 job.rank=0 && one b/0 1 job.rank=0 && one b/1 1 job.rank=1
    assert_equal "$(summed '"label.ranks", efficiency' "path = '/'" --scaling ranks out)" '1|1 2|0.5'
}

@test "the CSV of --scaling is not taken for a result" {
    at a 1 400 && at b 2 200
    "$REGIONSTAT" report --scaling size --format csv out >scaling.csv
    regionstat report scaling.csv
    assert_contains "$text" 'scaling.csv is left out: it has only the means of runs'
    assert_equal "$status" 1
}

@test "what cannot be compared is explained" {
    at a 1 100
    for case in "1:--scaling nodes:no run has the label 'nodes'" '1:--scaling size:two or more values' \
        "1:--scaling threads --host elsewhere:a run's threads cannot be counted" \
        '2:--scaling size --by rank:takes no --by' '2:--scaling size --format folded:takes the formats'; do
        IFS=: read -r expected options message <<<"$case"
        read -ra arguments <<<"$options"
        regionstat report out "${arguments[@]}"
        assert_contains "$text" "$message"
        assert_equal "$status" "$expected"
    done
}
