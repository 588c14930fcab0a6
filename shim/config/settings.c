/* Collects what the config file and the environment say, and decides which of them holds. */
#include <errno.h>
#include <string.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/ini_file.h"
#include "config/loader.h"

#define PREFIX "REGIONSTAT_"

enum { MAX_SETTINGS = 4096, LONGEST_FORMULA = 16384 };

/* The value of REGIONSTAT_<name>, or NULL if it is unset or empty. */
static const char *variable_value(const struct plan_request *request, const char *name)
{
    if (!name)
        return NULL;
    char buffer[64];
    struct text variable = TEXT_IN(buffer);
    TEXT_ADD(&variable, PREFIX, name);
    return environment_get(request->environment, text_string(&variable));
}

static const char *variable_origin(struct loader *loader, const char *name, const char *flag)
{
    const char *variable = arena_join(loader->arena, STRINGS(PREFIX, name));
    for (const char *const *set = loader->request->set_by_flags; flag && set && *set; set++) {
        if (strcmp(*set, variable) == 0)
            return flag;
    }
    return variable;
}

struct file_reading {
    struct loader *loader;
    const char *path;
    bool bad_section;      /* said once, for all its keys */
    const struct key *key; /* that a further line would continue */
};

static bool check_section(struct loader *loader, const char *origin, const char *section)
{
    for (const struct key *key = config_keys; key->section; key++) {
        if (same_word(section, key->section))
            return true;
    }
    struct spelling spelling = {.typed = section};
    for (const struct key *key = config_keys; key->section; key++)
        spelling_offer(&spelling, key->section);
    loader_mistake(loader, origin, "unknown section %s%s", word_quoted(loader->arena, section),
                   spelling.nearest
                       ? spelling_hint(loader->arena, &spelling)
                       : "; there are counters, events, metrics, regions, labels and output");
    return false;
}

static const struct key *find_key(const struct ini_line *line)
{
    for (const struct key *key = config_keys; key->section; key++) {
        if (same_word(line->section, key->section) &&
            (!key->name || same_word(line->key, key->name)))
            return key;
    }
    return NULL;
}

static void refuse_key(struct loader *loader, const char *origin, const struct ini_line *line)
{
    struct arena *arena = loader->arena;
    struct spelling spelling = {.typed = line->key};
    const char *home = NULL;
    const char *valid = "";
    for (const struct key *key = config_keys; key->section; key++) {
        if (key->name && same_word(line->key, key->name))
            home = key->section;
        if (same_word(line->section, key->section)) {
            spelling_offer(&spelling, key->name);
            valid = arena_printf(arena, "%s%s %s", valid, *valid ? "," : "; it has", key->name);
        }
    }
    const char *typed = word_quoted(arena, line->key);
    if (home && !spelling.nearest)
        loader_mistake(loader, origin, "%s belongs under [%s]", typed, home);
    else if (!*line->section)
        loader_mistake(loader, origin, "%s stands before any [section]", typed);
    else
        loader_mistake(loader, origin, "unknown key %s in [%s]%s", typed, line->section,
                       spelling.nearest ? spelling_hint(arena, &spelling) : valid);
}

/* Returns false if the setting is left out. */
static bool add_setting(struct loader *loader, struct setting setting)
{
    for (size_t i = 0; setting.key->form != LIST && i < loader->setting_count; i++) {
        const struct setting *earlier = &loader->settings[i];
        if (earlier->key != setting.key || !same_word(earlier->name, setting.name))
            continue;
        if (strcmp(earlier->value, setting.value) != 0)
            loader_mistake(loader, setting.origin, "%s is already set, at %s",
                           word_quoted(loader->arena, setting.name), earlier->origin);
        return false;
    }
    if (loader->setting_count == MAX_SETTINGS) {
        loader_mistake(loader, setting.origin, "the file has over %d settings", MAX_SETTINGS);
        return false;
    }
    *ARENA_PUSH(loader->arena, loader->settings, loader->setting_count) = setting;
    return true;
}

static void continue_setting(struct file_reading *reading, struct setting line)
{
    struct loader *loader = reading->loader;
    if (line.key->form == LIST) {
        add_setting(loader, line);
        return;
    }
    struct setting *last = &loader->settings[loader->setting_count - 1];
    if (line.key->form == ONE_VALUE && *last->value) {
        loader_mistake(loader, line.origin, "expected 'key = value', not %s: %s takes one line",
                       word_quoted(loader->arena, line.value), line.name);
    } else if (strlen(last->value) + strlen(line.value) > LONGEST_FORMULA) {
        loader_mistake(loader, line.origin, "the value is over %d bytes long", LONGEST_FORMULA);
        loader->setting_count--;
        reading->key = NULL;
    } else {
        last->value =
            arena_printf(loader->arena, "%s%s%s", last->value, *last->value ? " " : "", line.value);
    }
}

static void visit_line(void *context, const struct ini_line *line)
{
    struct file_reading *reading = context;
    struct loader *loader = reading->loader;
    if (loader_gave_up(loader))
        return;
    const char *origin = arena_printf(loader->arena, "%s:%u", reading->path, line->number);
    struct setting setting = {reading->key, line->key, line->value, origin};
    if (line->kind == INI_CONTINUATION) {
        if (setting.key)
            continue_setting(reading, setting);
        return;
    }
    reading->key = NULL;
    if (line->kind == INI_MALFORMED) {
        loader_mistake(loader, origin, "%s", line->value);
    } else if (line->kind == INI_SECTION) {
        reading->bad_section = !check_section(loader, origin, line->section);
    } else if (!reading->bad_section) {
        setting.key = find_key(line);
        if (!setting.key)
            refuse_key(loader, origin, line);
        else if (add_setting(loader, setting))
            reading->key = setting.key;
    }
}

static void read_file(struct loader *loader, const char *path)
{
    char *contents = NULL;
    ssize_t length = file_read_all(loader->arena, path, PLAN_MAX_CONFIG_BYTES, &contents);
    struct file_reading reading = {.loader = loader, .path = path};
    if (length == -EFBIG)
        loader_mistake(loader, path, "a config holds at most %d bytes", PLAN_MAX_CONFIG_BYTES);
    else if (length < 0)
        loader_mistake(loader, path, "cannot read the config: %s", text_of_errno((int)-length));
    else
        ini_file_parse(loader->arena, contents, (size_t)length, visit_line, &reading);
}

/* An empty value leaves the default, and a variable replaces the file's key; labels add up. */
static void drop_void_settings(struct loader *loader)
{
    size_t kept = 0;
    for (size_t i = 0; i < loader->setting_count; i++) {
        const struct setting *setting = &loader->settings[i];
        if (!setting->key->name ||
            (*setting->value && !variable_value(loader->request, setting->key->variable)))
            loader->settings[kept++] = *setting;
    }
    loader->setting_count = kept;
}

/* Other names are left alone: scripts and the shim itself have variables with this prefix. */
static void check_variable(struct loader *loader, const char *entry)
{
    const char *name = arena_strndup(loader->arena, entry, strcspn(entry, "="));
    struct spelling spelling = {.typed = name + strlen(PREFIX), .most_slips = 1};
    for (const struct key *key = config_keys; key->section; key++) {
        if (key->variable)
            spelling_offer(&spelling, key->variable);
    }
    spelling_offer(&spelling, "CONFIG");
    if (spelling.nearest && spelling.distance > 0)
        loader_mistake(loader, name, "unknown variable; did you mean '" PREFIX "%s'?",
                       spelling.nearest);
}

void settings_read(struct loader *loader, bool checks_variables)
{
    const struct plan_request *request = loader->request;
    bool any_variable = false;
    for (char *const *entry = request->environment; entry && *entry; entry++) {
        if (**entry == *PREFIX && strncmp(*entry, PREFIX, strlen(PREFIX)) == 0) {
            if (checks_variables)
                check_variable(loader, *entry);
            any_variable = true;
        }
    }
    if (!any_variable)
        return;
    const char *path = variable_value(request, "CONFIG");
    if (path)
        read_file(loader, path);
    drop_void_settings(loader);
    for (const struct key *key = config_keys; key->section; key++) {
        const char *value = variable_value(request, key->variable);
        if (value)
            *ARENA_PUSH(loader->arena, loader->settings, loader->setting_count) =
                (struct setting){key, NULL, arena_strdup(loader->arena, value),
                                 variable_origin(loader, key->variable, key->flag)};
    }
}
