#include "runtime/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/say.h"
#include "counters/descriptor.h"
#include "counters/permission.h"
#include "results/format.h"
#include "results/problems.h"

/* Only the regionstat command defines this. */
extern const char regionstat_command __attribute__((weak, visibility("default")));

struct process process;

static enum { UNPREPARED, PREPARING, PROVISIONAL, PREPARED } stage;
static const struct plan *plan;

static void image_start(struct image *image)
{
    image->arena.thread_data = true;
    image->start_ns = clock_ns(CLOCK_MONOTONIC);
    STORE_RELEASE(image->started, true);
}

static bool is_selected(void)
{
    return plan_selects_program(plan, subject_program_path());
}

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

static void prepare(bool may_load_libraries)
{
    environ = run_anchor_paths(&process.lasting, environ);
    struct plan_request request = {.environment = settings_from(environ)};
    plan = plan_load(&process.lasting, &request);
    /* A program that is not measured is spared the libraries. */
    if (plan->provisional && may_load_libraries && is_selected()) {
        request.may_load_libraries = true;
        plan = plan_load(&process.lasting, &request);
    }
    if (!is_selected())
        return;

    const char *pass = environment_get(environ, ENV_PASS);
    const struct schedule *schedule =
        schedule_build(&process.lasting, plan, pass ? strtoul(pass, NULL, 10) : ALL_PASSES);
    STORE_RELEASE(process.schedule, schedule);
    if (!process.image) {
        struct arena wiped_at_fork = {.thread_data = true, .escape = process.lasting.escape};
        struct image *image = arena_alloc(&wiped_at_fork, sizeof(*image));
        image->arena.newest = wiped_at_fork.newest;
        image_start(image);
        STORE_RELEASE(process.image, image);
    }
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
        plan = NULL;
    }
    process.lasting.escape = NULL;
}

static void prepare_step(const void *may_load_libraries)
{
    prepare(*(const bool *)may_load_libraries);
}

bool process_prepare(bool may_load_libraries)
{
    __typeof__(stage) seen = LOAD_ACQUIRE(stage);
    bool has_work = seen == UNPREPARED || (seen == PROVISIONAL && may_load_libraries);
    /* Before libc's own constructor there is no environment yet. */
    if (has_work && environ && __sync_bool_compare_and_swap(&stage, seen, PREPARING)) {
        /* A set-user-id program's environment must choose no file to read or write. */
        if (!&regionstat_command && !getauxval(AT_SECURE)) {
            if (seen == UNPREPARED) {
                say_remember_stderr();
                clock_start();
            }
            guarded(prepare_step, &may_load_libraries);
        }
        bool provisional = plan && plan->provisional && !may_load_libraries;
        STORE_RELEASE(stage, provisional ? PROVISIONAL : PREPARED);
    }
    return LOAD_ACQUIRE(process.image) != NULL;
}

bool process_is_preparing(void)
{
    return LOAD_ACQUIRE(stage) == PREPARING;
}

static int write_first_ini(void)
{
    const struct result_request request = {
        .subject = &process.subject, .state.state = RESULT_STATE_STARTED, .quiet = process.quiet};
    return result_file_write(&process.image->file, &request);
}

static void refuse_to_start(void)
{
    SAY("strict = yes, so ", process.subject.program, " was not started");
    _exit(EXIT_NOT_STARTED);
}

struct publishing {
    char *const *arguments;
    bool (*start_more)(void);
};

static void publish_step(const void *argument)
{
    const struct publishing *publishing = argument;
    struct subject *subject = &process.subject;
    subject->run = run_find(&process.lasting, plan, environ, basename(subject_program_path()));
    /* Even a program that is not measured keeps its descendants in one run. */
    environ = run_pass_on(&process.lasting, &subject->run, environ);
    if (!process.image)
        return;

    subject->schedule = process.schedule;
    subject_describe(subject, &process.lasting, publishing->arguments, environ);
    process.quiet = problems_were_told(&process.lasting, subject, &environ);
    bool has_problems = problems_tell(process.schedule, process.quiet && !plan->strict);
    has_problems |= publishing->start_more();
    if (plan->strict && has_problems)
        refuse_to_start();
    if (write_first_ini() != 0 && plan->strict)
        refuse_to_start();
    STORE_RELEASE(process.published, true);
}

void process_publish(char *const arguments[], bool (*start_more)(void))
{
    if (plan)
        guarded(publish_step, &(struct publishing){arguments, start_more});
}

bool process_restart_if_forked(void)
{
    struct image *image = process.image;
    if (LOAD_ACQUIRE(image->started))
        return false;
    image_start(image);
    descriptors_close_inherited();
    subject_restart(&process.subject);
    process.quiet = true;
    /* Where a filter has come since, even trying to open a file could be fatal. */
    if (permission_has_new_filter())
        process.published = false;
    if (process.published)
        write_first_ini();
    return true;
}

bool process_has_result(void)
{
    return LOAD_ACQUIRE(process.published) && LOAD(process.image->started) &&
           getpid() == process.subject.pid;
}
