#include "runtime/signal_stack.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "runtime/process.h"

/* Roomy, as the program's SA_ONSTACK handlers run on it too. Untouched, it takes no memory. */
enum { STACK_SIZE = 1 << 20 };

struct signal_stack {
    struct pool_link link;
    void *memory;
};

static struct pool spare;
static THREAD_LOCAL struct signal_stack *own;

static struct signal_stack *take_stack(void)
{
    struct pool_link *link = pool_take(&spare);
    if (link)
        return CONTAINER_OF(link, struct signal_stack, link);
    struct signal_stack *stack = arena_try_alloc(&process.lasting, sizeof(*stack));
    if (stack)
        stack->memory = memory_map(STACK_SIZE, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1);
    return stack && stack->memory ? stack : NULL;
}

/* Sets the thread's stack, but puts back one that the program had set. Returns false if in use. */
static bool replace_stack(stack_t stack)
{
    stack_t old;
    if (syscall(SYS_sigaltstack, &stack, &old) != 0)
        return false;
    if (!(old.ss_flags & SS_DISABLE) && !signal_stack_is_ours(&old))
        syscall(SYS_sigaltstack, &old, NULL);
    return true;
}

void signal_stack_install(void)
{
    if (!own)
        own = take_stack();
    if (own)
        replace_stack((stack_t){.ss_sp = own->memory, .ss_size = STACK_SIZE});
}

void signal_stack_remove(void)
{
    if (own && replace_stack((stack_t){.ss_flags = SS_DISABLE})) {
        pool_give(&spare, &own->link);
        own = NULL;
    }
}

bool signal_stack_is_ours(const stack_t *stack)
{
    return own && stack->ss_sp == own->memory;
}

bool signal_stack_is_in_use(void)
{
    stack_t stack;
    return syscall(SYS_sigaltstack, NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK;
}

/* A handler runs with its signal blocked, unless it asked for that not to be. */
bool signal_handler_may_be_running(void)
{
    uint64_t blocked = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof(blocked));
    for (int number = 1; !blocked && number < NSIG; number++) {
        struct {
            sighandler_t handler;
            unsigned long flags;
            void *restorer;
            uint64_t mask;
        } action = {0};
        syscall(SYS_rt_sigaction, number, NULL, &action, sizeof(action.mask));
        if (action.flags & SA_NODEFER)
            return true;
    }
    return blocked != 0;
}
