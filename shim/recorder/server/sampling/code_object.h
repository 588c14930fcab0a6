/* The files that samples have fallen in, and the names of their addresses. A run's processes share
 * them. */
#pragma once

#include <sys/types.h>

#include "base/hash_table.h"
#include "recorder/server/sampling/process_user.h"
#include "results/sample_format.h"

#define REPLACED_CODE "(file deleted or replaced)"

/* One address that was sampled. Texts are NULL and lines 0 where they are not known. */
struct code_place {
    struct hash_link link;
    enum code_kind kind;
    const char *function;
    const char *symbol;         /* if that differs */
    struct code_object *object; /* NULL for code that is in no file */
    const char *object_name;
    uint64_t offset;  /* in the file */
    uint64_t address; /* that it was linked at, or without a file that it ran at; or 0 */
    bool has_sought_line;
    unsigned line;
    const char *file;
    const char *inlined; /* the functions inlined here, outermost first, spelt as a path */
    unsigned call_line;  /* where `function` calls the outermost of them */
    const char *call_file;
};

struct code_file {
    const char *path;
    uint64_t inode;
    bool is_in_proc; /* /proc lists it; a ring's record is the process's word */
};

/*
 * The file that a process has mapped, until code_object_release(). One that is gone or replaced
 * gives its addresses no names. Returns NULL if it is no program or library.
 */
struct code_object *code_object_acquire(pid_t proc_pid, struct process_user user,
                                        const struct code_file *file);
void code_object_release(struct code_object *object);
/* Whether it is still as it was when it was acquired. */
bool code_object_is_intact(const struct code_object *object);
/* When it was last written, in nanoseconds since the epoch; 0 if it is gone. */
int64_t code_object_written_ns(const struct code_object *object);

struct code_place *code_object_place(struct code_object *object, uint64_t offset);
/* Whether its lines would take unpacking first. */
bool code_object_has_costly_lines(struct code_object *object);
void code_place_seek_line(struct code_place *place);
