/* steady_job MILLIONS: a chain of multiplications, at about a nanosecond each whatever else runs.
 */
#include <stdint.h>
#include <stdlib.h>

static __attribute__((noinline)) uint64_t mix(uint64_t state)
{
    for (int i = 0; i < 1000000; i++)
        state = state * state + 1;
    return state;
}

int main(int argc, char **argv)
{
    volatile uint64_t state = 3;
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        state = mix(state);
    return 0;
}
