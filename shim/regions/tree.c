#include "regions/tree.h"

#include "regions/crossing.h"
#include "regions/mistake.h"
#include "regions/spanning.h"

enum { FIRST_SHADOWS = 8 };

static struct region *add_region(struct tree *tree, struct name *name)
{
    tree->did_setup = true;
    size_t size = sizeof(struct region) + tree->setting.slot_count * sizeof(uint64_t) +
                  (tree->setting.has_histograms ? sizeof(struct histogram) : 0);
    struct region *region = arena_try_alloc_touched(tree->setting.arena, size);
    if (!region)
        return NULL;
    struct region *older = tree->setting.rows->newest;
    region->name = name;
    region->parent = tree->current;
    region->min_ticks = INT64_MAX;
    if (tree->setting.has_histograms) {
        region->max_ticks = MAX_IS_IN_HISTOGRAM;
        tree_histogram(tree, region)->last_ticks = NO_CALL_YET;
    }
    region->depth = tree->current ? (uint16_t)(tree->current->depth + 1) : 0;
    region->index = older ? older->index + 1 : 0;
    region->older = older;
    STORE_RELEASE(tree->setting.rows->newest, region);
    return region;
}

bool tree_start(struct tree *tree, int64_t now)
{
    tree->current = NULL;
    STORE(tree->setting.rows->newest, NULL);
    tree->names = tree->paths = (struct hash_table){0};
    tree->shadows = NULL;
    tree->shadow_count = tree->shadow_capacity = 0;
    tree->forgives_strays = false;
    tree->values = tree->first_value_guess = NULL;
    tree->value_guess = &tree->first_value_guess;
    struct region *root = add_region(tree, NULL);
    if (!root)
        return false;
    root->entries = 1;
    root->start = now;
    root->ticks = -now;
    STORE(tree->setting.rows->root, root);
    STORE(tree->current, root);
    tree->guess = &root->inner_guess;
    return true;
}

static struct region *refuse(struct tree *tree, enum mistake limit)
{
    region_note(tree->current, NOTE_LIMIT);
    tree->did_setup |= mistake_report_limit(limit);
    return NULL;
}

struct region *tree_add_child(struct tree *tree, struct name *name, const struct name_key *key)
{
    if (key->length > MAX_REGION_NAME)
        return refuse(tree, MISTAKE_NAME_TOO_LONG);
    if (tree->current->depth == MAX_DEPTH)
        return refuse(tree, MISTAKE_TOO_DEEP);
    if (tree->setting.rows->newest->index == MAX_PATHS)
        return refuse(tree, MISTAKE_TOO_MANY_PATHS);
    if (!name)
        name = name_add(&tree->names, tree->setting.arena, key);
    struct region *region = name ? add_region(tree, name) : NULL;
    if (!region)
        return refuse(tree, MISTAKE_NO_MEMORY);
    hash_table_add(&tree->paths, tree->setting.arena, &region->link, tree_path_hash(tree, name));
    return region;
}

/* Spares the hashing in direct recursion, and for a name that is too near the end of a page. */
static bool is_named(const struct region *region, const char *text)
{
    const struct name *name = region ? region->name : NULL;
    return name && text && *text == *name_text(name) && strcmp(name_text(name), text) == 0;
}

struct tree_step tree_find(const struct tree *tree, const char *text)
{
    if (is_named(tree->current, text))
        return (struct tree_step){.name = tree->current->name,
                                  .key.hash = tree->current->name->link.hash};
    if (is_named(*tree->guess, text))
        return (struct tree_step){.region = *tree->guess};
    struct tree_step step = {.key = name_key_of(text)};
    step.name = name_find(&tree->names, &step.key);
    if (step.name && !name_is_open(step.name))
        step.region = tree_find_child(tree, step.name);
    return step;
}

static bool make_room_for_shadow(struct tree *tree)
{
    if (tree->shadow_count < tree->shadow_capacity)
        return true;
    if (tree->shadow_capacity == MAX_SHADOWS)
        return refuse(tree, MISTAKE_TOO_MUCH_RECURSION);
    uint32_t capacity = tree->shadows ? 2 * tree->shadow_capacity : FIRST_SHADOWS;
    struct shadow *shadows =
        arena_try_alloc_touched(tree->setting.arena, capacity * sizeof(*shadows));
    if (!shadows)
        return refuse(tree, MISTAKE_NO_MEMORY);
    tree->did_setup = true;
    if (tree->shadows)
        memcpy(shadows, tree->shadows, tree->shadow_count * sizeof(*shadows));
    tree->shadows = shadows;
    tree->shadow_capacity = capacity;
    return true;
}

static struct shadow *shadow_in_current(const struct tree *tree)
{
    struct shadow *top = tree->shadow_count ? &tree->shadows[tree->shadow_count - 1] : NULL;
    return top && top->under == tree->current ? top : NULL;
}

static void add_shadow(struct tree *tree, uint64_t name_hash)
{
    struct region *current = tree->current;
    STORE(current->rowless_markers, current->rowless_markers + 2);
    struct shadow *top = shadow_in_current(tree);
    if (top && top->name_hash == name_hash) {
        top->repeats++;
    } else if (make_room_for_shadow(tree)) {
        tree->shadows[tree->shadow_count++] = (struct shadow){name_hash, current, 1};
        current->shadowed = true;
    }
}

void tree_begin(struct tree *tree, const struct tree_step *step, int64_t now)
{
    struct region *region = step->region;
    if (unlikely(spanning_is_expected(tree, step->name))) {
        tree_leave(tree, now);
        region = tree_find_child(tree, step->name);
    }
    if (!region && name_is_open(step->name))
        STORE(step->name->region->reentries, step->name->region->reentries + 1);
    else if (!region)
        region = tree_add_child(tree, step->name, &step->key);
    if (region) {
        *tree->guess = region;
        tree_enter(tree, region, now);
    } else {
        add_shadow(tree, step->key.hash);
    }
}

void tree_leave(struct tree *tree, int64_t now)
{
    struct region *region = tree->current;
    if (tree_try_leave(tree, now))
        return;
    tree->declined_ticks = 0;
    histogram_add(tree, tree_histogram(tree, region), now - region->start);
    tree_close(tree, region, now, now - region->start);
}

/* The innermost open begin of a name: `shadow`, which is in `region`, or else `region` itself. */
struct open_begin {
    struct region *region;
    struct shadow *shadow;
};

static struct open_begin find_open(const struct tree *tree, const struct name_key *key)
{
    uint32_t left = tree->shadow_count;
    for (struct region *region = tree->current; region; region = region->parent) {
        for (; left > 0 && tree->shadows[left - 1].under == region; left--) {
            if (tree->shadows[left - 1].name_hash == key->hash)
                return (struct open_begin){region, &tree->shadows[left - 1]};
        }
        const struct name *name = region->name;
        if (name && name->link.hash == key->hash && strcmp(name_text(name), key->text) == 0)
            return (struct open_begin){region, NULL};
    }
    return (struct open_begin){0};
}

/* Drops the current region's shadows, down to but not including `keep`. */
static void drop_shadows(struct tree *tree, const struct shadow *keep)
{
    for (struct shadow *top; (top = shadow_in_current(tree)) && top != keep;)
        tree->shadow_count--;
    tree->current->shadowed = shadow_in_current(tree) != NULL;
}

static void end_inner_regions(struct tree *tree, const struct region *outer, const char *ended,
                              int64_t now)
{
    while (tree->current != outer) {
        tree->did_setup |= mistake_report_unclosed(tree->current->name, ended);
        drop_shadows(tree, NULL);
        crossing_suspect(tree, now);
        tree_leave(tree, now);
    }
}

/* Ends one of the current region's shadows, or with NULL the region itself. */
static void end_begin(struct tree *tree, struct shadow *shadow, int64_t now)
{
    drop_shadows(tree, shadow);
    if (!shadow) {
        tree_leave(tree, now);
    } else if (--shadow->repeats == 0) {
        tree->shadow_count--;
        tree->current->shadowed = shadow_in_current(tree) != NULL;
    }
}

void tree_end(struct tree *tree, const char *text, int64_t now)
{
    if (is_named(tree->current, text)) {
        struct shadow *top = shadow_in_current(tree);
        if (!top || top->name_hash == tree->current->name->link.hash) {
            end_begin(tree, top, now);
            return;
        }
    }
    struct name_key key = name_key_of(text);
    struct open_begin begin = find_open(tree, &key);
    if (!begin.region) {
        const struct name *name = name_find(&tree->names, &key);
        bool crossed = name && name->region && crossing_confirm(tree, name->region, now);
        if (!crossed && !tree->forgives_strays)
            tree->did_setup |= mistake_report_stray(&key);
        return;
    }
    if (!begin.shadow && begin.region != tree->current &&
        region_has_role(begin.region, NAME_IS_CONSTRUCT) &&
        spanning_end_construct(tree, begin.region, now))
        return;
    const struct region *innermost = tree->current;
    const struct region *around = spanning_around_constructs(tree, begin.region);
    while (tree->current != around)
        tree_leave(tree, now);
    end_inner_regions(tree, begin.region, key.text, now);
    end_begin(tree, begin.shadow, now);
    spanning_resume(tree, around, innermost, now);
}

void tree_finish(struct tree *tree, int64_t now)
{
    while (tree->current) {
        if (tree->current->parent)
            region_note(tree->current, NOTE_UNCLOSED);
        tree_leave(tree, now);
    }
}

void tree_repair(struct tree *tree)
{
    tree->declined_ticks = 0;
    struct region *half_entered = *tree->guess;
    if (half_entered && half_entered->parent == tree->current && region_is_open(half_entered))
        STORE(tree->current, half_entered);
    if (!region_is_open(tree->current))
        STORE(tree->current, tree->current->parent);
    tree->guess = &tree->current->inner_guess;
}
