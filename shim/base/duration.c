#include "base/duration.h"

#include <string.h>

#include "base/clock.h"
#include "base/spelling.h"

#define NS_PER_DAY (86400 * NS_PER_SECOND)
#define LONGEST_NS (36525 * NS_PER_DAY)

static int64_t unit_ns(const char *word)
{
    static const struct {
        char word[sizeof("min")];
        int64_t ns;
    } units[] = {{"ns", 1},
                 {"us", 1000},
                 {"\u00b5s", 1000},
                 {"ms", 1000000},
                 {"s", NS_PER_SECOND},
                 {"sec", NS_PER_SECOND},
                 {"m", 60 * NS_PER_SECOND},
                 {"min", 60 * NS_PER_SECOND},
                 {"h", 3600 * NS_PER_SECOND},
                 {"d", NS_PER_DAY}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (same_word(word, units[i].word))
            return units[i].ns;
    }
    return 0;
}

bool duration_parse(const char *text, int64_t *ns)
{
    text += strspn(text, BLANKS);
    size_t whole = strspn(text, DIGITS);
    size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    const char *end = text + whole + (text[whole] == '.') + decimals;
    const char *word = end + strspn(end, BLANKS);
    double number = 0;
    for (size_t i = 0; i < whole; i++)
        number = 10 * number + (text[i] - '0');
    double fraction = 0;
    for (size_t i = decimals; i > 0; i--)
        fraction = (fraction + (text[whole + i] - '0')) / 10;
    number += fraction;
    int64_t unit = number == 0 && !*word ? 1 : unit_ns(word);
    if (whole + decimals == 0 || !unit || number * (double)unit > (double)LONGEST_NS)
        return false;
    *ns = whole_number_near(number * (double)unit);
    return true;
}
