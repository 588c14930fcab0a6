#include "cli/launch/marker_hint.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/say.h"
#include "cli/launch/preloading.h"
#include "functions/inspect/binary.h"

/* Enough for `mpirun ... numactl ... ./app`, and no work for `cp /usr/bin/[a-z]*`. */
enum { MOST_PROGRAMS = 4 };

static const struct {
    const char *prefix;
    enum marker_tool tool;
    bool is_linked_in; /* often, so a library that defines it may be one that uses it */
} signs[] = {
    {"likwid_markerStartRegion", TOOL_LIKWID, false},
    {"likwid_markerstartregion_", TOOL_LIKWID, false},
    {"PAPI_hl_region_begin", TOOL_PAPI, false},
    {"papif_hl_region_begin", TOOL_PAPI, false},
    {"cali_begin_", TOOL_CALIPER, false},
    {"_ZN4cali8FunctionC", TOOL_CALIPER, false},
    {"_ZN4cali15ScopeAnnotationC", TOOL_CALIPER, false},
    {"_ZN4cali10Annotation5begin", TOOL_CALIPER, false},
    {"_ZN4cali4LoopC", TOOL_CALIPER, false},
    {"__caliper_mod_MOD_cali_begin_", TOOL_CALIPER, false},
    {"__itt_task_begin_ptr", TOOL_ITT, true},
    {"_ZN6Kokkos5Tools20profileLibraryLoaded", TOOL_KOKKOS, true},
    {"_ZN6Kokkos9Profiling20profileLibraryLoaded", TOOL_KOKKOS, true},
};

static tool_set tools_in(const struct symbol_table *table, bool is_program)
{
    tool_set tools = 0;
    for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->count;
         symbol++) {
        const char *name = symbol_name(table, symbol);
        bool is_used = is_program || symbol->st_shndx == SHN_UNDEF;
        for (size_t i = 0; i < COUNT_OF(signs); i++) {
            const char *prefix = signs[i].prefix;
            if ((is_used || signs[i].is_linked_in) && name[0] == prefix[0] &&
                name[1] == prefix[1] && strncmp(name, prefix, strlen(prefix)) == 0)
                tools |= TOOL_BIT(signs[i].tool);
        }
    }
    return tools;
}

/* Has our own dynamic linker list the program's libraries, which runs no code of theirs. */
static FILE *list_libraries(struct arena *arena, const char *program, pid_t *lister)
{
    Dl_info linker;
    int ends[2];
    if (!dladdr((void *)getauxval(AT_BASE), &linker) || pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    const char *search_path = environment_get(environ, "LD_LIBRARY_PATH");
    char *environment[] = {
        search_path ? arena_printf(arena, "LD_LIBRARY_PATH=%s", search_path) : NULL, NULL};
    char *arguments[] = {(char *)linker.dli_fname, "--list", (char *)program, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawn(lister, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *list = error ? NULL : fdopen(ends[0], "r");
    if (!list)
        close(ends[0]);
    return list;
}

/* A line is "\tNAME => PATH (0xADDRESS)", or has the path alone. */
static tool_set tools_in_library(struct arena *arena, char *line)
{
    char *arrow = strstr(line, " => ");
    char *address = strrchr(line, '(');
    struct binary binary;
    if (!address || address == line)
        return 0;
    address[-1] = '\0';
    if (binary_open_alone(arena, arrow ? arrow + strlen(" => ") : line + 1, NULL, &binary))
        return 0;
    tool_set tools = tools_in(&binary.dynamic, false);
    binary_close(&binary);
    return tools;
}

static tool_set tools_in_libraries(struct arena *arena, const char *program)
{
    pid_t lister;
    FILE *list = list_libraries(arena, program, &lister);
    if (!list)
        return 0;
    tool_set tools = 0;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, list) > 0;)
        tools |= tools_in_library(arena, line);
    free(line);
    (void)fclose(list);
    waitpid(lister, NULL, 0);
    return tools;
}

static tool_set tools_in_program(struct arena *arena, const char *path)
{
    struct binary binary;
    if (preloading_obstacle(arena, path) || binary_open_alone(arena, path, NULL, &binary))
        return 0;
    tool_set tools = tools_in(binary_symbols(&binary), true);
    binary_close(&binary);
    return tools | tools_in_libraries(arena, path);
}

void marker_hint_give(struct arena *arena, char *const argv[], tool_set taken)
{
    for (size_t i = 0, programs = 0; argv[i] && programs < MOST_PROGRAMS; i++) {
        const char *path =
            i == 0 || strchr(argv[i], '/') ? preloading_search(arena, argv[i]) : NULL;
        if (!path || !preloading_is_executable(path))
            continue;
        programs++;
        tool_set tools = tools_in_program(arena, path);
        if (tools & ~taken) {
            SAY(argv[i], " has another tool's markers; --markers ",
                marker_tools_list(arena, tools | taken), " makes regions of them");
            return;
        }
    }
}
