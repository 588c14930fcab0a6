/*
 * What the trampolines call. This file is built to use general registers only, as they save no
 * others: anything outside it is reached through KEEPING_VECTORS().
 */
#include "functions/calls.h"

#include <errno.h>

#include "functions/stubs.h"
#include "functions/trampoline.h"
#include "runtime/pause.h"
#include "runtime/process.h"

#define KEEPING_VECTORS(function, first, second) \
    call_keeping_vectors((any_function *)(function), (uintptr_t)(first), (uintptr_t)(second))
#define SLOW_CALL KEEPING_VECTORS
#include "runtime/transitions.h"

enum { FIRST_CAPACITY = 64 };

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

static const struct frame no_frames;

/* Not in the thread's state, which a forked child does not inherit. */
static THREAD_LOCAL struct {
    struct frame *top;
    struct frame *last;
    struct frame_block *block;
    const struct site *diverted;
    enum attention attention;
    bool unwinding;
} calls = {.top = (struct frame *)&no_frames, .last = (struct frame *)&no_frames};

static struct arena memory;

struct address_range calls_libc;
uintptr_t calls_pointer_guard;

/* The linker's. */
extern const char shim_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

bool calls_ignore(bool ignore)
{
    bool was = calls.attention == IGNORING;
    calls.attention = ignore ? IGNORING : ATTENDING;
    SIGNAL_FENCE();
    return was;
}

const struct site *calls_diverted(void)
{
    return calls.diverted;
}

uintptr_t calls_jump_target(const void *jump_buffer)
{
    const uintptr_t *words = jump_buffer;
#if defined(__x86_64__)
    return (words[6] >> 17 | words[6] << 47) ^ calls_pointer_guard;
#else
    return words[13] ^ calls_pointer_guard;
#endif
}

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

ALWAYS_INLINE bool is_in_shim(uintptr_t address)
{
    return address - (uintptr_t)shim_start < (uintptr_t)(return_stub_space - (uint8_t *)shim_start);
}

/* This and the next run with the vector registers saved. */
static void admit_slowly(uintptr_t frame, struct thread **admitted)
{
    enum attention attention = calls.attention;
    calls_ignore(true);
    bool in_child = attention == MAYBE_IN_VFORK_CHILD && !process_has_result();
    if (thread_self->marker_state == MARKER_ENDED) /* its frames may be another thread's by now */
        calls.top = calls.last = (struct frame *)&no_frames;
    bool was_held = thread_self->marker_state > MARKER_ENDED;
    if (!in_child)
        *admitted = marker_is_ready(thread_self->marker_state) ? thread_self : thread_admit(frame);
    /* A signal handler jumped out between the last frame's change and its row's. */
    if (*admitted && was_held && calls.top->has_row)
        calls.top->has_row =
            name_is_open(name_find_by_hash(&(*admitted)->tree.names, calls.top->site->hash));
    SIGNAL_FENCE();
    calls.attention = in_child ? MAYBE_IN_VFORK_CHILD : ATTENDING;
}

static void grow_frames(struct thread *thread)
{
    int saved_errno = errno;
    size_t used = calls.top == &no_frames ? 0 : calls.block->capacity;
    struct frame_block *block = used ? NULL : thread->call_frames;
    if (!block) {
        pause_begin(thread);
        size_t capacity = used ? 2 * used : FIRST_CAPACITY;
        block = arena_try_alloc(&memory, sizeof(*block) + capacity * sizeof(struct frame));
        if (block) {
            /* Every page of it is touched now, and not later at a region's expense. */
            explicit_bzero(block->frames, capacity * sizeof(struct frame));
            block->capacity = capacity;
            block->frames[0].stack = UINTPTR_MAX;
            if (used)
                memcpy(block->frames, calls.block->frames, used * sizeof(struct frame));
        }
        pause_end(thread);
    }
    if (block) {
        thread->call_frames = calls.block = block;
        calls.top = &block->frames[used ? used - 1 : 0];
        calls.last = &block->frames[block->capacity - 1];
    }
    errno = saved_errno;
}

/* Ends the calls above `kept`. They are `late` if they may have been left some time ago. */
static NOINLINE void end_frames(struct thread *thread, const struct frame *kept, bool late)
{
    for (; calls.top != kept; calls.top--) {
        const struct frame *frame = calls.top;
        if (frame->has_row && late && is_row_of(thread->tree.current, frame->site))
            region_note(thread->tree.current, NOTE_UNCLOSED);
        if (frame->has_row)
            end_row(thread, frame->site);
    }
}

/* The innermost frame that is not deeper than `stack`. */
static struct frame *frame_at_or_above(uintptr_t stack)
{
    struct frame *frame = calls.top;
    while (frame != &no_frames && frame->stack < stack)
        frame--;
    return frame;
}

/* Ends the call that returns to `stack`, if it is open, and those that it never saw return. */
static NOINLINE void end_call(struct thread *thread, uintptr_t stack, bool late)
{
    /* Frames on other stacks may lie between. */
    struct frame *frame = calls.top;
    if (frame == &no_frames)
        return;
    while (frame->stack != stack && frame->stack != UINTPTR_MAX)
        frame--;
    if (frame->stack != stack)
        return;
    end_frames(thread, frame, true);
    while (frame->stack == stack)
        frame--;
    end_frames(thread, frame, late);
}

ALWAYS_INLINE bool is_attending(const struct thread *thread)
{
    return likely(marker_is_ready(thread->marker_state) && calls.attention == ATTENDING);
}

/* libc runs on threads that are half started or ended, so none of its functions starts one. */
static NOINLINE struct thread *admit(uintptr_t frame, bool may_start, bool may_be_handler)
{
    struct thread *thread = thread_self;
    uintptr_t state = thread->marker_state;
    if (calls.attention == IGNORING || state == MARKER_OFF ||
        (!may_start && (state == MARKER_UNSTARTED || state == MARKER_ENDED)))
        return NULL;
    if (state > MARKER_ENDED && frame < state) {
        if (may_be_handler && state != UINTPTR_MAX)
            region_note(thread->tree.current, NOTE_DROPPED);
        return NULL;
    }
    thread = NULL;
    KEEPING_VECTORS(admit_slowly, frame, &thread);
    return thread;
}

/* The program is about to go on at `stack`, or does so already. */
static void leave_all_below(uintptr_t stack, bool late)
{
    struct thread *thread = is_attending(thread_self) ? thread_self : admit(stack, false, false);
    if (!thread)
        return;
    thread_enter_marker(thread);
    end_frames(thread, frame_at_or_above(stack + 1), late);
    thread_leave_marker(thread, thread->ready_state);
}

static NOINLINE void serve(const struct site *site, struct saved_registers *saved)
{
    uintptr_t stack = (uintptr_t)(saved + 1);
    switch (site->service) {
    case SERVICE_DIVERT:
    case SERVICE_MPI:
        calls.diverted = site;
        if (site->replacement)
            saved->destination = site->replacement;
        break;
    case SERVICE_DIVERT_WITH_SITE:
        saved->arguments[2] = (uintptr_t)site;
        saved->destination = site->replacement;
        break;
    case SERVICE_NOTIFY:
        KEEPING_VECTORS(site->replacement, 0, 0);
        break;
    case SERVICE_UNWRAP:
        if (is_return_stub(saved->return_address)) {
            saved->return_address = *return_stub_target(saved->return_address);
            leave_all_below(stack, true);
        }
        break;
    case SERVICE_THROW:
    case SERVICE_THROW_UNSKEWED:
        return_stubs_set_skew(site->service == SERVICE_THROW);
        calls.unwinding = true;
        break;
    case SERVICE_CATCH:
        calls.unwinding = false;
        leave_all_below(stack, false);
        break;
    default:
        break;
    }
}

/* What has to come after the call's own region has begun. */
static NOINLINE void serve_last(const struct site *site, const struct saved_registers *saved)
{
    if (site->service == SERVICE_LONGJMP && calls_pointer_guard)
        leave_all_below(calls_jump_target((const void *)saved->arguments[0]), false);
    else if (site->service == SERVICE_VFORK && calls.attention == ATTENDING)
        calls.attention = MAYBE_IN_VFORK_CHILD;
}

enum arrival { NEW_CALL, CALL_OF_OPEN_FRAME, NO_CALL };

/* For a call that is no deeper than the last, or for which there is no room. */
static NOINLINE enum arrival settle_frames(struct thread *thread, const struct site *site,
                                           uintptr_t stack, bool is_tail_call)
{
    struct frame *frame = frame_at_or_above(stack);
    if (frame->stack == stack && is_tail_call) {
        end_frames(thread, frame, !calls.unwinding);
        /* Functions that jump to one another in a ring must not pile up. */
        for (; frame->stack == stack; frame--) {
            if (frame->site != site)
                continue;
            bool is_loop = frame == calls.top;
            end_frames(thread, frame, false);
            return is_loop ? NO_CALL : CALL_OF_OPEN_FRAME;
        }
    } else if (frame->stack == stack || (calls.unwinding && !is_tail_call)) {
        end_frames(thread, frame_at_or_above(stack + 1), !calls.unwinding);
    }
    if (calls.top == calls.last)
        KEEPING_VECTORS(grow_frames, thread, 0);
    if (calls.top != calls.last)
        return NEW_CALL;
    region_note(thread->tree.current, NOTE_LIMIT);
    return NO_CALL;
}

/*
 * A function's head goes on in its part, an old version in the new, and a Fortran binding in C:
 * that is no second call.
 */
ALWAYS_INLINE bool is_continuation(const struct site *site, const struct frame *frame)
{
    const struct site *caller = frame ? frame[-1].site : NULL;
    return site->is_part ||
           (caller && caller != site && (caller->is_old_version || caller->is_binding) &&
            caller->hash == site->hash);
}

ALWAYS_INLINE void begin_call(struct thread *thread, const struct site *site, struct frame *frame)
{
    struct tree *tree = &thread->tree;
    struct region *region = *tree->guess;
    if (unlikely(!region || region->name->link.hash != site->hash)) {
        const struct name *name = name_find_by_hash(&tree->names, site->hash);
        if (name_is_open(name)) {
            if (tree->current != name->region || !is_continuation(site, frame))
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

ALWAYS_INLINE bool enter(const struct site *site, struct saved_registers *saved)
{
    uintptr_t caller = saved->return_address;
    if (site->in_libc && is_in_shim(caller) && !site->called_for_program)
        return false;
    struct thread *thread = thread_self;
    if (unlikely(!is_attending(thread)) &&
        !(thread = admit((uintptr_t)__builtin_dwarf_cfa(), !site->in_libc,
                         !is_in_shim(caller) && caller - calls_libc.start >= calls_libc.size)))
        return false;

    thread_enter_marker(thread);
    uintptr_t stack = (uintptr_t)(saved + 1);
    bool is_tail_call = is_return_stub(caller);
    uintptr_t stub = is_tail_call ? caller : return_stub_for(caller);
    enum arrival arrival = stub ? NEW_CALL : NO_CALL;
    if (unlikely(!stub))
        region_note(thread->tree.current, NOTE_LIMIT);
    else if (unlikely(calls.top->stack <= stack || calls.top == calls.last))
        arrival = settle_frames(thread, site, stack, is_tail_call);
    struct frame *frame = NULL;
    if (likely(arrival == NEW_CALL)) {
        frame = calls.top + 1;
        *frame = (struct frame){stack, site, false};
        SIGNAL_FENCE();
        calls.top = frame;
        saved->return_address = stub;
    }
    if (likely(arrival != NO_CALL))
        begin_call(thread, site, frame);
    thread_leave_marker(thread, thread->ready_state);
    return arrival == NEW_CALL && !is_tail_call;
}

/* The MPI function that is open, or NULL. */
static const struct site *open_mpi_call(const struct saved_registers *saved)
{
    bool is_tail_call = is_return_stub(saved->return_address);
    const struct frame *frame = frame_at_or_above((uintptr_t)(saved + 1) + !is_tail_call);
    while (frame->site && frame->site->service != SERVICE_MPI)
        frame--;
    return frame->site;
}

static NOINLINE bool enter_with_service(const struct site *site, struct saved_registers *saved)
{
    /* MPI's own calls are part of the program's. The one that a binding is for has its bytes. */
    const struct site *outer = site->service == SERVICE_MPI ? open_mpi_call(saved) : NULL;
    if (!outer || (outer->is_binding && outer->hash == site->hash))
        serve(site, saved);
    if (outer)
        return false;
    bool wraps = site->name && enter(site, saved);
    serve_last(site, saved);
    return wraps;
}

bool call_enter(struct saved_registers *saved)
{
    const struct site *site = saved->site;
    saved->destination = site->original;
    return unlikely(site->service) ? enter_with_service(site, saved) : enter(site, saved);
}

void call_leave(uintptr_t stack)
{
    struct thread *thread = thread_self;
    if (unlikely(!is_attending(thread)) &&
        !(thread = admit((uintptr_t)__builtin_dwarf_cfa(), false, false))) {
        /* In a forked child, before its result has begun. */
        while (thread_self->marker_state == MARKER_UNSTARTED && calls.top->stack == stack)
            calls.top--;
        return;
    }
    thread_enter_marker(thread);
    const struct frame *frame = calls.top;
    if (likely(frame->stack == stack && frame[-1].stack != stack)) {
        if (frame->has_row)
            end_row(thread, frame->site);
        SIGNAL_FENCE();
        calls.top--;
    } else {
        end_call(thread, stack, false);
    }
    thread_leave_marker(thread, thread->ready_state);
}
