/* Programs that are particular about their memory and their stacks. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known_work.h"

enum { SMALL_STACK = 8192, THREADS = 20 };
#define THREAD_STACK MAX(64L << 10, PTHREAD_STACK_MIN)

static void abort_now(int number)
{
    (void)number;
    abort();
}

/* As Rust's runtime does. A guard page lies below the stack. */
static void aborts_on_small_stack(void)
{
    size_t page = (size_t)getpagesize();
    size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + SMALL_STACK / 2;
    char *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(memory, page, PROT_NONE) == 0);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = memory + page, .ss_size = size}, NULL) == 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = abort_now, .sa_flags = SA_ONSTACK}, NULL);
    touch_pages(100);
    *(volatile char *)memory = 1;
}

static long locked_kb(void)
{
    char line[256];
    long kilobytes = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof(line), status)) {
        if (strncmp(line, "VmLck:", strlen("VmLck:")) == 0)
            kilobytes = strtol(line + strlen("VmLck:"), NULL, 10);
    }
    fclose(status);
    return kilobytes;
}

static pthread_barrier_t have_started;

static void *idle(void *unused)
{
    pthread_barrier_wait(&have_started);
    pause();
    return unused;
}

/* Prints the locked kilobytes that a thread takes beyond its stack. */
static void locks_memory(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_barrier_init(&have_started, NULL, THREADS + 1);
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    long before = locked_kb();
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&(pthread_t){0}, &attributes, idle, NULL) == 0);
    pthread_barrier_wait(&have_started);
    printf("%ld\n", (locked_kb() - before) / THREADS - THREAD_STACK / 1024);
}

static volatile int has_worked;

static int work_unseen(void *sleeps)
{
    touch_pages(5000);
    has_worked = 1;
    return sleeps ? (int)syscall(SYS_ppoll, NULL, 0, NULL, NULL) : 0;
}

static void clone_worker(void *sleeps)
{
    static _Alignas(16) char stack[1 << 16];
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    REQUIRE(clone(work_unseen, stack + sizeof(stack), flags, sleeps) > 0);
    while (!has_worked)
        usleep(1000);
}

static void clones_a_thread(void)
{
    clone_worker(NULL);
    struct stat threads;
    while (stat("/proc/self/task", &threads) == 0 && threads.st_nlink > 3)
        usleep(1000);
}

static void clones_a_sleeper(void)
{
    clone_worker("");
}

static int leave_at_once(void *unused)
{
    _exit(unused != NULL);
}

/* As Chromium does, to change its root directory. */
static void clones_without_tls(void)
{
    static _Alignas(64) char stack[1 << 16];
    static _Alignas(64) char zeroed[1 << 14];
    int status;
    pid_t child = clone(leave_at_once, stack + sizeof(stack),
                        CLONE_VM | CLONE_VFORK | CLONE_SETTLS | SIGCHLD, NULL, NULL, zeroed, NULL);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {{"aborts_on_small_stack", aborts_on_small_stack},
                                             {"locks_memory", locks_memory},
                                             {"clones_a_thread", clones_a_thread},
                                             {"clones_a_sleeper", clones_a_sleeper},
                                             {"clones_without_tls", clones_without_tls},
                                             {0}};
    return run_case(cases, argv[argc - 1]);
}
