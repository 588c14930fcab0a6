#include "cli/profile/definitions.h"

#define FORMULA "formula"
#define CONFLICTING "conflicting"
#define PART "part"
#define PART_PROCESSES "(processes)"
#define PART_TIME "(time)"

static const char *escaped(struct arena *arena, const char *text)
{
    size_t size = sizeof("\\xNN") * strlen(text) + 1;
    struct text out = text_in(arena_alloc(arena, size), size);
    text_add_printable(&out, text, "\\|;");
    return text_string(&out);
}

static const char *spell_item(struct arena *arena, bool is_first, const char *name,
                              const char *source, const char *text)
{
    return arena_printf(arena, "%s%s|%s|%s", is_first ? "" : ";", escaped(arena, name),
                        escaped(arena, source), escaped(arena, text ? text : ""));
}

const char *definitions_spell(const struct profile *profile, const size_t measures[], size_t count)
{
    struct arena *arena = profile->arena;
    const char **parts = NULL;
    size_t part_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct measure *measure = &profile->measures[measures[i]];
        const char *source = measure->conflicting    ? CONFLICTING
                             : measure->formula_text ? FORMULA
                                                     : measure->source;
        const char *text = measure->formula_text ? measure->formula_text : measure->encoding;
        if (!source)
            continue;
        const char *part = spell_item(arena, part_count == 0, measure->name, source, text);
        *ARENA_PUSH(arena, parts, part_count) = part;
    }
    const struct saved_part saved = saved_part_of(profile);
    const char *const chosen[][2] = {{PART_PROCESSES, saved.processes}, {PART_TIME, saved.time}};
    for (size_t i = 0; i < COUNT_OF(chosen); i++) {
        if (!chosen[i][1])
            continue;
        const char *part = spell_item(arena, part_count == 0, chosen[i][0], PART, chosen[i][1]);
        *ARENA_PUSH(arena, parts, part_count) = part;
    }
    *ARENA_PUSH(arena, parts, part_count) = NULL;
    return arena_join(arena, parts);
}

/* NULL if it is empty. */
static const char *next_field(struct arena *arena, char **rest)
{
    const char *field = strsep(rest, "|");
    return field && *field ? result_info_unescape(arena, field) : NULL;
}

void definitions_learn(struct profile *profile, struct arena *scratch, const char *cell)
{
    for (char *items = arena_strdup(scratch, cell); items;) {
        char *rest = strsep(&items, ";");
        const char *name = next_field(scratch, &rest);
        const char *source = next_field(scratch, &rest);
        const char *text = next_field(scratch, &rest);
        if (text_equal(source, PART))
            saved_part_learn(profile,
                             (struct saved_part){text_equal(name, PART_PROCESSES) ? text : NULL,
                                                 text_equal(name, PART_TIME) ? text : NULL});
        size_t measure = name ? measure_find(profile, name) : NO_MEASURE;
        if (measure == NO_MEASURE)
            continue;
        struct result_info info = {
            .events = &(struct event_info){.name = name, .source = source, .encoding = text},
            .metrics = &(struct metric_info){.name = name, .formula = text},
        };
        if (text_equal(source, CONFLICTING))
            profile->measures[measure].conflicting = true;
        else
            *(text_equal(source, FORMULA) ? &info.metric_count : &info.event_count) = 1;
        measures_learn(profile, &info);
    }
}
