#include "functions/annotations/pushed_names.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "regions/mistake.h"
#include "runtime/marker.h"
#include "runtime/pause.h"

enum { FIRST_CAPACITY = 1024, LARGEST_CAPACITY = 16 << 20 };

/* Unless its name lasts, it follows a copy, which is padded with NULs to whole words. */
struct entry {
    uintptr_t owner;
    const char *lasting_name;
    size_t length; /* of the copy */
};

struct pushed_names {
    size_t capacity;
    uint64_t words[];
};

/* Not in the thread's state, which a forked child does not inherit. */
static THREAD_LOCAL struct {
    const struct thread *holder; /* of the block, which it hands on to a later thread */
    char *bytes;
    size_t used;
    size_t capacity;
    uint64_t refused; /* pushes that found no room, and are yet to be popped */
} stack;

static struct arena memory;

ALWAYS_INLINE size_t padded(size_t length)
{
    return (length + sizeof(uint64_t)) & -sizeof(uint64_t);
}

ALWAYS_INLINE char *start_of(const struct entry *entry)
{
    return (char *)entry - (entry->lasting_name ? 0 : padded(entry->length));
}

/* The entry that ends at `end`, or NULL. */
ALWAYS_INLINE struct entry *entry_under(char *end)
{
    return end == stack.bytes ? NULL : (struct entry *)end - 1;
}

static struct pushed_names *allocate(size_t needed)
{
    size_t capacity = FIRST_CAPACITY;
    while (capacity < needed)
        capacity *= 2;
    struct pushed_names *block = capacity <= LARGEST_CAPACITY
                                     ? arena_try_alloc_touched(&memory, sizeof(*block) + capacity)
                                     : NULL;
    if (block)
        block->capacity = capacity;
    return block;
}

/* Moves the stack to a block of the calling thread's that has `size` bytes to spare. */
static NOINLINE bool make_room(size_t size)
{
    if (!marker_is_ready(thread_self->marker_state))
        thread_admit((uintptr_t)__builtin_dwarf_cfa());
    struct thread *thread = pause_self();
    if (!thread)
        return false;
    int saved_errno = errno;
    struct pushed_names *block = thread->pushed_names;
    if (!block || block->capacity < stack.used + size)
        block = allocate(stack.used + size);
    if (block) {
        if (stack.used > 0)
            memmove(block->words, stack.bytes, stack.used);
        thread->pushed_names = block;
        stack.holder = thread;
        stack.bytes = (char *)block->words;
        stack.capacity = block->capacity;
    } else {
        region_note(thread->tree.current, NOTE_LIMIT);
        mistake_report_limit(MISTAKE_NO_MEMORY);
    }
    errno = saved_errno;
    resume_self(thread);
    return block;
}

ALWAYS_INLINE bool has_room(size_t size)
{
    return !stack.refused && stack.holder == thread_self && size <= stack.capacity - stack.used;
}

/* Before it is filled, in case a signal handler pushes too. */
ALWAYS_INLINE void *take_room(size_t size)
{
    char *room = stack.bytes + stack.used;
    stack.used += size;
    SIGNAL_FENCE();
    return room;
}

static NOINLINE void push_copy(uintptr_t owner, const char *name, size_t length)
{
    /* One that is too long stays so. */
    length = MIN(length == NAME_LASTS ? strlen(name) : length, MAX_REGION_NAME + 1);
    size_t size = padded(length) + sizeof(struct entry);
    if (unlikely(!has_room(size) && (stack.refused || !make_room(size)))) {
        stack.refused++;
        return;
    }
    char *copy = take_room(size);
    struct entry *entry = (struct entry *)(copy + padded(length));
    *entry = (struct entry){.owner = owner, .length = length};
    ((uint64_t *)entry)[-1] = 0;
    if (likely(length > 0))
        memcpy(copy, name, length);
    marker_begin(copy);
}

void regionstat_push(uintptr_t owner, const char *name, size_t length)
{
    if (length != NAME_LASTS || unlikely(!has_room(sizeof(struct entry)))) {
        push_copy(owner, name, length);
        return;
    }
    struct entry *entry = take_room(sizeof(*entry));
    *entry = (struct entry){.owner = owner, .lasting_name = name};
    marker_begin(name);
}

/* After a fork the block is still this thread's, and after the thread's end it is not. */
ALWAYS_INLINE struct entry *innermost_entry(void)
{
    return likely(stack.holder == thread_self || (stack.used > 0 && make_room(0)))
               ? entry_under(stack.bytes + stack.used)
               : NULL;
}

ALWAYS_INLINE void end_entry(struct entry *entry)
{
    char *start = start_of(entry);
    char *later = (char *)(entry + 1);
    marker_end(entry->lasting_name ? entry->lasting_name : start);
    size_t later_size = (size_t)(stack.bytes + stack.used - later);
    if (unlikely(later_size > 0))
        memmove(start, later, later_size);
    SIGNAL_FENCE();
    stack.used -= (size_t)(later - start);
}

ALWAYS_INLINE bool ends_refused_push(void)
{
    if (likely(!stack.refused))
        return false;
    stack.refused--;
    return true;
}

static NOINLINE void find_and_pop(uintptr_t owner)
{
    if (ends_refused_push())
        return;
    struct entry *entry = innermost_entry();
    while (entry && entry->owner != owner)
        entry = entry_under(start_of(entry));
    if (likely(entry))
        end_entry(entry);
}

void regionstat_pop(uintptr_t owner)
{
    const struct entry *top = has_room(0) ? entry_under(stack.bytes + stack.used) : NULL;
    const char *name = top && top->owner == owner ? top->lasting_name : NULL;
    if (!name) {
        find_and_pop(owner);
        return;
    }
    SIGNAL_FENCE();
    stack.used -= sizeof(*top);
    marker_end(name);
}

void pushed_names_end(uintptr_t owner, const char *name, size_t length)
{
    if (ends_refused_push())
        return;
    length = MIN(length, MAX_REGION_NAME + 1);
    struct entry *entry = innermost_entry();
    while (entry && (entry->owner != owner || entry->length != length ||
                     memcmp(start_of(entry), name, length) != 0))
        entry = entry_under(start_of(entry));
    if (likely(entry))
        end_entry(entry);
    else
        marker_end(strndupa(name, length)); /* which says what is wrong */
}
