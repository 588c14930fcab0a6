/* A forked child gets a result of its own, within the regions that were open. */
#include <errno.h>
#include <pthread.h>

#include "preload/hooks.h"
#include "runtime/open_path.h"
#include "runtime/pause.h"
#include "runtime/process.h"

static void before_fork(void)
{
    struct thread *thread = pause_self();
    int saved_errno = errno;
    if (thread)
        open_path_save(thread);
    errno = saved_errno;
    resume_self(thread);
}

static void in_child(void)
{
    /* A container's first process has few handlers to pass on. */
    bool parent_was_first = process.subject.pid == 1;
    thread_restart_if_forked();
    if (parent_was_first)
        signals_install();
}

void forks_install(void)
{
    pthread_atfork(before_fork, open_path_forget, in_child);
}
