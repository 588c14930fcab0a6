/*
 * The recorder's slices and intervals, on a made-up clock that stops it at random for up to 0.12 s.
 * A socket of known power is shared by ranks whose threads' times are known too.
 */
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "check.h"
#include "recorder/server/intervals.h"
#include "recorder/server/series.h"
#include "recorder/server/sockets/counters.h"
#include "recorder/server/sockets/neighbours.h"
#include "recorder/server/sockets/sharing.h"
#include "recorder/server/sockets/topology.h"
#include "results/format.h"

#define MS INT64_C(1000000)
#define INTERVAL_NS (50 * MS)
#define STEP_NS (130 * MS) /* of a power that varies */
#define WAVE_NS (90 * MS)
#define WORKER_NS (37 * MS)
#define PHASE_NS (200 * MS)
enum { WATTS = 100, MOST_RANKS = 3, WORKERS = 4, MOST_LINES = 4096, TEXT_SIZE = 1 << 20 };

struct recorder recorder;

static struct world {
    size_t rank_count;
    bool has_workers; /* in waves, side by side */
    bool has_phases;  /* in which the first thread works and waits in turn */
    bool has_unseen;  /* threads, in the first looks */
    bool varies;      /* the power is doubled in every other step */
    bool is_coarse;
    uint32_t stalls; /* in a thousand steps of the recorder */
    int64_t life_ns;
    int64_t checkpoint_ns; /* into that, or 0 */
    int64_t start_ns;
} world;
static struct member ranks[MOST_RANKS];
static int64_t now_ns = NS_PER_SECOND;
static int64_t cpu_ns;
static int64_t idle_since_ns; /* the last run's end */

static void take_step(int64_t ns)
{
    cpu_ns += ns;
    now_ns += ns + (random_below(1000) < world.stalls ? random_below(120 * MS) : 0);
}

int clock_gettime(clockid_t clock, struct timespec *time) // NOLINT(*-parameter-name)
{
    int64_t ns = clock == CLOCK_THREAD_CPUTIME_ID ? cpu_ns : now_ns;
    *time = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return 0;
}

static double joules_at(int64_t ns)
{
    int64_t doubled_ns = ns / (2 * STEP_NS) * STEP_NS + MAX(ns % (2 * STEP_NS) - STEP_NS, 0);
    return WATTS * (double)(ns + (world.varies ? doubled_ns : 0)) / NS_PER_SECOND;
}

/* One CPU, one counter, and no neighbours. */
static double joules_read;
static struct gain gain;
static double *parts;

size_t topology_cpu_count(void)
{
    return 1;
}

int64_t topology_busy_ns(void)
{
    return -1;
}

double neighbours_add_weights(double weight_by_cpu[], int64_t at_ns)
{
    (void)at_ns;
    return weight_by_cpu[0] = 0;
}

void neighbours_tell(const double weight_by_cpu[], int64_t slice_ns, int64_t lasting_ns)
{
    (void)weight_by_cpu, (void)slice_ns, (void)lasting_ns;
}

int socket_counters_find(const char *name, bool may_open)
{
    return may_open || *name ? 0 : -1;
}

size_t socket_counters_count(void)
{
    return 1;
}

bool socket_counters_are_scaled(size_t event)
{
    return event == 0;
}

double socket_counters_coverage(size_t event)
{
    return event == 0;
}

void socket_counters_read(void)
{
    take_step(2000);
    double joules = joules_at(world.is_coarse ? now_ns / MS * MS : now_ns);
    gain.pending += joules - joules_read;
    joules_read = joules;
    take_step(2000);
}

void socket_counters_divide(struct slice *slice)
{
    parts = arena_alloc(&slice->arena, slice->stay_count * sizeof(*parts));
    slice_divide(slice, (bool[]){true}, &gain, parts);
    take_step(2000);
}

double socket_counters_part(size_t event, size_t stay)
{
    return event == 0 ? parts[stay] : NAN;
}

static struct event_info event = {
    .name = "joules", .source = RESULT_SOURCE_SOCKET, .encoding = "power/energy-pkg/"};
static struct process_info process = {.program = "app"};
static const struct result_info info = {.processes = &process, .events = &event, .event_count = 1};

struct made_up_row {
    int64_t thread; /* NO_NUMBER for the unseen ones */
    const char *path;
    int64_t start_ns;
    bool has_ended;
    int64_t calls;
    int64_t time_ns;
    int64_t self_ns;
    int64_t cpu_ns;
};

static void show_row(const struct member *member, struct made_up_row made_up)
{
    struct count counts[] = {COUNT_ABSENT, COUNT_ABSENT};
    struct result_row row = {.totals = counts, .selfs = counts + 1, .self_cpu_ns = made_up.cpu_ns};
    row.notes = made_up.thread == NO_NUMBER ? NOTE_BIT(NOTE_UNSEEN)
                : made_up.has_ended         ? 0
                                            : NOTE_BIT(NOTE_OPEN);
    row.cells[COLUMN_THREAD_INDEX].number = made_up.thread;
    row.cells[COLUMN_THREAD].text = "app";
    row.cells[COLUMN_THREAD_START_NS].number = made_up.start_ns;
    row.cells[COLUMN_REGION].text = row.cells[COLUMN_PATH].text = made_up.path;
    row.cells[COLUMN_DEPTH].number = made_up.path[1] != '\0';
    row.cells[COLUMN_CALLS].number = made_up.calls;
    row.cells[COLUMN_TIME_NS].number = made_up.time_ns;
    row.cells[COLUMN_SELF_NS].number = made_up.self_ns;
    for (struct row_tap *tap = member->taps; tap; tap = tap->next)
        tap->take(tap, &row);
}

static void show_first_thread(const struct member *member, int64_t ns)
{
    int64_t self_ns = world.has_phases ? 0 : ns;
    show_row(member, (struct made_up_row){0, "/", 0, member->ending.kind != ENDING_NONE, 1, ns,
                                          self_ns, world.has_workers ? 0 : self_ns});
    if (!world.has_phases)
        return;
    int64_t rounds = ns / (2 * PHASE_NS);
    int64_t work_ns = rounds * PHASE_NS + MIN(ns % (2 * PHASE_NS), PHASE_NS);
    show_row(member,
             (struct made_up_row){0, "/work", 0, false, rounds + 1, work_ns, work_ns, work_ns});
    if (ns > work_ns)
        show_row(member, (struct made_up_row){0, "/wait", 0, false, (ns / PHASE_NS + 1) / 2,
                                              ns - work_ns, ns - work_ns, 0});
}

static void show_workers(const struct member *member, int64_t ns)
{
    for (int64_t i = 0, start_ns; (start_ns = i / WORKERS * WAVE_NS + 5 * MS) < ns; i++) {
        int64_t time_ns = MIN(ns - start_ns, WORKER_NS);
        struct made_up_row row = {i + 1, "/",     start_ns, time_ns == WORKER_NS,
                                  1,     time_ns, time_ns,  time_ns};
        bool is_wanted = !row.has_ended;
        for (struct row_tap *tap = member->taps; tap; tap = tap->next)
            is_wanted |= !tap->has_thread(tap, row.thread, 0);
        if (is_wanted)
            show_row(member, row);
    }
}

bool member_look(struct member *member)
{
    take_step(20000);
    int64_t ns = world.start_ns ? MIN(now_ns - world.start_ns, world.life_ns) : 0;
    process.start_ns = world.start_ns;
    for (struct row_tap *tap = member->taps; tap; tap = tap->next)
        tap->begin(tap, &info);
    if (ns > 0)
        show_first_thread(member, ns);
    if (world.has_workers)
        show_workers(member, ns);
    if (world.has_unseen && ns < 25 * MS)
        show_row(member, (struct made_up_row){NO_NUMBER, "/", .time_ns = NO_NUMBER,
                                              .self_ns = NO_NUMBER, .cpu_ns = MS + ns});
    for (struct row_tap *tap = member->taps; tap; tap = tap->next)
        tap->end(tap);
    take_step(20000);
    return true;
}

static struct line {
    size_t rank;
    int64_t start_ns;
    int64_t end_ns;
    int64_t thread;
    bool is_region;
    int64_t time_ns;
    double joules; /* NaN if it is empty */
} lines[MOST_LINES];
static size_t line_count;

static const char *cell_of(const char *line, size_t index)
{
    while (index-- > 0)
        line = strchr(line, ',') + 1;
    return line;
}

static int64_t number_of(const char *line, size_t index)
{
    return strtoll(cell_of(line, index), NULL, 10);
}

static void write_series(size_t rank)
{
    enum { FIRST = 2 };
    static char buffer[TEXT_SIZE];
    struct text out = TEXT_IN(buffer);
    intervals_describe(&ranks[rank], &process);
    member_look(&ranks[rank]);
    series_write_lines(&ranks[rank].series->side, &info, 0, &out);
    text_string(&out);
    CHECK(!out.error);
    for (char *line = strtok(out.data, "\n"); line; line = strtok(NULL, "\n")) {
        const char *joules = cell_of(line, FIRST + COLUMN_NOTES);
        if (strstr(line, "unseen"))
            continue;
        CHECK(line_count < MOST_LINES);
        CHECK(*joules != ',' || strstr(line, "unshared"));
        lines[line_count++] = (struct line){rank,
                                            number_of(line, 0),
                                            number_of(line, 1),
                                            number_of(line, FIRST + COLUMN_THREAD_INDEX),
                                            number_of(line, FIRST + COLUMN_DEPTH) > 0,
                                            number_of(line, FIRST + COLUMN_TIME_NS),
                                            *joules == ',' ? NAN : strtod(joules, NULL)};
    }
}

/* The recorder's loop. */
static void record(struct world wanted)
{
    static struct store_header header = {.has_socket_events = true, .interval_ns = INTERVAL_NS};
    world = wanted;
    gain.is_coarse = world.is_coarse;
    gain.pending = 0;
    joules_read = joules_at(idle_since_ns);
    line_count = 0;
    for (size_t i = 0; i < world.rank_count; i++) {
        header.start_ns = now_ns;
        ranks[i] = (struct member){.store.header = &header, .next = i ? &ranks[i - 1] : NULL};
        intervals_add(&ranks[i]);
        sharing_add(&ranks[i]);
        CHECK_EQUAL(sharing_start(&ranks[i], true), 0);
    }
    world.start_ns = now_ns;
    for (int64_t end_ns = now_ns + world.life_ns; now_ns < end_ns;) {
        recorder.now_ns = now_ns;
        int64_t slice_due_ns = sharing_tend();
        int64_t interval_due_ns = intervals_tend(&ranks[world.rank_count - 1]);
        int64_t due_ns = MIN(MIN(slice_due_ns, interval_due_ns), end_ns);
        int64_t checkpoint_ns = world.start_ns + world.checkpoint_ns;
        if (now_ns < checkpoint_ns && checkpoint_ns < due_ns) {
            now_ns = checkpoint_ns;
            sharing_end_slice();
        } else {
            now_ns = MAX(now_ns, due_ns);
        }
        take_step(5000);
    }
    for (size_t i = 0; i < world.rank_count; i++)
        ranks[i].ending.kind = ENDING_EXIT;
    for (size_t i = 0; i < world.rank_count; i++) {
        sharing_settle(&ranks[i]);
        write_series(i);
    }
    for (size_t i = 0; i < world.rank_count; i++) {
        sharing_remove(&ranks[i]);
        intervals_remove(&ranks[i]);
    }
    idle_since_ns = now_ns;
}

static void check_near(double actual, double expected, double share)
{
    if (!(fabs(actual - expected) <= share * expected + 0.02))
        fprintf(stderr, "%.3f J for %.3f\n", actual, expected);
    CHECK(fabs(actual - expected) <= share * expected + 0.02);
}

/* Of all threads and ranks. A later rank's interval begins a little later. */
static double joules_beside(const struct line *line)
{
    int64_t middle_ns = (line->start_ns + line->end_ns) / 2;
    double joules = 0;
    for (const struct line *other = lines; other < lines + line_count; other++) {
        if (!other->is_region && other->start_ns <= middle_ns && other->end_ns > middle_ns)
            joules += other->joules;
    }
    return joules;
}

static void each_interval_has_its_own_energy(struct world wanted)
{
    record(wanted);
    double sum = 0;
    int64_t at_ns = world.start_ns;
    size_t checked = 0;
    for (const struct line *line = lines; line < lines + line_count; line++) {
        sum += line->joules;
        if (line->rank > 0 || line->thread > 0)
            continue;
        bool is_whole =
            at_ns > world.start_ns && at_ns + line->time_ns < world.start_ns + world.life_ns;
        /* Ranks may start in different intervals, and nothing tells the power at an end. */
        if (is_whole || (world.rank_count == 1 && !world.varies)) {
            check_near(joules_beside(line), joules_at(at_ns + line->time_ns) - joules_at(at_ns),
                       0.1);
            checked++;
        }
        at_ns += line->time_ns;
    }
    CHECK(checked >= 10);
    CHECK_EQUAL(at_ns, world.start_ns + world.life_ns);
    check_near(sum, joules_at(at_ns) - joules_at(world.start_ns), world.varies ? 0.05 : 0.01);
}

static void threads_side_by_side_count_their_time_once(void)
{
    record((struct world){1, .has_workers = true, .stalls = 100, .life_ns = 20 * WAVE_NS});
    double joules = 0;
    for (const struct line *line = lines; line < lines + line_count; line++)
        joules += line->thread > 0 ? line->joules : 0;
    check_near(joules, joules_at(20 * WORKER_NS), 0.05);
}

static void an_interval_within_one_step_of_rapl_has_its_power(void)
{
    /* The test's first process began on a whole second, which is where ticks count from. */
    now_ns = roundup(now_ns, INTERVAL_NS);
    record((struct world){1, .is_coarse = true, .life_ns = 2 * INTERVAL_NS + MS / 2});
    const struct line *last = &lines[line_count - 1];
    CHECK(last->time_ns < MS);
    CHECK(fabs(last->joules / joules_at(last->time_ns) - 1) < 0.2);
}

/* It begins just before a tick, and a checkpoint follows too soon for RAPL to be read. */
static void a_run_gets_nothing_of_the_pause_before_it(void)
{
    now_ns = roundup(now_ns, INTERVAL_NS) + 10 * INTERVAL_NS - 2 * MS;
    record(
        (struct world){1, .is_coarse = true, .life_ns = 2 * INTERVAL_NS, .checkpoint_ns = 5 * MS});
    CHECK_EQUAL(line_count, 3);
    for (const struct line *line = lines + 1; line < lines + line_count; line++)
        check_near(line->joules, joules_at(line->time_ns), 0.05);
}

/* In a reading that has both, the work gets the energy of the wait. Returns how many are empty. */
static size_t a_region_is_right_or_empty(uint32_t stalls)
{
    record((struct world){1, .has_phases = true, .stalls = stalls, .life_ns = 40 * PHASE_NS});
    size_t empty = 0;
    for (const struct line *line = lines; line < lines + line_count; line++) {
        CHECK(line->is_region || !isnan(line->joules));
        empty += isnan(line->joules) != 0;
        int64_t blended_ns = (stalls ? 30 : 10) * MS;
        CHECK(!(fabs(line->joules - joules_at(line->time_ns)) >
                joules_at(blended_ns + line->time_ns / 10)));
    }
    return empty;
}

int main(void)
{
    for (int i = 0; i < 64; i++)
        each_interval_has_its_own_energy((struct world){.rank_count = i & 1 ? MOST_RANKS : 1,
                                                        .has_workers = i & 2,
                                                        .has_unseen = i & 4,
                                                        .varies = i & 8,
                                                        .stalls = 7 * (i / 16),
                                                        .life_ns = 2000 * MS + 13 * MS * i});
    threads_side_by_side_count_their_time_once();
    an_interval_within_one_step_of_rapl_has_its_power();
    a_run_gets_nothing_of_the_pause_before_it();
    CHECK_EQUAL(a_region_is_right_or_empty(0), 0);
    CHECK(a_region_is_right_or_empty(30) > 0);
    return 0;
}
