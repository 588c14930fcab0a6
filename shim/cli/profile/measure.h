/* What a profile has numbers of: calls, time, the events and the metrics. */
#pragma once

#include "cli/read/name_index.h"
#include "events/formula.h"
#include "results/result_info.h"

struct profile;

enum measure_kind { KIND_BUILT_IN, KIND_EVENT, KIND_METRIC };

/* The built-in measures; events and metrics follow as they are met. Time is summed over threads. */
enum { MEASURE_CALLS, MEASURE_ELAPSED, MEASURE_TIME, BUILT_IN_MEASURES };
#define NO_MEASURE NO_PLACE

/* Texts are NULL where no .ini gives them. */
struct measure {
    const char *name;
    enum measure_kind kind;
    const char *source;
    const char *encoding;
    const char *unit;
    const char *reason;
    const char *caveat;
    const char *formula_text;
    const struct formula *formula; /* NULL if unknown, or not the same in all results */
    size_t *inputs;
    size_t input_count;
    unsigned per_mille; /* not 0 for a metric that is a percentile */
    bool hardware;
    bool of_socket;
    bool has_coverage;
    bool nanoseconds;
    bool is_ratio;
    bool is_value;    /* the program's own, from REGION_ADD */
    bool conflicting; /* results disagree on its source, encoding or formula */
    bool has_values;
};

/* Whether results give it with and without nested regions. */
static inline bool measure_has_self(const struct measure *measures, size_t index)
{
    return index == MEASURE_TIME || measures[index].kind == KIND_EVENT;
}

/* Letter case is ignored. NO_MEASURE if there is none. */
size_t measure_find(const struct profile *profile, const char *name);
size_t measure_add(struct profile *profile, const char *name, enum measure_kind kind);
void measures_add_built_in(struct profile *profile);
/* Adds an .ini's events and metrics, with what it says of them. */
void measures_learn(struct profile *profile, const struct result_info *info);
/* Whether it is a socket event, or a formula over one. */
bool measure_rests_on_socket(const struct profile *profile, size_t index);
/* Once every measure is known. */
void measures_parse_formulas(struct profile *profile);
