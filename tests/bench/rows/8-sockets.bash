# Energy and memory traffic beside `perf stat -a`, on the Zen 4 that scripts/pmu-x86 emulates.
# shellcheck shell=bash disable=SC2154,SC2034

rows+=(sockets)

# sockets_line RANKS COLUMN EVENT FACTOR: by how many percent the run's sum differs from perf's.
sockets_line() {
    local results=("sockets/$1"/*/*.csv) ours theirs
    ours=$(sqlite3 :memory: ".import --csv ${results[0]} rows" "SELECT sum($2) FROM rows WHERE path = '/'")
    theirs=$(grep "$3" "sockets/$1.perf" | cut -d, -f1)
    limit "$2, ranks: $1" % "$(calc "100 * sqrt(( $ours / $4 / $theirs - 1 ) ^ 2)")" 2
}

row_sockets() {
    local command ranks
    find_command shim
    mkdir -p sockets
    if ! PMU_X86_SMP=2 "$ROOT/scripts/pmu-x86" run zen4 sockets env SHIM="$SHIM" TOOLS="$scratch" \
        sh "$ROOT/tests/bench/in-x86" sockets >sockets.log 2>&1; then
        not_measured 'energy beside perf stat -a' "$(tail -n 1 sockets.log)"
        return
    fi
    for ranks in 1 2; do
        sockets_line $ranks package_joules energy-pkg 1
        sockets_line $ranks dram_bytes amd_umc 64
    done
}
