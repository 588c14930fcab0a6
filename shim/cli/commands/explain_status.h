/* What `list`, `explain` and `check` ask of a name. */
#pragma once

#include "cli/render/grid.h"
#include "events/catalog.h"

/* Adds the user's table, if any. Says so and returns false if it is bad, or --cpu names no CPU. */
bool status_choose_cpu(struct catalog *catalog, const char *event_table);

struct status {
    enum verdict verdict;
    const char *refusal; /* why it does not count; for another CPU, why it does not encode */
    const char *about;
};

/*
 * Tries a name on this machine, unless the catalog is for another CPU. A metric or a set counts if
 * all its events do.
 */
struct status status_of_name(struct catalog *catalog, const char *name);

/* Closes the catalog and the output. Returns `exit_status`, unless the output failed. */
int status_finish(struct catalog *catalog, const struct terminal *terminal, int exit_status);
