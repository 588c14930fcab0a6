#include "cli/read/path.h"

#include <string.h>

#include "results/format.h"

static size_t count_slashes(const char *path, size_t length, size_t *last)
{
    size_t count = 0;
    *last = 0;
    for (size_t i = 0; i < length; i++) {
        if (path[i] == '\\') {
            i++;
        } else if (path[i] == '/') {
            *last = i;
            count++;
        }
    }
    return count;
}

size_t path_last_slash(const char *path, size_t length)
{
    size_t last;
    count_slashes(path, length, &last);
    return last;
}

size_t path_depth(const char *path, size_t length)
{
    size_t last;
    return length > 1 ? count_slashes(path, length, &last) : 0;
}

const char *path_region(struct arena *arena, const char *path)
{
    if (!path[1])
        return RESULT_THREAD_REGION;
    const char *name = path + path_last_slash(path, strlen(path)) + 1;
    if (!strchr(name, '\\'))
        return name;
    char *plain = arena_alloc(arena, strlen(name) + 1);
    for (char *out = plain; *name; *out++ = *name++) {
        if (name[0] == '\\' && (name[1] == '\\' || name[1] == '/'))
            name++;
    }
    return plain;
}
