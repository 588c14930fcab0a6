#include "recorder/server/members.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "recorder/server/checkpoint_times.h"
#include "recorder/server/intervals.h"
#include "recorder/server/sockets/sharing.h"
#include "results/ending.h"

#define POLL_INTERVAL_NS (NS_PER_SECOND / 10)

/* While others go on, processes that end may have the host's files rewritten for this much time. */
#define FREE_REWRITING_NS (NS_PER_SECOND / 10)
enum { RUN_PER_REWRITING = 20 };

static struct member *members;
static size_t member_count;
static struct checkpoint_round last_round;
static bool is_round_open;
static int64_t poll_due_ns;
static int64_t rewriting_ns;
static bool must_rewrite;
static bool has_work;
static struct member *ending_init; /* the first process of our pid namespace, as it ends */

struct member *members_find(pid_t pid, uint64_t store_id)
{
    struct member *member = members;
    while (member && (member->ids.pid != pid || member->store_id != store_id || member->died_at))
        member = member->next;
    return member;
}

size_t members_count(void)
{
    return member_count;
}

static struct ending told_ending(const struct member *member)
{
    const struct ending *told = &member->store.header->ending;
    struct ending ending = {LOAD(told->kind), LOAD(told->number)};
    return ending.kind < ENDING_UNKNOWN ? ending : (struct ending){ENDING_NONE, 0};
}

/* `seen` is what the kernel says, which a sanitizer or a late crash may have made differ. */
static void end(struct member *member, struct ending seen)
{
    struct ending told = told_ending(member);
    bool is_written = LOAD(member->store.header->writer) == WRITER_FINISHED;
    member->ending = told.kind == ENDING_EXEC || seen.kind == ENDING_NONE ? told : seen;
    bool stands_twice = member->entry.file && LOAD(member->store.header->file_number);
    member->is_due = !is_written || !endings_equal(member->ending, told) ||
                     told.kind == ENDING_NONE || stands_twice;
    if (member->ending.kind == ENDING_NONE)
        member->ending.kind = ENDING_UNKNOWN;
    if (member->ending.kind == ENDING_EXEC)
        member->ids.proc_pid = 0; /* which shows another program by now */
    member->died_at = member_ticks(member);
    member->was_found_late = recorder_is_behind();
    if (member->ids.pidfd >= 0)
        recorder_unwatch(member->ids.pidfd);
    member->ids.pidfd = -1;
    has_work = true;
}

void members_note_death(struct member *member)
{
    if (!member->died_at)
        end(member, process_ending(&member->ids));
}

void members_add(pid_t pid, uint64_t store_id, int store_fd, int pidfd)
{
    for (struct member *earlier = members; earlier && pid; earlier = earlier->next) {
        if (earlier->ids.pid != pid || earlier->died_at)
            continue;
        /* Both may have ended by now, and only a pid that is used again makes them two processes.
         */
        if (process_has_died(&earlier->ids) && told_ending(earlier).kind != ENDING_NONE)
            members_note_death(earlier);
        else
            end(earlier, (struct ending){ENDING_EXEC, 0});
    }
    struct process_ids ids = process_ids_find(pid, pidfd);
    /* Polling finds a death too, and the last descriptors are better spent on counters. */
    if (pid && !recorder_has_room(recorder.fd_limit / 2)) {
        close(ids.pidfd);
        ids.pidfd = -1;
    }
    pidfd = ids.pidfd;
    struct member *member =
        (pid || pidfd >= 0) && recorder_has_memory() ? malloc(sizeof(*member)) : NULL;
    if (member)
        *member = (struct member){.watched = WATCHED_MEMBER,
                                  .next = members,
                                  .ids = ids,
                                  .store_id = store_id,
                                  .since_ns = recorder.now_ns};
    if (!member || !store_view_open(&member->store, store_fd) ||
        (pidfd >= 0 && !recorder_watch(pidfd, &member->watched))) {
        if (member && member->store.header)
            store_view_close(&member->store);
        store_view_refuse(store_fd);
        close(pidfd);
        free(member);
        return;
    }
    held_threads_init(&member->threads, &member->store, &member->ids);
    member->samples = sampled_process_create(&member->store, &member->ids);
    member->sides[SIDE_SAMPLES] = sampled_process_side(member->samples);
    intervals_add(member); /* first, so that it sees the rows with their shares */
    sharing_add(member);
    members = member;
    member_count++;
}

void members_finish(struct member *member, uint32_t request)
{
    member->ending = told_ending(member);
    member->request = request;
    member->is_due = has_work = true;
    if (member->ids.pid == 1 && member->ending.kind != ENDING_EXEC)
        ending_init = member;
}

void members_resume(struct member *member)
{
    member->ending = (struct ending){ENDING_NONE, 0};
    member->is_due = has_work = true;
}

void members_checkpoint_all(bool asked)
{
    last_round.begun_ns = recorder.now_ns - recorder.start_ns;
    int64_t youngest_ns = recorder.now_ns - checkpoint_least_age_ns(&last_round);
    last_round = (struct checkpoint_round){.begun_ns = last_round.begun_ns};
    for (struct member *member = members; member; member = member->next) {
        struct store_header *header = member->store.header;
        if (!member->died_at &&
            __sync_bool_compare_and_swap(&header->may_outlive_ending, true, false)) {
            STORE(header->ending.kind, ENDING_NONE);
            __sync_bool_compare_and_swap(&header->writer, WRITER_FINISHED, WRITER_NONE);
        }
        bool is_too_young = !asked && member->since_ns > youngest_ns;
        last_round.has_passed_over |= is_too_young;
        bool wants_one = asked || (!is_too_young && LOAD(header->wants_checkpoints));
        if (!wants_one || member->died_at || member->is_due || member->entry.is_outdated ||
            LOAD(header->writer) == WRITER_FINISHED)
            continue;
        member->ending = (struct ending){ENDING_NONE, 0};
        member->is_due = true;
    }
    sharing_end_slice();
    poll_due_ns = 0;
    is_round_open = must_rewrite = has_work = true;
}

static void note_writing(int64_t start_ns)
{
    last_round.writing_ns = MAX(last_round.writing_ns, clock_ns(CLOCK_MONOTONIC) - start_ns);
}

static int64_t round_due_ns(bool ends_interval)
{
    /* To begin anew would put the same processes first, and the last would never have a turn. */
    return is_round_open || !members
               ? INT64_MAX
               : recorder.start_ns + checkpoint_due_ns(&last_round, ends_interval);
}

static void remove_member(struct member **link)
{
    struct member *member = *link;
    *link = member->next;
    member_count--;
    host_entry_forget(&member->entry);
    sampled_process_destroy(member->samples);
    sharing_remove(member);
    intervals_remove(member);
    held_threads_release(&member->threads);
    store_view_close(&member->store);
    free(member);
}

/* Returns when to try again. */
static int64_t rewrite_host_files(void)
{
    bool any_goes_on = false;
    for (const struct member *member = members; member; member = member->next)
        any_goes_on |= member->ending.kind == ENDING_NONE ||
                       (member->ending.kind == ENDING_EXEC && !member->died_at);
    int64_t affordable_ns =
        recorder.start_ns + (rewriting_ns - FREE_REWRITING_NS) * RUN_PER_REWRITING;
    bool is_put_off = any_goes_on && !must_rewrite && recorder.now_ns < affordable_ns;
    bool any_waits = false;
    int error = 0;
    for (struct member *member = members; member; member = member->next) {
        if (member->entry.is_outdated && !is_put_off && !error) {
            int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
            error = member_rewrite_host_files(member);
            note_writing(start_ns);
            rewriting_ns += must_rewrite ? 0 : clock_ns(CLOCK_MONOTONIC) - start_ns;
        }
        if (member->entry.is_outdated && error)
            member_leave_host_files(member);
        if (member->entry.has_left)
            member_change_host_files(member);
        any_waits |= member->entry.is_outdated;
        member_answer_request(member, 0, 0);
    }
    must_rewrite = false;
    return any_waits ? affordable_ns : INT64_MAX;
}

/* Those that a process waits for all come first. Messages are read between checkpoints. */
static bool write_some(void)
{
    struct member *checkpointed = NULL;
    bool has_more = false;
    for (struct member *member = members; member; member = member->next) {
        if (member->is_due && (member->ending.kind != ENDING_NONE || member->entry.file))
            member_write(member);
        has_more |= member->is_due && checkpointed;
        checkpointed = member->is_due ? member : checkpointed;
    }
    if (checkpointed) {
        int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
        member_write(checkpointed);
        note_writing(start_ns);
    }
    return has_more;
}

/* When a namespace's first process ends, the kernel kills all the others, and us. */
static void end_namespace(struct member *init)
{
    for (struct member *other = members; other; other = other->next) {
        if (other != init && !other->died_at && other->ids.pid) {
            if (process_has_died(&other->ids)) {
                members_note_death(other);
            } else {
                end(other, (struct ending){ENDING_SIGNAL, SIGKILL});
                other->was_found_late = false; /* it still runs */
            }
        }
        if (other != init && other->is_due)
            member_write(other);
    }
    member_write(init);
    must_rewrite = true;
    rewrite_host_files();
    /* Better to stop now than to be killed amid the files of a process from another namespace. */
    if (init->ending.kind == ENDING_EXIT)
        _exit(EXIT_SUCCESS);
}

int64_t members_tend(void)
{
    static int64_t rewrite_due_ns = INT64_MAX;
    static int64_t intervals_due_ns = INT64_MAX;
    if (ending_init)
        end_namespace(ending_init);
    ending_init = NULL;
    if (recorder.now_ns >= round_due_ns(recorder.now_ns >= intervals_due_ns))
        members_checkpoint_all(false);
    bool polls = recorder.now_ns >= poll_due_ns;
    if (polls)
        poll_due_ns = recorder.now_ns + POLL_INTERVAL_NS;
    int64_t due_ns = sharing_tend();
    for (struct member *member = members; member; member = member->next) {
        if (member->ids.pidfd < 0 && !member->died_at) {
            due_ns = MIN(due_ns, poll_due_ns);
            if (polls && process_has_died(&member->ids))
                members_note_death(member);
        }
        sampled_process_tend(member->samples);
        bool goes_on = !member->died_at && member->ending.kind == ENDING_NONE;
        int64_t threads_due_ns = goes_on ? held_threads_tend(&member->threads) : INT64_MAX;
        due_ns = MIN(due_ns, threads_due_ns);
    }
    intervals_due_ns = intervals_tend(members);
    due_ns = MIN(due_ns, intervals_due_ns);
    if (!has_work && recorder.now_ns < rewrite_due_ns)
        return MIN(MIN(due_ns, rewrite_due_ns), round_due_ns(false));
    has_work = write_some();
    if (has_work)
        return recorder.now_ns;
    rewrite_due_ns = rewrite_host_files();
    is_round_open = false;
    for (struct member **link = &members; *link;) {
        if ((*link)->died_at && !(*link)->entry.is_outdated)
            remove_member(link);
        else
            link = &(*link)->next;
    }
    if (!members)
        member_close_host_files();
    return MIN(MIN(due_ns, rewrite_due_ns), round_due_ns(false));
}

bool members_are_current(void)
{
    return !has_work;
}
