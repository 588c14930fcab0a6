/* The names that a process has given to REGION_ADD. Nothing here waits. */
#pragma once

#include "events/added_values.h"
#include "store/store.h"

enum {
    MAX_VALUE_NAMES = 256,
    MAX_VALUE_NAME = 200,
    /* Any byte may need an escape. */
    VALUE_COLUMN_SIZE = sizeof(VALUE_PREFIX) + MAX_VALUE_NAME * (sizeof("\\xNN") - 1),
};

struct value_name {
    struct value_name *next; /* the oldest first */
    uint64_t key;
    size_t size;
    char column[];
};

/* A column that no other name, and no other kind of column, can be taken for. */
const char *value_column_spell(char column[VALUE_COLUMN_SIZE], const char *name);

/*
 * Finds a column's record, or adds one. Returns NULL past the limit, which does not hold for a
 * value that `is_planned`, or when memory runs out.
 */
const struct value_name *value_names_add(struct store *store, const char *column, bool is_planned);
