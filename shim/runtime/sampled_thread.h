/* The start and the end of a thread's sampling. */
#pragma once

#include "runtime/thread.h"

/* For the calling thread, once its counters are open. Does nothing unless the plan samples. */
void sampled_thread_start(struct thread *thread);
/*
 * Retires an ended thread. A sampled one is left to a later thread, as the recorder needs its ring
 * and its regions until it has taken the last samples.
 */
void sampled_thread_retire(struct thread *thread);
