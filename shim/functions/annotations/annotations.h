/* Other tools' markers as regions: see docs/other-tools.md. */
#pragma once

#include "config/marker_tools.h"
#include "functions/object.h"

/* From the constructor, as it changes the environment. Returns false if a tool is out of reach. */
bool annotations_prepare(struct arena *lasting, struct selection_request *request, tool_set tools);
const struct hook *annotations_find_hook(const char *symbol);
/* Once an object is patched. Returns false if markers in it will be missed. */
bool annotations_adopt(struct arena *lasting, struct object *object);
/* Returns whether no process of the tree has had any of the tools, after saying so. */
bool annotations_judge(struct arena *lasting);
