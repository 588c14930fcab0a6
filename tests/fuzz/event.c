/* Fuzzes event names. */
#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct catalog catalog = {
        .arena = &arena, .cpu_model = model_for(size), .may_load_libraries = true};
    check_any_name(&catalog, arena_strndup(&arena, (const char *)data, size));
    catalog_close(&catalog);
    arena_release(&arena);
    return 0;
}
