/* control CASE: leaves functions in every way but the plain one, and prints what happens. */
#include <execinfo.h>
#include <pthread.h>
#include <regionstat.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "touch.h"

static volatile long sink;

APART static void marked(void)
{
    REGION_BEGIN("inner");
    touch(300);
    REGION_END("inner");
}

static void nesting(void)
{
    REGION_BEGIN("outer");
    marked();
    REGION_END("outer");
}

APART static long descend(long depth)
{
    long below = depth ? descend(depth - 1) : 0;
    KEEP(below);
    return below + 1;
}

static void recursion(void)
{
    printf("%ld\n", descend(49999 + sink));
}

static long pong(long left);

APART static long ping(long left)
{
    sink = left;
    return left ? pong(left - 1) : 7;
}

APART static long pong(long left)
{
    sink = left;
    return left ? ping(left - 1) : 9;
}

static void tail_calls(void)
{
    printf("%ld\n", ping(400000 + sink));
}

struct operation {
    long (*run)(const struct operation *self, long sum);
};

APART static long add_one(const struct operation *self, long sum)
{
    return self[1].run(self + 1, sum + 1);
}

APART static long add_two(const struct operation *self, long sum)
{
    return self[1].run(self + 1, sum + 2);
}

APART static long halt(const struct operation *self, long sum)
{
    sink = self != NULL;
    return sum;
}

/* Each operation jumps to the next, which may be the same one. */
static void interpreted(void)
{
    static struct operation program[1501];
    for (int i = 0; i < 1500; i++)
        program[i].run = i % 3 == sink ? add_two : add_one;
    program[1500].run = halt;
    printf("%ld\n", program->run(program, 0));
}

static jmp_buf landing;

APART static void jumper(void)
{
    if (!sink)
        longjmp(landing, 1);
}

APART static void jumped_over(void)
{
    jumper();
    puts("not reached");
}

static void jumps(void)
{
    for (volatile int round = 0; round < 1000; round++) {
        if (!setjmp(landing))
            jumped_over();
    }
    touch(500);
}

static ucontext_t scheduler, coroutines[2];

APART static void yield(int self)
{
    swapcontext(&coroutines[self], &scheduler);
}

APART static void coroutine(int self)
{
    for (long step = 0, sum = self; step < 100; step++) {
        printf("%ld\n", sum += step);
        yield(self);
    }
}

APART static void *resume(void *context)
{
    swapcontext(&scheduler, context);
    NO_TAIL_CALL();
    return NULL;
}

/* One stack lies above the scheduler's frames and one below; each changes threads. */
static void contexts(void)
{
    enum { STACK = 1 << 17 };
    char above[STACK];
    for (int self = 0; self < 2; self++) {
        getcontext(&coroutines[self]);
        coroutines[self].uc_stack =
            (stack_t){.ss_sp = self ? above : malloc(STACK), .ss_size = STACK};
        makecontext(&coroutines[self], (void (*)(void))coroutine, 1, self);
    }
    for (int turn = 0; turn < 200; turn++) {
        pthread_t thread;
        if (turn % 7 != 3)
            resume(&coroutines[turn % 2]);
        else if (pthread_create(&thread, NULL, resume, &coroutines[turn % 2]) == 0)
            pthread_join(thread, NULL);
    }
}

APART static void traced(int depth)
{
    void *frames[400];
    if (depth) {
        traced(depth - 1);
    } else {
        int count = backtrace(frames, 400);
        printf("%d frames, %d of 5\n", count, backtrace(frames + 395, 5));
        for (int i = 0; i < count; i++)
            printf("%lx\n", (unsigned long)frames[i] % 4096);
    }
    NO_TAIL_CALL();
}

static void backtraces(void)
{
    traced(3 + (int)sink);
    traced(300 + (int)sink);
}

static void say(void *text)
{
    puts(text);
}

APART static void blocked(void *exits)
{
    pthread_cleanup_push(say, "inner cleanup");
    if (exits)
        pthread_exit(exits);
    pause();
    pthread_cleanup_pop(0);
}

APART static void *cancelled(void *exits)
{
    pthread_cleanup_push(say, "outer cleanup");
    blocked(exits);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, cancelled, NULL);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("cancelled: %d\n", result == PTHREAD_CANCELED);
    pthread_create(&thread, NULL, cancelled, "exited");
    pthread_join(thread, &result);
    puts(result);
}

APART static pid_t forker(void)
{
    pid_t child = fork();
    if (child == 0)
        touch(200);
    NO_TAIL_CALL();
    return child;
}

APART static void run_true(void)
{
    execlp("true", "true", NULL);
    _exit(3);
}

static void children(void)
{
    if (forker() == 0) {
        touch(700);
        _exit(5);
    }
    int status;
    wait(&status);
    printf("fork %d\n", status);
    if (vfork() == 0) /* NOLINT: it is what is tested */
        run_true();   /* NOLINT */
    wait(&status);
    printf("vfork %d\n", status);
    pid_t child;
    posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ);
    wait(&status);
    printf("spawn %d\n", status);
    touch(100);
}

static sigjmp_buf interrupted;
static volatile int ticks;

APART static long busy(long value)
{
    KEEP(value);
    return value + 1;
}

APART static void on_tick(int number)
{
    void *frames[16];
    sink = busy(number) + backtrace(frames, 16);
    if (++ticks % 4 == 0)
        siglongjmp(interrupted, 1);
}

/* The handler unwinds from, and jumps out of, whichever instruction it finds. */
static void signals(void)
{
    void *frame;
    backtrace(&frame, 1);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    if (!sigsetjmp(interrupted, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (long value = 0; ticks < 2000; value++) {
        if (busy(value) != value + 1)
            puts("wrong");
    }
    signal(SIGALRM, SIG_IGN);
    touch(400);
}

static void libc_calls(void)
{
    static char blocks[2][64];
    char *volatile from = blocks[0], *volatile to = blocks[1];
    volatile size_t size = sizeof(*blocks);
    for (int round = 0; round < 1000; round++) {
        void *volatile block = malloc(size);
        free(block);
        memcpy(to, from, size);
        NO_TAIL_CALL();
        if (round % 10 == 0)
            memmove(to + 1, to, size - 1);
        if (round % 4 == 0)
            sink = read(-1, to, 0);
    }
}

int main(int argc, char *argv[])
{
#define CASE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(nesting),  CASE(recursion),  CASE(tail_calls),   CASE(jumps),
                 CASE(contexts), CASE(backtraces), CASE(cancellation), CASE(children),
                 CASE(signals),  CASE(libc_calls), CASE(interpreted)};
    for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            REGION_BEGIN("case");
            cases[i].run();
            REGION_END("case");
            return puts("done") < 0;
        }
    }
    return 2;
}
