#include "results/problems.h"

#include "base/environment.h"
#include "base/hash_table.h"
#include "base/say.h"

#define ENV_TOLD "REGIONSTAT_TOLD"

static const char *refusal_to_tell(const struct schedule *schedule, size_t event)
{
    const struct plan_event *column = &schedule->plan->events[event];
    return column->optional ? NULL : schedule_event_refusal(schedule, column);
}

static bool is_refused_for(const struct schedule *schedule, size_t event, const char *reason)
{
    const char *refusal = refusal_to_tell(schedule, event);
    return refusal && strcmp(refusal, reason) == 0;
}

/* One line for all the events that share a reason, when the first of them comes up. */
static void tell_refusal(const struct schedule *schedule, size_t first, const char *reason)
{
    for (size_t i = 0; i < first; i++) {
        if (is_refused_for(schedule, i, reason))
            return;
    }
    char buffer[512];
    struct text names = TEXT_IN(buffer);
    for (size_t i = first; i < schedule->plan->event_count; i++) {
        if (is_refused_for(schedule, i, reason))
            TEXT_ADD(&names, i > first ? ", " : "", schedule->plan->events[i].name);
    }
    SAY("cannot count ", text_string(&names), names.error ? "...: " : ": ", reason);
}

bool problems_tell(const struct schedule *schedule, bool silently)
{
    const struct plan *plan = schedule->plan;
    bool any = plan->mistake_count > 0;
    for (size_t i = 0; i < plan->mistake_count && !silently; i++)
        SAY(plan->mistakes[i]);
    for (size_t i = 0; i < plan->event_count; i++) {
        const char *reason = refusal_to_tell(schedule, i);
        any |= reason != NULL;
        if (reason && !silently)
            tell_refusal(schedule, i, reason);
    }
    const struct sampler *sampler = &schedule->sampler;
    if (sampler->refusal && !silently)
        SAY("cannot sample ", sampler->name, ": ", sampler->refusal);
    return any || sampler->refusal;
}

bool problems_were_told(struct arena *arena, const struct schedule *schedule, const struct run *run,
                        char ***environment)
{
    const struct plan *plan = schedule->plan;
    uint64_t hash = hash_add_text(hash_add_text(0, plan->output_dir), schedule->sampler.refusal);
    for (size_t i = 0; i < plan->mistake_count; i++)
        hash = hash_add_text(hash, plan->mistakes[i]);
    for (size_t i = 0; i < plan->event_count; i++) {
        if (refusal_to_tell(schedule, i))
            hash = hash_add_text(hash_add_text(hash, plan->events[i].name),
                                 refusal_to_tell(schedule, i));
    }
    char buffer[24];
    struct text digits = TEXT_IN(buffer);
    text_add_unsigned(&digits, hash);
    text_string(&digits);
    const char *told = environment_get(*environment, ENV_TOLD);
    if (told && strcmp(told, buffer) == 0)
        return true;
    *environment = environment_with(arena, *environment, ENV_TOLD, buffer);
    return run->launch.rank > 0 || schedule->pass != ALL_PASSES;
}
