/* A store with something of everything in it, which is damaged and then finished as by a recorder.
 */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "../unit/check.h"
#include "base/clock.h"
#include "base/file.h"
#include "regions/fold.h"
#include "regions/values.h"
#include "results/description.h"
#include "results/finish.h"
#include "store/value_names.h"

static struct {
    struct store store;
    struct store_view view;
    struct result_info description;
    struct arena arena;
    char *intact;
    size_t size;
    int64_t rows;
} sample;

static void *from_sample(size_t size)
{
    return store_alloc(&sample.store, size);
}

static void mark(struct tree *tree, const char *steps)
{
    int64_t now = 1;
    for (; *steps; steps += 2) {
        const char name[] = {steps[1], '/', '"', '\0'};
        struct tree_step step = tree_find(tree, name);
        if (*steps == '+')
            tree_begin(tree, &step, now += 10);
        else
            tree_end(tree, name, now += 10);
        const struct value_sum half = {.key = added_value_key("value.n"), .sum = 0.5};
        values_add_all(tree, &tree->current->values, &half, 1);
        values_add_all(tree, &tree->values, &half, 1);
    }
}

static struct thread_record *add_thread(struct tree *tree, const struct slot_layout *layout)
{
    static struct arena arena = {.source = from_sample};
    struct thread_record *record = from_sample(sizeof(*record));
    record->counters = from_sample(counter_state_size(layout));
    record->serial = record->index = (uintptr_t)record;
    struct counter_arrays arrays = counter_state_arrays(record->counters, layout);
    *tree = (struct tree){.setting = {&record->rows, &arena, layout->slot_count, true,
                                      arrays.counted, arrays.discarded}};
    store_add_thread(&sample.store, record);
    return record;
}

static void add_threads(const struct slot_layout *layout)
{
    struct tree running;
    struct tree ended;
    struct tree sum;
    add_thread(&running, layout);
    CHECK(tree_start(&running, 1));
    mark(&running, "+a+b-a-b+c+a+c-c");
    struct thread_record *folded = add_thread(&ended, layout);
    CHECK(tree_start(&ended, 1));
    mark(&ended, "+a+b-b+b-b-a");
    tree_finish(&ended, 100);
    struct thread_record *fold = add_thread(&sum, layout);
    CHECK(fold_start(&sum));
    fold_add(&sum, &folded->rows);
    folded->serial = 0;
    fold->counters = NULL;
    fold->is_fold = fold->has_ended = true;
}

static void make_sample(void)
{
    struct arena *arena = &sample.arena;
    int fd;
    clock_start(false);
    CHECK(store_create(&sample.store, &fd) && store_view_open(&sample.view, fd));
    const struct schedule *schedule = schedule_build(
        arena, plan_for_events(arena, "task-clock,page-faults,minor-faults"), ALL_PASSES);
    const struct run run = {.name = "run", .launch = {.rank = 1, .ranks = 2}};
    sample.description = description_make(arena, schedule, &run, (char *[]){"app", NULL});
    *ARENA_PUSH(arena, sample.description.metrics, sample.description.metric_count) =
        (struct metric_info){"rate", "page-faults / max(calls, 1)", false};
    sample.description.has_percentiles = true;
    char buffer[4096];
    struct text text = TEXT_IN(buffer);
    result_info_write(&text, &sample.description);

    struct store_header *header = sample.store.header;
    CHECK(store_set_layout(&sample.store, &schedule->layout));
    header->description = store_copy(&sample.store, text.data, text.length);
    header->description_size = text.length;
    header->costs[0] = from_sample((schedule->slot_count + 1) * sizeof(struct marker_cost));
    store_add_omission(&sample.store, "f", "too short");
    CHECK(value_names_add(&sample.store, "value.n", false));
    add_threads(&schedule->layout);
    sample.size = header->used;
    CHECK(sample.size <= STORE_FIRST_SEGMENT);
    sample.intact = memcpy(arena_alloc(arena, sample.size), header, sample.size);
}

static void observe_thread(struct observer *observer, const struct thread_record *original,
                           const struct thread_record *copy, struct descriptor leaders[],
                           size_t leader_count, struct outside_usage *usage)
{
    (void)observer, (void)original, (void)copy;
    for (size_t i = 0; i < leader_count; i++)
        leaders[i].fd = -1;
    *usage = (struct outside_usage){{5, 50, 500}, .is_known = true};
}

static struct usage observe_process(struct observer *observer)
{
    (void)observer;
    return (struct usage){5, 50, 500};
}

/* Whatever the store holds, there is a result: with its rows, or with none and a note. */
static bool finish_sample(void)
{
    static int csv = -1;
    if (csv < 0)
        csv = memfd_create("csv", 0);
    CHECK(ftruncate(csv, 0) == 0 && lseek(csv, 0, SEEK_SET) == 0);
    struct arena arena = {0};
    struct finish finish = {.arena = &arena,
                            .store = &sample.view,
                            .observer = &(struct observer){observe_thread, observe_process},
                            .ending = {ENDING_EXIT, 0},
                            .died_at = 1000,
                            .unseen = &(struct unseen){.thread_count = 0}};
    char buffer[256];
    struct text out = text_to_file(buffer, sizeof(buffer), csv);
    bool has_result = finish_describe(&finish, NULL, &sample.description);
    CHECK(has_result || !sample.view.header->description);
    if (has_result) {
        finish.source.write_rows(&finish.source, 0, &out);
        CHECK(text_flush(&out) == 0);
        CHECK_EQUAL(lseek(csv, 0, SEEK_END) > 0, finish.process.rows > 0);
        CHECK(!finish.damage || (finish.process.rows == 0 && finish.info.omission_count > 0));
        result_info_write(&out, &finish.info);
    }
    sample.rows = finish.process.rows;
    arena_release(&arena);
    return has_result && !finish.damage;
}

/* Each six bytes change one word. Returns whether the reader found nothing wrong. */
static bool finish_damaged_store(const uint8_t *edits, size_t size)
{
    if (!sample.intact)
        make_sample();
    uint64_t *words = memcpy(sample.store.header, sample.intact, sample.size);
    size_t count = sample.size / sizeof(*words);
    for (; size >= 6; edits += 6, size -= 6) {
        uint64_t *word = &words[(size_t)(edits[0] | edits[1] << 8) % count];
        size_t number = (size_t)(edits[3] | edits[4] << 8);
        const uint64_t values[] = {words[number % count],
                                   (uintptr_t)&words[number % count],
                                   (uintptr_t)words + number * CACHE_LINE % sample.size,
                                   *word ^ (uint64_t)edits[5] << number % 57,
                                   *word + edits[5] - 128,
                                   (uint64_t)edits[5] << number % 64,
                                   ~(uint64_t)number,
                                   hash_mix(number, edits[5])};
        *word = values[edits[2] % COUNT_OF(values)];
    }
    return finish_sample();
}
