/* A run over time, in the terminal and in JSON: see docs/series.md. */
#pragma once

#include "cli/profile/view.h"
#include "cli/render/json_writer.h"
#include "cli/render/terminal.h"

/* For a view whose profile keeps intervals. */
void series_print_table(const struct view *view, const struct terminal *terminal);

/* Finds the intervals of the regions of a view, in its `series`. */
struct series_json {
    const struct view *view;
    const struct call_tree **trees; /* of the series, by key */
    double least_time_ns;           /* smaller regions are left out */
};

/* `most_numbers` limits the size of what is written. */
struct series_json series_json_begin(const struct view *view, size_t most_numbers);
/* Adds "series" to a region's object, if it has one. */
void series_json_add(const struct series_json *series, struct json *json,
                     const struct call_tree *tree, const struct node *node);
