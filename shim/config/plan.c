#include "config/plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <locale.h>
#include <string.h>

#include "base/environment.h"
#include "base/file.h"
#include "config/loader.h"
#include "events/core_pmus.h"

enum { LONGEST_CHOSEN_NAME = 128, THREADS_KEPT = 10000 };

bool loader_gave_up(const struct loader *loader)
{
    return loader->plan->mistake_count > PLAN_MAX_MISTAKES;
}

void loader_mistake(struct loader *loader, const char *origin, const char *format, ...)
{
    struct plan *plan = loader->plan;
    if (loader_gave_up(loader))
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vprintf(loader->arena, format, arguments);
    va_end(arguments);
    if (plan->mistake_count == PLAN_MAX_MISTAKES)
        cause = "too many mistakes; the rest is ignored";
    const char *line = arena_printf(loader->arena, "%s: %s", origin, cause);
    if (plan->mistake_count == 0 || strcmp(line, plan->mistakes[plan->mistake_count - 1]) != 0)
        *ARENA_PUSH(loader->arena, plan->mistakes, plan->mistake_count) = line;
}

/* Letters beyond ASCII start at U+00C0; before that come controls and signs. */
static size_t name_character_length(const char *text)
{
    if ((unsigned char)*text >= 0xc3)
        return text_character_length(text);
    return *text && strchr(WORD_CHARACTERS ".-", *text);
}

bool loader_check_name(struct loader *loader, const char *origin, const char *name)
{
    size_t length = 0;
    size_t dashes = 0;
    for (size_t step; (step = name_character_length(name + length)) > 0; length += step)
        dashes += name[length] == '-';
    if (!name[length] && !strchr(DIGITS ".-", *name) && length <= LONGEST_CHOSEN_NAME &&
        dashes <= MAX_NAME_DASHES)
        return true;
    loader_mistake(loader, origin,
                   "%s is not a name: use a letter, then letters, digits, '_', '-' or '.', up to "
                   "%d bytes and %d dashes",
                   word_quoted(loader->arena, name), LONGEST_CHOSEN_NAME, MAX_NAME_DASHES);
    return false;
}

const struct plan *plan_load(struct arena *arena, const struct plan_request *request)
{
    int saved_errno = errno;
    struct plan *plan = arena_alloc(arena, sizeof(*plan));
    *plan = (struct plan){.output_dir = "regionstat.out",
                          .compensate = true,
                          .checkpoint = true,
                          .recorder = true,
                          .threads_kept = THREADS_KEPT};
    struct loader loader = {.arena = arena,
                            .request = request,
                            .plan = plan,
                            .catalog = {.arena = arena,
                                        .cpu_model = request->cpu_model,
                                        .sysfs = request->sysfs,
                                        .may_load_libraries = request->may_load_libraries}};
    settings_read(&loader, true);
    for (size_t i = 0; i < loader.setting_count; i++)
        loader.settings[i].key->apply(&loader, &loader.settings[i]);
    if (plan->interval_ns > 0 && !plan->recorder) {
        loader_mistake(&loader, loader.interval_origin,
                       "intervals are kept by the recorder, which 'recorder = no' turns off");
        plan->interval_ns = 0;
    }
    columns_build(&loader);
    sampling_build(&loader);
    plan->definitions = loader.catalog.definitions;
    plan->definition_count = loader.catalog.definition_count;
    plan->hybrid_cpu = loader.catalog.cores && loader.catalog.cores->count > 1;
    plan->needs_libraries = loader.catalog.wanted_library;
    catalog_close(&loader.catalog);
    errno = saved_errno;
    return plan;
}

bool plan_config_is_pipe(char *const environment[])
{
    const char *path = environment_get(environment, "REGIONSTAT_CONFIG");
    struct stat status;
    return path && file_status_at(path, &status, 0) == 0 && S_ISFIFO(status.st_mode);
}

bool plan_may_patch_code(struct arena *arena, char *const environment[])
{
    if (plan_config_is_pipe(environment))
        return true;
    const struct plan_request request = {.environment = environment};
    struct plan plan = {0};
    struct loader loader = {.arena = arena, .request = &request, .plan = &plan};
    settings_read(&loader, false);
    for (size_t i = 0; i < loader.setting_count; i++) {
        if (strcmp(loader.settings[i].key->section, "regions") == 0)
            loader.settings[i].key->apply(&loader, &loader.settings[i]);
    }
    return plan_patches_code(&plan);
}

const struct plan *plan_for_events(struct arena *arena, const char *events)
{
    char *const environment[] = {arena_printf(arena, "REGIONSTAT_EVENTS=%s", events), NULL};
    return plan_load(arena, &(struct plan_request){.environment = environment});
}

bool plan_selects_program(const struct plan *plan, const char *path)
{
    if (plan->program_count == 0)
        return true;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    bool selected = false;
    /* In a multibyte locale, fnmatch() allocates. */
    locale_t locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    for (size_t i = 0; i < plan->program_count && !selected; i++) {
        const char *pattern = plan->programs[i];
        selected = fnmatch(pattern, strchr(pattern, '/') ? path : name, 0) == 0;
    }
    uselocale(locale);
    return selected;
}
