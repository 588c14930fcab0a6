/* One process of the run, up to its end or its next exec, and the writing of its result. */
#pragma once

#include "recorder/server/held_threads.h"
#include "recorder/server/recorder.h"
#include "recorder/server/sampling/sampled_process.h"

struct member {
    enum watched watched;
    struct member *next;
    struct process_ids ids;
    uint64_t store_id;
    int64_t since_ns;
    struct store_view store;
    struct held_threads threads;
    struct unseen unseen;
    struct sampled_process *samples; /* or NULL */
    /* What features add to each result that is written. The last tap to be added comes first. */
    struct row_tap *taps;
    struct side_source *sides[SIDE_KINDS];
    struct series *series; /* or NULL */

    struct ending ending; /* for its result; ENDING_NONE makes that a checkpoint */
    int64_t died_at;      /* in its own ticks; 0 while it lives */
    bool was_found_late;  /* it may have died well before that */
    uint32_t request;     /* that waits for the result, or 0 */
    bool is_due;          /* its result is to be written */

    struct host_entry entry;
    struct result_file file;
    bool has_own_files; /* although it wanted the host's */
};

void member_reply(const struct member *member, uint32_t request, int first, int second);
/* The present time on the process's clock. */
int64_t member_ticks(const struct member *member);

/* Shows its rows to its taps, and writes nothing. False if it has none yet, or they are damaged. */
bool member_look(struct member *member);

/* Writes its result, unless that takes rewriting the host's files: then its entry is outdated. */
void member_write(struct member *member);
/* Rewrites the host's files that hold this outdated member. */
int member_rewrite_host_files(struct member *member);
/* After that has failed, a final result goes to files of its own. */
void member_leave_host_files(struct member *member);
void member_answer_request(struct member *member, int error, int error_elsewhere);
/* After a rewrite has left it out, for files of its own or those with its new columns. */
void member_change_host_files(struct member *member);
void member_close_host_files(void);
