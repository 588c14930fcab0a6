/*
 * Every system call of the shim goes through here, and one that a seccomp filter would not allow
 * fails with EPERM without being made. Unlike libc's wrappers, it is no cancellation point.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Newer than the oldest headers that this builds with, and the same on both architectures. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

struct system_call {
    long number;
    uint64_t arguments[6];
};

#define SYSTEM_CALL_FILLED(number, a, b, c, d, e, f, ...)                                     \
    (&(const struct system_call){number,                                                      \
                                 {(uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), \
                                  (uint64_t)(e), (uint64_t)(f)}})
#define SYSTEM_CALL(...) SYSTEM_CALL_FILLED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Returns -1 and sets errno, as syscall() does. */
long system_call_make(const struct system_call *call);
#define system_call(...) system_call_make(SYSTEM_CALL(__VA_ARGS__))

/* Without libc, and so with no errno: a failure is its negative. It obeys no filter. */
long system_call_unchecked(long number, long a, long b, long c, long d, long e, long f);

/* Waits, for 10 ms at most, for the calls that other threads have already found allowed. */
void system_calls_drain(void);
void system_call_sleep(int64_t ns);
