/* regionstat report --watch */
#pragma once

#include "cli/commands/report_request.h"

enum watch_ending { WATCH_RUN_ENDED, WATCH_QUIT, WATCH_FAILED };

/* Redraws the table until the user quits or the run ends. A failure comes with a message. */
enum watch_ending report_watch(const struct request *request, const char *const paths[],
                               size_t count, double seconds);
