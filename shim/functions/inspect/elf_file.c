#include "functions/inspect/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "functions/inspect/machine.h"

#define NOT_FOR_THIS_MACHINE "it is not a program or a shared library for this machine"

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    return size > 0 && offset <= file->size && size <= file->size - offset;
}

/* Tools that rewrite binaries do not all keep tables aligned. */
static const void *table_at(struct arena *arena, const struct elf_file *file, uint64_t offset,
                            uint64_t size, size_t alignment)
{
    if (!holds(file, offset, size))
        return NULL;
    const uint8_t *table = file->bytes + offset;
    return offset % alignment == 0 ? table : memcpy(arena_alloc(arena, size), table, size);
}

static const char *map_file(const char *path, struct elf_file *file)
{
    int fd = file_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return text_of_errno(-fd);
    const char *refusal = NOT_FOR_THIS_MACHINE;
    struct stat status;
    if (file_status(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (size_t)status.st_size >= sizeof(Elf64_Ehdr)) {
        *file = (struct elf_file){.size = (size_t)status.st_size,
                                  .path = path,
                                  .inode = status.st_ino,
                                  .written = status.st_mtim};
        file->bytes = memory_map(file->size, PROT_READ, MAP_PRIVATE, fd);
        refusal = file->bytes ? NULL : text_of_errno(errno);
    }
    file_close(fd);
    return refusal;
}

static bool is_for_this_machine(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           header->e_machine == MACHINE_ELF &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN);
}

/* Numbers that are too large for the file's header stand in the first section's. */
static void find_sections(struct arena *arena, const Elf64_Ehdr *header, struct elf_file *file)
{
    const Elf64_Shdr *first =
        table_at(arena, file, header->e_shoff, sizeof(*first), _Alignof(Elf64_Shdr));
    if (!header->e_shoff || !first)
        return;
    uint32_t count = header->e_shnum ? header->e_shnum : (uint32_t)first->sh_size;
    file->sections =
        table_at(arena, file, header->e_shoff, count * sizeof(*first), _Alignof(Elf64_Shdr));
    file->section_count = file->sections ? count : 0;
    file->section_names = elf_file_strings(
        file, header->e_shstrndx == SHN_XINDEX ? first->sh_link : header->e_shstrndx,
        &file->section_names_size);
}

const char *elf_file_open(struct arena *arena, const char *path, struct elf_file *file)
{
    *file = (struct elf_file){0};
    const char *refusal = map_file(path, file);
    if (!file->bytes)
        return refusal;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->bytes;
    if (!is_for_this_machine(header)) {
        elf_file_close(file);
        return NOT_FOR_THIS_MACHINE;
    }
    if (header->e_phoff && header->e_phnum != PN_XNUM)
        file->segments = table_at(arena, file, header->e_phoff,
                                  header->e_phnum * sizeof(Elf64_Phdr), _Alignof(Elf64_Phdr));
    file->segment_count = file->segments ? header->e_phnum : 0;
    find_sections(arena, header, file);
    return NULL;
}

bool elf_file_has_changed(const struct elf_file *file)
{
    struct stat status;
    return file->bytes && file_status_at(file->path, &status, 0) == 0 &&
           status.st_ino == file->inode &&
           ((size_t)status.st_size != file->size || status.st_mtim.tv_sec != file->written.tv_sec ||
            status.st_mtim.tv_nsec != file->written.tv_nsec);
}

void elf_file_close(struct elf_file *file)
{
    if (file->bytes)
        memory_unmap(file->bytes, file->size);
    file->bytes = NULL;
}

static bool is_stored_plainly(const Elf64_Shdr *section)
{
    return section->sh_type != SHT_NOBITS && !(section->sh_flags & SHF_COMPRESSED);
}

const void *elf_file_section(struct arena *arena, const struct elf_file *file,
                             const Elf64_Shdr *section, size_t alignment)
{
    return is_stored_plainly(section)
               ? table_at(arena, file, section->sh_offset, section->sh_size, alignment)
               : NULL;
}

const char *elf_file_strings(const struct elf_file *file, size_t index, size_t *size)
{
    *size = 0;
    if (index >= file->section_count)
        return NULL;
    const Elf64_Shdr *section = &file->sections[index];
    if (!is_stored_plainly(section) || !holds(file, section->sh_offset, section->sh_size) ||
        file->bytes[section->sh_offset + section->sh_size - 1] != '\0')
        return NULL;
    *size = section->sh_size;
    return (const char *)file->bytes + section->sh_offset;
}

const char *elf_file_section_name(const struct elf_file *file, const Elf64_Shdr *section)
{
    return section->sh_name < file->section_names_size ? file->section_names + section->sh_name
                                                       : "";
}
