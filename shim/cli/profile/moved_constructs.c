#include "cli/profile/moved_constructs.h"

#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"

#define CONSTRUCT_INFIX ".omp"
#define WAIT_SUFFIX ".wait"

/* FUNCTION.omp@FILE:LINE, or FUNCTION.ompNUMBER */
struct construct {
    const char *name;
    const char *function;
    const char *file; /* "" for a number */
    unsigned long place;
};

struct constructs {
    struct construct *items;
    size_t count;
};

bool is_construct_name(const char *region)
{
    const char *infix = strstr(region, CONSTRUCT_INFIX);
    if (!infix)
        return false;
    const char *rest = infix + strlen(CONSTRUCT_INFIX);
    const char *after_number = rest + strspn(rest, DIGITS);
    return *rest == '@' || !*after_number || strcmp(after_number, WAIT_SUFFIX) == 0;
}

static bool parse(struct arena *arena, const char *name, struct construct *construct)
{
    const char *end = name + strlen(name);
    const char *digits = end;
    while (digits > name && strchr(DIGITS, digits[-1]))
        digits--;
    const char *infix = digits < end ? strstr(name, CONSTRUCT_INFIX) : NULL;
    const char *rest = infix ? infix + strlen(CONSTRUCT_INFIX) : NULL;
    if (!rest || (rest != digits && (*rest != '@' || digits[-1] != ':')))
        return false;
    *construct = (struct construct){name, arena_strndup(arena, name, (size_t)(infix - name)),
                                    arena_strndup(arena, rest, (size_t)(digits - rest)),
                                    strtoul(digits, NULL, 10)};
    return true;
}

static int in_source_order(const void *first, const void *second)
{
    const struct construct *one = first;
    const struct construct *other = second;
    int order = strcmp(one->function, other->function);
    order = order ? order : strcmp(one->file, other->file);
    return order ? order : (one->place > other->place) - (one->place < other->place);
}

static struct constructs constructs_of(struct arena *arena, const struct pairing *pairing,
                                       enum side side)
{
    struct constructs found = {0};
    struct hash_table seen = {0};
    struct construct construct;
    for (size_t i = 0; i < pairing->trial_counts[side]; i++) {
        for (const struct node *node = pairing->trials[side][i]->root; node;
             node = node_next(node)) {
            if (is_construct_name(node->region) &&
                hash_table_add_once(&seen, arena, hash_add_text(0, node->region)) &&
                parse(arena, node->region, &construct))
                *ARENA_PUSH(arena, found.items, found.count) = construct;
        }
    }
    if (found.count > 0)
        qsort(found.items, found.count, sizeof(construct), in_source_order);
    return found;
}

/* Takes those of `function`, and any before them, off the front. */
static struct constructs take_those_of(struct constructs *all, const char *function)
{
    for (; all->count > 0 && strcmp(all->items->function, function) < 0; all->count--)
        all->items++;
    struct constructs taken = {all->items, 0};
    for (; all->count > 0 && strcmp(all->items->function, function) == 0; all->count--) {
        all->items++;
        taken.count++;
    }
    return taken;
}

struct renaming {
    struct hash_link link;
    const char *old;
    const char *new;
};

static void add_renaming(struct arena *arena, struct hash_table *renamings, const char *old,
                         const char *new)
{
    struct renaming *renaming = arena_alloc(arena, sizeof(*renaming));
    *renaming = (struct renaming){.old = old, .new = new};
    hash_table_add(renamings, arena, &renaming->link, hash_add_text(0, old));
}

static const char *new_name(const void *renamings, const char *region)
{
    for (struct hash_link *link = hash_table_chain(renamings, hash_add_text(0, region)); link;
         link = link->next) {
        const struct renaming *renaming = CONTAINER_OF(link, struct renaming, link);
        if (strcmp(renaming->old, region) == 0)
            return renaming->new;
    }
    return region;
}

void moved_constructs_rename(struct arena *arena, const struct pairing *pairing,
                             struct moved_constructs *moves)
{
    struct constructs all_old = constructs_of(arena, pairing, OLD);
    struct constructs all_new = constructs_of(arena, pairing, NEW);
    struct hash_table renamings = {0};
    while (all_old.count > 0) {
        const char *function = all_old.items->function;
        struct constructs old = take_those_of(&all_old, function);
        struct constructs new = take_those_of(&all_new, function);
        /* Numbers do not move with the lines, so other numbers are other constructs. */
        if (old.count != new.count || (!*old.items->file && !*new.items->file))
            continue;
        for (size_t i = 0; i < old.count; i++) {
            const char *from = old.items[i].name;
            const char *to = new.items[i].name;
            if (strcmp(from, to) == 0)
                continue;
            add_renaming(arena, &renamings, from, to);
            add_renaming(arena, &renamings, arena_printf(arena, "%s" WAIT_SUFFIX, from),
                         arena_printf(arena, "%s" WAIT_SUFFIX, to));
            *moves = (struct moved_constructs){moves->count + 1, {from, to}};
        }
    }
    for (size_t i = 0; renamings.count > 0 && i < pairing->trial_counts[OLD]; i++)
        call_tree_rename(arena, pairing->trials[OLD][i], new_name, &renamings);
}
