# Small results written out by hand, for the suites of `report` and `diff`.
# shellcheck shell=bash disable=SC2034

FIXTURE=$ROOT/tests/fixtures/format-1

# result STEM [SECTION.KEY=VALUE...] <ROWS: writes out/STEM.csv and .ini, where STEM is RUN/NAME.
# A row is: THREAD PATH CALLS TIME SELF HITS LOADS [COVERAGE [NOTES]], with - for an empty cell.
result() {
    local stem=out/$1 run=${1%/*} setting section rows=0
    local thread path calls time self hits loads coverage notes
    local -A ini=([result.format]=1 [result.state]=final [result.ended]='exit 0' [result.run]=$run
        [result.start]=2027-01-02T10:15:00.000000Z [process.program]=app [process.host]=elsewhere
        [process.pid]=${1##*/} [event.0.name]=hits [event.0.source]=hardware
        [event.1.name]=loads [event.1.source]=hardware [metric.0.name]=hit_ratio
        [metric.0.formula]='hits / loads' [metric.0.ratio]=yes)
    for setting in "${@:2}"; do ini[${setting%%=*}]=${setting#*=}; done
    mkdir -p "out/$run"
    {
        echo -n 'run,label.size,host,rank,pid,program,thread_index,tid,thread,path,calls,time_ns,'
        echo -n 'time_ns.self,overhead_ns,hits,hits.self,hits.coverage,loads,loads.self,'
        echo 'loads.coverage,hit_ratio,notes'
        while read -r thread path calls time self hits loads coverage notes; do
            echo -n "$run,${ini[label.size]:-},${ini[process.host]},${ini[job.rank]:-},"
            echo -n "${ini[process.pid]},${ini[process.program]},$thread,1,worker,$path,$calls,"
            echo -n "$time,$self,$((25 * calls)),${hits%-},${hits%-},${coverage:-1},$loads,$loads,"
            echo "1,,$notes"
            ((++rows))
        done
    } >"$stem.csv"
    ini[result.rows]=$rows
    for section in result process job event.0 event.1 metric.0; do
        echo "[$section]"
        for setting in "${!ini[@]}"; do
            if [[ $setting == "$section".* ]]; then echo "${setting##*.} = ${ini[$setting]}"; fi
        done
    done >"$stem.ini"
}

# one STEM HITS [SETTING...]: a result of one thread, whose /solve has all of the hits.
one() {
    result "$1" "${@:3}" <<<"0 / 1 2000 1000 $2 10000
0 /solve 1 1000 1000 $2 10000"
}

# regionstat ARGUMENT...: sets $status, $output and $text, which has single spaces and one line.
regionstat() {
    run "$REGIONSTAT" "$@"
    # shellcheck disable=SC2154
    text=$(tr -s ' \n' ' ' <<<"$output")
}

# summed 'COLUMNS' 'CONDITION' [ARGUMENT...]: selects from the report's CSV.
summed() {
    "$REGIONSTAT" report --format csv "${@:3}" >summed.csv 2>/dev/null || return
    sqlite3 -init /dev/null :memory: '.import --csv summed.csv rows' \
        "SELECT $1 FROM rows WHERE $2" | paste -sd ' '
}

FORMAT_2_HEADER=run,host,rank,pid,process_index,program,thread_index,tid,thread,threads,path,calls
FORMAT_2_HEADER+=,time_ns,time_ns.self,min_ns,max_ns,task-clock,task-clock.self,page-faults
FORMAT_2_HEADER+=,page-faults.self,context-switches,context-switches.self,notes

# host_result RUN [RANKS]: begins out/RUN/node.csv and .ini, in the host layout.
host_result() {
    mkdir -p "out/$1"
    echo "$FORMAT_2_HEADER" >"out/$1/node.csv"
    printf '%s\n' '[result]' 'format = 2' 'layout = host' "run = $1" '[process]' 'host = node' \
        '[job]' "ranks = ${2:-}" >"out/$1/node.ini"
}

# host_process RUN INDEX PROGRAM ENDED FAULTS [RANK]: appends its row and, unless ENDED is -, its section.
host_process() {
    echo "$1,node,${6:-},$((100 + $2)),$2,$3,0,1,$3,1,/,1,1000,1000,1000,1000,900,900,$5,$5,1,1," \
        >>"out/$1/node.csv"
    [[ $4 == - ]] || printf '%s\n' "[process.$2]" 'state = final' "ended = $4" 'rows = 1' \
        'start = 2027-01-02T10:15:00Z' \
        "program = $3" "pid = $((100 + $2))" "rank = ${6:-}" >>"out/$1/node.ini"
}
