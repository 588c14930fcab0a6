#include "cli/profile/spell.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *spell_printable(struct arena *arena, const char *text)
{
    const char *odd = text;
    while (*odd >= ' ' && *odd <= '~')
        odd++;
    if (!*odd)
        return text;
    size_t size = sizeof("\\xNN") * strlen(text);
    struct text printable = text_in(arena_alloc(arena, size), size);
    text_add_printable(&printable, text, "");
    return text_string(&printable);
}

const char *spell_count(struct arena *arena, amount count)
{
    if (isnan(count))
        return "-";
    amount size = fabsl(count);
    if (size >= 1e19L || (size < 100 && size != (amount)(unsigned)size))
        return arena_printf(arena, "%.3Lg", count);
    char buffer[32];
    char *start = buffer + sizeof(buffer);
    uint64_t rest = (uint64_t)(size + 0.5L);
    for (unsigned digits = 0; rest > 0 || digits == 0; rest /= 10, digits++) {
        if (digits > 0 && digits % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + rest % 10);
    }
    if (count < 0)
        *--start = '-';
    return arena_strndup(arena, start, (size_t)(buffer + sizeof(buffer) - start));
}

const char *spell_fixed(struct arena *arena, double number, unsigned decimals, const char *suffix)
{
    if (!(fabs(number) < 1e9))
        return arena_printf(arena, "%.*f%s", (int)decimals, number, suffix);
    uint64_t scale = decimals == 1 ? 10 : 100;
    uint64_t scaled = (uint64_t)llrint(fabs(number) * (double)scale);
    char buffer[32];
    struct text digits = TEXT_IN(buffer);
    text_add(&digits, number < 0 ? "-" : "");
    text_add_unsigned(&digits, scaled / scale);
    text_add_char(&digits, '.');
    text_add_padded(&digits, scaled % scale, decimals);
    return arena_join(arena, STRINGS(text_string(&digits), suffix));
}

const char *spell_time(struct arena *arena, amount nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (isnan(nanoseconds))
        return "-";
    double time = (double)nanoseconds;
    size_t unit = 0;
    for (; fabs(time) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        time /= 1000;
    if (unit == 0 || fabs(time) >= 99.95)
        return arena_join(arena, STRINGS(spell_count(arena, round(time)), " ", units[unit]));
    return spell_fixed(arena, time, fabs(time) < 9.995 ? 2 : 1,
                       arena_join(arena, STRINGS(" ", units[unit])));
}

const char *spell_plural(struct arena *arena, amount count, const char *one, const char *many)
{
    return arena_printf(arena, "%s %s", spell_count(arena, count), count == 1 ? one : many);
}

const char *spell_number(struct arena *arena, const struct measure *measure, amount number)
{
    if (measure->nanoseconds)
        return spell_time(arena, number);
    bool has_fraction = (measure->is_value || measure->of_socket) && number != truncl(number);
    if ((measure->kind != KIND_METRIC && !has_fraction) || isnan(number) || fabsl(number) >= 1000)
        return spell_count(arena, number);
    if (number != 0 && fabsl(number) < 0.01L)
        return arena_printf(arena, "%.3Lg", number);
    return arena_printf(arena, "%.*Lf", fabsl(number) < 100 ? 3 : 1, number);
}

const char *spell_value(struct arena *arena, const struct measure *measure, struct value value)
{
    const char *number = spell_number(arena, measure, value.number);
    if (isnan(value.number) || (!value.partial && !value.scaled))
        return number;
    /* The amounts that a value lacks may be negative. */
    const char *partial = measure->is_value ? "?" : ">";
    return arena_printf(arena, "%s%s%s", value.partial ? partial : "", value.scaled ? "~" : "",
                        number);
}

const char *spell_measure(const struct measure *measure)
{
    if (measure->kind != KIND_BUILT_IN || !measure->nanoseconds)
        return measure->name;
    return strcmp(measure->name, "time_ns") == 0 ? "summed time" : "elapsed";
}

const char *spell_change(struct arena *arena, double percent)
{
    if (isnan(percent) || isinf(percent))
        return isnan(percent) ? "-" : "from 0";
    if (percent == 0)
        return "0%";
    return arena_printf(arena, fabs(percent) < 0.01 ? "%+.1g%%" : "%+.2f%%", percent);
}
