/* The definitions that the shim stands in front of. Each call goes on to one of its own name. */
#pragma once

/* clang-format off */
#define NEXT_FUNCTIONS(X) \
    X(pthread_create) X(thrd_create) \
    X(_exit) X(_Exit) X(quick_exit) X(daemon) \
    X(execve) X(execveat) X(fexecve) X(execv) X(execvp) X(execvpe) X(execl) X(execle) X(execlp) \
    X(sigaction) X(signal) X(bsd_signal) X(ssignal) X(sysv_signal) X(__sysv_signal) X(sigset) \
    X(sigaltstack) X(prctl) X(syscall)
/* clang-format on */

#define NEXT_ENUMERATOR(name) NEXT_##name,
enum next_function { NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_FUNCTION_COUNT };

void *next_address(enum next_function function);
#define NEXT(name) ((__typeof__(name) *)next_address(NEXT_##name))

/* NULL where the above has not been called. */
extern void *next_addresses[NEXT_FUNCTION_COUNT] __attribute__((visibility("hidden")));
#define next_address_if_found(function) LOAD(next_addresses[function])

/* From the constructor: dlsym() is safe neither in a signal handler nor after vfork(). */
void next_find_all(void);
