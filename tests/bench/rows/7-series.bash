# What --interval costs a program and its host.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(interval interval-pair)

# The program's own CPU time, and the recorder's beyond what its checkpoints take anyway.
row_interval() {
    local round way own all start
    local -A settings=([plain]='' [shim]="LD_PRELOAD=$SHIM" [interval]="LD_PRELOAD=$SHIM REGIONSTAT_INTERVAL=100ms")
    ${CC:-cc} -O2 -I"$ROOT/include" -o time_steps "$ROOT/tests/bench/time_steps.c"
    best+=([plain]=- [shim]=- [interval]=- [beside_plain]=- [beside_shim]=- [beside_interval]=-)
    for ((round = 0; round < (rounds + 1) / 2; round++)); do
        for way in plain shim interval; do
            rm -rf regionstat.out
            start=$EPOCHREALTIME
            # shellcheck disable=SC2086
            read -r own all _ < <(./whole_run ${settings[$way]} ./time_steps | paste -s)
            keep_best $way "$(calc "$own / 1e6")"
            keep_best beside_$way "$(calc "( $all - $own ) / 1e7 / ( $EPOCHREALTIME - $start )")"
        done
    done
    (($("$REGIONSTAT" report --series --format csv 2>/dev/null | grep -c ',/step,') > 2)) || best[interval]=-
    rm -r regionstat.out
    compare '--interval 100ms' ms "${best[interval]}" 'plain, CPU time' "${best[plain]}" within 1.005
    limit 'its recorder, added' % "$(calc "${best[beside_interval]} - ${best[beside_shim]}")" 0.5
}

row_interval-pair() {
    local plain
    measure shim env pairs
    plain=${best[shim]}
    REGIONSTAT_INTERVAL=100ms measure shim env pairs
    compare 'pair with --interval 100ms' ns "${best[shim]}" 'a plain pair' "$plain" within 1.02
}
