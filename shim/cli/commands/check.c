#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/say.h"
#include "cli/commands/check/machine.h"
#include "cli/commands/check/multiplex_sets.h"
#include "cli/commands/check/self_test.h"
#include "cli/commands/commands.h"
#include "cli/commands/config_options.h"
#include "cli/commands/explain_status.h"

enum { OPTION_CPU = FIRST_OWN_OPTION };

static const char help[] =
    "usage: regionstat check [OPTION...]\n\n"
    "Shows what this machine allows, how many counters it really has and how the config would be\n"
    "scheduled, then counts some known work. Exits 1 after a mistake or a wrong count.\n\n"
    "      --cpu MODEL        estimate the schedule for another CPU: skl, zen5, arm_v2, "
    "...\n" CONFIG_OPTIONS_HELP "\nexamples:\n"
    "  regionstat check -c job.ini\n"
    "  regionstat check --cpu nhm -e PAPI_BR_INS,PAPI_BR_MSP,@cache\n";

static bool parse_options(struct config_options *config, const char **model, int argc, char *argv[])
{
    static const struct option known[] = {CONFIG_LONG_OPTIONS,
                                          {"cpu", required_argument, NULL, OPTION_CPU},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option;
         (option = getopt_long(argc, argv, ":h" CONFIG_SHORT_OPTIONS, known, NULL)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            exit(0);
        }
        if (option == OPTION_CPU)
            *model = optarg;
        else if (!config_options_take(config, option, argv))
            return false;
    }
    if (optind < argc)
        SAY("check takes no argument '", argv[optind],
            "'; give a config with -c, or events with -e");
    return optind == argc;
}

int command_check(int argc, char *argv[])
{
    static struct config_options config;
    config.environment = environ;
    const char *model = NULL;
    if (!parse_options(&config, &model, argc, argv))
        return EXIT_USAGE;
    struct arena *arena = &config.arena;
    clock_start(clock_kernel_trusts_cpu_ticks());
    const struct plan *plan = config_options_load(&config, model);
    struct catalog catalog = {.arena = arena, .cpu_model = model, .may_load_libraries = true};
    if (!status_choose_cpu(&catalog, plan->event_table))
        return EXIT_USAGE;
    struct terminal terminal = terminal_for(stdout, 0, COLOUR_AUTO);
    bool good = plan->mistake_count == 0;
    if (model) {
        machine_print_other(&catalog, &terminal);
        multiplex_sets_print_estimated(&catalog, &terminal, plan);
    } else {
        machine_print(&catalog, &terminal);
        good &= multiplex_sets_print_tried(arena, &terminal, plan) || !plan->strict;
        good &= self_test_print(arena, &terminal);
    }
    catalog_close(&catalog);
    good &= terminal_flush(&terminal) == 0;
    for (size_t i = 0; i < plan->mistake_count; i++)
        SAY(plan->mistakes[i]);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
