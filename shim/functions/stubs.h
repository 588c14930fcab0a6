/* The code that the shim writes at run time, apart from the patches themselves. */
#pragma once

#include <stddef.h>

#include "base/common.h"
#include "functions/trampoline.h"

enum { RETURN_STUB_PROBES = 128, RETURN_STUB_STEP = 4099 * RETURN_STUB_SIZE };

/* Makes the trampolines ready, once. Returns 0 or an errno. */
int stubs_prepare(void);
/* Writable memory from which all of `low` to `high` is within a jump, or NULL. */
uint8_t *stubs_map_near(uintptr_t low, uintptr_t high, size_t size);
/* Makes what was written there executable. Returns 0 or an errno. */
int stubs_seal(uint8_t *code, size_t size);
/* A function that enters `site`, or NULL. */
any_function *stub_for_site(const struct site *site);

ALWAYS_INLINE uintptr_t return_stubs(void)
{
    return ((uintptr_t)return_stub_space + RETURN_STUB_ALIGNMENT) & -RETURN_STUB_ALIGNMENT;
}

ALWAYS_INLINE bool is_return_stub(uintptr_t address)
{
    return address - return_stubs() < RETURN_STUB_BYTES;
}

ALWAYS_INLINE uintptr_t *return_stub_target(uintptr_t stub)
{
    return (uintptr_t *)((stub & -RETURN_STUB_SIZE) + RETURN_STUB_BYTES);
}

/* libgcc needs the skew, and the libunwind of libunwind.so.8 cannot bear it. */
ALWAYS_INLINE void return_stubs_set_skew(bool skewed)
{
    uintptr_t skew = skewed ? 4 : 0;
    for (size_t offset = 0; offset < RETURN_STUB_BYTES; offset += RETURN_STUB_ALIGNMENT) {
        uintptr_t *word = return_stub_target(return_stubs() + offset) + 1;
        if (LOAD(*word) != skew)
            STORE(*word, skew);
    }
}

/* The addresses are their own hash table, which keeps neighbours together. 0 if it is full. */
ALWAYS_INLINE uintptr_t return_stub_for(uintptr_t address)
{
    uintptr_t offset = address * 2 & -RETURN_STUB_SIZE;
    for (int probe = 0; probe < RETURN_STUB_PROBES; probe++, offset += RETURN_STUB_STEP) {
        uintptr_t stub = return_stubs() + offset % RETURN_STUB_BYTES;
        uintptr_t *target = return_stub_target(stub);
        uintptr_t holder = LOAD(*target);
        if (likely(holder == address))
            return stub;
        if (!holder &&
            ((holder = __sync_val_compare_and_swap(target, 0, address)) == address || !holder))
            return stub;
    }
    return 0;
}
