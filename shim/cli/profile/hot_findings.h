/* What a reader of samples has to know, and what to do next. */
#pragma once

#include "cli/profile/hot.h"

void findings_about_samples(const struct view *view, const struct hot *hot,
                            struct findings *findings);
/* "-f a,b" for the hottest functions that are no regions yet, or NULL. A shell takes it. */
const char *hot_function_option(const struct view *view);
