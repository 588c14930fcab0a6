/* An executable or a library as its file has it. Addresses are those that it was linked at. */
#pragma once

#include "functions/inspect/elf_file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define DEBUG_FILES_BY_BUILD_ID DEBUG_DIRECTORY "/.build-id/"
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

/* What leads to a separate debug file, and tells the right one. */
struct identity {
    const char *debug_link;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t text_address;
    uint64_t text_size;
};

struct binary {
    const char *path;
    const char *file_name;
    bool is_program;
    bool is_libc; /* or libpthread, which was a part of it in all but name */
    struct elf_file file;
    struct elf_file debug_file;
    struct identity identity;
    struct symbol_table dynamic;
    uint64_t dynamic_address;
    const Elf64_Versym *versions; /* of the dynamic symbols */
    size_t version_count;
    struct symbol_table full; /* its own or its debug file's; empty if it is stripped */
    struct relocation_table *relocations;
    size_t relocation_count;
    const char *refusal; /* why none of its functions can be patched, or NULL */
};

/* One that is not open. */
struct binary binary_named(const char *path);
/* Returns NULL, or why the file is of no use. `contents` is where to read it, if not at `path`. */
const char *binary_open(struct arena *arena, const char *path, const char *contents,
                        struct binary *binary);
/* The same in two steps, for those who can do without local names. */
const char *binary_open_alone(struct arena *arena, const char *path, const char *contents,
                              struct binary *binary);
void binary_add_debug_file(struct arena *arena, struct binary *binary);
void binary_close(struct binary *binary);
/* Whether it imports a name that starts with one of `prefixes`. */
bool binary_imports_any(const struct binary *binary, const char *const prefixes[], size_t count);

/* The bytes from `address` to the end of its segment, which must have `flags`; or NULL. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint32_t flags,
                            size_t *available);

const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol);
bool symbol_is_function(const Elf64_Sym *symbol);

/* The table that names the most functions. */
const struct symbol_table *binary_symbols(const struct binary *binary);
/* A function or a variable that it defines, or NULL. */
const Elf64_Sym *binary_find_symbol(const struct binary *binary, const char *name);
/* The function that holds `address`, and its name; or NULL. */
const Elf64_Sym *binary_function_at(const struct binary *binary, uint64_t address,
                                    const char **name);
