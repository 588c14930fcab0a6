#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/say.h"
#include "cli/commands/commands.h"

/* A preloaded shim that finds this symbol leaves the process alone. */
EXPORT const char regionstat_command = 1;

static const struct {
    const char *name;
    int (*run)(int argc, char *argv[]);
    const char *summary;
} commands[] = {
    {"run", command_run, "run and measure a program, then print its report"},
    {"report", command_report, "sum results into a table, CSV, JSON, HTML, a trace or stacks"},
    {"diff", command_diff, "compare two runs, and fail past a limit"},
    {"list", command_list, "list events, presets and sets, and whether each counts here"},
    {"explain", command_explain, "say what an event counts, and how it is encoded"},
    {"check", command_check, "show what this machine allows, and how a config would be counted"},
};

static void print_usage(FILE *stream)
{
    fputs("usage: regionstat COMMAND [OPTION...]\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i].name, commands[i].summary);
    fputs("\n'regionstat COMMAND --help' lists a command's options, and 'regionstat --version'\n"
          "prints the version.\n"
          "\n"
          "Examples:\n"
          "  regionstat check\n"
          "  regionstat run --sample -- ./app\n"
          "  regionstat report --format html > report.html\n",
          stream);
}

int main(int argc, char *argv[])
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("regionstat " REGIONSTAT_VERSION);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    }
    SAY("unknown command '", argv[1], "'; see 'regionstat --help'");
    return EXIT_USAGE;
}
