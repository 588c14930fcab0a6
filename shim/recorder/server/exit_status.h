/* What the kernel tells a process that is not the parent about another's end. */
#pragma once

#include "store/records.h"

/* `pidfd` may be -1. For kernels before 5.3, the first stands in for polling it. */
bool exit_has_happened(pid_t pid);
/* ENDING_NONE if it is not told: a kernel before 6.15 forgets once the parent has waited. */
struct ending exit_status_of(pid_t pid, int pidfd);
