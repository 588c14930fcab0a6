/* What the .ini files say of a profile's results, and of the processes in them. */
#pragma once

#include <string.h>

#include "cli/read/file_set.h"
#include "results/result_info.h"

struct profile;

enum process_state { STATE_UNKNOWN, STATE_STARTED, STATE_CHECKPOINT, STATE_FINAL };

/* Throughout, texts are NULL, numbers -1 and times 0 where there is no .ini or it does not say. */

/* How a process stands, up to its end or its next exec. */
struct process_status {
    const char *program;
    const char *invocation;
    const char *ended;
    const char *side_error;
    long pid;
    long parent_pid;
    long rank;
    int64_t start_ns;
    int64_t end_ns;
    double run_cpus; /* as in process_info */
    double other_cpus;
    int64_t interval_ns;
    int64_t series_start_ns;
    long rows;
    long series_rows;
    enum process_state state;
    unsigned sides;                   /* a bit for each enum side_kind that it has */
    const struct process_status *top; /* its furthest ancestor that has a result, or itself */
    const struct result *top_result;
    bool is_of_another_launch; /* than the first process of its program and rank in the run */
    bool is_absent; /* a process_index with no section, or a process that the options leave out */
    bool is_superseded; /* in a host's files, of a process that has a final result of its own */
    bool has_rows;      /* in the sums */
    bool left_by_exec;  /* for a program that has no result */
};

/* A CSV and its .ini. */
struct result {
    struct result_files files;
    const char *run;
    const char *trial;
    const char *repeat_of;
    const char *host;
    long lowest_rank;
    long ranks;
    long rows;
    struct process_status *processes; /* by process_index; at least one */
    size_t process_count;
    size_t unlisted_count; /* processes with rows and, as yet, no section */
    const char *refusal;   /* why its CSV was left out */
    const char *omitted;   /* the functions that were asked for and not measured, and why */
    const struct exact_info *exact;
    const struct sampling_info *sampling; /* NULL unless samples were asked for */
    bool has_ini;
    bool says_its_launches; /* by its .ini, or as a report that notes what it mixes */
    bool is_of_host;        /* layout = host */
    bool is_report;         /* a report's CSV that lies among the results, and is passed over */
    bool did_not_fit;       /* all that it left is an empty .ini */
    bool merged;
};

/* Adds a result, unless the file is an .ini of some other kind. */
void results_add(struct profile *profile, struct arena *scratch, const struct result_files *files);
/* Puts the results of each run, and of each rank in it, side by side, and drops repeated files. */
void results_sort(struct profile *profile);
/* Whether other ranks may stand between a rank's processes of one program, in hosts' files. */
bool results_may_scatter_ranks(const struct profile *profile);

const char *result_file_name(const struct result *result);
/* "app (rank 3, pid 4242 on node1, exit 1)" */
const char *result_process_name(struct arena *arena, const struct result *result,
                                const struct process_status *process);

#define EACH_PROCESS_OF(result, process)                                         \
    for (const struct process_status *(process) = (result)->processes;           \
         (process) < (result)->processes + (result)->process_count; (process)++) \
        if (!(process)->is_absent)

static inline bool text_equal(const char *left, const char *right)
{
    return left == right || (left && right && strcmp(left, right) == 0);
}
