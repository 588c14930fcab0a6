#include "runtime/signal_stack.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/pool.h"

/* Roomy, as the program's SA_ONSTACK handlers run on it too. Untouched, it takes no memory. */
enum { STACK_SIZE = 256 << 10 };

struct signal_stack {
    struct pool_link link;
    void *memory;
};

static struct arena handles;
static struct arena stacks;
static struct pool spare;
static THREAD_LOCAL struct signal_stack *own;

static stack_t current_stack(void)
{
    stack_t stack = {.ss_flags = SS_DISABLE};
    syscall(SYS_sigaltstack, NULL, &stack);
    return stack;
}

static struct signal_stack *take_stack(void)
{
    struct pool_link *link = pool_take(&spare);
    if (link)
        return CONTAINER_OF(link, struct signal_stack, link);
    struct signal_stack *stack = arena_try_alloc(&handles, sizeof(*stack));
    if (stack)
        stack->memory = arena_try_alloc(&stacks, STACK_SIZE);
    return stack && stack->memory ? stack : NULL;
}

void signal_stack_install(void)
{
    if (!(current_stack().ss_flags & SS_DISABLE))
        return;
    if (!own)
        own = take_stack();
    if (own)
        syscall(SYS_sigaltstack, &(stack_t){.ss_sp = own->memory, .ss_size = STACK_SIZE}, NULL);
}

void signal_stack_remove(void)
{
    stack_t stack = current_stack();
    if (!own || (signal_stack_is_ours(&stack) &&
                 syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;
    pool_give(&spare, &own->link);
    own = NULL;
}

bool signal_stack_is_ours(const stack_t *stack)
{
    return own && stack->ss_sp == own->memory;
}

bool signal_stack_is_in_use(void)
{
    return current_stack().ss_flags & SS_ONSTACK;
}
