/* An executable or a library as its file has it. Addresses are those that it was linked at. */
#pragma once

#include <libelf.h>
#include <stdint.h>

#include "base/arena.h"

#define READS_RETURNS "its language's runtime reads return addresses"

struct symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    const char *names;
    size_t names_size;
};

struct relocation_table {
    const Elf64_Rela *entries;
    size_t count;
};

struct binary {
    const char *path;
    const char *file_name;
    bool is_program;
    Elf *elf;
    Elf *debug_elf;
    const uint8_t *image;
    size_t size;
    const Elf64_Phdr *segments;
    size_t segment_count;
    struct symbol_table dynamic;
    uint64_t dynamic_address;
    const Elf64_Versym *versions; /* of the dynamic symbols */
    size_t version_count;
    struct symbol_table full; /* its own or its debug file's; empty if it is stripped */
    struct relocation_table *relocations;
    size_t relocation_count;
    const char *obstacle; /* why none of its functions can be patched, or NULL */
};

/* Returns NULL, or why the file is of no use. `contents` is where to read it, if not at `path`. */
const char *binary_open(struct arena *arena, const char *path, const char *contents,
                        struct binary *binary);
void binary_close(struct binary *binary);
/* Whether it imports a name that starts with `prefix`. */
bool binary_imports(const struct binary *binary, const char *prefix);

/* The bytes from `address` to the end of its segment, which must have `flags`; or NULL. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint32_t flags,
                            size_t *available);

const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol);
bool symbol_is_function(const Elf64_Sym *symbol);

/* The table that names the most functions. */
const struct symbol_table *binary_symbols(const struct binary *binary);
/* The function that holds `address`, and its name; or NULL. */
const Elf64_Sym *binary_function_at(const struct binary *binary, uint64_t address,
                                    const char **name);
