/* Whose rows a profile holds. */
#pragma once

#include "cli/profile/result.h"

struct label {
    const char *column;
    const char *value;
};

/* A process as its rows name it. Numbers are -1 where the cell is empty. */
struct merged_process {
    const struct result *result;
    struct process_status *status; /* NULL if the .ini has no section for it */
    const char *run;
    const char *host;
    const char *program;
    long index; /* its process_index */
    long pid;
    long rank;
    struct label *labels;
    size_t label_count;
};
