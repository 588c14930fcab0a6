/* The tree against a plain model of the marker rules, on random sequences of markers. */
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "regions/fold.h"
#include "results/snapshot.h"
#include "store/store.h"

enum { NAMES = 6, STEPS = 300, SEQUENCES = 2000 };

static const char *const names[NAMES] = {"a",        "ab",        "seven77",
                                         "eight888", "eight8889", "a longer name"};

/* The model: a stack of every open begin, and rows found by their whole path. */
struct model_row {
    char path[NAMES + 1];
    int64_t calls, total, self, start, cut_at;
};

static struct {
    struct model_row rows[STEPS + 1];
    size_t row_count;
    struct {
        size_t name;
        struct model_row *row; /* the innermost row from here on */
        bool opened_it;
    } stack[STEPS + 1];
    size_t depth;
    struct model_row *cut[NAMES];
} model;

static struct model_row *model_row(const char *path)
{
    for (size_t i = 0; i < model.row_count; i++) {
        if (strcmp(model.rows[i].path, path) == 0)
            return &model.rows[i];
    }
    struct model_row *row = &model.rows[model.row_count++];
    memcpy(row->path, path, strnlen(path, NAMES));
    return row;
}

static void model_begin(size_t name, int64_t now)
{
    struct model_row *current = model.stack[model.depth].row;
    char path[sizeof(current->path) + 1];
    snprintf(path, sizeof(path), "%s%c", current->path, (char)('0' + name));
    char *first = strchr(path, (char)('0' + name));
    bool recursion = first[1] != '\0';
    first[1] = '\0';
    struct model_row *row = model_row(path);
    row->calls++;
    if (!recursion)
        row->start = now;
    model.cut[name] = NULL;
    model.depth++;
    model.stack[model.depth].name = name;
    model.stack[model.depth].row = recursion ? current : row;
    model.stack[model.depth].opened_it = !recursion;
}

static void model_close(size_t depth, int64_t now)
{
    for (; model.depth >= depth; model.depth--) {
        struct model_row *row = model.stack[model.depth].row;
        if (!model.stack[model.depth].opened_it)
            continue;
        row->total += now - row->start;
        row->cut_at = now;
        model.cut[model.stack[model.depth].name] = model.depth > depth ? row : NULL;
    }
}

static void model_end(size_t name, int64_t now)
{
    size_t depth = model.depth;
    while (depth > 0 && model.stack[depth].name != name)
        depth--;
    if (depth > 0) {
        model_close(depth, now);
    } else if (model.cut[name]) {
        model.cut[name]->total += now - model.cut[name]->cut_at;
        model.cut[name] = NULL;
    }
}

static void compare(const struct row *row, const char *parent_path)
{
    size_t name = 0;
    while (strcmp(names[name], name_text(row->name)) != 0)
        name++;
    char path[2 * NAMES];
    snprintf(path, sizeof(path), "%s%c", parent_path, (char)('0' + name));
    const struct model_row *expected = model_row(path);
    CHECK_EQUAL(row->calls, expected->calls);
    CHECK_EQUAL(row->total.time_ns, expected->total);
    CHECK_EQUAL(row->self.time_ns, expected->self);
    CHECK_EQUAL(row->total.slots[SLOT_FAULTS], 3 * expected->total);
    CHECK_EQUAL(row->self.slots[SLOT_FAULTS], 3 * expected->self);
    for (const struct row *child = row->first_child; child; child = child->next_sibling)
        compare(child, path);
}

static struct store store;

static void *from_store(size_t size)
{
    return store_alloc(&store, size);
}

static struct snapshot totals_of(struct arena *arena, const struct tree_rows *rows, int64_t now)
{
    static const struct slot_layout layout = {.slot_count = FIXED_SLOTS};
    struct snapshot snapshot = {.arena = arena, .layout = &layout, .ns_per_tick = 1};
    CHECK(snapshot_copy(&snapshot, &(struct store_view){.header = store.header}, rows->newest, now,
                        SIZE_MAX));
    snapshot_total(&snapshot, NULL);
    return snapshot;
}

/* A fold of one tree has that tree's rows. */
static void check_fold(struct arena *scratch, struct tree *tree, int64_t now)
{
    struct tree_rows rows = {0};
    struct tree sum = {.setting = {&rows, tree->setting.arena, FIXED_SLOTS, false, NULL, NULL}};
    tree_finish(tree, now);
    CHECK(fold_start(&sum));
    fold_add(&sum, tree->setting.rows);
    struct snapshot snapshot = totals_of(scratch, &rows, now);
    CHECK_EQUAL(snapshot.row_count, model.row_count);
    for (const struct row *row = snapshot.rows[0].first_child; row; row = row->next_sibling)
        compare(row, "");
}

static void run_sequence(void)
{
    static struct arena arena = {.source = from_store};
    struct arena scratch = {0};
    struct tree_rows rows = {0};
    uint64_t counted[FIXED_SLOTS] = {0};
    const uint64_t discarded[FIXED_SLOTS] = {0};
    struct tree tree = {.setting = {&rows, &arena, FIXED_SLOTS, false, counted, discarded}};
    int64_t now = 1;
    CHECK(tree_start(&tree, now));
    memset(&model, 0, sizeof(model));
    model.stack[0].row = model_row("");

    for (int step = 0; step < STEPS; step++) {
        uint32_t work = 1 + random_below(100);
        now += work;
        counted[SLOT_FAULTS] += 3 * work;
        tree.current->slots[SLOT_FAULTS] += 3 * work;
        model.stack[model.depth].row->self += work;

        /* Mostly as a program means it, and sometimes not. */
        uint32_t choice = random_below(10);
        size_t name =
            choice < 4 && model.depth ? model.stack[model.depth].name : random_below(NAMES);
        char text[32];
        snprintf(text, sizeof(text), "%s", names[name]);
        if (choice >= 5) {
            struct tree_step found = tree_find(&tree, text);
            tree_begin(&tree, &found, now);
            model_begin(name, now);
        } else {
            tree_end(&tree, text, now);
            model_end(name, now);
        }
    }

    /* What is still open counts up to the snapshot. */
    model_close(1, now);
    struct snapshot snapshot = totals_of(&scratch, &rows, now);
    CHECK_EQUAL(snapshot.row_count, model.row_count);
    CHECK_EQUAL(snapshot.rows[0].total.slots[SLOT_FAULTS], 3 * (now - 1));
    for (const struct row *row = snapshot.rows[0].first_child; row; row = row->next_sibling)
        compare(row, "");
    check_fold(&scratch, &tree, now);
    arena_rewind(&arena, (struct arena_mark){0});
    arena_release(&scratch);
}

static void names_are_compared_within_their_page(void)
{
    struct arena arena = {0};
    struct hash_table table = {0};
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + page, page, PROT_NONE) == 0);
    for (size_t stored = 0; stored < NAMES; stored++) {
        struct name_key key = name_key_of(names[stored]);
        const struct name *name = name_add(&table, &arena, &key);
        for (size_t given = 0; given < NAMES; given++) {
            size_t size = strlen(names[given]) + 1;
            CHECK_EQUAL(name_surely_is(name, memcpy(memory + 1, names[given], size)),
                        stored == given);
            CHECK(!name_surely_is(name, memcpy(memory + page - size, names[given], size)) ||
                  stored == given);
        }
    }
}

int main(void)
{
    CHECK(store_create(&store, &(int){0}));
    for (int i = 0; i < SEQUENCES; i++)
        run_sequence();
    names_are_compared_within_their_page();
    return 0;
}
