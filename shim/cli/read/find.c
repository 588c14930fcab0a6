#include "cli/read/find.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/read/info.h"

/* A run is known by its first few .ini files, as a directory may hold many runs of many ranks. */
enum { SAMPLED_INIS = 8, RUNS_PER_SCRATCH = 64, EXTENSION_LENGTH = 4, LONGEST_ANCESTRY = 64 };

struct run {
    const char *directory;

    const char *name;
    const char *parent_name;
    const char *repeat_of;
    const struct run *parent;
    double start;
    bool has_ini;
};

struct runs {
    const char *directory;
    struct run *items;
    size_t count;
};

static bool is_result_name(const char *name, const char *extension)
{
    return name[0] != '.' && word_ends_with(name, extension);
}

static const char *with_extension(struct arena *arena, const char *path, const char *extension)
{
    return arena_printf(arena, "%.*s%s", (int)strlen(path) - EXTENSION_LENGTH, path, extension);
}

static const char *joined(struct arena *arena, const char *directory, const char *name)
{
    return arena_printf(arena, "%s%s%s", directory, strcmp(directory, "/") ? "/" : "", name);
}

static const char *resolved(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? arena_strdup(arena, real) : path;
}

static void learn_from_ini(struct arena *arena, struct run *run, const struct info *info)
{
    const char *name = info_copy(arena, info, "result", "run");
    run->name = name ? name : run->name;
    if (!run->parent_name)
        run->parent_name = info_copy(arena, info, "result", "parent_run");
    if (!run->repeat_of)
        run->repeat_of = info_copy(arena, info, "result", "repeat_of");
    run->start = MAX(run->start, info_time(info, "result", "start"));
    run->has_ini = true;
}

/* False if the directory holds no result. */
static bool describe_run(struct arena *arena, struct arena *scratch, const char *directory,
                         struct run *run)
{
    *run = (struct run){.directory = directory, .name = basename(directory)};
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    bool has_csv = false;
    const struct dirent *entry;
    for (size_t sampled = 0; sampled < SAMPLED_INIS && (entry = readdir(listing));) {
        struct info info;
        has_csv |= is_result_name(entry->d_name, ".csv");
        if (is_result_name(entry->d_name, ".ini") && entry->d_type != DT_FIFO &&
            info_read(scratch, joined(scratch, directory, entry->d_name), &info)) {
            learn_from_ini(arena, run, &info);
            sampled++;
        }
    }
    struct stat status;
    if (run->start == 0 && fstat(dirfd(listing), &status) == 0)
        run->start = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
    closedir(listing);
    return run->has_ini || has_csv;
}

static int compare_run_names(const void *left, const void *right)
{
    return strverscmp(((const struct run *)left)->name, ((const struct run *)right)->name);
}

static bool has_changed_since(const char *path, time_t since)
{
    struct stat status;
    return since == 0 || (stat(path, &status) == 0 && status.st_mtime >= since);
}

static struct runs list_runs(struct arena *arena, const char *directory, time_t since)
{
    struct runs runs = {.directory = directory};
    const char **names;
    ssize_t count = file_list_directory(arena, directory, &names);
    struct arena scratch = {0};
    for (ssize_t i = 0; i < count; i++) {
        if (i % RUNS_PER_SCRATCH == 0)
            arena_release(&scratch);
        struct run run;
        const char *path = joined(arena, directory, names[i]);
        if (names[i][0] != '.' && has_changed_since(path, since) &&
            describe_run(arena, &scratch, path, &run))
            *ARENA_PUSH(arena, runs.items, runs.count) = run;
    }
    arena_release(&scratch);
    if (runs.count > 0)
        qsort(runs.items, runs.count, sizeof(struct run), compare_run_names);
    for (size_t i = 0; i < runs.count; i++) {
        const struct run wanted = {.name = runs.items[i].parent_name};
        if (wanted.name && strcmp(wanted.name, runs.items[i].name) != 0)
            runs.items[i].parent =
                bsearch(&wanted, runs.items, runs.count, sizeof(wanted), compare_run_names);
    }
    return runs;
}

/* The outermost of `run` and those that launched it which is `name` or a repeat of it. */
static const struct run *ancestor_called(const struct run *run, const char *name)
{
    const struct run *found = NULL;
    for (size_t steps = 0; run && steps < LONGEST_ANCESTRY; steps++, run = run->parent) {
        if (run->repeat_of && strcmp(run->repeat_of, name) == 0)
            found = run;
    }
    return found;
}

static const char *repeated_run(const struct run *run)
{
    for (size_t steps = 0; run && steps < LONGEST_ANCESTRY; steps++, run = run->parent) {
        if (run->repeat_of)
            return run->repeat_of;
    }
    return NULL;
}

static bool was_launched_by(const struct run *run, const char *name)
{
    for (size_t steps = 0; run && steps < LONGEST_ANCESTRY; steps++, run = run->parent) {
        if (run->parent_name && strcmp(run->parent_name, name) == 0)
            return true;
    }
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_directory(struct arena *arena, struct selection *selection, const char *directory,
                          const char *first_run)
{
    struct arena scratch = {0};
    const char **names;
    ssize_t count = file_list_directory(&scratch, directory, &names);
    if (count > 0)
        qsort(names, (size_t)count, sizeof(*names), compare_names);
    const char *real = resolved(&scratch, directory);
    for (ssize_t i = 0; i < count; i++) {
        bool is_csv = is_result_name(names[i], ".csv");
        if (!is_csv && !is_result_name(names[i], ".ini"))
            continue;
        const char *twin = with_extension(&scratch, names[i], is_csv ? ".ini" : ".csv");
        bool has_twin = bsearch(&twin, names, (size_t)count, sizeof(*names), compare_names);
        if (!is_csv && has_twin)
            continue;
        const char *path = joined(arena, directory, names[i]);
        *ARENA_PUSH(arena, selection->files, selection->count) = (struct result_files){
            .csv = is_csv ? path : NULL,
            .ini = !is_csv    ? path
                   : has_twin ? joined(arena, directory, twin)
                              : NULL,
            .identity = joined(arena, real, names[i]),
            .first_run = first_run,
        };
    }
    arena_release(&scratch);
}

static void add_launches(struct arena *arena, struct selection *selection, const struct runs *runs,
                         const char *name)
{
    for (size_t i = 0; i < runs->count; i++) {
        if (was_launched_by(&runs->items[i], name))
            add_directory(arena, selection, runs->items[i].directory, name);
    }
}

static void add_repeats(struct arena *arena, struct selection *selection, const struct runs *runs,
                        const char *name)
{
    for (size_t i = 0; i < runs->count; i++) {
        const struct run *repeat = ancestor_called(&runs->items[i], name);
        if (repeat)
            add_directory(arena, selection, runs->items[i].directory, repeat->name);
    }
}

static void add_newest(struct arena *arena, struct selection *selection, const struct runs *runs,
                       const char *directory)
{
    const struct run *newest = &runs->items[0];
    for (size_t i = 1; i < runs->count; i++) {
        if (runs->items[i].start >= newest->start)
            newest = &runs->items[i];
    }
    const char *repeated = repeated_run(newest);
    if (repeated) {
        add_repeats(arena, selection, runs, repeated);
    } else {
        add_directory(arena, selection, newest->directory, NULL);
        add_launches(arena, selection, runs, newest->name);
    }
    selection->remark = arena_printf(arena, "the newest in %s", directory);
    if (!repeated && newest->parent)
        selection->remark = arena_printf(arena, "%s, launched from %s", selection->remark,
                                         newest->parent->directory);
}

static void add_file(struct arena *arena, struct selection *selection, const char *path)
{
    struct result_files files = {.csv = path, .named = true};
    if (word_ends_with(path, ".ini") || word_ends_with(path, ".csv")) {
        const char *csv = word_ends_with(path, ".csv") ? path : with_extension(arena, path, ".csv");
        const char *ini = word_ends_with(path, ".ini") ? path : with_extension(arena, path, ".ini");
        files.csv = access(csv, F_OK) == 0 ? csv : NULL;
        files.ini = access(ini, F_OK) == 0 ? ini : NULL;
    }
    files.identity = resolved(arena, files.csv ? files.csv : path);
    *ARENA_PUSH(arena, selection->files, selection->count) = files;
}

static const char *parent_directory(struct arena *arena, const char *path)
{
    const char *name = basename(path);
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return joined(arena, path, "..");
    return name == path ? "." : arena_strndup(arena, path, MAX((size_t)(name - path) - 1, 1));
}

/* Kept, as a shell's wildcard would otherwise list the directory once for each run in it. */
static const struct runs *siblings_of(struct arena *arena, struct selection *selection,
                                      const char *path)
{
    const char *parent = parent_directory(arena, path);
    if (!selection->siblings || strcmp(selection->siblings->directory, parent) != 0) {
        selection->siblings = arena_alloc(arena, sizeof(*selection->siblings));
        *selection->siblings = list_runs(arena, parent, selection->since);
    }
    return selection->siblings;
}

void selection_add_repeats(struct arena *arena, struct selection *selection, const char *path)
{
    add_repeats(arena, selection, siblings_of(arena, selection, path), basename(path));
}

static void add_from_directory(struct arena *arena, struct selection *selection, const char *path,
                               bool every_run)
{
    struct run run;
    struct arena scratch = {0};
    bool has_results = describe_run(arena, &scratch, path, &run);
    arena_release(&scratch);
    struct runs inside = run.has_ini ? (struct runs){0} : list_runs(arena, path, 0);
    if (inside.count > 0 && every_run) {
        for (size_t i = 0; i < inside.count; i++)
            add_directory(arena, selection, inside.items[i].directory, NULL);
    } else if (inside.count > 0) {
        add_newest(arena, selection, &inside, path);
    } else if (has_results) {
        add_directory(arena, selection, path, NULL);
    }
    /* A run that was copied or renamed has left its launches behind. */
    if (inside.count == 0 && strcmp(run.name, basename(resolved(arena, path))) == 0)
        add_launches(arena, selection, siblings_of(arena, selection, path), run.name);
}

const char *selection_add(struct arena *arena, struct selection *selection, const char *path,
                          bool every_run)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    path = strcmp(path, "-") == 0 ? "/dev/stdin" : arena_strndup(arena, path, length);

    size_t before = selection->count;
    struct stat status;
    int error = stat(path, &status) == 0 && access(path, R_OK) == 0 ? 0 : errno;
    if (!error && S_ISDIR(status.st_mode))
        add_from_directory(arena, selection, path, every_run);
    else if (!error)
        add_file(arena, selection, path);
    if (selection->count == before) {
        selection_add_repeats(arena, selection, path);
        if (error) /* `programs` may have left the launcher itself unmeasured */
            add_launches(arena, selection, siblings_of(arena, selection, path), basename(path));
    }
    if (selection->count > before)
        return NULL;
    return arena_printf(arena, "%s: %s", path, error ? text_of_errno(error) : "it holds no result");
}
