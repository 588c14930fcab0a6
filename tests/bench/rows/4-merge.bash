# Merging 10,000 results of 100 rows, which merge.sh generates and times.
# shellcheck shell=bash

rows+=(merge)

row_merge() {
    local ours our_memory theirs their_memory
    if ! BUILD=$BUILD "$ROOT/tests/bench/merge.sh" >merge.txt 2>&1; then
        not_measured 'merging 10,000 files' "$(tail -n 1 merge.txt)"
        return
    fi
    read -r ours our_memory theirs their_memory < <(awk '/ MB$/ { print $(NF - 3), $(NF - 1) }' merge.txt | xargs)
    compare 'merging 10,000 files' s "$ours" sqlite3 "$theirs" under 3
    compare '' MB "$our_memory" sqlite3 "$their_memory"
}
