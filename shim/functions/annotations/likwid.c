/* LIKWID's marker API. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/say.h"
#include "functions/annotations/adapter.h"
#include "regions/crossing.h"
#include "runtime/marker.h"
#include "runtime/pause.h"
#include "runtime/process.h"

/* Of a thread's ended calls under one name, on all paths. */
struct totals {
    uint64_t calls;
    int64_t ticks;
};

struct reset {
    struct reset *next;
    const struct name *name;
    struct totals totals; /* at the time */
};

/* They lie in the arena of the thread's tree, and go with it. */
static THREAD_LOCAL struct {
    struct reset *list;
    pid_t pid;
    uint64_t serial;
} resets;

static struct reset *find_reset(const struct thread *thread, const struct name *name)
{
    if (resets.pid != process.own->pid || resets.serial != thread->record->serial) {
        resets.list = NULL;
        resets.pid = process.own->pid;
        resets.serial = thread->record->serial;
    }
    struct reset *reset = resets.list;
    while (reset && reset->name != name)
        reset = reset->next;
    return reset;
}

static const struct name *find_name(const struct thread *thread, const char *text)
{
    struct name_key key = name_key_of(text);
    return thread ? name_find(&thread->tree.names, &key) : NULL;
}

static struct totals totals_of(const struct thread *thread, const struct name *name)
{
    struct totals totals = {0};
    for (const struct region *region = thread->record->rows.newest; region;
         region = region->older) {
        if (region->name != name)
            continue;
        bool is_open = region_is_open(region);
        totals.calls += region->entries + region->reentries - is_open;
        totals.ticks += region->ticks + (is_open ? region->start : 0) +
                        (region->crossing ? region->crossing->extra_ticks : 0);
    }
    return totals;
}

/* The events are LIKWID's to number, and it has none. */
static void get_region(const char *text, int *event_count, const double *events, double *seconds,
                       int *calls)
{
    (void)events;
    struct thread *thread = pause_self();
    const struct name *name = find_name(thread, text);
    struct totals totals = name ? totals_of(thread, name) : (struct totals){0};
    const struct reset *reset = name ? find_reset(thread, name) : NULL;
    struct totals before = reset ? reset->totals : (struct totals){0};
    if (event_count)
        *event_count = 0;
    if (seconds)
        *seconds =
            name ? (double)(totals.ticks - before.ticks) * clock_ns_per_tick() / NS_PER_SECOND : 0;
    if (calls)
        *calls = (int)MIN(totals.calls - before.calls, INT32_MAX);
    resume_self(thread);
}

static void note_reset(struct thread *thread, const struct name *name)
{
    static bool has_said;
    if (!__atomic_exchange_n(&has_said, true, __ATOMIC_RELAXED) && process.run.launch.rank <= 0)
        SAY("the program resets region \"", name_text(name),
            "\"; the results keep the calls before a reset too");
    struct reset *reset = find_reset(thread, name);
    if (!reset && (reset = arena_try_alloc(&thread->arena, sizeof(*reset)))) {
        *reset = (struct reset){.next = resets.list, .name = name};
        resets.list = reset;
    }
    if (reset)
        reset->totals = totals_of(thread, name);
}

static int reset_region(const char *text)
{
    int saved_errno = errno;
    struct thread *thread = pause_self();
    const struct name *name = find_name(thread, text);
    if (name)
        note_reset(thread, name);
    resume_self(thread);
    errno = saved_errno;
    return 0;
}

/* LIKWID's own Fortran bindings allocate, and leave a name that ends in a blank without its NUL. */
static size_t trimmed_length(const char *text, int padded_length)
{
    size_t length = (size_t)MAX(padded_length, 0);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return MIN(length, MAX_REGION_NAME + 1); /* one that is too long stays so */
}

static void fortran_start(const char *text, int length)
{
    marker_begin(strndupa(text, trimmed_length(text, length)));
}

static void fortran_stop(const char *text, int length)
{
    marker_end(strndupa(text, trimmed_length(text, length)));
}

static void fortran_reset(const char *text, int length)
{
    reset_region(strndupa(text, trimmed_length(text, length)));
}

static void fortran_get(const char *text, int *event_count, const double *events, double *seconds,
                        int *calls, int length)
{
    get_region(strndupa(text, trimmed_length(text, length)), event_count, events, seconds, calls);
}

/* The Fortran bindings that are not here go on to the C functions. */
static const struct hook hooks[] = {
    REPLACE("likwid_markerStartRegion", adapter_begin),
    REPLACE("likwid_markerStopRegion", adapter_end),
    REPLACE("likwid_markerGetRegion", get_region),
    REPLACE("likwid_markerResetRegion", reset_region),
    REPLACE("likwid_markerInit", adapter_succeed),
    REPLACE("likwid_markerThreadInit", adapter_succeed),
    REPLACE("likwid_markerRegisterRegion", adapter_succeed),
    REPLACE("likwid_markerNextGroup", adapter_succeed),
    REPLACE("likwid_markerWriteFile", adapter_succeed),
    REPLACE("likwid_markerClose", adapter_succeed),
    REPLACE("likwid_markerstartregion_", fortran_start),
    REPLACE("likwid_markerstopregion_", fortran_stop),
    REPLACE("likwid_markergetregion_", fortran_get),
    REPLACE("likwid_markerresetregion_", fortran_reset),
};

const struct adapter likwid_adapter = {hooks, COUNT_OF(hooks), NULL};
