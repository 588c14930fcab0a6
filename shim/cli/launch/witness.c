#include "cli/launch/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static int channel = -1;

/* So that pkill, looking for us by name, does not take the witness for the whole group. */
static void drop_name(char *const argv[])
{
    prctl(PR_SET_NAME, "(witness)");
    while (argv[1])
        argv++;
    memset(program_invocation_name, 0, (size_t)(strchr(*argv, '\0') - program_invocation_name));
}

static _Noreturn void answer_questions(int socket)
{
    /* A scheduler signals a job's processes one after another. */
    const struct timespec patience = {.tv_nsec = 20000000};
    for (int number; read(socket, &number, sizeof(number)) == sizeof(number);) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        bool got = sigtimedwait(&only, NULL, &patience) == number;
        send(socket, &got, sizeof(got), MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(char *const argv[])
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if (fork() == 0) {
        drop_name(argv);
        close(ends[0]);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    channel = ends[0];
}

bool witness_got(int signal_number)
{
    bool got = false;
    return send(channel, &signal_number, sizeof(signal_number), MSG_NOSIGNAL) > 0 &&
           read(channel, &got, sizeof(got)) > 0 && got;
}
