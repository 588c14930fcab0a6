/* A solver's shape: 2,000 steps of 20 regions, all of fixed work. Prints its own CPU time in ns. */
#include <regionstat.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { STEPS = 2000, PHASES = 20, ROUNDS = 25000 };

int main(void)
{
    char names[PHASES][16];
    for (int phase = 0; phase < PHASES; phase++)
        snprintf(names[phase], sizeof(names[phase]), "phase_%d", phase);
    uint64_t state = 1;
    for (int step = 0; step < STEPS; step++) {
        REGION_BEGIN("step");
        for (int phase = 0; phase < PHASES; phase++) {
            REGION_BEGIN(names[phase]);
            for (int round = 0; round < ROUNDS; round++) {
                state = state * 6364136223846793005U + 1;
                __asm__ volatile("" : "+r"(state));
            }
            REGION_END(names[phase]);
        }
        REGION_END("step");
    }
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    printf("%lld\n", used.tv_sec * 1000000000LL + used.tv_nsec);
    return 0;
}
