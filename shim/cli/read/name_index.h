/* Finds the place of a column's name, in any letter case, however many columns there are. */
#pragma once

#include <stdint.h>

#include "base/hash_table.h"

#define NO_PLACE SIZE_MAX

/* A zeroed struct is empty. */
struct name_index {
    struct hash_table table;
};

/* Returns false if the name is there already. Otherwise it is kept, and not copied. */
bool name_index_add(struct name_index *index, struct arena *arena, const char *name, size_t place);
/* NO_PLACE if the name is not there. */
size_t name_index_find(const struct name_index *index, const char *name);
