/* What a report says of a run over time. */
#pragma once

#include "cli/profile/view.h"

/* With --from or --to: what was cut, and what could not be. */
void findings_about_window(const struct profile *profile, struct findings *findings);
/* Which regions get slower or faster, in a view whose profile keeps intervals. */
void findings_about_trends(const struct view *series, struct findings *findings);
