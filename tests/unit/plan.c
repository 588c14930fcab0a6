/* From config text and variables to a plan. */
#include <dlfcn.h>
#include <errno.h>

#include "../fuzz/properties.h"
#include "cli/read/extra_columns.h"
#include "random_text.h"

static struct arena arena;

static const struct plan *load_with(const char *text, const char *variable)
{
    char *entry = variable ? arena_strdup(&arena, variable) : NULL;
    struct plan_request request = {
        .environment = &entry, .may_load_libraries = true, .cpu_model = "nhm"};
    const struct plan *plan = plan_of_text(&arena, text, strlen(text), request);
    check_any_plan(plan);
    return plan;
}

static const struct plan *load(const char *text)
{
    const struct plan *plan = load_with(text, NULL);
    if (plan->mistake_count > 0)
        CHECK_TEXT(plan->mistakes[0], "");
    return plan;
}

/* The first mistake, from its line number on. */
static const char *mistake_in(const char *text)
{
    const struct plan *plan = load_with(text, NULL);
    return plan->mistake_count ? strchr(plan->mistakes[0], ':') + 1 : "";
}

static const char *columns_of(const struct plan *plan)
{
    const char *text = "";
    for (size_t i = 0; i < plan->event_count; i++)
        text = arena_printf(&arena, "%s%s%s", text, i ? " " : "", plan->events[i].name);
    return text;
}

static void test_defaults(void)
{
    const struct plan *plan = plan_load(&arena, &(struct plan_request){0});
    CHECK_TEXT(columns_of(plan), "task-clock page-faults context-switches cycles instructions");
    CHECK(!plan->events[1].optional && plan->events[3].optional && plan->events[3].hardware);
    CHECK(plan->compensate && plan->checkpoint && !plan->strict && !plan->needs_libraries);
    CHECK_TEXT(plan->output_dir, "regionstat.out");
    plan = load("[metrics]\nper_call = cycles / calls");
    CHECK(!plan->events[3].optional && plan->events[4].optional);
}

static void test_precedence(void)
{
    const char *text = "[counters]\nevents = nonsense\n[labels]\na = 1\nb = 2";
    CHECK_TEXT(columns_of(load_with(text, "REGIONSTAT_EVENTS=CS faults")),
               "context-switches page-faults");
    CHECK_EQUAL(load_with(text, "REGIONSTAT_EVENTS=cs")->mistake_count, 0);
    const struct plan *plan = load_with(text, "REGIONSTAT_LABELS=B = 3,\"c=4,5\"");
    CHECK_EQUAL(plan->label_count, 3);
    CHECK_TEXT(load("[labels]\nSize = X")->labels[0].key, "size");
    CHECK_TEXT(plan->labels[1].value, "3");
    CHECK_TEXT(plan->labels[2].value, "4,5");
}

static void test_shared_parts(void)
{
    const struct plan *plan =
        load("[counters]\nevents = PAPI_L2_DCM, r224, twice\n[events]\n"
             "twice = 3 * l2_rqsts.ld_miss - cpu/event=0x24, umask=2/ - cycles");
    CHECK_EQUAL(plan->raw_event_count, 3);
    CHECK_EQUAL(plan->raw_events[0].encodings[0].config, 0x224);
    CHECK_EQUAL(plan->events[1].terms[0].raw_event, 0);
    CHECK_EQUAL(plan->events[2].term_count, 2);
    CHECK_EQUAL(plan->events[2].terms[0].factor, 2);
    CHECK_EQUAL(plan->events[2].terms[1].factor, -1);
    plan = load("[counters]\nevents = both\n[events]\nboth = cycles + RS_UOPS_DISPATCHED");
    CHECK(strstr(plan->events[0].unavailable, "its part RS_UOPS_DISPATCHED is missing"));
    CHECK_EQUAL(plan->raw_event_count, 0);
}

static void test_metrics(void)
{
    const struct plan *plan = load("[counters]\nevents = cs\n[metrics]\nb = 2 * A\n  + Time_ns\n"
                                   "a = (faults-cs)/calls/CS\nl9_hit_ratio = r1/r10");
    CHECK_TEXT(plan->metrics[0].text,
               "2 * ((page-faults -context-switches)/calls/context-switches) + time_ns");
    CHECK(formula_evaluate(plan->metrics[0].formula, (const double[]){2, 100, 4, 44}) == 110);
    CHECK(!plan->metrics[0].is_ratio && plan->metrics[2].is_ratio);
    CHECK_TEXT(columns_of(plan), "context-switches page-faults r1 r10");
    CHECK_TEXT(columns_of(load("[counters]\nevents = @topdown")), "topdown");
}

static void test_mistakes(void)
{
    static const char *const cases[][2] = {
        {"[countres]\nevents = x", "1: unknown section 'countres'; did you mean 'counters'?"},
        {"[counters]\nevent = x", "2: unknown key 'event' in [counters]; did you mean 'events'?"},
        {"[counters]\ndir = x", "2: 'dir' belongs under [output]"},
        {"[counters]\nstrict = yse", "2: strict takes yes or no, not 'yse'; did you mean 'yes'?"},
        {"[counters]\nevents = cs,\n\n cylces",
         "4: unknown event 'cylces'; did you mean 'cycles'?"},
        {"[metrics]\ncalls = 1", "2: 'calls' would collide with another column; rename it"},
        {"[events]\nx.Self = cs", "2: 'x.Self' would collide with another column; rename it"},
        {"[events]\nCycles = r3c", "2: 'Cycles' would collide with another column; rename it"},
        {"[events]\nr1 = cs\n[metrics]\nm = r0x1\nm2 = r1",
         "5: 'r1' would collide with another column"},
        {"[counters]\nevents = cycles, cpu/event=1,name=cycles/",
         "2: 'cycles' would collide with another column"},
        {"[counters]\nevent_table = here.txt",
         "2: give the event table 'here.txt' by its full path, as programs change directory"},
        {"[events]\na = b\nb = a + cs", "2: 'a' is defined by itself"},
        {"[metrics]\nm = 1 + m", "2: 'm' is defined by itself"},
        {"[events]\na = cs / cycles",
         "2: 'a' is no sum or difference of events; move it to [metrics]"},
        {"[events]\na = 0.5 * cs",
         "2: 'a' needs whole factors up to 1000000, or a place in [metrics]"},
        {"[events]\na = cs - cs", "2: the parts of 'a' cancel out"},
        {"[events]\na =", "2: 'a' has no formula"},
        {"[events]\na = ipc", "2: 'ipc' is a metric, where only an event will do"},
        {"[metrics]\nm = cs / cals", "2: unknown event 'cals'; did you mean 'calls'?"},
        {"[metrics]\nm = page-fault / 2",
         "2: unknown event 'page-fault'; did you mean 'page-faults'?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_TEXT(mistake_in(cases[i][0]), cases[i][1]);
    /* The reader would take a column with such a name for its own. */
    for (size_t i = 0; i < EXTRA_COLUMN_COUNT; i++)
        CHECK(strstr(mistake_in(arena_printf(&arena, "[metrics]\n%s = 1", extra_columns[i])),
                     "would collide"));
    CHECK(strstr(mistake_in("[output]\ndir = a\ndir = b"), "3: 'dir' is already set, at "));
    CHECK(strstr(mistake_in("[output]\nrun = ../x"), "2: '../x' cannot name a run"));
    CHECK(strstr(mistake_in("[labels]\na b = 1"), "2: 'a b' is not a name"));
}

/* Adds lines that list NAME1, NAME2, ..., or that define each as twice the one before. */
static const char *numbered(const char *head, const char *name, int count, bool doubling)
{
    for (int i = 0; i < count; i++)
        head = doubling ? arena_printf(&arena, "%s\n%s%d = %s%d + %s%d", head, name, i + 1, name, i,
                                       name, i)
                        : arena_printf(&arena, "%s\n %s%d", head, name, i + 1);
    return head;
}

static void test_limits(void)
{
    CHECK_EQUAL(load(numbered("[counters]\nevents =", "r", PLAN_MAX_EVENTS, false))->event_count,
                256);
    CHECK_TEXT(mistake_in(numbered("[counters]\nevents =", "r", PLAN_MAX_EVENTS + 1, false)),
               "259: there are over 256 events, or parts of events");
    const char *dashes = "[metrics]\nm = cs";
    for (int i = 0; i < 300; i++)
        dashes = arena_printf(&arena, "%s-page-faults", dashes);
    CHECK(formula_evaluate(load(dashes)->metrics[0].formula,
                           (const double[]){0, 0, 0, 1, 7, 0, 0}) == -293);
    /* Each definition doubles the one before. */
    CHECK(
        strstr(mistake_in(numbered("[events]\nx0 = cs", "x", 60, true)), "a factor over 1000000"));
    CHECK(strstr(mistake_in(numbered("[metrics]\nx0 = cs", "x", 60, true)), "bytes long"));
    const struct plan *plan =
        load_with(numbered("[counters]\nevents =", "no-such-", 500, false), NULL);
    CHECK(strstr(plan->mistakes[PLAN_MAX_MISTAKES], "too many mistakes"));
}

static void test_programs(void)
{
    const struct plan *plan = load("[regions]\nprograms = my app, solver*, /opt/*");
    CHECK(plan_selects_program(plan, "./my app") && plan_selects_program(plan, "/bin/solver2"));
    CHECK(plan_selects_program(plan, "/opt/x/y") && !plan_selects_program(plan, "/solver/sh"));
}

static void test_library_manners(void)
{
    const char *text = "[counters]\nevents = cycles, l2_rqsts.miss";
    const struct plan *plan = plan_of_text(&arena, text, strlen(text), (struct plan_request){0});
    CHECK(plan->needs_libraries && plan->events[1].unavailable && plan->mistake_count == 0);
    CHECK_TEXT(plan->events[1].name, "L2_RQSTS:MISS");

    setenv("LIBPFM_DISABLED_PMUS", "nhm,core", 1);
    char words[] = "one two";
    CHECK_TEXT(strtok(words, " "), "one");
    char **environment = environ;
    errno = EDOM;
    plan = plan_load(&arena, &(struct plan_request){
                                 .environment = (char *[]){"REGIONSTAT_EVENTS=L2_RQSTS:MISS", NULL},
                                 .may_load_libraries = true});
    CHECK(errno == EDOM && environ == environment && !dlerror() && !plan->needs_libraries);
    CHECK_TEXT(strtok(NULL, " "), "two");
    CHECK(!dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NOLOAD));
}

static void test_random(void)
{
    static const char *const pieces[] = {"\n[counters]\nevents = ",
                                         "\n[events]\na = ",
                                         "\n[metrics]\nm = ",
                                         "\n[labels]",
                                         "\nb = ",
                                         "\n ",
                                         "a",
                                         "b",
                                         "m",
                                         "cs",
                                         "r1",
                                         "cycles:k",
                                         "@cache",
                                         "ipc",
                                         "calls",
                                         "cpu/event=1/",
                                         ",",
                                         " + ",
                                         "-",
                                         "/",
                                         "2 * ",
                                         "(",
                                         ")",
                                         "\"",
                                         " ;"};
    for (int round = 0; round < 2000; round++) {
        const char *text = arena_printf(&arena, "%s%s", pieces[random_below(3)],
                                        random_text(&arena, pieces, COUNT_OF(pieces), 12));
        check_any_plan(plan_of_text(&arena, text, strlen(text), (struct plan_request){0}));
        arena_release(&arena);
    }
}

int main(void)
{
    test_defaults();
    test_precedence();
    test_shared_parts();
    test_metrics();
    test_mistakes();
    test_limits();
    test_programs();
    test_library_manners();
    test_random();
    return 0;
}
