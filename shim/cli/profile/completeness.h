/* Whether a profile's sums are those of one whole run. */
#pragma once

#include "cli/profile/profile.h"

enum fate {
    FATE_UNREMARKABLE,
    FATE_RUNNING,
    FATE_RUNNING_WITHOUT_ROWS,
    FATE_KILLED,
    FATE_KILLED_WITHOUT_ROWS,
    FATE_ELSEWHERE, /* unfinished on another host, where running cannot be told from killed */
    FATE_ELSEWHERE_WITHOUT_ROWS,
    FATE_DID_NOT_FIT,
    FATE_SIGNALLED,
    FATE_ENDED_UNSEEN,
    FATE_FAILED,
    FATE_LEFT_BY_EXEC,
    FATE_WITHOUT_INI,
    FATE_PASSED_OVER,
    FATE_COUNT
};

enum fate process_fate(const struct result *result, const struct process_status *process);
/* Whether some process is running, or may be on another host. */
bool completeness_may_grow(const struct profile *profile);

struct missing_ranks {
    long size; /* of the job */
    long count;
    size_t ranges;
    const char *list;
};

/* For the run whose results begin at *next, which is moved past them. */
struct missing_ranks completeness_missing_ranks(const struct profile *profile, size_t *next);
/* Why a program's sums are not those of a whole run that ended well, or NULL if they are. */
const char *completeness_gap(const struct profile *profile, const char *program);
/* The results of one run, which stand together, as if there were no others. */
struct profile completeness_run_alone(const struct profile *profile, const struct result *member);
