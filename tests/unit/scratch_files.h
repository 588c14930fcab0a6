/* A directory for a unit test's files, which is its working directory and goes when it passes. */
#pragma once

#include <ftw.h>
#include <unistd.h>

#include "check.h"

static char scratch_name[] = "regionstat-test-XXXXXX";

static inline void scratch_enter(void)
{
    const char *temporary = getenv("TMPDIR");
    CHECK(chdir(temporary ? temporary : "/tmp") == 0);
    CHECK(mkdtemp(scratch_name) && chdir(scratch_name) == 0);
}

static inline int scratch_remove(const char *path, const struct stat *status, int kind,
                                 struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

static inline void scratch_leave(void)
{
    CHECK(chdir("..") == 0 && nftw(scratch_name, scratch_remove, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

static inline void scratch_write(const char *path, const char *bytes, size_t length)
{
    unlink(path); /* ext4 would flush a file that is truncated and written again */
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}
