/* Runs side by side, ordered by a numeric label, with each region's speed-up and efficiency. */
#pragma once

#include "cli/profile/view.h"

/* One program's runs at one value of the label. */
struct scaling_point {
    double value;
    const struct call_tree **runs;
    size_t run_count;
};

/* One program, under one setting of any other labels that tell its runs apart. */
struct scaling_series {
    struct call_tree paths; /* of all its runs, with no sums */
    const char *title;
    struct scaling_point *points; /* ascending; the first is the base */
    size_t point_count;
    const struct node **rows; /* of `paths`: the region that scales worst first, the root last */
    size_t row_count;
};

struct scaling {
    const struct profile *profile;
    const char *label;
    const char *column; /* "label.LABEL" */
    struct scaling_series **series;
    size_t series_count;
};

struct scaling_cell {
    struct value elapsed;
    double speedup;
    double efficiency;
};

/*
 * Sets view->scaling, from a profile that was merged BY_RUN, and adds findings about the runs that
 * it leaves out or averages. Returns NULL, or why there is nothing to show.
 */
const char *scaling_build(struct view *view, const char *label);

/* The mean of the point's runs, for a node of the series' paths. */
struct value scaling_value(const struct scaling *scaling, const struct scaling_point *point,
                           const struct node *path, struct column_ref column);
struct scaling_cell scaling_cell(const struct scaling *scaling, const struct scaling_series *series,
                                 size_t point, const struct node *path);
