#include "results/timestamp.h"

#include "base/clock.h"

enum { SECONDS_PER_DAY = 86400, FIELDS = 6 };

static bool is_leap(unsigned year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static unsigned days_in(unsigned year, unsigned month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && is_leap(year));
}

static void add_fields(struct text *text, int64_t ns, const char *const separators[FIELDS])
{
    uint64_t seconds = (uint64_t)(ns / NS_PER_SECOND);
    uint64_t day = seconds / SECONDS_PER_DAY;
    unsigned year = 1970;
    unsigned month = 1;
    for (; day >= 365U + is_leap(year); year++)
        day -= 365U + is_leap(year);
    for (; day >= days_in(year, month); month++)
        day -= days_in(year, month);
    const uint64_t fields[FIELDS] = {
        year, month, day + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60};
    for (size_t i = 0; i < FIELDS; i++) {
        text_add_padded(text, fields[i], 2);
        text_add(text, separators[i]);
    }
}

void timestamp_add(struct text *text, int64_t ns)
{
    add_fields(text, ns, STRINGS("-", "-", "T", ":", ":", "."));
    text_add_padded(text, (uint64_t)(ns % NS_PER_SECOND / 1000), 6);
    text_add_char(text, 'Z');
}

int64_t timestamp_parse(const char *text)
{
    struct tm fields = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    if (!rest || fields.tm_year < 1970 - 1900 || fields.tm_year > 2200 - 1900)
        return 0;
    int64_t ns = timegm(&fields) * NS_PER_SECOND;
    for (int64_t unit = NS_PER_SECOND / 10; *rest && *++rest >= '0' && *rest <= '9'; unit /= 10)
        ns += (*rest - '0') * unit;
    return ns;
}

void timestamp_add_compact(struct text *text, int64_t ns)
{
    add_fields(text, ns, STRINGS("", "", "-", "", "", ""));
}
