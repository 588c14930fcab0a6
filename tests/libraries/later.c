/* A preload that comes after the shim, and says which of its functions are called. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define NEXT(name) (dprintf(STDOUT_FILENO, #name " "), (__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int execv(const char *path, char *const argv[])
{
    return NEXT(execv)(path, argv);
}

/* It comes back to the shim, as another variant. */
int execvp(const char *file, char *const argv[])
{
    (void)NEXT(execvp);
    return execvpe(file, argv, environ);
}

int execl(const char *path, const char *arg, ...)
{
    return NEXT(execl)(path, arg, NULL);
}

sighandler_t ssignal(int sig, sighandler_t handler)
{
    return NEXT(ssignal)(sig, handler);
}

void _Exit(int status)
{
    NEXT(_Exit)(status);
    __builtin_unreachable();
}
