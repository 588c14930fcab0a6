#include "runtime/marker.h"

#include "runtime/transitions.h"

static NOINLINE void begin_slowly(const char *name, struct thread *thread)
{
    transition_enter(thread, name);
    thread_leave_marker(thread, thread->ready_state);
}

static NOINLINE void end_slowly(const char *name, struct thread *thread)
{
    transition_leave(thread, name);
    thread_leave_marker(thread, thread->ready_state);
}

static inline bool is_innermost(const struct tree *tree, const void *name)
{
    return tree_guess_end(tree, name);
}

/* With software events alone, these two call nothing: about 45 instructions, and one clock read. */
ALWAYS_INLINE void begin(const char *name, struct thread *thread, uintptr_t state)
{
    thread_enter_marker(thread);
    if (likely(transition_try_enter(thread, state, tree_guess_begin(&thread->tree, name))))
        thread_leave_marker(thread, state);
    else
        begin_slowly(name, thread);
}

ALWAYS_INLINE void end(const char *name, struct thread *thread, uintptr_t state)
{
    thread_enter_marker(thread);
    /* A recursive call's end would wait and read the clock, only to decline. */
    bool is_hopeless = state == MARKER_FAST && thread->tree.current->shadowed;
    if (likely(!is_hopeless && transition_try_leave(thread, state, is_innermost, name)))
        thread_leave_marker(thread, state);
    else
        end_slowly(name, thread);
}

/* Apart, so that none has to save the registers that another needs. */
#define MARKERS_IN_STATE(suffix, state)                                          \
    static NOINLINE void begin_##suffix(const char *name, struct thread *thread) \
    {                                                                            \
        begin(name, thread, state);                                              \
    }                                                                            \
    static NOINLINE void end_##suffix(const char *name, struct thread *thread)   \
    {                                                                            \
        end(name, thread, state);                                                \
    }
MARKERS_IN_STATE(with_two_registers, MARKER_TWO_REGISTERS)
MARKERS_IN_STATE(with_registers, MARKER_REGISTERS)
MARKERS_IN_STATE(with_hardware, MARKER_HARDWARE)

static NOINLINE void begin_if_admitted(const char *name)
{
    struct thread *thread = thread_admit((uintptr_t)__builtin_dwarf_cfa());
    if (thread)
        begin(name, thread, thread->ready_state);
}

static NOINLINE void end_if_admitted(const char *name)
{
    struct thread *thread = thread_admit((uintptr_t)__builtin_dwarf_cfa());
    if (thread)
        end(name, thread, thread->ready_state);
}

void region_begin(const char *name)
{
    struct thread *thread = thread_self;
    if (likely(thread->marker_state == MARKER_FAST))
        begin(name, thread, MARKER_FAST);
    else if (thread->marker_state == MARKER_TWO_REGISTERS)
        begin_with_two_registers(name, thread);
    else if (thread->marker_state == MARKER_REGISTERS)
        begin_with_registers(name, thread);
    else if (thread->marker_state == MARKER_HARDWARE)
        begin_with_hardware(name, thread);
    else
        begin_if_admitted(name);
}

void region_end(const char *name)
{
    struct thread *thread = thread_self;
    if (likely(thread->marker_state == MARKER_FAST))
        end(name, thread, MARKER_FAST);
    else if (thread->marker_state == MARKER_TWO_REGISTERS)
        end_with_two_registers(name, thread);
    else if (thread->marker_state == MARKER_REGISTERS)
        end_with_registers(name, thread);
    else if (thread->marker_state == MARKER_HARDWARE)
        end_with_hardware(name, thread);
    else
        end_if_admitted(name);
}

void marker_begin(const char *name) __attribute__((alias("region_begin")));
void marker_end(const char *name) __attribute__((alias("region_end")));
