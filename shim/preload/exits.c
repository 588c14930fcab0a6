/* Every way for a program to end itself writes the results, as late as it can. */
#include <stdlib.h>
#include <unistd.h>

#include "base/common.h"
#include "functions/functions.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "runtime/save.h"

static int quick_exit_status;

static void save_for_exit(int status)
{
    save_final((struct ending){ENDING_EXIT, (uint8_t)status});
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    int verdict = functions_finish(status);
    save_at_exit(verdict);
    if (verdict != status)
        exit(verdict); /* glibc goes on with the handlers that are left */
}

static void at_quick(void)
{
    save_for_exit(quick_exit_status);
}

/*
 * Handlers run in reverse. Ours precede the dynamic linker's, so they run after every destructor,
 * which atexit() would not: it ties a handler to its library.
 */
void exits_install(void)
{
    on_exit(at_exit, NULL);
    (void)at_quick_exit(at_quick);
}

static _Noreturn void exit_at_once(enum next_function next, int status)
{
    status = functions_finish(status);
    save_for_exit(status);
    ((__typeof__(_exit) *)next_address(next))(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    exit_at_once(NEXT__exit, status);
}

EXPORT void _Exit(int status)
{
    exit_at_once(NEXT__Exit, status);
}

EXPORT void quick_exit(int status)
{
    quick_exit_status = status;
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

/* Its parent leaves by libc's own _exit(). */
EXPORT int daemon(int keep_directory, int keep_descriptors)
{
    save_for_exit(0);
    int result = NEXT(daemon)(keep_directory, keep_descriptors);
    if (result != 0)
        save_retract_final();
    return result;
}
