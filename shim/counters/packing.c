#include "counters/packing.h"

#include <linux/perf_event.h>

#include "counters/probe.h"

/* One seat stays free for a leader that nobody asked for. */
enum { MAX_MULTIPLEX_SET_SIZE = MAX_GROUP_SIZE - 1, REFUSALS_WHEN_FULL = 3 };

struct packer {
    struct arena *arena;
    const struct plan *plan;
    struct schedule_place *places;
    const struct packing_estimate *estimate;
    size_t *multiplex_set_of; /* for each raw event, its set plus 1 */
    struct multiplex_set empty;
    struct packing packing;
    struct schedule_member *scratch;
    bool has_left_out;
};

/* Events to be placed together, and a set, plus 1, that holds others of their formula. */
struct bundle {
    size_t raw_events[MAX_MULTIPLEX_SET_SIZE];
    size_t size;
    size_t home;
};

static const struct event_encoding *encoding_for(const struct raw_event *event, size_t core_type)
{
    for (size_t i = 0; i < event->encoding_count; i++) {
        if (event->encodings[i].core_type == core_type)
            return &event->encodings[i];
    }
    return NULL;
}

struct schedule_group packing_group(const struct plan *plan,
                                    const struct multiplex_set *multiplex_set, size_t core_type,
                                    struct schedule_member members[MAX_GROUP_SIZE])
{
    struct schedule_group group = {.members = members, .hardware = true};
    const struct event_encoding *metric = NULL;
    bool has_slots = false;
    for (size_t i = 0; i < multiplex_set->size; i++) {
        const struct raw_event *event = &plan->raw_events[multiplex_set->raw_events[i]];
        const struct event_encoding *encoding = encoding_for(event, core_type);
        if (!encoding || multiplex_set->lacking_core_types[i] >> core_type & 1)
            continue;
        size_t seat = group.size++;
        if (event->is_slots) {
            members[seat] = members[0];
            seat = 0;
            has_slots = true;
        }
        members[seat] = (struct schedule_member){.encoding = *encoding,
                                                 .raw_event = multiplex_set->raw_events[i]};
        metric = encoding->needs_slots ? encoding : metric;
    }
    if (metric && !has_slots) {
        members[group.size++] = members[0];
        members[0] = (struct schedule_member){probe_slots_for(metric), .raw_event = NO_RAW_EVENT};
    }
    group.needs_read = metric != NULL;
    return group;
}

static bool multiplex_set_runs(const struct packer *packer,
                               const struct multiplex_set *multiplex_set)
{
    for (size_t core_type = 0; core_type < MAX_CORE_TYPES; core_type++) {
        struct schedule_group group =
            packing_group(packer->plan, multiplex_set, core_type, packer->scratch);
        const struct packing_estimate *estimate = packer->estimate;
        group.is_pinned = packer->packing.is_pinned;
        if (group.size > 0 &&
            !(estimate ? estimate->fits(estimate->context, &group) : probe_group_runs(&group)))
            return false;
    }
    return true;
}

/* `number` may be that of a new set. */
static bool try_multiplex_set(struct packer *packer, size_t number, const struct bundle *bundle)
{
    struct packing *packing = &packer->packing;
    bool is_new = number >= packing->multiplex_set_count;
    struct multiplex_set trial = is_new ? packer->empty : packing->multiplex_sets[number];
    if (trial.size + bundle->size > MAX_MULTIPLEX_SET_SIZE || trial.refusals >= REFUSALS_WHEN_FULL)
        return false;
    for (size_t i = 0; i < bundle->size; i++) {
        trial.lacking_core_types[trial.size] =
            (uint8_t)packer->places[bundle->raw_events[i]].lacking_core_types;
        trial.raw_events[trial.size++] = bundle->raw_events[i];
    }
    if (!multiplex_set_runs(packer, &trial)) {
        if (!is_new && bundle->size == 1)
            packing->multiplex_sets[number].refusals++;
        return false;
    }
    trial.refusals = 0;
    if (is_new)
        (void)ARENA_PUSH(packer->arena, packing->multiplex_sets, packing->multiplex_set_count);
    packing->multiplex_sets[number] = trial;
    for (size_t i = 0; i < bundle->size; i++)
        packer->multiplex_set_of[bundle->raw_events[i]] = number + 1;
    return true;
}

static bool place(struct packer *packer, const struct bundle *bundle)
{
    if (bundle->size == 0 || (bundle->home && try_multiplex_set(packer, bundle->home - 1, bundle)))
        return true;
    for (size_t number = 0; number <= packer->packing.multiplex_set_count; number++) {
        if (number + 1 != bundle->home && try_multiplex_set(packer, number, bundle))
            return true;
    }
    return false;
}

static bool bundle_holds(const struct bundle *bundle, size_t raw_event)
{
    for (size_t i = 0; i < bundle->size; i++) {
        if (bundle->raw_events[i] == raw_event)
            return true;
    }
    return false;
}

static void bundle_add(struct bundle *bundle, const struct packer *packer, size_t raw_event)
{
    if (packer->plan->raw_events[raw_event].source != SOURCE_HARDWARE ||
        packer->places[raw_event].refusal ||
        (packer->empty.size && raw_event == packer->empty.raw_events[0]))
        return;
    if (packer->multiplex_set_of[raw_event]) {
        bundle->home = packer->multiplex_set_of[raw_event];
        return;
    }
    if (!bundle_holds(bundle, raw_event) && bundle->size < MAX_MULTIPLEX_SET_SIZE)
        bundle->raw_events[bundle->size++] = raw_event;
}

static void bundle_add_event(struct bundle *bundle, const struct packer *packer, size_t event)
{
    const struct plan_event *column = &packer->plan->events[event];
    for (size_t i = 0; i < column->term_count; i++)
        bundle_add(bundle, packer, column->terms[i].raw_event);
}

static struct bundle bundle_of_metric(const struct packer *packer, size_t metric)
{
    const struct plan_metric *formula = &packer->plan->metrics[metric];
    struct bundle bundle = {0};
    for (size_t i = 0; i < formula->event_count; i++)
        bundle_add_event(&bundle, packer, formula->events[i]);
    return bundle;
}

static bool bundles_overlap(const struct bundle *one, const struct bundle *other)
{
    for (size_t i = 0; i < other->size; i++) {
        if (bundle_holds(one, other->raw_events[i]))
            return true;
    }
    return false;
}

/* Adds the events of the metrics that share one with it, however indirectly. */
static struct bundle with_related_metrics(const struct packer *packer, struct bundle family)
{
    for (size_t before = 0; before < family.size;) {
        before = family.size;
        for (size_t i = 0; i < packer->plan->metric_count; i++) {
            const struct bundle other = bundle_of_metric(packer, i);
            for (size_t j = 0; j < other.size && bundles_overlap(&family, &other); j++)
                bundle_add(&family, packer, other.raw_events[j]);
        }
    }
    return family;
}

/*
 * An event is in one set only, so a formula that takes a set's last counters would part the others
 * that use its events.
 */
static void place_metric(struct packer *packer, size_t metric)
{
    const struct bundle own = bundle_of_metric(packer, metric);
    const struct bundle family = own.home ? own : with_related_metrics(packer, own);
    if (family.size == own.size || !place(packer, &family))
        place(packer, &own);
}

/* The largest go first, as the small ones are often their parts. */
static void place_metrics(struct packer *packer)
{
    size_t count = packer->plan->metric_count;
    size_t *sizes = arena_alloc(packer->arena, count * sizeof(*sizes));
    for (size_t i = 0; i < count; i++)
        sizes[i] = bundle_of_metric(packer, i).size;
    for (size_t size = MAX_MULTIPLEX_SET_SIZE; size > 0; size--) {
        for (size_t i = 0; i < count; i++) {
            if (sizes[i] == size)
                place_metric(packer, i);
        }
    }
}

static void place_alone(struct packer *packer, size_t raw_event)
{
    struct bundle bundle = {0};
    bundle_add(&bundle, packer, raw_event);
    if (place(packer, &bundle))
        return;
    /* It cannot share the PMU even with the common event, and so does without. */
    struct multiplex_set with_common = packer->empty;
    packer->empty.size = 0;
    if (!try_multiplex_set(packer, packer->packing.multiplex_set_count, &bundle)) {
        packer->has_left_out = true;
        if (packer->packing.is_pinned || packer->estimate)
            packer->places[raw_event].refusal = "no counter was free for it";
    }
    packer->empty = with_common;
}

static void place_formulas(struct packer *packer)
{
    const struct plan *plan = packer->plan;
    /* The kernel hands out all the top-down metrics from one register. */
    struct bundle top_down = {0};
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        if (plan->raw_events[i].is_slots || plan->raw_events[i].needs_slots)
            bundle_add(&top_down, packer, i);
    }
    place(packer, &top_down);

    place_metrics(packer);
    for (size_t i = 0; i < plan->event_count; i++) {
        struct bundle bundle = {0};
        bundle_add_event(&bundle, packer, i);
        if (plan->events[i].term_count > 1)
            place(packer, &bundle);
    }
}

static bool place_all_at_once(struct packer *packer)
{
    struct bundle everything = {0};
    for (size_t i = 0; i < packer->plan->raw_event_count; i++)
        bundle_add(&everything, packer, i);
    return (everything.size == 0 && packer->empty.size == 0) ||
           (try_multiplex_set(packer, 0, &everything) && everything.size < MAX_MULTIPLEX_SET_SIZE);
}

static void try_each_alone(const struct packer *packer)
{
    for (size_t i = 0; i < packer->plan->raw_event_count; i++) {
        const struct raw_event *event = &packer->plan->raw_events[i];
        struct schedule_place *own = &packer->places[i];
        if (event->source != SOURCE_HARDWARE || packer->multiplex_set_of[i] || own->refusal)
            continue;
        own->refusal = probe_refusal(packer->arena, event);
        own->lacking_core_types = own->refusal ? 0 : probe_lacking_core_types(event);
    }
}

static void place_in_sets(struct packer *packer)
{
    const struct plan *plan = packer->plan;
    place_formulas(packer);
    /* Generic events first: some have a counter of their own, even in a set that seems full. */
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        if (plan->raw_events[i].encodings[0].type == PERF_TYPE_HARDWARE)
            place_alone(packer, i);
    }
    for (size_t i = 0; i < plan->raw_event_count; i++)
        place_alone(packer, i);
}

struct packing packing_find(struct arena *arena, const struct plan *plan,
                            struct schedule_place places[], size_t common,
                            const struct packing_estimate *estimate)
{
    size_t map_size = plan->raw_event_count * sizeof(size_t);
    struct packer packer = {
        .arena = arena,
        .plan = plan,
        .places = places,
        .estimate = estimate,
        .multiplex_set_of = arena_alloc(arena, map_size),
        .empty = {.raw_events = {common}, .size = common != NO_RAW_EVENT},
        .packing = {.is_pinned = common != NO_RAW_EVENT},
        .scratch = arena_alloc(arena, MAX_GROUP_SIZE * sizeof(struct schedule_member)),
    };
    /* Most configs need only this trial. */
    if (place_all_at_once(&packer))
        return packer.packing;
    if (!estimate)
        try_each_alone(&packer);
    place_in_sets(&packer);
    if (packer.has_left_out && !packer.packing.is_pinned && !estimate) {
        packer.packing = (struct packing){.is_pinned = true};
        packer.multiplex_set_of = arena_alloc(arena, map_size);
        place_in_sets(&packer);
    }
    return packer.packing;
}
