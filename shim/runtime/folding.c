#include "runtime/folding.h"

#include <sys/param.h>

#include "regions/fold.h"
#include "results/format.h"
#include "runtime/own_store.h"

struct fold {
    struct hash_link link;
    struct thread_record *record;
    struct arena arena;
    struct tree tree;
};

static struct fold *add_fold(struct since_fork *own, const char *name, uint64_t hash,
                             int64_t started_at)
{
    struct fold *fold = arena_try_alloc(&own->arena, sizeof(*fold));
    struct thread_record *record = fold ? own_store_alloc(sizeof(*record)) : NULL;
    if (!record)
        return NULL;
    fold->record = record;
    fold->arena.source = own_store_alloc;
    fold->tree.setting =
        (struct tree_setting){.rows = &record->rows,
                              .arena = &fold->arena,
                              .slot_count = process.schedule->slot_count,
                              .has_histograms = process.schedule->plan->percentiles};
    if (!fold_start(&fold->tree))
        return NULL;
    memcpy(record->name, name, strnlen(name, sizeof(record->name)));
    record->has_ended = record->is_fold = true;
    record->started_at = started_at;
    record->serial = __atomic_add_fetch(&own->serials, 1, __ATOMIC_RELAXED);
    store_add_thread(&own->store, record);
    hash_table_add(&own->folds, &own->arena, &fold->link, hash);
    return fold;
}

/* Returns NULL when memory runs out. */
static struct fold *fold_named(struct since_fork *own, const char *name, int64_t started_at)
{
    uint64_t hash = hash_add_text(0, name);
    for (struct hash_link *link = hash_table_chain(&own->folds, hash); link; link = link->next) {
        if (strcmp(((struct fold *)link)->record->name, name) == 0)
            return (struct fold *)link;
    }
    if (own->folds.count >= RESULT_MOST_FOLDED_NAMES && strcmp(name, RESULT_OTHER_NAMES) != 0)
        return fold_named(own, RESULT_OTHER_NAMES, started_at);
    return add_fold(own, name, hash, started_at);
}

/* A reader sees the thread in its own rows, then in none, and then in the sum: never in both. */
static void fold_thread(struct since_fork *own, struct thread *thread)
{
    struct thread_record *record = thread->record;
    struct fold *fold = fold_named(own, record->name, record->started_at);
    if (!fold) {
        thread->record = NULL;
        return;
    }
    STORE(record->serial, 0);
    THREAD_FENCE(__ATOMIC_RELEASE);
    STORE(fold->record->started_at, MIN(fold->record->started_at, record->started_at));
    fold_add(&fold->tree, &record->rows);
    usage_add(&fold->record->usage, record->usage, 1);
    fold->record->user_reads |= record->user_reads;
    arena_rewind(&thread->arena, thread->arena_at_start);
}

void folding_retire(struct thread *thread)
{
    struct since_fork *own = process.own;
    if (thread->record->is_early || thread->record->without_root ||
        __atomic_add_fetch(&own->threads_ended, 1, __ATOMIC_RELAXED) <=
            process.schedule->plan->threads_kept) {
        thread->record = NULL;
        pool_give(&own->spare_threads, &thread->spare);
        return;
    }
    /* Whichever thread is folding already takes this one too. */
    pool_give(&own->threads_to_fold, &thread->spare);
    while (LOAD(own->threads_to_fold.top) &&
           !__atomic_test_and_set(&own->is_folding, __ATOMIC_SEQ_CST)) {
        for (struct pool_link *link; (link = pool_take(&own->threads_to_fold));) {
            fold_thread(own, CONTAINER_OF(link, struct thread, spare));
            pool_give(&own->spare_threads, link);
        }
        __atomic_clear(&own->is_folding, __ATOMIC_SEQ_CST);
    }
}
