/* The parsers and the address space behind samples, against plain models and on damaged input. */
#include "cli/read/sample_file.h"
#include "random_text.h"
#include "recorder/server/recorder.h"
#include "recorder/server/sampling/address_space.h"
#include "recorder/server/sampling/perf_map.h"
#include "scratch_files.h"

struct recorder recorder;
static struct arena arena;

static void sum_samples(void *sum, const struct sample_record *record)
{
    CHECK(record->samples >= 0 && record->period >= 0 && record->process_index >= 0);
    for (enum sample_column column = 0; column < SAMPLE_COLUMNS; column++)
        CHECK(record->texts[column] != NULL);
    *(double *)sum += 1 + record->samples;
}

static void a_file_is_read_whole_or_not_at_all(void)
{
    static const char *const pieces[] = {"0,/a,function,f,3,30\n",
                                         "1,,lost,,2,20\r\n",
                                         "0,\"/a,\"\"\nb\",jit,'=x,1,1\n",
                                         "\"",
                                         ",",
                                         "\n",
                                         "-1",
                                         "1e99",
                                         "nan",
                                         "\xff"};
    for (int round = 0; round < 2000; round++) {
        size_t kinds = round % 2 ? COUNT_OF(pieces) : 3;
        const char *text =
            arena_printf(&arena, "process_index,path,kind,function,samples,period\n%s",
                         random_text(&arena, pieces, kinds, 6));
        scratch_write("samples.csv", text, strlen(text));
        double sum = 0;
        const char *error = sample_file_read(&arena, "samples.csv", false, sum_samples, &sum);
        CHECK(error ? sum == 0 && round % 2 : sum > 0 || round % 2);
        /* Half a last line is passed over in a file that is being appended to. */
        scratch_write("samples.csv", text, strlen(text) - 3);
        CHECK(round % 2 || !sample_file_read(&arena, "samples.csv", true, sum_samples, &sum));
    }
}

static void a_perf_maps_last_line_holds(void)
{
    enum { ADDRESSES = 64 };
    static const char *const junk[] = {"\n", "zz 1 x\n", "5\n", "5 5\n", "5 0 empty\n", " \t\r\n"};
    for (int round = 0; round < 300; round++) {
        const char *expected[ADDRESSES] = {0};
        const char *text = "";
        for (uint32_t line = random_below(10); line > 0; line--) {
            uint32_t start = 1 + random_below(ADDRESSES);
            uint32_t size = random_below(20);
            const char *name = arena_printf(&arena, "name %u, a.js", line);
            text =
                arena_printf(&arena, "%s%x %#x %s\n%s", text, start, size, name, RANDOM_OF(junk));
            for (uint32_t at = start; at < start + size && at <= ADDRESSES; at++)
                expected[at - 1] = name;
        }
        struct code_place places[ADDRESSES];
        struct code_place *list[ADDRESSES];
        for (size_t i = 0; i < ADDRESSES; i++) {
            places[i] = (struct code_place){.address = i + 1, .function = ""};
            list[ADDRESSES - 1 - i] = &places[i];
        }
        FILE *map = fmemopen((char *)text, strlen(text) + 1, "r");
        perf_map_name_places(&arena, map, list, ADDRESSES);
        fclose(map);
        for (size_t i = 0; i < ADDRESSES; i++)
            CHECK_TEXT(places[i].function, expected[i] ? expected[i] : "");
    }
}

/* The files do not exist, so a place has no more than its file and its offset. */
static void a_sample_falls_in_the_mapping_of_its_time(void)
{
    enum { PAGES = 16, STEPS = 20 };
    static const char *const paths[] = {"/absent/a.so", "/absent/b.so", "/absent/c.so", "//anon"};
    struct address_space space = {.ids = &(struct process_ids){0}};
    struct mapping model[STEPS + 1][PAGES] = {0};
    for (uint64_t time = 0; time < (uint64_t)200 * STEPS; time += STEPS) {
        for (size_t step = 1; step <= STEPS; step++) {
            struct mapping mapping = {.start = random_below(PAGES),
                                      .offset = random_below(3),
                                      .since = time + step,
                                      .path = RANDOM_OF(paths)};
            mapping.end = mapping.start + 1 + random_below(PAGES - (uint32_t)mapping.start);
            address_space_add(&space, &mapping);
            for (size_t page = 0; page < PAGES; page++)
                model[step][page] =
                    page >= mapping.start && page < mapping.end ? mapping : model[step - 1][page];
        }
        for (size_t step = 1; step <= STEPS; step++) {
            size_t page = random_below(PAGES);
            const struct mapping *mapping = &model[step][page];
            const struct code_place *place = address_space_place(&space, page, time + step);
            if (!mapping->path || mapping->path[1] == '/') {
                CHECK(!place->object);
                continue;
            }
            CHECK_TEXT(place->object_name, mapping->path);
            CHECK_EQUAL(place->offset, page - mapping->start + mapping->offset);
        }
        memcpy(model[0], model[STEPS], sizeof(model[0]));
        address_space_prune(&space);
        CHECK(space.mapping_count < 200);
    }
    address_space_release(&space);
}

int main(void)
{
    scratch_enter();
    a_file_is_read_whole_or_not_at_all();
    a_perf_maps_last_line_holds();
    a_sample_falls_in_the_mapping_of_its_time();
    scratch_leave();
    return 0;
}
