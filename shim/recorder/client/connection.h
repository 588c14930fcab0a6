/*
 * A process's connection to its run's recorder, which a forked child inherits. Calls no malloc(),
 * and after the first three functions all is async-signal-safe.
 */
#pragma once

#include "recorder/client/spawn.h"
#include "recorder/protocol.h"

/* What an ancestor on this host found out, and passed on in the environment. */
struct ticket {
    uid_t owner; /* of the recorder */
    bool uses_cpu_ticks;
    bool uses_stand_in;
};

/* Connects to an ancestor's recorder, if that serves this run's directory. */
bool connection_follow_ticket(char *const environment[], const char *run_directory,
                              struct ticket *ticket);
/* Connects to the run's recorder, after starting it if there is none. */
bool connection_open(struct arena *arena, const struct recorder_setup *setup);
char **connection_pass_on(struct arena *arena, char **environment, const struct ticket *ticket);

/* Before a fork: connects again if the program has closed the socket. */
void connection_restore(void);
/* For a process with one thread: takes a socket of its own if the inherited one is filling up. */
void connection_leave_crowd(void);
/* Fills in the secret. If the program has closed the socket, it connects again. */
bool connection_send(struct message *message, const int fds[], size_t fd_count);
bool connection_is_alive(void);
/* Whether the last message found the socket full. */
bool connection_is_congested(void);
/* A recorder that is only out of reach is not. */
bool connection_is_known_dead(void);
/* Whether the process is still the recorder's user, and the path still leads to its directory. */
bool connection_shares_place(const struct result_place *place);
