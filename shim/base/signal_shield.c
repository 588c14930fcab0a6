#include "base/signal_shield.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/system_call.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static const uint64_t raised_by_writes = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ);

/*
 * A program's ThreadSanitizer sees the string functions that we call, but not the atomics that
 * order them, and would report races. Only a shim that is itself built with it is seen whole.
 */
typedef void sanitizer_annotation(const char *file, int line);
extern sanitizer_annotation AnnotateIgnoreWritesBegin __attribute__((weak, visibility("default")));
extern sanitizer_annotation AnnotateIgnoreWritesEnd __attribute__((weak, visibility("default")));

static void annotate(sanitizer_annotation *annotation)
{
#ifdef __SANITIZE_THREAD__
    annotation = NULL;
#endif
    if (annotation)
        annotation(__FILE__, __LINE__);
}

static uint64_t pending_signals(void)
{
    uint64_t pending = 0;
    system_call(SYS_rt_sigpending, &pending, sizeof(pending));
    return pending;
}

struct signal_shield signal_shield_raise(void)
{
    const uint64_t all = UINT64_MAX;
    struct signal_shield shield = {0};
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &shield.blocked_before, sizeof(all));
    shield.pending_before = pending_signals();
    annotate(AnnotateIgnoreWritesBegin);
    return shield;
}

void signal_shield_lower(const struct signal_shield *shield)
{
    annotate(AnnotateIgnoreWritesEnd);
    const struct timespec at_once = {0};
    uint64_t ours = pending_signals() & raised_by_writes & ~shield->pending_before;
    while (ours && system_call(SYS_rt_sigtimedwait, &ours, NULL, &at_once, sizeof(ours)) > 0)
        continue;
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &shield->blocked_before, NULL, sizeof(ours));
}
