# What builds and servers pay, with the recorder's share included.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(build million locked idle)

# Each job is a process that starts and ends at once, which is the worst case.
row_build() {
    local round way cpu files
    local -A settings=([plain]='' [shim]="LD_PRELOAD=$SHIM" [malloc]="LD_PRELOAD=$SHIM REGIONSTAT_FUNCTIONS=malloc")
    # shellcheck disable=SC2016
    printf 'all: $(addprefix job,%s)\njob%%:\n\t@cat /dev/null\n' "$(seq -s ' ' 4000)" >jobs.mk
    best+=([plain]=- [shim]=- [malloc]=-)
    for ((round = 0; round < (rounds + 1) / 2; round++)); do
        for way in plain malloc shim; do
            rm -rf regionstat.out
            # shellcheck disable=SC2086
            read -r cpu _ < <(./whole_run MAKEFLAGS= REGIONSTAT_LAYOUT=host ${settings[$way]} make -sj4 -f jobs.mk)
            keep_best $way "$(calc "$cpu / 1e9")"
        done
    done
    files=$(find regionstat.out -type f | wc -l)
    [[ $(cat regionstat.out/*/*.ini | grep -c '^ended = exit 0') == 4001 ]] || best[shim]=-
    rm -r regionstat.out
    compare 'make -j4, 4,000 processes' s "${best[shim]}" 'plain, CPU time' "${best[plain]}" within 1.25
    compare 'the same with -f malloc' s "${best[malloc]}" 'plain, CPU time' "${best[plain]}" within 2
    limit 'its files' '' "$files" 2
}

row_million() {
    local command program recorder plain
    find_command none
    read -r _ plain _ < <(./whole_run "${command[@]}" threads 10000)
    find_command shim
    read -r _ program recorder < <(./whole_run "${command[@]}" threads 1000000)
    [[ $(sqlite3 :memory: ".import --csv $(echo regionstat.out/*/*.csv) rows" \
        "SELECT sum(calls) FROM rows WHERE path = '/work'") == 1000000 ]] || program=-
    limit 'a million threads: program' MB "$(calc "$program / 1e6")" 20 plain "$(calc "$plain / 1e6")"
    limit 'their recorder' MB "$(calc "$recorder / 1e6")" 20
    limit 'their CSV' MB "$(calc "$(stat -c %s regionstat.out/*/*.csv) / 1e6")" 5
    rm -r regionstat.out
}

row_locked() {
    local rounds=1
    measure 'none shim' env locked-bytes 200
    limit 'a live thread, under mlockall' kB "$(calc "( ${best[shim]} - ${best[none]} ) / 1000")" 64
}

# Checkpoints grow rarer as a run goes on, so this is the costliest minute, with the recorder's start.
row_idle() {
    local plain cpu
    read -r plain _ < <(./whole_run sleep 0)
    read -r cpu _ < <(./whole_run "LD_PRELOAD=$SHIM" sleep 60)
    rm -r regionstat.out
    limit 'idle recorder, first minute' % "$(calc "( $cpu - $plain ) / 60e9 * 100")" 0.1
}
