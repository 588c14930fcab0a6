/* Each thread's open calls of patched functions. */
#pragma once

#include "functions/site.h"

struct address_range {
    uintptr_t start;
    uintptr_t size;
};

#pragma GCC visibility push(hidden)

extern struct address_range calls_libc;
/* What glibc scrambles the stack pointer in a jmp_buf with. */
extern uintptr_t calls_pointer_guard;

/* While it is set, this thread's calls are no regions. Returns what it was. */
bool calls_ignore(bool ignore);
/* The site of the last SERVICE_DIVERT in this thread. */
const struct site *calls_diverted(void);
/* The stack pointer that longjmp() would restore. */
uintptr_t calls_jump_target(const void *jump_buffer);

#pragma GCC visibility pop
