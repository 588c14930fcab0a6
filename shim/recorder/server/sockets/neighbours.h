/*
 * The other recorders of this user and output directory on the host, such as a job script's and its
 * launches'. One report may sum their runs, so they tell each other how busy they keep each CPU,
 * and each takes only its own part of a socket.
 */
#pragma once

#include <stdint.h>

/* Adds what they have weighed since the last call, by CPU, and returns its sum. */
double neighbours_add_weights(double weight_by_cpu[], int64_t now_ns);
/* Our weights of the last `slice_ns` are taken to go on for `lasting_ns`, or until the next call.
 */
void neighbours_tell(const double weight_by_cpu[], int64_t slice_ns, int64_t lasting_ns);
