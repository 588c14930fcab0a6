#include "functions/inspect/mpi_names.h"

#include <string.h>

#include "base/spelling.h"

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool cut_ending(char *text, const char *ending)
{
    bool has_it = word_ends_with(text, ending);
    if (has_it)
        text[strlen(text) - strlen(ending)] = '\0';
    return has_it;
}

/* mpi_send_, or mpi_send_f08_ and mpi_send_f08ts_large_, which are no aliases of a pmpi_ name. */
static bool name_fortran(char *text, bool is_profiling)
{
    if (!cut_ending(text, "_") || word_ends_with(text, "_"))
        return false;
    cut_ending(text, "_large");
    if (!cut_ending(text, "_f08") && !cut_ending(text, "_f08ts") && !is_profiling)
        return false;
    cut_ending(text, "_cptr");
    for (const char *last = strchr(text, '_'); last && text <= last + 1; text++)
        *text = upper_case(*text);
    return true;
}

bool mpi_name_of_symbol(const char *symbol, struct mpi_name *name)
{
    bool is_profiling = *symbol == 'P' || *symbol == 'p';
    const char *rest = symbol + is_profiling;
    bool is_fortran = after(rest, "mpi_") || after(rest, "mpix_");
    bool is_c = *symbol == 'P' && (after(rest, "MPI_") || after(rest, "MPIX_"));
    if ((!is_c && !is_fortran) || strlen(rest) >= sizeof(name->text) ||
        rest[strspn(rest, WORD_CHARACTERS)])
        return false;
    *name = (struct mpi_name){.is_fortran = is_fortran};
    stpcpy(name->text, rest);
    if (is_fortran)
        return name_fortran(name->text, is_profiling);
    name->has_large_counts = cut_ending(name->text, "_c");
    /* PMPI_SEND, PMPI_Send_f and PMPI_Send_f08 are other names of pmpi_send_. */
    return strpbrk(rest, LOWER_CASE) && !word_ends_with(rest, "_f") &&
           !word_ends_with(rest, "_f08");
}

const char *mpi_name_stem(const char *region)
{
    /* Clocks, arithmetic, conversions and callbacks: they neither communicate nor wait. */
    static const char starts[][12] = {"Wtime",  "Wtick",      "Aint_",
                                      "Sizeof", "F_sync_reg", "Pcontrol"};
    static const char endings[][9] = {"_c2f",   "_f2c",   "_c2f08", "_f082c",   "_f2f08",
                                      "_f082f", "_toint", "_fn",    "_fn_null", "_fromint"};
    const char *stem = after(region, "MPI_") ? after(region, "MPI_") : after(region, "MPIX_");
    if (!stem || *stem < 'A' || *stem > 'Z' || !strpbrk(stem, LOWER_CASE))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (after(stem, starts[i]))
            return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (word_ends_with(stem, endings[i]))
            return NULL;
    }
    return stem;
}
