/* Each thread's or rank's own values, for the page's heat map. */
#pragma once

#include "cli/profile/value.h"
#include "cli/render/json_writer.h"

/* A tree's threads or ranks, in order. Empty if there is only one. */
struct roster {
    struct member *members;
    size_t count;
};

struct roster roster_of(const struct profile *profile, const struct call_tree *tree);
void roster_add(struct json *json, const struct profile *profile, const struct call_tree *tree,
                const struct roster *roster);
/* One string, which the page reads only when it is shown: "VALUE,VALUE,MEMBER:VALUE" in base 36. */
void member_values_add(struct json *json, const struct spread *spread, size_t measure,
                       const struct roster *roster);
