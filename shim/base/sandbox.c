#include "base/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "base/environment.h"
#include "base/memory.h"
#include "base/seccomp_filter.h"
#include "base/signal_shield.h"

/* One letter for every four system calls, from 'a' for none forbidden. */
#define ENV_FORBIDDEN "REGIONSTAT_FORBIDDEN"

enum { CALL_NUMBERS = 512, CALLS_PER_LETTER = 4 };

struct sandbox_filter {
    struct sandbox_filter *older;
    enum { EXPECTED, INSTALLED, REFUSED } state;
    size_t length;
    struct sock_filter program[];
};

static struct sandbox_filter *filters;
static bool forbidden[CALL_NUMBERS]; /* by an inherited filter */
static bool has_inherited_filter;
static bool has_unseen_filter;
/* The flag spares thread-local storage, which Chromium's clone children do not have. */
static bool any_thread_is_strict;
static THREAD_LOCAL uint8_t own_strict_mode;

/*
 * Calls with arguments like ours. Those from FIRST_UNUSUAL on are the ones that a plain program
 * does not make, with arguments for which the kernel does nothing once the filter has had its say.
 */
enum { FIRST_UNUSUAL = 6 };
static const struct system_call typical_calls[] = {
    {SYS_mmap, {0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED}},
    {SYS_prctl, {PR_GET_SECCOMP}},
    {SYS_fcntl, {0, F_DUPFD_CLOEXEC}},
    {SYS_madvise, {0, 0, MADV_WIPEONFORK}},
    {SYS_clone, {0}},
    {SYS_rt_sigaction, {SIGTERM}},
    {SYS_perf_event_open, {0, 0, -1, -1, -1}},
    {SYS_ioctl, {-1, PERF_EVENT_IOC_ID}},
    {SYS_socket, {AF_UNIX, -1}},
    {SYS_getrusage, {1}},
    {SYS_memfd_create, {0}},
    {SYS_ftruncate, {-1}},
    {SYS_mremap, {1}},
    {SYS_bind, {-1}},
    {SYS_listen, {-1}},
    {SYS_connect, {-1}},
    {SYS_sendmsg, {-1}},
    {SYS_getsockopt, {-1, SOL_SOCKET, SO_PEERCRED}},
    {SYS_setsockopt, {-1, SOL_SOCKET, SO_PASSCRED}},
    {SYS_pidfd_open, {-1}},
    {SYS_getrandom, {0}},
    {SYS_renameat2, {-1, 0, -1}},
    {SYS_flock, {-1, LOCK_EX | LOCK_NB}},
    {SYS_rt_tgsigqueueinfo, {0}},
    {SYS_sched_getaffinity, {0}},
};

static enum strict_mode strict_mode(void)
{
    return LOAD(any_thread_is_strict) ? LOAD(own_strict_mode) : STRICT_OFF;
}

bool sandbox_filter_allows(const struct sandbox_filter *filter, const struct system_call *call)
{
    return filter && seccomp_filter_allows(filter->program, filter->length, call);
}

static bool allows(const struct system_call *call, bool obeys_expected)
{
    if (strict_mode() >= (obeys_expected ? STRICT_EXPECTED : STRICT_ON) ||
        LOAD(has_unseen_filter) || forbidden[call->number % CALL_NUMBERS])
        return false;
    for (const struct sandbox_filter *filter = __atomic_load_n(&filters, __ATOMIC_SEQ_CST); filter;
         filter = filter->older) {
        __typeof__(filter->state) state = LOAD(filter->state);
        if ((state == INSTALLED || (state == EXPECTED && obeys_expected)) &&
            !sandbox_filter_allows(filter, call))
            return false;
    }
    return true;
}

bool sandbox_allows(const struct system_call *call)
{
    return allows(call, true);
}

bool sandbox_allows_for_now(const struct system_call *call)
{
    return allows(call, false);
}

bool sandbox_is_entered(void)
{
    const struct sandbox_filter *filter = LOAD_ACQUIRE(filters);
    while (filter && LOAD(filter->state) == REFUSED)
        filter = filter->older;
    return filter || strict_mode() != STRICT_OFF || LOAD(has_unseen_filter);
}

bool sandbox_has_filter(void)
{
    return has_inherited_filter || sandbox_is_entered();
}

/* It raises no SIGCHLD and runs no fork handlers, so the program cannot tell. */
static bool child_survives_calls(volatile size_t *next)
{
    long child = system_call(SYS_clone, 0);
    if (child == 0) {
        system_call(SYS_prctl, PR_SET_DUMPABLE, 0);
        for (; *next < COUNT_OF(typical_calls); ++*next) {
            /* Valgrind warns of this one, and has no recorder that would need it. */
            if (typical_calls[*next].number != SYS_pidfd_open || !environment_has_valgrind(environ))
                system_call_make(&typical_calls[*next]);
        }
        system_call(SYS_exit_group, 0);
    }
    int status = 0;
    while (child > 0 && system_call(SYS_wait4, child, &status, __WALL) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

static void try_unusual_calls(void)
{
    size_t *next =
        memory_map(sizeof(*next), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    if (!next)
        return;
    struct signal_shield shield = signal_shield_raise();
    for (*next = FIRST_UNUSUAL; !child_survives_calls(next) && *next < COUNT_OF(typical_calls);)
        forbidden[typical_calls[(*next)++].number] = true;
    signal_shield_lower(&shield);
    memory_unmap(next, sizeof(*next));
}

bool sandbox_take_passed_on(void)
{
    const char *letters = environment_get(environ, ENV_FORBIDDEN);
    for (size_t i = 0; letters && i < CALL_NUMBERS && letters[i / CALLS_PER_LETTER]; i++)
        forbidden[i] = (unsigned)(letters[i / CALLS_PER_LETTER] - 'a') >> i % CALLS_PER_LETTER & 1;
    return letters;
}

void sandbox_learn_inherited(void)
{
    static bool is_learnt;
    if (__atomic_test_and_set(&is_learnt, __ATOMIC_RELAXED))
        return;
    bool was_passed_on = sandbox_take_passed_on();
    has_inherited_filter = system_call(SYS_prctl, PR_GET_SECCOMP) > 0 || forbidden[SYS_prctl];
    if (has_inherited_filter && !forbidden[SYS_wait4])
        try_unusual_calls();
    else if (was_passed_on && !has_inherited_filter)
        memset(forbidden, 0, sizeof(forbidden));
}

void sandbox_look_for_unseen_filter(void)
{
    if (!sandbox_has_filter() && system_call(SYS_prctl, PR_GET_SECCOMP) > 0 &&
        !sandbox_has_filter())
        STORE(has_unseen_filter, true);
}

struct sandbox_filter *sandbox_copy_filter(const struct sock_fprog *program)
{
    /* All at once, as the first filter may keep it from growing. The kernel's limit is as large. */
    enum { SPACE = 8 * BPF_MAXINSNS * sizeof(struct sock_filter) };
    static char *space;
    static size_t used;
    if (!LOAD_ACQUIRE(space))
        __sync_bool_compare_and_swap(
            &space, NULL,
            memory_map(SPACE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1));
    size_t bytes = program->len * sizeof(struct sock_filter);
    size_t end = __atomic_add_fetch(&used, sizeof(struct sandbox_filter) + bytes, __ATOMIC_RELAXED);
    if (!space || end > SPACE)
        return NULL;
    struct sandbox_filter *filter = (struct sandbox_filter *)(space + end - bytes) - 1;
    filter->length = program->len;
    memcpy(filter->program, program->filter, bytes);
    return filter;
}

void sandbox_expect_filter(struct sandbox_filter *filter)
{
    if (!filter) {
        STORE(has_unseen_filter, true);
        return;
    }
    filter->older = LOAD(filters);
    while (!__atomic_compare_exchange_n(&filters, &filter->older, filter, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
        continue;
    system_calls_drain();
}

void sandbox_settle_filter(struct sandbox_filter *filter, bool was_installed)
{
    if (filter)
        STORE(filter->state, was_installed ? INSTALLED : REFUSED);
}

void sandbox_set_strict_mode(enum strict_mode mode)
{
    STORE(any_thread_is_strict, true);
    own_strict_mode = (uint8_t)mode;
}

static bool forbids_typical(long number)
{
    for (size_t i = 0; i < COUNT_OF(typical_calls); i++) {
        if (typical_calls[i].number == number)
            return !sandbox_allows(&typical_calls[i]);
    }
    return !sandbox_allows(SYSTEM_CALL(number));
}

char **sandbox_pass_on(struct arena *arena, char *const environment[])
{
    char letters[CALL_NUMBERS / CALLS_PER_LETTER + 1] = "";
    memset(letters, 'a', sizeof(letters) - 1);
    for (long i = 0; i < CALL_NUMBERS; i++) {
        char *letter = &letters[i / CALLS_PER_LETTER];
        *letter = (char)(*letter + (forbids_typical(i) << i % CALLS_PER_LETTER));
    }
    return environment_with(arena, environment, ENV_FORBIDDEN, letters);
}
