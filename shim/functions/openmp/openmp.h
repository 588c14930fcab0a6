/* Parallel regions, by patching the calls of libgomp and libomp that start a team. */
#pragma once

#include "functions/object.h"

void openmp_prepare(struct selection_request *request);
const struct hook *openmp_find_hook(const char *symbol);
/* Once an object is patched. Returns false if teams will be missed because of it. */
bool openmp_adopt(struct arena *lasting, const struct object *object);
/* Returns whether no process of the tree has had a runtime, after saying so. */
bool openmp_judge(struct arena *lasting);

/* names.c */

/* A parallel construct or a task. */
struct construct {
    struct construct *next;
    any_function *body;
    uintptr_t caller;
    const char *name;
    const char *wait_name;
    struct site site;   /* a task's */
    any_function *stub; /* enters that */
};

/* `caller` is the return address of the call that starts it, or 0 for a task. NULL without memory.
 */
const struct construct *openmp_construct(any_function *body, uintptr_t caller);
/* A library has gone, and another may take its addresses. */
void openmp_forget_names(void);
