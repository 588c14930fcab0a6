#include "recorder/server/process_ids.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/system_call.h"
#include "recorder/server/recorder.h"
#include "results/ending.h"

enum { STAT_STATE = 3, STAT_THREADS = 20, STAT_IS_READABLE = 35, STAT_EXIT_CODE = 52 };

/* The kernel's struct pidfd_info, PIDFD_GET_INFO and PIDFD_INFO_EXIT, which older headers lack. */
struct exit_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t exit_code;
};
#define GET_EXIT_INFO _IOWR(0xff, 11, struct exit_info)
enum { INFO_HAS_EXIT = 1 << 3 };

struct process_ids process_ids_find(pid_t pid, int pidfd)
{
    struct process_ids ids = {pid, 0,
                              pidfd < 0 && pid ? (int)system_call(SYS_pidfd_open, pid) : pidfd};
    static pid_t own_pid;
    if (!own_pid)
        own_pid = getpid();
    if (recorder.proc_pid == own_pid) {
        ids.proc_pid = pid;
    } else if (recorder.proc_pid && ids.pidfd >= 0) {
        char name[sizeof("fdinfo/2147483647")];
        char facts[512];
        (void)snprintf(name, sizeof(name), "fdinfo/%d", ids.pidfd);
        proc_read(PROC_SELF, name, facts, sizeof(facts));
        const char *line = strstr(facts, "\nPid:");
        long shown = line ? strtol(line + strlen("\nPid:"), NULL, 10) : 0;
        ids.proc_pid = shown > 0 ? (pid_t)shown : 0;
    }
    return ids;
}

/* A main thread that has left before the others looks the same, but for their number. */
static bool read_zombie(pid_t pid, char stat[], size_t size)
{
    const char *state =
        pid && proc_read(pid, "stat", stat, size) > 0 ? proc_stat_field(stat, STAT_STATE) : NULL;
    return state && *state == 'Z' && proc_stat_number(stat, STAT_THREADS) <= 1;
}

bool process_has_died(const struct process_ids *ids)
{
    if (ids->pidfd >= 0)
        return poll(&(struct pollfd){.fd = ids->pidfd, .events = POLLIN}, 1, 0) > 0;
    char stat[1024];
    return (kill(ids->pid, 0) != 0 && errno == ESRCH) ||
           read_zombie(ids->proc_pid, stat, sizeof(stat));
}

static struct ending ending_once_reaped(int pidfd)
{
    struct exit_info info = {.mask = INFO_HAS_EXIT};
    bool is_told =
        pidfd >= 0 && ioctl(pidfd, GET_EXIT_INFO, &info) == 0 && info.mask & INFO_HAS_EXIT;
    return is_told ? ending_of_status(info.exit_code) : (struct ending){ENDING_NONE, 0};
}

struct ending process_ending(const struct process_ids *ids)
{
    struct ending ending = ending_once_reaped(ids->pidfd);
    char stat[1024];
    if (ending.kind != ENDING_NONE)
        return ending;
    if (!read_zombie(ids->proc_pid, stat, sizeof(stat)))
        return ending_once_reaped(ids->pidfd);
    /* To one who may not trace the process, both of these read as 0. */
    int status = (int)proc_stat_number(stat, STAT_EXIT_CODE);
    return status || proc_stat_number(stat, STAT_IS_READABLE) ? ending_of_status(status) : ending;
}
