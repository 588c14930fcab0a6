#include "base/proc.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

const char *proc_path(struct text *path, pid_t pid, pid_t tid, const char *name)
{
    text_add(path, pid == PROC_SELF ? "/proc/self" : "/proc/");
    if (pid != PROC_SELF)
        text_add_unsigned(path, (uint64_t)pid);
    if (tid) {
        text_add(path, "/task/");
        text_add_unsigned(path, (uint64_t)tid);
    }
    TEXT_ADD(path, "/", name);
    return text_string(path);
}

ssize_t proc_read_thread(pid_t pid, pid_t tid, const char *name, char *buffer, size_t size)
{
    char path[PROC_PATH_SIZE];
    struct text text = TEXT_IN(path);
    return file_read_small(proc_path(&text, pid, tid, name), buffer, size);
}

ssize_t proc_read(pid_t pid, const char *name, char *buffer, size_t size)
{
    return proc_read_thread(pid, 0, name, buffer, size);
}

const char *proc_stat_field(const char *stat, int number)
{
    /* The second field is the name, in parentheses, and may hold anything. */
    const char *before = strrchr(stat, ')');
    for (int i = 2; before && i < number; i++)
        before = strchr(before + 1, ' ');
    return before ? before + 1 : NULL;
}

int64_t proc_stat_number(const char *stat, int number)
{
    const char *field = proc_stat_field(stat, number);
    return field ? strtoll(field, NULL, 10) : 0;
}
