#include "cli/read/stand_in.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/read/file_names.h"
#include "results/directory.h"

const char *stand_in_root(struct arena *arena)
{
    const char *root =
        file_name_parent(arena, directory_stand_in(arena, getenv("TMPDIR"), geteuid(), "any"));
    struct stat status;
    bool is_ours =
        lstat(root, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
    return is_ours ? root : NULL;
}

/* STATX_BTIME or STATX_MTIME, or 0 if the file system does not say. */
static int64_t file_time_ns(const char *path, unsigned which)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, which, &status) != 0 || !(status.stx_mask & which))
        return 0;
    struct statx_timestamp time = which == STATX_BTIME ? status.stx_btime : status.stx_mtime;
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

size_t stand_in_find(struct arena *arena, const char *directory, struct stand_in_result **found)
{
    *found = NULL;
    const char *root = stand_in_root(arena);
    if (!root)
        return 0;
    directory = file_name_resolved(arena, directory);
    const char *stand_in = file_name_in(arena, root, basename(directory));
    if (strcmp(file_name_resolved(arena, stand_in), directory) == 0)
        return 0;
    const char **names;
    ssize_t name_count = file_list_directory(arena, stand_in, &names);
    /* What is older belongs to a run of the same name that has since been removed. */
    int64_t born = file_time_ns(
        access(directory, F_OK) == 0 ? directory : file_name_parent(arena, directory), STATX_BTIME);
    size_t count = 0;
    for (ssize_t i = 0; i < name_count; i++) {
        struct stand_in_result result = {.ini = file_name_in(arena, stand_in, names[i])};
        if (file_name_is_result(names[i], ".ini") &&
            file_time_ns(result.ini, STATX_MTIME) >= born &&
            result_info_read(arena, result.ini, &result.info) && result.info.meant_for &&
            strcmp(file_name_resolved(arena, result.info.meant_for), directory) == 0)
            *ARENA_PUSH(arena, *found, count) = result;
    }
    return count;
}

bool stand_in_was_needed(const char *ini)
{
    struct stat status;
    return stat(ini, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

bool stand_in_replaces(struct arena *arena, const struct stand_in_result *result, const char *ini)
{
    struct result_info earlier;
    if (!result_info_read(arena, ini, &earlier))
        return stand_in_was_needed(ini);
    return !earlier.layout && earlier.processes->start_ns == result->info.processes->start_ns;
}
