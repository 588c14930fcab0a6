#include "cli/profile/call_tree.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/profile/measure.h"
#include "cli/read/path.h"

enum { DEEPEST_PATH = 10000 };

struct node *call_tree_find(const struct call_tree *tree, const char *path, size_t length)
{
    uint64_t hash = hash_bytes(path, length);
    for (struct hash_link *link = hash_table_chain(&tree->nodes, hash); link; link = link->next) {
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

static struct node *add_node(struct arena *arena, struct call_tree *tree, struct node *parent,
                             const char *path, size_t length)
{
    struct node *node = arena_alloc(arena, sizeof(*node));
    node->path = arena_strndup(arena, path, length);
    node->path_length = (uint32_t)length;
    node->region = path_region(arena, node->path);
    node->order = (uint32_t)tree->node_count++;
    for (size_t i = 0; i < COUNT_OF(node->call_columns); i++)
        node->call_columns[i] = NAN;
    node->parent = parent;
    if (parent) {
        node->depth = parent->depth + 1;
        node->next_sibling = parent->first_child;
        parent->first_child = node;
    } else {
        tree->root = node;
    }
    hash_table_add(&tree->nodes, arena, &node->link, hash_bytes(path, length));
    return node;
}

struct node *call_tree_node(struct arena *arena, struct call_tree *tree, const char *path,
                            size_t length)
{
    struct node *node = call_tree_find(tree, path, length);
    if (likely(node))
        return node;
    if (path_depth(path, length) > DEEPEST_PATH)
        return NULL;
    node = tree->root ? tree->root : add_node(arena, tree, NULL, "/", 1);
    size_t parent_length = path_last_slash(path, length);
    struct node *parent = call_tree_find(tree, path, parent_length);
    if (parent)
        return add_node(arena, tree, parent, path, length);
    for (size_t end = 1; length > 1 && end <= length; end++) {
        if (end + 1 < length && path[end] == '\\') {
            end++;
        } else if (end == length || (path[end] == '/' && end > 1)) {
            struct node *child = call_tree_find(tree, path, end);
            node = child ? child : add_node(arena, tree, node, path, end);
        }
    }
    return node;
}

/* A later file may bring events that the earlier ones lacked. */
static void make_room(struct arena *arena, struct node *node, size_t count)
{
    struct sum *sums = arena_alloc(arena, count * sizeof(*sums));
    if (node->sums)
        memcpy(sums, node->sums, node->sum_count * sizeof(*sums));
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        struct spread *spread = node->spreads[level];
        if (spread)
            spread_widen(arena, spread, node->sum_count, count);
    }
    node->sums = sums;
    node->sum_count = (uint32_t)count;
}

static void close_member(struct arena *arena, struct node *node, enum level level,
                         const struct row_context *context)
{
    spread_close_member(arena, node->spreads[level], node->sum_count,
                        level == context->sampled_level ? context->sampled_measures : 0);
}

/* `size` is how many members the row stands for. */
static void add_to_spread(struct arena *arena, struct node *node, enum level level, uint32_t size,
                          const struct record *row, const struct row_context *context)
{
    struct member member = context->members[level];
    struct spread *spread = node->spreads[level];
    if (!spread) {
        spread = node->spreads[level] = arena_alloc(arena, sizeof(*spread));
        spread_widen(arena, spread, 0, node->sum_count);
    } else if (spread->current.process != member.process ||
               spread->current.thread_index != member.thread_index) {
        close_member(arena, node, level, context);
    }
    spread->current = member;
    spread->current_size = MAX(spread->current_size, size);
    for (size_t i = 0; i < row->quantity_count; i++) {
        double value = (double)row->quantities[i].total->number;
        double *pending = &spread->measures[context->measures[i]].pending;
        if (!isnan(value))
            *pending = isnan(*pending) ? value : *pending + value;
    }
    /* Where each folded thread made one call, the shortest and the longest call are threads'. */
    if (size > 1 && row->fields[COLUMN_CALLS]->number == size && !context->is_flat) {
        spread_include(spread, MEASURE_TIME, (double)row->fields[COLUMN_MIN_NS]->number);
        spread_include(spread, MEASURE_TIME, (double)row->fields[COLUMN_MAX_NS]->number);
    }
}

static void add_to_sum(struct arena *arena, struct sum *sum, const struct quantity *quantity,
                       double weight)
{
    if (!isnan(quantity->total->number)) {
        sum->total += quantity->total->number;
        sum->rows++;
    }
    if (!isnan(quantity->self->number)) {
        sum->self += quantity->self->number;
        sum->self_rows++;
    }
    double coverage = (double)quantity->coverage->number;
    if (!isnan(coverage)) {
        if (!sum->coverage)
            sum->coverage = arena_alloc(arena, sizeof(*sum->coverage));
        sum->coverage->covered += coverage * weight;
        sum->coverage->weight += weight;
        sum->scaled |= coverage > 0 && coverage < 1;
        sum->never_ran |= coverage == 0;
    }
}

static void add_call_columns(struct node *node, const struct record *row)
{
    for (int column = FIRST_CALL_COLUMN; column <= LAST_CALL_COLUMN; column++) {
        double *kept = &NODE_CALL_COLUMN(node, column);
        double value = (double)row->fields[column]->number;
        enum merge_rule rule = result_columns[column].merge_rule;
        if (rule == MERGE_SUM)
            *kept = node->rows > 0 ? *kept + value : value;
        else if (isnan(*kept) || (rule == MERGE_MIN ? value < *kept : value > *kept))
            *kept = value;
    }
}

/* In a report's CSV, the note is also on the sums that such a row went into. */
bool row_is_unseen(const struct record *row)
{
    return isnan(row->fields[COLUMN_TIME_NS]->number) &&
           (notes_parse(row->fields[COLUMN_NOTES]->text) & NOTE_BIT(NOTE_UNSEEN));
}

/* It adds to the totals, but is no thread, and does not lack the counts that it has no cell for. */
static void add_unseen_row(struct node *node, const struct record *row,
                           const struct row_context *context)
{
    for (size_t i = 0; i < row->quantity_count; i++) {
        struct sum *sum = &node->sums[context->measures[i]];
        amount value = row->quantities[i].total->number;
        if (isnan(value) || !row->quantities[i].self->name)
            continue;
        sum->total += value;
        sum->self += value;
        sum->has_unseen = true;
    }
}

void call_tree_add_row(struct arena *arena, struct node *node, const struct record *row,
                       const struct row_context *context)
{
    if (node->sum_count < context->measure_count)
        make_room(arena, node, context->measure_count);
    const struct csv_column *words = row->fields[COLUMN_NOTES];
    if (words->length > 0)
        node->notes |= notes_parse(words->text);
    for (enum level level = OVER_RANKS; level < LEVEL_COUNT; level++) {
        if (context->has_level[level])
            add_to_spread(arena, node, level, 1, row, context);
    }
    if (row_is_unseen(row)) {
        add_unseen_row(node, row, context);
        return;
    }
    add_call_columns(node, row);
    node->rows++;

    double weight = context->running_time->number >= 1 ? (double)context->running_time->number : 1;
    for (size_t i = 0; i < row->quantity_count; i++) {
        struct sum *sum = &node->sums[context->measures[i]];
        add_to_sum(arena, sum, &row->quantities[i], weight);
        if (words->length > 0 && context->is_report)
            sum->partial |= notes_say_partial(words->text, row->quantities[i].total->name);
    }
    double threads = (double)row->fields[COLUMN_THREADS]->number;
    uint32_t size = threads > 1 && threads < UINT32_MAX ? (uint32_t)threads : 1;
    if (context->is_report)
        node->threads += isnan(threads) ? 1 : threads;
    else if (context->has_level[OVER_THREADS])
        add_to_spread(arena, node, OVER_THREADS, size, row, context);
    else
        node->threads = MAX(node->threads, size);
}

void call_tree_finish(struct arena *arena, struct call_tree *tree,
                      const struct row_context *context)
{
    for (struct node *node = tree->root; node; node = node_next(node)) {
        if (node->sum_count < context->measure_count)
            make_room(arena, node, context->measure_count);
        for (enum level level = 0; level < LEVEL_COUNT; level++) {
            if (node->spreads[level])
                close_member(arena, node, level, context);
        }
        if (node->spreads[OVER_THREADS])
            node->threads += node->spreads[OVER_THREADS]->members;
        amount time = node->sums[MEASURE_TIME].total;
        if (time > 0 && 2 * NODE_CALL_COLUMN(node, COLUMN_OVERHEAD_NS) > time)
            node->notes |= NOTE_BIT(NOTE_OVERHEAD);
        else if (!isnan(NODE_CALL_COLUMN(node, COLUMN_OVERHEAD_NS)))
            node->notes &= ~NOTE_BIT(NOTE_OVERHEAD);
    }
}
