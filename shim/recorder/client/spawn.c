#include "recorder/client/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/sandbox.h"
#include "base/signal_shield.h"
#include "results/run.h"

enum { STACK_SIZE = 2 << 10, BORROWS_MEMORY = CLONE_VM | CLONE_UNTRACED };

/* Under this name, sanitizers do not take it for a fork. */
int plain_clone(int (*function)(void *), void *stack, int flags, void *argument,
                ...) __asm__("__clone");

struct spawning {
    const char *linker;
    const char *arguments[3];
    char **environment;
    int fd;
    char *stacks;
};

/* The dynamic linker runs the library itself, whose entry point is program_main(). */
static bool find_own_files(struct spawning *spawning)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (map->l_ld == _DYNAMIC)
            spawning->arguments[1] = map->l_name;
        if (map->l_addr == _r_debug.r_ldbase)
            spawning->linker = map->l_name;
    }
    return spawning->linker && spawning->arguments[1];
}

/* This and the next borrow the program's memory, its errno too, while it runs on. */
__attribute__((no_sanitize("thread"))) static int become_library(void *argument)
{
    const struct spawning *spawning = argument;
    system_call_unchecked(SYS_dup3, spawning->fd, SPAWNED_FD, 0, 0, 0, 0);
    system_call_unchecked(SYS_fcntl, SPAWNED_FD, F_SETFD, 0, 0, 0, 0);
    for (int fd = 0; fd < SPAWNED_FD; fd++)
        system_call_unchecked(SYS_close, fd, 0, 0, 0, 0, 0);
    return (int)system_call_unchecked(SYS_execve, (long)spawning->linker, (long)spawning->arguments,
                                      (long)spawning->environment, 0, 0, 0);
}

/* It ends at once, so that the recorder is nobody's child. */
__attribute__((no_sanitize("thread"))) static int start_orphan(void *argument)
{
    const struct spawning *spawning = argument;
    plain_clone(become_library, spawning->stacks + STACK_SIZE, BORROWS_MEMORY | CLONE_VFORK,
                argument);
    return 0;
}

static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    system_call(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || system_call(SYS_getpid) == 1;
}

/* A child with no exit signal is hidden from wait(), but one that execs gets a signal again. */
static bool start_under_keeper(struct spawning *spawning)
{
    long keeper = system_call(SYS_clone, CLONE_UNTRACED);
    if (keeper != 0)
        return keeper > 0;
    system_call(SYS_prctl, PR_SET_NAME, RECORDER_TITLE);
    start_orphan(spawning);
    memset(program_invocation_name, 0, strlen(program_invocation_name)); /* for pidof */
    system_call(SYS_setsid);
    system_call(SYS_chdir, "/");
    file_close_from(0);
    system_call(SYS_wait4, -1, NULL, __WALL);
    return system_call(SYS_exit_group, 0) == 0;
}

static char **environment_for(struct arena *arena, const struct recorder_setup *setup)
{
    const char *const variables[][2] = {
        {RECORDER_DIRECTORY, setup->place->directory},
        {RECORDER_STAND_IN, setup->place->stand_in},
        {RECORDER_MEANT_FOR, setup->place->meant_for},
        {RECORDER_RUN, setup->run_name},
        {RECORDER_LINGERS, setup->lingers ? "yes" : NULL},
        {ENV_INVOCATION, environment_get(environ, ENV_INVOCATION)},
    };
    char **environment = NULL;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (variables[i][1])
            environment = environment_with(arena, environment, variables[i][0], variables[i][1]);
    }
    return sandbox_has_filter() ? sandbox_pass_on(arena, environment) : environment;
}

static bool may_spawn(void)
{
    static const short calls[] = {SYS_clone, SYS_dup3, SYS_close, SYS_exit, SYS_execve, SYS_wait4};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (!sandbox_allows(SYSTEM_CALL(calls[i])))
            return false;
    }
    return true;
}

/* Returns NULL if no process can be started. */
static struct spawning *prepare(struct arena *arena, const char *title, char **environment, int fd)
{
    const char *libraries = environment_get(environ, "LD_LIBRARY_PATH");
    if (libraries)
        environment = environment_with(arena, environment, "LD_LIBRARY_PATH", libraries);
    struct spawning *spawning = arena_alloc(arena, sizeof(*spawning));
    *spawning = (struct spawning){.arguments = {title},
                                  .environment = environment,
                                  .fd = fd,
                                  .stacks = arena_alloc(arena, 2 * (size_t)STACK_SIZE)};
    return may_spawn() && find_own_files(spawning) ? spawning : NULL;
}

static void reap(int child)
{
    while (child > 0 && system_call(SYS_wait4, child, NULL, __WALL) < 0 && errno == EINTR)
        continue;
}

static int middle_process;

bool recorder_spawn(struct arena *arena, const struct recorder_setup *setup, int listener)
{
    struct spawning *spawning =
        prepare(arena, RECORDER_TITLE, environment_for(arena, setup), listener);
    if (!spawning)
        return false;
    /* The recorder keeps every signal blocked for life. */
    struct signal_shield shield = signal_shield_raise();
    bool has_keeper = adopts_orphans() && start_under_keeper(spawning);
    if (!has_keeper)
        middle_process = plain_clone(start_orphan, spawning->stacks + 2 * (size_t)STACK_SIZE,
                                     BORROWS_MEMORY, spawning);
    signal_shield_lower(&shield);
    return has_keeper || middle_process > 0;
}

void recorder_spawn_await(void)
{
    reap(middle_process);
    middle_process = 0;
}

__attribute__((no_sanitize("thread"))) static int start_and_reap(void *argument)
{
    start_orphan(argument);
    return (int)system_call_unchecked(SYS_wait4, -1, 0, __WALL, 0, 0, 0);
}

void spawn_and_await(struct arena *arena, char **environment, int fd)
{
    struct spawning *spawning = prepare(arena, "regionstat-lines", environment, fd);
    if (!spawning)
        return;
    struct signal_shield shield = signal_shield_raise();
    reap(plain_clone(start_and_reap, spawning->stacks + 2 * (size_t)STACK_SIZE,
                     BORROWS_MEMORY | CLONE_VFORK, spawning));
    signal_shield_lower(&shield);
}
