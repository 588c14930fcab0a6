#include "recorder/server/sampling/process_user.h"

#include <grp.h>
#include <limits.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "base/file.h"
#include "base/proc.h"

static gid_t own_groups[NGROUPS_MAX];
static int own_group_count;

/* The directory is the user's even where the process is not dumpable, and its files are root's. */
void process_user_update(struct process_user *user, pid_t proc_pid)
{
    char path[PROC_PATH_SIZE];
    struct text text = TEXT_IN(path);
    struct stat status;
    if (proc_pid && geteuid() == 0 &&
        file_status_at(proc_path(&text, proc_pid, 0, "."), &status, 0) == 0)
        *user = (struct process_user){status.st_uid, status.st_gid};
}

void process_user_enter(struct process_user user)
{
    if (user.uid == 0)
        return;
    own_group_count = getgroups(NGROUPS_MAX, own_groups);
    (void)setgroups(0, NULL);
    setfsgid(user.gid);
    setfsuid(user.uid);
}

void process_user_leave(struct process_user user)
{
    if (user.uid == 0)
        return;
    setfsuid(geteuid());
    setfsgid(getegid());
    if (own_group_count > 0)
        (void)setgroups((size_t)own_group_count, own_groups);
}
