#include "runtime/own_store.h"

#include "base/clock.h"
#include "base/system_call.h"

enum { MOST_OMISSIONS = 1000, USUAL_DESCRIPTION = 2048 };

/* What a forked child copies into its own store. */
static struct text description;
static struct omission {
    struct omission *next;
    struct omission_info info;
} * omissions;
static struct stubs_record *stubs;

static void push_stubs(struct stubs_record **list, struct stubs_record *record,
                       struct stubs_record added)
{
    if (!record)
        return;
    *record = added;
    do
        record->next = LOAD(*list);
    while (!__sync_bool_compare_and_swap(list, record->next, record));
}

void *own_store_alloc(size_t size)
{
    return store_alloc(&process.own->store, size);
}

void own_store_start(const struct plan *plan)
{
    struct since_fork *own = process.own;
    int fd = -1;
    own->pid = (pid_t)system_call(SYS_getpid);
    if (own->pid < 0 || !store_create(&own->store, process.has_connection ? &fd : NULL))
        return;
    struct store_header *header = own->store.header;
    header->pid = own->pid;
    header->parent_pid = (pid_t)system_call(SYS_getppid);
    header->start_ns = clock_ns(CLOCK_REALTIME);
    header->start_ticks = clock_ticks();
    header->uses_cpu_ticks = clock_uses_cpu_ticks;
    header->interval_ns = plan->interval_ns;
    header->wants_checkpoints = plan->checkpoint;
    header->wants_samples = plan->sampling.choice_count > 0;
    header->wants_host_layout = plan->host_layout;
    header->has_socket_events = plan->has_socket_events;
    header->needs_recorder = plan_needs_recorder(plan);
    if (!process.published) { /* a forked child starts from nothing */
        struct usage thread = usage_of_self_precisely();
        header->usage_before = usage_of_own_process();
        usage_add(&header->usage_before, thread, -1);
    }
    client_join(&own->recorder, &own->store, fd);
    for (const struct omission *kept = LOAD_ACQUIRE(omissions); kept;
         kept = LOAD_ACQUIRE(kept->next))
        store_add_omission(&own->store, kept->info.name, kept->info.reason);
    for (const struct stubs_record *kept = LOAD_ACQUIRE(stubs); kept; kept = kept->next)
        push_stubs(&header->stubs, own_store_alloc(sizeof(*kept)), *kept);
    own_store_add_costs(false);
    own_store_add_costs(true);
}

void own_store_describe(void)
{
    for (size_t size = USUAL_DESCRIPTION; !description.data || description.error; size *= 4) {
        description = text_in(arena_alloc(&process.lasting, size), size);
        result_info_write(&description, &process.description);
    }
    struct store *store = &process.own->store;
    if (!store->header || !store_set_layout(store, &process.schedule->layout))
        return;
    store->header->description_size = description.length;
    STORE_RELEASE(store->header->description,
                  store_copy(store, description.data, description.length));
}

void own_store_add_omission(const char *name, const char *reason)
{
    static size_t count;
    size_t name_size = strlen(name) + 1;
    size_t reason_size = strlen(reason) + 1;
    struct omission *kept =
        __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) <= MOST_OMISSIONS
            ? arena_try_alloc(&process.lasting, sizeof(*kept) + name_size + reason_size)
            : NULL;
    if (!kept)
        return;
    char *text = (char *)(kept + 1);
    kept->info = (struct omission_info){memcpy(text, name, name_size),
                                        memcpy(text + name_size, reason, reason_size)};
    for (struct omission **link = &omissions; !__sync_bool_compare_and_swap(link, NULL, kept);)
        link = &LOAD_ACQUIRE(*link)->next;
    if (process.own->store.header)
        store_add_omission(&process.own->store, name, reason);
}

void own_store_add_stubs(const void *code, size_t size)
{
    struct store_header *header = process.own->store.header;
    if (!header || !header->wants_samples)
        return;
    const struct stubs_record added = {.start = (uintptr_t)code, .size = size};
    /* A library that is loaded over and over has its stubs in the same few places. */
    for (const struct stubs_record *kept = LOAD_ACQUIRE(stubs); kept; kept = kept->next) {
        if (kept->start == added.start && kept->size >= size)
            return;
    }
    push_stubs(&stubs, arena_try_alloc(&process.lasting, sizeof(added)), added);
    push_stubs(&header->stubs, own_store_alloc(sizeof(added)), added);
}

void own_store_add_costs(bool user_reads)
{
    struct store *store = &process.own->store;
    const struct marker_cost *costs = LOAD_ACQUIRE(process.costs[user_reads]);
    if (costs)
        STORE_RELEASE(
            store->header->costs[user_reads],
            store_copy(store, costs, (process.schedule->slot_count + 1) * sizeof(*costs)));
}
