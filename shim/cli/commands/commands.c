#include "cli/commands/commands.h"

#include <getopt.h>
#include <limits.h>

#include "base/say.h"

void command_refuse_option(int option, char *const argv[])
{
    const char letter[] = {'-', (char)optopt, '\0'};
    if (option == ':')
        SAY(argv[optind - 1], " needs a value");
    else
        SAY("unknown option '", optopt > 0 && optopt <= UCHAR_MAX ? letter : argv[optind - 1],
            "'; see 'regionstat ", argv[0], " --help'");
}
