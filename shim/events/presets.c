/* The format is described in config/presets/common.ini. */
#include "events/presets.h"

#include <string.h>

#include "base/ini_file.h"
#include "events/core_pmus.h"
#include "events/cpu_model.h"
#include "events/embedded.h"
#include "events/hybrid.h"
#include "events/name_list.h"

/* Later files override earlier ones. */
EMBED(presets_text, EMBED_FILE("presets/common.ini") EMBED_FILE("presets/intel.ini")
                        EMBED_FILE("presets/intel-atom.ini") EMBED_FILE("presets/amd.ini")
                            EMBED_FILE("presets/arm.ini") EMBED_FILE("presets/topdown.ini")
                                EMBED_FILE("presets/topdown2.ini"));

struct preset_section {
    const char *cpus;
    const char *needs; /* or NULL */
};

struct preset_line {
    const struct preset_section *section;
    const char *name;
    const char *field; /* what follows the dot in the key, or "" */
    const char *value;
    /* Kept with a name's first line, for each value of catalog.only_core. */
    struct definition *definitions[1 + MAX_CORE_TYPES];
};

struct presets {
    struct arena *arena;
    struct preset_line *lines;
    size_t line_count;
    struct preset_section *section;
    const char **last_value;
};

const char *preset_text(void)
{
    return presets_text;
}

static void add_line(void *context, const struct ini_line *line)
{
    struct presets *presets = context;
    struct arena *arena = presets->arena;
    if (line->kind == INI_SECTION) {
        presets->section = arena_alloc(arena, sizeof(*presets->section));
    } else if (line->kind == INI_CONTINUATION) {
        const char *before = *presets->last_value;
        *presets->last_value = arena_join(arena, STRINGS(before, *before ? " " : "", line->value));
    } else if (strcmp(line->key, "cpus") == 0 || strcmp(line->key, "needs") == 0) {
        presets->last_value =
            *line->key == 'c' ? &presets->section->cpus : &presets->section->needs;
        *presets->last_value = line->value;
    } else {
        size_t length = strcspn(line->key, ".");
        struct preset_line *added = ARENA_PUSH(arena, presets->lines, presets->line_count);
        *added = (struct preset_line){.section = presets->section,
                                      .name = arena_strndup(arena, line->key, length),
                                      .field = line->key + length + (line->key[length] == '.'),
                                      .value = line->value};
        presets->last_value = &added->value;
    }
}

static struct presets *load(struct catalog *catalog)
{
    if (!catalog->presets) {
        catalog->presets = arena_alloc(catalog->arena, sizeof(*catalog->presets));
        catalog->presets->arena = catalog->arena;
        ini_file_parse(catalog->arena, presets_text, strlen(presets_text), add_line,
                       catalog->presets);
    }
    return catalog->presets;
}

static bool has_what_it_needs(struct catalog *catalog, const char *needs, size_t core)
{
    if (same_word(needs, "smt"))
        return cpu_shares_cores(catalog);
    bool outer = catalog->in_preset;
    catalog->in_preset = true;
    bool encoded = hybrid_resolve_on(catalog, core, needs).verdict == EVENT_ENCODED;
    catalog->in_preset = outer;
    return encoded;
}

static bool applies(struct catalog *catalog, const struct preset_section *section, size_t core)
{
    bool named = strcmp(section->cpus, "*") == 0;
    const char *rest = section->cpus;
    for (const char *name; !named && (name = list_next_item(catalog->arena, &rest));)
        named = known_cpu_is_like(cpu_of_core(catalog, core), name);
    return named && (!section->needs || has_what_it_needs(catalog, section->needs, core));
}

static void take_line(struct catalog *catalog, struct definition *definition,
                      const struct preset_line *line, size_t core)
{
    if (strcmp(line->field, "metric") == 0)
        definition->kind = DEFINES_METRIC;
    else if (strcmp(line->field, "ratio") == 0)
        definition->kind = DEFINES_RATIO;
    if (strcmp(line->field, "about") == 0) {
        definition->about = line->value;
    } else if (!applies(catalog, line->section, core)) {
        return;
    } else if (strcmp(line->field, "caveat") == 0) {
        definition->caveat = line->value;
    } else {
        definition->text = *line->value ? line->value : NULL;
        definition->caveat = NULL;
    }
}

static struct definition *define(struct catalog *catalog, const struct preset_line *first,
                                 size_t core)
{
    const struct presets *presets = catalog->presets;
    struct definition *definition = arena_alloc(catalog->arena, sizeof(*definition));
    definition->name = first->name;
    definition->kind = *first->name == '@' ? DEFINES_SET : DEFINES_EVENT;
    for (const struct preset_line *line = first; line < presets->lines + presets->line_count;
         line++) {
        if (strcmp(line->name, first->name) == 0)
            take_line(catalog, definition, line, core);
    }
    return definition;
}

/* A set has every kind of core's members. Anything else shows the first definition that there is.
 */
static struct definition *define_for_all(struct catalog *catalog, const struct preset_line *first)
{
    struct definition *whole = define(catalog, first, 0);
    for (size_t core = 1; core < core_pmus(catalog)->count; core++) {
        struct definition *own = define(catalog, first, core);
        if (!whole->text)
            whole = own;
        else if (own->text && whole->kind == DEFINES_SET)
            whole->text = arena_join(catalog->arena, STRINGS(whole->text, ", ", own->text));
    }
    return whole;
}

struct definition *preset_find(struct catalog *catalog, const char *name)
{
    const struct presets *presets = load(catalog);
    for (struct preset_line *line = presets->lines; line < presets->lines + presets->line_count;
         line++) {
        if (!same_word(line->name, name))
            continue;
        size_t only = catalog->only_core;
        if (!line->definitions[only])
            line->definitions[only] =
                only ? define(catalog, line, only - 1) : define_for_all(catalog, line);
        return line->definitions[only];
    }
    return NULL;
}

size_t preset_names(struct catalog *catalog, const char ***names)
{
    const struct presets *presets = load(catalog);
    size_t count = 0;
    for (size_t i = 0; i < presets->line_count; i++) {
        if (strcmp(presets->lines[i].field, "about") == 0)
            *ARENA_PUSH(catalog->arena, *names, count) = presets->lines[i].name;
    }
    return count;
}

struct named_event preset_undefined(struct catalog *catalog, const char *name)
{
    struct cpu_model cpu = catalog_cpu(catalog);
    struct named_event event =
        cpu.limitation ? event_unavailable(catalog, name, "not defined: %s", cpu.limitation)
                       : event_unavailable(catalog, name, "not defined for %s",
                                           cpu.description ? cpu.description : "this CPU");
    event.undefined = true;
    return event;
}
