/* What is asked of libgomp or libomp. A process may hold several, and libomp answers to both. */
#pragma once

#include "functions/object.h"

/* Its functions are NULL where it has none. */
struct runtime {
    void (*gomp_barrier)(void);
    void (*kmp_barrier)(void *location, int32_t thread);
    int (*can_cancel)(void);
    int (*team_size)(void);
    int (*cpu_count)(void);
    int (*blocktime)(void);
    struct dl_phdr_info loaded;
    bool is_passive; /* libgomp, by the environment that it started in */
    int cpus;        /* 0 until it is asked */
};

struct runtime *runtime_of(struct arena *lasting, const struct object *object);
/* Teams of more threads than this sleep when they wait, and smaller ones spin. */
int runtime_largest_spinning_team(struct runtime *runtime);
