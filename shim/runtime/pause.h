/* The shim's own work in a thread, which no region is charged for: not its time, nor its counts. */
#pragma once

#include "runtime/thread.h"

/* For a thread that is in a marker. */
void pause_begin(struct thread *thread);
/* Leaves the hardware counters to the caller, who reads them last. */
void pause_end_software(struct thread *thread);
void pause_end(struct thread *thread);

/*
 * The same from anywhere. The first returns NULL if the calling thread is not measured or was
 * interrupted in a marker, and the second accepts that. They preserve errno.
 */
struct thread *pause_self(void);
void resume_self(struct thread *thread);
