/*
 * race_ending ROUNDS [signals]: each round is a process that ends, in one of many ways and at a
 * random moment, while its threads mark regions, add new ones and start more threads. With
 * `signals`, a handler with markers of its own interrupts all that.
 *
 * Prints round,tid,least,most for each marking thread: the calls that it had finished when the end
 * began, and those that it had begun when the process was gone. Fails on an unexpected status.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <regionstat.h>

enum { WORKERS = 3, NEW_NAMES = 40, STATUS = 7 };

enum ending {
    BY_EXIT,
    BY_BARE_EXIT,
    BY_QUICK_EXIT,
    BY_EXEC,
    BY_TWO_EXITS,
    BY_SIGTERM,
    BY_SIGTERM_DURING_EXIT,
    BY_ABORT,
    BY_SIGSEGV,
    ENDINGS
};

/* Shared with the supervisor, through the round's standard input. */
static struct tally {
    atomic_int tid;
    atomic_long begun, finished, finished_before_end;
} * tallies;

static void map_tallies(void)
{
    tallies = mmap(NULL, WORKERS * sizeof *tallies, PROT_READ | PROT_WRITE, MAP_SHARED, 0, 0);
    if (tallies == MAP_FAILED)
        err(1, "mmap");
}

static void start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) != 0)
        errx(1, "cannot start a thread");
}

static void *mark_for_ever(void *argument)
{
    struct tally *tally = argument;
    tally->tid = gettid();
    for (long call = 0;; call++) {
        char name[32];
        snprintf(name, sizeof name, "new %ld", call / 16 % NEW_NAMES);
        tally->begun++;
        REGION_BEGIN("outer");
        REGION_BEGIN(name);
        if (call % 128 == 0)
            sched_yield();
        REGION_END(name);
        REGION_END("outer");
        tally->finished++;
    }
    return NULL;
}

static void *mark_once(void *unused)
{
    REGION_SCOPE("brief");
    return unused;
}

/* The kernel refuses new threads while an exec is under way. */
static void *start_threads_for_ever(void *unused)
{
    for (pthread_t thread;;)
        if (pthread_create(&thread, NULL, mark_once, NULL) == 0)
            pthread_join(thread, NULL);
    return unused;
}

static void on_signal(int number)
{
    (void)number;
    REGION_SCOPE("handler");
}

/* The main thread blocks the signal in odd rounds, to leave more of it to the others. */
static void start_signals(bool spare_main)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGURG, &action, NULL);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 100000}, {0, 100000}}, NULL);
    sigaddset(&action.sa_mask, SIGURG);
    pthread_sigmask(spare_main ? SIG_BLOCK : SIG_UNBLOCK, &action.sa_mask, NULL);
}

static void *exit_too(void *unused)
{
    (void)unused;
    _exit(STATUS);
}

static void terminate_soon(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1 + random() % 500000}}, NULL);
}

static void end_by(enum ending ending)
{
    switch (ending) {
    case BY_BARE_EXIT:
        _exit(STATUS);
    case BY_QUICK_EXIT:
        quick_exit(STATUS);
    case BY_EXEC:
        unsetenv("LD_PRELOAD");
        execl("/bin/sh", "sh", "-c", "exit 7", (char *)NULL);
        err(1, "exec");
    case BY_TWO_EXITS:
        start(exit_too, NULL);
        break;
    case BY_SIGTERM:
        kill(getpid(), SIGTERM);
        for (;;)
            pause();
    case BY_SIGTERM_DURING_EXIT:
        terminate_soon();
        break;
    case BY_ABORT:
        abort();
    case BY_SIGSEGV:
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
        break;
    default:
        break;
    }
    exit(STATUS);
}

static bool is_expected(enum ending ending, int status)
{
    int fatal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool exited = WIFEXITED(status) && WEXITSTATUS(status) == STATUS;
    switch (ending) {
    case BY_SIGTERM:
        return fatal == SIGTERM;
    case BY_SIGTERM_DURING_EXIT:
        return fatal == SIGTERM || exited;
    case BY_ABORT:
        return fatal == SIGABRT;
    case BY_SIGSEGV:
        return fatal == SIGSEGV;
    default:
        return exited;
    }
}

static void play_round(unsigned round, bool with_signals)
{
    srandom(round);
    map_tallies();
    for (int i = 0; i < WORKERS; i++)
        start(mark_for_ever, &tallies[i]);
    start(start_threads_for_ever, NULL);
    if (with_signals)
        start_signals(round % 2);
    for (int i = 0; i < WORKERS; i++)
        while (tallies[i].finished == 0)
            sched_yield();
    usleep((useconds_t)random() % 1000);
    for (int i = 0; i < WORKERS; i++)
        tallies[i].finished_before_end = tallies[i].finished;
    end_by(round % ENDINGS);
}

static void supervise_round(char **command, unsigned round)
{
    char label[32];
    pid_t child;
    int status;
    /* A label tells the rounds' results apart, since process ids come round again. */
    snprintf(label, sizeof label, "round=%u", round);
    setenv("REGIONSTAT_LABELS", label, 1);
    if (ftruncate(0, 0) != 0 || ftruncate(0, WORKERS * sizeof *tallies) != 0 ||
        posix_spawn(&child, command[0], NULL, NULL, command, environ) != 0 ||
        waitpid(child, &status, 0) < 0)
        err(1, "round %u", round);
    if (!is_expected(round % ENDINGS, status))
        errx(1, "round %u, ending %u: wait status %#x", round, round % ENDINGS, status);
    for (int i = 0; i < WORKERS; i++)
        printf("%u,%d,%ld,%ld\n", round, tallies[i].tid, tallies[i].finished_before_end,
               tallies[i].begun);
}

int main(int argc, char **argv)
{
    const char *label = getenv("REGIONSTAT_LABELS");
    if (label)
        play_round((unsigned)strtoul(label + sizeof "round", NULL, 10), argc > 2);
    if (argc < 2 || dup2(memfd_create("tallies", 0), 0) < 0)
        errx(2, "usage: race_ending ROUNDS [signals]");
    map_tallies();
    for (unsigned i = 0; i < strtoul(argv[1], NULL, 10); i++)
        supervise_round(argv, i);
    return 0;
}
