/* A result's .ini, as docs/results.md describes it: one struct, one writer and one reader. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"

/* Throughout, an absent text is NULL, an absent number negative and an absent time 0. */

struct process_info {
    const char *state; /* one of RESULT_STATE_... */
    const char *ended; /* NULL while the process runs */
    int64_t rows;
    const char *side_files; /* see side_list_parse() */
    const char *side_error; /* why another could not be written */
    int64_t interval_ns;
    int64_t series_start_ns; /* the time that a series counts from */
    int64_t series_rows;
    const char *invocation;
    int64_t start_ns; /* since the epoch */
    int64_t end_ns;
    const char *program;
    const char *command;
    int64_t pid;
    int64_t parent_pid;
    const char *affinity;
    int64_t rank;
    /* With socket events: how many CPUs the run, and all else, kept busy on the host meanwhile. */
    double run_cpus;
    double other_cpus;
};

struct label_info {
    const char *name;
    const char *value;
};

struct event_info {
    const char *name;
    const char *source;
    const char *encoding;
    const char *unit;
    const char *reason;
    const char *caveat;
};

struct metric_info {
    const char *name;
    const char *formula;
    bool is_ratio;
};

/* Something that was asked for and is not measured. */
struct omission_info {
    const char *name;
    const char *reason;
};

/* How far the passes of `run --exact` agreed. */
struct exact_info {
    int64_t passes;
    int64_t unmatched_rows;
    double calls_difference;
    const char *calls_difference_path;
    const char *common_event;
    double common_difference;
    const char *common_difference_path;
};

struct sampling_info {
    const char *event; /* NULL unless samples were asked for */
    int64_t rate;
    const char *modes;
    const char *reason; /* why there are none */
};

struct result_info {
    int64_t format;
    const char *version;
    const char *layout; /* RESULT_LAYOUT_HOST, or NULL for one process */
    const char *run;
    const char *parent_run;
    const char *repeat_of;
    const char *repeat;
    int64_t pass;
    const char *meant_for; /* the run's directory, if the result had to go elsewhere */
    const char *host;
    const char *cpu;
    const char *kernel;
    const char *job_id;
    int64_t ranks;
    bool has_percentiles;
    struct exact_info exact;
    struct sampling_info sampling;

    struct process_info *processes; /* by process_index; a gap has no program */
    size_t process_count;
    struct label_info *labels;
    size_t label_count;
    struct event_info *events;
    size_t event_count;
    struct metric_info *metrics;
    size_t metric_count;
    struct omission_info *omissions;
    size_t omission_count;
};

/* With everything absent. */
struct result_info result_info_empty(void);
struct process_info process_info_empty(void);

/* The writers are async-signal-safe. In the host layout, the first leaves out the processes. */
void result_info_write(struct text *out, const struct result_info *info);
/* Sections to append in the host layout. A later section of the same index adds to the earlier. */
void result_info_write_process(struct text *out, size_t index, const struct process_info *process);
void result_info_write_omission(struct text *out, size_t index,
                                const struct omission_info *omission);

/* Visits, with its value as plain text, each key that one process has in an unnumbered section. */
typedef void result_key_visitor(void *context, const char *key, const char *value);
void result_info_visit(const struct result_info *info, const struct process_info *process,
                       const char *section, result_key_visitor *visit, void *context);

/* False, with everything absent, if the text is not a result's. There is at least one process. */
bool result_info_parse(struct arena *arena, const char *text, size_t length,
                       struct result_info *info);
bool result_info_read(struct arena *arena, const char *path, struct result_info *info);
/* A value with its \xNN escapes undone. */
const char *result_info_unescape(struct arena *arena, const char *value);
