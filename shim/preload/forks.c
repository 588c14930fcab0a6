/* A forked child gets a result of its own, within the regions that were open. */
#include <errno.h>
#include <pthread.h>

#include "base/sandbox.h"
#include "preload/hooks.h"
#include "recorder/client/connection.h"
#include "runtime/open_path.h"
#include "runtime/own_store.h"
#include "runtime/pause.h"

#define UNJOINED_CHILDREN "the processes that it forked in its sandbox"

static bool is_first_process;

static void before_fork(void)
{
    struct thread *thread = pause_self();
    int saved_errno = errno;
    static bool has_named_children;
    if (thread)
        open_path_save(thread);
    connection_restore();
    STORE(is_first_process, process.own->pid == 1);
    if (sandbox_is_entered() && !client_could_join() &&
        !__atomic_test_and_set(&has_named_children, __ATOMIC_RELAXED))
        own_store_add_omission(UNJOINED_CHILDREN,
                               "its seccomp filter keeps them from the recorder");
    errno = saved_errno;
    resume_self(thread);
}

static void in_child(void)
{
    /* A container's first process has few handlers to pass on. */
    bool parent_was_first = is_first_process;
    thread_restart_if_forked();
    if (parent_was_first != (process.own->pid == 1))
        signals_reconsider();
}

void forks_install(void)
{
    pthread_atfork(before_fork, open_path_forget, in_child);
}
