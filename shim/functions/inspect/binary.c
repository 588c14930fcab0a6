#include "functions/inspect/binary.h"

#include <limits.h>
#include <string.h>

static struct symbol_table read_symbols(struct arena *arena, const struct elf_file *file,
                                        const Elf64_Shdr *section)
{
    struct symbol_table table = {.symbols =
                                     elf_file_section(arena, file, section, _Alignof(Elf64_Sym)),
                                 .count = section->sh_size / sizeof(Elf64_Sym)};
    table.names = elf_file_strings(file, section->sh_link, &table.names_size);
    return table.symbols && table.names ? table : (struct symbol_table){0};
}

static void read_table(struct arena *arena, struct binary *binary, const Elf64_Shdr *section)
{
    const struct elf_file *file = &binary->file;
    if (section->sh_type == SHT_SYMTAB) {
        binary->full = read_symbols(arena, file, section);
    } else if (section->sh_type == SHT_DYNSYM) {
        binary->dynamic = read_symbols(arena, file, section);
        binary->dynamic_address = section->sh_addr;
    } else if (section->sh_type == SHT_GNU_versym) {
        binary->versions = elf_file_section(arena, file, section, _Alignof(Elf64_Versym));
        binary->version_count = binary->versions ? section->sh_size / sizeof(Elf64_Versym) : 0;
    } else if (section->sh_type == SHT_RELA && section->sh_flags & SHF_ALLOC) {
        const Elf64_Rela *entries = elf_file_section(arena, file, section, _Alignof(Elf64_Rela));
        if (entries)
            *ARENA_PUSH(arena, binary->relocations, binary->relocation_count) =
                (struct relocation_table){entries, section->sh_size / sizeof(Elf64_Rela)};
    }
}

static void read_named_section(struct arena *arena, struct binary *binary,
                               const Elf64_Shdr *section)
{
    const size_t note_header = sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU);
    struct identity *identity = &binary->identity;
    const char *name = elf_file_section_name(&binary->file, section);
    const uint8_t *bytes = elf_file_section(arena, &binary->file, section, 1);
    if (strcmp(name, ".text") == 0) {
        identity->text_address = section->sh_addr;
        identity->text_size = section->sh_size;
    } else if (!bytes) {
        return;
    } else if (strcmp(name, ".gnu_debuglink") == 0 && memchr(bytes, 0, section->sh_size)) {
        identity->debug_link = (const char *)bytes;
    } else if (strcmp(name, ".note.gnu.build-id") == 0 && section->sh_size > note_header) {
        identity->build_id = bytes + note_header;
        identity->build_id_size = section->sh_size - note_header;
    } else if (strcmp(name, ".go.buildinfo") == 0 || strcmp(name, ".note.go.buildid") == 0) {
        binary->refusal = "it is Go, whose runtime walks and moves its stacks";
    }
}

static void read_sections(struct arena *arena, struct binary *binary)
{
    for (size_t i = 0; i < binary->file.section_count; i++) {
        read_table(arena, binary, &binary->file.sections[i]);
        read_named_section(arena, binary, &binary->file.sections[i]);
    }
}

static bool is_same_build(const struct identity *one, const struct identity *other)
{
    return one->text_address == other->text_address && one->text_size == other->text_size &&
           one->build_id_size == other->build_id_size &&
           (!one->build_id || memcmp(one->build_id, other->build_id, one->build_id_size) == 0);
}

static bool try_debug_file(struct arena *arena, struct binary *binary, const char *path)
{
    struct binary debug = {0};
    if (elf_file_open(arena, path, &debug.file))
        return false;
    read_sections(arena, &debug);
    if (debug.full.count == 0 || !is_same_build(&binary->identity, &debug.identity)) {
        binary_close(&debug);
        return false;
    }
    binary->debug_file = debug.file;
    binary->full = debug.full;
    return true;
}

static const char *path_by_build_id(struct arena *arena, const struct identity *identity)
{
    static const char digits[] = "0123456789abcdef";
    char *id = arena_alloc(arena, 2 * identity->build_id_size + sizeof("/"));
    for (size_t i = 0, length = 0; i < identity->build_id_size; i++) {
        id[length++] = digits[identity->build_id[i] >> 4];
        id[length++] = digits[identity->build_id[i] & 0xf];
        if (i == 0)
            id[length++] = '/';
    }
    return arena_join(arena, (const char *[]){DEBUG_FILES_BY_BUILD_ID, id, ".debug", NULL});
}

/* Where gdb looks. */
void binary_add_debug_file(struct arena *arena, struct binary *binary)
{
    const struct identity *own = &binary->identity;
    if (binary->full.count > 0 || (own->build_id && own->build_id_size <= NAME_MAX / 2 &&
                                   try_debug_file(arena, binary, path_by_build_id(arena, own))))
        return;
    static const char places[][2][sizeof(DEBUG_DIRECTORY)] = {
        {"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
    const char *directory =
        arena_strndup(arena, binary->path, (size_t)(binary->file_name - binary->path));
    for (size_t i = 0; own->debug_link && i < COUNT_OF(places); i++) {
        const char *const parts[] = {places[i][0], directory, places[i][1], own->debug_link, NULL};
        if (try_debug_file(arena, binary, arena_join(arena, parts)))
            return;
    }
}

static bool has_text_relocations(const struct binary *binary)
{
    for (size_t i = 0; i < binary->file.segment_count; i++) {
        size_t size = 0;
        const uint8_t *bytes =
            binary->file.segments[i].p_type == PT_DYNAMIC
                ? binary_bytes(binary, binary->file.segments[i].p_vaddr, 0, &size)
                : NULL;
        Elf64_Dyn entry = {.d_tag = DT_NEEDED};
        for (size_t at = 0; entry.d_tag != DT_NULL && at + sizeof(entry) <= size;
             at += sizeof(entry)) {
            memcpy(&entry, bytes + at, sizeof(entry));
            if (entry.d_tag == DT_TEXTREL ||
                (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
                return true;
        }
    }
    return false;
}

/* libc.so.6, or libc-2.31.so. */
static bool is_library(const char *file_name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(file_name, stem, length) == 0 &&
           (file_name[length] == '.' || file_name[length] == '-') &&
           strstr(file_name + length, ".so");
}

struct binary binary_named(const char *path)
{
    const char *name = basename(path);
    return (struct binary){.path = path,
                           .file_name = name,
                           .is_libc = is_library(name, "libc") || is_library(name, "libpthread")};
}

const char *binary_open_alone(struct arena *arena, const char *path, const char *contents,
                              struct binary *binary)
{
    *binary = binary_named(path);
    const char *refusal = elf_file_open(arena, contents ? contents : path, &binary->file);
    if (refusal)
        return refusal;
    if (!binary->file.segments) {
        binary_close(binary);
        return "its program headers are damaged";
    }
    read_sections(arena, binary);
    if (strcmp(binary->file_name, "libjvm.so") == 0)
        binary->refusal = READS_RETURNS;
    if (has_text_relocations(binary))
        binary->refusal = "the dynamic linker rewrites its code; build it with -fPIC";
    return NULL;
}

const char *binary_open(struct arena *arena, const char *path, const char *contents,
                        struct binary *binary)
{
    const char *refusal = binary_open_alone(arena, path, contents, binary);
    if (!refusal)
        binary_add_debug_file(arena, binary);
    return refusal;
}

void binary_close(struct binary *binary)
{
    elf_file_close(&binary->debug_file);
    elf_file_close(&binary->file);
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint32_t flags,
                            size_t *available)
{
    for (size_t i = 0; i < binary->file.segment_count; i++) {
        const Elf64_Phdr *segment = &binary->file.segments[i];
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz &&
            (segment->p_flags & flags) == flags && segment->p_offset <= binary->file.size &&
            segment->p_filesz <= binary->file.size - segment->p_offset) {
            *available = segment->p_filesz - offset;
            return binary->file.bytes + segment->p_offset + offset;
        }
    }
    *available = 0;
    return NULL;
}

const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return symbol->st_name < table->names_size ? table->names + symbol->st_name : "";
}

bool symbol_is_function(const Elf64_Sym *symbol)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF &&
           symbol->st_shndx != SHN_ABS;
}

bool binary_imports_any(const struct binary *binary, const char *const prefixes[], size_t count)
{
    const struct symbol_table *table = &binary->dynamic;
    for (size_t i = 0; i < table->count; i++) {
        if (table->symbols[i].st_shndx != SHN_UNDEF)
            continue;
        const char *name = symbol_name(table, &table->symbols[i]);
        for (size_t j = 0; j < count; j++) {
            if (*name == *prefixes[j] && strncmp(name, prefixes[j], strlen(prefixes[j])) == 0)
                return true;
        }
    }
    return false;
}

const struct symbol_table *binary_symbols(const struct binary *binary)
{
    return binary->full.count ? &binary->full : &binary->dynamic;
}

const Elf64_Sym *binary_find_symbol(const struct binary *binary, const char *name)
{
    const struct symbol_table *const tables[] = {&binary->dynamic, &binary->full};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (size_t j = 0; j < tables[i]->count; j++) {
            const Elf64_Sym *symbol = &tables[i]->symbols[j];
            if (symbol->st_shndx != SHN_UNDEF && strcmp(symbol_name(tables[i], symbol), name) == 0)
                return symbol;
        }
    }
    return NULL;
}

const Elf64_Sym *binary_function_at(const struct binary *binary, uint64_t address,
                                    const char **name)
{
    const struct symbol_table *table = binary_symbols(binary);
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (symbol_is_function(symbol) && address - symbol->st_value < symbol->st_size) {
            *name = symbol_name(table, symbol);
            return symbol;
        }
    }
    return NULL;
}
