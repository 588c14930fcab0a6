/* A CPU's identity, as "intel/6/8f/4": vendor, family, model and stepping, in hex. */
#pragma once

#include "events/catalog.h"

enum cpu_vendor { VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM };
enum { CPU_ID_FIELDS = 3 };

/* On Arm the fields are the implementer, the part, and the variant with the revision. */
struct cpu_id {
    enum cpu_vendor vendor;
    unsigned fields[CPU_ID_FIELDS];
};

/* Of the vendor's word that starts an id or a pattern. Returns false if none does. */
bool cpu_id_vendor(const char *text, enum cpu_vendor *vendor);
bool cpu_id_parse(const char *text, struct cpu_id *id);
const char *cpu_id_text(struct arena *arena, const struct cpu_id *id);

/* A pattern is as "amd/17/0-2f,50-5f+amd/18". A vendor alone matches nothing. */
bool cpu_id_matches(const struct cpu_id *id, const char *pattern);

/* Of one of this machine's kinds of core. */
struct cpu_id cpu_id_here(struct catalog *catalog, size_t core_type);
