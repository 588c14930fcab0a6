#include "functions/functions.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <sched.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/say.h"
#include "base/signal_shield.h"
#include "functions/annotations/annotations.h"
#include "functions/calls.h"
#include "functions/doubts.h"
#include "functions/findings.h"
#include "functions/loaded.h"
#include "functions/mpi/mpi.h"
#include "functions/object.h"
#include "functions/omissions.h"
#include "functions/openmp/openmp.h"
#include "functions/services.h"
#include "functions/stubs.h"
#include "runtime/calibration.h"
#include "runtime/pause.h"
#include "runtime/process.h"

/* What is kept of a loaded object. */
struct known {
    struct known *next;
    const void *headers;
    uint8_t *stubs;
    size_t stubs_size;
    struct patch_list patches;
    bool may_be_unloaded;
};

/* Changed only within run_unmeasured(). */
static struct {
    struct arena lasting;
    struct arena scratch;
    const struct plan *plan; /* NULL unless something is to be patched */
    struct selection_request request;
    struct selection_request linker_request; /* for its hook alone */
    bool *marked; /* for each pattern: the tree knows that it has matched */
    const struct r_debug *linker;
    struct known *known;
    struct known *spare;
    const char *blind_to_loads; /* why, or NULL */
    bool may_find_more;         /* the program can load a library or start another */
    bool has_omissions;
    bool judged;
    bool has_started;
    bool is_unloading;   /* a library that is known may be gone from memory */
    bool has_namespaces; /* other than the program's */
    pid_t worker;        /* the process, if one of its threads is within run_unmeasured() */
} state;

static void at_linker_event(void);

static const void *find_hook(const struct binary *binary, const char *symbol)
{
    const struct hook *hook = services_find_hook(binary, symbol);
    if (!hook && state.plan->markers)
        hook = annotations_find_hook(symbol);
    if (!hook && state.plan->mpi)
        hook = mpi_find_hook(symbol);
    return hook || !state.plan->openmp ? hook : openmp_find_hook(symbol);
}

/* Debuggers stop at this function. Interposing dlopen() would change whose paths it searches. */
static const struct hook linker_hook = {"_dl_debug_state", SERVICE_NOTIFY, at_linker_event};

static const void *find_linker_hook(const struct binary *binary, const char *symbol)
{
    (void)binary;
    return hook_among(&linker_hook, 1, symbol);
}

static bool imports_a_way_to_more_code(const struct binary *binary)
{
    const char *const ways[] = {"dlopen", "dlmopen", "execl",   "execv",      "fexecve",
                                "system", "popen",   "wordexp", "posix_spawn"};
    return binary_imports_any(binary, ways, COUNT_OF(ways));
}

static void note_libc(const struct object *object)
{
    for (size_t i = 0; i < object->binary.file.segment_count; i++) {
        const Elf64_Phdr *segment = &object->binary.file.segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            calls_libc = (struct address_range){object->bias + segment->p_vaddr, segment->p_memsz};
    }
}

static void note_linker_hook(const struct function_list *hooks)
{
    if (hooks->count > 0 && hooks->functions->moved)
        state.blind_to_loads = NULL;
    else if (hooks->count > 0)
        state.blind_to_loads =
            arena_printf(&state.lasting, "the dynamic linker's hook cannot be patched: %s",
                         hooks->functions->refusal);
}

static bool open_file(struct arena *scratch, struct object *object)
{
    const char *refusal = loaded_open_alone(scratch, object->loaded, &object->binary);
    if (refusal) {
        omissions_add(&state.lasting,
                      arena_printf(scratch, "the functions of %s", object->binary.path), refusal);
        state.has_omissions = true;
    }
    return !refusal;
}

/* Selects the object's functions. Returns false if its file cannot be read. */
static bool examine(struct arena *scratch, struct object *object, bool is_linker)
{
    const struct selection_request *request = is_linker ? &state.linker_request : &state.request;
    struct inquiry inquiry;
    findings_inquire(&inquiry, object, request);
    if (findings_recall(scratch, &inquiry, object))
        return true;
    if (!open_file(scratch, object))
        return false;
    if (is_linker) /* it usually exports its hook */
        object->selection = selection_make(scratch, &object->binary, request);
    if (object->selection.count == 0) {
        binary_add_debug_file(scratch, &object->binary);
        object->selection = selection_make(scratch, &object->binary, request);
    }
    object->may_find_more = imports_a_way_to_more_code(&object->binary);
    if (patch_check_entries(object))
        findings_note(&inquiry, object);
    return true;
}

/* Returns whether the object could be examined. */
static bool take_on(struct arena *scratch, const struct dl_phdr_info *info, struct object *object)
{
    *object = (struct object){.loaded = info, .bias = info->dlpi_addr};
    bool is_linker = state.linker && loaded_contains(info, state.linker->r_brk);
    if (loaded_is_foreign(info) || !examine(scratch, object, is_linker))
        return false;
    if (strcmp(object->binary.file_name, LIBC_SO) == 0)
        note_libc(object);
    patch_object(scratch, &state.lasting, object);
    if (is_linker)
        note_linker_hook(&object->selection);
    if (state.plan->openmp)
        state.has_omissions |= !openmp_adopt(&state.lasting, object);
    if (state.plan->mpi)
        state.has_omissions |= !mpi_adopt(&state.lasting, object);
    if (state.plan->markers)
        state.has_omissions |= !annotations_adopt(&state.lasting, object);
    state.has_omissions |=
        omissions_add_refusals(&state.lasting, &object->binary, &object->selection);
    state.may_find_more |= object->may_find_more;
    return true;
}

/* Returns how many of `loaded` are new, and moves those to its front. */
static size_t forget_unloaded(struct dl_phdr_info loaded[], size_t count)
{
    for (struct known **link = &state.known, *known; (known = *link);) {
        size_t end = count;
        while (end > 0 && loaded[end - 1].dlpi_phdr != known->headers)
            end--;
        if (end > 0) {
            memmove(&loaded[end - 1], &loaded[end], (count - end) * sizeof(*loaded));
            count--;
            link = &known->next;
            continue;
        }
        if (known->stubs)
            memory_unmap(known->stubs, known->stubs_size);
        openmp_forget_names();
        *link = known->next;
        known->next = state.spare;
        state.spare = known;
    }
    return count;
}

static void rebind_ifuncs(struct arena *scratch, struct object objects[], size_t count)
{
    for (struct object *user = objects; user < objects + count; user++) {
        for (const struct object *definer = objects; definer < objects + count; definer++) {
            if (!definer->indirects)
                continue;
            if (!user->binary.file.bytes && !open_file(scratch, user))
                break;
            indirect_rebind(definer, user);
        }
    }
}

/* From 2.35 on, glibc raises this version for a second namespace. LD_AUDIT has one from the start.
 */
static void notice_namespaces(void)
{
    bool has_namespaces = state.linker && state.linker->r_version > 1;
    if (has_namespaces && !state.has_namespaces && state.has_started)
        omissions_add(&state.lasting, "libraries that dlmopen loads",
                      "they are copies apart from the program's own, and are not patched");
    state.has_namespaces = has_namespaces;
}

static void update_objects(struct arena *scratch)
{
    struct dl_phdr_info *loaded;
    size_t count = loaded_list(scratch, &loaded);
    count = forget_unloaded(loaded, count);
    state.is_unloading = false;
    notice_namespaces();
    struct object *objects = arena_alloc(scratch, count * sizeof(*objects));
    size_t examined = 0;
    for (size_t i = 0; i < count; i++) {
        struct known *known =
            state.spare ? state.spare : arena_alloc(&state.lasting, sizeof(*known));
        state.spare = known->next;
        *known = (struct known){.next = state.known,
                                .headers = loaded[i].dlpi_phdr,
                                .may_be_unloaded = state.has_started};
        state.known = known;
        struct object *object = &objects[examined];
        if (take_on(scratch, &loaded[i], object)) {
            known->stubs = object->stubs;
            known->stubs_size = object->stubs_size;
            known->patches = object->patches;
            examined++;
        }
    }
    rebind_ifuncs(scratch, objects, examined);
    for (size_t i = 0; i < examined; i++)
        binary_close(&objects[i].binary);
    for (size_t i = 0; i < state.request.pattern_count; i++) {
        if (state.request.patterns[i].matches > 0 && !state.marked[i])
            omissions_mark_match(state.request.patterns[i].text);
        state.marked[i] = state.request.patterns[i].matches > 0;
    }
}

static void judge_patterns(struct arena *scratch)
{
    (void)scratch;
    state.judged = true;
    for (size_t i = 0; i < state.request.pattern_count; i++)
        state.has_omissions |= omissions_judge(&state.lasting, &state.request.patterns[i]);
    if (state.plan->openmp)
        state.has_omissions |= openmp_judge(&state.lasting);
    if (state.plan->mpi)
        state.has_omissions |= mpi_judge(&state.lasting);
    if (state.plan->markers)
        state.has_omissions |= annotations_judge(&state.lasting);
}

typedef void step_function(struct arena *scratch);

/* If memory runs out, the program goes on with what is patched. */
static void run_step(void *step)
{
    jmp_buf escape;
    state.scratch.escape = state.lasting.escape = &escape;
    if (setjmp(escape) == 0) {
        ((step_function *)step)(&state.scratch);
    } else {
        findings_abandon();
        SAY("out of memory; some functions are not measured");
        state.has_omissions = true;
    }
}

/* No region sees the step. It has a stack of its own, as the demangler may need a deep one. */
static void run_unmeasured(step_function *step)
{
    enum { STACK_SIZE = (2 << 20) - SMALLEST_PAGE }; /* too small to be given a huge page */
    int saved_errno = errno;
    bool ignored = calls_ignore(true);
    struct thread *thread = pause_self();
    struct signal_shield shield = signal_shield_raise();
    /* The dynamic linker's lock keeps loads apart; this keeps an exit apart from a load. */
    while (__atomic_exchange_n(&state.worker, getpid(), __ATOMIC_ACQUIRE) == getpid())
        sched_yield();
    char *stack = memory_map(STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (stack) {
        call_on_stack(run_step, (void *)step, stack + STACK_SIZE);
        memory_unmap(stack, STACK_SIZE);
    } else {
        run_step((void *)step);
    }
    arena_release(&state.scratch);
    STORE_RELEASE(state.worker, 0);
    signal_shield_lower(&shield);
    resume_self(thread);
    calls_ignore(ignored);
    errno = saved_errno;
}

static void before_unloading(struct arena *scratch)
{
    (void)scratch;
    for (const struct known *known = state.known; known; known = known->next) {
        if (known->may_be_unloaded && !state.is_unloading)
            doubts_check_patches(known->patches);
    }
    state.is_unloading = true;
}

static void at_linker_event(void)
{
    if (state.linker->r_state == RT_CONSISTENT)
        run_unmeasured(update_objects);
    else if (state.linker->r_state == RT_DELETE)
        run_unmeasured(before_unloading);
}

static void do_nothing(void)
{
}

static void start(struct arena *scratch)
{
    const struct plan *plan = state.plan;
    omissions_prepare(&state.lasting);
    struct pattern *patterns =
        arena_alloc(&state.lasting, plan->function_count * sizeof(*patterns));
    for (size_t i = 0; i < plan->function_count; i++)
        patterns[i] = pattern_parse(&state.lasting, plan->functions[i]);
    state.request = (struct selection_request){.patterns = patterns,
                                               .pattern_count = plan->function_count,
                                               .skips_outlined = plan->openmp,
                                               .find_hook = find_hook};
    state.marked = arena_alloc(&state.lasting, plan->function_count);
    state.linker = dlsym(RTLD_DEFAULT, "_r_debug");
    state.linker_request.find_hook = find_linker_hook;
    hooks_expect(&state.linker_request, &linker_hook, 1);
    services_prepare(&state.request);
    if (plan->openmp)
        openmp_prepare(&state.request);
    if (plan->mpi)
        mpi_prepare(&state.request);
    if (plan->markers)
        state.has_omissions |= !annotations_prepare(&state.lasting, &state.request, plan->markers);
    stubs_prepare();

    static struct site probe = {.original = do_nothing, .name = CALIBRATION_PROBE_NAME};
    probe.hash = name_key_of(probe.name).hash;
    calibration_probe = stub_for_site(&probe);

    state.blind_to_loads = "the dynamic linker has no hook for debuggers";
    /* These read more of a library than is handed down. */
    if (!plan->openmp && !plan->mpi && !plan->markers)
        findings_inherit(scratch, &state.request);
    update_objects(scratch);
    state.has_started = true;
    findings_hand_down(&state.lasting);
    if (state.blind_to_loads && state.may_find_more) {
        omissions_add(&state.lasting, "libraries that are loaded later", state.blind_to_loads);
        state.has_omissions = true;
    }
    if (!state.may_find_more && omissions_is_judge())
        judge_patterns(scratch);
}

bool functions_start(void)
{
    const struct plan *plan = process.schedule->plan;
    if (!plan_patches_code(plan))
        return false;
    state.plan = plan;
    run_unmeasured(start);
    return state.has_omissions;
}

/* It may be in a signal handler, so it gives way to a thread that is loading a library. */
void functions_check_patches(void)
{
    if (!state.plan || state.plan->function_count == 0 || !process_has_result())
        return;
    int saved_errno = errno;
    pid_t pid = process.own->pid;
    struct signal_shield shield = signal_shield_raise();
    if (__atomic_exchange_n(&state.worker, pid, __ATOMIC_ACQUIRE) != pid) {
        struct thread *thread = pause_self();
        for (const struct known *known = state.known; known; known = known->next) {
            if (!known->may_be_unloaded || !state.is_unloading)
                doubts_check_patches(known->patches);
        }
        resume_self(thread);
        STORE_RELEASE(state.worker, 0);
    }
    signal_shield_lower(&shield);
    errno = saved_errno;
}

int functions_finish(int status)
{
    if (!state.plan || !process_has_result())
        return status;
    functions_check_patches();
    if (!state.judged && omissions_is_judge())
        run_unmeasured(judge_patterns);
    return status == 0 && state.plan->strict && state.has_omissions ? EXIT_NOT_STARTED : status;
}
