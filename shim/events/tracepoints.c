#include "events/tracepoints.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* Returns 0, or a negative errno value. */
static int check_directory(const char *path)
{
    int fd = file_open(path, O_RDONLY | O_DIRECTORY);
    return fd < 0 ? fd : file_close(fd);
}

static const char *events_directory(struct catalog *catalog)
{
    const char *root = catalog->sysfs ? catalog->sysfs : "/sys";
    const char *usual = arena_printf(catalog->arena, "%s/kernel/tracing/events", root);
    if (check_directory(usual) == 0)
        return usual;
    const char *older = arena_printf(catalog->arena, "%s/kernel/debug/tracing/events", root);
    return check_directory(older) == 0 ? older : usual;
}

const char *tracepoints_refusal(struct catalog *catalog)
{
    int status = check_directory(events_directory(catalog));
    if (status == 0)
        return NULL;
    return status == -ENOENT
               ? "tracepoints need tracefs: mount -t tracefs nodev /sys/kernel/tracing"
               : "tracepoints need read access to /sys/kernel/tracing, which by "
                 "default only root has";
}

static bool is_usual_subsystem(const char *subsystem)
{
    static const char usual[][13] = {
        "syscalls", "raw_syscalls", "sched", "signal", "task",    "exceptions", "kmem",
        "filemap",  "vmscan",       "tlb",   "block",  "net",     "sock",       "tcp",
        "irq",      "irq_vectors",  "timer", "lock",   "migrate", "writeback"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (strcmp(subsystem, usual[i]) == 0)
            return true;
    }
    return false;
}

static size_t add_subsystem(struct arena *arena, const char *directory, const char *subsystem,
                            const char ***names, size_t count)
{
    const char **entries = NULL;
    ssize_t entry_count =
        file_list_directory(arena, arena_printf(arena, "%s/%s", directory, subsystem), &entries);
    for (ssize_t i = 0; i < entry_count; i++) {
        if (strcmp(entries[i], "enable") != 0 && strcmp(entries[i], "filter") != 0)
            *ARENA_PUSH(arena, *names, count) = arena_printf(arena, "%s:%s", subsystem, entries[i]);
    }
    return count;
}

static struct named_event encode(struct catalog *catalog, const char *directory, const char *name)
{
    char *path = arena_printf(catalog->arena, "%s/%s/id", directory, name);
    *strrchr(path, ':') = '/';
    char id[32];
    ssize_t length = file_read_small(path, id, sizeof(id));
    if (length <= 0)
        return event_unavailable(catalog, name, "cannot read %s: %s", path,
                                 text_of_errno(length < 0 ? (int)-length : ENODATA));
    struct raw_event raw_event = {
        .name = name,
        .source = SOURCE_POLLED,
        .encodings = {{.type = PERF_TYPE_TRACEPOINT, .config = strtoull(id, NULL, 10)}},
        .encoding_count = 1};
    return event_encoded(catalog, &raw_event,
                         "Times that the thread passed this kernel tracepoint");
}

bool tracepoint_resolve(struct catalog *catalog, const char *name, struct named_event *event)
{
    struct arena *arena = catalog->arena;
    if (word_after(name, "mem:0x")) {
        *event = event_unavailable(
            catalog, name, "regionstat counts no breakpoints; -f counts a function's calls");
        event->software = true;
        return true;
    }
    size_t length = strspn(name, WORD_CHARACTERS "-");
    const char *point = name + length + 1;
    if (length == 0 || name[length] != ':' || !*point || point[strspn(point, WORD_CHARACTERS)])
        return false;
    const char *subsystem = word_in_lower_case(arena, arena_strndup(arena, name, length));
    const char *directory = events_directory(catalog);
    const char **names = NULL;
    size_t count = add_subsystem(arena, directory, subsystem, &names, 0);
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < count; i++)
        spelling_offer(&spelling, names[i]);
    if (spelling.nearest && spelling.distance == 0) {
        *event = encode(catalog, directory, spelling.nearest);
    } else if (count > 0) {
        *event = event_mistaken(catalog, "unknown tracepoint '%s'%s", name,
                                spelling_hint(arena, &spelling));
    } else if (is_usual_subsystem(subsystem)) {
        const char *refusal = tracepoints_refusal(catalog);
        *event = event_unavailable(catalog, word_in_lower_case(arena, name), "%s",
                                   refusal ? refusal : "this kernel was built without it");
        event->software = true;
    } else {
        return false;
    }
    return true;
}

size_t tracepoint_names(struct catalog *catalog, const char ***names)
{
    const char *directory = events_directory(catalog);
    const char **subsystems = NULL;
    ssize_t subsystem_count = file_list_directory(catalog->arena, directory, &subsystems);
    size_t count = 0;
    for (ssize_t i = 0; i < subsystem_count; i++)
        count = add_subsystem(catalog->arena, directory, subsystems[i], names, count);
    return count;
}
