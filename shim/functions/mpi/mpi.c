#include "functions/mpi/mpi.h"

#include "functions/inspect/mpi_names.h"
#include "functions/mpi/calls.h"
#include "functions/omissions.h"

/* No pattern has a comma. */
#define LIBRARY_MARK ",MPI"

static bool has_met_library;

static const struct hook fortran_hook = {"", SERVICE_MPI, NULL};
static const struct hook c_hook = {"", SERVICE_MPI, NULL};
static const struct hook large_count_hook = {"", SERVICE_MPI, NULL};

void mpi_prepare(struct selection_request *request)
{
    static const char starts[][5] = {"PMPI", "pmpi", "mpi_", "mpix"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        selection_expect_hook(request, starts[i]);
    request->names_mpi = true;
    mpi_calls_prepare();
}

const struct hook *mpi_find_hook(const char *symbol)
{
    struct mpi_name name;
    if (!mpi_name_of_symbol(symbol, &name) || !mpi_name_stem(name.text))
        return NULL;
    return name.is_fortran ? &fortran_hook : name.has_large_counts ? &large_count_hook : &c_hook;
}

bool mpi_adopt(struct arena *lasting, const struct object *object)
{
    const struct mpi_library *library = NULL;
    for (const struct function *function = object->selection.functions;
         function < object->selection.functions + object->selection.count; function++) {
        bool is_c = function->hook == &c_hook || function->hook == &large_count_hook;
        const char *stem = is_c && function->site ? mpi_name_stem(function->name) : NULL;
        struct mpi_variant variant = stem ? mpi_variant_of(stem) : (struct mpi_variant){0};
        if (!variant.operation)
            continue;
        if (!library)
            library = mpi_library_of(lasting, object);
        struct mpi_function *counted = arena_alloc(lasting, sizeof(*counted));
        *counted = (struct mpi_function){library, variant, function->hook == &large_count_hook};
        function->site->context = counted;
        STORE_RELEASE(function->site->replacement, mpi_calls_replacement(counted));
    }
    if (!library)
        return true;
    has_met_library = true;
    omissions_mark_match(LIBRARY_MARK);
    if (!library->abi)
        omissions_add(lasting, arena_printf(lasting, "MPI's bytes in %s", object->binary.file_name),
                      "its binary interface is neither Open MPI's nor MPICH's");
    return library->abi;
}

bool mpi_judge(struct arena *lasting)
{
    if (has_met_library || omissions_has_match(LIBRARY_MARK))
        return false;
    omissions_add(lasting, "MPI calls",
                  "no MPI library was found; one that is linked in needs its symbols");
    return true;
}
