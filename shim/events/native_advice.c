/* Where a name that does not encode here comes from, and what this CPU has instead. */
#include "events/native_advice.h"

#include <string.h>

#include "events/cpu_model.h"
#include "events/socket_events.h"
#include "events/vendor_events.h"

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
    size_t count;
    const char *list;
    const char *about; /* what libpfm4 says of it, or "" */
};

static void add_owner(struct arena *arena, struct owners *owners, const char *description,
                      const char *name)
{
    /* libpfm4's "Intel Core" is what Intel sold as Core 2. */
    if (owners->count++ < MODELS_NAMED)
        owners->list = arena_printf(arena, "%s%s%s%s (%s)", owners->list, *owners->list ? ", " : "",
                                    description, same_word(name, "core") ? " 2" : "", name);
}

static struct owners find_owners(struct catalog *catalog, const struct native_name *name)
{
    struct arena *arena = catalog->arena;
    struct owners owners = {.list = "", .about = ""};
    const struct known_cpus *cpus = known_cpus(catalog);
    for (const struct known_cpu *cpu = cpus->each; cpu < cpus->each + cpus->count; cpu++) {
        if (!cpu->only_architectural && vendor_event_is_on(arena, cpu, name))
            add_owner(arena, &owners, cpu->description, cpu->name);
    }
    const struct libpfm *libpfm = libpfm_open(catalog);
    for (size_t i = 0; i < libpfm->model_count; i++) {
        struct libpfm_model *model = &libpfm->models[i];
        const struct libpfm_event *event = model->kind == LIBPFM_CORE && !model->here
                                               ? libpfm_find(catalog, model, name->event)
                                               : NULL;
        if (!event || missing_qualifier(catalog, name, event))
            continue;
        owners.about = *owners.about ? owners.about : event->about;
        if (!vendor_event_is_on(arena, known_cpu_named(catalog, model->name), name))
            add_owner(arena, &owners, model->description, model->name);
    }
    if (owners.count > MODELS_NAMED)
        owners.list =
            arena_printf(arena, "%s and %zu more", owners.list, owners.count - MODELS_NAMED);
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

bool event_name_works(struct catalog *catalog, const char *name)
{
    bool was_trying = catalog->trying;
    catalog->trying = true;
    bool encoded = catalog_resolve(catalog, name).verdict == EVENT_ENCODED;
    catalog->trying = was_trying;
    return encoded;
}

static bool are_of_one_event(const char *one, const char *other)
{
    size_t length = strcspn(one, ":");
    return length == strcspn(other, ":") && strncmp(one, other, length) == 0;
}

/*
 * By the words that they share with the name, and with its description; then the shortest. Each
 * other event gets one place, for its nearest unit mask.
 */
static const char *nearest_events(struct catalog *catalog, const struct native_name *name,
                                  const char *about)
{
    const char **names = NULL;
    size_t count = native_event_names(catalog, &names);
    struct ranking ranking = {0};
    const char *best = NULL;
    unsigned best_score = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned by_name = shared_words(name->bare, names[i]);
        unsigned score = (4 * by_name + shared_words(about, names[i])) * MAX_NAME_LENGTH -
                         (unsigned)strlen(names[i]);
        if (by_name > 0 && score > best_score && event_name_works(catalog, names[i])) {
            best = names[i];
            best_score = score;
        }
        if (i + 1 == count || !are_of_one_event(names[i], names[i + 1]) ||
            are_of_one_event(names[i], name->bare)) {
            rank(&ranking, best, best_score);
            best_score = 0;
        }
    }
    return ranking_text(catalog->arena, &ranking);
}

/* Returns false if no other CPU has the name either. */
static bool elsewhere_advice(struct catalog *catalog, const struct native_name *name,
                             struct named_event *event)
{
    struct owners owners = find_owners(catalog, name);
    /* If it is on this CPU too, a modifier's value is at fault. */
    if (owners.count == 0 || vendor_event_is_on(catalog->arena, cpu_of_core(catalog, 0), name))
        return false;
    struct cpu_model cpu = catalog_cpu(catalog);
    *event = cpu.limitation && !libpfm_open(catalog)->cpu
                 ? event_unavailable(catalog, name->canonical, "it exists on %s, but %s",
                                     owners.list, cpu.limitation)
                 : event_unavailable(catalog, name->canonical,
                                     "not on this CPU (%s); it exists on %s%s", cpu.description,
                                     owners.list, nearest_events(catalog, name, owners.about));
    return true;
}

/* Offers this CPU's names in place of the event and each number of its qualifiers. */
static void offer_working_name(struct catalog *catalog, const struct native_name *name,
                               struct spelling *spelling)
{
    struct arena *arena = catalog->arena;
    const char **names = NULL;
    size_t count = native_event_names(catalog, &names);
    for (const char *rest = name->bare; *rest;) {
        rest += 1 + strcspn(rest + 1, ":");
        const char *typed = arena_strndup(arena, name->bare, (size_t)(rest - name->bare));
        for (size_t i = 0; i < count; i++) {
            struct spelling trial = *spelling;
            trial.typed = typed;
            spelling_offer(&trial, names[i]);
            if (trial.nearest != names[i])
                continue;
            const char *whole = arena_join(arena, STRINGS(names[i], rest));
            if (event_name_works(catalog, whole))
                *spelling = (struct spelling){
                    .typed = spelling->typed, .nearest = whole, .distance = trial.distance};
        }
    }
}

/* "; its unit masks are A, B", or "" if it has none here. */
static const char *unit_masks(struct catalog *catalog, const char *event)
{
    const char **names = NULL;
    size_t count = native_event_names(catalog, &names);
    const char *masks = "";
    for (size_t i = 0, named = 0; i < count && named <= MASKS_NAMED; i++) {
        const char *mask = word_after(names[i], event);
        if (mask && *mask == ':')
            masks = arena_printf(catalog->arena, "%s%s%s", masks,
                                 *masks ? ", " : "; its unit masks are ",
                                 named++ < MASKS_NAMED ? mask + 1 : "...");
    }
    return masks;
}

/* For an event that this CPU has. The hint has to be near the qualifiers, not just the event. */
static struct named_event unknown_qualifier(struct catalog *catalog, const struct native_name *name)
{
    const char *qualifiers = name->bare + strlen(name->event) + 1;
    struct spelling spelling = {.typed = name->bare};
    offer_working_name(catalog, name, &spelling);
    bool near = spelling.nearest && 2 * spelling.distance <= strlen(qualifiers);
    const char *modifier = near ? NULL : vendor_event_bad_modifier(catalog, name);
    if (modifier)
        return event_mistaken(catalog, "%s", modifier);
    return event_mistaken(
        catalog, "%s has no unit mask or modifier '%s'%s", name->event, qualifiers,
        near ? spelling_hint(catalog->arena, &spelling) : unit_masks(catalog, name->event));
}

struct named_event native_qualifier_advice(struct catalog *catalog, const struct native_name *name,
                                           const struct libpfm_event *event, const char *error)
{
    if (catalog->trying)
        return event_mistaken(catalog, "%s", error);
    if (!missing_qualifier(catalog, name, event))
        return event_mistaken(catalog, "libpfm4 refuses '%s': %s%s", name->canonical, error,
                              strstr(error, "mask") || strstr(error, "combination")
                                  ? unit_masks(catalog, name->event)
                                  : "");
    struct named_event advice;
    return elsewhere_advice(catalog, name, &advice) ? advice : unknown_qualifier(catalog, name);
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
            *event = socket_event_by_name(catalog, name->canonical);
            return true;
        }
        spelling_offer(&spelling, libpfm->models[i].name);
    }
    if ((!spelling.nearest || spelling.distance > 0) && !known_cpu_named(catalog, name->pmu)) {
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

bool native_name_is_uncore(const struct native_name *name)
{
    /* AMD's have no common prefix. */
    static const char starts[][18] = {"UNC_",
                                      "RAPL_",
                                      "UMC_",
                                      "XI_",
                                      "DRAM_CHANNEL_",
                                      "L3_ACCESSES",
                                      "L3_CACHE_ACCESSES",
                                      "L3_COMB_",
                                      "L3_LOOKUP_STATE",
                                      "L3_MISSES",
                                      "L3_REQUEST_",
                                      "L3_XI_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (word_after(name->event, starts[i]))
            return true;
    }
    return false;
}

bool native_event_advice(struct catalog *catalog, const struct native_name *name,
                         struct spelling *spelling, struct named_event *event)
{
    if (name->pmu && prefix_advice(catalog, name, event))
        return true;
    const char *masks = unit_masks(catalog, name->event);
    if (*masks && name->qualifier_count == 0) {
        *event = event_mistaken(catalog, "%s needs a unit mask%s", name->event, masks);
        return true;
    }
    if (elsewhere_advice(catalog, name, event))
        return true;
    offer_working_name(catalog, name, spelling);
    if (!*masks && !vendor_event_bad_modifier(catalog, name))
        return false;
    *event = unknown_qualifier(catalog, name);
    return true;
}
