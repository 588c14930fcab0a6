#!/usr/bin/env bats
# Real programs with thousands of functions patched: the same output, and the calls that an
# independent count gives. `make stress` adds GoogleTest, which is slow to build.

load helpers

ZLIB_EXAMPLES=/usr/share/doc/zlib1g-dev/examples
GOOGLETEST=/usr/src/googletest/googletest

# assert_unchanged PATTERNS LEAST_REGIONS COMMAND...
assert_unchanged() {
    rm -rf regionstat.out
    "${@:3}" >plain
    REGIONSTAT_FUNCTIONS=$1 shimmed "${@:3}" >measured
    [[ -s plain ]]
    cmp plain measured
    assert_between "$(query "SELECT count(DISTINCT region) FROM rows")" "$2" 1e9
    assert_equal "$(query "SELECT path FROM rows WHERE notes GLOB '*unclosed*' OR notes GLOB '*limit*'")" ''
}

# assert_calls_as_gdb NAMES COMMAND...: against how often a breakpoint on each entry is hit.
assert_calls_as_gdb() {
    local name script=(-ex 'set breakpoint pending on' -ex 'tbreak __libc_start_main' -ex run) number=1
    local ours=
    need_command gdb
    for name in $1; do
        script+=(-ex "break *$name" -ex "ignore $((++number)) 100000000")
        ours+="$(query "SELECT sum(calls) FROM rows WHERE region = '$name'") "
    done
    assert_equal "$ours" "$(gdb -q -nx -batch -iex 'set debuginfod enabled off' "${script[@]}" -ex continue \
        -ex 'info breakpoints' --args "${@:2}" 2>&1 | grep -aoP 'already hit \K\d+' | tr '\n' ' ')"
}

# assert_calls_as_callgrind LEAST COMMAND...: for every function that both know by one name.
assert_calls_as_callgrind() {
    need_command valgrind
    valgrind -q --tool=callgrind --callgrind-out-file=graph --compress-strings=no --separate-recs=1 \
        --demangle=yes "${@:2}" >/dev/null
    awk '/^cfn=/ { name = substr($0, 5); sub(/\(.*/, "", name); sub(/\.(isra|constprop)\..*/, "", name) }
        /^calls=/ { calls[name] += substr($1, 7) }
        END { for (name in calls) if (name ~ /\.part\./) { sub(/\.part\..*/, "", name); split_up[name] }
              for (name in calls) if (!(name in split_up)) print name "|" calls[name] }' graph |
        LC_ALL=C sort -t'|' -k1,1 >theirs
    query "SELECT region, sum(calls) FROM rows WHERE region NOT GLOB '*[<([]*' GROUP BY 1" |
        LC_ALL=C sort -t'|' -k1,1 | LC_ALL=C join -t'|' - theirs >both
    assert_between "$(wc -l <both)" "$1" 1e9
    assert_equal "$(awk -F'|' '$2 != $3' both)" ''
}

@test "Debian's sqlite3 with sqlite3_*" {
    local command=(sqlite3 -init /dev/null :memory: "CREATE TABLE t AS SELECT value AS a, hex(value * value) AS b
        FROM generate_series(1, 300); CREATE INDEX i ON t(b); SELECT * FROM t WHERE b LIKE '%33%' ORDER BY b")
    assert_unchanged 'sqlite3_*' 40 "${command[@]}"
    assert_calls_as_gdb 'sqlite3_step sqlite3_prepare_v2 sqlite3_value_text sqlite3_result_int64' "${command[@]}"
}

@test "Debian's sqlite3 with one function at a time, of those that tail calls lead back to" {
    local name command=(sqlite3 -init /dev/null :memory: "CREATE TABLE t AS SELECT value AS a, zeroblob(200)
        FROM generate_series(1, 100); SELECT a FROM t WHERE a > 3 AND a < 90 AND a % 2 AND a IN (SELECT a * 3 FROM t)")
    for name in sqlite3WhereSplit sqlite3VdbeAddOp3 sqlite3BtreeNext; do
        [[ $("$REGIONSTAT" list --functions sqlite3 $name) ]] || skip "this libsqlite3 hides its inner functions"
        assert_unchanged $name 2 "${command[@]}"
        assert_calls_as_gdb $name "${command[@]}"
    done
}

@test "Debian's xz with lzma_*, on two threads" {
    seq 100000 >numbers
    assert_unchanged 'lzma_*' 15 xz -T2 -1 --block-size=100000 -c numbers
    assert_unchanged 'lzma_*' 10 xz -T1 -1 -c numbers
    assert_calls_as_gdb 'lzma_code lzma_stream_encoder lzma_vli_encode' xz -T1 -1 -kf numbers
}

@test "Debian's python3 with Py*" {
    export PYTHONHASHSEED=0
    assert_unchanged 'Py*' 200 /usr/bin/python3 "$BATS_TEST_DIRNAME/stress/workers.py"
    local command=(/usr/bin/python3 -ISc 'import marshal; print([marshal.loads(marshal.dumps(eval(f"{n} / 7"))) for n in range(50)])')
    assert_unchanged 'Py*' 100 "${command[@]}"
    assert_calls_as_gdb 'PyEval_EvalCode PyNumber_TrueDivide PyOS_double_to_string' "${command[@]}"
}

@test "optimised gcc and clang builds of zlib's enough and gun, with *" {
    [[ -e $ZLIB_EXAMPLES/enough.c ]] || skip "needs zlib1g-dev's examples"
    local compiler
    seq 100000 | gzip >numbers.gz
    for compiler in 'gcc -O2' 'gcc -O3 -flto' 'clang -O2'; do
        need_command "${compiler%% *}"
        $compiler -w -o enough "$ZLIB_EXAMPLES/enough.c"
        assert_unchanged '*' 4 ./enough 60 6 12
        assert_calls_as_callgrind 3 ./enough 60 6 12
        $compiler -w -o gun "$ZLIB_EXAMPLES/gun.c" -lz
        assert_unchanged '*,inflate*' 5 sh -c './gun <numbers.gz'
    done
}

@test "optimised gcc and clang builds of GoogleTest's samples, with *" {
    [[ ${STRESS_ROUNDS:-} ]] || skip "only in make stress"
    [[ -d $GOOGLETEST ]] || skip "needs googletest"
    local compiler
    for compiler in g++ clang++; do
        $compiler -O2 -w -I$GOOGLETEST{,/include} -o samples $GOOGLETEST/src/gtest{-all,_main}.cc \
            $GOOGLETEST/samples/sample{1,2,4,{1,2,3,4,6,7,8}_unittest}.cc -pthread
        assert_unchanged '*' 200 ./samples --gtest_print_time=0
        assert_calls_as_callgrind 100 ./samples --gtest_print_time=0
    done
}
