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
/* A slice ends only if we were off the CPU for at most this part of it, while reading either end.
 */
enum { SLICE_PER_BLUR = 20, READING_ATTEMPTS = 3 };
/* RAPL moves once a millisecond, so it says little about an interval that is shorter than this. */
#define SHORTEST_READ_NS (SHORTEST_SLICE_NS / 2)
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

/* One reading of the counters, and a look at every process. */
struct reading {
    int64_t at_ns;
    int64_t wall_ns; /* that it took */
    int64_t blur_ns; /* the part of that in which we were off the CPU */
};

static struct sharer *sharers;
static struct slice slice;
static int64_t counting_since_ns;
static struct reading last; /* which began the slice */
static int64_t tried_ns;
static int64_t interval_ended_ns;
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

static double *no_weights(void)
{
    return arena_alloc(&slice.arena, topology_cpu_count() * sizeof(double));
}

/* What the sockets did while the run had no process here is nobody's. */
static void skip_to_now(void)
{
    counting_since_ns = tried_ns = clock_ns(CLOCK_MONOTONIC);
    slice_clear(&slice);
    slice.length_ns = (double)(tried_ns - last.at_ns); /* for the counters' recent rates */
    last = (struct reading){.at_ns = tried_ns};
    slice.is_too_brief = false;
    socket_counters_read();
    socket_counters_divide(&slice);
    neighbours_add_weights(no_weights(), last.at_ns);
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

/* For the results that are about to be written. */
static void describe_host(void)
{
    struct work now = {0};
    bool is_alone = sharers && !sharers->next;
    for (struct sharer *sharer = sharers; sharer; sharer = sharer->next) {
        if (!sharer->is_in_slice)
            continue;
        struct shares *shares = &sharer->shares;
        shares->is_too_short = is_alone && last.at_ns - counting_since_ns < SHORTEST_SHARED_NS;
        const struct work *start = &sharer->at_start;
        if (!sharer->member->is_due || last.at_ns - start->at_ns < SHORTEST_BUSY_NS)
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

static bool look_at(struct sharer *sharer)
{
    sharer->shares.is_only_look = true;
    bool has_looked = member_look(sharer->member);
    sharer->shares.is_only_look = false;
    return has_looked;
}

bool sharing_look(struct member *member)
{
    struct sharer *sharer = *link_to(member);
    return sharer ? look_at(sharer) : member_look(member);
}

/* Returns when. Even a slice that has to end with a blurred look then has its true power. */
static int64_t read_counters(void)
{
    for (int attempt = 1;; attempt++) {
        int64_t at_ns = clock_ns(CLOCK_MONOTONIC);
        socket_counters_read();
        if (attempt == READING_ATTEMPTS ||
            clock_ns(CLOCK_MONOTONIC) - at_ns <= slice_ns() / SLICE_PER_BLUR)
            return at_ns;
    }
}

static struct reading read_all(void)
{
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t at_ns = read_counters();
    for (struct sharer *sharer = sharers; sharer; sharer = sharer->next)
        sharer->is_in_slice = (!sharer->is_settled || !has_ended(sharer)) && look_at(sharer);
    int64_t wall_ns = clock_ns(CLOCK_MONOTONIC) - at_ns;
    return (struct reading){at_ns, wall_ns, wall_ns - (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns)};
}

static bool is_sharp(const struct reading *reading, int64_t length_ns)
{
    return SLICE_PER_BLUR * reading->blur_ns <= MAX(length_ns, SHORTEST_SLICE_NS);
}

static void add_neighbours(int64_t now_ns)
{
    double *ours = no_weights();
    for (const struct stay *stay = slice.stays; stay < slice.stays + slice.stay_count; stay++) {
        ours[stay->cpu] += stay->weight;
        known_work_ns += stay->weight;
    }
    /* A process's first weights are also of the time before it joined. */
    neighbours_tell(ours, MAX(now_ns - last.at_ns, SHORTEST_SLICE_NS / 4),
                    count_unsettled() > 0 ? SLICES_TOLD_FOR * slice_ns() : 0);
    double *theirs = no_weights();
    known_work_ns += neighbours_add_weights(theirs, now_ns);
    for (size_t cpu = 0; cpu < topology_cpu_count(); cpu++) {
        if (theirs[cpu] > 0)
            slice_add_stay(&slice, (struct stay){cpu, 0, 1, theirs[cpu]});
    }
}

static void share_out(struct reading now)
{
    slice_clear(&slice);
    slice.length_ns = (double)MAX(now.at_ns - last.at_ns, 1);
    slice.is_too_brief = now.at_ns - interval_ended_ns < SHORTEST_READ_NS;
    slice.planned_ns = (double)slice_ns();
    slice.slack_ns = (double)MAX(last.wall_ns, now.wall_ns);
    slice.start_date_ns = clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - last.at_ns);
    for (struct sharer *sharer = sharers; sharer; sharer = sharer->next) {
        sharer->is_settled = has_ended(sharer);
        if (sharer->is_in_slice)
            shares_weigh(&sharer->shares, &slice);
    }
    add_neighbours(now.at_ns);
    socket_counters_divide(&slice);
    for (struct sharer *sharer = sharers; sharer; sharer = sharer->next) {
        if (sharer->is_in_slice)
            shares_take(&sharer->shares);
    }
    last = now;
    describe_host();
}

/* Counts and times only add up, so nothing is lost with a reading that is not used. */
static bool end_slice(bool is_needed)
{
    tried_ns = clock_ns(CLOCK_MONOTONIC);
    if (!is_needed && !is_sharp(&last, tried_ns - last.at_ns))
        return false;
    int64_t cost_ns = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct reading now = read_all();
    for (int attempt = 1; attempt < READING_ATTEMPTS && !is_sharp(&now, SHORTEST_SLICE_NS);
         attempt++)
        now = read_all();
    bool ends = is_needed || is_sharp(&now, now.at_ns - last.at_ns);
    if (ends)
        share_out(now);
    cost_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
    look_cost_ns += (cost_ns - look_cost_ns) / COST_SMOOTHING;
    return ends;
}

int sharing_start(struct member *member, bool may_open)
{
    struct sharer *sharer = *link_to(member);
    if (!sharer)
        return ENOMEM;
    size_t events_before = socket_counters_count();
    sharer->shares.may_open = may_open;
    bool has_looked = member_look(member);
    sharer->shares.may_open = false;
    /* So that new counters have all of the next slice, and the neighbours hear of us at once. */
    if (count_unsettled() == 1 || socket_counters_count() > events_before)
        end_slice(true);
    return has_looked ? -sharer->shares.error : EINVAL;
}

bool sharing_is_on(void)
{
    return count_unsettled() > 0;
}

bool sharing_end_interval(void)
{
    if (!end_slice(false))
        return false;
    interval_ended_ns = last.at_ns;
    return true;
}

void sharing_end_slice(void)
{
    if (sharing_is_on() && !end_slice(false))
        describe_host();
}

void sharing_settle(struct member *member)
{
    const struct sharer *sharer = *link_to(member);
    if (sharer && has_ended(sharer) && !sharer->is_settled)
        end_slice(true);
}

int64_t sharing_tend(void)
{
    if (sharing_is_on() && recorder.now_ns >= tried_ns + slice_ns())
        end_slice(false);
    return sharing_is_on() ? tried_ns + slice_ns() : INT64_MAX;
}
