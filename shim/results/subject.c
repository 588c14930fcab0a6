#include "results/subject.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"

enum { LONGEST_COMMAND = 16384, MOST_CPUS = 8192 };

const char *subject_program_path(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    bool says_nothing =
        !path || strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
    return says_nothing ? program_invocation_name : path;
}

/* /proc/cpuinfo would name it too, but can stop every CPU to ask for its frequency. */
static const char *cpu_name(struct arena *arena)
{
#if defined(__x86_64__)
    unsigned brand[13] = {0};
    for (unsigned *part = brand, leaf = 0x80000002; leaf <= 0x80000004; leaf++, part += 4)
        __cpuid(leaf, part[0], part[1], part[2], part[3]);
    const char *name = (const char *)brand;
    return arena_strdup(arena, name + strspn(name, " "));
#else
    char id[32];
    if (file_read_small("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", id,
                        sizeof(id)) <= 0)
        return NULL;
    return arena_printf(arena, "MIDR %s", id);
#endif
}

/* As taskset -c writes it. */
static const char *affinity(struct arena *arena)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof(allowed), allowed) != 0)
        return NULL;
    size_t left = (size_t)CPU_COUNT_S(sizeof(allowed), allowed);
    size_t size = left * sizeof("8191,") + 1;
    struct text list = text_in(arena_alloc(arena, size), size);
    for (size_t cpu = 0; left > 0; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed))
            continue;
        left--;
        bool continues = cpu > 0 && CPU_ISSET_S(cpu - 1, sizeof(allowed), allowed);
        if (continues && CPU_ISSET_S(cpu + 1, sizeof(allowed), allowed))
            continue;
        if (list.length > 0)
            text_add_char(&list, continues ? '-' : ',');
        text_add_unsigned(&list, cpu);
    }
    return text_string(&list);
}

static const char *command_line(struct arena *arena, char *const arguments[])
{
    size_t size = 1;
    for (size_t i = 0; arguments[i] && size < LONGEST_COMMAND; i++)
        size += strnlen(arguments[i], LONGEST_COMMAND) + 1;
    struct text line = text_in(arena_alloc(arena, size), size);
    for (size_t i = 0; arguments[i] && !line.error; i++)
        TEXT_ADD(&line, i > 0 ? " " : "", arguments[i]);
    return text_string(&line);
}

/* Strings are copied, as a program may overwrite its arguments and environment to retitle itself.
 */
void subject_describe(struct subject *subject, struct arena *arena, char *const arguments[],
                      char *const environment[])
{
    struct utsname system = {0};
    uname(&system);
    const char *temporary = environment_get(environment, "TMPDIR");
    subject->program = arena_strdup(arena, basename(subject_program_path()));
    subject->command = command_line(arena, arguments);
    subject->host = arena_strdup(arena, system.nodename);
    subject->kernel =
        arena_join(arena, STRINGS(system.sysname, " ", system.release, " ", system.machine));
    subject->cpu = cpu_name(arena);
    subject->affinity = affinity(arena);
    subject->temporary = temporary ? arena_strdup(arena, temporary) : NULL;
    subject_restart(subject);
}

void subject_restart(struct subject *subject)
{
    subject->pid = getpid();
    subject->parent_pid = getppid();
    subject->start_ns = clock_ns(CLOCK_REALTIME);
}
