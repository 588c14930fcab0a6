#include "cli/profile/launches.h"

#include "cli/profile/completeness.h"

/* Damaged files could name each other as parents. */
enum { LONGEST_ANCESTRY = 4096 };

/* The first process that was met with some key, which is known only by its 64-bit hash. */
struct first_process {
    struct hash_link link;
    const struct process_status *process;
    const struct result *result;
};

static struct first_process *look_up(const struct hash_table *table, uint64_t key)
{
    struct hash_link *link = hash_table_chain(table, key);
    while (link && link->hash != key)
        link = link->next;
    return (struct first_process *)link;
}

static struct first_process *look_up_or_add(struct arena *arena, struct hash_table *table,
                                            uint64_t key, const struct result *result,
                                            const struct process_status *process)
{
    struct first_process *first = look_up(table, key);
    if (!first) {
        first = arena_alloc(arena, sizeof(*first));
        *first = (struct first_process){.process = process, .result = result};
        hash_table_add(table, arena, &first->link, key);
    }
    return first;
}

static uint64_t pid_key(const struct result *result, long pid)
{
    return hash_mix(hash_add_text(hash_add_text(0, result->trial), result->host), (uint64_t)pid);
}

static void find_top(const struct hash_table *by_pid, const struct result *result,
                     struct process_status *process)
{
    process->top = process;
    process->top_result = result;
    for (size_t steps = 0; steps < LONGEST_ANCESTRY && process->top->parent_pid >= 0; steps++) {
        const struct first_process *parent =
            look_up(by_pid, pid_key(result, process->top->parent_pid));
        if (!parent)
            return;
        process->top = parent->process;
        process->top_result = parent->result;
    }
}

static bool are_of_one_launch(const struct process_status *one, const struct process_status *other)
{
    if (one->invocation || other->invocation)
        return text_equal(one->invocation, other->invocation);
    return one->top->parent_pid < 0 || other->top->parent_pid < 0 ||
           (one->top->pid == other->top->pid &&
            text_equal(one->top_result->host, other->top_result->host));
}

/* Each rank may have a `regionstat run` of its own, so a rank is held only against itself. */
static uint64_t role_key(const struct result *result, const struct process_status *process)
{
    const char *run = result->repeat_of && process->invocation ? result->repeat_of : result->run;
    return hash_mix(hash_add_text(hash_add_text(0, run), process->program),
                    (uint64_t)process->rank);
}

void launches_trace(struct profile *profile)
{
    struct arena scratch = {0};
    struct hash_table by_pid = {0};
    struct hash_table by_role = {0};
    for (size_t index = 0; index < profile->result_count; index++) {
        const struct result *result = &profile->results[index];
        EACH_PROCESS_OF (result, process) {
            /* Of a pid's holders, the first leads to the top; of its programs, the last has the
             * status. */
            struct first_process *first =
                look_up_or_add(&scratch, &by_pid, pid_key(result, process->pid), result, process);
            bool same_process = first->process->parent_pid == process->parent_pid;
            if (same_process ? process->start_ns > first->process->start_ns
                             : process->start_ns < first->process->start_ns)
                *first = (struct first_process){first->link, process, result};
        }
    }
    for (size_t index = 0; index < profile->result_count; index++) {
        const struct result *result = &profile->results[index];
        for (size_t i = 0; i < result->process_count; i++) {
            struct process_status *process = &result->processes[i];
            find_top(&by_pid, result, process);
            if (process->has_rows && !process->is_absent && result->run && process->program)
                process->is_of_another_launch = !are_of_one_launch(
                    process,
                    look_up_or_add(&scratch, &by_role, role_key(result, process), result, process)
                        ->process);
        }
    }
    arena_release(&scratch);
}

struct mixed_launch launches_find_mixed(const struct profile *profile, const char *program)
{
    for (size_t i = 0; i < profile->result_count; i++) {
        EACH_PROCESS_OF (&profile->results[i], process) {
            if (process->is_of_another_launch &&
                (!program || text_equal(program, process->program)))
                return (struct mixed_launch){&profile->results[i], process};
        }
    }
    return (struct mixed_launch){0};
}

bool launches_have_failure(const struct profile *profile, const char *program)
{
    for (size_t i = 0; i < profile->result_count; i++) {
        EACH_PROCESS_OF (&profile->results[i], process) {
            if (text_equal(program, process->program) &&
                process_fate(&profile->results[i], process) == FATE_FAILED)
                return true;
        }
    }
    return false;
}
