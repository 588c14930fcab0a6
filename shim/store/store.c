#include "store/store.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/memory.h"

#define READ_WRITE (PROT_READ | PROT_WRITE)

/* Below this, `ulimit -f` leaves too little, and rows would be cut short for the recorder's sake.
 */
enum { LEAST_SHARED_CAPACITY = 16 << 20 };

/* The file is sparse, and sealed so that no mapping of it can fault. Returns -1 on failure. */
static int create_file(size_t *capacity)
{
    struct rlimit limit;
    if (system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0 ||
        limit.rlim_cur < LEAST_SHARED_CAPACITY)
        return -1;
    *capacity = MIN(*capacity, limit.rlim_cur);
    int fd = (int)system_call(SYS_memfd_create, "regionstat", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || (system_call(SYS_ftruncate, fd, *capacity) == 0 &&
                   system_call(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0))
        return fd;
    file_close(fd);
    return -1;
}

/* A child that could write its parent's store is worse than no store. */
static void *kept_from_children(void *memory, size_t size)
{
    if (!memory || system_call(SYS_madvise, memory, size, MADV_DONTFORK) == 0)
        return memory;
    memory_unmap(memory, size);
    return NULL;
}

static void *map_private(size_t size)
{
    return kept_from_children(memory_map(size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1), size);
}

bool store_create(struct store *store, int *fd)
{
    const size_t first = STORE_FIRST_SEGMENT;
    size_t capacity = store_segment_start(STORE_SEGMENTS);
    *store = (struct store){.capacity = capacity};
    if (fd && (*fd = create_file(&capacity)) >= 0) {
        store->header = kept_from_children(memory_map(first, READ_WRITE, MAP_SHARED, *fd), first);
        store->is_shared = store->header != NULL;
        if (store->is_shared) {
            store->capacity = capacity;
        } else {
            file_close(*fd);
            *fd = -1;
        }
    }
    if (!store->header && !(store->header = map_private(first)))
        return false;
    store->header->magic = STORE_MAGIC;
    store->header->segments[0] = (char *)store->header;
    store->header->used = roundup(sizeof(*store->header), CACHE_LINE);
    return true;
}

/*
 * The program may have closed any descriptor, so the file is reached through the mapping before:
 * mremap() with no old size maps it once more from that segment's last page.
 */
static char *map_shared_after(const char *previous_end, size_t size)
{
    size_t page = (size_t)getpagesize();
    long address = system_call(SYS_mremap, previous_end - page, 0, page + size, MREMAP_MAYMOVE);
    return address == -1 ? NULL : (char *)address + page;
}

static char *map_segment(struct store *store, size_t wanted)
{
    char **segments = store->header->segments;
    for (size_t i = 1; i <= wanted && !LOAD_ACQUIRE(segments[wanted]); i++) {
        size_t size = store_segment_size(i);
        if (LOAD_ACQUIRE(segments[i]))
            continue;
        if (store_segment_start(i + 1) > store->capacity)
            return NULL;
        char *segment = store->is_shared
                            ? map_shared_after(segments[i - 1] + store_segment_size(i - 1), size)
                            : map_private(size);
        if (!segment)
            return NULL;
        if (!__sync_bool_compare_and_swap(&segments[i], NULL, segment))
            memory_unmap(segment, size); /* another thread was first */
    }
    return LOAD_ACQUIRE(segments[wanted]);
}

/* The first segment that has room for the block at or after `offset`, or STORE_SEGMENTS. */
static size_t segment_for(size_t offset, size_t size)
{
    size_t index = 0;
    while (index < STORE_SEGMENTS &&
           MAX(offset, store_segment_start(index)) + size > store_segment_start(index + 1))
        index++;
    return index;
}

void *store_alloc(struct store *store, size_t size)
{
    size = roundup(MAX(size, 1), CACHE_LINE);
    for (uint64_t used = LOAD(store->header->used);;) {
        size_t index = segment_for(used, size);
        char *segment = index < STORE_SEGMENTS ? map_segment(store, index) : NULL;
        if (!segment)
            return NULL;
        size_t offset = MAX(used, store_segment_start(index));
        if (__atomic_compare_exchange_n(&store->header->used, &used, offset + size, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return segment + (offset - store_segment_start(index));
    }
}

void *store_copy(struct store *store, const void *bytes, size_t size)
{
    void *copy = store_alloc(store, size);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

void store_reserve(struct store *store, size_t size)
{
    map_segment(store, MIN(segment_for(LOAD(store->header->used) + size, 1), STORE_SEGMENTS - 1));
}

bool store_set_layout(struct store *store, const struct slot_layout *layout)
{
    struct slot_layout *kept = &store->header->layout;
    *kept = *layout;
    kept->groups = store_copy(store, layout->groups, layout->group_count * sizeof(*kept->groups));
    kept->terms = store_copy(store, layout->terms, layout->term_count * sizeof(*kept->terms));
    kept->columns =
        store_copy(store, layout->columns, layout->column_count * sizeof(*kept->columns));
    return kept->groups && kept->terms && kept->columns;
}

void store_add_omission(struct store *store, const char *name, const char *reason)
{
    size_t size = strlen(name) + strlen(reason) + 2;
    struct omission_record *record = store_alloc(store, sizeof(*record) + size);
    if (!record)
        return;
    record->size = size;
    memcpy(mempcpy(record->text, name, strlen(name) + 1), reason, strlen(reason) + 1);
    struct omission_record **link = &store->header->omissions;
    while (!__sync_bool_compare_and_swap(link, NULL, record))
        link = &LOAD_ACQUIRE(*link)->next;
}

void store_add_thread(struct store *store, struct thread_record *record)
{
    record->older = LOAD(store->header->threads);
    while (!__atomic_compare_exchange_n(&store->header->threads, &record->older, record, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}
