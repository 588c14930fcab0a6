/* --from and --to cut two runs at the same time, which need not be the same point in their work. */
#pragma once

#include "cli/profile/gate.h"

/* Why the cut, and not the programs, may have decided a gate that is otherwise sound. Or NULL. */
const char *window_doubt(const struct gate *gate, const struct comparison *comparison,
                         const struct pairing *pairing, const struct node *node,
                         struct column_ref column);
