#include "runtime/save.h"

#include <errno.h>

#include "base/clock.h"
#include "base/sandbox.h"
#include "base/signal_shield.h"
#include "recorder/client/connection.h"
#include "runtime/own_result.h"
#include "runtime/pause.h"
#include "runtime/process.h"

enum { PATIENCE_MS = 60000, GRACE_MS = 200 };

void save_start(void)
{
    if (process.own->store.header && !client_has_joined(&process.own->recorder))
        own_result_write(OWN_STARTED);
}

/*
 * Two threads may end the process at once. The second would cut the first's write short, or change
 * the status, so it sleeps until the first has ended the process. The write takes no lock and no
 * signal; should the process outlive it all the same, the second goes ahead.
 */
static bool become_final_writer(struct since_fork *own, pid_t tid)
{
    int grace_ms = GRACE_MS;
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        pid_t writer = LOAD_ACQUIRE(own->final_writer);
        bool is_free = writer == 0 || writer == -tid || (writer < 0 && --grace_ms <= 0);
        if (is_free && __sync_bool_compare_and_swap(&own->final_writer, writer, tid))
            return true;
        system_call_sleep(NS_PER_SECOND / 1000);
    }
    return false;
}

static void tell_ending(struct store_header *header, struct ending ending, pid_t tid)
{
    STORE(header->left_at, 0);
    STORE(header->ending_tid, tid);
    STORE(header->may_outlive_ending, false);
    STORE(header->ending.number, ending.number);
    STORE_RELEASE(header->ending.kind, ending.kind);
    __sync_bool_compare_and_swap(&header->writer, WRITER_FINISHED, WRITER_NONE);
}

/* With a recorder that is gone, whatever it was doing is over. */
static bool take_writer(struct store_header *header, bool recorder_may_live)
{
    uint32_t seen = LOAD(header->writer);
    return (seen == WRITER_NONE || !recorder_may_live) &&
           __sync_bool_compare_and_swap(&header->writer, seen, WRITER_PROCESS);
}

static bool can_write_own(const struct since_fork *own)
{
    /* The end of a namespace's first process is that of all the others. */
    return !own->has_asked && !own->store.header->needs_recorder && own->pid != 1 &&
           !sandbox_is_entered() && connection_shares_place(&process.place);
}

static bool try_own_result(struct store_header *header)
{
    if (!take_writer(header, true))
        return false;
    bool is_written = own_result_write(OWN_TRY);
    STORE_RELEASE(header->writer, is_written ? WRITER_FINISHED : WRITER_NONE);
    return is_written;
}

static bool ask_recorder(struct since_fork *own, enum patience patience)
{
    int32_t errors[2];
    if (!client_ask(&own->recorder, (struct message){.kind = MESSAGE_FINISH}, patience, errors))
        return false;
    own->has_asked = true;
    if (errors[0])
        result_file_say_failure(&process.place, errors[0], errors[1]);
    return true;
}

static void write_final(struct since_fork *own, bool is_normal_exit)
{
    struct store_header *header = own->store.header;
    bool has_joined = client_has_joined(&own->recorder);
    if (has_joined && can_write_own(own) &&
        ((!is_normal_exit && ask_recorder(own, GIVE_UP_IF_BUSY)) || try_own_result(header)))
        return;
    if (has_joined && ask_recorder(own, WAIT_WHILE_BUSY))
        return;
    /* One that is out of reach, or behind, still writes once the process has ended. */
    bool recorder_may_live = client_has_joined(&own->recorder) && !connection_is_known_dead();
    if (recorder_may_live &&
        (sandbox_is_entered() || (header->needs_recorder && connection_is_alive()) ||
         !connection_shares_place(&process.place)))
        return;
    if (take_writer(header, recorder_may_live))
        STORE_RELEASE(header->writer,
                      own_result_write(recorder_may_live ? OWN_TRY : OWN_LAST_RESORT)
                          ? WRITER_FINISHED
                          : WRITER_NONE);
}

static NOINLINE void save_own(struct since_fork *own, struct ending ending, bool is_normal_exit)
{
    int saved_errno = errno;
    struct store_header *header = own->store.header;
    sandbox_look_for_unseen_filter();
    struct signal_shield shield = signal_shield_raise();
    struct thread *thread = pause_self();
    pid_t tid = usage_own_tid();
    if (become_final_writer(own, tid)) {
        header->ending_usage = usage_of_own_process();
        if (thread)
            thread_note_usage(thread);
        tell_ending(header, ending, tid);
        write_final(own, is_normal_exit);
        resume_self(thread);
        STORE_RELEASE(header->left_at, clock_ticks());
        STORE_RELEASE(own->final_writer, -tid);
    } else {
        resume_self(thread);
    }
    signal_shield_lower(&shield);
    errno = saved_errno;
}

/* A child that borrows our memory may have no thread-local storage, and so no errno. */
static void save(struct ending ending, bool is_normal_exit)
{
    struct since_fork *own = process.own;
    if (process_has_result())
        save_own(own, ending, is_normal_exit);
    else if (ending.kind == ENDING_EXIT && LOAD_ACQUIRE(process.published) && own->store.header &&
             !sandbox_allows(SYSTEM_CALL(SYS_getpid)))
        tell_ending(own->store.header, ending, 0);
}

void save_at_exit(int status)
{
    save((struct ending){ENDING_EXIT, (uint8_t)status}, true);
}

void save_final(struct ending ending)
{
    save(ending, false);
}

static bool give_up_final_writer(void)
{
    return process_has_result() &&
           __sync_bool_compare_and_swap(&process.own->final_writer, -usage_own_tid(), 0);
}

void save_retract_final(void)
{
    int saved_errno = errno;
    struct since_fork *own = process.own;
    if (process_has_result() &&
        __sync_bool_compare_and_swap(&own->final_writer, -usage_own_tid(), usage_own_tid())) {
        struct thread *thread = pause_self();
        tell_ending(own->store.header, (struct ending){ENDING_NONE, 0}, 0);
        if (!client_tell(&own->recorder, (struct message){.kind = MESSAGE_RESUME}) &&
            !sandbox_is_entered())
            own_result_write(OWN_TRY);
        STORE_RELEASE(own->final_writer, 0);
        resume_self(thread);
    }
    errno = saved_errno;
}

void save_may_be_outlived(void)
{
    if (give_up_final_writer())
        STORE(process.own->store.header->may_outlive_ending, true);
}
