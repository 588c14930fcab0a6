#include "cli/profile/near_misses.h"

#include "base/spelling.h"
#include "cli/profile/spell.h"
#include "cli/read/path.h"

enum { NAMED_PROGRAMS_AT_MOST = 8 };

/* -f takes a name without its namespace or module, so people type that here too. */
static bool is_in_scope(const char *region, const char *name)
{
    size_t length = strlen(region) - strlen(name);
    return word_ends_with(region, name) && length > 0 && region[length - 1] == ':';
}

static const struct node *nearest_region(const struct profile *profile,
                                         const struct view_options *options, const char *name)
{
    struct spelling spelling = {.typed = name};
    const struct node *nearest = NULL;
    for (size_t i = 0; i < profile->tree_count; i++) {
        if (!view_selects_program(options, profile->trees[i]->process.program))
            continue;
        for (const struct node *node = profile->trees[i]->root; node; node = node_next(node)) {
            if (same_word(node->region, name) || is_in_scope(node->region, name))
                return node;
            const char *before = spelling.nearest;
            spelling_offer(&spelling, node->region);
            nearest = spelling.nearest == before ? nearest : node;
        }
    }
    return nearest;
}

const char *near_miss_of_path(const struct profile *profile, const struct view_options *options,
                              const char *path)
{
    struct arena *arena = profile->arena;
    size_t length = strlen(path);
    const char *name = path_region(
        arena, arena_strndup(arena, path, length - (length > 1 && path[length - 1] == '/')));
    const struct node *node = nearest_region(profile, options, name);
    return node ? arena_printf(arena, "; the nearest is %s", spell_printable(arena, node->path))
                : "";
}

static const char *program_names(const struct profile *profile)
{
    struct arena *arena = profile->arena;
    struct hash_table seen = {0};
    const char *names = NULL;
    for (size_t i = 0; i < profile->tree_count; i++) {
        const char *program = profile->trees[i]->process.program;
        if (!hash_table_add_once(&seen, arena, hash_add_text(0, program)))
            continue;
        if (seen.count > NAMED_PROGRAMS_AT_MOST)
            return comma_list_add(arena, names, "...");
        names = comma_list_add(arena, names, spell_printable(arena, program));
    }
    return names;
}

const char *near_miss_of_filters(const struct profile *profile, const struct view_options *options)
{
    struct arena *arena = profile->arena;
    bool has_program = false;
    for (size_t i = 0; i < profile->tree_count; i++) {
        if (!view_selects_program(options, profile->trees[i]->process.program))
            continue;
        has_program = true;
        for (const struct node *node = profile->trees[i]->root; node; node = node_next(node)) {
            if (view_selects_region(options, node))
                return "no region passes the filters";
        }
    }
    if (!has_program)
        return arena_printf(arena, "--program matches none of the programs: %s",
                            program_names(profile));
    const char *pattern = options->regions[0];
    const char *miss = arena_printf(arena, "no region matches %s", word_quoted(arena, pattern));
    if (pattern[0] == '/')
        return arena_join(arena, STRINGS(miss, near_miss_of_path(profile, options, pattern)));
    const struct node *node = nearest_region(profile, options, pattern);
    return node ? arena_printf(arena, "%s; the nearest is '%s'", miss,
                               spell_printable(arena, node->region))
                : miss;
}
