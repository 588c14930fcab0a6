# For the suites that take samples; load it after helpers.
# shellcheck shell=bash disable=SC2034

SAMPLED=$PROGRAMS/sampled
# The clock is on every machine, and interrupts at the instruction that it finds.
FAST=(--sample=cpu-clock --rate 5000)

# sample [OPTION...] COMMAND...
sample() {
    "$REGIONSTAT" run -q "${FAST[@]}" "$@"
}

# hot 'SELECT ... FROM hot' [OPTION...]: SQL over `report --hot`, with the lines joined by spaces.
hot() {
    "$REGIONSTAT" report --hot --format csv "${@:2}" >hot.csv 2>hot.log || return
    sqlite3 -init /dev/null :memory: '.import --csv hot.csv hot' "$1" | paste -sd ' '
}

# spinners [OPTION...]: every path that a function named in_... was sampled in.
spinners() {
    hot "SELECT DISTINCT function || '@' || path FROM hot WHERE function GLOB 'in_*' ORDER BY 1" "$@"
}

NESTED='in_first@/outer in_none@/ in_second@/outer/in\/ner, "<b>'
