# Results with a series that is written out by hand, for the suites that show one.
# shellcheck shell=bash

# series_result STEM [RANK [START_SECOND]] <LINES: writes out/STEM.csv, its .ini and its series, where
# STEM is RUN/PID. A line is: THREAD PATH START_MS END_MS CALLS TIME_MS CPU_MS BYTES. Those of a row
# stand together. Self values are the totals, and the interval is 100 ms.
series_result() {
    local run=${1%/*} pid=${1##*/}
    mkdir -p "out/$run/series"
    awk -v run="$run" -v pid="$pid" -v rank="${2:-}" -v start="2027-01-02T10:15:${3:-00}.000000Z" '
        function row(thread, path, calls, time, cpu, bytes, extreme) {
            return sprintf("%s,elsewhere,%s,%s,0,app,%d,%d,worker,1,0,%s,%d,%.0f,%.0f,%s,%s,0,%.0f,%.0f,%.0f,%.0f,",
                run, rank, pid, thread, pid + thread, path, calls, time * 1e6, time * 1e6, extreme,
                extreme, cpu * 1e6, cpu * 1e6, bytes, bytes)
        }
        BEGIN {
            stem = "out/" run "/" pid
            series = "out/" run "/series/" pid ".csv"
            header = "run,host,rank,pid,process_index,program,thread_index,tid,thread,threads," \
                "thread_start_ns,path,calls,time_ns,time_ns.self,min_ns,max_ns,overhead_ns," \
                "task-clock,task-clock.self,bytes,bytes.self,notes"
            print "start_ns,end_ns," header >series
        }
        {
            printf "%.0f,%.0f,%s\n", $3 * 1e6, $4 * 1e6, row($1, $2, $5, $6, $7, $8, "") >series
            if (!(($1, $2) in place)) { place[$1, $2] = ++rows; thread[rows] = $1; path[rows] = $2 }
            for (i = 5; i <= 8; i++) sum[rows, i] += $i
        }
        END {
            print header >(stem ".csv")
            for (r = 1; r <= rows; r++)
                print row(thread[r], path[r], sum[r, 5], sum[r, 6], sum[r, 7], sum[r, 8], 7) >(stem ".csv")
            printf "[result]\nformat = 2\nstate = final\nended = exit 0\nrun = %s\nrows = %d\n" \
                "side_files = series\ninterval_ns = 100000000\nseries_rows = %d\nseries_start = %s\n" \
                "start = %s\n[process]\nprogram = app\nhost = elsewhere\npid = %s\n[job]\n%s\n" \
                "[event.0]\nname = task-clock\nsource = clock\n[event.1]\nname = bytes\nsource = software\n" \
                "[metric.0]\nname = gbs\nformula = bytes / elapsed_ns\n",
                run, rows, NR, start, start, pid, rank == "" ? "" : "rank = " rank >(stem ".ini")
        }'
}

# course THREAD PATH INTERVALS CALLS TIME_MS [CPU_MS [BYTES]]: lines whose values are awk's
# expressions in the interval's number, i.
course() {
    awk -v thread="$1" -v path="$2" "BEGIN { for (i = 0; i < $3; i++)
        print thread, path, 100 * i, 100 * i + 100, $4, $5, ${6:-$5}, ${7:-0} }"
}

# 2.4 s in which /step goes from 2 to 6 ms a call, all of that in /step/solve. /init is at the start.
slowing_run() {
    series_result "${1:-a}/1" < <(
        course 0 / 24 'i == 0' 100 100 1e8
        course 0 /init 1 1 30
        course 0 /step 24 10 '20 + 20 * int(i / 8)' '' 1e8
        course 0 /step/solve 24 10 '10 + 20 * int(i / 8)'
        course 0 /step/output 24 10 5
    )
}
