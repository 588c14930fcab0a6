/* Names that are the same in every process of a program, whichever constructs it runs first. */
#include <errno.h>
#include <stdlib.h>

#include "functions/calls.h"
#include "functions/inspect/machine.h"
#include "functions/loaded.h"
#include "functions/openmp/openmp.h"
#include "functions/stubs.h"
#include "runtime/pause.h"

#define GCC_SUFFIX "._omp_fn."

enum { BUCKETS = 512 };

static struct construct *buckets[BUCKETS];
static struct arena memory;

static const char *source_name(struct arena *arena, const char *symbol, size_t length)
{
    struct naming *naming = arena_alloc(arena, sizeof(*naming));
    naming_fill(naming, arena_strndup(arena, symbol, length));
    /* A team within a team. */
    if (naming->role == ROLE_OUTLINED && thread_self->tree.current &&
        thread_self->tree.current->name)
        return name_text(thread_self->tree.current->name);
    return naming->name;
}

/*
 * Decodes from `start` to `end`. Gives the target of the last call, or of the last jump out of
 * the function, and returns how many calls and jumps to there came before it.
 */
static size_t count_earlier(const struct binary *binary, uint64_t start, uint64_t end,
                            enum flow flow, uint64_t *target)
{
    size_t count = 0;
    uint64_t last = start;
    for (int pass = 0; pass < 2; pass++) {
        struct instruction instruction;
        for (uint64_t at = start; at < (pass ? last : end); at += instruction.length) {
            size_t available;
            const uint8_t *code = binary_bytes(binary, at, PF_X, &available);
            if (!code || !machine_decode(code, available, at, &instruction))
                break;
            bool leaves = instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP;
            if (pass == 1) {
                count += leaves && instruction.target == *target;
            } else if (instruction.flow == flow &&
                       (flow == FLOW_CALL || instruction.target - start >= end - start)) {
                last = at;
                *target = instruction.target;
            }
        }
    }
    return count;
}

/* By the function that starts the team, and the place among its calls of the runtime. */
static const char *name_by_caller(struct arena *arena, const struct binary *binary, uint64_t caller)
{
    const char *symbol;
    const Elf64_Sym *function = binary_function_at(binary, caller - 1, &symbol);
    if (!function)
        return NULL;
    uint64_t target = 0;
    size_t index = count_earlier(binary, function->st_value, caller, FLOW_CALL, &target);
    const char *callee_symbol;
    const Elf64_Sym *callee = binary_function_at(binary, target, &callee_symbol);
    if (callee && !openmp_find_hook(callee_symbol)) { /* that one jumped to the runtime */
        symbol = callee_symbol;
        index = count_earlier(binary, callee->st_value, callee->st_value + callee->st_size,
                              FLOW_JUMP, &target);
    }
    const char *name = source_name(arena, symbol, strlen(symbol));
    return *name == '.' ? NULL : arena_printf(arena, "%s.omp%zu", name, index);
}

static const char *find_name(struct arena *arena, uintptr_t body, uintptr_t caller)
{
    struct dl_phdr_info *objects;
    size_t count = loaded_list(arena, &objects);
    const struct dl_phdr_info *object = objects;
    while (object < objects + count && !loaded_contains(object, body))
        object++;
    if (object == objects + count)
        return "(parallel)";
    struct binary binary;
    const char *name = NULL;
    if (!loaded_open(arena, object, &binary)) {
        const char *symbol = "";
        binary_function_at(&binary, body - object->dlpi_addr, &symbol);
        const char *suffix = strstr(symbol, GCC_SUFFIX);
        if (suffix)
            name = arena_printf(arena, "%s.omp%lu",
                                source_name(arena, symbol, (size_t)(suffix - symbol)),
                                strtoul(suffix + strlen(GCC_SUFFIX), NULL, 10));
        else if (loaded_contains(object, caller))
            name = name_by_caller(arena, &binary, caller - object->dlpi_addr);
        binary_close(&binary);
    }
    return name ? name
                : arena_printf(arena, "%s+0x%lx.omp", binary.file_name,
                               (unsigned long)(body - object->dlpi_addr));
}

static struct construct *make_construct(struct arena *scratch, any_function *body, uintptr_t caller)
{
    const char *name = caller ? find_name(scratch, (uintptr_t)body, caller) : "(task)";
    size_t size = strlen(name) + sizeof(".wait");
    struct construct *construct = arena_try_alloc(&memory, sizeof(*construct) + 2 * size);
    if (!construct)
        return NULL;
    char *names = (char *)(construct + 1);
    *construct = (struct construct){
        .body = body, .caller = caller, .name = names, .wait_name = names + size};
    stpcpy(names, name);
    stpcpy(stpcpy(names + size, name), ".wait");
    if (!caller) {
        construct->site =
            (struct site){.original = body, .name = names, .hash = name_key_of(names).hash};
        construct->stub = stub_for_site(&construct->site);
    }
    return construct;
}

static NOINLINE struct construct *try_construct(struct arena *scratch, any_function *body,
                                                uintptr_t caller)
{
    jmp_buf escape;
    scratch->escape = &escape;
    struct construct *volatile construct = NULL;
    if (setjmp(escape) == 0)
        construct = make_construct(scratch, body, caller);
    scratch->escape = NULL;
    return construct;
}

const struct construct *openmp_construct(any_function *body, uintptr_t caller)
{
    struct construct **bucket = &buckets[hash_mix(caller, (uintptr_t)body) % BUCKETS];
    for (const struct construct *known = LOAD_ACQUIRE(*bucket); known; known = known->next) {
        if (known->body == body && known->caller == caller)
            return known;
    }
    int saved_errno = errno;
    bool ignored = calls_ignore(true);
    struct thread *thread = pause_self();
    struct arena scratch = {0};
    struct construct *construct = try_construct(&scratch, body, caller);
    arena_release(&scratch);
    while (construct && !__atomic_compare_exchange_n(bucket, &construct->next, construct, true,
                                                     __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        continue;
    resume_self(thread);
    calls_ignore(ignored);
    errno = saved_errno;
    return construct;
}

void openmp_forget_names(void)
{
    for (size_t i = 0; i < BUCKETS; i++)
        STORE(buckets[i], NULL);
}
