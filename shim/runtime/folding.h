/* What becomes of an ended thread's rows: past the limit they are summed with those of its name. */
#pragma once

#include "runtime/thread.h"

/* Makes the thread's state a spare, now or soon. It never waits. */
void folding_retire(struct thread *thread);
