#!/usr/bin/env bats
# A function's count is true, or its row says why not: copies that compilers make, and patches that
# do not hold. tests/function-calls.bats has what must also hold on arm64.

load helpers

SOURCES=$BATS_TEST_DIRNAME/functions

# measure PATTERNS COMMAND...
measure() {
    rm -rf regionstat.out
    REGIONSTAT_FUNCTIONS=$1 shimmed "${@:2}" >/dev/null
}

total() {
    query "SELECT sum(\"$2\") FROM rows WHERE region = '$1'"
}

noted() {
    query "SELECT group_concat(DISTINCT region) FROM rows WHERE notes GLOB '*$1*'"
}

report() {
    "$REGIONSTAT" report | tr -s ' \n' ' '
}

@test "target clones count as their function, through the ifunc or straight from another clone" {
    [[ $(uname -m) == x86_64 ]] || skip "the compilers that are tested clone for x86-64 only"
    cat >clones.c <<'C'
#define CLONED __attribute__((target_clones("avx2", "sse4.2", "default")))
volatile int calls;
CLONED int inner(int n) { calls++; return n ? inner(n - 1) * calls : 1; }
CLONED void outer(void) { for (int i = 0; i < 10; i++) inner(0); }
int main(void) { outer(); inner(2); return calls != 13; }
C
    local compiler
    for compiler in gcc clang; do
        need_command $compiler
        $compiler -O1 -fno-inline -o clones clones.c
        measure inner ./clones
        assert_equal "$(total inner calls)" 13
        measure '*' ./clones
        assert_equal "$(total inner calls) $(total outer calls)" '13 1'
        assert_equal "$(query "SELECT region FROM rows WHERE region GLOB '*er.*'")" ''
    done
    gcc -O1 -fno-inline -s -rdynamic -o stripped clones.c
    measure inner ./stripped
    assert_equal "$(total inner calls)" 13
}

@test "a part that calls itself, its head inlined, is called each time" {
    cat >part.c <<'C'
int part(int n) __asm__("walk.part.0");
int part(int n) { return n > 1 ? part(n - 1) + 1 : 1; }
int walk(int n) { return n ? part(n) : 0; }
int main(void) { return walk(5) + walk(0) != 5; }
C
    cc -O0 -o part part.c
    measure walk ./part
    assert_equal "$(total walk calls)" 6
}

@test "a C++ coroutine holds its body's work, and is called once however often it is resumed" {
    local compiler
    for compiler in 'g++ -O2' 'clang++ -O2' 'g++ -O0'; do
        need_command "${compiler%% *}"
        $compiler -std=c++20 -o generator "$SOURCES/generator.cc"
        measure Source::produce ./generator
        assert_equal "$(total Source::produce calls)" 2
        assert_between "$(total Source::produce page-faults)" 1000 1020
        assert_equal "$(noted suspended) $(cell /Source::produce max_ns)" 'Source::produce '
    done
}

@test "a patch that the program undoes is noted, at exit, exec and dlclose" {
    cc -O2 -o tamper "$SOURCES/tamper.c"
    cc -O2 -shared -fPIC -o plugin.so "$SOURCES/tamper.c"
    local how
    for how in discard 'discard true' plugin; do
        # shellcheck disable=SC2086
        measure work,rest ./tamper $how
        assert_equal "$(total work calls) $(noted missed)" '1 work'
        assert_contains "$(report)" 'Not measured: work (its later calls, as the program has overwritten'
    done
    measure work,rest ./tamper hide
    assert_equal "$(total work calls) $(noted missed)" '1 '
}

@test "a region is noted if one of the functions that share it is left alone" {
    cat >shared.c <<'C'
__asm__(".globl work.isra.0; .type work.isra.0, %function; work.isra.0:\n"
#ifdef __x86_64__
        "ret; ret; ret; ret; ret\n.size work.isra.0, 1");
#else
        "ldr w0, .; ret");
#endif
void clone(void) __asm__("work.isra.0");
void work(void) { clone(); }
int main(void) { work(); }
C
    cc -O0 -w -o shared shared.c
    measure work,main ./shared
    assert_equal "$(noted missed)" work
}

@test "a library that dlmopen loads is said to be unmeasured" {
    [[ $(printf '2.35\n%s' "$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)" | sort -V | head -n 1) == 2.35 ]] ||
        skip "glibc tells of namespaces from 2.35 on"
    echo '#include <dlfcn.h>
        int main(void) { return !dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW); }' >apart.c
    cc -D_GNU_SOURCE -o apart apart.c
    measure main ./apart
    assert_contains "$(report)" 'Not measured: libraries that dlmopen loads'
}
