#include "store/view.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/memory.h"

/* Returns 0 unless the descriptor is a sealed store's. */
static size_t size_of_store(int fd)
{
    struct stat status;
    struct statfs system;
    long seals = system_call(SYS_fcntl, fd, F_GET_SEALS);
    /* A file of huge pages takes seals too, and can fault for lack of one. */
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || system_call(SYS_fstatfs, fd, &system) != 0 ||
        system.f_type != TMPFS_MAGIC || file_status(fd, &status) != 0 ||
        status.st_size < STORE_FIRST_SEGMENT)
        return 0;
    return (size_t)status.st_size;
}

bool store_view_open(struct store_view *view, int fd)
{
    size_t size = size_of_store(fd);
    if (size == 0)
        return false;
    *view = (struct store_view){
        .header = memory_map(STORE_FIRST_SEGMENT, PROT_READ | PROT_WRITE, MAP_SHARED, fd),
        .mapped = STORE_FIRST_SEGMENT,
        .file_size = size};
    return view->header != NULL;
}

void store_view_refuse(int fd)
{
    const uint64_t refusal = STORE_MAGIC;
    if (size_of_store(fd) > 0)
        system_call(SYS_pwrite64, fd, &refusal, sizeof(refusal),
                    offsetof(struct store_header, refusal));
}

void store_view_shrink(struct store_view *view)
{
    if (view->mapped <= STORE_FIRST_SEGMENT)
        return;
    memory_unmap((char *)view->header + STORE_FIRST_SEGMENT, view->mapped - STORE_FIRST_SEGMENT);
    view->mapped = STORE_FIRST_SEGMENT;
}

void store_view_close(struct store_view *view)
{
    memory_unmap(view->header, view->mapped);
}

static bool map_up_to(struct store_view *view, size_t end)
{
    if (end <= view->mapped)
        return true;
    if (end > view->file_size)
        return false;
    long address = system_call(SYS_mremap, view->header, view->mapped, end, MREMAP_MAYMOVE);
    view->lacks_memory = address == -1;
    if (address == -1)
        return false;
    view->header = (struct store_header *)address;
    view->mapped = end;
    return true;
}

static const void *locate(struct store_view *view, const void *pointer, size_t size)
{
    if ((uintptr_t)pointer % sizeof(uint64_t) != 0)
        return NULL;
    for (size_t tried = 0; tried < STORE_SEGMENTS; tried++) {
        size_t index = (view->last_segment + STORE_SEGMENTS - tried) % STORE_SEGMENTS;
        uintptr_t segment = (uintptr_t)LOAD(view->header->segments[index]);
        size_t within = (uintptr_t)pointer - segment;
        if (!segment || segment % sizeof(uint64_t) != 0 || within >= store_segment_size(index))
            continue;
        view->last_segment = index;
        if (size > store_segment_size(index) - within)
            return NULL;
        if (!view->mapped)
            return pointer;
        if (!map_up_to(view, store_segment_start(index + 1)))
            return NULL;
        return (const char *)view->header + store_segment_start(index) + within;
    }
    return NULL;
}

/* What lies behind the last byte is read too: blocks and segments end on word boundaries. */
__attribute__((no_sanitize("thread"))) static void copy_words(void *copy, const void *original,
                                                              size_t size)
{
    typedef uint64_t any_word __attribute__((may_alias));
    const volatile any_word *words = original;
    for (size_t i = 0; i < size / sizeof(*words); i++)
        ((any_word *)copy)[i] = words[i];
    if (size % sizeof(*words) != 0) {
        uint64_t last = words[size / sizeof(*words)];
        memcpy((any_word *)copy + size / sizeof(*words), &last, size % sizeof(*words));
    }
}

bool store_view_read(struct store_view *view, const void *pointer, void *copy, size_t size)
{
    const void *original = locate(view, pointer, size);
    if (original)
        copy_words(copy, original, size);
    return original != NULL;
}

void store_view_write(struct store_view *view, const uint64_t *pointer, uint64_t value)
{
    uint64_t *word = (uint64_t *)locate(view, pointer, sizeof(*word));
    if (word)
        STORE_RELEASE(*word, value);
}

void store_view_read_header(const struct store_view *view, struct store_header *copy)
{
    copy_words(copy, view->header, sizeof(*copy));
}

void *store_view_copy(struct store_view *view, struct arena *arena, const void *pointer,
                      size_t count, size_t item_size)
{
    if (count > store_view_limit(view, item_size) || !locate(view, pointer, count * item_size))
        return NULL;
    /* A text gets a NUL. */
    void *copy = arena_alloc(arena, count * item_size + 1);
    return store_view_read(view, pointer, copy, count * item_size) ? copy : NULL;
}

size_t store_view_limit(const struct store_view *view, size_t item_size)
{
    size_t segments = 1;
    while (segments < STORE_SEGMENTS && LOAD(view->header->segments[segments]))
        segments++;
    size_t size = store_segment_start(segments);
    return (view->mapped ? MIN(size, view->file_size) : size) / item_size;
}
