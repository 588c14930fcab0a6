#include "functions/doubts.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>

#include "base/system_call.h"
#include "functions/inspect/machine.h"
#include "runtime/own_store.h"
#include "runtime/pause.h"

static void doubt(struct site *site, const char *reason)
{
    if (!__atomic_test_and_set(&site->is_doubted, __ATOMIC_RELAXED))
        own_store_add_omission(site->name, reason);
}

void doubts_loop_or_call(struct site *site)
{
    int saved_errno = errno;
    pause_begin(thread_self);
    doubt(site, "tail calls that lead back to it, if any: they look like the loop at its entry");
    pause_end(thread_self);
    errno = saved_errno;
}

void doubts_jump_down(void)
{
    static bool is_told;
    int saved_errno = errno;
    stack_t for_signals;
    if (!LOAD(is_told) && system_call(SYS_sigaltstack, NULL, &for_signals) == 0 &&
        !(for_signals.ss_flags & SS_ONSTACK) &&
        !__atomic_test_and_set(&is_told, __ATOMIC_RELAXED)) {
        struct thread *thread = pause_self();
        own_store_add_omission("coroutines", "the program changes stacks by longjmp, so a call "
                                             "that spans a change has the wrong time and counts");
        resume_self(thread);
    }
    errno = saved_errno;
}

/* A wait of no time has the kernel read the word. Filters allow that, and Valgrind keeps quiet. */
static bool is_readable(uintptr_t page)
{
    static const struct timespec no_time;
    return system_call(SYS_futex, page, FUTEX_WAIT_PRIVATE, UINT32_MAX, &no_time) == 0 ||
           errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR;
}

static bool stands(const struct patch *patch)
{
    enum { X86_BREAKPOINT = 0xcc }; /* whoever set one there runs the jump in its place */
    uint8_t jump[MACHINE_JUMP_SIZE];
    machine_make_jump(jump, (uintptr_t)patch->code, (uintptr_t)patch->stub);
    size_t first = MACHINE_ELF == EM_X86_64 && *patch->code == X86_BREAKPOINT;
    return memcmp(patch->code + first, jump + first, sizeof(jump) - first) == 0;
}

void doubts_check_patches(struct patch_list patches)
{
    uintptr_t readable = 0;
    for (const struct patch *patch = patches.items; patch < patches.items + patches.count;
         patch++) {
        uintptr_t first = (uintptr_t)patch->code & -SMALLEST_PAGE;
        uintptr_t last = ((uintptr_t)patch->code + MACHINE_JUMP_SIZE - 1) & -SMALLEST_PAGE;
        if ((first != readable && !is_readable(first)) || (last != first && !is_readable(last)))
            continue;
        readable = last;
        if (!stands(patch))
            doubt(patch->site, "its later calls, as the program has overwritten the patch");
    }
}
