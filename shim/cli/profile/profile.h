/* Any number of results, summed by program and path: what every report and comparison reads. */
#pragma once

#include "cli/profile/call_tree.h"
#include "cli/profile/measure.h"
#include "cli/profile/result.h"
#include "cli/profile/saved_part.h"

/* What is kept apart, besides programs. A trial is a run with all that it launched. */
enum grouping { BY_PROGRAM, BY_THREAD, BY_PROCESS, BY_RANK, BY_HOST, BY_RUN, BY_TRIAL };

struct rank_range {
    long first;
    long last;
};

struct merge_options {
    enum grouping by;
    bool flat; /* every region becomes a child of the root */
    /* Ranks where there are several, else threads, unless `over_is_set`. */
    enum level over;
    bool over_is_set;
    bool keep_member_values; /* each member's values at that level, for a heat map */
    bool show_progress;
    /* Only the rows of these ranks, and of hosts that match these patterns, if there are any. */
    struct rank_range *ranks;
    size_t rank_count;
    const char **hosts;
    size_t host_count;
    const char *invocation; /* only the results of this `regionstat run`, unless NULL */
    /* Only what happened between these times after each trial's start. A `to_ns` of 0 is its end.
     */
    bool is_cut;
    int64_t from_ns;
    int64_t to_ns;
    bool keep_intervals; /* each node's sums in each interval */
};

struct profile {
    struct arena *arena;
    struct merge_options options;
    const char *remark;
    bool is_newest; /* of an output directory, and so not chosen by name */
    struct saved_part saved_part;
    struct result *results;
    size_t result_count;
    struct measure *measures;
    size_t measure_count;
    struct name_index measure_names;
    struct merged_process *processes;
    size_t process_count;
    struct merged_thread *threads;
    size_t thread_count;
    struct mpi_times *mpi_times; /* of the first so many threads */
    size_t mpi_times_count;
    struct call_tree **trees;
    size_t tree_count;
    double unseen_cpu_ns; /* of threads that have no rows */
    size_t repeats;       /* values are means over this many runs of `run --repeat`; otherwise 1 */
    bool assumes_turns;   /* elapsed times are then at their upper bounds, in formulas too */
    /* Where series are read in place of the rows: */
    struct trial_start *trial_starts;
    size_t trial_start_count;
    struct hash_table timelines;
    struct interval recorded; /* the time that they cover, after their trials' starts */
    struct interval shown;    /* the part of that in the sums */
};

/* Whether a tree may hold more than one rank. */
static inline bool grouping_joins_ranks(enum grouping by)
{
    return by == BY_PROGRAM || by >= BY_HOST;
}

static inline bool merge_options_read_series(const struct merge_options *options)
{
    return options->is_cut || options->keep_intervals;
}

/* Whether --rank and --host let a process in. */
bool merge_options_select(const struct merge_options *options, long rank, const char *host);

/* Never fails: a file that cannot be read whole is left out, and its result says why. */
struct profile *profile_merge(struct arena *arena, const struct file_set *set,
                              const struct merge_options *options);
/* The same results, with other options. NULL if one of them came through a pipe. */
struct profile *profile_merge_again(const struct profile *profile,
                                    const struct merge_options *options);
