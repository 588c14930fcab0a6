/*
 * An ifunc has no entry of its own: memcpy and memmove may resolve to the same code. Its resolver
 * is made to answer with a stub, which covers lazy binding, dlopen() and dlsym() alike.
 */
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__aarch64__)
#include <sys/ifunc.h>
#endif

#include "functions/inspect/machine.h"
#include "functions/object.h"

any_function *indirect_resolve(uintptr_t first, uintptr_t second, const struct site *resolver)
{
    struct indirect *indirect = resolver->context;
    any_function *chosen =
        ((any_function * (*)(uintptr_t, uintptr_t)) resolver->original)(first, second);
    if (chosen)
        __sync_bool_compare_and_swap(&indirect->site.original, NULL, chosen);
    return chosen && chosen == indirect->site.original ? indirect->stub : chosen;
}

static void resolve_now(const struct indirect *indirect)
{
#if defined(__aarch64__)
    __ifunc_arg_t features = {
        ._size = sizeof(features), ._hwcap = getauxval(AT_HWCAP), ._hwcap2 = getauxval(AT_HWCAP2)};
    indirect_resolve(features._hwcap | _IFUNC_ARG_HWCAP, (uintptr_t)&features, indirect->resolver);
#else
    indirect_resolve(0, 0, indirect->resolver);
#endif
}

/* NULL for a relocation that is not of one whole, aligned address. */
static any_function **slot_of(const struct object *object, const Elf64_Rela *entry)
{
    size_t available;
    return entry->r_offset % sizeof(uintptr_t) == 0 &&
                   binary_bytes(&object->binary, entry->r_offset, PF_W, &available)
               ? (any_function **)(object->bias + entry->r_offset)
               : NULL;
}

/* glibc tells of a new library before it relocates it, or in later versions after. */
static bool is_relocated(const struct object *object)
{
    const struct binary *binary = &object->binary;
    for (const struct relocation_table *table = binary->relocations;
         table < binary->relocations + binary->relocation_count; table++) {
        for (size_t i = 0; i < table->count; i++) {
            size_t available;
            const void *slot = slot_of(object, &table->entries[i]);
            if (slot &&
                memcmp(slot, binary_bytes(binary, table->entries[i].r_offset, 0, &available),
                       sizeof(uintptr_t)) != 0)
                return true;
        }
    }
    return false;
}

static bool is_bound_to(const struct object *definer, const struct indirect *indirect,
                        const struct object *user, const Elf64_Rela *entry)
{
    if (ELF64_R_TYPE(entry->r_info) == MACHINE_IRELATIVE)
        return user == definer && (uint64_t)entry->r_addend == indirect->symbol_value;
    const struct symbol_table *imports = &user->binary.dynamic;
    const struct symbol_table *exports = &definer->binary.dynamic;
    if (ELF64_R_SYM(entry->r_info) >= imports->count)
        return false;
    const char *name = symbol_name(imports, &imports->symbols[ELF64_R_SYM(entry->r_info)]);
    for (size_t i = 0; i < exports->count; i++) {
        if (exports->symbols[i].st_value == indirect->symbol_value &&
            strcmp(symbol_name(exports, &exports->symbols[i]), name) == 0)
            return true;
    }
    return false;
}

static void write_slot(const struct object *object, any_function **slot, any_function *value)
{
    uintptr_t page_size = (uintptr_t)getpagesize();
    uintptr_t page = (uintptr_t)slot & -page_size;
    bool is_sealed = false;
    for (size_t i = 0; i < object->binary.file.segment_count; i++) {
        const Elf64_Phdr *segment = &object->binary.file.segments[i];
        uintptr_t start = object->bias + segment->p_vaddr;
        is_sealed |= segment->p_type == PT_GNU_RELRO && page >= (start & -page_size) &&
                     page < ((start + segment->p_memsz) & -page_size);
    }
    if (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    STORE_RELEASE(*slot, value);
    if (is_sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

void indirect_export(const struct object *definer)
{
    const struct binary *binary = &definer->binary;
    uintptr_t page_size = (uintptr_t)getpagesize();
    for (const struct indirect *indirect = definer->indirects; indirect;
         indirect = indirect->next) {
        if (!indirect->old_export)
            continue;
        Elf64_Sym *symbols = (Elf64_Sym *)(definer->bias + binary->dynamic_address);
        Elf64_Addr *value = &symbols[indirect->old_export - binary->dynamic.symbols].st_value;
        size_t unused;
        int protection =
            PROT_READ |
            (binary_bytes(binary, binary->dynamic_address, PF_X, &unused) ? PROT_EXEC : 0) |
            (binary_bytes(binary, binary->dynamic_address, PF_W, &unused) ? PROT_WRITE : 0);
        void *page = (void *)((uintptr_t)value & -page_size);
        if (mprotect(page, page_size, protection | PROT_WRITE) == 0) {
            STORE(*value, (uintptr_t)indirect->stub - definer->bias);
            mprotect(page, page_size, protection);
        }
    }
}

void indirect_rebind(const struct object *definer, const struct object *user)
{
    if (!definer->indirects || !is_relocated(definer))
        return;
    for (const struct indirect *indirect = definer->indirects; indirect;
         indirect = indirect->next) {
        if (!indirect->site.original)
            resolve_now(indirect);
    }
    const struct binary *binary = &user->binary;
    for (const struct relocation_table *table = binary->relocations;
         table < binary->relocations + binary->relocation_count; table++) {
        for (const Elf64_Rela *entry = table->entries; entry < table->entries + table->count;
             entry++) {
            any_function **slot =
                ELF64_R_TYPE(entry->r_info) == MACHINE_RELATIVE ? NULL : slot_of(user, entry);
            for (const struct indirect *indirect = definer->indirects; slot && *slot && indirect;
                 indirect = indirect->next) {
                if (*slot == indirect->site.original && is_bound_to(definer, indirect, user, entry))
                    write_slot(user, slot, indirect->stub);
            }
        }
    }
}
