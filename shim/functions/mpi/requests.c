/*
 * Libraries use their handles again and again, so an entry keeps its handle for good. That makes
 * an empty entry the end of a search. A handle that finds no room goes on to a larger table.
 */
#include "functions/mpi/requests.h"

#include "base/hash_table.h"
#include "runtime/pause.h"

enum { FIRST_TABLE_SIZE = 256, TABLES = 9, PROBES = 4 };

static struct mpi_request *tables[TABLES];
static struct arena memory;

void *mpi_allocate(size_t size)
{
    struct thread *thread = pause_self();
    void *block = arena_try_alloc_touched(&memory, size);
    resume_self(thread);
    return block;
}

static NOINLINE struct mpi_request *add_table(size_t level, size_t size)
{
    struct mpi_request *added = mpi_allocate(size * sizeof(*added));
    struct mpi_request *rival = NULL;
    if (added && !__atomic_compare_exchange_n(&tables[level], &rival, added, false,
                                              __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        return rival;
    return added;
}

ALWAYS_INLINE struct mpi_request *entry_of(mpi_word handle, bool adds)
{
    uint64_t hash = hash_mix(0, handle);
    for (size_t level = 0, size = FIRST_TABLE_SIZE; level < TABLES; level++, size *= 4) {
        struct mpi_request *table = LOAD_ACQUIRE(tables[level]);
        if (!table && (!adds || !(table = add_table(level, size))))
            return NULL;
        for (size_t probe = 0; probe < PROBES; probe++) {
            struct mpi_request *entry = &table[(hash + probe) & (size - 1)];
            mpi_word holder = LOAD(entry->handle);
            if (!holder && adds)
                holder = __sync_val_compare_and_swap(&entry->handle, 0, handle);
            if (holder == handle || !holder)
                return holder || adds ? entry : NULL;
        }
    }
    return NULL;
}

bool mpi_request_remember(mpi_word handle, uint64_t flags, const struct mpi_bytes *by_start)
{
    struct mpi_request *entry = entry_of(handle, true);
    if (!entry)
        return false;
    if (flags & REQUEST_PERSISTS)
        entry->by_start = *by_start;
    STORE(entry->state, ((LOAD(entry->state) | REQUEST_FLAGS) + 1) | flags);
    return true;
}

struct mpi_sighting mpi_request_find(mpi_word handle)
{
    struct mpi_request *entry = entry_of(handle, false);
    uint64_t state = entry ? LOAD(entry->state) : 0;
    return state & REQUEST_FLAGS ? (struct mpi_sighting){entry, state} : (struct mpi_sighting){0};
}

void mpi_request_forget(struct mpi_sighting sighting)
{
    __sync_bool_compare_and_swap(&sighting.request->state, sighting.state,
                                 sighting.state & ~(uint64_t)REQUEST_FLAGS);
}

void mpi_request_restore(struct mpi_sighting sighting)
{
    STORE(sighting.request->state, sighting.state);
}
