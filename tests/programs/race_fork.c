/*
 * race_fork ROUNDS [signals]: in each round the main thread forks, and a second thread starts a
 * process in another way, while four threads add new regions. Each forked child marks a region
 * `child` that touches 20 pages. With `signals`, a handler with markers interrupts them all.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <regionstat.h>

enum { ADDERS = 4, NEW_PER_ROUND = 10, CHILD_PAGES = 20, STATUS = 7 };

static long rounds;
static pthread_barrier_t next_round;

static void *add_regions(void *unused)
{
    for (long i = 0; i < rounds * NEW_PER_ROUND; i++) {
        char name[32];
        if (i % NEW_PER_ROUND == 0)
            pthread_barrier_wait(&next_round);
        snprintf(name, sizeof name, "new %ld", i);
        REGION_SCOPE(name);
    }
    return unused;
}

static void expect_status(pid_t child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        err(1, "starting a child");
    if (!WIFEXITED(status) || WEXITSTATUS(status) != STATUS)
        errx(1, "child %d: wait status %#x", child, status);
}

static void touch_pages(void)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, CHILD_PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REGION_SCOPE("child");
    for (size_t i = 0; i < CHILD_PAGES; i++)
        memory[i * page] = 1;
}

static pid_t start_by_fork(pid_t (*split)(void))
{
    pid_t child = split();
    if (child == 0) {
        touch_pages();
        _exit(STATUS);
    }
    return child;
}

static pid_t start_by_vfork(char **command)
{
    pid_t child = vfork();
    if (child == 0) {
        execv(command[0], command);
        _exit(1);
    }
    return child;
}

static void *start_other_ways(void *unused)
{
    char *command[] = {"/bin/sh", "-c", "exit 7", NULL};
    for (long round = 0; round < rounds; round++) {
        pid_t child = -1;
        pthread_barrier_wait(&next_round);
        REGION_SCOPE("spawn");
        if (round % 2)
            child = start_by_vfork(command);
        else
            posix_spawn(&child, command[0], NULL, NULL, command, environ);
        expect_status(child);
    }
    return unused;
}

static void on_signal(int number)
{
    (void)number;
    REGION_SCOPE("handler");
}

int main(int argc, char **argv)
{
    pthread_t threads[ADDERS + 1];
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_barrier_init(&next_round, NULL, ADDERS + 2);
    for (int i = 0; i <= ADDERS; i++)
        if (pthread_create(&threads[i], NULL, i ? add_regions : start_other_ways, NULL) != 0)
            errx(1, "cannot start a thread");
    if (argc > 2) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    }
    for (long round = 0; round < rounds; round++) {
        pthread_barrier_wait(&next_round);
        expect_status(start_by_fork(round % 2 ? _Fork : fork));
    }
    for (int i = 0; i <= ADDERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
