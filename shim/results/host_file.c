#include "results/host_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "results/csv_writer.h"
#include "results/format.h"
#include "results/run.h"

#define FIRST_PROCESS "\n[process."

enum { LOCK_ATTEMPTS = 50, LOCK_PAUSE_US = 2000, IDLE_FILES_KEPT = 16 };

struct host_file {
    struct host_file *next;
    struct arena arena;
    const char *shared; /* the .ini's text before any process */
    char stem[NAME_MAX];
    uint32_t number;
    unsigned sides; /* a bit for each kind */
    int fds[HOST_PARTS];
    uint64_t sizes[HOST_PARTS];
    size_t process_count;
    size_t left_count; /* of those, the ones that have moved to other files */
    struct hash_table omissions;
    struct host_entry *entries;
};

static bool is_side(size_t part)
{
    return part != HOST_CSV && part != HOST_INI;
}

static bool has_part(const struct host_file *file, size_t part)
{
    return !is_side(part) || file->sides >> (part - HOST_FIRST_SIDE) & 1;
}

#define EACH_PART(file, part)                             \
    for (size_t(part) = 0; (part) < HOST_PARTS; (part)++) \
        if (has_part(file, part))

static int name_part(const struct host_file *file, const struct result_writing *writing,
                     size_t part, struct draft *draft)
{
    const char *directory = writing->place->directory;
    if (is_side(part))
        return side_name_draft(draft, part - HOST_FIRST_SIDE, directory, file->stem, file->number);
    draft_name(draft, directory, file->stem, file->number, part == HOST_CSV ? ".csv" : ".ini");
    return 0;
}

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

static bool is_new_omission(struct host_file *file, const struct omission_info *omission)
{
    return hash_table_add_once(&file->omissions, &file->arena,
                               hash_add_text(hash_add_text(0, omission->name), omission->reason));
}

static void close_parts(struct host_file *file)
{
    for (size_t part = 0; part < HOST_PARTS; part++) {
        if (file->fds[part] >= 0)
            file_close(file->fds[part]);
        file->fds[part] = -1;
    }
}

static void remove_parts(const struct host_file *file, const struct result_writing *writing)
{
    EACH_PART (file, part) {
        name_part(file, writing, part, writing->draft);
        file_remove(writing->draft->path);
    }
}

static int open_parts(struct host_file *file, const struct result_writing *writing, int flags)
{
    /* The .ini claims the name, and the side files follow the CSV. */
    for (size_t i = 0; i < HOST_PARTS; i++) {
        size_t part = (HOST_INI + i) % HOST_PARTS;
        if (!has_part(file, part))
            continue;
        name_part(file, writing, part, writing->draft);
        if (is_side(part) && flags & O_CREAT)
            file_remove(writing->draft->path); /* of a result that was removed */
        int fd = file->fds[part] = file_open(writing->draft->path, O_RDWR | O_NOFOLLOW | flags);
        if (fd < 0) {
            if (is_side(part) && flags & O_CREAT)
                remove_parts(file, writing);
            close_parts(file);
            return fd;
        }
    }
    return 0;
}

/* The run's last recorder may still be writing for the processes that it took in as it closed. */
static bool lock_parts(struct host_file *file, const struct result_writing *writing)
{
    for (int attempt = 0; attempt < LOCK_ATTEMPTS && open_parts(file, writing, O_NONBLOCK) == 0;
         attempt++) {
        if (flock(file->fds[HOST_INI], LOCK_EX | LOCK_NB) == 0)
            return true;
        close_parts(file);
        usleep(LOCK_PAUSE_US);
    }
    return false;
}

static bool begins_as_file(const char *text, const struct host_file *file)
{
    size_t shared = strlen(file->shared);
    return strncmp(text, file->shared, shared) == 0 &&
           strncmp(text + shared, FIRST_PROCESS, strlen(FIRST_PROCESS)) == 0;
}

/* This takes no lock, which the writer of other columns would never give up. */
static bool has_same_beginning(const struct host_file *file, const struct result_writing *writing)
{
    name_part(file, writing, HOST_INI, writing->draft);
    int fd = file_open(writing->draft->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    size_t size = strlen(file->shared) + strlen(FIRST_PROCESS);
    char *text = malloc(size);
    bool is_same = text && pread(fd, text, size, 0) == (ssize_t)size && begins_as_file(text, file);
    free(text);
    file_close(fd);
    return is_same;
}

/* Files that an earlier recorder of this run left whole, as in a job script's earlier commands. */
static bool take_over(struct host_file *file, const struct result_writing *writing)
{
    bool is_whole = has_same_beginning(file, writing) && lock_parts(file, writing);
    EACH_PART (file, part) {
        struct stat status = {0};
        is_whole = is_whole && file_status(file->fds[part], &status) == 0 &&
                   S_ISREG(status.st_mode) && status.st_nlink == 1 && status.st_uid == geteuid();
        file->sizes[part] = (uint64_t)status.st_size;
    }
    struct arena scratch = {0};
    size_t size = is_whole ? file->sizes[HOST_INI] : 0;
    char *text = arena_alloc(&scratch, size + 1);
    struct result_info info = {0};
    is_whole = is_whole && pread(file->fds[HOST_INI], text, size, 0) == (ssize_t)size &&
               begins_as_file(text, file) && result_info_parse(&scratch, text, size, &info);
    for (size_t i = 0; is_whole && i < info.process_count; i++)
        is_whole = info.processes[i].ended != NULL;
    for (size_t i = 0; is_whole && i < info.omission_count; i++)
        is_new_omission(file, &info.omissions[i]);
    file->process_count = is_whole ? info.process_count : 0;
    arena_release(&scratch);
    if (!is_whole)
        close_parts(file);
    return is_whole;
}

static struct text appending_to(const struct host_file *file, size_t part, struct draft *draft)
{
    struct text out = text_to_file(draft->buffer, sizeof(draft->buffer), file->fds[part]);
    out.flushed = file->sizes[part];
    if (lseek(out.fd, (off_t)out.flushed, SEEK_SET) < 0)
        out.error = errno;
    return out;
}

static int start_files(struct host_file *file, const struct result_writing *writing,
                       const struct result_source *source)
{
    int error = directory_make(writing->place->directory);
    for (file->number = 1; !error; file->number++) {
        error = open_parts(file, writing, O_CREAT | O_EXCL);
        if (error != -EEXIST)
            break;
        if (take_over(file, writing))
            return 0;
        error = 0;
    }
    if (error)
        return error;
    flock(file->fds[HOST_INI], LOCK_EX | LOCK_NB);
    EACH_PART (file, part) {
        struct side_source *side = is_side(part) ? source->sides[part - HOST_FIRST_SIDE] : NULL;
        file->sizes[part] = 0;
        struct text out = appending_to(file, part, writing->draft);
        if (side)
            side->write_header(side, source->info, &out);
        else if (part == HOST_CSV)
            csv_write_header(&out, source->info);
        else
            text_add(&out, file->shared);
        error = error ? error : -text_flush(&out);
        file->sizes[part] = out.flushed;
    }
    if (error)
        remove_parts(file, writing);
    return error;
}

static void destroy(struct host_file *file)
{
    close_parts(file);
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

static int find_file(struct host_file **files, const struct result_writing *writing,
                     const struct result_source *source, struct host_file **found)
{
    const struct result_info *info = source->info;
    unsigned sides = result_source_sides(source);
    char *shared = shared_text(info);
    for (*found = *files; shared && *found; *found = (*found)->next) {
        if ((*found)->sides == sides && strcmp((*found)->shared, shared) == 0) {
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
    *file = (struct host_file){.next = *files, .shared = shared, .sides = sides};
    memset(file->fds, -1, sizeof(file->fds));
    struct text stem = TEXT_IN(file->stem);
    run_add_file_name(&stem, info->host);
    text_string(&stem);
    int error = start_files(file, writing, source);
    if (error)
        destroy(file);
    else
        *found = *files = file;
    return error;
}

static void write_part(struct host_file *file, struct host_entry *entry, size_t part,
                       struct result_source *source, struct text *out)
{
    const struct result_info *info = source->info;
    entry->new_spans[part].start = text_position(out);
    unsigned sides = file->sides & result_source_sides(source);
    if (part == HOST_INI) {
        char side_list[SIDE_LIST_SIZE];
        struct process_info process = *info->processes;
        process.side_files = side_list_spell(side_list, sides);
        result_info_write_process(out, entry->index, &process);
    } else if (part == HOST_CSV && source->write_rows) {
        source->write_rows(source, entry->index, out);
    } else if (is_side(part) && sides >> (part - HOST_FIRST_SIDE) & 1) {
        struct side_source *side = source->sides[part - HOST_FIRST_SIDE];
        side->write_lines(side, info, entry->index, out);
    }
    entry->new_spans[part].end = text_position(out);
    for (size_t i = 0; part == HOST_INI && i < info->omission_count; i++) {
        if (is_new_omission(file, &info->omissions[i]))
            result_info_write_omission(out, file->omissions.count - 1, &info->omissions[i]);
    }
}

static void link_last(struct host_entry **list, struct host_entry *entry)
{
    while (*list)
        list = &(*list)->next;
    *list = entry;
    entry->next = NULL;
}

static bool was_removed(const struct host_file *file)
{
    struct stat status;
    return file_status(file->fds[HOST_CSV], &status) == 0 && status.st_nlink == 0;
}

int host_file_append(struct host_file **files, const struct result_writing *writing,
                     struct host_entry *entry, struct result_source *source)
{
    struct host_file *file;
    source->info->meant_for = writing->place->meant_for;
    int error = find_file(files, writing, source, &file);
    if (!error && was_removed(file))
        error = host_file_rewrite(file, writing, NULL);
    if (error)
        return error;
    entry->index = file->process_count;
    uint64_t sizes[HOST_PARTS] = {0};
    EACH_PART (file, part) {
        if (error)
            break;
        struct text out = appending_to(file, part, writing->draft);
        write_part(file, entry, part, source, &out);
        error = -text_flush(&out);
        sizes[part] = out.flushed;
    }
    if (error) {
        EACH_PART (file, part)
            (void)!ftruncate(file->fds[part], (off_t)file->sizes[part]);
        return error;
    }
    memcpy(file->sizes, sizes, sizeof(sizes));
    memcpy(entry->spans, entry->new_spans, sizeof(entry->spans));
    file->process_count++;
    entry->file = file;
    link_last(&file->entries, entry);
    return 0;
}

static void copy_span(int from, struct span span, struct text *out)
{
    while (span.start < span.end && text_flush(out) == 0) {
        ssize_t got =
            pread(from, out->data, MIN(out->capacity, span.end - span.start), (off_t)span.start);
        if (got <= 0)
            out->error = got < 0 ? errno : EIO;
        out->length = (size_t)MAX(got, 0);
        span.start += out->length;
    }
}

/* A process gains a column whenever it names a new value. */
static bool has_columns_of(const struct host_file *file, const struct result_source *source)
{
    char *shared = shared_text(source->info);
    bool is_same = shared && strcmp(shared, file->shared) == 0;
    free(shared);
    return is_same;
}

/* Each entry keeps its place, so that the list stays in the files' order. */
static void write_anew(struct host_file *file, const struct result_writing *writing,
                       host_entry_loader *load)
{
    struct draft *drafts = writing->draft;
    uint64_t copied[HOST_PARTS] = {0};
    for (struct host_entry *entry = file->entries; entry; entry = entry->next) {
        struct result_source *source = entry->is_outdated && load ? load(entry) : NULL;
        if (source) {
            source->info->meant_for = writing->place->meant_for;
            entry->has_left = !has_columns_of(file, source);
        }
        EACH_PART (file, part) {
            struct text *out = &drafts[part].out;
            struct span old = entry->spans[part];
            uint64_t start = text_position(out) + old.start - copied[part];
            entry->new_spans[part] = (struct span){start, start + old.end - old.start};
            if (!source)
                continue;
            copy_span(file->fds[part], (struct span){copied[part], old.start}, out);
            if (entry->has_left)
                entry->new_spans[part].end = start;
            else
                write_part(file, entry, part, source, out);
            copied[part] = old.end;
        }
    }
    EACH_PART (file, part)
        copy_span(file->fds[part], (struct span){copied[part], file->sizes[part]},
                  &drafts[part].out);
}

static int put_in_place(struct host_file *file, size_t part, struct draft *draft, bool is_durable)
{
    int fd;
    int error = draft_finish(draft, is_durable ? PLACE_DURABLY : PLACE_QUICKLY, &fd);
    if (error)
        return error;
    file_close(file->fds[part]);
    file->fds[part] = fd;
    file->sizes[part] = draft->out.flushed;
    for (struct host_entry *entry = file->entries; entry; entry = entry->next)
        entry->spans[part] = entry->new_spans[part];
    return 0;
}

int host_file_rewrite(struct host_file *file, const struct result_writing *writing,
                      host_entry_loader *load)
{
    struct draft *drafts = writing->draft;
    int error = directory_make(writing->place->directory);
    size_t opened = 0;
    for (; opened < HOST_PARTS && !error; opened += !error) {
        if (has_part(file, opened) && !(error = name_part(file, writing, opened, &drafts[opened])))
            error = draft_open(&drafts[opened], replacing_draft(writing));
    }
    if (!error) {
        flock(drafts[HOST_INI].out.fd, LOCK_EX | LOCK_NB);
        write_anew(file, writing, load);
        EACH_PART (file, part)
            error = error ? error : -text_flush(&drafts[part].out);
    }
    for (size_t part = 0; part < opened; part++) {
        if (!has_part(file, part))
            continue;
        if (error)
            draft_discard(&drafts[part]);
        else
            error = put_in_place(file, part, &drafts[part], writing->is_durable);
    }
    for (struct host_entry *entry = file->entries; entry && load; entry = entry->next) {
        entry->has_left &= !error;
        entry->is_outdated &= error != 0;
    }
    return error;
}

void host_file_forget(struct host_entry *entry)
{
    if (!entry->file)
        return;
    struct host_entry **link = &entry->file->entries;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    entry->file = NULL;
}

void host_file_release(struct host_file **files, const struct result_writing *writing,
                       struct host_entry *entry)
{
    struct host_file *file = entry->file;
    host_file_forget(entry);
    *entry = (struct host_entry){0};
    if (++file->left_count < file->process_count)
        return;
    while (*files != file)
        files = &(*files)->next;
    *files = file->next;
    remove_parts(file, writing);
    destroy(file);
}

void host_files_close(struct host_file **files)
{
    for (struct host_file *file; (file = *files);) {
        *files = file->next;
        destroy(file);
    }
}
