#include "events/pmu_terms.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events/core_pmus.h"
#include "events/cpu_model.h"
#include "events/name_list.h"

enum { INTEL = 1 << VENDOR_INTEL, AMD = 1 << VENDOR_AMD, ARM = 1 << VENDOR_ARM, ANY_PMU = 0xff };
enum { LARGEST_SCALE = 64 };

/* What the kernel publishes, for `explain` on another CPU or on a machine without counters. */
static const struct {
    uint8_t vendors;
    char name[12];
    char bits[19];
} usual_formats[] = {
    {ANY_PMU, "config", "config:0-63"},
    {ANY_PMU, "config1", "config1:0-63"},
    {ANY_PMU, "config2", "config2:0-63"},
    {INTEL, "event", "config:0-7"},
    {AMD, "event", "config:0-7,32-35"},
    {ARM, "event", "config:0-15"},
    {INTEL | AMD, "umask", "config:8-15"},
    {INTEL | AMD, "edge", "config:18"},
    {INTEL | AMD, "inv", "config:23"},
    {INTEL | AMD, "cmask", "config:24-31"},
    {INTEL, "pc", "config:19"},
    {INTEL, "any", "config:21"},
    {INTEL, "in_tx", "config:32"},
    {INTEL, "in_tx_cp", "config:33"},
    {INTEL, "offcore_rsp", "config1:0-63"},
    {INTEL, "ldlat", "config1:0-15"},
    {INTEL, "frontend", "config1:0-23"},
};

struct term_encoder {
    struct catalog *catalog;
    const char *pmu;
    struct event_encoding *encoding;
};

static const char *find_format(const struct term_encoder *encoder, const char *key)
{
    struct catalog *catalog = encoder->catalog;
    for (size_t i = 0; i < COUNT_OF(usual_formats); i++) {
        if (same_word(key, usual_formats[i].name) &&
            (usual_formats[i].vendors == ANY_PMU ||
             (!encoder->pmu && usual_formats[i].vendors & 1U << cpu_vendor(catalog))))
            return usual_formats[i].bits;
    }
    return pmu_read(catalog, encoder->pmu, arena_printf(catalog->arena, "format/%s", key));
}

/* Spreads a value over "config:0-7,32-35". Returns false if it does not fit. */
static bool place_bits(struct event_encoding *encoding, const char *format, uint64_t value)
{
    uint64_t *field = word_after(format, "config:")    ? &encoding->config
                      : word_after(format, "config1:") ? &encoding->config1
                      : word_after(format, "config2:") ? &encoding->config2
                                                       : NULL;
    for (char *at = field ? strchr(format, ':') : ""; *at == ':' || *at == ',';) {
        unsigned long bit = strtoul(at + 1, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : bit;
        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *field = (*field & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return value == 0;
}

/* Decimal unless it starts with 0x, as in perf: 010 is ten. */
static bool parse_value(const char *text, uint64_t *value)
{
    const char *hex = word_after(text, "0x");
    const char *digits = hex ? hex : text;
    errno = 0;
    *value = strtoull(digits, NULL, hex ? 16 : 10);
    return *digits && !digits[strspn(digits, hex ? DIGITS "abcdef" : DIGITS)] && errno == 0;
}

static struct term_problem unknown_term(const struct term_encoder *encoder, const char *key,
                                        bool has_value)
{
    struct catalog *catalog = encoder->catalog;
    struct spelling spelling = {.typed = key};
    const char **names = NULL;
    size_t count = pmu_list(catalog, encoder->pmu, has_value ? "format" : "events", &names);
    for (size_t i = 0; i < count; i++)
        spelling_offer(&spelling, names[i]);
    for (size_t i = 0; i < COUNT_OF(usual_formats); i++)
        spelling_offer(&spelling, usual_formats[i].name);
    bool usual = spelling.nearest && same_word(spelling.nearest, key);
    return (struct term_problem){
        arena_printf(catalog->arena, "the %s PMU has no %s '%s' here%s",
                     encoder->pmu ? encoder->pmu : "cpu", has_value ? "term" : "event", key,
                     usual ? "" : spelling_hint(catalog->arena, &spelling)),
        .valid_elsewhere = usual || (!has_value && !spelling.nearest)};
}

static struct term_problem encode_terms(const struct term_encoder *encoder, const char *terms,
                                        bool in_alias);

static struct term_problem encode_term(const struct term_encoder *encoder, char *key, bool in_alias)
{
    struct catalog *catalog = encoder->catalog;
    struct arena *arena = catalog->arena;
    char *text = strchr(key, '=');
    if (text)
        *text++ = '\0';
    if (!*key || *key == '.' || key[strspn(key, WORD_CHARACTERS ".-")])
        return (struct term_problem){.cause = arena_printf(arena, "'%s' is not a term", key)};
    /* Vendors' lists give a sampling period, which means nothing to a count. */
    if (same_word(key, "period"))
        return (struct term_problem){0};
    const char *format = find_format(encoder, key);
    if (!format) {
        const char *alias = text || in_alias ? NULL
                                             : pmu_read(catalog, encoder->pmu,
                                                        arena_printf(arena, "events/%s", key));
        return alias ? encode_terms(encoder, word_in_lower_case(arena, alias), true)
                     : unknown_term(encoder, key, text);
    }
    uint64_t value = 1;
    if (text && !parse_value(text, &value))
        return (struct term_problem){
            .cause = arena_printf(arena, "%s takes a number, as 46 or 0x2e, not '%s'", key, text)};
    if (!place_bits(encoder->encoding, format, value))
        return (struct term_problem){
            .cause =
                arena_printf(arena, "%s=%s does not fit in %s", key, text ? text : "1", format),
            .valid_elsewhere = same_word(key, "event") && value <= UINT16_MAX};
    return (struct term_problem){0};
}

static struct term_problem encode_terms(const struct term_encoder *encoder, const char *terms,
                                        bool in_alias)
{
    struct term_problem problem = {.cause = "there are no terms between the slashes"};
    for (char *term; (term = list_next_item(encoder->catalog->arena, &terms));) {
        problem = encode_term(encoder, term, in_alias);
        if (problem.cause)
            break;
    }
    return problem;
}

struct term_problem pmu_terms_encode(struct catalog *catalog, const char *pmu, const char *terms,
                                     struct event_encoding *encoding)
{
    return encode_terms(&(struct term_encoder){catalog, pmu, encoding}, terms, false);
}

struct named_event pmu_terms_refused(struct catalog *catalog, const char *name,
                                     struct term_problem problem)
{
    return problem.valid_elsewhere ? event_unavailable(catalog, name, "%s", problem.cause)
                                   : event_mistaken(catalog, "in '%s', %s", name, problem.cause);
}

struct named_event pmu_terms_scaled(struct catalog *catalog, const struct raw_event *raw_event,
                                    const char *pmu, const char *terms)
{
    struct named_event event = event_encoded(catalog, raw_event, NULL);
    const char *scale =
        pmu_read(catalog, pmu, arena_printf(catalog->arena, "events/%s.scale", terms));
    char *end = NULL;
    long factor = scale ? strtol(scale, &end, 10) : 1;
    if (scale && (*end || factor < 1 || factor > LARGEST_SCALE))
        event.caveat = arena_printf(catalog->arena, "not multiplied by its scale, %s", scale);
    else
        event.parts[0].factor = (int32_t)factor;
    return event;
}
