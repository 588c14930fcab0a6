/* Each rank's time in and out of MPI, for results that were made with --mpi. */
#pragma once

#include "cli/read/rows.h"

struct profile;
struct view;

/* In nanoseconds. */
struct mpi_times {
    double all;
    double mpi; /* without the next two */
    double init;
    double finalize;
};

struct mpi_rank {
    const char *run; /* NULL where the times are means over repeats */
    const char *program;
    long size; /* of its launch; 0 if that is not known */
    /* Which of those two tell its launch from the run's others. */
    bool by_size;
    bool by_program;
    long rank;
    const char *host;
    struct mpi_times times;
    bool has_other_callers; /* threads that call MPI, besides the one whose times these are */
};

/* The ranks of one run, or of one launch where a job script has made unlike ones. */
struct mpi_job {
    const char *launch;           /* "solve, 4 ranks"; NULL if it is the whole run */
    const struct mpi_rank *ranks; /* in order */
    size_t rank_count;
    const struct mpi_rank *awaited; /* the one that the others wait for, or NULL */
    double wait_ns;                 /* each of the others', on average */
};

static inline double mpi_compute_ns(const struct mpi_times *times)
{
    double rest = times->all - times->mpi - times->init - times->finalize;
    return rest > 0 ? rest : 0;
}

/* From 0 to 1. */
static inline double mpi_share(const struct mpi_times *times)
{
    return times->mpi > 0 ? times->mpi / (times->mpi + mpi_compute_ns(times)) : 0;
}

/* For each row of a result, whose thread is one of the profile's. */
void mpi_times_add_row(struct profile *profile, uint32_t thread, const struct record *row);
/* Returns how many there are. */
size_t mpi_jobs(const struct view *view, struct mpi_job **jobs);
