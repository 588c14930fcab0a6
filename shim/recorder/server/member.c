#include "recorder/server/member.h"

#include <limits.h>
#include <linux/futex.h>

#include "base/clock.h"
#include "base/system_call.h"
#include "recorder/server/intervals.h"
#include "recorder/server/sockets/sharing.h"
#include "results/format.h"

/* A result is sent to the disk once the run is long enough for a crash of the host to matter. */
#define DURABLE_AFTER_NS (10 * NS_PER_SECOND)
enum { SCRATCH_KEPT = 1 << 20 };

static struct host_file *host_files;

/* The result that is being written. */
static struct {
    struct member *member; /* whose store is ours to write, or NULL */
    struct finish finish;
    struct arena scratch;
} present;

void member_reply(const struct member *member, uint32_t request, int first, int second)
{
    struct store_reply *reply = &member->store.header->replies[request % STORE_REPLIES];
    STORE(reply->values[0], first);
    STORE(reply->values[1], second);
    STORE_RELEASE(reply->request, request);
    system_call(SYS_futex, &reply->request, FUTEX_WAKE, INT_MAX);
}

void member_answer_request(struct member *member, int error, int error_elsewhere)
{
    if (member->request)
        member_reply(member, member->request, error, error_elsewhere);
    member->request = 0;
}

int64_t member_ticks(const struct member *member)
{
    clock_uses_cpu_ticks = LOAD(member->store.header->uses_cpu_ticks) != 0;
    return clock_ticks();
}

/* A living process that is writing its own result, or has written it, is left alone. */
static bool take_writer(const struct member *member)
{
    uint32_t *writer = &member->store.header->writer;
    uint32_t seen = LOAD(*writer);
    if (member->died_at)
        return true;
    return seen != WRITER_PROCESS && seen != WRITER_FINISHED &&
           __sync_bool_compare_and_swap(writer, seen, WRITER_RECORDER);
}

static void put_down(void)
{
    struct member *member = present.member;
    if (member)
        __sync_bool_compare_and_swap(&member->store.header->writer, WRITER_RECORDER,
                                     member->ending.kind == ENDING_NONE ? WRITER_NONE
                                                                        : WRITER_FINISHED);
    present.member = NULL;
    if (present.finish.store && recorder.has_address_limit)
        store_view_shrink(present.finish.store);
    present.finish.store = NULL;
    bool is_large =
        arena_mark(&present.scratch).used > SCRATCH_KEPT || present.finish.process.rows > 1000;
    if (is_large || recorder.has_address_limit)
        arena_release(&present.scratch);
    else
        arena_rewind(&present.scratch, (struct arena_mark){0});
}

static bool describe(struct member *member)
{
    member_ticks(member);
    held_threads_sweep(&member->threads);
    present.finish = (struct finish){.arena = &present.scratch,
                                     .store = &member->store,
                                     .observer = &member->threads.observer,
                                     .ending = member->ending,
                                     .died_at = member->died_at,
                                     .proc_pid = member->ids.proc_pid,
                                     .unseen = &member->unseen,
                                     .taps = member->taps};
    recorder.fallback.processes->pid = member->ids.pid;
    return finish_describe(&present.finish, NULL, &recorder.fallback);
}

bool member_look(struct member *member)
{
    bool has_looked = describe(member) && finish_look(&present.finish);
    put_down();
    return has_looked;
}

/* Returns NULL if there is nothing to write. */
static struct result_source *pick_up(struct member *member)
{
    put_down();
    member->is_due = false;
    if (!take_writer(member))
        return NULL;
    present.member = member;
    if (!describe(member))
        return NULL;
    intervals_describe(member, &present.finish.process);
    for (enum side_kind kind = 0; kind < SIDE_KINDS && !present.finish.damage; kind++) {
        if (member->sides[kind])
            present.finish.source.sides[kind] = member->sides[kind];
    }
    const char *shortfall = sampled_process_shortfall(member->samples);
    if (shortfall)
        finish_add_omission(&present.finish, RESULT_UNSAMPLED, shortfall);
    if (member->was_found_late && !present.finish.has_left)
        finish_add_omission(&present.finish, "when some processes ended",
                            "the recorder was stopped or busy, so what was open then may have too "
                            "long a time");
    return &present.finish.source;
}

static struct result_writing writing_for(const struct member *member)
{
    bool is_checkpoint = member->ending.kind == ENDING_NONE;
    return (struct result_writing){
        .place = &recorder.place,
        .draft = recorder.scratch->drafts,
        .shared_number = &member->store.header->file_number,
        .shared_seat = &member->store.header->host_seat,
        .may_be_unnamed = is_checkpoint && recorder.proc_pid,
        .is_durable = is_checkpoint && recorder.now_ns - recorder.start_ns > DURABLE_AFTER_NS};
}

void member_write(struct member *member)
{
    sharing_settle(member);
    if (member->entry.file) {
        member->entry.is_outdated = true;
        member->is_due = false;
        return;
    }
    struct result_source *source = pick_up(member);
    struct result_writing writing = writing_for(member);
    bool is_final = member->ending.kind != ENDING_NONE;
    int error = 0;
    int error_elsewhere = 0;
    if (source && !member->file.number && !present.finish.damage)
        member->file.number = present.finish.header.file_number;
    bool shares_files = source && present.finish.header.wants_host_layout &&
                        !member->has_own_files && !member->file.number;
    if (shares_files)
        member->has_own_files =
            host_entry_append(&host_files, &writing, &member->entry, source) != 0 && is_final;
    if (source && (!shares_files || member->has_own_files)) {
        writing = writing_for(member); /* a walk may have moved the header */
        /* Until it has a name, its draft is a hidden file, which a kill would leave behind. */
        if (!is_final && !member->file.number)
            result_file_write_start(&member->file, &writing, source);
        error = result_file_write(&member->file, &writing, source);
    }
    /* The next checkpoint may fare better. */
    if (error && is_final)
        error_elsewhere = result_file_write_elsewhere(&member->file, &writing, source);
    put_down();
    member_answer_request(member, error, error_elsewhere);
}

static struct result_source *load_entry(struct host_entry *entry)
{
    struct result_source *source = pick_up(CONTAINER_OF(entry, struct member, entry));
    /* It could not reach us, and has written files of its own. */
    entry->has_left = source && !present.finish.damage && present.finish.header.file_number;
    return source;
}

int member_rewrite_host_files(struct member *member)
{
    const struct result_writing writing = writing_for(member);
    int error = host_entries_rewrite(member->entry.file, &writing, load_entry);
    put_down();
    return error;
}

void member_leave_host_files(struct member *member)
{
    member->entry.is_outdated = false;
    if (member->ending.kind == ENDING_NONE)
        return;
    host_entry_forget(&member->entry);
    member->has_own_files = true;
    __sync_bool_compare_and_swap(&member->store.header->writer, WRITER_FINISHED, WRITER_NONE);
    member_write(member);
}

void member_change_host_files(struct member *member)
{
    const struct result_writing writing = writing_for(member);
    host_entry_release(&host_files, &writing, &member->entry);
    if (member->ending.kind != ENDING_NONE)
        __sync_bool_compare_and_swap(&member->store.header->writer, WRITER_FINISHED, WRITER_NONE);
    member_write(member);
}

void member_close_host_files(void)
{
    host_files_close(&host_files);
}
