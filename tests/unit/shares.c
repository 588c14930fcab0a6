/* A process's shares, fed with rows of known times: all that it weighs ends in a row that stays. */
#include <math.h>

#include "check.h"
#include "recorder/server/sockets/shares.h"
#include "recorder/server/sockets/topology.h"
#include "results/format.h"

enum { SLICE_NS = 30000000, STAYING_RATE = 1, PASSING_RATE = 2 };

/* One CPU, and one counter whose rates are fixed. */
size_t topology_cpu_count(void)
{
    return 1;
}

int socket_counters_find(const char *name, bool may_open)
{
    return may_open || *name ? 0 : -1;
}

bool socket_counters_are_scaled(size_t event)
{
    return event == 0;
}

double socket_counters_coverage(size_t event)
{
    return event == 0;
}

double socket_counters_rate(size_t event, size_t cpu, bool is_passing)
{
    CHECK(event == 0 && cpu == 0);
    return is_passing ? PASSING_RATE : STAYING_RATE;
}

static struct event_info event = {
    .name = "joules", .source = RESULT_SOURCE_SOCKET, .encoding = "power/energy-pkg/"};
static struct process_info process;
static const struct result_info info = {.processes = &process, .events = &event, .event_count = 1};

/* Returns the row's share so far. A time of NO_NUMBER is that of the unseen threads. */
static double show_thread(struct shares *shares, int64_t time_ns, int64_t cpu_ns)
{
    struct count total = {0};
    struct count self = {0};
    struct result_row row = {.totals = &total, .selfs = &self, .self_cpu_ns = cpu_ns};
    row.notes = NOTE_BIT(time_ns == NO_NUMBER ? NOTE_UNSEEN : NOTE_OPEN);
    row.cells[COLUMN_THREAD_INDEX].number = time_ns == NO_NUMBER ? NO_NUMBER : 0;
    row.cells[COLUMN_THREAD].text = "app";
    row.cells[COLUMN_REGION].text = row.cells[COLUMN_PATH].text = "/";
    row.cells[COLUMN_TIME_NS].number = row.cells[COLUMN_SELF_NS].number = time_ns;
    shares->look.tap.take(&shares->look.tap, &row);
    return total.added;
}

/* Ends a look and a slice. Returns what the counter's gain must have been for those rates. */
static double share_out(struct shares *shares)
{
    double weight = 0;
    double passing_weight = 0;
    double passing_ns = 0;
    struct slice slice = {SLICE_NS, &weight, &passing_weight, &passing_ns};
    shares->look.tap.end(&shares->look.tap);
    shares_weigh(shares, &slice);
    shares_take(shares, &slice);
    shares->look.tap.begin(&shares->look.tap, &info);
    return STAYING_RATE * (weight - passing_weight) + PASSING_RATE * passing_weight;
}

/* The recorder may look before the first thread has rows, and again before the unseen row goes. */
int main(void)
{
    struct shares shares;
    shares_init(&shares);
    shares.look.tap.begin(&shares.look.tap, &info);
    show_thread(&shares, NO_NUMBER, 1000000);
    double gained = share_out(&shares);
    show_thread(&shares, SLICE_NS, 2000000);
    show_thread(&shares, NO_NUMBER, 1500000);
    gained += share_out(&shares);
    show_thread(&shares, 2 * (int64_t)SLICE_NS, 3000000);
    gained += share_out(&shares);
    CHECK(gained > 3000000);
    CHECK(fabs(show_thread(&shares, 2 * (int64_t)SLICE_NS, 3000000) - gained) < 1);
    shares_release(&shares);
    return 0;
}
