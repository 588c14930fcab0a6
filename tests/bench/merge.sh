#!/usr/bin/env bash
# Times `regionstat report` beside sqlite3's import and GROUP BY on the same generated results,
# and checks that the two agree. Usage: merge.sh [FILES [ROWS_PER_FILE]]
set -euo pipefail
export LC_ALL=C

files=${1:-10000}
rows=${2:-100}
root=$(realpath "$(dirname "$0")/../..")
regionstat=$(cd "$root" && realpath "${BUILD:-build}/regionstat")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# write_results DIRECTORY FILES: one rank a file, each with the same paths and the default events.
write_results() {
    mkdir -p "$1"
    awk -v directory="$1" -v files="$2" -v rows="$rows" 'BEGIN {
        events = split("task-clock page-faults context-switches", event)
        header = "run,host,rank,pid,program,thread_index,tid,thread,region,path,depth,calls," \
            "time_ns,time_ns.self,min_ns,max_ns,overhead_ns"
        for (i = 1; i <= events; i++)
            header = header "," event[i] "," event[i] ".self"
        for (rank = 0; rank < files; rank++) {
            host = "node" int(rank / 64)
            pid = 20000 + rank
            stem = directory "/solver." host "." pid
            print header ",notes" >(stem ".csv")
            for (row = 0; row < rows; row++) {
                depth = row == 0 ? 0 : row % 10 == 1 ? 1 : 2
                name = depth == 0 ? "(thread)" : (depth == 1 ? "phase_" : "kernel_") row
                phase = depth == 1 ? "/" name : phase
                path = depth == 0 ? "/" : depth == 1 ? phase : phase "/" name
                self = int((1 + rand()) * 1e7)
                time = self * (depth == 0 ? rows : depth == 1 ? 10 : 1)
                faults = int(rand() * 2000)
                printf "job,%s,%d,%d,solver,0,%d,solver,%s,%s,%d,%d,%.0f,%d,%d,%d,%d,%.0f,%d," \
                    "%d,%d,%d,%d,\n", host, rank, pid, pid, name, path, depth, 1000, time, self,
                    self / 2000, self / 500, 25000, time * 0.9, self * 0.9, faults, faults,
                    faults / 100, faults / 100 >(stem ".csv")
            }
            printf "[result]\nformat = 1\nversion = 0.1.0\nstate = final\nended = exit 0\n" \
                "rows = %d\nrun = job\nstart = 2027-01-02T10:15:00.123456Z\n" \
                "end = 2027-01-02T10:15:02.500000Z\n\n[process]\nprogram = solver\n" \
                "command = ./solver --size 4096\nhost = %s\npid = %d\nparent_pid = 1\n" \
                "cpu = any\naffinity = 0-63\nkernel = Linux\n\n[job]\nid = 1\nrank = %d\n" \
                "ranks = %d\n", rows, host, pid, rank, files >(stem ".ini")
            for (i = 1; i <= events; i++)
                printf "\n[event.%d]\nname = %s\nsource = %s\nencoding = type=1 config=%d\n",
                    i - 1, event[i], i == 1 ? "clock" : "software", i >(stem ".ini")
            close(stem ".csv")
            close(stem ".ini")
        }
    }'
}

# In memory and in one transaction, which is sqlite3 at its fastest.
write_sql() {
    local results=(out/job/*.csv)
    echo "BEGIN;"
    echo ".import --csv ${results[0]} rows"
    if ((files > 1)); then printf '.import --csv --skip 1 %s rows\n' "${results[@]:1}"; fi
    echo 'SELECT path, sum(time_ns), sum("page-faults"), sum(calls), sum("time_ns.self"),
        min(min_ns + 0), max(max_ns + 0), sum("task-clock"), sum("context-switches")
        FROM rows GROUP BY program, path;'
}

# measure NAME COMMAND...: adds the CPU seconds and the peak memory in kB to NAME.times.
measure() {
    command time -f '%U %S %M' -o usage "${@:2}" >"$1"
    awk '{ print $1 + $2, $3 }' usage >>"$1.times"
}

write_results out/job "$files"
write_sql >merge.sql
# The tools take turns, so that a noisy moment is unlikely to spoil only one of them.
for _ in 1 2 3; do
    measure ours "$regionstat" report --format csv out/job
    measure theirs sqlite3 -init /dev/null :memory: '.read merge.sql'
done
read -r our_time our_memory < <(sort -n ours.times)
read -r their_time their_memory < <(sort -n theirs.times)

if ! diff <(cut -d '|' -f 1-3 theirs | sort) <(sqlite3 -init /dev/null :memory: \
    '.import --csv ours rows' 'SELECT path, time_ns, "page-faults" FROM rows' | sort); then
    echo "merge.sh: regionstat and sqlite3 disagree" >&2
    exit 1
fi
awk -v files="$files" -v rows="$rows" -v ours="$our_time" -v theirs="$their_time" \
    -v our_memory="$our_memory" -v their_memory="$their_memory" 'BEGIN {
    printf "merging %d files of %d rows\n", files, rows
    printf "  %-30s %6.2f s %6.0f MB\n", "regionstat report", ours, our_memory / 1024
    printf "  %-30s %6.2f s %6.0f MB\n", "sqlite3 import and GROUP BY", theirs, their_memory / 1024
    if (ours > 0)
        printf "  %.1fx as fast (target: 8x)\n", theirs / ours
}'
