#include "results/ending.h"

#include <signal.h>
#include <sys/wait.h>

#include "results/format.h"

#define NAMED(number) [number] = #number

static const char *fatal_name(int number)
{
    static const char names[SIGSYS + 1][sizeof("SIGVTALRM")] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT),   NAMED(SIGILL),  NAMED(SIGTRAP),
        NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),    NAMED(SIGUSR1), NAMED(SIGSEGV),
        NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM),   NAMED(SIGTERM), NAMED(SIGSTKFLT),
        NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGIO),
        NAMED(SIGPWR),  NAMED(SIGSYS),  NAMED(SIGKILL),
    };
    if (number > 0 && number <= SIGSYS)
        return names[number];
    return number >= SIGRTMIN && number <= SIGRTMAX ? "real-time" : "";
}

bool signal_is_fatal(int number)
{
    return number != SIGKILL && *fatal_name(number);
}

struct ending ending_of_status(int status)
{
    if (WIFSIGNALED(status))
        return (struct ending){ENDING_SIGNAL, (uint8_t)WTERMSIG(status)};
    return (struct ending){ENDING_EXIT, (uint8_t)WEXITSTATUS(status)};
}

const char *ending_spell(struct arena *arena, struct ending ending)
{
    char digits[4];
    struct text number = TEXT_IN(digits);
    text_add_unsigned(&number, ending.number);
    text_string(&number);
    switch (ending.kind) {
    case ENDING_NONE:
        return NULL;
    case ENDING_EXIT:
        return arena_join(arena, STRINGS("exit ", digits));
    case ENDING_SIGNAL:
        return arena_join(arena, STRINGS("signal ", digits, " (", fatal_name(ending.number), ")"));
    case ENDING_EXEC:
        return RESULT_ENDED_EXEC;
    default:
        return RESULT_ENDED_UNKNOWN;
    }
}
