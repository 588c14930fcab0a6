/* "event=0x2e,umask=0x41" into the bits that a PMU's `format` directory assigns. */
#pragma once

#include "events/catalog.h"

struct term_problem {
    const char *cause;    /* NULL if all is well */
    bool valid_elsewhere; /* another machine's PMU may have the term */
};

/* With a NULL `pmu`, takes the usual format of the CPU's vendor. Terms are in lower case. */
struct term_problem pmu_terms_encode(struct catalog *catalog, const char *pmu, const char *terms,
                                     struct event_encoding *encoding);

struct named_event pmu_terms_refused(struct catalog *catalog, const char *name,
                                     struct term_problem problem);
/* The kernel may publish a unit for a count, as 2 slots for topdown-total-slots. */
struct named_event pmu_terms_scaled(struct catalog *catalog, const struct raw_event *raw_event,
                                    const char *pmu, const char *terms);
