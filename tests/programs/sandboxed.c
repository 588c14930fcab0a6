/*
 * sandboxed HOW POLICY [markers] [thread] [child] [term] [exec PROGRAM...]
 *
 * A second thread takes 300 faults and sleeps. The main one takes 100, enters a sandbox, and takes
 * 200 more. Any call that the policy does not allow kills the process.
 *
 *   HOW      prctl, seccomp (for all threads), inline (without libc), strict
 *   POLICY   see policy()
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <regionstat.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known_work.h"

enum { PAGES = 2000, MOST_RULES = 64, STACK_SIZE = 256 << 10 };

static char *pages;
static char **words;
static sem_t has_touched;
static pid_t sleeper_tid;

static bool has_word(const char *word)
{
    for (char **given = words; *given; given++) {
        if (strcmp(*given, word) == 0)
            return true;
    }
    return false;
}

static void touch(long count)
{
    size_t size = (size_t)(count * getpagesize());
    volatile char *first = __atomic_fetch_add(&pages, size, __ATOMIC_RELAXED);
    for (size_t offset = 0; offset < size; offset += (size_t)getpagesize())
        first[offset] = 1;
}

static void touch_in(const char *region, long count)
{
    if (has_word("markers"))
        REGION_BEGIN(region);
    touch(count);
    if (has_word("markers"))
        REGION_END(region);
}

static void *touch_and_sleep(void *unused)
{
    touch(300);
    sleeper_tid = (pid_t)syscall(SYS_gettid);
    sem_post(&has_touched);
    pause();
    return unused;
}

/* Its own call of pause() has to come before the filter. */
static void start_sleeper(void)
{
    sem_init(&has_touched, 0, 0);
    REQUIRE(pthread_create(&(pthread_t){0}, NULL, touch_and_sleep, NULL) == 0);
    REQUIRE(sem_wait(&has_touched) == 0);
    char path[64];
    snprintf(path, sizeof(path), "/proc/self/task/%d/stat", sleeper_tid);
    for (char stat[256] = ""; !strstr(stat, ") S "); usleep(1000)) {
        FILE *file = fopen(path, "r");
        REQUIRE(file && fgets(stat, sizeof(stat), file) && fclose(file) == 0);
    }
}

static void *touch_and_end(void *unused)
{
    touch(700);
    return unused;
}

static struct sock_fprog policy(const char *name)
{
    static const struct policy {
        const char *name;
        bool lists_allowed;
        long calls[12];
    } policies[] = {
        {"nothing", true, {SYS_exit_group, SYS_exit, SYS_kill, -1}},
        {"threads",
         true,
         {SYS_exit_group, SYS_exit, SYS_clone, SYS_clone3, SYS_futex, SYS_rseq, SYS_madvise,
          SYS_rt_sigprocmask, SYS_set_robust_list, SYS_wait4, -1}},
        {"most",
         false,
         {SYS_ioctl, SYS_perf_event_open, SYS_clone, SYS_socket, SYS_memfd_create, -1}},
        {"no_rusage", false, {SYS_getrusage, SYS_perf_event_open, -1}},
    };
    const struct policy *chosen = policies;
    while (strcmp(chosen->name, name) != 0)
        REQUIRE(++chosen < policies + sizeof(policies) / sizeof(policies[0]));
    static struct sock_filter rules[MOST_RULES] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    bool lists_allowed = chosen->lists_allowed;
    const uint32_t verdicts[] = {SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW};
    unsigned short count = 1;
    for (const long *call = chosen->calls; *call >= 0; call++) {
        rules[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, (uint32_t)*call, 0, 1);
        rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET, verdicts[lists_allowed]);
    }
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET, verdicts[!lists_allowed]);
    return (struct sock_fprog){count, rules};
}

static long seccomp_without_libc(const struct sock_fprog *filter)
{
#if defined(__x86_64__)
    long result = SYS_seccomp;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(filter)
                     : "rcx", "r11", "memory");
#else
    register long number __asm__("x8") = SYS_seccomp;
    register long result __asm__("x0") = SECCOMP_SET_MODE_FILTER;
    register long flags __asm__("x1") = 0;
    register const void *program __asm__("x2") = filter;
    __asm__ volatile("svc #0" : "+r"(result) : "r"(number), "r"(flags), "r"(program) : "memory");
#endif
    return result;
}

static void enter_sandbox(const char *how, struct sock_fprog filter)
{
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (strcmp(how, "prctl") == 0)
        REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    else if (strcmp(how, "seccomp") == 0)
        REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) ==
                0);
    else if (strcmp(how, "inline") == 0)
        REQUIRE(seccomp_without_libc(&filter) == 0);
    else
        REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
}

static void work_inside(const pthread_attr_t *attributes, pid_t pid)
{
    touch_in("inside", 200);
    pthread_t thread;
    if (has_word("thread"))
        REQUIRE(pthread_create(&thread, attributes, touch_and_end, NULL) == 0 &&
                pthread_join(thread, NULL) == 0);
    int status;
    pid_t child = has_word("child") ? fork() : -1;
    if (child == 0) {
        touch_in("child", 400);
        exit(0);
    }
    REQUIRE(child < 0 || (waitpid(child, &status, 0) == child && status == 0));
    if (has_word("term"))
        kill(pid, SIGTERM);
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "exec") == 0)
            execv(word[1], word + 1);
    }
}

int main(int argc, char *argv[])
{
    REQUIRE(argc >= 3);
    words = argv + 3;
    size_t size = (size_t)PAGES * (size_t)getpagesize();
    pages = fresh_pages(size);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, aligned_alloc(STACK_SIZE, STACK_SIZE), STACK_SIZE);
    /* In strict mode only a thread can end itself, so it has to be the only one. */
    bool is_strict = strcmp(argv[1], "strict") == 0;
    if (!is_strict)
        start_sleeper();
    touch_in("warm", 1);
    touch_in("before", 100);
    pid_t pid = getpid();
    enter_sandbox(argv[1], policy(argv[2]));
    work_inside(&attributes, pid);
    if (is_strict)
        syscall(SYS_exit, 7);
    return 7;
}
