/* What is remembered of each construct that has run. */
#pragma once

#include "functions/site.h"

/* How a construct shows itself to the runtime. */
struct construct_origin {
    any_function *body; /* NULL if the program runs it without a team */
    uintptr_t caller;   /* the return address of the runtime's call; 0 for a task */
    const char *source; /* Clang's ";FILE;FUNCTION;LINE;COLUMN;;", or NULL */
};

struct construct {
    struct construct *next;
    struct construct_origin origin;
    const char *function; /* that it stands in, or NULL */
    const char *name;     /* NULL for a task, and for one without a body that nothing names */
    const char *wait_name;
    uint64_t hash;      /* of the name */
    struct site site;   /* a task's */
    any_function *stub; /* enters that */
};

/* `outer` is the construct that the calling thread is in, or NULL. Never returns NULL. */
const struct construct *construct_find(struct construct_origin origin,
                                       const struct construct *outer);
/* A function that calls `runner`, for which calls_diverted()->original is `body`; or else `body`.
 */
any_function *construct_wrap_task(any_function *body, any_function *runner);
/* A library has gone, and another may take its addresses. */
void constructs_forget(void);
