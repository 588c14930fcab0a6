/*
 * An idle process in our process group. A signal that it gets too was sent to the whole group, so
 * the command has it already, and passing it on would deliver it twice.
 */
#pragma once

#include <stdbool.h>

/* The signals in question must be blocked. `argv` is the command, which ends our own arguments. */
void witness_start(char *const argv[]);
bool witness_got(int signal_number);
