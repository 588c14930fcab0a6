/* The parts of the JSON report, which the HTML page shares. Each adds members to an open object. */
#pragma once

#include "cli/profile/view.h"
#include "cli/render/json_writer.h"

typedef struct value value_reader(const struct profile *profile, const struct node *node,
                                  struct column_ref column);

/* All but "groups". */
void json_describe_report(struct json *json, const struct view *view);
/* All but "regions". */
void json_describe_tree(struct json *json, const struct view *view, const struct call_tree *tree);
/* All but "path" and "values". */
void json_describe_region(struct json *json, const struct profile *profile,
                          const struct node *node);
void json_describe_value(struct json *json, const struct profile *profile,
                         const struct call_tree *tree, const struct node *node, size_t measure,
                         value_reader *read);
