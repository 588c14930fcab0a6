/* An ELF file of this machine, mapped. Whatever it gives lies within the file, and is aligned. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/arena.h"

struct elf_file {
    const uint8_t *bytes; /* NULL once it is closed */
    size_t size;
    const Elf64_Phdr *segments; /* NULL if they are damaged */
    size_t segment_count;
    const Elf64_Shdr *sections;
    size_t section_count;
    const char *section_names;
    size_t section_names_size;
    const char *path; /* the caller's text */
    uint64_t inode;
    struct timespec written;
};

/* Returns NULL, or why the file is of no use. */
const char *elf_file_open(struct arena *arena, const char *path, struct elf_file *file);
void elf_file_close(struct elf_file *file);
/* Whether it has been written over in place, after which reading it may raise SIGBUS. */
bool elf_file_has_changed(const struct elf_file *file);

/* A section's `sh_size` bytes, as items that need `alignment`; or NULL if the file has none. */
const void *elf_file_section(struct arena *arena, const struct elf_file *file,
                             const Elf64_Shdr *section, size_t alignment);
/* Section number `index`, if it is a string table with a NUL at its end; or NULL, and no size. */
const char *elf_file_strings(const struct elf_file *file, size_t index, size_t *size);
const char *elf_file_section_name(const struct elf_file *file, const Elf64_Shdr *section);
