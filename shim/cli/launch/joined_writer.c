#include "cli/launch/joined_writer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/say.h"
#include "cli/read/amount.h"
#include "results/cell.h"
#include "results/csv_writer.h"
#include "results/format.h"
#include "results/result_file.h"

/* The common event is said to differ past both of these; less is the jitter of any program. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_COUNT 1000
/* The .ini gives the largest difference among rows with this share of the largest count. */
#define WEIGHTY_SHARE 0.01

enum { SECTION_WITHOUT_PATHS = 2048 };

struct difference {
    double share; /* of the largest value; negative if no row has two */
    const char *path;
    amount least_weight; /* a row with a smaller value is not considered */
};

struct writing {
    struct joined *joined;
    const struct subject *subject;
    struct difference calls;
    struct difference common;
    int64_t unmatched_rows;
};

static double note_difference(struct difference *worst, const struct bounds *bounds,
                              const char *path)
{
    if (bounds->passes < 2)
        return 0;
    double share = bounds->most > 0 ? (double)((bounds->most - bounds->least) / bounds->most) : 0;
    if (share > worst->share && bounds->most >= worst->least_weight)
        *worst = (struct difference){share, share > 0 ? path : NULL, worst->least_weight};
    return share;
}

static note_set compare_passes(struct writing *writing, const struct joined_row *row)
{
    bool unmatched = row->passes < writing->joined->pass_count;
    bool differs = note_difference(&writing->calls, &row->calls, row->path) > 0;
    if (note_difference(&writing->common, &row->common, row->path) > NOTABLE_SHARE)
        differs |= row->common.most - row->common.least > NOTABLE_COUNT;
    writing->unmatched_rows += unmatched;
    return (unmatched ? NOTE_BIT(NOTE_UNMATCHED) : 0) | (differs ? NOTE_BIT(NOTE_DIFFERS) : 0);
}

static struct joined_count sum_terms(const struct plan_event *event, const struct joined_row *row)
{
    if (event->term_count == 0)
        return (struct joined_count){NAN, NAN, NAN};
    struct joined_count sum = {0, 0, 1};
    for (size_t i = 0; i < event->term_count; i++) {
        const struct joined_count *part = &row->raw_events[event->terms[i].raw_event];
        sum.total += part->total * event->terms[i].factor;
        sum.self += part->self * event->terms[i].factor;
        if (isnan(part->coverage) || part->coverage < sum.coverage)
            sum.coverage = part->coverage;
    }
    return sum;
}

static void add_number(struct text *out, amount number)
{
    amount_add(out, number);
    text_add_char(out, ',');
}

static void add_text(struct text *out, const char *text)
{
    cell_add_text(out, text);
    text_add_char(out, ',');
}

static void add_row(struct writing *writing, const struct csv_writer *writer,
                    const struct joined_row *row)
{
    const struct schedule *schedule = writing->subject->schedule;
    const struct plan *plan = schedule->plan;
    struct text *out = writer->out;
    text_add_bytes(out, writer->prefix.data, writer->process_prefix_length);
    add_number(out, row->thread_index);
    add_number(out, row->tid);
    add_text(out, row->thread);
    add_text(out, row->region);
    add_text(out, row->path);
    add_number(out, row->depth);
    for (size_t i = 0; i < JOINED_TIMES; i++)
        add_number(out, row->times[i]);

    writer->variables[VARIABLE_CALLS] = (double)row->times[JOINED_CALLS];
    writer->variables[VARIABLE_TIME_NS] = (double)row->times[JOINED_TIME];
    for (size_t i = 0; i < plan->event_count; i++) {
        struct joined_count count = sum_terms(&plan->events[i], row);
        writer->variables[VARIABLE_FIRST_EVENT + i] = (double)count.total;
        if (!schedule_has_column(schedule, &plan->events[i]))
            continue;
        add_number(out, count.total);
        add_number(out, count.self);
        if (plan->events[i].hardware)
            add_number(out, count.coverage);
    }
    for (size_t i = 0; i < plan->metric_count; i++)
        add_number(out, formula_evaluate(plan->metrics[i].formula, writer->variables));
    TEXT_ADD(out, notes_spell(writing->joined->arena, row->notes), "\n");
}

static int64_t write_rows(void *context, struct arena *scratch, struct text *out)
{
    struct writing *writing = context;
    struct csv_writer writer;
    if (!csv_begin(&writer, scratch, out, writing->subject))
        return -ENOMEM;
    for (size_t i = 0; i < writing->joined->row_count; i++)
        add_row(writing, &writer, writing->joined->rows[i]);
    return (int64_t)writing->joined->row_count;
}

static void add_difference(struct text *out, const char *key, const char *path_key,
                           struct difference difference)
{
    if (difference.share < 0)
        return;
    TEXT_ADD(out, key, " = ");
    text_add_decimal(out, difference.share);
    text_add_char(out, '\n');
    cell_add_ini_text(out, path_key, difference.path);
}

static size_t escaped_size(const char *text)
{
    return text ? sizeof("\\xNN") * strlen(text) : 0;
}

/* Adds the notes to the rows that disagree, and returns the .ini's section about them. */
static const char *find_agreement(struct writing *writing)
{
    const struct joined *joined = writing->joined;
    for (size_t i = 0; i < joined->row_count; i++)
        writing->common.least_weight =
            MAX(writing->common.least_weight, WEIGHTY_SHARE * joined->rows[i]->common.most);
    for (size_t i = 0; i < joined->row_count; i++)
        joined->rows[i]->notes |= compare_passes(writing, joined->rows[i]);

    size_t size = SECTION_WITHOUT_PATHS + escaped_size(writing->calls.path) +
                  escaped_size(writing->common.path);
    struct text out = text_in(arena_alloc(joined->arena, size), size);
    text_add(&out, "\n[exact]\n");
    cell_add_ini_number(&out, "passes", (int64_t)joined->pass_count);
    cell_add_ini_number(&out, "unmatched_rows", writing->unmatched_rows);
    add_difference(&out, "calls_difference", "calls_difference_path", writing->calls);
    if (writing->common.share >= 0)
        cell_add_ini_text(&out, "common_event", joined->plan->raw_events[joined->common].name);
    add_difference(&out, "common_difference", "common_difference_path", writing->common);
    return text_string(&out);
}

static void describe(struct subject *subject, const struct result_info *info)
{
    const char *program = info->processes->program;
    const char *host = info->host;
    subject->program = program ? program : "";
    subject->host = host ? host : "";
    subject->command = info->processes->command;
    subject->kernel = info->kernel;
    subject->cpu = info->cpu;
    subject->affinity = info->processes->affinity;
    subject->pid = (pid_t)info->processes->pid;
    subject->parent_pid = (pid_t)info->processes->parent_pid;
    subject->start_ns = info->processes->start_ns;
    subject->temporary = getenv("TMPDIR");
    subject->run.launch.job_id = info->job_id;
    subject->run.launch.rank = info->processes->rank;
    subject->run.launch.ranks = info->ranks;
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct joined_row *left = *(const struct joined_row *const *)left_item;
    const struct joined_row *right = *(const struct joined_row *const *)right_item;
    if (left->thread_index != right->thread_index)
        return left->thread_index < right->thread_index ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

bool joined_write(struct joined *joined, struct subject subject, const struct result_info *first,
                  const struct result_info *ending)
{
    describe(&subject, first);
    if (joined->row_count > 0)
        qsort(joined->rows, joined->row_count, sizeof(struct joined_row *), compare_rows);
    struct writing writing = {joined, &subject, .calls.share = -1, .common.share = -1};
    const char *ended = ending ? ending->processes->ended : NULL;
    const struct result_request request = {
        .subject = &subject,
        .state = {ended ? RESULT_STATE_FINAL : RESULT_STATE_CHECKPOINT, ended, -1,
                  ending ? find_agreement(&writing) : NULL},
        .write_rows = ending ? write_rows : NULL,
        .context = &writing,
    };
    int error = -result_file_write(&(struct result_file){0}, &request);
    if (error)
        SAY("cannot write the merged result of ", subject.program, ": ", text_of_errno(error));
    return !error;
}
