#include "cli/read/amount.h"

#include <math.h>

void amount_add(struct text *out, amount number)
{
    if (number >= 0 && number <= (amount)UINT64_MAX && number == (amount)(uint64_t)number)
        text_add_unsigned(out, (uint64_t)number);
    else if (isfinite((double)number))
        text_add_decimal(out, (double)number);
}
