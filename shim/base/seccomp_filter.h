/* Runs a seccomp filter's classic BPF program as the kernel would. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>

#include "base/system_call.h"

/* False also where the verdict cannot be known, as when it depends on the caller's address. */
bool seccomp_filter_allows(const struct sock_filter program[], size_t length,
                           const struct system_call *call);
