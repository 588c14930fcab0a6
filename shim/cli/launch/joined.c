#include "cli/launch/joined.h"

#include <math.h>
#include <string.h>

struct reading {
    struct joined *joined;
    size_t pass;
    const struct quantity *calls;
    const struct quantity *time;
    const struct quantity **raw_events; /* NULL for those of other passes */
};

static const struct quantity *find_quantity(const struct record *record, const char *name)
{
    for (size_t i = 0; i < record->quantity_count; i++) {
        if (strcasecmp(record->quantities[i].total->name, name) == 0)
            return &record->quantities[i];
    }
    return NULL;
}

static void find_columns(struct reading *reading, const struct record *record)
{
    const struct plan *plan = reading->joined->plan;
    reading->calls = find_quantity(record, "calls");
    reading->time = find_quantity(record, "time_ns");
    reading->raw_events = arena_alloc(reading->joined->arena,
                                      plan->raw_event_count * sizeof(const struct quantity *));
    for (size_t i = 0; i < plan->raw_event_count; i++)
        reading->raw_events[i] = find_quantity(record, plan->raw_events[i].name);
}

static struct joined_row *add_row(struct joined *joined, const struct record *record, uint64_t hash)
{
    struct arena *arena = joined->arena;
    struct joined_row *row = arena_alloc(arena, sizeof(*row));
    *row = (struct joined_row){
        .order = joined->row_count,
        .thread_index = record->fields[COLUMN_THREAD_INDEX]->number,
        .tid = record->fields[COLUMN_TID]->number,
        .depth = record->fields[COLUMN_DEPTH]->number,
        .thread = arena_strdup(arena, record->fields[COLUMN_THREAD]->text),
        .region = arena_strdup(arena, record->fields[COLUMN_REGION]->text),
        .path = arena_strdup(arena, record->fields[COLUMN_PATH]->text),
        .raw_events = arena_alloc(arena, joined->plan->raw_event_count * sizeof(*row->raw_events)),
    };
    for (size_t i = 0; i < JOINED_TIMES; i++)
        row->times[i] = NAN;
    for (size_t i = 0; i < joined->plan->raw_event_count; i++)
        row->raw_events[i] = (struct joined_count){NAN, NAN, NAN};
    hash_table_add(&joined->table, arena, &row->link, hash);
    return *ARENA_PUSH(arena, joined->rows, joined->row_count) = row;
}

/* A thread may have a path twice; its first then matches the first, and so on. */
static struct joined_row *find_row(const struct reading *reading, const struct record *record)
{
    struct joined *joined = reading->joined;
    const struct csv_column *path = record->fields[COLUMN_PATH];
    amount thread_index = record->fields[COLUMN_THREAD_INDEX]->number;
    uint64_t hash = hash_mix(hash_bytes(path->text, path->length),
                             thread_index >= 0 ? (uint64_t)thread_index : 0);
    struct joined_row *found = NULL;
    for (struct hash_link *link = hash_table_chain(&joined->table, hash); link; link = link->next) {
        struct joined_row *row = (struct joined_row *)link;
        if (row->last_pass < reading->pass && row->thread_index == thread_index &&
            strcmp(row->path, path->text) == 0 && (!found || row->order < found->order))
            found = row;
    }
    return found ? found : add_row(joined, record, hash);
}

static void widen(struct bounds *bounds, const struct quantity *quantity)
{
    amount value = quantity ? quantity->total->number : NAN;
    if (isnan(value))
        return;
    if (bounds->passes == 0 || value < bounds->least)
        bounds->least = value;
    if (bounds->passes++ == 0 || value > bounds->most)
        bounds->most = value;
}

/*
 * What every pass counts is taken from the first or not at all. Otherwise work that moved to
 * another thread in a later pass would be in the sums twice.
 */
static bool may_take(const struct reading *reading, const struct joined_row *row, size_t raw_event)
{
    const struct joined *joined = reading->joined;
    return reading->raw_events[raw_event] && isnan(row->raw_events[raw_event].total) &&
           (reading->pass == 0 || (joined->plan->raw_events[raw_event].source == SOURCE_HARDWARE &&
                                   raw_event != joined->common));
}

static const char *join_record(void *context, const struct record *record)
{
    struct reading *reading = context;
    if (record->number == 0)
        find_columns(reading, record);
    struct joined_row *row = find_row(reading, record);
    row->passes++;
    row->last_pass = reading->pass;
    row->notes |= notes_parse(record->fields[COLUMN_NOTES]->text);
    widen(&row->calls, reading->calls);
    widen(&row->common, reading->raw_events[reading->joined->common]);
    if (reading->pass == 0) {
        const struct csv_column *const times[JOINED_TIMES] = {
            reading->calls->total,         reading->time->total,
            reading->time->self,           record->fields[COLUMN_MIN_NS],
            record->fields[COLUMN_MAX_NS], record->fields[COLUMN_OVERHEAD_NS]};
        for (size_t i = 0; i < JOINED_TIMES; i++)
            row->times[i] = times[i]->number;
    }
    for (size_t i = 0; i < reading->joined->plan->raw_event_count; i++) {
        const struct quantity *raw_event = reading->raw_events[i];
        if (may_take(reading, row, i))
            row->raw_events[i] = (struct joined_count){
                raw_event->total->number, raw_event->self->number,
                raw_event->coverage->name ? (double)raw_event->coverage->number : 1};
    }
    return NULL;
}

const char *joined_add_pass(struct joined *joined, size_t pass, const char *csv, long promised_rows)
{
    return rows_read(joined->arena, csv, (struct rows_promise){.count = promised_rows}, join_record,
                     &(struct reading){.joined = joined, .pass = pass});
}
