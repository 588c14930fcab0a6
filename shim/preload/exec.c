/* An image writes its results before exec replaces it. libc's variants do not call one another. */
#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "preload/next.h"
#include "runtime/save.h"

/* A search of PATH by hand tries many files that are not there. */
static bool save_if_present(const char *path)
{
    int saved_errno = errno;
    bool missing = path && access(path, F_OK) != 0 && errno == ENOENT;
    errno = saved_errno;
    if (!missing)
        save_final("exec");
    return !missing;
}

static int carry_on(bool saved, int result)
{
    if (saved)
        save_retract_final();
    return result;
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    bool saved = save_if_present(path);
    return carry_on(saved, NEXT(execve)(path, argv, envp));
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    bool saved = save_if_present(strchr(file, '/') ? file : NULL);
    return carry_on(saved, NEXT(execvpe)(file, argv, envp));
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    bool saved = save_if_present(NULL);
    return carry_on(saved, NEXT(fexecve)(fd, argv, envp));
}

#if __GLIBC_PREREQ(2, 34)
EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    bool saved = save_if_present(NULL);
    return carry_on(saved, (int)syscall(SYS_execveat, fd, path, argv, envp, flags));
}
#endif

EXPORT int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

typedef int exec_function(const char *path, char *const argv[], char *const envp[]);

/* On the stack, as after vfork() nothing else would be given back. */
static int exec_list(exec_function *exec, const char *path, const char *first, va_list rest,
                     bool ends_with_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char *argument = first; argument; count++)
        argument = va_arg(counting, const char *);
    va_end(counting);

    char **argv = alloca(count * sizeof(*argv));
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, ends_with_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, ends_with_environment)                     \
    EXPORT int name(const char *path, const char *first, ...)                   \
    {                                                                           \
        va_list rest;                                                           \
        va_start(rest, first);                                                  \
        int result = exec_list(exec, path, first, rest, ends_with_environment); \
        va_end(rest);                                                           \
        return result;                                                          \
    }

DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execle, execve, true)
DEFINE_EXEC_LIST(execlp, execvpe, false)
