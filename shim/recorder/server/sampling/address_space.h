/* What code one process has had at which address, and when. */
#pragma once

#include "recorder/server/process_ids.h"
#include "recorder/server/sampling/code_object.h"

#define ANONYMOUS_CODE "(code in no file)"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    uint64_t since;   /* on SAMPLE_CLOCK; 0 if it was found and not announced */
    const char *path; /* or the kernel's name, such as [vdso] */
};

/* Set `ids`, and leave the rest zeroed. */
struct address_space {
    const struct process_ids *ids;
    struct process_user user;
    struct arena arena;
    struct hash_table files;
    struct mapped_file **file_list;
    size_t file_count;
    struct known_mapping *mappings;
    size_t mapping_count;
    size_t count_after_pruning;
    size_t mapping_capacity;
    int64_t next_look_ns;
    struct hash_table anonymous;
    struct code_place **anonymous_places; /* which a perf map may name */
    size_t anonymous_count;
};

/* Adds what /proc shows, unless it has just done so. */
void address_space_look(struct address_space *space);
void address_space_add(struct address_space *space, const struct mapping *mapping);
/* Forgets what has been mapped over. No sample that is still to come may be older than a mapping.
 */
void address_space_prune(struct address_space *space);
struct code_place *address_space_place(struct address_space *space, uint64_t address,
                                       uint64_t time);
void address_space_release(struct address_space *space);
