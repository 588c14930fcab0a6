/* Runs the library as a process that the program cannot see. Calls no malloc(). */
#pragma once

#include "recorder/protocol.h"
#include "results/directory.h"

/* The one descriptor that it is given. */
enum { SPAWNED_FD = RECORDER_LISTENER_FD };

struct recorder_setup {
    const struct result_place *place;
    const char *run_name;
    bool lingers; /* more processes may come after the last has ended, as in a job script */
};

/* The caller keeps its copy of the listening socket. */
bool recorder_spawn(struct arena *arena, const struct recorder_setup *setup, int listener);
/* Before the program runs: waits until the recorder shares nothing with it. */
void recorder_spawn_await(void);

/* For the short job that `environment` names. Returns when it has ended, or could not start. */
void spawn_and_await(struct arena *arena, char **environment, int fd);
