/* A program that restricts itself once it has started. */
#include <linux/landlock.h>
#include <pthread.h>
#include <regionstat.h>
#include <sys/wait.h>

#include "known_work.h"
#include "seccomp_filter.h"

static void *wait_forever(void *unused)
{
    pause();
    return unused;
}

static void filters(void)
{
    pthread_t left_running;
    REQUIRE(pthread_create(&left_running, NULL, wait_forever, NULL) == 0);
    sleep_times(10);
    filter_system_call(SYS_openat, SECCOMP_RET_KILL_PROCESS);
    int status;
    pid_t child = fork();
    if (child == 0)
        exit(0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/* As xz does from 5.6. */
static void landlocks(void)
{
    struct landlock_ruleset_attr rules = {.handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE |
                                                               LANDLOCK_ACCESS_FS_MAKE_REG};
    long ruleset = syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);
    if (ruleset < 0)
        exit(77);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_landlock_restrict_self, ruleset, 0) == 0);
}

static void disables_perf(void)
{
    for (int i = 0; i < 1000; i++) {
        REGION_BEGIN("often");
        REGION_END("often");
    }
    REQUIRE(prctl(PR_TASK_PERF_EVENTS_DISABLE) == 0);
}

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {
        {"filters", filters}, {"landlocks", landlocks}, {"disables_perf", disables_perf}, {0}};
    warm_up();
    int status = run_case(cases, argv[argc - 1]);
    REGION_BEGIN("after");
    touch_pages(100);
    REGION_END("after");
    return status;
}
