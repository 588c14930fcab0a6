#include "functions/openmp/openmp.h"

#include <alloca.h>
#include <stdarg.h>

#include "base/spelling.h"
#include "functions/calls.h"
#include "functions/omissions.h"
#include "functions/services.h"
#include "functions/stubs.h"
#include "runtime/marker.h"
#include "runtime/thread.h"

enum { LEAST_ARGUMENTS = 8 };

/* No pattern is empty. */
#define RUNTIME_MARK ""

static bool has_met_runtime;

/* A process may hold several runtimes, and libomp answers to libgomp's names too. */
struct runtime {
    void (*gomp_barrier)(void);
    void (*kmp_barrier)(void *location, int32_t thread);
    int (*can_cancel)(void);
};

/* On the stack of the thread that starts it, which returns only after every member has. */
struct team {
    void *first_word; /* of the body's data, where libgomp looks for task reductions */
    const struct construct *construct;
    const struct runtime *runtime;
    const struct thread *starter;
    const char **path;
    size_t depth;
    void *data; /* for libomp, the construct's location */
    const uintptr_t *shared;
    size_t shared_count;
    bool starter_waits; /* its .wait region is open */
};

static size_t open_depth(void)
{
    return marker_is_ready(thread_self->marker_state) ? thread_self->tree.current->depth : 0;
}

static size_t path_size(void)
{
    return (open_depth() + 1) * sizeof(const char *);
}

static void describe_starter(struct team *team, const char *path[])
{
    team->starter = thread_self;
    team->depth = open_depth();
    team->path = path;
    const struct region *region = thread_self->tree.current;
    for (size_t i = team->depth; i > 0; region = region->parent)
        team->path[--i] = name_text(region->name);
}

/* A worker is in the starter's regions without having called them. */
static void join(const struct team *team)
{
    for (size_t i = 0; thread_self != team->starter && i < team->depth; i++) {
        size_t depth = open_depth();
        region_begin(team->path[i]);
        if (open_depth() > depth) {
            struct region *region = thread_self->tree.current;
            STORE(region->reentries, region->reentries - 1);
            region_note(region, NOTE_TEAM);
        }
    }
    region_begin(team->construct->name);
}

/*
 * A worker does not come back from the runtime's own closing barrier, so the team waits at one
 * more, just before it. The starter's wait goes on until the runtime returns. After a cancel, not
 * every member would be counted at that barrier, so then only the starter's wait is seen.
 */
static void finish(struct team *team, const int32_t *kmp_thread)
{
    const struct runtime *runtime = team->runtime;
    bool is_starter = thread_self == team->starter;
    bool has_barrier = runtime->can_cancel && !runtime->can_cancel() &&
                       (kmp_thread ? runtime->kmp_barrier != NULL : runtime->gomp_barrier != NULL);
    region_end(team->construct->name);
    /* Not from within one of the runtime's own functions that is a region, and ends before. */
    bool waits_on = is_starter && open_depth() <= team->depth;
    if (waits_on || has_barrier)
        region_begin(team->construct->wait_name);
    if (has_barrier && kmp_thread)
        runtime->kmp_barrier(team->data, *kmp_thread);
    else if (has_barrier)
        runtime->gomp_barrier();
    if (waits_on)
        team->starter_waits = true;
    else if (has_barrier)
        region_end(team->construct->wait_name);
    for (size_t i = team->depth; i > 0 && !is_starter; i--)
        region_end(team->path[i - 1]);
}

static void end_wait(const struct team *team)
{
    if (team->starter_waits)
        region_end(team->construct->wait_name);
}

static uintptr_t real_caller(void *return_address)
{
    uintptr_t address = (uintptr_t)return_address;
    return is_return_stub(address) ? *return_stub_target(address) : address;
}

static void run_gomp_member(void *argument)
{
    struct team *team = argument;
    join(team);
    ((void (*)(void *))team->construct->body)(team->data);
    finish(team, NULL);
}

/* Every such call takes integers and pointers alone, so a longer list passes a shorter one on. */
#define MORE_PARAMETERS                                                                        \
    uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, uintptr_t i, \
        uintptr_t j, uintptr_t k
#define MORE_ARGUMENTS c, d, e, f, g, h, i, j, k
typedef uintptr_t gomp_function(any_function *body, void *data, MORE_PARAMETERS);

ALWAYS_INLINE uintptr_t start_gomp_team(bool has_reductions, any_function *body, void *data,
                                        MORE_PARAMETERS)
{
    const struct site *site = calls_diverted();
    gomp_function *original = (gomp_function *)site->original;
    struct team team = {.runtime = site->context, .data = data};
    if (body != (any_function *)run_gomp_member && team.runtime)
        team.construct = openmp_construct(body, real_caller(__builtin_return_address(0)));
    if (!team.construct)
        return original(body, data, MORE_ARGUMENTS);
    team.first_word = has_reductions ? *(void **)data : NULL;
    const char **path = alloca(path_size());
    describe_starter(&team, path);
    uintptr_t result = original((any_function *)run_gomp_member, &team, MORE_ARGUMENTS);
    end_wait(&team);
    return result;
}

static uintptr_t gomp_parallel(any_function *body, void *data, MORE_PARAMETERS)
{
    return start_gomp_team(false, body, data, MORE_ARGUMENTS);
}

static uintptr_t gomp_parallel_reductions(any_function *body, void *data, MORE_PARAMETERS)
{
    return start_gomp_team(true, body, data, MORE_ARGUMENTS);
}

static void run_kmp_member(const int32_t *thread, const int32_t *member, struct team *team)
{
    size_t count = 2 + team->shared_count;
    uintptr_t *arguments = alloca((count + LEAST_ARGUMENTS) * sizeof(*arguments));
    arguments[0] = (uintptr_t)thread;
    arguments[1] = (uintptr_t)member;
    for (size_t i = 2; i < count; i++)
        arguments[i] = team->shared[i - 2];
    join(team);
    call_with_arguments(team->construct->body, arguments, count);
    finish(team, thread);
}

static void kmp_fork_call(void *location, int32_t count, any_function *body, ...)
{
    enum { LEADING = 3 };
    const struct site *site = calls_diverted();
    uintptr_t *arguments = alloca((LEADING + (size_t)count + LEAST_ARGUMENTS) * sizeof(*arguments));
    arguments[0] = (uintptr_t)location;
    arguments[1] = (uintptr_t)count;
    arguments[2] = (uintptr_t)body;
    va_list rest;
    va_start(rest, body);
    for (int32_t i = 0; i < count; i++)
        arguments[LEADING + i] = va_arg(rest, uintptr_t);
    va_end(rest);

    struct team team = {.runtime = site->context,
                        .data = location,
                        .shared = arguments + LEADING,
                        .shared_count = (size_t)count};
    if (team.runtime)
        team.construct = openmp_construct(body, real_caller(__builtin_return_address(0)));
    if (!team.construct) {
        call_with_arguments(site->original, arguments, LEADING + (size_t)count);
        return;
    }
    const char **path = alloca(path_size());
    describe_starter(&team, path);
    ((void (*)(void *, int32_t, any_function *, ...))site->original)(
        location, 1, (any_function *)run_kmp_member, &team);
    end_wait(&team);
}

/* Tasks run at barriers too, and are no waiting. */
static any_function *as_task(any_function *body)
{
    const struct construct *task = body ? openmp_construct(body, 0) : NULL;
    return task && task->stub ? task->stub : body;
}

static uintptr_t gomp_task(any_function *body, void *data, MORE_PARAMETERS)
{
    gomp_function *original = (gomp_function *)calls_diverted()->original;
    return original(as_task(body), data, MORE_ARGUMENTS);
}

static void *kmp_task_alloc(void *location, int32_t thread, int32_t flags, size_t size,
                            size_t shared_size, any_function *body)
{
    __typeof__(kmp_task_alloc) *original = (__typeof__(kmp_task_alloc) *)calls_diverted()->original;
    return original(location, thread, flags, size, shared_size, as_task(body));
}

#define DIVERT(symbol, replacement)                           \
    {                                                         \
        symbol, SERVICE_DIVERT, (any_function *)(replacement) \
    }

static const struct hook hooks[] = {
    DIVERT("GOMP_parallel", gomp_parallel), /* also stands for the loops and the sections */
    DIVERT("GOMP_parallel_reductions", gomp_parallel_reductions),
    DIVERT("GOMP_task", gomp_task),
    DIVERT("GOMP_taskloop", gomp_task),
    DIVERT("GOMP_taskloop_ull", gomp_task),
    DIVERT("__kmpc_fork_call", kmp_fork_call),
    DIVERT("__kmpc_omp_task_alloc", kmp_task_alloc),
};

void openmp_prepare(struct selection_request *request)
{
    hooks_expect(request, hooks, COUNT_OF(hooks));
}

const struct hook *openmp_find_hook(const char *symbol)
{
    /* Those that end in _start are for GCC before 4.9, whose callers run the body themselves. */
    if (*symbol == 'G' && !strpbrk(symbol, ".@") && !word_ends_with(symbol, "_start") &&
        (word_after(symbol, "GOMP_parallel_loop_") || word_after(symbol, "GOMP_parallel_sections")))
        return &hooks[0];
    return hook_among(hooks, COUNT_OF(hooks), symbol);
}

static uintptr_t address_of(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = binary_find_symbol(&object->binary, name);
    return symbol && symbol_is_function(symbol) ? object->bias + symbol->st_value : 0;
}

bool openmp_adopt(struct arena *lasting, const struct object *object)
{
    struct runtime *runtime = NULL;
    bool is_whole = !binary_imports_any(&object->binary, STRINGS("GOMP_parallel_end"), 1);
    if (!is_whole)
        omissions_add(lasting,
                      arena_printf(lasting, "the OpenMP regions of %s", object->binary.file_name),
                      "it starts teams as GCC did before 4.9");
    for (size_t i = 0; i < object->selection.count; i++) {
        const struct function *function = &object->selection.functions[i];
        const struct hook *hook = function->hook;
        if (hook < hooks || hook >= hooks + COUNT_OF(hooks))
            continue;
        if (!function->moved) {
            omissions_add(
                lasting,
                arena_printf(lasting, "OpenMP's %s in %s", hook->symbol, object->binary.file_name),
                function->refusal);
            is_whole = false;
            continue;
        }
        if (!runtime) {
            runtime = arena_alloc(lasting, sizeof(*runtime));
            runtime->gomp_barrier = (void (*)(void))address_of(object, "GOMP_barrier");
            runtime->kmp_barrier = (void (*)(void *, int32_t))address_of(object, "__kmpc_barrier");
            runtime->can_cancel = (int (*)(void))address_of(object, "omp_get_cancellation");
        }
        STORE_RELEASE(function->site->context, runtime);
    }
    if (runtime || !is_whole) {
        has_met_runtime = true;
        omissions_mark_match(RUNTIME_MARK);
    }
    return is_whole;
}

bool openmp_judge(struct arena *lasting)
{
    if (has_met_runtime || omissions_has_match(RUNTIME_MARK))
        return false;
    omissions_add(lasting, "OpenMP regions",
                  "no libgomp or libomp was found; one that is linked in needs its symbols");
    return true;
}
