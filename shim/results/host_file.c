#include "results/host_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "results/csv_writer.h"
#include "results/format.h"

enum { IDLE_FILES_KEPT = 16 };

static struct result_info shared_part(const struct result_info *info)
{
    struct result_info shared = *info;
    shared.layout = RESULT_LAYOUT_HOST;
    shared.omission_count = 0;
    return shared;
}

/* Returns NULL when memory runs out. The caller frees it. */
static char *shared_text(const struct result_info *info)
{
    const struct result_info shared = shared_part(info);
    for (size_t size = DRAFT_BUFFER;; size *= 4) {
        struct text text = text_in(malloc(size), size);
        if (!text.data)
            return NULL;
        result_info_write(&text, &shared);
        text_string(&text);
        if (!text.error)
            return text.data;
        free(text.data);
    }
}

/* A process gains a column whenever it names a new value. */
bool host_file_has_columns_of(const struct host_file *file, const struct result_source *source)
{
    char *shared = shared_text(source->info);
    bool is_same = shared && strcmp(shared, file->shared) == 0;
    free(shared);
    return is_same;
}

bool host_file_is_new_omission(struct host_file *file, const struct omission_info *omission)
{
    return hash_table_add_once(&file->omissions, &file->arena,
                               hash_add_text(hash_add_text(0, omission->name), omission->reason));
}

static bool begins_as_file(const char *text, const struct host_file *file)
{
    size_t shared = strlen(file->shared);
    return strncmp(text, file->shared, shared) == 0 &&
           strncmp(text + shared, RESULT_PROCESS_SECTION, strlen(RESULT_PROCESS_SECTION)) == 0;
}

/* This takes no lock, which the writer of other columns would never give up. */
static bool has_same_beginning(const struct host_file *file, const struct result_writing *writing)
{
    host_parts_name(&file->parts, writing, HOST_INI, writing->draft);
    int fd = file_open(writing->draft->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    size_t size = strlen(file->shared) + strlen(RESULT_PROCESS_SECTION);
    char *text = malloc(size);
    bool is_same = text && pread(fd, text, size, 0) == (ssize_t)size && begins_as_file(text, file);
    free(text);
    file_close(fd);
    return is_same;
}

/* Files that an earlier recorder of this run left whole, as in a job script's earlier commands. */
static bool take_over(struct host_file *file, const struct result_writing *writing)
{
    bool is_whole = has_same_beginning(file, writing) && host_parts_take(&file->parts, writing);
    struct arena scratch = {0};
    size_t size = is_whole ? file->parts.sizes[HOST_INI] : 0;
    char *text = arena_alloc(&scratch, size + 1);
    struct result_info info = {0};
    is_whole = is_whole && pread(file->parts.fds[HOST_INI], text, size, 0) == (ssize_t)size &&
               begins_as_file(text, file) && result_info_parse(&scratch, text, size, &info);
    for (size_t i = 0; is_whole && i < info.process_count; i++)
        is_whole = info.processes[i].ended != NULL;
    for (size_t i = 0; is_whole && i < info.omission_count; i++)
        host_file_is_new_omission(file, &info.omissions[i]);
    file->process_count = is_whole ? info.process_count : 0;
    arena_release(&scratch);
    if (!is_whole)
        host_parts_close(&file->parts);
    return is_whole;
}

struct text host_file_appending(const struct host_file *file, size_t part, struct draft *draft)
{
    struct text out = text_to_file(draft->buffer, sizeof(draft->buffer), file->parts.fds[part]);
    out.flushed = file->parts.sizes[part];
    if (lseek(out.fd, (off_t)out.flushed, SEEK_SET) < 0)
        out.error = errno;
    return out;
}

static int start_files(struct host_file *file, const struct result_writing *writing,
                       const struct result_source *source)
{
    int error = directory_make(writing->place->directory);
    for (file->parts.number = 1; !error; file->parts.number++) {
        error = host_parts_open(&file->parts, writing, O_CREAT | O_EXCL);
        if (error != -EEXIST)
            break;
        if (take_over(file, writing))
            return 0;
        error = 0;
    }
    if (error)
        return error;
    host_part_lock(file->parts.fds[HOST_INI]);
    EACH_PART (&file->parts, part) {
        struct side_source *side =
            host_part_is_side(part) ? source->sides[part - HOST_FIRST_SIDE] : NULL;
        file->parts.sizes[part] = 0;
        struct text out = host_file_appending(file, part, writing->draft);
        if (side)
            side->write_header(side, source->info, &out);
        else if (part == HOST_CSV)
            csv_write_header(&out, source->info);
        else
            text_add(&out, file->shared);
        error = error ? error : -text_flush(&out);
        file->parts.sizes[part] = out.flushed;
    }
    if (error)
        host_parts_remove(&file->parts, writing);
    return error;
}

static void destroy(struct host_file *file)
{
    host_parts_close(&file->parts);
    arena_release(&file->arena);
    free((char *)file->shared);
    free(file);
}

/* Each process may name other values, and descriptors run out. These can be taken over again. */
static void close_oldest_idle(struct host_file **link)
{
    size_t idle = 0;
    for (struct host_file *file; (file = *link);) {
        if (!file->entries && ++idle > IDLE_FILES_KEPT) {
            *link = file->next;
            destroy(file);
        } else {
            link = &file->next;
        }
    }
}

int host_files_find(struct host_file **files, const struct result_writing *writing,
                    const struct result_source *source, struct host_file **found)
{
    const struct result_info *info = source->info;
    unsigned sides = result_source_sides(source);
    char *shared = shared_text(info);
    for (*found = *files; shared && *found; *found = (*found)->next) {
        if ((*found)->parts.sides == sides && strcmp((*found)->shared, shared) == 0) {
            free(shared);
            return 0;
        }
    }
    close_oldest_idle(files);
    struct host_file *file = shared ? malloc(sizeof(*file)) : NULL;
    if (!file) {
        free(shared);
        return -ENOMEM;
    }
    *file = (struct host_file){.next = *files, .shared = shared};
    host_parts_init(&file->parts, info->host, sides);
    int error = start_files(file, writing, source);
    if (error)
        destroy(file);
    else
        *found = *files = file;
    return error;
}

void host_files_remove(struct host_file **files, const struct result_writing *writing,
                       struct host_file *file)
{
    while (*files != file)
        files = &(*files)->next;
    *files = file->next;
    host_parts_remove(&file->parts, writing);
    destroy(file);
}

void host_files_close(struct host_file **files)
{
    for (struct host_file *file; (file = *files);) {
        *files = file->next;
        destroy(file);
    }
}
