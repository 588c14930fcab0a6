# What REGION_ADD costs, and a marker pair with --percentiles.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(add percentiles)

# with_cell COLUMN COMMAND...: a runner for `measure`, whose figure counts only if the cell is filled.
with_cell() {
    local figure
    figure=$(env "${@:2}")
    [[ $2 != LD_PRELOAD=* ]] || [[ $(sqlite3 :memory: \
        ".import --csv $(find regionstat.out -name '*.csv' -print -quit) rows" \
        "SELECT count(*) FROM rows WHERE rows.\"$1\" + 0 > 0") -gt 0 ]] && echo "$figure"
}

row_add() {
    local pair
    measure shim env pairs
    pair=${best[shim]}
    measure 'shim none' 'with_cell value.bytes' adds
    compare REGION_ADD ns "${best[shim]}" 'a plain pair' "$pair" under 4
    limit 'REGION_ADD without the shim' ns "${best[none]}" 1
}

row_percentiles() {
    local plain
    measure shim env pairs
    plain=${best[shim]}
    REGIONSTAT_PERCENTILES=yes measure 'shim papi_low' 'with_cell p99_ns' pairs
    compare 'pair with --percentiles' ns "${best[shim]}" 'two PAPI_read' "${best[papi_low]}" under 40
    compare '' ns "${best[shim]}" 'a plain pair' "$plain"
}
