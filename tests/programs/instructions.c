/* Regions of known numbers of instructions. */
#include <pthread.h>
#include <regionstat.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "cli/commands/check/known_instructions.h"
#include "known_work.h"

#define MARKED(name, count)            \
    do {                               \
        REGION_BEGIN(name);            \
        run_known_instructions(count); \
        REGION_END(name);              \
    } while (0)

static void once(void)
{
    MARKED("thousand", 1000);
    MARKED("million", 1000000);
    MARKED("empty", 2);
}

static void nested(void)
{
    REGION_BEGIN("outer");
    for (int i = 0; i < 10000; i++)
        MARKED("inner", 1000);
    REGION_END("outer");
    REGION_BEGIN("long names");
    for (int i = 0; i < 10000; i++)
        MARKED("namespace::with_a_class<and, its, arguments>::and_a_method(that, has, more)", 1000);
    REGION_END("long names");
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    REGION_BEGIN("shuffled");
    for (uint32_t i = 0, state = 1; i < 10000; i++, state = state * 1664525 + 1013904223)
        MARKED(names[state >> 29], 1000);
    REGION_END("shuffled");
}

static void large(void)
{
    MARKED("large", 100000000);
    MARKED("small", 1000);
}

/* For events that are read from outside, every 10 ms. */
static void phases(void)
{
    MARKED("long", 90000000);
    MARKED("a third", 30000000);
    MARKED("small", 1000);
}

/* The emulated x86 PMU takes cmc for a stalled instruction: 5 in 7 of these cycles stall. */
static void stalls(void)
{
    MARKED("flowing", 1000000);
#ifdef __x86_64__
    uint64_t rounds = 500000;
    REGION_BEGIN("stalled");
    __asm__ volatile("1: cmc\n\tdec %0\n\tjnz 1b" : "+r"(rounds) : : "cc");
    REGION_END("stalled");
#endif
}

/* Past the 32 bits of an Arm counter. */
static void wraps(void)
{
    for (int i = 0; i < 50; i++)
        MARKED("wraps", 100000000);
}

static void *share(void *number)
{
    for (int i = 0; i < 100; i++)
        MARKED("share", 100000 * (uintptr_t)number);
    return NULL;
}

static void threads(void)
{
    pthread_t workers[4];
    for (uintptr_t i = 0; i < 4; i++)
        REQUIRE(pthread_create(&workers[i], NULL, share, (void *)(i + 1)) == 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

static void closes(void)
{
    REGION_BEGIN("across");
    REQUIRE(syscall(SYS_close_range, 3, ~0U, 0) == 0);
    sleep_times(1);
    REGION_END("across");
    MARKED("after", 1000);
}

/* Of 204 instructions, which on the emulated PMUs are as many nanoseconds. */
static void brief(void)
{
    MARKED("first", 204);
    for (int i = 0; i < 1000; i++)
        MARKED("brief", 204);
}

/* A parent that is little more than its children, of which the second is too short to multiplex. */
static void family(void)
{
    REGION_BEGIN("parent");
    for (int i = 0; i < 20; i++)
        MARKED("child", 2000000);
    MARKED("sibling", 1000);
    REGION_END("parent");
}

static void sleeps(void)
{
    for (int i = 0; i < 100; i++) {
        REGION_BEGIN("sleeps");
        run_known_instructions(1000);
        REQUIRE(syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100000}, NULL) == 0);
        REGION_END("sleeps");
    }
}

static void move_to_cpu(int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    REQUIRE(sched_setaffinity(0, sizeof(only), &only) == 0);
}

static void migrates(void)
{
    for (int cpu = 0; cpu < 2; cpu++) {
        move_to_cpu(cpu);
        MARKED("arrival", 2);
        for (int i = 0; i < 100; i++)
            MARKED(cpu == 0 ? "on 0" : "on 1", 1000);
    }
    for (int from = 1; from >= 0; from--) {
        const char *name = from == 1 ? "from 1 to 0" : "from 0 to 1";
        REGION_BEGIN(name);
        run_known_instructions(10000000);
        move_to_cpu(!from);
        run_known_instructions(10000000);
        REGION_END(name);
    }
}

static void *mark_often(void *is_done)
{
    for (int i = 0; i < 40000; i++)
        MARKED("hounded", 10);
    __atomic_store_n((int *)is_done, 1, __ATOMIC_RELAXED);
    return NULL;
}

/* One thread is moved from CPU to CPU, at any point of its markers. Needs root. */
static void hounded(void)
{
    pthread_t marker;
    int is_done = 0;
    for (int cpu = 1; cpu >= 0; cpu--) {
        move_to_cpu(cpu);
        MARKED("calibrated in peace", 2);
    }
    REQUIRE(pthread_create(&marker, NULL, mark_often, &is_done) == 0);
    /* So that it preempts the marker as soon as it wakes. */
    REQUIRE(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) == 0);
    for (int move = 0; !__atomic_load_n(&is_done, __ATOMIC_RELAXED); move++) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(move % 2, &only);
        pthread_setaffinity_np(marker, sizeof(only), &only);
        /* Long enough to get back to the markers' fast path. */
        nanosleep(&(struct timespec){.tv_nsec = 60000 + move * 37 % 997}, NULL);
    }
    pthread_join(marker, NULL);
}

void known_function(void);
__attribute__((noinline)) void known_function(void)
{
    run_known_instructions(1000);
}

static void calls(void)
{
    REGION_BEGIN("caller");
    for (int i = 0; i < 1000; i++)
        known_function();
    REGION_END("caller");
}

static void forks(void)
{
    MARKED("before", 1000000);
    pid_t child = fork();
    if (child == 0) {
        MARKED("child", 2000000);
        exit(0);
    }
    REQUIRE(waitpid(child, NULL, 0) == child);
    MARKED("after", 3000000);
}

/* Leaves a region open, with counts that no marker has read. */
static void work_up_to_an_end(void)
{
    MARKED("closed", 1000000);
    REGION_BEGIN("open");
    run_known_instructions(2000000);
}

static void killed(void)
{
    work_up_to_an_end();
    raise(SIGKILL);
}

static void execs(void)
{
    work_up_to_an_end();
    execl("/proc/self/exe", "instructions", "once", NULL);
}

static void fails_to_exec(void)
{
    work_up_to_an_end();
    execl("/no/such/program", "program", NULL);
    run_known_instructions(3000000);
    REGION_END("open");
    MARKED("later", 1000);
}

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {
        {"stalls", stalls},
        {"once", once},
        {"nested", nested},
        {"large", large},
        {"phases", phases},
        {"wraps", wraps},
        {"threads", threads},
        {"closes", closes},
        {"brief", brief},
        {"family", family},
        {"sleeps", sleeps},
        {"migrates", migrates},
        {"hounded", hounded},
        {"calls", calls},
        {"forks", forks},
        {"killed", killed},
        {"execs", execs},
        {"fails-to-exec", fails_to_exec},
        {0},
    };
    return run_case(cases, argv[argc - 1]);
}
