/* Starts a recorder so that the program cannot tell. Calls no malloc(). */
#pragma once

#include "results/directory.h"

struct recorder_setup {
    const struct result_place *place;
    const char *run_name;
    bool lingers; /* more processes may come after the last has ended, as in a job script */
};

/* The caller keeps its copy of the listening socket. */
bool recorder_spawn(struct arena *arena, const struct recorder_setup *setup, int listener);
/* Before the program runs: waits until the recorder shares nothing with it. */
void recorder_spawn_await(void);
