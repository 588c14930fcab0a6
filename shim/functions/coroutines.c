/*
 * A switch returns through a return stub like any call, so a context may be resumed twice, in
 * another thread, or from a copy of its stack. What it had open is found by its stack pointer.
 */
#include "functions/coroutines.h"

#include <errno.h>

#include "runtime/pause.h"

enum { BUCKETS = 1 << 14 };

/* A suspended call, or a marker's region inside one. */
struct step {
    uintptr_t stack;
    const struct site *site; /* NULL for a marker */
    const char *marker;
    uint64_t marker_hash;
};

/* One for each stack pointer that calls were ever suspended at. Only its coroutine uses it. */
struct suspension {
    struct suspension *next;
    uintptr_t stack;
    size_t waiting;     /* above 1 where coroutines take turns on one stack */
    struct step *steps; /* the innermost first; the markers' names follow them */
    size_t step_count;
    size_t capacity; /* in bytes */
};

static const struct site home_site;
static struct suspension **buckets;
static struct arena memory;

const struct frame *coroutines_home(void)
{
    if (calls.top == &no_frames)
        return NULL;
    const struct frame *home = &calls.block->frames[calls.home];
    return home <= calls.top && home->site == &home_site ? home : NULL;
}

static struct suspension **bucket_of(uintptr_t stack)
{
    return &LOAD_ACQUIRE(buckets)[hash_mix(0, stack) % BUCKETS];
}

static struct suspension *find(uintptr_t stack)
{
    struct suspension *suspension = LOAD(buckets) ? LOAD_ACQUIRE(*bucket_of(stack)) : NULL;
    while (suspension && suspension->stack != stack)
        suspension = suspension->next;
    return suspension;
}

static struct suspension *add(uintptr_t stack)
{
    if (!LOAD(buckets))
        __sync_bool_compare_and_swap(&buckets, NULL,
                                     arena_try_alloc_touched(&memory, BUCKETS * sizeof(void *)));
    struct suspension *added =
        LOAD(buckets) ? arena_try_alloc_touched(&memory, sizeof(*added)) : NULL;
    if (!added)
        return NULL;
    added->stack = stack;
    do
        added->next = LOAD_ACQUIRE(*bucket_of(stack));
    while (!__sync_bool_compare_and_swap(bucket_of(stack), added->next, added));
    return added;
}

/* This runs with the vector registers saved. */
static void make_room(uintptr_t stack, size_t size)
{
    int saved_errno = errno;
    pause_begin(thread_self);
    struct suspension *suspension = find(stack);
    if (!suspension)
        suspension = add(stack);
    struct step *steps = suspension ? arena_try_alloc_touched(&memory, 2 * size) : NULL;
    if (steps) {
        suspension->step_count = 0;
        suspension->steps = steps;
        suspension->capacity = 2 * size;
    }
    pause_end(thread_self);
    errno = saved_errno;
}

static size_t size_of_name(const struct name *name)
{
    return (name->last_word + 1U) * sizeof(uint64_t);
}

static size_t most_bytes(const struct tree *tree, const struct frame *home)
{
    size_t size = (size_t)(calls.top - home) * sizeof(struct step);
    for (const struct region *region = tree->current; region->name; region = region->parent) {
        if (!region->name->is_function)
            size += sizeof(struct step) + size_of_name(region->name);
    }
    return size;
}

/* A copy, as the thread's names end with the thread. It goes just below `end`. */
static uint64_t *copy_name(uint64_t *end, const struct name *name)
{
    for (size_t word = name->last_word + 1U; word-- > 0;)
        STORE(*--end, name->words[word]);
    return end;
}

static bool has_marker_inside(const struct tree *tree, const struct frame *frame)
{
    return frame->has_row && tree->current->name && !tree->current->name->is_function &&
           !tree->current->shadowed &&
           name_is_open(name_find_by_hash(&tree->names, frame->site->hash));
}

static void suspend(struct thread *thread, const struct frame *home, struct suspension *suspension)
{
    const struct tree *tree = &thread->tree;
    struct step *step = suspension->steps;
    uint64_t *names = (uint64_t *)((char *)step + suspension->capacity);
    while (calls.top != home) {
        const struct frame *frame = calls.top;
        if (frame->has_row)
            region_note(tree->current, NOTE_SUSPENDED);
        if (has_marker_inside(tree, frame)) {
            const struct name *name = tree->current->name;
            names = copy_name(names, name);
            *step++ = (struct step){.marker = (char *)names, .marker_hash = name->link.hash};
            if (!transition_try_leave(thread, thread->ready_state, is_innermost,
                                      &(struct site){.hash = name->link.hash}))
                transition_leave(thread, name_text(name));
        } else {
            *step++ = (struct step){.stack = frame->stack, .site = frame->site};
            open_calls_end(thread, frame - 1, false);
        }
    }
    suspension->step_count = (size_t)(step - suspension->steps);
    suspension->waiting++;
}

bool coroutines_switch(struct thread *thread, uintptr_t stack)
{
    const struct frame *home = coroutines_home();
    if (!home) {
        if (!open_calls_make_room(thread))
            return false;
        struct frame *frame = push_frame(stack, &home_site);
        calls.home = (uint32_t)(frame - calls.block->frames);
        return true;
    }
    if (home == calls.top)
        return false;
    size_t size = most_bytes(&thread->tree, home);
    struct suspension *suspension = find(stack);
    if (!suspension || suspension->capacity < size) {
        KEEPING_VECTORS(make_room, stack, size);
        suspension = find(stack);
    }
    if (!suspension || suspension->capacity < size)
        return false;
    suspend(thread, home, suspension);
    return true;
}

bool coroutines_resume(struct thread *thread, uintptr_t stack)
{
    struct suspension *suspension = find(stack);
    if (!suspension || suspension->waiting == 0)
        return false;
    suspension->waiting--;
    const struct frame *home = coroutines_home();
    if (home) /* the last coroutine may have gone by setcontext() */
        open_calls_end(thread, home, true);
    for (const struct step *step = suspension->steps + suspension->step_count;
         step-- > suspension->steps;) {
        if (!step->site) {
            transition_try_enter(thread, thread->ready_state, NULL);
            transition_enter(thread, step->marker);
        } else if (open_calls_make_room(thread)) {
            begin_call(thread, step->site, push_frame(step->stack, step->site), NULL);
        } else {
            break;
        }
        open_calls_note_resumed(thread, step->site ? step->site->hash : step->marker_hash);
    }
    return true;
}
