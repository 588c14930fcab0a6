#include "recorder/server/sampling/region_paths.h"

#include "results/csv_writer.h"

static const struct region_path *child_named(struct region_paths *paths,
                                             const struct region_path *parent,
                                             const struct name *original)
{
    struct name head;
    if (!store_view_read(paths->store, original, &head, sizeof(head)) ||
        head.last_word > MAX_REGION_NAME / sizeof(uint64_t))
        return NULL;
    uint64_t hash = hash_mix(head.link.hash, (uintptr_t)parent);
    for (struct hash_link *link = hash_table_chain(&paths->known, hash); link; link = link->next) {
        if (link->hash == hash && ((struct region_path *)link)->parent == parent)
            return (struct region_path *)link;
    }
    const char *name = store_view_copy(paths->store, &paths->arena, original->words,
                                       head.last_word + 1U, sizeof(uint64_t));
    if (!name)
        return NULL;
    struct region_path *path = arena_alloc(&paths->arena, sizeof(*path));
    *path = (struct region_path){.parent = parent, .name = name};
    hash_table_add(&paths->known, &paths->arena, &path->link, hash);
    return path;
}

const struct region_path *region_paths_find(struct region_paths *paths, const struct region *region)
{
    const struct name *names[MAX_DEPTH];
    size_t depth = 0;
    for (struct region copy;; region = copy.parent) {
        if (!store_view_read(paths->store, region, &copy, offsetof(struct region, inner_guess)))
            return NULL;
        if (!copy.parent)
            break;
        if (depth == MAX_DEPTH)
            return NULL;
        names[depth++] = copy.name;
    }
    const struct region_path *path = &paths->root;
    while (path && depth > 0)
        path = child_named(paths, path, names[--depth]);
    return path;
}

/* A region is newer than its parent, so the first that is open is the innermost. */
const struct region_path *region_paths_innermost(struct region_paths *paths,
                                                 const struct region *newest)
{
    struct region copy;
    size_t left = store_view_limit(paths->store, sizeof(copy));
    for (const struct region *region = newest;
         left-- > 0 && store_view_read(paths->store, region, &copy, sizeof(copy));
         region = copy.older) {
        if (region_is_open(&copy) || !copy.parent)
            return region_paths_find(paths, region);
    }
    return NULL;
}

static void add_names(struct text *out, const struct region_path *path)
{
    if (path->parent->parent)
        add_names(out, path->parent);
    path_add_name(out, path->name);
}

const char *region_path_spell(struct arena *arena, const struct region_path *path)
{
    if (!path->parent)
        return "/";
    size_t size = 1;
    for (const struct region_path *part = path; part->parent; part = part->parent)
        size += 2 * strlen(part->name) + 1;
    struct text text = text_in(arena_alloc(arena, size), size);
    add_names(&text, path);
    return text_string(&text);
}
