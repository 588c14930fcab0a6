#include "functions/omissions.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/say.h"
#include "base/spelling.h"
#include "base/system_call.h"
#include "functions/inspect/advice.h"
#include "functions/loaded.h"
#include "runtime/own_store.h"

#define ENV_FIRST_PROCESS "REGIONSTAT_FIRST_PROCESS"
#define LAUNCHING " launches"

enum { NAMED_AT_MOST = 3 };

static pid_t first_process;

/* The recorder keeps marks for the run's processes. The commands of a job script speak as one. */
static struct message mark_for(enum message_kind kind, const char *what, const char *text)
{
    uint64_t mark = hash_add_text(hash_add_text(0, what), text);
    const char *group = process.run.invocation ? process.run.invocation : process.run.launch.job_id;
    return (struct message){.kind = kind,
                            .mark = group ? hash_add_text(mark, group)
                                          : hash_mix(mark, (uint64_t)first_process)};
}

static bool was_marked(struct message message)
{
    int32_t answer[2];
    return client_ask(&process.own->recorder, message, WAIT_WHILE_BUSY, answer) && answer[0];
}

static bool is_launcher(const char *program)
{
    static const char names[][8] = {"mpirun", "mpiexec", "orterun", "prterun",
                                    "srun",   "jsrun",   "aprun"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *rest = word_after(program, names[i]);
        if (rest && (!*rest || *rest == '.'))
            return true;
    }
    return false;
}

/* A launcher never hears what its ranks find, in their own run or on other hosts. They judge. */
void omissions_prepare(struct arena *lasting)
{
    const char *inherited = environment_get(environ, ENV_FIRST_PROCESS);
    if (inherited && process.run.launch.rank >= 0 && word_ends_with(inherited, LAUNCHING))
        inherited = NULL;
    first_process = inherited ? (pid_t)strtol(inherited, NULL, 10) : process.own->pid;
    bool launches = is_launcher(process.description.processes->program);
    if (launches)
        client_tell(&process.own->recorder, mark_for(MESSAGE_SET_MARK, LAUNCHING, ""));
    if (!inherited || launches)
        environ = environment_with(
            lasting, environ, ENV_FIRST_PROCESS,
            arena_printf(lasting, "%d%s", first_process, launches ? LAUNCHING : ""));
}

bool omissions_is_judge(void)
{
    return system_call(SYS_getpid) == first_process &&
           !is_launcher(process.description.processes->program) &&
           (process.run.launch.rank >= 0 ||
            !was_marked(mark_for(MESSAGE_TEST_MARK, LAUNCHING, "")));
}

static void say_once(const char *topic, const char *line)
{
    if (process.run.launch.rank <= 0 && !was_marked(mark_for(MESSAGE_SET_MARK, "said", topic)))
        SAY(line);
}

void omissions_add(struct arena *lasting, const char *name, const char *reason)
{
    own_store_add_omission(name, reason);
    say_once(name, arena_printf(lasting, "cannot measure %s: %s", name, reason));
}

bool omissions_add_refusals(struct arena *lasting, const struct binary *binary,
                            const struct function_list *selection)
{
    const char *line = "";
    size_t count = 0;
    for (const struct function *function = selection->functions;
         function < selection->functions + selection->count; function++) {
        if (!function->name || !function->refusal)
            continue;
        if (binary->refusal) {
            omissions_add(lasting, arena_printf(lasting, "the functions of %s", binary->file_name),
                          binary->refusal);
            return true;
        }
        own_store_add_omission(arena_printf(lasting, "%s@%s", function->name, binary->file_name),
                               function->refusal);
        if (count++ < NAMED_AT_MOST)
            line = arena_printf(lasting, "%s%s%s (%s)", line, *line ? ", " : "", function->name,
                                function->refusal);
    }
    if (count > NAMED_AT_MOST)
        line = arena_printf(lasting, "%s, and %zu more that 'regionstat list --functions' shows",
                            line, count - NAMED_AT_MOST);
    if (count > 0)
        say_once(line, arena_printf(lasting, "left alone in %s: %s", binary->file_name, line));
    return count > 0;
}

void omissions_mark_match(const char *pattern)
{
    client_tell(&process.own->recorder, mark_for(MESSAGE_SET_MARK, "matched", pattern));
}

bool omissions_has_match(const char *pattern)
{
    return was_marked(mark_for(MESSAGE_TEST_MARK, "matched", pattern));
}

/* Why the pattern may have found nothing in what is loaded. */
static const char *explain(struct arena *arena, const struct pattern *pattern)
{
    struct dl_phdr_info *objects;
    size_t count = loaded_list(arena, &objects);
    struct advice advice = {.arena = arena, .pattern = pattern};
    bool has_read_all = true;
    for (size_t i = 0; i < count; i++) {
        struct binary binary;
        if (loaded_is_foreign(&objects[i]))
            continue;
        if (loaded_open(arena, &objects[i], &binary)) {
            has_read_all = false;
            continue;
        }
        advice_consider(&advice, &binary);
        binary_close(&binary);
    }
    return advice.covers_any || has_read_all ? advice_text(&advice) : "";
}

bool omissions_judge(struct arena *lasting, const struct pattern *pattern)
{
    if (pattern->matches > 0 || omissions_has_match(pattern->text))
        return false;
    const char *name = word_quoted(lasting, pattern->text);
    if (pattern->excludes) { /* all that was asked for is measured */
        say_once(name, arena_printf(lasting, "%s" EXCLUDES_NOTHING, name));
        return false;
    }
    const char *reason =
        arena_printf(lasting, "it matches no function of %s%s",
                     process.description.processes->program, explain(lasting, pattern));
    omissions_add(lasting, name, reason);
    return true;
}
