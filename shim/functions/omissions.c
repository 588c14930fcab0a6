#include "functions/omissions.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/hash_table.h"
#include "base/say.h"
#include "base/spelling.h"
#include "counters/permission.h"
#include "functions/inspect/advice.h"
#include "functions/loaded.h"
#include "results/directory.h"
#include "runtime/process.h"

/* The first process's id, a colon, and the start of the names of the tree's marks. */
#define ENV_MARKS "REGIONSTAT_MARKS"

enum { NAMED_AT_MOST = 3, LISTED_AT_MOST = 1000 };

static pid_t first_process;
static const char *marks;

static uint64_t hash_of(const char *text)
{
    return hash_bytes(text, strlen(text));
}

void omissions_prepare(struct arena *lasting)
{
    const char *inherited = environment_get(environ, ENV_MARKS);
    if (inherited && strchr(inherited, ':')) {
        first_process = (pid_t)strtol(inherited, NULL, 10);
        marks = arena_strdup(lasting, strchr(inherited, ':') + 1);
        return;
    }
    /* The commands of a job script speak as one. */
    const struct run *run = &process.subject.run;
    const char *group = run->invocation ? run->invocation : run->launch.job_id;
    first_process = getpid();
    directory_make(arena_strdup(lasting, run->directory));
    marks = arena_printf(lasting, "%s/.functions.%lx.", run->directory,
                         (unsigned long)(group ? hash_of(group) : (uint64_t)first_process));
    environ = environment_with(lasting, environ, ENV_MARKS,
                               arena_printf(lasting, "%d:%s", first_process, marks));
}

bool omissions_is_first_process(void)
{
    return getpid() == first_process;
}

/* A mark is an empty hidden file. Returns 0 or a negative errno. */
static int open_mark(const char *kind, const char *text, int flags)
{
    if (permission_has_new_filter())
        return -EPERM;
    struct arena arena = {0};
    char *buffer = arena_try_alloc(&arena, PATH_MAX);
    if (!buffer)
        return -ENOMEM;
    struct text path = text_in(buffer, PATH_MAX);
    TEXT_ADD(&path, marks, kind);
    text_add_unsigned(&path, hash_of(text));
    int fd = file_open(text_string(&path), flags);
    arena_release(&arena);
    return fd < 0 ? fd : file_close(fd);
}

static void say_once(const char *topic, const char *line)
{
    if (process.subject.run.launch.rank <= 0 &&
        open_mark("said.", topic, O_WRONLY | O_CREAT | O_EXCL) != -EEXIST)
        SAY(line);
}

static void record(struct arena *lasting, const char *name, const char *reason)
{
    static struct omission *last;
    static size_t count;
    if (++count > LISTED_AT_MOST)
        return;
    struct omission *omission = arena_alloc(lasting, sizeof(*omission));
    omission->name = arena_strdup(lasting, name);
    omission->reason = arena_strdup(lasting, reason);
    STORE_RELEASE(*(last ? &last->next : &process.subject.omissions), omission);
    last = omission;
}

void omissions_add(struct arena *lasting, const char *name, const char *reason)
{
    record(lasting, name, reason);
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
        if (binary->obstacle) {
            omissions_add(lasting, arena_printf(lasting, "the functions of %s", binary->file_name),
                          binary->obstacle);
            return true;
        }
        record(lasting, arena_printf(lasting, "%s@%s", function->name, binary->file_name),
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
    open_mark("matched.", pattern, O_WRONLY | O_CREAT);
}

bool omissions_has_match(const char *pattern)
{
    return open_mark("matched.", pattern, O_RDONLY) == 0;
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
    const char *reason = arena_printf(lasting, "it matches no function of %s%s",
                                      process.subject.program, explain(lasting, pattern));
    omissions_add(lasting, name, reason);
    return true;
}
