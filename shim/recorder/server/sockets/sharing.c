#include "recorder/server/sockets/sharing.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "recorder/server/sockets/counters.h"
#include "recorder/server/sockets/neighbours.h"
#include "recorder/server/sockets/shares.h"
#include "recorder/server/sockets/topology.h"

/* Slices grow with the work of looking, so that it takes a twenty-fifth of a CPU at most. */
#define SHORTEST_SLICE_NS (NS_PER_SECOND / 100)
enum { SLICE_PER_LOOK = 25, COST_SMOOTHING = 4 };
/* The scheduler's ticks say little about a shorter time. */
#define SHORTEST_BUSY_NS (NS_PER_SECOND / 10)
/* Should a recorder be killed, the others stop leaving it a part after so many of its slices. */
enum { SLICES_TOLD_FOR = 10 };

/* How much the host had worked by some time. */
struct work {
    int64_t at_ns;
    int64_t all_ns;  /* negative if not known */
    double known_ns; /* of the rows, ours and our neighbours' */
};

struct sharer {
    struct shares shares;
    struct sharer *next;
    struct member *member;
    struct work at_start;
    bool is_settled; /* it has ended, and had its part of its last slice */
    bool is_in_slice;
};

static struct sharer *sharers;
static struct slice slice;
static int64_t counting_since_ns;
static int64_t slice_start_ns;
static int64_t look_cost_ns;
static double known_work_ns;

static bool has_ended(const struct sharer *sharer)
{
    return sharer->member->ending.kind != ENDING_NONE;
}

static size_t count_unsettled(void)
{
    size_t count = 0;
    for (const struct sharer *sharer = sharers; sharer; sharer = sharer->next)
        count += !sharer->is_settled || !has_ended(sharer);
    return count;
}

static struct work work_so_far(void)
{
    return (struct work){clock_ns(CLOCK_MONOTONIC), topology_busy_ns(), known_work_ns};
}

static int64_t slice_ns(void)
{
    return MAX(SHORTEST_SLICE_NS, SLICE_PER_LOOK * look_cost_ns);
}

static void clear_weights(void)
{
    size_t size = topology_cpu_count() * sizeof(double);
    double **arrays[] = {&slice.weight, &slice.passing_weight, &slice.passing_ns};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] =
            memset(*arrays[i] ? *arrays[i] : arena_alloc(&recorder.lasting, size), 0, size);
}

/* What the sockets did while the run had no process here is nobody's. */
static void skip_to_now(void)
{
    counting_since_ns = slice_start_ns = clock_ns(CLOCK_MONOTONIC);
    socket_counters_read();
    clear_weights();
    neighbours_add_weights(slice.weight, slice_start_ns);
}

void sharing_add(struct member *member)
{
    struct sharer *sharer =
        LOAD(member->store.header->has_socket_events) ? malloc(sizeof(*sharer)) : NULL;
    if (!sharer)
        return;
    if (count_unsettled() == 0)
        skip_to_now();
    *sharer = (struct sharer){.next = sharers, .member = member, .at_start = work_so_far()};
    shares_init(&sharer->shares);
    sharer->shares.look.tap.next = member->taps;
    member->taps = &sharer->shares.look.tap;
    sharers = sharer;
}

static struct sharer **link_to(const struct member *member)
{
    struct sharer **link = &sharers;
    while (*link && (*link)->member != member)
        link = &(*link)->next;
    return link;
}

void sharing_remove(struct member *member)
{
    struct sharer **link = link_to(member);
    struct sharer *sharer = *link;
    if (!sharer)
        return;
    *link = sharer->next;
    shares_release(&sharer->shares);
    free(sharer);
}

int sharing_start(struct member *member, bool may_open)
{
    struct sharer *sharer = *link_to(member);
    if (!sharer)
        return ENOMEM;
    sharer->shares.may_open = may_open;
    bool has_looked = member_look(member);
    sharer->shares.may_open = false;
    /* So that the neighbours hear of it at once. */
    if (count_unsettled() == 1)
        sharing_end_slice();
    return has_looked ? -sharer->shares.error : EINVAL;
}

/* For the results that are about to be written. */
static void describe_host(void)
{
    struct work now = {0};
    bool is_alone = sharers && !sharers->next;
    for (struct sharer *sharer = sharers; sharer; sharer = sharer->next) {
        if (!sharer->is_in_slice)
            continue;
        struct shares *shares = &sharer->shares;
        shares->is_too_short = is_alone && slice_start_ns - counting_since_ns < SHORTEST_SHARED_NS;
        const struct work *start = &sharer->at_start;
        if (!sharer->member->is_due || slice_start_ns - start->at_ns < SHORTEST_BUSY_NS)
            continue;
        now = now.at_ns ? now : work_so_far();
        if (now.all_ns < 0 || start->all_ns < 0)
            continue;
        double life_ns = (double)(now.at_ns - start->at_ns);
        shares->run_cpus = (now.known_ns - start->known_ns) / life_ns;
        shares->other_cpus =
            MAX((double)(now.all_ns - start->all_ns) / life_ns - shares->run_cpus, 0);
    }
}

static void weigh_rows(void)
{
    clear_weights();
    for (struct sharer *sharer = sharers; sharer; sharer = sharer->next) {
        sharer->is_in_slice =
            (!sharer->is_settled || !has_ended(sharer)) && member_look(sharer->member);
        sharer->is_settled = has_ended(sharer);
        if (sharer->is_in_slice)
            shares_weigh(&sharer->shares, &slice);
    }
    for (size_t cpu = 0; cpu < topology_cpu_count(); cpu++)
        known_work_ns += slice.weight[cpu];
}

void sharing_end_slice(void)
{
    if (count_unsettled() == 0)
        return;
    int64_t cost_ns = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    slice.length_ns = (double)MAX(now_ns - slice_start_ns, 1);
    socket_counters_read();
    weigh_rows();
    /* A process's first weights are also of the time before it joined. */
    neighbours_tell(slice.weight, MAX(now_ns - slice_start_ns, SHORTEST_SLICE_NS / 4),
                    count_unsettled() > 0 ? SLICES_TOLD_FOR * slice_ns() : 0);
    known_work_ns += neighbours_add_weights(slice.weight, now_ns);
    slice_start_ns = now_ns;
    socket_counters_divide(&slice);
    for (struct sharer *sharer = sharers; sharer; sharer = sharer->next) {
        if (sharer->is_in_slice)
            shares_take(&sharer->shares, &slice);
    }
    describe_host();
    cost_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
    look_cost_ns += (cost_ns - look_cost_ns) / COST_SMOOTHING;
}

void sharing_settle(struct member *member)
{
    const struct sharer *sharer = *link_to(member);
    if (sharer && has_ended(sharer) && !sharer->is_settled)
        sharing_end_slice();
}

int64_t sharing_tend(void)
{
    if (sharers && recorder.now_ns >= slice_start_ns + slice_ns())
        sharing_end_slice();
    return count_unsettled() > 0 ? slice_start_ns + slice_ns() : INT64_MAX;
}
