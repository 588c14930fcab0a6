#include "cli/profile/tree.h"

#include <math.h>
#include <string.h>

#include "cli/read/path.h"

enum { DEEPEST_PATH = 10000 };

struct node *group_find(const struct group *group, const char *path, size_t length)
{
    uint64_t hash = hash_bytes(path, length);
    for (struct hash_link *link = hash_table_chain(&group->nodes, hash); link; link = link->next) {
        struct node *node = (struct node *)link;
        if (link->hash == hash && node->path_length == length &&
            memcmp(node->path, path, length) == 0)
            return node;
    }
    return NULL;
}

struct node *node_next(const struct node *node)
{
    if (node->first_child)
        return node->first_child;
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}

static struct node *add_node(struct arena *arena, struct group *group, struct node *parent,
                             const char *path, size_t length)
{
    struct node *node = arena_alloc(arena, sizeof(*node));
    node->path = arena_strndup(arena, path, length);
    node->path_length = (uint32_t)length;
    node->region = path_region(arena, node->path);
    node->order = (uint32_t)group->node_count++;
    node->min_ns = node->max_ns = NAN;
    node->parent = parent;
    if (parent) {
        node->depth = parent->depth + 1;
        node->next_sibling = parent->first_child;
        parent->first_child = node;
    } else {
        group->root = node;
    }
    hash_table_add(&group->nodes, arena, &node->link, hash_bytes(path, length));
    return node;
}

struct node *tree_node(struct arena *arena, struct group *group, const char *path, size_t length)
{
    struct node *node = group_find(group, path, length);
    if (likely(node))
        return node;
    if (path_depth(path, length) > DEEPEST_PATH)
        return NULL;
    node = group->root ? group->root : add_node(arena, group, NULL, "/", 1);
    size_t parent_length = path_last_slash(path, length);
    struct node *parent = group_find(group, path, parent_length);
    if (parent)
        return add_node(arena, group, parent, path, length);
    for (size_t end = 1; length > 1 && end <= length; end++) {
        if (end + 1 < length && path[end] == '\\') {
            end++;
        } else if (end == length || (path[end] == '/' && end > 1)) {
            struct node *child = group_find(group, path, end);
            node = child ? child : add_node(arena, group, node, path, end);
        }
    }
    return node;
}

static struct extremes *more_extremes(struct arena *arena, const struct extremes *old,
                                      size_t old_count, size_t count)
{
    struct extremes *extremes = arena_alloc(arena, count * sizeof(*extremes));
    for (size_t i = 0; i < count; i++)
        extremes[i] = i < old_count ? old[i] : (struct extremes){.pending = NAN};
    return extremes;
}

/* A later file may bring events that the earlier ones lacked. */
static void make_room(struct arena *arena, struct node *node, size_t count)
{
    struct tally *tallies = arena_alloc(arena, count * sizeof(*tallies));
    if (node->tallies)
        memcpy(tallies, node->tallies, node->tally_count * sizeof(*tallies));
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        struct spread *spread = node->spreads[level];
        if (spread)
            spread->measures = more_extremes(arena, spread->measures, node->tally_count, count);
    }
    node->tallies = tallies;
    node->tally_count = (uint32_t)count;
}

static void close_member(struct arena *arena, struct node *node, enum level level,
                         const struct row_context *context)
{
    struct spread *spread = node->spreads[level];
    size_t last_sampled = level == context->sampled_level ? context->sampled_measures : 0;
    spread->members++;
    for (size_t i = 0; i < node->tally_count; i++) {
        struct extremes *extremes = &spread->measures[i];
        double value = extremes->pending;
        if (isnan(value))
            continue;
        if (extremes->count == 0 || value < extremes->min)
            extremes->min = value;
        if (extremes->count == 0 || value > extremes->max) {
            extremes->max = value;
            extremes->max_at = spread->current;
        }
        extremes->sum += value;
        extremes->count++;
        extremes->pending = NAN;
        if (i >= MEASURE_TIME && i <= last_sampled)
            *ARENA_PUSH(arena, spread->samples, spread->sample_count) =
                (struct sample){spread->current, (uint32_t)i, value};
    }
}

static void add_to_spread(struct arena *arena, struct node *node, enum level level,
                          const struct record *row, const struct row_context *context)
{
    struct member member = context->members[level];
    struct spread *spread = node->spreads[level];
    if (!spread) {
        spread = node->spreads[level] = arena_alloc(arena, sizeof(*spread));
        spread->measures = more_extremes(arena, NULL, 0, node->tally_count);
    } else if (spread->current.process != member.process ||
               spread->current.thread_index != member.thread_index) {
        close_member(arena, node, level, context);
    }
    spread->current = member;
    for (size_t i = 0; i < row->quantity_count; i++) {
        double value = (double)row->quantities[i].total->number;
        double *pending = &spread->measures[context->measures[i]].pending;
        if (!isnan(value))
            *pending = isnan(*pending) ? value : *pending + value;
    }
}

static void add_to_tally(struct arena *arena, struct tally *tally, const struct quantity *quantity,
                         double weight)
{
    if (!isnan(quantity->total->number)) {
        tally->total += quantity->total->number;
        tally->rows++;
    }
    if (!isnan(quantity->self->number)) {
        tally->self += quantity->self->number;
        tally->self_rows++;
    }
    double coverage = (double)quantity->coverage->number;
    if (!isnan(coverage)) {
        if (!tally->coverage)
            tally->coverage = arena_alloc(arena, sizeof(*tally->coverage));
        tally->coverage->covered += coverage * weight;
        tally->coverage->weight += weight;
        tally->scaled |= coverage > 0 && coverage < 1;
        tally->never_ran |= coverage == 0;
    }
}

void tree_add_row(struct arena *arena, struct node *node, const struct record *row,
                  const struct row_context *context)
{
    if (node->tally_count < context->measure_count)
        make_room(arena, node, context->measure_count);
    const struct column *notes = row->fields[FIELD_NOTES];
    double threads = (double)row->fields[FIELD_THREADS]->number;
    double min_ns = (double)row->fields[FIELD_MIN_NS]->number;
    double max_ns = (double)row->fields[FIELD_MAX_NS]->number;
    node->rows++;
    node->threads += isnan(threads) ? 0 : threads;
    node->overhead_ns += (double)row->fields[FIELD_OVERHEAD_NS]->number;
    if (isnan(node->min_ns) || min_ns < node->min_ns)
        node->min_ns = min_ns;
    if (isnan(node->max_ns) || max_ns > node->max_ns)
        node->max_ns = max_ns;
    if (notes->length > 0)
        node->notes |= notes_parse(notes->text);

    double weight = context->running_time->number >= 1 ? (double)context->running_time->number : 1;
    for (size_t i = 0; i < row->quantity_count; i++) {
        struct tally *tally = &node->tallies[context->measures[i]];
        add_to_tally(arena, tally, &row->quantities[i], weight);
        if (notes->length > 0 && !isnan(threads))
            tally->partial |= notes_say_partial(notes->text, row->quantities[i].total->name);
    }
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        if (context->has_level[level])
            add_to_spread(arena, node, level, row, context);
    }
    if (!context->has_level[OVER_THREADS] && isnan(threads))
        node->threads = 1;
}

void tree_finish(struct arena *arena, struct group *group, const struct row_context *context)
{
    for (struct node *node = group->root; node; node = node_next(node)) {
        if (node->tally_count < context->measure_count)
            make_room(arena, node, context->measure_count);
        for (enum level level = 0; level < LEVEL_COUNT; level++) {
            if (node->spreads[level])
                close_member(arena, node, level, context);
        }
        if (node->spreads[OVER_THREADS])
            node->threads += node->spreads[OVER_THREADS]->members;
        amount time = node->tallies[MEASURE_TIME].total;
        if (time > 0 && 2 * node->overhead_ns > time)
            node->notes |= NOTE_BIT(NOTE_OVERHEAD);
        else if (!isnan(node->overhead_ns))
            node->notes &= ~NOTE_BIT(NOTE_OVERHEAD);
    }
}
