/* Results written while the process runs, by whichever thread finds one due. */
#pragma once

#include <stdint.h>

/* The calling thread is paused or has ended. Returns the tick at which to ask again. */
int64_t checkpoint_if_due(void);
