#include "runtime/calibration.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/signal_shield.h"
#include "runtime/marker.h"
#include "runtime/own_store.h"

enum { PAIRS = 8, ROUNDS = 6, LONG_NAME_WORDS = 7, MOST_TRIES = 6 };

void (*calibration_probe)(void);

enum experiment { SHORT_NAME, LONG_NAME, SLOW_BEGIN, SLOW_END, CALL, RECURSION, EXPERIMENTS };

/* The least that was seen for one pair, in the inner region and in the one around it. */
struct sample {
    double inside;
    double outside;
};

struct bench {
    struct thread thread;
    struct thread_record record;
    const struct schedule *schedule;
    struct sample *samples; /* for each slot and then the time, one for each experiment */
    char pages[2 * SMALLEST_PAGE];
};

static void forget_counts(const struct bench *bench, struct region *region)
{
    region->ticks = 0;
    region->reading_ticks = 0;
    memset(region->slots, 0, bench->schedule->slot_count * sizeof(uint64_t));
}

static void keep_least(struct bench *bench, size_t slot, enum experiment experiment, double inner,
                       double outer)
{
    struct sample *sample = &bench->samples[slot * EXPERIMENTS + experiment];
    sample->inside = MIN(sample->inside, inner / PAIRS);
    sample->outside = MIN(sample->outside, (outer - inner / PAIRS) / PAIRS);
}

static void take_samples(struct bench *bench, enum experiment experiment,
                         const struct region *outer, const struct region *inner)
{
    const struct schedule *schedule = bench->schedule;
    keep_least(bench, schedule->slot_count, experiment, (double)inner->ticks,
               (double)(outer->ticks - inner->ticks - outer->reading_ticks));
    for (size_t i = 0; i < schedule->group_count; i++) {
        const struct schedule_group *group = &schedule->groups[i];
        const uint64_t *own = outer->slots + group->first_slot;
        bool ran_throughout = !group->hardware || (own[GROUP_RUNNING_NS] && !own[GROUP_MISSED_NS]);
        for (size_t j = 0; j < group->size && ran_throughout && !own[GROUP_LOST]; j++) {
            size_t slot = group->members[j].slot;
            keep_least(bench, slot, experiment, (double)inner->slots[slot],
                       (double)outer->slots[slot]);
        }
    }
}

static void call_probe(enum experiment experiment)
{
    static _Alignas(CACHE_LINE) const char name[] = CALIBRATION_PROBE_NAME;
    void (*probe)(void) = calibration_probe;
    if (experiment == RECURSION)
        region_begin(name);
#pragma GCC unroll 8
    for (int call = 0; call < PAIRS; call++)
        probe();
    if (experiment == RECURSION)
        region_end(name);
}

static void run_experiment(struct bench *bench, enum experiment experiment)
{
    static _Alignas(CACHE_LINE) const char short_name[] = "short";
    static _Alignas(CACHE_LINE) const char long_name[] =
        "a name that takes seven words more than the short one does";
    static _Alignas(CACHE_LINE) const char outer_name[] = "outer";
    /* Called as a program calls them. */
    void (*volatile begin)(const char *) = region_begin;
    void (*volatile end)(const char *) = region_end;
    const char *name = experiment == LONG_NAME ? long_name : short_name;
    /* A name at the very end of a page takes the slow path. */
    char *page_end = bench->pages + sizeof(bench->pages) - (uintptr_t)bench->pages % SMALLEST_PAGE;
    const char *slow_name = memcpy(page_end - sizeof(short_name), short_name, sizeof(short_name));
    const char *begin_name = experiment == SLOW_BEGIN ? slow_name : name;
    const char *end_name = experiment == SLOW_END ? slow_name : name;
    struct tree *tree = &bench->thread.tree;
    int pairs = experiment < CALL ? PAIRS : 0;

    for (int round = 0; round <= ROUNDS; round++) {
        uint64_t catch_ups = bench->thread.counters.hardware.catch_ups;
        begin(outer_name);
        for (int pair = 0; pair < pairs; pair++) {
            begin(begin_name);
            end(end_name);
        }
        if (!pairs)
            call_probe(experiment);
        end(outer_name);
        struct region *outer = bench->record.rows.root->inner_guess;
        struct region *inner = outer ? outer->inner_guess : NULL;
        if (!inner || tree->current != bench->record.rows.root)
            return;
        /* The first round makes the regions, and a switch sends a marker another way. */
        if (round > 0 && catch_ups == bench->thread.counters.hardware.catch_ups)
            take_samples(bench, experiment, outer, inner);
        forget_counts(bench, outer);
        forget_counts(bench, inner);
    }
}

/* The bench stands in for the thread, with the same counters and a tree of its own. */
static void run_experiments(struct bench *bench, struct thread *thread)
{
    struct hardware *hardware = &bench->thread.counters.hardware;
    bool multiplexes =
        bench->schedule->pass == ALL_PASSES && bench->schedule->multiplex_set_count > 1;
    SIGNAL_FENCE();
    thread_self = &bench->thread;
    for (size_t multiplex_set = 0;
         multiplex_set < (multiplexes ? bench->schedule->multiplex_set_count : 1);
         multiplex_set++) {
        if (multiplexes)
            hardware_run_only(hardware, multiplex_set);
        for (enum experiment experiment = 0; experiment < (calibration_probe ? EXPERIMENTS : CALL);
             experiment++)
            run_experiment(bench, experiment);
    }
    if (multiplexes)
        hardware_run_only(hardware, EVERY_MULTIPLEX_SET);
    thread_self = thread;
    SIGNAL_FENCE();
}

static bool has_every_sample(const struct sample samples[EXPERIMENTS])
{
    for (enum experiment experiment = 0; experiment < CALL; experiment++) {
        if (isinf(samples[experiment].inside))
            return false;
    }
    return true;
}

/* A thread that changes cores meanwhile may have run some experiment only on another kind. */
static bool lacks_samples_here(const struct bench *bench)
{
    const struct slot_layout *layout = &bench->schedule->layout;
    for (size_t i = 0; i < layout->group_count && layout->is_hybrid; i++) {
        const struct layout_group *group = &layout->groups[i];
        if (group->is_hardware && group->core_type == bench->thread.counters.hardware.core_type &&
            !has_every_sample(&bench->samples[(size_t)group->slots[0] * EXPERIMENTS]))
            return true;
    }
    return false;
}

static struct marker_cost cost_from(const struct sample samples[EXPERIMENTS])
{
    if (!has_every_sample(samples))
        return (struct marker_cost){0};
    const struct sample *usual = &samples[SHORT_NAME];
    const struct sample *call = isinf(samples[CALL].inside) ? usual : &samples[CALL];
    double recursion = isinf(samples[RECURSION].inside) ? 0 : samples[RECURSION].inside;
    return (struct marker_cost){
        .call_inside = call->inside,
        /* The region around the calls was a marker's, which keep_least() took for one of them. */
        .call_outside = call->outside + (call->inside - usual->inside) / PAIRS,
        .rowless_call = MAX(recursion - usual->inside / PAIRS, 0),
        .inside = usual->inside,
        .outside = usual->outside,
        .per_word = MAX(samples[LONG_NAME].outside - usual->outside, 0) / LONG_NAME_WORDS,
        .slow_begin = samples[SLOW_BEGIN].outside - usual->outside,
        .slow_end = samples[SLOW_END].outside - usual->outside,
        .slow_entry = samples[SLOW_BEGIN].inside - usual->inside,
    };
}

/* Until a thread marks on a kind of core, the costs on another are the best guess. */
static void share_between_core_types(const struct schedule *schedule, struct marker_cost costs[])
{
    for (size_t raw_event = 0; raw_event < schedule->plan->raw_event_count; raw_event++) {
        const struct schedule_place *place = &schedule->places[raw_event];
        for (size_t from = 0; from < place->part_count; from++) {
            for (size_t to = 0; to < place->part_count; to++) {
                if (costs[place->parts[to].slot].inside == 0)
                    costs[place->parts[to].slot] = costs[place->parts[from].slot];
            }
        }
    }
}

static const struct marker_cost *calibrate(struct thread *thread, struct arena *scratch)
{
    const struct schedule *schedule = thread->counters.software.schedule;
    size_t slot_count = schedule->slot_count;
    size_t sample_count = (slot_count + 1) * EXPERIMENTS;
    struct bench *bench =
        arena_try_alloc(scratch, sizeof(*bench) + sample_count * sizeof(struct sample));
    struct marker_cost *costs =
        arena_try_alloc(&process.lasting, (slot_count + 1) * sizeof(*costs));
    uint64_t *in_rows = arena_try_alloc(scratch, slot_count * sizeof(*in_rows));
    if (!bench || !costs || !in_rows)
        return NULL;
    bench->thread.marker_state = bench->thread.ready_state = thread->ready_state;
    bench->thread.has_marked = true;
    bench->thread.record = &bench->record;
    bench->thread.counters = thread->counters;
    bench->thread.counters.hardware.core_types_met = UINT8_MAX;
    bench->schedule = schedule;
    bench->samples = (struct sample *)(bench + 1);
    bench->thread.tree.setting = thread->tree.setting;
    bench->thread.tree.setting.rows = &bench->record.rows;
    bench->thread.tree.setting.arena = scratch;
    bench->thread.counters.software.credit = INT32_MIN;
    bench->thread.counters.software.samples = NULL;
    /* Markers look at a ring as they would, and find it empty. */
    bench->thread.samples =
        (struct sample_ring){.page = thread->samples.page ? tripwire_fixed(false).page : NULL};
    if (!schedule->polled)
        bench->thread.counters.software.wire = tripwire_fixed(false);
    for (size_t i = 0; i < sample_count; i++)
        bench->samples[i] = (struct sample){INFINITY, INFINITY};
    if (!tree_start(&bench->thread.tree, clock_ticks()))
        return NULL;

    /* What the bench's rows are charged is the shim's own work. */
    struct counters *counters = &thread->counters;
    for (size_t slot = 0; slot < slot_count; slot++)
        in_rows[slot] = counters->counted[slot] - counters->discarded[slot];
    int tries = 0;
    do
        run_experiments(bench, thread);
    while (++tries < MOST_TRIES && lacks_samples_here(bench));
    bench->thread.counters.hardware.core_types_met = counters->hardware.core_types_met;
    counters->hardware = bench->thread.counters.hardware;
    hardware_charge(&counters->hardware, counters_into(counters, counters->discarded),
                    clock_ticks());
    for (size_t slot = 0; slot < slot_count; slot++)
        STORE(counters->discarded[slot], counters->counted[slot] - in_rows[slot]);

    for (size_t slot = 0; slot <= slot_count; slot++)
        costs[slot] = cost_from(&bench->samples[slot * EXPERIMENTS]);
    return costs;
}

/* The kinds of core that have been calibrated, a bit each. */
static unsigned types_in(const struct marker_cost *const measured[MAX_CORE_TYPES])
{
    unsigned types = 0;
    for (size_t type = 0; type < MAX_CORE_TYPES; type++)
        types |= (unsigned)(__atomic_load_n(&measured[type], __ATOMIC_SEQ_CST) != NULL) << type;
    return types;
}

static const struct marker_cost *merge(const struct schedule *schedule,
                                       const struct marker_cost *const measured[], unsigned types)
{
    struct marker_cost *costs =
        arena_try_alloc(&process.lasting, (schedule->slot_count + 1) * sizeof(*costs));
    if (!costs)
        return NULL;
    for (size_t type = 0; type < MAX_CORE_TYPES; type++) {
        for (size_t slot = 0; types >> type & 1 && slot <= schedule->slot_count; slot++) {
            if (costs[slot].inside == 0)
                costs[slot] = measured[type][slot];
        }
    }
    share_between_core_types(schedule, costs);
    return costs;
}

void calibration_run_once(struct thread *thread)
{
    static bool has_begun[COUNT_OF(process.costs)][MAX_CORE_TYPES];
    static const struct marker_cost *measured[COUNT_OF(process.costs)][MAX_CORE_TYPES];
    struct hardware *hardware = &thread->counters.hardware;
    bool user_reads = thread->record->user_reads;
    size_t core_type = hardware->core_type;
    hardware->core_types_met |= 1U << core_type;
    if (__atomic_test_and_set(&has_begun[user_reads][core_type], __ATOMIC_RELAXED))
        return;
    /* A handler's markers would land on the bench. */
    struct signal_shield shield = signal_shield_raise();
    struct arena scratch = {0};
    const struct marker_cost *costs = calibrate(thread, &scratch);
    if (hardware->core_type != core_type) { /* the thread had moved, or did so meanwhile */
        hardware->core_types_met ^= 1U << core_type;
        __atomic_clear(&has_begun[user_reads][core_type], __ATOMIC_RELAXED);
        core_type = hardware->core_type;
        if (__atomic_test_and_set(&has_begun[user_reads][core_type], __ATOMIC_RELAXED))
            costs = NULL;
    }
    if (costs)
        __atomic_store_n(&measured[user_reads][core_type], costs, __ATOMIC_SEQ_CST);
    /* A thread on another kind of core may be here too. The last to publish has seen them all. */
    for (unsigned published = 0, types; (types = types_in(measured[user_reads])) != published;
         published = types) {
        STORE_RELEASE(process.costs[user_reads],
                      merge(thread->counters.software.schedule, measured[user_reads], types));
        own_store_add_costs(user_reads);
        THREAD_FENCE(__ATOMIC_SEQ_CST);
    }
    arena_release(&scratch);
    signal_shield_lower(&shield);
}
