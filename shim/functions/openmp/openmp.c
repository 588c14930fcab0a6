#include "functions/openmp/openmp.h"

#include <alloca.h>
#include <stdarg.h>

#include "base/spelling.h"
#include "base/text.h"
#include "functions/calls.h"
#include "functions/loaded.h"
#include "functions/omissions.h"
#include "functions/openmp/team.h"
#include "functions/services.h"
#include "functions/stubs.h"

enum { LEAST_ARGUMENTS = 8 };

/* No pattern is empty. */
#define RUNTIME_MARK ""

static bool has_met_runtime;

static uintptr_t real_caller(void *return_address)
{
    uintptr_t address = (uintptr_t)return_address;
    return is_return_stub(address) ? *return_stub_target(address) : address;
}
#define CALLER real_caller(__builtin_return_address(0))

static void run_gomp_member(void *argument)
{
    struct team *team = argument;
    struct member *member = team_join(team);
    ((void (*)(void *))team->body)(team->data);
    team_finish(member, NULL);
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
    struct team team = {.runtime = site->context, .body = body, .data = data};
    if (body == (any_function *)run_gomp_member || !team.runtime)
        return original(body, data, MORE_ARGUMENTS);
    team.construct =
        construct_find((struct construct_origin){body, CALLER, NULL}, team_current_construct());
    team.first_word = has_reductions ? *(void **)data : NULL;
    struct path_step *path = alloca(team_path_size());
    team_open(&team, path);
    uintptr_t result = original((any_function *)run_gomp_member, &team, MORE_ARGUMENTS);
    team_close(&team);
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

static void run_gomp_task(void *data)
{
    void (*body)(void *) = (void (*)(void *))calls_diverted()->original;
    struct member *interrupted = team_begin_task(true);
    body(data);
    team_end_task(interrupted);
}

static uintptr_t gomp_task(any_function *body, void *data, MORE_PARAMETERS)
{
    gomp_function *original = (gomp_function *)calls_diverted()->original;
    return original(construct_wrap_task(body, (any_function *)run_gomp_task), data, MORE_ARGUMENTS);
}

/* libomp's ident_t and the start of its kmp_task_t, which compilers lay out. */
struct kmp_location {
    int32_t flags[4];
    const char *source;
};

struct kmp_task {
    void *shared;
    any_function *body;
    int32_t part; /* an untied task's body is called for each stretch between scheduling points */
};

static const struct construct *find_kmp_construct(const struct kmp_location *location,
                                                  any_function *body, uintptr_t caller)
{
    struct construct_origin origin = {body, caller, location ? location->source : NULL};
    return construct_find(origin, team_current_construct());
}

static void run_kmp_member(const int32_t *thread, const int32_t *number, struct team *team)
{
    size_t count = 2 + team->shared_count;
    uintptr_t *arguments = alloca((count + LEAST_ARGUMENTS) * sizeof(*arguments));
    arguments[0] = (uintptr_t)thread;
    arguments[1] = (uintptr_t)number;
    for (size_t i = 2; i < count; i++)
        arguments[i] = team->shared[i - 2];
    struct member *member = team_join(team);
    call_with_arguments(team->body, arguments, count);
    team_finish(member, thread);
}

/* A league has no `caller` and gets no row, as with libgomp, which runs its teams one after another
 * in the caller. */
static void start_kmp_team(const struct site *site, uintptr_t caller, void *location, int32_t count,
                           any_function *body, va_list shared)
{
    enum { LEADING = 3 };
    uintptr_t *arguments = alloca((LEADING + (size_t)count + LEAST_ARGUMENTS) * sizeof(*arguments));
    arguments[0] = (uintptr_t)location;
    arguments[1] = (uintptr_t)count;
    arguments[2] = (uintptr_t)body;
    for (int32_t i = 0; i < count; i++)
        arguments[LEADING + i] = va_arg(shared, uintptr_t);

    struct team team = {.runtime = site->context,
                        .body = body,
                        .data = location,
                        .shared = arguments + LEADING,
                        .shared_count = (size_t)count};
    if (!team.runtime) {
        call_with_arguments(site->original, arguments, LEADING + (size_t)count);
        return;
    }
    /* libomp's helpers for target tasks are a team of its own making, which idles until the end. */
    if (caller && (location || !loaded_contains(&team.runtime->loaded, (uintptr_t)body)))
        team.construct = find_kmp_construct(location, body, caller);
    struct path_step *path = alloca(team_path_size());
    team_open(&team, path);
    ((void (*)(void *, int32_t, any_function *, ...))site->original)(
        location, 1, (any_function *)run_kmp_member, &team);
    team_close(&team);
}

static void kmp_fork_call(void *location, int32_t count, any_function *body, ...)
{
    va_list shared;
    va_start(shared, body);
    start_kmp_team(calls_diverted(), CALLER, location, count, body, shared);
    va_end(shared);
}

static void kmp_fork_teams(void *location, int32_t count, any_function *body, ...)
{
    va_list shared;
    va_start(shared, body);
    start_kmp_team(calls_diverted(), 0, location, count, body, shared);
    va_end(shared);
}

static int32_t run_kmp_task(int32_t thread, struct kmp_task *task)
{
    __typeof__(run_kmp_task) *body = (__typeof__(run_kmp_task) *)calls_diverted()->original;
    struct member *interrupted = team_begin_task(task->part == 0);
    int32_t result = body(thread, task);
    team_end_task(interrupted);
    return result;
}

static void *kmp_task_alloc(void *location, int32_t thread, int32_t flags, size_t size,
                            size_t shared_size, any_function *body)
{
    __typeof__(kmp_task_alloc) *original = (__typeof__(kmp_task_alloc) *)calls_diverted()->original;
    return original(location, thread, flags, size, shared_size,
                    construct_wrap_task(body, (any_function *)run_kmp_task));
}

/*
 * Where an if clause is false, Clang's code runs the body itself, between two calls. libomp makes
 * those calls too, for bodies that are measured already.
 */
typedef void kmp_bracket(const struct kmp_location *location, int32_t thread, void *task);

static bool is_programs_call(const struct site *site, const void *location, uintptr_t caller)
{
    const struct runtime *runtime = site->context;
    return runtime && !loaded_contains(&runtime->loaded, caller) &&
           !loaded_contains(&runtime->loaded, (uintptr_t)location);
}

static void kmp_begin_alone(const struct kmp_location *location, int32_t thread)
{
    const struct site *site = calls_diverted();
    ((kmp_bracket *)site->original)(location, thread, NULL);
    if (is_programs_call(site, location, CALLER))
        team_begin_alone(find_kmp_construct(location, NULL, CALLER));
}

static void kmp_end_alone(const struct kmp_location *location, int32_t thread)
{
    const struct site *site = calls_diverted();
    if (is_programs_call(site, location, CALLER))
        team_end_alone();
    ((kmp_bracket *)site->original)(location, thread, NULL);
}

static void kmp_begin_task_now(const struct kmp_location *location, int32_t thread, void *task)
{
    const struct site *site = calls_diverted();
    ((kmp_bracket *)site->original)(location, thread, task);
    if (is_programs_call(site, location, CALLER))
        team_begin_task(true);
}

static void kmp_end_task_now(const struct kmp_location *location, int32_t thread, void *task)
{
    const struct site *site = calls_diverted();
    if (is_programs_call(site, location, CALLER))
        team_end_task(NULL);
    ((kmp_bracket *)site->original)(location, thread, task);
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
    DIVERT("__kmpc_fork_teams", kmp_fork_teams),
    DIVERT("__kmpc_omp_task_alloc", kmp_task_alloc),
    DIVERT("__kmpc_serialized_parallel", kmp_begin_alone),
    DIVERT("__kmpc_end_serialized_parallel", kmp_end_alone),
    DIVERT("__kmpc_omp_task_begin_if0", kmp_begin_task_now),
    DIVERT("__kmpc_omp_task_complete_if0", kmp_end_task_now),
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
        if (!runtime)
            runtime = runtime_of(lasting, object);
        STORE_RELEASE(function->site->context, runtime);
    }
    if (!is_whole)
        teams_expect_unseen();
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

void openmp_forget_names(void)
{
    constructs_forget();
}
