/* A program or a library in memory, while its functions are being patched. */
#pragma once

#include <link.h>

#include "functions/inspect/selection.h"
#include "functions/site.h"

/* A function that callers are bound to `stub` for, which enters `site`: mostly an ifunc. */
struct indirect {
    struct indirect *next;
    struct site site;
    const struct site *resolver; /* patched to answer with the stub; or NULL */
    uint64_t symbol_value;
    const Elf64_Sym *old_export;
    any_function *stub;
};

/* The jump at the entry of a function that is a region. */
struct patch {
    const uint8_t *code;
    const uint8_t *stub;
    struct site *site;
};

struct patch_list {
    struct patch *items; /* by address */
    size_t count;
};

struct object {
    const struct dl_phdr_info *loaded;
    struct binary binary; /* not open, if the findings were handed down */
    uintptr_t bias;
    struct function_list selection;
    bool may_find_more; /* it can load a library or start a program */
    uint8_t *stubs;
    size_t stubs_size;
    struct patch_list patches;
    struct indirect *indirects;
};

/* patch.c */
/* Refuses the functions whose first bytes in memory are not their file's. False if any are not. */
bool patch_check_entries(struct object *object);
/* Sets the refusal of each function that it could not patch. Sites come from `lasting`. */
void patch_object(struct arena *scratch, struct arena *lasting, struct object *object);

/* indirect.c */
any_function *indirect_resolve(uintptr_t first, uintptr_t second, const struct site *resolver);
/* Has the dynamic linker bind to the stubs of those that have no resolver. */
void indirect_export(const struct object *definer);
/* Points what `user` has bound to `definer`'s ifuncs already at their stubs. */
void indirect_rebind(const struct object *definer, const struct object *user);

/* Where a function of the object is in memory, or 0. */
static inline uintptr_t object_function(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = binary_find_symbol(&object->binary, name);
    return symbol && symbol_is_function(symbol) ? object->bias + symbol->st_value : 0;
}
