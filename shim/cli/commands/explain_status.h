/* What `list` and `explain` both ask of a name. */
#pragma once

#include "cli/render/grid.h"
#include "events/catalog.h"

/* Says so and returns false if the catalog's model names no CPU. */
bool status_check_model(struct catalog *catalog);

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
