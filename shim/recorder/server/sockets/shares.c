#include "recorder/server/sockets/shares.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "events/catalog.h"
#include "recorder/server/sockets/topology.h"
#include "results/format.h"

/* Against a running thread's 1. So an idle socket's count goes to those that wait there. */
static const double WAITING_WEIGHT = 1e-5;
/* A thread that was there for less of a slice is passing. The rest allows for a late look. */
static const double LEAST_STAY = 0.8;
/* A region that had the readings to itself this much has calls about as long as one. */
static const double LEAST_PURITY = 2.0 / 3;

/* A sum of the host's socket events. */
struct shared_column {
    size_t index; /* among the result's events */
    bool is_whole_number;
    bool may_open;
    int error;
    size_t term_count;
    struct {
        size_t event;
        double factor;
    } terms[MAX_EVENT_PARTS];
};

/* A path's time in all threads. */
struct path_time {
    struct hash_link link;
    int64_t ns;
};

struct row_share {
    /* How much of the row's times has been weighed. */
    int64_t cpu_ns;
    int64_t self_ns;
    int64_t time_ns;
    int64_t slice_ns; /* its time in the present slice */
    double weight;    /* likewise */
    double pure_ns;   /* its time in each slice, by the part of the slice that this was */
    struct path_time *path_time;
    struct {
        double total;
        double self;
    } columns[];
};

static size_t find_term(void *context, const char *text, size_t *variable, const char **error)
{
    (void)error;
    struct shared_column *column = context;
    const char *slash = strchr(text, '/');
    const char *closing = slash ? strchr(slash + 1, '/') : NULL;
    if (!closing || closing - text >= MAX_NAME_LENGTH || column->term_count == MAX_EVENT_PARTS)
        return 0;
    char name[MAX_NAME_LENGTH + 1] = "";
    memcpy(name, text, (size_t)(closing + 1 - text));
    int event = socket_counters_find(name, column->may_open);
    column->error = event < 0 ? event : column->error;
    *variable = column->term_count;
    column->terms[column->term_count++].event = event < 0 ? 0 : (size_t)event;
    return strlen(name);
}

/* The encoding of a socket's column is a formula over the names of raw events. */
static void bind_column(struct shared_column *column, const struct event_info *event, bool may_open)
{
    *column = (struct shared_column){.index = column->index, .may_open = may_open};
    struct arena scratch = {0};
    const char *mistake;
    const struct formula *sum =
        formula_parse(&scratch, event->encoding, find_term, column, &mistake);
    column->error = sum ? column->error : -EINVAL;
    column->is_whole_number = true;
    for (size_t i = 0; i < column->term_count && !column->error; i++) {
        double only_this[MAX_EVENT_PARTS] = {0};
        only_this[i] = 1;
        column->terms[i].factor = formula_evaluate(sum, only_this);
        column->is_whole_number &= !socket_counters_are_scaled(column->terms[i].event);
    }
    arena_release(&scratch);
}

static bool is_shared(const struct event_info *event)
{
    return event->source && strcmp(event->source, RESULT_SOURCE_SOCKET) == 0 && event->encoding &&
           !event->reason;
}

static void begin_look(struct look *look, const struct result_info *info)
{
    struct shares *shares = CONTAINER_OF(look, struct shares, look);
    info->processes->run_cpus = shares->run_cpus;
    info->processes->other_cpus = shares->other_cpus;
    bool is_first = look->number == 1;
    for (size_t i = 0; is_first && LOOK_TOTAL(i) < look->value_count; i++) {
        if (is_shared(&info->events[i]))
            ARENA_PUSH(&shares->arena, shares->columns, shares->column_count)->index = i;
    }
    look->own_size = sizeof(struct row_share) + 2 * sizeof(double) * shares->column_count;
    if (!is_first && !shares->may_open)
        return;
    shares->error = 0;
    for (size_t i = 0; i < shares->column_count; i++) {
        struct shared_column *column = &shares->columns[i];
        if (column->index < info->event_count && is_shared(&info->events[column->index]))
            bind_column(column, &info->events[column->index], shares->may_open);
        shares->error = column->error ? column->error : shares->error;
    }
    shares->may_open = false;
}

static struct count count_of(const struct shared_column *column, double share)
{
    struct count count = {.coverage = 1};
    for (size_t i = 0; i < column->term_count; i++) {
        double coverage = socket_counters_coverage(column->terms[i].event);
        count.coverage = MIN(count.coverage, coverage);
    }
    count.present = count.coverage > 0;
    if (column->is_whole_number && fabs(share) < 0x1p60)
        count.value = whole_number_near(share) - whole_number_near(-share);
    else
        count.added = share;
    return count;
}

static void amend(struct look *look, struct look_row *row, struct result_row *cells)
{
    struct shares *shares = CONTAINER_OF(look, struct shares, look);
    const struct row_share *share = row->own;
    if (cells->notes & NOTE_BIT(NOTE_UNSEEN))
        return;
    /* Its time past its parent's end is weighed as other rows', so its total is not known. */
    bool overlaps = cells->notes & NOTE_BIT(NOTE_OVERLAP);
    if (!shares->error && !overlaps)
        cells->notes &= ~NOTE_BIT(NOTE_UNSHARED);
    bool is_short = row->depth == 0
                        ? shares->is_too_short
                        : !share->path_time || share->path_time->ns < SHORTEST_SHARED_NS;
    for (size_t i = 0; i < shares->column_count; i++) {
        const struct shared_column *column = &shares->columns[i];
        if (column->error)
            continue;
        cells->notes |= NOTE_BIT(NOTE_SHARED) | (is_short ? NOTE_BIT(NOTE_SHORT) : 0);
        if (is_short)
            continue;
        if (!overlaps)
            cells->totals[column->index] = count_of(column, share->columns[i].total);
        cells->selfs[column->index] = count_of(column, share->columns[i].self);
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

static void weigh_thread(struct shares *shares, const struct look_thread *thread)
{
    double slice_ns = 0;
    for (const struct look_row *row = thread->rows; row; row = row->next) {
        struct row_share *share = row->own;
        share->weight = (double)advance(&share->cpu_ns, row->now[LOOK_SELF_CPU_NS]) +
                        WAITING_WEIGHT * (double)advance(&share->self_ns, row->now[LOOK_SELF_NS]);
        int64_t time_ns = advance(&share->time_ns, row->now[LOOK_TIME_NS]);
        share->slice_ns = time_ns;
        if (time_ns == 0)
            continue;
        slice_ns = MAX(slice_ns, (double)time_ns); /* the thread's own row comes first */
        share->pure_ns += (double)time_ns * ((double)time_ns / slice_ns);
        if (!share->path_time)
            share->path_time = path_time_of(shares, row->path);
        if (share->path_time)
            share->path_time->ns += time_ns;
    }
}

static double weight_of(const struct look_thread *thread)
{
    double weight = 0;
    for (const struct look_row *row = thread->rows; row; row = row->next)
        weight += ((const struct row_share *)row->own)->weight;
    return weight;
}

/* A process that is still starting has only unseen threads, and so none. */
static const struct look_thread *first_thread(const struct shares *shares)
{
    const struct look_thread *thread = shares->look.threads;
    while (thread && thread->is_unseen)
        thread = thread->next;
    return thread;
}

/* Folded and unseen threads are taken to have run beside the first thread. */
static size_t cpu_of(const struct shares *shares, const struct look_thread *thread)
{
    size_t cpu = thread->cpu_plus_one ? thread->cpu_plus_one : first_thread(shares)->cpu_plus_one;
    return cpu > 0 && cpu <= topology_cpu_count() ? cpu - 1 : 0;
}

/* The rows of unseen threads come and go, so what is theirs goes to the first thread's own row. */
static const struct look_thread *owner_of(const struct shares *shares,
                                          const struct look_thread *thread)
{
    return thread->is_unseen ? first_thread(shares) : thread;
}

static double stay_of(const struct shares *shares, const struct look_thread *thread)
{
    const struct look_row *own_row = owner_of(shares, thread)->rows;
    return own_row ? (double)((const struct row_share *)own_row->own)->slice_ns : 0;
}

static bool is_passing(const struct shares *shares, const struct look_thread *thread,
                       const struct slice *slice)
{
    return stay_of(shares, thread) < LEAST_STAY * slice->length_ns;
}

void shares_weigh(struct shares *shares, struct slice *slice)
{
    if (!first_thread(shares))
        return;
    /* All of them first, as whether one is passing can depend on a later one. */
    for (const struct look_thread *thread = shares->look.threads; thread; thread = thread->next)
        weigh_thread(shares, thread);
    for (const struct look_thread *thread = shares->look.threads; thread; thread = thread->next) {
        size_t cpu = cpu_of(shares, thread);
        double weight = weight_of(thread);
        slice->weight[cpu] += weight;
        if (!is_passing(shares, thread, slice))
            continue;
        slice->passing_weight[cpu] += weight;
        slice->passing_ns[cpu] += thread->is_unseen ? 0 : stay_of(shares, thread);
    }
}

static void give(const struct look_row *row, size_t column, double amount)
{
    if (!row || amount == 0)
        return;
    ((struct row_share *)row->own)->columns[column].self += amount;
    for (; row; row = row->parent)
        ((struct row_share *)row->own)->columns[column].total += amount;
}

static void take_for_thread(const struct shares *shares, const struct look_thread *thread,
                            const struct slice *slice)
{
    size_t cpu = cpu_of(shares, thread);
    bool passes = is_passing(shares, thread, slice);
    for (size_t i = 0; i < shares->column_count; i++) {
        const struct shared_column *column = &shares->columns[i];
        double rate = 0;
        for (size_t term = 0; term < column->term_count && !column->error; term++)
            rate += column->terms[term].factor *
                    socket_counters_rate(column->terms[term].event, cpu, passes);
        for (const struct look_row *row = thread->rows; row; row = row->next)
            give(thread->is_unseen ? owner_of(shares, thread)->rows : row, i,
                 rate * ((const struct row_share *)row->own)->weight);
    }
}

void shares_take(struct shares *shares, const struct slice *slice)
{
    if (!first_thread(shares))
        return;
    for (const struct look_thread *thread = shares->look.threads; thread; thread = thread->next)
        take_for_thread(shares, thread, slice);
}
