#include "results/thread_rows.h"

#include "results/format.h"

static void set_counts(struct result_row *cells, const struct slot_layout *layout,
                       const struct row *row)
{
    cells->notes |= count_events(layout, &row->total, cells->totals);
    if (row_is_leaf(row))
        memcpy(cells->selfs, cells->totals, layout->column_count * sizeof(*cells->selfs));
    else
        cells->notes |= count_events(layout, &row->self, cells->selfs);
    if (row->total.slots[SLOT_FROM_RUSAGE] && !row->total.slots[SLOT_UNREAD])
        cells->notes |= NOTE_BIT(NOTE_RUSAGE);
}

static void set_numbers(struct result_row *cells, const struct row *row)
{
    /* A worker's stays in the starter's regions are no calls, and nor are a coroutine's. */
    bool has_extremes = !(row->notes & (NOTE_BIT(NOTE_TEAM) | NOTE_BIT(NOTE_SUSPENDED)));
    cells->cells[COLUMN_THREADS].number = row->folded_threads ? (int64_t)row->folded_threads : 1;
    cells->cells[COLUMN_DEPTH].number = row->depth;
    cells->cells[COLUMN_CALLS].number = (int64_t)row->calls;
    cells->cells[COLUMN_TIME_NS].number = row->total.time_ns;
    cells->cells[COLUMN_SELF_NS].number = row->self.time_ns;
    cells->cells[COLUMN_MIN_NS].number = has_extremes ? row->min_ns : NO_NUMBER;
    cells->cells[COLUMN_MAX_NS].number = has_extremes ? row->max_ns : NO_NUMBER;
    cells->distribution = has_extremes ? row->distribution : (struct distribution){0};
    cells->cells[COLUMN_OVERHEAD_NS].number = row->overhead_ns;
    cells->self_cpu_ns = row->self.time_ns - (int64_t)row->self.slots[SLOT_OFF_CPU_NS];
}

static const struct row *next_in_preorder(const struct row *row)
{
    if (row->first_child)
        return row->first_child;
    while (row && !row->next_sibling)
        row = row->parent;
    return row ? row->next_sibling : NULL;
}

/* The path of the last row, and where each of its names ends. */
struct path {
    struct arena *arena;
    struct text text;
    size_t *ends; /* by depth */
    size_t deepest;
};

static const char *path_to(struct path *path, const struct row *row)
{
    const char *name = name_text(row->name);
    size_t kept = path->ends && row->depth > 1 ? path->ends[row->depth - 2] : 0;
    size_t needed = kept + 2 * strlen(name) + 2;
    if (needed > path->text.capacity) {
        char *larger = arena_alloc(path->arena, 2 * needed);
        path->text = text_in(kept ? memcpy(larger, path->text.data, kept) : larger, 2 * needed);
    }
    path->text.length = kept;
    path_add_name(&path->text, name);
    if (!path->ends || row->depth > path->deepest)
        (void)ARENA_PUSH(path->arena, path->ends, path->deepest);
    path->ends[row->depth - 1] = path->text.length;
    return text_string(&path->text);
}

void thread_rows_write(struct csv_writer *writer, const struct snapshot *snapshot,
                       const struct thread_record *thread, note_set notes)
{
    struct result_row *cells = &writer->row;
    cells->cells[COLUMN_THREAD_INDEX].number = thread->is_fold ? NO_NUMBER : (int64_t)thread->index;
    cells->cells[COLUMN_TID].number = thread->is_fold ? NO_NUMBER : thread->tid;
    cells->cells[COLUMN_THREAD_START_NS].number =
        whole_number_near((double)thread->started_at * snapshot->ns_per_tick);
    cells->cells[COLUMN_THREAD].text = thread->name;
    cells->cpu_plus_one = thread->cpu_plus_one;
    count_add_up_estimates(snapshot);
    struct path path = {.arena = snapshot->arena};
    for (const struct row *row = snapshot->rows; row && !writer->out->error;
         row = next_in_preorder(row)) {
        if (!row->parent && (thread->without_root || row->calls == 0))
            continue;
        cells->cells[COLUMN_REGION].text =
            row->parent ? name_text(row->name) : RESULT_THREAD_REGION;
        cells->cells[COLUMN_PATH].text = row->parent ? path_to(&path, row) : "/";
        cells->notes = notes | row->notes;
        set_numbers(cells, row);
        set_counts(cells, snapshot->layout, row);
        csv_write_row(writer);
    }
}
