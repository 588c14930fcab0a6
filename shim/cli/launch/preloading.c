#include "cli/launch/preloading.h"

#include <elf.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/say.h"

#define SHIM_NAME "libregionstat.so"

/* Beside the command in the build directory; in ../lib once installed. */
static const char *find_shim(struct arena *arena)
{
    char own[PATH_MAX];
    char found[PATH_MAX];
    const char *directory = realpath("/proc/self/exe", own) ? dirname(own) : ".";
    static const char *const places[] = {".", "../lib", "../lib64"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (realpath(arena_printf(arena, "%s/%s/" SHIM_NAME, directory, places[i]), found))
            return arena_strdup(arena, found);
    }
    SAY("cannot find " SHIM_NAME " in ", directory, " or its ../lib");
    return NULL;
}

static char **append(struct arena *arena, char **environment, const char *variable,
                     const char *item)
{
    const char *before = environment_get(environment, variable);
    return environment_with(arena, environment, variable,
                            before ? arena_printf(arena, "%s:%s", before, item) : item);
}

char **preloading_environment(struct arena *arena, char **environment, tool_set markers)
{
    /* AddressSanitizer otherwise refuses to start behind any preloaded library. */
    const char *sanitizer_options = environment_get(environment, "ASAN_OPTIONS");
    if (!sanitizer_options || !strstr(sanitizer_options, "verify_asan_link_order"))
        environment = append(arena, environment, "ASAN_OPTIONS", "verify_asan_link_order=0");

    const char *preloaded = environment_get(environment, "LD_PRELOAD");
    if (preloaded && strstr(preloaded, SHIM_NAME))
        return environment;
    const char *shim = find_shim(arena);
    if (!shim)
        return NULL;
    if (strpbrk(shim, ":;")) {
        SAY("cannot preload ", shim, ": the dynamic linker splits paths at ':' and ';'");
        return NULL;
    }
    /* The shim does this too, but only after the libraries' constructors, where ITT first looks. */
    if (markers)
        environment = marker_tools_environment(arena, environment, markers,
                                               marker_tools_find_connector(arena, shim));
    if (!strchr(shim, ' '))
        return append(arena, environment, "LD_PRELOAD", shim);
    /* LD_PRELOAD splits at spaces too, and the search path does not. */
    environment = append(arena, environment, "LD_LIBRARY_PATH", dirname(arena_strdup(arena, shim)));
    return append(arena, environment, "LD_PRELOAD", SHIM_NAME);
}

bool preloading_is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *preloading_search(struct arena *arena, const char *command)
{
    if (strchr(command, '/'))
        return command;
    const char *path = getenv("PATH");
    char *rest = arena_strdup(arena, path ? path : "/bin:/usr/bin");
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        const char *candidate = arena_printf(arena, "%s/%s", *directory ? directory : ".", command);
        if (preloading_is_executable(candidate))
            return candidate;
    }
    return NULL;
}

static bool gains_privileges(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static const char *elf_obstacle(int fd)
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return "it is a 32-bit program, and regionstat is 64-bit";
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header.e_phoff + i * header.e_phentsize);
        if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment) ||
            segment.p_type == PT_INTERP)
            return NULL;
    }
    return "it is statically linked, so nothing can be preloaded; link it dynamically";
}

const char *preloading_obstacle(struct arena *arena, const char *command)
{
    const char *path = preloading_search(arena, command);
    /* The dynamic linker has no interpreter of its own, and does preload. */
    if (!path || strstr(path, "/ld-linux"))
        return NULL;
    if (gains_privileges(path))
        return "it gains privileges, so the dynamic linker ignores LD_PRELOAD; run a plain copy";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    const char *obstacle = elf_obstacle(fd);
    close(fd);
    return obstacle;
}
