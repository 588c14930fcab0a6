#include "functions/openmp/constructs.h"

#include <errno.h>

#include "base/memory.h"
#include "base/signal_shield.h"
#include "functions/calls.h"
#include "functions/openmp/names.h"
#include "functions/openmp/places.h"
#include "functions/stubs.h"
#include "functions/trampoline.h"
#include "runtime/pause.h"

#define WAIT_SUFFIX ".wait"

enum { BUCKETS = 512 };

static struct construct *buckets[BUCKETS];
static struct arena memory;

struct making {
    struct arena scratch;
    struct construct_origin origin;
    const struct construct *outer;
    any_function *runner; /* a task's */
    struct construct *made;
};

static const char *keep(const char *text, const char *suffix)
{
    char *copy = text ? arena_try_alloc(&memory, strlen(text) + strlen(suffix) + 1) : NULL;
    if (copy)
        stpcpy(stpcpy(copy, text), suffix);
    return copy;
}

static void make(struct making *making)
{
    struct construct_name found = {0};
    if (!making->runner)
        found = name_construct(&making->scratch, making->origin,
                               making->outer ? making->outer->function : NULL);
    struct construct *construct = arena_try_alloc(&memory, sizeof(*construct));
    if (!construct)
        return;
    *construct = (struct construct){.origin = making->origin,
                                    .function = keep(found.function, ""),
                                    .name = keep(found.name, ""),
                                    .wait_name = keep(found.name, WAIT_SUFFIX),
                                    .hash = name_key_of(found.name).hash};
    if (making->runner) {
        construct->site = (struct site){.original = making->origin.body,
                                        .service = SERVICE_DIVERT,
                                        .replacement = making->runner};
        construct->stub = stub_for_site(&construct->site);
    }
    if (!found.name || (construct->name && construct->wait_name))
        making->made = construct;
}

static void try_to_make(void *argument)
{
    struct making *making = argument;
    jmp_buf escape;
    making->scratch.escape = &escape;
    if (setjmp(escape) == 0)
        make(making);
    making->scratch.escape = NULL;
}

/* No region sees it. It has a stack of its own, as a worker's may be too small for the demangler.
 */
static NOINLINE const struct construct *add(struct construct **bucket, struct making making)
{
    enum { STACK_SIZE = 1 << 20 };
    int saved_errno = errno;
    bool ignored = calls_ignore(true);
    struct thread *thread = pause_self();
    struct signal_shield shield = signal_shield_raise();
    char *stack = memory_map(STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (stack) {
        call_on_stack(try_to_make, &making, stack + STACK_SIZE);
        memory_unmap(stack, STACK_SIZE);
    } else {
        try_to_make(&making);
    }
    arena_release(&making.scratch);
    struct construct *made = making.made;
    while (made && !__atomic_compare_exchange_n(bucket, &made->next, made, true, __ATOMIC_RELEASE,
                                                __ATOMIC_ACQUIRE))
        continue;
    signal_shield_lower(&shield);
    resume_self(thread);
    calls_ignore(ignored);
    errno = saved_errno;
    return made;
}

/* Returns NULL without memory. */
static const struct construct *find(struct construct_origin origin, const struct construct *outer,
                                    any_function *runner)
{
    struct construct **bucket = &buckets[hash_mix(origin.caller, (uintptr_t)origin.body) % BUCKETS];
    for (const struct construct *known = LOAD_ACQUIRE(*bucket); known; known = known->next) {
        if (known->origin.body == origin.body && known->origin.caller == origin.caller &&
            known->origin.source == origin.source)
            return known;
    }
    return add(bucket, (struct making){.origin = origin, .outer = outer, .runner = runner});
}

const struct construct *construct_find(struct construct_origin origin,
                                       const struct construct *outer)
{
    static struct construct unknown = {.name = UNKNOWN_CONSTRUCT,
                                       .wait_name = UNKNOWN_CONSTRUCT WAIT_SUFFIX};
    const struct construct *construct = find(origin, outer, NULL);
    if (construct)
        return construct;
    STORE(unknown.hash, name_key_of(unknown.name).hash);
    return &unknown;
}

any_function *construct_wrap_task(any_function *body, any_function *runner)
{
    const struct construct *task =
        body ? find((struct construct_origin){.body = body}, NULL, runner) : NULL;
    return task && task->stub ? task->stub : body;
}

void constructs_forget(void)
{
    for (size_t i = 0; i < BUCKETS; i++)
        STORE(buckets[i], NULL);
    places_forget();
}
