#include "functions/inspect/binary.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "functions/inspect/libraries.h"
#include "functions/inspect/machine.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* What leads to a separate debug file, and tells the right one. */
struct identity {
    const char *debug_link;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t text_address;
    uint64_t text_size;
};

static const char *open_elf(const char *path, Elf **elf)
{
    int fd = file_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return text_of_errno(-fd);
    *elf = libraries.elf_begin(fd, ELF_C_READ_MMAP, NULL);
    size_t size;
    bool is_whole = *elf && libraries.elf_rawfile(*elf, &size); /* no more need of `fd` */
    file_close(fd);
    const Elf64_Ehdr *header = is_whole ? libraries.elf64_getehdr(*elf) : NULL;
    if (header && header->e_machine == MACHINE_ELF && header->e_ident[EI_DATA] == ELFDATA2LSB &&
        (header->e_type == ET_EXEC || header->e_type == ET_DYN))
        return NULL;
    libraries.elf_end(*elf);
    *elf = NULL;
    return "it is not a program or a shared library for this machine";
}

static struct symbol_table read_symbols(Elf *elf, const Elf64_Shdr *header, const Elf_Data *data)
{
    Elf_Scn *strings = NULL;
    for (size_t i = 0; i < header->sh_link && (strings = libraries.elf_nextscn(elf, strings)); i++)
        continue;
    const Elf_Data *names = strings ? libraries.elf_getdata(strings, NULL) : NULL;
    if (!names || !names->d_buf || !names->d_size || ((char *)names->d_buf)[names->d_size - 1])
        return (struct symbol_table){0};
    return (struct symbol_table){data->d_buf, data->d_size / sizeof(Elf64_Sym), names->d_buf,
                                 names->d_size};
}

static struct identity read_sections(struct arena *arena, Elf *elf, struct binary *binary)
{
    struct identity identity = {0};
    size_t names = 0;
    libraries.elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = libraries.elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = libraries.elf64_getshdr(section);
        const char *name = header ? libraries.elf_strptr(elf, names, header->sh_name) : NULL;
        if (!name || strncmp(name, ".debug", strlen(".debug")) == 0)
            continue;
        if (strcmp(name, ".text") == 0) {
            identity.text_address = header->sh_addr;
            identity.text_size = header->sh_size;
        }
        const Elf_Data *data = libraries.elf_getdata(section, NULL);
        if (!data || !data->d_buf)
            continue;
        const size_t note_header = sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU);
        if (header->sh_type == SHT_SYMTAB) {
            binary->full = read_symbols(elf, header, data);
        } else if (header->sh_type == SHT_DYNSYM) {
            binary->dynamic = read_symbols(elf, header, data);
            binary->dynamic_address = header->sh_addr;
        } else if (header->sh_type == SHT_GNU_versym) {
            binary->versions = data->d_buf;
            binary->version_count = data->d_size / sizeof(Elf64_Versym);
        } else if (header->sh_type == SHT_RELA && header->sh_flags & SHF_ALLOC) {
            *ARENA_PUSH(arena, binary->relocations, binary->relocation_count) =
                (struct relocation_table){data->d_buf, data->d_size / sizeof(Elf64_Rela)};
        } else if (strcmp(name, ".gnu_debuglink") == 0 && memchr(data->d_buf, 0, data->d_size)) {
            identity.debug_link = data->d_buf;
        } else if (strcmp(name, ".note.gnu.build-id") == 0 && data->d_size > note_header) {
            identity.build_id = (const uint8_t *)data->d_buf + note_header;
            identity.build_id_size = data->d_size - note_header;
        } else if (strcmp(name, ".go.buildinfo") == 0 || strcmp(name, ".note.go.buildid") == 0) {
            binary->obstacle = "it is Go, whose runtime walks and moves its stacks";
        }
    }
    return identity;
}

static bool is_same_build(const struct identity *one, const struct identity *other)
{
    return one->text_address == other->text_address && one->text_size == other->text_size &&
           one->build_id_size == other->build_id_size &&
           (!one->build_id || memcmp(one->build_id, other->build_id, one->build_id_size) == 0);
}

static bool try_debug_file(struct arena *arena, struct binary *binary, const struct identity *own,
                           const char *path)
{
    struct binary debug = {0};
    if (open_elf(path, &debug.elf))
        return false;
    struct identity identity = read_sections(arena, debug.elf, &debug);
    if (debug.full.count == 0 || !is_same_build(own, &identity)) {
        libraries.elf_end(debug.elf);
        return false;
    }
    binary->debug_elf = debug.elf;
    binary->full = debug.full;
    return true;
}

/* Where gdb looks. */
static void find_debug_file(struct arena *arena, struct binary *binary, const struct identity *own)
{
    if (own->build_id && own->build_id_size <= NAME_MAX / 2) {
        const char *path = arena_printf(arena, DEBUG_DIRECTORY "/.build-id/%02x/", *own->build_id);
        for (size_t i = 1; i < own->build_id_size; i++)
            path = arena_printf(arena, "%s%02x", path, own->build_id[i]);
        if (try_debug_file(arena, binary, own, arena_printf(arena, "%s.debug", path)))
            return;
    }
    static const char places[][2][sizeof(DEBUG_DIRECTORY)] = {
        {"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
    int directory = (int)(binary->file_name - binary->path);
    for (size_t i = 0; own->debug_link && i < COUNT_OF(places); i++) {
        const char *path = arena_printf(arena, "%s%.*s%s%s", places[i][0], directory, binary->path,
                                        places[i][1], own->debug_link);
        if (try_debug_file(arena, binary, own, path))
            return;
    }
}

static bool has_text_relocations(const struct binary *binary)
{
    for (size_t i = 0; i < binary->segment_count; i++) {
        size_t size = 0;
        const uint8_t *bytes = binary->segments[i].p_type == PT_DYNAMIC
                                   ? binary_bytes(binary, binary->segments[i].p_vaddr, 0, &size)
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

const char *binary_open(struct arena *arena, const char *path, const char *contents,
                        struct binary *binary)
{
    *binary = (struct binary){.path = path, .file_name = basename(path)};
    const char *failure = open_elf(contents ? contents : path, &binary->elf);
    if (failure)
        return failure;
    binary->image = (const uint8_t *)libraries.elf_rawfile(binary->elf, &binary->size);
    const Elf64_Ehdr *header = libraries.elf64_getehdr(binary->elf);
    binary->segments = libraries.elf64_getphdr(binary->elf);
    if (!binary->segments || header->e_phnum == PN_XNUM || header->e_phoff > binary->size ||
        header->e_phnum > (binary->size - header->e_phoff) / sizeof(Elf64_Phdr)) {
        binary_close(binary);
        return "its program headers are damaged";
    }
    binary->segment_count = header->e_phnum;
    struct identity identity = read_sections(arena, binary->elf, binary);
    if (binary->full.count == 0)
        find_debug_file(arena, binary, &identity);
    if (strcmp(binary->file_name, "libjvm.so") == 0)
        binary->obstacle = READS_RETURNS;
    if (has_text_relocations(binary))
        binary->obstacle = "the dynamic linker rewrites its code; build it with -fPIC";
    return NULL;
}

void binary_close(struct binary *binary)
{
    libraries.elf_end(binary->debug_elf);
    libraries.elf_end(binary->elf);
    binary->elf = binary->debug_elf = NULL;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint32_t flags,
                            size_t *available)
{
    for (size_t i = 0; i < binary->segment_count; i++) {
        const Elf64_Phdr *segment = &binary->segments[i];
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz &&
            (segment->p_flags & flags) == flags && segment->p_offset <= binary->size &&
            segment->p_filesz <= binary->size - segment->p_offset) {
            *available = segment->p_filesz - offset;
            return binary->image + segment->p_offset + offset;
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

bool binary_imports(const struct binary *binary, const char *prefix)
{
    const struct symbol_table *table = &binary->dynamic;
    for (size_t i = 0; i < table->count; i++) {
        if (table->symbols[i].st_shndx == SHN_UNDEF &&
            strncmp(symbol_name(table, &table->symbols[i]), prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

const struct symbol_table *binary_symbols(const struct binary *binary)
{
    return binary->full.count ? &binary->full : &binary->dynamic;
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
