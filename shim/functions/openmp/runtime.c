#include "functions/openmp/runtime.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/spelling.h"

static bool is_gomp_passive(void)
{
    enum { BRIEF_SPINS = 1000 }; /* the most that libgomp allows itself when CPUs are short */
    const char *spins = environment_get(environ, "GOMP_SPINCOUNT");
    if (spins) {
        char *unit;
        unsigned long count = strtoul(spins, &unit, 10);
        return unit > spins &&
               (count == 0 || (count <= BRIEF_SPINS && !unit[strspn(unit, BLANKS)]));
    }
    const char *policy = environment_get(environ, "OMP_WAIT_POLICY");
    return policy && word_after(policy + strspn(policy, BLANKS), "passive");
}

struct runtime *runtime_of(struct arena *lasting, const struct object *object)
{
    struct runtime *runtime = arena_alloc(lasting, sizeof(*runtime));
    *runtime = (struct runtime){
        .gomp_barrier = (void (*)(void))object_function(object, "GOMP_barrier"),
        .kmp_barrier = (void (*)(void *, int32_t))object_function(object, "__kmpc_barrier"),
        .can_cancel = (int (*)(void))object_function(object, "omp_get_cancellation"),
        .team_size = (int (*)(void))object_function(object, "omp_get_num_threads"),
        .cpu_count = (int (*)(void))object_function(object, "omp_get_num_procs"),
        .blocktime = (int (*)(void))object_function(object, "kmp_get_blocktime"),
        .loaded = *object->loaded,
        .is_passive = is_gomp_passive(),
    };
    return runtime;
}

int runtime_largest_spinning_team(struct runtime *runtime)
{
    if (runtime->blocktime)
        return runtime->blocktime() == 0 ? 0 : INT_MAX;
    if (runtime->is_passive)
        return 0;
    if (!LOAD(runtime->cpus))
        STORE(runtime->cpus, runtime->cpu_count ? runtime->cpu_count() : INT_MAX);
    return LOAD(runtime->cpus);
}
