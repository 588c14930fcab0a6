#include "events/added_values.h"

static const struct {
    char name[sizeof(VALUE_MPI_RECEIVED)];
    char about[56];
} values[] = {
    {VALUE_MPI_SENT, "Bytes that MPI calls sent, with --mpi"},
    {VALUE_MPI_RECEIVED, "Bytes that arrived in MPI calls' buffers, with --mpi"},
};

uint64_t added_value_key(const char *column)
{
    return word_hash(column);
}

/* A formula has no quotes, so a '-' is taken for a minus only before a number or another value. */
static bool fits_a_formula(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (*at == '-' ? !at[1] || strchr(DIGITS, at[1]) || is_programs_value(at + 1)
                       : (unsigned char)*at < 0x80 && !strchr(WORD_CHARACTERS ".", *at))
            return false;
    }
    return *name;
}

bool added_value_resolve(struct catalog *catalog, const char *name, struct named_event *event)
{
    if (is_programs_value(name)) {
        const char *own = name + strlen(VALUE_PREFIX);
        struct raw_event raw_event = {
            .name = arena_join(catalog->arena, STRINGS(VALUE_PREFIX, own)), .source = SOURCE_ADDED};
        *event = fits_a_formula(own)
                     ? event_encoded(catalog, &raw_event, "The sum of what REGION_ADD was given")
                     : event_mistaken(catalog,
                                      "'%s' cannot be named here: use letters, digits, '_' and '.'",
                                      name);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (!same_word(name, values[i].name))
            continue;
        struct raw_event raw_event = {.name = values[i].name, .source = SOURCE_ADDED};
        *event = event_encoded(catalog, &raw_event, values[i].about);
        return true;
    }
    return false;
}
