#include "results/distribution.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { FRACTION_BITS = 52, BIN_BITS = 7, MOST_DIGITS = 18 };

/* Positive doubles are in the order of their bits. */
static uint64_t bin_of(double ns)
{
    uint64_t bits;
    memcpy(&bits, &ns, sizeof(bits));
    return bits >> (FRACTION_BITS - BIN_BITS);
}

/* The first bin that is not below the time's own. */
static size_t place_of(const struct distribution *distribution, double ns)
{
    size_t low = 0;
    for (size_t high = distribution->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (bin_of(distribution->bins[middle].ns) < bin_of(ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void distribution_add(struct arena *arena, struct distribution *sum, double ns, uint64_t calls)
{
    if (calls == 0)
        return;
    size_t at = place_of(sum, ns);
    if (at == sum->count || bin_of(sum->bins[at].ns) != bin_of(ns)) {
        (void)ARENA_PUSH(arena, sum->bins, sum->count);
        memmove(sum->bins + at + 1, sum->bins + at, (sum->count - 1 - at) * sizeof(*sum->bins));
        sum->bins[at] = (struct distribution_bin){ns, 0};
    }
    struct distribution_bin *bin = &sum->bins[at];
    bin->calls += MIN(calls, UINT64_MAX - bin->calls);
    bin->ns += (ns - bin->ns) * ((double)calls / (double)bin->calls);
}

void distribution_add_all(struct arena *arena, struct distribution *sum,
                          const struct distribution *part)
{
    for (size_t i = 0; i < part->count; i++)
        distribution_add(arena, sum, part->bins[i].ns, part->bins[i].calls);
}

double distribution_percentile(const struct distribution *distribution, unsigned per_mille)
{
    __uint128_t all = 0;
    for (size_t i = 0; i < distribution->count; i++)
        all += distribution->bins[i].calls;
    __uint128_t so_far = 0;
    for (size_t i = 0; i < distribution->count; i++) {
        so_far += distribution->bins[i].calls;
        if (1000 * so_far >= per_mille * all)
            return (double)whole_number_near(distribution->bins[i].ns);
    }
    return NAN;
}

void distribution_spell(struct text *out, const struct distribution *distribution)
{
    for (size_t i = 0; i < distribution->count; i++) {
        text_add(out, i > 0 ? " " : "");
        text_add_unsigned(out, (uint64_t)whole_number_near(distribution->bins[i].ns));
        text_add_char(out, '=');
        text_add_unsigned(out, distribution->bins[i].calls);
    }
}

static bool take_number(const char **text, uint64_t *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9'; ++*text)
        *number = 10 * *number + (uint64_t)(**text - '0');
    return *text > start && *text - start <= MOST_DIGITS;
}

bool distribution_parse(struct arena *arena, struct distribution *sum, const char *text)
{
    for (uint64_t ns, calls;; distribution_add(arena, sum, (double)ns, calls)) {
        while (*text == ' ')
            text++;
        if (!*text)
            return true;
        if (!take_number(&text, &ns) || *text++ != '=' || !take_number(&text, &calls))
            return false;
    }
}
