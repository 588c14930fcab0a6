/* A patched entry, as the trampolines see it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "functions/inspect/traits.h"

/* What a call does for the shim, whether or not it is a region too. */
enum service {
    SERVICE_NONE,
    SERVICE_DIVERT,           /* runs `replacement`, which asks calls_diverted() for the site */
    SERVICE_DIVERT_WITH_SITE, /* the same, with the site as the third argument */
    SERVICE_REPLACE,          /* jumps straight to `replacement`, and is never a region */
    SERVICE_NOTIFY,           /* runs `replacement` first, with every register kept */
    SERVICE_UNWRAP,           /* it must see its real caller, even after a tail call */
    SERVICE_LONGJMP,
    SERVICE_THROW,
    SERVICE_THROW_UNSKEWED, /* see return_stubs_set_skew() */
    SERVICE_CATCH,
    SERVICE_VFORK,
    SERVICE_SWITCH, /* it goes on with another stack, and returns when its own is resumed */
    SERVICE_RESUME, /* for TRAIT_RESUMPTION */
    SERVICE_MPI,    /* no call within another MPI call; else diverts, if it has a `replacement` */
};

typedef void any_function(void);

/* A function that the shim patches for its own needs. */
struct hook {
    char symbol[72];
    enum service service;
    any_function *replacement;
};

struct site {
    any_function *original; /* runs the function as if it were not patched */
    uint64_t hash;          /* of the name */
    const char *name;       /* NULL if it is no region */
    enum service service;
    uint8_t traits;
    bool is_doubted; /* see doubts.h */
    bool in_libc;
    bool called_for_program; /* the shim's call of it is the program's, passed on */
    any_function *replacement;
    void *context; /* the replacement's */
};
