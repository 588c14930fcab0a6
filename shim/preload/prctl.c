/* Requests by which a program would, unknowingly, stop our counters or shut out our results. */
#include <stdarg.h>
#include <sys/prctl.h>

#include "preload/next.h"
#include "runtime/pause.h"
#include "runtime/save.h"

EXPORT int prctl(int option, ...)
{
    unsigned long arguments[4];
    va_list list;
    va_start(list, option);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = va_arg(list, unsigned long);
    va_end(list);

    /* An unprivileged program has to set no_new_privs before a seccomp filter or Landlock. */
    if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP)
        save_before_sandbox();
    /* It stops every event that the thread has opened, and is meant for the program's own. */
    struct thread *thread = option == PR_TASK_PERF_EVENTS_DISABLE ? pause_self() : NULL;
    int result = NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
    if (thread)
        counters_enable(&thread->counters);
    resume_self(thread);
    return result;
}
