#include "recorder/server/exit_status.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "base/proc.h"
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

/* A main thread that has left before the others looks the same, but for their number. */
static bool read_zombie(pid_t pid, char stat[], size_t size)
{
    const char *state = recorder.has_own_proc && proc_read(pid, "stat", stat, size) > 0
                            ? proc_stat_field(stat, STAT_STATE)
                            : NULL;
    return state && *state == 'Z' && proc_stat_number(stat, STAT_THREADS) <= 1;
}

bool exit_has_happened(pid_t pid)
{
    char stat[1024];
    return (kill(pid, 0) != 0 && errno == ESRCH) || read_zombie(pid, stat, sizeof(stat));
}

static struct ending ending_once_reaped(int pidfd)
{
    struct exit_info info = {.mask = INFO_HAS_EXIT};
    bool is_told =
        pidfd >= 0 && ioctl(pidfd, GET_EXIT_INFO, &info) == 0 && info.mask & INFO_HAS_EXIT;
    return is_told ? ending_of_status(info.exit_code) : (struct ending){ENDING_NONE, 0};
}

struct ending exit_status_of(pid_t pid, int pidfd)
{
    struct ending ending = ending_once_reaped(pidfd);
    char stat[1024];
    if (ending.kind != ENDING_NONE)
        return ending;
    if (!read_zombie(pid, stat, sizeof(stat)))
        return ending_once_reaped(pidfd);
    /* To one who may not trace the process, both of these read as 0. */
    int status = (int)proc_stat_number(stat, STAT_EXIT_CODE);
    return status || proc_stat_number(stat, STAT_IS_READABLE) ? ending_of_status(status) : ending;
}
