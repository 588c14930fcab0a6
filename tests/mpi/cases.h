/*
 * Each case is a region, and adds "RANK|/CASE|SENT|RECEIVED" to ./expected. It states what it
 * sends. What it receives is found by looking: no byte that is sent is 0, and the inbox starts out
 * as zeros.
 */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "regionstat.h"

#define WORLD MPI_COMM_WORLD
#define INT sizeof(int)

enum { RANKS = 3, BOX = 8192 };

static int outbox[BOX];
static int inbox[BOX];
static int rank;
static int next;
static int previous;
static const char *open_case;

static void begin_cases(void)
{
    static char line[BUFSIZ];
    MPI_Comm_rank(WORLD, &rank);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    memset(outbox, 1, sizeof(outbox));
    if (!freopen("expected", "a", stdout))
        MPI_Abort(WORLD, 1);
    setvbuf(stdout, line, _IOLBF, sizeof(line));
}

static void begin(const char *name)
{
    memset(inbox, 0, sizeof(inbox));
    MPI_Barrier(WORLD);
    REGION_BEGIN(open_case = name);
}

static void end_having(size_t sent, size_t received)
{
    REGION_END(open_case);
    printf("%d|/%s|%zu|%zu\n", rank, open_case, sent, received);
}

static inline void end_not_knowing(size_t sent)
{
    REGION_END(open_case);
    printf("%d|/%s|%zu|\n", rank, open_case, sent);
}

static void end(size_t sent)
{
    size_t received = 0;
    for (size_t i = 0; i < sizeof(inbox); i++)
        received += ((const char *)inbox)[i] != 0;
    end_having(sent, received);
}
