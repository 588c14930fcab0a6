#include "base/proc.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

static ssize_t read_under(const char *directory, pid_t id, const char *name, char *buffer,
                          size_t size)
{
    char path_buffer[64];
    struct text path = TEXT_IN(path_buffer);
    text_add(&path, directory);
    text_add_unsigned(&path, (uint64_t)id);
    TEXT_ADD(&path, "/", name);
    return file_read_small(text_string(&path), buffer, size);
}

ssize_t proc_read(pid_t pid, const char *name, char *buffer, size_t size)
{
    return read_under("/proc/", pid, name, buffer, size);
}

ssize_t proc_read_own_thread(pid_t tid, const char *name, char *buffer, size_t size)
{
    return read_under("/proc/self/task/", tid, name, buffer, size);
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
