/* The library as a program, which the dynamic linker runs. */
#include <stdlib.h>
#include <unistd.h>

#include "functions/openmp/places.h"
#include "recorder/server/recorder.h"

_Noreturn void program_main(void);

/* The dynamic linker jumps here, so the stack is not aligned as for a call. */
#if defined(__x86_64__)
__attribute__((force_align_arg_pointer))
#endif
void program_main(void)
{
    const char *binary = getenv(PLACES_FILE);
    if (binary)
        _exit(places_serve(binary));
    recorder_main();
}
