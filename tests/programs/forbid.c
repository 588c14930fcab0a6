/* forbid CALL COMMAND...: runs the command under a filter that kills it for that system call. */
#include "seccomp_filter.h"

int main(int argc, char *argv[])
{
#define CALL(name)        \
    {                     \
#name, SYS_##name \
    }
    static const struct {
        const char *name;
        uint32_t number;
    } calls[] = {CALL(socket),     CALL(memfd_create), CALL(sendmsg), CALL(mremap),
                 CALL(pidfd_open), CALL(ioctl),        CALL(flock)};
    for (size_t i = 0; argc > 2 && i < sizeof(calls) / sizeof(calls[0]); i++) {
        if (strcmp(calls[i].name, argv[1]) != 0)
            continue;
        filter_system_call(calls[i].number, SECCOMP_RET_KILL_PROCESS);
        execvp(argv[2], argv + 2);
    }
    return 2;
}
