#include "functions/inspect/libdw.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdbool.h>

const struct libdw *libdw_load(void)
{
    static struct libdw libdw;
    static bool was_tried;
    static bool is_loaded;
    if (!was_tried) {
        was_tried = true;
        void *handle = dlopen("libdw.so.1", RTLD_LAZY);
        is_loaded = handle != NULL;
#define FIND(result, name, parameters) \
    is_loaded = is_loaded && (libdw.name = dlsym(handle, #name)) != NULL;
        LIBDW_FUNCTIONS(FIND)
        is_loaded = is_loaded && libdw.elf_version(EV_CURRENT) != EV_NONE;
    }
    return is_loaded ? &libdw : NULL;
}
