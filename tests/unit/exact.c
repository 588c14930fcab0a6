/* Joining the passes of --exact, from passes written out here so that no PMU is needed. */
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/launch/exact.h"
#include "results/result_info.h"
#include "results/timestamp.h"
#include "scratch_files.h"

static struct arena arena;

static void write_text(const char *path, const char *text)
{
    scratch_write(path, text, strlen(text));
}

/* `rows` have thread_index, path, calls, time_ns, page-faults, instructions and `event`. */
static void write_pass(int pass, int pid, int second, const char *ended, const char *event,
                       const char *rows)
{
    const char *stem = arena_printf(&arena, "%d/app.host.%d", pass, pid);
    mkdir(arena_printf(&arena, "%d", pass), 0777);
    write_text(arena_printf(&arena, "%s.ini", stem),
               arena_printf(&arena,
                            "[result]\nformat = 1\nstate = final\nended = %s\n"
                            "start = 2027-01-02T10:15:%02d.000001Z\n"
                            "[process]\nprogram = app\nhost = host\npid = %d\n"
                            "[omitted.0]\nname = f\nreason = too short\n",
                            ended, second, pid));
    write_text(
        arena_printf(&arena, "%s.csv", stem),
        arena_printf(&arena,
                     "thread_index,path,calls,time_ns,page-faults,instructions,%s,program\n%s",
                     event, rows));
}

static void check_lines(const char *path, const char *const expected[])
{
    char *contents;
    CHECK(file_read_all(&arena, path, 1 << 20, &contents) > 0);
    for (char *line = strtok(contents, "\n"); line; line = strtok(NULL, "\n")) {
        CHECK(*expected);
        CHECK_TEXT(line, *expected++);
    }
    CHECK(!*expected);
}

int main(void)
{
    scratch_enter();
    write_text("config", "[counters]\nevents = page-faults, both\n[events]\nboth = r01 - r02\n"
                         "[metrics]\nper_call = both / calls\n");
    const struct plan *plan =
        plan_load(&arena, &(struct plan_request){.environment =
                                                     (char *[]){"REGIONSTAT_CONFIG=config", NULL}});
    CHECK_EQUAL(plan->mistake_count, 0);

    /* The pids run the other way in the second pass, and /moved changes thread. */
    write_pass(1, 10, 1, "exit 0", "r01",
               "0,/,1,900,9,100000,50,app\n0,/a,2,400,4,50000,30,app\n0,/moved,1,7,1,10,3,app\n"
               "1,/,1,800,8,100000,70,app\n");
    write_pass(1, 11, 2, "exit 0", "r01", "0,/,1,1,1,1,1000,app\n");
    write_pass(2, 21, 3, "exit 0", "r02",
               "0,/,1,901,99,100500,20,app\n0,/a,2,401,99,62500,40,app\n"
               "1,/,1,801,99,100000,5,app\n1,/moved,1,7,1,10,2,app\n");
    write_pass(2, 20, 4, "signal 15 (SIGTERM)", "r02", "0,/,2,1,1,1,1,app\n");
    const struct run run = {.name = "joined", .directory = "joined"};
    CHECK_EQUAL(exact_merge(plan, STRINGS("1", "2"), 2, &run), 0);

    const char *header = "run,host,rank,pid,process_index,program,thread_index,tid,thread,threads,"
                         "thread_start_ns,region,path,depth,"
                         "calls,time_ns,time_ns.self,min_ns,max_ns,overhead_ns,page-faults,"
                         "page-faults.self,both,both.self,both.coverage,per_call,notes";
    check_lines("joined/app.host.10.csv",
                STRINGS(header, "joined,host,,10,0,app,0,,,,,,/,,1,900,,,,,9,,30,,1,30,",
                        "joined,host,,10,0,app,0,,,,,,/a,,2,400,,,,,4,,-10,,1,-5,differs",
                        "joined,host,,10,0,app,0,,,,,,/moved,,1,7,,,,,1,,,,,,unmatched",
                        "joined,host,,10,0,app,1,,,,,,/,,1,800,,,,,8,,65,,1,65,",
                        "joined,host,,10,0,app,1,,,,,,/moved,,,,,,,,,,,,,,unmatched"));
    check_lines("joined/app.host.11.csv",
                STRINGS(header, "joined,host,,11,0,app,0,,,,,,/,,1,1,,,,,1,,999,,1,999,differs"));

    struct result_info info;
    CHECK(result_info_read(&arena, "joined/app.host.10.ini", &info));
    CHECK_EQUAL(info.processes->rows, 5);
    CHECK_EQUAL(info.processes->start_ns, timestamp_parse("2027-01-02T10:15:01.000001Z"));
    CHECK_EQUAL(info.exact.unmatched_rows, 2);
    CHECK_EQUAL(info.omission_count, 1);
    CHECK_TEXT(info.omissions->reason, "too short");
    CHECK(info.exact.calls_difference == 0);
    CHECK(info.exact.common_difference == 0.2);
    CHECK_TEXT(info.exact.common_difference_path, "/a");
    CHECK(result_info_read(&arena, "joined/app.host.11.ini", &info));
    CHECK_TEXT(info.processes->ended, "signal 15 (SIGTERM)");
    CHECK(info.exact.calls_difference == 0.5);

    /* The section goes with the rest when the run's directory cannot be written. */
    char aside[PATH_MAX];
    CHECK(mkdir("aside", 0700) == 0 && realpath("aside", aside) && setenv("TMPDIR", aside, 1) == 0);
    const struct run blocked = {.name = "joined", .directory = "config/joined"};
    CHECK_EQUAL(exact_merge(plan, STRINGS("1", "2"), 2, &blocked), 0);
    glob_t found;
    CHECK_EQUAL(glob("aside/*/joined/app.host.10.ini", 0, NULL, &found), 0);
    CHECK(result_info_read(&arena, found.gl_pathv[0], &info));
    CHECK_EQUAL(info.exact.unmatched_rows, 2);
    globfree(&found);

    struct plan for_host = *plan;
    for_host.host_layout = true;
    const struct run shared = {.name = "shared", .directory = "shared"};
    CHECK_EQUAL(exact_merge(&for_host, STRINGS("1", "2"), 2, &shared), 0);
    CHECK(result_info_read(&arena, "shared/host.ini", &info));
    CHECK_EQUAL(info.process_count, 2);
    CHECK_EQUAL(info.processes[0].rows + info.processes[1].rows, 6);
    CHECK_EQUAL(info.omission_count, 1);
    CHECK(info.exact.calls_difference == 0.5 && info.exact.common_difference == 0.2);

    write_text("2/app.host.20.csv", "thread_index,path,calls,time_ns,program\n0,/,2");
    CHECK_EQUAL(exact_merge(plan, STRINGS("1", "2"), 2, &run), 1);
    scratch_leave();
    return 0;
}
