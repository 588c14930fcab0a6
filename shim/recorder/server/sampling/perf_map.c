#include "recorder/server/sampling/perf_map.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum { LONGEST_LINE = 4096, LARGEST_MAP = 1 << 30 };

static int open_at(const char *root, pid_t own_pid)
{
    char path[96];
    (void)snprintf(path, sizeof(path), "%s/tmp/perf-%d.map", root, own_pid);
    return file_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

FILE *perf_map_open(pid_t proc_pid, struct process_user user, pid_t own_pid, time_t started)
{
    char root[32];
    (void)snprintf(root, sizeof(root), "/proc/%d/root", proc_pid);
    process_user_enter(user);
    int fd = open_at(root, own_pid);
    fd = fd >= 0 ? fd : open_at("", own_pid);
    process_user_leave(user);
    if (fd < 0)
        return NULL;
    /* Anyone can write to /tmp. A file's time may lag the clock by a tick. */
    struct stat status;
    bool is_its_own = file_status(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                      ((user.uid && status.st_uid == user.uid) || status.st_uid == geteuid()) &&
                      status.st_mtime + 1 >= started && status.st_size <= LARGEST_MAP;
    FILE *map = is_its_own ? fdopen(fd, "r") : NULL;
    if (!map)
        file_close(fd);
    return map;
}

static int compare_places(const void *left_item, const void *right_item)
{
    uint64_t left = (*(struct code_place *const *)left_item)->address;
    uint64_t right = (*(struct code_place *const *)right_item)->address;
    return (left > right) - (left < right);
}

static size_t first_from(struct code_place *const places[], size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (places[middle]->address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void take_line(struct arena *arena, char *line, struct code_place *places[], size_t count)
{
    char *rest;
    uint64_t start = strtoull(line, &rest, 16);
    uint64_t size = strtoull(rest, &rest, 16);
    size_t blanks = strspn(rest, " \t");
    size_t length = strcspn(rest + blanks, "\r\n");
    if (blanks == 0 || length == 0)
        return;
    const char *name = NULL;
    for (size_t i = first_from(places, count, start);
         i < count && places[i]->address - start < size; i++) {
        name = name ? name : arena_strndup(arena, rest + blanks, length);
        places[i]->kind = CODE_JIT;
        places[i]->function = name;
    }
}

void perf_map_name_places(struct arena *arena, FILE *map, struct code_place *places[], size_t count)
{
    qsort(places, count, sizeof(struct code_place *), compare_places);
    char line[LONGEST_LINE];
    for (bool is_start = true; fgets(line, sizeof(line), map);) {
        bool has_end = strchr(line, '\n') != NULL;
        if (is_start)
            take_line(arena, line, places, count);
        is_start = has_end;
    }
}
