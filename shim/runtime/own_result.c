#include "runtime/own_result.h"

#include <errno.h>

#include "base/proc.h"
#include "base/say.h"
#include "base/signal_shield.h"
#include "functions/trampoline.h"
#include "results/finish.h"
#include "results/host_withdrawal.h"
#include "runtime/process.h"

/* The program may end on the smallest stack that a thread or a handler can have. */
enum { STACK_SIZE = 64 << 10, USUAL_SCRATCH = 32 << 10 };

struct writing {
    struct observer observer;
    struct arena *arena;
    enum own_writing how;
    int error;
    struct draft draft;
    char buffer[USAGE_BUFFER_SIZE];
};

static void observe_thread(struct observer *observer, const struct thread_record *original,
                           const struct thread_record *copy, struct descriptor leaders[],
                           size_t leader_count, struct outside_usage *usage)
{
    (void)original, (void)leaders, (void)leader_count;
    if (!copy->has_ended)
        usage_of_thread(PROC_SELF, copy->tid, ((struct writing *)observer)->buffer, usage);
}

static struct usage observe_process(struct observer *observer)
{
    (void)observer;
    return usage_of_own_process();
}

static void write_files(void *argument)
{
    struct writing *writing = argument;
    struct since_fork *own = process.own;
    struct store_header *header = own->store.header;
    struct finish finish = {.arena = writing->arena,
                            .store = &(struct store_view){.header = header},
                            .observer = &writing->observer,
                            .ending = header->ending,
                            .proc_pid = PROC_SELF,
                            .unseen = &(struct unseen){.thread_count = 0}};
    if (!finish_describe(&finish, &process.description, NULL))
        return;
    const struct result_writing files = {
        .place = &process.place, .draft = &writing->draft, .shared_number = &header->file_number};
    own->file.number = LOAD(header->file_number);
    writing->error = writing->how == OWN_STARTED
                         ? result_file_write_start(&own->file, &files, &finish.source)
                         : result_file_write(&own->file, &files, &finish.source);
    if (writing->error && writing->how == OWN_LAST_RESORT) {
        int error_elsewhere = result_file_write_elsewhere(&own->file, &files, &finish.source);
        result_file_say_failure(&process.place, writing->error, error_elsewhere);
        writing->error = error_elsewhere;
    }
    if (!writing->error && !finish.damage && finish.header.host_seat.file_number)
        host_withdraw(writing->arena, &files, &finish.info, finish.header.host_seat);
}

bool own_result_write(enum own_writing how)
{
    struct arena arena = {0};
    arena_reserve(&arena, STACK_SIZE + sizeof(struct writing) + USUAL_SCRATCH);
    char *stack = arena_try_alloc(&arena, STACK_SIZE + sizeof(struct writing));
    if (!stack) {
        if (how == OWN_LAST_RESORT)
            SAY("there is no memory to write the results");
        return false;
    }
    struct writing *writing = (struct writing *)(stack + STACK_SIZE);
    writing->observer = (struct observer){observe_thread, observe_process};
    writing->arena = &arena;
    writing->how = how;
    writing->error = -ENOMEM;
    struct signal_shield shield = signal_shield_raise();
    call_on_stack(write_files, writing, stack + STACK_SIZE);
    signal_shield_lower(&shield);
    bool is_written = !writing->error;
    /* The process's end does that sooner. */
    if (process.own->store.header->ending.kind != ENDING_EXIT)
        arena_release(&arena);
    return is_written;
}
