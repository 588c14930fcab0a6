/* coroutines CASE: calls that span a change of stack, and take a known number of page faults. */
#include <pthread.h>
#include <regionstat.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "touch.h"

enum { STACK = 1 << 17, CALLS = 50 };

static ucontext_t scheduler, coroutines[2];
static volatile int current, resumptions;

static void make(int self, void (*body)(void), char *stack)
{
    explicit_bzero(stack, STACK);
    getcontext(&coroutines[self]);
    coroutines[self].uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    coroutines[self].uc_link = &scheduler;
    makecontext(&coroutines[self], body, 0);
}

APART static void yield(void)
{
    swapcontext(&coroutines[current], &scheduler);
}

APART static void handle(void)
{
    touch(4);
    REGION_BEGIN("waiting");
    yield();
    touch(6);
    REGION_END("waiting");
}

static void serve(void)
{
    for (int call = 0; call < CALLS; call++)
        handle();
}

APART static void *resume(void *unused)
{
    swapcontext(&scheduler, &coroutines[current]);
    return unused;
}

/* One stack lies above the scheduler's frames and one below; each changes threads. */
static void scheduled(void)
{
    char above[STACK];
    make(0, serve, malloc(STACK));
    make(1, serve, above);
    for (int turn = 0; turn < 2 * (CALLS + 1); turn++) {
        pthread_t thread;
        current = turn % 2;
        if (turn % 7 != 3)
            resume(NULL);
        else if (pthread_create(&thread, NULL, resume, NULL) == 0)
            pthread_join(thread, NULL);
        touch(20);
    }
}

APART static void pass_on(int self)
{
    swapcontext(&coroutines[self], &coroutines[!self]);
    touch(10);
}

static void play(void)
{
    for (int self = current++, call = 0; call < CALLS; call++) {
        pass_on(self);
        touch(20);
    }
}

/* The first ends while the second is in its last call. */
static void symmetric(void)
{
    make(0, play, malloc(STACK));
    make(1, play, malloc(STACK));
    swapcontext(&scheduler, &coroutines[0]);
    swapcontext(&scheduler, &coroutines[1]);
}

APART static void replay(void)
{
    swapcontext(&coroutines[0], &scheduler);
    printf("resumption %d\n", resumptions);
    if (++resumptions < 3)
        setcontext(&coroutines[0]);
    NO_TAIL_CALL();
}

static void resumed_twice(void)
{
    make(0, replay, malloc(STACK));
    resume(NULL);
    resume(NULL);
}

static jmp_buf landings[2];

APART static void jump_away(void)
{
    if (!_setjmp(landings[1]))
        _longjmp(landings[0], 1);
}

static void by_longjmp(void)
{
    make(0, jump_away, malloc(STACK));
    if (!_setjmp(landings[0]))
        resume(NULL);
    getcontext(&scheduler);
    if (resumptions++ == 0)
        _longjmp(landings[1], 1);
}

APART static void hand_over(void)
{
    volatile int is_back = 0;
    int self = current++;
    getcontext(&coroutines[self]);
    if (is_back++ == 0)
        setcontext(&coroutines[!self]);
    NO_TAIL_CALL();
}

/* The second call looks like recursion, and is still open when the first returns. */
static void by_setcontext(void)
{
    make(0, hand_over, malloc(STACK));
    make(1, hand_over, malloc(STACK));
    resume(NULL);
}

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"scheduled", scheduled},
                 {"symmetric", symmetric},
                 {"resumed_twice", resumed_twice},
                 {"by_longjmp", by_longjmp},
                 {"by_setcontext", by_setcontext}};
    for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return puts("done") < 0;
        }
    }
    return 2;
}
