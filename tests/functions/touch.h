/* Takes a known number of page faults, in a function of its own. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "../programs/fresh_pages.h"
#include "apart.h"

APART static void touch(long pages)
{
    size_t size = (size_t)pages * (size_t)getpagesize();
    volatile char *memory = fresh_pages(size);
    for (size_t at = 0; at < size; at += (size_t)getpagesize())
        memory[at] = 1;
}
