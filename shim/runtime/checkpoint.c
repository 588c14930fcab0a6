#include "runtime/checkpoint.h"

#include <sys/param.h>

#include "base/clock.h"
#include "runtime/process.h"
#include "runtime/save.h"
#include "runtime/thread.h"

#define SHORTEST_INTERVAL_NS NS_PER_SECOND
#define LONGEST_INTERVAL_NS (60 * NS_PER_SECOND)
#define SOON_NS (NS_PER_SECOND / 100)

enum {
    TIME_PER_COST = 1000, /* checkpoints take at most 0.1% of the run */
    /* What the next one is expected to cost. */
    NS_PER_ROW = 500,
    NS_PER_LIVE_THREAD = 30000,
};

static int64_t expected_cost_ns(const struct image *image)
{
    int64_t cost = 0;
    for (const struct thread_record *record = LOAD_ACQUIRE(image->records); record;
         record = record->older) {
        cost += (int64_t)(LOAD_ACQUIRE(record->rows.newest)->index + 1) * NS_PER_ROW;
        cost += LOAD(record->live) ? NS_PER_LIVE_THREAD : 0;
    }
    return cost;
}

/* Up to a quarter later, so that ranks do not all write at once. */
static int64_t jittered(int64_t interval_ns)
{
    uint64_t noise = hash_mix((uint64_t)clock_ticks(), (uint64_t)process.subject.pid);
    return interval_ns + (int64_t)(noise % (uint64_t)(interval_ns / 4));
}

static int64_t take_checkpoint(struct image *image, int64_t now_ns)
{
    int64_t affordable_at =
        image->start_ns + (image->checkpoints_ns + expected_cost_ns(image)) * TIME_PER_COST;
    if (now_ns < affordable_at)
        return MIN(MAX(affordable_at, now_ns + SHORTEST_INTERVAL_NS / 2),
                   now_ns + LONGEST_INTERVAL_NS);
    save_checkpoint();
    int64_t after_ns = clock_ns(CLOCK_MONOTONIC);
    image->checkpoints_ns += after_ns - now_ns;
    int64_t interval_ns = MAX((after_ns - image->start_ns) / 2, SHORTEST_INTERVAL_NS);
    return after_ns + jittered(MIN(interval_ns, LONGEST_INTERVAL_NS * 4 / 5));
}

int64_t checkpoint_if_due(void)
{
    struct image *image = process.image;
    if (!LOAD(process.schedule)->plan->checkpoint)
        return INT64_MAX;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= LOAD(image->checkpoint_due_ns) && process_has_result() &&
        !__atomic_test_and_set(&image->checkpoint_under_way, __ATOMIC_ACQUIRE)) {
        if (image->checkpoint_due_ns == 0)
            STORE(image->checkpoint_due_ns,
                  image->start_ns + jittered(SHORTEST_INTERVAL_NS * 4 / 5));
        if (now_ns >= image->checkpoint_due_ns)
            STORE(image->checkpoint_due_ns, take_checkpoint(image, now_ns));
        __atomic_clear(&image->checkpoint_under_way, __ATOMIC_RELEASE);
        now_ns = clock_ns(CLOCK_MONOTONIC);
    }
    int64_t wait_ns = MAX(LOAD(image->checkpoint_due_ns) - now_ns, SOON_NS);
    return clock_ticks() + (int64_t)((double)wait_ns / clock_ns_per_tick());
}
