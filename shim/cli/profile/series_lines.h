/* The lines of a result's series that lie between --from and --to, on their trial's clock. */
#pragma once

#include "cli/profile/profile.h"

/* Times count from the start of the trial: the run with all that it launched. */
struct series_line {
    const struct record *record;
    const struct process_status *process;
    struct interval time;
    int64_t offset_ns; /* of the process's own clock, on which its intervals end at whole ticks */
};

/* Returns NULL to go on, or the cause for which the file is refused. */
typedef const char *line_visitor(void *context, const struct series_line *line);

/* Notes when a trial began, also for results that the options then leave out. */
void series_note_start(struct profile *profile, const char *trial, const struct result_info *info);

/*
 * An interval counts if its middle lies in the window. Widens the profile's `shown` and `recorded`.
 * Returns NULL, or what is wrong with the series.
 */
const char *series_lines_read(struct profile *profile, struct arena *scratch,
                              const struct result *result, line_visitor *visit, void *context);

/* Why a series that was recorded is not there, or NULL. */
const char *series_loss(struct arena *arena, const struct result *result);
/* Of the repeats, in that time. The mean counts those that had ended as 0, which a rate must not.
 */
double series_running_share(const struct profile *profile, struct interval time);
bool series_is_in_some_result(const struct profile *profile);
