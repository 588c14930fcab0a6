#include "functions/services.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/spelling.h"
#include "functions/calls.h"
#include "functions/stubs.h"

enum { FRAMES_ON_STACK = 256, NEARBY = 4096 };

/* Shows neither the return stubs nor this function. */
static int backtrace_without_stubs(void **frames, int size, const struct site *site)
{
    void *on_stack[FRAMES_ON_STACK];
    struct arena arena = {0};
    int (*original)(void **, int) = (int (*)(void **, int))site->original;
    if (size <= 0)
        return 0;
    int saved_errno = errno;
    void **found = on_stack;
    int count = original(found, FRAMES_ON_STACK);
    /* At most every other frame is a stub. */
    if (count == FRAMES_ON_STACK && size >= FRAMES_ON_STACK / 2 && size < INT32_MAX / 2) {
        void **larger = arena_try_alloc(&arena, (2 * (size_t)size + 2) * sizeof(void *));
        if (larger)
            count = original(found = larger, 2 * size + 2);
    }
    int kept = 0;
    for (int i = 1; i < count && kept < size; i++) {
        if (!is_return_stub((uintptr_t)found[i]))
            frames[kept++] = found[i];
    }
    arena_release(&arena);
    errno = saved_errno;
    return kept;
}

typedef int spawner(void *pid, void *file, void *actions, void *attributes, void *argv, void *envp);

/* Its child runs libc's code in this thread's memory. */
static int spawn_unmeasured(void *pid, void *file, void *actions, void *attributes, void *argv,
                            void *envp)
{
    spawner *original = (spawner *)calls_diverted()->original;
    bool ignored = calls_ignore(true);
    int error = original(pid, file, actions, attributes, argv, envp);
    calls_ignore(ignored);
    return error;
}

static const struct hook hooks[] = {
    {"dlopen", SERVICE_UNWRAP, NULL},
    {"dlmopen", SERVICE_UNWRAP, NULL},
    {"dlsym", SERVICE_UNWRAP, NULL},
    {"dlvsym", SERVICE_UNWRAP, NULL},
    {"_Unwind_RaiseException", SERVICE_THROW, NULL},
    {"__cxa_begin_catch", SERVICE_CATCH, NULL},
    /* Boost.Context, under Boost's fibers and coroutines and Folly's. */
    {"jump_fcontext", SERVICE_SWITCH, NULL},
    {"ontop_fcontext", SERVICE_SWITCH, NULL},
};

static const struct hook libc_hooks[] = {
    {"longjmp", SERVICE_LONGJMP, NULL},
    {"_longjmp", SERVICE_LONGJMP, NULL},
    {"siglongjmp", SERVICE_LONGJMP, NULL},
    {"__longjmp_chk", SERVICE_LONGJMP, NULL},
    /* What those go on to, which has a name where libc's debug symbols are installed. */
    {"__longjmp", SERVICE_LONGJMP, NULL},
    {"____longjmp_chk", SERVICE_LONGJMP, NULL},
    {"swapcontext", SERVICE_SWITCH, NULL},
    {"vfork", SERVICE_VFORK, NULL},
    {"clone", SERVICE_VFORK, NULL},
    {"posix_spawn", SERVICE_DIVERT, (any_function *)spawn_unmeasured},
    {"posix_spawnp", SERVICE_DIVERT, (any_function *)spawn_unmeasured},
    {"backtrace", SERVICE_DIVERT_WITH_SITE, (any_function *)backtrace_without_stubs},
};

void hooks_expect(struct selection_request *request, const struct hook table[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        selection_expect_hook(request, table[i].symbol);
}

const struct hook *hook_among(const struct hook table[], size_t count, const char *symbol)
{
    for (const struct hook *hook = table; hook < table + count; hook++) {
        if (hook->symbol[0] == symbol[0] && hook->symbol[1] == symbol[1] &&
            strcmp(hook->symbol, symbol) == 0)
            return hook;
    }
    return NULL;
}

const struct hook *services_find_hook(const struct binary *binary, const char *symbol)
{
    const struct hook *hook = hook_among(libc_hooks, COUNT_OF(libc_hooks), symbol);
    if (hook && binary->is_libc)
        return hook;
    static const struct hook unskewed = {"_Unwind_RaiseException", SERVICE_THROW_UNSKEWED, NULL};
    hook = hook_among(hooks, COUNT_OF(hooks), symbol);
    bool is_unskewed =
        hook && hook->service == SERVICE_THROW && word_after(binary->file_name, "libunwind.so.8");
    return is_unskewed ? &unskewed : hook;
}

/* A jmp_buf's layout is glibc's own, so it is tried before it is trusted. */
static void find_pointer_guard(void)
{
#if defined(__x86_64__)
    __asm__("mov %%fs:0x30, %0" : "=r"(calls_pointer_guard));
#else
    memcpy(&calls_pointer_guard, (char *)getauxval(AT_RANDOM) + sizeof(uintptr_t),
           sizeof(uintptr_t));
#endif
    jmp_buf here;
    (void)_setjmp(here);
    if ((uintptr_t)__builtin_dwarf_cfa() - calls_jump_target(here) > NEARBY)
        calls_pointer_guard = 0;
}

void services_prepare(struct selection_request *request)
{
    hooks_expect(request, hooks, COUNT_OF(hooks));
    hooks_expect(request, libc_hooks, COUNT_OF(libc_hooks));
    find_pointer_guard();
}
