#include "runtime/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/sandbox.h"
#include "base/say.h"
#include "recorder/client/connection.h"
#include "results/description.h"
#include "results/problems.h"
#include "runtime/own_store.h"
#include "runtime/save.h"

/* All that a marker can count while the plan waits for libpfm4. */
#define EARLY_EVENTS "task-clock,page-faults,context-switches"

/* Only the regionstat command defines this. */
extern const char regionstat_command __attribute__((weak, visibility("default")));

struct process process;

static enum stage { UNPREPARED, PREPARING, AWAITING_LIBRARIES, PREPARED } stage;
static const struct plan *plan;
static struct plan_request request;
static struct ticket ticket;
static int directory_error;
static bool has_failed;

/* A copy of the strings too, as a program may overwrite them to retitle itself. */
static char **settings_from(char *const environment[])
{
    char **copy = NULL;
    size_t count = 0;
    for (; *environment; environment++) {
        if (strncmp(*environment, "REGIONSTAT_", strlen("REGIONSTAT_")) == 0)
            *ARENA_PUSH(&process.lasting, copy, count) =
                arena_strdup(&process.lasting, *environment);
    }
    (void)ARENA_PUSH(&process.lasting, copy, count);
    return copy;
}

/* Valgrind has neither the clone() that starts one, nor the mremap() that grows a shared store. */
static bool wants_recorder(void)
{
    return plan->recorder && !environment_has_valgrind(environ);
}

/* A process that has become another user, or has another root, could not do this by itself. */
static void find_place_and_recorder(void)
{
    const struct run *run = &process.run;
    struct result_place *place = &process.place;
    process.has_connection =
        wants_recorder() && connection_follow_ticket(environ, run->directory, &ticket);
    if (!process.has_connection)
        ticket = (struct ticket){.owner = (uid_t)system_call(SYS_geteuid),
                                 .uses_cpu_ticks = clock_kernel_trusts_cpu_ticks()};
    clock_start(ticket.uses_cpu_ticks);
    place->directory = run->directory;
    place->stand_in = directory_stand_in(&process.lasting, environment_get(environ, "TMPDIR"),
                                         ticket.owner, run->name);
    if (ticket.uses_stand_in)
        directory_turn_to_stand_in(place);
    if (process.has_connection)
        return;
    directory_error = directory_settle(place);
    ticket.uses_stand_in = place->meant_for != NULL;
    const struct recorder_setup setup = {place, run->name,
                                         run->launch.job_run || run->launch.rank >= 0};
    process.has_connection = wants_recorder() && connection_open(&process.lasting, &setup);
}

static void start_measuring(void)
{
    find_place_and_recorder();
    struct arena wiped_at_fork = {.thread_data = true, .escape = process.lasting.escape};
    struct since_fork *own = arena_alloc(&wiped_at_fork, sizeof(*own));
    own->arena = (struct arena){.newest = wiped_at_fork.newest, .thread_data = true};
    own->started = true;
    STORE_RELEASE(process.own, own);
    own_store_start(plan);
}

static void prepare(bool may_load_libraries)
{
    struct arena *lasting = &process.lasting;
    if (!plan) {
        sandbox_learn_inherited();
        say_remember_stderr();
        environ = run_anchor_paths(lasting, environ);
        request.environment = settings_from(environ);
        plan = plan_load(lasting, &request);
        process.run = run_find(lasting, plan, environ, basename(description_program_path()));
        if (plan_selects_program(plan, description_program_path()))
            start_measuring();
    }
    /* A program that is not measured is spared the libraries. */
    if (!process.own)
        return;
    if (plan->needs_libraries && !may_load_libraries) {
        process.early_schedule =
            schedule_build(lasting, plan_for_events(lasting, EARLY_EVENTS), ALL_PASSES);
        STORE_RELEASE(process.schedule, process.early_schedule);
        return;
    }
    request.may_load_libraries = true;
    if (plan->needs_libraries)
        plan = plan_load(lasting, &request);
    const char *pass = environment_get(environ, ENV_PASS);
    STORE_RELEASE(process.schedule,
                  schedule_build(lasting, plan, pass ? strtoul(pass, NULL, 10) : ALL_PASSES));
}

/* Runs a step that allocates. If memory runs out, the program goes on unmeasured. */
static void guarded(void (*step)(const void *argument), const void *argument)
{
    jmp_buf escape;
    process.lasting.escape = &escape;
    if (setjmp(escape) == 0) {
        step(argument);
    } else {
        SAY("out of memory; this process is not measured");
        has_failed = true;
    }
    process.lasting.escape = NULL;
}

static void prepare_step(const void *may_load_libraries)
{
    prepare(*(const bool *)may_load_libraries);
}

/* A set-user-id program's environment must choose no file to read or write. */
static bool may_measure(void)
{
    return !has_failed && !&regionstat_command && !getauxval(AT_SECURE);
}

/* Before libc's own constructor there is no environment yet. */
static bool begin_preparing(enum stage seen)
{
    return environ && __sync_bool_compare_and_swap(&stage, seen, PREPARING);
}

static enum { UNASKED, PATCHES_NOTHING, MAY_PATCH } forecast;

static void make_forecast(const void *unused)
{
    (void)unused;
    sandbox_take_passed_on();
    char **settings = settings_from(environ); /* far fewer to search */
    forecast = plan_may_patch_code(&process.lasting, settings) ? MAY_PATCH : PATCHES_NOTHING;
}

bool process_may_patch_code(void)
{
    if (forecast == UNASKED && begin_preparing(UNPREPARED)) {
        if (may_measure())
            guarded(make_forecast, NULL);
        STORE_RELEASE(stage, UNPREPARED);
    }
    if (process_is_preparing()) /* the library is one that the shim itself is loading */
        return false;
    return plan ? plan_patches_code(plan) : forecast == MAY_PATCH;
}

bool process_prepare(bool may_load_libraries)
{
    enum stage seen = LOAD_ACQUIRE(stage);
    bool has_work = seen == UNPREPARED || (seen == AWAITING_LIBRARIES && may_load_libraries);
    if (has_work && begin_preparing(seen)) {
        if (may_measure())
            guarded(prepare_step, &may_load_libraries);
        bool awaits = !has_failed && process.own && plan->needs_libraries && !may_load_libraries;
        STORE_RELEASE(stage, awaits ? AWAITING_LIBRARIES : PREPARED);
    }
    return LOAD_ACQUIRE(process.schedule) != NULL;
}

bool process_is_preparing(void)
{
    return LOAD_ACQUIRE(stage) == PREPARING;
}

/* The program waits, so that they count from its first instruction. */
static void start_socket_events(bool silently)
{
    int32_t errors[2];
    const struct message message = {.kind = MESSAGE_COUNT_SOCKETS};
    bool has_answered = client_ask(&process.own->recorder, message, WAIT_WHILE_BUSY, errors);
    if (!silently && (!has_answered || errors[0]))
        SAY("cannot count socket events: ",
            has_answered ? "the recorder cannot open them: " : "the recorder is out of reach",
            has_answered ? text_of_errno(errors[0]) : "");
}

struct publishing {
    char *const *arguments;
    bool (*start_more)(void);
};

static void publish_step(const void *argument)
{
    const struct publishing *publishing = argument;
    struct arena *lasting = &process.lasting;
    /* Even a program that is not measured keeps its descendants in one run. */
    environ = run_pass_on(lasting, &process.run, environ);
    if (!process.schedule)
        return;
    if (process.has_connection)
        environ = connection_pass_on(lasting, environ, &ticket);

    process.description =
        description_make(lasting, process.schedule, &process.run, publishing->arguments);
    bool was_told = problems_were_told(lasting, process.schedule, &process.run, &environ);
    bool has_problems = problems_tell(process.schedule, was_told && !plan->strict);
    has_problems |= publishing->start_more();
    if (directory_error && !was_told)
        directory_say_unsettled(&process.place, directory_error);
    if (plan->strict && (has_problems || (directory_error && !process.place.meant_for))) {
        SAY("strict = yes, so ", process.description.processes->program, " was not started");
        _exit(EXIT_NOT_STARTED);
    }
    own_store_describe();
    if (plan->has_socket_events && plan->recorder)
        start_socket_events(was_told);
    STORE_RELEASE(process.published, true);
    save_start();
}

void process_publish(char *const arguments[], bool (*start_more)(void))
{
    if (plan && !has_failed)
        guarded(publish_step, &(struct publishing){arguments, start_more});
}

bool process_restart_if_forked(void)
{
    struct since_fork *own = process.own;
    if (LOAD_ACQUIRE(own->started))
        return false;
    own->arena.thread_data = true;
    STORE_RELEASE(own->started, true);
    sandbox_look_for_unseen_filter();
    descriptors_close_inherited();
    own_store_start(plan);
    if (process.published) {
        own_store_describe();
        save_start();
    }
    return true;
}

bool process_has_result(void)
{
    return LOAD_ACQUIRE(process.published) && process.own->store.header &&
           sandbox_allows(SYSTEM_CALL(SYS_getpid)) && system_call(SYS_getpid) == process.own->pid;
}
