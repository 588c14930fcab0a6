/* However a file is typed or saved, the same lines come out. */
#include "base/ini_file.h"
#include "base/spelling.h"
#include "random_text.h"

static struct arena arena;

static void note_line(void *context, const struct ini_line *line)
{
    const char **notes = context;
    const char *note = line->kind == INI_SECTION ? arena_printf(&arena, "[%s]", line->section)
                       : line->kind == INI_KEY
                           ? arena_printf(&arena, "%s=<%s>", line->key, line->value)
                       : line->kind == INI_CONTINUATION ? arena_printf(&arena, "+<%s>", line->value)
                                                        : arena_printf(&arena, "!%u", line->number);
    *notes = arena_printf(&arena, "%s%s", *notes, note);
}

static const char *lines_of(const char *text)
{
    const char *notes = "";
    ini_file_parse(&arena, text, strlen(text), note_line, &notes);
    return notes;
}

static void test_examples(void)
{
    CHECK_TEXT(lines_of("[a]\n[ b ] ; c\nk: v"), "[a][b]k=<v>");
    CHECK_TEXT(lines_of("k = a#1;2 # c"), "k=<a#1;2>");
    CHECK_TEXT(lines_of("k = ; c\nl = \"\""), "k=<>l=<>");
    CHECK_TEXT(lines_of("k = \" a ; b \" ; c"), "k=< a ; b >");
    CHECK_TEXT(lines_of("k = 'a', \"b # c\""), "k=<'a', \"b # c\">");
    CHECK_TEXT(lines_of("k = it's ; it's"), "k=<it's>");
    CHECK_TEXT(lines_of("k = a\n EV:UM:c=1\n cpu/event=1/ ; c\n l = b\n [s]"),
               "k=<a>+<EV:UM:c=1>+<cpu/event=1/>l=<b>[s]");
    CHECK_TEXT(lines_of("k = a,\nb\nc"), "k=<a,>+<b>!3");
    CHECK_TEXT(lines_of("[a\n[]\n[b] k = v\n= v\nk = \"v\n"), "!1!2!3!4!5");
    CHECK_TEXT(lines_of("\r\n\r\rword"), "!4");

    const char *notes = "";
    ini_file_parse(&arena, "\xff\xfe[\0a\0]\0", 8, note_line, &notes);
    CHECK_TEXT(notes, "!1");
}

static void test_dressed_files(void)
{
    static const char *const ends[] = {"\n", "\r\n", "\r", "\n\n", "\n ; k = v\n", "\n#[s]\n"};
    static const char *const blanks[] = {"", " ", "\t", "   ", "\xc2\xa0"};
    static const char *const quotes[] = {"", "\"", "'"};
    static const char *const words[] = {"x", "a:b",      "c=1", "/",
                                        "[", "\xc3\xa9", "y z", "0123456789"};
    for (int round = 0; round < 1000; round++) {
        const char *text = random_below(2) ? "\xef\xbb\xbf" : "";
        text = arena_printf(&arena, "%s%s[s]%s", text, RANDOM_OF(blanks), RANDOM_OF(ends));
        const char *expected = "[s]";
        for (int i = 0; i < 4; i++) {
            /* Lengths on both sides of inih's 200 bytes, for values and for comments. */
            const char *value = random_text(&arena, words, COUNT_OF(words), 120);
            const char *comment = random_text(&arena, words, COUNT_OF(words), 120);
            const char *quote = RANDOM_OF(quotes);
            text = arena_printf(&arena, "%s%sk%d%s=%s%s%s%s %c%s%s", text, RANDOM_OF(blanks), i,
                                RANDOM_OF(blanks), RANDOM_OF(blanks), quote, value, quote,
                                ";#"[random_below(2)], comment, RANDOM_OF(ends));
            expected = arena_printf(&arena, "%sk%d=<%s>", expected, i, value);
        }
        CHECK_TEXT(lines_of(text), expected);
        arena_release(&arena);
    }
}

static const char *nearest(const char *typed)
{
    struct spelling spelling = {.typed = typed};
    spelling_offer(&spelling, "cycles");
    spelling_offer(&spelling, "page-faults");
    spelling_offer(&spelling, "major-faults");
    return spelling.nearest ? spelling.nearest : "";
}

static void test_spelling(void)
{
    CHECK_EQUAL(spelling_distance("kitten", "sitting", 9), 3);
    CHECK_EQUAL(spelling_distance("kitten", "sitting", 1), 2);
    CHECK_EQUAL(spelling_distance("ab", "BA", 9), 1);
    CHECK_TEXT(nearest("cylces"), "cycles");
    CHECK_TEXT(nearest("PAGE_FAULT"), "page-faults");
    CHECK_TEXT(nearest("mayor-faults"), "major-faults");
    CHECK_TEXT(nearest("branches"), "");
}

int main(void)
{
    test_examples();
    test_dressed_files();
    test_spelling();
    return 0;
}
