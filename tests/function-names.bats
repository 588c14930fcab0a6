#!/usr/bin/env bats
# Which functions a pattern picks, what is said when it picks none, and regionstat list --functions.
# shellcheck disable=SC2154 # run sets $stderr

load helpers

SOURCES=$BATS_TEST_DIRNAME/functions

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    g++ -O2 -o objects "$SOURCES/objects.cc"
    cc -O2 -D_GNU_SOURCE -I"$ROOT/include" -pthread -o control "$SOURCES/control.c"
    cc -O2 -fPIC -shared -o liblibrary.so "$SOURCES/library.c" -Wl,--version-script="$SOURCES/library.map"
    cc -O2 -o linked "$SOURCES/user.c" -L. -llibrary -Wl,-rpath,"$PWD"
    cc -O2 -o loads "$SOURCES/user.c" -DLOADS -Wl,-rpath,"$PWD"
    cc -O2 -D_GNU_SOURCE -I"$ROOT/include" -fopenmp -o confined "$SOURCES/confined.c"
}

setup() {
    enter_scratch
    PATH=$BATS_FILE_TMPDIR:$PATH
}

# regions PATTERNS COMMAND...: each region's name and calls, in one line. Stderr goes to `log`.
regions() {
    rm -rf regionstat.out
    REGIONSTAT_FUNCTIONS=$1 shimmed "${@:2}" >/dev/null 2>log
    query "SELECT group_concat(region || '=' || calls, '; ') FROM (SELECT region, sum(calls) AS calls
        FROM rows WHERE depth > 0 AND region != 'case' GROUP BY 1 ORDER BY 1)"
}

@test "C++: overloads share a region, in any namespace, unless parameters are given" {
    assert_equal "$(regions Solver::step objects)" numeric::Solver::step=101
    assert_equal "$(regions 'Solver::step(double,int), numeric::Solver::name' objects)" \
        'numeric::Solver::name=1; numeric::Solver::step(double, int)=1'
    assert_equal "$(regions ::Solver::step objects)" ''
    assert_equal "$(regions _ZN7numeric6Solver4stepEi objects)" numeric::Solver::step=100
}

@test "C++: templates, operators and the anonymous namespace" {
    local both='(anonymous namespace)::rethrow=100; relay<numeric::Solver, int>=100'
    assert_equal "$(regions relay,rethrow objects)" "$both"
    assert_equal "$(regions 'relay<numeric::Solver, int>,(anonymous namespace)::*' objects)" "$both"
    assert_equal "$(regions 'Solver::operator<,Solver::operator[]' objects)" \
        'numeric::Solver::operator<=1; numeric::Solver::operator[]=1'
}

@test "Fortran: module::procedure and the trailing underscore, in any case" {
    need_command gfortran
    gfortran -O0 -std=legacy -o procedures "$SOURCES/procedures.f90"
    assert_equal "$(regions HEAT::Diffuse,Report ./procedures)" 'heat::diffuse=3; report_=1'
    assert_equal "$(regions diffuse,report_ ./procedures)" 'heat::diffuse=3; report_=1'
}

@test "clones and parts count as their function, and cold parts are no entries" {
    cat >clones.c <<'C'
__attribute__((noinline)) int part(int n) __asm__("work.part.0");
__attribute__((noinline)) int clone(int n) __asm__("work.constprop.0.isra.0");
__attribute__((noinline)) int cold(int n) __asm__("work.cold");
int part(int n) { return n * 3; }
int clone(int n) { return n * 5; }
int cold(int n) { return n * 7; }
int work(int n) { return part(n) + cold(n); }
int main(int n, char **v) { return work(n) + clone(n) + part(n) != 18; }
C
    cc -O0 -w -o clones clones.c
    assert_equal "$(regions 'work*' ./clones)" work=3
}

@test "pattern@library, and a bare * for the program's own functions" {
    local name
    for name in library liblibrary liblibrary.so 'lib*ry'; do
        assert_equal "$(regions "*_plain@$name" linked)" library_plain=10
    done
    assert_equal "$(regions '*' linked)" main=1
    assert_equal "$(regions 'library_plain@libc' linked)" ''
    regions 'library_plain@libz' linked
    assert_contains "$(<log)" "no loaded file is called 'libz'"
}

@test "a library goes by the full name of its file too" {
    assert_equal "$(regions 'descend,printf@libc.so.6.0.1' control recursion)" 'descend=50000; printf=1'
}

@test "!pattern excludes, wherever it stands and under any of a function's names" {
    assert_equal "$(regions '!jump*r,*,!main,!touch' control jumps | grep -o 'jump[a-z_]*=[0-9]*' | xargs)" jumps=1
    assert_equal "$(regions 'library_*,!*_[ilsv]*@library' linked)" library_plain=10
    assert_equal "$(regions 'descend,*read@libc,! read' control libc_calls)" ''
    assert_equal "$(regions 'Solver::step,!Solver::step(int)' objects)" numeric::Solver::step=1
    # The shim still needs longjmp.
    assert_equal "$(regions 'jumper,longjmp,!longjmp' env control jumps)" jumper=1000
    assert_equal "$(query "SELECT path FROM rows WHERE notes LIKE '%unclosed%'")$(<log)" ''
    run -0 "$REGIONSTAT" list --functions linked 'library_*,!library_[ilv]*'
    assert_equal "$(awk '{ print $1 }' <<<"$output" | xargs)" 'library_plain library_start'
}

@test "an excluded function is not missed, and an exclusion that excludes nothing is named" {
    run -0 "$REGIONSTAT" run -q --strict -f 'dlopen,!dlopen,main,!mian' linked
    assert_equal "${lines[0]}" "regionstat: '!mian' excludes nothing: no other pattern picks such a function"
    run -125 "$REGIONSTAT" run -f 'main,!' linked
    assert_contains "$output" "-f: '!' needs a pattern after it"
}

@test "the report gives the exclusions for functions that are too small to time, ready to paste" {
    cat >small.cc <<'C'
#include <functional>
#include <regionstat.h>
volatile long sink;
template <class T> struct Box { __attribute__((noinline)) void poke() { sink = 1; } };
struct Pair { __attribute__((noinline)) void operator,(int) { sink = 2; } };
__attribute__((noinline)) void large() { for (int i = 0; i < 20000; i++) sink = sink + 1; }
__attribute__((noinline)) void rare() { sink = 3; }
int main() {
    for (int i = 0; i < 1000000; i++) {
        Box<void(int, char *)>().poke();
        Pair(), i;
        REGION_BEGIN("marked");
        REGION_END("marked");
        if (i % 500 == 0) large();
    }
    rare();
}
C
    g++ -O1 -I"$ROOT/include" -o small small.cc
    run -0 "$REGIONSTAT" run -f '*' ./small
    assert_contains "$output" '2 functions are too small to time'
    assert_equal "${lines[-1]}" "  -f '!Box<void (int, char*)>::poke,\"!Pair::operator,\"'"
    rm -r regionstat.out
    run -0 eval "$REGIONSTAT run -f '*' ${lines[-1]} ./small"
    refute_contains "$output" 'too small to time'
    assert_equal "$(query "SELECT region FROM rows WHERE depth > 0 ORDER BY 1" | xargs)" 'large main marked rare'
}

@test "local names come from a separate debug file, if it is this build's" {
    cp "$BATS_FILE_TMPDIR/control" app
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    assert_equal "$(regions descend ./app recursion)" descend=50000
    objcopy --only-keep-debug "$BATS_FILE_TMPDIR/objects" app.debug
    assert_equal "$(regions descend,rethrow ./app recursion)" ''
    assert_contains "$(<log)" 'app is stripped'
}

@test "old versions are measured too, and once where they call the new" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 has two"
    cat >old.c <<'C'
#include <stdlib.h>
#include <string.h>
__asm__(".symver memcpy, memcpy@GLIBC_2.2.5; .symver realpath, realpath@GLIBC_2.2.5");
int main(int n, char **v) { char to[4096]; for (int i = 0; i < 7; i++) memcpy(to, *v, n), realpath("/", to); }
C
    cc -fno-builtin -o old old.c
    assert_equal "$(regions memcpy ./old)" memcpy=7
    assert_equal "$(regions realpath ./old)" realpath=7
    assert_equal "$(<log)" ''
}

@test "the config and -f reach the shim" {
    printf '[regions]\nfunctions = descend,\n  touch\n' >job.ini
    "$REGIONSTAT" run -q -c job.ini control recursion
    assert_equal "$(query "SELECT calls FROM rows WHERE region = 'descend'")" 50000
}

@test "a pattern that matches nothing is named with the nearest name, in the report too" {
    run -0 --separate-stderr "$REGIONSTAT" run -f library_plian,library_plain linked
    assert_contains "$stderr" "regionstat: cannot measure 'library_plian': it matches no function of linked"
    assert_contains "$stderr" "did you mean 'library_plain'?"
    assert_contains "$("$REGIONSTAT" report)" "Not measured: 'library_plian'"
    regions operator[] objects
    assert_contains "$(<log)" "did you mean 'numeric::Solver::operator[]'?"
}

@test "the nearest name may lie in a namespace, and a stripped launcher's * points at its library" {
    regions Solver::Step objects
    assert_contains "$(<log)" "of objects; did you mean 'numeric::Solver::step'?"
    regions Solver::nmae objects
    assert_contains "$(<log)" "did you mean 'numeric::Solver::name'?"
    strip -o launcher "$BATS_FILE_TMPDIR/linked"
    regions '*' ./launcher
    assert_contains "$(<log)" "'*@liblibrary' picks"
}

@test "a function whose parameters or template arguments are misspelt is not said to be inlined" {
    regions 'Solver::name(),relay<Solver>,(anonymous namespace)::rethrow(int)' objects
    assert_contains "$(<log)" "of objects; did you mean 'numeric::Solver::name() const'?"
    assert_contains "$(<log)" "of objects; did you mean 'relay'?"
    assert_contains "$(<log)" "of objects; did you mean '(anonymous namespace)::rethrow(numeric::Solver&, int)'?"
}

@test "in a process tree, a pattern is missed once, and only if no process has it" {
    regions library_plain,absent sh -c 'env true; sh -c "loads; true"; env true'
    assert_equal "$(grep -c . log)" 1
    assert_contains "$(<log)" "'absent'"
    regions dlopen sh -c 'objects; objects; objects'
    assert_equal "$(<log)" \
        "regionstat: left alone in libc.so.6: dlopen (it acts on behalf of its caller's address)"
}

@test "a child patches libc from its parent's findings, without opening it, and counts the same" {
    need_command strace
    assert_equal "$(regions 'jumper,longjmp' env control jumps)" 'jumper=1000; longjmp=1000'
    assert_equal "$(query "SELECT path FROM rows WHERE notes LIKE '%unclosed%'")" ''
    assert_equal "$(regions library_plain env loads)" library_plain=10
    REGIONSTAT_FUNCTIONS=malloc strace -o calls -e openat -E LD_PRELOAD="$SHIM" env env control libc_calls
    assert_equal "$(grep -c 'libc\.so\.6.*O_NONBLOCK' calls)" 1
}

@test "an ifunc is counted in a library whose findings were handed down" {
    echo 'int chosen(int); int relayed(int n) { return chosen(n) + 1; }' >relay.c
    cat >chooser.c <<'C'
static int twice(int n) { return 2 * n; }
static void *choose(void) { return twice; }
int chosen(int) __attribute__((ifunc("choose")));
C
    cat >again.c <<'C'
#include <unistd.h>
int relayed(int);
int main(int n, char **v) { return relayed(1) != 3 || (n > 1 && execv(v[1], v + 1)); }
C
    cc -O2 -shared -fPIC -o libchooser.so chooser.c
    cc -O2 -shared -fPIC -o librelay.so relay.c -L. -lchooser -Wl,-z,now,-rpath,"$PWD"
    cc -O2 -o again again.c -L. -lrelay -Wl,-rpath,"$PWD"
    assert_equal "$(regions chosen ./again ./again ./again)" chosen=3
}

@test "findings are not used for other patterns, a library that has changed, or when damaged" {
    cat >again.c <<'C'
#include <stdio.h>
#include <unistd.h>
void work(void);
int main(int n, char **v) { work(); return n > 1 && (rename(v[1], "libchanging.so") || execl(*v, *v, NULL)); }
C
    # Alike in their headers and their first bytes; only the names have changed places.
    echo 'volatile int n; void A(void) { n++; } void B(void) { n++; }' >changing.c
    cc -O0 -shared -fPIC -DA=work -DB=rest -o libchanging.so changing.c
    cc -O0 -shared -fPIC -DA=rest -DB=work -o next.so changing.c
    cc -o again again.c -L. -lchanging -Wl,-rpath,"$PWD"
    assert_equal "$(regions work ./again next.so)" work=2

    assert_equal "$(regions getpid env REGIONSTAT_FUNCTIONS=prctl confined unreadable | grep -o 'prctl=.*')" prctl=2

    local findings round at
    findings=$(REGIONSTAT_FUNCTIONS=longjmp shimmed printenv REGIONSTAT_FINDINGS)
    assert_contains "$findings" longjmp
    RANDOM=1
    for ((round = 0; round < 40; round++)); do
        at=$((RANDOM % ${#findings}))
        assert_equal "$(REGIONSTAT_FINDINGS=${findings:0:at}$((RANDOM % 10))${findings:at+RANDOM%3*RANDOM%50} \
            regions longjmp control jumps)" longjmp=1000
    done
}

@test "strict: stops before main where a miss is certain, and otherwise fails at the end" {
    run -125 --separate-stderr "$REGIONSTAT" run -q --strict -f absent linked
    assert_equal "$output" ''
    run -125 --separate-stderr "$REGIONSTAT" run -q --strict -f dlopen loads
    assert_equal "$output" ''
    run -125 --separate-stderr "$REGIONSTAT" run -q --strict -f absent loads
    assert_equal "$output" "$(loads)"
    run -0 "$REGIONSTAT" run -q --strict -f library_plain sh -c 'env true; loads; true'
}

@test "where a process may not change its code, the program runs and the reason is given" {
    cat >sealed.c <<'C'
#include <sys/prctl.h>
#include <unistd.h>
enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
int main(int n, char **v) { return prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) ? 77 : execvp(v[1], v + 1); }
C
    cc -o sealed sealed.c
    ./sealed true || skip "needs Linux 6.3"
    assert_equal "$(./sealed "$REGIONSTAT" run -q -f library_plain linked 2>log)" "$(linked)"
    assert_contains "$(<log)" 'library_plain (this system does not let a process change its code'
}

@test "a pattern that matches nothing is named, though no file can be read by then" {
    local pattern
    for pattern in absent absent@libc; do
        run -0 "$REGIONSTAT" run -q -f $pattern confined unreadable
        assert_equal "$output" "regionstat: cannot measure '$pattern': it matches no function of confined"
    done
}

@test "a program whose own filter kills at an open lives through a team and a missed pattern" {
    run -0 "$REGIONSTAT" run -q --openmp -f main,absent confined fatal
    assert_contains "$output" "cannot measure 'absent'"
    assert_equal "$(query "SELECT calls FROM rows WHERE path GLOB '/main/confined+0x*.omp'")" 1
}

@test "every name that the shim stands in front of is counted or refused" {
    local name
    assert_equal "$(regions prctl confined unreadable)" prctl=2
    for name in $(nm -D --defined-only --format=just-symbols "$SHIM"); do
        [[ $name =~ ^(region.*|__gmon_start__|pthread_create|thrd_create|prctl)$ ]] ||
            assert_contains "$("$REGIONSTAT" list --functions linked "$name@libc")" 'stands in front'
    done
}

@test "libc's calls within the shim are no signal handler's, where libpthread is loaded too" {
    REGIONSTAT_FUNCTIONS='*@*' LD_PRELOAD="$SHIM libpthread.so.0" objects &>/dev/null
    assert_equal "$(query "SELECT calls FROM rows WHERE region = 'main'")" 1
    assert_equal "$(query "SELECT path FROM rows WHERE notes LIKE '%dropped%'")" ''
}

@test "of a function's names, the region takes the one that programs call" {
    run -0 "$REGIONSTAT" list --functions linked 'index,strchr,bcmp,memcmp,__read@libc,read@libc'
    assert_equal "$(awk '{ print $1 }' <<<"$output" | sort -u | xargs)" 'memcmp read strchr'
}

@test "no library is loaded for functions or OpenMP, so the program has all of its static TLS" {
    libraries() { shimmed cat /proc/self/maps | awk '/\.so/ { print $6 }' | sort -u; }
    assert_equal "$(REGIONSTAT_OPENMP=yes REGIONSTAT_FUNCTIONS=malloc libraries)" "$(libraries)"
    cat >plugin.c <<'C'
__thread char state[SIZE] __attribute__((tls_model("initial-exec")));
char *state_of_thread(void) { return state; }
C
    cat >host.c <<'C'
#include <dlfcn.h>
int main(void) { return !dlopen("./plugin.so", RTLD_NOW) || dlsym(0, "GOMP_parallel"); }
C
    cc -o host host.c
    local size
    for ((size = 4096; size > 0; size -= 128)); do
        cc -shared -fPIC -DSIZE=$size -o plugin.so plugin.c
        if ./host; then break; fi
    done
    assert_equal "$(REGIONSTAT_OPENMP=yes regions main ./host)" main=1
    assert_equal "$(grep -h ^ended regionstat.out/*/*.ini)" 'ended = exit 0'
}

@test "threads load and unload a library while others call functions and fork" {
    cc -O2 -pthread -o crowd "$SOURCES/crowd.c" -Wl,-rpath,"$BATS_FILE_TMPDIR"
    local round
    for ((round = 0; round <= ${STRESS_ROUNDS:-0} / 100; round++)); do
        assert_equal "$(regions nested,library_indirect ./crowd)" 'library_indirect=400; nested=41000'
    done
    assert_equal "$(REGIONSTAT_FUNCTIONS='*@*' shimmed ./crowd 2>/dev/null)" "$(./crowd)"
}

@test "a program that the dynamic linker is given, one built with ASan, and one on jemalloc" {
    local linker
    linker=$(ldd "$BATS_FILE_TMPDIR/control" | awk '/ld-linux/ { print $1 }')
    assert_equal "$(regions descend "$linker" "$BATS_FILE_TMPDIR/control" recursion)" descend=50000
    g++ -O1 -fsanitize=address -o sanitized "$SOURCES/objects.cc"
    assert_equal "$("$REGIONSTAT" run -q -f '*,malloc' ./sanitized)" "$(objects)"
    [[ $(ldconfig -p) == *libjemalloc.so.2* ]] || skip "jemalloc is not installed"
    assert_contains "$(SHIM="$SHIM libjemalloc.so.2" regions 'malloc,*@jemalloc' control libc_calls)" ' malloc=100'
}

@test "exceptions pass under LLVM's unwinder, libunwind.so.8 and a static libgcc" {
    local library
    g++ -O2 -static-libgcc -static-libstdc++ -s -rdynamic -o static "$SOURCES/objects.cc"
    assert_contains "$(regions 'Solver::*' ./static)" step=101
    for library in libunwind.so.1 libunwind.so.8; do
        [[ $(ldconfig -p) == *$library* ]] || skip "$library is not installed"
        assert_equal "$(REGIONSTAT_FUNCTIONS='*' LD_PRELOAD="$SHIM $library" objects)" "$(objects)"
    done
}

@test "list --functions shows a program's own and imported functions, and why some cannot be" {
    run -0 "$REGIONSTAT" list --functions "$BATS_FILE_TMPDIR/loads"
    [[ $output =~ load\ +loads\ +yes ]]
    [[ $output =~ dlopen\ +libc\.so\.6\ +no:\ it\ acts\ on\ behalf ]]
    refute_contains "$output" getaddrinfo
    run -0 "$REGIONSTAT" list --functions linked 'library_*'
    assert_equal "$(awk '{ print $1 }' <<<"$output" | xargs)" \
        'library_indirect library_local library_plain library_start library_versioned'
    run -1 "$REGIONSTAT" list --functions linked library_plian
    assert_contains "$output" "did you mean 'library_plain'?"
}

@test "list --functions refuses what is no program, and survives damaged ones" {
    run -2 "$REGIONSTAT" list --functions "$SOURCES/user.c"
    assert_contains "$output" 'it is not a program or a shared library'
    run -2 "$REGIONSTAT" list --functions absent
    python3 - "$BATS_FILE_TMPDIR/objects" <<'PYTHON'
import random, sys
whole = open(sys.argv[1], "rb").read()
random.seed(5)
for number in range(40):
    damaged = bytearray(whole[: random.randrange(len(whole))] if number < 5 else whole)
    for _ in range(100):
        damaged[random.randrange(len(damaged))] = random.randrange(256)
    open(f"damaged{number}", "wb").write(damaged)
PYTHON
    local file
    for file in damaged*; do
        timeout 20 "$REGIONSTAT" list --functions "$file" '*' &>/dev/null || assert_between $? 1 2
    done
}
