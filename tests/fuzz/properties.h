/* What holds for any input to a parser. The fuzzers and the seeded unit tests both check it. */
#pragma once

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../unit/check.h"
#include "base/file.h"
#include "config/plan.h"
#include "events/catalog.h"

/* The names a to d are variables 0 to 3. */
static inline size_t find_letter(void *context, const char *text, size_t *variable,
                                 const char **error)
{
    (void)context;
    (void)error;
    *variable = (size_t)(*text - 'a');
    return *text >= 'a' && *text <= 'd';
}

/* A formula is refused with a reason, or has a value that is finite or absent. */
static inline void check_any_formula(struct arena *arena, const char *text)
{
    const char *error = NULL;
    const struct formula *formula = formula_parse(arena, text, find_letter, NULL, &error);
    CHECK(!formula != !error);
    if (formula)
        CHECK(!isinf(formula_evaluate(formula, (const double[]){0, 3, 1e300, NAN})));
}

/* A name has parts or a reason, and its canonical spelling means the same again. */
static inline void check_any_name(struct catalog *catalog, const char *name)
{
    struct named_event event = catalog_resolve(catalog, name);
    CHECK((event.verdict == EVENT_ENCODED) == (event.part_count > 0));
    CHECK((event.verdict == EVENT_ENCODED) == !event.problem);
    if (event.verdict == EVENT_MISTAKEN)
        return;
    CHECK(!strchr("=+-@", *event.name));
    CHECK(!event.name[strspn(event.name, WORD_CHARACTERS "-:=/,.")]);
    if (event.verdict != EVENT_ENCODED || event.renamed || strlen(event.name) > MAX_NAME_LENGTH)
        return;
    struct named_event again = catalog_resolve(catalog, event.name);
    CHECK_TEXT(again.name, event.name);
    CHECK_EQUAL(again.part_count, event.part_count);
    for (size_t i = 0; i < event.part_count; i++)
        CHECK(raw_events_alike(&again.parts[i].raw_event, &event.parts[i].raw_event));
}

static inline const struct plan *plan_of_text(struct arena *arena, const char *text, size_t length,
                                              struct plan_request request)
{
    int fd = memfd_create("config", 0);
    CHECK_EQUAL(file_write_all(fd, text, length), 0);
    char *environment[] = {arena_printf(arena, "REGIONSTAT_CONFIG=/proc/self/fd/%d", fd),
                           request.environment ? request.environment[0] : NULL, NULL};
    request.environment = environment;
    const struct plan *plan = plan_load(arena, &request);
    close(fd);
    return plan;
}

/* Whatever the config, the plan is within its limits and refers only to what it has. */
static inline void check_any_plan(const struct plan *plan)
{
    CHECK(plan->raw_event_count <= PLAN_MAX_RAW_EVENTS && plan->event_count <= PLAN_MAX_EVENTS);
    CHECK(plan->metric_count <= PLAN_MAX_METRICS && plan->label_count <= PLAN_MAX_LABELS);
    CHECK(plan->mistake_count <= PLAN_MAX_MISTAKES + 1 && *plan->output_dir);
    for (size_t i = 0; i < plan->raw_event_count; i++) {
        for (size_t j = 0; j < i; j++)
            CHECK(!raw_events_alike(&plan->raw_events[i], &plan->raw_events[j]));
    }
    double variables[VARIABLE_FIRST_EVENT + PLAN_MAX_EVENTS] = {0};
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct plan_event *event = &plan->events[i];
        CHECK((event->term_count == 0) == (event->unavailable != NULL));
        for (size_t j = 0; j < event->term_count; j++)
            CHECK(event->terms[j].raw_event < plan->raw_event_count);
        for (size_t j = 0; j < i; j++)
            CHECK(!same_word(event->name, plan->events[j].name));
        for (size_t j = 0; j < plan->metric_count; j++)
            CHECK(!same_word(event->name, plan->metrics[j].name));
    }
    for (size_t i = 0; i < plan->metric_count; i++) {
        const struct plan_metric *metric = &plan->metrics[i];
        for (size_t j = 0; j < metric->event_count; j++) {
            CHECK(metric->events[j] < plan->event_count);
            variables[VARIABLE_FIRST_EVENT + metric->events[j]] = NAN;
            CHECK(isnan(formula_evaluate(metric->formula, variables)));
            variables[VARIABLE_FIRST_EVENT + metric->events[j]] = 1;
        }
    }
}
