/* The functions of one binary that are to be patched, and whether each can be. */
#pragma once

#include "functions/inspect/naming.h"
#include "functions/inspect/sieve.h"
#include "functions/inspect/traits.h"

struct function {
    uint64_t address;
    uint64_t size;
    const char *name;    /* its region's; NULL if no pattern asked for it */
    const char *refusal; /* why it cannot be a region, or NULL */
    const void *hook;    /* what the selection's hook finder gave, or NULL */
    struct site *site;   /* once it is patched */
    /* How many of its first bytes must run elsewhere once a jump stands there; 0 if none may. */
    uint32_t moved;
    uint32_t boundaries; /* bit N: an instruction starts at byte N, under the jump */
    /* If only an old version of a symbol leads here, that symbol can be pointed at a stub instead.
     */
    const Elf64_Sym *old_export;
    uint8_t traits;
    uint8_t binding; /* of the symbol that gave the name */
    bool is_exported;
    bool is_excluded;
    bool is_cloned;     /* it is the resolver that a compiler wrote for target clones */
    bool is_mpi_region; /* by --mpi, which needs every call */
};

static inline bool function_is_indirect(const struct function *function)
{
    return function->traits & TRAIT_INDIRECT;
}

struct selection_request {
    struct pattern *patterns; /* their matches are counted */
    size_t pattern_count;
    bool skips_outlined;
    bool names_mpi;                     /* the MPI functions that have a hook are regions */
    bool (*filter)(const char *symbol); /* or NULL, for every symbol */
    const void *(*find_hook)(const struct binary *binary, const char *symbol); /* or NULL */
    struct sieve hook_starts;
};

/* `find_hook` is asked only about symbols that start like one of these: the first 4 bytes count. */
void selection_expect_hook(struct selection_request *request, const char *symbol);

struct function_list {
    struct function *functions; /* by address, one for each */
    size_t count;
};

struct function_list selection_make(struct arena *arena, const struct binary *binary,
                                    const struct selection_request *request);
/* Whether its name or the code around its entry rules a function out. A selection may find more. */
bool selection_plainly_refuses(const struct binary *binary, const char *symbol, uint64_t address,
                               uint64_t size);

/* entries.c */

/* The first refusal stands. */
void function_refuse(struct function *function, const char *refusal);
/* It searches no code but that around the entry. */
bool entry_is_plainly_unfit(const struct binary *binary, uint64_t address, uint64_t size);
/* Sets `moved`, or else `refusal`. */
void entries_examine(struct arena *arena, const struct binary *binary,
                     struct function_list *selection);
