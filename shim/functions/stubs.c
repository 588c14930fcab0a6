#include "functions/stubs.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "functions/inspect/machine.h"
#include "functions/inspect/x86_64_features.h"
#include "runtime/own_store.h"
#include "runtime/pause.h"

enum { LOWEST_ADDRESS = 1 << 16, SEARCH_STEP = 1 << 16, MOST_TRIES = 4096 };

uint32_t vector_kind;
PLACED_LAST uintptr_t return_stub_targets[RETURN_STUB_COUNT];
uintptr_t return_stub_skew = RETURN_STUB_SKEW;
size_t return_stub_mask;

static uint32_t find_vector_kind(void)
{
#if defined(__x86_64__)
    struct x86_64_features features = x86_64_features();
    return !features.xsave ? 0 : features.xsavec ? 2 : 1;
#else
    return (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
#endif
}

int stubs_seal(uint8_t *code, size_t size)
{
    own_store_add_stubs(code, size);
    __builtin___clear_cache((char *)code, (char *)code + size);
    return system_call(SYS_mprotect, code, size, PROT_READ | PROT_EXEC) == 0 ? 0 : errno;
}

static uint8_t *map(uintptr_t address, size_t size)
{
    return memory_map_at(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static void touch_return_stubs(size_t count)
{
    const size_t size = count * RETURN_STUB_SIZE;
    for (size_t at = 0; at < size + SMALLEST_PAGE; at += SMALLEST_PAGE)
        (void)LOAD(return_stub_space[MIN(at, size - 1)]);
}

/* Another thread may be taking a stub, so targets are written without being changed. */
static void touch_return_stub_targets(size_t count)
{
    enum { IN_A_PAGE = SMALLEST_PAGE / sizeof(*return_stub_targets) };
    for (size_t index = 0; index < count + IN_A_PAGE; index += IN_A_PAGE)
        __sync_val_compare_and_swap(&return_stub_targets[MIN(index, count - 1)], 0, 0);
}

/* Takes their page faults now, and not later at a region's expense. */
static void use_return_stubs(size_t count)
{
    touch_return_stubs(count);
    touch_return_stub_targets(count);
    STORE_RELEASE(return_stub_mask, count - 1);
}

/* fork() does not copy the page tables of code. */
static void in_forked_child(void)
{
    touch_return_stubs(return_stub_mask + 1);
}

void return_stubs_use_all(void)
{
    int saved_errno = errno;
    pause_begin(thread_self);
    use_return_stubs(RETURN_STUB_COUNT);
    pause_end(thread_self);
    errno = saved_errno;
}

void stubs_prepare(void)
{
    vector_kind = find_vector_kind();
    use_return_stubs(FIRST_RETURN_STUBS);
    pthread_atfork(NULL, NULL, in_forked_child);
}

/* The kernel takes the address as a hint, and otherwise gives the one that it would have chosen. */
static uint8_t *map_between(uintptr_t hint, size_t size, uintptr_t lowest, uintptr_t highest)
{
    uint8_t *memory = map(hint, size);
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
    uint8_t *stub = map(0, MACHINE_MOST_EXTRA);
    if (!stub)
        return NULL;
    machine_write_entry(stub, site, trampoline_enter);
    return stubs_seal(stub, MACHINE_MOST_EXTRA) == 0 ? (any_function *)stub : NULL;
}
