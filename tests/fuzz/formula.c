/* Fuzzes the formula parser. */
#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    check_any_formula(&arena, arena_strndup(&arena, (const char *)data, size));
    arena_release(&arena);
    return 0;
}
