/*
 * The markers' work for a patched function, in a thread that is held. Only for calls.c: the vector
 * registers are still the program's here, so whatever may use them goes through KEEPING_VECTORS().
 */
#pragma once

#include "counters/user_read.h"
#include "functions/trampoline.h"
#include "runtime/marker.h"

#define KEEPING_VECTORS(function, first, second) \
    call_keeping_vectors((any_function *)(function), (uintptr_t)(first), (uintptr_t)(second))

static void read_clock(int64_t *now)
{
    *now = clock_ticks();
}

static void charge_the_rest(struct thread *thread, uint64_t row[])
{
    hardware_charge_the_rest(&thread->counters.hardware, counters_into(&thread->counters, row));
}

static void begin_slowly(struct thread *thread, const struct site *site)
{
    marker_begin_slowly(thread, site->name);
    struct name *name = thread->tree.current->name;
    if (name && name->link.hash == site->hash)
        STORE(name->is_function, true);
}

ALWAYS_INLINE void charge_hardware(struct thread *thread, uint64_t row[], int64_t now)
{
    struct counters *counters = &thread->counters;
    if (unlikely(
            !hardware_charge_registers(&counters->hardware, counters_into(counters, row), now)))
        KEEPING_VECTORS(charge_the_rest, thread, row);
}

static NOINLINE void charge_hardware_now(struct thread *thread, uint64_t row[])
{
    if (!hardware_has_groups(&thread->counters.hardware))
        return;
    int64_t now = clock_cpu_ticks();
    if (thread->open_gate == GATE_SLOW)
        KEEPING_VECTORS(read_clock, &now, 0);
    charge_hardware(thread, row, now);
}

ALWAYS_INLINE void begin_row(struct thread *thread, const struct site *site, struct region *region)
{
    uintptr_t gate = thread->open_gate;
    if (gate == GATE_HARDWARE)
        clock_await_earlier_work();
    int64_t now = clock_cpu_ticks();
    if (likely(region && gate != GATE_SLOW && marker_is_routine(thread, now))) {
        tree_enter(&thread->tree, region, now - thread->paused_ticks);
        if (gate == GATE_HARDWARE)
            charge_hardware(thread, region->parent->slots, now);
    } else {
        KEEPING_VECTORS(begin_slowly, thread, site);
        charge_hardware_now(thread, thread->counters.discarded);
    }
}

ALWAYS_INLINE bool is_row_of(const struct region *region, const struct site *site)
{
    return region->name && region->name->link.hash == site->hash;
}

ALWAYS_INLINE void end_row(struct thread *thread, const struct site *site)
{
    uintptr_t gate = thread->open_gate;
    struct region *region = thread->tree.current;
    clock_await_earlier_work();
    int64_t now = clock_cpu_ticks();
    if (gate == GATE_HARDWARE)
        charge_hardware(thread, region->slots, now);
    if (likely(gate != GATE_SLOW && marker_is_routine(thread, now) && is_row_of(region, site) &&
               !region->shadowed)) {
        tree_leave(&thread->tree, now - thread->paused_ticks);
        return;
    }
    if (gate == GATE_SLOW)
        charge_hardware_now(thread, region->slots);
    KEEPING_VECTORS(marker_end_slowly, thread, site->name);
    charge_hardware_now(thread, thread->counters.discarded);
}
