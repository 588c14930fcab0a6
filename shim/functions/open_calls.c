#include "functions/open_calls.h"

#include <errno.h>

#include "runtime/pause.h"

enum { FIRST_CAPACITY = 64 };

const struct frame no_frames;
THREAD_LOCAL struct open_calls calls = {.top = (struct frame *)&no_frames,
                                        .last = (struct frame *)&no_frames};

static struct arena memory;

/* This runs with the vector registers saved. */
static void grow_frames(struct thread *thread)
{
    int saved_errno = errno;
    size_t used = calls.top == &no_frames ? 0 : calls.block->capacity;
    struct frame_block *block = used ? NULL : thread->call_frames;
    if (!block) {
        pause_begin(thread);
        size_t capacity = used ? 2 * used : FIRST_CAPACITY;
        block = arena_try_alloc_touched(&memory, sizeof(*block) + capacity * sizeof(struct frame));
        if (block) {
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

bool open_calls_make_room(struct thread *thread)
{
    if (calls.top == calls.last)
        KEEPING_VECTORS(grow_frames, thread, 0);
    if (calls.top == calls.last)
        region_note(thread->tree.current, NOTE_LIMIT);
    return calls.top != calls.last;
}

static struct region *open_region(const struct thread *thread, uint64_t name_hash)
{
    const struct name *name = name_find_by_hash(&thread->tree.names, name_hash);
    return name_is_open(name) ? name->region : NULL;
}

void open_calls_end(struct thread *thread, const struct frame *kept, bool late)
{
    for (; calls.top != kept; calls.top--) {
        const struct frame *frame = calls.top;
        /* A call on another stack looks like recursion, and has no row of its own. */
        struct region *region = late ? open_region(thread, frame->site->hash) : NULL;
        if (region)
            region_note(region, NOTE_UNCLOSED);
        if (frame->has_row)
            end_row(thread, frame->site);
    }
}

void open_calls_note_resumed(struct thread *thread, uint64_t name_hash)
{
    struct region *region = open_region(thread, name_hash);
    if (!region)
        return;
    region_note(region, NOTE_SUSPENDED);
    STORE(region->reentries, region->reentries - 1);
}
