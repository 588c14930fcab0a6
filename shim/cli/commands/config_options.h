/* The flags of `run` and `check` that stand for the config's environment variables. */
#pragma once

#include <getopt.h>

#include "config/plan.h"

enum {
    OPTION_NAME = 512,
    OPTION_LABEL,
    OPTION_STRICT,
    OPTION_OPENMP,
    OPTION_MPI,
    OPTION_MARKERS,
    OPTION_PERCENTILES,
    OPTION_SAMPLE,
    OPTION_RATE,
    OPTION_LAYOUT,
    OPTION_THREADS,
    OPTION_INTERVAL,
    OPTION_ARGUMENTS,
    FIRST_OWN_OPTION
};

#define CONFIG_SHORT_OPTIONS "c:e:f:o:"
/* clang-format off */
#define CONFIG_LONG_OPTIONS \
    {"config", required_argument, NULL, 'c'}, \
    {"events", required_argument, NULL, 'e'}, \
    {"functions", required_argument, NULL, 'f'}, \
    {"openmp", no_argument, NULL, OPTION_OPENMP}, \
    {"mpi", no_argument, NULL, OPTION_MPI}, \
    {"markers", required_argument, NULL, OPTION_MARKERS}, \
    {"percentiles", no_argument, NULL, OPTION_PERCENTILES}, \
    {"sample", optional_argument, NULL, OPTION_SAMPLE}, \
    {"rate", required_argument, NULL, OPTION_RATE}, \
    {"output", required_argument, NULL, 'o'}, \
    {"name", required_argument, NULL, OPTION_NAME}, \
    {"label", required_argument, NULL, OPTION_LABEL}, \
    {"layout", required_argument, NULL, OPTION_LAYOUT}, \
    {"threads", required_argument, NULL, OPTION_THREADS}, \
    {"interval", required_argument, NULL, OPTION_INTERVAL}, \
    {"arguments", no_argument, NULL, OPTION_ARGUMENTS}, \
    {"strict", no_argument, NULL, OPTION_STRICT}
/* clang-format on */
#define CONFIG_OPTIONS_HELP                                                             \
    "  -c, --config FILE      read this config\n"                                       \
    "  -e, --events LIST      count these events; may be repeated\n"                    \
    "  -f, --functions LIST   make these functions regions; may be repeated\n"          \
    "      --openmp           measure each OpenMP parallel region\n"                    \
    "      --mpi              measure each MPI call, with its bytes\n"                  \
    "      --markers TOOLS    take over likwid, papi, caliper, itt, kokkos or all\n"    \
    "      --percentiles      keep p50, p90, p99 and p99.9 of each region's calls\n"    \
    "      --sample[=EVENT]   find the hot functions (default: cycles, or cpu-clock)\n" \
    "      --rate N           samples a second in each thread (default: 1000)\n"        \
    "  -o, --output DIR       put results here (default: regionstat.out)\n"             \
    "      --name RUN         name the run\n"                                           \
    "      --label KEY=VALUE  add a column with this value; may be repeated\n"          \
    "      --layout WHAT      one result for each process (default), or each host\n"    \
    "      --threads N|all    sum ended threads past this many (default: 10000)\n"      \
    "      --interval TIME    also keep the values of each interval, such as 100ms\n"   \
    "      --arguments        store the command's arguments in the results\n"           \
    "      --strict           fail unless everything asked for can be counted\n"

struct config_options {
    struct arena arena;
    char **environment; /* starts as the command's own */
    const char **set_by_flags;
    size_t flag_count;
};

/* Takes what getopt_long() returned. Says what is wrong and returns false for any other option. */
bool config_options_take(struct config_options *options, int option, char *const argv[]);
void config_options_set(struct config_options *options, const char *variable, const char *value);

/* `cpu_model` may be NULL. */
const struct plan *config_options_load(struct config_options *options, const char *cpu_model);
