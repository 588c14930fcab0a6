# Merging 10,000 results of 100 rows, which merge.sh generates and times; and a million paths.
# shellcheck shell=bash

rows+=(merge paths)

row_merge() {
    local ours our_memory theirs their_memory
    if ! BUILD=$BUILD "$ROOT/tests/bench/merge.sh" >merge.txt 2>&1; then
        not_measured 'merging 10,000 files' "$(tail -n 1 merge.txt)"
        return
    fi
    read -r ours our_memory theirs their_memory < <(awk '/ MB$/ { print $(NF - 3), $(NF - 1) }' merge.txt | xargs)
    compare 'merging 10,000 files' s "$ours" sqlite3 "$theirs" under 8
    compare '' MB "$our_memory" sqlite3 "$their_memory"
}

row_paths() {
    local job words
    mkdir -p paths/old
    awk 'BEGIN {
        print "program,thread_index,path,calls,time_ns,time_ns.self,task-clock,task-clock.self," \
            "page-faults,page-faults.self,context-switches,context-switches.self"
        print "app,0,/,1,1000000000,1,1,1,1,1,1,1"
        for (i = 1; i < 1000000; i++) printf "app,0,/region%d,1,%d,%d,9,9,1,1,0,0\n", i, i % 997, i % 997
    }' >paths/old/app.csv
    for job in 'report 300 paths/old' 'diff 600 paths/old paths/old'; do
        read -ra words <<<"$job"
        command time -f %M -o memory "$BUILD/regionstat" "${words[0]}" "${words[@]:2}" >/dev/null
        limit "a million paths: ${words[0]}" MB "$(calc "$(<memory) * 1024 / 1e6")" "${words[1]}"
    done
}
