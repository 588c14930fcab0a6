/* Which kinds of core a column stands for, on a hybrid CPU. */
#pragma once

#include "config/plan.h"

/*
 * Whether the column is for every kind by its name, and for one by its events. What ran on the
 * other kinds is then unknown, where for cpu_core/.../ it is not asked for.
 */
bool core_types_are_missed_by(const struct plan *plan, const struct plan_event *event);
