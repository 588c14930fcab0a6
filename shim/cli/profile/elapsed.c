#include "cli/profile/elapsed.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/profile/profile.h"

/* An estimate that cannot be further out than this is not marked as one. */
#define NEGLIGIBLE_DOUBT 1.01

/* In the region, by a thread or by a run. */
struct time_spent {
    struct time_spent *next;
    uint32_t owner;
    struct time_bounds time;
};

/* An unbroken time in which some thread is taken to be in the region. */
struct stretch {
    int64_t end;
    double length;
    double earlier; /* the length of those before it */
};

/* A time in the region, with its owner's life. */
struct stay {
    int64_t end;
    double room; /* the life's length */
    struct time_bounds time;
    bool is_guessed;
    struct stretch stretch; /* a stack for least_time(), which has at most one for each stay */
};

static void push(struct elapsed_pool *pool, struct time_spent **list, uint32_t owner,
                 struct time_bounds time)
{
    struct time_spent *spent = pool->unused;
    if (spent)
        pool->unused = spent->next;
    else
        spent = arena_alloc(pool->arena, sizeof(*spent));
    *spent = (struct time_spent){*list, owner, time};
    *list = spent;
}

static struct time_spent pop(struct elapsed_pool *pool, struct time_spent **list)
{
    struct time_spent *first = *list;
    const struct time_spent spent = *first;
    *list = first->next;
    first->next = pool->unused;
    pool->unused = first;
    return spent;
}

static double time_between(int64_t earlier, int64_t later)
{
    return (double)((uint64_t)later - (uint64_t)earlier);
}

static void set_stay(struct elapsed_pool *pool, size_t index, struct interval life,
                     struct time_bounds time, bool is_guessed)
{
    if (index == pool->stay_capacity)
        ARENA_PUSH(pool->arena, pool->stays, pool->stay_capacity)->room = 0;
    pool->stays[index] = (struct stay){.end = life.end,
                                       .room = fmax(time_between(life.start, life.end), time.upper),
                                       .time = time,
                                       .is_guessed = is_guessed};
}

static int compare_ends(const void *left_item, const void *right_item)
{
    int64_t left = ((const struct stay *)left_item)->end;
    int64_t right = ((const struct stay *)right_item)->end;
    return (left > right) - (left < right);
}

/* How much of the first so many stretches lies before a stay's room. */
static double time_before(const struct stay stays[], size_t stretches, const struct stay *stay)
{
    size_t ended = 0;
    for (size_t beyond = stretches - 1; ended < beyond;) {
        size_t middle = (ended + beyond) / 2;
        if (time_between(stays[middle].stretch.end, stay->end) >= stay->room)
            ended = middle + 1;
        else
            beyond = middle;
    }
    const struct stretch *cut = &stays[ended].stretch;
    double inside = stay->room - time_between(cut->end, stay->end);
    return cut->earlier + cut->length - fmin(fmax(inside, 0), cut->length);
}

/* Each stay shares what it can with earlier ones, and has the rest as late as it can, for later
 * ones. */
static double least_time(struct stay stays[], size_t count, bool with_guesses)
{
    double total = 0;
    size_t stretches = 0;
    for (const struct stay *stay = stays; stay < stays + count; stay++) {
        double shared = stretches > 0 ? total - time_before(stays, stretches, stay) : 0;
        struct stretch added = {stay->end, stay->time.lower - shared, total};
        if (!(added.length > 0) || (stay->is_guessed && !with_guesses))
            continue;
        total += added.length;
        while (stretches > 0 &&
               time_between(stays[stretches - 1].stretch.end, added.end) <= added.length) {
            const struct stretch *reached = &stays[--stretches].stretch;
            added = (struct stretch){added.end, added.length + reached->length, reached->earlier};
        }
        stays[stretches++].stretch = added;
    }
    return total;
}

/* Stays whose rooms overlap add up, until those are full. */
static double most_time(const struct stay stays[], size_t count)
{
    double total = 0;
    while (count > 0) {
        int64_t end = stays[count - 1].end;
        double room = 0;
        double sum = 0;
        for (; count > 0 && time_between(stays[count - 1].end, end) <= room; count--) {
            const struct stay *stay = &stays[count - 1];
            room = fmax(room, time_between(stay->end, end) + stay->room);
            sum += stay->time.upper;
        }
        total += fmin(sum, room);
    }
    return total;
}

static struct time_bounds bound_stays(struct stay stays[], size_t count)
{
    if (count > 0)
        qsort(stays, count, sizeof(*stays), compare_ends);
    return (struct time_bounds){least_time(stays, count, true), most_time(stays, count)};
}

static void add_bounds(struct time_bounds *sum, struct time_bounds part)
{
    sum->lower += part.lower;
    sum->upper += part.upper;
}

void elapsed_add_thread(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t thread,
                        struct time_bounds time)
{
    if (elapsed->threads && elapsed->threads->owner == thread)
        add_bounds(&elapsed->threads->time, time);
    else
        push(pool, &elapsed->threads, thread, time);
}

static struct time_bounds bound_threads(struct elapsed_pool *pool, const struct profile *profile,
                                        struct elapsed *elapsed)
{
    const struct time_spent *only = elapsed->threads;
    if (only && !only->next && profile->threads[only->owner].concurrency == 0)
        return pop(pool, &elapsed->threads).time;
    size_t count = 0;
    double certain = 0; /* the least that it can be */
    double guessed = 0; /* the time in threads that may, or may not, have run in turn */
    double room = 0;    /* for that: the lives of their processes */
    for (uint32_t process = UINT32_MAX; elapsed->threads; count++) {
        const struct time_spent spent = pop(pool, &elapsed->threads);
        const struct merged_thread *thread = &profile->threads[spent.owner];
        double at_a_time = fmax(thread->concurrency, 1);
        set_stay(pool, count, thread->life,
                 (struct time_bounds){spent.time.lower / at_a_time, spent.time.upper / at_a_time},
                 thread->is_guessed);
        if (thread->concurrency == 0)
            certain = MAX(certain, spent.time.lower);
        if (!thread->is_guessed)
            continue;
        guessed += spent.time.lower;
        room += thread->process != process ? profile->processes[thread->process].life_ns : 0;
        process = thread->process;
    }
    const struct time_bounds time = bound_stays(pool->stays, count);
    if (guessed > 0)
        certain = fmax(certain, least_time(pool->stays, count, false));
    elapsed->is_estimate |= MIN(guessed, room) > NEGLIGIBLE_DOUBT * certain;
    return time;
}

double elapsed_end_rank(struct elapsed_pool *pool, const struct profile *profile,
                        struct elapsed *elapsed)
{
    const struct time_bounds time = bound_threads(pool, profile, elapsed);
    elapsed->slowest_rank.lower = MAX(elapsed->slowest_rank.lower, time.lower);
    elapsed->slowest_rank.upper = MAX(elapsed->slowest_rank.upper, time.upper);
    return time.lower;
}

void elapsed_end_run(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t first_process)
{
    push(pool, &elapsed->runs, first_process, elapsed->slowest_rank);
    elapsed->slowest_rank = (struct time_bounds){0};
}

double elapsed_end_trial(struct elapsed_pool *pool, const struct profile *profile,
                         struct elapsed *elapsed)
{
    size_t count = 0;
    for (; elapsed->runs; count++) {
        const struct time_spent spent = pop(pool, &elapsed->runs);
        set_stay(pool, count, profile->processes[spent.owner].run_life, spent.time, false);
    }
    const struct time_bounds time = bound_stays(pool->stays, count);
    add_bounds(&elapsed->total, time);
    return time.lower;
}
