/* What the trampolines call. It uses general registers only: see open_calls.h. */
#include "functions/calls.h"

#include "functions/coroutines.h"
#include "functions/doubts.h"
#include "functions/stubs.h"
#include "runtime/process.h"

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

ALWAYS_INLINE bool is_in_shim(uintptr_t address)
{
    return address - (uintptr_t)shim_start < (uintptr_t)(return_stub_space - (uint8_t *)shim_start);
}

/* This runs with the vector registers saved. */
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

static struct frame *frame_returning_to(uintptr_t stack)
{
    /* Frames on other stacks may lie between. */
    struct frame *frame = calls.top;
    while (frame != &no_frames && frame->stack != stack && frame->stack != UINTPTR_MAX)
        frame--;
    return frame->stack == stack ? frame : NULL;
}

/* Ends the call that returns to `stack`, if it is open, and those that it never saw return. */
static NOINLINE void end_call(struct thread *thread, uintptr_t stack)
{
    struct frame *frame = frame_returning_to(stack);
    if (!frame && coroutines_resume(thread, stack))
        frame = frame_returning_to(stack);
    if (!frame)
        return;
    open_calls_end(thread, frame, true);
    while (frame->stack == stack)
        frame--;
    open_calls_end(thread, frame, false);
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

static struct thread *attending_thread(uintptr_t frame)
{
    return is_attending(thread_self) ? thread_self : admit(frame, false, false);
}

/* The frames up to `floor`, unless that is NULL, are on another stack. */
static void end_all_below(struct thread *thread, uintptr_t stack, const struct frame *floor,
                          bool late)
{
    const struct frame *kept = frame_at_or_above(stack + 1);
    open_calls_end(thread, floor && floor > kept && floor->stack != stack ? floor : kept, late);
}

/* The program is about to go on at `stack`, or does so already. */
static void leave_all_below(uintptr_t stack, const struct frame *floor, bool late)
{
    struct thread *thread = attending_thread(stack);
    if (!thread)
        return;
    thread_enter_marker(thread);
    end_all_below(thread, stack, floor, late);
    thread_leave_marker(thread, thread->ready_state);
}

ALWAYS_INLINE void divert(const struct site *site, struct saved_registers *saved)
{
    calls.diverted = site;
    if (site->replacement)
        saved->destination = site->replacement;
}

static NOINLINE void serve(const struct site *site, struct saved_registers *saved)
{
    uintptr_t stack = (uintptr_t)(saved + 1);
    switch (site->service) {
    case SERVICE_DIVERT:
        divert(site, saved);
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
            leave_all_below(stack, coroutines_home(), true);
        }
        break;
    case SERVICE_THROW:
    case SERVICE_THROW_UNSKEWED:
        return_stubs_set_skew(site->service == SERVICE_THROW);
        calls.unwinding = true;
        break;
    case SERVICE_CATCH:
        calls.unwinding = false;
        leave_all_below(stack, coroutines_home(), false);
        break;
    default:
        break;
    }
}

/* Returns whether it has replaced the return address. */
static bool before_switch(struct saved_registers *saved)
{
    uintptr_t stack = (uintptr_t)(saved + 1);
    struct thread *thread = attending_thread(stack);
    if (!thread)
        return false;
    thread_enter_marker(thread);
    uintptr_t caller = saved->return_address;
    uintptr_t stub = is_return_stub(caller) ? caller : return_stub_for(caller);
    if (stub && coroutines_switch(thread, stack))
        saved->return_address = stub;
    thread_leave_marker(thread, thread->ready_state);
    return saved->return_address != caller;
}

static void before_longjmp(const struct saved_registers *saved)
{
    uintptr_t target = calls_jump_target((const void *)saved->arguments[0]);
    if (target < (uintptr_t)saved)
        KEEPING_VECTORS(doubts_jump_down, 0, 0);
    leave_all_below(target, NULL, false);
}

/* What has to come after the call's own region has begun. Returns as before_switch() does. */
static NOINLINE bool serve_last(const struct site *site, struct saved_registers *saved)
{
    if (site->service == SERVICE_LONGJMP && calls_pointer_guard)
        before_longjmp(saved);
    else if (site->service == SERVICE_VFORK && calls.attention == ATTENDING)
        calls.attention = MAYBE_IN_VFORK_CHILD;
    return site->service == SERVICE_SWITCH && before_switch(saved);
}

enum arrival { NEW_CALL, CALL_OF_OPEN_FRAME, NO_CALL };

/* A function that is open has been reached again, with nothing more on the stack. */
static enum arrival come_round(struct thread *thread, const struct frame *frame)
{
    const struct site *site = frame->site;
    bool may_be_loop = frame == calls.top && site->traits & TRAIT_LOOPS;
    if (may_be_loop && site->traits & TRAIT_JUMPS_AWAY && !LOAD(site->is_doubted))
        KEEPING_VECTORS(doubts_loop_or_call, site, 0);
    open_calls_end(thread, frame, false);
    return may_be_loop ? NO_CALL : CALL_OF_OPEN_FRAME;
}

/* For a call that is no deeper than the last, or for which there is no room. */
static NOINLINE enum arrival settle_frames(struct thread *thread, const struct site *site,
                                           uintptr_t stack, bool is_tail_call)
{
    const struct frame *frame = frame_at_or_above(stack);
    if (frame->stack == stack && is_tail_call) {
        open_calls_end(thread, frame, !calls.unwinding);
        /* Functions that jump to one another in a ring must not pile up. */
        for (; frame->stack == stack; frame--) {
            if (frame->site == site)
                return come_round(thread, frame);
        }
    } else if (calls.unwinding && !is_tail_call) {
        end_all_below(thread, stack, coroutines_home(), false);
    } else if (frame->stack == stack) {
        end_all_below(thread, stack, NULL, true);
    }
    return open_calls_make_room(thread) ? NEW_CALL : NO_CALL;
}

/* `resumes`: it goes on with a coroutine's call, and is none itself. */
ALWAYS_INLINE bool enter(const struct site *site, struct saved_registers *saved, bool resumes)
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
    const struct site *calling = resumes ? NULL : calls.top->site;
    bool is_tail_call = is_return_stub(caller);
    uintptr_t stub = is_tail_call ? caller : return_stub_for(caller);
    enum arrival arrival = stub ? NEW_CALL : NO_CALL;
    if (unlikely(!stub))
        region_note(thread->tree.current, NOTE_LIMIT);
    else if (unlikely(calls.top->stack <= stack || calls.top == calls.last))
        arrival = settle_frames(thread, site, stack, is_tail_call);
    struct frame *frame = NULL;
    if (likely(arrival == NEW_CALL)) {
        frame = push_frame(stack, site);
        saved->return_address = stub;
    }
    if (likely(arrival != NO_CALL))
        begin_call(thread, site, frame, calling);
    if (resumes && arrival != NO_CALL)
        open_calls_note_resumed(thread, site->hash);
    thread_leave_marker(thread, thread->ready_state);
    return arrival == NEW_CALL && !is_tail_call;
}

static NOINLINE bool enter_with_service(const struct site *site, struct saved_registers *saved)
{
    serve(site, saved);
    bool wraps = site->name && enter(site, saved, site->service == SERVICE_RESUME);
    return serve_last(site, saved) || wraps;
}

static NOINLINE bool enter_anyhow(const struct site *site, struct saved_registers *saved)
{
    return enter(site, saved, false);
}

static NOINLINE void leave_anyhow(uintptr_t stack)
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
        end_call(thread, stack);
    }
    thread_leave_marker(thread, thread->ready_state);
}

/*
 * The rest tries the usual case first: software events, a call from a known place, and the region
 * that came next last time. That calls nothing, and so has few registers to save.
 */
ALWAYS_INLINE bool is_usual(const struct thread *thread)
{
    return likely(thread->marker_state == MARKER_FAST && calls.attention == ATTENDING);
}

ALWAYS_INLINE bool try_enter(struct thread *thread, const struct site *site, uintptr_t stack)
{
    struct region *region = *thread->tree.guess;
    if (unlikely(calls.top->stack <= stack || calls.top == calls.last || !region ||
                 region->name->link.hash != site->hash))
        return false;
    push_frame(stack, site)->has_row = true;
    SIGNAL_FENCE();
    if (likely(transition_try_enter(thread, MARKER_FAST, region)))
        return true;
    calls.top--;
    return false;
}

ALWAYS_INLINE bool enter_as_usual(const struct site *site, struct saved_registers *saved)
{
    struct thread *thread = thread_self;
    /* The shim's own calls of libc have never been given a stub. */
    uintptr_t stub = is_usual(thread) ? return_stub_if_known(saved->return_address) : 0;
    if (unlikely(!stub))
        return false;
    thread_enter_marker(thread);
    bool has_entered = try_enter(thread, site, (uintptr_t)(saved + 1));
    thread_leave_marker(thread, MARKER_FAST);
    if (likely(has_entered))
        saved->return_address = stub;
    return has_entered;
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

/* MPI's own calls are part of the program's. The one that a binding is for has its bytes. */
static NOINLINE bool enter_mpi(const struct site *site, struct saved_registers *saved)
{
    const struct site *outer = open_mpi_call(saved);
    if (!outer || (outer->traits & TRAIT_BINDING && outer->hash == site->hash))
        divert(site, saved);
    return !outer && site->name && (enter_as_usual(site, saved) || enter_anyhow(site, saved));
}

bool call_enter(struct saved_registers *saved)
{
    const struct site *site = saved->site;
    saved->destination = site->original;
    if (unlikely(site->service))
        return site->service == SERVICE_MPI ? enter_mpi(site, saved)
                                            : enter_with_service(site, saved);
    return likely(enter_as_usual(site, saved)) || enter_anyhow(site, saved);
}

void call_leave(uintptr_t stack)
{
    struct thread *thread = thread_self;
    bool has_left = false;
    if (is_usual(thread)) {
        thread_enter_marker(thread);
        struct frame *frame = calls.top;
        has_left = frame->stack == stack && frame[-1].stack != stack && frame->has_row &&
                   transition_try_leave(thread, MARKER_FAST, is_innermost, frame->site);
        SIGNAL_FENCE();
        calls.top = frame - has_left;
        thread_leave_marker(thread, MARKER_FAST);
    }
    if (unlikely(!has_left))
        leave_anyhow(stack);
}
