/* Columns that no counter feeds: the shim adds each amount to the innermost region itself. */
#pragma once

#include "events/catalog.h"

#define VALUE_MPI_SENT "mpi_bytes_sent"
#define VALUE_MPI_RECEIVED "mpi_bytes_received"

/* Returns false if the name is none of them. */
bool added_value_resolve(struct catalog *catalog, const char *name, struct named_event *event);
