#include "recorder/server/intervals.h"

#include <sys/param.h>

#include "base/clock.h"
#include "config/plan.h"
#include "recorder/server/series.h"
#include "recorder/server/sockets/sharing.h"

enum { LINES_PER_PROCESS = 50000, LINES_PER_HOST = SERIES_MOST_LINES };
/* Looks take at most this part of a CPU. Beyond that, ticks are passed over. */
enum { RUN_PER_LOOKING = 10 };
enum { INTERVAL_PER_BLUR = 20, LOOK_ATTEMPTS = 2 };
/* A process says when it began by a clock that it may have been lied to about. */
#define LONGEST_JOINING_NS (10 * NS_PER_SECOND)

static int64_t origin_ns; /* on the monotonic clock */
static int64_t origin_date_ns;
static size_t series_count;
static int64_t looking_ns; /* the CPU time that a round of looks takes */

static int64_t now_after_origin(void)
{
    return clock_ns(CLOCK_MONOTONIC) - origin_ns;
}

void intervals_add(struct member *member)
{
    int64_t interval_ns = LOAD(member->store.header->interval_ns);
    if (interval_ns < PLAN_SHORTEST_INTERVAL_NS || interval_ns > PLAN_LONGEST_INTERVAL_NS)
        return;
    int64_t date_ns = clock_ns(CLOCK_REALTIME);
    int64_t age_ns = date_ns - LOAD(member->store.header->start_ns);
    age_ns = age_ns > 0 && age_ns < LONGEST_JOINING_NS ? age_ns : 0;
    bool is_first = !origin_date_ns;
    if (is_first) {
        origin_ns = clock_ns(CLOCK_MONOTONIC) - age_ns;
        origin_date_ns = date_ns - age_ns;
    }
    int64_t start_ns = is_first ? 0 : now_after_origin() - age_ns;
    struct series *series = member->series = series_create(interval_ns, MAX(start_ns, 0));
    if (!series)
        return;
    series_count++;
    series->look.tap.next = member->taps;
    member->taps = &series->look.tap;
    member->sides[SIDE_SERIES] = &series->side;
}

void intervals_remove(struct member *member)
{
    if (!member->series)
        return;
    series_destroy(member->series);
    series_count--;
}

/* The host's files may be written well after a process's end. */
static void note_end(const struct member *member)
{
    struct series *series = member->series;
    bool has_ended = member->ending.kind != ENDING_NONE;
    if (!has_ended || !series->has_ended)
        series->end_ns = now_after_origin();
    series->has_ended = has_ended;
}

void intervals_describe(const struct member *member, struct process_info *process)
{
    if (!member->series)
        return;
    note_end(member);
    process->interval_ns = member->series->interval_ns;
    process->series_start_ns = origin_date_ns;
}

/* Every tick, or every second, fourth and so on, so that processes' intervals still end together.
 */
static int64_t due_ns_of(const struct series *series)
{
    int64_t step_ns = series->interval_ns;
    while (step_ns < looking_ns * RUN_PER_LOOKING)
        step_ns *= 2;
    return (series->looked_ns / step_ns + 1) * step_ns;
}

/* Returns whether we were off the CPU for so long that the rows are not those of one moment. */
static bool look_is_blurred(struct member *member)
{
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t start_ns = now_after_origin();
    member->series->look.is_whole = false;
    member_look(member);
    int64_t wall_ns = now_after_origin() - start_ns;
    cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    member->series->looked_ns = start_ns + wall_ns / 2;
    return wall_ns - cpu_ns > MAX(member->series->interval_ns / INTERVAL_PER_BLUR, cpu_ns);
}

static void end_interval(struct member *member)
{
    struct series *series = member->series;
    for (int attempt = 0; attempt < LOOK_ATTEMPTS && look_is_blurred(member); attempt++)
        continue;
    if (series->look.is_whole)
        series_cut(series,
                   (struct boundary){series->looked_ns / series->interval_ns, series->looked_ns});
    series_limit(series, MIN(LINES_PER_PROCESS, LINES_PER_HOST / series_count));
}

int64_t intervals_tend(struct member *members)
{
    if (series_count == 0)
        return INT64_MAX;
    int64_t cpu_ns = -1;
    for (struct member *member = members; member; member = member->next) {
        if (member->series && (member->ending.kind != ENDING_NONE || member->series->has_ended))
            note_end(member);
        if (!member->series || member->series->has_ended ||
            recorder.now_ns - origin_ns < due_ns_of(member->series))
            continue;
        if (cpu_ns < 0) {
            cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
            sharing_end_slice();
        }
        end_interval(member);
    }
    /* One slow round, as the first is, should not lengthen the intervals. */
    if (cpu_ns >= 0)
        looking_ns += (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns - looking_ns) / 4;
    int64_t due_ns = INT64_MAX;
    for (const struct member *member = members; member; member = member->next) {
        if (member->series && !member->series->has_ended)
            due_ns = MIN(due_ns, origin_ns + due_ns_of(member->series));
    }
    return due_ns;
}
