#include "cli/profile/node_members.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/moved_constructs.h"

static const struct merged_process *process_of(const struct profile *profile, uint32_t thread)
{
    return &profile->processes[profile->threads[thread].process];
}

struct member member_of_thread(const struct profile *profile, uint32_t thread, enum level level)
{
    const struct merged_process *process = process_of(profile, thread);
    if (level == OVER_THREADS)
        return (struct member){profile->threads[thread].process,
                               profile->threads[thread].thread_index};
    return (struct member){.process = level == OVER_RANKS ? process->first_of_rank
                                                          : process->first_of_trial};
}

static void close_member(const struct member_context *context, struct node *node, enum level level,
                         double elapsed)
{
    struct spread *spread = node->extra->spreads[level];
    const struct profile *profile = context->profile;
    if (!spread || spread->current_size == 0)
        return;
    if (!isnan(spread->measures[MEASURE_ELAPSED].pending) && level != OVER_THREADS)
        spread->measures[MEASURE_ELAPSED].pending = elapsed;
    spread_close_member(profile->arena, spread, node->sum_count,
                        level == profile->options.over ? context->kept_measures : 0);
}

/* Ends the current thread, and its rank, run and trial unless they are also those of `next`. */
static void close_members(struct member_context *context, struct node *node, uint32_t next)
{
    const struct profile *profile = context->profile;
    struct node_extra *extra = node->extra;
    const struct merged_process *old = process_of(profile, extra->current_thread);
    static const struct merged_process none = {
        .first_of_rank = UINT32_MAX, .first_of_run = UINT32_MAX, .first_of_trial = UINT32_MAX};
    const struct merged_process *coming = next == NO_THREAD ? &none : process_of(profile, next);
    extra->threads += extra->current_size;
    extra->current_size = 0;
    close_member(context, node, OVER_THREADS, NAN);
    if (coming->first_of_rank == old->first_of_rank)
        return;
    extra->ranks += old->rank >= 0;
    close_member(context, node, OVER_RANKS,
                 elapsed_end_rank(&context->pool, profile, &extra->elapsed));
    if (coming->first_of_run == old->first_of_run)
        return;
    elapsed_end_run(&context->pool, &extra->elapsed, old->first_of_run);
    if (coming->first_of_trial != old->first_of_trial)
        close_member(context, node, OVER_REPEATS,
                     elapsed_end_trial(&context->pool, profile, &extra->elapsed));
}

static void add_to_spread(const struct profile *profile, struct node *node, enum level level,
                          const struct contribution *part)
{
    struct spread *spread = node->extra->spreads[level];
    if (!spread) {
        spread = node->extra->spreads[level] = arena_alloc(profile->arena, sizeof(*spread));
        spread_widen(profile->arena, spread, 0, node->sum_count);
    }
    spread->current = member_of_thread(profile, part->thread, level);
    spread->current_size =
        MAX(spread->current_size, level == OVER_THREADS ? (uint32_t)part->threads : 1);
    for (size_t i = 0; i < part->measure_count; i++) {
        double *pending = &spread->measures[i].pending;
        if (!isnan(part->totals[i]))
            *pending = isnan(*pending) ? part->totals[i] : *pending + part->totals[i];
    }
    spread->measures[MEASURE_TIME].pending -= part->idle_ns;
    if (level == OVER_THREADS && !isnan(part->longest_ns)) {
        spread_include(spread, MEASURE_TIME, part->shortest_ns);
        spread_include(spread, MEASURE_TIME, part->longest_ns);
    }
}

static void add_contribution(struct member_context *context, struct node *node,
                             const struct contribution *part)
{
    struct node_extra *extra = node->extra;
    if (extra->current_thread != part->thread && extra->current_thread != NO_THREAD)
        close_members(context, node, part->thread);
    extra->current_thread = part->thread;
    extra->current_size = MAX(extra->current_size, part->threads);
    extra->ranks += part->ranks;
    extra->idle_threads += part->idle_threads;
    extra->idle_ns += part->idle_ns;
    double elapsed = part->totals[MEASURE_ELAPSED];
    if (!isnan(elapsed))
        elapsed_add_thread(&context->pool, &extra->elapsed, part->thread,
                           (struct time_bounds){elapsed, fmax(elapsed, part->upper_ns)});
    unsigned levels = process_of(context->profile, part->thread)->levels;
    bool works = part->threads > part->idle_threads;
    for (enum level level = works ? OVER_THREADS : OVER_RANKS; level < LEVEL_COUNT; level++) {
        if (levels & 1U << level)
            add_to_spread(context->profile, node, level, part);
    }
}

struct held_part {
    uint32_t first_of_rank;
    size_t order;
    struct node *node;
    struct contribution part;
};

void node_add_contribution(struct member_context *context, struct node *node,
                           const struct contribution *part)
{
    if (!context->holds_back) {
        add_contribution(context, node, part);
        return;
    }
    struct arena *arena = context->pool.arena;
    struct held_part held = {process_of(context->profile, part->thread)->first_of_rank,
                             context->held_count, node, *part};
    size_t size = part->measure_count * sizeof(*part->totals);
    held.part.totals = memcpy(arena_alloc(arena, size), part->totals, size);
    *ARENA_PUSH(arena, context->held, context->held_count) = held;
}

static int compare_held(const void *left_item, const void *right_item)
{
    const struct held_part *left = left_item;
    const struct held_part *right = right_item;
    if (left->first_of_rank != right->first_of_rank)
        return left->first_of_rank < right->first_of_rank ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

void members_add_held(struct member_context *context)
{
    if (context->held_count > 0)
        qsort(context->held, context->held_count, sizeof(*context->held), compare_held);
    for (size_t i = 0; i < context->held_count; i++)
        add_contribution(context, context->held[i].node, &context->held[i].part);
}

void node_begin_members(struct member_context *context, struct node *node)
{
    struct node_extra *extra = node_make_extra(context->profile->arena, node);
    extra->has_members = true;
    extra->current_thread = NO_THREAD;
    if (node->rows == 0)
        return;
    struct contribution first = {
        .thread = node->first_thread,
        .threads = 1,
        .longest_ns = NAN,
        .totals = arena_alloc(context->pool.arena, node->sum_count * sizeof(double)),
        .measure_count = node->sum_count,
    };
    for (size_t i = 0; i < node->sum_count; i++)
        first.totals[i] = (double)(node->sums[i].total + node_detail(node, i)->total_excess);
    node_add_contribution(context, node, &first);
}

/* An OpenMP team begins a construct together, and its starter stays until all have ended it. */
static bool is_entered_together(const struct node *node)
{
    return node->notes & NOTE_BIT(NOTE_TEAM) || is_construct_name(node->region);
}

static double time_for_turns(const struct node *node)
{
    struct time_bounds time = node->extra->elapsed.total;
    const struct node *parent = node->parent;
    bool lies_in_parent = parent && !(node->notes & NOTE_BIT(NOTE_OVERLAP));
    if (lies_in_parent && parent->extra)
        time.upper =
            fmin(time.upper, parent->sums[MEASURE_ELAPSED].total + parent->extra->turns_ns);
    return is_entered_together(node) ? 0 : fmax(time.upper - time.lower, 0);
}

void node_end_members(struct member_context *context, struct node *node)
{
    struct node_extra *extra = node->extra;
    if (!extra || !extra->has_members || extra->current_thread == NO_THREAD)
        return;
    close_members(context, node, NO_THREAD);
    if (!isnan(node->sums[MEASURE_ELAPSED].total))
        node->sums[MEASURE_ELAPSED].total = round(extra->elapsed.total.lower);
    extra->turns_ns = round(time_for_turns(node));
    if (extra->details)
        extra->details[MEASURE_ELAPSED].total_excess = 0;
    if (extra->elapsed.is_estimate)
        node->notes |= NOTE_BIT(NOTE_ESTIMATED);
}
