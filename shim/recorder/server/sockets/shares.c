#include "recorder/server/sockets/shares.h"

#include <sys/param.h>

#include "recorder/server/sockets/shared_column.h"
#include "recorder/server/sockets/topology.h"

/* Against a running thread's 1. So an idle socket's count goes to those that wait there. */
static const double WAITING_WEIGHT = 1e-5;
/* A thread's time leaves out our own work in it. For this part of a slice, that is no absence. */
static const double MOST_PAUSED = 0.02;
/* A slice that is this many times as long as planned was read late. */
static const double LATE = 3;
/* A region that had the readings to itself this much has calls about as long as one. */
static const double LEAST_PURITY = 2.0 / 3;

/* A path's time in all threads. */
struct path_time {
    struct hash_link link;
    int64_t ns;
};

/* Kept in a thread's first row. */
struct thread_share {
    double stay_ns; /* these two in the present slice */
    double weight;
    bool is_new;
    size_t stay;          /* its index there, unless stay_ns is 0 */
    double recent_ns;     /* the time that each column's `recent` is of */
    int64_t unweighed_ns; /* at the present look */
};

/* A row's total or self in the present slice. */
struct portion {
    double ns;
    double weight;
};

struct row_share {
    /* How much of the row's times and calls has been weighed. */
    int64_t cpu_ns;
    int64_t self_ns;
    int64_t time_ns;
    int64_t calls;
    struct portion total;
    struct portion self;
    int64_t slice_calls;
    double pure_ns;   /* its time in each slice, by the part of the slice that this was */
    int64_t mixed_ns; /* these two as in struct result_row */
    int64_t self_mixed_ns;
    struct path_time *path_time;
    struct thread_share thread;
    struct {
        double total;
        double self;
        double recent; /* the thread's */
    } columns[];
};

static struct row_share *first_share(const struct look_thread *thread)
{
    return thread->rows->own;
}

static void begin_look(struct look *look, const struct result_info *info)
{
    struct shares *shares = CONTAINER_OF(look, struct shares, look);
    info->processes->run_cpus = shares->run_cpus;
    info->processes->other_cpus = shares->other_cpus;
    shares->start_date_ns = info->processes->start_ns;
    bool is_first = look->number == 1;
    for (size_t i = 0; is_first && LOOK_TOTAL(i) < look->value_count; i++) {
        if (event_is_shared(&info->events[i]))
            ARENA_PUSH(&shares->arena, shares->columns, shares->column_count)->index = i;
    }
    look->own_size = offsetof(struct row_share, columns[shares->column_count]);
    if (!is_first && !shares->may_open)
        return;
    shares->error = 0;
    for (size_t i = 0; i < shares->column_count; i++) {
        struct shared_column *column = &shares->columns[i];
        if (column->index < info->event_count && event_is_shared(&info->events[column->index]))
            shared_column_bind(column, &info->events[column->index], shares->may_open);
        shares->error = column->error ? column->error : shares->error;
    }
    shares->may_open = false;
}

/*
 * A look comes after the last reading, and its rows have had time since. So that their values fit
 * their times, that time goes at the thread's recent power until the next reading.
 */
static double until_now(const struct look_thread *thread, size_t column, int64_t unweighed_ns)
{
    const struct row_share *first = first_share(thread);
    if (thread->is_fold || first->thread.recent_ns == 0 || unweighed_ns <= 0)
        return 0;
    /* A row that has moved brings time that was weighed in its old place. */
    double ns = (double)MIN(unweighed_ns, first->thread.unweighed_ns);
    return ns * first->columns[column].recent / first->thread.recent_ns;
}

static void amend(struct look *look, struct look_row *row, struct result_row *cells)
{
    struct shares *shares = CONTAINER_OF(look, struct shares, look);
    const struct row_share *share = row->own;
    cells->mixed_ns = share->mixed_ns;
    cells->self_mixed_ns = share->self_mixed_ns;
    if (cells->notes & NOTE_BIT(NOTE_UNSEEN))
        return;
    int64_t unweighed_ns = cells->cells[COLUMN_TIME_NS].number - share->time_ns;
    int64_t unweighed_self_ns = cells->cells[COLUMN_SELF_NS].number - share->self_ns;
    if (row == look->thread->rows)
        first_share(look->thread)->thread.unweighed_ns = MAX(unweighed_ns, 0);
    /* Its time past its parent's end is weighed as other rows', so its total is not known. */
    bool overlaps = cells->notes & NOTE_BIT(NOTE_OVERLAP);
    if (!shares->error && !overlaps)
        cells->notes &= ~NOTE_BIT(NOTE_UNSHARED);
    bool is_short = row->depth == 0
                        ? shares->is_too_short
                        : !share->path_time || share->path_time->ns < SHORTEST_SHARED_NS;
    is_short &= !shares->is_only_look;
    for (size_t i = 0; i < shares->column_count; i++) {
        const struct shared_column *column = &shares->columns[i];
        if (column->error)
            continue;
        cells->notes |= NOTE_BIT(NOTE_SHARED) | (is_short ? NOTE_BIT(NOTE_SHORT) : 0);
        if (is_short)
            continue;
        double total = share->columns[i].total + until_now(look->thread, i, unweighed_ns);
        double self = share->columns[i].self + until_now(look->thread, i, unweighed_self_ns);
        if (!overlaps)
            cells->totals[column->index] = shared_column_count(column, total);
        cells->selfs[column->index] = shared_column_count(column, self);
        if (share->pure_ns < LEAST_PURITY * (double)share->time_ns)
            cells->notes |= NOTE_BIT(NOTE_BLENDED);
    }
}

static void retire(struct look *look, struct look_row *row, struct look_row *heir_row)
{
    if (!heir_row)
        return;
    const struct row_share *share = row->own;
    struct row_share *heir = heir_row->own;
    heir->cpu_ns += share->cpu_ns;
    heir->self_ns += share->self_ns;
    heir->time_ns += share->time_ns;
    heir->calls += share->calls;
    heir->mixed_ns += share->mixed_ns;
    heir->self_mixed_ns += share->self_mixed_ns;
    heir->pure_ns += share->pure_ns;
    for (size_t i = 0; i < CONTAINER_OF(look, struct shares, look)->column_count; i++) {
        heir->columns[i].total += share->columns[i].total;
        heir->columns[i].self += share->columns[i].self;
    }
}

void shares_init(struct shares *shares)
{
    *shares = (struct shares){.look = {.begun = begin_look, .amend = amend, .retire = retire},
                              .run_cpus = -1,
                              .other_cpus = -1};
    look_init(&shares->look);
}

void shares_release(struct shares *shares)
{
    look_release(&shares->look);
    arena_release(&shares->arena);
}

/* A running thread's times can seem to step back, which is then no loss but a later, smaller gain.
 */
static int64_t advance(int64_t *weighed, long double now)
{
    int64_t gain = now > *weighed ? (int64_t)now - *weighed : 0;
    *weighed += gain;
    return gain;
}

static struct path_time *path_time_of(struct shares *shares, const char *path)
{
    uint64_t hash = hash_add_text(0, path);
    struct hash_link *link = hash_table_find(&shares->path_times, hash);
    if (link)
        return (struct path_time *)link;
    struct path_time *time = arena_try_alloc(&shares->arena, sizeof(*time));
    if (time)
        hash_table_add(&shares->path_times, &shares->arena, &time->link, hash);
    return time;
}

/* Without a row of its own, a thread has the time of its regions. */
static double stay_ns_of(const struct look_thread *thread)
{
    long double ns = 0;
    for (const struct look_row *row = thread->rows; row; row = row->next) {
        const struct row_share *share = row->own;
        if (row->parent == NULL && row->now[LOOK_TIME_NS] > share->time_ns)
            ns += row->now[LOOK_TIME_NS] - share->time_ns;
    }
    return (double)ns;
}

static void weigh_row(struct shares *shares, const struct look_row *row,
                      struct thread_share *thread)
{
    struct row_share *share = row->own;
    int64_t time_ns = advance(&share->time_ns, row->now[LOOK_TIME_NS]);
    share->total = (struct portion){.ns = (double)time_ns};
    share->self.ns = (double)advance(&share->self_ns, row->now[LOOK_SELF_NS]);
    share->self.weight = (double)advance(&share->cpu_ns, row->now[LOOK_SELF_CPU_NS]) +
                         WAITING_WEIGHT * share->self.ns;
    share->slice_calls = advance(&share->calls, row->now[LOOK_CALLS]);
    thread->weight += share->self.weight;
    for (const struct look_row *outer = row; outer && share->self.weight > 0; outer = outer->parent)
        ((struct row_share *)outer->own)->total.weight += share->self.weight;
    if (time_ns == 0)
        return;
    share->pure_ns += share->total.ns * share->total.ns / MAX(thread->stay_ns, share->total.ns);
    if (!share->path_time)
        share->path_time = path_time_of(shares, row->path);
    if (share->path_time)
        share->path_time->ns += time_ns;
}

/* The time whose count a row may have from others, or has lost to them by working less. */
static double mixed_ns_of(struct portion portion, const struct thread_share *thread)
{
    double lost_ns = portion.ns - thread->stay_ns * portion.weight / thread->weight;
    return MAX(MAX(thread->stay_ns - portion.ns, lost_ns), 0);
}

static void add_mixed_time(struct row_share *share, const struct thread_share *thread,
                           const struct slice *slice)
{
    /* A forked child does not wait for us, and may have begun before the slice. */
    double unread_ns =
        thread->is_new ? MAX(thread->stay_ns - slice->length_ns - slice->slack_ns, 0) : 0;
    /* Calls that come faster than the planned readings would have been blended in any case. */
    bool is_late = thread->stay_ns > MAX(LATE, (double)share->slice_calls) * slice->planned_ns;
    if (share->total.ns > 0)
        share->mixed_ns += (int64_t)(unread_ns + (is_late ? mixed_ns_of(share->total, thread) : 0));
    if (share->self.ns > 0)
        share->self_mixed_ns +=
            (int64_t)(unread_ns + (is_late ? mixed_ns_of(share->self, thread) : 0));
}

static void weigh_thread(struct shares *shares, const struct look_thread *thread,
                         const struct slice *slice)
{
    struct row_share *first = first_share(thread);
    first->thread.is_new = first->time_ns == 0 && !thread->is_fold;
    first->thread.stay_ns = stay_ns_of(thread);
    first->thread.weight = 0;
    for (const struct look_row *row = thread->rows; row; row = row->next)
        weigh_row(shares, row, &first->thread);
    for (const struct look_row *row = thread->rows; row && first->thread.weight > 0;
         row = row->next)
        add_mixed_time(row->own, &first->thread, slice);
}

/* A process that is still starting has only unseen threads, and so none. */
static struct look_thread *first_thread(const struct shares *shares)
{
    struct look_thread *thread = shares->look.threads;
    while (thread && (thread->is_unseen || !thread->rows))
        thread = thread->next;
    return thread;
}

/* Folded threads are taken to have run beside the first thread. */
static size_t cpu_of(const struct shares *shares, const struct look_thread *thread)
{
    size_t cpu = thread->cpu_plus_one ? thread->cpu_plus_one : first_thread(shares)->cpu_plus_one;
    return cpu > 0 && cpu <= topology_cpu_count() ? cpu - 1 : 0;
}

static struct stay stay_of(const struct shares *shares, const struct look_thread *thread,
                           const struct slice *slice)
{
    const struct thread_share *share = &first_share(thread)->thread;
    double length = MIN(share->stay_ns / slice->length_ns, 1);
    double from = 0;
    if (share->is_new) {
        double start_ns =
            (double)shares->start_date_ns - (double)slice->start_date_ns + (double)thread->start_ns;
        from = MIN(MAX(start_ns / slice->length_ns, 0), 1 - length);
    } else if (!thread->had_ended &&
               share->stay_ns + slice->slack_ns >= (1 - MOST_PAUSED) * slice->length_ns) {
        length = 1;
    }
    return (struct stay){cpu_of(shares, thread), from, from + length, share->weight};
}

void shares_weigh(struct shares *shares, struct slice *slice)
{
    const struct look_thread *first = first_thread(shares);
    double unseen_weight = 0;
    for (const struct look_thread *thread = shares->look.threads; first && thread;
         thread = thread->next) {
        if (!thread->rows)
            continue;
        weigh_thread(shares, thread, slice);
        unseen_weight += thread->is_unseen ? first_share(thread)->thread.weight : 0;
    }
    for (const struct look_thread *thread = first; thread; thread = thread->next) {
        if (!thread->rows)
            continue;
        struct row_share *share = first_share(thread);
        /* The rows of unseen threads come and go, so what is theirs is the first thread's. */
        if (thread == first) {
            share->self.weight += unseen_weight;
            share->thread.weight += unseen_weight;
        }
        if (thread->is_unseen || share->thread.weight == 0)
            share->thread.stay_ns = 0;
        if (share->thread.stay_ns > 0)
            share->thread.stay = slice_add_stay(slice, stay_of(shares, thread, slice));
    }
}

static void give(const struct look_row *row, size_t column, double amount)
{
    if (amount == 0)
        return;
    ((struct row_share *)row->own)->columns[column].self += amount;
    for (; row; row = row->parent)
        ((struct row_share *)row->own)->columns[column].total += amount;
}

static void take_for_thread(const struct shares *shares, const struct look_thread *thread)
{
    struct row_share *first = first_share(thread);
    struct thread_share *share = &first->thread;
    slice_remember(&share->recent_ns, share->stay_ns, share->stay_ns);
    for (size_t i = 0; i < shares->column_count; i++) {
        double part = shared_column_part(&shares->columns[i], share->stay);
        slice_remember(&first->columns[i].recent, part, share->stay_ns);
        for (const struct look_row *row = thread->rows; row; row = row->next)
            give(row, i, part * ((const struct row_share *)row->own)->self.weight / share->weight);
    }
}

void shares_take(struct shares *shares)
{
    for (struct look_thread *thread = first_thread(shares); thread; thread = thread->next) {
        if (!thread->rows || first_share(thread)->thread.stay_ns == 0)
            continue;
        take_for_thread(shares, thread);
        thread->had_ended = false; /* so that the next look shows the other taps its last part */
    }
}
