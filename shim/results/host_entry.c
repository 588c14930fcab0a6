#include "results/host_entry.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

static void write_part(struct host_file *file, struct host_entry *entry, size_t part,
                       struct result_source *source, struct text *out)
{
    const struct result_info *info = source->info;
    entry->new_spans[part].start = text_position(out);
    unsigned sides = file->parts.sides & result_source_sides(source);
    if (part == HOST_INI) {
        char side_list[SIDE_LIST_SIZE];
        struct process_info process = *info->processes;
        process.side_files = side_list_spell(side_list, sides);
        result_info_write_process(out, entry->index, &process);
    } else if (part == HOST_CSV && source->write_rows) {
        source->write_rows(source, entry->index, out);
    } else if (host_part_is_side(part) && sides >> (part - HOST_FIRST_SIDE) & 1) {
        struct side_source *side = source->sides[part - HOST_FIRST_SIDE];
        side->write_lines(side, info, entry->index, out);
    }
    entry->new_spans[part].end = text_position(out);
    for (size_t i = 0; part == HOST_INI && i < info->omission_count; i++) {
        if (host_file_is_new_omission(file, &info->omissions[i]))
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
    return file_status(file->parts.fds[HOST_CSV], &status) == 0 && status.st_nlink == 0;
}

int host_entry_append(struct host_file **files, const struct result_writing *writing,
                      struct host_entry *entry, struct result_source *source)
{
    struct host_file *file;
    source->info->meant_for = writing->place->meant_for;
    int error = host_files_find(files, writing, source, &file);
    if (!error && was_removed(file))
        error = host_entries_rewrite(file, writing, NULL);
    if (error)
        return error;
    entry->index = file->process_count;
    if (writing->shared_seat) {
        struct host_seat seat = {(uint32_t)entry->index, (uint16_t)file->parts.number,
                                 (uint16_t)file->parts.sides};
        if (seat.file_number != file->parts.number)
            seat.file_number = 0;
        __atomic_store(writing->shared_seat, &seat, __ATOMIC_RELAXED);
    }
    uint64_t sizes[HOST_PARTS] = {0};
    EACH_PART (&file->parts, part) {
        if (error)
            break;
        struct text out = host_file_appending(file, part, writing->draft);
        write_part(file, entry, part, source, &out);
        error = -text_flush(&out);
        sizes[part] = out.flushed;
    }
    if (error) {
        EACH_PART (&file->parts, part)
            (void)!ftruncate(file->parts.fds[part], (off_t)file->parts.sizes[part]);
        return error;
    }
    memcpy(file->parts.sizes, sizes, sizeof(sizes));
    memcpy(entry->spans, entry->new_spans, sizeof(entry->spans));
    file->process_count++;
    entry->file = file;
    link_last(&file->entries, entry);
    return 0;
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
            entry->has_left |= !host_file_has_columns_of(file, source);
        }
        EACH_PART (&file->parts, part) {
            struct text *out = &drafts[part].out;
            struct span old = entry->spans[part];
            uint64_t start = text_position(out) + old.start - copied[part];
            entry->new_spans[part] = (struct span){start, start + old.end - old.start};
            if (!source)
                continue;
            host_part_copy(file->parts.fds[part], (struct span){copied[part], old.start}, out);
            if (entry->has_left)
                entry->new_spans[part].end = start;
            else
                write_part(file, entry, part, source, out);
            copied[part] = old.end;
        }
    }
    EACH_PART (&file->parts, part)
        host_part_copy(file->parts.fds[part], (struct span){copied[part], file->parts.sizes[part]},
                       &drafts[part].out);
}

static int put_in_place(struct host_file *file, size_t part, struct draft *draft, bool is_durable)
{
    int fd;
    int error = draft_finish(draft, is_durable ? PLACE_DURABLY : PLACE_QUICKLY, &fd);
    if (error)
        return error;
    file_close(file->parts.fds[part]);
    file->parts.fds[part] = fd;
    file->parts.sizes[part] = draft->out.flushed;
    for (struct host_entry *entry = file->entries; entry; entry = entry->next)
        entry->spans[part] = entry->new_spans[part];
    return 0;
}

int host_entries_rewrite(struct host_file *file, const struct result_writing *writing,
                         host_entry_loader *load)
{
    struct draft *drafts = writing->draft;
    int error = directory_make(writing->place->directory);
    size_t opened = 0;
    for (; opened < HOST_PARTS && !error; opened += !error) {
        if (host_parts_have(&file->parts, opened) &&
            !(error = host_parts_name(&file->parts, writing, opened, &drafts[opened])))
            error = draft_open(&drafts[opened], replacing_draft(writing));
    }
    if (!error) {
        host_part_lock(drafts[HOST_INI].out.fd);
        write_anew(file, writing, load);
        EACH_PART (&file->parts, part)
            error = error ? error : -text_flush(&drafts[part].out);
    }
    for (size_t part = 0; part < opened; part++) {
        if (!host_parts_have(&file->parts, part))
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

void host_entry_forget(struct host_entry *entry)
{
    if (!entry->file)
        return;
    struct host_entry **link = &entry->file->entries;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    entry->file = NULL;
}

void host_entry_release(struct host_file **files, const struct result_writing *writing,
                        struct host_entry *entry)
{
    struct host_file *file = entry->file;
    host_entry_forget(entry);
    *entry = (struct host_entry){0};
    if (++file->left_count >= file->process_count)
        host_files_remove(files, writing, file);
}
