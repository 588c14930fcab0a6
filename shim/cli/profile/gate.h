/* --fail-above and --fail-below: limits on a change, for CI. */
#pragma once

#include "cli/profile/comparison.h"

struct gate {
    const char *text; /* as the user gave it, with its option */
    const char *column;
    const char *path;
    double limit; /* the percent change that may be reached but not passed */
    bool above;
};

/* Also diff's exit status. */
enum gate_outcome { GATE_PASSED, GATE_FAILED, GATE_UNDECIDED };

/* `argument` is NAME[@PATH]=PERCENT. */
bool gate_parse(struct arena *arena, struct gate *gate, const char *argument, bool above);
bool gate_fails(const struct gate *gate, double percent);

/*
 * Tests each program that has the path and passes `filter`, and adds a finding for each: a remark
 * if it passed, else an error. Returns the worst outcome.
 */
enum gate_outcome gate_test(const struct gate *gate, const struct comparison *comparison,
                            const struct view_options *filter, struct findings *findings);
