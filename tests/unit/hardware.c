/* Scheduling, reading and scaling of hardware events, against a simulated kernel. */
#include <sys/wait.h>

#include "base/clock.h"
#include "counters/counters.h"
#include "counters/probe.h"
#include "results/count.h"
#include "simulated_kernel.h"

static struct arena arena;
static struct plan plan;
static const struct schedule *schedule;
static struct counters counters;

static struct raw_event *add_event(uint64_t config)
{
    struct plan_term *term = arena_alloc(&arena, sizeof(*term));
    *term = (struct plan_term){.raw_event = plan.raw_event_count, .factor = 1};
    *ARENA_PUSH(&arena, plan.events, plan.event_count) =
        (struct plan_event){.name = "event", .terms = term, .term_count = 1, .hardware = true};
    struct raw_event *raw_event = ARENA_PUSH(&arena, plan.raw_events, plan.raw_event_count);
    *raw_event = (struct raw_event){
        .source = SOURCE_HARDWARE,
        .encodings = {{.type = P_CORE, .config = config, .needs_slots = config >= FIRST_METRIC}},
        .encoding_count = 1,
        .needs_slots = config >= FIRST_METRIC};
    return raw_event;
}

static void charge(uint64_t row[])
{
    hardware_charge(&counters.hardware, counters_into(&counters, row), clock_ticks());
}

static struct amounts begin_row(void)
{
    charge(counters.discarded);
    return (struct amounts){.slots = arena_alloc(&arena, schedule->slot_count * sizeof(uint64_t))};
}

static void start_counting(void)
{
    schedule = schedule_build(&arena, &plan, ALL_PASSES);
    CHECK(counters_init(&counters, &arena, schedule,
                        arena_alloc(&arena, counter_state_size(&schedule->layout))));
    counters_open(&counters, NULL);
    hardware_map(&counters.hardware);
}

static struct count count_of(size_t event, const struct amounts *row)
{
    return count_event(&schedule->layout, event, row);
}

static void rdpmc_is_exact_across_wraps_and_switches(void)
{
    pmu.slow_reads = true;
    add_event(3);
    add_event(5);
    start_counting();
    CHECK(counters.hardware.mapped);
    struct amounts row = begin_row();
    uint64_t reads = pmu.reads;
    for (int i = 0; i < 100; i++) {
        simulate_work(10000); /* the counters pass 2^48 on the way */
        charge(row.slots);
    }
    CHECK_EQUAL(pmu.reads, reads);
    CHECK_EQUAL(count_of(0, &row).value, 3000000);

    simulate_work(7);
    pmu.switch_in_rdpmc = true;
    charge(row.slots);
    CHECK_EQUAL(count_of(0, &row).value, 3000021);
    CHECK_EQUAL(count_of(1, &row).value, 5000035);
    CHECK(count_of(1, &row).coverage == 1);
}

static void a_costly_trap_is_avoided(void)
{
    pmu.counters = 24;
    for (uint64_t config = 1; config <= pmu.counters; config++)
        add_event(config);
    start_counting();
    uint64_t rdpmcs = pmu.rdpmcs;
    struct amounts row = begin_row();
    simulate_work(1000);
    charge(row.slots);
    CHECK_EQUAL(pmu.rdpmcs, rdpmcs);
    CHECK_EQUAL(count_of(23, &row).value, 24000);
}

static void hybrid_cores_are_summed(void)
{
    plan.hybrid_cpu = true;
    struct raw_event *event = add_event(2);
    event->encodings[event->encoding_count++] =
        (struct event_encoding){.type = E_CORE, .config = 1, .core_type = 1};
    start_counting();
    CHECK(!counters.hardware.mapped);
    struct amounts row = begin_row();
    simulate_work(3000);
    pmu.core = E_CORE;
    reschedule();
    simulate_work(1000);
    charge(row.slots);
    CHECK_EQUAL(count_of(0, &row).value, 7000);
    CHECK(count_of(0, &row).coverage == 1);

    /* Someone else takes the E-core's counters for as long again. */
    pmu.held = pmu.counters;
    reschedule();
    simulate_work(4000);
    charge(row.slots);
    CHECK_EQUAL(count_of(0, &row).value, 14000);
    CHECK(count_of(0, &row).coverage == 0.5);
}

static void top_down_metrics_follow_slots(void)
{
    for (uint64_t config = 1; config <= 6; config++)
        add_event(config);
    for (uint64_t metric = 1; metric <= 4; metric++)
        add_event(FIRST_METRIC + metric);
    start_counting();
    const struct schedule_group *group = schedule->places[6].parts[0].group;
    CHECK_EQUAL(schedule->multiplex_set_count, 2);
    CHECK_EQUAL(group->members[0].encoding.config, SLOTS);
    CHECK(group == schedule->places[9].parts[0].group && group->needs_read);
    struct amounts row = begin_row();
    simulate_work(1000);
    charge(row.slots);
    CHECK_EQUAL(count_of(9, &row).value, 4000);
}

static void groups_leave_room_for_a_watchdog_and_are_scaled(void)
{
    pmu.held = 1;
    plan.hybrid_cpu = true; /* so that all times are the simulated ones, from read() */
    for (uint64_t config = 1; config <= 6; config++)
        add_event(config);
    start_counting();
    CHECK_EQUAL(schedule->multiplex_set_count, 2);
    struct amounts row = begin_row();
    simulate_work(1000);
    charge(row.slots);
    CHECK_EQUAL(count_of(0, &row).value, 1000);
    CHECK(!count_of(5, &row).present && count_of(5, &row).coverage == 0);

    pmu.rotation = pmu.count - 3;
    reschedule();
    simulate_work(3000);
    charge(row.slots);
    CHECK(count_of(0, &row).coverage == 0.25 && count_of(5, &row).coverage == 0.75);
    CHECK_EQUAL(count_of(0, &row).value, 4000);
    CHECK_EQUAL(count_of(5, &row).value, 24000);
}

static void an_event_with_no_counter_left_says_so(void)
{
    pmu.held = pmu.counters;
    add_event(1);
    schedule = schedule_build(&arena, &plan, ALL_PASSES);
    CHECK(schedule_event_refusal(schedule, &plan.events[0]) && schedule->group_count == 0);
}

/* A process decides only once how to read counters. */
static void in_own_process(void (*test)(void))
{
    pid_t child = fork();
    if (child == 0) {
        test();
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    clock_start(clock_kernel_trusts_cpu_ticks());
    if (probe_perf_refusal(&arena) || !simulate_rdpmc()) {
        puts("skipped: needs perf_event_open, and an x86 on which rdpmc faults");
        return 0;
    }
    in_own_process(rdpmc_is_exact_across_wraps_and_switches);
    in_own_process(a_costly_trap_is_avoided);
    in_own_process(hybrid_cores_are_summed);
    in_own_process(top_down_metrics_follow_slots);
    in_own_process(groups_leave_room_for_a_watchdog_and_are_scaled);
    in_own_process(an_event_with_no_counter_left_says_so);
    return 0;
}
