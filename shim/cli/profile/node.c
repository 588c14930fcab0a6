#include "cli/profile/node.h"

#include <math.h>
#include <string.h>

#include "cli/profile/measure.h"

struct node_extra *node_make_extra(struct arena *arena, struct node *node)
{
    if (!node->extra)
        node->extra = arena_alloc(arena, sizeof(*node->extra));
    return node->extra;
}

static struct sum_detail *make_detail(struct arena *arena, struct node *node, size_t measure)
{
    struct node_extra *extra = node_make_extra(arena, node);
    if (!extra->details)
        extra->details = arena_alloc(arena, node->sum_count * sizeof(*extra->details));
    return &extra->details[measure];
}

void node_widen(struct arena *arena, struct node *node, size_t measure_count)
{
    struct sum *sums = arena_alloc(arena, measure_count * sizeof(*sums));
    for (size_t i = 0; i < measure_count; i++)
        sums[i] = i < node->sum_count ? node->sums[i] : (struct sum){NAN, NAN};
    struct node_extra *extra = node->extra;
    if (extra && extra->details)
        extra->details = memcpy(arena_alloc(arena, measure_count * sizeof(*extra->details)),
                                extra->details, node->sum_count * sizeof(*extra->details));
    for (enum level level = 0; extra && level < LEVEL_COUNT; level++) {
        if (extra->spreads[level])
            spread_widen(arena, extra->spreads[level], node->sum_count, measure_count);
    }
    node->sums = sums;
    node->sum_count = (uint32_t)measure_count;
}

/* A sum's first number, an empty cell, or one that is too large to add exactly. */
static void add_unusual(struct arena *arena, struct node *node, size_t measure, bool self,
                        const struct csv_column *column)
{
    double *sum = self ? &node->sums[measure].self : &node->sums[measure].total;
    if (node->rows > 0 && isnan(*sum) != (bool)isnan(column->number)) {
        struct sum_detail *detail = make_detail(arena, node, measure);
        *(self ? &detail->self_is_partial : &detail->total_is_partial) = true;
    }
    if (isnan(column->number))
        return;
    *sum = isnan(*sum) ? 0 : *sum;
    if (fabs(*sum) + fabs(column->number) < EXACT_DOUBLE_LIMIT) {
        *sum += column->number;
    } else {
        struct sum_detail *detail = make_detail(arena, node, measure);
        *(self ? &detail->self_excess : &detail->total_excess) += column_exact_number(column);
    }
}

ALWAYS_INLINE void add_cell(struct arena *arena, struct node *node, size_t measure, bool self,
                            const struct csv_column *column)
{
    double *sum = self ? &node->sums[measure].self : &node->sums[measure].total;
    double number = column->number;
    if (likely(fabs(*sum) + fabs(number) < EXACT_DOUBLE_LIMIT))
        *sum += number;
    else if (column->name || !isnan(*sum))
        add_unusual(arena, node, measure, self, column);
}

/* Before the row is in the sums. */
static void add_coverage(struct arena *arena, struct node *node, size_t measure,
                         const struct row_layout *layout)
{
    double coverage = layout->quantities[measure].coverage->number;
    if (isnan(coverage) || (coverage == 1 && node_detail(node, measure)->weight == 0))
        return;
    struct sum_detail *detail = make_detail(arena, node, measure);
    if (detail->weight == 0 && !isnan(node->sums[measure].total))
        detail->covered = detail->weight = fmax(node->sums[layout->running_time].total, node->rows);
    double weight = fmax(layout->quantities[layout->running_time].total->number, 1);
    detail->covered += coverage * weight;
    detail->weight += weight;
    detail->scaled |= coverage > 0 && coverage < 1;
    detail->never_ran |= coverage == 0;
}

static void add_call_columns(struct node *node, const struct record *row)
{
    for (int column = FIRST_CALL_COLUMN; column <= LAST_CALL_COLUMN; column++) {
        double *kept = &NODE_CALL_COLUMN(node, column);
        double value = row->fields[column]->number;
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

/* It adds to the totals, but does not lack the counts that it has no cell for. */
static void add_unseen_row(struct arena *arena, struct node *node, const struct row_layout *layout)
{
    for (size_t i = BUILT_IN_MEASURES; i < layout->measure_count; i++) {
        const struct quantity *quantity = &layout->quantities[i];
        if (isnan(quantity->total->number) || !quantity->self->name || !*quantity->self->name)
            continue;
        add_cell(arena, node, i, false, quantity->total);
        add_cell(arena, node, i, true, quantity->total);
    }
}

static void take_partial_notes(struct arena *arena, struct node *node, const char *words,
                               const struct row_layout *layout)
{
    for (size_t i = 0; i < layout->measure_count; i++) {
        const char *name = layout->quantities[i].total->name;
        if (name && notes_say_partial(words, name)) {
            struct sum_detail *detail = make_detail(arena, node, i);
            detail->total_is_partial = detail->self_is_partial = true;
        }
    }
}

void node_add_row(struct arena *arena, struct node *node, const struct record *row,
                  const struct row_layout *layout)
{
    const struct csv_column *words = row->fields[COLUMN_NOTES];
    if (words->length > 0) {
        node->notes |= notes_parse(words->text);
        if (row_is_unseen(row)) {
            add_unseen_row(arena, node, layout);
            return;
        }
        if (layout->is_report)
            take_partial_notes(arena, node, words->text, layout);
    }
    for (size_t i = BUILT_IN_MEASURES; i < layout->measure_count; i++) {
        if (layout->quantities[i].coverage->name)
            add_coverage(arena, node, i, layout);
    }
    for (size_t i = 0; i < layout->measure_count; i++) {
        add_cell(arena, node, i, false, layout->quantities[i].total);
        add_cell(arena, node, i, true, layout->quantities[i].self);
    }
    add_call_columns(node, row);
    node->rows++;
}
