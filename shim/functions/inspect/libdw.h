/*
 * The few functions of elfutils that source lines take, loaded on first use. They are declared here
 * so that a build needs none of its files. None is libdwfl's, which may ask a debuginfod server.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Dwarf_Die and Dwarf_Attribute, which callers allocate and so are part of the library's ABI. */
struct dwarf_die {
    void *opaque[4];
};
struct dwarf_attribute {
    void *opaque[3];
};

/* clang-format off */
#define LIBDW_FUNCTIONS(X) \
    X(unsigned, elf_version, (unsigned)) \
    X(void *, elf_memory, (char *, size_t)) \
    X(int, elf_end, (void *)) \
    X(void *, dwarf_begin_elf, (void *, int, void *)) \
    X(int, dwarf_end, (void *)) \
    X(int, dwarf_get_units, (void *, void *, void **, uint16_t *, uint8_t *, struct dwarf_die *, struct dwarf_die *)) \
    X(ptrdiff_t, dwarf_ranges, (struct dwarf_die *, ptrdiff_t, uint64_t *, uint64_t *, uint64_t *)) \
    X(int, dwarf_child, (struct dwarf_die *, struct dwarf_die *)) \
    X(int, dwarf_siblingof, (struct dwarf_die *, struct dwarf_die *)) \
    X(int, dwarf_tag, (struct dwarf_die *)) \
    X(struct dwarf_attribute *, dwarf_attr_integrate, (struct dwarf_die *, unsigned, struct dwarf_attribute *)) \
    X(const char *, dwarf_formstring, (struct dwarf_attribute *)) \
    X(int, dwarf_formudata, (struct dwarf_attribute *, uint64_t *)) \
    X(void *, dwarf_getsrc_die, (struct dwarf_die *, uint64_t)) \
    X(int, dwarf_getsrcfiles, (struct dwarf_die *, void **, size_t *)) \
    X(const char *, dwarf_filesrc, (void *, size_t, uint64_t *, uint64_t *)) \
    X(int, dwarf_getsrclines, (struct dwarf_die *, void **, size_t *)) \
    X(void *, dwarf_onesrcline, (void *, size_t)) \
    X(int, dwarf_lineaddr, (void *, uint64_t *)) \
    X(int, dwarf_lineendsequence, (void *, bool *)) \
    X(int, dwarf_lineno, (void *, int *)) \
    X(const char *, dwarf_linesrc, (void *, uint64_t *, uint64_t *))
/* clang-format on */

struct libdw {
#define LIBDW_DECLARE(result, name, parameters) result(*name) parameters; // NOLINT(*-parentheses)
    LIBDW_FUNCTIONS(LIBDW_DECLARE)
};

/* NULL if it is not installed. For one thread only. */
const struct libdw *libdw_load(void);
