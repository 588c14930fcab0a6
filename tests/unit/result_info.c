/* Whatever the .ini's writer is given, its reader gives back; and damage is harmless. */
#include "results/result_info.h"

#include "random_text.h"
#include "results/format.h"

enum { INI_SIZE = 1 << 20, MOST_ITEMS = 4 };

static struct arena arena;

/* An empty text reads as an absent one, and blanks around a value are not kept. */
static const char *any_text(void)
{
    static const char *const pieces[] = {"a",     " ",         "\t", "\n", "\r",   ";",    " #",
                                         "=",     ":",         ",",  "\"", "'",    "%",    "\\",
                                         "\\x41", "[event.0]", "é",  "語", "\xff", "\xc3", "\033"};
    if (random_below(5) == 0)
        return NULL;
    return arena_printf(&arena, "x%s%s",
                        random_text(&arena, pieces, COUNT_OF(pieces), random_below(9) ? 6 : 200),
                        random_below(4) ? "y" : ",");
}

static int64_t any_number(void)
{
    return random_below(5) ? (int64_t)random_below(1 << 30) << random_below(29) : -1;
}

static int64_t any_time(void)
{
    return random_below(5)
               ? 1000 * (1 + 1000000 * (int64_t)random_below(1U << 31) + random_below(1000000))
               : 0;
}

static struct process_info any_process(void)
{
    return (struct process_info){any_text(),
                                 any_text(),
                                 any_number(),
                                 any_text(),
                                 any_text(),
                                 any_number(),
                                 any_time(),
                                 any_number(),
                                 any_text(),
                                 any_time(),
                                 any_time(),
                                 any_text(),
                                 any_text(),
                                 any_number(),
                                 any_number(),
                                 any_text(),
                                 any_number(),
                                 random_below(65) / 8.0,
                                 random_below(2) ? -1 : 0.25};
}

static struct result_info any_info(bool of_host)
{
    struct result_info info = {
        .format = 2,
        .version = any_text(),
        .layout = of_host ? RESULT_LAYOUT_HOST : NULL,
        .run = any_text(),
        .parent_run = any_text(),
        .repeat_of = any_text(),
        .repeat = any_text(),
        .pass = any_number(),
        .meant_for = any_text(),
        .host = any_text(),
        .cpu = any_text(),
        .kernel = any_text(),
        .job_id = any_text(),
        .ranks = any_number(),
        .exact = {any_number(), any_number(), random_below(65) / 64.0, any_text(), any_text(), -1,
                  any_text()},
    };
    for (uint32_t left = of_host ? 1 + random_below(MOST_ITEMS) : 1; left > 0; left--)
        *ARENA_PUSH(&arena, info.processes, info.process_count) = any_process();
    for (uint32_t left = random_below(MOST_ITEMS); left > 0; left--) {
        *ARENA_PUSH(&arena, info.labels, info.label_count) =
            (struct label_info){any_text(), any_text()};
        *ARENA_PUSH(&arena, info.events, info.event_count) = (struct event_info){
            any_text(), any_text(), any_text(), any_text(), any_text(), any_text()};
        *ARENA_PUSH(&arena, info.metrics, info.metric_count) =
            (struct metric_info){any_text(), any_text(), random_below(2)};
        *ARENA_PUSH(&arena, info.omissions, info.omission_count) =
            (struct omission_info){any_text(), any_text()};
    }
    return info;
}

/* A host's sections come in any order. */
static struct text written(const struct result_info *info)
{
    struct text out = text_in(arena_alloc(&arena, INI_SIZE), INI_SIZE);
    result_info_write(&out, info);
    size_t first = random_below(MOST_ITEMS);
    for (size_t i = 0; info->layout && i < info->process_count; i++) {
        size_t index = (first + i) % info->process_count;
        result_info_write_process(&out, index, &info->processes[index]);
    }
    CHECK(!out.error);
    return out;
}

#define SAME_NUMBER(member) CHECK(read->member == given->member)
#define SAME_TEXT(member) \
    CHECK_TEXT(read->member ? read->member : "(absent)", given->member ? given->member : "(absent)")

static void check_process(const struct process_info *read, const struct process_info *given)
{
    SAME_TEXT(state), SAME_TEXT(ended), SAME_TEXT(invocation), SAME_TEXT(program);
    SAME_TEXT(command), SAME_TEXT(affinity);
    SAME_NUMBER(rows), SAME_NUMBER(start_ns), SAME_NUMBER(end_ns), SAME_NUMBER(pid);
    SAME_NUMBER(parent_pid), SAME_NUMBER(rank);
}

static void check_info(const struct result_info *read, const struct result_info *given)
{
    SAME_TEXT(version), SAME_TEXT(layout), SAME_TEXT(run), SAME_TEXT(parent_run);
    SAME_TEXT(repeat_of), SAME_TEXT(repeat), SAME_TEXT(meant_for), SAME_TEXT(host);
    SAME_TEXT(cpu), SAME_TEXT(kernel), SAME_TEXT(job_id), SAME_TEXT(exact.common_event);
    SAME_TEXT(exact.calls_difference_path), SAME_TEXT(exact.common_difference_path);
    SAME_NUMBER(format), SAME_NUMBER(pass), SAME_NUMBER(ranks), SAME_NUMBER(exact.passes);
    SAME_NUMBER(exact.unmatched_rows), SAME_NUMBER(exact.calls_difference);
    SAME_NUMBER(exact.common_difference), SAME_NUMBER(process_count), SAME_NUMBER(label_count);
    SAME_NUMBER(event_count), SAME_NUMBER(metric_count), SAME_NUMBER(omission_count);
    for (size_t i = 0; i < given->process_count; i++)
        check_process(&read->processes[i], &given->processes[i]);
    for (size_t i = 0; i < given->label_count; i++) {
        SAME_TEXT(labels[i].name), SAME_TEXT(labels[i].value), SAME_TEXT(events[i].name);
        SAME_TEXT(events[i].source), SAME_TEXT(events[i].encoding), SAME_TEXT(events[i].reason);
        SAME_TEXT(events[i].caveat), SAME_TEXT(metrics[i].name), SAME_TEXT(metrics[i].formula);
        SAME_TEXT(omissions[i].name), SAME_TEXT(omissions[i].reason);
        SAME_NUMBER(metrics[i].is_ratio);
    }
}

static void test_what_is_written_reads_back(void)
{
    for (int round = 0; round < 500; round++) {
        struct result_info given = any_info(random_below(2));
        struct text ini = written(&given);
        struct result_info read;
        CHECK(result_info_parse(&arena, ini.data, ini.length, &read));
        check_info(&read, &given);

        ini.data[random_below((uint32_t)ini.length)] = "[]=.9\n\\"[random_below(8)];
        size_t length = random_below((uint32_t)ini.length);
        CHECK(result_info_parse(&arena, ini.data, length, &read) == (read.format >= 1));
        CHECK(read.process_count >= 1);
        arena_release(&arena);
    }
}

/* A running job's first section may be that of its thousandth process. */
static void test_sections_add_up_in_any_order(void)
{
    const char *ini =
        "[result]\nformat = 2\nlayout = host\n[process.1000]\nprogram = cc\n"
        "ended = exit 0\n[process.1000]\nended = exit 66\n[process.999999999999]\npid = 1\n";
    struct result_info read;
    CHECK(result_info_parse(&arena, ini, strlen(ini), &read));
    CHECK_EQUAL(read.process_count, 1001);
    CHECK(!read.processes[999].program);
    CHECK_TEXT(read.processes[1000].program, "cc");
    CHECK_TEXT(read.processes[1000].ended, "exit 66");
}

int main(void)
{
    test_what_is_written_reads_back();
    test_sections_add_up_in_any_order();
    return 0;
}
