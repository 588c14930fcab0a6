/* Small macros that every folder uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define REGIONSTAT_VERSION "0.1.0"

/* The status of a program that was never started, as env(1) and timeout(1) use it. */
#define EXIT_NOT_STARTED 125

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, field) ((type *)((char *)(pointer)-offsetof(type, field)))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* For a large zeroed array, which would otherwise spread the small variables over more pages. */
#define PLACED_LAST __attribute__((common))

/* A name is exported only if exports.map lists it too. */
#define EXPORT __attribute__((visibility("default")))

/*
 * For a word that one thread writes and a result writer may read at any moment. An aligned volatile
 * access is as indivisible as a relaxed atomic, and gcc gives it better addressing on arm64.
 */
#if defined(__SANITIZE_THREAD__) || defined(__clang__)
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELAXED)
#else
#define LOAD(word) (*(const volatile __typeof__(word) *)&(word))
#define STORE(word, value) ((void)(*(volatile __typeof__(word) *)&(word) = (value)))
#endif
#define LOAD_ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)

/* For a reader that checks afterwards whether what it read has held. ThreadSanitizer has none. */
#ifdef __SANITIZE_THREAD__
#define THREAD_FENCE(order) __atomic_signal_fence(order)
#else
#define THREAD_FENCE(order) __atomic_thread_fence(order)
#endif

/* Keeps the compiler from moving accesses past a point that a signal handler may observe. */
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Rounds, with no call. What is negative or no number gives 0, and what is too large 2^62. */
static inline int64_t whole_number_near(double value)
{
    return value >= 0x1p61 ? INT64_C(1) << 62 : value > 0 ? (int64_t)(2 * value + 1) / 2 : 0;
}
