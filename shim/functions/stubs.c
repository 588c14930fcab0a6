#include "functions/stubs.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/memory.h"
#include "functions/inspect/machine.h"

enum { LOWEST_ADDRESS = 1 << 16, SEARCH_STEP = 1 << 16, MOST_TRIES = 4096 };

uint32_t vector_kind;

static uint32_t find_vector_kind(void)
{
#if defined(__x86_64__)
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return 0;
    __cpuid_count(0xd, 1, a, b, c, d);
    return a & bit_XSAVEC ? 2 : 1;
#else
    return (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
#endif
}

int stubs_seal(uint8_t *code, size_t size)
{
    __builtin___clear_cache((char *)code, (char *)code + size);
    return mprotect(code, size, PROT_READ | PROT_EXEC) == 0 ? 0 : errno;
}

static uint8_t *map(uintptr_t address, size_t size, int flags)
{
    return memory_map_at(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags,
                         -1);
}

int stubs_prepare(void)
{
    static bool prepared;
    if (prepared)
        return 0;
    vector_kind = find_vector_kind();
    /* Populated, so that no region takes a page fault for its stub. */
    uint8_t *stubs = map(return_stubs(), 2 * (size_t)RETURN_STUB_BYTES, MAP_FIXED | MAP_POPULATE);
    if (!stubs)
        return errno;
    for (uint8_t *stub = stubs; stub < stubs + RETURN_STUB_BYTES; stub += RETURN_STUB_SIZE)
        machine_write_return(stub, return_stub_target((uintptr_t)stub), trampoline_leave);
    return_stubs_set_skew(true);
    int error = stubs_seal(stubs, RETURN_STUB_BYTES);
    prepared = !error;
    return error;
}

/* The kernel takes the address as a hint, and otherwise gives the one that it would have chosen. */
static uint8_t *map_between(uintptr_t hint, size_t size, uintptr_t lowest, uintptr_t highest)
{
    uint8_t *memory = map(hint, size, 0);
    if (!memory || ((uintptr_t)memory >= lowest && (uintptr_t)memory <= highest))
        return memory;
    memory_unmap(memory, size);
    return NULL;
}

uint8_t *stubs_map_near(uintptr_t low, uintptr_t high, size_t size)
{
    if (high - low + size >= MACHINE_REACH)
        return NULL;
    uintptr_t lowest = MAX(high, MACHINE_REACH + LOWEST_ADDRESS) - MACHINE_REACH;
    uintptr_t highest = low + MACHINE_REACH - size;
    uint8_t *memory = NULL;
    /* Below first, and then from the far end down: above a program is where its heap grows. */
    const uintptr_t starts[] = {low - MIN(low, size), highest};
    for (size_t side = 0; side < COUNT_OF(starts); side++) {
        uintptr_t hint = starts[side] & -SEARCH_STEP;
        for (size_t try = 0; !memory && try < MOST_TRIES && hint >= lowest && hint <= highest;
             try++) {
            memory = map_between(hint, size, lowest, highest);
            hint -= SEARCH_STEP * (1 + try / 8);
        }
    }
    return memory;
}

any_function *stub_for_site(const struct site *site)
{
    uint8_t *stub = stubs_prepare() == 0 ? map(0, MACHINE_MOST_EXTRA, 0) : NULL;
    if (!stub)
        return NULL;
    machine_write_entry(stub, site, trampoline_enter);
    return stubs_seal(stub, MACHINE_MOST_EXTRA) == 0 ? (any_function *)stub : NULL;
}
