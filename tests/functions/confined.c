/* confined unreadable|fatal: forbids itself to open files, and then starts a team. */
#include "../programs/seccomp_filter.h"

#include <errno.h>
#include <stdbool.h>

int main(int argc, char *argv[])
{
    bool is_fatal = strcmp(argv[argc - 1], "fatal") == 0;
    filter_system_call(SYS_openat,
                       is_fatal ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EACCES);
    int members = 0;
#pragma omp parallel num_threads(1) reduction(+ : members)
    members++;
    return members != 1;
}
