/* PAPI's high-level regions. Its Fortran bindings call these too. */
#include <errno.h>
#include <pthread.h>

#include "base/common.h"
#include "base/system_call.h"
#include "functions/annotations/adapter.h"
#include "functions/calls.h"
#include "runtime/pause.h"

enum { PAPI_EINVAL = -1, PAPI_LOW_LEVEL_INITED = 1, PAPI_THREAD_LEVEL_INITED = 4 };

/* The copy that was loaded last. */
static struct {
    int (*is_initialized)(void);
    int (*library_init)(int version);
    int (*thread_init)(unsigned long (*thread_id)(void));
    pthread_once_t once;
    bool is_ready;
} papi;

static unsigned long thread_id(void)
{
    return (unsigned long)system_call(SYS_gettid);
}

/* It refuses any version but its own, and tells that only afterwards. These regions came with 6. */
static void try_versions(void)
{
    enum { FIRST_MAJOR = 6, MAJORS = 16, MINORS = 10 };
    for (int i = 0; i < MAJORS * MINORS; i++) {
        if (papi.library_init((FIRST_MAJOR + i / MINORS) << 24 | i % MINORS << 16) != PAPI_EINVAL)
            return;
    }
}

static void initialize(void)
{
    if (!papi.is_initialized || !papi.library_init || !papi.thread_init)
        return;
    if (!papi.is_initialized())
        try_versions();
    int level = papi.is_initialized();
    if (level & PAPI_LOW_LEVEL_INITED && !(level & PAPI_THREAD_LEVEL_INITED))
        papi.thread_init(thread_id);
}

/*
 * PAPI's own first begin initializes the library, while other threads wait. Programs rely on that:
 * without it, event sets fail, and some of its clocks crash.
 */
static NOINLINE int begin_first(const char *name)
{
    int saved_errno = errno;
    bool ignored = calls_ignore(true);
    struct thread *thread = pause_self();
    pthread_once(&papi.once, initialize);
    STORE_RELEASE(papi.is_ready, true);
    resume_self(thread);
    calls_ignore(ignored);
    errno = saved_errno;
    return adapter_begin(name);
}

static int begin(const char *name)
{
    return likely(LOAD_ACQUIRE(papi.is_ready)) ? adapter_begin(name) : begin_first(name);
}

#define FIND(function) \
    (papi.function = (__typeof__(papi.function))object_function(object, "PAPI_" #function))

static void *find_functions(struct arena *lasting, const struct object *object)
{
    (void)lasting;
    FIND(is_initialized);
    FIND(library_init);
    FIND(thread_init);
    papi.once = PTHREAD_ONCE_INIT;
    STORE_RELEASE(papi.is_ready, false);
    return &papi;
}

static const struct hook hooks[] = {
    REPLACE("PAPI_hl_region_begin", begin),
    REPLACE("PAPI_hl_region_end", adapter_end),
    REPLACE("PAPI_hl_read", adapter_succeed),
    REPLACE("PAPI_hl_stop", adapter_succeed),
};

const struct adapter papi_adapter = {hooks, COUNT_OF(hooks), find_functions};
