/* Children that run no fork handlers, or share the parent's memory. */
#include <regionstat.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known_work.h"

static void await(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void mark_in_child(pid_t child)
{
    if (child == 0) {
        REGION_BEGIN("child");
        touch_pages(2000);
        REGION_END("child");
        REGION_END("parent");
        exit(0);
    }
    await(child);
}

static void without_handlers(void)
{
    mark_in_child(_Fork());
}

static void raw_clone(void)
{
    mark_in_child((pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL));
}

static void shares_memory(void)
{
    for (volatile int exits = 0; exits <= 1; exits++) {
        pid_t child = vfork();
        if (child == 0) {
            if (!exits) // NOLINT(clang-analyzer-unix.Vfork)
                execlp("true", "true", NULL);
            _exit(0);
        }
        await(child);
    }
}

static void spawns(void)
{
    pid_t child;
    REQUIRE(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
    await(child);
}

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {
        {"_Fork", without_handlers},
        {"clone", raw_clone},
        {"vfork", shares_memory},
        {"posix_spawn", spawns},
        {0},
    };
    warm_up();
    REGION_BEGIN("parent");
    int status = run_case(cases, argv[argc - 1]);
    REGION_END("parent");
    REGION_BEGIN("after");
    touch_pages(1000);
    REGION_END("after");
    return status;
}
