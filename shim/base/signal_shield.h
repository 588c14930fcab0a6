/* Holds signals back during the shim's own writes, and drops those that the writes raise. */
#pragma once

#include <stdint.h>

struct signal_shield {
    uint64_t blocked_before;
    uint64_t pending_before;
};

struct signal_shield signal_shield_raise(void);
void signal_shield_lower(const struct signal_shield *shield);
