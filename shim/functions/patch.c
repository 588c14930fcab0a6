/* Gives each function a stub, with its first instructions moved there, and a jump to that stub. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "functions/inspect/machine.h"
#include "functions/object.h"
#include "functions/stubs.h"
#include "regions/name.h"

enum { STUB_ALIGNMENT = 16 };

struct patcher {
    struct arena *lasting;
    struct object *object;
    uint8_t *out;
    uint8_t **entries; /* each function's stub, or NULL */
    uint8_t **copies;  /* where each byte of the function in hand was moved to */
};

static bool is_wanted(const struct function *function)
{
    return (function->moved || function->old_export) &&
           ((function->hook && !function_is_indirect(function)) ||
            (function->name && !function->refusal));
}

bool patch_check_entries(struct object *object)
{
    bool is_intact = true;
    for (size_t i = 0; i < object->selection.count; i++) {
        struct function *function = &object->selection.functions[i];
        size_t available;
        const uint8_t *in_file = binary_bytes(&object->binary, function->address, PF_X, &available);
        if (is_wanted(function) && memcmp((void *)(object->bias + function->address), in_file,
                                          MAX(function->moved, MACHINE_JUMP_SIZE)) != 0) {
            function_refuse(function, "a debugger or another tool has changed its first bytes");
            is_intact = false;
        }
    }
    return is_intact;
}

/* Twice, as a branch may lead to a copy that is yet to be written. */
static bool move_instructions(struct patcher *patcher, const uint8_t *code, size_t length)
{
    uint8_t *start = patcher->out;
    uint8_t **copies = memset(patcher->copies, 0, length * sizeof(*copies));
    bool has_inner_branch = false;
    for (int pass = 0; pass < 1 + has_inner_branch; pass++) {
        patcher->out = start;
        struct instruction instruction;
        for (size_t at = 0; at < length; at += instruction.length) {
            machine_decode(code + at, length - at, (uintptr_t)code + at, &instruction);
            copies[at] = patcher->out;
            uintptr_t target = instruction.target;
            if (target - (uintptr_t)code < length && instruction.flow != FLOW_CALL) {
                has_inner_branch = true;
                target = (uintptr_t)copies[target - (uintptr_t)code];
                if (pass == 1 && !target)
                    return false;
            }
            patcher->out = machine_write_moved(patcher->out, code + at, &instruction, target);
        }
    }
    machine_make_jump(patcher->out, (uintptr_t)patcher->out, (uintptr_t)code + length);
    patcher->out += MACHINE_JUMP_SIZE;
    return true;
}

static uint8_t *write_entry(struct patcher *patcher, const struct site *site)
{
    uint8_t *entry = (uint8_t *)roundup((uintptr_t)patcher->out, STUB_ALIGNMENT);
    patcher->out = site->service == SERVICE_REPLACE
                       ? machine_write_far_jump(entry, site->replacement)
                       : machine_write_entry(entry, site, trampoline_enter);
    return entry;
}

static void describe(struct patcher *patcher, struct site *site, const struct function *function)
{
    site->in_libc = patcher->object->binary.is_libc;
    if (!function->name || function->refusal)
        return;
    site->name = arena_strdup(patcher->lasting, function->name);
    site->hash = name_key_of(site->name).hash;
    site->traits = function->traits;
    if (function->traits & TRAIT_RESUMPTION)
        site->service = SERVICE_RESUME;
    site->called_for_program = strstr(site->name, "pthread_create") ||
                               strstr(site->name, "thrd_create") || strstr(site->name, "prctl");
}

static struct indirect *write_indirect(struct patcher *patcher, const struct function *function)
{
    struct indirect *indirect = arena_alloc(patcher->lasting, sizeof(*indirect));
    *indirect = (struct indirect){.next = patcher->object->indirects,
                                  .symbol_value = function->address,
                                  .old_export = function->old_export};
    describe(patcher, &indirect->site, function);
    indirect->stub = (any_function *)write_entry(patcher, &indirect->site);
    return indirect;
}

static uint8_t *write_stub(struct patcher *patcher, struct function *function)
{
    struct object *object = patcher->object;
    const uint8_t *code = (const uint8_t *)(object->bias + function->address);
    if (function->old_export) {
        object->indirects = write_indirect(patcher, function);
        object->indirects->site.original = (any_function *)code;
        return NULL;
    }
    struct site *site = arena_alloc(patcher->lasting, sizeof(*site));
    const struct hook *hook = function->hook;
    if (function_is_indirect(function)) {
        struct indirect *indirect = write_indirect(patcher, function);
        indirect->resolver = site;
        *site = (struct site){.service = SERVICE_DIVERT_WITH_SITE,
                              .replacement = (any_function *)indirect_resolve,
                              .context = indirect};
    } else {
        describe(patcher, site, function);
        site->service = hook ? hook->service : site->service;
        site->replacement = hook ? hook->replacement : NULL;
    }
    uint8_t *entry = write_entry(patcher, site);
    site->original = (any_function *)patcher->out;
    if (!move_instructions(patcher, code, function->moved)) {
        function_refuse(function, "it branches into the middle of an instruction");
        return NULL;
    }
    if (function_is_indirect(function))
        object->indirects = site->context;
    function->site = site;
    return entry;
}

/* In one store where it can be, as another thread may be about to run it. */
static void write_jump(uint8_t *code, const uint8_t *stub)
{
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    uint8_t jump[sizeof(uint64_t)];
    if ((uintptr_t)code % CACHE_LINE <= CACHE_LINE - sizeof(jump)) {
        memcpy(jump, code, sizeof(jump));
        machine_make_jump(jump, (uintptr_t)code, (uintptr_t)stub);
        *(volatile unaligned_word *)code = *(unaligned_word *)jump;
    } else {
        machine_make_jump(jump, (uintptr_t)code, (uintptr_t)stub);
        __builtin_memcpy(code, jump, MACHINE_JUMP_SIZE);
    }
    __builtin___clear_cache((char *)code, (char *)code + MACHINE_JUMP_SIZE);
}

/* The segment stays executable throughout: this very call may be running from it. */
static int write_jumps(const struct patcher *patcher, const Elf64_Phdr *segment)
{
    const struct object *object = patcher->object;
    uintptr_t start = (object->bias + segment->p_vaddr) & -(uintptr_t)getpagesize();
    size_t size = object->bias + segment->p_vaddr + segment->p_filesz - start;
    if (mprotect((void *)start, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return errno;
    for (size_t i = 0; i < object->selection.count; i++) {
        uint64_t address = object->selection.functions[i].address;
        if (patcher->entries[i] && address - segment->p_vaddr < segment->p_filesz)
            write_jump((uint8_t *)(object->bias + address), patcher->entries[i]);
    }
    mprotect((void *)start, size,
             PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0));
    return 0;
}

/* On x86-64 a moved instruction has to reach the object's data too. */
static uint8_t *map_stubs(const struct object *object, size_t size)
{
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    for (size_t i = 0; i < object->binary.file.segment_count; i++) {
        const Elf64_Phdr *segment = &object->binary.file.segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        low = MIN(low, object->bias + segment->p_vaddr);
        if (segment->p_flags & PF_X || MACHINE_JUMP_SIZE != 4)
            high = MAX(high, object->bias + segment->p_vaddr + segment->p_memsz);
    }
    return stubs_map_near(low, high, size);
}

static const char *try_patching(struct arena *scratch, struct patcher *patcher, size_t size)
{
    struct object *object = patcher->object;
    object->stubs = patcher->out = map_stubs(object, size);
    if (!object->stubs)
        return "there is no free memory within a jump of it";
    object->stubs_size = size;
    for (size_t i = 0; i < object->selection.count; i++) {
        if (is_wanted(&object->selection.functions[i]))
            patcher->entries[i] = write_stub(patcher, &object->selection.functions[i]);
    }
    int error = stubs_seal(object->stubs, (size_t)(patcher->out - object->stubs));
    for (size_t i = 0; i < object->binary.file.segment_count && !error; i++) {
        const Elf64_Phdr *segment = &object->binary.file.segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            error = write_jumps(patcher, segment);
    }
    return error ? arena_printf(scratch, "this system does not let a process change its code (%s)",
                                text_of_errno(error))
                 : NULL;
}

static struct patch_list list_patches(const struct patcher *patcher)
{
    const struct object *object = patcher->object;
    struct patch_list patches = {
        arena_alloc(patcher->lasting, object->selection.count * sizeof(struct patch)), 0};
    for (size_t i = 0; i < object->selection.count; i++) {
        const struct function *function = &object->selection.functions[i];
        if (patcher->entries[i] && function->site->name)
            patches.items[patches.count++] =
                (struct patch){(const uint8_t *)(object->bias + function->address),
                               patcher->entries[i], function->site};
    }
    return patches;
}

void patch_object(struct arena *scratch, struct arena *lasting, struct object *object)
{
    struct function_list *selection = &object->selection;
    size_t size = 0;
    size_t longest = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const struct function *function = &selection->functions[i];
        if (is_wanted(function)) {
            size += (size_t)function->moved * MACHINE_MOST_GROWTH +
                    (size_t)MACHINE_MOST_EXTRA * (1 + function_is_indirect(function));
            longest = MAX(longest, function->moved);
        }
    }
    if (size == 0)
        return;
    struct patcher patcher = {.lasting = lasting,
                              .object = object,
                              .entries = arena_alloc(scratch, selection->count * sizeof(uint8_t *)),
                              .copies = arena_alloc(scratch, longest * sizeof(uint8_t *))};
    const char *refusal = try_patching(scratch, &patcher, size);
    for (size_t i = 0; refusal && i < selection->count; i++)
        function_refuse(&selection->functions[i], refusal);
    if (refusal)
        object->indirects = NULL;
    else
        object->patches = list_patches(&patcher);
    indirect_export(object);
}
