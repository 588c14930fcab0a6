#include "cli/read/file_set.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/read/file_names.h"
#include "cli/read/run_directory.h"
#include "cli/read/stand_in.h"
#include "results/side_file.h"

/* Returns, sorted, the names of the .ini files in `directory` that they take the place of. */
static size_t add_stand_ins(struct arena *arena, struct arena *scratch, struct file_set *set,
                            const char *directory, const char *first_run, const char ***replaced)
{
    struct stand_in_result *found;
    size_t count = stand_in_find(scratch, directory, &found);
    size_t replaced_count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *ini = arena_strdup(arena, found[i].ini);
        const char *csv = file_name_with_extension(arena, ini, ".csv");
        *ARENA_PUSH(arena, set->files, set->count) = (struct result_files){
            .csv = access(csv, F_OK) == 0 ? csv : NULL,
            .ini = ini,
            .identity = file_name_resolved(arena, csv),
            .first_run = first_run,
            .in_stand_in = true,
        };
        if (stand_in_replaces(scratch, &found[i], file_name_in(scratch, directory, basename(ini))))
            *ARENA_PUSH(scratch, *replaced, replaced_count) = basename(ini);
    }
    if (replaced_count > 0)
        qsort(*replaced, replaced_count, sizeof(**replaced), compare_strings);
    return replaced_count;
}

static void add_directory(struct arena *arena, struct file_set *set, const char *directory,
                          const char *first_run)
{
    struct arena scratch = {0};
    const char **names;
    ssize_t count = file_list_directory(&scratch, directory, &names);
    if (count > 0)
        qsort(names, (size_t)count, sizeof(*names), compare_strings);
    const char *real = file_name_resolved(&scratch, directory);
    const char **replaced = NULL;
    size_t replaced_count = add_stand_ins(arena, &scratch, set, directory, first_run, &replaced);
    for (ssize_t i = 0; i < count; i++) {
        bool is_csv = file_name_is_result(names[i], ".csv");
        if (!is_csv && !file_name_is_result(names[i], ".ini"))
            continue;
        const char *twin = file_name_with_extension(&scratch, names[i], is_csv ? ".ini" : ".csv");
        bool has_twin = bsearch(&twin, names, (size_t)count, sizeof(*names), compare_strings);
        if ((!is_csv && has_twin) ||
            (replaced && bsearch(is_csv ? &twin : &names[i], replaced, replaced_count,
                                 sizeof(*replaced), compare_strings)))
            continue;
        const char *path = file_name_in(arena, directory, names[i]);
        *ARENA_PUSH(arena, set->files, set->count) = (struct result_files){
            .csv = is_csv ? path : NULL,
            .ini = !is_csv    ? path
                   : has_twin ? file_name_in(arena, directory, twin)
                              : NULL,
            .identity = file_name_in(arena, real, names[i]),
            .first_run = first_run,
        };
    }
    arena_release(&scratch);
}

static void add_launches(struct arena *arena, struct file_set *set, const struct run_listing *runs,
                         const char *name)
{
    for (size_t i = 0; i < runs->count; i++) {
        if (run_directory_was_launched_by(&runs->items[i], name))
            add_directory(arena, set, runs->items[i].directory, name);
    }
}

static void add_repeats(struct arena *arena, struct file_set *set, const struct run_listing *runs,
                        const char *name)
{
    for (size_t i = 0; i < runs->count; i++) {
        const struct run_directory *repeat = run_directory_repeat(&runs->items[i], name);
        if (repeat)
            add_directory(arena, set, runs->items[i].directory, repeat->name);
    }
}

static void add_newest(struct arena *arena, struct file_set *set, const struct run_listing *runs,
                       const char *directory)
{
    const struct run_directory *newest = &runs->items[0];
    for (size_t i = 1; i < runs->count; i++) {
        if (runs->items[i].start_ns >= newest->start_ns)
            newest = &runs->items[i];
    }
    const char *repeated = run_directory_repeat_of(newest);
    if (repeated) {
        add_repeats(arena, set, runs, repeated);
    } else {
        add_directory(arena, set, newest->directory, NULL);
        add_launches(arena, set, runs, newest->name);
    }
    set->is_newest = true;
    set->remark = arena_printf(arena, "the newest in %s", directory);
    if (!repeated && newest->parent)
        set->remark =
            arena_printf(arena, "%s, launched from %s", set->remark, newest->parent->directory);
}

static void add_file(struct arena *arena, struct file_set *set, const char *path)
{
    struct result_files files = {.csv = path, .named = true};
    if (word_ends_with(path, ".ini") || word_ends_with(path, ".csv")) {
        const char *csv =
            word_ends_with(path, ".csv") ? path : file_name_with_extension(arena, path, ".csv");
        const char *ini =
            word_ends_with(path, ".ini") ? path : file_name_with_extension(arena, path, ".ini");
        files.csv = access(csv, F_OK) == 0 ? csv : NULL;
        files.ini = access(ini, F_OK) == 0 ? ini : NULL;
    }
    files.identity = file_name_resolved(arena, files.csv ? files.csv : path);
    *ARENA_PUSH(arena, set->files, set->count) = files;
}

/* Kept, as a shell's wildcard would otherwise list the directory once for each run in it. */
static const struct run_listing *siblings_of(struct arena *arena, struct file_set *set,
                                             const char *path)
{
    const char *parent = file_name_parent(arena, path);
    if (!set->siblings || strcmp(set->siblings->directory, parent) != 0) {
        set->siblings = arena_alloc(arena, sizeof(*set->siblings));
        *set->siblings = run_listing_read(arena, parent, set->since);
    }
    return set->siblings;
}

void file_set_add_directory(struct arena *arena, struct file_set *set, const char *directory)
{
    add_directory(arena, set, directory, NULL);
}

void file_set_add_repeats(struct arena *arena, struct file_set *set, const char *path)
{
    add_repeats(arena, set, siblings_of(arena, set, path), basename(path));
}

/* DIR/v1.1 may be the first repeat of v1, while v1.1 has repeats of its own; or a name was reused.
 */
static bool means_repeats(struct arena *arena, struct file_set *set, const char *path,
                          const struct run_directory *run)
{
    const struct run_listing *siblings = siblings_of(arena, set, path);
    for (size_t i = 0; i < siblings->count; i++) {
        const struct run_directory *other = &siblings->items[i];
        if (!other->repeat_of || strcmp(other->repeat_of, basename(path)) != 0)
            continue;
        bool repeats = run->repeat_of || other->start_ns >= run->start_ns;
        set->remark = arena_printf(
            arena, repeats ? "not the single run in %s" : "not the older repeats of %s", path);
        if (repeats)
            return true;
    }
    return false;
}

static void add_from_directory(struct arena *arena, struct file_set *set, const char *path,
                               bool every_run)
{
    struct run_directory run;
    struct arena scratch = {0};
    bool has_results = run_directory_describe(arena, &scratch, path, &run);
    arena_release(&scratch);
    struct run_listing inside =
        run.has_ini ? (struct run_listing){0} : run_listing_read(arena, path, 0);
    if (inside.count > 0 && every_run) {
        for (size_t i = 0; i < inside.count; i++)
            add_directory(arena, set, inside.items[i].directory,
                          run_directory_launcher(&inside.items[i]));
    } else if (inside.count > 0) {
        add_newest(arena, set, &inside, path);
    } else if (has_results && means_repeats(arena, set, path, &run)) {
        file_set_add_repeats(arena, set, path);
        return;
    } else if (has_results) {
        add_directory(arena, set, path, NULL);
    }
    /* A run that was copied or renamed has left its launches behind. */
    if (inside.count == 0 && strcmp(run.name, basename(file_name_resolved(arena, path))) == 0)
        add_launches(arena, set, siblings_of(arena, set, path), run.name);
}

const char *file_set_add(struct arena *arena, struct file_set *set, const char *path,
                         bool every_run)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    path = strcmp(path, "-") == 0 ? "/dev/stdin" : arena_strndup(arena, path, length);

    size_t before = set->count;
    struct stat status;
    int error = stat(path, &status) == 0 && access(path, R_OK) == 0 ? 0 : errno;
    if (!error && S_ISDIR(status.st_mode))
        add_from_directory(arena, set, path, every_run);
    else if (!error)
        add_file(arena, set, path);
    else if (error == ENOENT)
        add_directory(arena, set, path, NULL); /* for what its stand-in holds */
    if (set->count == before) {
        file_set_add_repeats(arena, set, path);
        if (error) /* `programs` may have left the launcher itself unmeasured */
            add_launches(arena, set, siblings_of(arena, set, path), basename(path));
    }
    /* RUN/ and a shell's wildcard name the side files' folders along with the results. */
    if (set->count > before || (!error && before > 0 && side_is_folder(basename(path))))
        return NULL;
    return arena_printf(arena, "%s: %s", path, error ? text_of_errno(error) : "it holds no result");
}
