#include "cli/commands/commands.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "base/say.h"

/* getopt_long() reports `--flag=x` by the flag's code, and an unknown letter by itself. */
static bool is_flag_with_value(char *const argv[])
{
    const char *next = argv[optind];
    bool is_amid_letters =
        optopt <= UCHAR_MAX && next && next[0] == '-' && next[1] != '-' && strchr(next, optopt);
    return optopt > 0 && !is_amid_letters && strncmp(argv[optind - 1], "--", 2) == 0 &&
           strchr(argv[optind - 1], '=');
}

void command_refuse_option(int option, char *const argv[])
{
    const char letter[] = {'-', (char)optopt, '\0'};
    if (option == ':')
        SAY(argv[optind - 1], " needs a value");
    else if (is_flag_with_value(argv))
        SAY("the option in '", argv[optind - 1], "' takes no value");
    else
        SAY("unknown option '", optopt > 0 && optopt <= UCHAR_MAX ? letter : argv[optind - 1],
            "'; see 'regionstat ", argv[0], " --help'");
}
