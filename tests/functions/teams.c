/* teams CASE...: OpenMP constructs with known work. Each case runs three times. */
#include <omp.h>
#include <regionstat.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "touch.h"

static long total;

APART static void step(void)
{
#pragma omp parallel num_threads(4)
    touch(100L * (omp_get_thread_num() + 1));
}

/* The worker waits for 100 ms, and then has no team for as long again. */
APART static void waits(void)
{
    int has_begun = 0;
    REGION_BEGIN("team");
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        __atomic_store_n(&has_begun, 1, __ATOMIC_RELEASE);
    } else {
        while (!__atomic_load_n(&has_begun, __ATOMIC_ACQUIRE))
            usleep(100);
        usleep(100000);
    }
    REGION_END("team");
    usleep(100000);
}

APART static void forms(void)
{
    long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, sum = 0;
#pragma omp parallel for schedule(dynamic, 3) num_threads(4)
    for (int n = 0; n < 1000; n++)
        __atomic_add_fetch(&total, n, __ATOMIC_RELAXED);
#pragma omp parallel for reduction(+ : sum) num_threads(4)
    for (int n = 0; n < 1000; n++)
        sum += n * (a + b * 2 + c * 3 + d * 5 + e * 7 + f * 11 + g * 13 + h * 17 + i * 19);
#pragma omp parallel sections num_threads(4)
    {
#pragma omp section
        a += 10;
#pragma omp section
        b += 20;
    }
#pragma omp parallel reduction(task, + : c) num_threads(4)
#pragma omp task in_reduction(+ : c)
    c += 100;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
    __atomic_add_fetch(&total, 1, __ATOMIC_RELAXED);
    printf("%ld %ld %ld %ld %ld\n", total, sum, a, b, c);
}

APART static void tasks(void)
{
#pragma omp parallel num_threads(4)
#pragma omp single nowait
    for (int n = 0; n < 20; n++) {
#pragma omp task
        touch(100);
    }
#pragma omp parallel num_threads(4)
#pragma omp single
    for (int n = 0; n < 10; n++) {
#pragma omp task if (n % 2)
        touch(100);
#pragma omp task untied
        {
#pragma omp task
            touch(100);
#pragma omp taskwait
        }
    }
}

APART static void unrolled(void)
{
    for (int round = 0; round < 4; round++) {
#pragma omp parallel num_threads(2)
        touch(10);
    }
}

APART static void league(void)
{
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp parallel num_threads(2)
    touch(100);
}

APART static void alone(void)
{
    static volatile int threads = 1;
    threads = threads % 3 + 1;
#pragma omp parallel num_threads(threads) if (threads != 2)
    touch(100);
}

static void begin_everywhere(const char *name)
{
#pragma omp parallel num_threads(4)
    {
        REGION_BEGIN(name);
        touch(10);
    }
}

/* As LIKWID's users mark their code. */
APART static void spans(void)
{
    begin_everywhere("outer");
    begin_everywhere("first");
    for (int n = 0; n < 5; n++)
        step();
#pragma omp parallel num_threads(4)
    {
        touch(10);
        REGION_END("first");
        REGION_BEGIN("second");
    }
    step();
#pragma omp parallel num_threads(4)
    {
        REGION_END("second");
        REGION_END("outer");
        touch(10);
    }
}

APART static void spans_by_thread(void)
{
    static const char *const names[] = {"t0", "t1", "t2", "t3"};
#pragma omp parallel num_threads(4)
    REGION_BEGIN(names[omp_get_thread_num()]);
    step();
#pragma omp parallel num_threads(4)
    {
        REGION_END(names[omp_get_thread_num()]);
        REGION_BEGIN(names[omp_get_thread_num()]);
    }
    step();
#pragma omp parallel num_threads(4)
    REGION_END(names[omp_get_thread_num()]);
}

static void end_everywhere(const char *name)
{
#pragma omp parallel num_threads(4)
    {
        REGION_END(name);
        touch(10);
    }
}

APART static void spans_then_not(void)
{
    begin_everywhere("both");
    end_everywhere("both");
    begin_everywhere("outer");
    REGION_BEGIN("both");
    step();
    REGION_END("both");
    end_everywhere("outer");
}

APART static void spans_cross(void)
{
    begin_everywhere("early");
    begin_everywhere("late");
    end_everywhere("early");
    end_everywhere("late");
}

APART static void offloads(void)
{
#pragma omp target nowait map(tofrom : total)
    total++;
#pragma omp taskwait
    printf("%ld\n", total);
}

APART static void cancels(void)
{
#pragma omp parallel num_threads(4)
    {
        if (omp_get_thread_num() == 1) {
#pragma omp cancel parallel
        }
#pragma omp barrier
        __atomic_add_fetch(&total, 1, __ATOMIC_RELAXED);
    }
    printf("%ld\n", total);
}

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"step", step},
        {"waits", waits},
        {"forms", forms},
        {"tasks", tasks},
        {"unrolled", unrolled},
        {"league", league},
        {"alone", alone},
        {"spans", spans},
        {"spans_by_thread", spans_by_thread},
        {"cancels", cancels},
        {"spans_then_not", spans_then_not},
        {"spans_cross", spans_cross},
        {"offloads", offloads},
    };
    REGION_BEGIN("solve");
    for (int word = 1; word < argc; word++) {
        size_t i = 0;
        while (strcmp(cases[i].name, argv[word]) != 0) {
            if (++i == sizeof(cases) / sizeof(cases[0]))
                return 2;
        }
        for (int round = 0; round < 3; round++)
            cases[i].run();
    }
    REGION_END("solve");
    return 0;
}
