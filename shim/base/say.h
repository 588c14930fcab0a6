/* One-line messages on stderr, safe in a signal handler and harmless to the program. */
#pragma once

#include "base/text.h"

/* From now on, stay silent whenever descriptor 2 is not the file that it is at this call. */
void say_remember_stderr(void);

/* Prints "regionstat: " and the strings, with control characters escaped. Preserves errno. */
void say(const char *const strings[]);
#define SAY(...) say(STRINGS(__VA_ARGS__))
