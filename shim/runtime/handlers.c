#include "runtime/handlers.h"

#include <signal.h>
#include <stddef.h>

#include "base/system_call.h"

bool handler_stack_is_in_use(void)
{
    stack_t stack;
    return system_call(SYS_sigaltstack, NULL, &stack) != 0 || stack.ss_flags & SS_ONSTACK;
}

/* A handler runs with its signal blocked, unless it asked for that not to be. */
bool handler_may_be_running(void)
{
    uint64_t blocked = UINT64_MAX;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof(blocked));
    for (int number = 1; !blocked && number < NSIG; number++) {
        struct {
            sighandler_t handler;
            unsigned long flags;
            void *restorer;
            uint64_t mask;
        } action = {0};
        system_call(SYS_rt_sigaction, number, NULL, &action, sizeof(action.mask));
        if (action.flags & SA_NODEFER)
            return true;
    }
    return blocked != 0;
}
