#include "recorder/server/look.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "results/format.h"

/* A damaged store could show new paths and columns at every look. */
enum { MOST_ROWS = 1 << 22, MOST_EVENTS = 4096 };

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
    /* Most threads come in the order of the last look. */
    struct look_thread *next = look->thread ? look->thread->next : NULL;
    if (next && compare_threads(next, wanted) == 0)
        return next;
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
    if (look->thread && look->thread->taken_in == look->number &&
        compare_threads(look->thread, &wanted) == 0)
        return true;
    struct look_thread *thread = find_thread(look, &wanted);
    look->thread = thread = thread ? thread : add_thread(look, &wanted);
    if (!thread)
        return false;
    memcpy(thread->name, wanted.name, sizeof(thread->name));
    thread->start_ns = cells->cells[COLUMN_THREAD_START_NS].number;
    thread->cpu_plus_one = cells->cpu_plus_one ? cells->cpu_plus_one : thread->cpu_plus_one;
    thread->seen_in = thread->taken_in = look->number;
    thread->had_ended =
        cells->cells[COLUMN_DEPTH].number == 0 && !(cells->notes & NOTE_BIT(NOTE_OPEN));
    look->place = &thread->rows;
    look->last = NULL;
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct look_row *)left)->path, ((const struct look_row *)right)->path);
}

static struct look_row *row_at_path(const struct look_thread *thread, const char *path)
{
    struct look_row **found =
        tfind(&(struct look_row){.path = path}, &thread->by_path, compare_paths);
    return found ? *found : NULL;
}

static void free_row(struct look_row *row)
{
    if (row)
        free(row->now);
    free(row);
}

/* It is in no list yet. */
static struct look_row *add_row(struct look *look, const struct result_row *cells)
{
    const char *path = cells->cells[COLUMN_PATH].text;
    const char *region = cells->cells[COLUMN_REGION].text;
    size_t size = sizeof(struct look_row) + look->own_size + strlen(path) + strlen(region) + 2;
    struct look_row *row = look->row_count < MOST_ROWS ? calloc(1, size) : NULL;
    if (!row)
        return NULL;
    row->own = row + 1;
    row->added_in = look->number;
    char *texts = (char *)row->own + look->own_size;
    row->path = memcpy(texts, path, strlen(path) + 1);
    row->region = memcpy(texts + strlen(path) + 1, region, strlen(region) + 1);
    row->depth = (uint32_t)cells->cells[COLUMN_DEPTH].number;
    row->now = calloc(look->value_count, sizeof(*row->now));
    if (!row->now || !tsearch(row, &look->thread->by_path, compare_paths)) {
        free_row(row);
        return NULL;
    }
    look->row_count++;
    return row;
}

static void unlink_row(struct look_row *row)
{
    *row->link = row->next;
    if (row->next)
        row->next->link = row->link;
}

static void link_row(struct look_row *row, struct look_row **link)
{
    row->link = link;
    row->next = *link;
    if (row->next)
        row->next->link = &row->next;
    *link = row;
}

/* Most rows come in the order of the last look. */
static struct look_row *find_row(struct look *look, const struct result_row *cells)
{
    const char *path = cells->cells[COLUMN_PATH].text;
    struct look_row *row = *look->place;
    if (!row || strcmp(row->path, path) != 0) {
        row = row_at_path(look->thread, path);
        if (row && row->seen_in == look->number)
            return NULL;
        if (row)
            unlink_row(row);
        else if (!(row = add_row(look, cells)))
            return NULL;
        link_row(row, look->place);
    }
    row->seen_in = look->number;
    row->parent = look->last;
    while (row->parent && row->parent->depth >= row->depth)
        row->parent = row->parent->parent;
    look->place = &row->next;
    return look->last = row;
}

static long double value_of(int64_t number)
{
    return number == NO_NUMBER ? NAN : (long double)number;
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
    row->now[LOOK_THREADS] = value_of(cells->cells[COLUMN_THREADS].number);
    row->now[LOOK_CALLS] = value_of(cells->cells[COLUMN_CALLS].number);
    row->now[LOOK_TIME_NS] = value_of(cells->cells[COLUMN_TIME_NS].number);
    row->now[LOOK_SELF_NS] = value_of(cells->cells[COLUMN_SELF_NS].number);
    row->now[LOOK_OVERHEAD_NS] = value_of(cells->cells[COLUMN_OVERHEAD_NS].number);
    row->now[LOOK_SELF_CPU_NS] = (long double)cells->self_cpu_ns;
    row->now[LOOK_MIXED_NS] = (long double)cells->mixed_ns;
    row->now[LOOK_SELF_MIXED_NS] = (long double)cells->self_mixed_ns;
    for (size_t i = 0; i < look->column_count; i++) {
        row->now[LOOK_TOTAL(look->event_of_column[i])] = count_number(&cells->totals[i]);
        row->now[LOOK_SELF(look->event_of_column[i])] = count_number(&cells->selfs[i]);
    }
}

static bool has_thread(struct row_tap *tap, int64_t index, int64_t tid)
{
    struct look *look = CONTAINER_OF(tap, struct look, tap);
    struct look_thread *thread =
        find_thread(look, &(struct look_thread){.index = index, .tid = tid});
    if (!thread || !thread->had_ended)
        return false;
    thread->seen_in = look->number;
    look->thread = thread;
    return true;
}

static size_t event_count(const struct look *look)
{
    return (look->value_count - LOOK_FIRST_EVENT) / 2;
}

static bool add_event(struct look *look, const struct event_info *info, const char *name)
{
    size_t count = event_count(look);
    struct look_event *events =
        count < MOST_EVENTS ? reallocarray(look->events, count + 1, sizeof(*events)) : NULL;
    if (!events)
        return false;
    look->events = events;
    for (const struct look_thread *thread = look->threads; thread; thread = thread->next) {
        for (struct look_row *row = thread->rows; row; row = row->next) {
            long double *now = reallocarray(row->now, LOOK_TOTAL(count + 1), sizeof(*now));
            if (!now)
                return false;
            row->now = now;
            now[LOOK_TOTAL(count)] = now[LOOK_SELF(count)] = 0;
        }
    }
    const char *encoding = info->encoding ? info->encoding : "";
    const char *source = info->source ? info->source : "";
    events[count] = (struct look_event){.name = strdup(name),
                                        .of_socket = strcmp(source, RESULT_SOURCE_SOCKET) == 0,
                                        .may_fall = *encoding == '-' || strstr(encoding, " - ") ||
                                                    strcmp(source, RESULT_SOURCE_ADDED) == 0};
    look->value_count += events[count].name ? 2 : 0;
    return events[count].name != NULL;
}

static bool find_events(struct look *look, const struct result_info *info)
{
    size_t *places = reallocarray(look->event_of_column, info->event_count + 1, sizeof(*places));
    if (!places)
        return false;
    look->event_of_column = places;
    look->column_count = info->event_count;
    for (size_t i = 0; i < info->event_count; i++) {
        const char *name = info->events[i].name ? info->events[i].name : "";
        size_t place = i < event_count(look) && strcmp(look->events[i].name, name) == 0 ? i : 0;
        while (place < event_count(look) && strcmp(look->events[place].name, name) != 0)
            place++;
        if (place == event_count(look) && !add_event(look, &info->events[i], name))
            return false;
        places[i] = place;
    }
    return true;
}

static void begin(struct row_tap *tap, const struct result_info *info)
{
    struct look *look = CONTAINER_OF(tap, struct look, tap);
    look->has_failed = look->has_failed || !find_events(look, info);
    look->number++;
    look->is_whole = false;
    look->thread = NULL;
    if (look->begun && !look->has_failed)
        look->begun(look, info);
}

static void remove_row(struct look *look, struct look_thread *thread, struct look_row *row,
                       struct look_row *heir)
{
    if (look->retire)
        look->retire(look, row, heir);
    unlink_row(row);
    tdelete(row, &thread->by_path, compare_paths);
    free_row(row);
    look->row_count--;
}

static size_t common_ending(const char *one, const char *other)
{
    size_t length = 0;
    for (size_t i = strlen(one), j = strlen(other); i > 0 && j > 0 && one[--i] == other[--j];)
        length++;
    return length;
}

/* The new row of its name whose path ends most like its own, or NULL. */
static struct look_row *new_place_of(const struct look_thread *thread, const struct look_row *moved)
{
    struct look_row *best = NULL;
    for (struct look_row *row = thread->rows; row; row = row->next) {
        if (row->added_in == thread->taken_in && strcmp(row->region, moved->region) == 0 &&
            (!best ||
             common_ending(row->path, moved->path) > common_ending(best->path, moved->path)))
            best = row;
    }
    return best;
}

/* A region that outlives an OpenMP construct moves out of it. */
static void retire_moved_rows(struct look *look, struct look_thread *thread)
{
    for (struct look_row *row = thread->rows, *next; row; row = next) {
        next = row->next;
        if (row->seen_in != thread->taken_in)
            remove_row(look, thread, row, new_place_of(thread, row));
    }
}

static void remove_thread(struct look *look, struct look_thread **link,
                          const struct look_thread *heirs)
{
    struct look_thread *thread = *link;
    for (struct look_row *row = thread->rows, *next; row; row = next) {
        next = row->next;
        remove_row(look, thread, row, heirs ? row_at_path(heirs, row->path) : NULL);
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
    for (struct look_thread *thread = look->threads; thread; thread = thread->next) {
        if (thread->taken_in == look->number)
            retire_moved_rows(look, thread);
    }
    look->thread = NULL;
    retire_gone_threads(look);
    look->is_whole = !look->has_failed;
}

void look_init(struct look *look)
{
    look->tap =
        (struct row_tap){.begin = begin, .take = take, .has_thread = has_thread, .end = end};
    look->end = &look->threads;
    look->value_count = LOOK_FIRST_EVENT;
}

void look_release(struct look *look)
{
    while (look->threads)
        remove_thread(look, &look->threads, NULL);
    for (size_t i = 0; i < event_count(look); i++)
        free(look->events[i].name);
    free(look->events);
    free(look->event_of_column);
}
