#include <errno.h>
#include <link.h>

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

/* The dynamic linker's: where the kernel put argc, which argv follows. */
extern char **initial_stack __asm__("__libc_stack_end") __attribute__((visibility("default")));

static bool has_started;

/* glibc passes a constructor the same arguments as main(). */
__attribute__((constructor)) static void start(int argc, char *argv[])
{
    (void)argc;
    if (has_started)
        return;
    has_started = true;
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

/*
 * Other libraries' constructors run before ours, and may call what is to be patched. But each
 * library first calls this hook of gprof's, where something defines it.
 */
EXPORT void before_constructors(void) __asm__("__gmon_start__");

void before_constructors(void)
{
    bool is_recorder = _r_debug.r_map->l_ld == _DYNAMIC;
    if (has_started || is_recorder)
        return;
    int saved_errno = errno;
    if (process_may_patch_code())
        start(0, initial_stack + 1);
    errno = saved_errno;
}
