#include "results/finish.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "config/plan.h"
#include "results/description.h"
#include "results/ending.h"
#include "results/finish_threads.h"
#include "results/format.h"
#include "results/value_columns.h"

enum { MOST_OMISSIONS = 2000, LONGEST_DESCRIPTION = 16 << 20 };

void finish_add_omission(struct finish *finish, const char *name, const char *reason)
{
    *ARENA_PUSH(finish->arena, finish->info.omissions, finish->info.omission_count) =
        (struct omission_info){name, reason};
}

static void give_up_rows(struct finish *finish, bool lacks_memory)
{
    finish->damage = lacks_memory
                         ? "the recorder had no address space to read them; raise 'ulimit -v'"
                         : "the program has overwritten the memory that held them";
    finish_add_omission(finish, "its rows", finish->damage);
}

static bool read_omissions(struct finish *finish)
{
    struct omission_record head = {.next = finish->header.omissions};
    while (head.next && finish->info.omission_count < MOST_OMISSIONS) {
        const struct omission_record *original = head.next;
        if (!store_view_read(finish->store, original, &head, sizeof(head)) ||
            head.size > LONGEST_DESCRIPTION / MOST_OMISSIONS)
            return false;
        const char *text =
            store_view_copy(finish->store, finish->arena, original->text, head.size, 1);
        if (!text || strlen(text) >= head.size)
            return false;
        finish_add_omission(finish, text, text + strlen(text) + 1);
    }
    return true;
}

static bool read_layout(struct finish *finish)
{
    struct slot_layout *layout = &finish->header.layout;
#define COPY(items, count)                                                                       \
    (layout->items = store_view_copy(finish->store, finish->arena, layout->items, layout->count, \
                                     sizeof(*layout->items)))
    return COPY(groups, group_count) && COPY(terms, term_count) && COPY(columns, column_count) &&
           layout_is_sound(layout) && layout->column_count == finish->info.event_count;
}

static bool read_description(struct finish *finish)
{
    const struct store_header *header = &finish->header;
    const char *text =
        header->magic == STORE_MAGIC && header->description_size <= LONGEST_DESCRIPTION
            ? store_view_copy(finish->store, finish->arena, header->description,
                              header->description_size, 1)
            : NULL;
    struct result_info *info = &finish->info;
    return text && result_info_parse(finish->arena, text, header->description_size, info) &&
           info->format == RESULT_FORMAT_VERSION && info->processes->program && info->host &&
           info->event_count <= PLAN_MAX_EVENTS && info->metric_count <= PLAN_MAX_METRICS;
}

/* The recorder's last write must say why. A failed one is taken for a full disk, or no recorder. */
static bool must_go_without_rows(const struct finish *finish)
{
    return finish->store->mapped && finish->ending.kind != ENDING_NONE;
}

static void walk_rows(struct finish *finish, size_t process_index, struct text *out, bool only_taps)
{
    uint64_t start = text_position(out);
    const struct arena_mark mark = arena_mark(finish->arena);
    jmp_buf escape;
    finish->arena->escape = &escape;
    if (setjmp(escape) != 0) {
        if (finish->damage || !must_go_without_rows(finish)) {
            out->error = ENOMEM;
        } else {
            arena_rewind(finish->arena, mark);
            text_truncate(out, start);
            give_up_rows(finish, true);
        }
    } else if (!finish->damage) {
        struct csv_writer writer = csv_begin(finish->arena, out, &finish->info, process_index);
        writer.taps = finish->taps;
        writer.only_taps = only_taps;
        for (struct row_tap *tap = finish->taps; tap; tap = tap->next)
            tap->begin(tap, &finish->info);
        if (finish_threads(finish, &writer)) {
            finish->process.rows = writer.row_count;
            for (struct row_tap *tap = finish->taps; tap && !out->error; tap = tap->next)
                tap->end(tap);
        } else {
            text_truncate(out, start);
            give_up_rows(finish, finish->store->lacks_memory);
        }
    }
    finish->arena->escape = NULL;
}

static void write_rows(struct result_source *source, size_t process_index, struct text *out)
{
    walk_rows(CONTAINER_OF(source, struct finish, source), process_index, out, false);
}

bool finish_look(struct finish *finish)
{
    char unused[1];
    struct text nowhere = TEXT_IN(unused);
    walk_rows(finish, 0, &nowhere, true);
    return !nowhere.error && !finish->damage;
}

/* The recorder may come to write long after that, and finds a death only when it looks. */
static void take_time_of_leaving(struct finish *finish)
{
    const struct store_header *header = &finish->header;
    finish->has_left = header->left_at && !header->may_outlive_ending &&
                       finish->ending.kind != ENDING_NONE &&
                       endings_equal(finish->ending, header->ending);
    if (finish->has_left)
        finish->died_at = header->left_at;
}

static int64_t end_since_epoch_ns(const struct finish *finish)
{
    int64_t now_ns = clock_ns(CLOCK_REALTIME);
    if (finish->died_at <= 0)
        return now_ns;
    int64_t ago = clock_ticks() - finish->died_at;
    int64_t end_ns = now_ns - (int64_t)((double)MAX(ago, 0) * clock_ns_per_tick());
    return MIN(MAX(end_ns, finish->process.start_ns), now_ns);
}

static void describe(struct finish *finish, const struct result_info *description,
                     const struct result_info *fallback)
{
    const struct store_header *header = &finish->header;
    bool is_described = description || read_description(finish);
    if (description || !is_described)
        finish->info = description ? *description : *fallback;
    finish->process = *finish->info.processes;
    finish->info.processes = &finish->process;
    finish->info.process_count = 1;
    finish->info.omission_count = 0;
    finish->info.cpu = description_cpu();
    if (!is_described || !read_layout(finish) || !read_omissions(finish) ||
        !value_columns_add(finish))
        give_up_rows(finish, finish->store->lacks_memory);

    struct process_info *process = &finish->process;
    if (is_described) {
        process->pid = header->pid;
        process->parent_pid = header->parent_pid;
        process->start_ns = header->start_ns;
    }
    process->rows = 0;
    process->ended = ending_spell(finish->arena, finish->ending);
    process->state = process->ended ? RESULT_STATE_FINAL : RESULT_STATE_CHECKPOINT;
    take_time_of_leaving(finish);
    process->end_ns = end_since_epoch_ns(finish);
    finish->source = (struct result_source){.info = &finish->info, .write_rows = write_rows};
}

bool finish_describe(struct finish *finish, const struct result_info *description,
                     const struct result_info *fallback)
{
    bool is_published = LOAD_ACQUIRE(finish->store->header->description) != NULL;
    store_view_read_header(finish->store, &finish->header);
    if (!is_published && finish->header.magic == STORE_MAGIC)
        return false;
    jmp_buf escape;
    finish->arena->escape = &escape;
    if (setjmp(escape) == 0)
        describe(finish, description, fallback);
    finish->arena->escape = NULL;
    return finish->source.info != NULL;
}
