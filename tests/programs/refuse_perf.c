/* refuse_perf ERRNO|kill COMMAND...: runs COMMAND under a seccomp filter on perf_event_open. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "known_work.h"

static void *touch(void *unused)
{
    touch_pages(1000);
    return unused;
}

int main(int argc, char *argv[])
{
    REQUIRE(argc >= 2);
    uint32_t verdict = strcmp(argv[1], "kill") == 0
                           ? SECCOMP_RET_KILL_PROCESS
                           : SECCOMP_RET_ERRNO | (uint32_t)strtoul(argv[1], NULL, 10);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(rules) / sizeof(rules[0]), rules};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    if (argc > 2)
        REQUIRE(execvp(argv[2], argv + 2) == 0);

    /* Without a command, it is a program that has sandboxed itself. */
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, touch, NULL) == 0);
    return pthread_join(thread, NULL);
}
