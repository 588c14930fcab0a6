/* The part of finishing that walks a store's threads. */
#pragma once

#include "results/csv_writer.h"
#include "results/finish.h"

/* Writes every thread's rows. Returns false, perhaps after some, if the store is damaged. */
bool finish_threads(struct finish *finish, struct csv_writer *writer);
