/* Properties of reading and summing results, over random trees with awkward names. */
#include <locale.h>
#include <math.h>
#include <sys/stat.h>
#include <wchar.h>

#include "cli/render/formats.h"
#include "results/cell.h"
#include "scratch_files.h"

enum { PATHS = 12, THREADS = 3, LONGEST_NAME = 600, FILE_SIZE = 1 << 20 };
enum { PROGRAM, THREAD, PATH, CALLS, TIME, TIME_SELF, COUNT, COUNT_SELF, NOTES, COLUMNS };

static struct arena arena;

/* What the file holds; a count of 0 stands for a thread that never entered the region. */
static struct {
    const char *names[PATHS];
    const char *paths[PATHS];
    uint64_t counts[THREADS][PATHS];
    size_t rows;
} truth;

struct dialect {
    size_t order[COLUMNS];
    const char *start;
    const char *line_end;
    bool quotes_all;
};

static const char *random_name(size_t number)
{
    static const char *const pieces[] = {"a",  "solve", " ",  ",",        "\"",       "\n",
                                         "\r", "/",     "\\", "=",        "'",        ";",
                                         "\t", "é",     "語", "\033[31m", "</script>"};
    char buffer[LONGEST_NAME + 32];
    struct text name = TEXT_IN(buffer);
    for (uint32_t left = random_below(8) ? random_below(4) : 60; left > 0; left--)
        text_add(&name, pieces[random_below(COUNT_OF(pieces))]);
    text_add_unsigned(&name, number);
    text_add(&name, pieces[random_below(COUNT_OF(pieces))]);
    return arena_strdup(&arena, text_string(&name));
}

static const char *path_of(const char *parent, const char *name)
{
    size_t size = strlen(parent) + 2 * strlen(name) + 2;
    struct text path = text_in(arena_alloc(&arena, size), size);
    TEXT_ADD(&path, parent[1] ? parent : "", "/");
    for (; *name; name++) {
        text_add(&path, strchr("/\\", *name) ? "\\" : "");
        text_add_char(&path, *name);
    }
    return text_string(&path);
}

static void invent_truth(void)
{
    truth.names[0] = "(thread)";
    truth.paths[0] = "/";
    truth.rows = 0;
    for (uint32_t i = 1; i < PATHS; i++) {
        truth.names[i] = random_name(i);
        truth.paths[i] = path_of(truth.paths[random_below(i)], truth.names[i]);
    }
    for (size_t thread = 0; thread < THREADS; thread++) {
        for (size_t i = 0; i < PATHS; i++) {
            /* Past 2^53, where a double would lose the last digits. */
            uint64_t count = 1 + ((uint64_t)random_below(1 << 30) << 31 | random_below(1000));
            truth.counts[thread][i] = thread == 0 || random_below(3) ? count : 0;
            truth.rows += truth.counts[thread][i] > 0;
        }
    }
}

static void add_line(struct text *file, const struct dialect *dialect, const char *const cells[])
{
    for (size_t i = 0; i < COLUMNS; i++) {
        const char *cell = cells[dialect->order[i]];
        const char *quote = dialect->quotes_all && !cell_needs_quotes(cell) ? "\"" : "";
        TEXT_ADD(file, i > 0 ? "," : "", quote);
        cell_add_text(file, cell);
        text_add(file, quote);
    }
    text_add(file, dialect->line_end);
}

static struct text spell_file(const struct dialect *dialect)
{
    struct text file = text_in(arena_alloc(&arena, FILE_SIZE), FILE_SIZE);
    text_add(&file, dialect->start);
    add_line(&file, dialect,
             STRINGS("program", "thread_index", "path", "calls", "time_ns", "time_ns.self", "r01",
                     "r01.self", "notes"));
    for (size_t thread = 0; thread < THREADS; thread++) {
        for (size_t i = 0; i < PATHS; i++) {
            const char *count = arena_printf(&arena, "%" PRIu64, truth.counts[thread][i]);
            if (truth.counts[thread][i])
                add_line(&file, dialect,
                         STRINGS("-app", arena_printf(&arena, "%zu", thread), truth.paths[i], "1",
                                 count, "5", count, "7", thread == 1 ? "open" : ""));
        }
    }
    CHECK(!file.error);
    return file;
}

static struct dialect plain_dialect(void)
{
    struct dialect dialect = {.start = "", .line_end = "\n"};
    for (size_t i = 0; i < COLUMNS; i++)
        dialect.order[i] = i;
    return dialect;
}

static struct dialect random_dialect(void)
{
    struct dialect dialect = {
        .start = STRINGS("", "\xef\xbb\xbf", "\n\n")[random_below(3)],
        .line_end = STRINGS("\n", "\r\n", "\r", "\n \n", "\r\n,,,\r\n")[random_below(5)],
        .quotes_all = random_below(2),
    };
    for (uint32_t i = 0; i < COLUMNS; i++) {
        uint32_t place = random_below(i + 1);
        dialect.order[i] = dialect.order[place];
        dialect.order[place] = i;
    }
    return dialect;
}

static struct profile *load(struct arena *memory, const char *path, struct merge_options options)
{
    struct file_set set = {0};
    CHECK(!file_set_add(memory, &set, path, false));
    return profile_merge(memory, &set, &options);
}

static void check_sums(const struct profile *profile)
{
    CHECK_EQUAL(profile->tree_count, 1);
    CHECK_TEXT(profile->trees[0]->process.program, "-app");
    CHECK_EQUAL(profile->trees[0]->node_count, PATHS);
    struct column_ref event;
    CHECK(column_ref_parse(profile, "r01", &event));
    for (size_t i = 0; i < PATHS; i++) {
        const struct node *node =
            call_tree_find(profile->trees[0], truth.paths[i], strlen(truth.paths[i]));
        CHECK(node);
        CHECK_TEXT(node->region, truth.names[i]);
        uint64_t sum = 0;
        uint64_t threads = 0;
        for (size_t thread = 0; thread < THREADS; thread++) {
            sum += truth.counts[thread][i];
            threads += truth.counts[thread][i] > 0;
        }
        CHECK(node_value(profile, node, event).number == (amount)sum);
        CHECK(node_counts(profile, node).threads == (double)threads);
        CHECK_EQUAL(node->notes & ~NOTE_BIT(NOTE_ESTIMATED),
                    truth.counts[1][i] ? NOTE_BIT(NOTE_OPEN) : 0);
    }
}

static struct text print_with(void (*print)(const struct view *, struct text *),
                              const struct view *view)
{
    static char buffer[FILE_SIZE];
    struct text out = TEXT_IN(buffer);
    print(view, &out);
    CHECK(!out.error);
    text_string(&out);
    return out;
}

/* Every line fits, and nothing in it is for the terminal to act on. */
static void check_table(const struct view *view, size_t width)
{
    char *table = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&table, &size);
    print_table(view, &(struct terminal){stream, width, false});
    CHECK(fclose(stream) == 0);
    for (char *line = strtok(table, "\n"); line; line = strtok(NULL, "\n")) {
        wchar_t wide[512];
        size_t length = mbstowcs(wide, line, COUNT_OF(wide));
        CHECK(length < COUNT_OF(wide));
        CHECK(wcswidth(wide, length) >= 0 && (size_t)wcswidth(wide, length) <= width);
    }
    free(table);
}

static struct view view_of(struct profile *profile)
{
    static const struct view_options everything;
    struct view view;
    CHECK(!view_build(&view, profile, &everything));
    findings_about_results(profile, &view.findings);
    findings_about_values(profile, &view.findings);
    return view;
}

static void test_any_dialect_gives_the_sums(void)
{
    for (int round = 0; round < 200; round++) {
        invent_truth();
        struct dialect dialect = random_dialect();
        struct text file = spell_file(&dialect);
        scratch_write("one.csv", file.data, file.length);
        struct profile *profile = load(&arena, "one.csv", (struct merge_options){0});
        check_sums(profile);
        struct view view = view_of(profile);
        check_table(&view, 60 + random_below(60));

        struct text report = print_with(print_csv, &view);
        scratch_write("report.csv", report.data, report.length);
        check_sums(load(&arena, "report.csv", (struct merge_options){0}));
        CHECK(!strchr(print_with(print_json, &view).data, '<'));
        arena_release(&arena);
    }
}

static void test_no_cut_file_is_half_read(void)
{
    invent_truth();
    struct dialect dialect = plain_dialect();
    struct text file = spell_file(&dialect);
    const char *ini = arena_printf(&arena, "[result]\nformat = 1\nrows = %zu\n", truth.rows);
    CHECK(mkdir("run", 0777) == 0);
    scratch_write("run/cut.ini", ini, strlen(ini));
    scratch_write("run/whole.csv", file.data, file.length);
    /* Without only the last line end, nothing is lost. */
    for (size_t length = 0; length + 1 < file.length; length += length < 300 ? 1 : 7) {
        struct arena memory = {0};
        scratch_write("run/cut.csv", file.data, length);
        const struct profile *profile = load(&memory, "run", (struct merge_options){0});
        CHECK(profile->results[0].refusal && !profile->results[1].refusal);
        check_sums(profile);
        arena_release(&memory);
    }
    arena_release(&arena);
}

static void test_damage_is_refused_or_printable(void)
{
    size_t accepted = 0;
    for (int round = 0; round < 1500; round++) {
        invent_truth();
        struct dialect dialect = random_dialect();
        struct text file = spell_file(&dialect);
        static const char harmful[] = ",\"\n/\\-.e9 \0\xff\xc3";
        for (uint32_t left = 1 + random_below(2); left > 0; left--)
            file.data[random_below((uint32_t)file.length)] = harmful[random_below(sizeof(harmful))];
        scratch_write("one.csv", file.data, file.length);
        struct merge_options options = {
            .by = random_below(BY_TRIAL), .flat = random_below(2), .keep_member_values = true};
        struct profile *profile = load(&arena, "one.csv", options);
        CHECK((profile->tree_count == 0) == (profile->results[0].refusal != NULL));
        if (profile->tree_count > 0) {
            struct view view = view_of(profile);
            check_table(&view, 100);
            print_with(print_csv, &view);
            print_with(print_html, &view);
            print_with(print_folded, &view);
            print_with(print_pprof, &view);
            accepted++;
        }
        arena_release(&arena);
    }
    CHECK(accepted > 100 && accepted < 1400);
}

enum { LIVES = 8, MICROSECONDS = 12 };

/* A bit for each microsecond. */
struct drawn_life {
    unsigned alive;
    unsigned in_region;
};

/* By trying every set of microseconds. */
static int least_time_that_fits(const struct drawn_life lives[])
{
    int least = MICROSECONDS;
    for (unsigned set = 0; set < 1U << MICROSECONDS; set++) {
        bool fits = __builtin_popcount(set) < least;
        for (const struct drawn_life *life = lives; fits && life < lives + LIVES; life++)
            fits = __builtin_popcount(set & life->alive) >= __builtin_popcount(life->in_region);
        least = fits ? __builtin_popcount(set) : least;
    }
    return least;
}

static const char *spell_lives(struct drawn_life lives[])
{
    const char *csv = "run,rank,pid,process_index,program,thread_index,thread,threads,thread_start_"
                      "ns,path,calls,time_ns,"
                      "time_ns.self,task-clock,task-clock.self,task-clock.coverage,notes\n";
    for (unsigned i = 0; i < LIVES; i++) {
        unsigned start = random_below(MICROSECONDS);
        unsigned length = 1 + random_below(1 + random_below(MICROSECONDS - start));
        lives[i].alive = ((1U << length) - 1) << start;
        lives[i].in_region = lives[i].alive & random_below(1U << MICROSECONDS);
        const char *owner = arena_printf(&arena, "a,1,7,0,app,%u,t,1,%u", i, 1000 * start);
        csv = arena_printf(&arena, "%s%s,/,1,%u,5,9,9,1,\n%s,/work,1,%d,5,9,9,1,\n", csv, owner,
                           1000 * length, owner, 1000 * __builtin_popcount(lives[i].in_region));
    }
    return csv;
}

static void test_elapsed_time_is_the_least_that_fits_and_has_an_upper_bound(void)
{
    for (int round = 0; round < 300; round++) {
        struct drawn_life lives[LIVES];
        const char *csv = spell_lives(lives);
        scratch_write("lives.csv", csv, strlen(csv));
        const struct profile *profile = load(&arena, "lives.csv", (struct merge_options){0});
        const struct node *work = call_tree_find(profile->trees[0], "/work", 5);
        CHECK_EQUAL(node_total(profile, work, MEASURE_ELAPSED), 1000 * least_time_that_fits(lives));
        struct drawn_life any = {0};
        for (const struct drawn_life *life = lives; life < lives + LIVES; life++)
            any = (struct drawn_life){any.alive | life->alive, any.in_region | life->in_region};
        amount upper = node_upper_elapsed(profile, work);
        CHECK(upper >= 1000 * __builtin_popcount(any.in_region));
        CHECK(upper <= 1000 * __builtin_popcount(any.alive));
        CHECK(upper <= node_total(profile, work, MEASURE_TIME));
        arena_release(&arena);
    }
}

/* Puts an odd cell in the place of one. */
static const char *with_odd_cell(const char *csv)
{
    static const char *const cells[] = {"",      "0",      "-1",     "0.5",    "3", "4294967296",
                                        "1e300", "-1e300", "folded", "unseen", "/", "a|b;|;\\x00"};
    const char *start = strchr(csv + random_below((uint32_t)strlen(csv)), ',');
    if (!start)
        return csv;
    return arena_printf(&arena, "%.*s,%s%s", (int)(start - csv), csv,
                        cells[random_below(COUNT_OF(cells))],
                        start + 1 + strcspn(start + 1, ",\n"));
}

/* First in a result, and then in its report. */
static void test_odd_cells_do_no_harm(void)
{
    size_t accepted = 0;
    for (int round = 0; round < 1000; round++) {
        const char *csv = spell_lives((struct drawn_life[LIVES]){0});
        for (int pass = 0; pass < 2; pass++) {
            csv = with_odd_cell(with_odd_cell(csv));
            scratch_write("odd.csv", csv, strlen(csv));
            struct merge_options options = {.by = random_below(BY_TRIAL),
                                            .keep_member_values = random_below(2)};
            struct profile *profile = load(&arena, "odd.csv", options);
            if (profile->tree_count == 0)
                break;
            struct view view = view_of(profile);
            check_table(&view, 100);
            print_with(print_html, &view);
            print_with(print_pprof, &view);
            csv = arena_strdup(&arena, print_with(print_csv, &view).data);
            accepted++;
        }
        arena_release(&arena);
    }
    CHECK(accepted > 300);
}

int main(void)
{
    CHECK(setlocale(LC_CTYPE, "C.UTF-8"));
    scratch_enter();
    test_any_dialect_gives_the_sums();
    test_no_cut_file_is_half_read();
    test_damage_is_refused_or_printable();
    test_elapsed_time_is_the_least_that_fits_and_has_an_upper_bound();
    test_odd_cells_do_no_harm();
    scratch_leave();
    return 0;
}
