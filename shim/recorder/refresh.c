#include "recorder/refresh.h"

#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/spelling.h"
#include "recorder/protocol.h"

enum { PATIENCE_MS = 10000, OUTPUT_LEVELS = 3 };

/* The output directory is the path itself, or one or two levels above. */
static void add_prefixes(struct arena *arena, struct hash_table *prefixes, const char *path)
{
    char *place = arena_strdup(arena, path);
    char *real = realpath(place, NULL);
    if (real)
        place = arena_strdup(arena, real);
    free(real);
    for (int level = 0; level < OUTPUT_LEVELS; level++, place = dirname(place)) {
        struct stat status;
        char buffer[RECORDER_NAME_SIZE];
        struct text prefix = TEXT_IN(buffer);
        if (stat(place, &status) != 0)
            continue;
        recorder_name_begin(&prefix, &status);
        hash_table_add_once(prefixes, arena, hash_bytes(prefix.data, prefix.length));
    }
}

static void refresh(const char *name)
{
    struct ucred peer;
    int fd = recorder_connect(name, &peer);
    if (fd < 0)
        return;
    /* Another user's recorder would refuse, and anyone can take a name. */
    if ((peer.uid == geteuid() || geteuid() == 0) &&
        recorder_send(fd, &(struct message){.kind = MESSAGE_REFRESH}, NULL, 0, 0) == 0)
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, PATIENCE_MS);
    close(fd);
}

void recorder_refresh(const char *const paths[], size_t count)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    struct arena arena = {0};
    struct hash_table prefixes = {0};
    struct hash_table listed = {0};
    const char **names = NULL;
    size_t name_count = 0;
    char line[LINE_MAX];
    while (sockets && fgets(line, sizeof(line), sockets)) {
        char *name = strstr(line, " @regionstat/");
        if (name && hash_table_add_once(&listed, &arena, hash_add_text(0, name)))
            *ARENA_PUSH(&arena, names, name_count) =
                arena_strndup(&arena, name + 2, strcspn(name + 2, "\n"));
    }
    if (sockets)
        (void)fclose(sockets);
    for (size_t i = 0; i < count && name_count > 0; i++)
        add_prefixes(&arena, &prefixes, paths[i]);
    for (size_t i = 0; i < name_count; i++) {
        const char *end = strchr(word_after(names[i], "regionstat/"), '/');
        if (end && hash_table_has(&prefixes, hash_bytes(names[i], (size_t)(end + 1 - names[i]))))
            refresh(names[i]);
    }
    arena_release(&arena);
}
