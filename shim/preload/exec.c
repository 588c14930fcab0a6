/* A process's result is written before exec replaces it. libc's variants do not call one another.
 */
#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "functions/functions.h"
#include "functions/trampoline.h"
#include "preload/next.h"
#include "runtime/process.h"
#include "runtime/save.h"

/* A later preload may turn one variant into another, and so come here again. */
static THREAD_LOCAL bool is_in_exec;

/* Returns whether it has saved. A search of PATH by hand tries many files that are not there. */
static bool before_exec(const char *path)
{
    if (!process_has_result())
        return false;
    int saved_errno = errno;
    bool saves = !LOAD(is_in_exec) && !(path && file_access(path, F_OK) == -ENOENT);
    errno = saved_errno;
    if (saves) {
        is_in_exec = true;
        functions_check_patches();
        save_final((struct ending){ENDING_EXEC, 0});
    }
    return saves;
}

static int after_failure(bool has_saved, int result)
{
    if (has_saved) {
        save_retract_final();
        is_in_exec = false;
    }
    return result;
}

static const char *unless_searched(const char *file)
{
    return strchr(file, '/') ? file : NULL;
}

#define DEFINE_EXEC(name, parameters, arguments, path)                                       \
    EXPORT int name parameters                                                               \
    {                                                                                        \
        bool has_saved = before_exec(path);                                                  \
        return after_failure(has_saved,                                                      \
                             NEXT(name) arguments); /* NOLINT(bugprone-macro-parentheses) */ \
    }

DEFINE_EXEC(execv, (const char *path, char *const argv[]), (path, argv), path)
DEFINE_EXEC(execvp, (const char *file, char *const argv[]), (file, argv), unless_searched(file))
DEFINE_EXEC(execve, (const char *path, char *const argv[], char *const envp[]), (path, argv, envp),
            path)
DEFINE_EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]), (file, argv, envp),
            unless_searched(file))
DEFINE_EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), (fd, argv, envp), NULL)
#if __GLIBC_PREREQ(2, 34)
DEFINE_EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags),
            (fd, path, argv, envp, flags), NULL)
#endif

/* On the stack, as after vfork() nothing else would be given back. */
static int exec_list(enum next_function next, const char *path, const char *first, va_list rest)
{
    enum { LEADING = 2, SPARE = 8 };
    va_list counting;
    va_copy(counting, rest);
    size_t count = LEADING + (next == NEXT_execle);
    for (const char *argument = first; argument; count++)
        argument = va_arg(counting, const char *);
    va_end(counting);

    uintptr_t *arguments = alloca((count + SPARE) * sizeof(*arguments));
    arguments[0] = (uintptr_t)path;
    arguments[1] = (uintptr_t)first;
    for (size_t i = LEADING; i < count; i++)
        arguments[i] = va_arg(rest, uintptr_t);
    bool has_saved = before_exec(next == NEXT_execlp ? unless_searched(path) : path);
    call_with_arguments((any_function *)next_address(next), arguments, count);
    return after_failure(has_saved, -1);
}

#define DEFINE_EXEC_LIST(name)                                  \
    EXPORT int name(const char *path, const char *first, ...)   \
    {                                                           \
        va_list rest;                                           \
        va_start(rest, first);                                  \
        int result = exec_list(NEXT_##name, path, first, rest); \
        va_end(rest);                                           \
        return result;                                          \
    }

DEFINE_EXEC_LIST(execl)
DEFINE_EXEC_LIST(execle)
DEFINE_EXEC_LIST(execlp)
