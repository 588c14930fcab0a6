/*
 * What is remembered of a request between the call that makes it and those that start or complete
 * it, which any thread may do. Nothing here waits.
 */
#pragma once

#include "functions/mpi/bytes.h"

struct mpi_request {
    mpi_word handle;
    uint64_t state;            /* the flags below, under a count of the handle's uses */
    struct mpi_bytes by_start; /* what each MPI_Start moves */
};

enum { REQUEST_RECEIVES = 1, REQUEST_PERSISTS = 2, REQUEST_FLAGS = 3 };

/* A request as it was before a call that may free it, and so give its handle to another thread. */
struct mpi_sighting {
    struct mpi_request *request; /* NULL if nothing is remembered */
    uint64_t state;
};

/* Returns false when memory runs out. */
bool mpi_request_remember(mpi_word handle, uint64_t flags, const struct mpi_bytes *by_start);
struct mpi_sighting mpi_request_find(mpi_word handle);
void mpi_request_forget(struct mpi_sighting sighting);
/* Undoes that, for a request which the call has not freed. */
void mpi_request_restore(struct mpi_sighting sighting);

/* Memory that no region is charged for, and that is never given back; or NULL. */
void *mpi_allocate(size_t size);
