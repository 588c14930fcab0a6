/* A tree of call paths. */
#pragma once

#include "base/hash_table.h"
#include "cli/profile/node.h"

/* Of one program, or of one of its threads, processes, ranks, hosts or runs. */
struct call_tree {
    struct hash_link link;
    const char *key;
    struct merged_process process; /* its first */
    long thread_index;             /* -1 for folded and unseen threads */
    long tid;
    const char *thread;
    size_t process_count;
    uint32_t last_process;
    double unmarked_threads; /* see thread_life.is_unmarked */
    double unmarked_cpu_ns;
    const struct timeline *timeline; /* if the profile keeps intervals */
    struct node *root;
    struct node *
        *slots; /* by the hash of the path; a chained table would take 40 bytes a node more */
    size_t slot_count;
    size_t node_count;
};

/* NULL if the tree has no such path. */
struct node *call_tree_find(const struct call_tree *tree, const char *path, size_t length);
/* Finds a path's node, or adds it, with no sums, and the parents that it lacks. NULL if too deep.
 */
struct node *call_tree_node(struct arena *arena, struct call_tree *tree, const char *path,
                            size_t length);
/* Gives each region the name that `rename` returns. Those of siblings must stay apart. */
void call_tree_rename(struct arena *arena, struct call_tree *tree,
                      const char *(*rename)(const void *context, const char *region),
                      const void *context);
