#include "cli/launch/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "base/say.h"
#include "cli/launch/witness.h"
#include "recorder/refresh.h"

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                SIGALRM, SIGXCPU, SIGABRT, SIGURG,  SIGWINCH};

/* As this process was started, which is how each child starts. */
static struct {
    bool known;
    sigset_t blocked;
    sighandler_t on_child;
} original;

void child_exec(char *const argv[], char *const environment[])
{
    execvpe(argv[0], argv, environment);
    int error = errno;
    SAY("cannot run ", argv[0], ": ", text_of_errno(error));
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

static sigset_t await_signals(char *const argv[])
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&awaited, passed_on[i]);
    if (!original.known) {
        sigprocmask(SIG_BLOCK, &awaited, &original.blocked);
        original.on_child = signal(SIGCHLD, SIG_DFL);
        original.known = true;
        witness_start(argv);
    }
    return awaited;
}

static bool child_has_it_already(const siginfo_t *info, pid_t child)
{
    bool was_for_the_group = witness_got(info->si_signo);
    return info->si_pid == child || (was_for_the_group && getpgid(child) == getpgrp());
}

static bool is_running(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

struct child_ending child_run(char *const argv[], char *const environment[], const char *directory)
{
    sigset_t awaited = await_signals(argv);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0) {
        SAY("cannot start ", argv[0], ": ", text_of_errno(errno));
        exit(EXIT_NOT_STARTED);
    }
    if (child == 0) {
        /* SIGKILL cannot be passed on by hand. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
            (void)raise(SIGKILL);
        (void)signal(SIGCHLD, original.on_child);
        sigprocmask(SIG_SETMASK, &original.blocked, NULL);
        child_exec(argv, environment);
    }
    struct child_ending ending = {0};
    while (is_running(child)) {
        siginfo_t info;
        int number = sigwaitinfo(&awaited, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        ending.interrupted |= number == SIGINT || number == SIGTERM || number == SIGQUIT;
        if (!child_has_it_already(&info, child))
            kill(child, number);
    }
    /* Until we wait, the recorder can still ask the kernel how it ended. */
    recorder_refresh(&directory, 1);
    waitpid(child, &ending.status, 0);
    return ending;
}

void child_imitate(struct child_ending ending)
{
    if (!WIFSIGNALED(ending.status))
        exit(WEXITSTATUS(ending.status));
    int number = WTERMSIG(ending.status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core would overwrite the child's */
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    exit(EXIT_SIGNAL_BASE + number);
}
