/* The code that the shim writes at run time, apart from the patches themselves. */
#pragma once

#include <stddef.h>

#include "base/common.h"
#include "functions/trampoline.h"

enum {
    /* A process starts with these, and most never need the rest. */
    FIRST_RETURN_STUBS = 512,
    FIRST_RETURN_STUB_PROBES = 4,
    RETURN_STUB_PROBES = 128,
    RETURN_STUB_STEP = 4099,
    RETURN_STUB_SKEW = 4,
};

#pragma GCC visibility push(hidden)

/* One less than the number of return stubs in use. Their pages are in memory. */
extern size_t return_stub_mask;
/* For a thread that is held. No region is charged for the page faults. */
void return_stubs_use_all(void);

#pragma GCC visibility pop

/* Makes the trampolines ready. */
void stubs_prepare(void);
/* Writable memory from which all of `low` to `high` is within a jump, or NULL. */
uint8_t *stubs_map_near(uintptr_t low, uintptr_t high, size_t size);
/* Makes what was written there executable. Returns 0 or an errno. */
int stubs_seal(uint8_t *code, size_t size);
/* A function that enters `site`, or NULL. */
any_function *stub_for_site(const struct site *site);

ALWAYS_INLINE bool is_return_stub(uintptr_t address)
{
    return address - (uintptr_t)return_stub_space < (size_t)RETURN_STUB_COUNT * RETURN_STUB_SIZE;
}

ALWAYS_INLINE uintptr_t *return_stub_target(uintptr_t stub)
{
    return &return_stub_targets[(stub - (uintptr_t)return_stub_space) / RETURN_STUB_SIZE];
}

/* libgcc needs the skew, and the libunwind of libunwind.so.8 cannot bear it. */
ALWAYS_INLINE void return_stubs_set_skew(bool skewed)
{
    uintptr_t skew = skewed ? RETURN_STUB_SKEW : 0;
    if (LOAD(return_stub_skew) != skew)
        STORE(return_stub_skew, skew);
}

/* 0 unless the address has the first stub that it would try. */
ALWAYS_INLINE uintptr_t return_stub_if_known(uintptr_t address)
{
    size_t index = address / 8 & LOAD(return_stub_mask);
    return LOAD(return_stub_targets[index]) == address
               ? (uintptr_t)return_stub_space + index * RETURN_STUB_SIZE
               : 0;
}

/* The targets are their own hash table, which keeps neighbours together. 0 if it has no room. */
ALWAYS_INLINE uintptr_t return_stub_among(size_t mask, uintptr_t address)
{
    int probes = mask < FIRST_RETURN_STUBS ? FIRST_RETURN_STUB_PROBES : RETURN_STUB_PROBES;
    size_t index = address / 8;
    do {
        index &= mask;
        uintptr_t *target = &return_stub_targets[index];
        uintptr_t holder = LOAD(*target);
        if (likely(holder == address) ||
            (!holder &&
             ((holder = __sync_val_compare_and_swap(target, 0, address)) == address || !holder)))
            return (uintptr_t)return_stub_space + index * RETURN_STUB_SIZE;
        index += RETURN_STUB_STEP;
    } while (--probes > 0);
    return 0;
}

/*
 * For a thread that is held; 0 if all are taken. Once all are in use, an address may be given a
 * second stub, while its first stays good for the calls that are open.
 */
ALWAYS_INLINE uintptr_t return_stub_for(uintptr_t address)
{
    for (;;) {
        size_t mask = LOAD(return_stub_mask);
        uintptr_t stub = return_stub_among(mask, address);
        if (likely(stub) || mask == RETURN_STUB_COUNT - 1)
            return stub;
        call_keeping_vectors(return_stubs_use_all, 0, 0);
    }
}
