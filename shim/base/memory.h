/* mmap() by plain system call: allocators and MPI libraries hook libc's. */
#pragma once

#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system_call.h"

/* Returns NULL on failure. */
static inline void *memory_map_at(size_t hint, size_t size, int protection, int flags, int fd)
{
    long address = system_call(SYS_mmap, hint, size, protection, flags, fd, 0L);
    return address == -1 ? NULL : (void *)address;
}

static inline void *memory_map(size_t size, int protection, int flags, int fd)
{
    return memory_map_at(0, size, protection, flags, fd);
}

static inline void memory_unmap(const void *address, size_t size)
{
    system_call(SYS_munmap, address, size);
}
