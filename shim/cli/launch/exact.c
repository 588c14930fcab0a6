#include "cli/launch/exact.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/say.h"
#include "cli/launch/joined_writer.h"
#include "cli/read/file_set.h"
#include "counters/pass.h"

/* One process image in one pass. */
struct pass_result {
    size_t pass;
    const char *csv;
    struct result_info info;
    const char *program;
    long rank;
    int64_t start;
    size_t order; /* of start, among those of its pass, program and rank */
};

struct pass_results {
    struct pass_result *items;
    size_t count;
};

static void add_pass(struct arena *arena, struct pass_results *images, const char *directory,
                     size_t pass)
{
    struct file_set selection = {0};
    /* A pass that left nothing is one that lacks every row. */
    (void)file_set_add(arena, &selection, directory, false);
    for (size_t i = 0; i < selection.count; i++) {
        struct pass_result image = {.pass = pass, .csv = selection.files[i].csv};
        if (!selection.files[i].ini ||
            !result_info_read(arena, selection.files[i].ini, &image.info))
            continue;
        const char *program = image.info.processes->program;
        image.program = program ? program : "";
        image.rank = image.info.processes->rank;
        image.start = image.info.processes->start_ns;
        *ARENA_PUSH(arena, images->items, images->count) = image;
    }
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_roles(const struct pass_result *left, const struct pass_result *right)
{
    int order = strcmp(left->program, right->program);
    return order ? order : COMPARE(left->rank, right->rank);
}

/* Before `order` is set, this sorts each pass by start; afterwards, it brings matches together. */
static int compare_images(const void *left_item, const void *right_item)
{
    const struct pass_result *left = left_item;
    const struct pass_result *right = right_item;
    int order = compare_roles(left, right);
    if (order == 0)
        order = COMPARE(left->order, right->order);
    if (order == 0)
        order = COMPARE(left->pass, right->pass);
    return order ? order : COMPARE(left->start, right->start);
}

static void match_images(struct pass_results *images)
{
    struct pass_result *items = images->items;
    qsort(items, images->count, sizeof(*items), compare_images);
    for (size_t i = 1; i < images->count; i++) {
        if (compare_roles(&items[i - 1], &items[i]) == 0 && items[i - 1].pass == items[i].pass)
            items[i].order = items[i - 1].order + 1;
    }
    qsort(items, images->count, sizeof(*items), compare_images);
}

static bool ran_to_its_end(const struct result_info *info)
{
    const char *ended = info->processes->ended;
    return ended && strncmp(ended, "signal", strlen("signal")) != 0;
}

static int merge_process(struct joined joined, const struct pass_result images[], size_t count,
                         const struct subject *subject)
{
    struct arena scratch = {0};
    joined.arena = &scratch;
    /* If any pass was cut off, the result says so. */
    const struct result_info *ending = NULL;
    const char *error = NULL;
    for (const struct pass_result *image = images; image < images + count && !error; image++) {
        if (!image->csv)
            continue;
        if (!ending || (ran_to_its_end(ending) && !ran_to_its_end(&image->info)))
            ending = &image->info;
        error = joined_add_pass(&joined, image->pass, image->csv, image->info.processes->rows);
        if (error)
            SAY("cannot merge ", image->csv, ": ", error);
    }
    bool failed = error || !joined_write(&joined, *subject, &images[0].info, ending);
    arena_release(&scratch);
    return failed;
}

int exact_merge(const struct plan *plan, const char *const pass_directories[], size_t pass_count,
                const struct run *run)
{
    struct arena arena = {0};
    struct pass_results images = {0};
    for (size_t pass = 0; pass < pass_count; pass++)
        add_pass(&arena, &images, pass_directories[pass], pass);
    if (images.count > 0)
        match_images(&images);

    struct joined joined = {.pass_count = pass_count};
    joined.plan = pass_add_common_event(&arena, plan, &joined.common);
    const struct subject subject = {.schedule = schedule_build(&arena, plan, ALL_PASSES),
                                    .run = *run};
    int status = 0;
    for (size_t first = 0, end = 0; first < images.count; first = end) {
        while (end < images.count && images.items[end].order == images.items[first].order &&
               compare_roles(&images.items[end], &images.items[first]) == 0)
            end++;
        status |= merge_process(joined, &images.items[first], end - first, &subject);
    }
    arena_release(&arena);
    return status;
}
