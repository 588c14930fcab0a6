/* The process image that a result is about. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "counters/schedule.h"
#include "results/run.h"

/* Something that was asked for and is not measured. The list may grow while it is read. */
struct omission {
    struct omission *next;
    const char *name;
    const char *reason;
};

struct subject {
    const struct schedule *schedule;
    struct run run;
    const char *program;
    const char *command;
    const char *host;
    const char *kernel;
    const char *cpu;
    const char *affinity;
    const char *temporary; /* $TMPDIR, or NULL */
    struct omission *omissions;
    pid_t pid;
    pid_t parent_pid;
    int64_t start_ns; /* since the epoch */
};

/* The executable's path as it was started, or a script's. */
const char *subject_program_path(void);

/* Fills in everything but `schedule` and `run`. */
void subject_describe(struct subject *subject, struct arena *arena, char *const arguments[],
                      char *const environment[]);
/* Takes the ids and the time anew. Async-signal-safe. */
void subject_restart(struct subject *subject);
