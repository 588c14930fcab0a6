/* Where a name that does not encode here comes from, and what this CPU has instead. */
#include <string.h>

#include "events/cpu_model.h"
#include "events/native_events.h"
#include "events/sysfs_events.h"

enum { MODELS_NAMED = 3, NEAREST_NAMED = 4, MASKS_NAMED = 12, STEM = 5, SHORTEST_WORD = 2 };

/* Returns the first of the name's qualifiers that the event lacks, or NULL. */
static const char *missing_qualifier(struct catalog *catalog, const struct native_name *name,
                                     const struct libpfm_event *event)
{
    struct libpfm_attribute *attributes = NULL;
    size_t count = name->qualifier_count ? libpfm_attributes(catalog, event, &attributes) : 0;
    for (size_t i = 0; i < name->qualifier_count; i++) {
        const char *qualifier = name->qualifiers[i];
        const char *key = arena_strndup(catalog->arena, qualifier, strcspn(qualifier, "="));
        bool found = word_after(key, "0x");
        for (size_t j = 0; j < count && !found; j++)
            found = same_word(attributes[j].name, key);
        if (!found)
            return key;
    }
    return NULL;
}

/* The other CPUs that have an event. */
struct owners {
    const struct libpfm_event *event; /* NULL if there are none */
    const char *list;
};

static struct owners find_owners(struct catalog *catalog, const struct native_name *name)
{
    const struct libpfm *libpfm = libpfm_open(catalog);
    struct owners owners = {.list = ""};
    size_t count = 0;
    for (size_t i = 0; i < libpfm->model_count; i++) {
        struct libpfm_model *model = &libpfm->models[i];
        const struct libpfm_event *event = model->kind == LIBPFM_CORE && !model->here
                                               ? libpfm_find(catalog, model, name->event)
                                               : NULL;
        if (!event || missing_qualifier(catalog, name, event))
            continue;
        if (count == 0)
            owners.event = event;
        /* libpfm4's "Intel Core" is what Intel sold as Core 2. */
        if (count++ < MODELS_NAMED)
            owners.list = arena_printf(catalog->arena, "%s%s%s%s (%s)", owners.list,
                                       count > 1 ? ", " : "", model->description,
                                       same_word(model->name, "core") ? " 2" : "", model->name);
    }
    if (count > MODELS_NAMED)
        owners.list =
            arena_printf(catalog->arena, "%s and %zu more", owners.list, count - MODELS_NAMED);
    return owners;
}

/* Returns the length of the next word, and moves *text to its start. */
static size_t next_word(const char **text)
{
    static const char characters[] = LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS;
    *text += strcspn(*text, characters);
    return strspn(*text, characters);
}

/* How many words of `wanted` are in `text`. Words are compared by their stems. */
static unsigned shared_words(const char *wanted, const char *text)
{
    unsigned count = 0;
    for (size_t length; (length = next_word(&wanted)) > 0; wanted += length) {
        char stem[STEM + 1] = {0};
        memcpy(stem, wanted, length < STEM ? length : STEM);
        const char *at = length >= SHORTEST_WORD ? text : "";
        size_t other = 0;
        while ((other = next_word(&at)) > 0 &&
               !(word_after(at, stem) && (length >= STEM || other == length)))
            at += other;
        count += other > 0;
    }
    return count;
}

struct ranking {
    const char *names[NEAREST_NAMED];
    unsigned scores[NEAREST_NAMED];
};

static void rank(struct ranking *ranking, const char *name, unsigned score)
{
    for (size_t i = 0; i < NEAREST_NAMED; i++) {
        if (score <= ranking->scores[i])
            continue;
        const char *displaced = ranking->names[i];
        unsigned displaced_score = ranking->scores[i];
        ranking->names[i] = name;
        ranking->scores[i] = score;
        name = displaced;
        score = displaced_score;
    }
}

static const char *ranking_text(struct arena *arena, const struct ranking *ranking)
{
    const char *text = "";
    for (size_t i = 0; i < NEAREST_NAMED && ranking->names[i]; i++)
        text = arena_printf(arena, "%s%s%s", text,
                            i ? ", " : "; the nearest here: ", ranking->names[i]);
    return text;
}

/* By the words that names and descriptions share, names counting most; then the shortest. */
static const char *nearest_events(struct catalog *catalog, const struct native_name *name,
                                  const struct libpfm_event *foreign)
{
    struct libpfm_model *cpu = libpfm_open(catalog)->cpu;
    size_t count = libpfm_events(catalog, cpu);
    struct ranking ranking = {0};
    for (const struct libpfm_event *event = cpu->events; count--; event++) {
        unsigned by_name = shared_words(name->bare, event->name);
        unsigned score = 4 * by_name + 2 * shared_words(foreign->about, event->name) +
                         shared_words(name->bare, event->about);
        if (by_name > 0)
            rank(&ranking, event->name, score * MAX_NAME_LENGTH - (unsigned)strlen(event->name));
    }
    return ranking_text(catalog->arena, &ranking);
}

static struct named_event not_on_this_cpu(struct catalog *catalog, const struct native_name *name,
                                          const struct owners *owners, const char *nearest)
{
    return event_unavailable(catalog, name->canonical, "not on this CPU (%s); it exists on %s%s",
                             catalog_cpu(catalog).description, owners->list, nearest);
}

struct named_event native_qualifier_advice(struct catalog *catalog, const struct native_name *name,
                                           const struct libpfm_event *event, const char *error)
{
    struct arena *arena = catalog->arena;
    const char *missing = missing_qualifier(catalog, name, event);
    struct libpfm_attribute *attributes = NULL;
    size_t count = libpfm_attributes(catalog, event, &attributes);
    struct spelling spelling = {.typed = missing ? missing : ""};
    struct ranking ranking = {0};
    const char *masks = "";
    for (size_t i = 0; i < count; i++) {
        spelling_offer(&spelling, attributes[i].name);
        if (!attributes[i].is_unit_mask)
            continue;
        rank(&ranking, arena_printf(arena, "%s:%s", event->name, attributes[i].name),
             1 + shared_words(spelling.typed, attributes[i].name));
        if (i <= MASKS_NAMED)
            masks = arena_printf(arena, "%s%s%s", masks, *masks ? ", " : "; its unit masks are ",
                                 i < MASKS_NAMED ? attributes[i].name : "...");
    }
    if (!missing)
        return event_mistaken(catalog, "libpfm4 refuses '%s': %s%s", name->canonical, error,
                              strstr(error, "mask") || strstr(error, "combination") ? masks : "");
    struct owners owners = find_owners(catalog, name);
    if (owners.event)
        return not_on_this_cpu(catalog, name, &owners, ranking_text(arena, &ranking));
    return event_mistaken(catalog, "%s has no unit mask or modifier '%s'%s", event->name, missing,
                          spelling.nearest ? spelling_hint(arena, &spelling) : masks);
}

/* For "pmu::EVENT" that did not resolve. Returns false if the prefix is not to blame. */
static bool prefix_advice(struct catalog *catalog, const struct native_name *name,
                          struct named_event *event)
{
    const struct libpfm *libpfm = libpfm_open(catalog);
    struct spelling spelling = {.typed = name->pmu};
    for (size_t i = 0; i < libpfm->model_count; i++) {
        if (libpfm->models[i].kind == LIBPFM_UNCORE &&
            same_word(libpfm->models[i].name, name->pmu)) {
            *event = uncore_event(catalog, name->canonical);
            return true;
        }
        spelling_offer(&spelling, libpfm->models[i].name);
    }
    if (!spelling.nearest || spelling.distance > 0) {
        *event = event_mistaken(catalog, "libpfm4 has no PMU '%s'%s", name->pmu,
                                spelling_hint(catalog->arena, &spelling));
        return true;
    }
    struct named_event bare = catalog_resolve(catalog, name->bare);
    if (bare.verdict != EVENT_ENCODED)
        return false;
    const char *cause =
        same_word(name->pmu, "ix86arch")
            ? "ix86arch:: holds only what a machine's CPUID lists, which differs between CPUs"
            : arena_printf(catalog->arena, "%s:: is another table than this CPU's", name->pmu);
    *event = event_unavailable(catalog, name->canonical, "%s; write %s, which works on %s", cause,
                               bare.name, catalog_cpu(catalog).description);
    return true;
}

static bool looks_uncore(const char *event)
{
    return word_after(event, "UNC_") || word_after(event, "RAPL_");
}

bool native_event_advice(struct catalog *catalog, const struct native_name *name,
                         struct spelling *spelling, struct named_event *event)
{
    const struct libpfm *libpfm = libpfm_open(catalog);
    if (name->pmu && prefix_advice(catalog, name, event))
        return true;
    struct owners owners = find_owners(catalog, name);
    if (owners.event && libpfm->cpu)
        *event =
            not_on_this_cpu(catalog, name, &owners, nearest_events(catalog, name, owners.event));
    else if (owners.event)
        *event = event_unavailable(catalog, name->canonical, "it exists on %s, but %s", owners.list,
                                   catalog_cpu(catalog).limitation);
    else if (looks_uncore(name->event))
        *event = uncore_event(catalog, name->canonical);
    if (owners.event || looks_uncore(name->event))
        return true;

    /* This CPU's names first, so that they win a tie. */
    struct spelling native = {.typed = name->event};
    for (int here = 1; here >= 0; here--) {
        for (size_t i = 0; i < libpfm->model_count; i++) {
            struct libpfm_model *model = &libpfm->models[i];
            size_t count = model->kind == LIBPFM_CORE && model->here == here
                               ? libpfm_events(catalog, model)
                               : 0;
            for (size_t j = 0; j < count; j++)
                spelling_offer(&native, model->events[j].name);
        }
    }
    if (native.nearest && native.distance == 0) {
        *event = event_mistaken(catalog, "no CPU has %s with these unit masks and modifiers: '%s'",
                                name->event, name->canonical);
        return true;
    }
    if (native.nearest && (!spelling->nearest || native.distance < spelling->distance))
        spelling->nearest =
            arena_printf(catalog->arena, "%s%s", native.nearest, name->bare + strlen(name->event));
    return false;
}
