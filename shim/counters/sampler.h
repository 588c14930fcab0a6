/* The event that a plan samples on this machine, found by trying, and how it is opened. */
#pragma once

#include "config/plan.h"

/* What EBUSY means. */
#define SAMPLER_IS_CROWDED_OUT "other programs hold every counter that could take the samples"

/* With no encoding, nothing is sampled. */
struct sampler {
    const char *name;    /* NULL unless the plan asks for samples */
    const char *refusal; /* the cause and the remedy, or NULL */
    struct event_encoding encodings[MAX_CORE_TYPES];
    size_t encoding_count;
    uint32_t rate;
    bool is_hardware;
    bool is_clock;
    bool happens_in_kernel; /* so the address of interest is the one that the thread returns to */
    bool is_kernel_optional;
    bool counts_lost; /* from Linux 6.0 */
};

struct sampler sampler_choose(struct arena *arena, const struct plan_sampling *sampling,
                              const char *perf_refusal);

/* On the calling thread, one for each encoding. Returns 0, or a negative errno with none open. */
int sampler_open(const struct sampler *sampler, int fds[MAX_CORE_TYPES]);
/* After that has failed: whether to try again, now that it leaves out a mode that is forbidden. */
bool sampler_give_up_kernel(struct sampler *sampler, int error);
/* Opens it if it takes a counter, so that groups are tried beside it. Returns whether it has. */
bool sampler_hold_counter(const struct sampler *sampler, int fds[MAX_CORE_TYPES]);
void sampler_close(const struct sampler *sampler, const int fds[MAX_CORE_TYPES]);

/* "user", "kernel" or "user kernel". */
const char *sampler_modes(const struct sampler *sampler);
