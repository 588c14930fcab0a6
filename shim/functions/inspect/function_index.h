/* From many addresses to the functions that hold them. */
#pragma once

#include "functions/inspect/binary.h"

struct function_index {
    const struct binary *binary;
    struct indexed_function *functions; /* by address, each under its plainest name */
    size_t count;
};

struct function_found {
    const char *symbol; /* NULL if only the unwind tables know it */
    uint64_t start;
    uint64_t size; /* 0 if its symbol gives none */
};

struct function_index function_index_build(struct arena *arena, const struct binary *binary);
bool function_index_find(const struct function_index *index, uint64_t address,
                         struct function_found *found);
