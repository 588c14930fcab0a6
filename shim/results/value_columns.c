#include "results/value_columns.h"

#include "config/plan.h"
#include "results/format.h"
#include "store/value_names.h"

struct names {
    const char **columns; /* sorted, so that processes with the same names have the same header */
    size_t count;
};

static void add_name(struct finish *finish, struct names *names, const char *column)
{
    for (size_t i = 0; i < finish->info.event_count; i++) {
        if (finish->info.events[i].name && same_word(finish->info.events[i].name, column))
            return;
    }
    (void)ARENA_PUSH(finish->arena, names->columns, names->count);
    size_t at = names->count - 1;
    for (; at > 0 && strcmp(names->columns[at - 1], column) > 0; at--)
        names->columns[at] = names->columns[at - 1];
    names->columns[at] = column;
}

static bool read_names(struct finish *finish, struct names *names)
{
    struct value_name head = {.next = finish->header.value_names};
    for (size_t count = 0; head.next; count++) {
        const struct value_name *original = head.next;
        if (count == MAX_VALUE_NAMES + PLAN_MAX_RAW_EVENTS ||
            !store_view_read(finish->store, original, &head, sizeof(head)) ||
            head.size > VALUE_COLUMN_SIZE)
            return false;
        const char *column =
            store_view_copy(finish->store, finish->arena, original->column, head.size, 1);
        if (!column || !is_programs_value(column) || added_value_key(column) != head.key)
            return false;
        add_name(finish, names, column);
    }
    if (finish->header.has_other_values)
        add_name(finish, names, VALUE_OTHERS);
    return true;
}

static void *with_room(struct arena *arena, const void *items, size_t count, size_t more,
                       size_t item_size)
{
    void *larger = arena_alloc(arena, (count + more) * item_size);
    return count > 0 ? memcpy(larger, items, count * item_size) : larger;
}

bool value_columns_add(struct finish *finish)
{
    struct names names = {0};
    if (!read_names(finish, &names))
        return false;
    if (names.count == 0)
        return true;
    struct arena *arena = finish->arena;
    struct result_info *info = &finish->info;
    struct slot_layout *layout = &finish->header.layout;
#define MAKE_ROOM(items, count) ((items) = with_room(arena, items, count, more, sizeof(*(items))))
    size_t more = names.count;
    MAKE_ROOM(info->events, info->event_count);
    MAKE_ROOM(layout->columns, layout->column_count);
    MAKE_ROOM(layout->terms, layout->term_count);
    for (size_t i = 0; i < names.count; i++) {
        const char *column = names.columns[i];
        info->events[info->event_count++] =
            (struct event_info){.name = column, .source = RESULT_SOURCE_ADDED};
        layout->columns[layout->column_count++] =
            (struct layout_column){(uint32_t)layout->term_count, 1};
        layout->terms[layout->term_count++] = (struct layout_term){
            .factor = 1, .source = SOURCE_ADDED, .value_key = added_value_key(column)};
    }
    return true;
}
