/* The names that the writer and the readers of results share: see docs/results.md. */
#pragma once

#define RESULT_FORMAT_VERSION 2

#define RESULT_THREAD_REGION "(thread)"
#define RESULT_UNSEEN_THREAD "(unseen)"
#define RESULT_OTHER_NAMES "(other names)"
/* Threads that are numbered in their names would otherwise never be summed. */
#define RESULT_MOST_FOLDED_NAMES 100
#define RESULT_UNSAMPLED "the samples of some threads"
#define RESULT_SOURCE_HARDWARE "hardware"
#define RESULT_SOURCE_ADDED "added"
#define RESULT_SOURCE_SOCKET "socket"
#define RESULT_LABEL_PREFIX "label."
/* A column of reports. In a formula over a row of a result, it is that row's time_ns. */
#define RESULT_ELAPSED "elapsed_ns"
#define RESULT_SELF_SUFFIX ".self"
#define RESULT_COVERAGE_SUFFIX ".coverage"
/* The two columns that only a series has. */
#define RESULT_INTERVAL_START "start_ns"
#define RESULT_INTERVAL_END "end_ns"

/* The values of `state` in the .ini. */
#define RESULT_STATE_STARTED "started"
#define RESULT_STATE_CHECKPOINT "checkpoint"
#define RESULT_STATE_FINAL "final"

#define RESULT_LAYOUT_HOST "host"
#define RESULT_PROCESS_SECTION "\n[process."
/* The `ended` of a process that was killed or left by a raw system call, if the kernel hid which.
 */
#define RESULT_ENDED_UNKNOWN "unknown"
#define RESULT_ENDED_EXEC "exec"
