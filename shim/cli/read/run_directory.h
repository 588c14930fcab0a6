/* The runs in an output directory, and which launched which. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/arena.h"

struct run_directory {
    const char *directory;
    const char *name;
    const char *parent_name;
    const char *repeat_of;
    const char *invocation; /* of some process */
    const struct run_directory *parent;
    int64_t start_ns;
    bool has_ini;
    bool is_unfinished; /* as far as its first few .ini files show */
};

struct run_listing {
    const char *directory;
    struct run_directory *items; /* by name */
    size_t count;
};

/* False if neither the directory nor its stand-in holds a result. */
bool run_directory_describe(struct arena *arena, struct arena *scratch, const char *directory,
                            struct run_directory *run);
/* Runs that last changed before `since` are not opened. */
struct run_listing run_listing_read(struct arena *arena, const char *directory, time_t since);

/* Of `run` and those that launched it, the outermost that is a repeat of `name`; or NULL. */
const struct run_directory *run_directory_repeat(const struct run_directory *run, const char *name);
/* The name that `run`, or one that launched it, is a repeat of; or NULL. */
const char *run_directory_repeat_of(const struct run_directory *run);
bool run_directory_was_launched_by(const struct run_directory *run, const char *name);
/* The name of the outermost run that launched this one, or NULL. */
const char *run_directory_launcher(const struct run_directory *run);
