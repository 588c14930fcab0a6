/* The options that `report` and `diff` share, and their way of loading results. */
#pragma once

#include <time.h>

#include <getopt.h>

#include "cli/profile/view.h"
#include "cli/render/grid.h"

enum { OUTPUT_BUFFER = 64 << 10 };

struct request {
    time_t since;
    struct arena arena;

    struct merge_options merge;
    struct view_options view;
    const char *scaling; /* the label */
    bool by_is_set;
    size_t width;
    enum colour_choice colour;
};

enum {
    OPTION_FLAT = 256,
    OPTION_REGION,
    OPTION_PROGRAM,
    OPTION_RANK,
    OPTION_HOST,
    OPTION_FROM,
    OPTION_TO,
    OPTION_DEPTH,
    OPTION_MIN,
    OPTION_TOP,
    OPTION_SORT,
    OPTION_COLUMNS,
    OPTION_SELF,
    OPTION_FORMAT,
    OPTION_WIDTH,
    OPTION_COLOR,
    FIRST_OWN_OPTION
};

/* clang-format off */
#define SHARED_OPTIONS                                    \
    {"flat", no_argument, NULL, OPTION_FLAT},             \
    {"region", required_argument, NULL, OPTION_REGION},   \
    {"program", required_argument, NULL, OPTION_PROGRAM}, \
    {"rank", required_argument, NULL, OPTION_RANK},       \
    {"host", required_argument, NULL, OPTION_HOST},       \
    {"from", required_argument, NULL, OPTION_FROM},       \
    {"to", required_argument, NULL, OPTION_TO},           \
    {"depth", required_argument, NULL, OPTION_DEPTH},     \
    {"min", required_argument, NULL, OPTION_MIN},         \
    {"top", required_argument, NULL, OPTION_TOP},         \
    {"sort", required_argument, NULL, OPTION_SORT},       \
    {"columns", required_argument, NULL, OPTION_COLUMNS}, \
    {"self", no_argument, NULL, OPTION_SELF},             \
    {"format", required_argument, NULL, OPTION_FORMAT},   \
    {"width", required_argument, NULL, OPTION_WIDTH},     \
    {"color", required_argument, NULL, OPTION_COLOR},     \
    {"help", no_argument, NULL, 'h'}
/* clang-format on */

#define SHARED_HELP                                                                         \
    "      --flat            sum by region name, wherever it was entered from\n"            \
    "      --region GLOB     only regions with this name or /path, and those inside\n"      \
    "      --program GLOB    only this program\n"                                           \
    "      --rank LIST       only these ranks, such as 3 or 0,8-15\n"                       \
    "      --host GLOB       only these hosts\n"                                            \
    "      --from TIME       only from this time on, such as 2s; needs run --interval\n"    \
    "      --to TIME         only up to this time after the run's start\n"                  \
    "      --depth N         only regions down to this depth; 0 is the whole thread\n"      \
    "      --min PERCENT     only regions with this share of the sorted column\n"           \
    "      --top N           only the N largest regions of each program\n"                  \
    "      --sort COLUMN     elapsed (default), time, self, calls, EVENT, EVENT.self,\n"    \
    "                        METRIC, p99, name, or order (as first entered)\n"              \
    "      --columns LIST    only these events and metrics (globs, with commas)\n"          \
    "      --self            counts without those of nested regions\n"                      \
    "      --width N         fit N columns (default: the terminal's, or 100)\n"             \
    "      --color WHEN      auto (on a terminal, unless NO_COLOR is set), always, never\n" \
    "  -h, --help            print this help\n"

/* Takes a shared option, or complains of what getopt_long(":h") refused. False after a message. */
bool request_take_option(struct request *request, int option, char *const argv[]);
/* The place of `word` among the NULL-terminated `choices`, or -1 after a message. */
int request_choose(struct request *request, const char *option, const char *word,
                   const char *const choices[]);

/* Says nothing. NULL, with *error set, if a path gives no result. */
struct profile *request_merge(struct request *request, const char *const paths[], size_t count,
                              const char **error);
/* What to say of a profile that has none. */
const char *request_needs_intervals(const struct profile *profile);
/* Why a profile has no rows, if that is to do with intervals; or NULL. */
const char *request_lacks_intervals(const struct profile *profile);
/* NULL after a message if there is no row at all. */
struct profile *request_load(struct request *request, const char *const paths[], size_t count);
/* Returns an exit status, after a message unless it is 0. */
int request_view(const struct request *request, struct view *view, struct profile *profile);
/* Says on stderr those that are at least so severe, and returns whether any is an error. */
bool request_say_findings(const struct findings *findings, enum severity least);
/* Takes the errno of writing the output, and complains unless it is 0. */
bool request_was_written(int error);
