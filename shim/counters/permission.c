#include "counters/permission.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "base/signal_shield.h"
#include "counters/perf_event.h"

static enum { UNKNOWN, ONLY_IF_UNFILTERED, FILTER_SPARES_US, FILTER_KILLS } verdict;

bool permission_is_filtered(void)
{
    return syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) > 0;
}

bool permission_has_new_filter(void)
{
    return LOAD(verdict) == ONLY_IF_UNFILTERED && permission_is_filtered();
}

void permission_expect_new_filter(void)
{
    if (LOAD(verdict) == FILTER_SPARES_US)
        STORE(verdict, ONLY_IF_UNFILTERED);
}

/* The child raises no SIGCHLD and runs no fork handlers, so the program cannot tell. */
static bool child_survives_the_call(void)
{
    struct signal_shield shield = signal_shield_raise();
    long child = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    if (child == 0) {
        /* No such PMU: the kernel refuses at once, after the filter has had its say. */
        const struct event_encoding nothing = {.type = INT32_MAX, .exclude_kernel = true};
        const struct perf_event_attr settings = {0};
        syscall(SYS_prctl, PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
        perf_open(&nothing, &settings, -1);
        syscall(SYS_exit_group, 0);
    }
    int status = -1;
    while (child > 0 && syscall(SYS_wait4, child, &status, __WALL, NULL) < 0 && errno == EINTR)
        continue;
    signal_shield_lower(&shield);
    return status == 0;
}

bool permission_to_open(void)
{
    switch (LOAD(verdict)) {
    case UNKNOWN:
        if (!permission_is_filtered())
            STORE(verdict, ONLY_IF_UNFILTERED);
        else
            STORE(verdict, child_survives_the_call() ? FILTER_SPARES_US : FILTER_KILLS);
        return LOAD(verdict) != FILTER_KILLS;
    case ONLY_IF_UNFILTERED:
        /* A program that has sandboxed itself since may not allow a trial child either. */
        return !permission_is_filtered();
    case FILTER_SPARES_US:
        return true;
    default:
        return false;
    }
}
