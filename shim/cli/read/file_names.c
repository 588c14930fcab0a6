#include "cli/read/file_names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/spelling.h"

enum { EXTENSION_LENGTH = 4 };

bool file_name_is_result(const char *name, const char *extension)
{
    return name[0] != '.' && word_ends_with(name, extension);
}

const char *file_name_with_extension(struct arena *arena, const char *path, const char *extension)
{
    return arena_printf(arena, "%.*s%s", (int)strlen(path) - EXTENSION_LENGTH, path, extension);
}

const char *file_name_in(struct arena *arena, const char *directory, const char *name)
{
    return arena_printf(arena, "%s%s%s", directory, strcmp(directory, "/") ? "/" : "", name);
}

const char *file_name_parent(struct arena *arena, const char *path)
{
    const char *name = basename(path);
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return file_name_in(arena, path, "..");
    return name == path ? "." : arena_strndup(arena, path, MAX((size_t)(name - path) - 1, 1));
}

const char *file_name_resolved(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    const char *rest = "";
    for (const char *start = path;; start = file_name_parent(arena, start)) {
        if (realpath(start, real))
            return arena_printf(arena, "%s%s", *rest && !real[1] ? "" : real, rest);
        const char *name = basename(start);
        if (!name[strspn(name, ".")])
            return path;
        rest = arena_printf(arena, "/%s%s", name, rest);
    }
}
