#include "cli/commands/config_options.h"

#include <string.h>

#include "base/environment.h"
#include "cli/commands/commands.h"
#include "results/run.h"

void config_options_set(struct config_options *options, const char *variable, const char *value)
{
    options->environment = environment_with(&options->arena, options->environment, variable, value);
}

static bool is_set_by_flag(const struct config_options *options, const char *variable)
{
    for (size_t i = 0; i < options->flag_count; i++) {
        if (strcmp(options->set_by_flags[i], variable) == 0)
            return true;
    }
    return false;
}

static bool take(struct config_options *options, const char *variable, const char *value,
                 bool appends)
{
    const char *before = appends ? environment_get(options->environment, variable) : NULL;
    config_options_set(options, variable,
                       before ? arena_printf(&options->arena, "%s,%s", before, value) : value);
    *ARENA_PUSH(&options->arena, options->set_by_flags, options->flag_count) = variable;
    return true;
}

/* One flag is one label if only its first part has a key: `--label sizes=1,2`. */
static const char *as_label_item(struct arena *arena, const char *label)
{
    const char *comma = strchr(label, ',');
    if (!comma || strchr(comma, '='))
        return label;
    return arena_printf(arena, strchr(label, '"') ? "'%s'" : "\"%s\"", label);
}

bool config_options_take(struct config_options *options, int option, char *const argv[])
{
    switch (option) {
    case 'c':
        return take(options, "REGIONSTAT_CONFIG", optarg, false);
    case 'e':
        return take(options, "REGIONSTAT_EVENTS", optarg,
                    is_set_by_flag(options, "REGIONSTAT_EVENTS"));
    case 'f':
        return take(options, "REGIONSTAT_FUNCTIONS", optarg,
                    is_set_by_flag(options, "REGIONSTAT_FUNCTIONS"));
    case OPTION_OPENMP:
        return take(options, "REGIONSTAT_OPENMP", "yes", false);
    case OPTION_MPI:
        return take(options, "REGIONSTAT_MPI", "yes", false);
    case OPTION_MARKERS:
        return take(options, "REGIONSTAT_MARKERS", optarg,
                    is_set_by_flag(options, "REGIONSTAT_MARKERS"));
    case OPTION_PERCENTILES:
        return take(options, "REGIONSTAT_PERCENTILES", "yes", false);
    case OPTION_SAMPLE:
        return take(options, "REGIONSTAT_SAMPLE", optarg && *optarg ? optarg : "yes", false);
    case OPTION_RATE:
        return take(options, "REGIONSTAT_RATE", optarg, false);
    case 'o':
        return take(options, "REGIONSTAT_OUTPUT", optarg, false);
    case OPTION_NAME:
        return take(options, "REGIONSTAT_RUN", optarg, false);
    case OPTION_LABEL:
        return take(options, "REGIONSTAT_LABELS", as_label_item(&options->arena, optarg), true);
    case OPTION_LAYOUT:
        return take(options, "REGIONSTAT_LAYOUT", optarg, false);
    case OPTION_THREADS:
        return take(options, "REGIONSTAT_THREADS", optarg, false);
    case OPTION_INTERVAL:
        return take(options, "REGIONSTAT_INTERVAL", optarg, false);
    case OPTION_ARGUMENTS:
        return take(options, "REGIONSTAT_ARGUMENTS", "yes", false);
    case OPTION_STRICT:
        return take(options, "REGIONSTAT_STRICT", "yes", false);
    default:
        command_refuse_option(option, argv);
        return false;
    }
}

const struct plan *config_options_load(struct config_options *options, const char *cpu_model)
{
    options->environment = run_anchor_paths(&options->arena, options->environment);
    (void)ARENA_PUSH(&options->arena, options->set_by_flags, options->flag_count);
    options->flag_count--;
    const struct plan_request request = {.environment = options->environment,
                                         .may_load_libraries = true,
                                         .cpu_model = cpu_model,
                                         .set_by_flags = options->set_by_flags};
    return plan_load(&options->arena, &request);
}
