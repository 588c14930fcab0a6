#include "recorder/server/intervals.h"

#include <sys/param.h>

#include "base/clock.h"
#include "config/plan.h"
#include "recorder/server/series.h"
#include "recorder/server/sockets/sharing.h"

enum { LINES_PER_PROCESS = 50000, LINES_PER_HOST = SERIES_MOST_LINES };
/* Looks take at most this part of a CPU. Beyond that, ticks are passed over. */
enum { RUN_PER_LOOKING = 10 };
enum { INTERVAL_PER_BLUR = 20, LOOK_ATTEMPTS = 3 };
/* A process says when it began by a clock that it may have been lied to about. */
#define LONGEST_JOINING_NS (10 * NS_PER_SECOND)

static int64_t origin_ns; /* on the monotonic clock */
static int64_t origin_date_ns;
static size_t series_count;
static int64_t shortest_interval_ns = PLAN_LONGEST_INTERVAL_NS;
static int64_t cut_ns;        /* when the last intervals ended */
static int64_t rest_until_ns; /* a late end is not followed at once by a punctual one */
static int64_t looking_ns;    /* the CPU time that a round of looks takes */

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
    if (series_count++ == 0)
        cut_ns = series->start_ns;
    shortest_interval_ns = MIN(shortest_interval_ns, interval_ns);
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
    return (MAX(series->looked_ns, rest_until_ns) / step_ns + 1) * step_ns;
}

static bool is_due(const struct member *member, int64_t now_ns)
{
    return member->series && !member->series->has_ended && now_ns >= due_ns_of(member->series);
}

/* It grows with an interval that is put off, which so ends however busy the host is. */
static int64_t most_blur_ns(int64_t now_ns)
{
    return MAX(sharing_is_on() ? now_ns - cut_ns : 0, shortest_interval_ns) / INTERVAL_PER_BLUR;
}

/* It began after the tick, so a report would have its time so far in the next interval. */
static bool has_newcomer(const struct member *members, int64_t now_ns)
{
    for (const struct member *member = members; member; member = member->next) {
        const struct series *series = member->series;
        if (series && series->start_ns / shortest_interval_ns == now_ns / shortest_interval_ns &&
            now_ns - series->start_ns > most_blur_ns(now_ns))
            return true;
    }
    return false;
}

/* Returns for how long we were off the CPU meanwhile, or INT64_MAX if the sockets were not read. */
static int64_t look_at_all(struct member *members, int64_t start_ns)
{
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (sharing_is_on() && !sharing_end_interval())
        return INT64_MAX;
    int64_t now_ns = now_after_origin();
    for (struct member *member = members; member; member = member->next) {
        if (!is_due(member, start_ns))
            continue;
        int64_t before_ns = now_ns;
        member->series->look.is_whole = false;
        sharing_look(member);
        now_ns = now_after_origin();
        member->series->end_ns = before_ns + (now_ns - before_ns) / 2;
    }
    cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    /* Half a CPU is to be expected beside a busy program, and delays each process alike. */
    return now_ns - start_ns - cpu_ns > cpu_ns ? now_ns - start_ns - cpu_ns : 0;
}

/* All or none, as a socket's power is a sum over processes for one stretch of time. */
static void end_intervals(struct member *members)
{
    int64_t start_ns;
    int64_t blur_ns;
    int attempts = 0;
    do {
        start_ns = now_after_origin();
        blur_ns = look_at_all(members, start_ns);
    } while (blur_ns > shortest_interval_ns / INTERVAL_PER_BLUR && ++attempts < LOOK_ATTEMPTS);
    int64_t now_ns = now_after_origin();
    bool cuts =
        !sharing_is_on() || (blur_ns <= most_blur_ns(start_ns) && !has_newcomer(members, start_ns));
    for (struct member *member = members; member; member = member->next) {
        struct series *series = member->series;
        if (!is_due(member, start_ns))
            continue;
        series->looked_ns = now_ns;
        if (cuts && series->look.is_whole)
            series_cut(series,
                       (struct boundary){series->end_ns / series->interval_ns, series->end_ns});
        series_limit(series, MIN(LINES_PER_PROCESS, LINES_PER_HOST / series_count));
    }
    if (cuts) {
        cut_ns = now_ns;
        rest_until_ns =
            now_ns + MAX(shortest_interval_ns / 2,
                         sharing_is_on() ? INTERVAL_PER_BLUR * blur_ns - shortest_interval_ns : 0);
    }
}

int64_t intervals_tend(struct member *members)
{
    if (series_count == 0)
        return INT64_MAX;
    bool is_any_due = false;
    for (struct member *member = members; member; member = member->next) {
        if (member->series && (member->ending.kind != ENDING_NONE || member->series->has_ended))
            note_end(member);
        is_any_due |= is_due(member, recorder.now_ns - origin_ns);
    }
    if (is_any_due) {
        int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        end_intervals(members);
        /* One slow round, as the first is, should not lengthen the intervals. */
        looking_ns += (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns - looking_ns) / 4;
    }
    int64_t due_ns = INT64_MAX;
    for (const struct member *member = members; member; member = member->next) {
        if (member->series && !member->series->has_ended)
            due_ns = MIN(due_ns, origin_ns + due_ns_of(member->series));
    }
    return due_ns;
}
