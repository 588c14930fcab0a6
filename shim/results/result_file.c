#include "results/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/say.h"
#include "results/csv_writer.h"
#include "results/format.h"
#include "results/run.h"

#define CLAIM_EXTENSION ".new"

struct attempt {
    struct result_file *file;
    const struct result_writing *writing;
    const char *directory;
};

static void choose_stem(struct result_file *file, const struct result_info *info)
{
    if (*file->stem)
        return;
    struct text stem = TEXT_IN(file->stem);
    run_add_file_name(&stem, info->processes->program);
    text_add_char(&stem, '.');
    run_add_file_name(&stem, info->host);
    text_add_char(&stem, '.');
    text_add_unsigned(&stem, (uint32_t)info->processes->pid);
    text_string(&stem);
}

static struct draft *name_draft(const struct attempt *attempt, uint32_t number,
                                const char *extension)
{
    draft_name(attempt->writing->draft, attempt->directory, attempt->file->stem, number, extension);
    return attempt->writing->draft;
}

/* Opens the first file's draft, which is the lock: it needs nothing that a network file system
 * lacks. Later drafts have other names, so that a rival's attempt cannot disturb them. */
static int claim_name(const struct attempt *attempt, const char *first, uint32_t *claimed)
{
    for (uint32_t number = 1;; number++) {
        struct draft *draft = name_draft(attempt, number, CLAIM_EXTENSION);
        int error = draft_open(draft, DRAFT_EXCLUSIVE);
        if (error == -EEXIST)
            continue;
        if (error)
            return error;
        bool is_taken = file_access(draft_rename(draft, ".csv"), F_OK) == 0 ||
                        file_access(draft_rename(draft, ".ini"), F_OK) == 0;
        if (!is_taken) {
            draft_rename(draft, first);
            *claimed = number;
            return 0;
        }
        draft_discard(draft);
    }
}

static int open_draft(const struct attempt *attempt, uint32_t *number, const char *extension)
{
    const struct result_writing *writing = attempt->writing;
    if (*number)
        return draft_open(name_draft(attempt, *number, extension), replacing_draft(writing));
    int error = claim_name(attempt, extension, number);
    if (!error && writing->shared_number && number == &attempt->file->number)
        STORE(*writing->shared_number, *number);
    return error;
}

/* Returns the kinds that were written. The rows are worth having without the others. */
static unsigned write_sides(const struct attempt *attempt, uint32_t number,
                            struct result_source *source, enum draft_placing placing)
{
    struct draft *draft = attempt->writing->draft;
    unsigned written = 0;
    for (enum side_kind kind = 0; kind < SIDE_KINDS; kind++) {
        struct side_source *side = source->sides[kind];
        if (!side)
            continue;
        int error = side_name_draft(draft, kind, attempt->directory, attempt->file->stem, number);
        error = error ? error : draft_open(draft, replacing_draft(attempt->writing));
        if (!error) {
            side->write_header(side, source->info, &draft->out);
            side->write_lines(side, source->info, 0, &draft->out);
            error = draft_finish(draft, placing, NULL);
        }
        if (error)
            source->info->processes->side_error = text_of_errno(-error);
        written |= (unsigned)!error << kind;
    }
    return written;
}

static int write_both(const struct attempt *attempt, uint32_t *number, struct result_source *source)
{
    struct draft *draft = attempt->writing->draft;
    enum draft_placing placing = !*number                       ? PLACE_NEW
                                 : attempt->writing->is_durable ? PLACE_DURABLY
                                                                : PLACE_QUICKLY;
    const char *first = source->write_rows ? ".csv" : ".ini";
    unsigned sides = 0;
    choose_stem(attempt->file, source->info);
    int error = open_draft(attempt, number, first);
    /* The program may have cleared the directory away. */
    if (error == -ENOENT && (error = directory_make(attempt->directory)) == 0)
        error = open_draft(attempt, number, first);
    if (!error && source->write_rows) {
        csv_write_header(&draft->out, source->info);
        source->write_rows(source, 0, &draft->out);
        error = draft_finish(draft, placing, NULL);
        if (!error) {
            sides = write_sides(attempt, *number, source, placing);
            error = open_draft(attempt, number, ".ini");
        }
    }
    if (error)
        return error;
    char side_list[SIDE_LIST_SIZE];
    source->info->processes->side_files = side_list_spell(side_list, sides);
    result_info_write(&draft->out, source->info);
    source->info->processes->side_files = NULL;
    source->info->processes->side_error = NULL;
    return draft_finish(draft, placing, NULL);
}

int result_file_write(struct result_file *file, const struct result_writing *writing,
                      struct result_source *source)
{
    source->info->meant_for = writing->place->meant_for;
    const struct attempt attempt = {file, writing, writing->place->directory};
    bool was_claimed_by_another = file->number && !*file->stem;
    int error = write_both(&attempt, &file->number, source);
    /* That writer may have been killed with the lock in hand. */
    if (was_claimed_by_another)
        file_remove(name_draft(&attempt, file->number, CLAIM_EXTENSION)->hidden_path);
    return error;
}

int result_file_write_start(struct result_file *file, const struct result_writing *writing,
                            const struct result_source *source)
{
    struct result_info info = *source->info;
    struct process_info process = *info.processes;
    process.state = RESULT_STATE_STARTED;
    process.rows = -1;
    process.end_ns = 0;
    info.processes = &process;
    return result_file_write(file, writing, &(struct result_source){.info = &info});
}

/* A checkpoint that stayed would be summed with the result that replaces it. */
static void leave_empty_ini(const struct attempt *attempt, bool replaces)
{
    uint32_t number = attempt->file->number;
    const char *ini = name_draft(attempt, number ? number : 1, ".ini")->path;
    if (number && replaces)
        file_remove(ini);
    int fd = file_open(ini, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        file_close(fd);
    if (number && (replaces || fd >= 0))
        file_remove(name_draft(attempt, number, ".csv")->path);
}

int result_file_write_elsewhere(struct result_file *file, const struct result_writing *writing,
                                struct result_source *source)
{
    const struct result_place *place = writing->place;
    int error = place->meant_for ? -EALREADY : directory_make_stand_in(place->stand_in);
    source->info->meant_for = place->directory;
    if (!error)
        error = write_both(&(struct attempt){file, writing, place->stand_in},
                           &file->stand_in_number, source);
    choose_stem(file, source->info);
    leave_empty_ini(&(struct attempt){file, writing, place->directory}, !error);
    return error;
}

void result_file_say_failure(const struct result_place *place, int error, int error_elsewhere)
{
    if (!error_elsewhere)
        SAY("cannot write to ", place->directory, " (", text_of_errno(-error), "); results go to ",
            place->stand_in);
    else if (error_elsewhere == -EALREADY)
        SAY("the results are lost: cannot write to ", place->directory, " (", text_of_errno(-error),
            ")");
    else
        SAY("the results are lost: cannot write to ", place->directory, " (", text_of_errno(-error),
            ") or the temporary directory (", text_of_errno(-error_elsewhere), ")");
}
