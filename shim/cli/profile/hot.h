/* A view's samples, summed by region, function and source line. Every list has the hottest first.
 */
#pragma once

#include "cli/profile/view.h"
#include "results/sample_format.h"

struct hot_sum {
    double samples;
    double period; /* the events that they stand for, by which shares go */
};

/* Texts are "" and lines 0 where they are not known. */
struct hot_line {
    struct hot_sum sum;
    struct hash_link link;
    const struct hot_function *function;
    const char *file;
    long line;
    const char *inlined; /* as a path, outermost first */
    const char *call_file;
    long call_line;
};

struct hot_function {
    struct hot_sum sum;
    struct hash_link link;
    const struct hot_region *region;
    enum code_kind kind;
    const char *name; /* "(kernel)" and the like where there is none */
    const char *symbol;
    const char *object;
    struct hot_line **lines;
    size_t line_count;
};

/* With what lies in the regions inside it that the view hides. */
struct hot_region {
    struct hot_sum sum;
    const struct node *node; /* NULL for the samples whose region is not known */
    struct hot_function **functions;
    size_t function_count;
    struct hot_line **lines; /* of all its functions */
    size_t line_count;
};

struct hot_tree {
    struct hot_sum sum; /* with the regions that the view leaves out */
    struct hot_region **regions;
    size_t region_count;
    struct hot_region **by_order; /* of the nodes, and then the one without; NULL if it has none */
    const bool *shown;            /* the same way */
};

struct hot {
    const char *event;
    const char *modes;
    long rate;
    bool is_clock;
    struct hot_sum sum;
    struct hot_sum by_kind[CODE_KINDS];
    struct hot_tree *trees; /* one for each of the view's */
    bool has_unplaced_kernel;
};

#define HOT_NO_REGION "(region not known)"

/* Why no result of the profile has samples, or NULL if some has. */
const char *hot_absence(const struct profile *profile);
/* Reads the samples, which some result must have, and adds the findings about them. */
const struct hot *hot_build(struct view *view);

/* NULL if the node has no samples. A NULL node asks for those whose region is not known. */
const struct hot_region *hot_region_of(const struct view *view, const struct view_tree *shown,
                                       const struct node *node);

static inline double hot_share(struct hot_sum part, struct hot_sum whole)
{
    return whole.period > 0 ? part.period / whole.period : 0;
}

/* Whether --top and --min let in the item at this place of a region's list. */
bool hot_selects(const struct view *view, const struct hot_tree *tree, struct hot_sum sum,
                 size_t place);
/* The names in a line's `inlined`, outermost first. Returns their number. */
size_t hot_inlined_names(struct arena *arena, const struct hot_line *line, const char ***names);
