#include "functions/loaded.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/sandbox.h"
#include "results/description.h"
#include "runtime/process.h"

struct listing {
    struct arena *arena;
    struct dl_phdr_info *objects;
    size_t count;
};

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct listing *listing = context;
    *ARENA_PUSH(listing->arena, listing->objects, listing->count) =
        (struct dl_phdr_info){.dlpi_addr = info->dlpi_addr,
                              .dlpi_name = arena_strdup(listing->arena, info->dlpi_name),
                              .dlpi_phdr = info->dlpi_phdr,
                              .dlpi_phnum = info->dlpi_phnum};
    return 0;
}

size_t loaded_list(struct arena *arena, struct dl_phdr_info **objects)
{
    struct listing listing = {.arena = arena};
    dl_iterate_phdr(add_object, &listing);
    *objects = listing.objects;
    return listing.count;
}

bool loaded_contains(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD &&
            address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

bool loaded_is_foreign(const struct dl_phdr_info *info)
{
    return loaded_contains(info, (uintptr_t)add_object) ||
           loaded_contains(info, getauxval(AT_SYSINFO_EHDR));
}

/* The notes hold the build id. */
static bool is_in_memory(const struct binary *binary, const struct dl_phdr_info *info)
{
    if (binary->file.segment_count != info->dlpi_phnum ||
        memcmp(binary->file.segments, info->dlpi_phdr, info->dlpi_phnum * sizeof(Elf64_Phdr)) != 0)
        return false;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        size_t available;
        const uint8_t *note = binary_bytes(binary, segment->p_vaddr, PF_R, &available);
        if (segment->p_type == PT_NOTE && note && available >= segment->p_filesz &&
            memcmp(note, (void *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz) != 0)
            return false;
    }
    return true;
}

const char *loaded_open_alone(struct arena *arena, const struct dl_phdr_info *info,
                              struct binary *binary)
{
    bool is_program = !*info->dlpi_name;
    const char *path = is_program ? description_program_path() : info->dlpi_name;
    if (sandbox_is_entered()) {
        *binary = binary_named(path);
        return "the program has put itself under a seccomp filter";
    }
    /* The kernel knows a script's interpreter; it does not know a program that ld.so was given. */
    const char *contents = is_program && getauxval(AT_BASE) ? "/proc/self/exe" : NULL;
    if (contents) {
        char *target = arena_alloc(arena, PATH_MAX);
        if (readlink(contents, target, PATH_MAX - 1) > 0)
            path = target;
        else
            contents = NULL;
    }
    const char *refusal = binary_open_alone(arena, path, contents, binary);
    binary->is_program = is_program;
    if (refusal || is_in_memory(binary, info))
        return refusal;
    binary_close(binary);
    return "the file is no longer the one that was loaded";
}

const char *loaded_open(struct arena *arena, const struct dl_phdr_info *info, struct binary *binary)
{
    const char *refusal = loaded_open_alone(arena, info, binary);
    if (!refusal)
        binary_add_debug_file(arena, binary);
    return refusal;
}
