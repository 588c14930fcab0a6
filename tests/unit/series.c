/* A process's series, fed with rows of known values: a week's size, shared counters, and folds. */
#include <math.h>
#include <stdlib.h>

#include "base/duration.h"
#include "check.h"
#include "recorder/server/series.h"
#include "results/format.h"

enum { INTERVAL_NS = 100000000, TEXT_SIZE = 64 << 20, MOST_LINES = 50000 };

static struct event_info event = {.name = "loads", .source = RESULT_SOURCE_HARDWARE};
static struct process_info process = {.program = "app"};
static const struct result_info info = {.processes = &process, .events = &event, .event_count = 1};

struct line {
    int64_t start_ns;
    int64_t end_ns;
    int64_t calls;
    int64_t time_ns;
    int64_t loads;
};

static void begin_look(struct series *series, int64_t tick)
{
    series->end_ns = tick * INTERVAL_NS;
    series->look.tap.begin(&series->look.tap, &info);
}

/* A thread of NO_NUMBER is the folded ones. */
static void show_row(struct series *series, int64_t thread, const char *path, int64_t calls,
                     int64_t time_ns, struct count loads)
{
    struct result_row row = {.totals = &loads, .selfs = &loads};
    row.notes = thread == NO_NUMBER ? NOTE_BIT(NOTE_FOLDED) : 0;
    row.cells[COLUMN_THREAD_INDEX].number = row.cells[COLUMN_TID].number = thread;
    row.cells[COLUMN_THREAD].text = "pool";
    row.cells[COLUMN_REGION].text = strrchr(path, '/') + 1;
    row.cells[COLUMN_PATH].text = path;
    row.cells[COLUMN_CALLS].number = calls;
    row.cells[COLUMN_TIME_NS].number = time_ns;
    series->look.tap.take(&series->look.tap, &row);
}

static void end_look(struct series *series)
{
    series->look.tap.end(&series->look.tap);
    series_cut(series, (struct boundary){series->end_ns / INTERVAL_NS, series->end_ns});
    series_limit(series, MOST_LINES);
}

static int64_t cell_of(const char *line, size_t index)
{
    while (index-- > 0)
        line = strchr(line, ',') + 1;
    return strtoll(line, NULL, 10);
}

/* Those of a path. The series is used up. */
static size_t lines_of(struct series *series, const char *path, struct line lines[])
{
    enum { FIRST = 2 };
    struct text out = text_in(malloc(TEXT_SIZE), TEXT_SIZE);
    series_write_lines(&series->side, &info, 0, &out);
    text_string(&out);
    CHECK(!out.error);
    size_t count = 0;
    for (char *line = strtok(out.data, "\n"); line; line = strtok(NULL, "\n")) {
        if (strstr(line, path))
            lines[count++] = (struct line){
                cell_of(line, 0), cell_of(line, 1), cell_of(line, FIRST + COLUMN_CALLS),
                cell_of(line, FIRST + COLUMN_TIME_NS), cell_of(line, FIRST + COLUMN_NOTES)};
    }
    free(out.data);
    series_destroy(series);
    return count;
}

/* The looks grow sparse only to save the test's time: the last are a tick apart again. */
static void test_a_week(size_t paths, size_t fewest_intervals)
{
    enum { WEEK = 7 * 86400 * 10, CLOSE_LOOKS = 1500, SPARSE_STEP = 4096 };
    struct series *series = series_create(INTERVAL_NS, 0);
    for (int64_t tick = 1; tick <= WEEK;
         tick += tick < CLOSE_LOOKS || tick + CLOSE_LOOKS + SPARSE_STEP > WEEK ? 1 : SPARSE_STEP) {
        begin_look(series, tick);
        for (size_t i = 0; i < paths; i++) {
            const char path[] = {'/', (char)('A' + i / 16), (char)('a' + i % 16), 0};
            show_row(series, 0, path, 3 * tick, tick * INTERVAL_NS,
                     count_exactly((uint64_t)tick * UINT64_C(4000000001)));
        }
        end_look(series);
    }
    static struct line lines[SERIES_MOST_INTERVALS];
    size_t count = lines_of(series, "/Aa", lines);
    CHECK(count >= fewest_intervals && count <= SERIES_MOST_INTERVALS);
    CHECK(process.series_rows <= MOST_LINES + 2 * (int64_t)paths);
    int64_t loads = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t length_ns = lines[i].end_ns - lines[i].start_ns;
        CHECK(lines[i].start_ns == (i > 0 ? lines[i - 1].end_ns : 0));
        CHECK(lines[i].time_ns == length_ns && lines[i].calls == 3 * length_ns / INTERVAL_NS);
        CHECK(length_ns / INTERVAL_NS <= 4 * WEEK / (int64_t)fewest_intervals);
        loads += lines[i].loads;
    }
    CHECK(loads == WEEK * INT64_C(4000000001));
    CHECK(lines[count - 1].end_ns - lines[count - 1].start_ns == INTERVAL_NS);
}

/* After a start with a thousand times the loads, the counter's share swings from 40% to 60%. */
static void test_a_shared_counter(void)
{
    enum { TICKS = 20, BUSY_TICKS = 5, BUSY = 1000000000, QUIET = 1000000 };
    struct series *series = series_create(INTERVAL_NS, 0);
    double counted = 0;
    double running_ns = 0;
    struct count loads = {.present = true};
    for (int64_t tick = 1; tick <= TICKS; tick++) {
        double share = tick % 2 ? 0.4 : 0.6;
        counted += share * (tick <= BUSY_TICKS ? BUSY : QUIET);
        running_ns += share * INTERVAL_NS;
        loads.span_ns = (double)tick * INTERVAL_NS;
        loads.coverage = running_ns / loads.span_ns;
        loads.value = loads.pooled = llround(counted / loads.coverage);
        begin_look(series, tick);
        show_row(series, 0, "/a", tick, tick * INTERVAL_NS, loads);
        end_look(series);
    }
    struct line lines[TICKS + 1];
    CHECK(lines_of(series, "/a", lines) == TICKS);
    int64_t sum = 0;
    for (size_t i = 0; i < TICKS; i++) {
        CHECK(fabs((double)lines[i].loads / (i < BUSY_TICKS ? BUSY : QUIET) - 1) < 0.05);
        sum += lines[i].loads;
    }
    CHECK(sum == loads.value);
}

static void test_a_counter_that_comes_late(void)
{
    struct series *series = series_create(INTERVAL_NS, 0);
    const struct count loads[] = {{.present = true, .coverage = 0.0001, .span_ns = INTERVAL_NS},
                                  {.present = true,
                                   .value = 600,
                                   .pooled = 600,
                                   .coverage = 0.5,
                                   .span_ns = 2 * INTERVAL_NS}};
    for (int64_t tick = 1; tick <= 2; tick++) {
        begin_look(series, tick);
        show_row(series, 0, "/a", tick, tick * INTERVAL_NS, loads[tick - 1]);
        end_look(series);
    }
    struct line lines[3];
    CHECK(lines_of(series, "/a", lines) == 2 && lines[0].loads == 300 && lines[1].loads == 300);
}

static void test_a_folded_thread_keeps_its_intervals(void)
{
    struct series *series = series_create(INTERVAL_NS, 0);
    for (int64_t tick = 1; tick <= 4; tick++) {
        begin_look(series, tick);
        if (tick <= 2)
            show_row(series, 7, "/a", tick, 1000000 * tick, count_exactly(10 * (uint64_t)tick));
        else if (tick == 4) /* the look before fell amid the folding */
            show_row(series, NO_NUMBER, "/a", 3, 3000000, count_exactly(25));
        end_look(series);
    }
    struct line lines[5];
    CHECK(lines_of(series, "/a", lines) == 3);
    CHECK(lines[0].loads == 10 && lines[1].loads == 10 && lines[2].loads == 5);
}

static void test_a_moved_row_and_a_late_value(void)
{
    struct series *series = series_create(INTERVAL_NS, 0);
    for (int64_t tick = 1; tick <= 4; tick++) {
        begin_look(series, tick);
        show_row(series, 0, tick == 1 ? "/team/moved" : "/moved", 1, tick * INTERVAL_NS,
                 COUNT_ABSENT);
        show_row(series, 0, "/a", tick, tick * INTERVAL_NS,
                 tick < 3 ? COUNT_ABSENT : count_exactly(10 * (uint64_t)tick));
        end_look(series);
    }
    struct line lines[5];
    CHECK(lines_of(series, "/a", lines) == 4 && process.series_rows == 8);
    CHECK(lines[0].loads == 10 && lines[2].loads == 10 && lines[3].loads == 10);
}

/* One is read amid a marker, and too high; the other has ended, and the clock's rate is refined. */
static void test_values_that_waver(void)
{
    static const int64_t loads[] = {10, 31, 30, 30};
    for (int has_ended = 0; has_ended <= 1; has_ended++) {
        struct series *series = series_create(INTERVAL_NS, 0);
        for (int64_t tick = 1; tick <= 4; tick++) {
            begin_look(series, tick);
            show_row(series, 0, "/a", 1, has_ended ? 50000000 + 9 * tick : tick * INTERVAL_NS,
                     count_exactly((uint64_t)loads[has_ended ? 0 : tick - 1]));
            end_look(series);
        }
        struct line lines[5];
        CHECK(lines_of(series, "/a", lines) == (has_ended ? 1 : 4));
        CHECK(has_ended ? lines[0].time_ns == 50000036
                        : lines[1].loads == 20 && lines[2].loads == 0);
    }
}

static void test_durations(void)
{
    int64_t ns;
    CHECK(duration_parse(" 1.5 MIN", &ns) && ns == 90000000000);
    CHECK(duration_parse(".25us", &ns) && ns == 250);
    CHECK(duration_parse("0", &ns) && ns == 0);
    static const char letters[] = "0123456789.. msdhnu-e\xc2\xb5";
    for (int round = 0; round < 100000; round++) {
        char text[24] = "";
        for (int i = (int)random_below(8); i-- > 0;)
            text[i] = letters[random_below(sizeof(letters) - 1)];
        CHECK(!duration_parse(text, &ns) ||
              (ns >= 0 && !strpbrk(text, "-e") && (ns == 0 || strtod(text, NULL) > 0)));
        snprintf(text, sizeof(text), "%d.%03dms", round, round % 1000);
        CHECK(duration_parse(text, &ns) &&
              ns == round * INT64_C(1000000) + round % 1000 * INT64_C(1000));
    }
}

int main(void)
{
    test_a_week(2, 500);
    test_a_week(100, 200);
    test_a_shared_counter();
    test_a_counter_that_comes_late();
    test_a_folded_thread_keeps_its_intervals();
    test_a_moved_row_and_a_late_value();
    test_values_that_waver();
    test_durations();
    return 0;
}
