#include "recorder/server/sockets/topology.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash_table.h"
#include "base/spelling.h"
#include "recorder/server/recorder.h"

#define CPUS "/sys/devices/system/cpu/"
enum { MOST_CPUS = 8192, LONGEST_LIST = 4096 };

size_t topology_cpu_count(void)
{
    static size_t count;
    if (count)
        return count;
    char list[LONGEST_LIST];
    ssize_t start = file_read_small(CPUS "possible", list, sizeof(list));
    bool is_known = start > 0;
    while (start > 0 && strchr(DIGITS, list[start - 1]))
        start--;
    count = is_known ? strtoul(list + start, NULL, 10) + 1 : MOST_CPUS;
    return count = MIN(count, MOST_CPUS);
}

const bool *topology_parse_cpus(struct arena *arena, const char *list)
{
    bool *cpus = arena_alloc(arena, topology_cpu_count() * sizeof(*cpus));
    for (char *end; *list && strchr(DIGITS, *list); list = end + (*end == ',')) {
        size_t first = strtoul(list, &end, 10);
        size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < topology_cpu_count(); cpu++)
            cpus[cpu] = true;
    }
    return cpus;
}

static const bool *find_served(size_t reader, const char *cpumask)
{
    static const char levels[][32] = {"topology/core_siblings_list", "topology/die_cpus_list",
                                      "cache/index3/shared_cpu_list",
                                      "topology/thread_siblings_list"};
    struct arena *arena = &recorder.lasting;
    const bool *readers = topology_parse_cpus(arena, cpumask);
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        char list[LONGEST_LIST];
        if (file_read_small(arena_printf(arena, CPUS "cpu%zu/%s", reader, levels[i]), list,
                            sizeof(list)) <= 0)
            continue;
        const bool *near = topology_parse_cpus(arena, list);
        size_t near_readers = 0;
        for (size_t cpu = 0; cpu < topology_cpu_count(); cpu++)
            near_readers += near[cpu] && readers[cpu];
        if (near_readers == 1)
            return near;
    }
    return topology_parse_cpus(arena, arena_printf(arena, "0-%d", MOST_CPUS));
}

/* A server's many boxes have one cpumask between them. */
const bool *topology_served_by(size_t reader, const char *cpumask)
{
    static struct hash_table known;
    struct served {
        struct hash_link link;
        const bool *cpus;
    };
    uint64_t hash = hash_add_text(reader, cpumask);
    struct hash_link *link = hash_table_find(&known, hash);
    if (link)
        return ((struct served *)link)->cpus;
    struct served *served = arena_alloc(&recorder.lasting, sizeof(*served));
    hash_table_add(&known, &recorder.lasting, &served->link, hash);
    return served->cpus = find_served(reader, cpumask);
}

int64_t topology_busy_ns(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, FIELDS };
    char line[256];
    file_read_small("/proc/stat", line, sizeof(line));
    char *rest = (char *)word_after(line, "cpu ");
    int64_t ticks = 0;
    for (int field = 0; rest && field < FIELDS; field++) {
        int64_t spent = strtoll(rest, &rest, 10);
        ticks += field == IDLE || field == IOWAIT ? 0 : spent;
    }
    return ticks > 0 ? ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK)) : -1;
}
