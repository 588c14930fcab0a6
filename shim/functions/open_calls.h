/*
 * One thread's open calls and their rows, for calls.c and coroutines.c. Those are built to use
 * general registers only, as the trampolines save no others and align no stack: anything outside
 * them is reached through KEEPING_VECTORS(). Throughout, the thread is in a marker.
 */
#pragma once

#include "functions/trampoline.h"

#define KEEPING_VECTORS(function, first, second) \
    call_keeping_vectors((any_function *)(function), (uintptr_t)(first), (uintptr_t)(second))
#define SLOW_CALL KEEPING_VECTORS
#include "runtime/transitions.h"

/* An open call. A tail call's has the same `stack` as its caller's. */
struct frame {
    uintptr_t stack; /* the stack pointer before the call, and after the return */
    const struct site *site;
    bool has_row; /* false for recursion */
};

struct frame_block {
    size_t capacity;
    struct frame frames[]; /* the first stands above every stack */
};

enum attention { ATTENDING, IGNORING, MAYBE_IN_VFORK_CHILD };

struct open_calls {
    struct frame *top;
    struct frame *last;
    struct frame_block *block;
    const struct site *diverted;
    enum attention attention;
    bool unwinding;
    uint32_t home; /* the index of the frame in which the thread last left its own stack */
};

#pragma GCC visibility push(hidden)

/* Not in the thread's state, which a forked child does not inherit. */
extern THREAD_LOCAL struct open_calls calls;
/* `top` and `last` until the thread's first call. */
extern const struct frame no_frames;

/* Whether there is room for one more frame. If not, the innermost row is noted. */
bool open_calls_make_room(struct thread *thread);
/* Ends the calls above `kept`. They are `late` if they may have been left some time ago. */
void open_calls_end(struct thread *thread, const struct frame *kept, bool late);
/* The region of that name has been entered again, in a call that was counted before. */
void open_calls_note_resumed(struct thread *thread, uint64_t name_hash);

#pragma GCC visibility pop

ALWAYS_INLINE bool is_row_of(const struct region *region, const struct site *site)
{
    return region->name && region->name->link.hash == site->hash;
}

static inline bool is_innermost(const struct tree *tree, const void *site)
{
    return is_row_of(tree->current, site) && !tree->current->shadowed;
}

ALWAYS_INLINE void begin_row(struct thread *thread, const struct site *site, struct region *region)
{
    if (likely(transition_try_enter(thread, thread->ready_state, region)))
        return;
    transition_enter(thread, site->name);
    if (is_row_of(thread->tree.current, site))
        STORE(thread->tree.current->name->is_function, true);
}

ALWAYS_INLINE void end_row(struct thread *thread, const struct site *site)
{
    if (unlikely(!transition_try_leave(thread, thread->ready_state, is_innermost, site)))
        transition_leave(thread, site->name);
}

ALWAYS_INLINE struct frame *push_frame(uintptr_t stack, const struct site *site)
{
    struct frame *frame = calls.top + 1;
    *frame = (struct frame){stack, site, false};
    SIGNAL_FENCE();
    calls.top = frame;
    return frame;
}

/* The innermost frame that is not deeper than `stack`. */
static inline struct frame *frame_at_or_above(uintptr_t stack)
{
    struct frame *frame = calls.top;
    while (frame != &no_frames && frame->stack < stack)
        frame--;
    return frame;
}

/* A function's head goes on in its part, and others in their namesakes: that is no second call. */
ALWAYS_INLINE bool is_continuation(const struct site *site, const struct site *caller)
{
    return caller && caller != site && caller->hash == site->hash &&
           (caller->traits & TRAITS_FORWARDING || site->traits & ~caller->traits & TRAIT_PART);
}

/* Counts a call from within `caller`, or NULL. Without a `frame`, it gets no row of its own. */
ALWAYS_INLINE void begin_call(struct thread *thread, const struct site *site, struct frame *frame,
                              const struct site *caller)
{
    struct tree *tree = &thread->tree;
    struct region *region = *tree->guess;
    if (unlikely(!region || region->name->link.hash != site->hash)) {
        const struct name *name = name_find_by_hash(&tree->names, site->hash);
        if (name_is_open(name)) {
            if (!is_continuation(site, caller))
                STORE(name->region->reentries, name->region->reentries + 1);
            STORE(tree->current->rowless_calls, tree->current->rowless_calls + 1);
            return;
        }
        region = name ? tree_find_child(tree, name) : NULL;
        if (region)
            *tree->guess = region;
    }
    if (!frame)
        return;
    frame->has_row = true;
    SIGNAL_FENCE();
    begin_row(thread, site, region);
}
