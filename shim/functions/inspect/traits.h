/* What decides whether an arrival at a function's entry is a new call. */
#pragma once

enum trait {
    TRAIT_PART = 1 << 0,        /* the rest of a function, which its head goes on in */
    TRAIT_OLD_VERSION = 1 << 1, /* exported, but not for new programs to link to */
    TRAIT_BINDING = 1 << 2,     /* Fortran's way to the MPI function of the same name */
    TRAIT_INDIRECT = 1 << 3,    /* an ifunc, whose address is its resolver's */
    TRAIT_RESUMPTION = 1 << 4,  /* a C++ coroutine's body, entered each time that it goes on */
    TRAIT_LOOPS = 1 << 5,       /* a loop leads back to its patched entry */
    TRAIT_JUMPS_AWAY = 1 << 6,  /* and it has tail calls too, which may lead there as well */

    /* Each may pass its call on to a function of the same name. */
    TRAITS_FORWARDING = TRAIT_OLD_VERSION | TRAIT_BINDING | TRAIT_INDIRECT,
};
