/*
 * One process's rows as they stood at the last look, open regions included. The values are those
 * that a result written at that moment would hold. A thread is read while it runs, so a value can
 * be a little below that of the look before.
 */
#pragma once

#include "results/csv_writer.h"

/* A row's values. Each event's total and self follow. An absent one is NaN. */
enum {
    LOOK_THREADS,
    LOOK_CALLS,
    LOOK_TIME_NS,
    LOOK_SELF_NS,
    LOOK_OVERHEAD_NS,
    LOOK_SELF_CPU_NS,
    LOOK_MIXED_NS,
    LOOK_SELF_MIXED_NS,
    LOOK_FIRST_EVENT
};
#define LOOK_TOTAL(event) (LOOK_FIRST_EVENT + 2 * (event))
#define LOOK_SELF(event) (LOOK_TOTAL(event) + 1)

struct look_row {
    struct look_row *next;  /* of its thread, parents first */
    struct look_row **link; /* that leads to it */
    struct look_row *parent;
    uint64_t added_in; /* the numbers of looks */
    uint64_t seen_in;
    const char *path;
    const char *region;
    uint32_t depth;
    note_set notes;
    long double *now; /* which holds any count exactly */
    void *own;        /* `own_size` bytes for the look's owner, zeroed at first */
};

/* A thread, the folded threads of one name, or the unseen ones. */
struct look_thread {
    int64_t index; /* these three as the CSV has them */
    int64_t tid;
    int64_t start_ns;
    char name[THREAD_NAME_SIZE];
    uint32_t cpu_plus_one; /* where it was last seen to run, or 0 */
    bool is_fold;
    bool is_unseen;
    bool had_ended;    /* when its rows were taken */
    uint64_t seen_in;  /* the number of the last look that found it */
    uint64_t taken_in; /* the same for its rows, which is earlier once it has ended */
    struct look_thread *next;
    struct look_row *rows;
    void *by_path;
};

struct look_event {
    char *name;
    bool of_socket;
    bool may_fall; /* it is a difference of events, or a value that the program adds */
};

struct look {
    struct row_tap tap;
    /* The owner sets these. Each function may be NULL. */
    size_t own_size;
    /* Before the first row, and the last time at which `own_size` may be set. */
    void (*begun)(struct look *look, const struct result_info *info);
    /* Sees each row as it is taken, before `now` is set, and may change what is written. */
    void (*amend)(struct look *look, struct look_row *row, struct result_row *cells);
    /* A row goes, as it has moved or its thread was folded. `heir` is the row that now includes it,
     * or NULL. */
    void (*retire)(struct look *look, struct look_row *row, struct look_row *heir);

    struct look_thread *threads; /* in order of appearance */
    /* Events keep their places here, while the columns of a program's own values come and move. */
    struct look_event *events;
    size_t *event_of_column;
    size_t column_count;
    size_t value_count;
    size_t row_count;
    uint64_t number; /* of the present look, from 1 */
    bool is_whole;   /* it has taken all rows */
    bool has_failed; /* memory ran out, and it looks no more */

    void *by_identity;
    struct look_thread **end;
    struct look_thread *thread; /* whose rows are being taken */
    struct look_row **place;
    struct look_row *last;
};

/* For a look that is zeroed, but for the owner's part. */
void look_init(struct look *look);
void look_release(struct look *look);

static inline bool look_may_fall(const struct look *look, size_t value)
{
    return value >= LOOK_FIRST_EVENT && look->events[(value - LOOK_FIRST_EVENT) / 2].may_fall;
}
