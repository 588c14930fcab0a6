#include "functions/inspect/libraries.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

struct libraries libraries;

#define LOAD_FUNCTION(name) found = found && (libraries.name = dlsym(handle, #name));

#if HAS_ZYDIS
static bool load_decoder(Lmid_t namespace)
{
    _Static_assert(ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) == 4, "the decoder's calls are Zydis 4's");
    const char *name = ZYDIS_VERSION_MINOR(ZYDIS_VERSION) ? "libZydis.so.4.1" : "libZydis.so.4.0";
    void *handle = dlmopen(namespace, name, RTLD_LAZY);
    bool found = handle;
    ZYDIS_FUNCTIONS(LOAD_FUNCTION)
    return found;
}
#else
static bool load_decoder(Lmid_t namespace)
{
    (void)namespace;
    return true;
}
#endif

/*
 * In a namespace of their own, with their own libc: the program cannot be handed their zlib in
 * place of its own, no pattern matches them, and they call nothing that is patched.
 */
const char *libraries_load(void)
{
#if defined(__x86_64__) && !HAS_ZYDIS
    return "this regionstat was built without Zydis 4, which x86-64 code is read with";
#endif
    Lmid_t namespace;
    void *handle = dlmopen(LM_ID_NEWLM, "libelf.so.1", RTLD_LAZY);
    bool found = handle && dlinfo(handle, RTLD_DI_LMID, &namespace) == 0;
    LIBELF_FUNCTIONS(LOAD_FUNCTION)
    if (!found || !load_decoder(namespace))
        return dlerror();
    libraries.elf_version(EV_CURRENT);
    return NULL;
}
