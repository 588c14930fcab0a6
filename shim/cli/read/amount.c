#include "cli/read/amount.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void amount_add(struct text *out, amount number)
{
    if (number >= 0 && number <= (amount)UINT64_MAX && number == (amount)(uint64_t)number)
        text_add_unsigned(out, (uint64_t)number);
    else if (isfinite((double)number))
        text_add_decimal(out, (double)number);
}

bool percent_parse(const char *text, double *percent)
{
    char *end;
    *percent = strtod(text, &end);
    return end != text && isfinite(*percent) && !end[strspn(end, "% ")];
}
