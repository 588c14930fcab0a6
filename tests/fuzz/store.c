/* Fuzzes the reader of stores. */
#include "damaged_store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    finish_damaged_store(data, size);
    return 0;
}
