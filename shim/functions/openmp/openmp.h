/* Parallel regions, by patching the calls of libgomp and libomp that start a team or make a task.
 */
#pragma once

#include "functions/object.h"

void openmp_prepare(struct selection_request *request);
const struct hook *openmp_find_hook(const char *symbol);
/* Once an object is patched. Returns false if teams will be missed because of it. */
bool openmp_adopt(struct arena *lasting, const struct object *object);
/* Returns whether no process of the tree has had a runtime, after saying so. */
bool openmp_judge(struct arena *lasting);
/* A library has gone, and another may take its addresses. */
void openmp_forget_names(void);
