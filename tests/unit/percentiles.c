/* From known times through a tree, a fold, a store's reader and a cell, to percentiles. */
#include <math.h>

#include "random_text.h"
#include "regions/fold.h"
#include "results/snapshot.h"
#include "store/store.h"

enum { THREADS = 4, CALLS = 1500 };

static struct arena arena;
static struct store store;

static void *from_store(size_t size)
{
    return store_alloc(&store, size);
}

static struct tree_setting new_setting(void)
{
    static struct arena in_store = {.source = from_store};
    return (struct tree_setting){.rows = arena_alloc(&arena, sizeof(struct tree_rows)),
                                 .arena = &in_store,
                                 .slot_count = FIXED_SLOTS,
                                 .has_histograms = true};
}

static int compare_times(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void every_time_is_near_its_buckets_middle(void)
{
    CHECK_EQUAL(histogram_bucket(INT64_MAX), HISTOGRAM_BUCKETS - 1);
    for (int64_t ticks = 0; ticks < INT64_MAX / 2; ticks += 1 + ticks / 997) {
        double middle = histogram_middle_ticks(histogram_bucket(ticks));
        CHECK(fabs(middle - (double)ticks) <= (double)ticks / 64);
    }
}

/* Adds the folded calls of a few threads, on a clock of this rate, as a reader would. */
static void add_process(struct distribution *all, double exact[], double ns_per_tick, int spread)
{
    static uint64_t seed;
    struct tree sum = {.setting = new_setting()};
    CHECK(fold_start(&sum));
    for (size_t thread = 0; thread < THREADS; thread++) {
        struct tree tree = {.setting = new_setting()};
        int64_t now = 1;
        CHECK(tree_start(&tree, now));
        for (size_t call = 0; call < CALLS; call++) {
            uint64_t random = hash_mix(++seed, 7);
            int64_t ticks = (int64_t)(1000 + random % 1000) << (random >> 32) % (spread + thread);
            struct tree_step step = tree_find(&tree, "work");
            tree_begin(&tree, &step, now);
            now += ticks;
            if (!tree_try_leave(&tree, now) && !tree_try_leave_with_histogram(&tree))
                tree_end(&tree, "work", now);
            *exact++ = (double)ticks * ns_per_tick;
        }
        tree_finish(&tree, now);
        fold_add(&sum, tree.setting.rows);
    }
    struct snapshot snapshot = {.arena = &arena,
                                .layout = &(struct slot_layout){.slot_count = FIXED_SLOTS},
                                .ns_per_tick = ns_per_tick};
    CHECK(snapshot_copy(&snapshot, &(struct store_view){.header = store.header},
                        sum.setting.rows->newest, 0, 2));
    static char cell[1 << 16];
    struct text text = TEXT_IN(cell);
    distribution_spell(&text, &snapshot.rows[1].distribution);
    CHECK(distribution_parse(&arena, all, text_string(&text)));
}

static void merged_percentiles_are_within_the_stated_bound(void)
{
    enum { EACH = THREADS * CALLS, ALL = 3 * EACH };
    static double exact[ALL];
    for (int spread = 1; spread < 30; spread += 4) {
        struct distribution all = {0};
        add_process(&all, exact, 0.3846, spread);
        add_process(&all, exact + EACH, 1, 1);
        add_process(&all, exact + ALL - EACH, 41.67, spread);
        qsort(exact, ALL, sizeof(*exact), compare_times);
        for (unsigned per_mille = 1; per_mille <= 1000; per_mille++) {
            double wanted = exact[(ALL * per_mille + 999) / 1000 - 1];
            CHECK(fabs(distribution_percentile(&all, per_mille) - wanted) <= 0.025 * wanted);
        }
    }
}

static void any_cell_is_refused_or_gives_bins_in_order(void)
{
    const char *const pieces[] = {"0",   "7", "130", "999999999999999999", "=", "=1",
                                  "=5 ", " ", "-"};
    for (int round = 0; round < 20000; round++) {
        struct distribution parsed = {0};
        distribution_parse(&arena, &parsed, random_text(&arena, pieces, COUNT_OF(pieces), 12));
        for (size_t i = 1; i < parsed.count; i++)
            CHECK(parsed.bins[i - 1].ns < parsed.bins[i].ns);
        CHECK(isnan(distribution_percentile(&parsed, 500)) ? !parsed.count : parsed.count > 0);
    }
}

int main(void)
{
    CHECK(store_create(&store, NULL));
    every_time_is_near_its_buckets_middle();
    merged_percentiles_are_within_the_stated_bound();
    any_cell_is_refused_or_gives_bins_in_order();
    return 0;
}
