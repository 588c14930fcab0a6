/* Memory that takes one fault for each page that is touched. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

static inline __attribute__((always_inline)) char *fresh_pages(size_t size)
{
    /* If writable at once, it would join a neighbour, and khugepaged could fill it from there. */
    void *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    if (memory == MAP_FAILED || mprotect(memory, size, PROT_READ | PROT_WRITE) != 0)
        abort();
    return (char *)memory;
}
