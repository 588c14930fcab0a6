#include "counters/packing.h"

#include <linux/perf_event.h>

#include "counters/probe.h"

/* One seat stays free for a leader that nobody asked for. */
enum { MAX_TURN_SIZE = MAX_GROUP_SIZE - 1, REFUSALS_WHEN_FULL = 3 };

struct packer {
    struct arena *arena;
    const struct plan *plan;
    struct schedule_place *places;
    const struct packing_estimate *estimate;
    size_t *turn_of; /* for each basic event, its turn plus 1 */
    struct turn empty;
    struct packing packing;
    struct schedule_member *scratch;
};

/* Events to be placed together, and a turn, plus 1, that holds others of their formula. */
struct bundle {
    size_t basics[MAX_TURN_SIZE];
    size_t size;
    size_t home;
};

static const struct event_encoding *encoding_for(const struct basic_event *event, size_t core_type)
{
    for (size_t i = 0; i < event->encoding_count; i++) {
        if (event->encodings[i].core_type == core_type)
            return &event->encodings[i];
    }
    return NULL;
}

struct schedule_group packing_group(const struct plan *plan, const struct turn *turn,
                                    size_t core_type,
                                    struct schedule_member members[MAX_GROUP_SIZE])
{
    /* On a hybrid CPU, a thread that has just moved could name a counter that is not there. */
    struct schedule_group group = {
        .members = members, .hardware = true, .needs_read = plan->hybrid_cpu};
    const struct event_encoding *metric = NULL;
    bool has_slots = false;
    for (size_t i = 0; i < turn->size; i++) {
        const struct basic_event *event = &plan->basics[turn->basics[i]];
        const struct event_encoding *encoding = encoding_for(event, core_type);
        if (!encoding)
            continue;
        size_t seat = group.size++;
        if (event->is_slots) {
            members[seat] = members[0];
            seat = 0;
            has_slots = true;
        }
        members[seat] = (struct schedule_member){.encoding = *encoding, .basic = turn->basics[i]};
        metric = encoding->needs_slots ? encoding : metric;
    }
    if (metric && !has_slots) {
        members[group.size++] = members[0];
        members[0] = (struct schedule_member){probe_slots_for(metric), .basic = NO_BASIC};
    }
    group.needs_read |= metric || has_slots;
    return group;
}

static bool turn_runs(const struct packer *packer, const struct turn *turn)
{
    for (size_t core_type = 0; core_type < MAX_CORE_TYPES; core_type++) {
        struct schedule_group group = packing_group(packer->plan, turn, core_type, packer->scratch);
        const struct packing_estimate *estimate = packer->estimate;
        if (group.size > 0 &&
            !(estimate ? estimate->fits(estimate->context, &group) : probe_group_runs(&group)))
            return false;
    }
    return true;
}

/* `number` may be that of a new turn. */
static bool try_turn(struct packer *packer, size_t number, const struct bundle *bundle)
{
    struct packing *packing = &packer->packing;
    bool is_new = number >= packing->turn_count;
    struct turn trial = is_new ? packer->empty : packing->turns[number];
    if (trial.size + bundle->size > MAX_TURN_SIZE || trial.refusals >= REFUSALS_WHEN_FULL)
        return false;
    for (size_t i = 0; i < bundle->size; i++)
        trial.basics[trial.size++] = bundle->basics[i];
    if (!turn_runs(packer, &trial)) {
        if (!is_new && bundle->size == 1)
            packing->turns[number].refusals++;
        return false;
    }
    trial.refusals = 0;
    if (is_new)
        (void)ARENA_PUSH(packer->arena, packing->turns, packing->turn_count);
    packing->turns[number] = trial;
    for (size_t i = 0; i < bundle->size; i++)
        packer->turn_of[bundle->basics[i]] = number + 1;
    return true;
}

static bool place(struct packer *packer, const struct bundle *bundle)
{
    if (bundle->size == 0 || (bundle->home && try_turn(packer, bundle->home - 1, bundle)))
        return true;
    for (size_t number = 0; number <= packer->packing.turn_count; number++) {
        if (number + 1 != bundle->home && try_turn(packer, number, bundle))
            return true;
    }
    return false;
}

static void bundle_add(struct bundle *bundle, const struct packer *packer, size_t basic)
{
    if (packer->plan->basics[basic].source != SOURCE_HARDWARE || packer->places[basic].refusal ||
        (packer->empty.size && basic == packer->empty.basics[0]))
        return;
    if (packer->turn_of[basic]) {
        bundle->home = packer->turn_of[basic];
        return;
    }
    for (size_t i = 0; i < bundle->size; i++) {
        if (bundle->basics[i] == basic)
            return;
    }
    if (bundle->size < MAX_TURN_SIZE)
        bundle->basics[bundle->size++] = basic;
}

static void bundle_add_event(struct bundle *bundle, const struct packer *packer, size_t event)
{
    const struct plan_event *column = &packer->plan->events[event];
    for (size_t i = 0; i < column->term_count; i++)
        bundle_add(bundle, packer, column->terms[i].basic);
}

static void place_alone(struct packer *packer, size_t basic)
{
    struct bundle bundle = {0};
    bundle_add(&bundle, packer, basic);
    if (place(packer, &bundle))
        return;
    /* It cannot share the PMU even with the common event, and so does without. */
    struct turn with_common = packer->empty;
    packer->empty.size = 0;
    if (!try_turn(packer, packer->packing.turn_count, &bundle))
        packer->places[basic].refusal = "no counter was free for it";
    packer->empty = with_common;
}

static void place_formulas(struct packer *packer)
{
    const struct plan *plan = packer->plan;
    /* The kernel hands out all the top-down metrics from one register. */
    struct bundle top_down = {0};
    for (size_t i = 0; i < plan->basic_count; i++) {
        if (plan->basics[i].is_slots || plan->basics[i].needs_slots)
            bundle_add(&top_down, packer, i);
    }
    place(packer, &top_down);

    for (size_t i = 0; i < plan->metric_count; i++) {
        struct bundle bundle = {0};
        for (size_t j = 0; j < plan->metrics[i].event_count; j++)
            bundle_add_event(&bundle, packer, plan->metrics[i].events[j]);
        place(packer, &bundle);
    }
    for (size_t i = 0; i < plan->event_count; i++) {
        struct bundle bundle = {0};
        bundle_add_event(&bundle, packer, i);
        if (plan->events[i].term_count > 1)
            place(packer, &bundle);
    }
}

struct packing packing_find(struct arena *arena, const struct plan *plan,
                            struct schedule_place places[], size_t common,
                            const struct packing_estimate *estimate)
{
    struct packer packer = {
        .arena = arena,
        .plan = plan,
        .places = places,
        .estimate = estimate,
        .turn_of = arena_alloc(arena, plan->basic_count * sizeof(size_t)),
        .empty = {.basics = {common}, .size = common != NO_BASIC},
        .scratch = arena_alloc(arena, MAX_GROUP_SIZE * sizeof(struct schedule_member)),
    };
    struct bundle everything = {0};
    for (size_t i = 0; i < plan->basic_count; i++)
        bundle_add(&everything, &packer, i);
    /* Most configs fit at once, and need only this trial. */
    if (everything.size > 0 || common != NO_BASIC)
        try_turn(&packer, 0, &everything);
    for (size_t i = 0; i < plan->basic_count && !estimate; i++) {
        if (plan->basics[i].source == SOURCE_HARDWARE && !packer.turn_of[i] && !places[i].refusal)
            places[i].refusal = probe_refusal(arena, &plan->basics[i]);
    }

    place_formulas(&packer);
    /* Generic events first: some have a counter of their own, even in a turn that seems full. */
    for (size_t i = 0; i < plan->basic_count; i++) {
        if (plan->basics[i].encodings[0].type == PERF_TYPE_HARDWARE)
            place_alone(&packer, i);
    }
    for (size_t i = 0; i < plan->basic_count; i++)
        place_alone(&packer, i);
    return packer.packing;
}
