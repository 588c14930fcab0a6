/*
 * What was asked for and is not measured: said once for a process tree, and kept in the .ini. An
 * unmatched pattern is reported at start-up, or at exit if the program can dlopen or exec.
 */
#pragma once

#include "functions/inspect/selection.h"

/* From the constructor, as it changes the environment. */
void omissions_prepare(struct arena *lasting);
/* Whether this process is the one to name what has matched nowhere: the first of its tree. */
bool omissions_is_judge(void);

void omissions_add(struct arena *lasting, const char *name, const char *reason);
/* Returns whether any function that a pattern asked for was left alone. */
bool omissions_add_refusals(struct arena *lasting, const struct binary *binary,
                            const struct function_list *selection);
/* Lets the tree know that the pattern has matched here. */
void omissions_mark_match(const char *pattern);
bool omissions_has_match(const char *pattern);
/* Returns whether the pattern has matched nowhere, after saying so. */
bool omissions_judge(struct arena *lasting, const struct pattern *pattern);
