/* Symbols' names, and the patterns that pick them. */
#include "check.h"
#include "events/name_list.h"
#include "functions/inspect/naming.h"

static struct arena arena;
static struct naming naming;

static const char *match(const char *text, const char *symbol)
{
    struct pattern pattern = pattern_parse(&arena, text);
    naming_fill(&naming, symbol);
    const char *name = pattern_match(&pattern, &naming);
    /* The quick test must let through whatever matches. */
    CHECK_TEXT(!name || pattern_may_match(&pattern, symbol) ? text : "", text);
    return name ? name : "";
}

static const struct {
    const char *symbol;
    const char *name;
    const char *pattern;
} known[] = {
    {"deflate", "deflate", "def*"},
    {"memcpy@@GLIBC_2.14", "memcpy", "mem[cm]*"},
    {"work.constprop.0.isra.0", "work", "work"},
    {"work.llvm.123456", "work", "work"},
    {"work.ifunc", "work", "work"},
    {"work.avx2", "work", "work*"},
    {"work.arch_haswell.1", "work", "work"},
    {"_Z4worki._Msve2Mbf16", "work", "work"},
    {"_Z6streami.resume", "stream", "stream"},
    {"_ZN3Job3runEPZNS_3runEvE19_ZN3Job3runEv.Frame.actor", "Job::run", "Job::run"},
    {"_ZNSt8functionIFviEE4swapERS1_", "std::function<void (int)>::swap", "std::function::swap"},
    {"dgemm_", "dgemm_", "DGEMM"},
    {"__heat_MOD_diffuse", "heat::diffuse", "Heat::*"},
    {"_QMheatPdiffuse", "heat::diffuse", "DIFFUSE"},
    {"heat_mp_diffuse_", "heat::diffuse", "heat::diffuse"},
    {"_ZN6Solver4stepEi.part.0", "Solver::step", "Solver::step"},
    {"_ZN1n6SolverIdE4stepEv", "n::Solver<double>::step", "Solver::step"},
    {"_ZN6SolverC2Ev", "Solver::Solver", "Solver::Solver"},
    {"_ZN6SolverD1Ev", "Solver::~Solver", "Solver::~Solver"},
    {"_ZN6SolvermlEi", "Solver::operator*", "Solver::operator*"},
    {"_ZN6SolverclEv", "Solver::operator()", "Solver::operator()"},
    {"_Z4nameB5cxx11v", "name", "name"},
    {"_ZN3app6solver4step17hc9760146a4dc0558E", "app::solver::step", "solver::step"},
    {"_ZrsIiiEvT_T0_", "operator>><int, int>", "operator>>"},
    {"_Znwm", "operator new", "operator new"},
    {"_ZNSo5flushEv", "std::ostream::flush", "std::ostream::*"},
    {"_ZNSaIcEC1Ev", "std::allocator<char>::allocator", "std::allocator::allocator"},
};

static void check_known_names(void)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        CHECK_TEXT(match(known[i].pattern, known[i].symbol), known[i].name);
        CHECK_TEXT(match(known[i].name, known[i].symbol), known[i].name);
        CHECK_TEXT(match("other", known[i].symbol), "");
    }
    CHECK_TEXT(match("work.avx2", "work.avx2"), "work.avx2");
    CHECK_TEXT(match("work.avx2", "work.default"), "");
    CHECK_TEXT(match("DEFLATE", "deflate"), "");
    CHECK_TEXT(match("step", "_ZN6Solver4stepEi"), "");
    CHECK_TEXT(match("Solver::operator*", "_ZN6SolverclEv"), "");
    CHECK_TEXT(match("Solver::step( char const * )", "_ZN6Solver4stepEPKc"),
               "Solver::step(char const*)");
}

/* As c++filt and nm -C print them. */
static void check_pasted_signatures(void)
{
    CHECK_TEXT(match("Mesh::label[abi:cxx11]() const", "_ZNK4Mesh5labelB5cxx11Ev"),
               "Mesh::label() const");
    CHECK_TEXT(match("Mesh::label[abi:cxx11]", "_ZNK4Mesh5labelB5cxx11Ev"), "Mesh::label");
    CHECK_TEXT(match("double scale<double>(double)", "_Z5scaleIdET_S0_"), "scale<double>(double)");
    CHECK_TEXT(match("int scale<double>(double)", "_Z5scaleIdET_S0_"), "");
    CHECK_TEXT(match("int* make<int>()", "_Z4makeIiEPT_v"), "make<int>()");
    CHECK_TEXT(match("show(std::basic_ostream<char, std::char_traits<char> >&)", "_Z4showRSo"),
               "show(std::ostream&)");
    CHECK_TEXT(match("work(int) [clone .isra.0]", "_Z4worki.isra.0"), "work(int)");
}

/* Any piece of a name, with wildcards for the rest, matches it. */
static void check_random_globs(void)
{
    for (int round = 0; round < 20000; round++) {
        size_t which = random_below(COUNT_OF(known));
        const char *name = known[which].name;
        uint32_t length = (uint32_t)strlen(name);
        uint32_t start = random_below(length);
        int piece = 1 + (int)random_below(length - start);
        char *glob = arena_printf(&arena, "*%.*s*", piece, name + start);
        if (random_below(2))
            glob[1 + random_below((uint32_t)piece)] = '?';
        glob += start == 0 && random_below(2);
        if (!strpbrk(name, "(*"))
            CHECK_TEXT(match(glob, known[which].symbol), name);
    }
}

static const char *random_text(void)
{
    static const char *const pieces[] = {"_Z", "N",        "3foo",  "E",     "I",    "<",  ">",
                                         "(",  ")",        "::",    ".",     "part", "@",  "*",
                                         "[",  "]",        "_",     "_MOD_", "_mp_", "__", ",",
                                         " ",  "operator", "[abi:", "_QM",   "P",    "0",  "\\"};
    const char *text = "";
    for (uint32_t left = random_below(8); left > 0; left--)
        text = arena_printf(&arena, "%s%s", text, pieces[random_below(COUNT_OF(pieces))]);
    return text;
}

/* The sanitizers judge these. */
static void check_nonsense(void)
{
    for (int round = 0; round < 20000; round++) {
        const char *rest = random_text();
        for (const char *text; (text = list_next_function(&arena, &rest));) {
            struct pattern pattern = pattern_parse(&arena, text);
            naming_fill(&naming, random_text());
            pattern_match(&pattern, &naming);
            CHECK(strlen(pattern_bare(&arena, &pattern)) <= strlen(pattern.glob));
        }
        CHECK(strspn(rest, ", ") == strlen(rest));
    }
    char *long_name = memset(arena_alloc(&arena, 3 * LONGEST_NAME), 'x', 3 * LONGEST_NAME - 1);
    CHECK_EQUAL(strlen(match("x*", long_name)), LONGEST_NAME - 1);
}

static void check_lists(void)
{
    const char *rest = " a<b, c>::f(int, long), A::operator<, A::operator->,\r\n B::operator() ";
    CHECK_TEXT(list_next_function(&arena, &rest), "a<b, c>::f(int, long)");
    CHECK_TEXT(list_next_function(&arena, &rest), "A::operator<");
    CHECK_TEXT(list_next_function(&arena, &rest), "A::operator->");
    CHECK_TEXT(list_next_function(&arena, &rest), "B::operator()");
    CHECK(!list_next_function(&arena, &rest));
}

int main(void)
{
    check_known_names();
    check_pasted_signatures();
    check_random_globs();
    check_nonsense();
    check_lists();
    return 0;
}
