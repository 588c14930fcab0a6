/* The rows of a team's members: the starter's path, the construct, its tasks and the wait. */
#pragma once

#include "functions/openmp/constructs.h"
#include "functions/openmp/runtime.h"
#include "regions/region.h"

#define TASK_REGION "(task)"

/* A thread's part in a team. It lasts until the team has ended. */
struct member {
    struct team *team;
    enum {
        MEMBER_WORKS,
        MEMBER_WAITS_IN_ROW,
        MEMBER_WAITS_OUTSIDE, /* a worker that has left its rows, and may not come back */
    } state;
    struct region *wait_row; /* or NULL */
    int sleepers;            /* the size of a team whose members sleep when they wait, or 0 */
    bool is_in_runtime_row;  /* one of the runtime's own functions is a region, and ends before */

    /* For a worker that waits outside. Whoever is the last to arrive adds the time to its rows. */
    struct member *next;
    size_t open_depth;     /* of the rows that it has not left */
    int64_t waiting_since; /* 0 while it runs a task */
};

/* A region that is open in the thread that starts a team. */
struct path_step {
    const struct name *name;
    uint64_t entry; /* the number of its call */
    bool spans;     /* that call began in an earlier construct */
};

/* On the stack of the thread that starts it, which returns only after every member has. */
struct team {
    void *first_word;                  /* of the body's data, where libgomp looks for reductions */
    const struct construct *construct; /* NULL for the league of a teams construct */
    struct runtime *runtime;
    any_function *body;
    void *data; /* for libomp, the construct's location */
    const uintptr_t *shared;
    size_t shared_count;

    const void *starter;
    const struct path_step *path;
    size_t depth;
    int largest_spinning;
    bool can_cancel;
    struct member *outer; /* what the starter was a member of */

    /* These are written while the others read the rest. */
    _Alignas(CACHE_LINE) struct member first;
    _Alignas(CACHE_LINE) struct member *waiting;
    int idle_count;
};

/* Some teams will start unseen, so a worker cannot know whose task it runs once it has left. */
void teams_expect_unseen(void);

/* The one whose team the calling thread is in, or NULL. */
const struct construct *team_current_construct(void);

/* For the starter, around the runtime's call. `path` has team_path_size() bytes. */
size_t team_path_size(void);
void team_open(struct team *team, struct path_step path[]);
void team_close(struct team *team);

/* For every member, around the body. libomp's pass their number. */
struct member *team_join(struct team *team);
void team_finish(struct member *member, const int32_t *kmp_thread);

/* Around a task. The first returns the member whose wait it interrupts, or NULL. */
struct member *team_begin_task(bool is_call);
void team_end_task(struct member *interrupted);

/* Around a construct that the program runs in one thread, without a team. */
void team_begin_alone(const struct construct *construct);
void team_end_alone(void);
