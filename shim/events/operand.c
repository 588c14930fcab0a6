#include "events/operand.h"

#include <string.h>

#include "events/core_pmus.h"
#include "events/socket_events.h"

/* Whether `text` starts with "pmu/terms/", as opposed to two divisions. */
static bool starts_with_pmu(struct catalog *catalog, const char *text, const char *slash)
{
    const char *closing = strchr(slash + 1, '/');
    if (!closing || closing - text > MAX_NAME_LENGTH)
        return false;
    const char *pmu = word_in_lower_case(
        catalog->arena, arena_strndup(catalog->arena, text, (size_t)(slash - text)));
    if (slash[1 + strspn(slash + 1, WORD_CHARACTERS BLANKS ",")] == '=')
        return true;
    return slash + 1 + strspn(slash + 1, WORD_CHARACTERS ".-:,='") == closing &&
           (same_word(pmu, "cpu") || word_after(pmu, "cpu_") || same_word(pmu, "msr") ||
            pmu_read(catalog, pmu, "type") ||
            (!catalog_user_definition(catalog, pmu) && socket_pmu_is_named(catalog, pmu)));
}

/* The most of `text` that could be one name. */
static size_t longest_name(struct catalog *catalog, const char *text)
{
    static const char delimiters[] = BLANKS "+*/(),^%";
    const char *end = text + strcspn(text, delimiters);
    if (end > text && *end == '/' && starts_with_pmu(catalog, text, end)) {
        end = strchr(end + 1, '/') + 1;
        end += strspn(end, WORD_CHARACTERS ":");
    }
    size_t length = 0;
    for (int dashes = 0; text + length < end && length <= MAX_NAME_LENGTH; length++) {
        if (text[length] == '-' && ++dashes > MAX_NAME_DASHES)
            break;
    }
    return length;
}

static struct operand look_up(struct catalog *catalog, const char *name, bool in_metric)
{
    if (in_metric &&
        (same_word(name, "calls") || same_word(name, "time_ns") || same_word(name, "elapsed_ns")))
        return (struct operand){.column = word_in_lower_case(catalog->arena, name)};
    struct operand operand = {.event = catalog_resolve(catalog, name)};
    if (in_metric && operand.event.verdict == EVENT_MISTAKEN) {
        struct definition *definition = catalog_find_definition(catalog, name);
        if (definition && (definition->kind == DEFINES_METRIC || definition->kind == DEFINES_RATIO))
            return (struct operand){.metric = definition};
    }
    return operand;
}

/* Whether a name with a '-' exists. No native name has one, so this loads no library. */
static bool is_dashed_name(struct catalog *catalog, const char *name)
{
    bool was_trying = catalog->trying;
    catalog->trying = true;
    bool exists = catalog_resolve(catalog, name).verdict != EVENT_MISTAKEN;
    catalog->trying = was_trying;
    return exists || catalog_user_definition(catalog, name);
}

/* Event names hold '-', so a name is tried whole, then up to each '-' from the last. */
size_t operand_find(struct catalog *catalog, const char *text, bool in_metric,
                    struct operand *operand, const char **error)
{
    const char *whole = arena_strndup(catalog->arena, text, longest_name(catalog, text));
    char *name = arena_strdup(catalog->arena, whole);
    for (char *dash; (dash = strrchr(name, '-')) && !is_dashed_name(catalog, name);)
        *dash = '\0';
    if (!*name)
        return 0;
    *operand = look_up(catalog, name, in_metric);
    if (operand->event.verdict != EVENT_MISTAKEN)
        return strlen(name);
    bool cut = strcmp(name, whole) != 0 && !strchr(name, '-');
    *error = cut ? catalog_resolve(catalog, whole).problem : operand->event.problem;
    return 0;
}

const char *definition_enter(struct catalog *catalog, struct definition *definition,
                             struct scope *outer)
{
    if (definition->being_resolved)
        return arena_printf(catalog->arena, "'%s' is defined by itself", definition->name);
    if (catalog->depth == MAX_DEFINITION_DEPTH)
        return arena_printf(catalog->arena, "definitions are nested more than %d deep",
                            MAX_DEFINITION_DEPTH);
    definition->being_resolved = true;
    catalog->depth++;
    *outer = (struct scope){catalog->in_preset, catalog->only_core};
    catalog->in_preset = !definition->origin;
    /* The user's definitions are the same on every kind of core. */
    catalog->only_core = definition->origin ? 0 : catalog->only_core;
    return NULL;
}

void definition_leave(struct catalog *catalog, struct definition *definition,
                      const struct scope *outer)
{
    definition->being_resolved = false;
    catalog->depth--;
    catalog->in_preset = outer->in_preset;
    catalog->only_core = outer->only_core;
}
