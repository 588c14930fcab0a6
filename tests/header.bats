#!/usr/bin/env bats
# regionstat.h: it records with the shim and does nothing without it, however a program is built.

load helpers

SOURCES=$BATS_TEST_DIRNAME/header
STRICT=(-Wall -Wextra -pedantic -Wshadow -Wconversion -Wundef -Werror -I"$ROOT/include")

recorded() {
    query "SELECT group_concat(line, ' ') FROM (SELECT replace(path, printf('%.200c', 'n'), 'long')
        || ':' || calls || ifnull(notes, '') AS line FROM rows WHERE depth > 0 ORDER BY path)"
}

assert_marked_was_recorded() {
    local early=/outer/leave_scopes_early
    assert_equal "$(recorded)" "/last:1 /n:1 /long:1 /outer:1 /outer/inner:1 $early:1 $early/loop:2"
    assert_equal "$(cell /last value.amount)" 4.75
}

# build_matrix LINKER COMPILER...: a program for each kind of code, named LINKER.KIND.
build_matrix() {
    local linker=$1 kind
    local -A flags=([pie]='-fPIE -pie' [fixed]='-fno-pic -no-pie' [pie-lto]='-fPIE -pie -flto'
        [fixed-lto]='-fno-pic -no-pie -flto' [pic-made-fixed]='-fPIC -no-pie -flto')
    shift
    for kind in "${!flags[@]}"; do
        # lld cannot read GCC's intermediate code.
        [[ $1$linker$kind != *gcclld* || ${flags[$kind]} != *-flto ]] || continue
        # shellcheck disable=SC2086
        "$@" -O2 "${STRICT[@]}" ${flags[$kind]} -fuse-ld="$linker" -o "$linker.$kind" "$SOURCES/marked.c"
    done
}

check_matrix() {
    local program
    need_command "$1"
    need_command "ld.$2"
    build_matrix "$2" "$1"
    for program in "$2".*; do
        echo "$program"
        run_both_ways '' "./$program"
        assert_marked_was_recorded
    done
}

@test "header: gcc and bfd, with PIE, fixed addresses and LTO" {
    check_matrix gcc bfd
}

@test "header: gcc and gold, with PIE, fixed addresses and LTO" {
    check_matrix gcc gold
}

@test "header: gcc and lld, with PIE and fixed addresses" {
    check_matrix gcc lld
}

@test "header: clang and bfd, with PIE, fixed addresses and LTO" {
    check_matrix clang bfd
}

@test "header: clang and gold, with PIE, fixed addresses and LTO" {
    check_matrix clang gold
}

@test "header: clang and lld, with PIE, fixed addresses and LTO" {
    check_matrix clang lld
}

@test "header: the same compilers, linkers and kinds of code on arm64" {
    local program
    need_command clang
    need_command ld.lld
    need_command aarch64-linux-gnu-ld.gold
    [[ -e $BUILD/arm64/libregionstat.so ]] || skip "scripts/test has not set up the emulated PMU"
    mkdir -p job/gcc job/clang
    cp "$BUILD/arm64/libregionstat.so" job
    (cd job/gcc && for linker in bfd gold; do build_matrix $linker aarch64-linux-gnu-gcc; done)
    (cd job/clang && for linker in bfd gold lld; do
        build_matrix $linker clang --target=aarch64-linux-gnu
    done)
    # shellcheck disable=SC2016
    "$ROOT/scripts/pmu-vm" run job sh -ec 'for program in */*; do
        $program; REGIONSTAT_OUTPUT=out/$program LD_PRELOAD=/job/libregionstat.so $program; done'
    for program in job/{gcc,clang}/*; do
        echo "$program"
        RESULTS=job/out/${program#job/} assert_marked_was_recorded
    done
}

@test "header: no warning from C99 and C++11 on, optimised or not, enabled or not" {
    local compiler standard flags
    need_command clang
    need_command g++
    for compiler in gcc clang; do
        for standard in 'c -std=c99' 'c -std=c17' 'c++ -std=c++11 -Wold-style-cast' 'c++ -std=c++20'; do
            for flags in -O0 -O3 -DREGIONSTAT_DISABLE; do
                # shellcheck disable=SC2086
                $compiler -x $standard $flags "${STRICT[@]}" -c "$SOURCES/marked.c"
            done
        done
    done
}

@test "header: unoptimised, instrumented, stripped and fortified builds record" {
    local flags
    for flags in -O0 '-O2 -finstrument-functions' '-Os -s -fvisibility=hidden -Wl,--gc-sections' \
        '-O2 -D_FORTIFY_SOURCE=2 -fno-plt -Wl,-z,now,--as-needed' '-O2 -fsanitize=undefined'; do
        # shellcheck disable=SC2086
        gcc $flags "${STRICT[@]}" -o marked "$SOURCES/marked.c"
        run_both_ways '' ./marked
        assert_marked_was_recorded
    done
}

@test "header: Intel assembly syntax and the large code model" {
    [[ $HOSTTYPE == x86_64 ]] || skip "these are x86-64's options"
    gcc -O2 -masm=intel -mcmodel=large -fno-pic -no-pie "${STRICT[@]}" -o marked "$SOURCES/marked.c"
    run_both_ways '' ./marked
    assert_marked_was_recorded
}

@test "header: clang's control-flow integrity lets the markers through" {
    need_command clang
    need_command ld.lld
    clang -O2 -flto -fuse-ld=lld -fsanitize=cfi-icall -fno-sanitize-ignorelist "${STRICT[@]}" \
        -o marked "$SOURCES/marked.c"
    run_both_ways '' ./marked
    assert_marked_was_recorded
}

@test "header: markers in C99 inline functions, and in functions for another CPU" {
    gcc -std=c99 -O2 "${STRICT[@]}" -o callers "$SOURCES/callers.c"
    run_both_ways '' ./callers
    assert_equal "$(recorded)" '/inline:1 /target:1'
}

@test "header: C++ scopes outlive their names and end with an exception" {
    local compiler
    need_command clang++
    need_command g++
    for compiler in g++ clang++; do
        $compiler -std=c++11 -O1 "${STRICT[@]}" -o scopes "$SOURCES/scopes.cc"
        run_both_ways '' ./scopes
        assert_equal "$(recorded)" \
            '/catch:1 /try:1 /try/a name too long to be stored in place 7:1 /tttttttttttttttttttt:1'
    done
}

@test "header: a library loaded by dlopen records, and links with no undefined symbol" {
    gcc -O2 -fPIC -shared -Wl,-z,defs "${STRICT[@]}" -o marked.so "$SOURCES/marked.c"
    gcc -o loader "$SOURCES/loader.c" -ldl
    run_both_ways '' ./loader ./marked.so
    assert_marked_was_recorded
}

@test "header: under a shim that has no region_add, amounts are left out and regions are not" {
    printf '%s\n' '#include <stdio.h>' 'void region_begin(const char *name) { puts(name); }' \
        'void region_end(const char *name) {}' | gcc -x c -fPIC -shared -o older.so -
    gcc -O2 "${STRICT[@]}" -o marked "$SOURCES/marked.c"
    run -0 env LD_PRELOAD=./older.so ./marked
    assert_equal "${lines[-1]}" last
}

@test "header: static programs link and run" {
    local flags
    for flags in '-static -fno-pic' '-static -flto' '-static-pie -fPIE'; do
        # shellcheck disable=SC2086
        gcc -O2 $flags "${STRICT[@]}" -o marked "$SOURCES/marked.c"
        run_both_ways '' ./marked
        [[ ! -e regionstat.out ]]
    done
}

@test "header: REGIONSTAT_DISABLE leaves no trace of the markers" {
    gcc -DREGIONSTAT_DISABLE "${STRICT[@]}" -o marked "$SOURCES/marked.c"
    refute_contains "$(nm marked)" region
    run_both_ways '' ./marked
    assert_equal "$(query 'SELECT path FROM rows')" /
}
