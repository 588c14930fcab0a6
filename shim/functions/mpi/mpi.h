/* MPI calls as regions, by patching the library's own functions: see docs/mpi.md. */
#pragma once

#include "functions/object.h"

void mpi_prepare(struct selection_request *request);
const struct hook *mpi_find_hook(const char *symbol);
/* Once an object is patched. Returns false if bytes will be missed because of it. */
bool mpi_adopt(struct arena *lasting, const struct object *object);
/* Returns whether no process of the tree has had an MPI library, after saying so. */
bool mpi_judge(struct arena *lasting);
