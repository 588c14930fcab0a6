/* Tells the user of mistaken markers, once for each name. Each returns whether it printed. */
#pragma once

#include "regions/name.h"

enum mistake {
    MISTAKE_STRAY,
    MISTAKE_UNCLOSED,
    MISTAKE_NAME_TOO_LONG,
    MISTAKE_TOO_DEEP,
    MISTAKE_TOO_MANY_PATHS,
    MISTAKE_TOO_MUCH_RECURSION,
    MISTAKE_NO_MEMORY,
    MISTAKE_VALUE_NAME_TOO_LONG,
    MISTAKE_TOO_MANY_VALUES,
    MISTAKE_TWO_SPELLINGS,
};

bool mistake_report_stray(const struct name_key *key);
bool mistake_report_unclosed(const struct name *name, const char *ended);
bool mistake_report_limit(enum mistake limit);
bool mistake_report_value_limit(enum mistake limit, uint64_t number);
bool mistake_report_two_spellings(const char *column, const char *other, uint64_t key);
