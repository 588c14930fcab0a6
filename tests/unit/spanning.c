/* Markers that begin and end anywhere among OpenMP constructs, on random sequences. */
#include "check.h"
#include "regions/tree.h"

enum { MARKERS = 4, CONSTRUCTS = 3, STEPS = 200, SEQUENCES = 1000 };

/* A whole word each, as a guess reads that much. */
static const char names[MARKERS + CONSTRUCTS][8] = {"a",      "b",      "c",     "d",
                                                    "f.omp0", "f.omp1", "g.omp0"};

struct program {
    struct tree tree;
    int64_t now;
    size_t open[MARKERS]; /* the markers nest among themselves */
    size_t depth;
    size_t construct; /* or 0 */
    int64_t started[MARKERS];
    int64_t ticks[MARKERS];
    uint64_t calls[COUNT_OF(names)];
};

/* As a marker does, by the guess where that is right. */
static void begin(struct program *program, size_t name)
{
    struct tree *tree = &program->tree;
    struct region *guess = tree_guess_begin(tree, names[name]);
    struct tree_step step = tree_find(tree, names[name]);
    CHECK(!*tree->guess || (*tree->guess)->parent == tree->current);
    if (guess)
        tree_enter(tree, guess, program->now);
    else
        tree_begin(tree, &step, program->now);
    CHECK_TEXT(name_text(tree->current->name), names[name]);
    program->calls[name]++;
}

static bool is_open(const struct program *program, size_t name)
{
    struct name_key key = name_key_of(names[name]);
    return name_is_open(name_find(&program->tree.names, &key));
}

static void toggle_construct(struct program *program)
{
    if (!program->construct) {
        program->construct = MARKERS + random_below(CONSTRUCTS);
        begin(program, program->construct);
        program->tree.current->name->team_roles |= NAME_IS_CONSTRUCT;
        return;
    }
    if (is_open(program, program->construct))
        tree_end(&program->tree, names[program->construct], program->now);
    CHECK(!is_open(program, program->construct));
    CHECK_EQUAL(program->tree.current->depth, program->depth);
    program->construct = 0;
}

static void end_marker(struct program *program)
{
    size_t name = program->open[--program->depth];
    tree_end(&program->tree, names[name], program->now);
    program->ticks[name] += program->now - program->started[name];
}

static void check_rows(const struct program *program, const struct tree_rows *rows)
{
    int64_t ticks[COUNT_OF(names)] = {0};
    uint64_t calls[COUNT_OF(names)] = {0};
    int64_t inner_ticks[2 * STEPS * MARKERS] = {0};
    for (struct region *region = rows->newest; region->parent; region = region->older) {
        size_t name = 0;
        while (strcmp(names[name], name_text(region->name)) != 0)
            name++;
        ticks[name] += region->ticks;
        calls[name] += region->entries + region->reentries;
        inner_ticks[region->parent->index] += region->ticks;
        CHECK(region->ticks >= inner_ticks[region->index]);
        CHECK(!region->crossing && region->index > region->parent->index);
        CHECK_EQUAL(region->depth, region->parent->depth + 1);
        struct tree at_parent = {.current = region->parent, .paths = program->tree.paths};
        region->name->region = NULL;
        CHECK(tree_find_child(&at_parent, region->name) == region);
    }
    for (size_t name = 0; name < COUNT_OF(names); name++) {
        CHECK_EQUAL(calls[name], program->calls[name]);
        if (name < MARKERS)
            CHECK_EQUAL(ticks[name], program->ticks[name]);
    }
}

static void run_sequence(void)
{
    struct arena arena = {0};
    struct tree_rows rows = {0};
    struct program program = {.tree.setting = {&rows, &arena}, .now = 1};
    CHECK(tree_start(&program.tree, program.now));
    for (int step = 0; step < STEPS; step++) {
        program.now += 1 + random_below(100);
        size_t name = random_below(MARKERS);
        uint32_t choice = random_below(3);
        if (choice == 0) {
            toggle_construct(&program);
        } else if (choice == 1 && program.depth > 0) {
            end_marker(&program);
        } else if (!is_open(&program, name)) {
            begin(&program, name);
            program.started[name] = program.now;
            program.open[program.depth++] = name;
        }
    }
    if (program.construct)
        toggle_construct(&program);
    while (program.depth > 0)
        end_marker(&program);
    check_rows(&program, &rows);
    arena_release(&arena);
}

int main(void)
{
    for (int i = 0; i < SEQUENCES; i++)
        run_sequence();
    return 0;
}
