#include "results/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/say.h"
#include "base/signal_shield.h"
#include "counters/descriptor.h"
#include "results/directory.h"
#include "results/format.h"

enum { OUTPUT_BUFFER = 24 << 10 };

struct attempt {
    struct result_file *file;
    const struct result_request *request;
    struct arena scratch;
    bool is_checkpoint;
    struct text directory;
    struct text draft; /* the hidden file being written */
    struct text path;
    char *buffer;
};

static const char *path_of(struct attempt *attempt, const char *extension)
{
    attempt->path.length = 0;
    TEXT_ADD(&attempt->path, attempt->directory.data, "/", attempt->file->stem, extension);
    return text_string(&attempt->path);
}

static const char *draft_of(struct attempt *attempt, const char *state)
{
    attempt->draft.length = 0;
    TEXT_ADD(&attempt->draft, attempt->directory.data, "/.", attempt->file->stem, ".", state);
    return text_string(&attempt->draft);
}

static int create_draft(struct attempt *attempt, const char *state)
{
    const char *draft = draft_of(attempt, state);
    int fd;
    do
        fd = file_open(draft, O_WRONLY | O_CREAT | O_EXCL);
    while (fd == -EMFILE && descriptors_sacrifice_one());
    return fd;
}

/* Closes the draft, and either puts it in place or removes it. */
static int finish_draft(struct attempt *attempt, struct text *out, int error, const char *extension)
{
    if (!error)
        error = -text_flush(out);
    int close_error = file_close(out->fd); /* NFS reports a full disk only here */
    if (!error)
        error = close_error;
    if (!error && attempt->is_checkpoint && LOAD_ACQUIRE(attempt->file->superseded))
        error = -ECANCELED;
    const char *draft = attempt->draft.data;
    const char *path = path_of(attempt, extension);
    /* ext4 starts writing to disk at a rename over a file, which only a checkpoint is worth. */
    bool swapped = !error && !attempt->is_checkpoint &&
                   renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE) == 0;
    if (!error && !swapped && rename(draft, path) != 0)
        error = -errno;
    if (error || swapped)
        unlink(draft);
    return error;
}

static int write_ini(struct attempt *attempt, int fd, const struct result_state *state)
{
    if (fd < 0)
        return fd;
    struct text out = text_to_file(attempt->buffer, OUTPUT_BUFFER, fd);
    ini_write(&out, attempt->request->subject, state);
    return finish_draft(attempt, &out, 0, ".ini");
}

static void choose_stem(struct attempt *attempt, uint64_t number)
{
    const struct subject *subject = attempt->request->subject;
    struct text stem = TEXT_IN(attempt->file->stem);
    run_add_file_name(&stem, subject->program);
    text_add_char(&stem, '.');
    run_add_file_name(&stem, subject->host);
    text_add_char(&stem, '.');
    text_add_unsigned(&stem, (uint64_t)subject->pid);
    if (number > 1) {
        text_add_char(&stem, '.');
        text_add_unsigned(&stem, number);
    }
    text_string(&stem);
}

/* The exclusive draft is the lock, which needs nothing that a network file system lacks. */
static int claim_name(struct attempt *attempt)
{
    const struct result_state started = {.state = RESULT_STATE_STARTED, .row_count = -1};
    for (uint64_t number = 1;; number++) {
        choose_stem(attempt, number);
        int fd = create_draft(attempt, RESULT_STATE_STARTED);
        if (fd == -EEXIST)
            continue;
        if (fd < 0 || (access(path_of(attempt, ".ini"), F_OK) != 0 &&
                       access(path_of(attempt, ".csv"), F_OK) != 0))
            return write_ini(attempt, fd, &started);
        file_close(fd);
        unlink(attempt->draft.data);
    }
}

static int write_both(struct attempt *attempt)
{
    const struct result_request *request = attempt->request;
    struct result_state state = request->state;
    /* A checkpoint that is under way then finds either the flag, or its draft gone. */
    if (!attempt->is_checkpoint)
        unlink(draft_of(attempt, RESULT_STATE_CHECKPOINT));
    int fd = create_draft(attempt, state.state);
    if (fd < 0)
        return fd;
    struct text out = text_to_file(attempt->buffer, OUTPUT_BUFFER, fd);
    state.row_count = request->write_rows(request->context, &attempt->scratch, &out);
    int error = finish_draft(attempt, &out, state.row_count < 0 ? (int)state.row_count : 0, ".csv");
    return error ? error : write_ini(attempt, create_draft(attempt, state.state), &state);
}

static int rewrite_held_files(struct attempt *attempt)
{
    const struct result_request *request = attempt->request;
    struct result_state state = request->state;
    int csv = held_file_rewind(&attempt->file->held_csv);
    int ini = held_file_rewind(&attempt->file->held_ini);
    if (csv < 0 || ini < 0)
        return -EBADF;
    struct text out = text_to_file(attempt->buffer, OUTPUT_BUFFER, csv);
    state.row_count = request->write_rows(request->context, &attempt->scratch, &out);
    int error = state.row_count < 0 ? (int)state.row_count : held_file_finish(&out);
    if (error)
        return error;
    out = text_to_file(attempt->buffer, OUTPUT_BUFFER, ini);
    ini_write(&out, request->subject, &state);
    return held_file_finish(&out);
}

static int write_into(struct attempt *attempt, bool stand_in)
{
    const struct subject *subject = attempt->request->subject;
    struct result_file *file = attempt->file;
    attempt->directory = text_in(attempt->directory.data, attempt->directory.capacity + 1);
    int error;
    if (stand_in) {
        error = directory_make_stand_in(&attempt->directory, subject->temporary, subject->run.name);
    } else {
        text_add(&attempt->directory, subject->run.directory);
        text_string(&attempt->directory);
        /* Every time, as the program may have cleared it away. */
        error = directory_make(attempt->directory.data);
    }
    if (!error && (!file->claimed || file->in_stand_in != stand_in)) {
        struct result_file before = *file;
        error = claim_name(attempt);
        if (error)
            memcpy(file->stem, before.stem, sizeof(file->stem));
    }
    if (error)
        return error;
    file->claimed = true;
    file->in_stand_in = stand_in;
    return attempt->request->write_rows ? write_both(attempt) : 0;
}

static int write_somewhere(struct attempt *attempt)
{
    const struct result_request *request = attempt->request;
    const char *wanted = request->subject->run.directory;
    bool was_in_stand_in = attempt->file->in_stand_in;
    int error = write_into(attempt, was_in_stand_in);
    /* The next checkpoint may fare better, and the final result decides. */
    if (!error || attempt->is_checkpoint)
        return error;
    int second_error = write_into(attempt, !was_in_stand_in);
    if (second_error && request->write_rows)
        SAY("the results are lost: cannot write to ", wanted, " (",
            text_of_errno(was_in_stand_in ? -second_error : -error),
            ") or the temporary directory (",
            text_of_errno(was_in_stand_in ? -error : -second_error), ")");
    else if (!second_error && !was_in_stand_in && !request->quiet)
        SAY("cannot write to ", wanted, " (", text_of_errno(-error), "); results go to ",
            attempt->directory.data);
    else if (second_error && !request->quiet)
        SAY("cannot write to ", wanted, " (", text_of_errno(-error),
            ") or the temporary directory; trying again at exit");
    return second_error;
}

int result_file_write(struct result_file *file, const struct result_request *request)
{
    struct attempt attempt = {
        .file = file,
        .request = request,
        .is_checkpoint = strcmp(request->state.state, RESULT_STATE_CHECKPOINT) == 0,
    };
    const struct subject *subject = request->subject;
    size_t path_size = strlen(subject->run.directory) + 2 * NAME_MAX +
                       (subject->temporary ? strlen(subject->temporary) : 0);
    char *memory = arena_try_alloc(&attempt.scratch, 3 * path_size + OUTPUT_BUFFER);
    if (!memory) {
        SAY("there is no memory to write the results");
        return -ENOMEM;
    }
    attempt.directory = text_in(memory, path_size);
    attempt.draft = text_in(memory += path_size, path_size);
    attempt.path = text_in(memory += path_size, path_size);
    attempt.buffer = memory + path_size;

    struct signal_shield shield = signal_shield_raise();
    int error = file->is_held ? rewrite_held_files(&attempt) : -EBADF;
    if (error)
        error = write_somewhere(&attempt);
    if (!error && request->holds_files)
        STORE(file->is_held, held_file_open(&file->held_csv, path_of(&attempt, ".csv")) &&
                                 held_file_open(&file->held_ini, path_of(&attempt, ".ini")));
    signal_shield_lower(&shield);
    arena_release(&attempt.scratch);
    return error;
}
