#include "preload/next.h"

#include <dlfcn.h>

#include "base/common.h"

#define NEXT_NAME(name) #name,

void *next_addresses[NEXT_FUNCTION_COUNT];

void *next_address(enum next_function function)
{
    static const char names[][sizeof("pthread_create")] = {NEXT_FUNCTIONS(NEXT_NAME)};
    if (!LOAD(next_addresses[function]))
        STORE(next_addresses[function], dlsym(RTLD_NEXT, names[function]));
    return LOAD(next_addresses[function]);
}

void next_find_all(void)
{
    for (enum next_function function = 0; function < NEXT_FUNCTION_COUNT; function++)
        next_address(function);
}
