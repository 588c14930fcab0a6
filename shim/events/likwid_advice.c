#include "events/likwid_advice.h"

#include <string.h>

#include "events/native_advice.h"

struct translation {
    char theirs[24];
    char ours[32];
};

static const char *translate(const struct translation table[], size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (same_word(name, table[i].theirs))
            return table[i].ours;
    }
    return NULL;
}

static bool is_counter_name(const char *text, const char stems[][5], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *rest = word_after(text, stems[i]);
        if (rest && *rest && strchr(DIGITS, *rest))
            return true;
    }
    return false;
}

/* LIKWID joins an event and its unit mask with '_', which either may hold too. */
static const char *our_name(struct catalog *catalog, const char *name)
{
    static const struct translation fixed[] = {
        {"INSTR_RETIRED_ANY", "instructions"},  {"CPU_CLK_UNHALTED_CORE", "cycles"},
        {"CPU_CLK_UNHALTED_REF", "ref-cycles"}, {"ACTUAL_CPU_CLOCK", "cycles"},
        {"MAX_CPU_CLOCK", "ref-cycles"},        {"TOPDOWN_SLOTS", "slots"},
    };
    const char *ours = translate(fixed, COUNT_OF(fixed), name);
    if (ours)
        return ours;
    if (event_name_works(catalog, name))
        return catalog_resolve(catalog, name).name;
    char *split = arena_strdup(catalog->arena, name);
    for (char *at = split; (at = strchr(at, '_')); *at++ = '_') {
        *at = '.';
        if (event_name_works(catalog, split))
            return catalog_resolve(catalog, split).name;
    }
    return NULL;
}

bool likwid_counter_advice(struct catalog *catalog, const char *name, struct named_event *event)
{
    static const char of_core[][5] = {"FIXC", "PMC", "TMA"};
    static const char of_socket[][5] = {"PWR", "MBOX", "CBOX", "UMC", "DFC", "CPMC", "UPMC"};
    const char *colon = strchr(name, ':');
    if (colon && is_counter_name(colon + 1, of_socket, COUNT_OF(of_socket))) {
        *event = event_mistaken(catalog,
                                "'%s' names a socket's counter, as LIKWID does; the nearest here "
                                "are '@memory' and '@energy'",
                                name);
        return true;
    }
    if (!colon || !is_counter_name(colon + 1, of_core, COUNT_OF(of_core)))
        return false;
    struct arena *arena = catalog->arena;
    const char *ours = our_name(catalog, arena_strndup(arena, name, (size_t)(colon - name)));
    *event = event_mistaken(
        catalog, "'%s' names a counter, as LIKWID does; regionstat picks counters itself, so %s",
        name,
        ours ? arena_printf(arena, "write '%s'", ours)
             : arena_printf(arena, "drop '%s', and see 'regionstat list' for the event", colon));
    return true;
}

bool likwid_group_advice(struct catalog *catalog, const char *name, struct named_event *event)
{
    static const struct translation groups[] = {
        {"BRANCH", "@branch"},
        {"CACHE", "@cache"},
        {"CACHES", "@cache"},
        {"L2CACHE", "l2_hit_ratio"},
        {"L3CACHE", "l3_hit_ratio"},
        {"L2", "PAPI_L1_DCM"},
        {"L3", "PAPI_L2_TCM"},
        {"CLOCK", "cycles,ref-cycles"},
        {"DATA", "PAPI_LD_INS,PAPI_SR_INS"},
        {"ENERGY", "@energy"},
        {"FLOPS_DP", "@flops"},
        {"FLOPS_SP", "@flops"},
        {"FLOPS_AVX", "@flops"},
        {"MEM", "@memory"},
        {"MEM_DP", "@memory,@flops"},
        {"MEM_SP", "@memory,@flops"},
        {"TLB_DATA", "dtlb_mpki"},
        {"TLB_INSTR", "itlb_mpki"},
        {"TMA", "@topdown"},
    };
    const char *ours = translate(groups, COUNT_OF(groups), name);
    if (ours)
        *event = event_mistaken(catalog, "'%s' is a group of LIKWID's; the nearest here is '%s'",
                                name, ours);
    return ours;
}
