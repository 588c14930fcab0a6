/* A compiler makes a function of each construct's body. These find which code hands it on. */
#pragma once

#include "functions/inspect/binary.h"

/* An instruction that takes a body's address, or calls it. */
struct body_use {
    uint64_t body;
    uint64_t handed_on_at; /* the last byte of the next call or jump out, or 0 */
};

/* In the order of the code. */
struct body_uses {
    struct body_use *items;
    size_t count;
};

struct bodies {
    struct arena *arena;
    const struct binary *binary;
    bool has_absolute_addresses;
    const Elf64_Sym **symbols; /* by address; none in a stripped file */
    size_t count;
};

struct bodies bodies_of(struct arena *arena, const struct binary *binary, uintptr_t bias);
bool is_outlined(const char *symbol);

struct body_uses bodies_used_by(const struct bodies *bodies, const Elf64_Sym *function);
/* The body that the first call from `address` on goes to, or 0. */
uint64_t body_called_after(const struct bodies *bodies, uint64_t address);

/* The function that a construct stands in, as far as the code shows, and its place there from 0. */
struct body_owner {
    const Elf64_Sym *function; /* NULL if none is found */
    size_t place;
};

/* `caller` is the function that called the runtime, or NULL. */
struct body_owner body_find_owner(const struct bodies *bodies, uint64_t body,
                                  const Elf64_Sym *caller);
