#include "recorder/server/sampling/address_space.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/proc.h"
#include "base/spelling.h"
#include "recorder/server/recorder.h"

#define DELETED " (deleted)"
#define VDSO "[vdso]"

enum { LEAST_PRUNING = 64 };

/* A library that is rebuilt and loaded again may have the same path and inode. */
struct mapped_file {
    struct hash_link link;
    struct code_file code;
    bool was_opened;  /* not before it is sampled */
    bool is_outdated; /* it has changed since, so new mappings are of another */
    struct code_object *object;
    uint64_t written;           /* on SAMPLE_CLOCK, or 0 */
    struct code_place replaced; /* for what was mapped before that */
};

struct known_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t since;
    struct mapped_file *file; /* NULL for anonymous memory */
};

/* The kernel calls plain memory //anon, and a JIT may put its code in a memfd. */
static bool is_anonymous(const char *path)
{
    return strcmp(path, VDSO) != 0 &&
           (*path != '/' || word_after(path, "//") || word_after(path, "/memfd:") ||
            word_after(path, "/dev/zero"));
}

static struct mapped_file *find_file(struct address_space *space, const struct mapping *mapping)
{
    const char *path = mapping->path;
    size_t length = strlen(path) - (word_ends_with(path, DELETED) ? strlen(DELETED) : 0);
    uint64_t hash = hash_mix(hash_bytes(path, length), mapping->inode);
    for (struct hash_link *link = hash_table_chain(&space->files, hash); link; link = link->next) {
        struct mapped_file *file = (struct mapped_file *)link;
        if (link->hash != hash || file->is_outdated)
            continue;
        file->is_outdated = mapping->since && file->was_opened &&
                            !(file->object && code_object_is_intact(file->object));
        if (!file->is_outdated)
            return file;
    }
    struct mapped_file *file = arena_alloc(&space->arena, sizeof(*file));
    file->code.path = arena_strndup(&space->arena, path, length);
    file->code.inode = mapping->inode;
    hash_table_add(&space->files, &space->arena, &file->link, hash);
    *ARENA_PUSH(&space->arena, space->file_list, space->file_count) = file;
    return file;
}

static bool covers(const struct known_mapping *outer, const struct known_mapping *inner)
{
    return outer->start <= inner->start && outer->end >= inner->end;
}

static bool is_alike(const struct known_mapping *one, const struct known_mapping *other)
{
    return one->file == other->file &&
           (!one->file || one->start - one->offset == other->start - other->offset);
}

/* A JIT announces its memory at each mprotect(), which matters only where a file has been. */
static bool is_news(const struct address_space *space, const struct known_mapping *added)
{
    if (added->file && added->since)
        return true;
    bool is_covered = !added->file;
    for (size_t i = 0; i < space->mapping_count; i++) {
        const struct known_mapping *known = &space->mappings[i];
        if (known->start >= added->end || known->end <= added->start)
            continue;
        if (!is_alike(known, added))
            return true;
        is_covered |= covers(known, added);
    }
    return !is_covered;
}

void address_space_add(struct address_space *space, const struct mapping *mapping)
{
    const struct known_mapping added = {
        mapping->start, mapping->end, mapping->offset, mapping->since,
        is_anonymous(mapping->path) ? NULL : find_file(space, mapping)};
    if (added.file && !added.since)
        added.file->code.is_in_proc = true;
    if (!is_news(space, &added))
        return;
    if (space->mapping_count == space->mapping_capacity) {
        size_t capacity = 2 * space->mapping_capacity + LEAST_PRUNING;
        struct known_mapping *more = reallocarray(space->mappings, capacity, sizeof(*more));
        if (!more)
            return;
        space->mappings = more;
        space->mapping_capacity = capacity;
    }
    space->mappings[space->mapping_count++] = added;
}

static bool parse_maps_line(char *line, struct mapping *mapping)
{
    char permissions[5];
    int path_at = 0;
    line[strcspn(line, "\n")] = '\0';
    // NOLINTBEGIN(cert-err34-c): the kernel's numbers are in range
    int fields =
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
               &mapping->end, permissions, &mapping->offset, &mapping->inode, &path_at);
    // NOLINTEND(cert-err34-c)
    mapping->path = line + path_at;
    return fields == 5 && strchr(permissions, 'x');
}

void address_space_look(struct address_space *space)
{
    if (!space->ids->proc_pid || recorder.now_ns < space->next_look_ns)
        return;
    space->next_look_ns = recorder.now_ns + NS_PER_SECOND;
    char path[PROC_PATH_SIZE];
    struct text text = TEXT_IN(path);
    FILE *maps = fopen(proc_path(&text, space->ids->proc_pid, 0, "maps"), "r");
    if (!maps)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        struct mapping mapping = {0};
        if (parse_maps_line(line, &mapping) && !is_anonymous(mapping.path))
            address_space_add(space, &mapping);
    }
    free(line);
    (void)fclose(maps);
}

void address_space_prune(struct address_space *space)
{
    if (space->mapping_count < 2 * space->count_after_pruning + LEAST_PRUNING)
        return;
    /* From the newest down, so that each is compared only with the few that stay. */
    struct known_mapping *end = space->mappings + space->mapping_count;
    struct known_mapping *kept = end;
    for (size_t i = space->mapping_count; i-- > 0;) {
        const struct known_mapping *mapping = &space->mappings[i];
        const struct known_mapping *newer = kept;
        while (newer < end && !(newer->since >= mapping->since && covers(newer, mapping)))
            newer++;
        if (newer == end)
            *--kept = *mapping;
    }
    space->count_after_pruning = space->mapping_count = (size_t)(end - kept);
    memmove(space->mappings, kept, space->mapping_count * sizeof(*kept));
}

static const struct known_mapping *mapping_at(const struct address_space *space, uint64_t address,
                                              uint64_t time)
{
    const struct known_mapping *found = NULL;
    for (size_t i = 0; i < space->mapping_count; i++) {
        const struct known_mapping *known = &space->mappings[i];
        if (address - known->start < known->end - known->start && known->since <= time &&
            (!found || known->since >= found->since))
            found = known;
    }
    return found;
}

static struct code_place *anonymous_place(struct address_space *space, uint64_t address)
{
    uint64_t hash = hash_mix(0, address);
    for (struct hash_link *link = hash_table_chain(&space->anonymous, hash); link;
         link = link->next) {
        if (((struct code_place *)link)->address == address)
            return (struct code_place *)link;
    }
    struct code_place *place = arena_alloc(&space->arena, sizeof(*place));
    *place =
        (struct code_place){.kind = CODE_UNKNOWN, .function = ANONYMOUS_CODE, .address = address};
    hash_table_add(&space->anonymous, &space->arena, &place->link, hash);
    *ARENA_PUSH(&space->arena, space->anonymous_places, space->anonymous_count) = place;
    return place;
}

static void open_file(struct address_space *space, struct mapped_file *file)
{
    file->was_opened = true;
    process_user_update(&space->user, space->ids->proc_pid);
    file->object = code_object_acquire(space->ids->proc_pid, space->user, &file->code);
    file->replaced = (struct code_place){
        .kind = CODE_UNKNOWN, .function = REPLACED_CODE, .object_name = file->code.path};
    if (!file->object)
        return;
    int64_t now = clock_ns(SAMPLE_CLOCK);
    int64_t age = clock_ns(CLOCK_REALTIME) - code_object_written_ns(file->object);
    /* A time to come is from a file server's clock, and tells nothing. */
    file->written = age >= 0 && age < now ? (uint64_t)(now - age) : 0;
}

struct code_place *address_space_place(struct address_space *space, uint64_t address, uint64_t time)
{
    static struct code_place vdso = {
        .kind = CODE_UNKNOWN, .function = "(vdso)", .object_name = VDSO};
    const struct known_mapping *mapping = mapping_at(space, address, time);
    if (!mapping) { /* a thread without a ring may have loaded it */
        address_space_look(space);
        mapping = mapping_at(space, address, time);
    }
    struct mapped_file *file = mapping ? mapping->file : NULL;
    if (file && *file->code.path != '/')
        return &vdso;
    if (file && !file->was_opened)
        open_file(space, file);
    if (file && mapping->since && mapping->since < file->written)
        return &file->replaced;
    return file && file->object
               ? code_object_place(file->object, address - mapping->start + mapping->offset)
               : anonymous_place(space, address);
}

void address_space_release(struct address_space *space)
{
    for (size_t i = 0; i < space->file_count; i++) {
        if (space->file_list[i]->object)
            code_object_release(space->file_list[i]->object);
    }
    free(space->mappings);
    arena_release(&space->arena);
}
