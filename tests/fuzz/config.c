/* Fuzzes the config file. */
#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct plan_request request = {.cpu_model = model_for(size),
                                   .may_load_libraries = size % 4 == 0};
    check_any_plan(plan_of_text(&arena, (const char *)data, size, request));
    arena_release(&arena);
    return 0;
}
