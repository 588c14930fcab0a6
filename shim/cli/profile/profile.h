/* Any number of results, summed by program and path: what every report and comparison reads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/hash_table.h"
#include "cli/read/find.h"
#include "cli/read/info.h"
#include "cli/read/name_index.h"
#include "cli/read/notes.h"
#include "cli/read/rows.h"
#include "events/formula.h"

/* What is kept apart, besides programs. A trial is a run with all that it launched. */
enum grouping { BY_PROGRAM, BY_THREAD, BY_PROCESS, BY_RANK, BY_RUN, BY_TRIAL };

/* What a minimum, a mean and a maximum are taken over. */
enum level { OVER_THREADS, OVER_RANKS, OVER_REPEATS, LEVEL_COUNT };
extern const char *const level_names[LEVEL_COUNT];

enum measure_kind { KIND_BUILT_IN, KIND_EVENT, KIND_METRIC };

/* The first two measures; events and metrics follow as they are met. */
enum { MEASURE_CALLS, MEASURE_TIME };
#define NO_MEASURE NO_PLACE

/* Texts are NULL where no .ini gives them. */
struct measure {
    const char *name;
    enum measure_kind kind;
    const char *source;
    const char *encoding;
    const char *reason;
    const char *caveat;
    const char *formula_text;
    const struct formula *formula; /* NULL if unknown, or not the same in all results */
    size_t *inputs;
    size_t input_count;
    bool hardware;
    bool nanoseconds;
    bool is_ratio;
    bool conflicting; /* results disagree on its source, encoding or formula */
    bool has_values;
};

/* One process image. Texts are NULL, and numbers -1, where there is no .ini or it does not say. */
struct result {
    struct result_files files;
    const char *run;
    const char *trial;
    const char *repeat_of;
    const char *invocation;
    const char *program;
    const char *host;
    const char *ended;
    long pid;
    long rank;
    long ranks;
    long rows;
    double start;
    double end;
    enum { STATE_UNKNOWN, STATE_STARTED, STATE_CHECKPOINT, STATE_FINAL } state;
    const char *refusal; /* why its CSV was left out */
    bool is_report;      /* a report's CSV that lies among the results, and is passed over */
    bool merged;
    struct info exact;   /* the [exact] section */
    const char *omitted; /* the functions that were asked for and not measured, and why */
};

struct label {
    const char *column;
    const char *value;
};

/* A process as its rows name it. Numbers are -1 where the cell is empty. */
struct process {
    const struct result *result;
    const char *run;
    const char *host;
    const char *program;
    long pid;
    long rank;
    struct label *labels;
    size_t label_count;
};

/* A thread, a rank or a repeat; the last two are known by their first process. */
struct member {
    uint32_t process;
    uint32_t thread_index;
};

/* Of a hardware event. */
struct coverage {
    double covered; /* coverage times weight */
    double weight;
};

/* One measure in one node. */
struct tally {
    amount total;
    amount self;
    struct coverage *coverage; /* NULL until a row has one */
    uint32_t rows : 30;
    bool scaled : 1;
    bool never_ran : 1; /* some row has a coverage of 0 */
    uint32_t self_rows : 30;
    bool partial : 1; /* a report's CSV said so */
};

struct extremes {
    double pending; /* the sum for the member being read; NaN if it has no value */
    double sum;
    double min;
    double max;
    struct member max_at;
    uint32_t count;
};

struct sample {
    struct member member;
    uint32_t measure;
    double value;
};

/* How one node's values differ between members. A member's rows are read one after another. */
struct spread {
    struct member current;
    uint32_t members;
    struct extremes *measures;
    struct sample *samples; /* see merge_options.keep_samples */
    size_t sample_count;
};

struct node {
    struct hash_link link;
    const char *path;
    const char *region;
    struct node *parent;
    struct node *first_child;
    struct node *next_sibling;
    uint32_t path_length;
    uint32_t depth;
    uint32_t order; /* in which the nodes were met */
    uint32_t rows;
    note_set notes;
    uint32_t tally_count;
    double threads;
    double min_ns;
    double max_ns;
    double overhead_ns;
    struct tally *tallies;
    struct spread *spreads[LEVEL_COUNT]; /* NULL where a level does not apply */
};

/* The tree of one program, or of one of its threads, processes, ranks or runs. */
struct group {
    struct hash_link link;
    const char *key;
    struct process process; /* its first */
    long thread_index;
    long tid;
    const char *thread;
    size_t process_count;
    uint32_t last_process;
    struct node *root;
    struct hash_table nodes;
    size_t node_count;
};

struct merge_options {
    enum grouping by;
    bool flat; /* every region becomes a child of the root */
    /* Ranks where there are several, else threads, unless `over_is_set`. */
    enum level over;
    bool over_is_set;
    bool keep_samples; /* each member's values at that level, for a heat map */
    bool show_progress;
    const char *invocation; /* only the results of this `regionstat run`, unless NULL */
};

struct profile {
    struct arena *arena;
    struct merge_options options;
    const char *remark;
    struct result *results;
    size_t result_count;
    struct measure *measures;
    size_t measure_count;
    struct name_index measure_names;
    struct process *processes;
    size_t process_count;
    struct group **groups;
    size_t group_count;
    size_t repeats; /* values are means over this many runs of `run --repeat`; otherwise 1 */
};

/* Never fails: a file that cannot be read whole is left out, and its result says why. */
struct profile *profile_merge(struct arena *arena, const struct selection *selection,
                              const struct merge_options *options);

/* NULL if the group has no such path. */
struct node *group_find(const struct group *group, const char *path, size_t length);
/* The next node of a walk in which parents come first, or NULL. */
struct node *node_next(const struct node *node);

static inline bool text_equal(const char *left, const char *right)
{
    return left == right || (left && right && strcmp(left, right) == 0);
}
