#include "events/cpu_id.h"

#include <stdlib.h>
#include <string.h>

#include "events/core_pmus.h"

static const char vendors[][6] = {
    [VENDOR_INTEL] = "intel", [VENDOR_AMD] = "amd", [VENDOR_ARM] = "arm"};

bool cpu_id_vendor(const char *text, enum cpu_vendor *vendor)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (word_after(text, vendors[i])) {
            *vendor = (enum cpu_vendor)i;
            return true;
        }
    }
    return false;
}

bool cpu_id_parse(const char *text, struct cpu_id *id)
{
    *id = (struct cpu_id){0};
    if (!cpu_id_vendor(text, &id->vendor))
        return false;
    const char *at = text + strlen(vendors[id->vendor]);
    size_t count = 0;
    for (size_t digits; *at == '/' && count < CPU_ID_FIELDS; at += 1 + digits) {
        digits = strspn(at + 1, DIGITS "abcdefABCDEF");
        if (digits == 0 || digits > 4)
            return false;
        id->fields[count++] = (unsigned)strtoul(at + 1, NULL, 16);
    }
    return !*at && count >= 2;
}

const char *cpu_id_text(struct arena *arena, const struct cpu_id *id)
{
    return arena_printf(arena, "%s/%x/%x/%x", vendors[id->vendor], id->fields[0], id->fields[1],
                        id->fields[2]);
}

/* Takes "/1a,1e-1f" from *at. */
static bool in_ranges(const char **at, unsigned value)
{
    bool found = false;
    do {
        char *end = NULL;
        unsigned long first = strtoul(*at + 1, &end, 16);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 16) : first;
        found |= value >= first && value <= last;
        *at = end;
    } while (**at == ',');
    return found;
}

bool cpu_id_matches(const struct cpu_id *id, const char *pattern)
{
    const char *at = word_after(pattern, vendors[id->vendor]);
    bool matches = at && *at == '/';
    for (size_t i = 0; matches && i < CPU_ID_FIELDS && *at == '/'; i++)
        matches = in_ranges(&at, id->fields[i]);
    const char *next = strchr(pattern, '+');
    return matches || (next && cpu_id_matches(id, next + 1));
}

/* From the main id register of the first CPU that the PMU is for. */
static struct cpu_id arm_id(struct catalog *catalog, const char *pmu)
{
    enum { APPLE = 0x61 };
    const char *cpus = pmu_read(catalog, pmu, "cpus");
    const char *text =
        sysfs_read(catalog, arena_printf(catalog->arena,
                                         "/devices/system/cpu/cpu%lu/regs/identification/midr_el1",
                                         cpus ? strtoul(cpus, NULL, 10) : 0));
    if (!text)
        return (struct cpu_id){VENDOR_ARM, {pmu && word_after(pmu, "apple") ? APPLE : 0}};
    unsigned midr = (unsigned)strtoull(text, NULL, 16);
    return (struct cpu_id){VENDOR_ARM,
                           {midr >> 24, midr >> 4 & 0xfff, (midr >> 16 & 0xf0) | (midr & 0xf)}};
}

#ifdef __x86_64__
#include <cpuid.h>

static struct cpu_id x86_id(void)
{
    enum { SIGNATURE_HYGON = 0x6f677948 };
    unsigned signature = 0;
    unsigned version = 0;
    unsigned unused = 0;
    __cpuid(0, unused, signature, unused, unused);
    __cpuid(1, version, unused, unused, unused);
    bool amd = signature == signature_AMD_ebx || signature == SIGNATURE_HYGON;
    /* Other makers follow Intel's architecture, but its models' numbers say nothing of theirs. */
    if (!amd && signature != signature_INTEL_ebx)
        return (struct cpu_id){VENDOR_INTEL, {0}};
    return (struct cpu_id){amd ? VENDOR_AMD : VENDOR_INTEL,
                           {(version >> 8 & 0xf) + (version >> 20 & 0xff),
                            (version >> 12 & 0xf0) | (version >> 4 & 0xf), version & 0xf}};
}
#endif

struct cpu_id cpu_id_here(struct catalog *catalog, size_t core_type)
{
    struct cpu_id id;
    if (catalog->cpu_id && cpu_id_parse(catalog->cpu_id, &id))
        return id;
    const char *pmu = core_pmus(catalog)->each[core_type].name;
#ifdef __x86_64__
    if (!pmu_is_arm(pmu))
        return x86_id();
#endif
    return arm_id(catalog, pmu);
}
