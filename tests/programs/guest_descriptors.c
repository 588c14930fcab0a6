/* A program that believes all descriptors to be its own. */
#include <fcntl.h>
#include <regionstat.h>
#include <sys/syscall.h>

#include "known_work.h"

enum { DESCRIPTORS = 1100 };

static void marked_work(const char *name)
{
    for (int i = 0; i < 100; i++) {
        REGION_BEGIN(name);
        touch_pages(1);
        sleep_times(1);
        REGION_END(name);
    }
}

static void closes(void)
{
    REGION_BEGIN("across");
    touch_pages(500);
    REQUIRE(syscall(SYS_close_range, 3, ~0U, 0) == 0);
    touch_pages(500);
    REGION_END("across");
    marked_work("after");
}

/* All the copies share one offset, which any read or write of the shim's would move. */
static void replaces(void)
{
    int file = open("data", O_RDWR | O_CREAT, 0600);
    REQUIRE(ftruncate(file, 4096) == 0);
    for (int fd = file + 1; fd < DESCRIPTORS; fd++)
        REQUIRE(syscall(SYS_dup3, file, fd, 0) == fd);
    marked_work("after");
    for (int fd = file; fd < DESCRIPTORS; fd++)
        REQUIRE(lseek(fd, 0, SEEK_CUR) == 0);
}

static void fills_the_table(void)
{
    while (dup(STDIN_FILENO) >= 0)
        continue;
    marked_work("after");
}

static void reuses_stderr(void)
{
    close(STDERR_FILENO);
    REQUIRE(open("data", O_WRONLY | O_CREAT, 0600) == STDERR_FILENO);
    REGION_END("stray");
}

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {
        {"closes", closes},
        {"replaces", replaces},
        {"fills_the_table", fills_the_table},
        {"reuses_stderr", reuses_stderr},
        {0},
    };
    warm_up();
    marked_work("before");
    return run_case(cases, argv[argc - 1]);
}
