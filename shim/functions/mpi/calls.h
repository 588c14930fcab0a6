/* What runs in place of an MPI function that moves data, within that function's region. */
#pragma once

#include "functions/mpi/bytes.h"

void mpi_calls_prepare(void);
/* For a site whose context is `function`. */
any_function *mpi_calls_replacement(const struct mpi_function *function);
