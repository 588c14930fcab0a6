/*
 * Does what its arguments say, in order:
 *
 *   +NAME  -NAME             begin and end a region; a `%d` in NAME is the repeat's number
 *   repeat=N [ ... ]         the steps in brackets, N times
 *   threads=N [ ... ]        in N threads at once, which are then joined
 *   detach [ ... ]           in a thread that is left running
 *   fork [ ... ]             in a child, which then exits and is waited for
 *   spawn [ ... ]            in a child that is left running
 *   exec_rest=PROGRAM        becomes the program, with the steps that follow as its arguments
 *
 * and those of `actions` below, each as NAME or NAME=VALUE.
 */
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <regionstat.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known_work.h"

struct block {
    char **first;
    char **end;
    long number;
};

static void run(struct block block);

static long number_in(const char *value)
{
    return value ? strtol(value, NULL, 10) : 0;
}

static void mark(const char *step, long number)
{
    static _Thread_local char buffer[64];
    const char *name = step + 1;
    const char *place = strstr(name, "%d");
    if (place) {
        snprintf(buffer, sizeof(buffer), "%.*s%ld%s", (int)(place - name), name, number, place + 2);
        name = buffer;
    }
    if (strcmp(name, "NULL") == 0)
        name = NULL;
    if (step[0] == '+')
        REGION_BEGIN(name);
    else
        REGION_END(name);
}

/* NAME:AMOUNT, where a `%d` in NAME is the repeat's number. */
static void add(const char *value, long number)
{
    char name[512];
    const char *colon = strrchr(value, ':');
    const char *place = strstr(value, "%d");
    REQUIRE(colon);
    if (place)
        snprintf(name, sizeof(name), "%.*s%ld", (int)(place - value), value, number);
    else
        snprintf(name, sizeof(name), "%.*s", (int)(colon - value), value);
    REGION_ADD(name, strtod(colon + 1, NULL));
}

static void *run_thread(void *block)
{
    warm_up();
    run(*(struct block *)block);
    return NULL;
}

static void run_threads(struct block body, long count, bool detached)
{
    pthread_t *threads = calloc((size_t)count, sizeof(*threads));
    static struct block blocks[4096];
    static long used;
    for (long i = 0; i < count; i++) {
        struct block *block = &blocks[__atomic_fetch_add(&used, 1, __ATOMIC_RELAXED) % 4096];
        *block = (struct block){body.first, body.end, i + 1};
        REQUIRE(pthread_create(&threads[i], NULL, run_thread, block) == 0);
    }
    for (long i = 0; i < count && !detached; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void run_child(struct block body, bool waits)
{
    pid_t child = fork();
    if (child == 0) {
        warm_up();
        run(body);
        exit(0);
    }
    int status;
    REQUIRE(!waits || (waitpid(child, &status, 0) == child && status == 0));
}

static int overflow_stack(volatile const char *above)
{
    volatile char frame[1024] = {0};
    return above ? overflow_stack(frame) + frame[0] : 0;
}

static void await_file(const char *path)
{
    while (access(path, F_OK) != 0)
        usleep(1000);
}

static void require_no_children(void)
{
    REQUIRE(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

static void wait_for_children(void)
{
    while (wait(NULL) > 0)
        continue;
}

static void name_by_count(void)
{
    static int count;
    char name[32];
    snprintf(name, sizeof(name), "thread-%d", ++count);
    prctl(PR_SET_NAME, name);
}

/* Overwrites what the shim keeps its rows in, as a wild pointer might. */
static void scribble(void)
{
    char line[512];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof(line), maps);) {
        char *rest;
        char *start = (char *)strtoul(line, &rest, 16);
        if (strstr(line, "memfd:regionstat"))
            memset(start, 0x5a, strtoul(rest + 1, NULL, 16) - (uintptr_t)start);
    }
}

static void try_exec_variants(void)
{
    char *const arguments[] = {"absent", NULL};
    execv("/dev/null", arguments);
    execvp("no-such-program", arguments);
    execl("/dev/null", "absent", NULL);
    ssignal(SIGUSR1, SIG_IGN);
}

static const char *value_of(const char *step, const char *action)
{
    size_t length = strlen(action);
    if (strncmp(step, action, length) != 0 || (step[length] && step[length] != '='))
        return NULL;
    return step + length + (step[length] == '=');
}

/* `n` is VALUE as a number, and `number` the repeat's or the thread's. */
#define ACTIONS(X)                                                       \
    X("touch", touch_pages(n))                                           \
    X("touch_times_number", touch_pages(n *number))                      \
    X("add", add(value, number))                                         \
    X("sleep", sleep_times(n))                                           \
    X("wait_ms", usleep((useconds_t)n * 1000))                           \
    X("cpu_ms", use_cpu_ms(n))                                           \
    X("write", REQUIRE(write(STDOUT_FILENO, value, strlen(value)) >= 0)) \
    X("name", prctl(PR_SET_NAME, value))                                 \
    X("chdir", REQUIRE(chdir(value) == 0))                               \
    X("locale", REQUIRE(setlocale(LC_ALL, value)))                       \
    X("system", REQUIRE(system(value) == 0)) /* NOLINT(cert-env33-c) */  \
    X("exec", execlp(value, value, NULL))                                \
    X("exit", exit((int)n))                                              \
    X("_exit", _exit((int)n))                                            \
    X("_Exit", _Exit((int)n))                                            \
    X("quick_exit", quick_exit((int)n))                                  \
    X("pthread_exit", pthread_exit(NULL))                                \
    X("daemon", REQUIRE(daemon(1, 1) == 0))                              \
    X("abort", abort())                                                  \
    X("raise", raise((int)n))                                            \
    X("segfault", *(volatile char *)n = 0)                               \
    X("overflow", overflow_stack(""))                                    \
    X("exit_group", syscall(SYS_exit_group, n))                          \
    X("exec_variants", try_exec_variants())                              \
    X("user", REQUIRE(setgid((gid_t)n) == 0 && setuid((uid_t)n) == 0))   \
    X("chroot", REQUIRE(chroot(value) == 0 && chdir("/") == 0))          \
    X("own_network", REQUIRE(unshare(CLONE_NEWNET) == 0))                \
    X("close_all", closefrom(3))                                         \
    X("preload", setenv("LD_PRELOAD", value, 1))                         \
    X("subreaper", prctl(PR_SET_CHILD_SUBREAPER, 1))                     \
    X("no_children", require_no_children())                              \
    X("wait_children", wait_for_children())                              \
    X("await_file", await_file(value))                                   \
    X("name_each", name_by_count())                                      \
    X("scribble", scribble())                                            \
    X("pause", pause())

#define DEFINE_ACTION(name, statement)                     \
    if ((value = value_of(step, name))) {                  \
        __attribute__((unused)) long n = number_in(value); \
        statement;                                         \
        return;                                            \
    }

static void act(const char *step, long number)
{
    const char *value;
    ACTIONS(DEFINE_ACTION)
    REQUIRE(!"a known step");
}

static void run_bracketed(const char *step, struct block body)
{
    long count = number_in(strchr(step, '=') ? strchr(step, '=') + 1 : "1");
    if (value_of(step, "repeat")) {
        for (body.number = 1; body.number <= count; body.number++)
            run(body);
    } else if (value_of(step, "fork") || value_of(step, "spawn")) {
        run_child(body, value_of(step, "fork"));
    } else {
        run_threads(body, count, value_of(step, "detach"));
    }
}

static char **closing_bracket(char **opening)
{
    for (int depth = 0;; opening++) {
        depth += (strcmp(*opening, "[") == 0) - (strcmp(*opening, "]") == 0);
        if (depth == 0)
            return opening;
    }
}

static void run(struct block block)
{
    for (char **step = block.first; step < block.end; step++) {
        if (**step == '+' || **step == '-') {
            mark(*step, block.number);
        } else if (value_of(*step, "exec_rest")) {
            *step += strlen("exec_rest=");
            REQUIRE(execv(*step, step) == 0);
        } else if (step + 1 < block.end && strcmp(step[1], "[") == 0) {
            char **end = closing_bracket(step + 1);
            run_bracketed(*step, (struct block){step + 2, end, block.number});
            step = end;
        } else {
            act(*step, block.number);
        }
    }
}

int main(int argc, char *argv[])
{
    warm_up();
    act("touch=1", 0);
    run((struct block){argv + 1, argv + argc, 1});
    return 0;
}
