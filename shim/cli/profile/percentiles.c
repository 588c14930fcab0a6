#include "cli/profile/percentiles.h"

const char *percentiles_add_row(struct arena *arena, struct node *node, const struct record *row)
{
    const struct csv_column *histogram = row->extras[EXTRA_HISTOGRAM];
    /* An OpenMP worker's row may have no calls of its own. */
    if (row_is_unseen(row) || (histogram->length == 0 && row->fields[COLUMN_CALLS]->number != 0))
        return NULL;
    struct node_extra *extra = node_make_extra(arena, node);
    extra->rows_in_distribution++;
    if (distribution_parse(arena, &extra->distribution, histogram->text))
        return NULL;
    return arena_printf(arena, "row %zu has '%.40s' under %s, which is no list of NS=CALLS",
                        row->number + 1, histogram->text, histogram->name);
}

static bool has_some_calls(const struct node *node)
{
    return node->extra && node->extra->distribution.count > 0;
}

const struct distribution *node_distribution(const struct node *node)
{
    bool is_whole = has_some_calls(node) && node->extra->rows_in_distribution == node->rows;
    return is_whole ? &node->extra->distribution : NULL;
}

struct value node_percentile(const struct node *node, size_t measure, unsigned per_mille)
{
    const struct distribution *distribution = node_distribution(node);
    if (distribution)
        return (struct value){.number = distribution_percentile(distribution, per_mille)};
    /* Someone may have cut the histograms from the file. */
    return (struct value){.number = node->rows == 1 ? node->sums[measure].total : NAN,
                          .partial = has_some_calls(node)};
}

struct value trees_percentile(const struct profile *profile, const struct call_tree *const trees[],
                              size_t tree_count, const char *path, size_t measure)
{
    static struct arena scratch; /* kept, as this may be asked of a million paths */
    unsigned per_mille = profile->measures[measure].per_mille;
    struct distribution all = {0};
    struct value value = {.number = NAN};
    size_t entered = 0;
    size_t whole = 0;
    for (size_t i = 0; i < tree_count; i++) {
        const struct node *node = call_tree_find(trees[i], path, strlen(path));
        if (!node || node->rows == 0)
            continue;
        entered++;
        value = node_percentile(node, measure, per_mille);
        const struct distribution *part = node_distribution(node);
        whole += part != NULL;
        if (part && tree_count > 1)
            distribution_add_all(&scratch, &all, part);
    }
    if (entered > 1)
        value = (struct value){.number = whole == entered ? distribution_percentile(&all, per_mille)
                                                          : NAN,
                               .partial = whole > 0 && whole < entered};
    arena_rewind(&scratch, (struct arena_mark){0});
    return value;
}
