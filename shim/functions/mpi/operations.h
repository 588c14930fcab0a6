/* The MPI functions that move data or complete requests, and where their arguments stand. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* MPI_Rget_accumulate has as many. */
enum { MPI_MOST_ARGUMENTS = 13 };

enum mpi_pattern {
    /* From one rank to another. */
    MPI_SEND,
    MPI_RECEIVE,
    MPI_SEND_AND_RECEIVE,
    MPI_PARTITIONED,
    MPI_ONE_SIDED,
    /* Collectives. */
    MPI_BROADCAST,
    MPI_TO_ROOT,
    MPI_FROM_ROOT,
    MPI_ALL_REDUCE,
    MPI_EXCLUSIVE_SCAN,
    MPI_ALL_GATHER,
    MPI_ALL_TO_ALL,
    MPI_REDUCE_SCATTER,
    MPI_NEIGHBOR_GATHER,
    MPI_NEIGHBOR_ALL_TO_ALL,
    /* On requests. */
    MPI_START,
    MPI_COMPLETE,
    MPI_FREE,
};

enum mpi_form {
    MPI_BLOCKING,
    MPI_IMMEDIATE,  /* it gives a request */
    MPI_PERSISTENT, /* it gives a request, and nothing moves before MPI_Start */
};

/* Arguments are numbered from 1, as in the standard's prototypes. 0 is for none. */
typedef uint8_t mpi_position;

struct mpi_buffer {
    mpi_position address; /* only where it may be MPI_IN_PLACE */
    mpi_position count;
    mpi_position type;
    bool has_counts; /* an array, with one for each peer */
    bool has_types;
};

struct mpi_operation {
    char name[24]; /* of the blocking form, if there is one */
    uint8_t pattern;
    struct mpi_buffer sent;
    struct mpi_buffer received;
    mpi_position peer; /* the destination, the target or the root */
    mpi_position comm;
    mpi_position op;     /* where MPI_NO_OP sends nothing */
    mpi_position status; /* or several; the other forms have their request there */
    bool is_reduction;   /* the ranks' blocks arrive as one */
    mpi_position length; /* of the array of requests */
    mpi_position requests;
    mpi_position flag;    /* whether a test has succeeded */
    mpi_position done;    /* how many indices there are, if not one */
    mpi_position indices; /* which requests the statuses are for, if not for all */
};

struct mpi_variant {
    const struct mpi_operation *operation; /* NULL if it moves nothing */
    enum mpi_form form;
    mpi_position request; /* that it gives, where that has to be remembered */
};

/* `stem` is a name without its MPI_. */
struct mpi_variant mpi_variant_of(const char *stem);
