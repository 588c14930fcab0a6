/*
 * The benchmark's workloads, compiled once for each tool in tools/ so that all do the same work.
 * Usage: PROGRAM WORKLOAD [NUMBER]. Each prints one figure, or is timed from outside.
 */
#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <regionstat.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bench.h"

#ifndef TOOL
#define TOOL "tools/markers.h"
#endif
#include TOOL

#ifndef TOOL_START
#define TOOL_START() (void)0
#endif
#ifndef TOOL_START_THREAD
#define TOOL_START_THREAD() (void)0
#endif
#ifndef TOOL_STOP_THREAD
#define TOOL_STOP_THREAD() (void)0
#endif

enum { BATCHES = 10, BATCH_NS = 8000000, NAMES = 1000, PAGES = 2048 };

typedef void loop(long rounds);

static long number; /* from the command line */
static char names[NAMES][16];
static pthread_barrier_t barrier;
static long rounds_per_thread;

static void pairs(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        TOOL_BEGIN("work");
        __asm__ volatile("" ::: "memory");
        TOOL_END("work");
    }
}

static void adds(long rounds)
{
    for (long i = 0; i < rounds; i++)
        REGION_ADD("bytes", i);
}

/* Prints the time of a round in the best batch. Batches are long enough to hold periodic costs. */
static void time_rounds(loop *run)
{
    long rounds = 1;
    double best = INFINITY;
    run(rounds);
    for (int batch = 0; batch < BATCHES;) {
        double start = now_ns();
        run(rounds);
        double elapsed = now_ns() - start;
        if (elapsed < BATCH_NS) {
            rounds += rounds / 2 + 1;
            continue;
        }
        best = fmin(best, elapsed / (double)rounds);
        batch++;
    }
    printf("%f\n", best);
    fflush(stdout);
    _exit(0); /* spares PAPI's high-level interface a report of every call */
}

static pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) != 0)
        errx(1, "cannot start a thread");
    return thread;
}

static void pin_to_cpu(int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
}

static void pairs_at_depth(void)
{
    for (long level = 1; level < number; level++)
        TOOL_BEGIN(names[level]);
    time_rounds(pairs);
}

static void pairs_of_many_names(long rounds)
{
    for (long i = 0; i < rounds; i++)
        for (int name = 0; name < NAMES; name++) {
            TOOL_BEGIN(names[name]);
            TOOL_END(names[name]);
        }
}

static void pairs_in_step(long rounds)
{
    rounds_per_thread = rounds;
    pthread_barrier_wait(&barrier);
    pairs(rounds);
    pthread_barrier_wait(&barrier);
}

static void *follow_in_step(void *cpu)
{
    pin_to_cpu((int)(intptr_t)cpu);
    TOOL_START_THREAD();
    for (;;) {
        pthread_barrier_wait(&barrier);
        pairs(rounds_per_thread);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void pairs_on_every_cpu(void)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    pthread_barrier_init(&barrier, NULL, (unsigned)CPU_COUNT(&allowed));
    int own = sched_getcpu();
    pin_to_cpu(own);
    for (intptr_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (cpu != own && CPU_ISSET(cpu, &allowed))
            start_thread(follow_in_step, (void *)cpu);
    time_rounds(pairs_in_step);
}

static void take_fault(void)
{
    static char *memory;
    static size_t next;
    size_t page = (size_t)getpagesize();
    if (!memory) {
        memory =
            mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    }
    *(volatile char *)&memory[next++ * page] = 1;
    if (next == PAGES) {
        madvise(memory, PAGES * page, MADV_DONTNEED);
        next = 0;
    }
}

static void *yield_for_ever(void *unused)
{
    TOOL_START_THREAD();
    pairs(1);
    for (;;)
        sched_yield();
    return unused;
}

static void take_switch(void)
{
    static pthread_t partner;
    if (!partner) {
        pin_to_cpu(sched_getcpu());
        partner = start_thread(yield_for_ever, NULL);
    }
    sched_yield();
}

static void (*disturb)(void);

static void disturbed_pairs(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        TOOL_BEGIN("work");
        disturb();
        TOOL_END("work");
    }
}

static void one_disturbed_region(long rounds)
{
    TOOL_BEGIN("work");
    for (long i = 0; i < rounds; i++)
        disturb();
    TOOL_END("work");
}

/* The number of pairs before the long region shows what a burst of markers leaves behind. */
static void burst_then_one_region(void)
{
    pairs(number);
    TOOL_BEGIN("long");
    time_rounds(one_disturbed_region);
}

static void *thread_with_one_pair(void *unused)
{
    TOOL_START_THREAD();
    pairs(1);
    TOOL_STOP_THREAD();
    return unused;
}

static void threads_in_turn(long count)
{
    for (long i = 0; i < count; i++)
        pthread_join(start_thread(thread_with_one_pair, NULL), NULL);
}

static double status_bytes(const char *key)
{
    char line[256];
    double kilobytes = 0;
    FILE *file = fopen("/proc/self/status", "r");
    if (!file)
        err(1, "/proc/self/status");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            kilobytes = strtod(line + strlen(key), NULL);
    fclose(file);
    return kilobytes * 1024;
}

/* The shim keeps its rows in shared memory. */
static double own_bytes(void)
{
    return status_bytes("RssAnon:") + status_bytes("RssShmem:");
}

static void *lock_step(void *unused)
{
    pairs(1);
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

static void print_locked_bytes_per_thread(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)number + 1);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        err(1, "mlockall");
    double before = status_bytes("VmLck:");
    for (long i = 0; i < number; i++)
        if (pthread_create(&(pthread_t){0}, &attributes, lock_step, NULL) != 0)
            errx(1, "cannot start a thread");
    pthread_barrier_wait(&barrier);
    printf("%f\n", (status_bytes("VmLck:") - before) / (double)number);
}

static double thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Makes so many paths, and marks on for two seconds. CPU time leaves out what others took. */
static void print_longest_pair(void)
{
    double longest = 0;
    double end = INFINITY;
    for (long i = 0; number > 0 && now_ns() < end; i++) {
        char name[32];
        snprintf(name, sizeof name, "region_%ld", i % number);
        double start = thread_cpu_ns();
        TOOL_BEGIN(name);
        TOOL_END(name);
        longest = fmax(longest, thread_cpu_ns() - start);
        if (i == number)
            end = now_ns() + 2e9;
    }
    printf("%f\n", longest);
}

static double open_descriptors(void)
{
    double count = 0;
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        err(1, "/proc/self/fd");
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void print_growth_per_round(loop *run, double (*amount)(void))
{
    run(number / 10);
    amount();
    double before = amount();
    run(number);
    printf("%f\n", (amount() - before) / (double)number);
    fflush(stdout);
    _exit(0);
}

static void thousand_instructions(void)
{
    TOOL_BEGIN("known");
    __asm__ volatile(".rept 1000\nnop\n.endr" ::: "memory");
    TOOL_END("known");
}

static void brief_region(void)
{
    TOOL_BEGIN("known");
    __asm__ volatile(".rept 204\nnop\n.endr" ::: "memory");
    TOOL_END("known");
}

static void millions_of_instructions(void)
{
    TOOL_BEGIN("known");
    for (long i = 0; i < number * 1000; i++)
        __asm__ volatile(".rept 997\nnop\n.endr" ::: "memory");
    TOOL_END("known");
}

static void thousand_nested_pairs(void)
{
    TOOL_BEGIN("known");
    pairs(1000);
    TOOL_END("known");
}

/* A tool that writes no report of its own prints the mean count of the region `known`. */
static void repeat_known_region(void (*region)(void))
{
    long long total = 0;
    for (long i = 0; i < number; i++) {
        region();
#ifdef TOOL_LAST_COUNT
        total += TOOL_LAST_COUNT();
#endif
    }
    if (total > 0)
        printf("%f\n", (double)total / (double)number);
}

static void run_workload(const char *name)
{
    disturb = strstr(name, "switch") ? take_switch : take_fault;
    if (strcmp(name, "pairs") == 0)
        pairs_at_depth();
    else if (strcmp(name, "names") == 0)
        time_rounds(pairs_of_many_names);
    else if (strcmp(name, "adds") == 0)
        time_rounds(adds);
    else if (strcmp(name, "cores") == 0)
        pairs_on_every_cpu();
    else if (strcmp(name, "fault-pairs") == 0 || strcmp(name, "switch-pairs") == 0)
        time_rounds(disturbed_pairs);
    else if (strcmp(name, "faults") == 0 || strcmp(name, "switches") == 0)
        burst_then_one_region();
    else if (strcmp(name, "pair-bytes") == 0)
        print_growth_per_round(pairs, own_bytes);
    else if (strcmp(name, "thread-bytes") == 0)
        print_growth_per_round(threads_in_turn, own_bytes);
    else if (strcmp(name, "thread-descriptors") == 0)
        print_growth_per_round(threads_in_turn, open_descriptors);
    else if (strcmp(name, "threads") == 0)
        threads_in_turn(number);
    else if (strcmp(name, "locked-bytes") == 0)
        print_locked_bytes_per_thread();
    else if (strcmp(name, "longest-pair") == 0)
        print_longest_pair();
    else if (strcmp(name, "known") == 0)
        repeat_known_region(thousand_instructions);
    else if (strcmp(name, "millions") == 0)
        millions_of_instructions();
    else if (strcmp(name, "brief") == 0)
        repeat_known_region(brief_region);
    else if (strcmp(name, "nested") == 0)
        repeat_known_region(thousand_nested_pairs);
    else
        errx(2, "no workload is called %s", name);
}

int main(int argc, char **argv)
{
    TOOL_START();
    TOOL_START_THREAD();
    TOOL_BEGIN("start");
    TOOL_END("start");
    if (argc > 1) {
        number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
        for (int i = 0; i < NAMES; i++)
            snprintf(names[i], sizeof names[i], "region_%d", i);
        run_workload(argv[1]);
    }
    TOOL_STOP_THREAD();
    return 0;
}
