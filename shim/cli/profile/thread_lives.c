#include "cli/profile/thread_lives.h"

#include <math.h>
#include <sys/param.h>

/* An idle thread is in regions, and on a CPU, for less than these shares of its life. */
#define IDLE_REGION_SHARE 0.01
#define IDLE_CPU_SHARE 0.05
/* Where no thread is in regions, it also has less than this share of the busiest one's CPU time. */
#define IDLE_SHARE_OF_BUSIEST 0.1
/* A thread begins and ends a little outside the time for which its creator sleeps. */
#define WAIT_SLACK 1.1
/* Any time up to this, three decades, can be added to a date. */
#define LONGEST_NS 1e18

static struct interval interval_after(int64_t origin, double start, double length)
{
    int64_t begin = MIN(origin, INT64_MAX / 2) + (int64_t)fmin(fmax(start, 0), LONGEST_NS);
    return (struct interval){begin, begin + (int64_t)fmin(fmax(length, 1), LONGEST_NS)};
}

/* Any two threads that live for over half of the process's life overlap. */
static bool needs_a_guess(const struct thread_life *life, double process_ns)
{
    return life->size == 1 && isnan(life->start_ns) && !life->was_open &&
           life->time_ns <= process_ns / 2;
}

/* Runs those threads in order of creation, so many at a time, and returns how long that takes. */
static double place_in_waves(const struct thread_life lives[], size_t count, int64_t origin,
                             double process_ns, size_t at_a_time)
{
    double start = 0;
    double longest = 0;
    size_t placed = 0;
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        if (!needs_a_guess(life, process_ns))
            continue;
        life->thread->life = interval_after(origin, start, life->time_ns);
        life->thread->is_guessed = true;
        longest = fmax(longest, life->time_ns);
        if (++placed % at_a_time == 0) {
            start += longest;
            longest = 0;
        }
    }
    return start + longest;
}

/* Short threads are taken to have run while the main thread slept, as few at a time as that allows.
 */
static void guess_starts(const struct thread_life lives[], size_t count, int64_t origin,
                         double process_ns)
{
    double asleep = WAIT_SLACK * fmin(process_ns, process_ns - lives->cpu_ns);
    size_t fewest = 1;
    for (size_t enough = count; fewest < enough;) {
        size_t middle = (fewest + enough) / 2;
        if (place_in_waves(lives, count, origin, process_ns, middle) <= fmin(asleep, process_ns))
            enough = middle;
        else
            fewest = middle + 1;
    }
    place_in_waves(lives, count, origin, process_ns, fewest);
}

/* They come after the other short threads, and all of those share the process's life evenly. */
static void place_folded(const struct thread_life lives[], size_t count, int64_t origin,
                         double process_ns)
{
    double all_short = 0;
    int64_t next = origin;
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        if (!(life->time_ns <= life->size * process_ns / 2))
            continue;
        all_short += life->time_ns;
        if (life->size == 1 && !life->was_open)
            next = MAX(next, life->thread->life.end);
    }
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        if (life->size == 1)
            continue;
        double concurrency = fmin(fmax(fmax(all_short, life->time_ns) / process_ns, 1), life->size);
        life->thread->concurrency = (float)concurrency;
        life->thread->is_guessed = true;
        life->thread->life = interval_after(next, 0, life->time_ns / concurrency);
        next = life->thread->life.end;
    }
}

double thread_lives_place(const struct thread_life lives[], size_t count, int64_t start_ns)
{
    double process_ns = 1;
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        if (life->size == 1)
            process_ns = fmax(process_ns, fmax(life->time_ns, life->start_ns + life->time_ns));
        else
            process_ns = fmax(process_ns, life->time_ns / life->size);
    }
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        life->thread->is_guessed = start_ns == 0;
        life->thread->life = isnan(life->start_ns)
                                 ? interval_after(start_ns, 0, process_ns)
                                 : interval_after(start_ns, life->start_ns, life->time_ns);
    }
    if (count > 0)
        guess_starts(lives, count, start_ns, process_ns);
    place_folded(lives, count, start_ns, process_ns);
    return process_ns;
}

static bool is_in_regions(const struct thread_life *life)
{
    return life->time_ns - life->self_ns >= IDLE_REGION_SHARE * life->time_ns;
}

void thread_lives_find_idle(struct thread_life lives[], size_t count)
{
    bool has_regions = false;
    double busiest = 0;
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        has_regions |= is_in_regions(life);
        busiest = fmax(busiest, life->cpu_ns / life->size);
    }
    for (struct thread_life *life = lives; life < lives + count; life++)
        life->is_idle = life->self_ns > 0 && !is_in_regions(life) &&
                        life->cpu_ns < IDLE_CPU_SHARE * life->time_ns &&
                        (has_regions || life->cpu_ns < IDLE_SHARE_OF_BUSIEST * busiest);
}
