/*
 * A Kokkos tool. It keeps Kokkos's default of a fence around each region and kernel, without which
 * a kernel on a device would seem to take no time.
 */
#include <string.h>

#include "connector/connector.h"

/* Their addresses are the owners. */
static const char regions;
static const char kernels;

EXPORT void kokkosp_push_profile_region(const char *name);
EXPORT void kokkosp_pop_profile_region(void);

void kokkosp_push_profile_region(const char *name)
{
    connector_push((uintptr_t)&regions, name, strlen(name));
}

void kokkosp_pop_profile_region(void)
{
    connector_pop((uintptr_t)&regions);
}

static void begin_kernel(const char *name, uint32_t device, uint64_t *id)
{
    (void)device;
    *id = 0;
    connector_push((uintptr_t)&kernels, name, strlen(name));
}

static void end_kernel(uint64_t id)
{
    (void)id;
    connector_pop((uintptr_t)&kernels);
}

#define EXPORT_AS(name, function) \
    EXPORT __typeof__(function)(name) __attribute__((alias(#function)))

EXPORT_AS(kokkosp_begin_parallel_for, begin_kernel);
EXPORT_AS(kokkosp_begin_parallel_reduce, begin_kernel);
EXPORT_AS(kokkosp_begin_parallel_scan, begin_kernel);
EXPORT_AS(kokkosp_end_parallel_for, end_kernel);
EXPORT_AS(kokkosp_end_parallel_reduce, end_kernel);
EXPORT_AS(kokkosp_end_parallel_scan, end_kernel);
