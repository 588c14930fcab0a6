/* Signal-safe formatting against libc's. */
#include <locale.h>
#include <math.h>
#include <time.h>
#include <wchar.h>

#include "check.h"
#include "results/cell.h"
#include "results/csv_writer.h"
#include "results/run.h"
#include "results/timestamp.h"

static char buffer[1024];

#define FORMATTED(function, ...)            \
    ({                                      \
        struct text text = TEXT_IN(buffer); \
        function(&text, __VA_ARGS__);       \
        text_string(&text);                 \
    })

static void decimals_read_back(void)
{
    CHECK_TEXT(FORMATTED(text_add_decimal, 0.0), "0");
    CHECK_TEXT(FORMATTED(text_add_decimal, -0.25), "-0.25");
    CHECK_TEXT(FORMATTED(text_add_decimal, 2.0 / 3), "0.666666667");
    CHECK_TEXT(FORMATTED(text_add_decimal, 123456789012345.0), "123456789012345");
    for (int i = 0; i < 100000; i++) {
        double value = ldexp(1 + random_below(1U << 30), (int)random_below(400) - 200);
        CHECK(fabs(strtod(FORMATTED(text_add_decimal, value), NULL) / value - 1) < 1e-8);
    }
}

static void dates_match_gmtime(void)
{
    for (int i = 0; i < 100000; i++) {
        time_t seconds = (time_t)random_below(1U << 31) * 3;
        char expected[64];
        strftime(expected, sizeof(expected), "%FT%T.000123Z", gmtime(&seconds));
        CHECK_TEXT(FORMATTED(timestamp_add, seconds * 1000000000 + 123456), expected);
    }
}

static void characters_match_mbrtowc(void)
{
    CHECK(setlocale(LC_CTYPE, "C.UTF-8"));
    for (int i = 0; i < 1000000; i++) {
        char bytes[5] = {(char)(1 + random_below(255))};
        for (size_t j = 1; j < 4; j++)
            bytes[j] = (char)(0x78 + random_below(0x50));
        wchar_t character = 0;
        size_t length = mbrtowc(&character, bytes, 4, &(mbstate_t){0});
        CHECK_EQUAL(text_character_length(bytes), length > 4 || character > 0x10ffff ? 0 : length);
    }
}

static void cells_stay_text(void)
{
    CHECK_TEXT(FORMATTED(cell_add_text, "plain"), "plain");
    CHECK_TEXT(FORMATTED(cell_add_text, "\"\"a,\""), "\"\"\"\"\"a,\"\"\"");
    CHECK_TEXT(FORMATTED(cell_add_text, "@sum(a, b)"), "\"'@sum(a, b)\"");
    CHECK_TEXT(FORMATTED(path_add_name, "//\\a"), "/\\/\\/\\\\a");
    CHECK_TEXT(FORMATTED(cell_add_text, "/\xc3"), "/\\xc3");
}

static void file_names_stay_in_their_directory(void)
{
    CHECK_TEXT(FORMATTED(run_add_file_name, "../up"), "_._up");
    char name[400] = {0};
    char first[sizeof(buffer)];
    memset(name, 'x', sizeof(name) - 1);
    snprintf(first, sizeof(first), "%s", FORMATTED(run_add_file_name, name));
    name[300] = 'y';
    CHECK(strlen(first) < 100 && strcmp(first, FORMATTED(run_add_file_name, name)) != 0);
}

int main(void)
{
    decimals_read_back();
    dates_match_gmtime();
    characters_match_mbrtowc();
    cells_stay_text();
    file_names_stay_in_their_directory();
    return 0;
}
