/* What to measure: the config file, the environment and the defaults, as one immutable value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "config/marker_tools.h"
#include "events/event.h"
#include "events/formula.h"

enum { PLAN_MAX_RAW_EVENTS = 256, PLAN_MAX_EVENTS = 256, PLAN_MAX_METRICS = 256 };
enum {
    PLAN_MAX_LABELS = 64,
    PLAN_MAX_FUNCTIONS = 4096,
    PLAN_MAX_MISTAKES = 50,
    PLAN_MAX_CONFIG_BYTES = 1 << 20
};

#define PLAN_SHORTEST_INTERVAL_NS INT64_C(10000000)
#define PLAN_LONGEST_INTERVAL_NS INT64_C(86400000000000)

struct plan_term {
    size_t raw_event; /* index into plan.raw_events */
    int32_t factor;
    bool names_core_type;
};

/* One column of counts. */
struct plan_event {
    const char *name;
    struct plan_term *terms;
    size_t term_count;
    const char *unavailable; /* why a valid name has no terms here, or NULL */
    const char *caveat;      /* what a preset leaves out, or NULL */
    const char *unit;        /* a socket event's, or NULL */
    bool hardware;           /* has a coverage column */
    bool of_socket;          /* so has this, which the recorder counts */
    bool optional;           /* a default, left out where the machine cannot count it */
};

/* A formula's variables: these two, then one for each of plan.events. */
enum { VARIABLE_CALLS, VARIABLE_TIME_NS, VARIABLE_FIRST_EVENT };

struct plan_metric {
    const char *name;
    const char *text; /* the formula, with each event spelt as its column is */
    const struct formula *formula;
    size_t *events; /* the indices into plan.events that it uses */
    size_t event_count;
    bool is_ratio; /* only values from 0 to 1 make sense */
};

struct plan_label {
    const char *key;
    const char *value;
};

enum { PLAN_MAX_RATE = 100000 };

struct sampled_event {
    const char *unavailable; /* why a valid name has no encoding here, or NULL */
    bool may_add_kernel;     /* to the modes, where the user is allowed to */
    struct raw_event raw_event;
};

struct plan_sampling {
    struct sampled_event choices[2]; /* the first that works is sampled; with none, nothing is */
    size_t choice_count;
    uint32_t rate;
};

struct plan {
    struct raw_event *raw_events; /* no two encode alike */
    size_t raw_event_count;
    struct plan_event *events;
    size_t event_count;
    struct plan_metric *metrics;
    size_t metric_count;
    struct plan_label *labels;
    size_t label_count;
    struct definition *definitions; /* [events] and [metrics], for `explain` */
    size_t definition_count;
    const char *event_table; /* the path of the user's, or NULL */
    const char **programs;   /* glob patterns; none means every program */
    size_t program_count;
    const char **functions; /* patterns: see docs/functions.md */
    size_t function_count;
    tool_set markers;
    struct plan_sampling sampling;

    const char *output_dir; /* as the user wrote it */
    const char *run_name;   /* NULL unless the user named the run */
    bool compensate;
    bool strict;
    bool openmp;
    bool mpi;
    bool percentiles;
    bool checkpoint;
    bool recorder;
    bool arguments;
    bool host_layout;
    bool has_socket_events;
    int64_t interval_ns;   /* 0 for no series */
    uint64_t threads_kept; /* ended threads past this many are folded */
    bool
        hybrid_cpu; /* its cores are of several kinds; known only if some event is a hardware one */

    /* Some name needed libpfm4, which the caller did not allow to be loaded: see
     * may_load_libraries. */
    bool needs_libraries;
    /* One line each: "FILE:LINE: cause; did you mean ...?" */
    const char **mistakes;
    size_t mistake_count;
};

struct plan_request {
    char *const *environment;
    /* If false, nothing calls dlopen() or malloc(). */
    bool may_load_libraries;
    /* The CPU to resolve events for, as --cpu takes it, or NULL for this machine. */
    const char *cpu_model;
    /* The variables that the command set from its flags, to name the flag in a mistake. */
    const char *const *set_by_flags; /* NULL, or ends with NULL */
    /* For tests: a directory that stands for /sys, or NULL. */
    const char *sysfs;
};

/* Always gives a usable plan: what is mistaken is listed in it and left out. */
const struct plan *plan_load(struct arena *arena, const struct plan_request *request);

/* Such a config can be read only once. */
bool plan_config_is_pipe(char *const environment[]);
/* Foretells plan_patches_code(), and tries no event. True if that would use up a piped config. */
bool plan_may_patch_code(struct arena *arena, char *const environment[]);

/* The plan for these events alone, whatever the environment says. Loads no library. */
const struct plan *plan_for_events(struct arena *arena, const char *events);

/* Whether a whole result takes the recorder to write it. */
static inline bool plan_needs_recorder(const struct plan *plan)
{
    return plan->sampling.choice_count > 0 || plan->has_socket_events || plan->interval_ns > 0 ||
           plan->host_layout;
}

/* Whether `programs` selects an executable. Calls neither malloc() nor anything that locks. */
bool plan_selects_program(const struct plan *plan, const char *path);

static inline bool plan_patches_code(const struct plan *plan)
{
    return plan->function_count > 0 || plan->openmp || plan->mpi || plan->markers;
}
