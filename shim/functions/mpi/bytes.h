/* How much a call moves, as far as its arguments tell. docs/mpi.md has the rules. */
#pragma once

#include "functions/mpi/library.h"
#include "functions/mpi/operations.h"

/* One function of one library. */
struct mpi_function {
    const struct mpi_library *library;
    struct mpi_variant variant;
    bool has_large_counts;
};

struct mpi_bytes {
    uint64_t sent;
    uint64_t received;
    bool are_unknown; /* the library could not be asked something */
};

/*
 * For a call that has succeeded, so that its arguments are valid and no question about them can
 * raise an error. `arguments[1]` is its first, and `bytes` starts as zeros.
 */
void mpi_bytes_count(const struct mpi_function *function, const mpi_word arguments[],
                     struct mpi_bytes *bytes);
