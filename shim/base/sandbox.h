/*
 * What seccomp lets this process do. A filter that the program installs is known in full, and is
 * taken to bind all threads. One that it inherited cannot be read, and is tried in a child.
 */
#pragma once

#include <linux/filter.h>

#include "base/arena.h"
#include "base/system_call.h"

bool sandbox_allows(const struct system_call *call);
/* The same, but for filters that are not installed yet. */
bool sandbox_allows_for_now(const struct system_call *call);

/* Whether the program has restricted itself since it started. */
bool sandbox_is_entered(void);
/* Whether there is any filter, such as a container's. */
bool sandbox_has_filter(void);

/* Obeys what sandbox_pass_on() told this process, if anything. The next one includes it. */
bool sandbox_take_passed_on(void);
/* Before the process's first unusual system call. Only the first call does anything. */
void sandbox_learn_inherited(void);
/* Notices a filter that the program installed without libc, after which nothing is allowed. */
void sandbox_look_for_unseen_filter(void);

/*
 * The steps of installing a filter. It is obeyed from the second on. The first returns NULL past
 * the kernel's own limits, which stands for a filter that allows nothing.
 */
struct sandbox_filter *sandbox_copy_filter(const struct sock_fprog *program);
void sandbox_expect_filter(struct sandbox_filter *filter);
void sandbox_settle_filter(struct sandbox_filter *filter, bool was_installed);
bool sandbox_filter_allows(const struct sandbox_filter *filter, const struct system_call *call);

/* For the calling thread. */
enum strict_mode { STRICT_OFF, STRICT_EXPECTED, STRICT_ON };
void sandbox_set_strict_mode(enum strict_mode mode);

/* The environment in which a program that this one becomes knows what is forbidden. */
char **sandbox_pass_on(struct arena *arena, char *const environment[]);
