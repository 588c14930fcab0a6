/* The definitions that the shim stands in front of. */
#pragma once

/* clang-format off */
#define NEXT_FUNCTIONS(X) \
    X(pthread_create) X(thrd_create) \
    X(_exit) X(quick_exit) X(daemon) \
    X(execve) X(fexecve) X(execvpe) \
    X(sigaction) X(signal) X(sysv_signal) X(sigset) X(sigaltstack) X(prctl)
/* clang-format on */

#define NEXT_ENUMERATOR(name) NEXT_##name,
enum next_function { NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_FUNCTION_COUNT };

void *next_address(enum next_function function);
#define NEXT(name) ((__typeof__(name) *)next_address(NEXT_##name))

/* From the constructor: dlsym() is safe neither in a signal handler nor after vfork(). */
void next_find_all(void);
