/* The process writes its result itself, on a stack of its own. Async-signal-safe. */
#pragma once

#include <stdbool.h>

enum own_writing {
    OWN_STARTED, /* the .ini alone */
    OWN_TRY,
    OWN_LAST_RESORT, /* turns to the stand-in, and tells the user of a failure */
};

/* It is final if the store has an ending. Returns whether it was written. */
bool own_result_write(enum own_writing how);
