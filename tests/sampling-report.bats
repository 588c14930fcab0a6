#!/usr/bin/env bats
# Samples that are written out by hand, in each format of `report`.
# shellcheck disable=SC2016,SC2154

load helpers
load reports
load sampling
load browser

HEADER=process_index,thread_index,thread,path,kind,function,symbol,object,address,file,line,inlined
HEADER+=,call_file,call_line,samples,period

teardown() {
    stop_browser
}

# sampled STEM [EVENT]: the result has 200 samples, and those of `step` weigh twice as much.
sampled() {
    result "$1" <<<'0 / 1 1000 100 5 10
0 /solve 4 700 400 30 100
0 /solve/copy 8 300 300 20 50
0 /copy 2 200 200 10 40'
    sed -i 's/^\[result\]/&\nside_files = samples/' "out/$1.ini"
    printf '%s\n' '[sampling]' "event = ${2:-cycles}" 'rate = 1000' 'modes = user' >>"out/$1.ini"
    mkdir -p "out/${1%/*}/samples"
    cat >"out/${1%/*}/samples/${1#*/}.csv" <<CSV
$HEADER
0,0,app,/solve,function,Grid<double>::step,_ZN4GridIdE4stepEv,/bin/app,0x10,src/a.cc,7,,,,30,600
0,0,app,/solve,function,Grid<double>::step,_ZN4GridIdE4stepEv,/bin/app,0x18,src/v.h,90,/at/operator\\/,src/a.cc,9,20,400
0,0,app,/solve,kernel,,,,,,,,,,25,250
0,0,app,/solve/copy,function,memcpy,,/lib/libc.so.6,0x20,,,,,,60,600
0,0,app,/copy,function,memcpy,,/lib/libc.so.6,0x20,,,,,,40,400
0,0,app,/,jit,"'=<img src=x onerror=alert(1)>;$(printf '\e')[31m",,,0x7f00,,,,,,20,200
0,0,app,,lost,,,,,,,,,,5,50
CSV
}

@test "--hot: each region's functions stand under its own counts, and shares go by period" {
    sampled a/1
    regionstat report --hot out
    assert_contains "$text" '/solve: 4 calls, self 400 ns, hits 30, loads 100 Grid<double>::step 50 80.0% 40.0% app (kernel) 25 20.0% 10.0% /solve/copy: 8 calls'
    assert_contains "$text" '(region not known) (lost) 5 100.0% 2.0%'
    assert_contains "$text" '200 samples of cycles in user mode at 1,000 Hz.'
    assert_contains "$text" '5 samples were lost'
    assert_contains "$text" '=<img src=x onerror=alert(1)>;\x1b[31m'
    assert_equal "${lines[-1]}" '  -f _ZN4GridIdE4stepEv,memcpy'
    regionstat report --lines out
    assert_contains "$text" 'Grid<double>::step 30 48.0% 24.0% a.cc:7 Grid<double>::step:9 >> operator/ 20 32.0% 16.0% v.h:90'
    regionstat report out
    assert_contains "$text" 'This run has samples; --hot'
}

@test "--hot: filters choose regions, and --top and --min functions" {
    sampled a/1
    local all="SELECT region, function, samples FROM hot WHERE kind = 'function'"
    assert_equal "$(hot "$all" --depth 0 out)" '(thread)|Grid<double>::step|50 (thread)|memcpy|100'
    assert_equal "$(hot "$all" --flat out)" 'solve|Grid<double>::step|50 copy|memcpy|100'
    assert_equal "$(hot 'SELECT path, samples, calls FROM hot' --region copy out)" '/solve/copy|60|8 /copy|40|2'
    assert_equal "$(hot 'SELECT function, share FROM hot' --region solve --top 1 out)" \
        'Grid<double>::step|0.8 memcpy|1'
    assert_equal "$(hot 'SELECT share_of_all FROM hot' --min 20 out)" '0.4 0.24'
    assert_equal "$(hot "SELECT calls, hits FROM hot WHERE kind = 'lost'" out)" '|'
    regionstat report hot.csv
    assert_contains "$status $text" 'it was written with --hot'
}

@test "--hot: the hottest program comes first, though a launcher ran for longer" {
    sampled a/1
    sampled a/2
    sed -i 's/^program = .*/program = worker/; s/^pid = /&9/' out/a/2.ini
    sed -i 's/,app,/,worker,/' out/a/2.csv
    sed -i 's/,30,600$/,300,6000/' out/a/samples/2.csv
    regionstat report --hot out
    assert_contains "$text" 'object worker, /solve: '
}

@test "--hot: JSON, folded stacks and pprof have the same samples" {
    sampled a/1
    assert_equal "$("$REGIONSTAT" report --lines --format json out | jq -c '.groups[0].hot[0] |
        [.path, .samples, (.functions[0] | .share, .lines[1].inlined)]')" '["/solve",75,0.8,["at","operator/"]]'
    run --separate-stderr "$REGIONSTAT" report --format folded out
    assert_contains "$output" $'app;solve;Grid<double>::step 1000\napp;solve;(kernel) 250\napp;solve;copy;memcpy 600'
    assert_equal "$(awk '{ sum += $NF } END { print sum }' <<<"$output")" 2500
    assert_contains "$("$REGIONSTAT" report --format folded --lines out)" 'step;at;operator/;v.h:90 400'
    assert_contains "$("$REGIONSTAT" report --format folded --value time out)" 'app;solve 400'
    need_command go
    pprof() { HOME=$PWD GOFLAGS='' go tool pprof -symbolize=none -top "$@" a.pb | tr -s ' '; }
    "$REGIONSTAT" report --format pprof out >a.pb
    assert_contains "$(pprof)" ' 1000 40.00% 40.00% 1000 40.00% memcpy'
    assert_contains "$(pprof -lines -sample_index=samples)" ' 20 10.00% operator/ src/v.h:90'
    assert_contains "$(pprof -sample_index=time)" ' 700ns 70.00% solve'
}

@test "--hot: results without samples, with other samples or with a damaged file say so" {
    one plain/1 5
    regionstat report --hot out/plain
    assert_equal "$status $text" "1 regionstat: --hot: these results have no samples; take them with 'regionstat run --sample' "
    sampled a/1
    sampled b/1 cpu-clock
    regionstat report --hot out/a out/b out/plain
    assert_contains "$status $text" 'they are of cpu-clock, and the others of cycles'
    assert_contains "$text" 'The samples lack 1 process of 3'
    local file=out/a/samples/1.csv
    cp $file whole
    sed -i '1s/^/\xef\xbb\xbf/; 1s/.*/\U&/; s/$/\r/' $file
    assert_equal "$(hot 'SELECT sum(samples) FROM hot' out/a)" 200
    damaged() {
        cat >$file
        regionstat report --hot out/a
        assert_contains "$status $text" "left out: $1"
        assert_equal "$status" 1
    }
    damaged 'it is cut short' < <(head -c -2 whole)
    damaged "line 4 has 'x' under samples" < <(sed 's/,25,/,x,/' whole)
    damaged "its first line names no 'period' column" < <(sed s/period/weight/ whole)
    rm $file
    regionstat report --hot out/a
    assert_contains "$text" 'left out: No such file'
}

@test "--hot: the page has the functions of the chosen region, and their lines" {
    sampled a/1
    start_browser
    resize 1400 900
    open_report out
    shows '#hot-scope' '200 samples of cycles at 1,000 Hz'
    assert_contains "$(texts '#hot-functions tbody tr')" 'Grid<double>::step app 50 40.0%|memcpy libc.so.6 100 40.0%|(kernel) 25 10.0%|=<img src=x'
    shows '#hot-lines tbody tr' 'a.cc:7 30 60.0%|v.h:90 operator/, from line 9 20 40.0%'
    click '#hot-functions button' memcpy
    assert_contains "$(texts '#hot-lines')" 'memcpy has no source lines'
    click '#regions .name' copy
    shows '#hot-functions tbody tr' 'memcpy libc.so.6 100 100.0%'
    visit 'report.html#path=/solve'
    shows '#hot-scope' '135 samples of cycles at 1,000 Hz, in /solve and the regions inside it'
    click '#hot-all'
    shows '#hot-scope' '200 samples of cycles at 1,000 Hz'
    assert_clean_console
}
