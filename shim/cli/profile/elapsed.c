#include "cli/profile/elapsed.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/profile/profile.h"

/* A thread that hands over to the next lives a little longer. Lives may overlap by 1/50 each. */
enum { HANDOVER_DIVISOR = 50 };
/* An estimate that cannot be further out than this is not marked as one. */
#define NEGLIGIBLE_DOUBT 1.01

/* In the region, by a thread or by a run. */
struct time_spent {
    struct time_spent *next;
    uint32_t owner;
    double time;
};

struct chain_link {
    struct interval life;
    double time;
    bool is_guessed;
    double heaviest; /* of the chains that end no later */
};

static void push(struct elapsed_pool *pool, struct time_spent **list, uint32_t owner, double time)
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

static void set_link(struct elapsed_pool *pool, size_t index, struct interval life, double time,
                     bool is_guessed)
{
    if (index == pool->link_capacity)
        ARENA_PUSH(pool->arena, pool->links, pool->link_capacity)->time = 0;
    int64_t slack = (life.end - life.start) / HANDOVER_DIVISOR;
    pool->links[index] =
        (struct chain_link){{life.start + slack, life.end - slack}, time, is_guessed, 0};
}

static int compare_ends(const void *left_item, const void *right_item)
{
    int64_t left = ((const struct chain_link *)left_item)->life.end;
    int64_t right = ((const struct chain_link *)right_item)->life.end;
    return (left > right) - (left < right);
}

/* Weighted interval scheduling. */
static double heaviest_chain(struct chain_link links[], size_t count, bool with_guesses)
{
    if (count == 0)
        return 0;
    qsort(links, count, sizeof(*links), compare_ends);
    for (size_t i = 0; i < count; i++) {
        size_t ended = 0; /* how many had, when this one began */
        for (size_t beyond = i; ended < beyond;) {
            size_t middle = (ended + beyond) / 2;
            if (links[middle].life.end <= links[i].life.start)
                ended = middle + 1;
            else
                beyond = middle;
        }
        double own = with_guesses || !links[i].is_guessed ? links[i].time : 0;
        double with = own + (ended > 0 ? links[ended - 1].heaviest : 0);
        links[i].heaviest = i > 0 ? MAX(with, links[i - 1].heaviest) : with;
    }
    return links[count - 1].heaviest;
}

void elapsed_add_thread(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t thread,
                        double time)
{
    if (elapsed->threads && elapsed->threads->owner == thread)
        elapsed->threads->time += time;
    else
        push(pool, &elapsed->threads, thread, time);
}

double elapsed_end_rank(struct elapsed_pool *pool, const struct profile *profile,
                        struct elapsed *elapsed)
{
    const struct time_spent *only = elapsed->threads;
    if (only && !only->next && profile->threads[only->owner].concurrency == 0) {
        elapsed->slowest_rank = MAX(elapsed->slowest_rank, only->time);
        return pop(pool, &elapsed->threads).time;
    }
    size_t count = 0;
    double certain = 0; /* the least that it can be */
    double guessed = 0; /* the time in threads that may, or may not, have run in turn */
    double room = 0;    /* for that: the lives of their processes */
    for (uint32_t process = UINT32_MAX; elapsed->threads; count++) {
        const struct time_spent spent = pop(pool, &elapsed->threads);
        const struct merged_thread *thread = &profile->threads[spent.owner];
        set_link(pool, count, thread->life,
                 thread->concurrency > 1 ? spent.time / thread->concurrency : spent.time,
                 thread->is_guessed);
        if (thread->concurrency == 0)
            certain = MAX(certain, spent.time);
        if (!thread->is_guessed)
            continue;
        guessed += spent.time;
        room += thread->process != process ? profile->processes[thread->process].life_ns : 0;
        process = thread->process;
    }
    double time = heaviest_chain(pool->links, count, true);
    if (guessed > 0)
        certain = fmax(certain, heaviest_chain(pool->links, count, false));
    elapsed->is_estimate |= MIN(guessed, room) > NEGLIGIBLE_DOUBT * certain;
    elapsed->slowest_rank = MAX(elapsed->slowest_rank, time);
    return time;
}

void elapsed_end_run(struct elapsed_pool *pool, struct elapsed *elapsed, uint32_t first_process)
{
    push(pool, &elapsed->runs, first_process, elapsed->slowest_rank);
    elapsed->slowest_rank = 0;
}

double elapsed_end_trial(struct elapsed_pool *pool, const struct profile *profile,
                         struct elapsed *elapsed)
{
    size_t count = 0;
    for (; elapsed->runs; count++) {
        const struct time_spent spent = pop(pool, &elapsed->runs);
        set_link(pool, count, profile->processes[spent.owner].run_life, spent.time, false);
    }
    double time = heaviest_chain(pool->links, count, true);
    elapsed->total += time;
    return time;
}
