/* Goes before each source of the shim when it is built with ThreadSanitizer. */
#include <limits.h>
#include <sys/mman.h>

#include "base/memory.h"

/* It forgets a thread in the last round of destructors, so the shim must finish a round earlier. */
#undef PTHREAD_DESTRUCTOR_ITERATIONS
#define PTHREAD_DESTRUCTOR_ITERATIONS 3

/* It must see memory unmapped, or it takes a later mapping at that address for the same memory. */
#define memory_unmap(address, size) munmap((void *)(address), size)
