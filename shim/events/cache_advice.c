#include "events/cache_advice.h"

#include <string.h>

#include "base/common.h"
#include "base/spelling.h"

enum operation { LOAD, STORE, PREFETCH, OPERATIONS };

/* The first that starts a name holds. Each has its accesses and misses, or "" if it lacks them. */
static const struct {
    char starts[3][16];
    char ours[OPERATIONS][2][26];
} caches[] = {
    {{"l1i", "l1-i"},
     {{"L1-icache-loads", "L1-icache-load-misses"},
      {"", ""},
      {"L1-icache-prefetches", "L1-icache-prefetch-misses"}}},
    {{"l1d", "l1-"},
     {{"L1-dcache-loads", "L1-dcache-load-misses"},
      {"L1-dcache-stores", "L1-dcache-store-misses"},
      {"L1-dcache-prefetches", "L1-dcache-prefetch-misses"}}},
    /* perf takes L2 for the last level. */
    {{"l2-", "l2d-"}, {{"PAPI_L2_DCR", "PAPI_L2_LDM"}, {"PAPI_L2_DCW", "PAPI_L2_STM"}}},
    {{"l3-", "llc-"},
     {{"LLC-loads", "LLC-load-misses"},
      {"LLC-stores", "LLC-store-misses"},
      {"LLC-prefetches", "LLC-prefetch-misses"}}},
    {{"itlb-", "i-tlb-", "instruction-tlb"}, {{"iTLB-loads", "iTLB-load-misses"}}},
    {{"dtlb-", "d-tlb-", "data-tlb-"},
     {{"dTLB-loads", "dTLB-load-misses"},
      {"dTLB-stores", "dTLB-store-misses"},
      {"dTLB-prefetches", "dTLB-prefetch-misses"}}},
    {{"mem-loads", "mem-stores"}, {{"PAPI_LD_INS"}, {"PAPI_SR_INS"}}},
};

static enum operation operation_in(const char *name)
{
    if (strstr(name, "pref") || strstr(name, "spec"))
        return PREFETCH;
    return strstr(name, "stor") || strstr(name, "writ") ? STORE : LOAD;
}

const char *cache_name_advice(struct arena *arena, const char *name)
{
    if (!strchr(name, '-') || strpbrk(name, "_:."))
        return NULL;
    name = word_in_lower_case(arena, name);
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        for (size_t j = 0; j < COUNT_OF(caches[i].starts); j++) {
            if (!*caches[i].starts[j] || !word_after(name, caches[i].starts[j]))
                continue;
            const char *ours = caches[i].ours[operation_in(name)][strstr(name, "mis") != NULL];
            return *ours ? arena_printf(arena, "did you mean '%s'?", ours)
                         : "'regionstat list' shows the names";
        }
    }
    return NULL;
}
