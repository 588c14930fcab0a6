/*
 * Source lines for a measured program. A short-lived process reads them, as libdw would take the
 * program's heap, the dynamic linker's lock, and the names of libraries that the program may want.
 */
#pragma once

#include "functions/inspect/source_lines.h"

/* Set in that process, which is the library run as a program. */
#define PLACES_FILE "REGIONSTAT_PLACES_IN"

enum { MOST_PLACES = 1024 };

struct place_query {
    const struct binary *binary;
    uintptr_t bias;
    /* The first is wanted now. The rest may be later, and are remembered. */
    const uint64_t *addresses;
    size_t count;
    bool are_entries; /* of functions: each stands for its first line, and no function is given */
};

/* The line is 0 if it is not known. The file is without its directory. */
struct source_place places_find(struct arena *scratch, const struct place_query *query);
void places_forget(void);

/* All that the short-lived process does. Returns its exit status. */
int places_serve(const char *path);
