#include "cli/profile/merge_series.h"

#include "cli/profile/timeline.h"
#include "cli/read/record_sum.h"
#include "results/side_file.h"

struct summing {
    struct merge *merge;
    struct record_sum sum;
    bool has_begun;
    struct node *node; /* of the row being summed, or NULL */
    const struct timeline *timeline;
    struct interval_node **link; /* after which its next interval is to be found */
};

static void end_row(struct summing *summing)
{
    if (!summing->has_begun)
        return;
    record_sum_end(&summing->sum);
    if (summing->node)
        merge_add_row(summing->merge, summing->node, &summing->sum.record);
    summing->sum.record.number++;
}

static const char *begin_row(struct summing *summing, const struct series_line *line)
{
    struct merge *merge = summing->merge;
    struct record_sum *sum = &summing->sum;
    end_row(summing);
    if (!summing->has_begun)
        record_sum_init(sum, &merge->scratch, line->record);
    summing->has_begun = true;
    record_sum_begin(sum);
    /* A thread that began before the window lives from there. */
    double after_process = (double)(line->time.start - line->offset_ns) -
                           (double)(line->process->start_ns - line->process->series_start_ns);
    if (sum->record.fields[COLUMN_THREAD_START_NS]->number < after_process)
        record_sum_set(sum, COLUMN_THREAD_START_NS, after_process);
    const char *error = merge_find_node(merge, &sum->record, &summing->node);
    if (summing->node && merge->profile->options.keep_intervals) {
        summing->timeline = merge->tree->timeline =
            timeline_of(merge->profile, merge->tree->process.program);
        summing->link = &node_make_extra(merge->profile->arena, summing->node)->intervals;
    }
    return error;
}

static struct node *find_interval(struct summing *summing, size_t place)
{
    const struct node *whole = summing->node;
    if (*summing->link && (*summing->link)->place > place)
        summing->link = &whole->extra->intervals;
    while (*summing->link && (*summing->link)->place < place)
        summing->link = &(*summing->link)->next;
    if (!*summing->link || (*summing->link)->place != place) {
        struct interval_node *part = arena_alloc(summing->merge->profile->arena, sizeof(*part));
        *part = (struct interval_node){.node = {.path = whole->path,
                                                .region = whole->region,
                                                .parent = summing->node,
                                                .depth = whole->depth},
                                       .place = place,
                                       .next = *summing->link};
        for (size_t i = 0; i < COUNT_OF(part->node.call_columns); i++)
            part->node.call_columns[i] = NAN;
        *summing->link = part;
    }
    return &(*summing->link)->node;
}

static const char *take_line(void *context, const struct series_line *line)
{
    struct summing *summing = context;
    const char *error = summing->has_begun && record_sum_goes_on(&summing->sum, line->record)
                            ? NULL
                            : begin_row(summing, line);
    record_sum_take_line(&summing->sum);
    if (summing->node && summing->timeline && summing->timeline->count > 0)
        merge_add_to_node(summing->merge,
                          find_interval(summing, timeline_place(summing->timeline, line)),
                          &summing->sum.record);
    return error;
}

const char *merge_series(struct merge *merge)
{
    struct result *result = merge->result;
    struct summing summing = {.merge = merge};
    const char *error =
        series_lines_read(merge->profile, &merge->scratch, result, take_line, &summing);
    end_row(&summing);
    for (size_t i = 0; i < result->process_count; i++) {
        struct process_status *process = &result->processes[i];
        /* Nothing is missing of a process that did not run in the window. */
        process->has_rows |= process->sides & 1U << SIDE_SERIES;
    }
    return error;
}
