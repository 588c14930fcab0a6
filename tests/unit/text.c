/* Signal-safe formatting against libc's. */
#include <locale.h>
#include <math.h>
#include <time.h>
#include <unistd.h>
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

static void check_whole_number(uint64_t value)
{
    char expected[32];
    snprintf(expected, sizeof(expected), "%" PRIu64, value);
    CHECK_TEXT(FORMATTED(text_add_unsigned, value), expected);
    snprintf(expected, sizeof(expected), "%09" PRIu64, value);
    CHECK_TEXT(FORMATTED(text_add_padded, value, 9), expected);
}

static void whole_numbers_match_printf(void)
{
    for (uint64_t four = 0; four < 10000; four++)
        check_whole_number(four * 10001);
    for (uint64_t power = 1, digits = 1; digits <= TEXT_MOST_DIGITS; digits++, power *= 10) {
        check_whole_number(power - 1);
        check_whole_number(power);
    }
    check_whole_number(UINT64_MAX);
    for (int i = 0; i < 100000; i++)
        check_whole_number(((uint64_t)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX)) >>
                           random_below(64));
}

static void write_rows(struct text *out)
{
    static const struct {
        int64_t tid;
        const char *thread;
    } rows[] = {{7, "a"}, {7, "a"}, {7, "-b"}, {8, "-b"}, {8, "longer than a thread's name"},
                {8, "-b"}};
    struct arena arena = {0};
    struct result_info info = result_info_empty();
    struct process_info process = process_info_empty();
    process.pid = 5;
    info.processes = &process;
    struct csv_writer writer = csv_begin(&arena, out, &info, 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (enum result_column column = 0; column < COLUMN_NOTES; column++)
            writer.row.cells[column].number = NO_NUMBER;
        writer.row.cells[COLUMN_TID].number = rows[i].tid;
        writer.row.cells[COLUMN_THREAD].text = rows[i].thread;
        writer.row.cells[COLUMN_REGION].text = "name";
        writer.row.cells[COLUMN_PATH].text = "/name;";
        writer.row.cells[COLUMN_CALLS].number = -INT64_MAX;
        csv_write_row(&writer);
    }
    arena_release(&arena);
}

static void rows_are_whole_wherever_the_buffer_ends(void)
{
#define ROW(thread) ",,,5,0,,," thread ",,,name,\"/name;\",,-9223372036854775807,,,,,,\n"
    static const char expected[] = ROW("7,a") ROW("7,a") ROW("7,'-b") ROW("8,'-b")
        ROW("8,\"longer than a thread's name\"") ROW("8,'-b");
    for (size_t size = 2; size < 100; size++) {
        int ends[2];
        CHECK(pipe(ends) == 0);
        struct text out = text_to_file(malloc(size), size, ends[1]);
        write_rows(&out);
        CHECK_EQUAL(text_flush(&out), 0);
        memset(buffer, 0, sizeof(buffer));
        CHECK(read(ends[0], buffer, sizeof(buffer) - 1) > 0);
        CHECK_TEXT(buffer, expected);
        free(out.data);
        close(ends[0]);
        close(ends[1]);
    }
}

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
    whole_numbers_match_printf();
    rows_are_whole_wherever_the_buffer_ends();
    decimals_read_back();
    dates_match_gmtime();
    characters_match_mbrtowc();
    cells_stay_text();
    file_names_stay_in_their_directory();
    return 0;
}
