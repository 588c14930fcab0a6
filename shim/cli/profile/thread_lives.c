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

/* The sum of those that cannot all overlap, folded ones included. */
static double short_lives(const struct thread_life lives[], size_t count, double process_ns)
{
    double sum = 0;
    for (const struct thread_life *life = lives; life < lives + count; life++)
        sum += life->time_ns <= life->size * process_ns / 2 ? life->time_ns : 0;
    return sum;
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
        if (++placed >= at_a_time) {
            placed = 0;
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
    size_t fewest = (size_t)fmin(fmax(round(short_lives(lives, count, process_ns) / process_ns), 1),
                                 (double)count);
    for (size_t enough = count; fewest < enough;) {
        size_t middle = (fewest + enough) / 2;
        if (place_in_waves(lives, count, origin, process_ns, middle) <= fmin(asleep, process_ns))
            enough = middle;
        else
            fewest = middle + 1;
    }
    place_in_waves(lives, count, origin, process_ns, fewest);
}

/* From the start of the first, they are taken to run as few at a time as the process's life allows.
 */
static void place_folded(const struct thread_life lives[], size_t count, int64_t origin,
                         double process_ns)
{
    double start = process_ns;
    double folded_ns = 0;
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        if (life->size == 1)
            continue;
        folded_ns += fmax(life->time_ns, 0);
        start = fmin(start, fmax(life->start_ns, 0));
    }
    double needed = folded_ns / fmax(process_ns - start, 1);
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        if (life->size == 1)
            continue;
        double concurrency = fmin(fmax(needed, 1), life->size);
        double length = life->time_ns / concurrency;
        life->thread->concurrency = concurrency;
        life->thread->is_guessed = true;
        life->thread->life = interval_after(origin, fmin(start, process_ns - length), length);
        start += length;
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

/* A pool's thread may be in a region only to sleep there, such as pthread_cond_wait. */
static bool works_in_regions(const struct thread_life *life)
{
    return is_in_regions(life) && !(life->self_cpu_ns > (1 - IDLE_REGION_SHARE) * life->cpu_ns);
}

void thread_lives_classify(struct thread_life lives[], size_t count)
{
    bool has_regions = false;
    double busiest = 0;
    for (const struct thread_life *life = lives; life < lives + count; life++) {
        has_regions |= is_in_regions(life);
        busiest = fmax(busiest, life->cpu_ns / life->size);
    }
    for (struct thread_life *life = lives; life < lives + count; life++) {
        life->is_idle = life->self_ns > 0 && !is_in_regions(life) &&
                        life->cpu_ns < IDLE_CPU_SHARE * life->time_ns &&
                        (has_regions || life->cpu_ns < IDLE_SHARE_OF_BUSIEST * busiest);
        life->is_unmarked = has_regions && life->thread->thread_index > 0 && !life->is_idle &&
                            !works_in_regions(life) && life->cpu_ns > 0;
    }
}

int64_t thread_lives_skip_to_first(struct thread_life lives[], size_t count)
{
    double first = NAN;
    for (const struct thread_life *life = lives; life < lives + count; life++)
        first = fmin(first, life->start_ns);
    first = fmin(fmax(first, 0), LONGEST_NS);
    for (struct thread_life *life = lives; life < lives + count; life++)
        life->start_ns -= first;
    return (int64_t)first;
}
