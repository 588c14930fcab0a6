/* One process's rows by interval, and the side file that holds them. */
#pragma once

#include "recorder/server/history.h"
#include "recorder/server/look.h"
#include "results/side_file.h"

enum { SERIES_MOST_INTERVALS = 1024, SERIES_FEWEST_INTERVALS = 16, SERIES_MOST_LINES = 500000 };

/* Times are in nanoseconds after the recorder's first process began. A tick is one interval's. */
struct boundary {
    int64_t tick;
    int64_t ns; /* when the rows were really read, which is a little later */
};

struct series {
    struct look look;
    struct side_source side;
    int64_t interval_ns;
    int64_t start_ns;
    int64_t looked_ns; /* when an interval was last due */
    int64_t end_ns;    /* of the last interval, which is still open; set it before each write */
    bool has_ended;

    struct boundary *boundaries;
    size_t boundary_count;
    uint64_t cut_in;      /* the number of the look that ended the last interval */
    int64_t merged_ticks; /* how long the old intervals are */
    size_t line_count;    /* besides each row's first, which no merging can save */
};

/*
 * An event that shares its counter is scaled in each stretch by its coverage there. Differences of
 * the scaled totals would instead carry the error of the whole run so far.
 */
struct scaling {
    double counted; /* these three as of the last stretch */
    double running_ns;
    double span_ns;
    double estimate; /* the sum over the stretches */
    double level;    /* the same with the present one; 0 if the value is exact */
};

/* The `own` part of each of the look's rows. */
struct series_row {
    struct history history;
    long double *recorded;    /* the sums of the history */
    struct scaling *scalings; /* for each value, or NULL */
    double *coverages;        /* for each event, or NULL while all are 1 */
};

/* Returns NULL when memory runs out. */
struct series *series_create(int64_t interval_ns, int64_t start_ns);
void series_destroy(struct series *series);

/*
 * Whether the row did nothing in the open interval. Its values may still have moved a little, as
 * the clock's rate and the markers' cost have become better known.
 */
bool series_row_has_rested(const struct series *series, const struct look_row *row);
/* The place of the first boundary at or after a tick. There must be one. */
size_t series_boundary_at(const struct series *series, int64_t tick);
/* Ends an interval with the rows of the last look. */
void series_cut(struct series *series, struct boundary boundary);
/* Merges old intervals, if there are too many or they have more than `most_lines`. */
void series_limit(struct series *series, size_t most_lines);

/* The functions of `side`. */
void series_write_header(struct side_source *side, const struct result_info *info,
                         struct text *out);
void series_write_lines(struct side_source *side, const struct result_info *info,
                        size_t process_index, struct text *out);
