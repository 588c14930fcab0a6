#!/usr/bin/env bats
# The Fortran module and the Python example: they record with the shim and do nothing without it.

load helpers

SOURCES=$BATS_TEST_DIRNAME/languages
MODULE=$ROOT/include/regionstat.f90

recorded() {
    query "SELECT group_concat(line, ' ') FROM (SELECT iif(length(region) > 99, length(region), path)
        || ':' || calls || ifnull(notes, '') AS line
        FROM rows WHERE depth > 0 ORDER BY path)"
}

check_marked() {
    run_both_ways '' ./a.out
    assert_equal "$(recorded)" \
        '/(unnamed):1 254:1 255:1 256:1 257:1 /outer:1 /outer/step 0:3 /outer/step 1:3 /outer/touch:1'
    assert_between "$(cell /outer/touch page-faults)" 1999 2002
    assert_equal "$(query 'SELECT "value.sum", "value.half" FROM rows WHERE depth = 0')" "$((2 ** 40 + 21))|0.5"
}

@test "Fortran: the module is standard Fortran 2008, and records however it is built" {
    local flags
    need_command gfortran
    for flags in '-O0 -fcheck=all' '-O2 -fno-pic -no-pie' '-O3 -flto' '-O2 -fdefault-integer-8' \
        '-O2 -fno-underscoring -fno-pic -no-pie -flto'; do
        echo "$flags"
        # shellcheck disable=SC2086
        gfortran -std=f2008 -Wall -Wextra -pedantic -Werror $flags "$MODULE" "$SOURCES/marked.f90"
        check_marked
    done
}

@test "Fortran: with LLVM's flang" {
    local flang
    flang=$(compgen -c flang | sort -V | tail -n 1)
    need_command "${flang:-flang}"
    "$flang" -O2 "$MODULE" "$SOURCES/marked.f90"
    check_marked
}

@test "Fortran: the module works from a shared library, and a static program runs" {
    need_command gfortran
    gfortran -O2 -fPIC -shared -o libmarkers.so "$MODULE"
    gfortran -O2 "$SOURCES/marked.f90" ./libmarkers.so
    check_marked
    gfortran -O2 -static "$MODULE" "$SOURCES/marked.f90"
    ./a.out
}

@test "Fortran: threads do not share a name, even if the module's variables are static by default" {
    need_command gfortran
    gfortran -O2 -fno-automatic -c "$MODULE"
    gfortran -O2 -fopenmp regionstat.o "$SOURCES/threads.f90"
    run_both_ways '' ./a.out
    assert_equal "$(recorded)" '/a:500000 /bb:500000 /ccc:500000 /dddd:500000'
}

@test "Python: the context manager and the decorator record, and pass on results and exceptions" {
    local python
    need_command python3
    python=$(python3 -c 'import sys; print(sys.executable)')
    PYTHONPATH=$ROOT/docs/examples run_both_ways $'2000 touch One fault a page.\n\'kept\'\nrefused' \
        "$python" -B "$SOURCES/marked.py"
    assert_equal "$(recorded)" '/around:1 /around/fails:1 /größe:1 /größe/touch:1 /touch:1 /touch:1'
    assert_between "$(cell /größe/touch page-faults)" 2000 2030
    assert_between "$(cell /touch page-faults 1)" 4000 4030
    assert_between "$(cell /touch page-faults 2)" 6000 6030
    assert_equal "$(query 'SELECT sum("value.pages.self"), sum("value.größe.self") FROM rows')" '12000|0.75'
}
