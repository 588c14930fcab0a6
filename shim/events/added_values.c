#include "events/added_values.h"

static const struct {
    char name[sizeof(VALUE_MPI_RECEIVED)];
    char about[56];
} values[] = {
    {VALUE_MPI_SENT, "Bytes that MPI calls sent, with --mpi"},
    {VALUE_MPI_RECEIVED, "Bytes that arrived in MPI calls' buffers, with --mpi"},
};

bool added_value_resolve(struct catalog *catalog, const char *name, struct named_event *event)
{
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (!same_word(name, values[i].name))
            continue;
        struct raw_event raw_event = {.name = values[i].name, .source = SOURCE_ADDED};
        *event = event_encoded(catalog, &raw_event, values[i].about);
        return true;
    }
    return false;
}
