#include <errno.h>

#include "functions/functions.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "recorder/client/spawn.h"
#include "runtime/open_path.h"
#include "runtime/pause.h"
#include "runtime/process.h"

/* Markers that came before the libraries could be loaded keep their rows, with fewer events. */
static void restart_with_all_events(struct thread *thread)
{
    if (!thread->record->is_early)
        return;
    uint64_t index = thread->record->index;
    thread->record->without_root = true;
    open_path_save(thread);
    thread_stop();
    thread_start(index, true);
}

/* glibc passes a constructor the same arguments as main(). */
__attribute__((constructor)) static void start(int argc, char *argv[])
{
    (void)argc;
    int saved_errno = errno;
    struct thread *marked_early = pause_self();
    next_find_all();
    if (process_prepare(true))
        thread_restart_if_forked();
    process_publish(argv, functions_start);
    if (process.published) {
        threads_prepare();
        exits_install();
        forks_install();
        signals_install();
    }
    recorder_spawn_await();
    resume_self(marked_early);
    if (marked_early)
        restart_with_all_events(marked_early);
    /* Last, so that none of the above is counted. */
    thread_start(NEXT_INDEX, true);
    errno = saved_errno;
}
