#include "regions/mistake.h"

#include "base/say.h"
#include "events/added_values.h"
#include "regions/tree.h"

enum { MAX_MESSAGES = 32 };

static uint64_t reported[MAX_MESSAGES + 1];

static bool is_first(enum mistake mistake, uint64_t name_hash)
{
    if (LOAD(reported[MAX_MESSAGES]))
        return false;
    uint64_t identity = hash_mix(name_hash, mistake + 1) | 1;
    for (size_t i = 0; i <= MAX_MESSAGES; i++) {
        uint64_t holder = LOAD(reported[i]);
        if (!holder)
            holder = __sync_val_compare_and_swap(&reported[i], 0, identity);
        if (holder == identity)
            return false;
        if (!holder && i < MAX_MESSAGES)
            return true;
        if (!holder)
            SAY("more markers are mistaken; the results' notes column shows the rest");
    }
    return false;
}

bool mistake_report_stray(const struct name_key *key)
{
    if (!is_first(MISTAKE_STRAY, key->hash))
        return false;
    SAY("the end of region \"", key->text, "\" matches no open region in its thread; ignored");
    return true;
}

bool mistake_report_unclosed(const struct name *name, const char *ended)
{
    if (!is_first(MISTAKE_UNCLOSED, name->link.hash))
        return false;
    SAY("region \"", name_text(name), "\" was still open when \"", ended,
        "\" ended: it is unclosed, or the two overlap");
    return true;
}

bool mistake_report_limit(enum mistake limit)
{
    static const struct {
        const char *before;
        uint64_t number;
        const char *after;
    } limits[] = {
        [MISTAKE_NAME_TOO_LONG] = {"a region's name is longer than ", MAX_REGION_NAME, " bytes"},
        [MISTAKE_TOO_DEEP] = {"regions nest deeper than ", MAX_DEPTH, ""},
        [MISTAKE_TOO_MANY_PATHS] = {"a thread has more than ", MAX_PATHS, " call paths"},
        [MISTAKE_TOO_MUCH_RECURSION] = {"regions recurse in turn deeper than ", MAX_SHADOWS, ""},
        [MISTAKE_NO_MEMORY] = {"there is no memory for another region", 0, ""},
    };
    if (!is_first(limit, 0))
        return false;
    char digits[24];
    struct text number = TEXT_IN(digits);
    if (limits[limit].number)
        text_add_unsigned(&number, limits[limit].number);
    SAY(limits[limit].before, text_string(&number), limits[limit].after,
        "; such regions count in their parent, noted 'limit'");
    return true;
}

bool mistake_report_value_limit(enum mistake limit, uint64_t number)
{
    if (!is_first(limit, 0))
        return false;
    char digits[24];
    struct text text = TEXT_IN(digits);
    text_add_unsigned(&text, number);
    bool is_count = limit == MISTAKE_TOO_MANY_VALUES;
    SAY(is_count ? "REGION_ADD was given more than " : "REGION_ADD was given a name of over ",
        text_string(&text), is_count ? " names" : " bytes", "; such amounts are left out, and ",
        VALUE_OTHERS, " is empty in their rows");
    return true;
}

bool mistake_report_two_spellings(const char *column, const char *other, uint64_t key)
{
    if (!is_first(MISTAKE_TWO_SPELLINGS, key))
        return false;
    SAY(column, " and ", other, " are summed in one column, as letter case is ignored");
    return true;
}
