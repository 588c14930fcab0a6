#include "results/unseen.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/proc.h"
#include "results/format.h"

/* Less than this is the kernel's work in starting and ending the measured threads. */
enum {
    LEAST_NS = 1000000,
    LEAST_NS_PER_THREAD = 200000,
    LEAST_FAULTS = 16,
    LEAST_FAULTS_PER_THREAD = 4,
};

static void find_running(struct unseen *unseen, struct unseen_search *search, struct arena *arena)
{
    char path[PROC_PATH_SIZE];
    struct text text = TEXT_IN(path);
    const char **names;
    ssize_t count =
        file_list_directory(arena, proc_path(&text, search->proc_pid, 0, "task"), &names);
    char *buffer = NULL;
    for (ssize_t i = 0; i < count && unseen->thread_count < MOST_UNSEEN_THREADS; i++) {
        pid_t tid = (pid_t)strtol(names[i], NULL, 10);
        struct outside_usage *thread = &unseen->threads[unseen->thread_count];
        if (hash_table_has(&search->tids, (uint64_t)tid))
            continue;
        buffer = buffer ? buffer : arena_alloc(arena, USAGE_BUFFER_SIZE);
        if (usage_of_thread(search->proc_pid, tid, buffer, thread) &&
            !hash_table_has(&search->tids, (uint64_t)thread->own_tid)) {
            usage_add(&search->left, thread->usage, -1);
            unseen->thread_count++;
        }
    }
}

void unseen_find(struct unseen *unseen, struct unseen_search *search, struct arena *arena)
{
    unseen->thread_count = 0;
    if (search->proc_pid && search->left.cpu_ns > 0)
        find_running(unseen, search, arena);
    int64_t threads = (int64_t)search->measured_count;
    int64_t faults = MAX((int64_t)search->left.faults, 0);
    int64_t cpu_ns = MAX(search->left.cpu_ns, 0);
    bool is_notable = cpu_ns > LEAST_NS + threads * LEAST_NS_PER_THREAD ||
                      faults > LEAST_FAULTS + threads * LEAST_FAULTS_PER_THREAD;
    unseen->rest = is_notable ? (struct usage){0, (uint64_t)faults, cpu_ns} : (struct usage){0};
}

static struct count count_of(const struct slot_layout *layout, size_t column, struct usage usage,
                             bool has_switches)
{
    const struct layout_term *term = &layout->terms[layout->columns[column].first_term];
    if (layout->columns[column].term_count != 1 || term->factor != 1)
        return COUNT_ABSENT;
    if (term->source == SOURCE_TASK_CLOCK)
        return count_exactly((uint64_t)usage.cpu_ns);
    if (term->source == SOURCE_SWITCHES && has_switches)
        return count_exactly(usage.switches);
    return term->source == SOURCE_USER_FAULTS ? count_exactly(usage.faults) : COUNT_ABSENT;
}

/* `thread` is NULL for the rest. */
static void write_row(struct csv_writer *writer, const struct slot_layout *layout,
                      const struct outside_usage *thread, struct usage usage, note_set notes)
{
    struct result_row *row = &writer->row;
    for (enum result_column column = 0; column < COLUMN_NOTES; column++)
        row->cells[column].number = NO_NUMBER;
    if (thread) {
        row->cells[COLUMN_TID].number = thread->own_tid;
        row->cells[COLUMN_THREADS].number = 1;
    }
    row->cells[COLUMN_THREAD].text = thread ? thread->name : RESULT_UNSEEN_THREAD;
    row->cells[COLUMN_REGION].text = RESULT_THREAD_REGION;
    row->cells[COLUMN_PATH].text = "/";
    row->cells[COLUMN_DEPTH].number = 0;
    row->self_cpu_ns = usage.cpu_ns;
    row->distribution = (struct distribution){0};
    row->notes = notes | NOTE_BIT(NOTE_UNSEEN);
    row->cpu_plus_one = thread ? thread->cpu_plus_one : 0;
    for (size_t i = 0; i < layout->column_count; i++)
        row->totals[i] = row->selfs[i] = count_of(layout, i, usage, thread != NULL);
    csv_write_row(writer);
}

void unseen_write(const struct unseen *unseen, struct csv_writer *writer,
                  const struct slot_layout *layout, note_set notes)
{
    for (size_t i = 0; i < unseen->thread_count; i++)
        write_row(writer, layout, &unseen->threads[i], unseen->threads[i].usage, notes);
    if (unseen->rest.cpu_ns > 0 || unseen->rest.faults > 0)
        write_row(writer, layout, NULL, unseen->rest, notes);
}
