/* Fuzzes event names. */
#include "fuzzer.h"

enum { NAMES_PER_CATALOG = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Reading the tables takes far longer than a name does, so a catalog serves many. */
    static struct arena arena;
    static struct catalog catalog = {.arena = &arena};
    static size_t runs;
    if (runs++ % NAMES_PER_CATALOG == 0) {
        catalog_close(&catalog);
        arena_release(&arena);
        catalog = (struct catalog){.arena = &arena,
                                   .cpu_model = model_for(runs / NAMES_PER_CATALOG),
                                   .may_load_libraries = true};
    }
    check_any_name(&catalog, arena_strndup(&arena, (const char *)data, size));
    return 0;
}
