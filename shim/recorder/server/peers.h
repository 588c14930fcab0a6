/* The recorder's connections: who may speak, and what each message does. */
#pragma once

#include "recorder/server/recorder.h"

/* Takes some of those that wait. Returns whether that was all. */
bool peers_accept(void);
void peers_read(enum watched *peer);
/* Drops strangers that have had their time. Returns when to call it again. */
int64_t peers_tend(void);

/* Whether a process of the run is connected, which may yet join or fork one that does. */
bool peers_are_connected(void);
/* How many have asked for a refresh, and wait for it. */
size_t peers_awaiting_refresh(void);
void peers_answer_refresh(void);
