#include "results/host_withdrawal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/system_call.h"
#include "config/result_columns.h"
#include "results/format.h"
#include "results/host_parts.h"

#define PATIENCE_NS (10 * NS_PER_SECOND)
#define PID_KEY "\npid = "
enum { TURN_PAUSE_NS = 2000000, SHORT_CELL = 24, LARGEST_INI = 1 << 30 };

/*
 * All of a host's processes may come at once. They queue for the CSV's lock, so that one who finds
 * the .ini locked knows it for a recorder's. Returns the descriptor that holds the turn, or -1.
 */
static int await_turn(const struct host_parts *parts, const struct result_writing *writing)
{
    host_parts_name(parts, writing, HOST_CSV, writing->draft);
    const char *path = writing->draft->path;
    for (int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
         clock_ns(CLOCK_MONOTONIC) - start_ns < PATIENCE_NS; system_call_sleep(TURN_PAUSE_NS)) {
        int fd = file_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
        if (fd < 0)
            break;
        int error = host_part_lock(fd);
        struct stat held;
        struct stat named;
        if (!error && file_status(fd, &held) == 0 && file_status_at(path, &named, 0) == 0 &&
            held.st_ino == named.st_ino)
            return fd;
        file_close(fd);
        if (error && error != -EWOULDBLOCK)
            break;
    }
    return -1;
}

/*
 * The recorder may have died before it wrote the section, which is then empty. Returns false if a
 * later recorder has given the index to another process.
 */
static bool find_section(const char *ini, uint32_t index, int64_t pid, struct span *section)
{
    char buffer[sizeof(RESULT_PROCESS_SECTION) + SHORT_CELL];
    struct text heading = TEXT_IN(buffer);
    text_add(&heading, RESULT_PROCESS_SECTION);
    text_add_unsigned(&heading, index);
    text_add_char(&heading, ']');
    const char *start = strstr(ini, text_string(&heading));
    *section = (struct span){0, 0};
    if (!start)
        return true;
    const char *end = strstr(start, "\n\n[");
    end = end ? end + 1 : strchr(start, '\0');
    *section = (struct span){(uint64_t)(start - ini), (uint64_t)(end - ini)};
    const char *key = strstr(start, PID_KEY);
    return !key || key >= end || strtoll(key + strlen(PID_KEY), NULL, 10) == pid;
}

/* A pass over a CSV, for the rows of one process, which stand together. */
struct search {
    const char *index; /* as its cells spell it */
    size_t index_column;
    struct span rows;
    uint64_t line_start; /* in the end, that of half a line which the recorder left */
    size_t column;
    bool is_quoted;
    bool is_own_line;
    struct text cell;
};

static void end_cell(struct search *search)
{
    const char *cell = text_string(&search->cell);
    if (search->line_start == 0 && strcmp(cell, result_columns[COLUMN_PROCESS_INDEX].name) == 0)
        search->index_column = search->column;
    else if (search->column == search->index_column)
        search->is_own_line = strcmp(cell, search->index) == 0;
    search->column++;
    search->cell.length = 0;
}

static void end_line(struct search *search, uint64_t next_start)
{
    if (search->is_own_line && !search->rows.end)
        search->rows.start = search->line_start;
    if (search->is_own_line)
        search->rows.end = next_start;
    search->line_start = next_start;
    search->column = 0;
    search->is_own_line = false;
}

static void take_byte(struct search *search, char byte, uint64_t offset)
{
    bool wants_cell = search->column <= search->index_column;
    if (byte == '"') {
        search->is_quoted = !search->is_quoted;
    } else if (search->is_quoted || (byte != ',' && byte != '\n')) {
        if (wants_cell)
            text_add_char(&search->cell, byte);
    } else {
        if (wants_cell)
            end_cell(search);
        if (byte == '\n')
            end_line(search, offset + 1);
    }
}

/* Also shortens `size` to the whole lines. */
static bool find_rows(int fd, uint32_t index, struct draft *scratch, struct span *rows,
                      uint64_t *size)
{
    char number[SHORT_CELL];
    char cell[SHORT_CELL];
    struct text spelt = TEXT_IN(number);
    text_add_unsigned(&spelt, index);
    struct search search = {text_string(&spelt), SIZE_MAX, .cell = TEXT_IN(cell)};
    for (uint64_t offset = 0; offset < *size;) {
        long got = system_call(SYS_pread64, fd, scratch->buffer, sizeof(scratch->buffer), offset);
        if (got <= 0)
            return false;
        for (long i = 0; i < got; i++)
            take_byte(&search, scratch->buffer[i], offset++);
    }
    *rows = search.rows;
    *size = search.line_start;
    return true;
}

static int replace_without(const struct host_parts *parts, const struct result_writing *writing,
                           size_t part, struct span gone, int *kept_fd)
{
    struct draft *draft = writing->draft;
    int error = host_parts_name(parts, writing, part, draft);
    error = error ? error : draft_open(draft, DRAFT_REPLACING);
    if (error)
        return error;
    if (kept_fd)
        host_part_lock(draft->out.fd);
    host_part_copy(parts->fds[part], (struct span){0, gone.start}, &draft->out);
    host_part_copy(parts->fds[part], (struct span){gone.end, parts->sizes[part]}, &draft->out);
    return draft_finish(draft, PLACE_DURABLY, kept_fd);
}

/*
 * The section goes last, as readers know by it that any rows which remain are superseded. The new
 * CSV keeps the turn until then.
 */
static void rewrite(struct host_parts *parts, const struct result_writing *writing, uint32_t index,
                    struct span section)
{
    int new_csv = -1;
    for (size_t part = HOST_INI; part-- > 0;) {
        struct span rows;
        if (host_parts_have(parts, part) &&
            (!find_rows(parts->fds[part], index, writing->draft, &rows, &parts->sizes[part]) ||
             replace_without(parts, writing, part, rows, part == HOST_CSV ? &new_csv : NULL) != 0))
            return;
    }
    replace_without(parts, writing, HOST_INI, section, NULL);
    file_close(new_csv);
}

static bool has_other_process(const char *ini, struct span section)
{
    const char *first = strstr(ini, RESULT_PROCESS_SECTION);
    return first && (first != ini + section.start ||
                     strstr(ini + section.end, RESULT_PROCESS_SECTION) != NULL);
}

void host_withdraw(struct arena *arena, const struct result_writing *writing,
                   const struct result_info *info, struct host_seat seat)
{
    struct host_parts parts;
    host_parts_init(&parts, info->host, seat.sides);
    parts.number = seat.file_number;
    int turn = await_turn(&parts, writing);
    if (turn < 0)
        return;
    char *ini = NULL;
    struct span section;
    if (host_parts_take(&parts, writing) &&
        host_parts_name(&parts, writing, HOST_INI, writing->draft) == 0 &&
        file_read_all(arena, writing->draft->path, LARGEST_INI, &ini) > 0 &&
        find_section(ini, seat.process_index, info->processes->pid, &section)) {
        if (has_other_process(ini, section))
            rewrite(&parts, writing, seat.process_index, section);
        else
            host_parts_remove(&parts, writing);
    }
    host_parts_close(&parts);
    file_close(turn);
}
