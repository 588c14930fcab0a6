#include "cli/commands/check/self_test.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands/check/known_instructions.h"
#include "cli/commands/check/machine.h"
#include "counters/counters.h"
#include "results/count.h"

enum { PAGES = 1000, SLEEPS = 20, CPU_NS = 10000000, INSTRUCTIONS = 10000000 };
enum { SLEEP_US = 500, HALF_OF_SLEEPS_NS = SLEEPS * SLEEP_US * 1000 / 2 };

static void touch_pages(void)
{
    size_t page = (size_t)getpagesize();
    /* If writable at once, it would join a neighbour, and khugepaged could fill it from there. */
    char *memory = mmap(NULL, PAGES * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    bool writable = mprotect(memory, PAGES * page, PROT_READ | PROT_WRITE) == 0;
    for (size_t i = 0; i < PAGES && writable; i++)
        STORE(memory[i * page], 1);
    munmap(memory, PAGES * page);
}

static void sleep_often(void)
{
    for (int i = 0; i < SLEEPS; i++)
        usleep(SLEEP_US);
}

static void work_then_sleep(void)
{
    int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + CPU_NS;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
    sleep_often();
}

static void run_instructions(void)
{
    run_known_instructions(INSTRUCTIONS);
}

static const struct trial {
    const char *event;
    void (*work)(void);
    const char *description;
    int64_t least;
    int64_t most;
    bool is_most_from_elapsed; /* `most` is added to the time that the work took */
} trials[] = {
    {"page-faults", touch_pages, "1000 fresh pages", PAGES, PAGES + 10, false},
    {"context-switches", sleep_often, "20 sleeps", SLEEPS - 1, 2 * SLEEPS, false},
    /* Like perf's, it includes what a hypervisor steals, which the work's own clock leaves out. */
    {"task-clock", work_then_sleep, "10 ms of work and 10 ms of sleep", CPU_NS * 95 / 100,
     -HALF_OF_SLEEPS_NS, true},
    {"instructions", run_instructions, "a loop of 10000000", INSTRUCTIONS * 99 / 100,
     INSTRUCTIONS * 101 / 100, false},
};

static int64_t charge(struct counters *counters, uint64_t row[])
{
    hardware_charge(&counters->hardware, counters_into(counters, row), clock_ticks());
    return software_charge(&counters->software, counters_into(counters, row)).first;
}

/* Reads as a thread does that marks often. */
static struct amounts measure(struct arena *arena, struct counters *counters,
                              const struct trial *trial)
{
    const struct schedule *schedule = counters->software.schedule;
    struct amounts amounts = {.slots = arena_alloc(arena, schedule->slot_count * sizeof(uint64_t))};
    hardware_map(&counters->hardware);
    for (int i = 0; i < 2 * READS_PER_ARMING; i++) {
        charge(counters, counters->discarded);
        software_arm_if_wanted(&counters->software);
    }
    int64_t start = charge(counters, counters->discarded);
    trial->work();
    amounts.time_ns =
        (int64_t)((double)(charge(counters, amounts.slots) - start) * clock_ns_per_tick());
    return amounts;
}

static const char *method(const struct counters *counters)
{
    if (hardware_has_groups(&counters->hardware))
        return counters->hardware.mapped ? "read in user space" : "read with read()";
    return counters->software.schedule->software_group_count ? "read only when it has changed"
                                                             : "read with getrusage()";
}

static bool run_trial(struct arena *arena, const struct terminal *terminal,
                      const struct trial *trial)
{
    const struct schedule *schedule =
        schedule_build(arena, plan_for_events(arena, trial->event), ALL_PASSES);
    struct counters counters;
    if (schedule_event_refusal(schedule, &schedule->plan->events[0]) ||
        !counters_init(&counters, arena, schedule,
                       arena_alloc(arena, counter_state_size(&schedule->layout)))) {
        check_print_fact(arena, terminal, trial->event, "not tested: it does not count here");
        return true;
    }
    counters_open(&counters, NULL);
    struct amounts amounts = measure(arena, &counters, trial);
    struct count count = count_event(&schedule->layout, 0, &amounts);
    int64_t most = trial->most + (trial->is_most_from_elapsed ? amounts.time_ns : 0);
    bool right = count.present && count.value >= trial->least && count.value <= most;
    check_print_fact(arena, terminal, trial->event,
                     arena_printf(arena, "%s: %" PRId64 " for %s, %s", right ? "right" : "WRONG",
                                  count.value, trial->description, method(&counters)));
    counters_close(&counters);
    return right;
}

bool self_test_print(struct arena *arena, const struct terminal *terminal)
{
    bool right = true;
    terminal_paragraph(terminal, STYLE_BOLD, "\n", "self-test");
    for (size_t i = 0; i < COUNT_OF(trials); i++)
        right &= run_trial(arena, terminal, &trials[i]);
    return right;
}
