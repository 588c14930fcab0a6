/*
 * A store is the memory in which a process keeps its rows, shared with the recorder. Its records
 * are linked by the process's own pointers, which a reader turns into offsets: see store/view.h.
 * Flags are bytes, as a reader may find anything in them.
 */
#pragma once

#include "counters/sample_log.h"
#include "counters/state.h"
#include "counters/usage.h"
#include "regions/tree.h"

/* Changes with any record that a store holds, as recorder and process may be different builds. */
#define STORE_MAGIC                                                                           \
    (UINT64_C(0x7273746f72650300) + sizeof(struct region) / 8 + sizeof(struct store_header) + \
     sizeof(struct thread_record))

enum { STORE_SEGMENTS = 40, STORE_FIRST_SEGMENT = 64 << 10, STORE_REPLIES = 16 };

/* What markers add to one count, or to the time in ticks. */
struct marker_cost {
    double inside;   /* one pair, to its own region */
    double outside;  /* one pair with a one-word name, to the region around it */
    double per_word; /* each further word of the name, likewise */
    /* One marker off the fast path, over and above that. */
    double slow_begin;
    double slow_end;
    double slow_entry; /* what a slow begin adds to the region that it enters */
    /* A patched function's call: likewise, and as a whole where it has no row. */
    double call_inside;
    double call_outside;
    double rowless_call;
};

/* A thread, or the sum of ended threads that have one name. */
struct thread_record {
    struct thread_record *older;
    uint64_t serial; /* new for each thread that the record holds, and 0 between them */
    struct tree_rows rows;
    struct counter_state *counters; /* NULL once the rows hold all that was counted */
    struct sample_log *samples;     /* or NULL */
    int64_t paused_ticks;           /* spent on set-up; a region's clock leaves them out */
    int64_t paused_at;  /* 0 unless the shim is at work in the thread, or it has ended */
    struct usage usage; /* as the thread, or through it the process, ended */
    uint64_t index;
    int64_t started_at; /* in ticks after the process; of a fold, its earliest thread's */
    pid_t tid;
    uint32_t cpu_plus_one; /* with socket events, where it was as it ended; otherwise 0 */
    uint8_t has_ended;
    uint8_t is_fold;
    uint8_t is_early;     /* its rows have only the fixed slots */
    uint8_t user_reads;   /* of hardware counters, for which markers cost less */
    uint8_t without_root; /* markers before the constructor, or after the last thread's end */
    char name[THREAD_NAME_SIZE];
};

struct omission_record {
    struct omission_record *next;
    size_t size;
    char text[]; /* the name and the reason, each with its NUL */
};

/* Code that the shim has written at run time, for the naming of samples. */
struct stubs_record {
    struct stubs_record *next;
    uint64_t start;
    uint64_t size;
};

enum ending_kind { ENDING_NONE, ENDING_EXIT, ENDING_SIGNAL, ENDING_EXEC, ENDING_UNKNOWN };

struct ending {
    uint8_t kind;
    uint8_t number; /* the status or the signal */
};

/* Who may write the process's result. Each takes it from WRITER_NONE. */
enum store_writer { WRITER_NONE, WRITER_PROCESS, WRITER_RECORDER, WRITER_FINISHED };

/* Where a host's files hold a process. It is written as one word. */
struct host_seat {
    _Alignas(uint64_t) uint32_t process_index;
    uint16_t file_number; /* 0 for none */
    uint16_t sides;       /* a bit for each kind of side file */
};

/* The recorder's answer to a request. */
struct store_reply {
    uint32_t request; /* a futex; the number of the request once it is answered */
    int32_t values[2];
};

struct store_header {
    uint64_t magic;
    char *segments[STORE_SEGMENTS]; /* where the process has mapped each */
    uint64_t used;

    /* Set once, `description` last. */
    const char *description; /* the text of an .ini */
    size_t description_size;
    struct slot_layout layout;
    int64_t start_ns; /* since the epoch */
    int64_t start_ticks;
    pid_t pid;
    pid_t parent_pid;
    struct usage usage_before; /* of threads that had ended by the exec */
    int64_t interval_ns;       /* 0 for no series */
    uint8_t uses_cpu_ticks;
    uint8_t wants_checkpoints;
    uint8_t wants_host_layout;
    uint8_t wants_samples;
    uint8_t has_socket_events;
    uint8_t needs_recorder; /* as the writer, since it has a part of the result */

    struct thread_record *threads; /* the newest first */
    uint32_t threads_starting;     /* that have been created, and have no record yet */
    struct omission_record *omissions;
    struct stubs_record *stubs;
    struct value_name *value_names;
    uint8_t has_other_values; /* some name was past a limit */
    /* For each slot and then the time; indexed by thread_record.user_reads. */
    const struct marker_cost *costs[2];

    /* Set by the thread that ends the process. */
    struct ending ending;
    uint8_t may_outlive_ending; /* then the next checkpoint takes it back */
    pid_t ending_tid;
    struct usage ending_usage; /* of the whole process */
    int64_t left_at;           /* in ticks: when it went on to its end; 0 until then */

    uint64_t refusal; /* STORE_MAGIC if the recorder has had no room for the process */
    uint32_t writer;
    uint32_t file_number; /* the <n> of the result's name once that is claimed, from 1 */
    struct host_seat host_seat;
    struct store_reply replies[STORE_REPLIES];
};

/* Segments double in size at every second step, so that little is mapped before it is needed. */
static inline size_t store_segment_size(size_t index)
{
    return (size_t)STORE_FIRST_SEGMENT << index / 2;
}

static inline size_t store_segment_start(size_t index)
{
    return store_segment_size(index) * (2 + index % 2) - 2 * (size_t)STORE_FIRST_SEGMENT;
}
