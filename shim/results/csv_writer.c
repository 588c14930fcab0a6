#include "results/csv_writer.h"

#include <math.h>
#include <strings.h>

#include "results/cell.h"
#include "results/format.h"

/* A cell takes at most four bytes for each of its text's, and a few around them. */
enum { CELL_GROWTH = 4, CELL_MARGIN = 4, NUMBERS_AND_THREAD = 256 };

static void add_column(struct text *out, const char *prefix, const char *name, const char *suffix)
{
    /* The config refuses names that hold quotes or that a spreadsheet would run. */
    const char *quote = cell_needs_quotes(name) ? "\"" : "";
    TEXT_ADD(out, quote, prefix, name, suffix, quote, ",");
}

static void add_header(struct text *out, const struct schedule *schedule)
{
    const struct plan *plan = schedule->plan;
    text_add(out, "run,");
    for (size_t i = 0; i < plan->label_count; i++)
        add_column(out, RESULT_LABEL_PREFIX, plan->labels[i].key, "");
    text_add(out, "host,rank,pid,program,thread_index,tid,thread,region,path,depth,calls,"
                  "time_ns,time_ns.self,min_ns,max_ns,overhead_ns,");
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct plan_event *event = &plan->events[i];
        if (!schedule_has_column(schedule, event))
            continue;
        add_column(out, "", event->name, "");
        add_column(out, "", event->name, RESULT_SELF_SUFFIX);
        if (event->hardware)
            add_column(out, "", event->name, RESULT_COVERAGE_SUFFIX);
    }
    for (size_t i = 0; i < plan->metric_count; i++)
        add_column(out, "", plan->metrics[i].name, "");
    text_add(out, "notes\n");
}

static void add_text_cell(struct text *out, const char *string)
{
    cell_add_text(out, string);
    text_add_char(out, ',');
}

static void add_integer_cell(struct text *out, bool present, int64_t value)
{
    if (present && value < 0)
        text_add_char(out, '-');
    if (present)
        text_add_unsigned(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
    text_add_char(out, ',');
}

static void add_decimal_cell(struct text *out, bool present, double value)
{
    if (present)
        text_add_decimal(out, value);
    text_add_char(out, ',');
}

bool csv_begin(struct csv_writer *writer, struct arena *arena, struct text *out,
               const struct subject *subject)
{
    const struct plan *plan = subject->schedule->plan;
    size_t text_bytes =
        strlen(subject->run.name) + strlen(subject->host) + strlen(subject->program);
    for (size_t i = 0; i < plan->label_count; i++)
        text_bytes += strlen(plan->labels[i].value) + CELL_MARGIN;
    size_t size = CELL_GROWTH * text_bytes + NUMBERS_AND_THREAD;
    *writer = (struct csv_writer){
        .out = out,
        .subject = subject,
        .prefix = text_in(arena_try_alloc(arena, size), size),
        .events = arena_try_alloc(arena, plan->event_count * sizeof(const struct plan_event *)),
        .variables =
            arena_try_alloc(arena, (VARIABLE_FIRST_EVENT + plan->event_count) * sizeof(double)),
    };
    if (!writer->prefix.data || !writer->events || !writer->variables)
        return false;

    struct text *prefix = &writer->prefix;
    add_text_cell(prefix, subject->run.name);
    for (size_t i = 0; i < plan->label_count; i++)
        add_text_cell(prefix, plan->labels[i].value);
    add_text_cell(prefix, subject->host);
    add_integer_cell(prefix, subject->run.launch.rank >= 0, subject->run.launch.rank);
    add_integer_cell(prefix, true, subject->pid);
    add_text_cell(prefix, subject->program);
    writer->process_prefix_length = prefix->length;
    add_header(out, subject->schedule);
    return true;
}

/* A tree that began before the constructor has a plan of its own, with fewer events. */
static void match_events(struct csv_writer *writer, const struct plan *trees)
{
    const struct plan *plan = writer->subject->schedule->plan;
    for (size_t i = 0; i < plan->event_count; i++) {
        writer->events[i] = trees == plan ? &plan->events[i] : NULL;
        for (size_t j = 0; trees != plan && j < trees->event_count; j++) {
            if (strcasecmp(trees->events[j].name, plan->events[i].name) == 0)
                writer->events[i] = &trees->events[j];
        }
    }
}

static void add_path(struct text *out, const struct snapshot *snapshot, const struct row *row)
{
    if (row->path_needs_quotes)
        text_add_char(out, '"');
    if (!row->parent)
        text_add_char(out, '/');
    for (const struct row *step = snapshot->rows->next_on_path; step; step = step->next_on_path)
        cell_add_path_step(out, name_text(step->region->name));
    text_add(out, row->path_needs_quotes ? "\"," : ",");
}

/* Returns the notes that the counts call for. */
static note_set add_counts(struct csv_writer *writer, const struct schedule *trees,
                           const struct row *row)
{
    const struct schedule *schedule = writer->subject->schedule;
    note_set notes = row->total.slots[SLOT_FROM_RUSAGE] ? NOTE_BIT(NOTE_RUSAGE) : 0;
    for (size_t i = 0; i < schedule->plan->event_count; i++) {
        const struct plan_event *column = &schedule->plan->events[i];
        struct count total = {.coverage = -1};
        struct count self = total;
        if (writer->events[i]) {
            total = count_event(trees, writer->events[i], &row->total);
            self = count_event(trees, writer->events[i], &row->self);
        }
        writer->variables[VARIABLE_FIRST_EVENT + i] = total.present ? (double)total.value : NAN;
        if (!schedule_has_column(schedule, column))
            continue;
        /* Scaled apart, the part could come out larger than the whole. */
        if (total.coverage < 1 && self.value > total.value && column->term_count == 1)
            self.value = total.value;
        add_integer_cell(writer->out, total.present, total.value);
        add_integer_cell(writer->out, self.present, self.value);
        if (column->hardware)
            add_decimal_cell(writer->out, total.coverage >= 0, total.coverage);
        notes |= total.lost ? NOTE_BIT(NOTE_LOST) : 0;
    }
    return notes;
}

static void add_metrics(struct csv_writer *writer, const struct row *row)
{
    const struct plan *plan = writer->subject->schedule->plan;
    writer->variables[VARIABLE_CALLS] = (double)row->calls;
    writer->variables[VARIABLE_TIME_NS] = (double)row->total.time_ns;
    for (size_t i = 0; i < plan->metric_count; i++) {
        double value = formula_evaluate(plan->metrics[i].formula, writer->variables);
        add_decimal_cell(writer->out, isfinite(value), value);
    }
}

static void add_notes(struct text *out, note_set notes)
{
    for (enum note note = 0; notes; note++) {
        if (notes & NOTE_BIT(note)) {
            notes &= ~NOTE_BIT(note);
            TEXT_ADD(out, note_word(note), notes ? " " : "");
        }
    }
    text_add_char(out, '\n');
}

static void add_row(struct csv_writer *writer, const struct snapshot *snapshot,
                    const struct row *row, note_set notes)
{
    struct text *out = writer->out;
    text_add_bytes(out, writer->prefix.data, writer->prefix.length);
    add_text_cell(out, row->parent ? name_text(row->region->name) : RESULT_THREAD_REGION);
    add_path(out, snapshot, row);
    const int64_t numbers[] = {row->region->depth, (int64_t)row->calls, row->total.time_ns,
                               row->self.time_ns};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        add_integer_cell(out, true, numbers[i]);
    /* A worker's stays in the starter's regions are no calls. */
    bool has_extremes = !(row->notes & NOTE_BIT(NOTE_TEAM));
    add_integer_cell(out, has_extremes, row->min_ns);
    add_integer_cell(out, has_extremes, row->max_ns);
    add_integer_cell(out, true, row->overhead_ns);
    notes |= row->notes | add_counts(writer, snapshot->schedule, row);
    add_metrics(writer, row);
    add_notes(out, notes);
    writer->row_count++;
}

static struct row *next_in_preorder(struct row *row)
{
    if (row->first_child)
        return row->first_child;
    while (row && !row->next_sibling)
        row = row->parent;
    return row ? row->next_sibling : NULL;
}

void csv_add_thread(struct csv_writer *writer, const struct csv_thread *thread,
                    struct snapshot *snapshot)
{
    writer->prefix.length = writer->process_prefix_length;
    add_integer_cell(&writer->prefix, true, (int64_t)thread->index);
    add_integer_cell(&writer->prefix, true, thread->tid);
    add_text_cell(&writer->prefix, thread->name);
    match_events(writer, snapshot->schedule->plan);

    for (struct row *row = snapshot->rows; row && !writer->out->error;
         row = next_in_preorder(row)) {
        if (row->parent) {
            row->parent->next_on_path = row;
            row->path_needs_quotes =
                row->parent->path_needs_quotes || cell_needs_quotes(name_text(row->region->name));
        }
        if (row->parent || !thread->without_root)
            add_row(writer, snapshot, row, thread->notes);
    }
}
