/*
 * From an address to its source line and the functions that were inlined there. It loads libdw,
 * which calls malloc(), so it is not for the measured program.
 */
#pragma once

#include "functions/inspect/binary.h"

/* The texts last until source_lines_close(). */
struct source_place {
    const char *function; /* its linkage name if it has one; NULL if it is not known */
    const char *file;     /* or NULL */
    unsigned line;
};

enum source_lines_kind {
    LINES_NONE,
    LINES_PLAIN,
    LINES_COMPRESSED, /* opening them unpacks all of the debug information */
};

/* Finds the binary's own lines or its debug file's, and loads nothing. Never returns NULL. */
struct source_lines *source_lines_open(struct arena *arena, const struct binary *binary);
enum source_lines_kind source_lines_kind(const struct source_lines *lines);
/*
 * Gives the place of the instruction at a link address, and then of each call that was inlined
 * around it. Returns how many there are, which is 0 without lines or without libdw.
 */
size_t source_lines_find(struct source_lines *lines, uint64_t address, struct source_place places[],
                         size_t most);
/* The first of the lines at a function's entry, with no function. Its line is 0 if there is none.
 */
struct source_place source_lines_find_entry(struct source_lines *lines, uint64_t address);
/* Before the binary is closed. */
void source_lines_close(struct source_lines *lines);
