/* What a reader of the numbers has to know: what is missing, estimated or not to be believed. */
#pragma once

#include "cli/profile/profile.h"

enum severity {
    FINDING_REMARK,
    FINDING_WARNING, /* the totals lack something, or a number is suspect */
    FINDING_ERROR,   /* a file was left out */
};

struct finding {
    enum severity severity;
    const char *text;
    size_t unbroken_length; /* of its end, which is there to be copied and so keeps to one line */
};

struct findings {
    struct finding *items;
    size_t count;
};

void findings_add(struct arena *arena, struct findings *findings, enum severity severity,
                  const char *format, ...) PRINTF_LIKE(4);

/* Files left out, processes that have not finished, missing ranks and the passes of --exact. */
void findings_about_results(const struct profile *profile, struct findings *findings);
/* Empty, scaled, partial and implausible values, and the caveats of presets. */
void findings_about_values(const struct profile *profile, struct findings *findings);
/* The exclusions for functions that are too small to time. */
void findings_about_small_functions(const struct profile *profile, struct findings *findings);
/* How busy the rest of the machine was while socket events were counted. */
void findings_about_sockets(const struct profile *profile, struct findings *findings);

/* A hardware event that is 0 all through a busy run, which is how many go uncounted. */
bool findings_reads_zero(const struct profile *profile, size_t measure);
