/*
 * The files of one result that a host's processes share: the CSV, the side files and the .ini.
 * Whoever writes them holds a lock on the .ini. Async-signal-safe. Failures are negative errno
 * values.
 */
#pragma once

#include "results/result_file.h"

struct span {
    uint64_t start;
    uint64_t end;
};

enum { HOST_CSV, HOST_FIRST_SIDE, HOST_INI = HOST_FIRST_SIDE + SIDE_KINDS, HOST_PARTS };

struct host_parts {
    char stem[NAME_MAX];
    uint32_t number;
    unsigned sides; /* a bit for each kind */
    int fds[HOST_PARTS];
    uint64_t sizes[HOST_PARTS];
};

static inline bool host_part_is_side(size_t part)
{
    return part != HOST_CSV && part != HOST_INI;
}

static inline bool host_parts_have(const struct host_parts *parts, size_t part)
{
    return !host_part_is_side(part) || parts->sides >> (part - HOST_FIRST_SIDE) & 1;
}

#define EACH_PART(parts, part)                            \
    for (size_t(part) = 0; (part) < HOST_PARTS; (part)++) \
        if (host_parts_have(parts, part))

/* With none open, and no number yet. */
void host_parts_init(struct host_parts *parts, const char *host, unsigned sides);
int host_parts_name(const struct host_parts *parts, const struct result_writing *writing,
                    size_t part, struct draft *draft);
/* All of them or none. `flags` are added to O_RDWR. */
int host_parts_open(struct host_parts *parts, const struct result_writing *writing, int flags);
/* Opens and locks them, and sets their sizes. It waits a moment for a writer that is leaving. */
bool host_parts_take(struct host_parts *parts, const struct result_writing *writing);
void host_parts_close(struct host_parts *parts);
void host_parts_remove(const struct host_parts *parts, const struct result_writing *writing);

/* Does not wait. */
int host_part_lock(int fd);
void host_part_copy(int from, struct span span, struct text *out);
