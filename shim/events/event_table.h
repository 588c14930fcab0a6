/* The vendors' names and codes, searched where they lie. config/events/names.txt has the format. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

struct event_table {
    const char *start;
    const char *end; /* where its NUL is */
};

struct event_code {
    uint64_t config;
    uint64_t config1;
};

/* `name` is in upper case, with dots. Returns false if the CPU has no such event. */
bool event_table_find(const struct event_table *table, const char *cpu, const char *name,
                      struct event_code *code);

/* Adds the names of the CPU's events to `count` others, and returns the sum. */
size_t event_table_names(struct arena *arena, const struct event_table *table, const char *cpu,
                         const char ***names, size_t count);

/* What is wrong with a table's form, or NULL. */
const char *event_table_fault(struct arena *arena, const struct event_table *table);
