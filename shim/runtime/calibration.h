/* What a marker itself costs, measured when the process first uses one on each kind of core. */
#pragma once

#include "runtime/thread.h"

/* An empty patched function of this name, where functions are patched; or NULL. */
#define CALIBRATION_PROBE_NAME "probe"
extern void (*calibration_probe)(void) __attribute__((visibility("hidden")));

/* The thread is in a marker, and paused. */
void calibration_run_once(struct thread *thread);
