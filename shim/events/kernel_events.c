#include "events/kernel_events.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/name_list.h"
#include "events/pmu_terms.h"

/* Newer than some systems' headers. */
enum { CGROUP_SWITCHES = 11, HYBRID_TYPE_SHIFT = 32 };

enum { LONGEST_RAW_CODE = 16 };

/* The tables hold no pointers, so that loading the shim relocates nothing in them. */
static const struct generic_event {
    char name[24];
    char alias[22];
    uint8_t source;
    uint8_t config;
    bool in_kernel; /* happens only there */
    char about[79];
} generic_events[] = {
    {"task-clock", "", SOURCE_TASK_CLOCK, PERF_COUNT_SW_TASK_CLOCK, true,
     "Nanoseconds that the thread ran on a CPU"},
    {"page-faults", "faults", SOURCE_USER_FAULTS, PERF_COUNT_SW_PAGE_FAULTS, false, "Page faults"},
    {"context-switches", "cs", SOURCE_SWITCHES, PERF_COUNT_SW_CONTEXT_SWITCHES, true,
     "Times that the thread left its CPU, to wait or because it was preempted"},
    {"cycles", "cpu-cycles", SOURCE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false,
     "Core clock cycles, at whatever frequency the core ran"},
    {"instructions", "", SOURCE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, false,
     "Instructions retired"},
    {"ref-cycles", "", SOURCE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, false,
     "Cycles at a fixed reference frequency"},
    {"bus-cycles", "", SOURCE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, false, "Bus clock cycles"},
    {"branches", "branch-instructions", SOURCE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, false,
     "Branch instructions retired"},
    {"branch-misses", "", SOURCE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, false,
     "Mispredicted branches"},
    {"cache-references", "", SOURCE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, false,
     "Cache accesses: the last level on Intel, L2 on AMD Zen, L1 data on Arm"},
    {"cache-misses", "", SOURCE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, false,
     "Cache misses: the last level on Intel, L2 on AMD Zen, L1 data on Arm"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", SOURCE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, false, "Cycles in which the front end was stalled"},
    {"stalled-cycles-backend", "idle-cycles-backend", SOURCE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_BACKEND, false, "Cycles in which the back end was stalled"},
    {"cpu-clock", "", SOURCE_TASK_CLOCK, PERF_COUNT_SW_CPU_CLOCK, true,
     "The same as task-clock, for one thread"},
    {"minor-faults", "", SOURCE_QUIET, PERF_COUNT_SW_PAGE_FAULTS_MIN, false,
     "Page faults served from memory"},
    {"major-faults", "", SOURCE_QUIET, PERF_COUNT_SW_PAGE_FAULTS_MAJ, false,
     "Page faults that waited for storage"},
    {"cpu-migrations", "migrations", SOURCE_QUIET, PERF_COUNT_SW_CPU_MIGRATIONS, true,
     "Times that the thread moved to another CPU"},
    {"cgroup-switches", "", SOURCE_QUIET, CGROUP_SWITCHES, true,
     "Context switches to a task in another cgroup"},
    {"alignment-faults", "", SOURCE_POLLED, PERF_COUNT_SW_ALIGNMENT_FAULTS, false,
     "Unaligned accesses that the kernel fixed up"},
    {"emulation-faults", "", SOURCE_POLLED, PERF_COUNT_SW_EMULATION_FAULTS, false,
     "Instructions that the kernel emulated"},
};

enum { LOADS = 1, STORES = 2, PREFETCHES = 4 };

/* In the order of enum perf_hw_cache_id. */
static const struct {
    char name[10];
    uint8_t operations;
    char about[32];
} caches[] = {
    {"L1-dcache", LOADS | STORES | PREFETCHES, "the level 1 data cache"},
    {"L1-icache", LOADS | PREFETCHES, "the level 1 instruction cache"},
    {"LLC", LOADS | STORES | PREFETCHES, "the last-level cache"},
    {"dTLB", LOADS | STORES | PREFETCHES, "the data TLB"},
    {"iTLB", LOADS, "the instruction TLB"},
    {"branch", LOADS, "the branch predictor"},
    {"node", LOADS | STORES | PREFETCHES, "the local NUMA node's memory"},
};

/* By enum perf_hw_cache_op_id, then enum perf_hw_cache_op_result_id. */
static const char cache_outcomes[3][2][17] = {
    {"-loads", "-load-misses"}, {"-stores", "-store-misses"}, {"-prefetches", "-prefetch-misses"}};

/* What Linux's Arm drivers count for a generic event, by its name in sysfs; the first that is
 * there. */
static const char arm_events[][2][28] = {
    {"cycles", "cpu_cycles cycles"},
    {"instructions", "inst_retired instructions"},
    {"bus-cycles", "bus_cycles"},
    {"branches", "br_retired pc_write_retired"},
    {"branch-misses", "br_mis_pred"},
    {"cache-references", "l1d_cache"},
    {"cache-misses", "l1d_cache_refill"},
    {"stalled-cycles-frontend", "stall_frontend"},
    {"stalled-cycles-backend", "stall_backend"},
    {"L1-dcache-loads", "l1d_cache"},
    {"L1-dcache-load-misses", "l1d_cache_refill"},
    {"L1-icache-loads", "l1i_cache"},
    {"L1-icache-load-misses", "l1i_cache_refill"},
    {"LLC-loads", "ll_cache_rd"},
    {"LLC-load-misses", "ll_cache_miss_rd"},
    {"dTLB-loads", "l1d_tlb"},
    {"dTLB-load-misses", "l1d_tlb_refill"},
    {"iTLB-loads", "l1i_tlb"},
    {"iTLB-load-misses", "l1i_tlb_refill"},
    {"branch-loads", "br_pred"},
    {"branch-load-misses", "br_mis_pred"},
};

/* Before Linux 6.6 a generic event cannot name one of big.LITTLE's PMUs, so it goes by its code. */
static bool encode_for_arm(struct catalog *catalog, const char *name, size_t core_type,
                           struct event_encoding *encoding)
{
    const char *pmu = core_pmus(catalog)->each[core_type].name;
    for (size_t i = 0; i < COUNT_OF(arm_events) && pmu_is_arm(pmu); i++) {
        const char *rest = same_word(name, arm_events[i][0]) ? arm_events[i][1] : "";
        for (const char *alias; (alias = list_next_event(catalog->arena, &rest));) {
            *encoding = core_encoding(catalog, core_type, 0);
            if (pmu_has_event(catalog, pmu, alias) &&
                !pmu_terms_encode(catalog, pmu, alias, encoding).cause)
                return true;
        }
    }
    return false;
}

static struct named_event generic_hardware(struct catalog *catalog, const char *name, uint32_t type,
                                           uint64_t config, const char *about)
{
    struct raw_event raw_event = {.name = name, .source = SOURCE_HARDWARE, .encoding_count = 1};
    raw_event.encodings[0] = user_mode_encoding(type, config, 0);
    if (!cpu_has_one_plain_pmu(catalog)) {
        const struct core_pmus *cores = core_pmus(catalog);
        raw_event.encoding_count = cores->count;
        for (size_t i = 0; i < cores->count; i++) {
            struct event_encoding *encoding = &raw_event.encodings[i];
            if (encode_for_arm(catalog, name, i, encoding))
                continue;
            *encoding = core_encoding(catalog, i,
                                      (uint64_t)cores->each[i].type << HYBRID_TYPE_SHIFT | config);
            encoding->type = type;
        }
    }
    return event_encoded(catalog, &raw_event, about);
}

static struct named_event generic(struct catalog *catalog, const struct generic_event *event)
{
    if (event->source == SOURCE_HARDWARE)
        return generic_hardware(catalog, event->name, PERF_TYPE_HARDWARE, event->config,
                                event->about);
    struct raw_event raw_event = {
        .name = event->name, .source = event->source, .encoding_count = 1};
    raw_event.encodings[0] = user_mode_encoding(PERF_TYPE_SOFTWARE, event->config, 0);
    raw_event.encodings[0].exclude_kernel = raw_event.encodings[0].exclude_hv = !event->in_kernel;
    return event_encoded(catalog, &raw_event, event->about);
}

/* The ending of a cache event's name, or NULL if that cache has no such event. */
static const char *cache_outcome(size_t cache, size_t outcome)
{
    bool exists = caches[cache].operations & 1U << outcome / 2;
    return exists ? cache_outcomes[outcome / 2][outcome % 2] : NULL;
}

static bool cache_event_resolve(struct catalog *catalog, const char *name,
                                struct named_event *event)
{
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        const char *rest = word_after(name, caches[cache].name);
        if (rest && same_word(rest, "-misses"))
            rest = "-load-misses"; /* as perf takes it */
        for (size_t i = 0; rest && i < 2 * COUNT_OF(cache_outcomes); i++) {
            const char *outcome = cache_outcome(cache, i);
            if (!outcome || !same_word(rest, outcome))
                continue;
            const char *operations = cache_outcomes[i / 2][0];
            *event = generic_hardware(
                catalog, arena_printf(catalog->arena, "%s%s", caches[cache].name, outcome),
                PERF_TYPE_HW_CACHE, cache | i / 2 << 8 | i % 2 << 16,
                arena_printf(catalog->arena, "%c%s that %s %s", upper_case(operations[1]),
                             operations + 2, i % 2 ? "miss" : "go to", caches[cache].about));
            return true;
        }
    }
    return false;
}

bool kernel_event_resolve(struct catalog *catalog, const char *name, struct named_event *event)
{
    for (size_t i = 0; *name && i < COUNT_OF(generic_events); i++) {
        if (same_word(name, generic_events[i].name) || same_word(name, generic_events[i].alias)) {
            *event = generic(catalog, &generic_events[i]);
            return true;
        }
    }
    return cache_event_resolve(catalog, name, event);
}

bool raw_event_resolve(struct catalog *catalog, const char *name, struct named_event *event)
{
    const char *digits = word_after(name, word_after(name, "r0x") ? "r0x" : "r");
    size_t length = digits ? strspn(digits, DIGITS "abcdefABCDEF") : 0;
    if (length == 0 || digits[length])
        return false;
    if (length > LONGEST_RAW_CODE) {
        *event = event_mistaken(catalog, "the raw event '%s' is wider than 64 bits", name);
        return true;
    }
    const struct core_pmus *cores = core_pmus(catalog);
    struct raw_event raw_event = {
        .name = word_in_lower_case(catalog->arena, arena_printf(catalog->arena, "r%s", digits)),
        .source = SOURCE_HARDWARE,
        .encoding_count = cores->count};
    for (size_t i = 0; i < cores->count; i++)
        raw_event.encodings[i] = core_encoding(catalog, i, strtoull(digits, NULL, 16));
    *event = event_encoded(catalog, &raw_event, NULL);
    return true;
}

size_t kernel_event_names(struct arena *arena, const char ***names)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(generic_events); i++)
        *ARENA_PUSH(arena, *names, count) = generic_events[i].name;
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (size_t i = 0; i < 2 * COUNT_OF(cache_outcomes); i++) {
            if (cache_outcome(cache, i))
                *ARENA_PUSH(arena, *names, count) =
                    arena_printf(arena, "%s%s", caches[cache].name, cache_outcome(cache, i));
        }
    }
    return count;
}
