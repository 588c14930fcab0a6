/* A forked child gets a result of its own, within the regions that were open. */
#include <errno.h>
#include <pthread.h>

#include "preload/hooks.h"
#include "runtime/open_path.h"
#include "runtime/pause.h"

static void before_fork(void)
{
    struct thread *thread = pause_self();
    int saved_errno = errno;
    if (thread)
        open_path_save(thread);
    errno = saved_errno;
    resume_self(thread);
}

void forks_install(void)
{
    pthread_atfork(before_fork, open_path_forget, thread_restart_if_forked);
}
