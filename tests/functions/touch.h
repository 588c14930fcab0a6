/* Takes a known number of page faults, in a function of its own. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "apart.h"

APART static void touch(long pages)
{
    size_t size = (size_t)pages * (size_t)getpagesize();
    volatile char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += (size_t)getpagesize())
        memory[at] = 1;
}
