/* Columns that no counter feeds: REGION_ADD and MPI's calls add amounts to the innermost region. */
#pragma once

#include "events/catalog.h"

#define VALUE_MPI_SENT "mpi_bytes_sent"
#define VALUE_MPI_RECEIVED "mpi_bytes_received"

/* The program's own values have this before their names. */
#define VALUE_PREFIX "value."
/* Stands for every name that is past a limit. It is 0, or absent where one of them was used. */
#define VALUE_OTHERS "value.(others)"

static inline bool is_programs_value(const char *column)
{
    return word_after(column, VALUE_PREFIX) != NULL;
}

/* What a store knows a value by. As in all columns' names, letter case makes no difference. */
uint64_t added_value_key(const char *column);

/* Returns false if the name is none of them. */
bool added_value_resolve(struct catalog *catalog, const char *name, struct named_event *event);
