#include "events/catalog.h"

#include "events/kernel_events.h"

struct named_event event_mistaken(struct catalog *catalog, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *problem = arena_vprintf(catalog->arena, format, arguments);
    va_end(arguments);
    return (struct named_event){.verdict = EVENT_MISTAKEN, .name = "", .problem = problem};
}

struct named_event event_unavailable(struct catalog *catalog, const char *name, const char *format,
                                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *problem = arena_vprintf(catalog->arena, format, arguments);
    va_end(arguments);
    return (struct named_event){.verdict = EVENT_UNAVAILABLE, .name = name, .problem = problem};
}

struct named_event event_encoded(struct catalog *catalog, const struct basic_event *basic,
                                 const char *about)
{
    struct event_part *part = arena_alloc(catalog->arena, sizeof(*part));
    *part = (struct event_part){*basic, 1};
    return (struct named_event){
        .name = basic->name, .about = about, .parts = part, .part_count = 1};
}

struct definition *catalog_find_definition(struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->definition_count; i++) {
        if (same_word(name, catalog->definitions[i].name))
            return &catalog->definitions[i];
    }
    return NULL;
}

struct named_event catalog_resolve(struct catalog *catalog, const char *name)
{
    struct named_event event;
    if (kernel_event_resolve(catalog, name, &event) || raw_event_resolve(catalog, name, &event))
        return event;
    return event_mistaken(catalog, "unknown event %s", word_quoted(catalog->arena, name));
}

void catalog_close(struct catalog *catalog)
{
    catalog->libpfm = NULL;
}
