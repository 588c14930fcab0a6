#include "base/environment.h"

#include <string.h>

#include "base/text.h"

static const char *value_if_named(const char *entry, const char *name, size_t length)
{
    bool named = entry[0] == name[0] && strncmp(entry, name, length) == 0 && entry[length] == '=';
    return named ? entry + length + 1 : NULL;
}

const char *environment_get(char *const environment[], const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++) {
        const char *value = value_if_named(*environment, name, length);
        if (value)
            return *value ? value : NULL;
    }
    return NULL;
}

char **environment_with(struct arena *arena, char *const environment[], const char *name,
                        const char *value)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    char **copy = arena_alloc(arena, (count + 2) * sizeof(*copy));
    size_t length = strlen(name);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!value_if_named(environment[i], name, length))
            copy[kept++] = environment[i];
    }
    copy[kept] = arena_join(arena, STRINGS(name, "=", value));
    return copy;
}

bool environment_has_valgrind(char *const environment[])
{
    const char *preloaded = environment_get(environment, "LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpreload");
}
