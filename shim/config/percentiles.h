/* The columns that a result has with `percentiles = yes`, after the metrics. */
#pragma once

#include "base/spelling.h"

#define RESULT_HISTOGRAM "histogram_ns"

static const struct percentile {
    char name[sizeof("p999_ns")];
    uint16_t per_mille;
} percentiles[] = {{"p50_ns", 500}, {"p90_ns", 900}, {"p99_ns", 990}, {"p999_ns", 999}};

/* 0 if the column is none of them. */
static inline unsigned percentile_named(const char *column)
{
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        if (same_word(column, percentiles[i].name))
            return percentiles[i].per_mille;
    }
    return 0;
}
