# What every Bats suite shares. A suite with a `setup` of its own calls enter_scratch from it.
# shellcheck shell=bash disable=SC2034

bats_require_minimum_version 1.5.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/..")
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
SHIM=$BUILD/libregionstat.so
REGIONSTAT=$BUILD/regionstat
PROGRAMS=$BUILD/tests/programs

setup() {
    enter_scratch
}

# The tests may themselves be running in a batch job, under the shim or under make.
enter_scratch() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!REGIONSTAT_@}" "${!SLURM_@}" "${!OMPI_@}" "${!PMI_@}" "${!PMIX_@}" "${!MPI_@}" \
        "${!HYDRA_@}" "${!FLUX_@}" "${!PBS_@}" "${!LSB_@}" "${!JSM_@}" "${!PALS_@}" \
        "${!LIBPFM_@}" LD_PRELOAD MAKEFLAGS MAKELEVEL
    export CCACHE_DISABLE=1 # some tests measure the compiler
}

shimmed() {
    LD_PRELOAD=$SHIM "$@"
}

# Runs a command without privileges; either of `shimmed` and `as_nobody` may come first. The
# checkout may be closed to nobody, so paths into the build and config/ are turned into a copy's.
as_nobody() {
    if ((EUID != 0)); then
        "$@"
        return
    fi
    local preload=${LD_PRELOAD:-} copy=$BATS_RUN_TMPDIR/nobody
    if [[ $1 == shimmed ]]; then
        preload=$SHIM
        shift
    fi
    LD_PRELOAD='' share_with_nobody "$copy"
    set -- "LD_PRELOAD=$preload" "$@"
    set -- "${@//"$BUILD"/$copy}"
    set -- "${@//"$ROOT/config"/$copy/config}"
    LD_PRELOAD='' setpriv --reuid=65534 --regid=65534 --clear-groups env "$@"
}

share_with_nobody() {
    local copy=$1 directory=$BATS_TEST_TMPDIR
    if [[ ! -d $copy ]]; then
        mkdir -p "$copy/tests"
        find "$BUILD" "$ROOT" -maxdepth 1 \( -path "$BUILD/*" -type f -o -path "$ROOT/config" \) \
            -exec cp -r -t "$copy" {} +
        if [[ -d $PROGRAMS ]]; then cp -r "$PROGRAMS" "$copy/tests"; fi
        chmod -R a+rX "$copy"
    fi
    chmod a+rwx "$directory"
    while [[ $directory == "$BATS_RUN_TMPDIR"/* ]]; do
        directory=${directory%/*}
        chmod a+x "$directory"
    done
}

# Prints the sqlite3 commands that import each result into a table for its header.
import_results() {
    local file header
    local -A tables=()
    while IFS= read -r -d '' file; do
        IFS= read -r header <"$file"
        file=${file//\\/\\\\}
        file=\"${file//\"/\\\"}\"
        if [[ ${tables[$header]:-} ]]; then
            echo ".import --csv --skip 1 $file ${tables[$header]}"
        else
            tables[$header]=part${#tables[@]}
            echo ".import --csv $file ${tables[$header]}"
        fi
    done < <(find "$1" -name '*.csv' ! -name '.*' ! -path '*/samples/*' -print0)
}

perf_is_refused() {
    local verdict=$BATS_RUN_TMPDIR/perf-status
    if [[ ! -s $verdict ]]; then
        LD_PRELOAD='' perf stat -e page-faults:u true &>/dev/null && echo 0 >"$verdict" || echo 1 >"$verdict"
    fi
    (($(<"$verdict")))
}

# Runs SQL over every result under $RESULTS (default regionstat.out), as the table `rows`. Where
# this machine refuses perf, every row is noted `rusage`; that is left out unless $ALL_NOTES is set.
query() {
    local results=${RESULTS:-regionstat.out} imports merge=$BATS_RUN_TMPDIR/merge.$BASHPID.sql
    # Bats traces every command, which is slow over thousands of files.
    imports=$(trap - DEBUG && import_results "$results")
    if [[ -z $imports ]]; then
        echo "(no result under $results)"
        return 1
    fi
    sqlite3 -init /dev/null -batch -bail <<SQL
$imports
.output '$merge'
CREATE TEMP VIEW columns AS
    SELECT part.name AS part, field.name AS name, printf('"%w"', field.name) AS quoted
    FROM sqlite_master AS part, pragma_table_info(part.name) AS field;
SELECT 'CREATE TABLE rows (' || group_concat(quoted || iif(name IN ('run', 'host', 'program',
    'thread', 'region', 'path', 'notes'), ' TEXT', ' NUMERIC')) || ');'
    FROM (SELECT DISTINCT name, quoted FROM columns);
SELECT 'INSERT INTO rows (' || group_concat(quoted) || ') SELECT ' ||
    group_concat('nullif(' || quoted || ', '''')') || ' FROM ' || part || ';'
    FROM columns GROUP BY part;
.output /dev/null
.read '$merge'
$(if [[ ! ${ALL_NOTES:-} ]] && perf_is_refused; then
        echo "UPDATE rows SET notes = nullif(trim(replace(' ' || notes, ' rusage', '')), '');"
    fi)
-- Otherwise a misspelt "column" is taken for a string.
.dbconfig dqs_dml off
.output
$1;
SQL
}

# cell PATH COLUMN [THREAD_INDEX]: by default from the first thread that has the path.
# A missing row prints a message, so that it cannot pass for an empty cell.
cell() {
    local path="'${1//\'/\'\'}'" thread
    thread=${3:-"(SELECT min(thread_index) FROM rows WHERE path = $path)"}
    query "WITH found AS (SELECT * FROM rows WHERE path = $path AND thread_index = $thread)
        SELECT \"$2\" FROM found
        UNION ALL SELECT '(no row ' || $path || ')' WHERE NOT EXISTS (SELECT 1 FROM found)" 2>&1
}

# query_report SQL [OPTION...]: over the report's CSV.
query_report() {
    mkdir -p reported
    "$REGIONSTAT" report --format csv "${@:2}" >reported/report.csv
    RESULTS=reported query "$1"
}

# ini KEY [PROGRAM]: its value in each result under $RESULTS.
ini() {
    sed -n "s/^$1 = //p" "${RESULTS:-regionstat.out}"/*/"${2:-}"*.ini
}

results() {
    find "${1:-regionstat.out}" -name '*.csv' | wc -l
}

wait_for() {
    local tries
    for ((tries = 0; tries < 1000; tries++)); do
        if "$@" 2>/dev/null; then return; fi
        sleep 0.02
    done
    fail "never came true: $*"
}

# The recorders that write under this test's directory.
recorders() {
    local pid
    for pid in $(pgrep -x regionstat-rec); do
        if grep -qzF "DIRECTORY=$BATS_TEST_TMPDIR/" "/proc/$pid/environ" 2>/dev/null; then echo "$pid"; fi
    done
}

no_recorder_runs() {
    [[ ! $(recorders) ]] && ! grep -qF " @regionstat/$(stat -c %d.%i "${RESULTS:-regionstat.out}")/" /proc/net/unix
}

# After an end that the process could not announce, its result comes a moment later.
settle() {
    wait_for no_recorder_runs
}

# run_both_ways OUTPUT COMMAND...: it must print OUTPUT and succeed, without the shim and with it.
# shellcheck disable=SC2154 # Bats sets $output
run_both_ways() {
    rm -rf regionstat.out
    run -0 "${@:2}"
    assert_equal "$output" "$1"
    [[ ! -e regionstat.out ]]
    REGIONSTAT_EVENTS=page-faults run -0 shimmed "${@:2}"
    assert_equal "$output" "$1"
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# Both limits are included, and any of the three may have a fraction.
assert_between() {
    [[ $1 =~ ^-?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?$ ]] || fail "not a number: '$1'" || return
    LC_ALL=C awk -v value="$1" -v low="$2" -v high="$3" \
        'BEGIN { exit !(value + 0 >= low + 0 && value + 0 <= high + 0) }' ||
        fail "$1 is not between $2 and $3"
}

assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

refute_contains() {
    [[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"
}

need_command() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

# perf_event_open works for this user, as perf itself finds.
need_perf() {
    need_command perf
    ! perf_is_refused ||
        skip "perf cannot count here (perf_event_paranoid, or a container's seccomp filter)"
}

need_real_pmu() {
    need_perf
    perf stat -x, -e instructions:u true 2>&1 | grep -q '^[1-9]' ||
        skip "this machine has no hardware counters"
}
