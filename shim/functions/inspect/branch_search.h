/* x86-64: finds the bytes that read as a jump, with a 32-bit offset, to just past an entry. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct branch_search {
    const uint64_t *entries; /* in rising order */
    size_t count;
    /* Called for each that leads to an entry's second to fifth byte, and for a few others. */
    void (*found)(void *context, uint64_t from, uint64_t target);
    void *context;
};

void branch_search_run(const struct branch_search *search, const uint8_t *code, size_t size,
                       uint64_t address);
