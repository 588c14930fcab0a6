/* What a profile has numbers of: calls, time, the events and the metrics. */
#pragma once

#include "cli/read/name_index.h"
#include "events/formula.h"
#include "results/result_info.h"

struct profile;

enum measure_kind { KIND_BUILT_IN, KIND_EVENT, KIND_METRIC };

/* The first two measures; events and metrics follow as they are met. */
enum { MEASURE_CALLS, MEASURE_TIME };
#define NO_MEASURE NO_PLACE

/* Texts are NULL where no .ini gives them. */
struct measure {
    const char *name;
    enum measure_kind kind;
    const char *source;
    const char *encoding;
    const char *reason;
    const char *caveat;
    const char *formula_text;
    const struct formula *formula; /* NULL if unknown, or not the same in all results */
    size_t *inputs;
    size_t input_count;
    bool hardware;
    bool nanoseconds;
    bool is_ratio;
    bool conflicting; /* results disagree on its source, encoding or formula */
    bool has_values;
};

/* Letter case is ignored. NO_MEASURE if there is none. */
size_t measure_find(const struct profile *profile, const char *name);
size_t measure_add(struct profile *profile, const char *name, enum measure_kind kind);
/* Adds an .ini's events and metrics, with what it says of them. */
void measures_learn(struct profile *profile, const struct result_info *info);
/* Once every measure is known. */
void measures_parse_formulas(struct profile *profile);
