#include "recorder/server/look.h"

#include <search.h>
#include <stdlib.h>

#include "results/format.h"

/* A damaged store could show new paths at every look. */
enum { MOST_ROWS = 1 << 22 };

static int compare_threads(const void *left_item, const void *right_item)
{
    const struct look_thread *left = left_item;
    const struct look_thread *right = right_item;
    if (left->index != right->index)
        return left->index < right->index ? -1 : 1;
    if (left->tid != right->tid)
        return left->tid < right->tid ? -1 : 1;
    if (left->is_fold != right->is_fold)
        return left->is_fold ? -1 : 1;
    return left->is_fold ? strcmp(left->name, right->name) : 0;
}

static struct look_thread *find_thread(const struct look *look, const struct look_thread *wanted)
{
    struct look_thread **found = tfind(wanted, &look->by_identity, compare_threads);
    return found ? *found : NULL;
}

static struct look_thread *add_thread(struct look *look, const struct look_thread *wanted)
{
    struct look_thread *thread = malloc(sizeof(*thread));
    if (thread)
        *thread = *wanted;
    if (!thread || !tsearch(thread, &look->by_identity, compare_threads)) {
        free(thread);
        return NULL;
    }
    *look->end = thread;
    look->end = &thread->next;
    return thread;
}

static bool turn_to_thread(struct look *look, const struct result_row *cells)
{
    struct look_thread wanted = {.index = cells->cells[COLUMN_THREAD_INDEX].number,
                                 .tid = cells->cells[COLUMN_TID].number,
                                 .is_fold = cells->notes & NOTE_BIT(NOTE_FOLDED),
                                 .is_unseen = cells->notes & NOTE_BIT(NOTE_UNSEEN)};
    const char *name = cells->cells[COLUMN_THREAD].text;
    memcpy(wanted.name, name, strnlen(name, sizeof(wanted.name) - 1));
    if (look->thread && compare_threads(look->thread, &wanted) == 0)
        return true;
    struct look_thread *thread = find_thread(look, &wanted);
    look->thread = thread = thread ? thread : add_thread(look, &wanted);
    if (!thread)
        return false;
    memcpy(thread->name, wanted.name, sizeof(thread->name));
    thread->start_ns = cells->cells[COLUMN_THREAD_START_NS].number;
    thread->cpu_plus_one = cells->cpu_plus_one ? cells->cpu_plus_one : thread->cpu_plus_one;
    thread->seen_in = look->number;
    look->place = &thread->rows;
    look->last = NULL;
    return true;
}

static struct look_row *add_row(struct look *look, const struct result_row *cells)
{
    const char *path = cells->cells[COLUMN_PATH].text;
    size_t own_words = (look->own_size + sizeof(int64_t) - 1) / sizeof(int64_t);
    size_t words = 2 * look->value_count + own_words;
    struct look_row *row =
        look->row_count < MOST_ROWS
            ? calloc(1, sizeof(*row) + words * sizeof(int64_t) + strlen(path) + 1)
            : NULL;
    if (!row)
        return NULL;
    row->now = (int64_t *)(row + 1);
    row->before = row->now + look->value_count;
    row->own = row->before + look->value_count;
    row->path = memcpy(row->now + words, path, strlen(path) + 1);
    row->depth = (uint32_t)cells->cells[COLUMN_DEPTH].number;
    row->parent = look->last;
    while (row->parent && row->parent->depth >= row->depth)
        row->parent = row->parent->parent;
    row->next = *look->place;
    *look->place = row;
    look->row_count++;
    return row;
}

/* A thread's rows keep their order, so one that is not the next in the list is new. */
static struct look_row *find_row(struct look *look, const struct result_row *cells)
{
    struct look_row *row = *look->place;
    if (!row || strcmp(row->path, cells->cells[COLUMN_PATH].text) != 0)
        row = add_row(look, cells);
    if (row)
        look->place = &row->next;
    return look->last = row;
}

static int64_t value_of(struct count count)
{
    int64_t added = whole_number_near(count.added) - whole_number_near(-count.added);
    return count.present ? count.value + added : NO_NUMBER;
}

static void take(struct row_tap *tap, struct result_row *cells)
{
    struct look *look = CONTAINER_OF(tap, struct look, tap);
    struct look_row *row =
        !look->has_failed && turn_to_thread(look, cells) ? find_row(look, cells) : NULL;
    look->has_failed = !row;
    if (!row)
        return;
    if (look->amend)
        look->amend(look, row, cells);
    row->notes = cells->notes;
    row->now[LOOK_CALLS] = cells->cells[COLUMN_CALLS].number;
    row->now[LOOK_TIME_NS] = cells->cells[COLUMN_TIME_NS].number;
    row->now[LOOK_SELF_NS] = cells->cells[COLUMN_SELF_NS].number;
    row->now[LOOK_OVERHEAD_NS] = cells->cells[COLUMN_OVERHEAD_NS].number;
    row->now[LOOK_SELF_CPU_NS] = cells->self_cpu_ns;
    for (size_t i = 0; LOOK_TOTAL(i) < look->value_count; i++) {
        row->now[LOOK_TOTAL(i)] = value_of(cells->totals[i]);
        row->now[LOOK_SELF(i)] = value_of(cells->selfs[i]);
    }
}

static void begin(struct row_tap *tap, const struct result_info *info)
{
    struct look *look = CONTAINER_OF(tap, struct look, tap);
    size_t value_count = LOOK_TOTAL(info->event_count - info->unplanned_count);
    look->has_failed |= look->number > 0 && look->value_count != value_count;
    if (look->number++ == 0)
        look->value_count = value_count;
    look->thread = NULL;
    if (look->begun && !look->has_failed)
        look->begun(look, info);
}

/* Threads that do the same work have their rows in the same order, so it starts at `from`. */
static struct look_row *row_at_path(const struct look_thread *thread, struct look_row *from,
                                    const char *path)
{
    for (struct look_row *row = from; row; row = row->next) {
        if (strcmp(row->path, path) == 0)
            return row;
    }
    return from == thread->rows ? NULL : row_at_path(thread, thread->rows, path);
}

static void remove_thread(struct look *look, struct look_thread **link,
                          const struct look_thread *heirs)
{
    struct look_thread *thread = *link;
    struct look_row *heir = NULL;
    for (struct look_row *row; (row = thread->rows); look->row_count--) {
        thread->rows = row->next;
        heir = heirs ? row_at_path(heirs, heir ? heir : heirs->rows, row->path) : NULL;
        for (size_t i = 0; heir && i < look->value_count; i++)
            heir->before[i] += row->before[i];
        if (look->retire)
            look->retire(look, row, heir);
        free(row);
    }
    *link = thread->next;
    if (look->end == &thread->next)
        look->end = link;
    tdelete(thread, &look->by_identity, compare_threads);
    free(thread);
}

static const struct look_thread *heirs_of(const struct look *look, const struct look_thread *gone)
{
    struct look_thread wanted = {.index = NO_NUMBER, .tid = NO_NUMBER, .is_fold = !gone->is_unseen};
    memcpy(wanted.name, gone->name, sizeof(wanted.name));
    const struct look_thread *heirs = find_thread(look, &wanted);
    memcpy(wanted.name, RESULT_OTHER_NAMES, sizeof(RESULT_OTHER_NAMES));
    heirs = heirs ? heirs : find_thread(look, &wanted);
    return heirs && heirs->seen_in == look->number ? heirs : NULL;
}

/* The first of a name's threads to be folded may be gone one look before their sum appears. */
static void retire_gone_threads(struct look *look)
{
    for (struct look_thread **link = &look->threads; *link;) {
        bool is_gone = (*link)->seen_in != look->number;
        const struct look_thread *heirs = is_gone ? heirs_of(look, *link) : NULL;
        if (heirs || (*link)->seen_in + 1 < look->number)
            remove_thread(look, link, heirs);
        else
            link = &(*link)->next;
    }
}

static void end(struct row_tap *tap)
{
    struct look *look = CONTAINER_OF(tap, struct look, tap);
    if (look->has_failed)
        return;
    retire_gone_threads(look);
    if (look->ended)
        look->ended(look);
    for (struct look_thread *thread = look->threads; thread; thread = thread->next) {
        for (struct look_row *row = thread->rows; row; row = row->next) {
            for (size_t i = 0; i < look->value_count; i++)
                row->before[i] += look_change(row, i);
        }
    }
}

void look_init(struct look *look)
{
    look->tap = (struct row_tap){.begin = begin, .take = take, .end = end};
    look->end = &look->threads;
}

void look_release(struct look *look)
{
    while (look->threads)
        remove_thread(look, &look->threads, NULL);
}
