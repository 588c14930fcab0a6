/* The format is described in config/presets/common.ini. */
#include "events/presets.h"

#include <string.h>

#include "events/core_pmus.h"
#include "events/cpu_model.h"
#include "events/embedded.h"
#include "events/hybrid.h"
#include "events/name_list.h"

/* Later files override earlier ones. */
EMBED(presets_text,
      EMBED_FILE("presets/common.ini") EMBED_FILE("presets/intel.ini")
          EMBED_FILE("presets/intel-atom.ini") EMBED_FILE("presets/amd.ini")
              EMBED_FILE("presets/arm.ini") EMBED_FILE("presets/topdown.ini")
                  EMBED_FILE("presets/topdown2.ini") EMBED_FILE("presets/sockets.ini"));

/* Where a key starts in the text, and where its section's `cpus` and `needs` do. */
struct preset_line {
    const char *key;
    const struct preset_section {
        const char *cpus;
        const char *needs; /* or NULL */
    } * section;
};

/* A name that was asked for, with its definition for each value of catalog.only_core. */
struct preset {
    const char *name;
    struct definition *definitions[1 + MAX_CORE_TYPES];
};

struct presets {
    struct preset_line *lines;
    size_t line_count;
    struct preset **found;
    size_t found_count;
};

const char *preset_text(void)
{
    return presets_text;
}

/*
 * Only notes where the keys are. Reading every value, as a config's are read, would add a
 * millisecond to each process; a test holds these files to the plain form that this takes.
 */
static struct presets *load(struct catalog *catalog)
{
    if (catalog->presets)
        return catalog->presets;
    struct presets *presets = catalog->presets = arena_alloc(catalog->arena, sizeof(*presets));
    struct preset_section *section = NULL;
    for (const char *line = presets_text; *line; line = strchr(line, '\n') + 1) {
        if (word_after(line, "cpus =")) {
            section = arena_alloc(catalog->arena, sizeof(*section));
            section->cpus = line;
        } else if (section && word_after(line, "needs =")) {
            section->needs = line;
        } else if (!strchr("[; \n", *line)) {
            *ARENA_PUSH(catalog->arena, presets->lines, presets->line_count) =
                (struct preset_line){line, section};
        }
    }
    return presets;
}

/* With its indented lines. */
static const char *value_of(struct arena *arena, const char *key)
{
    const char *value = "";
    const char *at = strchr(key, '=') + 1;
    do {
        size_t length = strcspn(at, "\n");
        value =
            arena_join(arena, STRINGS(value, *value ? " " : "", word_trimmed(arena, at, length)));
        at += length + 1;
    } while (*at == ' ');
    return value;
}

/* What follows the name in a key, as ".about = ..."; NULL if the key is another name's. */
static const char *field_of(const struct preset_line *line, const char *name)
{
    const char *rest = word_after(line->key, name);
    return rest && (*rest == '.' || *rest == ' ') ? rest : NULL;
}

static const char *name_of(struct arena *arena, const struct preset_line *line)
{
    return arena_strndup(arena, line->key, strcspn(line->key, ". "));
}

static bool has_what_it_needs(struct catalog *catalog, const char *needs, size_t core)
{
    if (same_word(needs, "smt"))
        return cpu_shares_cores(catalog);
    if (word_after(needs, "id ")) {
        struct cpu_id id = cpu_id_here(catalog, core);
        return !catalog->cpu_model && cpu_id_matches(&id, word_after(needs, "id "));
    }
    bool outer = catalog->in_preset;
    catalog->in_preset = true;
    bool encoded = hybrid_resolve_on(catalog, core, needs).verdict == EVENT_ENCODED;
    catalog->in_preset = outer;
    return encoded;
}

static bool applies(struct catalog *catalog, const struct preset_section *section, size_t core)
{
    const char *rest = value_of(catalog->arena, section->cpus);
    bool named = strcmp(rest, "*") == 0;
    for (const char *name; !named && (name = list_next_item(catalog->arena, &rest));)
        named = known_cpu_is_like(cpu_of_core(catalog, core), name);
    return named && (!section->needs ||
                     has_what_it_needs(catalog, value_of(catalog->arena, section->needs), core));
}

static void take_line(struct catalog *catalog, struct definition *definition,
                      const struct preset_line *line, size_t core)
{
    const char *field = field_of(line, definition->name);
    if (!field)
        return;
    if (word_after(field, ".metric"))
        definition->kind = DEFINES_METRIC;
    else if (word_after(field, ".ratio"))
        definition->kind = DEFINES_RATIO;
    bool about = word_after(field, ".about");
    if (!about && !applies(catalog, line->section, core))
        return;
    const char *value = value_of(catalog->arena, line->key);
    if (about) {
        definition->about = value;
    } else if (word_after(field, ".caveat")) {
        definition->caveat = value;
    } else if (word_after(field, ".fallback")) {
        definition->fallback = value;
    } else {
        definition->text = *value ? value : NULL;
        definition->caveat = NULL;
    }
}

static struct definition *define(struct catalog *catalog, const char *name, size_t core)
{
    struct definition *definition = arena_alloc(catalog->arena, sizeof(*definition));
    definition->name = name;
    definition->kind = *name == '@' ? DEFINES_SET : DEFINES_EVENT;
    for (size_t i = 0; i < catalog->presets->line_count; i++)
        take_line(catalog, definition, &catalog->presets->lines[i], core);
    return definition;
}

/* A set has every kind of core's members. Anything else shows the first definition there is. */
static struct definition *define_for_all(struct catalog *catalog, const char *name)
{
    struct definition *whole = define(catalog, name, 0);
    for (size_t core = 1; core < core_pmus(catalog)->count; core++) {
        struct definition *own = define(catalog, name, core);
        if (!whole->text)
            whole = own;
        else if (own->text && whole->kind == DEFINES_SET)
            whole->text = arena_join(catalog->arena, STRINGS(whole->text, ", ", own->text));
    }
    return whole;
}

static struct preset *look_up(struct catalog *catalog, const char *name)
{
    struct presets *presets = load(catalog);
    for (size_t i = 0; i < presets->found_count; i++) {
        if (same_word(presets->found[i]->name, name))
            return presets->found[i];
    }
    for (size_t i = 0; i < presets->line_count; i++) {
        if (field_of(&presets->lines[i], name)) {
            struct preset *preset = arena_alloc(catalog->arena, sizeof(*preset));
            preset->name = name_of(catalog->arena, &presets->lines[i]);
            return *ARENA_PUSH(catalog->arena, presets->found, presets->found_count) = preset;
        }
    }
    return NULL;
}

struct definition *preset_find(struct catalog *catalog, const char *name)
{
    struct preset *preset =
        name[strspn(name, WORD_CHARACTERS "@-")] ? NULL : look_up(catalog, name);
    if (!preset)
        return NULL;
    size_t only = catalog->only_core;
    if (!preset->definitions[only])
        preset->definitions[only] =
            only ? define(catalog, preset->name, only - 1) : define_for_all(catalog, preset->name);
    return preset->definitions[only];
}

size_t preset_names(struct catalog *catalog, const char ***names)
{
    const struct presets *presets = load(catalog);
    size_t count = 0;
    for (size_t i = 0; i < presets->line_count; i++) {
        const char *key = presets->lines[i].key;
        if (word_after(key + strcspn(key, ". "), ".about"))
            *ARENA_PUSH(catalog->arena, *names, count) =
                name_of(catalog->arena, &presets->lines[i]);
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
