#include "cli/read/run_directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/read/file_names.h"
#include "cli/read/stand_in.h"
#include "results/side_file.h"

/* A run is known by its first few .ini files, as a directory may hold many runs of many ranks. */
enum { INIS_LOOKED_AT = 8, LONGEST_ANCESTRY = 64 };

static void learn_from_ini(struct arena *arena, struct run_directory *run,
                           const struct result_info *info)
{
    if (info->run)
        run->name = arena_strdup(arena, info->run);
    if (!run->parent_name && info->parent_run)
        run->parent_name = arena_strdup(arena, info->parent_run);
    if (!run->repeat_of && info->repeat_of)
        run->repeat_of = arena_strdup(arena, info->repeat_of);
    for (size_t i = 0; i < info->process_count; i++) {
        const struct process_info *process = &info->processes[i];
        run->start_ns = MAX(run->start_ns, process->start_ns);
        run->is_unfinished |= process->state && !process->ended;
        if (!run->invocation && process->invocation)
            run->invocation = arena_strdup(arena, process->invocation);
    }
    run->has_ini = true;
}

/* Returns whether it met a CSV, or the empty .ini that a full disk leaves. */
static bool look_at_files(struct arena *arena, struct arena *scratch, struct run_directory *run)
{
    DIR *listing = opendir(run->directory);
    if (!listing)
        return false;
    bool has_traces = false;
    const struct dirent *entry;
    for (size_t looked_at = 0; looked_at < INIS_LOOKED_AT && (entry = readdir(listing));) {
        has_traces |= file_name_is_result(entry->d_name, ".csv");
        if (!file_name_is_result(entry->d_name, ".ini") || entry->d_type == DT_FIFO)
            continue;
        struct result_info info;
        const char *path = file_name_in(scratch, run->directory, entry->d_name);
        if (result_info_read(scratch, path, &info)) {
            learn_from_ini(arena, run, &info);
            looked_at++;
        } else {
            has_traces |= stand_in_was_needed(path);
        }
    }
    closedir(listing);
    return has_traces;
}

bool run_directory_describe(struct arena *arena, struct arena *scratch, const char *directory,
                            struct run_directory *run)
{
    *run = (struct run_directory){.directory = directory, .name = basename(directory)};
    bool has_traces = look_at_files(arena, scratch, run);
    struct stand_in_result *elsewhere;
    if (!run->has_ini && stand_in_find(scratch, directory, &elsewhere) > 0)
        learn_from_ini(arena, run, &elsewhere->info);
    struct stat status;
    if (run->start_ns == 0 && stat(directory, &status) == 0)
        run->start_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
    return run->has_ini || (has_traces && !side_is_folder(basename(directory)));
}

static int compare_run_names(const void *left, const void *right)
{
    return strverscmp(((const struct run_directory *)left)->name,
                      ((const struct run_directory *)right)->name);
}

static bool is_older_than(const char *path, time_t since)
{
    struct stat status;
    return since != 0 && stat(path, &status) == 0 && status.st_mtime < since;
}

/* Those in `source`, which is the listing's own directory or the root of the stand-ins. */
static void add_runs(struct arena *arena, struct run_listing *runs, const char *source,
                     time_t since)
{
    const char **names;
    ssize_t count = source ? file_list_directory(arena, source, &names) : 0;
    struct arena scratch = {0};
    for (ssize_t i = 0; i < count; i++) {
        arena_rewind(&scratch, (struct arena_mark){0});
        struct run_directory run;
        const char *path = file_name_in(arena, runs->directory, names[i]);
        bool is_listed = source != runs->directory && access(path, F_OK) == 0;
        if (names[i][0] != '.' && !is_listed &&
            !is_older_than(file_name_in(&scratch, source, names[i]), since) &&
            run_directory_describe(arena, &scratch, path, &run))
            *ARENA_PUSH(arena, runs->items, runs->count) = run;
    }
    arena_release(&scratch);
}

struct run_listing run_listing_read(struct arena *arena, const char *directory, time_t since)
{
    struct run_listing runs = {.directory = directory};
    add_runs(arena, &runs, directory, since);
    /* On a full disk, a run may not even have got a directory. */
    add_runs(arena, &runs, stand_in_root(arena), since);
    if (runs.count > 0)
        qsort(runs.items, runs.count, sizeof(*runs.items), compare_run_names);
    for (size_t i = 0; i < runs.count; i++) {
        const struct run_directory wanted = {.name = runs.items[i].parent_name};
        if (wanted.name && strcmp(wanted.name, runs.items[i].name) != 0)
            runs.items[i].parent =
                bsearch(&wanted, runs.items, runs.count, sizeof(wanted), compare_run_names);
    }
    return runs;
}

const struct run_directory *run_directory_repeat(const struct run_directory *run, const char *name)
{
    const struct run_directory *found = NULL;
    for (size_t steps = 0; run && steps < LONGEST_ANCESTRY; steps++, run = run->parent) {
        if (run->repeat_of && strcmp(run->repeat_of, name) == 0)
            found = run;
    }
    return found;
}

const char *run_directory_repeat_of(const struct run_directory *run)
{
    for (size_t steps = 0; run && steps < LONGEST_ANCESTRY; steps++, run = run->parent) {
        if (run->repeat_of)
            return run->repeat_of;
    }
    return NULL;
}

bool run_directory_was_launched_by(const struct run_directory *run, const char *name)
{
    for (size_t steps = 0; run && steps < LONGEST_ANCESTRY; steps++, run = run->parent) {
        if (run->parent_name && strcmp(run->parent_name, name) == 0)
            return true;
    }
    return false;
}

const char *run_directory_launcher(const struct run_directory *run)
{
    const char *name = NULL;
    for (size_t steps = 0; run->parent && steps < LONGEST_ANCESTRY; steps++, run = run->parent)
        name = run->parent->name;
    return name;
}
