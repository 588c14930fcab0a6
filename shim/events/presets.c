/* The format is described in config/presets/common.ini. */
#include "events/presets.h"

#include <string.h>

#include "base/ini_file.h"
#include "events/cpu_model.h"
#include "events/name_list.h"

/* Later files override earlier ones. */
__asm__(".pushsection .rodata.preset_text, \"a\"\n"
        "preset_text:\n"
        ".incbin \"config/presets/common.ini\"\n"
        ".incbin \"config/presets/intel.ini\"\n"
        ".incbin \"config/presets/amd.ini\"\n"
        ".incbin \"config/presets/arm.ini\"\n"
        ".byte 0\n"
        ".globl preset_text\n"
        ".hidden preset_text\n"
        ".popsection");

struct preset_line {
    const char *cpus;
    const char *name;
    const char *field; /* what follows the dot in the key, or "" */
    const char *value;
    struct definition *definition; /* kept with a name's first line */
};

struct presets {
    struct arena *arena;
    struct preset_line *lines;
    size_t line_count;
};

static void add_line(void *context, const struct ini_line *line)
{
    struct presets *presets = context;
    struct preset_line *last =
        presets->line_count ? &presets->lines[presets->line_count - 1] : NULL;
    if (line->kind == INI_CONTINUATION && last) {
        last->value = arena_printf(presets->arena, "%s %s", last->value, line->value);
    } else if (line->kind == INI_KEY) {
        size_t length = strcspn(line->key, ".");
        const char *cpus = !last ? "" : strcmp(last->name, "cpus") == 0 ? last->value : last->cpus;
        *ARENA_PUSH(presets->arena, presets->lines, presets->line_count) =
            (struct preset_line){.cpus = cpus,
                                 .name = arena_strndup(presets->arena, line->key, length),
                                 .field = line->key + length + (line->key[length] == '.'),
                                 .value = line->value};
    }
}

static struct presets *load(struct catalog *catalog)
{
    if (!catalog->presets) {
        catalog->presets = arena_alloc(catalog->arena, sizeof(*catalog->presets));
        catalog->presets->arena = catalog->arena;
        ini_file_parse(catalog->arena, preset_text, strlen(preset_text), add_line,
                       catalog->presets);
    }
    return catalog->presets;
}

static bool applies(struct catalog *catalog, const char *cpus)
{
    for (const char *item; (item = list_next_item(catalog->arena, &cpus));) {
        if (cpu_matches(catalog, item))
            return true;
    }
    return false;
}

static void take_line(struct catalog *catalog, struct definition *definition,
                      const struct preset_line *line)
{
    if (strcmp(line->field, "metric") == 0)
        definition->kind = DEFINES_METRIC;
    else if (strcmp(line->field, "ratio") == 0)
        definition->kind = DEFINES_RATIO;
    if (strcmp(line->field, "about") == 0) {
        definition->about = line->value;
    } else if (!applies(catalog, line->cpus)) {
        return;
    } else if (strcmp(line->field, "caveat") == 0) {
        definition->caveat = line->value;
    } else {
        definition->text = *line->value ? line->value : NULL;
        definition->caveat = NULL;
    }
}

struct definition *preset_find(struct catalog *catalog, const char *name)
{
    if (same_word(name, "cpus"))
        return NULL;
    const struct presets *presets = load(catalog);
    struct definition *definition = NULL;
    for (size_t i = 0; i < presets->line_count; i++) {
        struct preset_line *line = &presets->lines[i];
        if (!same_word(line->name, name))
            continue;
        if (line->definition)
            return line->definition;
        if (!definition) {
            definition = line->definition = arena_alloc(catalog->arena, sizeof(*definition));
            definition->name = line->name;
            definition->kind = *name == '@' ? DEFINES_SET : DEFINES_EVENT;
        }
        take_line(catalog, definition, line);
    }
    return definition;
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

size_t preset_models(struct catalog *catalog, const char ***names)
{
    const struct presets *presets = load(catalog);
    size_t count = 0;
    for (size_t i = 0; i < presets->line_count; i++) {
        const char *rest = strcmp(presets->lines[i].name, "cpus") ? "" : presets->lines[i].value;
        for (const char *item; (item = list_next_item(catalog->arena, &rest));) {
            bool skip = strpbrk(item, "*/");
            for (size_t j = 0; j < count && !skip; j++)
                skip = same_word((*names)[j], item);
            if (!skip)
                *ARENA_PUSH(catalog->arena, *names, count) = item;
        }
    }
    return count;
}

struct named_event preset_undefined(struct catalog *catalog, const char *name)
{
    struct cpu_model cpu = catalog_cpu(catalog);
    bool no_tables = cpu.limitation && cpu_vendor(catalog) != VENDOR_ARM;
    struct named_event event = event_unavailable(
        catalog, name, "not defined for %s%s%s", cpu.description ? cpu.description : "this CPU",
        no_tables ? ": " : "", no_tables ? cpu.limitation : "");
    event.undefined = true;
    return event;
}
