/* Regions of known numbers of instructions. */
#include <pthread.h>
#include <regionstat.h>
#include <sys/syscall.h>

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

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {
        {"once", once},   {"nested", nested},   {"large", large},   {"stalls", stalls},
        {"wraps", wraps}, {"threads", threads}, {"closes", closes}, {0},
    };
    return run_case(cases, argv[argc - 1]);
}
