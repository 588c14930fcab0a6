/*
 * Goes before each source of the shim when it is built with ThreadSanitizer, which forgets a thread
 * in the last round of its destructors. The shim must be done with the thread a round earlier.
 */
#include <limits.h>

#undef PTHREAD_DESTRUCTOR_ITERATIONS
#define PTHREAD_DESTRUCTOR_ITERATIONS 3
