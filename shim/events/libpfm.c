#include "events/libpfm.h"

#include <dlfcn.h>
#include <locale.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>
#include <unistd.h>

#include "events/core_pmus.h"
#include "events/cpu_model.h"
#include "events/name_list.h"

#define LIBRARY "libpfm.so.4"

/* The installed library may know more models than the header that this was built with. */
enum { MOST_MODELS = 4096 };

/* Some versions leak a little as they start, which a program's LeakSanitizer would fail it for. */
extern void __lsan_disable(void) __attribute__((weak, visibility("default")));
extern void __lsan_enable(void) __attribute__((weak, visibility("default")));

#define FUNCTIONS(X)           \
    X(pfm_initialize)          \
    X(pfm_terminate)           \
    X(pfm_strerror)            \
    X(pfm_get_pmu_info)        \
    X(pfm_get_event_next)      \
    X(pfm_get_event_info)      \
    X(pfm_get_event_attr_info) \
    X(pfm_get_os_event_encoding)

struct libpfm_library {
    void *handle;
    bool initialized_here; /* and not by the program, which may use libpfm4 itself */
    locale_t locale;       /* the thread's own; libpfm4 compares names by the locale */
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
};

static bool load_functions(struct libpfm_library *library)
{
    bool found = true;
#define LOAD_FUNCTION(name) found &= (library->name = dlsym(library->handle, #name)) != NULL;
    FUNCTIONS(LOAD_FUNCTION)
    return found;
}

/*
 * libpfm4 takes its options from the environment alone. The user's could make it print, or call
 * strtok() under the program; only the one that picks a table is let through. It must encode from
 * tables that it did not pick itself: those of another CPU, or of a model that it does not know.
 */
static int initialize(struct catalog *catalog, const struct libpfm_library *library)
{
    char **own = environ;
    char **filtered = NULL;
    size_t count = 0;
    for (char **entry = own; entry && *entry; entry++) {
        if (!word_after(*entry, "LIBPFM_") ||
            (!catalog->cpu_model && word_after(*entry, "LIBPFM_FORCE_PMU=")))
            *ARENA_PUSH(catalog->arena, filtered, count) = *entry;
    }
    *ARENA_PUSH(catalog->arena, filtered, count) = "LIBPFM_ENCODE_INACTIVE=1";
    *ARENA_PUSH(catalog->arena, filtered, count) = NULL;
    environ = filtered;
    int status = library->pfm_initialize();
    environ = own;
    return status;
}

static struct libpfm_model *table_named(struct catalog *catalog, const char *names)
{
    struct libpfm *libpfm = catalog->libpfm;
    for (const char *name; (name = list_next_item(catalog->arena, &names));) {
        for (size_t i = 0; i < libpfm->model_count; i++) {
            if (libpfm->models[i].is_cpu && same_word(libpfm->models[i].name, name))
                return &libpfm->models[i];
        }
    }
    return NULL;
}

/* By the CPU's identity where that is known: some versions of libpfm4 take Zen 4 for Zen 3. */
static void choose_tables(struct catalog *catalog, struct libpfm *libpfm)
{
    const struct known_cpu *first = cpu_of_core(catalog, 0);
    bool identified = first && first->table && !first->only_architectural;
    for (size_t i = 0; i < libpfm->model_count && identified; i++)
        libpfm->models[i].here &= !libpfm->models[i].is_cpu;
    for (size_t core = 0; core < core_pmus(catalog)->count; core++) {
        const struct known_cpu *cpu = cpu_of_core(catalog, core);
        struct libpfm_model *model = cpu ? table_named(catalog, cpu->names) : NULL;
        if (model) {
            model->here = true;
            model->core_types |= 1U << core;
        }
    }
    for (size_t i = 0; i < libpfm->model_count && !libpfm->cpu; i++) {
        struct libpfm_model *model = &libpfm->models[i];
        if (model->here && model->is_cpu)
            libpfm->cpu = model;
    }
}

static void list_models(struct catalog *catalog, struct libpfm *libpfm)
{
    struct arena *arena = catalog->arena;
    for (int id = 0; id < MOST_MODELS; id++) {
        pfm_pmu_info_t info = {.size = sizeof(info)};
        if (libpfm->library->pfm_get_pmu_info((pfm_pmu_t)id, &info) != PFM_SUCCESS)
            continue;
        enum libpfm_kind kind = info.type == PFM_PMU_TYPE_CORE         ? LIBPFM_CORE
                                : info.type == PFM_PMU_TYPE_OS_GENERIC ? LIBPFM_GENERIC
                                                                       : LIBPFM_UNCORE;
        bool chosen = catalog->cpu_model && kind != LIBPFM_GENERIC;
        *ARENA_PUSH(arena, libpfm->models, libpfm->model_count) = (struct libpfm_model){
            .name = arena_strdup(arena, info.name),
            .description = arena_strdup(arena, info.desc),
            .kind = kind,
            /* Intel's architectural table is there beside the model's, and for unknown ones. */
            .is_cpu = kind == LIBPFM_CORE && !same_word(info.name, "ix86arch"),
            .here = chosen ? same_word(info.name, catalog->cpu_model) : info.is_present,
            .general_counters = info.num_cntrs,
            .fixed_counters = info.num_fixed_cntrs,
            .first_event = info.first_event};
    }
    choose_tables(catalog, libpfm);
}

static const char *load(struct catalog *catalog, struct libpfm *libpfm)
{
    struct libpfm_library *library = arena_alloc(catalog->arena, sizeof(*library));
    library->handle = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library->handle || !load_functions(library)) {
        (void)dlerror(); /* or the program's next call would report our failure */
        return "it needs " LIBRARY ", which cannot be loaded; install libpfm4 (or libpfm)";
    }
    libpfm->library = library;
    library->locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    pfm_pmu_info_t info = {.size = sizeof(info)};
    if (library->pfm_get_pmu_info(PFM_PMU_NONE, &info) == PFM_ERR_NOINIT) {
        if (__lsan_disable)
            __lsan_disable();
        int status = initialize(catalog, library);
        if (__lsan_enable)
            __lsan_enable();
        if (status != PFM_SUCCESS)
            return arena_printf(catalog->arena, "it needs libpfm4, which fails to start: %s",
                                library->pfm_strerror(status));
        library->initialized_here = true;
    }
    list_models(catalog, libpfm);
    return NULL;
}

struct libpfm *libpfm_open(struct catalog *catalog)
{
    if (catalog->libpfm)
        return catalog->libpfm;
    struct libpfm *libpfm = catalog->libpfm = arena_alloc(catalog->arena, sizeof(*libpfm));
    catalog->wanted_library = !catalog->may_load_libraries;
    libpfm->problem = catalog->wanted_library
                          ? "it needs libpfm4, which cannot be loaded this early"
                          : load(catalog, libpfm);
    return libpfm;
}

void libpfm_close(struct catalog *catalog)
{
    const struct libpfm_library *library = catalog->libpfm ? catalog->libpfm->library : NULL;
    catalog->libpfm = NULL;
    if (!library)
        return;
    if (library->initialized_here)
        library->pfm_terminate();
    dlclose(library->handle);
    uselocale(library->locale);
}

size_t libpfm_events(struct catalog *catalog, struct libpfm_model *model)
{
    const struct libpfm_library *library = catalog->libpfm->library;
    int index = model->first_event;
    for (model->first_event = -1; index != -1; index = library->pfm_get_event_next(index)) {
        pfm_event_info_t info = {.size = sizeof(info)};
        if (library->pfm_get_event_info(index, PFM_OS_NONE, &info) == PFM_SUCCESS)
            *ARENA_PUSH(catalog->arena, model->events, model->event_count) =
                (struct libpfm_event){info.name, info.desc ? info.desc : "", index};
    }
    return model->event_count;
}

const struct libpfm_event *libpfm_find(struct catalog *catalog, struct libpfm_model *model,
                                       const char *name)
{
    size_t count = libpfm_events(catalog, model);
    for (size_t i = 0; i < count; i++) {
        if (same_word(model->events[i].name, name))
            return &model->events[i];
    }
    return NULL;
}

size_t libpfm_attributes(struct catalog *catalog, const struct libpfm_event *event,
                         struct libpfm_attribute **attributes)
{
    const struct libpfm_library *library = catalog->libpfm->library;
    size_t count = 0;
    *attributes = NULL;
    for (int i = 0;; i++) {
        pfm_event_attr_info_t info = {.size = sizeof(info)};
        if (library->pfm_get_event_attr_info(event->index, i, PFM_OS_PERF_EVENT, &info) !=
            PFM_SUCCESS)
            return count;
        *ARENA_PUSH(catalog->arena, *attributes, count) = (struct libpfm_attribute){
            info.name, info.desc ? info.desc : "", info.type == PFM_ATTR_UMASK};
    }
}

const char *libpfm_encode(struct catalog *catalog, const struct libpfm_model *model,
                          const char *text, struct perf_event_attr *attr)
{
    const struct libpfm_library *library = catalog->libpfm->library;
    *attr = (struct perf_event_attr){0};
    pfm_perf_encode_arg_t argument = {.attr = attr, .size = sizeof(argument)};
    int status = library->pfm_get_os_event_encoding(
        arena_printf(catalog->arena, "%s::%s", model->name, text), PFM_PLM3, PFM_OS_PERF_EVENT,
        &argument);
    return status == PFM_SUCCESS ? NULL : library->pfm_strerror(status);
}
