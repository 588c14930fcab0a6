/* Only for cli/commands/list_functions.c, which still asks: there is nothing to load. */
#pragma once

#include <stddef.h>

static inline const char *libraries_load(void)
{
    return NULL;
}
