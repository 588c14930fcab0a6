#include "results/run.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/hash_table.h"
#include "base/system_call.h"
#include "results/timestamp.h"

#define ENV_ORIGIN "REGIONSTAT_ORIGIN"

/* Two of these and some numbers make a file name, which must stay within NAME_MAX. */
enum { LONGEST_NAME_PART = 96, HASH_DIGITS = 10 };

void run_add_file_name(struct text *path, const char *name)
{
    size_t length = strlen(name);
    size_t kept = length <= LONGEST_NAME_PART ? length : LONGEST_NAME_PART - HASH_DIGITS - 1;
    for (size_t i = 0; i < kept;) {
        size_t width = text_character_length(name + i);
        unsigned char first = (unsigned char)name[i];
        if (width == 0 || first < ' ' || first == '/' || (i == 0 && first == '.')) {
            text_add_char(path, '_');
            i++;
        } else {
            text_add_bytes(path, name + i, width);
            i += width;
        }
    }
    if (kept < length) {
        text_add_char(path, '~');
        text_add_padded(path, (uint32_t)hash_bytes(name, length), HASH_DIGITS);
    }
}

static const char *working_directory(struct arena *arena)
{
    char path[PATH_MAX];
    bool known = system_call(SYS_getcwd, path, sizeof(path)) > 0 && path[0] == '/';
    return known ? arena_strdup(arena, path) : ".";
}

static const char *relative_to(struct arena *arena, const char *base, const char *path)
{
    if (path[0] == '/')
        return path;
    return arena_join(arena, STRINGS(strcmp(base, "/") == 0 ? "" : base, "/", path));
}

static const char *new_name(struct arena *arena, const char *program)
{
    char buffer[NAME_MAX];
    struct text name = TEXT_IN(buffer);
    timestamp_add_compact(&name, clock_ns(CLOCK_REALTIME));
    text_add_char(&name, '-');
    run_add_file_name(&name, program);
    text_add_char(&name, '-');
    text_add_unsigned(&name, (uint64_t)getpid());
    return arena_strdup(arena, text_string(&name));
}

/* A program may overwrite its environment to retitle itself. */
static const char *copy_of_variable(struct arena *arena, char *const environment[],
                                    const char *name)
{
    const char *value = environment_get(environment, name);
    return value ? arena_strdup(arena, value) : NULL;
}

struct run run_find(struct arena *arena, const struct plan *plan, char *const environment[],
                    const char *program)
{
    struct run run = {
        .origin = copy_of_variable(arena, environment, ENV_ORIGIN),
        .launch = launch_detect(arena, environment),
        .invocation = copy_of_variable(arena, environment, ENV_INVOCATION),
        .repeat = copy_of_variable(arena, environment, ENV_REPEAT),
        .repeat_of = copy_of_variable(arena, environment, ENV_REPEAT_OF),
    };
    const char *parents_run = copy_of_variable(arena, environment, ENV_PARENT_RUN);
    if (plan->run_name) {
        run.name = plan->run_name;
    } else if (run.launch.launch_run) {
        run.name = run.launch.launch_run;
        run.parent = parents_run && strcmp(parents_run, run.name) != 0 ? parents_run : NULL;
    } else if (parents_run) {
        run.name = parents_run;
    } else {
        run.name = run.launch.job_run ? run.launch.job_run : new_name(arena, program);
    }

    if (!run.origin)
        run.origin = working_directory(arena);
    char buffer[NAME_MAX];
    struct text component = TEXT_IN(buffer);
    run_add_file_name(&component, run.name);
    run.directory = relative_to(arena, relative_to(arena, run.origin, plan->output_dir),
                                text_string(&component));
    return run;
}

char **run_pass_on(struct arena *arena, const struct run *run, char *const environment[])
{
    char **passed = environment_with(arena, environment, ENV_ORIGIN, run->origin);
    passed = environment_with(arena, passed, ENV_PARENT_RUN, run->name);
    return launch_pass_on(arena, &run->launch, passed);
}

static char **anchor_shim(struct arena *arena, char **environment)
{
    const char *list = environment_get(environment, "LD_PRELOAD");
    const char *name = list ? strstr(list, "/libregionstat") : NULL;
    if (!name)
        return environment;
    const char *entry = name;
    while (entry > list && !strchr(": ", entry[-1]))
        entry--;
    if (*entry == '/' || *entry == '$')
        return environment;
    const char *directory = working_directory(arena);
    if (strpbrk(directory, ": ")) /* the dynamic linker would split it */
        return environment;
    const char *before = arena_strndup(arena, list, (size_t)(entry - list));
    return environment_with(arena, environment, "LD_PRELOAD",
                            arena_join(arena, STRINGS(before, directory, "/", entry)));
}

char **run_anchor_paths(struct arena *arena, char **environment)
{
    const char *config = environment_get(environment, "REGIONSTAT_CONFIG");
    if (config && config[0] != '/')
        environment = environment_with(arena, environment, "REGIONSTAT_CONFIG",
                                       relative_to(arena, working_directory(arena), config));
    return anchor_shim(arena, environment);
}
