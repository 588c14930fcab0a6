#include "recorder/server/sampling/code_object.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "functions/inspect/function_index.h"
#include "functions/inspect/naming.h"
#include "functions/inspect/selection.h"
#include "functions/inspect/source_lines.h"
#include "recorder/server/recorder.h"
#include "results/csv_writer.h"

#define OWN_LIBRARY "libregionstat.so"

/* A build starts the same few programs over and over. */
enum { UNUSED_KEPT = 32, DEEPEST_INLINING = 64 };

struct code_object {
    struct code_object *next; /* the last to be acquired comes first */
    struct arena arena;
    size_t users;
    const char *path;
    int fd; /* -1 if the file is gone */
    struct stat status;
    struct process_user user; /* as whom the debug files that it names are opened */
    struct binary binary;
    struct function_index functions;
    struct source_lines *lines; /* NULL until they are wanted */
    bool has_read_lines;
    struct hash_table places;
};

static struct code_object *objects;
static struct naming *naming;

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino &&
           one->st_size == other->st_size && one->st_mtim.tv_sec == other->st_mtim.tv_sec &&
           one->st_mtim.tv_nsec == other->st_mtim.tv_nsec;
}

/* Reading the mapping of a file that has been cut short would kill us. */
bool code_object_is_intact(const struct code_object *object)
{
    struct stat status;
    return object->fd >= 0 && file_status(object->fd, &status) == 0 &&
           is_same_file(&status, &object->status) &&
           !elf_file_has_changed(&object->binary.debug_file);
}

int64_t code_object_written_ns(const struct code_object *object)
{
    const struct timespec *time = &object->status.st_mtim;
    return time->tv_sec > 0 && time->tv_sec < INT64_MAX / NS_PER_SECOND
               ? time->tv_sec * NS_PER_SECOND + time->tv_nsec
               : 0;
}

/* By the inode's low half alone: overlayfs and btrfs show a mapping under another device. */
static bool has_inode(const struct stat *status, uint64_t inode)
{
    return S_ISREG(status->st_mode) && (uint32_t)status->st_ino == (uint32_t)inode;
}

/* It looks first, as merely opening a device can do harm. */
static int open_if_mapped(const char *path, int flags, uint64_t inode, struct stat *status)
{
    int fd = file_status_at(path, status, 0) == 0 && has_inode(status, inode)
                 ? file_open(path, O_RDONLY | O_NONBLOCK | flags)
                 : -1;
    if (fd >= 0 && file_status(fd, status) == 0 && has_inode(status, inode))
        return fd;
    if (fd >= 0)
        file_close(fd);
    return -1;
}

/* The process may have another root, and a program that was rebuilt meanwhile is still its `exe`.
 */
static int open_mapped(pid_t proc_pid, const struct code_file *file, struct stat *status)
{
    char other[PATH_MAX + 32];
    (void)snprintf(other, sizeof(other), "/proc/%d/root%s", proc_pid, file->path);
    int fd = open_if_mapped(other, O_NOFOLLOW, file->inode, status);
    if (fd < 0)
        fd = open_if_mapped(file->path, O_NOFOLLOW, file->inode, status);
    if (fd < 0 && snprintf(other, sizeof(other), "/proc/%d/exe", proc_pid) > 0)
        fd = open_if_mapped(other, 0, file->inode, status);
    return fd;
}

static void destroy(struct code_object *object)
{
    if (object->lines)
        source_lines_close(object->lines);
    binary_close(&object->binary);
    if (object->fd >= 0) {
        file_close(object->fd);
        recorder.held_fds--;
    }
    struct arena arena = object->arena;
    arena_release(&arena);
}

static struct code_object *create(const char *path, int fd, const struct stat *status,
                                  struct process_user user)
{
    struct arena first = {0};
    struct code_object *object = arena_alloc(&first, sizeof(*object));
    *object = (struct code_object){.arena = first, .fd = fd, .status = *status, .user = user};
    struct arena *arena = &object->arena;
    object->path = arena_strdup(arena, path);
    object->binary = binary_named(object->path);
    if (fd < 0)
        return object;
    recorder.held_fds++;
    const char *contents = recorder.proc_pid ? arena_printf(arena, "/proc/self/fd/%d", fd) : NULL;
    if (binary_open_alone(arena, object->path, contents, &object->binary)) {
        destroy(object);
        return NULL;
    }
    process_user_enter(user);
    binary_add_debug_file(arena, &object->binary);
    process_user_leave(user);
    object->functions = function_index_build(arena, &object->binary);
    return object;
}

static bool can_serve(const struct code_object *object, const char *path, const struct stat *status,
                      struct process_user user)
{
    return is_same_file(&object->status, status) && strcmp(object->path, path) == 0 &&
           object->user.uid == user.uid && !elf_file_has_changed(&object->binary.debug_file);
}

struct code_object *code_object_acquire(pid_t proc_pid, struct process_user user,
                                        const struct code_file *file)
{
    /* It may have been mapped, or built, before the process gave up being root. */
    const struct process_user own = {0};
    struct stat status;
    process_user_enter(file->is_in_proc ? own : user);
    int fd = open_mapped(proc_pid, file, &status);
    process_user_leave(file->is_in_proc ? own : user);
    if (fd < 0)
        status = (struct stat){.st_ino = file->inode};
    if (status.st_uid == 0)
        user = own;
    struct code_object **link = &objects;
    while (*link && !can_serve(*link, file->path, &status, user))
        link = &(*link)->next;
    struct code_object *object = *link;
    if (object) {
        *link = object->next;
        if (fd >= 0)
            file_close(fd);
    } else if (!(object = create(file->path, fd, &status, user))) {
        return NULL;
    }
    object->users++;
    object->next = objects;
    return objects = object;
}

void code_object_release(struct code_object *object)
{
    object->users--;
    size_t unused = 0;
    for (struct code_object **link = &objects; (object = *link);) {
        if (object->users == 0 && ++unused > UNUSED_KEPT) {
            *link = object->next;
            destroy(object);
        } else {
            link = &object->next;
        }
    }
}

static uint64_t link_address(const struct elf_file *file, uint64_t offset)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return segment->p_vaddr + (offset - segment->p_offset);
    }
    return 0;
}

static bool is_in_plt(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (section->sh_flags & SHF_EXECINSTR && address - section->sh_addr < section->sh_size)
            return strstr(elf_file_section_name(file, section), "plt") != NULL;
    }
    return false;
}

static const struct naming *name_of(const char *symbol)
{
    naming = naming ? naming : arena_alloc(&recorder.lasting, sizeof(*naming));
    naming_fill(naming, symbol);
    return naming;
}

static void name_place(struct code_object *object, struct code_place *place)
{
    const struct binary *binary = &object->binary;
    struct function_found found;
    place->address = link_address(&binary->file, place->offset);
    if (is_in_plt(&binary->file, place->address)) {
        place->function = "(plt)";
    } else if (!function_index_find(&object->functions, place->address, &found)) {
        return;
    } else if (found.symbol) {
        const struct naming *names = name_of(found.symbol);
        bool has_entry = names->role == ROLE_ENTRY || names->role == ROLE_PART;
        bool is_refused = selection_plainly_refuses(binary, found.symbol, found.start, found.size);
        place->kind = has_entry && !is_refused ? CODE_FUNCTION : CODE_FRAGMENT;
        place->function = arena_strdup(&object->arena, names->name);
        if (strcmp(names->symbol, names->name) != 0)
            place->symbol = arena_strdup(&object->arena, names->symbol);
    } else {
        place->kind = CODE_UNNAMED;
        place->function =
            arena_printf(&object->arena, "%s+0x%" PRIx64, binary->file_name, found.start);
    }
}

struct code_place *code_object_place(struct code_object *object, uint64_t offset)
{
    bool is_own = strncmp(object->binary.file_name, OWN_LIBRARY, strlen(OWN_LIBRARY)) == 0;
    if (is_own)
        offset = 0;
    uint64_t hash = hash_mix(0, offset);
    for (struct hash_link *link = hash_table_chain(&object->places, hash); link;
         link = link->next) {
        if (((struct code_place *)link)->offset == offset)
            return (struct code_place *)link;
    }
    struct code_place *place = arena_alloc(&object->arena, sizeof(*place));
    *place = (struct code_place){.kind = CODE_REGIONSTAT, .offset = offset};
    hash_table_add(&object->places, &object->arena, &place->link, hash);
    if (is_own)
        return place;
    place->kind = CODE_UNKNOWN;
    place->object = object;
    place->object_name = object->path;
    if (code_object_is_intact(object))
        name_place(object, place);
    else
        place->function = REPLACED_CODE;
    return place;
}

/* Returns whether they can be read. */
static bool open_lines(struct code_object *object)
{
    if (!code_object_is_intact(object))
        return false;
    if (!object->lines) {
        process_user_enter(object->user);
        object->lines = source_lines_open(&object->arena, &object->binary);
        process_user_leave(object->user);
    }
    return true;
}

bool code_object_has_costly_lines(struct code_object *object)
{
    return open_lines(object) && !object->has_read_lines &&
           source_lines_kind(object->lines) == LINES_COMPRESSED;
}

static const char *spell_inlined(struct arena *arena, const struct source_place places[],
                                 size_t count)
{
    char buffer[4 * LONGEST_NAME];
    struct text path = TEXT_IN(buffer);
    while (count-- > 0)
        path_add_name(&path, places[count].function ? name_of(places[count].function)->name : "?");
    return arena_strdup(arena, text_string(&path));
}

/* libdw's text may lie in the file's mapping, and a place outlasts the file. */
static const char *copy_file_name(struct code_object *object, const struct source_place *place)
{
    return place->file ? arena_strdup(&object->arena, place->file) : NULL;
}

void code_place_seek_line(struct code_place *place)
{
    struct code_object *object = place->object;
    struct source_place places[DEEPEST_INLINING];
    place->has_sought_line = true;
    if (!open_lines(object))
        return;
    object->has_read_lines = true;
    process_user_enter(object->user); /* libdw opens .dwo and dwz files */
    size_t count = source_lines_find(object->lines, place->address, places, COUNT_OF(places));
    process_user_leave(object->user);
    if (count == 0)
        return;
    place->file = copy_file_name(object, &places[0]);
    place->line = places[0].line;
    if (count == 1)
        return;
    place->inlined = spell_inlined(&object->arena, places, count - 1);
    if (count < COUNT_OF(places)) {
        place->call_file = copy_file_name(object, &places[count - 1]);
        place->call_line = places[count - 1].line;
    }
}
